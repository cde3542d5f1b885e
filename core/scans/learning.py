"""Learning a prior from registered rows, and measuring its compactness, generalisation and specificity."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation
from trimesh.registration import procrustes

from ..geometry.arrays import Array, dot
from ..geometry.mesh import vertex_normals
from ..geometry.transforms import apply
from ..model import template
from ..model.numbers import TEETH, partner
from ..model.prior import GUM, INDEX, LEFT, MODES, PER_TOOTH, ROTATION, SHAPE_MODES, SHIFT, SIZE, Prior
from .covariance import covariance
from .landmarks import mirror_image
from .registration import Registration
from .statistics import Tooth, estimate_prior, gum_slides, principal_modes

Sample = dict[int, tuple[Array, Array]]
"""One row. Per tooth: the template's vertices with the gum line in its usual place, and the slides of its own."""

CROWN = template.IS_CROWN
MIN_SCANNED_SHARE = 0.6
MAX_MISFIT_MM = 0.2
"""A tooth is learnt from if that share of its crown was scanned, and its misfit is below this. A milk tooth's is not.
"""
PRIOR_TEETH, PRIOR_ROWS = 3, 60
"""The starting prior's modes count as this many teeth, and its model of the arch as this many rows."""
REPORTED_MODES = (0, 1, 2, 5, 10, SHAPE_MODES)
FOLDS = 6
DRAWS = 20


@dataclass(frozen=True)
class Quality:
    """Means over the kinds of tooth, by number of modes.

    `compactness` is the share of the shapes' variance that the modes hold. `generalisation_mm` is the error on scans
    that were left out, and `specificity_mm` the distance from a random tooth to the nearest scanned one.
    """

    compactness: dict[int, float]
    generalisation_mm: dict[int, float]
    specificity_mm: dict[int, float]

    @property
    def table(self) -> list[str]:
        lines = [f"{'Modes':<20}" + "".join(f"{modes:>7}" for modes in self.compactness)]
        titles = "Compactness", "Generalisation, mm", "Specificity, mm"
        for title, values in zip(titles, vars(self).values(), strict=True):
            lines.append(f"{title:<20}" + "".join(f"{value:>7.3f}" for value in values.values()))
        return lines


def sample_of(registration: Registration) -> Sample:
    sample = {}
    for fdi, crown in registration.crowns.items():
        shown = np.mean(registration.hidden_mm(fdi)[CROWN] < 1)
        if fdi in INDEX and shown > MIN_SCANNED_SHARE and registration.misfits_mm[fdi] < MAX_MISFIT_MM:
            level = crown.own.copy()
            level[GUM] = 0
            sample[fdi] = replace(crown, own=level).vertices, crown.own[GUM]
    return sample


def learn_prior(samples: Sequence[Sample], start: Prior) -> Prior:
    """Estimate a prior. `start`, which the samples were registered with, fills in what few samples cannot show."""
    samples = [*samples, *map(_mirrored, samples)]
    teeth = {fdi: _tooth([sample[fdi] for sample in samples if fdi in sample], fdi, start) for fdi in LEFT}
    blocks = start.covariance.reshape(len(TEETH), PER_TOOTH, len(TEETH), PER_TOOTH)
    usual_poses = np.einsum("tatb->tab", blocks)[:, :SIZE, :SIZE]
    usual_sizes = blocks[:, SIZE, :, SIZE]

    # Poses are measured from the new means, once those are in bite.
    prior = estimate_prior(teeth, usual_poses, usual_sizes, np.zeros(3))
    observed, weights = _observed_covariance(samples, prior)
    seen = observed.reshape(blocks.shape)
    poses = np.einsum("tatb->tab", seen)[:, :SIZE, :SIZE] + (1 - weights)[:, None, None] * usual_poses
    kept = np.sqrt(1 - weights)
    usual = covariance(poses, seen[:, SIZE, :, SIZE] + np.outer(kept, kept) * usual_sizes, prior.centres, prior.axes)
    kept = kept.repeat(PER_TOOTH)
    return replace(prior, covariance=observed + np.outer(kept, kept) * usual)


def quality(samples: Sequence[Sample], start: Prior) -> Quality:
    """Measure the shape model by mean distances along the normals. Both sides of a row are left out together."""
    rng = np.random.default_rng(0)
    tables = []
    for fdi in LEFT:
        rows = [own for sample in samples if (own := [s[fdi][0] for s in (sample, _mirrored(sample)) if fdi in s])]
        if len(rows) < 2:
            continue
        fold = np.concatenate([[i % FOLDS] * len(own) for i, own in enumerate(rows)])
        mean, shapes = _procrustes_mean([shape for own in rows for shape in own])
        normals = vertex_normals(mean, template.QUADS)[CROWN]

        def model(some: Array, fdi: int = fdi, normals: Array = normals) -> tuple[Array, Array]:
            modes = principal_modes(_deviations(some, fdi, start), some.mean(axis=0))
            return dot(some.mean(axis=0)[CROWN], normals), np.einsum("vxm,vx->vm", modes[CROWN], normals)

        heights = dot(shapes[:, CROWN], normals)
        middle, modes = model(shapes)
        left_out = [(model(shapes[fold != i]), heights[fold == i]) for i in np.unique(fold)]
        table = []
        for count in REPORTED_MODES:
            rest = _unexplained(heights - middle, modes[:, :count])
            missed = np.vstack([_unexplained(own - centre, others[:, :count]) for (centre, others), own in left_out])
            drawn = middle + rng.standard_normal((DRAWS, count)) @ modes[:, :count].T
            nearest = np.abs(drawn[:, None] - heights).mean(axis=2).min(axis=1)
            compactness = 1 - np.sum(rest**2) / (np.sum((heights - middle) ** 2) + 1e-12)
            table.append((compactness, np.abs(missed).mean(), nearest.mean()))
        tables.append(table)
    return Quality(*(dict(zip(REPORTED_MODES, column.tolist(), strict=True)) for column in np.mean(tables, axis=0).T))


