"""Photos as people save them."""

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base

from benchmarks.savers import SAVERS
from cuspid.media.colour import to_srgb
from cuspid.media.footage import open_footage
from cuspid.media.photo import open_photo
from cuspid.media.spaces import ColourSpace
from tests.support.pictures import PICTURE, SMILE, difference

STORED_TURNS = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


@pytest.mark.parametrize("suffix", [".JPG", ".png", ".webp", ".tif", ".heic", ".avif"])
@pytest.mark.parametrize("orientation", STORED_TURNS)
def test_every_orientation_comes_out_upright(tmp_path, suffix, orientation):
    tags = Image.Exif()
    tags[Base.Orientation] = orientation
    path = tmp_path / f"a{suffix}"
    Image.fromarray(STORED_TURNS[orientation](PICTURE)).save(path, exif=tags.tobytes(), quality=95)
    photo = open_photo(path)
    assert photo.size == (160, 120)
    assert difference(photo.pixels(), PICTURE) < 2


def test_a_photo_saved_again_is_read_again(tmp_path):
    for picture in (PICTURE, PICTURE // 8):
        Image.fromarray(picture).save(tmp_path / "a.png")
        assert difference(open_photo(tmp_path / "a.png").pixels(), picture) == 0


LOSSY = ("JPEG", "HEIC", "WebP", "palette")


@pytest.mark.parametrize("name", SAVERS)
def test_each_way_of_saving_gives_the_picture_back_as_a_photo_and_as_a_frame(tmp_path, name):
    path, space = SAVERS[name].save(tmp_path / "é 歯.1001", SMILE), ColourSpace(SAVERS[name].space)
    photo, footage = open_photo(path, space=space), open_footage(tmp_path, space=space)
    [(number, frame)], [(_, light)] = footage.frames([1001]), footage.light([1001])
    assert (number, photo.size, footage.size) == (1001, (160, 120), (160, 120))
    for pixels in (photo.pixels(), frame, to_srgb(light)):
        assert difference(pixels) < (1.6 if any(word in name for word in LOSSY) else 0.15)
