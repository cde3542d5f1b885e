"""A photo as a plate."""

from dataclasses import replace

import numpy as np

from ..detect.matte import COVER, UNKNOWN, Matte
from ..geometry.arrays import Array
from ..geometry.cameras import Camera
from ..geometry.transforms import apply
from ..media.colour import to_linear
from ..model.mouth import Mouth
from ..model.numbers import ROWS, row_of
from ..render.visibility import rows_shown
from ..surface.pattern import LUMA
from .gloss import lamp_of
from .images import blurred, rounded
from .light import even_light, light_of
from .optics import grain_of, softness_px, tooth_faces
from .plate import MARGIN_MM, Plate, numbered, within_reach
from .surfaces import Surfaces
from .surroundings import lip_colour, surroundings
from .window import whole_pixels, window_on, window_scale


def photo_plate(pixels: Array, matte: Matte, camera: Camera, mouth: Mouth, surfaces: Surfaces) -> Plate | None:
    """Return the plate of a photo of this mouth, or None if its matte has none of the teeth."""
    if not (shown := mouth.teeth.keys() & np.flatnonzero(np.bincount(matte.labels.ravel())).tolist()):
        return None
    depths = [apply(camera.camera_from_row[row_of(fdi)], mouth.teeth[fdi].vertices.mean(axis=0))[2] for fdi in shown]
    px_per_mm = camera.focal_px / max(np.percentile(depths, 25), 1)
    teeth = apply(matte.photo_from_matte, np.argwhere(matte.labels >= UNKNOWN)[::5, ::-1])
    reach = teeth.min(axis=0) - MARGIN_MM * px_per_mm, teeth.max(axis=0) + MARGIN_MM * px_per_mm
    scale = window_scale(px_per_mm)
    corner, end = np.clip(reach, 0, pixels.shape[1::-1]).astype(int)
    corner, end = whole_pixels(corner, end, scale)
    window = window_on(pixels, matte, corner, end, px_per_mm, scale)
    rows = rows_shown(matte)
    gbuffer = surfaces.render(camera, window, within_reach(window), rows)
    window = replace(window, labels=numbered(window, window.labels == UNKNOWN, gbuffer))

    blur_px, linear = softness_px(window), to_linear(pixels[window.box])
    light = light_of(window, gbuffer) or even_light(float(lip_colour(window) @ LUMA))
    lips = blurred(rounded(window.soft(window.labels == COVER), 0.2 * window.px_per_mm), blur_px)
    dark, gum = surroundings(window, float(light.level @ LUMA))
    return Plate(
        number=0,
        size=(pixels.shape[1], pixels.shape[0]),
        camera=camera,
        linear=linear,
        window=window,
        gbuffer=gbuffer,
        showing=np.clip(1.001 - 1.002 * lips, 0, 1),
        clear=np.ones_like(lips),
        enamel=window.soft(window.is_tooth),
        parting=window.labels != COVER,
        shown={row: float(row in rows) for row in ROWS},
        dark=dark,
        gum=gum,
        light=light,
        lamp=lamp_of(window, gbuffer),
        focus_px=blur_px / float(window.from_picture[0, 0]),
        shutter=0.0,
        motion=dict.fromkeys(ROWS, np.zeros(2)),
        grain=grain_of(linear, tooth_faces(window, linear.shape[1::-1])),
        clips=pixels.dtype == np.uint8,
    )
