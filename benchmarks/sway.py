"""Footage made from a photo: it sways, with motion blur, a soft lens and grain."""

from dataclasses import dataclass

import cv2
import numpy as np

from cuspid.geometry.arrays import Array
from cuspid.media.colour import to_srgb

SHUTTER, SOFTNESS_PX, GRAIN = 0.5, 0.6, 2.5
"""The shutter is open for this share of a frame, and the grain is in 8-bit levels."""


@dataclass(frozen=True)
class Sway:
    """A photo of `photo_size` in frames of `size`, at this `scale`."""

    photo_size: tuple[int, ...]
    size: tuple[int, ...]
    scale: float

    def frame_from_photo(self, time: float) -> Array:
        centre = (np.array(self.photo_size) - 1) / 2
        matrix = cv2.getRotationMatrix2D(tuple(centre), 1.5 * np.sin((time - 7) / 4), self.scale)
        matrix[:, 2] += np.divide(self.size, 2) - centre + np.array([12, 5]) * np.sin((time - 7) / np.array([4, 3]))
        return matrix

    def filmed(self, photo: Array, frame: int) -> Array:
        """Return a frame of the linear photo, as 8-bit sRGB."""
        soft = cv2.GaussianBlur(photo, (0, 0), SOFTNESS_PX / self.scale)
        matrices = map(self.frame_from_photo, frame + SHUTTER * np.linspace(-0.5, 0.5, 7))
        how = {"flags": cv2.INTER_CUBIC, "borderMode": cv2.BORDER_REPLICATE}
        pixels = to_srgb(np.mean([cv2.warpAffine(soft, matrix, self.size, **how) for matrix in matrices], axis=0))
        grain = np.random.default_rng(frame).normal(0, GRAIN, (*pixels.shape[:2], 4))
        return (pixels + 0.9 * grain[..., :1] + 0.45 * grain[..., 1:]).round().clip(0, 255).astype(np.uint8)
