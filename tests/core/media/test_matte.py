"""Reading an artist's matte."""

import numpy as np
import pytest
from PIL import Image

from cuspid.errors import InputError
from cuspid.media.footage import open_footage
from cuspid.media.matte import MatteClip
from tests.support.filmed import write_movie, write_sequence
from tests.support.pictures import PICTURE, X

NUMBERS = [101, 102]
MATTES = [np.where(edge > X, 255, 0).astype(np.uint8) for edge in (48, 96)]
FORMS = {
    "grey": lambda matte: matte,
    "red": lambda matte: np.dstack([matte, 0 * matte, 0 * matte]),
    "alpha of white": lambda matte: np.dstack([0 * PICTURE + 255, matte]),
    "alpha of a photo": lambda matte: np.dstack([PICTURE, matte]),
    "opaque": lambda matte: np.dstack([matte, matte, matte, 0 * matte + 255]),
    "16-bit": lambda matte: matte.astype(np.uint16) * 257,
}


@pytest.fixture
def plate(tmp_path):
    return open_footage(write_sequence(tmp_path / "plate", dict.fromkeys(NUMBERS, PICTURE)))


def saved(folder, pictures):
    for number, picture in zip(NUMBERS, pictures, strict=False):
        Image.fromarray(picture).save(folder / f"roto.{number}.png")
    return folder / f"roto.{NUMBERS[0]}.png"


@pytest.mark.parametrize("form", [*FORMS, "movie"])
def test_a_matte_is_read_under_the_plates_numbers_however_it_was_exported(plate, tmp_path, form):
    if form == "movie":
        path = write_movie(tmp_path / "roto.mov", [np.dstack([matte] * 3) for matte in MATTES])
    else:
        path = saved(tmp_path, map(FORMS[form], MATTES))
    frames = dict(MatteClip(path, plate, NUMBERS).frames(NUMBERS))
    assert list(frames) == NUMBERS and np.array_equal(list(frames.values()), MATTES)


@pytest.mark.parametrize(
    ("pictures", "words"),
    [(MATTES[:1], "lacks 102"), ([matte[:60] for matte in MATTES], "160x60"), ([PICTURE] * 2, "colour picture")],
)
def test_a_matte_that_does_not_suit_the_plate_is_refused(plate, tmp_path, pictures, words):
    with pytest.raises(InputError, match=words):
        MatteClip(saved(tmp_path, pictures), plate, NUMBERS)
