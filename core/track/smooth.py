"""All of a clip's measurements go into one sparse least-squares problem, so that nothing lags and nothing pops."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..geometry.arrays import Array
from ..geometry.cameras import Camera
from ..solve.gauss_newton import SolverOptions, gauss_newton
from ..solve.gaussian import Gaussian
from ..solve.least_squares import NormalEquations
from ..solve.smoothing import SequenceEquations, Term, smooth
from .face import POINTS, SHAPE_MODES
from .follow import Step, resting_jaw
from .keyframes import keyframe_errors
from .motion import MATCH, FaceMatches, MotionProblem, Motions
from .state import SIZE, StateSigma

BATCH_FRAMES = 64
UNCONSTRAINED = StateSigma(rotation_deg=300, position_mm=300, log_scale=3, jaw_mm=300)
"""Whatever nothing else settles stays where the filter had it."""


@dataclass(frozen=True)
class SmootherSettings:
    outlier_sigmas: float = 4.0  # A measurement that misses by more than this counts for less and less.
    first_outlier_sigmas: float = 20.0  # The first round is lenient, as it starts from the filter's drift.
    shaping_rounds: int = 4
    smoothing_rounds: int = 3
    at_rest: StateSigma = StateSigma(rotation_deg=0.02, position_mm=0.015, log_scale=1e-4, jaw_mm=(0.05, 0.01, 0.02))
    """The usual speed and acceleration of a head at rest, per frame."""
    agility: tuple[float, ...] = (7, 7, 7, 7, 7, 10, 4, 4, 4)
    """Per part of a state, this multiple of the last round's motion is allowed too, so that speech is not flattened."""


SMOOTHER = SmootherSettings()


def smooth_steps(camera: Camera, steps: Sequence[Step], held: Mapping[int, Array]) -> Array:
    """Return the states (n, SIZE) of steps that are in order of frame. Those of the frames in `held` stay as given."""
    index = {step.frame: i for i, step in enumerate(steps)}
    filtered = np.array([step.state for step in steps])
    at = sparse.eye_array(len(steps), format="csr")
    later = [step for step in steps if step.previous != step.frame and step.previous in index]
    here, there = (np.array([index[getattr(step, end)] for step in later], int) for end in ("frame", "previous"))
    joined = np.isin(np.arange(len(steps) - 1), np.minimum(here, there))
    middles = np.flatnonzero(joined[:-1] & joined[1:]) + 1
    differences = sparse.vstack([at[here] - at[there], at[middles - 1] - 2 * at[middles] + at[middles + 1]], "csr")
    at_rest = SMOOTHER.at_rest.at(filtered[np.r_[here, middles]])

    prior = Term.of(at, [_prior(step, held) for step in steps], SIZE)
    mouths = Term.of(at, [step.measurement for step in steps], SIZE)
    moves = Term.of(at[here] - at[there], [step.move for step in later], SIZE)
    bounds = {i: step.bound for i, step in enumerate(steps) if step.bound}
    faces: list[Term] = []
    linearised_shape = np.zeros(SHAPE_MODES)

    def terms_at(states: Array, outlier_sigmas: float) -> list[Term]:
        lips = Term.of(at[np.array([*bounds], int)], [bound.at(states[i]) for i, bound in bounds.items()], SIZE)
        return [prior, *(term.robust(states, outlier_sigmas) for term in (mouths, moves, *faces, lips))]

    def shaping(unknowns: Array, iteration: int) -> SequenceEquations:
        states, shape = unknowns[:-SHAPE_MODES].reshape(-1, SIZE), unknowns[-SHAPE_MODES:]
        flow, shape_cost = _flow_term(camera, steps, index, states, shape)
        faces[:] = flow, _keyframe_term(camera, steps, index, states, shape)
        linearised_shape[:] = shape
        terms = terms_at(states, SMOOTHER.outlier_sigmas if iteration else SMOOTHER.first_outlier_sigmas)
        return SequenceEquations(terms, states, shape_cost + NormalEquations(np.eye(SHAPE_MODES), shape))

    def smoothing(states: Array) -> list[Term]:
        stillness = Term.near_zero(differences, np.hypot(at_rest, SMOOTHER.agility * (differences @ states)))
        return [stillness, *terms_at(states, SMOOTHER.outlier_sigmas)]

    # The face is shaped first. With smoothing, it would take whatever shape made the head move least.
    start = np.r_[filtered.ravel(), linearised_shape]
    unknowns, _ = gauss_newton(start, shaping, SolverOptions(SMOOTHER.shaping_rounds))
    last_change = unknowns[-SHAPE_MODES:] - linearised_shape
    faces[:] = (Term(term.rows, term.means + term.jacobian @ last_change, term.precisions) for term in faces)
    return smooth(unknowns[:-SHAPE_MODES].reshape(-1, SIZE), smoothing, SMOOTHER.smoothing_rounds)


