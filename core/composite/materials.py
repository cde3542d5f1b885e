"""A mouth with its materials, and what those are at any point of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from ..detect.matte import GUM
from ..geometry.arrays import Array
from ..geometry.mesh import Mesh
from ..media.colour import to_linear, to_srgb
from ..model.mouth import Mouth
from ..model.numbers import Row
from ..model.shades import Shift
from ..surface.metal import BRACES, BRACES_ROUGHNESS
from ..surface.textures import Maps, Textures
from .images import sampled_at, to_log

PLAIN_ENAMEL, PLAIN_ROUGHNESS = (0.76, 0.68, 0.54), 0.25
"""Teeth that have no textures have this linear albedo, and this roughness."""
PLAIN_STEEL = Maps(
    *(np.full((1, 1, 3), each, np.uint8) for each in (to_srgb(BRACES), (128, 128, 255))),
    *(np.full((1, 1), each, np.uint8) for each in (255 * BRACES_ROUGHNESS, 255)),
)
FURTHER = {"upper": 19, "lower": 49}
TEXELS_PER_PX_PER_MM = 64
"""An atlas is reduced to this many texels a side for each pixel per mm, so that it does not alias."""


@dataclass(frozen=True, eq=False)
class Material:
    """Values at some points: the log `colour` (n, 3), and the normal's `tilt` (n, 2) along u and v."""

    colour: Array
    metallic: Array
    roughness: Array
    tilt: Array


@dataclass(frozen=True, eq=False)
class Dentition:
    """A mouth and its materials. Any further meshes, of any topology, are teeth 19, 29, 39 or 49.

    `shades` say how far teeth are lighter than they were photographed, which the `textures` already hold.
    `restored` teeth are new ones. By FDI number or GUM, `maps` are used in place of the textures, and `wetness`
    multiplies the gloss.
    """

    mouth: Mouth
    textures: Textures | None = None
    shades: Mapping[int, Shift] = field(default_factory=dict)
    restored: frozenset[int] = frozenset()
    maps: Mapping[int, Maps] = field(default_factory=dict)
    wetness: Mapping[int, float] = field(default_factory=dict)
    _reduced: dict[tuple[Maps, int], tuple[Array, Array]] = field(default_factory=dict, init=False)

    def wearing(self, braces: Mapping[Row, Mesh]) -> "Dentition":
        """Return it with a further mesh of steel on each of these rows."""
        meshes = {FURTHER[row]: mesh for row, mesh in braces.items()}
        maps = {**self.maps, **dict.fromkeys(meshes, PLAIN_STEEL)}
        return replace(self, mouth=Mouth(self.mouth.teeth | meshes, self.mouth.gums), maps=maps)

    def maps_of(self, part: int) -> Maps | None:
        if part in self.maps or not self.textures:
            return self.maps.get(part)
        return self.textures.gums if part == GUM else self.textures.teeth

    def material(self, part: int, uv: Array, px_per_mm: float) -> Material:
        """Return the material of a tooth or the GUM at texture coordinates (n, 2), in a picture of this scale."""
        if not (maps := self.maps_of(part)):
            plain = np.tile(np.r_[to_log(np.array(PLAIN_ENAMEL)), 0, PLAIN_ROUGHNESS, 0, 0], (len(uv), 1)).astype("f4")
            return Material(plain[:, :3], plain[:, 3], plain[:, 4], plain[:, 5:])
        size = 2 ** round(np.log2(TEXELS_PER_PX_PER_MM * px_per_mm))
        if (maps, size) not in self._reduced:
            self._reduced[maps, size] = _reduced(maps, size)
        colour, rest = (sample_atlas(atlas, uv) for atlas in self._reduced[maps, size])
        return Material(colour, rest[:, 0], rest[:, 1], 2 * rest[:, 2:] - 1)


def sample_atlas(atlas: Array, uv: Array) -> Array:
    """Sample a square picture at texture coordinates (..., 2)."""
    at = (uv.reshape(-1, 2) * [1, -1] + [0, 1]) * len(atlas) - 0.5
    return sampled_at(atlas, at).reshape(*uv.shape[:-1], *atlas.shape[2:])


def _reduced(maps: Maps, size: int) -> tuple[Array, Array]:
    def small(picture: Array) -> Array:
        return cv2.resize(picture, (size, size), interpolation=cv2.INTER_AREA)

    metallic = np.zeros_like(maps.roughness) if maps.metallic is None else maps.metallic
    data = [small(each) / np.float32(np.iinfo(each.dtype).max) for each in (metallic, maps.roughness, maps.normal)]
    return to_log(to_linear(small(maps.colour))), np.ascontiguousarray(np.dstack(data)[..., :4])
