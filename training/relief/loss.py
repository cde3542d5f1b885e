"""The training loss, which no bas-relief transform with a positive scale changes.

It runs on numpy's arrays and torch's tensors alike, so the tests check the very code that trains.
"""

from cuspid.geometry.arrays import Array
from cuspid.lips.relief.ambiguity import TINY, VIDEO, normalised, rms

STEPS = (1, 4)
"""Hessians are taken over this many cells: for creases, and for the roll of a lip."""
FLAT = 0.5
"""A Hessian under this share of the true ones' rms has no sure direction, and is not stretched to full length.

With the estimate's own rms in its place, a network learns to shorten doubtful Hessians by adding a few huge ones.
"""
UNKNOWN_WEIGHT = 0.02
"""What does not show counts a little, so that the surface goes on smoothly behind it."""


def relief_loss(depth: Array, truth: Array, known: Array) -> Array:
    """Return each video's loss. Each frame may have its own plane, but the scale is the video's.

    Videos are (..., frames, rows, columns). Hessians say little about broad shape, so the chordal distance between the
    whole videos is added.
    """
    weight = known + UNKNOWN_WEIGHT
    depth, truth = normalised(depth, weight), normalised(truth, weight)
    curvature = sum(_hessian_distance(depth, truth, known, step) for step in STEPS) / len(STEPS)
    return (curvature + rms(depth - truth, weight))[..., 0, 0, 0]


def _hessian_distance(depth: Array, truth: Array, known: Array, step: int) -> Array:
    """Return the mean chordal distance between normalised Hessians."""
    weight = _shifted(known, 0, 0, step)
    for down, right in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
        weight = weight * _shifted(known, down, right, step)

    def mean(values: Array) -> Array:
        return (weight * values).sum(axis=VIDEO, keepdims=True) / (weight.sum(axis=VIDEO, keepdims=True) + TINY)

    ours, true = _hessian(depth, step), _hessian(truth, step)
    our_square, true_square = (sum(entry**2 for entry in hessian) for hessian in (ours, true))
    flat = FLAT**2 * mean(true_square) + TINY
    our_length, true_length = (our_square + flat) ** 0.5, (true_square + flat) ** 0.5
    return mean((sum((a / our_length - b / true_length) ** 2 for a, b in zip(ours, true, strict=True)) + TINY) ** 0.5)


def _hessian(depth: Array, step: int) -> tuple[Array, Array, Array]:
    """Return the Hessian's three distinct entries, scaled so that their length is its Frobenius norm."""

    def at(down: int, right: int) -> Array:
        return _shifted(depth, down, right, step)

    twice, mixed = 2 * at(0, 0), at(1, 1) - at(1, -1) - at(-1, 1) + at(-1, -1)
    return at(0, 1) + at(0, -1) - twice, at(1, 0) + at(-1, 0) - twice, mixed * (2**0.5 / 4)


def _shifted(values: Array, down: int, right: int, step: int) -> Array:
    """Return each inner cell's neighbour, this many steps away."""
    rows, columns = values.shape[-2:]
    return values[..., step * (1 + down) : rows - step * (1 - down), step * (1 + right) : columns - step * (1 - right)]
