"""Faces that were seen with their teeth. Found again where no teeth show, they undo any drift of the flow."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..fit.terms import cauchy
from ..geometry.arrays import Array, smoothstep
from .face import FIRMNESS, IS_CHIN, POINTS
from .finding import FEWEST_POINTS, SLIPPED_MM, Found, found_in, sought
from .links import AGREE_MM, Link, Solved
from .sheet import COARSE, FINE, GLIMPSE, Reference, glimpse_of, reference_of
from .state import DEGREE, JAW, SIZE, Gaussian, Pinhole, spreads, turn_between

MEMORIES = 64
SAME_TURN, SAME_LOOK = 3 * DEGREE, 0.93
"""A face is not worth remembering beside one that is turned as it is and whose glimpse is this like its own."""
DRIFTED_MM = 24
"""How far from where the flow has it a face is sought."""
RECALL_TURN, RECALL_SHARE, GOOD_SHARE = 25 * DEGREE, 0.3, 0.6
"""A face is recognised if it is turned by less than this and this share of its points agrees. At the last share, no
other is tried."""
FINE_SHARE = 0.4
"""Its fine detail places it better, if this share of that agrees."""
NEAR = np.exp(-np.sum((POINTS[:, None] - POINTS)[..., ::2] ** 2, axis=2) / (2 * 9.0**2))
"""A hand covers a patch of points, whereas single ones fail by chance."""
STRANGE, FAMILIAR = 0.15, (0.3, 0.8)
"""The say that is left to points which look like no remembered face, and the agreement at which they begin and cease
to have more, as shares of that of the best quarter."""


@dataclass(frozen=True, eq=False)
class Recall:
    """Where a remembered face puts the head, and per point, to 1, how surely that face shows there and not a hand."""

    place: Gaussian
    link: Link
    familiar: Array


class Memory:
    """Of one person's latest faces, each in coarse detail to be recognised by and in fine to be placed by.

    `learnt` counts all that it ever had.
    """

    def __init__(self, camera: Pinhole) -> None:
        self._camera = camera
        self._faces: dict[Reference, Reference] = {}
        self._recalled: Reference | None = None
        self.learnt = 0

    def add(self, frame: int, grey: Array, state: Array) -> None:
        glimpse = glimpse_of(grey, self._camera, state, GLIMPSE)[0]
        alike = (face.glimpse for face in self._faces if turn_between(state, face.state) < SAME_TURN)
        if not any(cv2.matchTemplate(glimpse, other, cv2.TM_CCOEFF_NORMED)[0, 0] > SAME_LOOK for other in alike):
            coarse, fine = (reference_of(self._camera, frame, grey, state, grain) for grain in (COARSE, FINE))
            self._faces = dict([*self._faces.items(), (coarse, fine)][-MEMORIES:])
            self.learnt += 1

    def recall(self, grey: Array, state: Array, lost: bool = False) -> Recall | None:
        """By the likest face, near this state or, if the person is `lost`, anywhere round it.

        The search starts from that face's own turn, as a hand or a frown may have turned the flow's far away.
        """
        ranked = sought(self._faces, self._camera, grey, state, SLIPPED_MM if lost else DRIFTED_MM)
        nearest = min(self._faces, key=lambda face: turn_between(state, face.state))
        best: tuple[Reference, Found] | None = None
        most = RECALL_SHARE
        for face, guess in (ranked[0], *(each for each in ranked[1:] if each[0] in (nearest, self._recalled))):
            guess[:2] = face.state[:2]
            found = found_in(grey, face, self._camera, guess)
            if _share(face, found) > most and turn_between(found.state, face.state) < RECALL_TURN:
                best, most = (face, found), _share(face, found)
            if most > GOOD_SHARE:
                break
        if not best:
            return None
        self._recalled, found = best
        familiar, fine = _familiar(found.agreement, best[0].usable), self._faces[best[0]]
        if most > GOOD_SHARE and _share(fine, exact := found_in(grey, fine, self._camera, found.state)) > FINE_SHARE:
            found = exact
        errors = recall_errors(found.solved, found.link.matches[None], fine.state[None])[0]
        return Recall(
            Gaussian(np.r_[found.state[: JAW.start], state[JAW]], np.linalg.inv(errors)), found.link, familiar
        )


def recall_errors(found: Solved, matches: Array, remembered: Array) -> Array:
    """The covariances of the states that recalls give. They grow with the turn and as fewer points agree."""
    usable = FIRMNESS * ~IS_CHIN * matches["directions"].any(axis=(2, 3))
    agreement = cauchy(found.misses_mm, AGREE_MM) ** 2 * (matches["weight"] > 0)
    share = np.sum(agreement * usable, axis=1, keepdims=True) / (usable.sum(axis=1, keepdims=True) + 1)
    turn, share = np.hypot(*(found.states - remembered)[:, :2].T)[:, None], share.clip(0.1)
    errors = spreads(found.states, 2 / share + 0.3 * turn / DEGREE, 0.7 / share + 25 * turn, 0.02, 100)
    return errors[:, None] ** 2 * np.eye(SIZE)


def _share(face: Reference, found: Found) -> float:
    return found.agreeing / max(float(face.usable.sum()), FEWEST_POINTS / RECALL_SHARE)


def _familiar(agreement: Array, usable: Array) -> Array:
    local = NEAR @ (agreement * usable) / (NEAR @ usable + 1e-6)
    familiar = smoothstep(local / (np.percentile(local[usable > 0], 75) + 1e-6), *FAMILIAR)
    return np.where(usable > 0, STRANGE + (1 - STRANGE) * familiar, 1)
