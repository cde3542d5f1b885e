"""New teeth in a mouth, and what one window of a picture shows of them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..detect.matte import COVER, GUM, OPEN, UNKNOWN, Matte
from ..geometry.arrays import Array
from ..geometry.cameras import Camera
from ..geometry.transforms import apply
from ..model import template
from ..model.mouth import Mouth
from ..model.numbers import row_of
from ..render.visibility import rows_shown
from .images import filled
from .light import Albedo
from .surfaces import GBuffer, Surfaces
from .window import Window, window_on

MARGIN_MM = 4.0
BEHIND_MM = 4.5
"""Gum this far behind the new teeth lies in the dark of the mouth."""
LEVEL_MM = 0.4
"""A neighbour that the picture shows keeps its pixels unless the new tooth is this far in front of it."""


@dataclass(frozen=True, eq=False)
class Replacement:
    """The `new` teeth of a mouth, to be shown in place of whatever pictures have under their numbers.

    `shades` are the steps by which teeth are made lighter than their neighbours suggest.
    """

    mouth: Mouth
    new: frozenset[int]
    albedo: Albedo
    shades: Mapping[int, float]

    @cached_property
    def staying(self) -> Surfaces:
        return Surfaces(Mouth({f: t for f, t in self.mouth.teeth.items() if f not in self.new}, self.mouth.gums))

    @cached_property
    def coming(self) -> Surfaces:
        return Surfaces(Mouth({fdi: self.mouth.teeth[fdi] for fdi in sorted(self.new)}, {}))

    def crown(self, fdi: int) -> Array:
        return self.mouth.teeth[fdi].vertices[template.IS_CROWN][::5]

    def in_camera(self, teeth: Collection[int], camera: Camera) -> Array:
        """Return points (n, 3) on these crowns."""
        return np.vstack([apply(camera.camera_from_row[row_of(fdi)], self.crown(fdi)) for fdi in teeth])


@dataclass(frozen=True, eq=False)
class ToothView:
    """One window, and what the camera sees in it of the teeth that are `staying` and of those `coming`.

    The picture says where lips and other teeth are. The meshes only say which of two teeth is the nearer.
    """

    replacement: Replacement
    camera: Camera
    window: Window
    staying: GBuffer
    coming: GBuffer

    @cached_property
    def kept(self) -> list[int]:
        """The staying teeth that the picture shows here."""
        return sorted(set(np.unique(self.window.labels).tolist()) & self.replacement.staying.mouth.teeth.keys())

    @cached_property
    def bare(self) -> Array:
        """Where the new crowns would show, were nothing of the picture's in front."""
        staying, coming = self.staying, self.coming
        bare = coming.hits.found & ~((staying.labels == GUM) & (staying.distance < coming.distance))
        bare[bare] = coming.on(bare, template.IS_CROWN[:, None] * 1.0)[:, 0] > 0.5
        return bare

    @cached_property
    def nearer_teeth(self) -> Array:
        window, nearer = self.window, np.zeros(self.bare.shape, bool)
        beside = set(np.unique(window.labels[window.mm_from(self.bare) < 1]).tolist())
        for fdi in beside - {*self.replacement.new, OPEN, GUM, COVER, UNKNOWN}:
            if (own := self.staying.labels == fdi).any():
                nearer |= (window.labels == fdi) & (depth_of(self.staying, own) < self._new_depth + LEVEL_MM)
        return nearer

    @cached_property
    def visible(self) -> GBuffer:
        """The new teeth that show."""
        shows = self.bare & ~self.nearer_teeth & (self.window.labels != COVER)
        return replace(self.coming, labels=self.coming.labels * shows)

    @cached_property
    def gum(self) -> Array:
        """Where the gum around the new teeth shows."""
        return (self.staying.labels == GUM) & (self.staying.distance < self._new_depth + BEHIND_MM) & ~self.bare

    @cached_property
    def _new_depth(self) -> Array:
        return depth_of(self.coming, self.coming.hits.found)


def tooth_view(
    replacement: Replacement, pixels: Array, matte: Matte, camera: Camera, teeth: Collection[int], px_per_mm: float
) -> ToothView | None:
    """Return the view around these teeth at this scale, or None if they are out of the picture."""
    points = replacement.in_camera(teeth, camera)
    if points[:, 2].min() < 1:
        return None
    own_px_per_mm, flat = scale_at(points, camera), camera.project(points)
    reach = flat.min(axis=0) - MARGIN_MM * own_px_per_mm, flat.max(axis=0) + MARGIN_MM * own_px_per_mm
    corner, end = np.clip(reach, 0, pixels.shape[1::-1]).astype(int)
    if (end - corner).min() < max(4, own_px_per_mm):
        return None
    window = window_on(pixels, matte, corner, end, own_px_per_mm, px_per_mm / own_px_per_mm)
    inside, rows = window.mm_from(window.labels != COVER) < 0.8, rows_shown(matte)
    gbuffers = (surfaces.render(camera, window, rows, inside) for surfaces in (replacement.staying, replacement.coming))
    return ToothView(replacement, camera, window, *gbuffers)


def scale_at(in_camera: Array, camera: Camera) -> float:
    """Return the pixels per mm at the nearer of these points."""
    return float(camera.K[0, 0] / max(np.percentile(in_camera[:, 2], 25), 1))


def depth_of(gbuffer: GBuffer, mask: Array) -> Array:
    """Return the distance to what shows in a mask, spread over the whole window."""
    return filled(np.where(mask, gbuffer.distance, 0)[..., None], mask)[..., 0]
