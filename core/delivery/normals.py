"""Normal maps for levels of detail.

A level keeps the full mouth's atlas, so each texel names a point on both. The full mouth's normal there is only put
into the level's tangent space. No ray is cast, so none can hit a neighbouring tooth, and relief stays on its colour.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from ..geometry.arrays import Array, smoothstep
from ..geometry.surface import joined
from .levels import Reduced
from .raster import Raster, as_16_bits, cross, fractions, inner, rasterise, resized, triangles_at

LEAST_UPRIGHT = 0.3
"""A normal leans no further than this from the level's own. Engines that store two channels can hold none behind it."""
FADE = (0.0008, 0.003)
"""Over this range of UV beyond the exposed surface, the map goes flat. A straight edge across a scalloped gum line
shows that part, whose own normals face into the socket and would be black."""


def level_normals(full: Raster, level: Sequence[Reduced], relief: Array | None, size: int) -> Array:
    """Return a 16-bit map with which a level shades as the `full` meshes do with their own normal map, `relief`."""
    grid = min(len(full.triangle), size)
    ours = rasterise(joined([each.surface for each in level]), grid).frames
    theirs = [np.array([resized(each, grid) for each in direction]) for direction in full.frames]
    is_buried = triangles_at(np.vstack([each.exposed for each in level]), grid) < 0
    flatness = smoothstep(cv2.distanceTransform(is_buried.view(np.uint8), cv2.DIST_L2, 3) / grid, *FADE)
    hand = np.sign(inner(cross(ours[0], ours[1]), ours[2]))
    relief = np.array([0.5, 0.5, 1], np.float32) if relief is None else fractions(resized(relief, size))
    normals = np.zeros((3, size, size), np.float32)
    for axis, normal in enumerate(normals):
        inverse = hand * (1 - flatness) * cross(ours[axis - 2], ours[axis - 1])
        for channel, direction in enumerate(theirs):
            share = inner(inverse, direction) + flatness if axis == channel else inner(inverse, direction)
            normal += resized(share, size) * (2 * relief[..., channel] - 1)
    normals[2] = np.maximum(normals[2], LEAST_UPRIGHT * cv2.magnitude(normals[0], normals[1]) + 1e-9)
    normals /= 2 * np.sqrt(inner(normals, normals))
    return cv2.merge([as_16_bits(each + 0.5) for each in normals])
