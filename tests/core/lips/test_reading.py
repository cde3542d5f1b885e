"""What shows between the lips."""

import numpy as np
import pytest

from cuspid.lips import reading
from cuspid.lips.reading import MOUTH
from tests.support.lips import on_face_plane


@pytest.mark.parametrize(("colour", "on_teeth", "hides"), [(190, True, True), (190, False, False), (50, True, False)])
def test_flesh_in_the_mouth_hides_only_if_it_is_lit_and_where_teeth_should_be(colour, on_teeth, hides):
    x, y = on_face_plane(MOUTH)
    opening, flesh = np.hypot(x / 2, y) < 12, np.hypot(x / 2, y - 4) < 6
    red = np.where(flesh, colour, np.where(opening, 20, 180))
    expected = np.uint8((np.abs(x) < 15) & (np.abs(y - (4 if on_teeth else -8)) < 2))
    found = reading.tongue(np.uint8(red[..., None] * [1, 0.55, 0.55]), np.float32(opening), 0 * x, expected)
    assert found[flesh].mean() == pytest.approx(float(hides), abs=0.08) and found[~flesh].mean() < 0.005
