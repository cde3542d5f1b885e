"""The gum behind teeth that move or go: the plate's own, displaced with its mesh, and made up where that was hidden."""

import cv2
import numpy as np

from ..detect.matte import GUM, OPEN
from ..geometry.arrays import Array, smoothstep
from ..geometry.cameras import pixel_grid
from ..model.numbers import ROWS, row_of
from ..surface.pattern import solid_noise
from .carry import Enamel
from .gloss import glints
from .images import blurred, filled, from_log, local_mean, mixed, rounded, sampled, spread, weighted
from .plate import Plate
from .surfaces import GBuffer

REACH_MM = (0.9, 1.7)
"""The gum follows its mesh near to the teeth that change, and over this range comes to rest."""
GUM_BEHIND_MM = (6.0, 10.0)
"""Over this range behind the old teeth, gum fades into the dark of the mouth."""
DIMMING_MM = 9.0
"""Light that passes between teeth loses a unit of log brightness over this distance."""
SOCKET, SOCKET_MM = np.array([-0.65, -1.9, -1.85], np.float32), (-0.3, 1.0)
"""Gum that lay this deep inside a tooth that is gone is a socket, and loses this log colour."""
FAR_RIM_MM = (-0.8, 3.2)
"""A socket deepens over this range from its far rim."""
FARTHEST_MM = 0.9
"""The plate's gum is drawn out at most this far, as it would streak. The rest of the way is made up."""
LIP_SHADOW_MM = (0.3, 2.0)
"""A lip's shadow stays in its place, so the gum comes to rest over this range from it."""


def gum_behind(
    enamel: Enamel, behind: GBuffer, depth: Array, old_mm: Array, near_mm: Array
) -> tuple[Array, Array, Array]:
    """Return the gum's linear colour, its share of each pixel behind the teeth, and where the plate's own has moved."""
    plate = enamel.plate
    window, mm, mesh = plate.window, plate.window.px_per_mm, behind.labels == GUM
    real = window.labels == GUM
    flow = _gum_flow(enamel, behind, near_mm)
    at = pixel_grid(*real.shape[::-1]).astype(np.float32) + flow
    sure = real * smoothstep(old_mm, 0, 0.15) * smoothstep(window.lip_mm, 0, 0.3)
    usual = plate.enlarged(plate.gum)
    plain = usual + weighted(filled(window.log - usual, sure), smoothstep(window.mm_from(sure > 0.5), 1.0, 0))
    seen = sampled(blurred(sure, 0.15 * mm), at)
    unshaded = sampled(smoothstep(window.lip_mm, 0.2, 1.0), at)
    colour = mixed(plain, sampled(plain, at, cv2.INTER_CUBIC), unshaded)
    beyond_mm, wet = np.zeros((2, *mesh.shape), np.float32)
    if mesh.any():
        beyond_mm = blurred(spread((behind.distance - depth)[mesh].clip(0, 20), mesh), 0.1 * mm)
        socket = _sockets(enamel, behind) * smoothstep(beyond_mm, *SOCKET_MM)
        socket *= smoothstep(window.mm_from(behind.labels == OPEN), *FAR_RIM_MM)
        clots = spread(
            solid_noise(behind.position[mesh], 1.8, 4) + solid_noise(behind.position[mesh], 0.7, 5) / 2, mesh
        )
        dimming = beyond_mm * plate.light.contrast / DIMMING_MM
        colour += weighted(_gum_relief(plate, behind, sure) - dimming[..., None], 1 - seen)
        colour += SOCKET * blurred(socket * (1 + 0.16 * clots), plate.blur_px)[..., None]
        wet = spread(glints(plate.lamp, behind[mesh], 1.1), mesh) * np.exp(-dimming) * (1 - seen) * (0.5 + socket)
    colour = from_log(colour) + blurred(wet, plate.blur_px)[..., None]
    share = blurred(rounded(mesh, 0.15 * mm) * smoothstep(beyond_mm, *GUM_BEHIND_MM[::-1]), plate.blur_px)
    share = np.maximum(share, sampled(blurred(rounded(real, 0.15 * mm), plate.blur_px), at))
    moved = smoothstep(np.linalg.norm(flow, axis=2) / mm, 0.02, 0.1)
    return colour, share, moved * blurred(real | (sampled(real, at) > 0.5), 0.1 * mm)


def _sockets(enamel: Enamel, behind: GBuffer) -> Array:
    """Return from 0 to 1 where the plate shows a tooth that has gone and left its socket open."""
    change, window = enamel.change, enamel.plate.window
    open_rows = set(ROWS) - set(ROWS if change.look.healed else change.shifted_gums)
    teeth = [fdi for fdi in change.gone if row_of(fdi) in open_rows]
    return rounded(window.shows(teeth), 0.3 * window.px_per_mm) * np.isin(behind.lower, [fdi > 30 for fdi in teeth])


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
    flow = local_mean(flow, front, 0.6 * window.px_per_mm)
    far = np.linalg.norm(flow, axis=2) / (FARTHEST_MM * window.px_per_mm) + 1e-6
    return weighted(flow, np.tanh(far) / far * smoothstep(window.lip_mm, *LIP_SHADOW_MM))


def _gum_relief(plate: Plate, gbuffer: GBuffer, sure: Array) -> Array:
    """Return the log colour (h, w, 3) that gives painted gum the mesh's form and the picture's stipple."""
    window, gum = plate.window, gbuffer.labels == GUM
    mm, facing = window.px_per_mm, spread(gbuffer.facing[gum], gum)
    fine = np.abs(window.log[..., 1] - blurred(window.log[..., 1], 0.4 * mm))[sure > 0.9]
    stipple, points = np.zeros_like(facing), gbuffer.position[gum]
    stipple[gum] = sum(solid_noise(points, wavelength, seed) for seed, wavelength in enumerate((0.5, 1.1, 2.4)))
    relief = 0.6 * (facing - blurred(facing, 1.2 * mm)) + 0.5 * (np.median(fine) if len(fine) else 0.02) * stipple
    return blurred(relief, max(plate.blur_px, 0.05 * mm))[..., None] * np.array([0.7, 1.1, 1.05], np.float32)
