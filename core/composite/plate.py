"""What one picture shows of a mouth. Nothing in it depends on the teeth that are to be put in."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..detect.matte import COVER, UNKNOWN
from ..geometry.arrays import Array, unit
from ..geometry.cameras import Camera
from ..geometry.transforms import apply
from ..model.numbers import Row
from .gloss import Lamp
from .images import Box, spread
from .light import Light
from .surfaces import GBuffer
from .window import Window

FRONT = np.array([0.0, -20.0, 0.0])
"""This point of the mouth's frame lies between the incisors."""
MARGIN_MM = 9.0
"""A window reaches this far beyond the lips' opening, which leaves room for a fang and its shadow."""
BEHIND_LIPS_MM = 1.5
"""Meshes are rendered this far beyond the opening."""
MISFIT_MM = 2.0
"""A tooth in the picture may be this far from its mesh."""


@dataclass(frozen=True, eq=False)
class Plate:
    """The part of a picture of `size` that holds the mouth. `linear` is its own pixels; all else is in the `window`.

    The window's labels are what the picture shows, and the `gbuffer` is the meshes that were fitted to it. From 0 to 1,
    `showing` is the share of a pixel that lips do not hide, `clear` that which no holdout hides, and `enamel` that
    which is a tooth. The `parting` is the opening, or the line where shut lips meet. `shown` is how sure, from 0 to 1,
    it is that each row is in view. `dark` and `gum` are small pictures of the log colour that the mouth's inside and
    the gum have, or would have. Blur is a Gaussian of `focus_px` of the picture's pixels, and `shutter` times each
    row's `motion` in a frame. `grain` is a covariance. An 8-bit picture `clips` at 1.
    """

    number: int
    size: tuple[int, int]
    camera: Camera
    linear: Array
    window: Window
    gbuffer: GBuffer
    showing: Array
    clear: Array
    enamel: Array
    parting: Array
    shown: Mapping[Row, float]
    dark: Array
    gum: Array
    light: Light
    lamp: Lamp
    focus_px: float
    shutter: float
    motion: Mapping[Row, Array]
    grain: Array
    clips: bool

    @property
    def scale(self) -> float:
        """The window's pixels per pixel of the picture."""
        return float(self.window.from_picture[0, 0])

    @property
    def rows(self) -> list[Row]:
        """The rows to render. The pose of one that does not show is a guess, and may even block the lens."""
        return [row for row, sure in self.shown.items() if sure > 0]

    @property
    def down(self) -> Array:
        """The unit direction (x, y) in the picture from the upper lip to the lower."""
        return unit(np.diff(front_of(self.camera, "upper", np.array([[0, 0, 1.0], [0, 0, 0]])), axis=0)[0])

    @property
    def blur_px(self) -> float:
        """The focus's blur in the window's pixels."""
        return self.focus_px * self.scale

    def to_window(self, row: Row, points: Array) -> Array:
        """Return the window's pixels (..., 2) of points in a row's frame."""
        in_camera = apply(self.camera.camera_from_row[row].astype(np.float32), points)
        return apply(self.window.from_picture, self.camera.project(in_camera)).astype(np.float32)

    def to_picture(self, picture: Array) -> Array:
        """Resample a picture of the window to the picture's own pixels."""
        how = cv2.INTER_AREA if self.scale > 1 else cv2.INTER_LINEAR
        return cv2.resize(np.asarray(picture, np.float32), self.linear.shape[1::-1], interpolation=how)

    def part(self, box: Box) -> tuple["Plate", Box, Box]:
        """Return the plate of about this box of its window, with the box that it has in the window and in `linear`."""
        window, step = self.window, max(round(self.scale), 1)
        ends = np.array(
            [[box[1].start, box[0].start], np.minimum([box[1].stop, box[0].stop], window.labels.shape[::-1])]
        )
        ends = np.array([ends[0] // step, -(-ends[1] // step)]) * step
        own = np.rint(ends / self.scale).astype(int)
        fine, coarse = (np.s_[top:bottom, left:right] for (left, top), (right, bottom) in (ends, own))
        corner, end = window.corner + own
        window = Window(corner, end, window.px_per_mm, window.linear[fine], window.labels[fine].copy())
        pictures = {name: getattr(self, name)[fine].copy() for name in ("showing", "clear", "enamel", "parting")}
        pictures |= {name: self.enlarged(getattr(self, name))[fine] for name in ("dark", "gum")}
        return (
            replace(self, linear=self.linear[coarse], window=window, gbuffer=self.gbuffer[fine], **pictures),
            fine,
            coarse,
        )

    def enlarged(self, small: Array) -> Array:
        return cv2.resize(small, self.showing.shape[::-1])


def px_per_mm_of(camera: Camera) -> float:
    return float(camera.K[0, 0] / max(apply(camera.camera_from_row["upper"], FRONT)[2], 1))


def front_of(camera: Camera, row: Row, offsets: Array | float = 0.0) -> Array:
    """Return the pixels of the points at these offsets from FRONT."""
    return camera.project(apply(camera.camera_from_row[row], FRONT + offsets))


def within_reach(window: Window) -> Array:
    """Return where meshes need rendering."""
    return window.mm_from(window.labels != COVER) < BEHIND_LIPS_MM


def numbered(window: Window, enamel: Array, gbuffer: GBuffer) -> Array:
    """Return the window's labels, with this enamel under the number of the nearest mesh, or UNKNOWN if none is near."""
    labels, meshes = window.labels.copy(), gbuffer.is_tooth
    labels[enamel] = UNKNOWN
    if meshes.any():
        near = enamel & (window.mm_from(meshes) < MISFIT_MM)
        labels[near] = spread(gbuffer.labels[meshes], meshes)[near]
    return labels
