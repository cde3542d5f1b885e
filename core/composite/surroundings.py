"""The colours of the gum and of the dark inside a mouth, spread to wherever a tooth may uncover them."""

import cv2
import numpy as np

from ..detect.matte import COVER, GUM, OPEN
from ..geometry.arrays import Array, smoothstep
from ..surface.pattern import LUMA
from .images import blurred, filled, local_mean, mixed
from .window import Window

USUAL_DARK = np.log([0.07, 0.022, 0.025], dtype=np.float32)
"""This is relative to the teeth's brightness, and is used where a picture shows no dark."""
DARK_REACH_MM = (2.0, 7.0)
"""Over this range, the dark that a picture shows gives way to the usual one."""
CLEAR_MM = 0.45
"""This far from a tooth, a pixel holds none of its glow."""
ODD_GUM = (0.3, 0.6)
"""A pixel counts as a root, a stain or a socket as it differs this much in log colour from the gum around it."""
AMPLE_GUM_MM2, REDDER = 4.0, np.array([-0.25, -0.4, -0.3], np.float32)
"""Until a picture shows about this much gum, the gum's log colour is that of the lips plus this."""
LIPS_MM = 2.5
SMALL_PX_PER_MM = 2.0


def lip_colour(window: Window) -> Array:
    lips = window.log[(window.labels == COVER) & (window.mm_from(window.labels != COVER) < LIPS_MM)]
    return (lips if len(lips) else window.log.reshape(-1, 3)).mean(axis=0)


def sound_gum(window: Window) -> Array:
    """Return from 0 to 1 where the picture shows plain gum."""
    gum = (window.labels == GUM) & (window.mm_from(window.is_tooth | (window.labels == OPEN)) > 0.15)
    trust, smooth = gum.astype(np.float32), blurred(window.log, 0.08 * window.px_per_mm)
    for _ in range(2 if gum.any() else 0):
        odd = smooth - local_mean(window.log, trust, 2.5 * window.px_per_mm)
        oddness = np.maximum(-0.7 * odd @ LUMA, 1.6 * (odd[..., 1] - odd[..., 2]))
        trust = gum * smoothstep(oddness, *ODD_GUM[::-1])
    return trust


def surroundings(window: Window, level: float) -> tuple[Array, Array]:
    """Return small pictures of the log colour of the dark and of the gum, beside teeth of this log brightness."""
    size = np.maximum(np.array(window.labels.shape[::-1]) * SMALL_PX_PER_MM / window.px_per_mm, 1).astype(int).tolist()

    def small(picture: Array) -> Array:
        return cv2.resize(np.asarray(picture, np.float32), size, interpolation=cv2.INTER_AREA)

    def mean_over(weights: Array) -> Array:
        total = small(weights)
        return filled(small(window.log * weights[..., None]) / np.maximum(total, 1e-4)[..., None], total)

    dark, sound = clear_dark(window), sound_gum(window)
    far = smoothstep(small(window.mm_from(dark)), *DARK_REACH_MM)
    gum_mm2, usual = float(sound.sum()) / window.px_per_mm**2, lip_colour(window) + REDDER
    gum = usual + gum_mm2**2 / (gum_mm2**2 + AMPLE_GUM_MM2**2) * (mean_over(sound) - usual)
    return mixed(mean_over(dark), level + USUAL_DARK, far).astype(np.float32), gum.astype(np.float32)


def clear_dark(window: Window) -> Array:
    """Return where the picture shows the inside of the mouth alone."""
    return (window.labels == OPEN) & (window.mm_from(window.is_tooth | (window.labels == GUM)) > CLEAR_MM)
