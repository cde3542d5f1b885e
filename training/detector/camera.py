"""What another light, lens and sensor would have made of a picture."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from cuspid.detect.box import zoom
from cuspid.geometry.arrays import Array

ODD_LIGHT_SHARE, GREY_SHARE, SHAKEN_SHARE = 0.14, 0.04, 0.1
"""The shares of pictures in dim or coloured light, without colour, and smeared by motion."""


def photographed(pixels: Array, rng: Generator, coarsest: float) -> Array:
    """Simulate another exposure, white balance, lens and sensor. Resolution falls to `coarsest` of the crop's."""
    size = pixels.shape[1::-1]
    grey = np.full((3, 3), 1 / 3)
    mix = grey + (np.eye(3) - grey) * np.exp(rng.normal(0, 0.28)) + rng.normal(0, 0.025, (3, 3))
    mix *= np.exp(rng.normal(0, 0.055, (3, 1)) + rng.normal(-0.02, 0.19))
    if rng.random() < ODD_LIGHT_SHARE:
        mix = (mix + rng.uniform(0, 0.7) * (grey - mix)) * np.exp(
            rng.normal(-0.55, [[0.4]]) + rng.normal(0, 0.14, (3, 1))
        )
    if rng.random() < GREY_SHARE:
        mix = np.tile([0.3, 0.59, 0.11] @ mix, (3, 1))
    light = cv2.resize(np.exp(rng.normal(0, 0.16, (3, 4))).astype(np.float32), size)
    lit = cv2.transform(pixels.astype(np.float32), mix) * cv2.merge([light] * 3)
    floor = rng.uniform(-0.06, 0.12) * (rng.random() < 0.5)
    curve = floor + (1 - floor) * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.22))
    pixels = cv2.LUT(np.clip(lit, 0, 255).astype(np.uint8), np.clip(255 * curve, 0, 255).astype(np.uint8))
    if rng.random() < SHAKEN_SHARE:
        streak, reach = np.zeros((15, 15), np.float32), np.clip(rng.normal(0, 2.2, 2), -6, 6)
        cv2.line(streak, *np.rint([7 - reach, 7 + reach]).astype(int).tolist(), (1,))
        pixels = cv2.sqrt(abs(cv2.filter2D(pixels.astype(np.float32) ** 2, -1, streak / streak.sum()))).astype(np.uint8)
    if rng.random() < 0.3:
        scale = np.exp(rng.uniform(np.log(coarsest), 0))
        pixels = cv2.resize(pixels, (round(size[0] * scale), round(size[1] * scale)), interpolation=cv2.INTER_AREA)
    if rng.random() < 0.2:
        pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.3, 1.3), sigmaY=rng.uniform(0.3, 1.3))
    elif rng.random() < 0.15:
        pixels = cv2.addWeighted(pixels, 1.8, cv2.GaussianBlur(pixels, (0, 0), 1.5), -0.8, 0)
    if rng.random() < 0.35:
        y, x = rng.integers(0, 256, 2)
        grain = _grain()[y : y + pixels.shape[0], x : x + pixels.shape[1]]
        grain = grain if rng.random() < 0.6 else grain[..., [0, 0, 0]]
        pixels = cv2.addWeighted(pixels, 1, grain, rng.uniform(1, 8), 0, dtype=cv2.CV_8U)
    if rng.random() < 0.35:
        encoded = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 95))])[1]
        pixels = cv2.imdecode(encoded, cv2.IMREAD_COLOR)
    # Like the shipped crop, which resamples the whole picture's pixels.
    return (
        cv2.warpAffine(
            pixels,
            np.array([zoom(size[0] / pixels.shape[1])[0], zoom(size[1] / pixels.shape[0])[1]]),
            size,
            flags=cv2.INTER_CUBIC,
            borderMode=cv2.BORDER_REPLICATE,
        )
        if pixels.shape[1::-1] != size
        else pixels
    )


@cache
def _grain() -> Array:
    return np.random.default_rng(0).standard_normal((768, 768, 3), np.float32)
