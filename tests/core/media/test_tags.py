"""Colour and pixel aspect from a picture's tags."""

from fractions import Fraction

import av
import numpy as np
import pillow_heif
import pytest
from PIL import Image

from benchmarks.savers import by_oiio, encoded, private_tags
from cuspid.media.colour import to_linear
from cuspid.media.footage import open_footage
from cuspid.media.photo import open_photo
from tests.support.pictures import PICTURE, difference


@pytest.mark.parametrize(("colour_space", "index"), [(1, "R03"), (0xFFFF, "R98")])
def test_a_jpeg_is_adobe_rgb_only_if_its_exif_is_consistent(tmp_path, colour_space, index):
    tags = private_tags(ColorSpace=colour_space, ExifInteroperabilityOffset={1: index})
    Image.fromarray(PICTURE).save(tmp_path / "a.jpg", exif=tags, quality=95)
    assert difference(open_photo(tmp_path / "a.jpg").pixels(), PICTURE) < 1


def bt2100_signal(nits, transfer):
    """The standard's own formulas, for a display of 1,000 nits."""
    if transfer == 16:
        power = (nits / 10_000) ** (2610 / 16384)
        return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)
    scene = (nits / 1000) ** (1 / 1.2)
    return np.where(
        scene < 1 / 12, np.sqrt(3 * scene), 0.17883277 * np.log(np.abs(12 * scene - 0.28466892)) + 0.55991073
    )


@pytest.mark.parametrize("transfer", [16, 18], ids=["PQ", "HLG"])
@pytest.mark.parametrize("kind", ["10-bit HEIF", "8-bit HEIF", "AVIF"])
def test_an_hdr_photo_looks_as_it_would_in_sdr(tmp_path, kind, transfer):
    signal = bt2100_signal(203 * encoded(PICTURE, "lin_rec2020"), transfer)
    path = tmp_path / "a.hif"
    if kind == "AVIF":
        tags = {"color-primaries": "9", "transfer-characteristics": str(transfer)}
        Image.fromarray(np.rint(255 * signal).astype(np.uint8)).save(
            path, "AVIF", quality=100, subsampling="4:4:4", advanced=tags
        )
    else:
        mode, dtype = ("RGB;16", np.uint16) if kind == "10-bit HEIF" else ("RGB", np.uint8)
        values = np.rint(np.iinfo(dtype).max * signal).astype(dtype)
        tags = {"color_primaries": 9, "transfer_characteristics": transfer, "matrix_coefficients": 9}
        pillow_heif.from_bytes(mode, (160, 120), values.tobytes()).save(path, quality=95, chroma=444, **tags)
    # One 8-bit step of PQ is about four levels of sRGB.
    assert difference(open_photo(path).pixels(), PICTURE) < (0.6 if kind == "10-bit HEIF" else 4)


def by_ffmpeg(path, pixels, pixel_aspect):
    formats = {
        ".png": ("png", "rgb24"),
        ".jpg": ("mjpeg", "yuvj444p"),
        ".tif": ("tiff", "rgb24"),
        ".dpx": ("dpx", "rgb24"),
    }
    codec = av.CodecContext.create(formats[path.suffix][0], "w")
    codec.height, codec.width = pixels.shape[:2]
    codec.pix_fmt, codec.time_base, codec.qmax = formats[path.suffix][1], Fraction(1, 24), 2
    codec.sample_aspect_ratio = Fraction(pixel_aspect)
    path.write_bytes(bytes((codec.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")) + codec.encode())[0]))


@pytest.mark.parametrize("pixel_aspect", [2, 0.75])
@pytest.mark.parametrize(
    "name", ["oiio.exr", *(f"{by}.{kind}" for by in ("oiio", "ffmpeg") for kind in ("dpx", "tif", "png", "jpg"))]
)
def test_a_photo_gets_square_pixels_and_a_sequence_keeps_its_own(tmp_path, name, pixel_aspect):
    squeezed = np.array(Image.fromarray(PICTURE).resize((80, 120) if pixel_aspect > 1 else (160, 90)))
    path = tmp_path / f"1{name}"
    if name.startswith("ffmpeg"):
        by_ffmpeg(path, squeezed, pixel_aspect)
    elif name.endswith("exr"):
        by_oiio(path, to_linear(squeezed), "half", PixelAspectRatio=float(pixel_aspect))
    else:
        by_oiio(path, squeezed, "uint8", PixelAspectRatio=float(pixel_aspect))
    photo, clip = open_photo(path), open_footage(path)
    assert photo.size == (160, 120) and difference(photo.pixels(), PICTURE) < 2
    assert clip.pixel_aspect == pytest.approx(pixel_aspect) and difference(next(clip.frames([1]))[1], squeezed) < 2
