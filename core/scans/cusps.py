"""Finding cusps with a set predictor after KeypointDETR, and where the templates have theirs.

A query is anchored at a bump of the chart, and is given the heights around it. After attending to the others it gives
one position and one confidence. Training matches queries to cusps one to one, so nothing is suppressed afterwards.
"""

import cv2
import numpy as np
from scipy.special import expit

from ..detect.network import network
from ..geometry.arrays import Array, unit
from ..model import template
from ..model.numbers import left_of
from ..model.prior import INDEX, Prior
from ..render.caster import Caster
from .chart import blurred, fill_holes, grid, heights, local_maximum, to_pixels

PITCH_MM = 0.25
SHAPE = (320, 352)
QUERIES = 224
RINGS = ((0.35, 6), (0.7, 10), (1.1, 12), (1.6, 14), (2.2, 16), (3.0, 18), (4.0, 20), (5.3, 20), (7.0, 20))
"""The radius in mm and the number of samples of each ring of heights round an anchor."""
STENCIL = np.concatenate([radius * np.exp(2j * np.pi * np.arange(count) / count) for radius, count in RINGS])
ARCH_CENTRE_MM = 12.0
"""Stencils are turned to face away from the midline at this Y, or straight across behind it."""
MIN_SCORE = 0.05

CUSPS = {
    23: ((0.1, 0.25),),
    24: ((0.0, 0.6), (0.1, -0.6)),
    25: ((0.0, 0.6), (0.1, -0.55)),
    26: ((0.5, 0.6), (-0.35, 0.6), (0.25, -0.45), (-0.6, -0.55)),
    27: ((0.5, 0.6), (-0.35, 0.55), (0.2, -0.5), (-0.6, -0.45)),
    33: ((0.1, 0.1),),
    34: ((0.0, 0.25), (0.1, -0.65)),
    35: ((0.05, 0.35), (0.25, -0.65)),
    36: ((0.52, 0.42), (-0.12, 0.5), (-0.68, 0.25), (0.45, -0.68), (-0.42, -0.68)),
    37: ((0.45, 0.42), (-0.42, 0.42), (0.42, -0.65), (-0.42, -0.62)),
}
"""Roughly where the left teeth have cusps: (mesial, outward), as fractions of the crown's half widths."""


def find_cusps(caster: Caster, frame_from_chart: Array) -> tuple[Array, Array]:
    """Return cusps (n, 3) on the surface, in its own frame, and their scores from 0 to 1, best first."""
    anchors, inputs = queries(heights(caster, frame_from_chart, grid(SHAPE, PITCH_MM))[0])
    predictor = network("cusps")
    for name, values in inputs.items():
        predictor.setInput(values[None], name)
    found = predictor.forward().reshape(QUERIES, 3)
    places = anchors + facing(anchors) * (found[:, 0] + 1j * found[:, 1])
    scores = expit(found[:, 2].astype(float))
    return on_surface(caster, frame_from_chart, places[scores > MIN_SCORE], scores[scores > MIN_SCORE])


def on_surface(caster: Caster, frame_from_chart: Array, places: Array, scores: Array) -> tuple[Array, Array]:
    """Drop places on a chart (x + iy) onto the surface and sort them by score. Any over a hole is left out."""
    xy = np.c_[places.real, places.imag]
    points = np.c_[xy, heights(caster, frame_from_chart, xy)[0], np.ones(len(xy))] @ frame_from_chart[:3].T
    order = np.argsort(-scores)
    order = order[np.isfinite(points[order, 0])]
    return points[order], scores[order]


def bumps(level: Array, scale_mm: float, reach_mm: float) -> tuple[Array, Array]:
    """Return peaks of convexity near the top of a chart without holes, as x + iy, and their strengths, best first."""
    # Without a floor, the edge of every steep wall would be the most convex thing in sight.
    tops = np.maximum(level, local_maximum(level, round(2 / PITCH_MM)) - 2)
    convexity = blurred(tops, 0.5 * scale_mm / PITCH_MM) - blurred(tops, scale_mm / PITCH_MM)
    strength = (
        convexity + 0.05 * (level - local_maximum(level, round(1.5 / PITCH_MM))) + 0.015 * np.minimum(level + 3, 0)
    )
    peaks = (strength == local_maximum(strength, round(reach_mm / PITCH_MM))) & (convexity > 0)
    order = np.argsort(-strength[peaks], kind="stable")
    return (grid(level.shape, PITCH_MM)[peaks] @ np.array([1, 1j]))[order], strength[peaks][order]


def facing(anchors: Array) -> Array:
    """Return the rough direction of the lip or cheek from each anchor, as a unit complex number."""
    return np.exp(1j * np.arctan2(np.minimum(anchors.imag - ARCH_CENTRE_MM, 0), anchors.real))


def queries(height: Array) -> tuple[Array, dict[str, Array]]:
    """Return the anchors, as x + iy, and the network's inputs by name."""
    level = fill_holes(height)
    found = bumps(level, 0.8, 0.5)[0][:QUERIES]
    anchors = np.r_[found, np.full(QUERIES - len(found), 60j)]
    places = anchors[:, None] + facing(anchors)[:, None] * np.r_[0, STENCIL]
    pixels = to_pixels(np.stack([places.real, places.imag], axis=-1), level.shape, PITCH_MM)
    around = cv2.remap(blurred(level, 0.8), pixels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    relief = np.tanh((around[:, 1:] - around[:, :1]) / (0.9 * np.abs(STENCIL) ** 0.8))
    where = np.c_[anchors.real / 20, np.abs(anchors.real) / 20, anchors.imag / 20, np.tanh(around[:, 0] / 5)]
    inputs = {"relief": np.c_[2 * relief + 0.7, where], "apart": np.abs(anchors[:, None] - anchors)}
    return anchors, {name: values.astype(np.float32) for name, values in inputs.items()}


def cusp_vertices(prior: Prior, fdi: int) -> Array:
    """Return the template's vertex at the tip of each of this tooth's cusps. An incisor has none."""
    crown = np.flatnonzero(template.IS_CROWN)
    axes = prior.axes[INDEX[fdi]]
    local = prior.means[INDEX[fdi], crown] @ unit(axes[[1, 0, 2]]).T
    low, high = local[:, :2].min(axis=0), local[:, :2].max(axis=0)
    shares = np.reshape(CUSPS.get(left_of(fdi), ()), (-1, 2))
    places = (low + high) / 2 + shares * (high - low) / 2
    return crown[np.argmax(local[:, 2] - 0.6 * np.sum((local[:, :2] - places[:, None]) ** 2, axis=2), axis=1)]
