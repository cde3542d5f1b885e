"""Small operations on float32 pictures."""

import cv2
import numpy as np

from ..geometry.arrays import Array, smoothstep

BLACK = 0.002
"""Added to linear light before its log is taken, so that noise in the dark counts for little."""

_CODES = np.arange(256, dtype=np.float32) / 255
_LINEAR = np.where(_CODES < 0.04045, _CODES / 12.92, ((_CODES + 0.055) / 1.055) ** 2.4).astype(np.float32)


def to_linear(pixels: Array) -> Array:
    """8-bit sRGB as linear light. A float picture is linear already."""
    return cv2.LUT(pixels, _LINEAR) if pixels.dtype == np.uint8 else pixels.astype(np.float32)


def to_srgb(linear: Array) -> Array:
    linear = np.clip(linear, 0, 1)
    codes = np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return np.rint(255 * codes).astype(np.uint8)


def to_log(linear: Array) -> Array:
    return np.log(np.maximum(linear, 0) + np.float32(BLACK))


def from_log(log: Array) -> Array:
    return np.maximum(np.exp(log) - np.float32(BLACK), 0)


def blurred(picture: Array, sigma_px: float) -> Array:
    picture = picture.astype(np.float32)
    if sigma_px < 6:
        return cv2.GaussianBlur(picture, (0, 0), max(sigma_px, 0.01))
    return cv2.resize(blurred(_halved(picture), sigma_px / 2), picture.shape[1::-1])


def distance_px(mask: Array) -> Array:
    """From each pixel to the nearest in the mask."""
    return np.minimum(cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5), 1e4)


def rounded(mask: Array, radius_px: float) -> Array:
    """A mask from 0 to 1, with its steps and corners rounded off and its edge one pixel wide."""
    radius_px = max(radius_px, 0.8)
    return smoothstep(blurred(mask, radius_px), 0.5 - 0.35 / radius_px, 0.5 + 0.35 / radius_px)


def filled(values: Array, weights: Array) -> Array:
    """Values (h, w, d) where their weights (h, w) are 1, and a smooth spread of them where those fall to 0."""

    def spread(sums: Array) -> Array:
        if max(sums.shape[:2]) == 1:
            return sums[..., :-1] / np.maximum(sums[..., -1:], 1e-12)
        coarse = _halved(cv2.GaussianBlur(sums, (3, 3), 0))
        coarse /= np.maximum(coarse[..., -1:], 0.5)
        around = cv2.resize(spread(coarse), sums.shape[1::-1]).reshape(*sums.shape[:2], -1)
        return sums[..., :-1] + (1 - sums[..., -1:]) * around

    return spread(np.dstack([values * weights[..., None], weights]).astype(np.float32))


def local_mean(values: Array, weights: Array, sigma_px: float) -> Array:
    """The weighted mean of values (h, w, d) around each pixel, spread to where there are none."""
    total = blurred(weights, sigma_px)
    mean = blurred(values * weights[..., None], sigma_px).reshape(values.shape) / np.maximum(total, 1e-4)[..., None]
    return filled(mean, np.minimum(4 * total, 1))


def snapped(mask: Array, guide: Array, radius_px: float) -> Array:
    """A mask from 0 to 1, drawn to the edges that a picture (h, w) has within this radius: a guided filter."""
    mask = mask.astype(np.float32)
    mean_guide, mean_mask = blurred(guide, radius_px), blurred(mask, radius_px)
    slope: Array = blurred(guide * mask, radius_px) - mean_guide * mean_mask
    slope /= blurred(guide * guide, radius_px) - mean_guide**2 + 0.02
    fitted = blurred(slope, radius_px) * guide + blurred(mean_mask - slope * mean_guide, radius_px)
    return smoothstep(fitted, 0.25, 0.75)


def _halved(picture: Array) -> Array:
    return cv2.resize(picture, [-(-side // 2) for side in picture.shape[1::-1]], interpolation=cv2.INTER_AREA)
