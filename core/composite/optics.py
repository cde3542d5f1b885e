"""Measuring one picture's blur and grain around the teeth, and giving layers the same."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..geometry.arrays import Array, dot, unit
from ..render.labels import label_edges
from .images import BLACK, blurred
from .window import Window

SOFTNESS_MM = (0.02, 0.4)
"""A measured blur is held to this range."""
USUAL_SHUTTER, SHUTTER_DOUBT = 0.5, 0.7
"""The usual exposure holds unless the motion's blur varies by more than this share of the least."""
SHARPEST = 0.8
"""This quantile of the edges' sharpness is the lens's. Softer edges are soft in themselves."""
GRAIN_PX = 0.55
"""Demosaicing and compression spread each speck of noise about this far."""
CLEAR_MM, CLEAR_PX = 0.6, 3.5
"""Grain is measured at least this far from an edge, both in mm and in the picture's pixels."""


def softness_px(window: Window) -> float:
    """Return the Gaussian blur of a still picture's teeth, in the window's pixels."""
    return focus_and_shutter(edge_blurs(window, np.zeros((2, 2))))[0]


def edge_blurs(window: Window, motions: Sequence[Array] | Array) -> Array:
    """Measure the blur of the teeth's edges, by how much a known blur flattens them. `motions` are the two rows'.

    Return a row for the edges that the motion crosses, and one for the others. Each has the variance of their blur, the
    variance that a whole frame's motion would add, and their count.
    """
    grey, probe = np.sqrt(np.maximum(window.linear[..., 1], 0)), max(0.12 * window.px_per_mm, 1.5)
    (sharp, *_), (soft, dx, dy) = (_slopes(blurred(grey, sigma)) for sigma in (0.7, probe))
    ridges = (window.mm_from(label_edges(window.labels * window.is_tooth)) < 0.3) & (
        soft >= cv2.dilate(soft, None) * 0.95
    )
    if ridges.sum() < 20:
        return np.zeros((0, 3))
    ridges &= soft >= np.quantile(soft[ridges], 0.6)
    ratios, normals = sharp[ridges] / (soft[ridges] + 1e-9), unit(np.c_[dx[ridges], dy[ridges]])
    smears = dot(normals, np.asarray(motions)[window.is_lower[ridges].astype(int)]) ** 2 / 12
    crossed, blurs = smears > smears.mean(), []
    for group in filter(np.any, (crossed, ~crossed)):
        ratio = max(np.quantile(ratios[group], SHARPEST), 1.02) ** 2
        variance = (probe**2 - ratio * 0.7**2) / (ratio - 1) - 0.5
        believed = np.clip(variance, *(np.array(SOFTNESS_MM) * window.px_per_mm) ** 2)
        blurs.append([believed, smears[group].mean(), group.sum()])
    return np.array(blurs)


def focus_and_shutter(blurs: Array) -> tuple[float, float]:
    """Return the Gaussian blur in pixels, and the exposure in frames, that best explain rows of `edge_blurs`."""
    if not len(blurs):
        return 1.0, USUAL_SHUTTER
    variances, smears, weights = blurs.T
    variance, smear = (np.average(each, weights=weights) for each in (variances, smears))
    doubt = (SHUTTER_DOUBT * variances.min()) ** 2
    together, spread = (np.average((smears - smear) * each, weights=weights) for each in (variances, smears))
    squared = np.clip((together + doubt * USUAL_SHUTTER**2) / (spread + doubt), 0, 1)
    return float(np.sqrt(max(variance - squared * smear, variances.min() / 2))), float(np.sqrt(squared))


def smeared(picture: Array, by: Array) -> Array:
    """Blur a picture along a line of this extent (x, y) in pixels."""
    if (length := float(np.linalg.norm(by))) < 0.5:
        return picture
    reach = np.ceil(np.abs(by) / 2).astype(int)
    along = np.linspace(-0.5, 0.5, 4 * int(length) + 7)[1::2, None] * by
    x, y = (np.maximum(1 - np.abs(np.arange(-r, r + 1) - along[:, i, None]), 0) for i, r in enumerate(reach))
    return cv2.filter2D(picture, -1, (y.T @ x / len(along)).astype(np.float32))


def tooth_faces(window: Window, size: tuple[int, ...]) -> Array:
    """Return where the teeth are clear of all edges, which would pass for grain, in the picture's own `size`."""
    from_edges_mm = cv2.resize(window.mm_from(~window.is_tooth | label_edges(window.labels)), size)
    return from_edges_mm > max(CLEAR_MM, CLEAR_PX * window.from_picture[0, 0] / window.px_per_mm)


def grain_of(linear: Array, mask: Array) -> Array:
    """Return the covariance (3, 3) of the finest detail in a picture's square root, where noise is about even."""
    return _covariance(_finest(_root(linear))[mask])


def grain_between(linear: Array, other: Array, mask: Array) -> Array:
    """Return the same covariance, of only the detail that two aligned pictures do not share."""
    return _covariance(_finest(_root(linear) - _root(other))[mask]) / 2


def noise_like(grain: Array, shape: tuple[int, ...], seed: int) -> Array:
    """Return noise (h, w, 3) with this covariance, to add to a picture's square root."""
    sizes, axes = np.linalg.eigh(grain)
    noise = blurred(np.random.default_rng(seed).standard_normal((*shape, 3), np.float32), GRAIN_PX)
    return cv2.transform(noise, axes * np.sqrt(np.maximum(sizes, 0)) / (_finest(noise).std() + 1e-9))


def _root(linear: Array) -> Array:
    return np.sqrt(np.maximum(linear, 0) + BLACK)


def _covariance(fine: Array) -> Array:
    if len(fine) < 20:
        return np.zeros((3, 3))
    size = dot(fine, fine)
    fine = fine[size <= 2.5**2 * np.median(size)]
    return fine.T @ fine / len(fine)


def _finest(picture: Array) -> Array:
    return picture - blurred(picture, 1.0)


def _slopes(grey: Array) -> tuple[Array, Array, Array]:
    dx, dy = cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1)
    return cv2.magnitude(dx, dy), dx, dy
