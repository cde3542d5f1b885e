"""The plate layers: pictures that fit any teeth into one frame, by multiplying and adding alone."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from ...detect.matte import GUM, OPEN, UNKNOWN
from ...geometry.arrays import Array, smoothstep, unit
from ...geometry.cameras import pixel_grid
from ...geometry.transforms import apply
from ...model.numbers import Row
from ...surface.pattern import LUMA
from ..detail_transfer import faint
from ..images import blurred, filled, from_log, mixed, weighted
from ..optics import noise_like, with_noise
from ..paint import FRINGE_MM, mended_lips
from ..view import BEHIND_MM, depth_of
from ..window import Window, layer_of, over
from .analysis import FRONT, FrameAnalysis
from .original import OriginalTeeth, sample_atlas
from .steady import SmoothedFrame

SPHERE_PX = 32
DETAIL = (0.9, 0.25)
"""Highlights aside, a new tooth takes at most this log brightness and hue from the same point of the old one."""
DEEPER, TOOTH_DOUBT = np.array([0.18, 0.27, 0.3]), 5e-4
"""A back tooth is taken to be this much darker than the one before it, until this share of the atlas disagrees."""
SHARPER = 1.1
"""Copied detail is sharpened this much, as it has been through the lens once and will be blurred again."""
JOIN_MM, JOIN_DOUBT = (2.5, 0.8), 0.04
"""Over these distances, the smoothed inside of the mouth blends into what the frame shows, such as a tongue."""
PLAIN_MM, GUM_SHADE = 2.0, 0.5
"""A blur this wide hides single teeth's light. Where the result is this much below its brightest, gum darkens too."""
GUM_REACH_MM = (0.6, 1.6)
"""Behind the teeth, the gum that the plate shows fades into the dark over this range."""


@dataclass(frozen=True, eq=False)
class PlateLayers:
    """Pictures at the plate's own scale, in linear light, with their top left pixel at `corner` (x, y).

    `labels` number the original teeth, and `behind` is the premultiplied layer that paints them out. Gum adds `gum`
    to it, as far away as `gum_mm`.
    Teeth show by the share `showing`. Their colour is their albedo, times `under_lips`, times `sphere` at
    their normal in the camera, times `spots` at their texture coordinates, or `plain` if those are not Cuspid's.
    They are blurred by a Gaussian of `focus_px`, and by `shutter` times their row's `motion`. `noise` is the grain.
    """

    corner: Array
    px_per_mm: float
    labels: Array
    behind: Array
    gum: Array
    gum_mm: Array
    showing: Array
    under_lips: Array
    plain: Array
    noise: Array
    spots: Array
    sphere: Array
    focus_px: float
    shutter: float
    motion: Mapping[Row, Array]

    def layer(self, teeth: Array, gum: Array) -> Array:
        """Return the finished layer, from blurred premultiplied teeth (h, w, 4) and each pixel's share of gum."""
        teeth = weighted(teeth, self.showing)
        teeth[..., :3] *= self.under_lips
        layer = over(teeth, self.behind)
        layer[..., :3] += weighted(self.gum, gum)
        return with_noise(layer, self.noise)


