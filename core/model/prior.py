"""What teeth are like before any photo is seen: a mean mouth, and a Gaussian over each tooth's parameters.

A tooth is `centre + shift + rotation(turn) @ exp(size) * (mean - centre + modes @ weights)`. Its parameters are in the
mouth's axes. The modes are shape modes, then slides of the gum line along the tooth, which leave its surface in place.
Column GRID of the template points to the person's right in the upper row and to their left in the lower.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Array, dot
from ..geometry.transforms import rotation
from ..storage.archives import finite, read_arrays, read_asset, require, write_arrays
from . import template
from .contact import Contact, contacts, neighbours, opposites
from .numbers import TEETH, is_left, partner

SHAPE_MODES = 14
GUM_MODES = 8
SHIFT, ROTATION, SIZE = slice(0, 3), slice(3, 6), 6
MODES = slice(7, 7 + SHAPE_MODES + GUM_MODES)
SHAPE, GUM = slice(MODES.start, MODES.stop - GUM_MODES), slice(MODES.stop - GUM_MODES, MODES.stop)
PER_TOOTH = MODES.stop

FORMAT = 1
LEFT = tuple(sorted(filter(is_left, TEETH)))
MIRROR = np.array([-1.0, 1.0, 1.0])
INDEX = {fdi: i for i, fdi in enumerate(TEETH)}
PARTNERS = [INDEX[partner(fdi)] for fdi in TEETH]

Coefficients = Array
"""An array (28, PER_TOOTH) in the order of TEETH: mm, radians, log size, deviations, and mm towards the root."""


@dataclass(frozen=True, eq=False)
class Prior:
    """Per tooth: `means` (v, 3) in bite, `modes` (v, 3, m), `axes` (outward, mesial, biting), and `fissures`."""

    means: Array
    modes: Array
    axes: Array
    covariance: Array
    fissures: dict[int, Array]

    @cached_property
    def centres(self) -> Array:
        """The middle of each mean crown, about which it turns and scales."""
        return self.means[:, template.IS_CROWN].mean(axis=1)

    @cached_property
    def is_symmetric(self) -> bool:
        """Whether the teeth stand and vary as their mirror image does. Those of a known mouth do not."""
        variances = self.covariance.diagonal().reshape(len(TEETH), -1)
        stand_alike = np.allclose(self.centres[PARTNERS] * MIRROR, self.centres, atol=0.05)
        return stand_alike and np.allclose(variances[PARTNERS], variances, rtol=0.01)

    def mean(self) -> Coefficients:
        return np.zeros((len(TEETH), PER_TOOTH))

    def sample(self, rng: np.random.Generator) -> Coefficients:
        """Draw a random mouth in which neighbours touch and the rows do not pass through each other."""
        draw = np.linalg.cholesky(self.covariance) @ rng.standard_normal(len(self.covariance))
        coefficients = self.mean()
        flat = coefficients.reshape(-1)
        # In steps, so that neighbours meet before they can pass through each other.
        for share in (0.34, 0.33, 0.33, 0, 0):
            flat += share * draw
            teeth = self.instance(coefficients)
            touching = contacts(teeth, neighbours(teeth))
            touching += [contact for contact in contacts(teeth, opposites(teeth)) if contact.gap_mm < 0]
            jacobian = np.zeros((len(touching), flat.size))
            for row, contact in zip(jacobian.reshape(-1, *coefficients.shape), touching, strict=True):
                row[[INDEX[fdi] for fdi in contact.teeth]] = self.gap_jacobian(coefficients, contact)
            gain = self.covariance @ jacobian.T
            gaps = np.array([contact.gap_mm for contact in touching])
            flat -= gain @ np.linalg.solve(jacobian @ gain + 0.02 * np.eye(len(gaps)), gaps)
        return coefficients

    def instance(self, coefficients: Coefficients, teeth: Iterable[int] = TEETH) -> dict[int, Array]:
        """Return the template's vertices for each of these teeth."""
        return {fdi: self.tooth(fdi, coefficients[INDEX[fdi]]) for fdi in teeth}

    def tooth(self, fdi: int, own: Array) -> Array:
        i = INDEX[fdi]
        change = (self.modes[i].reshape(-1, SHAPE_MODES + GUM_MODES) @ own[MODES]).reshape(-1, 3)
        shape = self.means[i] - self.centres[i] + change
        return shape @ (np.exp(own[SIZE]) * rotation(own[ROTATION]).T) + (self.centres[i] + own[SHIFT])

    def jacobian(self, fdi: int, own: Array, vertices: Array, directions: Array) -> Array:
        """Return (n, PER_TOOTH): how far vertices move along `directions` per parameter. Rotations act on the left."""
        i = INDEX[fdi]
        linear = np.exp(own[SIZE]) * rotation(own[ROTATION])
        modes = self.modes[i, vertices]
        arm = (self.means[i, vertices] - self.centres[i] + modes @ own[MODES]) @ linear.T
        turning = arm[:, [1, 2, 0]] * directions[:, [2, 0, 1]] - arm[:, [2, 0, 1]] * directions[:, [1, 2, 0]]
        shaping = np.einsum("nx,nxm->nm", directions @ linear, modes)
        return np.concatenate([directions, turning, dot(arm, directions)[:, None], shaping], axis=1)

    def gap_jacobian(self, coefficients: Coefficients, contact: Contact) -> Array:
        """Return (2, PER_TOOTH): how a contact's gap changes with the parameters of its two teeth."""
        return np.concatenate(
            [
                self.jacobian(fdi, coefficients[INDEX[fdi]], np.array([vertex]), sign * contact.normal[None])
                for fdi, vertex, sign in zip(contact.teeth, contact.vertices, (1, -1), strict=True)
            ]
        )


