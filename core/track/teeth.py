"""Measuring one frame's state from its teeth, given roughly where they are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..detect.box import Box
from ..detect.face import face_of
from ..fit import resume
from ..fit.contours import Contours
from ..fit.matching import match
from ..fit.pose import PER_VIEW, ROTATION
from ..fit.posterior.confidence import confidence_of
from ..fit.shape import IS_LOWER, Shape
from ..fit.terms import CAMERA, outline_error_mm, outline_residuals
from ..geometry.arrays import Array
from ..geometry.cameras import Camera
from ..model.mouth import Mouth
from ..model.prior import load_prior
from ..solve.gauss_newton import SolverOptions, gauss_newton
from ..solve.gaussian import Gaussian
from ..solve.least_squares import NormalEquations
from ..solve.robust import cauchy_weight
from .bite import check_trackable
from .lips import measure_lips
from .mattes import matte_near
from .state import NO_INFORMATION, POSITION, ROLL, Bound, StateSigma, measurement_of, pose_in, pose_jacobian

SPAN_MM = 38.0
"""The face network is given the scale by the usual width of the teeth that a smile shows."""


@dataclass(frozen=True)
class TeethSettings:
    min_points: int = 16  # Teeth count as seen with this many points on their own edges,
    max_misfit_mm: float = 0.55  # which miss by no more than this
    max_misfit_px: float = 0.8  # and this together.
    search: StateSigma = StateSigma(rotation_deg=0.5, position_mm=1, log_scale=0.002, jaw_mm=(5, 0.1, 0.5))
    """Flow can be sure and wrong, above all on the chin, so teeth are sought this much more widely."""
    tolerances_mm: tuple[float, ...] = (3.0, 0.6, 0.3, 0.3)  # The robust loss's scale at each step.
    wide_search: StateSigma = StateSigma(rotation_deg=12, position_mm=8, log_scale=0.05, jaw_mm=(8, 0.1, 0.5))
    wide_search_teeth: float = 6  # The wide search is made if the first fails although this many teeth show.
    wide_tolerances_mm: tuple[float, ...] = (9.0, 5.0)  # It takes these steps first.
    rematch: StateSigma = StateSigma(rotation_deg=1.5, position_mm=0.3, log_scale=0.015, jaw_mm=(0.4, 1, 0.3))
    """Matching is slow, so it is done again only once the state has moved this far."""
    bias: StateSigma = StateSigma(rotation_deg=(3, 2, 0.4), position_mm=0.05, log_scale=0.035, jaw_mm=(0.05, 1, 0.1))
    """As the lips come and go, a mouth that is slightly wrong seems to move by this much."""
    turning_teeth: int = 8  # Fewer teeth of a row than this stand almost in a line, so the face gives the yaw instead,
    few_teeth: StateSigma = StateSigma(rotation_deg=(0, 20, 0))  # and they may be out by this much more.
    use_lips: bool = True  # Where the lower teeth do not show, the gap between the lips tells the jaw's opening.


TEETH = TeethSettings()


@dataclass(frozen=True, eq=False)
class MouthMeasurement:
    """The mouth's `measurement` of the state, the `belief` after it, and a `confidence` of 0 unless teeth fitted."""

    measurement: Gaussian
    belief: Gaussian
    confidence: float
    both_rows: bool = False
    bound: Bound | None = None


def shape_of(mouth: Mouth) -> Shape:
    """Return the shape of any teeth that have the template's vertices, however they were made."""
    check_trackable(mouth.tooth_vertices)
    return resume.shape_of(mouth.tooth_vertices, load_prior().mean(), load_prior())


