"""Writing pictures as their plate is stored, and reading an HDRI."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from benchmarks.savers import SAVERS, by_oiio
from cuspid.errors import InputError
from cuspid.media import hdr
from cuspid.media.colour import to_linear
from cuspid.media.encoding import encoding_of
from cuspid.media.environment import read_environment
from cuspid.media.footage import open_footage
from cuspid.media.photo import read_srgb, read_stored
from cuspid.media.spaces import ColourSpace
from tests.support.pictures import SMILE, difference


@pytest.mark.parametrize("name", SAVERS)
def test_a_picture_in_its_plates_encoding_has_the_plates_values_and_reads_as_the_plate_does(tmp_path, name):
    space = ColourSpace(SAVERS[name].space)
    plate = open_footage(SAVERS[name].save(tmp_path / "plate.1", SMILE), space=space)
    ((_, pixels),), ((_, stored),) = (plate.light if plate.is_deep else plate.frames)([1]), plate.stored([1])
    encoding, top = encoding_of(plate), 1 if stored.dtype.kind == "f" else np.iinfo(stored.dtype).max
    is_finite = np.isfinite(stored)
    encoded = encoding.encoded(pixels.reshape(-1, 3), stored.dtype).reshape(stored.shape)
    assert difference(encoded[is_finite], stored[is_finite]) < top / 500
    encoding.write(tmp_path / "out", stored)
    (path,) = tmp_path.glob("out.*")
    assert np.array_equal(read_stored(path, space), stored, equal_nan=True)
    # A PNG is not tagged with what a HEIC's nclx or a JPEG's EXIF said, so that has to be named.
    named = ColourSpace("Display P3" if "nclx" in name else "Adobe RGB") if name.endswith(("tag", "EXIF")) else space
    assert difference(read_srgb(path, named), read_srgb(plate.path, space)) < 0.5


@given(arrays(np.uint16, (1, 4, 3), elements=st.integers(6000, 60000)), st.sampled_from([16, 18]))
def test_hdr_values_come_back_from_their_light(values, transfer):
    light = hdr.to_light(values, transfer, hdr.REC2020)
    assert hdr.to_light(
        np.rint(65535 * hdr.from_light(light[0], transfer, hdr.REC2020))[None].astype(np.uint16), transfer, hdr.REC2020
    ) == pytest.approx(light, rel=1e-3, abs=1e-4 * light.max())


@pytest.mark.parametrize(("transfer", "signal"), [(16, 0.5807), (18, 0.75)], ids=["PQ", "HLG"])
def test_hdr_white_is_one_and_its_peak_is_kept(transfer, signal):
    values = np.rint(65535 * np.array([signal, 1])).astype(np.uint16).repeat(3).reshape(1, 2, 3)
    nits = 203 * hdr.to_light(values, transfer, hdr.REC2020)[0, :, 1]
    assert nits == pytest.approx([203, 10_000 if transfer == 16 else 1000], rel=0.01)


@pytest.mark.parametrize("suffix", ["exr", "hdr"])
def test_an_hdri_keeps_its_light_and_another_shape_is_refused(tmp_path, suffix):
    light = np.tile(20 * to_linear(SMILE[:80]), (5, 5, 1))
    by_oiio(tmp_path / f"sky.{suffix}", light, "float")
    small = read_environment(tmp_path / f"sky.{suffix}")
    assert small.shape == (256, 512, 3) and small.mean(axis=(0, 1)) == pytest.approx(light.mean(axis=(0, 1)), rel=0.01)
    by_oiio(tmp_path / f"square.{suffix}", light[:, :400], "float")
    with pytest.raises(InputError, match=f"square.{suffix}: not a latitude-longitude map"):
        read_environment(tmp_path / f"square.{suffix}")
