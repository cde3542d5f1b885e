"""Sampling one photo at each texel of an atlas, and how far each sample can be trusted."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..detect.matte import GUM
from ..geometry.arrays import Array, dot, smoothstep
from ..geometry.cameras import Camera
from ..geometry.transforms import apply
from ..model.numbers import ROWS, Row
from .pattern import LOG_OF_SRGB, Pattern
from .sight import Sight, window_of
from .texels import GRID, Texels

DEPTH_TOLERANCE_MM = 0.6
MIN_TEXELS = 40
"""Fewer texels than this cannot tell light from colour."""
READABLE_COSINES = (0.15, 0.5)
"""A surface becomes readable as the cosine of its angle to the camera crosses this range."""
OVERSAMPLING = 1.3
"""A photo is shrunk until it has this many pixels to a texel."""
GRAIN_MM, VISIBLE_GRAIN = 0.3, 0.02
"""Noise of this much log brightness would show in a texture, and is smoothed over this distance."""
CLEAN_GRAIN = 0.013
"""A photo with more noise than this tells only as much as a smaller, clean one."""
GRAIN_SIGMAS = 14.0
"""Colours are mixed if their three channels together differ by about this many times the noise at the Sight's scale."""


@dataclass(frozen=True, eq=False)
class Atlas:
    """A tissue to paint at `size`, with each mesh's label in a matte and its row."""

    texels: Texels
    pattern: Pattern
    labels: list[int]
    rows: list[Row]
    size: int


@dataclass(frozen=True, eq=False)
class Samples:
    """One photo on one atlas. Each texel of the grid lies `at` a pixel of the `window`, which is part of the photo.

    The camera looks along `heading`. The other arrays have a value for each texel that is `seen`. `colour` is the
    photo's log colour less the pattern's, and `surround` is the same for the median of the blue around it. The
    `normal` is in the camera's frame.
    """

    window: Array
    at: Array
    px_per_mm: float
    clean_px_per_mm: float
    heading: Array
    seen: Array
    mesh: Array
    colour: Array
    surround: Array
    trust: Array
    position: Array
    normal: Array
    lower: Array
    facing: Array
    edge_mm: Array
    lip_mm: Array
    hollow: Array

    @cached_property
    def by_mesh(self) -> dict[int, Array]:
        """The indices of each mesh's samples."""
        return {mesh: np.flatnonzero(self.mesh == mesh) for mesh in np.unique(self.mesh).tolist()}

    def picture(self, values: Array, elsewhere: float = 0.0) -> Array:
        """Lay out values for the seen texels (n, ...) on the grid."""
        picture = np.full((GRID * GRID, *values.shape[1:]), elsewhere, np.float32)
        picture[self.seen] = values
        return picture.reshape(GRID, GRID, *values.shape[1:])

    def of(self, picture: Array) -> Array:
        """Return the seen texels' values in a picture on the grid."""
        return picture.reshape(GRID * GRID, *picture.shape[2:]).take(self.seen, axis=0)


def sample_photo(atlas: Atlas, camera: Camera, pixels: Array, sight: Sight) -> Samples | None:
    """Return the photo's colour at each texel, or None if too little of the atlas shows."""
    texels = atlas.texels
    points, normals = np.empty((2, *texels.vertices.shape))
    for row in ROWS:
        chosen, pose = np.array([of == row for of in atlas.rows])[texels.owner], camera.camera_from_row[row]
        points[chosen], normals[chosen] = apply(pose, texels.vertices[chosen]), texels.normals[chosen] @ pose[:3, :3].T
    points[:, 2] = np.maximum(points[:, 2], 1)
    distance = np.linalg.norm(points, axis=1)
    viewed = texels.map(np.c_[camera.project(points), distance, -dot(normals, points) / distance])
    at, distance, facing = np.ascontiguousarray(viewed[..., :2]), viewed[..., 2], viewed[..., 3]
    in_sight = cv2.transform(at, sight.from_photo[:2])

    def look_up(picture: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
        return cv2.remap(picture, in_sight, None, interpolation)

    visible = look_up(sight.labels, cv2.INTER_NEAREST) == np.array(atlas.labels)[texels.mesh]
    visible &= distance < look_up(sight.distance_mm, cv2.INTER_NEAREST) + DEPTH_TOLERANCE_MM
    trust = look_up(sight.trust) * smoothstep(facing, *READABLE_COSINES) * atlas.pattern.paintable * visible
    seen = np.flatnonzero((trust > 0.01) & texels.inside)
    if len(seen) < MIN_TEXELS:
        return None

    def of(picture: Array) -> Array:
        return picture.reshape(GRID * GRID, *picture.shape[2:]).take(seen, axis=0)

    corner = np.maximum(of(at).min(axis=0) - sight.px_per_mm, 0).astype(int)
    end = np.minimum(of(at).max(axis=0) + sight.px_per_mm + 1, pixels.shape[1::-1]).astype(int)
    texels_per_mm = atlas.size / GRID / float(np.percentile(of(texels.pitch_mm), 10))
    window, window_from_photo = window_of(pixels, corner, end, min(OVERSAMPLING * texels_per_mm / sight.px_per_mm, 1))
    lower = np.array([row == "lower" for row in atlas.rows])[texels.owner]
    shape = (texels.from_vertices[seen] @ np.c_[texels.vertices, normals, lower]).astype(np.float32)
    own = of(atlas.pattern.colour)
    return Samples(
        window=_denoised(window, sight, float(window_from_photo[0, 0])),
        at=cv2.transform(at, window_from_photo[:2]),
        px_per_mm=sight.px_per_mm,
        clean_px_per_mm=sight.px_per_mm / max(sight.grain / CLEAN_GRAIN, 1),
        heading=sight.heading,
        seen=seen,
        mesh=of(texels.mesh),
        colour=LOG_OF_SRGB[of(look_up(sight.picture))] - own,
        surround=LOG_OF_SRGB[of(look_up(sight.surround))] - own[:, 2],
        trust=of(trust).astype(np.float32),
        position=shape[:, :3],
        normal=shape[:, 3:6],
        lower=shape[:, 6],
        facing=of(facing),
        edge_mm=of(look_up(sight.edge_mm)),
        lip_mm=of(look_up(sight.lip_mm)),
        hollow=of(look_up(sight.hollow)),
    )


def _denoised(window: Array, sight: Sight, scale: float) -> Array:
    """Smooth away as much as the photo's noise, so that a dim room leaves no speckles. Marks stand out, and stay."""
    if sight.grain < VISIBLE_GRAIN:
        return window.copy()
    reach_px = GRAIN_MM * sight.px_per_mm * scale
    codes = sight.grain / 2.4 * np.median(sight.picture[sight.labels > GUM])
    return cv2.bilateralFilter(window, min(2 * round(reach_px) + 3, 11), GRAIN_SIGMAS * codes, reach_px + 1)