def measure_mouth(pixels: Array, camera: Camera, shape: Shape, expected: Gaussian) -> MouthMeasurement:
    """Seek the teeth near where they are `expected`, then more widely. Read the lips if the lower row is hidden."""
    near = TEETH.search.widen(expected)
    matte, contours = matte_near(pixels, camera, shape, near)
    seen = None
    if contours and np.count_nonzero(~contours.hidden) >= TEETH.min_points:
        seen = _OutlineFit(contours, camera, shape, near, TEETH.tolerances_mm).solve()
        if not seen and len(contours.teeth) >= TEETH.wide_search_teeth:
            tolerances_mm = TEETH.wide_tolerances_mm + TEETH.tolerances_mm
            seen = _OutlineFit(contours, camera, shape, TEETH.wide_search.widen(expected), tolerances_mm).solve()
    if contours and seen and np.bincount(np.greater(contours.teeth, 30)).max() < TEETH.turning_teeth:
        seen = _turned_by_face(seen, pixels, camera, near)
    seen = seen or MouthMeasurement(NO_INFORMATION, expected, 0.0)
    if seen.both_rows or not TEETH.use_lips:
        return seen
    lips, bound = measure_lips(matte, camera, shape, seen.belief.mean)
    belief = seen.belief * lips
    if bound:
        belief *= bound.at(belief.mean)
    return MouthMeasurement(lips * seen.measurement, belief, seen.confidence, bound=bound)


def _turned_by_face(seen: MouthMeasurement, pixels: Array, camera: Camera, expected: Gaussian) -> MouthMeasurement:
    """Take the yaw from the face, if the frame shows one."""
    pose = pose_in(camera, state := seen.belief.mean)
    if not (face := face_of(pixels, Box(state[POSITION], np.array([SPAN_MM * pose.px_per_mm, 0]), state[ROLL]))):
        return seen
    by_pose, sd = np.zeros((1, PER_VIEW)), np.radians(CAMERA.face_yaw_sd_deg)
    by_pose[0, ROTATION] = pose.rotation[:, 2] / sd
    by_face = measurement_of(state, by_pose, np.array([pose.yaw - face.yaw]) / sd)
    measurement = TEETH.few_teeth.widen(seen.measurement) * by_face
    return replace(seen, measurement=measurement, belief=expected * measurement)


@dataclass(eq=False)
class _OutlineFit:
    """An iterated Kalman update that lays the teeth's outlines on the contours, with a step for each tolerance."""

    contours: Contours
    camera: Camera
    shape: Shape
    expected: Gaussian
    tolerances_mm: Sequence[float]

    def solve(self) -> MouthMeasurement | None:
        """Return None if the teeth do not fit."""
        gauss_newton(self.expected.mean, self._linearise, SolverOptions(len(self.tolerances_mm)))
        matches = self._matches
        if matches.misfit_mm > np.hypot(TEETH.max_misfit_mm, TEETH.max_misfit_px / self._pose.px_per_mm):
            return None
        confidence = confidence_of(np.hypot(matches.misfit_mm, 2 / np.sqrt(1 + matches.own.sum())))
        lower = matches.own & IS_LOWER[matches.outline.slot] & (matches.miss_mm < TEETH.max_misfit_mm)
        return MouthMeasurement(self._measurement, self._belief, confidence, lower.sum() >= TEETH.min_points)

    def _linearise(self, state: Array, iteration: int) -> NormalEquations:
        if iteration == 0 or TEETH.rematch.separates(self._matched_at, state):
            self._match(state)
        found, matched_at = self._found, self._matched_at
        change_mm = self._jacobian @ (pose_jacobian(matched_at) @ (state - matched_at))
        self._matches = replace(found, excess_mm=found.excess_mm + change_mm)
        weights = np.where(self._matches.active, cauchy_weight(self._matches.miss_mm, self.tolerances_mm[iteration]), 0)
        weights /= outline_error_mm(self.contours, self._pose.px_per_mm)
        measurement = measurement_of(matched_at, self._jacobian * weights[:, None], found.excess_mm * weights)
        self._measurement = measurement.blurred(TEETH.bias.at(matched_at))
        self._belief = self.expected * self._measurement
        return self._belief.linearised(state)

    def _match(self, state: Array) -> None:
        self._matched_at: Array = state
        self._pose = pose_in(self.camera, state)
        self._found = match(self.contours, self.shape, self._pose)
        self._jacobian = next(
            outline_residuals(0, self._pose, self._found, np.ones(len(self._found.own)), None)
        ).jacobian
        self._jacobian[self._found.excess_mm == 0] = 0
