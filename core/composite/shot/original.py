"""The teeth that a plate shows, laid out in the texture atlas that all teeth share."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ...geometry.arrays import Array, unit
from ...media.colour import to_linear
from ...model.mouth import Mouth, tooth_mesh
from ...model.numbers import TEETH, in_order
from ...model.prior import load_prior
from ...surface.texels import GRID, texels_of
from ..images import blurred, to_log
from ..light import HEIGHT, Albedo, by_spot
from ..surfaces import Surfaces

PLAIN_ENAMEL = (0.76, 0.68, 0.54)
"""Teeth that have no textures have this linear albedo."""
RESOLVED_PX, RESOLVED_MM, ATLAS_MM = 2.5, 1.2, 50.0
"""Finer patterns in the albedo are guesses. Taken out of the plate, they would leave their negative on new teeth."""
FINE_PX_PER_MM = 5.0
"""From this scale, a plate resolves more than an atlas of half the usual size holds."""


@dataclass(frozen=True, eq=False)
class CrownTexels:
    """The texels on the crowns: their flat `index` in the atlas, their tooth's `fdi`, and their log `albedo`."""

    index: Array
    fdi: Array
    position: Array
    normal: Array
    albedo: Array


class OriginalTeeth:
    """The filmed mouth, with its 8-bit `colour` atlas. `causes` and `owner` say where in the mouth each texel is."""

    def __init__(self, mouth: Mouth, colour: Array, px_per_mm: float) -> None:
        self.mouth, self.surfaces = mouth, Surfaces(mouth)
        self.size = GRID if px_per_mm >= FINE_PX_PER_MM else GRID // 2
        self._log = to_log(self.reduced(to_linear(colour)))
        # A tooth that the person lacks may yet be among the new ones, and need light.
        usual = load_prior().instance(load_prior().mean(), [fdi for fdi in TEETH if fdi not in mouth.teeth])
        teeth = in_order(mouth.teeth | {fdi: tooth_mesh(fdi, vertices) for fdi, vertices in usual.items()})
        texels, step = texels_of(list(teeth.values())), GRID // self.size
        self.owner = np.array(list(teeth), np.uint8)[texels.mesh[::step, ::step]].ravel()
        maps = texels.position, texels.map(texels.normals), texels.map(np.tile(HEIGHT, (len(teeth), 1)))
        position, normal, height = (self.reduced(each).reshape(self.size**2, -1) for each in maps)
        self.causes = by_spot(position, self.owner > 30, height[:, 0])
        inside = self.reduced(texels.inside.astype(np.float32)).ravel() == 1
        index = np.flatnonzero(inside & (height[:, 0] >= 0) & np.isin(self.owner, list(mouth.teeth)))
        resolved_mm = min(RESOLVED_PX / px_per_mm, RESOLVED_MM)
        albedo = blurred(self._log, resolved_mm * self.size / ATLAS_MM).reshape(-1, 3)[index]
        self.spots = CrownTexels(index, self.owner[index], position[index], unit(normal[index]), albedo)

    @cached_property
    def albedo(self) -> Albedo:
        albedo = {}
        for fdi, tooth in self.mouth.teeth.items():
            albedo[fdi] = np.zeros((len(tooth.vertices), 3), np.float32)
            albedo[fdi][tooth.quads] = sample_atlas(self._log, tooth.uv)
        return albedo

    def reduced(self, atlas: Array) -> Array:
        return cv2.resize(atlas, (self.size, self.size), interpolation=cv2.INTER_AREA)


def sample_atlas(atlas: Array, uv: Array) -> Array:
    """Sample a square picture at texture coordinates (h, w, 2)."""
    size = len(atlas)
    at = cv2.transform(np.asarray(uv, np.float32), np.array([[size, 0, -0.5], [0, -size, size - 0.5]]))
    return cv2.remap(atlas, at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
