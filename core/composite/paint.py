"""The clean plate: teeth painted out, and the gum moved. What they hid is made up from the rest of the mouth."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..detect.matte import COVER, GUM, OPEN
from ..geometry.arrays import Array, smoothstep
from ..geometry.cameras import pixel_grid
from ..model.numbers import row_of
from ..surface.pattern import LUMA, solid_noise
from .carry import Enamel, carried, lit
from .images import blurred, filled, from_log, local_mean, mixed, rounded, sampled, spread, weighted
from .plate import Plate
from .surfaces import FAR_MM, GBuffer
from .surroundings import clear_dark
from .window import among, layer_of

FRINGE_MM = (0.15, 0.45)
"""Beyond an old tooth's blur, its glow and the matte's error are painted out over this range."""
REACH_MM = (0.9, 1.7)
"""The gum follows its mesh near to the teeth that change, and over this range comes to rest."""
GUM_BEHIND_MM = (3.0, 8.0)
"""Over this range behind the old teeth, gum fades into the dark of the mouth."""
DIMMING_MM = 9.0
"""Light that passes between teeth loses a unit of log brightness over this distance."""
SOCKET, SOCKET_MM = np.array([-0.9, -2.0, -1.9], np.float32), (0.2, 1.6)
"""Gum that lay this deep inside a tooth that is gone is a socket, and loses this log colour."""
JOIN_MM, JOIN_DOUBT = (2.5, 0.8), 0.04
"""Over these distances, the smoothed inside of the mouth blends into what the picture shows, such as a tongue."""
TONGUE = np.array([-1.1, -1.35, -1.3], np.float32)
"""Right behind a gap, the tongue has this log colour against the gum."""


@dataclass(frozen=True, eq=False)
class Paint:
    """In the window: the linear colour of the mouth's `inside` and of the `lips`, each as if it filled its pixels.

    They cover the share `alpha` of the plate. `labels` are what then shows, and `hole` is where old teeth were.
    """

    inside: Array
    lips: Array
    alpha: Array
    hole: Array
    labels: Array


def glow_mm(plate: Plate) -> float:
    """Return how far a tooth's light reaches beyond its outline."""
    smear_px = plate.scale * plate.shutter * max(float(np.linalg.norm(each)) for each in plate.motion.values()) / 2
    return min((1.5 * plate.blur_px + smear_px) / plate.window.px_per_mm, 1.2)


def painted_out(enamel: Enamel, behind: GBuffer, disturbed: Array, near_mm: Array) -> Paint:
    """Paint out the teeth that move or go, as far as they are `disturbed`. `near_mm` is the distance from any of them."""
    plate, change = enamel.plate, enamel.change
    window, was, mm, glow = plate.window, plate.gbuffer, plate.window.px_per_mm, glow_mm(plate)
    going = change.moved | change.gone
    old = window.shows(going)
    old |= among(was.labels, going) & (window.labels <= GUM) & (window.mm_from(old) < 0.5) & (window.labels == OPEN)
    old_mm = window.mm_from(old)
    hole = smoothstep(old_mm - glow, *FRINGE_MM[::-1]) * disturbed
    depth = _depth_of(was)

    inside = _dark(plate, old_mm > glow + FRINGE_MM[1])
    if change.gone and old.any():
        inside = _with_tongue(enamel, inside, hole * (window.mm_from(window.shows(change.gone)) < 1), depth)
    colour, share, moved = _gum(enamel, behind, depth, old_mm - glow, near_mm)
    inside = mixed(from_log(inside), from_log(colour), share)
    labels = np.where(share > 0.5, GUM, OPEN).astype(np.uint8)

    staying = window.is_tooth & ~old
    beside = set(np.unique(behind.labels[(hole > 0) & behind.is_tooth]).tolist())
    teeth = carried(enamel, behind, beside, smoothstep(old_mm - glow, 0.8, 0.3))
    solid = rounded((teeth.inside_mm > 0) | staying, 0.12 * mm) * np.maximum(teeth.opacity, staying)
    unlit = np.maximum(np.minimum(spread_depth(behind) - depth, 20) - 2, 0) / DIMMING_MM * smoothstep(old_mm, 0.5, 0)
    log = teeth.detail + lit(plate, behind, window.lip_mm) - blurred(unlit, 0.3 * mm)[..., None]
    # A neighbour keeps its own pixels, unless the old tooth overlapped it.
    overlapped = blurred(spread_depth(behind) > depth + 0.6, 0.2 * mm) * (teeth.labels > 0)
    own = staying * (1 - overlapped * smoothstep(old_mm - glow, 0.45, 0.15))
    drawn = np.where((teeth.labels > 0)[..., None], from_log(log) + teeth.gloss, window.linear)
    inside = mixed(inside, mixed(drawn, window.linear, own), blurred(solid, plate.blur_px))
    labels = np.where(staying, window.labels, np.where(solid > 0.5, teeth.labels, labels))

    lips = from_log(filled(window.log, (window.labels == COVER) & (old_mm > glow) & (plate.showing < 0.1)))
    # A lip keeps the shadow along its edge.
    lips = weighted(lips, np.clip(window.linear @ LUMA / (lips @ LUMA + 1e-6), 0, 1))
    alpha = np.maximum(hole * (1 - blurred(own, 0.7) ** 2 * own), moved * (1 - plate.enamel * staying))
    alpha *= np.maximum(plate.showing, smoothstep(old_mm, 1.5 * glow + 0.05, glow) * hole)
    is_painted = (alpha > 0.5) & (window.labels != COVER)
    return Paint(inside, lips, alpha, hole * old, np.where(is_painted, labels, window.labels))


