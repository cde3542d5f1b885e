"""The training loss, which no bas-relief transform with a positive scale changes.

It runs on numpy's arrays and torch's tensors alike, so the tests check the very code that trains.
"""

from cuspid.geometry.arrays import Array
from cuspid.relief.ambiguity import TINY, VIDEO, normalised, rms

STEPS = (1, 4)
"""Hessians are taken over this many cells: for creases, and for the roll of a lip."""
FLAT = 0.5
"""A Hessian under this share of the patch's rms has no sure direction, and is not stretched to full length."""
UNKNOWN_WEIGHT = 0.02
"""What does not show counts a little, so that the surface goes on smoothly behind it."""


def relief_loss(depth: Array, truth: Array, known: Array) -> Array:
    """Per video (..., frames, rows, columns). Each frame may have its own plane, but the scale is the video's."""
    curvature = sum(hessian_distance(depth, truth, known, step) for step in STEPS) / len(STEPS)
    return curvature + depth_distance(depth, truth, known + UNKNOWN_WEIGHT)


def hessian_distance(depth: Array, truth: Array, known: Array, step: int) -> Array:
    """The mean chordal distance between normalised Hessians: planes have none, and normalising removes the scale."""
    weight = _shifted(known, 0, 0, step)
    for down, right in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
        weight = weight * _shifted(known, down, right, step)
    pairs = zip(_normalised_hessian(depth, weight, step), _normalised_hessian(truth, weight, step), strict=True)
    chord = (sum((ours - true) ** 2 for ours, true in pairs) + TINY) ** 0.5
    return (weight * chord).sum(axis=VIDEO) / (weight.sum(axis=VIDEO) + TINY)


def depth_distance(depth: Array, truth: Array, weight: Array) -> Array:
    """The chordal distance between whole normalised videos. Hessians alone say little about broad shape."""
    return rms(normalised(depth, weight) - normalised(truth, weight), weight)[..., 0, 0, 0]


def _normalised_hessian(depth: Array, weight: Array, step: int) -> list[Array]:
    """Its three distinct entries, scaled so that their length is the matrix's Frobenius norm."""

    def at(down: int, right: int) -> Array:
        return _shifted(depth, down, right, step)

    twice, mixed = 2 * at(0, 0), at(1, 1) - at(1, -1) - at(-1, 1) + at(-1, -1)
    entries = at(0, 1) + at(0, -1) - twice, at(1, 0) + at(-1, 0) - twice, mixed * (2**0.5 / 4)
    square = sum(entry**2 for entry in entries)
    mean = (weight * square).sum(axis=VIDEO, keepdims=True) / (weight.sum(axis=VIDEO, keepdims=True) + TINY)
    length = (square + FLAT**2 * mean + TINY**2) ** 0.5
    return [entry / length for entry in entries]


def _shifted(values: Array, down: int, right: int, step: int) -> Array:
    """Each inner cell's neighbour, this many steps away."""
    rows, columns = values.shape[-2:]
    return values[..., step * (1 + down) : rows - step * (1 - down), step * (1 + right) : columns - step * (1 - right)]
