"""The clean plate: teeth painted out, and the gum moved. What they hid is made up from the rest of the mouth."""

from dataclasses import dataclass

import numpy as np

from ..detect.matte import COVER, GUM, OPEN
from ..geometry.arrays import Array, smoothstep
from ..surface.pattern import LUMA, solid_noise
from .carry import SHOWN_MM2, Enamel, carried, creases, lit
from .gloss import glints
from .gum import DIMMING_MM, gum_behind
from .images import blurred, filled, from_log, local_mean, mixed, rounded, spread, to_log, weighted
from .plate import Plate
from .surfaces import FAR_MM, GBuffer
from .surroundings import clear_dark
from .window import among, layer_of

FRINGE_MM = (0.1, 0.3)
"""Beyond an old tooth's blur, its glow and the matte's error are painted out over this range."""
SHADED_MM = (0.45, 1.2)
"""A tooth that lay behind an old one is mended as far as that one's shadow, which ends over this range."""
MEETING_MM = (1.0, 6.0)
"""Over this range from its real pixels, the rest of a tooth ceases to follow their colour."""
UNLIT = np.array([1.0, 1.35, 1.45], np.float32)
"""Deep in the mouth, a tooth loses log colour in these proportions, as its light has come off flesh."""
POCKET_MM = 0.25
"""A gap at the gum is real only if a disc of this radius fits in it."""
NEAR_MM = (1.2, 1.85)
"""Over this range from a tooth, less half a pixel of the picture, all its effect on the plate ends."""
BOUNCE = np.array([0.75, 0.45, 0.33], np.float32)
"""Under a flash, a narrow gap has up to this share of the light around it."""
NARROW_MM = 1.2
"""No point of a narrow gap is farther than this from its sides."""
JOIN_MM, JOIN_DOUBT = (2.5, 0.8), 0.04
"""Over these distances, the smoothed inside of the mouth blends into what the picture shows, such as a tongue."""
TONGUE = np.array([-0.55, -1.15, -1.1], np.float32)
"""Right behind a gap, the tongue has this log colour against the gum."""
COMPARED_MM, KNOWN_MM2 = 3.0, (0.0, 10.0)
"""Within this distance of a gap, the picture's own inside counts in full as there is this much of it."""
PAPILLAE = ((0.1, 0.7), (0.07, 1.6), (0.1, 5))
"""The tongue's log brightness varies by each of these, over so many mm."""


@dataclass(frozen=True, eq=False)
class Paint:
    """In the window: the linear colour of the mouth's `inside` and of the `lips`, each as if it filled its pixels.

    They cover the share `alpha` of the plate. `labels` are what then shows, and `hole` is where old teeth were.
    From 0 to 1, `near` is how far the teeth that change have an effect.
    """

    inside: Array
    lips: Array
    alpha: Array
    hole: Array
    labels: Array
    near: Array


def glow_mm(plate: Plate) -> float:
    """Return how far a tooth's light reaches beyond its outline."""
    smear_px = plate.scale * plate.shutter * max(float(np.linalg.norm(each)) for each in plate.motion.values()) / 2
    return min((1.5 * plate.blur_px + smear_px) / plate.window.px_per_mm, 1.2)


def painted_out(enamel: Enamel, behind: GBuffer, disturbed: Array, new: Array) -> Paint:
    """Paint out the teeth that move or go, as far as they are `disturbed`. Those that move will cover `new`."""
    plate, change = enamel.plate, enamel.change
    window, was, mm, glow = plate.window, plate.gbuffer, plate.window.px_per_mm, glow_mm(plate)
    meshes, old = among(was.labels, change.moved | change.gone), window.shows(change.moved | change.gone)
    old |= meshes & (window.labels == OPEN) & (window.mm_from(old) < 0.5)
    old_mm = window.mm_from(old) - glow
    hole = smoothstep(old_mm, *FRINGE_MM[::-1]) * disturbed
    depth = _depth_of(was)

    dark = from_log(_dark(plate, old_mm > FRINGE_MM[1]))
    if change.gone and old.any():
        dark = _with_tongue(enamel, dark, hole * (window.mm_from(window.shows(change.gone)) < 1), depth)
    gum, share, moved = gum_behind(enamel, behind, depth, old_mm, window.mm_from(old | new))

    staying = window.is_tooth & ~old
    drawn, solid, overlapped, mended = _neighbours(enamel, behind, staying, old_mm, disturbed)
    share = np.maximum(share, _pockets(plate, share > 0.5, new | (solid > 0.5)))

    hollow = ~new & (solid < 0.5) & (share < 0.5) & (window.labels != COVER)
    inside = mixed(dark + _bounce(plate, hollow), gum, share)
    inside = mixed(inside, drawn, blurred(solid, plate.blur_px))
    lips = from_log(filled(window.log, (window.labels == COVER) & (old_mm > 0) & (plate.showing < 0.1)))
    # A lip keeps the shadow along its edge.
    lips = weighted(lips, np.clip(window.linear @ LUMA / (lips @ LUMA + 1e-6), 0, 1))

    alpha = np.where(staying, overlapped, np.maximum(hole, moved)).astype(np.float32)
    alpha *= np.maximum(plate.showing, smoothstep(old_mm, 0.5 * glow + 0.05, 0) * hole)
    near = window.mm_from(window.shows(change.moved | change.gone) | new) + plate.scale / mm / 2
    near = smoothstep(near, *NEAR_MM[::-1])
    alpha *= near if change.gum_follows_teeth else 1
    labels = np.where(solid > 0.5, mended, np.where(share > 0.5, GUM, OPEN)).astype(np.uint8)
    is_painted = (alpha > 0.5) & (window.labels != COVER) & ~staying
    hole = np.where(staying, overlapped, hole)
    return Paint(inside, lips, alpha, hole, np.where(is_painted, labels, window.labels), near)


