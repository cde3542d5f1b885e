"""The shadows that new teeth cast, and those that old teeth take with them."""

import cv2
import numpy as np

from ..detect.matte import COVER, UNKNOWN
from ..geometry.arrays import Array
from .change import Change
from .images import blurred, mixed, weighted
from .paint import Paint
from .plate import Plate
from .surfaces import GBuffer
from .window import among

CONTACT = np.array([-1.1, -1.5, -1.55], np.float32)
"""What lies right behind a tooth that has passed in front of it loses this log colour."""


def shadow_of(plate: Plate, change: Change, gbuffer: GBuffer, behind: GBuffer, paint: Paint, alpha: Array) -> Array:
    """Return the log colour that the clean plate loses under the new teeth, or gains where old ones shaded it."""
    window, mm = plate.window, plate.window.px_per_mm
    hollows, labels = plate.light.hollows, paint.labels
    before = mixed(hollows(plate.gbuffer, mm), hollows(behind, mm), paint.hole)
    stays = (labels >= UNKNOWN) & ~among(gbuffer.labels, change.moved) & gbuffer.is_tooth
    shadow = blurred(weighted(hollows(gbuffer, mm) - before, stays), 0.15 * mm + plate.blur_px)
    shadow = weighted(np.minimum(shadow, shadow / 2), blurred(labels >= UNKNOWN, plate.blur_px) * paint.near)
    if change.in_front:
        passing = (
            alpha
            * (window.mm_from(among(gbuffer.labels, change.in_front)) < 0.5)
            * (window.mm_from(window.shows(change.in_front)) > 0.3)
        )
        away = -plate.lamp.normal[:2] * 2.5 * mm
        cast = cv2.warpAffine(passing.astype(np.float32), np.c_[np.eye(2), away], alpha.shape[::-1])
        cast = 0.6 * blurred(cast, 0.6 * mm + plate.blur_px) + 0.4 * blurred(passing, 0.2 * mm + plate.blur_px)
        shadow = shadow + CONTACT * (cast * blurred((labels >= COVER), 0.3 * mm))[..., None]
    return shadow * (np.abs(shadow).max(axis=2, keepdims=True) > 0.004)
