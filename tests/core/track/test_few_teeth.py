"""Following a mouth that shows few teeth, or whose face the frame cuts off."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid.detect.face import Face
from cuspid.geometry.cameras import Camera
from cuspid.track import teeth
from cuspid.track.follow import _close_up_shift
from cuspid.track.state import POSITION, StateSigma, pose_in

SKIN = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (400, 320), np.uint8), (0, 0), 3)
CAMERA = Camera.pinhole((320, 400), 1200)


def state_at(y):
    return np.array([0, 0, 0, 160, y, np.log(2), 0, 0, 0])


@given(st.integers(-20, 20), st.integers(-20, 20))
def test_a_close_up_is_followed_by_the_look_of_its_mouth(x, y):
    shift = _close_up_shift(SKIN, np.roll(SKIN, (y, x), (0, 1)), CAMERA, state_at(80))
    assert shift[POSITION] == pytest.approx([x, y], abs=1.01)


def test_whatever_moves_over_a_whole_face_is_not_followed():
    assert not _close_up_shift(SKIN, np.roll(SKIN, 10, 0), CAMERA, state_at(280)).any()


@pytest.mark.parametrize("degrees", [-15, 10])
def test_the_face_gives_the_yaw_that_few_teeth_cannot(monkeypatch, degrees):
    monkeypatch.setattr(teeth, "face_of", lambda *_: Face(np.radians(degrees)))
    by_teeth, expected = (StateSigma(sd, 1, 0.01, 1).around(state_at(280)) for sd in (2, 30))
    seen = teeth._turned_by_face(teeth.MouthMeasurement(by_teeth, by_teeth, 0.7), SKIN, CAMERA, expected)
    assert np.degrees(pose_in(CAMERA, seen.belief.mean).yaw) == pytest.approx(degrees, abs=3)
