"""From one frame to the next: a Kalman filter whose only job is to know where to look."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..detect.box import Box
from ..fit.constraints.pins import Pins
from ..fit.shape import Shape
from ..geometry.arrays import Array
from ..geometry.cameras import Camera
from ..geometry.transforms import apply
from ..model.jaw import MOVEMENT_LIMITS
from ..solve.gaussian import Gaussian
from .crops import cropped
from .face import BRIDGE
from .flow import Flow
from .keyframes import Keyframes
from .motion import FaceMatches
from .pins import update_by_pins
from .plate import Plate
from .state import JAW, NO_INFORMATION, POSITION, ROLL, SIZE, Bound, StateSigma, pose_in, state_of
from .teeth import MouthMeasurement, measure_mouth
from .unwrap import reference_of


@dataclass(frozen=True)
class FilterSettings:
    start: StateSigma = StateSigma(rotation_deg=8, position_mm=1, log_scale=0.05, jaw_mm=(3, 1, 1))
    unseen_move: StateSigma = StateSigma(rotation_deg=3, position_mm=4, log_scale=0.02, jaw_mm=(3, 0.3, 0.5))
    given_move: StateSigma = StateSigma(rotation_deg=0.02, position_mm=0.02, log_scale=2e-4, jaw_mm=(3, 0.3, 0.5))
    drift: StateSigma = StateSigma(rotation_deg=3, position_mm=3, log_scale=0.02)  # A keyframe may undo this much.
    resting_jaw_mm: tuple[float, float] = (1.5, 2.5)  # Forward and sideways, which a frontal picture hardly shows.
    keyframe_confidence: float = 0.6  # A face becomes a keyframe only if its teeth fitted this well.
    relocalise_every: int = 4  # Without teeth, a keyframe is sought once in this many frames.
    max_blind_frames: int = 16  # The person is lost after this many frames with neither teeth nor face.
    cut_correlation: float = 0.75  # A frame less like the one before is a cut, if flow fails on it.
    sure_cut_correlation: float = 0.5  # This one is a cut even if flow does not fail.
    mouth_mm: tuple[int, int] = (80, 50)  # In a close-up, this much round the mouth is sought in the next frame,
    mouth_reach_mm: int = 12  # this far to each side,
    mouth_correlation: float = 0.7  # and is found if it is this alike.


FILTER = FilterSettings()


@dataclass(frozen=True, eq=False)
class TrackerInputs:
    """The tracker's inputs. The artist's `pins` and own track of the `head`, as `camera_from_head`, are by frame."""

    camera: Camera
    shape: Shape
    head: Mapping[int, Array]
    pins: Mapping[int, Pins]


@dataclass(frozen=True, eq=False)
class Step:
    """What was measured on a `frame`, and the filter's `belief` after it. A run's first step is its own `previous`.

    `measurement` and `bound` come from the mouth, and `confidence` is 0 unless teeth fitted. `move` is the change
    since `previous` where flow does not give it. `flow` lets a run go on from here; a blind step has none.
    """

    frame: int
    previous: int
    belief: Gaussian
    move: Gaussian
    measurement: Gaussian
    confidence: float
    bound: Bound | None = None
    flow_matches: FaceMatches | None = None
    keyframe_matches: FaceMatches | None = None
    is_keyframe: bool = False
    flow: Flow | None = None

    @property
    def state(self) -> Array:
        return self.belief.mean


def resting_jaw(state: Array) -> Gaussian:
    """Return the prior that a jaw is seldom far forward or to one side."""
    sigma = StateSigma(np.inf, np.inf, np.inf, (np.inf, *FILTER.resting_jaw_mm))
    return sigma.around(np.r_[state[: JAW.start], 0, 0, 0])


def grey_of(pixels: Array) -> Array:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def follow(
    plate: Plate, numbers: Sequence[int], start: Array | Step, known: TrackerInputs, keyframes: Keyframes
) -> Iterator[Step]:
    """Yield a step for each of these frames, until a cut or until the person is lost.

    `start` is a guess at the first frame's state, or else a step of this same run, to go on from.
    """
    frames = plate.frames(numbers[numbers.index(start.frame) :] if isinstance(start, Step) else numbers)
    if (first := next(frames, None)) is None:
        return
    grey = grey_of(first[1])
    if isinstance(start, Step):
        step = start
    else:
        yield (step := _first_step(*first, start, known, keyframes))
    assert step.flow
    camera, flow, blind_steps = known.camera, replace(step.flow), list[Step]()
    _, pixels = first if flow.reference_frame == step.frame else next(plate.frames([flow.reference_frame]))
    reference = reference_of(camera, flow.reference_frame, grey_of(pixels), flow.reference_state)

    for frame, pixels in frames:
        previous_grey, grey = grey, grey_of(pixels)
        move, matches = flow.measure(grey, reference, camera) or (None, None)
        shift = np.zeros(SIZE) if move else _close_up_shift(previous_grey, grey, camera, step.state)
        other_move = Gaussian.independent(shift, FILTER.unseen_move.at(step.state))
        if is_given := frame in known.head and step.frame in known.head:
            motion = known.head[frame] @ np.linalg.inv(known.head[step.frame])
            move = other_move = _given_move(camera, step.state, motion, move)
            matches = None
        elif _correlation(previous_grey, grey) < (FILTER.sure_cut_correlation if move else FILTER.cut_correlation):
            return
        belief = step.belief + (move or other_move)
        if matches and (step.flow_matches or matches.reference == step.frame):
            other_move = NO_INFORMATION

        drifting = not (step.confidence or is_given) and (flow.stale or frame % FILTER.relocalise_every == 0)
        found = keyframes.relocalise(grey, belief.mean, flow.lost) if drifting or not move else None
        if found:
            belief = FILTER.drift.widen(belief) * found.measurement
            flow.uncovered = found.uncovered
        seen = _measure(known, frame, pixels, belief)
        belief = _with_jaw_limits(seen.belief)

        placed = bool(seen.confidence or found or frame in known.pins)
        if flow.needs_reference(belief.mean, placed):
            flow, reference = flow.restarted(frame, belief.mean), reference_of(camera, frame, grey, belief.mean)
        if is_keyframe := seen.confidence > FILTER.keyframe_confidence and keyframes.is_new(frame, grey, belief.mean):
            keyframes.add(frame, grey, belief.mean)
        step = Step(frame, step.frame, belief, other_move, seen.measurement, seen.confidence, seen.bound, matches)
        step = replace(step, keyframe_matches=found.matches if found else None, is_keyframe=is_keyframe)
        if placed or move:
            # Blind steps count only once the person is found again after them.
            yield from (*blind_steps, replace(step, flow=replace(flow)))
            blind_steps.clear()
        elif len(blind_steps) < FILTER.max_blind_frames:
            blind_steps.append(step)
        else:
            return


def _first_step(frame: int, pixels: Array, guess: Array, known: TrackerInputs, keyframes: Keyframes) -> Step:
    seen = _measure(known, frame, pixels, FILTER.start.around(guess))
    belief, grey = _with_jaw_limits(seen.belief), grey_of(pixels)
    if is_keyframe := keyframes.is_new(frame, grey, belief.mean):
        keyframes.add(frame, grey, belief.mean)
    step = Step(frame, frame, belief, NO_INFORMATION, seen.measurement, seen.confidence, seen.bound)
    return replace(step, is_keyframe=is_keyframe, flow=Flow(frame, belief.mean, belief.mean))


def _measure(known: TrackerInputs, frame: int, pixels: Array, expected: Gaussian) -> MouthMeasurement:
    """On a frame with pins, the teeth are sought where the pins put them."""
    if pins := known.pins.get(frame):
        expected = update_by_pins(pins, known.camera, known.shape, FILTER.unseen_move.widen(expected))
        if pins.alone:
            return MouthMeasurement(NO_INFORMATION, expected, 0.0)
    return measure_mouth(pixels, known.camera, known.shape, expected)


def _with_jaw_limits(belief: Gaussian) -> Gaussian:
    belief *= resting_jaw(belief.mean)
    belief.mean[JAW] = np.clip(belief.mean[JAW], *MOVEMENT_LIMITS)
    return belief


def _given_move(camera: Camera, state: Array, motion: Array, by_flow: Gaussian | None) -> Gaussian:
    """Return the change of state in which the head moves by `motion`, in the camera's frame, and the jaw by flow."""
    change = state_of(camera, motion @ pose_in(camera, state).camera_from_rows[0], state[JAW]) - state
    change[ROLL] = (change[ROLL] + np.pi) % (2 * np.pi) - np.pi
    deviations = FILTER.given_move.at(state)
    if by_flow:
        change[JAW], deviations[JAW] = by_flow.mean[JAW], np.sqrt(by_flow.covariance.diagonal()[JAW])
    return Gaussian.independent(change, deviations)


