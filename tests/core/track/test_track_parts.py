"""The tracker's parts, each on made-up measurements."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid.detect.box import Box, crop
from cuspid.detect.matte import COVER, Matte
from cuspid.fit.pose import PER_VIEW
from cuspid.fit.shape import Shape
from cuspid.model.jaw import MOVEMENT_LIMITS, REACH_MM
from cuspid.model.numbers import TEETH
from cuspid.model.prior import load_prior
from cuspid.track.bite import kept_apart
from cuspid.track.crops import cropped
from cuspid.track.face import IS_CHIN, POINTS
from cuspid.track.flow import Flow
from cuspid.track.follow import Step
from cuspid.track.identity import SAME_PERSON, look_of
from cuspid.track.links import MATCH, Link
from cuspid.track.lips import by_lips
from cuspid.track.memory import Memory
from cuspid.track.smooth import smoothed
from cuspid.track.state import AIM, JAW, OPENING, SCALE, SIZE, UNSAID, Pinhole, about, spreads, view_slopes
from tests.support import filmed
from tests.support.filmed import deepest_mm

CAMERA = Pinhole((640, 480), 900.0)
STATE = np.array([0.1, -0.4, 0.3, 300, 200, 1.1, 0.1, 1, -1])
FILMING, FILMED = Pinhole(filmed.SIZE, 1500.0), np.array([0, 0, 0, *filmed.MOUTH, 1.0, 0, 0, 0])
BLANK = Matte(np.full((9, 9), COVER, np.uint8), np.eye(3))


def mean_shape():
    return Shape(load_prior(), load_prior().mean(), TEETH)


def test_a_state_survives_its_pose():
    assert CAMERA.state(CAMERA.pose(STATE).camera_from_rows[0], STATE[JAW]) == pytest.approx(STATE)


def test_view_slopes_match_finite_differences():
    assert view_slopes(STATE).shape == (PER_VIEW, SIZE)
    for change in 1e-5 * np.eye(SIZE):
        stepped = CAMERA.pose(STATE).stepped(view_slopes(STATE) @ change).camera_from_rows
        assert np.allclose(stepped, CAMERA.pose(STATE + change).camera_from_rows, rtol=0, atol=1e-7)


def test_smoothing_stills_a_resting_jaw_and_neither_lags_nor_flattens_speech():
    rng, time = np.random.default_rng(0), np.arange(120)
    true = np.tile(STATE, (120, 1))
    true[:, OPENING] += 0.04 * (1 - np.cos(time * np.pi / 3)) * (time >= 60)
    noise = spreads(STATE, 1, 0.2, 0.01, 0.2)
    seen = true + noise * rng.standard_normal(true.shape)
    moves = np.diff(true, axis=0, prepend=true[:1]) + noise / 4 * rng.standard_normal(true.shape)
    steps = [Step(n, max(n - 1, 0), seen[n], about(moves[n], noise / 4), about(seen[n], noise), 1) for n in time]
    errors = (smoothed(CAMERA, steps, {}) - true) / noise
    assert errors[:55, [*range(SIZE)[AIM], OPENING]].std(axis=0).max() < 0.3
    assert np.abs(errors[60:, OPENING]).max() < 1.5


@given(st.floats(-0.1, 0.1), st.floats(-4, 10), st.floats(-12, 12))
def test_the_rows_never_pass_through_each_other(opening, protrusion, side):
    teeth = load_prior().instance(load_prior().mean())

    (jaw,) = kept_apart(np.array([[opening, protrusion, side]]), teeth)
    assert (jaw == np.clip(jaw, *MOVEMENT_LIMITS)).all()
    assert deepest_mm(teeth, jaw) < 0.2
    assert jaw[0] <= max(opening, np.radians(5))


@given(st.lists(st.floats(-0.5, 0.5), min_size=SIZE, max_size=SIZE))
def test_many_poses_at_once_are_those_of_each(change):
    states = np.array([STATE, STATE + change])
    assert np.allclose(CAMERA.rows(states), [CAMERA.pose(state).camera_from_rows[:, :3] for state in states])


@given(st.floats(0.5, 9), st.floats(-3, 3), st.floats(200, 440))
def test_a_crop_is_the_same_however_it_was_shrunk(scale, roll, x):
    ramp = np.add.outer(0.2 * np.arange(481), 0.2 * np.arange(643)).astype(np.float32)
    picture_from_crop = Box(np.array([x, 240]), np.array([scale, 0]), roll).picture_from_crop(1, (24, 16))
    assert np.allclose(cropped(ramp, picture_from_crop, (24, 16)), crop(ramp, picture_from_crop, (24, 16)), atol=0.2)


def test_the_teeth_place_an_unusual_face_which_then_carries_them():
    time = np.arange(80)
    true = np.tile([0, 0, 0, 320, 300, 0.7, 0, 0, 0], (80, 1)) + np.outer(np.sin(time / 7), [0.1, 0.3, *[0] * 7])
    face = POINTS + np.outer(7 - 5 * np.exp(-((POINTS[:, 0] / 20) ** 2)), [0, 1, 0])

    def step(n):
        start = (n - 1) // 4 * 4
        matches = np.zeros(len(face), MATCH)
        first, last = CAMERA.pose(true[start]), CAMERA.pose(true[n])
        matches["start"], matches["end"] = (pose.pixels(pose.to_camera(face, IS_CHIN)) for pose in (first, last))
        matches["directions"], matches["weight"] = np.eye(2), 5
        place = about(true[n], spreads(true[n], 2, 0.1, 0.03, 0.1)) if n < 36 else UNSAID
        return Step(n, max(n - 1, 0), true[n], UNSAID, place, 1, Link(start, matches) if n else None)

    errors = smoothed(CAMERA, [step(n) for n in time], {}) - true
    assert np.abs(errors[:, AIM]).max() / np.exp(0.7) < 0.25
    assert np.abs(errors[:, SCALE]).max() < 0.002


def test_a_face_is_recalled_however_far_the_turn_has_drifted_and_a_hand_on_it_is_strange():
    grey, memory = cv2.cvtColor(filmed.face(0), cv2.COLOR_RGB2GRAY), Memory(FILMING)
    memory.add(1, grey, FILMED)
    covered = grey.copy()
    covered[130:260, 70:170] = grey[130:260, 230:330][::-1]
    recalled = memory.recall(covered, FILMED + [0.5, -0.3, 0, 12, -9, 0, 0, 0, 0])
    assert recalled.place.mean[:2] == pytest.approx([0, 0], abs=0.03)
    assert recalled.place.mean[AIM] == pytest.approx(filmed.MOUTH, abs=1)
    x, _, z = POINTS.T
    middle = (z > 45) & (z < 65) & (np.abs(x) > 20) & (np.abs(x) < 40)
    assert recalled.familiar[middle & (x < 0)].max() < 0.4 < 0.9 < recalled.familiar[middle & (x > 0)].min()
    assert memory.recall(cv2.cvtColor(filmed.face(1), cv2.COLOR_RGB2GRAY), FILMED) is None


def test_a_hand_over_half_of_the_chin_does_not_move_the_jaw():
    grey, rng = cv2.cvtColor(filmed.face(0), cv2.COLOR_RGB2GRAY), np.random.default_rng(0)
    grey = np.vstack([grey, grey[:-81:-1]])
    covered = grey.copy()
    covered[410:, :205] = rng.integers(0, 255, (150, 205))
    for picture, has_say in ((grey, True), (covered, False)):
        _, link = Flow(Pinhole(grey.shape[::-1], 1500.0), 1, grey, FILMED).move(picture)
        assert link.matches["weight"][IS_CHIN].any() == has_say


def test_flow_finds_a_face_that_jumped_between_two_frames():
    grey = cv2.cvtColor(filmed.face(0), cv2.COLOR_RGB2GRAY)
    move, _ = Flow(FILMING, 1, grey, FILMED).move(np.roll(grey, (-70, 60), axis=(0, 1)))
    assert move.mean[AIM] == pytest.approx([60, -70], abs=1.5)


@pytest.mark.parametrize(
    ("centre", "axes", "angle", "opening_mm"), [((200, 385), (45, 40), 0, 31), ((190, 390), (70, 12), -55, 0)]
)
def test_a_toothless_gap_opens_the_jaw_and_a_fingers_shadow_does_not(centre, axes, angle, opening_mm):
    pixels = cv2.ellipse(np.full((480, 400, 3), 180, np.uint8), centre, axes, angle, 0, 360, (70, 40, 40), -1)
    lips, bound = by_lips(pixels, BLANK, FILMING, mean_shape(), FILMED)
    assert bool(bound) == bool(opening_mm)
    steps = [Step(1, 1, FILMED, UNSAID, about(FILMED, spreads(FILMED, 0.1, 0.1, 1e-3, 3)) * lips, 0, bound=bound)]
    assert smoothed(FILMING, steps, {})[0, OPENING] * REACH_MM == pytest.approx(opening_mm, abs=4)


def test_the_shadow_under_a_lower_lip_is_no_open_mouth():
    pixels = cv2.ellipse(np.full((480, 400, 3), 180, np.uint8), (200, 365), (60, 25), 0, 0, 360, (70, 40, 40), -1)
    cv2.ellipse(pixels, (200, 361), (52, 20), 0, 0, 360, (170, 40, 50), -1)
    assert by_lips(pixels, BLANK, FILMING, mean_shape(), FILMED)[1] is None


def test_people_of_the_same_colours_are_told_apart_and_one_is_known_in_other_light():
    face = filmed.face(0)
    stranger = face.copy()
    stranger[30:262] = face[30:262, ::-1]
    own, relit, other = (look_of(1, each.astype(np.uint8), FILMING, FILMED) for each in (face, face * 0.7, stranger))
    assert own.colours @ relit.colours < SAME_PERSON < own.colours @ other.colours
    assert own.likeness(relit) > SAME_PERSON > own.likeness(other)