def _prior(step: Step, held: Mapping[int, Array]) -> Gaussian:
    if step.frame in held:
        return Gaussian.independent(held[step.frame], SMOOTHER.at_rest.at(step.state) / 100)
    return UNCONSTRAINED.around(step.state) * resting_jaw(step.state)


def _flow_term(
    camera: Camera, steps: Sequence[Step], index: Mapping[int, int], states: Array, shape: Array
) -> tuple[Term, NormalEquations]:
    """Return each frame's move since the last one with the same reference, and the cost of changing the face's shape.

    Only the farthest frame from each reference tells the shape, because the nearer ones share its errors.
    """
    matches = {i: own for i, step in enumerate(steps) if (own := step.flow_matches) and own.reference in index}
    order = sorted(matches, key=lambda i: (start := index[matches[i].reference], i > start, abs(i - start)))
    ends, starts = np.array(order, int), np.array([index[matches[i].reference] for i in order], int)
    is_first = np.diff(2 * starts + (ends > starts), prepend=-1) != 0
    is_last = np.roll(is_first, -1)
    found, shape_cost = _motions(camera, [matches[i] for i in order], states[starts], states[ends], shape, is_last)
    moves = found.states - np.where(is_first[:, None], states[starts], np.roll(found.states, 1, axis=0))
    jacobian = found.by_shape - np.where(is_first[:, None, None], 0, np.roll(found.by_shape, 1, axis=0))
    at = sparse.eye_array(len(steps), format="csr")
    rows = at[ends] - at[np.where(is_first, starts, np.roll(ends, 1))]
    return Term(rows, moves, np.linalg.inv(found.errors(moves)), jacobian), shape_cost


def _keyframe_term(
    camera: Camera, steps: Sequence[Step], index: Mapping[int, int], states: Array, shape: Array
) -> Term:
    """Return where keyframes place other frames. Keyframes showed their teeth, so they are taken to be in place."""
    matches = {i: own for i, step in enumerate(steps) if (own := step.keyframe_matches) and own.reference in index}
    ends, starts = np.array([*matches], int), states[[index[own.reference] for own in matches.values()]]
    found, _ = _motions(camera, [*matches.values()], starts, states[ends], shape, np.zeros(len(ends), bool))
    points = np.array([own.points for own in matches.values()], MATCH).reshape(-1, len(POINTS))
    precisions = np.linalg.inv(keyframe_errors(found, points, starts))
    return Term(sparse.eye_array(len(steps), format="csr")[ends], found.states, precisions, found.by_shape)


def _motions(
    camera: Camera, matches: Sequence[FaceMatches], starts: Array, guesses: Array, shape: Array, shaping: Array
) -> tuple[Motions, NormalEquations]:
    """Solve the matches in batches, to bound the memory. Also return the shape's cost under those marked `shaping`."""
    sizes = [(SIZE,), (SIZE, SIZE), (len(POINTS),), (SIZE, SHAPE_MODES), (SIZE, SIZE)]
    found = Motions(*(np.empty((len(matches), *size)) for size in sizes))
    shape_cost = NormalEquations.of([], SHAPE_MODES)
    for first in range(0, len(matches), BATCH_FRAMES):
        batch = slice(first, first + BATCH_FRAMES)
        points = np.array([own.points for own in matches[batch]])
        problem = MotionProblem(camera, points, starts[batch], guesses[batch], shape)
        shape_cost += problem.shape_equations(shaping[batch])
        for name, values in vars(problem.motions).items():
            getattr(found, name)[batch] = values
    return found, shape_cost
