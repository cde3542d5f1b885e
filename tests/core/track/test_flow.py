"""Optical flow on the face."""

import numpy as np
import pytest

from cuspid.geometry.cameras import Camera
from cuspid.track.face import IS_CHIN
from cuspid.track.flow import Flow
from cuspid.track.follow import grey_of
from cuspid.track.state import POSITION
from cuspid.track.unwrap import reference_of
from tests.support import filmed
from tests.support.filmed import FACE_CAMERA, FACE_STATE


def measure(before, after):
    camera = Camera.pinhole(before.shape[::-1], FACE_CAMERA.focal_px)
    return Flow(1, FACE_STATE, FACE_STATE).measure(after, reference_of(camera, 1, before, FACE_STATE), camera)


def test_a_hand_over_half_of_the_chin_does_not_move_the_jaw():
    grey, rng = grey_of(filmed.face(0)), np.random.default_rng(0)
    grey = np.vstack([grey, grey[:-81:-1]])
    covered = grey.copy()
    covered[410:, :205] = rng.integers(0, 255, (150, 205))
    for picture, has_weight in ((grey, True), (covered, False)):
        _, matches = measure(grey, picture)
        assert matches.points["weight"][IS_CHIN].any() == has_weight


def test_flow_finds_a_face_that_jumped_between_two_frames():
    grey = grey_of(filmed.face(0))
    move, _ = measure(grey, np.roll(grey, (-70, 60), axis=(0, 1)))
    assert move.mean[POSITION] == pytest.approx([60, -70], abs=1.5)
