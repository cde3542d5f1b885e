"""Building a prior from each tooth's mean and deviations. The shipped prior and learnt ones are both made here."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, unit
from ..geometry.laplacian import averaging
from ..geometry.mesh import vertex_normals
from ..geometry.transforms import apply
from ..model import template
from ..model.numbers import TEETH, row_of
from ..model.prior import GUM_MODES, SHAPE_MODES, Prior, both_sides
from ..model.template import COLUMNS, GUM_RING, RING_COUNT, RINGS
from .covariance import covariance
from .mean_bite import bite_pose


@dataclass(frozen=True)
class Tooth:
    """A left tooth in its row. The outer products of its `deviations` (n, v, 3) sum to the covariance of its shape."""

    mean: Array
    deviations: Array
    axes: Array
    fissures: Array


def estimate_prior(teeth: dict[int, Tooth], poses: Array, sizes: Array, bite: Array) -> Prior:
    """Build a prior from the LEFT teeth. `poses` and `sizes` go to `covariance`, and `bite` starts `bite_pose`."""
    pose = {"upper": np.eye(4), "lower": bite_pose({fdi: tooth.mean for fdi, tooth in teeth.items()}, bite)}
    biting_plane = np.array([0, 0, teeth[25].mean[:, 2].min() + 0.5])
    means, modes, axes, fissures = [], [], [], []
    for fdi, tooth in teeth.items():
        matrix = pose[row_of(fdi)]
        own = np.concatenate([principal_modes(tooth.deviations, tooth.mean), gum_slides(tooth.mean)], axis=2)
        means.append(apply(matrix, tooth.mean) - biting_plane)
        fissures.append(apply(matrix, tooth.fissures) - biting_plane)
        modes.append(matrix[:3, :3] @ own)
        axes.append(tooth.axes @ matrix[:3, :3].T)
    all_means, all_axes = np.array(both_sides(means, per_vertex=True)), np.array(both_sides(axes))
    return Prior(
        means=all_means,
        modes=np.array(both_sides(modes, vector_axis=1, per_vertex=True)),
        axes=all_axes,
        covariance=covariance(poses, sizes, all_means[:, template.IS_CROWN].mean(axis=1), all_axes),
        fissures=dict(zip(TEETH, both_sides(fissures), strict=True)),
    )


def gum_slides(vertices: Array) -> Array:
    """Return modes (v, 3, GUM_MODES), each of which slides one stretch of the gum line a mm towards the root."""
    ring = np.arange(RING_COUNT)
    along = unit(vertices[RINGS.take(ring + 1, 0, mode="clip")] - vertices[RINGS.take(ring - 3, 0, mode="clip")])
    fade = np.interp(ring, [3, GUM_RING, GUM_RING + 1, GUM_RING + 6], [0, 1, 1, 0])
    apart = (np.arange(COLUMNS)[:, None] * GUM_MODES / COLUMNS - np.arange(GUM_MODES) + 4) % GUM_MODES - 4
    bumps = np.exp(-0.5 * (apart / 0.55) ** 2)
    slides = np.zeros((len(vertices), 3, GUM_MODES))
    slides[RINGS] = np.einsum("rcx,r,cm->rcxm", along, fade, bumps / bumps.sum(axis=1, keepdims=True))
    return slides


def principal_modes(deviations: Array, mean: Array) -> Array:
    """Return the main modes (v, 3, SHAPE_MODES) of deviations (n, v, 3) whose outer products sum to the covariance.

    Sliding along the surface hardly changes a shape, so away from the gum line it counts for little in the ranking.
    """
    smooth = averaging(template.CROWN_QUADS, len(mean))
    deviations = np.array([smooth @ deviation for deviation in deviations])
    normals = vertex_normals(mean, template.QUADS)
    outward = np.einsum("nvx,vx->nv", deviations, normals)
    ranked = np.c_[outward, 0.25 * deviations.reshape(len(deviations), -1)]
    mixes = np.linalg.svd(ranked, full_matrices=False)[0][:, :SHAPE_MODES]
    modes = np.einsum("nm,nvx->vxm", mixes, deviations)

    rim = modes[template.GUM_LINE]
    for ring, follow in zip(range(GUM_RING + 1, RING_COUNT), (1, 0.8, 0.5, 0.3, 0.15, 0, 0, 0), strict=True):
        modes[RINGS[ring]] = follow * rim + (1 - follow) * rim.mean(axis=0)
    modes[template.APEX] = rim.mean(axis=0)
    return modes
