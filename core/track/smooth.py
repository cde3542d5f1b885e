"""All of a shot's measurements in one sparse least-squares solve, so that nothing lags and nothing pops."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from ..geometry.arrays import Array, dot
from ..geometry.transforms import rotation
from .follow import Step, resting_jaw
from .state import AIM, SCALE, SIZE, TURN, Gaussian, about, spreads

ROUNDS = 3
OUTLIER = 4.0
"""A measurement that misses by more standard deviations than this counts for less and less."""
STILL = (0.02, 0.015, 1e-4, (0.05, 0.01, 0.02))
"""The usual speed and acceleration at rest, per frame, as `spreads`."""
AGILITY = 4.0
"""Where the last round found more, this many times that is usual, so that speech is not flattened."""
FACE_MM = np.full(SIZE, 12.0)
"""How far the nose and brow may be from where they are on the usual face."""


def smoothed(steps: Sequence[Step], pinned: Mapping[int, Array]) -> Array:
    """The states (n, SIZE) of steps that are in order of frame. Those of frames in `pinned` are held as given."""
    index = {step.frame: i for i, step in enumerate(steps)}
    linked = [step for step in steps if step.before != step.frame and step.before in index]
    here, there = (np.array([index[getattr(step, end)] for step in linked], int) for end in ("frame", "before"))
    joined = np.isin(np.arange(len(steps) - 1), np.minimum(here, there))
    middles = np.flatnonzero(joined[:-1] & joined[1:]) + 1

    # The unknowns are each frame's state, and last the face's place.
    at = sparse.eye_array(len(steps) + 1, format="csr")
    speeds, bends = at[here] - at[there], at[middles - 1] - 2 * at[middles] + at[middles + 1]
    each, face, moves, unrest = (
        sparse.kron(rows, sparse.eye_array(SIZE), "csr")
        for rows in (at[:-1], at[-1:], speeds, sparse.vstack([speeds, bends]))
    )
    moves += sparse.csr_array(np.reshape([_face_slopes(step) for step in linked], (-1, SIZE))) @ face
    held = Term(each, [_held(step, pinned) for step in steps])
    measured = Term(each, [step.place for step in steps]), Term(moves, [step.move for step in linked])
    still = np.ravel([spreads(steps[i].state, *STILL) for i in (*here, *middles)])

    def solved(unknowns: Array, outlier: float, place: Gaussian, stiffness: Array) -> Array:
        systems = [term.system(unknowns, np.inf) for term in (held, Term(face, [place]))]
        systems += [term.system(unknowns, outlier) for term in measured]
        hessian = sum((hessian for hessian, _ in systems), unrest.T @ sparse.diags_array(stiffness) @ unrest)
        return spsolve(hessian.tocsc(), sum(pull for _, pull in systems), permc_spec="NATURAL")

    # The face is settled first. With smoothing, it would take whatever place made the head move least.
    unknowns = np.r_[np.ravel([step.state for step in steps]), np.zeros(SIZE)]
    for outlier in (5 * OUTLIER, OUTLIER):
        unknowns = solved(unknowns, outlier, about(np.zeros(SIZE), FACE_MM), 0 * still)
    place = about(unknowns[-SIZE:], FACE_MM / 1e4)
    for _ in range(ROUNDS):
        unknowns = solved(unknowns, OUTLIER, place, 1 / (still**2 + (AGILITY * unrest @ unknowns) ** 2))
    return unknowns[:-SIZE].reshape(-1, SIZE)


class Term:
    """Gaussians over `rows` times the unknowns, SIZE rows to each."""

    def __init__(self, rows: sparse.csr_array, gaussians: Sequence[Gaussian]) -> None:
        self._rows = rows
        self._means = np.reshape([gaussian.mean for gaussian in gaussians], (-1, SIZE))
        self._precisions = np.reshape([gaussian.precision for gaussian in gaussians], (-1, SIZE, SIZE))

    def system(self, unknowns: Array, outlier: float) -> tuple[sparse.csr_array, Array]:
        """Its part of the normal equations, with Cauchy's weights for how far `unknowns` miss."""
        count, misses = len(self._means), (self._rows @ unknowns).reshape(-1, SIZE) - self._means
        weights = 1 / (1 + dot(misses, dot(self._precisions, misses[:, None])) / outlier**2)
        blocks = self._precisions * weights[:, None, None], np.arange(count), np.arange(count + 1)
        weighted = self._rows.T @ sparse.bsr_array(blocks, shape=(count * SIZE, count * SIZE))
        return weighted @ self._rows, weighted @ self._means.ravel()


def _face_slopes(step: Step) -> Array:
    """How a move errs per mm that the face is off its usual place, as that shows in a pitch, a yaw and a roll.

    So the teeth place the face in 3D whenever the head turns while both are seen.
    """
    slopes = np.zeros((SIZE, SIZE))
    across, down = np.exp(step.state[SCALE]) * rotation(step.state[TURN] * [0, 0, 1])[:2, :2].T
    slopes[AIM, TURN] = np.c_[down, across, across] * step.move.mean[TURN]
    return slopes


def _held(step: Step, pinned: Mapping[int, Array]) -> Gaussian:
    """Whatever nothing else settles stays where the filter had it."""
    if step.frame in pinned:
        return about(pinned[step.frame], spreads(step.state, *STILL) / 100)
    return about(step.state, spreads(step.state, 300, 300, 3, 300)) * resting_jaw(step.state)
