"""What one photo shows of the mouth, as small pictures: which tissue, how near to an edge, and how deep in a hollow."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..detect.matte import COVER, GUM, OPEN, UNKNOWN, Matte
from ..geometry.arrays import Array, smoothstep
from ..geometry.cameras import Camera, pixel_grid
from ..geometry.transforms import apply
from ..model.mouth import Mouth
from ..model.numbers import row_of
from ..model.template import GUM_LINE
from ..render.labels import label_edges, teeth_box, window_from_picture
from ..render.visibility import MouthCaster, rows_shown
from .pattern import LOG_OF_SRGB, LUMA
from .texels import nearest_in

PX_PER_MM = 6.0
"""The pictures have this scale, whatever the photo's."""
MAX_PX = 900
"""This limit on a side bounds the work for a camera that is almost inside the mouth."""

EDGE_MM = 0.15
EDGE_PX = 1.3
"""Pixels this near to an edge hold some of what lies beyond it."""
FADE_MM = 0.3
LIP_SHADOW_MM = 1.4
"""Lips shade and redden what lies just under them."""
LIP_DOUBT_MM = (2.0, 8.0), (0.0, 1.6)
"""By its distance from the teeth, a lip's edge is this much less sure, and its shadow this much wider."""
BESIDE_ARCH_MM = 2.0
"""In a photo of the biting surfaces, what lies further than this outside the arch is cheek."""

SURROUND_MM = 3.4
"""A highlight stands out against the median of a window of this size."""
HOLLOW_MM = (0.8, 3.0)
"""A hollow is measured against the surface within each of these distances."""
BEYOND = 255
"""This label marks what lies outside the matte."""
GUM_REDNESS = 0.6
"""Outside the matte, the gum goes on while it has this share of its log red over green."""
OUTSIDE_VIEW = 0.6
"""A camera whose axis rises or falls by less than this sine sees the gums' outer walls, and not the palate."""
FOLD_RISE, FOLD_MM = 0.13, 0.8
NEAREST_FOLD_MM, SHORTEST_FOLD_MM = 3.0, 10.0
"""Where a lip starts, log brightness rises this much over this distance, this far from the teeth, along this length."""


@dataclass(frozen=True, eq=False)
class Sight:
    """The mouth's part of a photo, with the `labels` on which fit and matte agree, and the `trust` in each pixel.

    `px_per_mm` is the photo's own scale. The camera looks along `heading`, in the frame of a row that it shows, and
    `distance_mm` is from it. `surround` is the median of the same tissue's blue. `hollow` has a channel for each of
    HOLLOW_MM, from -1 on a ridge to 1 in a cleft. `grain` is the noise, in log brightness.
    """

    from_photo: Array
    px_per_mm: float
    heading: Array
    picture: Array
    covered: Array
    labels: Array
    distance_mm: Array
    edge_mm: Array
    lip_mm: Array
    trust: Array
    surround: Array
    hollow: Array
    grain: float


def sight_of(mouth: Mouth, caster: MouthCaster, camera: Camera, pixels: Array, matte: Matte) -> Sight | None:
    """Return what is visible of the mouth, or None if none of it is."""
    rows = rows_shown(matte)
    corner, end = teeth_box(mouth, camera, (pixels.shape[1], pixels.shape[0]), rows)
    if (end <= corner).any():
        return None
    shown = {fdi: tooth.vertices[GUM_LINE] for fdi, tooth in mouth.teeth.items() if row_of(fdi) in rows}
    depths = [apply(camera.camera_from_row[row_of(fdi)], line)[:, 2] for fdi, line in shown.items()]
    px_per_mm = float(camera.K[0, 0] / max(np.percentile(depths, 25), 1))
    scale = min(PX_PER_MM / px_per_mm, MAX_PX / (end - corner).max())
    picture, from_photo = window_of(pixels, corner, end, scale)
    size, pitch_mm = (picture.shape[1], picture.shape[0]), 1 / (scale * px_per_mm)
    warp = (from_photo @ matte.photo_from_matte)[:2]
    drawn = _gum_carried_on(
        cv2.warpAffine(matte.labels, warp, size, flags=cv2.INTER_NEAREST, borderValue=BEYOND), picture
    )

    def mm_from(mask: Array) -> Array:
        return np.minimum(cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3) * pitch_mm, 20)

    if not (teeth := drawn > UNKNOWN).any():
        return None
    heading = camera.camera_from_row[rows[0]][2, :3]
    if abs(heading[2]) < OUTSIDE_VIEW:
        drawn[(drawn == GUM) & _beyond_fold(teeth, drawn == COVER, picture, pitch_mm)] = COVER
    else:
        arch = cv2.fillConvexPoly(np.zeros_like(drawn), cv2.convexHull(cv2.findNonZero(teeth.view(np.uint8))), 1)
        drawn[(drawn == GUM) & (mm_from(arch > 0) > BESIDE_ARCH_MM)] = OPEN
    tissue = ~np.isin(drawn, (OPEN, COVER, UNKNOWN))
    labels, distance = np.zeros_like(drawn), np.zeros(drawn.shape, np.float32)
    labels[tissue], distance[tissue] = caster.see(
        camera, apply(np.linalg.inv(from_photo), pixel_grid(*size)[tissue]), rows
    )
    solid = labels != OPEN
    labels[labels != drawn] = OPEN
    if not labels.any():
        return None

    edge_mm, lip_mm = mm_from(label_edges(labels) | (labels == OPEN)), mm_from(drawn == COVER)
    blur_mm = max(EDGE_MM, EDGE_PX / px_per_mm) - 0.5 / PX_PER_MM
    doubt_mm = np.interp(mm_from(teeth), *LIP_DOUBT_MM).astype(np.float32)
    trust = smoothstep(edge_mm, blur_mm, blur_mm + FADE_MM)
    trust *= smoothstep((lip_mm - blur_mm - doubt_mm) / (LIP_SHADOW_MM + doubt_mm), 0, 1)
    surround = _surround(picture[..., 2], np.where(edge_mm > blur_mm, labels, OPEN), pitch_mm)
    hollow = _hollow(distance.take(nearest_in(solid)), pitch_mm)
    grain = _grain(picture, (labels > GUM) & (trust > 0.5))
    pictures = picture, drawn == COVER, labels, distance, edge_mm, lip_mm, trust, surround, hollow
    return Sight(from_photo, px_per_mm, heading, *pictures, grain)


