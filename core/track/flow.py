"""Optical flow on the nose, brow and chin measures how the head and the jaw have moved.

Each frame is compared with a reference frame, and not with the one before, so a head that stays within a few degrees
does not drift at all.
"""

from dataclasses import dataclass, field

import numpy as np

from ..geometry.arrays import Array
from ..geometry.cameras import Camera
from ..solve.gaussian import Gaussian
from .alignment import LOST_REACH_MM, MIN_INLIERS, align, locate
from .face import POINTS
from .motion import FaceMatches
from .state import OPENING, SIZE, StateSigma, degrees_between
from .unwrap import Reference


@dataclass(frozen=True)
class FlowSettings:
    renew_rotation_deg: float = 6  # A new reference is taken once the head has turned this far,
    renew_opening_deg: float = 4  # or the jaw has,
    renew_inlier_share: float = 0.7  # or only this share of the inliers is left,
    renew_correction: StateSigma = StateSigma(5, 3, 0.03, 4)  # or other evidence has corrected the state by this much.
    velocity_kept: tuple[float, ...] = (0.5, 0.5, 0.5, 0.8, 0.8, 0, 0.3, 0, 0)  # The share of a move that is repeated.
    trust_rates: tuple[float, float] = (
        0.4,
        0.1,
    )  # Per frame. A point on a hand loses trust fast and regains it slowly.
    uncovering_rate: float = 0.05  # Per frame, a point that seemed covered regains this share of its lost weight.


FLOW = FlowSettings()


@dataclass(eq=False)
class Flow:
    """All that flow carries from one frame to the next. Its arrays are replaced, never changed, so a copy is cheap.

    A point's `trust` falls while it is an outlier, and `uncovered` is low where a keyframe suggests a hand over it.
    The reference is `stale` when many inliers have gone, and the face is `lost` until it is next placed.
    """

    reference_frame: int
    reference_state: Array
    state: Array
    velocity: Array = field(default_factory=lambda: np.zeros(SIZE))
    trust: Array = field(default_factory=lambda: np.ones(len(POINTS)))
    uncovered: Array = field(default_factory=lambda: np.ones(len(POINTS)))
    best_support: float = 0.0
    stale: bool = False
    lost: bool = False

    def measure(self, grey: Array, reference: Reference, camera: Camera) -> tuple[Gaussian, FaceMatches] | None:
        """Return the change of state since the face was last found, and the matches. Return None if it is lost."""
        trust = self.trust * self.uncovered
        self.uncovered = self.uncovered + FLOW.uncovering_rate * (1 - self.uncovered)
        found = align(grey, reference, camera, self.state + self.velocity, trust)
        if found.support < MIN_INLIERS:  # The face may have jumped.
            guess = locate([reference], camera, grey, self.state, LOST_REACH_MM)[0][1]
            found = align(grey, reference, camera, guess, trust)
        self.lost = found.support < MIN_INLIERS
        if self.lost:
            self.velocity = self.velocity / 2
            return None
        self.trust = self.trust + (found.inliers - self.trust) * np.where(found.inliers < self.trust, *FLOW.trust_rates)
        self.best_support = max(self.best_support, found.support)
        self.stale = found.support < FLOW.renew_inlier_share * self.best_support
        change = found.state - self.state
        self.state = found.state
        self.velocity = change * FLOW.velocity_kept
        return Gaussian(change, np.linalg.inv(found.motion.errors(change[None])[0])), found.matches

    def needs_reference(self, state: Array, placed: bool) -> bool:
        """Return whether a frame should become the reference. It is `placed` if more than flow gave its state."""
        if self.lost:
            return placed
        turned = degrees_between(state, self.reference_state) > FLOW.renew_rotation_deg
        opened = np.degrees(abs(state - self.reference_state)[OPENING]) > FLOW.renew_opening_deg
        return bool(self.stale or turned or opened) or FLOW.renew_correction.separates(state, self.state)

    def restarted(self, frame: int, state: Array) -> "Flow":
        return Flow(frame, state, state, self.velocity, self.trust, self.uncovered)
