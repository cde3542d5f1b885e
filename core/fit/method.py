"""The fit, from coarse to fine."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..detect.matte import Matte
from ..detect.observation import Observation
from ..errors import InputError
from ..geometry.arrays import Array
from ..model.hints import Hints
from ..model.mouth import View
from ..model.numbers import TEETH
from ..model.prior import Coefficients, Prior
from ..progress import Progress, silent
from .contours import contours_of
from .guess import first_guess
from .shape import Shape
from .solver import Stage, refine

STAGES = (Stage(3, 16, 1.5, False), Stage(3, 4, 1.0), Stage(8, 1, 0.5))


@dataclass(frozen=True, eq=False)
class Fit:
    teeth: dict[int, Array]
    views: list[View]
    seen: frozenset[int]
    bite_inferred: bool
    coefficients: Coefficients
    mattes: list[Matte | None]


def fit_mouth(observations: Sequence[Observation], prior: Prior, hints: Hints, progress: Progress = silent) -> Fit:
    shape = Shape.of(prior, prior.mean(), tuple(fdi for fdi in TEETH if fdi not in hints.missing))
    found = {i: c for i, o in enumerate(observations) if o.matte and (c := contours_of(o.matte))}
    if not found:
        raise InputError("no teeth")
    shots = [first_guess(observations[i].photo, contours, shape) for i, contours in found.items()]
    precision = np.linalg.inv(prior.covariance)
    for stage in STAGES:
        shots, shape = refine(shots, shape, prior, precision, stage)
    cameras = {i: shot.pose.camera for i, shot in zip(found, shots, strict=True)}
    views = [
        View(o.photo.name, str(o.photo.path), o.photo.size, cameras.get(i), o.reason) for i, o in enumerate(observations)
    ]
    seen = frozenset(fdi for shot in shots for fdi in shot.contours.teeth)
    return Fit(shape.by_tooth(shape.vertices), views, seen, True, shape.coefficients, [o.matte for o in observations])