def plate_layers(smoothed: SmoothedFrame, original: OriginalTeeth, seed: int) -> PlateLayers:
    analysis, light = smoothed.analysis, smoothed.light
    window, gbuffer, size = analysis.window, analysis.gbuffer, analysis.showing.shape[::-1]
    meshes = gbuffer.labels > UNKNOWN

    def on_plate(picture: Array) -> Array:
        return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if analysis.scale > 1 else cv2.INTER_LINEAR)

    upper, lower = (light.under_lips(window.lip_mm.ravel(), np.full(meshes.size, row)) for row in (False, True))
    is_lower = filled(np.dstack([gbuffer.labels > 30]), meshes)[..., 0]
    spots = (light.at_spots(original.causes) + smoothed.level).reshape(original.size, original.size, 3)
    spots += _detail(smoothed.residue, original)
    plain = (
        filled(sample_atlas(spots, gbuffer.uv), meshes) if meshes.any() else np.full_like(window.log, np.median(spots))
    )
    plain = blurred(plain, PLAIN_MM * window.px_per_mm)
    showing = blurred(cv2.resize(analysis.showing, meshes.shape[::-1]), 0.5 * smoothed.focus_px * analysis.scale)
    behind, gum = _painted_out(smoothed, showing, plain @ LUMA)
    return PlateLayers(
        corner=window.corner,
        px_per_mm=window.px_per_mm / analysis.scale,
        labels=cv2.resize(_numbered(analysis), size, interpolation=cv2.INTER_NEAREST),
        behind=on_plate(behind),
        gum=on_plate(gum),
        gum_mm=on_plate(depth_of(gbuffer, meshes)) + BEHIND_MM,
        showing=on_plate(showing),
        under_lips=np.exp(on_plate(mixed(upper.reshape(plain.shape), lower.reshape(plain.shape), is_lower))),
        plain=np.exp(on_plate(plain)),
        noise=noise_like(smoothed.grain, analysis.showing.shape, seed),
        spots=np.exp(spots),
        sphere=_sphere(smoothed),
        focus_px=smoothed.focus_px,
        shutter=smoothed.shutter,
        motion=analysis.motion,
    )


def _painted_out(smoothed: SmoothedFrame, showing: Array, brightness: Array) -> tuple[Array, Array]:
    """Return the layers `behind` and `gum`, in the window. Gum that the plate hides takes the teeth's `brightness`."""
    analysis, window = smoothed.analysis, smoothed.analysis.window
    mm, inside = window.px_per_mm, window.lip_mm > 0
    smear_px = float(max(np.linalg.norm(each) for each in analysis.motion.values())) * smoothed.shutter / 2
    glow_mm = 0.05 + (2 * smoothed.focus_px + smear_px) * analysis.scale / mm
    old_mm = window.mm_from(((analysis.gbuffer.labels > UNKNOWN) | (analysis.enamel > 0.3)) & inside)
    lip_colour, allowed = mended_lips(window, old_mm, 1 - showing, glow_mm)
    # A lip keeps the shadow along its edge.
    lip_colour = weighted(lip_colour, np.clip(window.linear @ LUMA / (lip_colour @ LUMA + 1e-6), 0, 1))
    alpha = smoothstep(old_mm - glow_mm, sum(FRINGE_MM), FRINGE_MM[0] / 2) * allowed

    chart = cv2.warpAffine(
        smoothed.chart, analysis.window_from_chart, alpha.shape[::-1], borderMode=cv2.BORDER_REPLICATE
    )
    clear = smoothstep(old_mm - glow_mm, 0, FRINGE_MM[0]) * smoothstep(window.lip_mm, 0.3, 1)
    dark = from_log(_joined(chart[..., :3], window, (window.labels == OPEN) * clear))
    gum = weighted(from_log(chart[..., 3:]), np.exp(np.minimum(brightness - brightness.max() + GUM_SHADE, 0)))
    gum = mixed(gum, window.linear, blurred(analysis.gum, 0.2 * mm) * analysis.gum)
    dark = mixed(dark, gum, blurred(smoothstep(window.mm_from(window.labels == GUM), *GUM_REACH_MM[::-1]), 0.3 * mm))
    return layer_of(mixed(lip_colour, dark, showing), alpha), weighted(gum - dark, alpha * showing)


def _joined(steady: Array, window: Window, weights: Array) -> Array:
    """Bend log colours to meet the window's own where those have weight. A few such pixels do little."""
    sums, change = layer_of(window.log - steady, weights), np.zeros((*weights.shape, 4), np.float32)
    for mm in JOIN_MM:
        change = _nearby(blurred(sums, mm * window.px_per_mm), change, JOIN_DOUBT)
    return steady + change[..., :3]


