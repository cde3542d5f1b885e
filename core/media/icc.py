"""Every colour model that Pillow opens, as 8-bit sRGB."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageCms

PROFILE_SPACES = {"RGB": "RGB ", "L": "GRAY", "CMYK": "CMYK"}


def in_srgb(image: Image.Image, use_profile: bool = True) -> Image.Image:
    """An RGB image, through its ICC profile if it has one. Wholly transparent pixels turn black."""
    colour, profile = _without_alpha(image), profile_of(image)
    # Converters often leave a colour photo's profile on its grey or CMYK copy.
    if use_profile and profile and profile.profile.xcolor_space == PROFILE_SPACES[colour.mode]:
        colour = ImageCms.buildTransform(profile, ImageCms.createProfile("sRGB"), colour.mode, "RGB").apply(colour)
    return colour if colour.mode == "RGB" else colour.convert("RGB")


def profile_of(image: Image.Image) -> ImageCms.ImageCmsProfile | None:
    """Its ICC profile, unless that is sRGB's."""
    profile = ImageCms.ImageCmsProfile(BytesIO(embedded)) if (embedded := image.info.get("icc_profile")) else None
    return None if not profile or (profile.profile.profile_description or "").startswith("sRGB") else profile


def _without_alpha(image: Image.Image) -> Image.Image:
    """The picture in one of the modes of PROFILE_SPACES."""
    image.load()
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow's own conversion would clip.
        return Image.fromarray((np.asarray(image).clip(0, 0xFFFF) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        pixels = np.asarray(image.convert("RGBA"))
        shown = Image.fromarray(pixels[..., :3] * (pixels[..., 3:] > 0))
        return shown.convert("L") if image.mode == "LA" else shown
    return image if image.mode in PROFILE_SPACES else image.convert("RGB")
