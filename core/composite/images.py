"""Small operations on float32 pictures."""

import cv2
import numpy as np

from ..geometry.arrays import Array, smoothstep

Box = tuple[slice, slice]

BLACK = 0.002
"""This is added to linear light before its log is taken, so that noise in the dark counts for little."""


def to_log(linear: Array) -> Array:
    return np.log(np.maximum(linear, 0) + np.float32(BLACK))


def from_log(log: Array) -> Array:
    return np.maximum(np.exp(log) - np.float32(BLACK), 0)


def weighted(values: Array, weights: Array) -> Array:
    """Multiply values (h, w, d) by weights (h, w). Broadcasting over so short an axis takes four times as long."""
    return values * cv2.merge([np.asarray(weights, np.float32)] * values.shape[2]).reshape(values.shape)


def mixed(under: Array, above: Array, share: Array) -> Array:
    return under + weighted(above - under, share)


def blurred(picture: Array, sigma_px: float) -> Array:
    picture = np.asarray(picture, np.float32)
    if sigma_px < 3.5:
        return cv2.GaussianBlur(picture, [2 * int(3 * sigma_px + 1) + 1] * 2, max(sigma_px, 0.01))
    return cv2.resize(blurred(_halved(picture), np.sqrt(sigma_px**2 - 1) / 2), picture.shape[1::-1])


def box_of(mask: Array, margin_px: int = 0) -> Box:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return np.s_[max(y - margin_px, 0) : y + height + margin_px, max(x - margin_px, 0) : x + width + margin_px]


def distance_px(mask: Array) -> Array:
    """Return the distance from each pixel to the nearest one in the mask."""
    return np.minimum(cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5), 1e4)


def rounded(mask: Array, radius_px: float) -> Array:
    """Return a mask from 0 to 1, with its steps and corners rounded off and its edge one pixel wide."""
    radius_px = max(radius_px, 0.8)
    return smoothstep(blurred(mask, radius_px), 0.5 - 0.35 / radius_px, 0.5 + 0.35 / radius_px)


def filled(values: Array, weights: Array) -> Array:
    """Keep values (h, w, d) where their weights (h, w) are 1, and spread them smoothly to where those fall to 0."""

    def pulled(sums: Array, total: Array) -> Array:
        if max(total.shape) == 1:
            return sums / np.maximum(total, 1e-12)
        if total.min() >= 1:
            return sums
        less, lesser = (_halved(cv2.GaussianBlur(each, (3, 3), 0)) for each in (sums, total))
        gain = 1 / np.maximum(lesser, 0.5)
        around = pulled(weighted(less.reshape(*gain.shape, -1), gain), lesser * gain)
        return sums + weighted(cv2.resize(around, total.shape[::-1]).reshape(sums.shape), 1 - total)

    weights = np.asarray(weights, np.float32)
    return pulled(weighted(np.asarray(values, np.float32), weights), weights)


def local_mean(values: Array, weights: Array, sigma_px: float) -> Array:
    """Return the weighted mean of values (h, w, d) around each pixel, spread to where there are none."""
    total = blurred(weights, sigma_px)
    mean = weighted(blurred(weighted(values, weights), sigma_px).reshape(values.shape), 1 / np.maximum(total, 1e-4))
    return filled(mean, np.minimum(4 * total, 1))


def snapped(mask: Array, guide: Array, radius_px: float) -> Array:
    """Return a mask from 0 to 1, snapped to the edges that `guide` has within this radius (a guided filter)."""
    mask = mask.astype(np.float32)
    mean_guide, mean_mask = blurred(guide, radius_px), blurred(mask, radius_px)
    slope: Array = blurred(guide * mask, radius_px) - mean_guide * mean_mask
    slope /= blurred(guide * guide, radius_px) - mean_guide**2 + 0.02
    fitted = blurred(slope, radius_px) * guide + blurred(mean_mask - slope * mean_guide, radius_px)
    return smoothstep(fitted, 0.25, 0.75)


def signed_px(mask: Array) -> Array:
    """Return the distance from each pixel to a mask's outline, which is positive inside it."""
    return np.where(mask, distance_px(~mask) - 0.5, 0.5 - distance_px(mask))


def sampled(picture: Array, at: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
    """Sample a picture at float32 pixels (h, w, 2). Its edges run on beyond it."""
    return cv2.remap(np.asarray(picture, np.float32), at, None, interpolation, borderMode=cv2.BORDER_REPLICATE)


def sampled_at(picture: Array, pixels: Array) -> Array:
    """Sample a picture at a list of pixels (n, 2), in rows because OpenCV takes no map with a side above 32766."""
    rows = np.pad(pixels.astype(np.float32), ((0, 256 - len(pixels) % 256), (0, 0))).reshape(-1, 256, 2)
    return sampled(picture, rows).reshape(-1, *picture.shape[2:])[: len(pixels)]


def spread(values: Array, mask: Array) -> Array:
    """Return a picture that has these values (n, d) at the mask's pixels, and around them those of the nearest."""
    return values.take(nearest_of(mask), axis=0)


def nearest_of(mask: Array) -> Array:
    """Return for each pixel the nearest one in the mask, as an index into the list of those."""
    beyond = (~mask).view(np.uint8)
    return cv2.distanceTransformWithLabels(beyond, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)[1] - 1


def _halved(picture: Array) -> Array:
    return cv2.resize(picture, [-(-side // 2) for side in picture.shape[1::-1]], interpolation=cv2.INTER_AREA)
