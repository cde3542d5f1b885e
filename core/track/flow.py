"""The rest of the face: optical flow on the nose, brow and chin says how the head and the jaw have moved.

Each frame is compared with a reference frame rather than with the one before, so a head that stays within a few
degrees does not drift at all.
"""

from operator import attrgetter

import numpy as np

from ..geometry.arrays import Array
from .face import POINTS
from .finding import FEWEST_POINTS, found_in, sought
from .links import Link
from .sheet import Reference, reference_of
from .state import DEGREE, OPENING, Gaussian, Pinhole, spreads, turn_between

RENEW_TURN, RENEW_OPENING, RENEW_SHARE = 6 * DEGREE, 4 * DEGREE, 0.7
"""A new reference is taken after a turn or an opening of this much, or once this share of the points still agrees."""
CORRECTED = (5.0, 3.0, 0.03, 4.0)
"""And when teeth or a remembered face put the head this far from where the flow has it, as `spreads`."""
JUMP_SHARE = 0.35
"""The face has jumped if only this share still agrees."""
VELOCITY_KEPT = np.array([0.5, 0.5, 0.5, 0.8, 0.8, 0, 0.3, 0, 0])
"""The share of a move that is expected to be made again."""
FADING = 0.05
"""Each frame, a point that looked strange regains this much of the say that it lacks."""


class Flow:
    """Follows one face through grey frames, from one whose state is known.

    It is `stale` when many points have ceased to agree, and `lost` from when too few do until the head is placed again.
    `familiar` is each point's say, which is low where a remembered face does not show.
    """

    stale: bool
    lost: bool
    _reference: Reference
    _state: Array
    _most: float

    def __init__(self, camera: Pinhole, frame: int, grey: Array, state: Array) -> None:
        self._camera, self._velocity = camera, np.zeros_like(state)
        self._trust, self.familiar = np.ones(len(POINTS)), np.ones(len(POINTS))
        self._renew(frame, grey, state)

    def move(self, grey: Array) -> tuple[Gaussian, Link] | None:
        """The change of state since the face was last followed, or None if it cannot be."""
        reference, camera, trust = self._reference, self._camera, self._trust * self.familiar
        self.familiar = self.familiar + FADING * (1 - self.familiar)
        found = found_in(grey, reference, camera, self._state + self._velocity, trust)
        if found.agreeing < max(FEWEST_POINTS, JUMP_SHARE * float(reference.usable @ self._trust)):
            guess = sought([reference], camera, grey, self._state)[0][1]
            found = max(found, found_in(grey, reference, camera, guess, trust), key=attrgetter("agreeing"))
        if found.agreeing < FEWEST_POINTS:
            self._velocity, self.lost = 0.5 * self._velocity, True
            return None
        # A point on a hand soon loses its say, and regains it only slowly.
        self._trust += (found.agreement - self._trust) * np.where(found.agreement < self._trust, 0.4, 0.1)
        self._most = max(self._most, found.agreeing)
        self.stale = found.agreeing < RENEW_SHARE * self._most
        change, self._state = found.state - self._state, found.state
        self._velocity, self.lost = change * VELOCITY_KEPT, False
        return Gaussian(change, np.linalg.inv(found.solved.errors(change[None])[0])), found.link

    def settle(self, frame: int, grey: Array, state: Array, placed: bool) -> None:
        """End a frame on `state`, where more than flow may have `placed` it."""
        start = self._reference.state
        far = turn_between(state, start) > RENEW_TURN or abs(state - start)[OPENING] > RENEW_OPENING
        off = (np.abs(state - self._state) > spreads(state, *CORRECTED)).any()
        if placed if self.lost else self.stale or far or off:
            self._renew(frame, grey, state)

    def _renew(self, frame: int, grey: Array, state: Array) -> None:
        self._reference, self._state = reference_of(self._camera, frame, grey, state), state
        self._most, self.stale, self.lost = 0.0, False, False
