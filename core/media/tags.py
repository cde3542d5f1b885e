"""What the metadata of a picture that Pillow opens says about its colour and the shape of its pixels."""

from pathlib import Path

from PIL import Image, PngImagePlugin
from PIL.ExifTags import IFD, Base, Interop

from . import hdr, spaces

PNG_SIGNATURE_BYTES = 8
EXIF_SRGB, EXIF_ADOBE_RGB = 1, 2
"""Values of EXIF's ColorSpace. The second is not in the standard, but some cameras write it."""
OIIO_PNG_DENSITY = 100


def exif_of(image: Image.Image) -> Image.Exif:
    """Return the EXIF tags. A PNG may keep them after its pixels, so those are decoded only if such a chunk follows."""
    if not isinstance(image, PngImagePlugin.PngImageFile):
        return image.getexif()
    if "exif" not in image.info and image.fp:
        image.fp.seek(PNG_SIGNATURE_BYTES)
        chunks = PngImagePlugin.ChunkStream(image.fp)
        while (chunk := chunks.read())[0] != b"IEND":
            kind, start, length = chunk
            if kind in (b"eXIf", b"tEXt", b"zTXt", b"iTXt") and start > image.tile[0].offset:
                return image.getexif()
            image.fp.seek(start + length + 4)
    return Image.Image.getexif(image)


def exif_space(image: Image.Image) -> spaces.ColourSpace:
    """Return Adobe RGB for a camera's JPEG that says so in its EXIF alone, and otherwise no space."""
    if image.format not in ("JPEG", "MPO") or image.mode != "RGB" or image.info.get("icc_profile"):
        return spaces.UNNAMED
    exif = image.getexif()
    details = exif.get_ifd(IFD.Exif)
    index = exif.get_ifd(IFD.Interop).get(Interop.InteropIndex) if IFD.Interop in details else None
    named = details.get(Base.ColorSpace)
    # An editor that converts a photo to sRGB sets ColorSpace, but may leave the index as it was.
    is_adobe = named == EXIF_ADOBE_RGB or (index == "R03" and named != EXIF_SRGB)
    return spaces.built_in("adobergb") if is_adobe else spaces.UNNAMED


def colour_codes(image: Image.Image, path: Path) -> tuple[int, int] | None:
    """Return the transfer and primaries in a HEIF's or AVIF's `nclx` tag, or None if they need no conversion."""
    if image.format == "AVIF":
        from .movie import read_colour_codes  # Pillow does not report an AVIF's tag, and FFmpeg is slow to load.

        transfer, primaries = read_colour_codes(path)
    elif nclx := image.info.get("nclx_profile"):
        transfer, primaries = nclx["transfer_characteristics"], nclx["color_primaries"]
    else:
        return None
    is_wide = primaries in (hdr.REC2020, hdr.P3) and not image.info.get("icc_profile")
    return (transfer, primaries) if is_wide or transfer in hdr.HDR_DISPLAYS else None


def pixel_aspect(image: Image.Image) -> float:
    """Return a stored pixel's width over its height, or 0 if the file does not give it.

    A TIFF gives its densities. A JPEG or PNG cut from anamorphic footage has two numbers without a unit. The standards
    make those densities too, but FFmpeg writes the pixel's sides instead, and so does OpenImageIO in a JPEG.
    """
    if image.format == "TIFF":
        height, width = image.info.get("dpi") or image.info.get("resolution") or (1, 1)
    elif image.info.get("jfif_unit") == 0:
        width, height = image.info["jfif_density"]
    else:
        pair = image.info.get("aspect", (1, 1))
        width, height = pair[::-1] if pair[0] == OIIO_PNG_DENSITY else pair
    return float(width) / float(height) if float(height) else 0.0
