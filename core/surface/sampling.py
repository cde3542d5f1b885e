"""Sampling one photo at each texel of an atlas, and how far each sample can be trusted."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..detect.matte import COVER, GUM, OPEN, UNKNOWN, Matte
from ..geometry.arrays import Array, dot, smoothstep
from ..geometry.cameras import Camera, pixel_grid
from ..geometry.transforms import apply
from ..model.mouth import Mouth
from ..model.numbers import ROWS, Row, row_of
from ..model.template import GUM_LINE
from ..render.labels import label_edges, teeth_box, window_from_picture
from ..render.visibility import MouthCaster, rows_shown
from .pattern import LOG_OF_SRGB
from .texels import Texels, enlarged

VISIBILITY_PX_PER_MM = 5.5
"""Visibility, edges and highlights are found at this scale, whatever the photo's."""
MAX_VISIBILITY_PX = 900
"""This limit on a side bounds the work for a camera that is almost inside the mouth."""
DEPTH_TOLERANCE_MM = 0.6
MIN_TEXELS = 40
"""Fewer texels than this cannot tell light from colour."""

READABLE_COSINES = (0.25, 0.65)
"""A surface becomes readable as the cosine of its angle to the camera crosses this range."""

EDGE_MM = 0.15
EDGE_PX = 1.3
"""Pixels this near to an edge hold some of what lies beyond it."""
FADE_MM = 0.55
LIP_SHADOW_MM = 1.6
"""Lips shade and redden what lies just under them."""

HIGHLIGHT_MM = 3.4
"""A highlight stands out against the median of a window of this size."""
ENAMEL_HIGHLIGHT, GUM_HIGHLIGHT = (0.1, 0.22), (0.22, 0.5)
"""A pixel becomes a highlight over this rise in log blue. White light shows more on darker tissue."""


@dataclass(frozen=True, eq=False)
class Visibility:
    """A small picture of the mouth's part of a photo: the `labels` on which fit and matte agree, the `distance_mm`
    from the camera, the mm to an edge and to a lip, and the `trust` in each pixel, from 0 to 1."""

    map_from_photo: Array
    px_per_mm: float
    """This is the photo's own scale."""
    labels: Array
    distance_mm: Array
    edge_mm: Array
    lip_mm: Array
    trust: Array


@dataclass(frozen=True, eq=False)
class Target:
    """An atlas to paint at `size`: each mesh's label in a matte and its row, and how `paintable` each texel is."""

    texels: Texels
    labels: list[int]
    rows: list[Row]
    paintable: Array
    size: int


@dataclass(frozen=True, eq=False)
class Samples:
    """Log `colour` (size, size, 3) over the whole atlas, then values for each texel of the grid that is `seen`."""

    colour: Array
    seen: Array
    position: Array
    normal: Array
    """This is in the camera's frame."""
    lower: Array
    trust: Array
    facing: Array
    edge_mm: Array
    lip_mm: Array


def visibility_of(mouth: Mouth, caster: MouthCaster, camera: Camera, pixels: Array, matte: Matte) -> Visibility | None:
    """Return what is visible of the mouth, or None if it is out of the picture."""
    rows = rows_shown(matte)
    corner, end = teeth_box(mouth, camera, (pixels.shape[1], pixels.shape[0]), rows)
    if (end <= corner).any():
        return None
    shown = {fdi: tooth.vertices[GUM_LINE] for fdi, tooth in mouth.teeth.items() if row_of(fdi) in rows}
    depths = [apply(camera.camera_from_row[row_of(fdi)], line)[:, 2] for fdi, line in shown.items()]
    px_per_mm = float(camera.K[0, 0] / max(np.percentile(depths, 25), 1))
    scale = min(VISIBILITY_PX_PER_MM / px_per_mm, MAX_VISIBILITY_PX / (end - corner).max())
    picture, map_from_photo = _window(pixels, corner, end, scale)
    size = picture.shape[1], picture.shape[0]
    drawn = cv2.warpAffine(
        matte.labels, (map_from_photo @ matte.photo_from_matte)[:2], size, flags=cv2.INTER_NEAREST, borderValue=COVER
    )
    tissue = ~np.isin(drawn, (OPEN, COVER, UNKNOWN))
    labels, distance = np.zeros_like(drawn), np.zeros(drawn.shape, np.float32)
    labels[tissue], distance[tissue] = caster.see(
        camera, apply(np.linalg.inv(map_from_photo), pixel_grid(*size)[tissue]), rows
    )
    labels[labels != drawn] = OPEN

    def mm_from(mask: Array) -> Array:
        return np.minimum(cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3) / (scale * px_per_mm), 20)

    edge_mm, lip_mm = mm_from(label_edges(labels) | (labels == OPEN)), mm_from(drawn == COVER)
    blur_mm = max(EDGE_MM, EDGE_PX / px_per_mm) - 0.5 / VISIBILITY_PX_PER_MM
    trust: Array = smoothstep(edge_mm, blur_mm, blur_mm + FADE_MM)
    trust = trust * smoothstep(lip_mm, blur_mm, blur_mm + LIP_SHADOW_MM) * (1 - _highlights(picture, labels))
    return Visibility(map_from_photo, px_per_mm, labels, distance, edge_mm, lip_mm, trust)