def _close_up_shift(before: Array, after: Array, camera: Camera, state: Array) -> Array:
    """Return the change of state by which the mouth has shifted, if the frame cuts off the face that flow follows.

    Where that face is in the frame, something hides it, and what moves there may be a hand.
    """
    shift, pose = np.zeros(SIZE), pose_in(camera, state)
    bridge = pose.pixels(apply(pose.camera_from_rows[0], BRIDGE[None]))[0]
    if ((bridge > 0) & (bridge < before.shape[::-1])).all():
        return shift
    box = Box(state[POSITION], np.array([pose.px_per_mm, 0]), 0)
    near = width, height = FILTER.mouth_mm
    wide = width + 2 * FILTER.mouth_reach_mm, height + 2 * FILTER.mouth_reach_mm
    mouth = cropped(before, box.picture_from_crop(1, near), near)
    around = cropped(after, box.picture_from_crop(1, wide), wide)
    _, best, _, corner = cv2.minMaxLoc(cv2.matchTemplate(around, mouth, cv2.TM_CCOEFF_NORMED))
    if best > FILTER.mouth_correlation:
        shift[POSITION] = np.subtract(corner, FILTER.mouth_reach_mm) * pose.px_per_mm
    return shift


def _correlation(before: Array, after: Array) -> float:
    small = (cv2.resize(grey[::8, ::8], (24, 24), interpolation=cv2.INTER_AREA) for grey in (before, after))
    return float(cv2.matchTemplate(*small, cv2.TM_CCOEFF_NORMED)[0, 0])
