"""Reading one frame of a clip by itself: where its teeth are, their light, and what lies around them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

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
from ...render.labels import window_from_picture
from ...surface.pattern import LUMA
from ..gloss import lamp_of
from ..light import even_light, light_of
from ..optics import edge_blurs
from ..plate import MARGIN_MM, Plate, front_of, numbered, px_per_mm_of, within_reach
from ..surfaces import Surfaces
from ..surroundings import lip_colour, surroundings
from ..window import Window, resampled, whole_pixels, window_scale

READER_PX_PER_MM, READER_MM = 4.3, (59.0, 27.0)
"""The network is shown teeth at the size that it learnt, with the lips round them."""
READER_MARGIN_MM = 2.5
AMPLE_MM2 = 100.0
"""This much enamel tells the light well."""
ROW_MM2 = (2.0, 12.0)
"""A row counts as in view as this much of its enamel shows."""
SKIN_LEVEL = 0.3
"""Where no teeth show, they are taken to have this log brightness against the lips around them."""
SURE = (0.15, 0.6)
"""A pixel counts as enamel over this range of the network's probability."""


@dataclass(frozen=True, eq=False)
class PlateFrame:
    """One frame of the clip, whose `pixels` are 8-bit sRGB or linear floats.

    `opening`, with its top left pixel at `corner`, is 255 where the mouth's inside shows. `line` (n, 2) is the lips'
    inner edge. `motion` is how far each row moves in a frame, in pixels (x, y). If the artist drew the opening, it
    `is_final`; otherwise enamel that shows just outside it widens it. The artist's `holdout`, of the frame's size, is
    255 over what hides every tooth, even one in front of a lip.
    """

    number: int
    pixels: Array
    camera: Camera
    corner: Array
    opening: Array
    line: Array
    motion: Mapping[Row, Array]
    is_final: bool = False
    holdout: Array | None = None


@dataclass(frozen=True, eq=False)
class FrameAnalysis:
    """A `plate` from one frame alone. Its light has the weight `evidence`, from 0 to about 1.

    `lip_level` is the lips' log brightness, and `blurs` is what `edge_blurs` returns.
    """

    plate: Plate
    evidence: float
    lip_level: float
    blurs: Array

    @cached_property
    def small_from_head(self) -> Array:
        """The map (3, 3) from mm on the face to the pixels of the plate's small pictures."""
        plate = self.plate
        (x, y), small = plate.down * plate.window.px_per_mm / plate.scale, plate.dark.shape[1::-1]
        picture_from_head = np.vstack([np.c_[[[y, x], [-x, y]], front_of(plate.camera, "upper")], [0, 0, 1]])
        return window_from_picture(plate.window.corner, plate.window.end, small) @ picture_from_head


