"""Files that are RAW, cut short or too large."""

import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from benchmarks.savers import SAVERS, by_oiio
from cuspid.errors import InputError
from cuspid.media.footage import open_footage
from cuspid.media.photo import open_photo, read_linear, read_srgb
from tests.support.filmed import write_movie
from tests.support.pictures import PICTURE, SMILE, difference


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".heic", ".avif"])
@given(kept=st.floats(0, 0.7))
def test_a_file_cut_short_is_refused_by_name(tmp_path_factory, suffix, kept):
    path = tmp_path_factory.getbasetemp() / f"cut{suffix}"
    Image.fromarray(PICTURE[:32, :32]).save(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=path.name):
        open_photo(path).pixels()


def test_raw_is_refused_even_though_its_thumbnail_would_open(tmp_path):
    Image.fromarray(PICTURE).save(tmp_path / "a.NEF", "TIFF")
    with pytest.raises(InputError, match="develop"):
        open_photo(tmp_path / "a.NEF")


@pytest.mark.parametrize("side", [13_000, 100_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    Image.new("L", (1, 1)).save(tmp_path / "a.png")
    png = (tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    (tmp_path / "a.png").write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    with pytest.raises(InputError, match="megapixels"):
        open_photo(tmp_path / "a.png")


@pytest.mark.parametrize("size", [(100_000, 8), (8, 33_000)])
def test_a_very_long_picture_is_refused_as_a_photo_and_as_footage(tmp_path, size):
    Image.new("L", size).save(tmp_path / "a1.png")
    by_oiio(tmp_path / "b1.exr", np.zeros((*size[::-1], 3), np.float32), "half")
    write_movie(tmp_path / "c.nut", [np.zeros((*size[::-1], 3), np.uint8)], codec="rawvideo")
    for read, name in (
        (open_photo, "a1.png"),
        (open_photo, "b1.exr"),
        (open_footage, "a1.png"),
        (open_footage, "c.nut"),
    ):
        with pytest.raises(InputError, match=f"{name}.*32,000 pixels long"):
            read(tmp_path / name)


@pytest.mark.parametrize("name", ["EXR", "DPX, Cineon log", "float TIFF", "16-bit TIFF, ACEScct", "16-bit PNG"])
@given(kept=st.floats(0, 0.95))
def test_a_plate_cut_short_is_refused_by_name(tmp_path_factory, name, kept):
    path = SAVERS[name].save(tmp_path_factory.getbasetemp() / "cut", SMILE[:40, :40])
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=path.name):
        read_linear(open_photo(path).path)


def tiff_with_thumbnail(path, tags=(), hidden=None):
    """`hidden` is the photometric interpretation of a second picture, which the first points to."""
    Image.fromarray(SMILE).save(path, "TIFF", tiffinfo=dict(tags) | ({330: 1 << 16} if hidden else {}))
    path.write_bytes(path.read_bytes().ljust(1 << 16, b"\0") + struct.pack("<HHHIII", 1, 262, 3, 1, hidden or 0, 0))


RAWS = {
    "DNG": lambda path: tiff_with_thumbnail(path, {50706: b"\1\4\0\0"}),
    "NEF": lambda path: tiff_with_thumbnail(path, hidden=32803),
    "CR2": lambda path: path.write_bytes(b"II*\0\x10\0\0\0CR\2\0" + bytes(99)),
    "CR3": lambda path: path.write_bytes(b"\0\0\0\x18ftypcrx " + bytes(99)),
    "RAF": lambda path: path.write_bytes(b"FUJIFILMCCD-RAW 0201" + bytes(99)),
}


@pytest.mark.parametrize("kind", RAWS)
def test_raw_is_refused_under_any_name(tmp_path, kind):
    RAWS[kind](tmp_path / "a.tif")
    with pytest.raises(InputError, match="develop it"):
        open_photo(tmp_path / "a.tif")


def test_a_tiff_with_a_smaller_copy_inside_is_no_raw_and_a_plate_may_have_any_suffix(tmp_path):
    tiff_with_thumbnail(tmp_path / "a.tif", hidden=2)
    assert difference(read_srgb(tmp_path / "a.tif")) == 0
    assert difference(read_srgb(SAVERS["EXR"].save(tmp_path / "b", SMILE).rename(tmp_path / "b.png"))) == 0


def enlarged(path, side):
    """Only its header."""
    data = path.read_bytes()
    if path.suffix == ".exr":
        data = data.replace(struct.pack("<4i", 0, 0, 159, 119), struct.pack("<4i", 0, 0, side - 1, side - 1))
    elif path.suffix == ".dpx":
        order = ">" if data.startswith(b"SDPX") else "<"
        data = data[:772] + struct.pack(f"{order}II", side, side) + data[780:]
    else:
        for tag, length in ((256, 160), (257, 120)):
            data = data.replace(struct.pack("<HHII", tag, 3, 1, length), struct.pack("<HHII", tag, 4, 1, side))
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("side", [13_000, 100_000])
@pytest.mark.parametrize("name", ["EXR", "DPX, video", "float TIFF", "16-bit TIFF"])
def test_a_plate_with_too_many_pixels_is_refused_from_the_header(tmp_path, name, side):
    with pytest.raises(InputError, match="megapixels"):
        open_photo(enlarged(SAVERS[name].save(tmp_path / "a", SMILE), side))


def test_the_command_refuses_bad_pictures_in_one_line(tmp_path):
    """In a process of its own, as the decoders can write past Python's standard error."""
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "text.png").write_text("no picture")
    for name in ("EXR", "DPX, video", "float TIFF", "16-bit TIFF", "Adobe RGB TIFF", "16-bit PNG", "HEIC"):
        path = SAVERS[name].save(tmp_path / f"x {name}", SMILE)
        path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    SAVERS["PNG"].save(tmp_path / "skin", SMILE[:20])
    run = subprocess.run([sys.executable, "-m", "cuspid", "fit", tmp_path, "-o", tmp_path / "out"], capture_output=True)
    [line] = (run.stdout + run.stderr).decode().splitlines()
    assert run.returncode == 2 and not (tmp_path / "out").exists()
    assert all(words in line for words in ("is empty", "no teeth", "not a picture", "7 more"))