def _neighbours(
    enamel: Enamel, behind: GBuffer, staying: Array, old_mm: Array, disturbed: Array
) -> tuple[Array, Array, Array, Array]:
    """Return the teeth that stay, made whole: their linear colour, their cover, what was mended, and their labels.

    Each keeps its own pixels, but for those that an old tooth overlapped or shaded.
    """
    plate, change = enamel.plate, enamel.change
    window, mm = plate.window, plate.window.px_per_mm
    meshes = among(plate.gbuffer.labels, change.moved | change.gone)
    behind_mm = _distance_of(behind, behind.is_tooth) - _distance_of(plate.gbuffer, meshes)
    overlapped = blurred(behind_mm > 0.5, 0.3 * mm) * smoothstep(old_mm, *SHADED_MM[::-1]) * disturbed * staying
    beside = set(np.unique(behind.labels[(old_mm < FRINGE_MM[1]) & (disturbed > 0) & behind.is_tooth]).tolist())
    spoilt = np.maximum(smoothstep(old_mm, 0.3, 0), smoothstep(overlapped, 0, 0.5))
    teeth = carried(enamel, behind, beside, spoilt)
    overlapped *= teeth.labels > 0
    solid = np.maximum(rounded((teeth.inside_mm > 0.1) | staying, 0.45 * mm) * teeth.opacity, staying)
    seams = creases(plate, np.where(staying, window.labels, teeth.labels * (teeth.inside_mm > 0)))
    log = teeth.detail + lit(plate, behind) + 1.5 * seams
    # What is made up meets the real pixels without a step.
    real = staying * enamel.inner * (1 - spoilt) * (teeth.inside_mm > 0)
    log += weighted(filled(enamel.diffuse - log, real), smoothstep(window.mm_from(real > 0.5), *MEETING_MM[::-1]))
    is_unseen = enamel.areas_mm2[teeth.labels] < SHOWN_MM2[1]
    unlit = np.clip(behind_mm - 3, 0, 20) / DIMMING_MM * smoothstep(old_mm, 0.5, -0.5) * is_unseen
    drawn = from_log(log - blurred(unlit, 0.2 * mm)[..., None] * UNLIT) + teeth.gloss
    return mixed(window.linear, drawn, np.where(staying, overlapped, teeth.labels > 0)), solid, overlapped, teeth.labels


def _pockets(plate: Plate, gum: Array, teeth: Array) -> Array:
    """Return from 0 to 1 the slivers between the gum and a tooth. They are the outlines' misfit, and are filled."""
    window = plate.window
    wide = window.mm_from(window.mm_from(gum | teeth) > POCKET_MM) <= POCKET_MM
    return blurred(~wide & (window.mm_from(gum) < 2 * POCKET_MM), plate.blur_px)


def _distance_of(gbuffer: GBuffer, mask: Array) -> Array:
    """Return the distance to what shows at the nearest pixel of a mask."""
    return spread(gbuffer.distance[mask], mask) if mask.any() else np.full(mask.shape, FAR_MM, np.float32)


def _bounce(plate: Plate, hollow: Array) -> Array:
    """Return the linear light that the teeth around a narrow gap throw into it."""
    window = plate.window
    narrow = (1 - blurred(hollow, 0.8 * window.px_per_mm)) ** 2 * smoothstep(window.mm_from(clear_dark(window)), 0, 2)
    narrow *= smoothstep(window.mm_from(hollow), NARROW_MM, NARROW_MM / 3)
    narrow *= smoothstep(window.mm_from(window.mm_from(~hollow) > NARROW_MM), NARROW_MM, 3 * NARROW_MM)
    return weighted(blurred(window.linear, 1.5 * window.px_per_mm) * BOUNCE, narrow * (1.3 - plate.light.contrast))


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
    soft = enamel.change.inside.render(plate.camera, window, window.mm_from(gap > 0) < COMPARED_MM)
    if not (met := soft.labels == GUM).any():
        return dark
    points, mm = soft[met], window.px_per_mm
    form = np.log(0.25 + 0.75 * points.facing.clip(0)) - np.maximum(points.distance - depth[met] - 6, 0) / DIMMING_MM
    papillae = np.sum([size * solid_noise(points.position, width_mm, 0) for size, width_mm in PAPILLAE], axis=0)
    form, papillae, wet = (
        spread(each.astype(np.float32), met) for each in (form, papillae, glints(plate.lamp, points, 0.9))
    )
    # The teeth on either side shade it.
    light = blurred(form, 0.25 * mm) + plate.light.contrast * (blurred(gap, 1.2 * mm) - 1)
    papillae, wet = (blurred(each, plate.blur_px + 0.05 * mm) for each in (papillae, wet * np.exp(light)))
    tongue = from_log(plate.enlarged(plate.gum) + TONGUE + (light + papillae)[..., None]) + 0.5 * wet[..., None]
    tongue, known = to_log(tongue + 0.3 * dark), clear_dark(window) * blurred(met, 0.3 * mm) * (1 - gap)
    # Where the picture shows the inside beside the gap, it tells how much light gets in.
    trust = smoothstep(known.sum() / mm**2, *KNOWN_MM2)
    tongue += trust * local_mean(to_log(dark) - tongue, known, 0.8 * mm)
    return mixed(dark, from_log(tongue), smoothstep(window.mm_from(clear_dark(window)), 0.5, 3))
