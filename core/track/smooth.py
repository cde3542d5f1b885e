"""All of a shot's measurements in one sparse least-squares solve, so that nothing lags and nothing pops."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.linalg import splu

from ..geometry.arrays import Array, dot
from .face import RELIEF_MODES
from .follow import Step, resting_jaw
from .links import Link, Solved, solved
from .memory import recall_errors
from .state import SIZE, Gaussian, Pinhole, about, spreads

OUTLIER = 4.0
"""A measurement that misses by more standard deviations than this counts for less and less."""
SHAPING, SMOOTHING = (5 * OUTLIER, OUTLIER, OUTLIER, OUTLIER), 3
"""A round that shapes the face for each of these outliers, then so many that smooth."""
STILL = (0.02, 0.015, 1e-4, (0.05, 0.01, 0.02))
"""The usual speed and acceleration at rest, per frame, as `spreads`."""
AGILITY = np.array([7.0, 7, 7, 7, 7, 10, 4, 4, 4])
"""Where the last round found more, this many times that is usual, so that speech is not flattened. A move in depth is
hardly above the noise, and would be the first to be."""
LINKS_AT_ONCE = 64


@dataclass(frozen=True, eq=False)
class Term:
    """Gaussians over `rows` times the frames' states. Their `means` change with the face's relief by `slopes`."""

    rows: sparse.csr_array
    means: Array
    precisions: Array
    slopes: Array | None = None

    @classmethod
    def of(cls, rows: sparse.csr_array, gaussians: Sequence[Gaussian]) -> "Term":
        means, precisions = [each.mean for each in gaussians], [each.precision for each in gaussians]
        return cls(rows, np.reshape(means, (-1, SIZE)), np.reshape(precisions, (-1, SIZE, SIZE)))

    def weighted(self, states: Array, outlier: float) -> Array:
        """The precisions, with Cauchy's weights for how far these states miss."""
        misses = self.rows @ states - self.means
        return self.precisions / (1 + dot(misses, dot(self.precisions, misses[:, None])) / outlier**2)[:, None, None]


def smoothed(camera: Pinhole, steps: Sequence[Step], held: Mapping[int, Array]) -> Array:
    """The states (n, SIZE) of steps that are in order of frame. Those of frames in `held` stay as given."""
    index, states = {step.frame: i for i, step in enumerate(steps)}, np.array([step.state for step in steps])
    at = sparse.eye_array(len(steps), format="csr")
    later = [step for step in steps if step.before != step.frame and step.before in index]
    here, there = (np.array([index[getattr(step, end)] for step in later], int) for end in ("frame", "before"))
    joined = np.isin(np.arange(len(steps) - 1), np.minimum(here, there))
    middles = np.flatnonzero(joined[:-1] & joined[1:]) + 1
    unrest = sparse.vstack([at[here] - at[there], at[middles - 1] - 2 * at[middles] + at[middles + 1]], "csr")
    still = spreads(states[np.r_[here, middles]], *STILL)

    firm = Term.of(at, [_held(step, held) for step in steps])
    given = Term.of(at, [step.place for step in steps]), Term.of(at[here] - at[there], [step.move for step in later])

    bounds = {i: step.bound for i, step in enumerate(steps) if step.bound}

    def weighted(terms: Sequence[Term], states: Array, outlier: float) -> list[tuple[Term, Array]]:
        lips = Term.of(at[np.array([*bounds], int)], [bound.at(states[i]) for i, bound in bounds.items()])
        return [(term, term.weighted(states, outlier)) for term in (*terms, lips)]

    # The face is shaped first. With smoothing, it would take whatever shape made the head move least.
    relief = np.zeros(RELIEF_MODES)
    for outlier in SHAPING:
        flow, pulls = _flow(camera, steps, index, states, relief)
        terms = [*given, flow, _recalls(camera, steps, index, states, relief)]
        pulls += np.vstack([relief, np.eye(RELIEF_MODES)])
        states, change = _solve([(firm, firm.precisions), *weighted(terms, states, outlier)], pulls)
        relief += change
    terms = [t if t.slopes is None else Term(t.rows, t.means + t.slopes @ change, t.precisions) for t in terms]
    for _ in range(SMOOTHING):
        stiffness = np.eye(SIZE) / (still**2 + (AGILITY * (unrest @ states)) ** 2)[:, None]
        priors = (firm, firm.precisions), (Term(unrest, 0 * still, stiffness), stiffness)
        states = _solve([*priors, *weighted(terms, states, OUTLIER)], pulls)[0]
    return states


