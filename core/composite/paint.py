"""Painting teeth out of one picture: what lay behind them is made up from the gum, teeth and dark around them."""

from collections.abc import Collection

import numpy as np

from ..detect.matte import COVER, GUM, OPEN, UNKNOWN
from ..geometry.arrays import Array, smoothstep
from ..model.numbers import ARCH, place_of, row_of
from ..surface.pattern import LUMA, solid_noise
from .images import Box, blurred, box_of, filled, from_log, local_mean, mixed
from .surfaces import GBuffer
from .window import Window, layer_of

FRINGE_MM = (0.3, 0.6)
"""Around an old tooth, its glow and the matte's error are painted out too."""
USUAL_GUM = np.log([0.62, 0.2, 0.22], dtype=np.float32)
USUAL_HIDDEN = np.log([0.3, 0.19, 0.16], dtype=np.float32)
USUAL_DARK = np.log([0.07, 0.022, 0.025], dtype=np.float32)
"""These are relative to the teeth's brightness, and are used where a picture shows no such thing."""
SEAM = np.array([-0.55, -0.7, -0.9], np.float32)
"""Enamel loses this log colour where it meets another tooth."""
DARK_REACH_MM = (3.0, 10.0)
"""Over this range, the dark that a picture shows gives way to the usual one."""
ODD_GUM = (0.3, 0.6)
"""A pixel counts as a root, a stain or a socket as it differs this much in log colour from the gum around it."""


def teeth_level(window: Window) -> float:
    """Return the log brightness of well-lit teeth."""
    return float(np.quantile(window.log[window.is_tooth if window.is_tooth.any() else ...] @ LUMA, 0.7))


def sound_gum(window: Window, spoilt: Array) -> Array:
    """Return from 0 to 1 where the picture shows plain gum. `spoilt` marks where it surely does not."""
    gum = (window.labels == GUM) & ~spoilt & (window.mm_from(window.is_tooth | (window.labels == OPEN)) > 0.15)
    trust, smooth = gum.astype(np.float32), blurred(window.log, 0.08 * window.px_per_mm)
    for _ in range(2 if gum.any() else 0):
        odd = smooth - local_mean(window.log, trust, 2.5 * window.px_per_mm)
        oddness = np.maximum(-0.7 * odd @ LUMA, 1.6 * (odd[..., 1] - odd[..., 2]))
        trust = gum * smoothstep(oddness, *ODD_GUM[::-1])
    return trust


def gum_colour(window: Window, sound: Array, level: float) -> Array:
    """Return the log colour (h, w, 3) that the gum has, or would have beside teeth of this `level`."""
    if sound.sum() < window.px_per_mm**2:
        return np.broadcast_to(level + USUAL_GUM, window.log.shape) - np.exp(-window.lip_mm / 2)[..., None]
    return local_mean(window.log, sound, 0.5 * window.px_per_mm)


def gum_finish(window: Window, sound: Array, gbuffer: GBuffer) -> Array:
    """Return the log colour (h, w, 3) that gives painted gum the mesh's form and the picture's stipple."""
    mm, gum = window.px_per_mm, (gbuffer.labels == GUM).astype(np.float32)
    form = gum * (gbuffer.facing - local_mean(gbuffer.facing[..., None], gum, 1.2 * mm)[..., 0])
    fine = np.abs(window.log[..., 1] - blurred(window.log[..., 1], 0.4 * mm))[sound > 0.9]
    stipple, points = np.zeros_like(gum), gbuffer.position[gum > 0]
    stipple[gum > 0] = sum(solid_noise(points, wavelength, seed) for seed, wavelength in enumerate((0.5, 1.1, 2.4)))
    relief = 0.45 * blurred(form, 0.15 * mm) + 0.5 * (np.median(fine) if len(fine) else 0.02) * stipple
    return relief[..., None] * np.array([0.6, 1.1, 1.05], np.float32)


def dark_colour(window: Window, dark: Array, level: float) -> Array:
    """Return the log colour (h, w, 3) behind teeth of this `level`, from the pixels that show the `dark`."""
    return mixed(filled(window.log, dark), level + USUAL_DARK, smoothstep(window.mm_from(dark), *DARK_REACH_MM))


def mended_lips(window: Window, old_mm: Array, on_lips: Array, glow_mm: float) -> tuple[Array, Array]:
    """Return the lips' linear colour without the glow of teeth `old_mm` away, and a mask of where paint may go."""
    colour = from_log(filled(window.log, (window.labels == COVER) & (old_mm > glow_mm)))
    return colour, np.maximum(1 - on_lips, smoothstep(old_mm, 1.6 * glow_mm, glow_mm))


def _tooth_colour(window: Window, fdi: int, clear: Array, box: Box) -> Array:
    """Return a tooth's log colour over a box. If it does not show, return its row's, or that of a shadowed tooth."""
    for labels in ([fdi], ARCH[row_of(fdi)]):
        if (shown := window.shows(labels)).any() and (inside := (window.mm_from(~shown) > 0.2) & clear).any():
            wanted, colour = inside.copy(), np.empty_like(window.log)
            wanted[box] = True
            both = box_of(wanted)
            colour[both] = filled(window.log[both], inside[both])
            return colour[box]
    return teeth_level(window) + USUAL_HIDDEN


def painted_out(
    window: Window, gone: Collection[int], behind: GBuffer, gum: Array, gum_log: Array, blur_px: float
) -> Array:
    """Return the layer that hides the `gone` teeth. `behind` is the rest of the mouth, with its gum at `gum`."""
    old = window.shows(gone)
    if not old.any():
        return layer_of(0, np.zeros(old.shape))
    old_mm, lips, mm = window.mm_from(old), window.labels == COVER, window.px_per_mm
    # A tooth that is uncovered is mended as far as the old one's shadow fell on it.
    uncovered = [fdi for fdi in np.unique(behind.labels[window.mm_from(~old) > 0.5]) if fdi > UNKNOWN]
    staying = window.is_tooth & ~old & ~window.shows(uncovered)
    alpha = smoothstep(old_mm, *FRINGE_MM[::-1]) * (1 - window.soft(staying))
    on_lips, glow_mm = blurred(window.soft(lips), blur_px), 0.05 + 2 * blur_px / mm
    lip_colour, allowed = mended_lips(window, old_mm, on_lips, glow_mm)
    alpha *= allowed
    # Beside a back tooth, a cheek is no different from the rest of what lies behind.
    cheek = lips & (window.mm_from(window.shows([fdi for fdi in gone if place_of(fdi) > 4])) < 2)
    dark = ((window.labels == OPEN) | cheek) & (window.mm_from(window.is_tooth) > FRINGE_MM[0])
    linear = from_log(dark_colour(window, dark, teeth_level(window)))
    seams = 0.6 * blurred(np.exp(-behind.edge_mm(window) / 0.12), 0.06 * mm)[..., None] * SEAM
    for fdi in set(np.unique(behind.labels[alpha > 0]).tolist()) - {OPEN, GUM}:
        box = box_of(behind.labels == fdi, int(mm))
        share = blurred(window.mm_from(behind.labels[box] == fdi) < 0.3, 0.1 * mm)
        colour = _tooth_colour(window, fdi, old_mm > FRINGE_MM[0], box)
        linear[box] = mixed(linear[box], from_log(colour + seams[box]), share)
    linear = mixed(linear, from_log(gum_log), blurred(gum, 0.12 * mm))
    return layer_of(mixed(linear, lip_colour, on_lips), alpha)
