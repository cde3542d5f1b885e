"""The photo or frame that is being corrected."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from bpy.types import Collection, Scene
from numpy.typing import ArrayLike

from ..core.detect.matte import Matte
from ..core.errors import InputError
from ..core.fit.by_hand import is_vouched
from ..core.geometry.arrays import Array
from ..core.geometry.cameras import intrinsics, pixel_rays, project
from ..core.geometry.transforms import apply
from ..core.model.corrections import Pin, Pixel, ViewHints, is_frame
from ..core.model.footage import frame_name
from ..core.model.mouth import View
from ..core.render.tracing import FittedTracing, Tracing, fitted_tracing, point_under, seen_at, traced
from ..core.render.visibility import MouthCaster
from ..core.result.reconstruction import Reconstruction
from . import marks, stored
from .cameras import PHOTO_SIZE
from .plates import slip

_casters: dict[object, MouthCaster] = {}
_tracings: dict[object, tuple[Tracing | None, FittedTracing]] = {}
"""Each holds the last one made."""


@dataclass(frozen=True, eq=False)
class Picture:
    """A view of the mouth's `result`; or a photo that has no camera yet, and then no result."""

    view: View
    marked: ViewHints
    mouth: Collection | None = None
    result: Reconstruction | None = None
    is_frame: bool = False

    @property
    def matte(self) -> Matte | None:
        return self.result.mattes.get(self.view.name) if self.result and not self.is_frame else None

    @property
    def K(self) -> Array:
        return self.view.camera.K if self.view.camera else intrinsics(self.view.size[0], self.view.size)

    @property
    def distortion(self) -> Array:
        return self.view.camera.distortion if self.view.camera else np.zeros(5)

    def on_plane(self, pixels: Array) -> Array:
        """Where the rays of these pixels (..., 2) are at a depth of 1."""
        rays = pixel_rays(self.K, self.distortion, pixels)
        return rays[..., :2] / rays[..., 2:]

    def pixel_at(self, on_plane: Array) -> Array:
        return project(self.K, self.distortion, np.r_[on_plane, 1])

    def pinned_points(self) -> Array:
        """(n, 2): where each pin's point is. A pin on a tooth that is gone has none, and stands for itself."""
        points = np.array([pin.pixel for pin in self.marked.pins]).reshape(-1, 2)
        for i, pin in enumerate(self.marked.pins):
            if self.result and self.view.camera and pin.tooth in self.result.mouth.teeth:
                points[i] = self.pixel_of(pin.tooth, pin.vertex)
        return points

    def pixel_of(self, tooth: int, vertex: int) -> Array:
        assert self.result and self.view.camera
        return seen_at(self.result.mouth.tooth_vertices, self.view.camera, np.array([tooth]), np.array([vertex]))[0]

    def outlines(self) -> tuple[Tracing | None, FittedTracing | None]:
        """The detected and the fitted ones. What is in view is worked out anew only once a drag has ended."""
        if not (self.result and self.view.camera):
            return None, None
        if (key := (self._version(), self.view.name)) not in _tracings:
            found = self.matte if self.matte and not is_vouched(self.matte) else None
            _tracings.clear()
            _tracings[key] = (
                traced(found) if found else None,
                fitted_tracing(self.result.mouth, self._caster(), self.view, found),
            )
        detected, fitted = _tracings[key]
        return detected, fitted.moved(self.result.mouth.tooth_vertices, self.view.camera)

    def point_at(self, pixel: Array, reach_px: float) -> tuple[int, int] | None:
        """A tooth and its vertex: on a fitted outline within reach, or else under the pixel."""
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
        """The field of `ViewHints` that has a mark here, and which of its marks that is."""
        for kind in ("pins", "numbers"):
            if (index := _nearest([each.pixel for each in getattr(self.marked, kind)], pixel, reach_px)) is not None:
                return kind, index
        for index, mask in enumerate(self.marked.masks):
            if cv2.pointPolygonTest(np.array(mask, np.float32), tuple(pixel), True) > -reach_px:
                return "masks", index
        edges = np.array(box_corners(self.marked.box), np.float32) if self.marked.box else None
        return (
            ("box", 0)
            if edges is not None and abs(cv2.pointPolygonTest(edges, tuple(pixel), True)) < reach_px
            else None
        )

    def detected_at(self, pixel: Array) -> int:
        """The matte's label, or 0 outside it."""
        if matte := self.matte:
            x, y = np.rint(apply(np.linalg.inv(matte.photo_from_matte), pixel)).astype(int)
            if 0 <= x < matte.labels.shape[1] and 0 <= y < matte.labels.shape[0]:
                return int(matte.labels[y, x])
        return 0

    def _version(self) -> object:
        assert self.mouth and self.result
        return self.mouth.session_uid, self.mouth.cuspid.revision, *self.result.mouth.teeth

    def _caster(self) -> MouthCaster:
        assert self.result
        if (key := self._version()) not in _casters:
            _casters.clear()
            _casters[key] = MouthCaster(self.result.mouth)
        return _casters[key]


def box_corners(box: ArrayLike) -> list[Array]:
    (left, top), (right, bottom) = np.array(box)
    return list(np.array([[left, top], [right, top], [right, bottom], [left, bottom]]))


def _nearest(points: list[Pixel], pixel: Array, reach_px: float) -> int | None:
    distances = np.linalg.norm(np.reshape(points, (-1, 2)) - pixel, axis=1)
    return int(distances.argmin()) if distances.min(initial=np.inf) < reach_px else None


def picture_of(scene: Scene, name: str) -> Picture:
    mouth, marked, photo = scene.cuspid.mouth, marks.marks_of(scene, name), marks.photo_row(scene, name)
    result = stored.read(mouth) if mouth else None
    if not photo:
        if not (result and result.track and is_frame(name) and int(name) in result.track.moments):
            raise InputError(f"frame {name} has not been tracked", "track it first")
        return Picture(result.track.view(int(name)), marked, mouth, result, is_frame=True)
    if result and (view := next((view for view in result.fitted_views if view.name == photo.view), None)):
        return Picture(view, marked, mouth, result)
    return Picture(View(name, photo.path, (0, 0)), marked)


def shown(scene: Scene) -> Picture | None:
    """What the viewport is showing for correction."""
    settings = scene.cuspid
    try:
        if settings.showing == "FOOTAGE" and settings.footage.clip:
            return picture_of(scene, frame_name(scene.frame_current - slip(settings.footage.clip)))
        if settings.showing == "PHOTO" and settings.viewer and settings.chosen_photo:
            picture = picture_of(scene, name_of_chosen(scene))
            return replace(picture, view=replace(picture.view, size=tuple(settings.viewer[PHOTO_SIZE])))
    except InputError:
        pass
    return None


def name_of_chosen(scene: Scene) -> str:
    chosen = scene.cuspid.chosen_photo
    if not chosen:
        raise InputError("the list has no photo", "add one first")
    named = () if chosen.view else marks.named_photos(scene.cuspid).items()
    return str(chosen.view or next((name for name, photo in named if photo == chosen), ""))
