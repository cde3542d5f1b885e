"""Painting on the maps of some teeth, or of the gums. Values have an entry for each texel that is painted."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from ...geometry.arrays import Array
from ...geometry.mesh import Mesh
from ...media.colour import to_linear, to_srgb
from ...model.design import Treatment
from ...model.treatments import KINDS
from ...surface.finishing import multiplied
from ...surface.pattern import normal_map
from ...surface.texels import GRID, Texels, enlarged, texels_of
from ...surface.textures import Maps, Textures
from ..draft import Draft

FINEST = 1024
"""Paint is worked out at up to this size, at which a front tooth has about 14 texels to the mm."""
STEEPEST = 1.5
NEEDS_MAPS = "give a texture size, or start from a result that has textures"


@dataclass(frozen=True, eq=False)
class Brush:
    """The `maps` of some `meshes`, of which only the `chosen` are painted. Each stroke returns a new brush."""

    maps: Maps
    meshes: Mapping[Any, Mesh]
    texels: Texels
    chosen: Array

    def at(self, values: Mapping[Any, Array]) -> Array:
        """Return the values for each vertex of the chosen meshes, at each of their texels."""
        shape = next(iter(values.values())).shape[1:]
        whole = [values.get(key, np.zeros((len(mesh.vertices), *shape))) for key, mesh in self.meshes.items()]
        return enlarged(self.texels.map(np.concatenate(whole)), len(self.chosen))[self.chosen]

    @cached_property
    def position(self) -> Array:
        return enlarged(self.texels.position, len(self.chosen))[self.chosen]

    def usual(self, where: Array) -> Array:
        """Return the median log colour of these texels, or of all if there are none."""
        colours = enlarged(self.maps.colour, len(self.chosen), cv2.INTER_NEAREST)[self.chosen]
        return np.log(np.median(to_linear((colours[where] if where.any() else colours)[::7]), axis=0) + 1e-4)

    def tinted(self, log: Array) -> "Brush":
        """Add a log colour (n, 3), through which the surface's own detail shows."""
        return self._with(colour=multiplied(self.maps.colour, np.exp(self._picture(log))))

    def covered(self, share: Array, log: Array | None = None, **greys: Array | float) -> "Brush":
        """Lay an opaque log colour, and values from 0 to 1 of the grey maps, over this share of each texel."""
        wanted = greys if log is None else {"colour": to_srgb(np.exp(log)) / np.float32(255), **greys}
        old, new, weights = self.maps.pictures, {}, self._picture(share)
        if "metallic" not in old and np.any(greys.get("metallic", 0)):
            old["metallic"] = np.zeros_like(self.maps.roughness)
        for kind in wanted.keys() & old.keys():
            values = np.broadcast_to(wanted[kind], (len(share), *old[kind].shape[2:]))
            paint = self._picture((values.T * share).T * np.iinfo(old[kind].dtype).max)
            new[kind] = _laid(old[kind], paint, weights)
        return self._with(**new)

    def embossed(self, heights_mm: Array, smoothed: Array | None = None) -> "Brush":
        """Add relief to the normal map, which first loses the share `smoothed` of its own."""
        normal, heights = self.maps.normal, self._picture(heights_mm)
        top, size = np.iinfo(normal.dtype).max, len(heights)
        steps = np.dstack([cv2.Sobel(heights, -1, x, 1 - x, ksize=1, scale=x - 0.5) for x in (1, 0)])
        added = (steps * (size / GRID) / enlarged(self.texels.pitch_mm, size)).clip(-STEEPEST, STEEPEST)
        kept = 1 - self._picture(np.zeros_like(heights_mm) if smoothed is None else smoothed)
        added, kept = enlarged(added * self.chosen[..., None], len(normal)), enlarged(kept, len(normal))
        at = np.nonzero((added[..., 0] != 0) | (added[..., 1] != 0) | (kept < 1))
        if not len(at[0]):
            return self
        old = normal[at] * np.float32(2 / top) - 1
        slopes = added[at] - kept[at][:, None] * old[:, :2] / np.maximum(old[:, 2:], 0.1)
        normal = normal.copy()
        normal[at] = normal_map(slopes[:, :1].copy(), slopes[:, 1:].copy(), top > 255)[:, 0]
        return self._with(normal=normal)

    def _picture(self, values: Array) -> Array:
        picture = np.zeros((*self.chosen.shape, *values.shape[1:]), np.float32)
        picture[self.chosen] = values
        return picture

    def _with(self, **pictures: Array) -> "Brush":
        return replace(self, maps=replace(self.maps, **pictures))


def teeth_brush(draft: Draft, teeth: Collection[int]) -> Brush:
    return _brush(_textures(draft).teeth, draft.mouth.teeth, teeth)


def gum_brush(draft: Draft, rows: Collection[str]) -> Brush:
    return _brush(_textures(draft).gums, draft.mouth.gums, rows)


def with_maps(draft: Draft, **brushes: Brush) -> Draft:
    """Return the draft with the maps of its `teeth`, its `gums` or both."""
    return replace(draft, textures=replace(_textures(draft), **{name: each.maps for name, each in brushes.items()}))


def unpainted(draft: Draft, treatment: Treatment) -> Draft:
    """Return a draft that has no maps, with a remark on what that leaves out."""
    return draft.remarking(f"{KINDS[treatment.kind].label} changes only the shape, as there are no textures")


def _textures(draft: Draft) -> Textures:
    assert draft.textures
    return draft.textures


def _brush(maps: Maps, meshes: Mapping[Any, Mesh], keys: Collection[Any]) -> Brush:
    texels = texels_of(list(meshes.values()))
    own = np.array([key in keys for key in meshes])[texels.mesh].view(np.uint8)
    size = int(np.clip(len(maps.colour), GRID, FINEST))
    return Brush(maps, meshes, texels, enlarged(own, size, cv2.INTER_NEAREST_EXACT) > 0)


def _laid(picture: Array, paint: Array, share: Array) -> Array:
    """Return a map under smaller pictures of premultiplied paint and of its share."""
    left = enlarged(1 - share, len(picture))
    under = picture * (left if picture.ndim == 2 else left[..., None])
    return cv2.add(under, enlarged(paint, len(picture)), dtype=cv2.CV_8U if picture.dtype == np.uint8 else cv2.CV_16U)
