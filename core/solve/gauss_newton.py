"""The Gauss-Newton iteration that photos, footage, scans and designs are all solved by."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np

from ..geometry.arrays import Array


class Linearisation(Protocol):
    """A problem linearised at one state: `NormalEquations`, `DualEquations`, or a class that exploits a structure."""

    def solve(self) -> Array: ...

    def decrease(self, step: Array) -> float: ...


State = TypeVar("State")
System = TypeVar("System", bound=Linearisation)


@dataclass(frozen=True)
class SolverOptions:
    """Take at most `steps` steps, each multiplied by `stride`, which is one number or one for each step.

    The solver has converged, and stops, once a step removes less cost than `tolerance`. Cost is a negative log
    probability, so a step of one standard deviation removes 0.5. By default all the steps are taken.
    """

    steps: int
    stride: float | Sequence[float] = 1.0
    tolerance: float = -np.inf


@dataclass(frozen=True, eq=False)
class Summary(Generic[System]):
    """The cost that each step was predicted to remove, whether the solver converged, and the last linearisation."""

    decreases: list[float]
    converged: bool
    system: System


def gauss_newton(
    state: State,
    linearise: Callable[[State, int], System],
    options: SolverOptions,
    retract: Callable[[State, Array], State] = operator.add,
    is_done: Callable[[State], bool] = lambda _: False,
) -> tuple[State, Summary[System]]:
    """Minimise a sum of squares, starting from `state`. At least one step is taken.

    `linearise(state, iteration)` may match and reweight afresh, or follow a schedule from coarse to fine. That changes
    the cost, so there is no line search. `retract(state, step)` applies a step, for states such as rotations that
    are not plain vectors. `is_done(state)` is a further test of convergence, in the problem's own terms.
    """
    decreases = []
    for iteration, stride in enumerate(np.broadcast_to(options.stride, options.steps)):
        system = linearise(state, iteration)
        step = system.solve()
        state = retract(state, stride * step)
        decreases.append(system.decrease(step))
        if converged := decreases[-1] < options.tolerance or is_done(state):
            break
    return state, Summary(decreases, converged, system)