def spread_depth(gbuffer: GBuffer) -> Array:
    """Return the distance of the nearest pixel that shows a tooth."""
    teeth = gbuffer.is_tooth
    return spread(gbuffer.distance[teeth], teeth) if teeth.any() else np.full(teeth.shape, FAR_MM, np.float32)


def _depth_of(gbuffer: GBuffer) -> Array:
    """Return the distance of the surface that teeth make together, across their gaps."""
    return filled(np.where(gbuffer.is_tooth, gbuffer.distance, 0)[..., None], gbuffer.is_tooth)[..., 0]


def _dark(plate: Plate, unspoilt: Array) -> Array:
    """Return the log colour of the mouth's inside, bent to meet the picture's own. A few such pixels do little."""
    window, steady = plate.window, plate.enlarged(plate.dark)
    weights = clear_dark(window) * unspoilt * smoothstep(window.lip_mm, 0.3, 1)
    sums, bend = layer_of(window.log - steady, weights), np.zeros((*weights.shape, 4), np.float32)
    for mm in JOIN_MM:
        near = blurred(sums, mm * window.px_per_mm)
        bend = weighted(near + JOIN_DOUBT * bend, 1 / (near[..., 3] + JOIN_DOUBT))
    return steady + bend[..., :3]


def _with_tongue(enamel: Enamel, dark: Array, gap: Array, depth: Array) -> Array:
    """Return the dark with the tongue and the lining in it, as far as the picture shows nothing of them nearby."""
    plate, window = enamel.plate, enamel.plate.window
    soft = enamel.change.inside.render(plate.camera, window, window.mm_from(gap > 0) < 1)
    if not (met := soft.labels == GUM).any():
        return dark
    points = soft[met]
    form = np.log(0.25 + 0.75 * points.facing.clip(0)) - np.maximum(points.distance - depth[met] - 6, 0) / DIMMING_MM
    form += 0.08 * solid_noise(points.position, 1.2, 0) + 0.12 * solid_noise(points.position, 5.0, 1)
    log = plate.enlarged(plate.gum) + TONGUE + blurred(spread(form, met), 0.2 * window.px_per_mm)[..., None]
    # The teeth on either side shade it.
    log += 0.9 * (blurred(gap, 1.2 * window.px_per_mm)[..., None] - 1)
    made = np.logaddexp(log, np.minimum(dark, log) - 1)
    return mixed(dark, np.logaddexp(made, dark - 0.7), smoothstep(window.mm_from(clear_dark(window)), 0.5, 4))


