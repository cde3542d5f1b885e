"""Measuring the jaw from the gap between the lips."""

import cv2
import numpy as np
import pytest

from cuspid.detect.matte import COVER, OPEN, Matte
from cuspid.fit.shape import Shape
from cuspid.model.jaw import REACH_MM
from cuspid.model.numbers import TEETH
from cuspid.model.prior import load_prior
from cuspid.track.follow import Step
from cuspid.track.lips import measure_lips
from cuspid.track.mattes import matte_near
from cuspid.track.smooth import smooth_steps
from cuspid.track.state import NO_INFORMATION, OPENING, StateSigma
from tests.support.filmed import FACE_CAMERA, FACE_STATE


def mean_shape():
    return Shape(load_prior(), load_prior().mean(), TEETH)


@pytest.mark.parametrize(
    ("centre", "axes", "angle", "opening_mm"), [((200, 385), (45, 40), 0, 31), ((190, 390), (70, 12), -55, 0)]
)
def test_a_toothless_gap_opens_the_jaw_and_a_fingers_shadow_does_not(centre, axes, angle, opening_mm):
    labels = cv2.ellipse(np.full((480, 400), COVER, np.uint8), centre, axes, angle, 0, 360, OPEN, -1)
    lips, bound = measure_lips(Matte(labels, np.eye(3)), FACE_CAMERA, mean_shape(), FACE_STATE)
    assert bool(bound) == bool(opening_mm)
    belief = StateSigma(0.1, 0.1, 1e-3, 3).around(FACE_STATE)
    steps = [Step(1, 1, belief, NO_INFORMATION, belief * lips, 0, bound)]
    assert smooth_steps(FACE_CAMERA, steps, {})[0, OPENING] * REACH_MM == pytest.approx(opening_mm, abs=4)


def test_the_shadow_under_a_lower_lip_is_no_open_mouth():
    pixels = cv2.ellipse(np.full((480, 400, 3), 180, np.uint8), (200, 365), (60, 25), 0, 0, 360, (70, 40, 40), -1)
    cv2.ellipse(pixels, (200, 361), (52, 20), 0, 0, 360, (170, 40, 50), -1)
    matte = matte_near(pixels, FACE_CAMERA, mean_shape(), StateSigma(1, 1, 0.01, 3).around(FACE_STATE))[0]
    assert measure_lips(matte, FACE_CAMERA, mean_shape(), FACE_STATE)[1] is None
