"""Reading an HDRI."""

from pathlib import Path

import cv2
import numpy as np

from ..errors import InputError
from ..geometry.arrays import Array
from .photo import read_linear

WIDEST_PX = 512
"""No tooth mirrors finer detail than a map of this width has."""


def read_environment(path: Path | str) -> Array:
    """Return a latitude-longitude picture, such as an EXR or a Radiance file, as a small map of linear light."""
    try:
        return checked_environment(read_linear(Path(path)))
    except InputError as error:
        raise error.in_file(path) from None


def checked_environment(light: Array) -> Array:
    """Return a map (h, 2h, 3) as float32 light of at most WIDEST_PX, or raise InputError if it is not one."""
    light = np.asarray(light, np.float32)
    if light.shape[2:] != (3,) or abs(light.shape[1] - 2 * len(light)) > 1 or not np.isfinite(light).all():
        raise InputError("not a latitude-longitude map", "give a colour picture that is twice as wide as it is high")
    if not (light > 0).any():
        raise InputError("the map is black", "give one with light in it")
    width = min(light.shape[1], WIDEST_PX)
    return np.maximum(cv2.resize(light, (width, max(width // 2, 1)), interpolation=cv2.INTER_AREA), 0)
