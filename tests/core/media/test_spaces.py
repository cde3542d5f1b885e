"""Colour spaces by name."""

import numpy as np
import PyOpenColorIO as ocio
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from benchmarks.savers import SAVERS, encoded
from cuspid.errors import InputError
from cuspid.jobs import SAMPLE
from cuspid.jobs.hints import with_colour_settled
from cuspid.media.colour import from_linear, to_linear, to_srgb
from cuspid.media.photo import open_photo, read_srgb
from cuspid.media.spaces import ColourSpace
from cuspid.model.hints import Hints
from tests.support.pictures import SMILE, difference


@given(arrays(np.uint8, (4, 5, 3)), st.sampled_from(["ACEScg", "ACEScct", "Cineon", "Display P3", "Rec.1886"]))
def test_colour_comes_back_from_any_space(pixels, name):
    space = ColourSpace(name)
    assert np.array_equal(to_srgb(to_linear(from_linear(to_linear(pixels), space), space)), pixels)


def test_an_unknown_name_is_answered_with_near_ones_and_a_broken_configuration_by_name(tmp_path, monkeypatch):
    path = SAVERS["EXR"].save(tmp_path / "a", SMILE)
    with pytest.raises(InputError, match=r'"logc".*"ARRI LogC4"'):
        open_photo(path, space=ColourSpace("logc"))
    monkeypatch.setenv("OCIO", str(tmp_path / "typo.ocio"))
    with pytest.raises(InputError, match=r"typo.ocio.*\$OCIO"):
        open_photo(path)
    assert open_photo(SAMPLE / "front.jpg").pixels().any()


def test_a_studios_configuration_gives_the_default_and_is_remembered(tmp_path, monkeypatch):
    config = ocio.Config.CreateFromFile("ocio://studio-config-v2.1.0_aces-v1.3_ocio-v2.3")
    (space := config.getColorSpace("ACEScg")).addAlias("house")
    config.addColorSpace(space)
    (tmp_path / "config.ocio").write_text(config.serialize())
    monkeypatch.setenv("OCIO", str(tmp_path / "config.ocio"))
    path = SAVERS["EXR, ACEScg"].save(tmp_path / "a", SMILE)
    assert difference(read_srgb(path)) == 0
    hints = Hints.from_json(with_colour_settled(Hints(colour_space="house"), {"a": path}).to_json())
    monkeypatch.delenv("OCIO")
    assert difference(read_srgb(path)) > 3
    assert difference(read_srgb(path, hints.space_of("a"))) == 0


def test_a_named_space_spares_ordinary_photos_only_beside_plates(tmp_path):
    log = np.rint(255 * encoded(SMILE, "ACEScct")).astype(np.uint8)
    files = {"a": SAVERS["PNG"].save(tmp_path / "a", log), "b": SAVERS["DPX, video"].save(tmp_path / "b", log)}
    hints = Hints(colour_space="ACEScct")
    assert [with_colour_settled(hints, files).space_of(name).name for name in files] == ["", "ACEScct"]
    assert difference(read_srgb(files["a"], with_colour_settled(hints, {"a": files["a"]}).space_of("a"))) < 1.6
    with pytest.raises(InputError, match="no photo has that name"):
        with_colour_settled(Hints(colour_spaces={"c": "sRGB"}), files)
