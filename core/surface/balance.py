"""Taking the lamp's and the camera's colour out of a photo, by the teeth, the gums and the face together."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.arrays import Array, smoothstep
from ..geometry.cameras import Camera
from ..geometry.transforms import apply
from ..solve.gauss_newton import SolverOptions, gauss_newton
from ..solve.least_squares import NormalEquations
from ..solve.robust import cauchy_weight
from .pattern import LOG_OF_SRGB, LUMA
from .sight import PX_PER_MM, Sight

HUE = np.array([[1.0, -1, 0], [0, -1, 1]])
"""A hue is log red over green and log blue over green."""


@dataclass(frozen=True)
class HuePrior:
    """Hues lie about a `mean`, far `along` one direction (given as one standard deviation) and little `across` it."""

    mean: tuple[float, float]
    along: tuple[float, float]
    across: float

    @property
    def precision(self) -> Array:
        return np.linalg.inv(np.outer(self.along, self.along) + self.across**2 * np.eye(2))


TEETH = HuePrior((0.0, 0.02), (0.06, -0.19), 0.05)
GUMS = HuePrior((0.15, -0.02), (0.3, 0.05), 0.12)
"""Teeth run from white to yellow, and gums from pale to red. Both are relative to our own pattern's."""
SKIN = HuePrior((0.72, -0.36), (0.22, -0.13), 0.11)
LAMP = HuePrior((0.0, 0.02), (0.07, -0.09), 0.05)
"""A camera mostly corrects for the lamp, and what it leaves is mostly warm or cool."""
FAR_SIGMAS = 2.0
"""Each of them is sometimes far off, as under a coloured lamp or on a painted face."""

BRIGHTNESS_KEPT = 0.22
"""A photo's exposure is unknown, so its brightness says little about how light the teeth are."""
WHITE_LIFT = 0.45
"""Teeth that are less yellow are lighter too, or they would look like chalk."""
FAIR_SKIN = -1.0
"""This is the log brightness of fair skin, in a photo that shows teeth as bright as ours."""
DARK_SKIN, DARK_LIPS = (-1.5, -2.8), (-1.2, -2.1)
"""As skin and lips both darken over these ranges, relative to the teeth, gums go from pink to fully pigmented."""
LEAST_SKIN_REDNESS, MOST_SKIN_REDNESS = 0.15, 2.0
"""Outside this range of log red over green, relative to the teeth, a supposed cheek is a backdrop or a glove."""

CHEEK_MM = np.array([(x, 0.6 * x - 30, z) for x in range(22, 38, 2) for z in range(12, 26, 2)], float)
"""These points of the mouth's frame lie on the left cheek, above where a beard grows."""
LIP_MM = (1.5, 6.0)


@dataclass(frozen=True, eq=False)
class Complexion:
    """The log colours of a face's `skin` and `lips` in one photo."""

    skin: Array
    lips: Array


def complexion_of(camera: Camera, pixels: Array, sight: Sight, teeth: Array) -> Complexion | None:
    """Return the colours round the mouth, or None if the photo has no face there. `teeth` is their level in it."""
    pose = camera.camera_from_row["upper"]
    sides = [side for side in (-1, 1) if sight.heading @ [-0.5 * side, 0.87, 0] > 0.6]
    if not sides:
        return None
    at = camera.project(apply(pose, np.vstack([CHEEK_MM * [side, 1, 1] for side in sides])))
    x, y = np.rint(at[((at >= 0) & (at < np.array(pixels.shape[1::-1]) - 1)).all(axis=1)]).astype(int).T
    from_opening = cv2.distanceTransform(sight.covered.view(np.uint8), cv2.DIST_L2, 3) / PX_PER_MM
    lips = sight.picture[(from_opening > LIP_MM[0]) & (from_opening < LIP_MM[1])]
    if len(x) < len(CHEEK_MM) / 4 or not len(lips):
        return None
    skin = np.median(LOG_OF_SRGB[pixels[y, x]], axis=0)
    if not LEAST_SKIN_REDNESS < HUE[0] @ (skin - teeth) < MOST_SKIN_REDNESS:
        return None
    return Complexion(skin, np.median(LOG_OF_SRGB[lips], axis=0))


def own_shade(teeth: Array, gums: Array, gum_weight: float, face: Complexion | None) -> Array:
    """Return the part of the teeth's log colour in a photo that is their own.

    `gums` is their level relative to the teeth's. With a `gum_weight` of 1 they are well seen, and the face is not.
    """
    evidence = [(np.zeros(2), -1, LAMP, 1.0), (HUE @ teeth, 1, TEETH, 1.0), (HUE @ (teeth + gums), 1, GUMS, gum_weight)]
    if face:
        evidence.append((HUE @ face.skin, 1, SKIN, 1 - gum_weight))

    def linearise(lamp: Array, _: int) -> NormalEquations:
        hessian, gradient = np.zeros((2, 2)), np.zeros(2)
        for seen, sign, prior, weight in evidence:
            miss = seen - sign * lamp - prior.mean
            if prior is not TEETH:
                weight *= float(cauchy_weight(np.sqrt(miss @ prior.precision @ miss), FAR_SIGMAS)) ** 2
            hessian += weight * prior.precision
            gradient -= sign * weight * prior.precision @ miss
        return NormalEquations(hessian, gradient)

    lamp, _ = gauss_newton(HUE @ teeth, linearise, SolverOptions(steps=8))
    red, blue = HUE @ teeth - lamp
    hue = np.array([red, 0, blue])
    # Teeth are dull only if the tissue round them is not dim too.
    exposure = float(face.skin @ LUMA - FAIR_SKIN) * (1 - gum_weight) if face else 0.0
    exposure += float((teeth + gums) @ LUMA) * gum_weight
    brightness = float(teeth @ LUMA)
    brightness -= np.clip(exposure, min(brightness, 0), 0)
    return hue - hue @ LUMA + BRIGHTNESS_KEPT * np.clip(brightness, -0.6, 0.5) + WHITE_LIFT * max(blue - red, 0)


def pigment_of(face: Complexion, teeth: Array) -> float:
    """Return how pigmented this face's gums are likely to be, from 0 to 1. A lipstick or a beard alone gives none."""
    skin, lips = (np.array([face.skin, face.lips]) - teeth) @ LUMA
    return float(min(smoothstep(skin, *DARK_SKIN), smoothstep(lips, *DARK_LIPS)))
