"""Writing EXR files."""

import numpy as np
import OpenImageIO as oiio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid.media import exr
from cuspid.media.colour import to_linear
from cuspid.media.photo import read_linear
from tests.support.pictures import SMILE


@given(x=st.integers(-9, 25), y=st.integers(-9, 20), side=st.integers(0, 12), whole=st.booleans())
def test_a_data_window_lands_in_its_place_in_the_frame(tmp_path_factory, x, y, side, whole):
    path, patch = tmp_path_factory.getbasetemp() / "window.exr", np.arange(side * side * 4).reshape(side, side, 4) / 8
    exr.write_rgba(path, patch, (20, 15), (x, y), whole)
    canvas = np.zeros((60, 60, 3))
    canvas[10 + y :, 10 + x :][:side, :side] = patch[..., :3]
    assert np.array_equal(read_linear(path), canvas[10:25, 10:30])


def test_written_exrs_lose_nothing_and_are_the_same_each_time(tmp_path):
    for light, kind in ((to_linear(SMILE), "float"), (SMILE / np.float32(64), "half")):
        exr.write_rgb(path := tmp_path / f"{kind}.exr", light)
        assert np.array_equal(read_linear(path), light) and str(oiio.ImageBuf(str(path)).nativespec().format) == kind
        assert not oiio.ImageBuf(str(path)).spec().getattribute("DateTime")
    exr.write_depth(tmp_path / "z.exr", depth := 1000 * to_linear(SMILE)[..., 0])
    assert np.array_equal(oiio.ImageBuf(str(tmp_path / "z.exr")).get_pixels(), depth[..., None])
    with pytest.raises(OSError, match="absent"):
        exr.write_depth(tmp_path / "absent" / "z.exr", depth)
