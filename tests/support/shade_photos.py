"""A photo in which the centrals have a known shade, with a shade tab and a grey card drawn into it."""

from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

from cuspid.design.present import tab_colour
from cuspid.detect.matte import COVER, UNKNOWN
from cuspid.geometry.cameras import pixel_grid
from cuspid.media.colour import to_linear, to_srgb
from cuspid.media.photo import open_photo

TAB_AT, CARD_AT = (120, 110), (300, 110)
LAMPS = {"white": (1, 1, 1), "warm": (1.05, 0.85, 0.6), "cool and dim": (0.45, 0.55, 0.7), "green": (0.8, 0.95, 0.75)}
TAB = {"reference": "A2", "photo": "front", "at": "{},{}".format(*TAB_AT)}
CARD = {"reference": "grey card", "photo": "front.jpg", "at": "260,80,340,140"}


def labels_of(result, name="front"):
    """The matte's labels at the photo's size."""
    matte, size = result.mattes[name], result.photos[name].size
    return cv2.warpAffine(matte.labels, matte.photo_from_matte[:2], size, flags=0, borderValue=COVER)


def with_references(result, shade, lamp, folder, contrast=1.0, nearer=1.0):
    """Return the result with only its front photo, taken again under a lamp.

    The camera adds `contrast`, and the references get `nearer` times the teeth's light.
    """
    light, labels = to_linear(result.photos["front"].pixels()), labels_of(result)
    faces = cv2.erode(np.isin(labels, (11, 21)).view(np.uint8), None, iterations=12) > 0
    light[labels > UNKNOWN] *= np.exp(tab_colour(shade)) / np.median(light[faces], axis=0)
    grid = pixel_grid(*labels.shape[::-1])
    across, down = np.moveaxis((grid - TAB_AT) / (45, 60), -1, 0)
    tab = (1 - 0.35 * across**2)[..., None] * np.exp(tab_colour(TAB["reference"]) + down[..., None] * (0, 0.02, 0.08))
    tab += 0.6 * np.exp(-((across - 0.2) ** 2 / 0.004 + down**2 / 0.1))[..., None]
    light = np.where((across**4 + down**4 < 1)[..., None], nearer * tab, light)
    light[(np.abs(grid - CARD_AT) < 55).all(axis=2)] = nearer * 0.18
    light = 0.4 * (light * lamp / 0.4) ** contrast
    Image.fromarray(to_srgb(light)).save(path := folder / "front.jpg", quality=90)
    views = [view for view in result.views if view.name == "front"]
    return replace(result, views=views, photos={"front": open_photo(path)}, mattes={"front": result.mattes["front"]})
