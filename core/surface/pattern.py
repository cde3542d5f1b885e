"""The parts of our procedural enamel and gum: colours as logarithms, noise, and their conversion to finished maps."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.arrays import Array, unit
from .texels import enlarged
from .textures import Maps

LUMA = np.array([0.2126, 0.7152, 0.0722], np.float32)
TILE = 512

LOG_OF_SRGB = (2.4 * np.log((np.arange(256) / 255 + 0.055) / 1.055)).astype(np.float32)
"""This is log linear light by 8-bit sRGB value. Light, exposure and white balance multiply, so their logs add."""

BRIGHTEST = np.log(0.88)
"""No tissue reflects more, and a renderer's subsurface scattering glows if told that it does."""


@dataclass(frozen=True, eq=False)
class ColourLimits:
    """How far a tissue's own log colour strays from its surroundings. Trust in a photo fades out over each range."""

    lighter: tuple[float, float]
    """This is in blue. Beyond it lies a broad reflection, or a tooth where the fit has gum."""
    darker: tuple[float, float]
    """Beyond it lies a shadow, a fold, or a gap that the matte missed."""
    redder: tuple[float, float]
    """This is red over green, either way. Beyond it lies a lip or a retractor, or light that has bounced off one."""
    fillings: Array | float = 0.0
    """Each texel of the grid may be this much darker still."""


@dataclass(frozen=True, eq=False)
class Pattern:
    """A tissue before any photo is seen.

    On the texel grid: smooth log `colour`, `roughness`, and how `paintable` each texel is, from 0 to 1. At full size,
    in 8 bits: the `marks` that multiply the colour (fissures, vessels), and the `normal` map.
    """

    colour: Array
    roughness: Array
    paintable: Array
    marks: Array
    normal: Array
    limits: ColourLimits


def log_colour(red: int, green: int, blue: int) -> Array:
    return LOG_OF_SRGB[[red, green, blue]]


def mixed(colour: Array, other: Array, amount: Array) -> Array:
    return colour + (other - colour) * amount[..., None]


def solid_noise(points: Array, wavelength_mm: float, seed: int) -> Array:
    """Return noise of unit variance at points (..., 3). It is solid, so it runs on across an atlas's seams."""
    rng, count = np.random.default_rng(seed), 12
    waves = unit(rng.standard_normal((count, 3))) * rng.uniform(0.6, 1.5, (count, 1)) * 2 * np.pi / wavelength_mm
    phases = points.reshape(-1, 3) @ waves.T.astype(np.float32) + rng.uniform(0, 2 * np.pi, count).astype(np.float32)
    return (np.sin(phases) @ np.full(count, np.sqrt(2 / count), np.float32)).reshape(points.shape[:-1])


def noise_tile(blur_px: float, seed: int) -> Array:
    """Return a tile of noise of unit variance that repeats without a join."""
    reach = int(4 * blur_px) + 1
    white = np.pad(np.random.default_rng(seed).standard_normal((TILE, TILE), np.float32), reach, "wrap")
    tile = cv2.GaussianBlur(white, (0, 0), blur_px)[reach:-reach, reach:-reach]
    return tile / tile.std()


def tiled(tile: Array, size: int) -> Array:
    return cv2.copyMakeBorder(tile, 0, max(size - TILE, 0), 0, max(size - TILE, 0), cv2.BORDER_WRAP)[:size, :size]


def marks_of(amount: Array, colour: tuple[int, int, int]) -> Array:
    """Turn an 8-bit amount (h, w) into a colour to multiply by: white where it is 0, and `colour` where it is 255."""
    ramp = np.linspace([255, 255, 255], colour, 256).round().astype(np.uint8)
    return cv2.LUT(cv2.cvtColor(amount, cv2.COLOR_GRAY2RGB), ramp[None])


def normal_map(along_u: Array, along_v: Array) -> Array:
    """Return an 8-bit tangent-space normal map from the relief's slopes, which it overwrites."""
    upright = cv2.accumulateSquare(along_v, cv2.accumulateSquare(along_u, np.ones_like(along_u)))
    cv2.pow(upright, -0.5, upright)
    tilts = [cv2.convertScaleAbs(cv2.multiply(s, upright, s), alpha=-127, beta=128) for s in (along_u, along_v)]
    return cv2.merge([*tilts, cv2.convertScaleAbs(upright, alpha=127, beta=128)])


def finished(pattern: Pattern, tint: Array) -> Maps:
    """Return the maps of a pattern whose log colour is changed by `tint` (n, n, 3)."""
    size = len(pattern.marks)
    colour: Array = enlarged(pattern.colour, len(tint)) + tint
    red, green, blue = cv2.split(colour)
    colour -= np.maximum(np.maximum(np.maximum(red, green), blue) - np.float32(BRIGHTEST), 0)[..., None]
    srgb = cv2.convertScaleAbs(cv2.exp(colour / 2.4), alpha=1.055 * 255, beta=-0.055 * 255)
    return Maps(
        cv2.multiply(enlarged(srgb, size, cv2.INTER_CUBIC), pattern.marks, scale=1 / 255),
        pattern.normal,
        enlarged(cv2.convertScaleAbs(pattern.roughness, alpha=255), size),
    )
