"""Finding a keyframe's face again."""

import numpy as np
import pytest

from cuspid.track.face import POINTS
from cuspid.track.follow import grey_of
from cuspid.track.keyframes import Keyframes
from cuspid.track.state import POSITION
from tests.support import filmed
from tests.support.filmed import FACE_CAMERA, FACE_STATE


def test_a_keyframe_is_found_however_far_the_rotation_has_drifted_and_a_hand_on_it_is_noticed():
    grey, keyframes = grey_of(filmed.face(0)), Keyframes(FACE_CAMERA)
    keyframes.add(1, grey, FACE_STATE)
    covered = grey.copy()
    covered[130:260, 70:170] = grey[130:260, 230:330][::-1]
    found = keyframes.relocalise(covered, FACE_STATE + [0.5, -0.3, 0, 12, -9, 0, 0, 0, 0])
    assert found.measurement.mean[:2] == pytest.approx([0, 0], abs=0.03)
    assert found.measurement.mean[POSITION] == pytest.approx(filmed.MOUTH, abs=1)
    x, _, z = POINTS.T
    middle = (z > 45) & (z < 65) & (np.abs(x) > 20) & (np.abs(x) < 40)
    assert found.uncovered[middle & (x < 0)].max() < 0.4 < 0.9 < found.uncovered[middle & (x > 0)].min()
    assert keyframes.relocalise(grey_of(filmed.face(1)), FACE_STATE) is None
