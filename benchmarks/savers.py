"""One 8-bit sRGB picture, saved as cameras, editors and studios would save it. The tests use these too."""

import struct
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import OpenImageIO as oiio
import PyOpenColorIO as ocio
from PIL import Image, ImageCms
from PIL.ExifTags import GPS, IFD, Base, Interop
from pillow_heif import register_heif_opener

from cuspid.geometry.arrays import Array

register_heif_opener()

SECRET = "Rue Privee 42"
"""This text is put in each picture's EXIF, XMP or header, and must not reach a result."""
XMP = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><location>{SECRET}</location></x:xmpmeta>'.encode()
AP0 = (0.7347, 0.2653, 0, 1, 0.0001, -0.077, 0.32168, 0.33767)
COLORANTS = {
    "srgb_displayp3": [[0.5151, 0.2412, -0.0011], [0.292, 0.6922, 0.0419], [0.1571, 0.0666, 0.7841]],
    "adobergb": [[0.6097, 0.3111, 0.0195], [0.2053, 0.6257, 0.0609], [0.1492, 0.0632, 0.7446]],
}
"""The red, green and blue of each space, in ICC's XYZ."""


class Saver(NamedTuple):
    """One way to save a picture. `space` is the colour space that the user then has to name."""

    suffix: str
    write: Callable[[Path, Array], None]
    space: str = ""

    def save(self, stem: Path, pixels: Array) -> Path:
        self.write(path := stem.with_name(stem.name + self.suffix), pixels)
        return path


def encoded(pixels: Array, space: str) -> Array:
    values = np.ascontiguousarray(pixels / np.float32(255))
    config = ocio.Config.CreateFromFile("ocio://studio-config-latest")
    config.getProcessor("srgb_tx", space).getDefaultCPUProcessor().applyRGB(values)
    return values


def private_tags(orientation: int = 1, **details: Any) -> bytes:
    tags = Image.Exif()
    tags.update({Base.Orientation: orientation, Base.Artist: SECRET})
    tags.get_ifd(IFD.GPSInfo).update({GPS.GPSLatitude: (48.0, 51.0, 24.0), GPS.GPSMapDatum: SECRET})
    tags.get_ifd(IFD.Exif).update({Base[name]: value for name, value in details.items()})
    return tags.tobytes()


def by_pillow(path: Path, pixels: Array, mode: str = "RGB", **options: Any) -> None:
    image = Image.fromarray(pixels)
    usual = {"exif": private_tags(), "xmp": XMP} | ({} if path.suffix == ".tif" else {"quality": 95})
    (image.quantize() if mode == "P" else image.convert(mode)).save(path, **usual | options)


def by_oiio(
    path: Path, values: Array, kind: str, channels: Sequence[str] = "RGB", overscan: int = 0, **attributes: Any
) -> None:
    spec = oiio.ImageSpec(values.shape[1], values.shape[0], len(channels), kind)
    spec.channelnames, spec.x, spec.y = tuple(channels), -overscan, -overscan
    spec.full_width, spec.full_height = spec.width - 2 * overscan, spec.height - 2 * overscan
    for name, value in {"Artist": SECRET, **attributes}.items():
        spec.attribute(name, *([oiio.TypeDesc("float[8]")] if name == "chromaticities" else []), value)
    file = oiio.ImageOutput.create(str(path))
    assert file.open(str(path), spec) and file.write_image(np.ascontiguousarray(values)) and file.close()


def rolled(pixels: Array, degrees: float, flags: int = cv2.INTER_CUBIC) -> Array:
    """Return the picture turned anticlockwise, on a black canvas that holds all of it."""
    size = np.array(pixels.shape[1::-1])
    matrix = cv2.getRotationMatrix2D((size - 1) / 2, degrees, 1)
    canvas = np.rint(np.abs(matrix[:, :2]) @ size).astype(int)
    matrix[:, 2] += (canvas - size) / 2
    return cv2.warpAffine(pixels, matrix, canvas.tolist(), flags=flags)


def _in_space(space: str, kind: str, **attributes: Any) -> Callable[[Path, Array], None]:
    return lambda path, pixels: by_oiio(path, encoded(pixels, space), kind, **attributes)