def _nearby(sums: Array, otherwise: Array, doubt: float) -> Array:
    """Return the mean of premultiplied values (h, w, 4), or `otherwise` where their weight is far below `doubt`."""
    return weighted(sums + doubt * otherwise, 1 / (sums[..., 3] + doubt))


def _numbered(analysis: FrameAnalysis) -> Array:
    """Return the meshes' tooth numbers. Enamel beyond the meshes gets the nearest tooth's."""
    window, labels = analysis.window, analysis.gbuffer.labels
    meshes = labels > UNKNOWN
    if not meshes.any():
        return labels
    beyond = (~meshes).view(np.uint8)
    _, nearest = cv2.distanceTransformWithLabels(beyond, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
    return np.r_[0, labels[meshes]].astype(np.uint8)[nearest] * (meshes | window.is_tooth)


def _detail(residue: Array, original: OriginalTeeth) -> Array:
    """Return an atlas of the log colour that the light does not explain, spread over the texels that are hidden."""
    spots, shown = original.spots, np.flatnonzero(residue[:, 3])
    weights = residue[shown, 3:]
    own, fdi = residue[shown, :3] / weights, spots.fdi[shown]
    levels = _levels(own, weights[:, 0] / original.size**2, fdi)
    own -= levels[fdi]
    gloss = np.maximum(own - DETAIL[0] / 2, 0) * (own.min(axis=1, keepdims=True) > 0)
    sums = np.zeros((original.size**2, 4), np.float32)
    sums[spots.index[shown]] = np.c_[faint(own - gloss, *DETAIL) + gloss, np.ones(len(own))] * weights
    sums, texel = sums.reshape(original.size, original.size, 4), original.size / 256
    detail = np.zeros((original.size // 4, original.size // 4, 4), np.float32)
    for size, sigma, doubt in ((detail.shape[:2], 2.0, 0.15), (sums.shape[:2], 1.2, 0.1), (sums.shape[:2], 0, 0.1)):
        near = blurred(cv2.resize(sums, size, interpolation=cv2.INTER_AREA), sigma * texel) if sigma else sums
        detail = _nearby(near, cv2.resize(detail, size), doubt)
    # Back teeth are seen edge on and fitted less well, so their finest detail is mostly other teeth's outlines.
    finest = np.where(original.owner % 10 > 4, -1, SHARPER).reshape(original.size, original.size)
    fine = (detail := detail[..., :3]) - blurred(detail, 2.5 * texel)
    detail = detail + weighted(fine, np.minimum(finest, 0)) + (fine @ LUMA * np.maximum(finest, 0))[..., None]
    return detail + levels.take(original.owner, axis=0).reshape(original.size, original.size, 3)


def _levels(residue: Array, areas: Array, fdi: Array) -> Array:
    """Return each back tooth's log colour (256, 3) against the light, which has no term for deep shadow."""
    levels, seen = np.zeros((256, 3), np.float32), np.bincount(fdi, areas, 256)
    sums = np.transpose([np.bincount(fdi, areas * channel, 256) for channel in residue.T])
    for place in range(4, 8):
        teeth = np.array([10, 20, 30, 40]) + place
        expected = np.minimum(levels[teeth - 1], 0) - DEEPER
        levels[teeth] = (sums[teeth] + TOOTH_DOUBT * expected) / (seen[teeth, None] + TOOTH_DOUBT)
    return levels


def _sphere(smoothed: SmoothedFrame) -> Array:
    """Return the light by a normal's x and y, each from -1 to 1, laid out as texture coordinates."""
    flat = ((pixel_grid(SPHERE_PX, SPHERE_PX) + 0.5) / SPHERE_PX * 2 - 1).reshape(-1, 2)
    normal = unit(np.c_[flat, -np.sqrt(np.maximum(1 - (flat**2).sum(axis=1), 0))])
    facing = -normal @ unit(apply(smoothed.analysis.camera.camera_from_row["upper"], FRONT))
    return np.exp(smoothed.light.on_normals(normal, facing)).reshape(SPHERE_PX, SPHERE_PX, 3).astype(np.float32)
