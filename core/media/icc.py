"""Converting any colour model that Pillow opens to 8-bit sRGB, through its ICC profile."""

from functools import lru_cache
from io import BytesIO

import numpy as np
from PIL import Image, ImageCms

from ..geometry.arrays import Array

PROFILE_SPACES = {"RGB": "RGB ", "L": "GRAY", "CMYK": "CMYK"}
"""ICC's name for the colour model of each of Pillow's modes."""
TEST_COLOURS = np.mgrid[:256:15, :256:15, :256:15].T.reshape(1, -1, 3).astype(np.uint8)
SRGB_TOLERANCE = 1
"""A profile that moves no test colour by more than this many levels is sRGB's, whatever it is called."""


def to_rgb(image: Image.Image, use_profile: bool = True) -> Image.Image:
    """Return an RGB image, converted to sRGB if it has an ICC profile. Wholly transparent pixels turn black."""
    colour = _without_alpha(image)
    if use_profile and (transform := _transform(image.info.get("icc_profile"), colour.mode)):
        colour = transform.apply(colour)
    return colour if colour.mode == "RGB" else colour.convert("RGB")


def rgb_profile(image: Image.Image) -> bytes | None:
    """Return the ICC profile of an RGB image, if that changes its colours."""
    embedded = image.info.get("icc_profile")
    return embedded if image.mode in ("RGB", "RGBA", "P") and _transform(embedded, "RGB") else None


def from_srgb(pixels: Array, profile: bytes | None) -> Array:
    """Return 8-bit sRGB (n, 3) in the colour space of an RGB profile, or as it is without one."""
    if not profile:
        return pixels
    transform = ImageCms.buildTransform(ImageCms.createProfile("sRGB"), BytesIO(profile), "RGB", "RGB")
    return np.asarray(transform.apply(Image.fromarray(pixels[None])))[0]


def needs_profile(image: Image.Image) -> bool:
    """Return whether the image has an ICC profile that changes its colours."""
    return any(_transform(image.info.get("icc_profile"), mode) for mode in PROFILE_SPACES)


@lru_cache(maxsize=16)
def _transform(embedded: bytes | None, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Return the conversion from a profile to sRGB, or None if the profile is absent, sRGB's or for another mode."""
    if not embedded:
        return None
    profile = ImageCms.ImageCmsProfile(BytesIO(embedded))
    # Converters often leave a colour photo's profile on its grey or CMYK copy.
    if profile.profile.xcolor_space != PROFILE_SPACES[mode]:
        return None
    transform = ImageCms.buildTransform(profile, ImageCms.createProfile("sRGB"), mode, "RGB")
    if mode != "RGB":
        return transform
    moved = np.asarray(transform.apply(Image.fromarray(TEST_COLOURS)), int) - TEST_COLOURS
    return transform if np.abs(moved).max() > SRGB_TOLERANCE else None


def _without_alpha(image: Image.Image) -> Image.Image:
    """Return the picture in one of the modes of PROFILE_SPACES."""
    image.load()
    if image.mode.startswith("I"):  # Pillow's own conversion would clip 16-bit grey.
        return Image.fromarray((np.asarray(image).clip(0, 0xFFFF) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        pixels = np.asarray(image.convert("RGBA"))
        shown = Image.fromarray(pixels[..., :3] * (pixels[..., 3:] > 0))
        return shown.convert("L") if image.mode == "LA" else shown
    return image if image.mode in PROFILE_SPACES else image.convert("RGB")
