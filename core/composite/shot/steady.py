"""Each frame's light, blur, grain and inside of the mouth, smoothed over the frames around it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ...detect.matte import OPEN
from ...geometry.arrays import Array, dot, smoothstep
from ...geometry.cameras import eye_of
from ...geometry.transforms import apply
from ...model.numbers import ARCH, ROWS
from ...render.labels import label_edges
from ...solve.smoothing import windows
from ..images import distance_px, sampled
from ..light import Light, pooled
from ..optics import focus_and_shutter, grain_between, grain_of
from ..window import among
from .analysis import BACK_MM, FrameAnalysis, hollows
from .original import OriginalTeeth

LIGHT_TAPS = np.exp(-0.5 * (np.arange(-4, 5) / 2.0) ** 2)
"""These weigh the frames around one. What a frame's own teeth show of a flash or a flicker is then put back."""
DETAIL_TAPS = np.array([0.06, 0.4, 1, 0.4, 0.06])
REACH = len(LIGHT_TAPS) // 2 + len(DETAIL_TAPS) // 2
"""No frame farther than this from another has any effect on it."""
KEY_WEIGHT = 0.03
"""The clip's clearest frames have this weight, which matters where the frames nearby show little."""
SAME_SPOT_MM, OVERHANG_MM = 1.5, 0.5
SURE_MM2 = 10.0
"""With this much enamel in view, half of a frame's own change of level is believed."""


@dataclass(frozen=True, eq=False)
class SmoothedFrame:
    """A frame's analysis with its smoothed `light`, `chart`, `focus_px`, `shutter` in frames, and `grain`.

    For each texel of the original teeth, `residue` (n, 4) is the weighted log colour that the light does not explain,
    followed by the weight. `level` (3,) is how far all of them are above the light.
    """

    analysis: FrameAnalysis
    light: Light
    chart: Array
    focus_px: float
    shutter: float
    grain: Array
    level: Array
    residue: Array


