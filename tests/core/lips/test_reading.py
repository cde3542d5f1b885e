"""What shows between the lips."""

import numpy as np
import pytest

from cuspid.lips import reading
from cuspid.lips.reading import MOUTH
from tests.support.lips import on_face_plane


@pytest.mark.parametrize(("chance", "on_teeth", "hides"), [(0.9, True, True), (0.9, False, False), (0.1, True, False)])
def test_a_tongue_hides_only_where_teeth_should_be(chance, on_teeth, hides):
    x, y = on_face_plane(MOUTH)
    flesh = np.hypot(x / 2, y - 4) < 6
    expected = np.uint8((np.abs(x) < 15) & (np.abs(y - (4 if on_teeth else -8)) < 2))
    found = reading.hiding_tongue(np.float32(chance * flesh), expected)
    assert found[flesh].mean() == pytest.approx(float(hides), abs=0.08) and found[~flesh].mean() < 0.005