def window_of(pixels: Array, corner: Array, end: Array, scale: float) -> tuple[Array, Array]:
    """Return part of a photo at another scale, and the 3x3 matrix that takes the photo's pixels there."""
    size = np.maximum(np.rint((end - corner) * scale), 1).astype(int)
    part = pixels[corner[1] : end[1], corner[0] : end[0]]
    resampling = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return cv2.resize(part, size.tolist(), interpolation=resampling), window_from_picture(corner, end, size)


def _gum_carried_on(drawn: Array, picture: Array) -> Array:
    """A matte ends soon after the teeth, short of the frenum. Beyond it, what joins the gum and is as red is gum."""
    gum, beyond = drawn == GUM, drawn == BEYOND
    labels = np.where(beyond, COVER, drawn).astype(np.uint8)
    if gum.any():
        redness = cv2.blur(LOG_OF_SRGB[picture[..., 0]] - LOG_OF_SRGB[picture[..., 1]], (3, 3))
        red = (redness > GUM_REDNESS * np.median(redness[gum])).view(np.uint8)
        red = cv2.morphologyEx(red, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8)) > 0  # Over the glints.
        labels[beyond & red & gum.take(nearest_in(~beyond))] = GUM
    return labels


def _beyond_fold(teeth: Array, cover: Array, picture: Array, pitch_mm: float) -> Array:
    """A lip that is held back is as red as gum. It starts at a long edge, where the fold's shade ends abruptly.

    Nothing beyond such an edge is gum, and nor is anything beyond what the matte calls `cover`.
    """
    here = pixel_grid(*teeth.shape[::-1]).astype(np.float32)
    outward = here - here.reshape(-1, 2)[nearest_in(teeth)]
    away_px = np.linalg.norm(outward, axis=2)
    step = outward * (FOLD_MM / 2 / pitch_mm / np.maximum(away_px, 1))[..., None]
    brightness = cv2.GaussianBlur(LOG_OF_SRGB[cv2.medianBlur(picture, 3)] @ LUMA, (0, 0), 1)
    outer, inner = (
        cv2.remap(brightness, at, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        for at in (here + step, here - step)
    )
    edges = (outer - inner > FOLD_RISE) & (away_px * pitch_mm > NEAREST_FOLD_MM)
    _, pieces, boxes, _ = cv2.connectedComponentsWithStats(edges.view(np.uint8))
    fold = (edges & (boxes[:, 2:4].max(axis=1) * pitch_mm > SHORTEST_FOLD_MM)[pieces]).view(np.uint8)
    fold = cv2.dilate(fold, None, iterations=2) | cover
    crossed = (
        cv2.remap(fold, here - share * outward, None, cv2.INTER_NEAREST) for share in np.arange(0, 0.8, 0.04, "f")
    )
    return np.any(list(crossed), axis=0)


def _grain(picture: Array, enamel: Array) -> float:
    """Most enamel is smooth, so what typically differs from its neighbours is noise."""
    green = LOG_OF_SRGB[picture[..., 1]]
    return float(1.5 * np.median(np.abs(green - cv2.blur(green, (3, 3)))[enamel])) if enamel.any() else 0.0


def _surround(blue: Array, labels: Array, pitch_mm: float) -> Array:
    surround = np.zeros_like(blue)
    for tissue in (labels > GUM, labels == GUM):
        if tissue.any():
            median = cv2.medianBlur(blue.take(nearest_in(tissue)), max(int(SURROUND_MM / pitch_mm) | 1, 3))
            surround[tissue] = median[tissue]
    return surround.take(nearest_in(labels != OPEN)) if labels.any() else blue


def _hollow(distance_mm: Array, pitch_mm: float) -> Array:
    means = (cv2.blur(distance_mm, (int(2 * reach / pitch_mm) | 1,) * 2) for reach in HOLLOW_MM)
    return np.dstack([np.tanh((distance_mm - mean) / reach) for mean, reach in zip(means, HOLLOW_MM, strict=True)])
