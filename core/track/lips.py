"""What the lips say of the jaw when its teeth do not show."""

import numpy as np
from scipy import ndimage

from ..detect.box import crop, crop_labels
from ..detect.matte import UNKNOWN, Matte
from ..fit.pose import Pose
from ..fit.shape import SLOT, Shape
from ..geometry.arrays import Array
from ..geometry.transforms import apply
from ..model import template
from ..model.jaw import REACH_MM
from .mattes import CROP_PX_PER_MM
from .state import OPENING, Gaussian, about, spreads

EDGE = template.TOP[template.GRID // 2, template.GRID // 2]
STRIP_PX, GAP_MM = 25, 6.0
"""The lips are read down a strip this wide, where their gap starts within this of the upper incisors' edge."""
DARK = 0.62
"""The inside of a mouth has less than this share of the skin's light. A lip in shadow has little more."""
LIPS_MM, EXPOSED_MM = 7.0, 1.5
"""How loosely the lips tell the jaw's opening, and how firmly once its teeth would show where there are none."""


def by_lips(pixels: Array, matte: Matte, pose: Pose, shape: Shape, state: Array) -> Gaussian:
    """Lower teeth that do not show are behind the lower lip, if only just. Behind shut lips the jaw is nearly shut."""
    edges = pose.to_camera(shape.vertices[SLOT[[11, 21, 41, 31]], EDGE], np.arange(4) > 1)
    (x, upper), (_, lower) = apply(np.linalg.inv(matte.photo_from_matte), pose.pixels(edges)).reshape(2, 2, 2).mean(1)
    matte_from_strip = np.array([[1, 0, round(x) - STRIP_PX // 2], [0, 1, 0], [0, 0, 1.0]])
    size = STRIP_PX, len(matte.labels)
    labels = crop_labels(matte.labels, matte_from_strip, size, UNKNOWN)
    light = crop(pixels, matte.photo_from_matte @ matte_from_strip, size).mean(axis=(1, 2))
    # By its darkness, as the network takes a mouth that shows no teeth for no mouth at all.
    skin = light.max(initial=0, where=(labels < UNKNOWN).all(axis=1))
    is_open = (light > 0) & (light < DARK * skin)
    mean, error_mm = state.copy(), LIPS_MM
    mean[OPENING] = 0
    for (rows,) in ndimage.find_objects(ndimage.label(is_open)[0]):
        if abs(rows.start - upper) < GAP_MM * CROP_PX_PER_MM and rows.stop - rows.start > CROP_PX_PER_MM:
            exposed_mm = (rows.stop - lower) / CROP_PX_PER_MM
            mean[OPENING] = max(state[OPENING] + exposed_mm / REACH_MM, 0)
            error_mm = EXPOSED_MM if exposed_mm > 0 else LIPS_MM
    return about(mean, spreads(state, 100, 100, 2, (error_mm, 100, 100)))