def _solve(terms: Sequence[tuple[Term, Array]], pulls: Array) -> tuple[Array, Array]:
    """The states and the change of relief, for terms under the precisions given. `pulls` are as in `Solved`."""
    size = terms[0][0].rows.shape[1] * SIZE
    hessian, sides, pulls = (
        sparse.csr_array((size, size)),
        np.zeros((size // SIZE, SIZE, 1 + RELIEF_MODES)),
        pulls.copy(),
    )
    for term, precisions in terms:
        count, rows = len(precisions), sparse.kron(term.rows, sparse.eye_array(SIZE), "csr")
        blocks = sparse.bsr_array((precisions, np.arange(count), np.arange(count + 1)), shape=(count * SIZE,) * 2)
        hessian += rows.T @ blocks.tocsr() @ rows
        wanted = term.means[..., None] if term.slopes is None else np.dstack([term.means, term.slopes])
        pulled, width = precisions @ wanted, wanted.shape[2]
        sides[..., :width] += (term.rows.T @ pulled.reshape(count, SIZE * width)).reshape(-1, SIZE, width)
        if term.slopes is not None:
            pulls += np.tensordot(wanted, pulled[..., 1:], ((0, 1), (0, 1)))
    sides = sides.reshape(size, -1)
    answers = splu(hessian.tocsc(), "NATURAL", diag_pivot_thresh=0).solve(sides)
    pulls -= answers.T @ sides[:, 1:]
    change = -np.linalg.solve(pulls[1:], pulls[0])
    return (answers @ np.r_[1, change]).reshape(-1, SIZE), change


def _flow(
    camera: Pinhole, steps: Sequence[Step], index: Mapping[int, int], states: Array, relief: Array
) -> tuple[Term, Array]:
    """Each link's move since the last one from the same reference, and what the longest say of the relief."""
    links = {i: step.link for i, step in enumerate(steps) if step.link and step.link.reference in index}
    order = sorted(links, key=lambda i: (start := index[links[i].reference], i > start, abs(i - start)))
    ends, starts = np.array(order, int), np.array([index[links[i].reference] for i in order], int)
    first = np.diff(2 * starts + (ends > starts), prepend=-1) != 0
    last, parts, pulls = np.roll(first, -1), [], np.zeros((1 + RELIEF_MODES, RELIEF_MODES))
    before, slopes_before = np.zeros((1, SIZE)), np.zeros((1, SIZE, RELIEF_MODES))
    for part, found in _solved(camera, [links[i] for i in order], states[starts], states[ends], relief):
        fresh = first[part, None]
        moves = found.states - np.where(fresh, states[starts[part]], np.vstack([before, found.states[:-1]]))
        slopes = found.slopes - np.where(fresh[..., None], 0, np.vstack([slopes_before, found.slopes[:-1]]))
        parts.append((moves, np.linalg.inv(found.errors(moves)), slopes))
        before, slopes_before = found.states[-1:], found.slopes[-1:]
        pulls += found.pulls[last[part]].sum(axis=0)
    at = sparse.eye_array(len(steps), format="csr")
    return _joined(at[ends] - at[np.where(first, starts, np.roll(ends, 1))], parts), pulls


def _recalls(camera: Pinhole, steps: Sequence[Step], index: Mapping[int, int], states: Array, relief: Array) -> Term:
    """Where remembered faces place frames. Those were seen with their teeth, so they are taken to be in place."""
    links = {i: step.recall for i, step in enumerate(steps) if step.recall and step.recall.reference in index}
    ends, parts = np.array([*links], int), []
    starts = states[[index[link.reference] for link in links.values()]]
    for part, found in _solved(camera, [*links.values()], starts, states[ends], relief):
        errors = recall_errors(found, np.array([link.matches for link in [*links.values()][part]]), starts[part])
        parts.append((found.states, np.linalg.inv(errors), found.slopes))
    return _joined(sparse.eye_array(len(steps), format="csr")[ends], parts)


def _solved(
    camera: Pinhole, links: Sequence[Link], starts: Array, guesses: Array, relief: Array
) -> Iterator[tuple[slice, Solved]]:
    for first in range(0, len(links), LINKS_AT_ONCE):
        part = slice(first, first + LINKS_AT_ONCE)
        yield (
            part,
            solved(camera, np.array([link.matches for link in links[part]]), starts[part], guesses[part], relief),
        )


def _joined(rows: sparse.csr_array, parts: Sequence[tuple[ArrayLike, ...]]) -> Term:
    none = np.zeros((0, SIZE)), np.zeros((0, SIZE, SIZE)), np.zeros((0, SIZE, RELIEF_MODES))
    return Term(rows, *map(np.concatenate, zip(none, *parts, strict=True)))


def _held(step: Step, held: Mapping[int, Array]) -> Gaussian:
    """Whatever nothing else settles stays where the filter had it."""
    if step.frame in held:
        return about(held[step.frame], spreads(step.state, *STILL) / 100)
    return about(step.state, spreads(step.state, 300, 300, 3, 300)) * resting_jaw(step.state)