def mirror_image(coefficients: Array) -> Array:
    """Return the coefficients (..., 28, PER_TOOTH) of the mouth's mirror image."""
    signs = np.ones(PER_TOOTH, coefficients.dtype)
    signs[SHIFT], signs[ROTATION] = MIRROR, -MIRROR
    return coefficients[..., PARTNERS, :] * signs


def both_sides(left: Iterable[Array], vector_axis: int = -1, per_vertex: bool = False) -> list[Array]:
    """Return vectors for all TEETH, by mirroring those given for the LEFT ones."""
    given = dict(zip(LEFT, left, strict=True))

    def mirrored(vectors: Array) -> Array:
        vectors = np.moveaxis(np.moveaxis(vectors, vector_axis, -1) * MIRROR, -1, vector_axis)
        return vectors[template.MIRRORED] if per_vertex else vectors

    return [given[fdi] if fdi in given else mirrored(given[partner(fdi)]) for fdi in TEETH]


def save_prior(prior: Prior, path: Path) -> None:
    """Write a prior as plain arrays. The right teeth are not stored, as they mirror the left."""
    left = [INDEX[fdi] for fdi in LEFT]
    arrays = {
        "format": FORMAT,
        "means": prior.means[left].astype(np.float32),
        "modes": prior.modes[left].astype(np.float16),
        "axes": prior.axes[left],
        "covariance_root": np.linalg.cholesky(prior.covariance).astype(np.float32),
        "fissures": np.concatenate([prior.fissures[fdi] for fdi in LEFT]).astype(np.float32),
        "fissure_teeth": np.concatenate([np.full(len(prior.fissures[fdi]), fdi) for fdi in LEFT]),
    }
    write_arrays(path, arrays)


def load_prior(path: Path | str | None = None) -> Prior:
    """Return the shipped prior, or one that `save_prior` wrote."""
    return read_prior(Path(path), "give a file that cuspid learn wrote") if path else _shipped()


def read_prior(path: Path, remedy: str) -> Prior:
    with read_arrays(path, remedy, "cannot be read as a prior") as stored:
        if not stored["format"] > FORMAT:
            return _prior_of(stored)
    raise InputError("made by a newer Cuspid", "update Cuspid to use it", path)


@cache
def _shipped() -> Prior:
    with read_asset("prior") as stored:
        return _prior_of(stored)


def _prior_of(stored: Mapping[str, Array]) -> Prior:
    root = finite(stored["covariance_root"], *2 * [len(TEETH) * PER_TOOTH])
    fissures, teeth = np.asarray_chkfinite(stored["fissures"]), stored["fissure_teeth"]
    prior = Prior(
        means=np.array(both_sides(stored["means"], per_vertex=True), float),
        modes=np.array(both_sides(stored["modes"], vector_axis=1, per_vertex=True), float),
        axes=np.array(both_sides(stored["axes"])),
        covariance=root @ root.T,
        fissures=dict(zip(TEETH, both_sides(fissures[teeth == fdi] for fdi in LEFT), strict=True)),
    )
    vertices = len(TEETH), template.VERTEX_COUNT, 3
    shapes = vertices, (*vertices, SHAPE_MODES + GUM_MODES), (len(TEETH), 3, 3)
    for values, shape in zip((prior.means, prior.modes, prior.axes), shapes, strict=True):
        require(values.shape == shape and np.isfinite(values).all(), "each array suits the template")
    require(stored["format"] == FORMAT and (root.diagonal() > 0).all(), "the covariance has an inverse")
    return prior