def analyse_frame(frame: PlateFrame, original: Surfaces, usual_px_per_mm: float) -> FrameAnalysis | None:
    """Return None if the mouth is out of the picture. The window's scale follows the clip's, so that it never jumps."""
    x, y, width, height = cv2.boundingRect(frame.opening)
    points = np.vstack([frame.line, *([frame.corner + [[x, y], [x + width, y + height]]] if width else [])])
    px_per_mm, size = px_per_mm_of(frame.camera), frame.pixels.shape[1::-1]
    margin = np.array([READER_MARGIN_MM + 1.5, MARGIN_MM]) * px_per_mm + 3
    corner, end = np.clip([points.min(axis=0) - margin, points.max(axis=0) + margin], 0, size).astype(int)
    if (end - corner).min() < 8:
        return None
    scale = window_scale(usual_px_per_mm)
    corner, end = whole_pixels(corner, end, scale)
    linear = resampled(frame.pixels, corner, end, scale)
    window = Window(corner, end, px_per_mm * scale, linear, np.full(linear.shape[:2], COVER, np.uint8))
    shift = np.c_[np.eye(2), frame.corner - corner]
    showing = cv2.warpAffine(frame.opening, shift, (end - corner).tolist()).astype(np.float32) / 255
    showing = cv2.resize(showing, linear.shape[1::-1])

    gum, enamel = _chances(frame, window, px_per_mm, points) if width else np.zeros((2, *showing.shape), np.float32)
    if not frame.is_final:
        showing = np.maximum(
            showing, smoothstep(enamel, 0.3, 0.8) * smoothstep(window.mm_from(showing > 0.5), 1.2, 0.6)
        )
    clear = np.ones_like(showing)
    if frame.holdout is not None:
        clear -= cv2.resize(frame.holdout[window.box], linear.shape[1::-1]) / np.float32(255)
    showing *= clear
    inside = showing > 0.5
    window = replace(window, labels=np.where(inside, np.where(gum > 0.5, GUM, OPEN), COVER).astype(np.uint8))
    gbuffer = original.render(frame.camera, window, within_reach(window))
    window = replace(window, labels=numbered(window, inside & (enamel > np.mean(SURE)), gbuffer))

    lip_level, light = float(lip_colour(window) @ LUMA), light_of(window, gbuffer)
    rows = (window.labels > UNKNOWN) & ~window.is_lower, window.is_lower
    areas_mm2 = np.array([np.count_nonzero(own) for own in rows]) / window.px_per_mm**2
    evidence = float(areas_mm2.sum()) / AMPLE_MM2 if light else 0.0
    light = light or even_light(lip_level + SKIN_LEVEL)
    dark, gum = surroundings(window, float(light.level @ LUMA))
    parting = inside.astype(np.uint8)
    cv2.polylines(parting, [np.rint(apply(window.from_picture, frame.line)).astype(np.int32)], True, [1], 2)
    plate = Plate(
        number=frame.number,
        size=(size[0], size[1]),
        camera=frame.camera,
        linear=to_linear(frame.pixels[window.box]),
        window=window,
        gbuffer=gbuffer,
        showing=showing,
        clear=clear,
        enamel=smoothstep(enamel, *SURE) * (showing > 0),
        parting=inside | parting.view(bool),
        shown=dict(zip(ROWS, smoothstep(areas_mm2, *ROW_MM2), strict=True)),
        dark=dark,
        gum=gum,
        light=light,
        lamp=lamp_of(window, gbuffer),
        focus_px=0.0,
        shutter=0.0,
        motion=frame.motion,
        grain=np.zeros((3, 3)),
        clips=frame.pixels.dtype == np.uint8,
    )
    return FrameAnalysis(plate, evidence, lip_level, edge_blurs(window, [scale * frame.motion[row] for row in ROWS]))


def _chances(frame: PlateFrame, window: Window, px_per_mm: float, mouth: Array) -> tuple[Array, Array]:
    """Return the probability of gum and of a tooth at each pixel of the window, round these pixels (n, 2) of the mouth.

    The network is shown square pixels.
    """
    aspect = np.array([1, frame.camera.K[1, 1] / frame.camera.K[0, 0]])
    up = np.diff(front_of(frame.camera, "upper", np.array([[0, 0, 0], [0, 0, 1.0]])), axis=0)[0] / aspect
    roll = np.arctan2(up[0], -up[1])
    turned = np.abs([[np.cos(roll), np.sin(roll)], [np.sin(roll), np.cos(roll)]])
    extent_mm = np.clip(turned @ (np.ptp(mouth, axis=0) / aspect / px_per_mm + 2 * READER_MARGIN_MM), READER_MM, 110)
    size = padded_length(extent_mm[0] * READER_PX_PER_MM), padded_length(extent_mm[1] * READER_PX_PER_MM)
    box = Box((mouth.min(axis=0) + mouth.max(axis=0)) / 2 / aspect, np.array([px_per_mm, 0]), roll)
    picture_from_crop = np.diag([*aspect, 1]) @ box.picture_from_crop(READER_PX_PER_MM, size)
    (fine,) = run("reader", to_display(crop(frame.pixels, picture_from_crop, size)), "fine")
    to_window = (window.from_picture @ picture_from_crop)[:2]
    chances = np.ascontiguousarray(region_chances(fine)[..., [GUM, TOOTH]])
    gum, tooth = cv2.split(cv2.warpAffine(chances, to_window, window.labels.shape[::-1]))
    return gum, tooth
