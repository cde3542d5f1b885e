"""Colour models, transparency and ICC profiles."""

import numpy as np
import pytest
from PIL import Image, ImageCms

from cuspid.media.photo import is_deep, open_photo, read_linear
from tests.support.pictures import PICTURE, X, difference


@pytest.mark.parametrize(("mode", "suffix"), [("RGBA", ".png"), ("P", ".png"), ("CMYK", ".jpg"), ("CMYK", ".tif")])
def test_colour_models_give_the_same_picture(tmp_path, mode, suffix):
    image = Image.fromarray(PICTURE)
    (image.quantize() if mode == "P" else image.convert(mode)).save(tmp_path / f"a{suffix}")
    assert difference(open_photo(tmp_path / f"a{suffix}").pixels(), PICTURE) < 3


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("grey", [PICTURE[..., 0], PICTURE[..., 0].astype(np.uint16) * 257], ids=["8", "16"])
def test_grey_keeps_its_levels_under_a_leftover_colour_profile(tmp_path, suffix, grey):
    Image.fromarray(grey).save(tmp_path / f"a{suffix}", icc_profile=red_and_blue_swapped())
    assert difference(open_photo(tmp_path / f"a{suffix}").pixels(), PICTURE[..., [0, 0, 0]]) == 0


def red_and_blue_swapped():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".heic"])
def test_an_icc_profile_is_applied_though_its_name_is_srgb(tmp_path, suffix):
    Image.fromarray(PICTURE[..., ::-1]).save(tmp_path / f"a{suffix}", icc_profile=red_and_blue_swapped(), quality=95)
    photo = open_photo(tmp_path / f"a{suffix}")
    assert difference(photo.pixels(), PICTURE) < 2


def test_what_was_erased_stays_hidden(tmp_path):
    Image.fromarray(np.dstack([PICTURE, np.where(X < 80, 0, 200).astype(np.uint8)])).save(tmp_path / "a.png")
    assert difference(open_photo(tmp_path / "a.png").pixels(), PICTURE * (X >= 80)[..., None]) == 0


def test_an_srgb_profile_under_another_name_leaves_16_bits_whole(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace("sRGB".encode("utf-16-be"), "Mine".encode("utf-16-be"))
    Image.fromarray(np.arange(30_000, 30_100, dtype=np.uint16)[None]).save(tmp_path / "a.png", icc_profile=profile)
    assert is_deep(tmp_path / "a.png") and len(np.unique(read_linear(tmp_path / "a.png"))) == 100