def _unexplained(heights: Array, modes: Array) -> Array:
    basis = np.linalg.qr(modes)[0]
    return heights - heights @ basis @ basis.T


def _mirrored(sample: Sample) -> Sample:
    return {partner(fdi): (mirror_image(vertices), slides) for fdi, (vertices, slides) in sample.items()}


def _similarity_onto(shape: Array, target: Array) -> Array:
    return procrustes(shape[CROWN], target[CROWN], reflection=False, return_cost=False)


def _procrustes_mean(shapes: Sequence[Array]) -> tuple[Array, Array]:
    """Return the mean shape at the mean pose and size, and the shapes (n, v, 3) turned, shifted and scaled onto it."""
    blurred = np.mean(shapes, axis=0)
    middle = blurred[CROWN].mean(axis=0)
    size = np.mean([np.sqrt(shape[CROWN].var(axis=0).sum()) for shape in shapes])
    mean = middle + (blurred - middle) * size / np.sqrt(blurred[CROWN].var(axis=0).sum())
    for _ in range(2):
        aligned = np.array([apply(_similarity_onto(shape, mean), shape) for shape in shapes])
        mean = aligned.mean(axis=0)
    return mean, aligned


def _deviations(shapes: Array, fdi: int, start: Prior) -> Array:
    usual = np.moveaxis(start.modes[INDEX[fdi], :, :, :SHAPE_MODES], -1, 0) * np.sqrt(PRIOR_TEETH)
    return np.concatenate([shapes - shapes.mean(axis=0), usual]) / np.sqrt(len(shapes) - 1 + PRIOR_TEETH)


def _tooth(found: Sequence[tuple[Array, Array]], fdi: int, start: Prior) -> Tooth:
    usual = start.means[INDEX[fdi]]
    mean, shapes = _procrustes_mean([vertices for vertices, _ in found] or [usual])
    fissures = start.fissures[fdi] + (mean - usual)[cKDTree(usual).query(start.fissures[fdi])[1]]
    if found:
        mean = mean + gum_slides(mean) @ np.mean([slides for _, slides in found], axis=0)
    return Tooth(mean, _deviations(shapes, fdi, start), start.axes[INDEX[fdi]], fissures)


def _observed_covariance(samples: Sequence[Sample], prior: Prior) -> tuple[Array, Array]:
    """Return the samples' part of the covariance, and its weight per tooth. Separate rows share no covariance."""
    coefficients = np.zeros((len(samples), len(TEETH), PER_TOOTH))
    known = np.zeros((len(samples), len(TEETH)))
    for own, has, sample in zip(coefficients, known, samples, strict=True):
        slots = [INDEX[fdi] for fdi in sample]
        centres = np.array([vertices[CROWN].mean(axis=0) for vertices, _ in sample.values()])
        level = procrustes(centres, prior.centres[slots], reflection=False, scale=False, return_cost=False)
        own[slots] = [_coefficients(fdi, apply(level, v), s, prior) for fdi, (v, s) in sample.items()]
        has[slots] = 1
    counts = known.sum(axis=0)
    coefficients -= known[..., None] * coefficients.sum(axis=0) / np.maximum(counts, 1)[:, None]
    weights = counts / (counts + PRIOR_ROWS)
    scaled = (coefficients * np.sqrt(weights / np.maximum(counts, 1))[:, None]).reshape(len(samples), -1)
    return scaled.T @ scaled, weights


def _coefficients(fdi: int, vertices: Array, slides: Array, prior: Prior) -> Array:
    i = INDEX[fdi]
    own = np.zeros(PER_TOOTH)
    mean_from_own = _similarity_onto(vertices, prior.means[i])
    own_from_mean = np.linalg.inv(mean_from_own)
    size = np.cbrt(np.linalg.det(own_from_mean))
    own[SHIFT] = apply(own_from_mean, prior.centres[i]) - prior.centres[i]
    own[SIZE] = np.log(size)
    own[ROTATION] = Rotation.from_matrix(own_from_mean[:3, :3] / size).as_rotvec()
    rest = (apply(mean_from_own, vertices) - prior.means[i])[CROWN].ravel()
    own[MODES] = np.linalg.lstsq(prior.modes[i, CROWN].reshape(len(rest), -1), rest, rcond=None)[0]
    own[GUM] = slides
    return own
