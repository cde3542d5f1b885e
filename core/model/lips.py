"""The lips in one frame of footage, as the plate shows them. Nothing in them depends on which teeth are behind."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.arrays import Array

STATE = "state/lips.npz"

AROUND = 64
TURNS = np.arange(AROUND) * 2 * np.pi / AROUND
RINGS = np.array([0, 0.02, 0.055, 0.11, 0.19, 0.29, 0.41, 0.54, 0.68, 0.83, 1])
"""The surface is rings of AROUND points, each this far from the inner lip line to its rim on the cheeks."""


@dataclass(frozen=True, eq=False)
class Lips:
    """`png` holds how much of the mouth's inside shows, from the plate's pixel `corner` on, at every `step` pixels.

    `line` (AROUND, 2) is the inner lip line in the plate: from the picture's right, over the upper lip and back.
    `relief_mm` (RINGS, AROUND) is how much farther from the camera the surface is than a usual face. If `held`, the
    face moved too little to tell, and it is that of the nearest frame on which it did.
    """

    png: bytes
    corner: tuple[int, int]
    step: int
    line: Array
    relief_mm: Array
    held: bool

    def window(self, size: tuple[int, int]) -> tuple[tuple[int, int], Array]:
        """Return the first pixel (x, y) and the pixels of the part of `opening` outside which it is 0."""
        patch = cv2.imdecode(np.frombuffer(self.png, np.uint8), cv2.IMREAD_GRAYSCALE)
        patch = cv2.resize(patch, None, fx=self.step, fy=self.step)
        return self.corner, patch[: size[1] - self.corner[1], : size[0] - self.corner[0]]

    def opening(self, size: tuple[int, int]) -> Array:
        """Return a picture of the plate's `size` that is 255 where the inside of the mouth shows, and else 0."""
        (x, y), patch = self.window(size)
        whole = np.zeros(size[::-1], np.uint8)
        whole[y : y + patch.shape[0], x : x + patch.shape[1]] = patch
        return whole


def summary(lips: Mapping[int, Lips]) -> list[str]:
    held = sum(each.held for each in lips.values())
    return [f"Lips on {len(lips)} frames: the relief is held on {held}, where the face barely moves"] if lips else []


def pack_lips(lips: Mapping[int, Lips]) -> dict[str, Array]:
    """Return lips by frame as the arrays of the STATE file."""
    frames = lips.values()
    return {
        "places": np.array([(n, *each.corner, each.step, each.held, len(each.png)) for n, each in lips.items()]),
        "pngs": np.frombuffer(b"".join(each.png for each in frames), np.uint8),
        "lines": np.array([each.line for each in frames], np.float32),
        "reliefs": np.array([each.relief_mm for each in frames], np.float16),
    }


def unpack_lips(stored: Mapping[str, Array], size: tuple[int, int]) -> dict[int, Lips]:
    """Return the lips that `packed` stored. Raises ValueError if they cannot be of a plate of this size."""
    places = stored["places"].reshape(-1, 6)
    if not ((places[:, 1:4] >= [0, 0, 1]) & (places[:, 1:4] < [*size, max(size)])).all():
        raise ValueError("a patch starts on the plate")
    pngs = np.split(stored["pngs"], np.cumsum(places[:-1, -1]))
    lines = np.asarray_chkfinite(stored["lines"]).reshape(-1, AROUND, 2)
    reliefs = np.asarray_chkfinite(stored["reliefs"]).reshape(-1, len(RINGS), AROUND)
    return {
        frame: Lips(png.tobytes(), (x, y), step, line, relief, bool(held))
        for (frame, x, y, step, held, _), png, line, relief in zip(places.tolist(), pngs, lines, reliefs, strict=True)
    }
