"""Each frame's light, blur, grain and inside of the mouth, smoothed over the frames around it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from ...geometry.arrays import Array
from ...model.numbers import ROWS
from ...solve.smoothing import windows
from ..gloss import pooled_lamp
from ..light import pooled
from ..optics import focus_and_shutter, grain_between, grain_of, tooth_faces
from ..plate import Plate, front_of
from .analysis import FrameAnalysis

TAPS = np.exp(-0.5 * (np.arange(-4, 5) / 2.0) ** 2)
"""These weigh the frames around one. A flash or a flicker is not lost, as it is carried with the teeth's own pixels."""
REACH = len(TAPS) // 2
"""No frame farther than this from another has any effect on it."""
KEY_WEIGHT = 0.03
"""The clip's clearest frames have this weight, which matters where the frames nearby show little."""


def steadied(analyses: Iterable[FrameAnalysis | None], keys: Sequence[FrameAnalysis]) -> Iterator[Plate | None]:
    """Yield the plate of each of these consecutive frames."""
    return (_smooth_frame(around, keys) for around in windows(analyses, REACH))


def _smooth_frame(around: Sequence[FrameAnalysis | None], keys: Sequence[FrameAnalysis]) -> Plate | None:
    if not (own := around[REACH]):
        return None
    near = [(tap, each, 0.0) for tap, each in zip(TAPS, around, strict=True) if each]
    taps = [tap for tap, _, _ in near]
    shown = {row: float(np.average([each.plate.shown[row] for _, each, _ in near], weights=taps)) for row in ROWS}
    near += [(KEY_WEIGHT, key, own.lip_level - key.lip_level) for key in keys]
    plates, weights = [each.plate for _, each, _ in near], [tap * each.evidence + 1e-9 for tap, each, _ in near]
    focus, shutter = focus_and_shutter(np.vstack([each.blurs * [1, 1, tap] for tap, each, _ in near]))
    colours = [_moved_to(own, each) + change for _, each, change in near]
    dark, gum = np.split(np.average(colours, 0, weights).astype(np.float32), 2, axis=2)
    return replace(
        own.plate,
        shown=shown,
        dark=dark,
        gum=gum,
        light=pooled([each.plate.light.brighter(change) for _, each, change in near], weights),
        lamp=pooled_lamp([plate.lamp for plate in plates], weights),
        focus_px=focus / own.plate.scale,
        shutter=shutter,
        grain=_grain(own.plate, other.plate if (other := around[REACH - 1] or around[REACH + 1]) else None),
    )


def _moved_to(own: FrameAnalysis, other: FrameAnalysis) -> Array:
    """Return another frame's dark and gum (h, w, 6) where this frame's head has them."""
    matrix, size = (own.small_from_head @ np.linalg.pinv(other.small_from_head))[:2], own.plate.dark.shape[1::-1]
    pictures = other.plate.dark, other.plate.gum
    return np.dstack([cv2.warpAffine(each, matrix, size, borderMode=cv2.BORDER_REPLICATE) for each in pictures])


def _grain(own: Plate, other: Plate | None) -> Array:
    """Return the least grain of the teeth, the face, and the change from another frame, as detail passes for grain."""
    window, size = own.window, own.linear.shape[1::-1]
    faces = tooth_faces(window, size)
    skin = own.to_picture(window.mm_from(own.showing > 0)) > 1
    grains = [grain_of(own.linear, mask) for mask in (faces, skin)]
    if other:
        shift = np.rint(front_of(own.camera, "upper") - front_of(other.camera, "upper"))
        shift += other.window.corner - window.corner
        moved = cv2.warpAffine(other.linear, np.c_[np.eye(2), shift], size, borderMode=cv2.BORDER_REPLICATE)
        grains += [grain_between(own.linear, moved, mask) for mask in (faces, skin)]
    return min((grain for grain in grains if grain.any()), key=np.trace, default=grains[0])
