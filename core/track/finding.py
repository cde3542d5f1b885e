"""Finding a reference's face in another frame, and the state that it is in there."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from ..fit.terms import cauchy
from ..geometry.arrays import Array, smoothstep, unit
from .face import FIRMNESS, IS_CHIN, POINTS, RELIEF_MODES
from .links import AGREE_MM, MATCH, Link, Solved, solved
from .sheet import GLIMPSE, GLIMPSE_PX_PER_MM, SHEET_PX_PER_MM, UNMATCHED, Reference, glimpse_of, unwrapped
from .state import AIM, Pinhole, spreads

FLOW_PX = 0.15
"""In a sheet's detail: the error of a point whose patch matches well."""
FEWEST_POINTS = 6.0
"""The head's motion is unknown unless this many points agree on it."""
FAR_OUT = (2.5, 4.0, 0.03, (5.0, 9.0, 9.0))
"""A guess was poor if it missed by this much, as `spreads`."""
CHIN_SHOWS = (0.45, 0.75)
"""Nothing else checks the chin, so it counts as covered if the first share of it matches, and as bare at the last."""
SLIPPED_MM = 144
"""How far a face that has slipped away is sought."""


class Found(NamedTuple):
    """Where flow finds POINTS, the state that they give, how well each agrees with it, to 1, and the head's sum."""

    link: Link
    solved: Solved
    agreement: Array
    agreeing: float

    @property
    def state(self) -> Array:
        return self.solved.states[0]


def sought(
    faces: Iterable[Reference], camera: Pinhole, grey: Array, state: Array, reach_mm: float = SLIPPED_MM
) -> list[tuple[Reference, Array]]:
    """From the face that shows best anywhere near this state to the worst, each with the state shifted onto it."""
    margin = round(reach_mm * GLIMPSE_PX_PER_MM)
    near, picture_from_near = glimpse_of(grey, camera, state, (GLIMPSE[0] + 2 * margin, GLIMPSE[1] + 2 * margin))
    ranked = []
    for face in faces:
        _, likeness, _, corner = cv2.minMaxLoc(cv2.matchTemplate(near, face.glimpse, cv2.TM_CCOEFF_NORMED))
        shifted = state.copy()
        shifted[AIM] += picture_from_near[:2, :2] @ np.subtract(corner, margin)
        ranked.append((likeness, face, shifted))
    return [(face, shifted) for _, face, shifted in sorted(ranked, key=lambda entry: -entry[0])]


def found_in(grey: Array, reference: Reference, camera: Pinhole, guess: Array, trust: Array | float = 1.0) -> Found:
    """Compared again while the guess was far out, as the face was then unwrapped wrongly."""
    best = _compared(reference, camera, grey, guess, trust)
    for _ in range(2):
        guess, before = best.state, guess
        if (np.abs(guess - before) < spreads(guess, *FAR_OUT)).all():
            break
        if (again := _compared(reference, camera, grey, guess, trust)).agreeing < 0.9 * best.agreeing:
            break
        best = again
    return best


def _compared(reference: Reference, camera: Pinhole, grey: Array, guess: Array, trust: Array | float) -> Found:
    sheet = unwrapped(grey, camera, guess, reference.grain)
    shown, (spots, unlike) = sheet.shown, reference.flowed(sheet.detail)
    unlike[shown == 0] = UNMATCHED
    (a, b), (c, d) = sheet.stretches.transpose(1, 2, 0)
    normals = unit(reference.directions @ np.array([[d, -b], [-c, a]]).transpose(2, 0, 1))
    matches = np.empty(len(POINTS), MATCH)
    matches["start"], matches["end"] = reference.pixels, sheet.pixels(spots)
    matches["directions"] = normals * np.linalg.norm(reference.directions, axis=2, keepdims=True)
    says = FIRMNESS * trust * shown * (unlike < 1) * normals.any(axis=(1, 2))
    chin = IS_CHIN & (shown > 0) & normals.any(axis=(1, 2))
    says[chin] *= smoothstep((says[chin] > 0).sum() / max(chin.sum(), 1), *CHIN_SHOWS)
    matches["weight"] = says * SHEET_PX_PER_MM / reference.grain / (FLOW_PX + 2 * unlike**2)
    moved = solved(camera, matches[None], reference.state[None], guess[None], np.zeros(RELIEF_MODES))
    agreement = cauchy(moved.misses_mm[0], AGREE_MM) ** 2 * (unlike < 0.9)
    return Found(Link(reference.frame, matches), moved, agreement, float(agreement @ reference.usable))
