"""The maps of one atlas that follow from its meshes and its normal map."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from ..geometry.arrays import Array
from .displacement import displacement_mm
from .parts import Part
from .probing import occlusion, thickness_mm
from .raster import Raster, resized


def derived_maps(
    raster: Raster, own: Sequence[Part], mouth: Sequence[Part], normal_map: Array
) -> Iterator[tuple[str, Array]]:
    """Yield each kind and its floats, at the normal map's size. `raster` is of the `own` parts, in their order.

    Only what moves with a part shades it, so that its occlusion is right however the jaw is posed.
    """
    size = len(normal_map)
    yield "displacement", displacement_mm(raster, normal_map)
    yield "thickness", resized(raster.of_vertices(np.concatenate([thickness_mm(p.surface) for p in own])), size)
    lit: dict[Part, Array] = {}
    for row in dict.fromkeys(part.row for part in own):
        shaded = [part for part in own if part.row == row]
        occluders = [part.surface for part in mouth if part.row == row] if row else [part.surface for part in shaded]
        lit |= dict(zip(shaded, occlusion([part.surface for part in shaded], occluders), strict=True))
    yield "occlusion", resized(raster.of_vertices(np.concatenate([lit[part] for part in own])), size)
    if any(part.fdi for part in own):
        numbers = np.repeat([part.fdi for part in own], [len(part.surface.triangles) for part in own])
        ids = numbers.astype(np.float32)[raster.triangle]
        yield "id", cv2.resize(ids, (size, size), interpolation=cv2.INTER_NEAREST_EXACT)
