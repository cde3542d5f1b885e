"""Analysing one frame of a plate by itself: where its teeth are, their light, and what lies around them."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from ...detect.box import Box, crop
from ...detect.matte import COVER, GUM, OPEN, UNKNOWN
from ...detect.network import padded_length, run
from ...detect.reader import TOOTH, region_chances
from ...geometry.arrays import Array, smoothstep
from ...geometry.cameras import Camera
from ...geometry.transforms import apply
from ...media.colour import to_display, to_linear
from ...model.numbers import ROWS, Row
from ...surface.pattern import LUMA
from ..images import blurred
from ..light import Light, light_of
from ..optics import edge_blurs
from ..paint import FRINGE_MM, dark_colour, gum_colour, sound_gum, teeth_level
from ..surfaces import GBuffer
from ..window import Window, resampled
from . import HOLLOW, HOLLOW_MM, HOLLOW_SIGMA_MM
from .original import OriginalTeeth

FRONT = np.array([0.0, -20.0, 0.0])
"""This point of the mouth's frame lies between the incisors."""
BACK_MM = (-12.0, -6.0)
"""This range of the mouth's y runs from the canines to the premolars."""
PX_PER_MM = (4.0, 10.0)
"""A frame is enlarged a whole number of times to reach the first scale, or reduced to the second."""
READER_PX_PER_MM, READER_MM = 4.3, (59.0, 27.0)
"""The network is shown teeth at the size that it learnt, with the lips round them."""
MARGIN_MM = 2.5
CHART, CHART_MM = (96, 64), 1.0
"""The chart is a picture of the mouth's inside that is fixed to the head. It has this size, and pixels this wide."""
SAMPLES = 1000
AMPLE_MM2 = 100.0
"""This much enamel tells the light well."""
AMPLE_GUM_MM2, REDDER = 10.0, np.array([-0.25, -0.4, -0.3], np.float32)
"""Until a frame shows about this much gum, the gum's log colour is that of the lips plus this."""
SKIN_LEVEL = 0.3
"""Where no teeth show, they are taken to have this log brightness against the lips around them."""


@dataclass(frozen=True, eq=False)
class PlateFrame:
    """One frame of the plate, whose `pixels` are 8-bit sRGB or linear floats.

    `opening`, with its top left pixel at `corner`, is 255 where the mouth's inside shows. `motion` is how far each row
    moves in a frame, in pixels (x, y).
    """

    number: int
    pixels: Array
    camera: Camera
    corner: Array
    opening: Array
    motion: Mapping[Row, Array]


@dataclass(frozen=True, eq=False)
class FrameAnalysis:
    """The part of a frame around the lips' opening: its `linear` pixels, what is `showing`, and a labelled `window`.

    `enamel` is the probability of a tooth. `light` has the weight `evidence`, from 0 to about 1. `chart` holds the log
    colours of the dark and then of the gum, and `blurs` is what `edge_blurs` returns.
    """

    camera: Camera
    motion: Mapping[Row, Array]
    linear: Array
    showing: Array
    window: Window
    gbuffer: GBuffer
    enamel: Array
    light: Light | None
    evidence: float
    lip_level: float
    chart: Array
    chart_weights: Array
    window_from_chart: Array
    gum: Array
    blurs: Array

    @property
    def scale(self) -> float:
        """The window's pixels per pixel of the plate."""
        return float(self.window.from_picture[0, 0])

    @property
    def front(self) -> Array:
        return front_of(self.camera, "upper")


def px_per_mm_of(camera: Camera) -> float:
    return float(camera.K[0, 0] / max(apply(camera.camera_from_row["upper"], FRONT)[2], 1))


def front_of(camera: Camera, row: Row, offsets: Array | float = 0.0) -> Array:
    """Return the pixels of the points at these offsets from FRONT."""
    return camera.project(apply(camera.camera_from_row[row], FRONT + offsets))


def hollows(gbuffer: GBuffer, px_per_mm: float) -> Array:
    """Return the log colour (h, w, 3) that teeth lose in their seams, and where other teeth overhang them."""
    teeth = gbuffer.labels > UNKNOWN
    distance = np.where(teeth, gbuffer.distance - gbuffer.distance.min(initial=1e6), np.float32(0))
    sums, total = (blurred(each, HOLLOW_SIGMA_MM * px_per_mm) for each in (distance, teeth))
    share = np.clip((distance - sums / np.maximum(total, 1e-4)) / HOLLOW_MM, 0, 1)
    return cv2.transform(share, np.array(HOLLOW)[:, None])


