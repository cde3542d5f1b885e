"""Reading EXR, DPX and deep TIFF files."""

import numpy as np
import OpenImageIO as oiio
import pytest

from benchmarks.savers import ALTERED, SAVERS, by_oiio
from cuspid.errors import InputError
from cuspid.media import exr
from cuspid.media.colour import to_linear, to_srgb
from cuspid.media.photo import open_photo, read_linear, read_srgb
from cuspid.media.spaces import ColourSpace
from tests.support.pictures import SMILE, difference


def test_light_keeps_its_depth_and_its_values_above_one(tmp_path):
    assert (
        difference(read_linear(ALTERED["EXR, 3 stops over"].save(tmp_path / "a", SMILE)), 8 * to_linear(SMILE)) < 0.002
    )
    by_oiio(tmp_path / "b.tif", np.linspace(0.5, 0.502, 100).repeat(3).reshape(1, -1, 3), "uint16")
    assert len(np.unique(read_linear(tmp_path / "b.tif"))) == 100


def test_an_overexposed_plate_is_exposed_down_but_not_for_a_bright_window(tmp_path):
    assert np.mean(read_srgb(ALTERED["EXR, 3 stops over"].save(tmp_path / "a", SMILE)) == 255) < 0.1
    by_oiio(tmp_path / "b.exr", np.hstack([to_linear(SMILE), np.full(SMILE.shape, 40, np.float32)]), "half")
    assert difference(read_srgb(tmp_path / "b.exr")[:, :160]) == 0


def test_the_beauty_is_found_among_the_parts_of_an_exr_and_data_alone_is_refused(tmp_path):
    specs = [oiio.ImageSpec(160, 120, 3, "half") for _ in range(2)]
    for spec, name in zip(specs, ("albedo", "rgba"), strict=True):
        spec.attribute("name", name)
    file = oiio.ImageOutput.create("exr")
    assert file.open(path := str(tmp_path / "a.exr"), specs) and file.write_image(np.zeros(SMILE.shape))
    assert file.open(path, specs[1], "AppendSubimage") and file.write_image(to_linear(SMILE)) and file.close()
    assert difference(read_srgb(tmp_path / "a.exr")) == 0
    exr.write_depth(tmp_path / "z.exr", np.ones((4, 4)))
    with pytest.raises(InputError, match="no colour"):
        open_photo(tmp_path / "z.exr")


@pytest.mark.parametrize("orientation", [3, 6])
@pytest.mark.parametrize("name", ["16-bit TIFF", "16-bit TIFF, ACEScct", "float TIFF"])
def test_a_deep_tiff_is_turned_upright(tmp_path, name, orientation):
    space = ColourSpace(SAVERS[name].space)
    stored = oiio.ImageBuf(str(SAVERS[name].save(tmp_path / "a", np.rot90(SMILE, {3: 2, 6: 1}[orientation]))))
    by_oiio(path := tmp_path / "b.tif", stored.get_pixels(), str(stored.nativespec().format), Orientation=orientation)
    assert open_photo(path, space=space).size == (160, 120)
    assert difference(read_srgb(path, space)) == difference(to_srgb(read_linear(path, space))) == 0


@pytest.mark.parametrize(("kind", "bits"), [("float", 32), ("uint32", 32), ("uint16", 12)])
def test_a_grey_tiff_keeps_its_levels_at_any_depth(tmp_path, kind, bits):
    grey = SMILE[..., :1]
    values = to_linear(grey)[..., None] if kind == "float" else grey / np.float32(255)
    by_oiio(tmp_path / "a.tif", values, kind, "Y", **{"oiio:BitsPerSample": bits})
    assert difference(read_srgb(tmp_path / "a.tif"), grey.repeat(3, axis=2)) < 0.1
