"""The mean and the deviations of each left tooth on our template, pooled from both sides of the source's statistics."""

import numpy as np

from cuspid.geometry.arrays import Array, unit
from cuspid.model import template
from cuspid.model.numbers import partner, place_of, row_of
from cuspid.model.prior import MIRROR
from cuspid.model.template import COLUMNS
from cuspid.scans.statistics import Tooth, gum_slides

from . import sculpt
from .anatomy import KINDS
from .wrap import RIM_MARGIN_MM, wrap

MOUTH_FROM_SOURCE = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
SOURCE_SCALE = 1.04
"""The source's mean is a few per cent smaller than real scans."""
PAPILLA_DROP_MM = 0.4
"""A scan cannot see between teeth, so the source's crowns end above the true tip of each papilla."""


def arch_axes(fdi: int) -> Array:
    """Return three axes: outward, towards column GRID, and towards the other row."""
    angle = np.radians(KINDS[fdi].facing_deg)
    out, biting = np.array([np.sin(angle), -np.cos(angle), 0]), np.array([0, 0, -1 if row_of(fdi) == "upper" else 1])
    return np.array([out, np.cross(biting, out), biting])


def leaning(axes: Array, biting: Array) -> Array:
    """Return the axes tipped about the second until the third is as near to `biting` as it gets."""
    biting = unit(biting - (biting @ axes[1]) * axes[1])
    return np.array([np.cross(axes[1], biting), axes[1], biting])


def tip_of(points: Array, axes: Array) -> Array:
    """Return the middle of a front tooth's edge."""
    middle = points[np.abs((points - points.mean(axis=0)) @ axes[1]) < 1]
    return middle[np.argsort(-middle @ axes[2])[:8]].mean(axis=0)


def left_tooth(source: dict[str, Array], fdi: int) -> Tooth:
    kind, axes = KINDS[fdi], arch_axes(fdi)
    front = place_of(fdi) <= 3
    mesial = 1.0 if row_of(fdi) == "upper" else -1.0
    means, deviations = [], []
    for side, flip in ((fdi, np.ones(3)), (partner(fdi), MIRROR)):
        i = source["fdi"].tolist().index(side)
        to_mouth = SOURCE_SCALE * MOUTH_FROM_SOURCE.T * flip
        points = source["mean"][i] @ to_mouth
        polar = leaning(axes, tip_of(points, axes) - points.mean(axis=0)) if front else axes
        wrapped = wrap(points, polar, 0.36 if front else 0.46, kind.papilla_mm[:: int(mesial)])
        means.append(wrapped.vertices)
        spread = np.sqrt(source["variances"][i] / 2)
        deviations += [wrapped.weights @ (m @ to_mouth) * s for m, s in zip(source["modes"][i], spread, strict=True)]
    crown = sculpt.relaxed(np.mean(means, axis=0))

    if front:
        neck = crown[template.GUM_LINE[:: COLUMNS // 2]].mean(axis=0)
        root_axes = leaning(axes, unit(tip_of(crown[template.IS_CROWN], axes) - neck) + 0.35 * axes[2])
    else:
        root_axes = leaning(axes, axes[2] + (0.1 if row_of(fdi) == "upper" else -0.18) * axes[0])
    local = sculpt.crisped(crown @ axes.T)
    fissures = sculpt.fissure_segments(local, kind, mesial)
    crown = sculpt.carved(local, fissures) @ axes
    whole = sculpt.rooted(crown @ root_axes.T, kind, mesial) @ root_axes
    crown = whole + gum_slides(whole) @ (RIM_MARGIN_MM + PAPILLA_DROP_MM * np.array([0, 0.2, 1, 0.8, 0.3, 0.8, 1, 0.2]))
    mean = sculpt.rooted(crown @ root_axes.T, kind, mesial) @ root_axes
    return Tooth(mean, np.array(deviations), axes * np.array([[1], [mesial], [1]]), fissures @ axes)
