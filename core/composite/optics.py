"""How soft and how grainy one picture is around the teeth, and layers made the same."""

import cv2
import numpy as np

from ..geometry.arrays import Array
from .images import BLACK, blurred
from .surfaces import edges_of
from .window import Window, over

SOFTNESS_MM = (0.02, 0.4)
"""The range that is believed."""
GRAIN_PX = 0.55
"""Demosaicing and compression spread each speck of noise about this far."""


def softness_px(window: Window) -> float:
    """The Gaussian blur of the teeth's edges, in the window's pixels, from how much a known blur flattens them."""
    grey, probe = np.sqrt(np.maximum(window.linear[..., 1], 0)), max(0.12 * window.px_per_mm, 1.5)
    sharp, soft = (_steepness(blurred(grey, sigma)) for sigma in (0.7, probe))
    ridges = (window.mm_from(edges_of(window.labels * window.is_tooth)) < 0.3) & (soft >= cv2.dilate(soft, None) * 0.95)
    if ridges.sum() < 20:
        return 1.0
    ridges &= soft >= np.quantile(soft[ridges], 0.6)
    ratio = max(np.quantile(sharp[ridges] / (soft[ridges] + 1e-9), 0.6), 1.02) ** 2
    variance = (probe**2 - ratio * 0.7**2) / (ratio - 1) - 0.5
    return float(np.clip(np.sqrt(max(variance, 0)), *(np.array(SOFTNESS_MM) * window.px_per_mm)))


def grain_of(linear: Array, mask: Array) -> Array:
    """The covariance (3, 3) of the finest detail in a picture's square root, where noise is about even."""
    fine = _finest(np.sqrt(np.maximum(linear, 0) + BLACK))[mask]
    if len(fine) < 20:
        return np.zeros((3, 3))
    size = np.linalg.norm(fine, axis=1)
    fine = fine[size <= 2.5 * np.median(size)]
    return fine.T @ fine / len(fine)


def grained(layer: Array, under: Array, grain: Array, seed: int) -> Array:
    """A layer at the picture's own size, with as much noise added as it lacks of the `grain` once over `under`."""
    solid = cv2.erode(layer[..., 3], np.ones((5, 5))) > 0.99
    sizes, axes = np.linalg.eigh(grain - grain_of(over(layer, under), solid))
    noise = blurred(np.random.default_rng(seed).standard_normal((*solid.shape, 3), np.float32), GRAIN_PX)
    noise = noise / (_finest(noise).std() + 1e-9) @ (axes * np.sqrt(np.maximum(sizes, 0))).T
    colour = layer[..., :3] + 2 * np.sqrt(np.maximum(layer[..., :3] * layer[..., 3:], 0)) * noise
    return np.dstack([np.maximum(colour, 0), layer[..., 3]]).astype(np.float32)


def _finest(picture: Array) -> Array:
    return picture - blurred(picture, 1.0)


def _steepness(grey: Array) -> Array:
    return np.hypot(cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1))
