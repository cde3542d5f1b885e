"""The textures and motions that clips are made from. The benchmark has a recipe of its own."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from cuspid.geometry.arrays import Array

Range = tuple[float, float]


@dataclass(frozen=True)
class Recipe:
    """`texture` makes a square of that many pixels and `course` a value for that many frames, each spread by about 1.

    The ranges are drawn from per clip: how far the surface moves and over what width, and how far the view turns.
    """

    texture: Callable[[Generator, int], Array]
    course: Callable[[Generator, int], Array]
    travel_mm: Range
    reach_mm: Range
    turn_deg: Range


def between(rng: Generator, low: float, high: float) -> float:
    """Return a random size, as likely to be small as large by ratio."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def standard(values: Array) -> Array:
    return ((values - values.mean()) / (values.std() + 1e-9)).astype(np.float32)


def blurred(plane: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(plane, (0, 0), sigma)


def noise(rng: Generator, size: int, sigma: float, stretch: float = 1.0) -> Array:
    """Return a square of smooth noise that tiles, with a grain `stretch` times as long in a random direction."""
    turn = rng.uniform(0, np.pi)
    y, x = np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size)
    along, across = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)
    gain = np.exp(-2 * (np.pi * sigma) ** 2 * (stretch * along**2 + across**2 / stretch))
    gain[0, 0] = 0
    return standard(np.fft.irfft2(np.fft.rfft2(rng.standard_normal((size, size))) * gain, (size, size)))


def mottle(rng: Generator, size: int) -> Array:
    """Return a skin texture: noise at several scales, at times with freckles or stubble."""
    slope = rng.uniform(-0.6, 0.4)
    layers = standard(sum(sigma**slope * noise(rng, size, sigma, between(rng, 1, 3)) for sigma in (0.7, 1.8, 5)))
    spots = standard(blurred((rng.random((size, size)) < between(rng, 0.002, 0.1)) * 1.0, between(rng, 0.6, 1.6)))
    return standard(layers - rng.choice([0, 0.5, 1.5]) * spots)


def wander(rng: Generator, frames: int) -> Array:
    """Return a smooth random walk, from the pace of speech to that of a slow smile, which at times stops."""
    sigma = between(rng, 1.5, 10)
    walk = gaussian_filter1d(rng.standard_normal(frames + 80), sigma)[40:-40] * np.sqrt(3.5 * sigma)
    if rng.random() < 0.15:
        walk = walk[np.minimum(np.arange(frames), rng.integers(frames))]
    return walk


TRAINING = Recipe(mottle, wander, travel_mm=(0.25, 3.5), reach_mm=(6, 18), turn_deg=(0.2, 5))