def _with_profile(space: str, path: Path, pixels: Array) -> None:
    """The profile keeps the name "sRGB", which must not matter."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    curve = {b"rTRC": [563 / 256, 1, 0, 0, 0]} if space == "adobergb" else {}
    for tag, numbers in (dict(zip((b"rXYZ", b"gXYZ", b"bXYZ"), COLORANTS[space], strict=True)) | curve).items():
        start = struct.unpack_from(">I", profile, profile.index(tag) + 4)[0] + (12 if tag in curve else 8)
        struct.pack_into(f">{len(numbers)}i", profile, start, *(round(65536 * number) for number in numbers))
    by_pillow(path, _8_bits(encoded(pixels, space)), icc_profile=bytes(profile))


def _8_bits(values: Array) -> Array:
    return np.rint(255 * values.clip(0, 1)).astype(np.uint8)


def _adobe_by_exif(path: Path, pixels: Array) -> None:
    tags = private_tags(ColorSpace=0xFFFF, ExifInteroperabilityOffset={Interop.InteropIndex: "R03"})
    by_pillow(path, _8_bits(encoded(pixels, "adobergb")), exif=tags)


def _p3_by_nclx(path: Path, pixels: Array) -> None:
    by_pillow(
        path, _8_bits(encoded(pixels, "srgb_displayp3")), color_primaries=12, transfer_characteristics=13, **QUICK_HEIC
    )


def _cineon(path: Path, pixels: Array) -> None:
    black = 10 ** ((95 - 685) / 300)
    codes = 685 + 300 * np.log10(encoded(pixels, "lin_rec709").clip(0) * (1 - black) + black)
    by_oiio(path, codes / 1023, "uint16", **{"oiio:BitsPerSample": 10, "dpx:Transfer": "Printing density"})


def _from_a_renderer(path: Path, pixels: Array) -> None:
    """Save an EXR with overscan, other passes before the picture, and specks of infinity and NaN."""
    light = np.pad(encoded(pixels, "lin_rec709"), ((9, 9), (9, 9), (0, 0)), constant_values=7)
    light[::37, ::41], light[5::97, 7::89, 1] = np.nan, np.inf
    names = [f"View Layer.{layer}.{channel}" for layer in ("AO", "Combined") for channel in "RGB"]
    by_oiio(path, np.dstack([1 - light, light, 50 * light[..., :1]]), "float", [*names, "View Layer.Depth.Z"], 9)


def _overexposed(path: Path, pixels: Array) -> None:
    by_oiio(path, 8 * encoded(pixels, "lin_rec709"), "half")


def _anamorphic(path: Path, pixels: Array) -> None:
    light = cv2.resize(encoded(pixels, "lin_rec709"), None, fx=3 / 4, fy=1, interpolation=cv2.INTER_AREA)
    by_oiio(path, light, "half", PixelAspectRatio=4 / 3)


TEN_BITS = {"oiio:BitsPerSample": 10}
CALLED_LINEAR = {"dpx:Transfer": "Linear"}
QUICK_HEIC: dict[str, Any] = {"quality": 70, "enc_params": {"preset": "ultrafast"}}

SAVERS = {
    "PNG": Saver(".png", lambda path, pixels: Image.fromarray(pixels).save(path, compress_level=1)),
    "JPEG on its side": Saver(".JPG", lambda path, pixels: by_pillow(path, np.rot90(pixels), exif=private_tags(6))),
    "JPEG, focal length 0": Saver(".jpeg", partial(by_pillow, exif=private_tags(FocalLengthIn35mmFilm=0))),
    "CMYK JPEG": Saver(".jpg", partial(by_pillow, mode="CMYK")),
    "Display P3 JPEG": Saver(".jpg", partial(_with_profile, "srgb_displayp3")),
    "Adobe RGB TIFF": Saver(".tif", partial(_with_profile, "adobergb")),
    "HEIC": Saver(".heic", partial(by_pillow, **QUICK_HEIC)),
    "HEIC, P3 by its nclx tag": Saver(".heic", _p3_by_nclx),
    "Adobe RGB JPEG, by its EXIF": Saver(".jpg", _adobe_by_exif),
    "WebP": Saver(".webp", by_pillow),
    "PNG with alpha": Saver(".png", partial(by_pillow, mode="RGBA", compress_level=1)),
    "PNG with a palette": Saver(".png", partial(by_pillow, mode="P")),
    "16-bit PNG": Saver(".png", _in_space("srgb_tx", "uint16", **{"png:compressionLevel": 1})),
    "16-bit TIFF": Saver(".tif", _in_space("srgb_tx", "uint16")),
    "16-bit TIFF, ACEScct": Saver(".tiff", _in_space("ACEScct", "uint16"), "ACEScct"),
    "float TIFF": Saver(".tif", _in_space("lin_rec709", "float")),
    "DPX, video": Saver(".dpx", _in_space("srgb_tx", "uint16", **TEN_BITS)),
    "DPX from FFmpeg": Saver(".dpx", _in_space("srgb_tx", "uint16", Software="Lavc61", **CALLED_LINEAR)),
    "DPX, linear": Saver(".dpx", _in_space("lin_rec709", "uint16", **CALLED_LINEAR)),
    "DPX, Cineon log": Saver(".dpx", _cineon),
    "DPX, LogC3": Saver(".DPX", _in_space("ARRI LogC3 (EI800)", "uint16", **TEN_BITS), "ARRI LogC3 (EI800)"),
    "EXR": Saver(".exr", _in_space("lin_rec709", "half")),
    "EXR, ACEScg": Saver(".exr", _in_space("ACEScg", "half"), "ACEScg"),
    "EXR, ACES by its header": Saver(".exr", _in_space("ACES2065-1", "half", chromaticities=AP0)),
    "EXR from a renderer": Saver(".exr", _from_a_renderer),
}
"""Each of these saves the same picture, apart from what its compression loses."""

ALTERED = {
    "EXR, 3 stops over": Saver(".exr", _overexposed),
    "EXR, 4:3 pixels": Saver(".exr", _anamorphic),
    "greyscale": Saver(".png", partial(by_pillow, mode="L")),
    **{
        f"rolled {degrees}°": Saver(
            ".png", lambda path, pixels, by=degrees: SAVERS["PNG"].write(path, rolled(pixels, by))
        )  # type: ignore[misc]
        for degrees in (17, 45, 90, 135, 180)
    },
}
"""Each of these saves a different picture of the same teeth."""
