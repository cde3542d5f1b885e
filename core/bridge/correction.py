"""What the add-on needs to correct a fit in a photo or a frame, and to recognise a tracked clip."""

from collections.abc import Hashable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ..design.traits import mode_names
from ..detect.matte import UNKNOWN, Matte
from ..fit.constraints.placement import is_from_pins
from ..geometry.arrays import Array
from ..geometry.cameras import Camera
from ..geometry.transforms import apply
from ..jobs import correct
from ..model.corrections import Numbering, Pin, Pixel, ViewHints
from ..model.mouth import View
from ..model.numbers import TEETH, place_of, row_of
from ..render.labels import teeth_box
from ..render.tracing import FittedTracing, Tracing, fitted_tracing, point_under, trace_outlines, vertex_pixels
from ..render.visibility import MouthCaster, rows_shown
from ..result.clip import check_clip, is_same_clip
from ..result.reconstruction import Reconstruction
from ..surface.following import GumFollower

_casters: dict[Hashable, MouthCaster] = {}
_tracings: dict[Hashable, tuple[Tracing | None, FittedTracing]] = {}
"""Each of these caches holds only its latest entry."""


@dataclass(frozen=True, eq=False)
class Picture:
    """A photo or a frame with its marks. It has no `result` until it has a camera.

    `version` changes whenever the result's teeth do, except during a drag.
    """

    view: View
    marked: ViewHints
    result: Reconstruction | None = None
    version: Hashable = None
    is_frame: bool = False

    @property
    def matte(self) -> Matte | None:
        return self.result.mattes.get(self.view.name) if self.result and not self.is_frame else None

    @property
    def camera(self) -> Camera:
        """The fitted camera, or else a normal lens."""
        return self.view.camera or Camera.pinhole(self.view.size, self.view.size[0])

    def on_plane(self, pixels: Array) -> Array:
        """Return where the rays of these pixels (..., 2) are at a depth of 1."""
        rays = self.camera.rays(pixels)
        return rays[..., :2] / rays[..., 2:]

    def pixel_at(self, on_plane: Array) -> Array:
        return self.camera.project(np.r_[on_plane, 1])

    def pinned_points(self) -> Array:
        """Return the pixel (n, 2) of each pin's point on its tooth, or of the pin itself if the tooth is gone."""
        points = np.array([pin.pixel for pin in self.marked.pins]).reshape(-1, 2)
        for i, pin in enumerate(self.marked.pins):
            if self.result and self.view.camera and pin.tooth in self.result.mouth.teeth:
                points[i] = self.pixel_of(pin.tooth, pin.vertex)
        return points

    def pixel_of(self, tooth: int, vertex: int) -> Array:
        assert self.result and self.view.camera
        return vertex_pixels(self.result.mouth.tooth_vertices, self.view.camera, np.array([tooth]), np.array([vertex]))[
            0
        ]

    def outlines(self) -> tuple[Tracing | None, FittedTracing | None]:
        """Return the detected and the fitted outlines. Visibility is computed again only after a drag has ended."""
        if not (self.result and self.view.camera):
            return None, None
        if (key := (self.version, self.view.name)) not in _tracings:
            matte = self.matte if self.matte and not is_from_pins(self.matte) else None
            _tracings.clear()
            _tracings[key] = (
                trace_outlines(matte) if matte else None,
                fitted_tracing(self.result.mouth, self._caster(), self.view, matte),
            )
        detected, fitted = _tracings[key]
        return detected, fitted.moved(self.result.mouth.tooth_vertices, self.view.camera)

    def teeth_bounds(self) -> tuple[Array, Array]:
        """Return the top left and bottom right of the visible teeth, or else of the whole picture."""
        if self.result and self.view.camera:
            if self.matte and (fitted := self.outlines()[1]) and len(fitted.pixels):
                return fitted.pixels.min(axis=0), fitted.pixels.max(axis=0)
            if self.is_frame or self.marked.box:
                return teeth_box(self.result.mouth, self.view.camera, self.view.size, rows_shown(None))
        return np.zeros(2), np.array(self.view.size)

    def point_at(self, pixel: Array, reach_px: float) -> tuple[int, int] | None:
        """Return a tooth and a vertex of it: on a fitted outline within reach, or else under the pixel."""
        if not (self.result and self.view.camera and (fitted := self.outlines()[1])):
            return None
        under = point_under(self.result.mouth, self._caster(), self.view.camera, pixel, self.matte)
        distances = np.linalg.norm(fitted.pixels - pixel, axis=1)
        if under and (fitted.tooth == under[0]).any():
            distances[fitted.tooth != under[0]] = np.inf
        if distances.min(initial=np.inf) < reach_px:
            return int(fitted.tooth[distances.argmin()]), int(fitted.vertex[distances.argmin()])
        return under

    def nearest_pin(self, pixel: Array, reach_px: float) -> Pin | None:
        index = _nearest([pin.pixel for pin in self.marked.pins], pixel, reach_px)
        return None if index is None else self.marked.pins[index]

    def mark_at(self, pixel: Array, reach_px: float) -> tuple[str, int] | None:
        """Return the field of `ViewHints` that has a mark within reach, and the mark's index in it."""
        for kind in ("pins", "numbers"):
            if (index := _nearest([each.pixel for each in getattr(self.marked, kind)], pixel, reach_px)) is not None:
                return kind, index
        for index, mask in enumerate(self.marked.masks):
            if _depth_inside(mask, pixel) > -reach_px:
                return "masks", index
        if self.marked.box and abs(_depth_inside(box_corners(self.marked.box), pixel)) < reach_px:
            return "box", 0
        return None

    def detected_at(self, pixel: Array) -> int:
        """Return the matte's label at this pixel, or 0 outside the matte."""
        if matte := self.matte:
            x, y = np.rint(apply(np.linalg.inv(matte.photo_from_matte), pixel)).astype(int)
            if 0 <= x < matte.labels.shape[1] and 0 <= y < matte.labels.shape[0]:
                return int(matte.labels[y, x])
        return 0

    def can_number(self, pixel: Array) -> bool:
        return not self.matte or self.detected_at(pixel) >= UNKNOWN

    def other_row_number(self, pixel: Pixel, tooth: int) -> list[Numbering]:
        """Return a number that keeps the other row as it is when the tooth at this pixel is renumbered, if it shows."""
        assert self.matte
        middles = {fdi: loop.mean(axis=0) for fdi, loop in trace_outlines(self.matte).loops().items()}
        there = self.detected_at(np.array(pixel))
        rows = {row_of(tooth), row_of(there if there in TEETH else tooth)}
        others = [fdi for fdi, at in middles.items() if row_of(fdi) not in rows and self.detected_at(at) == fdi]
        return [Numbering(fdi, tuple(middles[fdi].round(2))) for fdi in sorted(others, key=place_of)[:1]]

    def _caster(self) -> MouthCaster:
        assert self.result
        if self.version not in _casters:
            _casters.clear()
            _casters[self.version] = MouthCaster(self.result.mouth)
        return _casters[self.version]


def box_corners(box: ArrayLike) -> list[Array]:
    (left, top), (right, bottom) = np.array(box)
    return list(np.array([[left, top], [right, top], [right, bottom], [left, bottom]]))


def _nearest(points: list[Pixel], pixel: Array, reach_px: float) -> int | None:
    distances = np.linalg.norm(np.reshape(points, (-1, 2)) - pixel, axis=1)
    return int(distances.argmin()) if distances.min(initial=np.inf) < reach_px else None


def _depth_inside(polygon: ArrayLike, pixel: Array) -> float:
    return cv2.pointPolygonTest(np.array(polygon, np.float32), tuple(pixel), True)