def _gum(enamel: Enamel, behind: GBuffer, depth: Array, old_mm: Array, near_mm: Array) -> tuple[Array, Array, Array]:
    """Return the gum's log colour, its share of each pixel behind the teeth, and how far the plate's own has moved."""
    plate, change = enamel.plate, enamel.change
    window, mm, mesh = plate.window, plate.window.px_per_mm, behind.labels == GUM
    real = window.labels == GUM
    flow = _gum_flow(enamel, behind, near_mm)
    at = pixel_grid(*real.shape[::-1]).astype(np.float32) + flow
    sure = real * smoothstep(old_mm, 0, 0.15) * smoothstep(window.lip_mm, 0, 0.3)
    usual = plate.enlarged(plate.gum)
    own = filled(window.log - usual, np.maximum(sure, 0.02)[...] * (sure > 0) + 1e-4)
    seen = sampled(blurred(sure, 0.15 * mm), at)
    colour = sampled(usual + weighted(own, smoothstep(window.mm_from(sure > 0.5), 1.5, 0)), at, cv2.INTER_CUBIC)
    if mesh.any():
        colour += weighted(_gum_relief(plate, behind, sure), 1 - seen)
    for row in {row_of(fdi) for fdi in change.gone} if mesh.any() else ():
        if not (change.look.healed or row in change.shifted_gums):
            inner = mesh & (behind.lower == (row == "lower")) & among(plate.gbuffer.labels, change.gone)
            colour += SOCKET * blurred(inner * smoothstep(behind.distance - depth, *SOCKET_MM), 0.2 * mm)[..., None]
    beyond_mm = np.where(mesh, behind.distance - depth, 99).clip(0, 20)
    colour -= (blurred(beyond_mm * mesh, 0.3 * mm) / DIMMING_MM * (1 - seen))[..., None]
    share = blurred(mesh * smoothstep(beyond_mm, *GUM_BEHIND_MM[::-1]), max(0.12 * mm, plate.blur_px))
    share = np.maximum(share, sampled(blurred(rounded(real, 0.15 * mm), plate.blur_px), at))
    moved = smoothstep(np.linalg.norm(flow, axis=2) / mm, 0.02, 0.1)
    return colour, share, moved * blurred(real | (sampled(real, at) > 0.5), 0.1 * mm)


def _gum_flow(enamel: Enamel, behind: GBuffer, near_mm: Array) -> Array:
    """Return the offset (h, w, 2) from each pixel of the gum to where that point was."""
    plate, change = enamel.plate, enamel.change
    window, flow = plate.window, np.zeros((*near_mm.shape, 2), np.float32)
    front = (behind.labels == GUM) & (plate.gbuffer.labels == GUM)
    for row in change.shifted_gums:
        own = front & (behind.lower == (row == "lower"))
        was = plate.to_window(row, behind[own].between(change.before.mouth.gums[row].vertices))
        flow[own] = was - np.argwhere(own)[:, ::-1]
        if row in map(row_of, change.moved | change.gone):
            flow[own] *= smoothstep(near_mm[own], *REACH_MM[::-1])[:, None]
    if not flow.any():
        return flow
    flow = local_mean(flow, front, 0.4 * window.px_per_mm)
    return weighted(flow, smoothstep(near_mm, 1.9, REACH_MM[1])) if change.moved or change.gone else flow


def _gum_relief(plate: Plate, gbuffer: GBuffer, sure: Array) -> Array:
    """Return the log colour (h, w, 3) that gives painted gum the mesh's form and the picture's stipple."""
    window, gum = plate.window, gbuffer.labels == GUM
    mm, facing = window.px_per_mm, spread(gbuffer.facing[gum], gum)
    fine = np.abs(window.log[..., 1] - blurred(window.log[..., 1], 0.4 * mm))[sure > 0.9]
    stipple, points = np.zeros_like(facing), gbuffer.position[gum]
    stipple[gum] = sum(solid_noise(points, wavelength, seed) for seed, wavelength in enumerate((0.5, 1.1, 2.4)))
    relief = 0.6 * (facing - blurred(facing, 1.2 * mm)) + 0.5 * (np.median(fine) if len(fine) else 0.02) * stipple
    return blurred(relief, max(plate.blur_px, 0.05 * mm))[..., None] * np.array([0.7, 1.1, 1.05], np.float32)
