"""Holding a relief, and storing lips."""

import cv2
import numpy as np
import pytest

from cuspid.lips import method
from cuspid.model.lips import Lips, pack_lips, unpack_lips
from tests.support.lips import OVAL, SIZE, shut


def test_a_still_frame_holds_the_nearest_good_shape():
    found = {frame: shut(relief_mm=9.0, held=True) for frame in range(60)}
    held = method._smooth_reliefs(found | {5: shut(relief_mm=1.0)}, kept={64: shut(relief_mm=-2.0)})
    assert [held[frame].relief_mm.mean() for frame in (0, 20, 50)] == pytest.approx([1, 1, -2], abs=0.01)
    assert [frame for frame in held if not held[frame].held] == [5]


def test_lips_are_stored_as_they_are():
    patch = np.random.default_rng(0).integers(0, 256, (5, 7), np.uint8)
    lips = {
        -3: shut(held=True),
        1001: Lips(cv2.imencode(".png", patch)[1].tobytes(), (310, 4), 2, OVAL, method.FLAT + 1, False),
    }
    back = unpack_lips(pack_lips(lips), SIZE)
    assert [(n, each.held, each.relief_mm.max()) for n, each in back.items()] == [(-3, True, 0), (1001, False, 1)]
    assert (back[1001].opening(SIZE)[4:14, 310:] == cv2.resize(patch, None, fx=2, fy=2)[:, :10]).all()
    with pytest.raises(ValueError, match="on the plate"):
        unpack_lips(pack_lips(lips), (300, 280))
