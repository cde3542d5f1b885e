"""Every stored colour model, as 8-bit sRGB."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageCms

PROFILE_SPACES = {"RGB": "RGB ", "L": "GRAY", "CMYK": "CMYK"}


def to_srgb(image: Image.Image) -> Image.Image:
    """An RGB image, through its ICC profile if it has one. Wholly transparent pixels turn black."""
    colour = _without_alpha(image)
    if embedded := image.info.get("icc_profile"):
        profile = ImageCms.ImageCmsProfile(BytesIO(embedded)).profile
        # Converters often leave a colour photo's profile on its grey or CMYK copy.
        applies = profile.xcolor_space == PROFILE_SPACES[colour.mode]
        if applies and not (profile.profile_description or "").startswith("sRGB"):
            colour = ImageCms.buildTransform(profile, ImageCms.createProfile("sRGB"), colour.mode, "RGB").apply(colour)
    return colour if colour.mode == "RGB" else colour.convert("RGB")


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