def analyse_frame(frame: PlateFrame, original: OriginalTeeth, usual_px_per_mm: float) -> FrameAnalysis | None:
    """Return None if the lips are shut. The window's scale follows the clip's usual one, so that it never jumps."""
    x, y, width, height = cv2.boundingRect(frame.opening)
    if not width:
        return None
    px_per_mm, first = px_per_mm_of(frame.camera), frame.corner + [x, y]
    margin, size = int(MARGIN_MM * px_per_mm) + 3, np.array(frame.pixels.shape[1::-1])
    corner, end = np.maximum(first - margin, 0), np.minimum(first + [width, height] + margin, size)
    shift = np.c_[np.eye(2), frame.corner - corner]
    showing = cv2.warpAffine(frame.opening, shift, (end - corner).tolist()).astype(np.float32) / 255
    scale = min(np.ceil(PX_PER_MM[0] / usual_px_per_mm), PX_PER_MM[1] / usual_px_per_mm)
    linear = resampled(frame.pixels, corner, end, scale)
    labels = np.full(linear.shape[:2], COVER, np.uint8)
    window = Window(corner, end, px_per_mm * scale, linear, labels)

    inside = cv2.resize(showing, labels.shape[::-1]) > 0.5
    gbuffer = original.surfaces.render(frame.camera, window, ROWS, window.mm_from(inside) < 0.5)
    gum, enamel = _chances(frame, window, px_per_mm)
    teeth = np.where(gbuffer.labels > UNKNOWN, gbuffer.labels, UNKNOWN)
    labels[inside] = np.where(enamel > 0.5, teeth, np.where(gum > 0.5, GUM, OPEN))[inside]

    light = light_of(window, gbuffer, original.albedo, original.mouth.teeth, FRONT[None], SAMPLES)
    evidence = np.count_nonzero(labels > UNKNOWN) / window.px_per_mm**2 / AMPLE_MM2 if light else 0.0
    lips = window.log[~inside & (window.mm_from(inside) < MARGIN_MM)]
    lip_colour = (lips if len(lips) else window.log.reshape(-1, 3)).mean(axis=0)
    lip_level = float(lip_colour @ LUMA)
    level = lip_level + SKIN_LEVEL
    level += float(smoothstep(np.array(evidence), 0, 0.3)) * (teeth_level(window) - level)
    sound, window_from_chart = sound_gum(window, ~inside), _window_from_chart(frame.camera, window)
    front = (gbuffer.labels > UNKNOWN) & (gbuffer.position[..., 1] < BACK_MM[1])
    clear = window.mm_from(window.is_tooth | (enamel > 0.2) | (labels == GUM) | front) > FRINGE_MM[1]
    dark = (labels == OPEN) & clear
    gum_mm2 = float(sound.sum()) / window.px_per_mm**2
    gum = lip_colour + REDDER
    gum = gum + gum_mm2 / (gum_mm2 + AMPLE_GUM_MM2) * (gum_colour(window, sound, level) - gum)
    colours = np.dstack([dark_colour(window, dark, level), gum]).astype(np.float32)
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    chart, near = (
        cv2.warpAffine(each, window_from_chart, CHART, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        for each in (colours, 1 / (1 + window.mm_from(inside) ** 2))
    )
    own = to_linear(frame.pixels[window.box])
    blurs = edge_blurs(window, [scale * frame.motion[row] for row in ROWS])
    return FrameAnalysis(
        *(frame.camera, frame.motion, own, showing, window, gbuffer, enamel, light, evidence, lip_level),
        *(chart, near, window_from_chart, sound, blurs),
    )


def _chances(frame: PlateFrame, window: Window, px_per_mm: float) -> tuple[Array, Array]:
    """Return the probability of gum and of a tooth at each pixel of the window. The network is shown square pixels."""
    aspect = np.array([1, frame.camera.K[1, 1] / frame.camera.K[0, 0]])
    up = np.diff(front_of(frame.camera, "upper", np.array([[0, 0, 0], [0, 0, 1.0]])), axis=0)[0] / aspect
    roll = np.arctan2(up[0], -up[1])
    turned = np.abs([[np.cos(roll), np.sin(roll)], [np.sin(roll), np.cos(roll)]])
    extent_mm = np.clip(turned @ ((window.end - window.corner) / aspect / px_per_mm), READER_MM, 110)
    size = padded_length(extent_mm[0] * READER_PX_PER_MM), padded_length(extent_mm[1] * READER_PX_PER_MM)
    box = Box((window.corner + window.end - 1) / 2 / aspect, np.array([px_per_mm, 0]), roll)
    picture_from_crop = np.diag([*aspect, 1]) @ box.picture_from_crop(READER_PX_PER_MM, size)
    (fine,) = run("reader", to_display(crop(frame.pixels, picture_from_crop, size)), "fine")
    to_window = (window.from_picture @ picture_from_crop)[:2]
    chances = np.ascontiguousarray(region_chances(fine)[..., [GUM, TOOTH]])
    gum, tooth = cv2.split(cv2.warpAffine(chances, to_window, window.labels.shape[::-1]))
    return gum, tooth


def _window_from_chart(camera: Camera, window: Window) -> Array:
    """Return a matrix (2, 3). The chart faces the camera, and rolls with the head."""
    middle, above = apply(window.from_picture, front_of(camera, "upper", np.array([[0, 0, 0], [0, 0, 1.0]])))
    x, y = (middle - above) / (np.linalg.norm(middle - above) + 1e-9) * window.px_per_mm * CHART_MM
    turn = np.array([[y, x], [-x, y]])
    return np.c_[turn, middle - turn @ (np.array(CHART) * [0.5, 0.35])]