def steadied(
    analyses: Iterable[FrameAnalysis | None], keys: Sequence[FrameAnalysis], original: OriginalTeeth
) -> Iterator[SmoothedFrame | None]:
    """Smooth the analyses of consecutive frames. The residue and the grain depend on the light, so they come last."""
    frames = (_smooth_frame(around, keys, original) for around in windows(analyses, len(LIGHT_TAPS) // 2))
    for around in windows(frames, len(DETAIL_TAPS) // 2):
        if not (own := around[len(around) // 2]):
            yield None
            continue
        taps, near = zip(*((tap, each) for tap, each in zip(DETAIL_TAPS, around, strict=True) if each), strict=True)
        residue = np.tensordot(np.array(taps, np.float32), [each.residue for each in near], 1)
        yield replace(own, residue=residue, grain=np.average([each.grain for each in near], 0, np.sqrt(taps)))


def _smooth_frame(
    around: Sequence[FrameAnalysis | None], keys: Sequence[FrameAnalysis], original: OriginalTeeth
) -> SmoothedFrame | None:
    if not (own := around[middle := len(around) // 2]):
        return None
    near = [(tap, each, 0.0) for tap, each in zip(LIGHT_TAPS, around, strict=True) if each]
    near += [(KEY_WEIGHT, key, own.lip_level - key.lip_level) for key in keys]
    lit = [(each.light.brighter(change), tap * each.evidence) for tap, each, change in near if each.light]
    light = pooled(*zip(*lit, strict=True))
    weights = np.array([tap * each.chart_weights for tap, each, _ in near], np.float32)
    charts = np.array([each.chart + change for _, each, change in near])
    chart = np.einsum("khw,khwd->hwd", weights / weights.sum(axis=0), charts)
    focus, shutter = focus_and_shutter(np.vstack([each.blurs * [1, 1, tap] for tap, each, _ in near]))
    grain = _grain(own, around[middle - 1] or around[middle + 1])
    level, residue = _residue(own, light, original, focus)
    return SmoothedFrame(own, light, chart, focus / own.scale, shutter, grain, level, residue)


def _grain(own: FrameAnalysis, other: FrameAnalysis | None) -> Array:
    """Return the least grain of the teeth, the face, and the change from another frame, as detail passes for grain."""
    window, size = own.window, own.showing.shape[::-1]
    faces = cv2.resize(window.mm_from(~window.is_tooth | label_edges(window.labels)), size) > 0.6
    skin = distance_px(own.showing > 0) > 2
    grains = [grain_of(own.linear, mask) for mask in (faces, skin)]
    if other:
        shift = np.rint(own.front - other.front) + other.window.corner - window.corner
        moved = cv2.warpAffine(other.linear, np.c_[np.eye(2), shift], size, borderMode=cv2.BORDER_REPLICATE)
        grains += [grain_between(own.linear, moved, mask) for mask in (faces, skin)]
    return min((grain for grain in grains if grain.any()), key=np.trace, default=grains[0])


def _residue(analysis: FrameAnalysis, light: Light, original: OriginalTeeth, focus: float) -> tuple[Array, Array]:
    window, camera, spots = analysis.window, analysis.camera, original.spots
    # A pixel near the lips or the dark holds some of those.
    rim = (0.5 * focus + 0.5) / window.px_per_mm
    sure = smoothstep(window.mm_from(~window.is_tooth), rim, 3 * rim) * smoothstep(analysis.enamel, 0.5, 0.9)
    # Back teeth in shadow pass for the dark of the mouth, and new ones must be as dark.
    unlit = smoothstep(window.mm_from(window.labels != OPEN), 0.3, 0.9) * smoothstep(
        analysis.gbuffer.position[..., 1], *BACK_MM
    )
    area_mm2, sure = sure.sum() / window.px_per_mm**2, sure + unlit
    log = window.log - hollows(analysis.gbuffer, window.px_per_mm)
    pictures = cv2.merge([*cv2.split(log), window.lip_mm]), np.minimum(analysis.gbuffer.distance, 1e6)
    # And one beside the other row holds some of that, if it is the nearer.
    reach = np.ones([2 * int((OVERHANG_MM + 2 * rim) * window.px_per_mm) + 1] * 2, np.uint8)
    residue = np.zeros((len(spots.index), 4), np.float32)
    for row, lower in zip(ROWS, (False, True), strict=True):
        pose, own = camera.camera_from_row[row].astype(np.float32), np.flatnonzero((spots.fdi > 30) == lower)
        towards = eye_of(pose) - spots.position[own]
        distance = np.sqrt(dot(towards, towards))
        facing = dot(towards, spots.normal[own]) / distance
        own, distance, facing = (each[facing > 0.05] for each in (own, distance, facing))
        at = apply(window.from_picture, camera.project(apply(pose, spots.position[own])))
        at = at.astype(np.float32)
        weight = _at(sure, at) * smoothstep(facing, 0.05, 0.3) * (_at(pictures[1], at) > distance - SAME_SPOT_MM)
        other = np.where(among(analysis.gbuffer.labels, ARCH[ROWS[not lower]]), pictures[1], np.float32(1e6))
        weight *= smoothstep(_at(cv2.erode(other, reach), at) - distance, -0.5, 0.5)
        own, at, facing, weight = (each[weight > 0] for each in (own, at, facing, weight))
        seen = _at(pictures[0], at)
        lit = light.at_spots(original.causes[:, spots.index[own]]) + spots.albedo[own]
        lit += light.on_normals(spots.normal[own] @ pose[:3, :3].T, facing)
        lit += light.under_lips(seen[:, 3], np.full(len(own), lower))
        residue[own] = np.c_[seen[:, :3] - lit, weight]
    shown = residue[:, 3] > 0
    front = shown & (spots.position[:, 1] < BACK_MM[0])
    level = np.median(residue[front, :3], axis=0) if front.any() else np.zeros(3, np.float32)
    level *= area_mm2 / (area_mm2 + SURE_MM2)
    residue[shown, :3] = (residue[shown, :3] - level) * residue[shown, 3:]
    return level, residue


def _at(picture: Array, pixels: Array) -> Array:
    """Sample a picture at pixels (n, 2), in rows because OpenCV takes no map with a side above 32766."""
    rows = np.pad(pixels, ((0, 256 - len(pixels) % 256), (0, 0))).reshape(-1, 256, 2)
    return sampled(picture, rows).reshape(-1, *picture.shape[2:])[: len(pixels)]