def _window(pixels: Array, corner: Array, end: Array, scale: float) -> tuple[Array, Array]:
    """Return part of a photo at another scale, and the 3x3 matrix that takes the photo's pixels there."""
    size = np.maximum(np.rint((end - corner) * scale), 1).astype(int)
    part = pixels[corner[1] : end[1], corner[0] : end[0]]
    resampling = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return cv2.resize(part, size.tolist(), interpolation=resampling), window_from_picture(corner, end, size)


def _highlights(picture: Array, labels: Array) -> Array:
    """Return a highlight mask from 0 to 1. Teeth and gums reflect little blue, so a lamp shows most in that."""
    blue = np.ascontiguousarray(picture[..., 2])
    around = cv2.medianBlur(blue, int(HIGHLIGHT_MM * VISIBILITY_PX_PER_MM) | 1)
    rise = LOG_OF_SRGB[blue] - LOG_OF_SRGB[around]
    found = np.where(labels == GUM, smoothstep(rise, *GUM_HIGHLIGHT), smoothstep(rise, *ENAMEL_HIGHLIGHT))
    found = cv2.dilate(found * (labels != OPEN), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)))
    return cv2.GaussianBlur(found, (0, 0), 0.8)


def sample_photo(target: Target, camera: Camera, pixels: Array, seen: Visibility) -> Samples | None:
    """Return the photo's colour at each texel, or None if too little of the atlas shows."""
    texels = target.texels
    points, normals = np.empty((2, *texels.vertices.shape))
    for row in ROWS:
        chosen, pose = np.array([of == row for of in target.rows])[texels.owner], camera.camera_from_row[row]
        points[chosen], normals[chosen] = apply(pose, texels.vertices[chosen]), texels.normals[chosen] @ pose[:3, :3].T
    points[:, 2] = np.maximum(points[:, 2], 1)
    distance = np.linalg.norm(points, axis=1)
    viewed = texels.map(np.c_[camera.project(points), distance, -dot(normals, points) / distance])
    at, distance, facing = np.ascontiguousarray(viewed[..., :2]), viewed[..., 2], viewed[..., 3]
    in_map = cv2.transform(at, seen.map_from_photo[:2])

    def look_up(picture: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
        return cv2.remap(picture, in_map, None, interpolation)

    visible = look_up(seen.labels, cv2.INTER_NEAREST) == np.array(target.labels)[texels.mesh]
    visible &= distance < look_up(seen.distance_mm, cv2.INTER_NEAREST) + DEPTH_TOLERANCE_MM
    trust = look_up(seen.trust) * smoothstep(facing, *READABLE_COSINES) * target.paintable * visible
    index = np.flatnonzero((trust > 0.01) & texels.inside)
    if len(index) < MIN_TEXELS:
        return None
    used = at.reshape(-1, 2)[index]
    corner = np.maximum(used.min(axis=0) - seen.px_per_mm, 0).astype(int)
    end = np.minimum(used.max(axis=0) + seen.px_per_mm + 1, pixels.shape[1::-1]).astype(int)
    texels_per_mm = target.size / len(at) / np.percentile(texels.pitch_mm.reshape(-1, 2)[index], 10)
    picture, window_from_photo = _window(pixels, corner, end, min(1.3 * texels_per_mm / seen.px_per_mm, 1))
    in_window = enlarged(cv2.transform(at, window_from_photo[:2]), target.size)
    colour = cv2.remap(picture, in_window, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    lower = np.array([row == "lower" for row in target.rows])[texels.owner]
    shape = (texels.from_vertices[index] @ np.c_[texels.vertices, normals, lower]).astype(np.float32)
    per_texel = (values.ravel()[index] for values in (trust, facing, look_up(seen.edge_mm), look_up(seen.lip_mm)))
    return Samples(cv2.LUT(colour, LOG_OF_SRGB), index, shape[:, :3], shape[:, 3:6], shape[:, 6], *per_texel)
