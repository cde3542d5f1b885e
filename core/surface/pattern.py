"""The parts of our procedural enamel and gum: colours as logarithms, noise, and their conversion to whole numbers."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.arrays import Array, unit

LUMA = np.array([0.2126, 0.7152, 0.0722], np.float32)
TILE = 512

LOG_OF_SRGB = (2.4 * np.log((np.arange(256) / 255 + 0.055) / 1.055)).astype(np.float32)
"""This is log linear light by 8-bit sRGB value. Light, exposure and white balance multiply, so their logs add."""

BRIGHTEST = np.log(0.88)
"""No tissue reflects more, and a renderer's subsurface scattering glows if told that it does."""


@dataclass(frozen=True, eq=False)
class ColourLimits:
    """How far a tissue's own log colour strays from its surroundings. Trust in a photo fades out over each range."""

    glare: tuple[float, float]
    """This is in blue, over the median nearby. Teeth and gums reflect little blue, so a lamp shows most in that."""
    lighter: tuple[float, float]
    """This is in blue, over the whole tissue's. Beyond it lies a broad reflection, or a tooth where the fit has gum."""
    darker: tuple[float, float]
    """Beyond it lies a shadow, a fold, or a gap that the matte missed."""
    darkest: float
    """Where the matte is sure, a filling or pigment may be this much darker still."""
    pinker: tuple[float, float]
    """Beyond it lies a lip, or light that has bounced off one."""
    slip: int
    """Two photos may put one mark this many texels of the grid apart."""
    has_white_spots: bool
    overhung: bool
    """Whether lips and retractors stand off the tissue, and so cast a wide shadow on it."""


@dataclass(frozen=True, eq=False)
class Pattern:
    """A tissue before any photo is seen.

    On the texel grid: smooth log `colour`, `roughness`, how `paintable` each texel is, and its relief in mm. Photos
    replace the `guessed_heights`, and give `furrow_mm` of depth for each unit of log darkness in their detail.
    At full size: 8-bit `lines` (fissures, vessels), which photos replace too, and the two slopes of a fine `grain`.
    """

    colour: Array
    roughness: Array
    paintable: Array
    heights: Array
    guessed_heights: Array
    furrow_mm: Array
    lines: Array
    line_colour: list[float]
    line_slope: float
    grain: Callable[[], list[Array]]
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


def quantised(picture: Array, deep: bool, scale: float = 1.0, offset: float = 0.0) -> Array:
    """Return `scale * picture + offset`, from 0 to 1, in 8 bits, or in 16 if `deep`."""
    top, kind = (0xFFFF, cv2.CV_16U) if deep else (0xFF, cv2.CV_8U)
    return cv2.addWeighted(picture, scale * top, picture, 0, offset * top, dtype=kind)


def normal_map(along_u: Array, along_v: Array, deep: bool = False) -> Array:
    """Return a tangent-space normal map from the relief's slopes, which it overwrites."""
    upright = cv2.accumulateSquare(along_v, cv2.accumulateSquare(along_u, np.ones_like(along_u)))
    cv2.pow(upright, -0.5, upright)
    tilts = [quantised(cv2.multiply(slope, upright, slope), deep, -0.5, 0.5) for slope in (along_u, along_v)]
    return cv2.merge([*tilts, quantised(upright, deep, 0.5, 0.5)])
