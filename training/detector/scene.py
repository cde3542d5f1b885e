"""A crop that is being painted on, with its labels."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from cuspid.geometry.arrays import Array
from cuspid.geometry.cameras import pixel_grid

from .examples import MAY_COVER, NO, REGIONS, TEETH, Size

FLESH = np.float32([1.0, 0.52, 0.55])
"""A tongue's colour, relative to its red."""


@dataclass(eq=False)
class Scene:
    """Float RGB `pixels`, their label `maps`, and each pixel's place `x`, `y` in mm from the mouth's middle."""

    pixels: Array
    maps: Array
    x: Array
    y: Array

    @property
    def teeth(self) -> Array:
        return self.maps[..., TEETH]

    @property
    def px_per_mm(self) -> float:
        return float((self.x.shape[1] - 1) / np.hypot(self.x[0, -1] - self.x[0, 0], self.y[0, -1] - self.y[0, 0]))

    def colour_of(self, regions: int, otherwise: tuple[float, float, float]) -> Array:
        """Return the mean colour of what is known to be one of these regions."""
        own = self.maps[::3, ::3, REGIONS] | regions == regions
        return self.pixels[::3, ::3][own].mean(axis=0) if own.sum() > 10 else np.float32(otherwise)

    def paint(self, colour: Array, alpha: Array) -> None:
        self.pixels = over(self.pixels, colour, alpha)

    def cover(self, colour: Array, alpha: Array, regions: int = MAY_COVER) -> None:
        """Paint something that is no tooth."""
        self.paint(colour, alpha)
        self.maps[alpha > 0.5] = 0, regions, NO, NO


def over(behind: Array, colour: Array, alpha: Array) -> Array:
    alpha, colour = alpha.astype(np.float32), np.ascontiguousarray(np.broadcast_to(colour, behind.shape), np.float32)
    return cv2.blendLinear(colour, behind.astype(np.float32, copy=False), alpha, 1 - alpha)


def soft(mask: Array, sigma_px: float = 0.7) -> Array:
    return cv2.GaussianBlur(mask.astype(np.float32), (0, 0), sigma_px)


def noise(x: Array, y: Array, rng: Generator) -> Array:
    """Return smooth noise of unit variance, which changes over about three units."""
    x, y = ((each + rng.uniform(0, 256)).astype(np.float32) for each in (x, y))
    return cv2.remap(_tile(), x, y, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP)


@cache
def grid(size: Size) -> Array:
    return pixel_grid(*size).astype(np.float32)


@cache
def _tile() -> Array:
    waves = cv2.GaussianBlur(np.random.default_rng(0).standard_normal((256, 256), np.float32), (0, 0), 1.2)
    return waves / waves.std()
