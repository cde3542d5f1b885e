"""Where a mouth is in a picture, and upright crops of it."""

from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from ..geometry.arrays import Array
from ..geometry.transforms import apply
from ..model.numbers import is_left, partner, place_of, row_of

WIDTH_PER_HEIGHT = 1.3
"""A box taller than this, such as a whole arch, is framed by its height."""
MIN_SPAN_TEETH = 6.0
"""A profile shows only three teeth. Framing it this many teeth wide keeps the lips in sight."""
FINEST = 6
"""A crop is sampled at most this many times along each side of a pixel. For more, the picture is shrunk first."""


@dataclass(frozen=True, eq=False)
class Box:
    """The teeth's `centre` and `size` (width, height) in pixels, with the width `roll` radians clockwise of x.

    `tooth_px` is the square root of the largest tooth's area, where that is known.
    """

    centre: Array
    size: Array
    roll: float
    tooth_px: float = 0.0

    @property
    def span_px(self) -> float:
        """The length by which crops are scaled."""
        return float(max(self.size[0], WIDTH_PER_HEIGHT * self.size[1], MIN_SPAN_TEETH * self.tooth_px))

    def turned_over(self) -> "Box":
        return replace(self, roll=self.roll + np.pi)

    def picture_from_crop(self, span_px: float, size: tuple[int, int]) -> Array:
        """Return the 3x3 matrix of a centred, upright crop of `size` in which the box's span is `span_px` long."""
        matrix = np.eye(3)
        matrix[:2, :2] = _rotation(self.roll) * self.span_px / span_px
        matrix[:2, 2] = self.centre - matrix[:2, :2] @ (np.array(size) - 1) / 2
        return matrix


def box_around(points: Array, roll: float, tooth_px: float = 0.0) -> Box:
    """Return the smallest box of this roll that holds the points (n, 2)."""
    upright = points @ _rotation(roll)
    low, high = upright.min(axis=0), upright.max(axis=0)
    return Box(_rotation(roll) @ (low + high) / 2, high - low, roll, tooth_px)


def box_of_teeth(outlines: dict[int, Array]) -> Box:
    """Return the box round float32 outlines (n, 2) by FDI number, with the person's left on its right.

    Lines from right teeth to their partners give the roll, or the run of each row where no pair shows. Keys above the
    FDI numbers add to the extent only.
    """
    centres = {fdi: outline.mean(axis=0) for fdi, outline in outlines.items() if fdi < 50}
    position = {fdi: place_of(fdi) * (1 if is_left(fdi) else -1) for fdi in centres}
    across = np.zeros(2)
    for a, b in product(centres, centres):
        if row_of(a) == row_of(b) and position[a] < position[b]:
            across += (centres[b] - centres[a]) * (1 if b == partner(a) else 0.001)
    tooth_px = max(1.0, *(cv2.contourArea(outline) for outline in outlines.values())) ** 0.5
    return box_around(np.vstack(list(outlines.values())), float(np.arctan2(across[1], across[0])), tooth_px)


def _rotation(roll: float) -> Array:
    return np.array([[np.cos(roll), -np.sin(roll)], [np.sin(roll), np.cos(roll)]])


def size_of(pixels: Array) -> tuple[int, int]:
    """Return the width and height, in OpenCV's order."""
    return pixels.shape[1], pixels.shape[0]


def scale_of(matrix: Array) -> float:
    return float(np.sqrt(abs(np.linalg.det(matrix[:2, :2]))))


def zoom(factor: float) -> Array:
    """Return the 3x3 matrix that takes pixel centres to those of the same picture `factor` times as large."""
    return np.array([[factor, 0, (factor - 1) / 2], [0, factor, (factor - 1) / 2], [0, 0, 1]])


def crop(pixels: Array, picture_from_crop: Array, size: tuple[int, int]) -> Array:
    """Resample a crop without aliasing. It is black outside the picture, and its cost follows its area there."""
    finer = int(np.ceil(scale_of(picture_from_crop) - 0.25)) or 1
    if finer > FINEST:
        part, picture_from_part = _shrunk_part(pixels, picture_from_crop, size, finer // 2)
        return crop(part, np.linalg.solve(picture_from_part, picture_from_crop), size)
    matrix = picture_from_crop @ zoom(1 / finer)
    flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_LINEAR if finer > 1 else cv2.INTER_CUBIC)
    fine = cv2.warpAffine(pixels, matrix[:2], (size[0] * finer, size[1] * finer), flags=flags)
    return cv2.resize(fine, size, interpolation=cv2.INTER_AREA)


def _shrunk_part(pixels: Array, picture_from_crop: Array, size: tuple[int, int], factor: int) -> tuple[Array, Array]:
    """Return what a crop needs of a picture, a whole `factor` smaller, and the 3x3 matrix that takes it back."""
    corners = apply(picture_from_crop, np.array([[-1.0, -1], [-1, size[1]], [size[0], -1], size]))
    start, end = np.clip([corners.min(axis=0) - factor, corners.max(axis=0) + factor], 0, size_of(pixels)).astype(int)
    (x, y), (width, height) = start, (end - start) // factor
    picture_from_part = zoom(factor) + np.outer([x, y, 0], [0, 0, 1])
    if not (width and height):
        return np.zeros_like(pixels[:1, :1]), picture_from_part
    part = pixels[y : y + height * factor, x : x + width * factor]
    return cv2.resize(part, (width, height), interpolation=cv2.INTER_AREA), picture_from_part


def crop_labels(labels: Array, picture_from_crop: Array, size: tuple[int, int], outside: int) -> Array:
    """Resample 8-bit labels by the nearest pixel."""
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_NEAREST
    return cv2.warpAffine(labels, picture_from_crop[:2], size, flags=flags, borderValue=(outside,))
