"""New teeth in one picture."""

import cv2
import numpy as np

from ..detect.matte import Matte
from ..geometry.arrays import Array
from ..geometry.cameras import Camera
from ..media.colour import to_linear
from ..model.numbers import row_of
from ..render.labels import label_edges
from ..render.visibility import rows_shown
from .drawing import drawn
from .optics import grain_of, grained
from .shading import estimate_shading
from .view import Replacement, scale_at, tooth_view
from .window import laid_over

COARSE_PX_PER_MM = 5.0
"""The light is learnt, and sources of detail are chosen, at this scale."""
FINE_PX_PER_MM = (10.0, 24.0)
"""The teeth are drawn at the picture's own scale, or the nearest in this range."""


def replaced(replacement: Replacement, pixels: Array, matte: Matte, camera: Camera, under: Array) -> Array:
    """Return `under` with the new teeth laid over it, matched to an 8-bit sRGB picture. Other pixels stay the same."""
    found = replacement_layer(replacement, pixels, matte, camera)
    return laid_over(found[1], under, found[0]) if found else under


def replacement_layer(
    replacement: Replacement, pixels: Array, matte: Matte, camera: Camera, seed: int = 0
) -> tuple[tuple[slice, slice], Array] | None:
    """Return the box of a picture that changes and the layer for it, or None if these teeth do not show.

    The picture is 8-bit sRGB or linear floats, and the layer is premultiplied linear light. `seed` varies its grain.
    """
    new = [fdi for fdi in replacement.new if row_of(fdi) in rows_shown(matte)]
    shown = replacement.mouth.teeth.keys() & np.flatnonzero(np.bincount(matte.labels.ravel())).tolist()
    analysis = tooth_view(replacement, pixels, matte, camera, {*new, *shown}, COARSE_PX_PER_MM) if new else None
    if not (
        analysis and (shading := estimate_shading(analysis)) and (teeth := {*shading.levels, *shown.intersection(new)})
    ):
        return None
    px_per_mm = scale_at(replacement.in_camera(teeth, camera), camera)
    teeth.update(filter(None, shading.sources.values()))
    if not (view := tooth_view(replacement, pixels, matte, camera, teeth, float(np.clip(px_per_mm, *FINE_PX_PER_MM)))):
        return None
    window = view.window
    size, under = (window.end - window.corner).tolist(), to_linear(pixels[window.box])
    resampling = cv2.INTER_AREA if window.px_per_mm > px_per_mm else cv2.INTER_LINEAR
    layer = cv2.resize(drawn(view, shading), size, interpolation=resampling)
    enamel = cv2.resize(window.mm_from(~window.is_tooth | label_edges(window.labels)), size) > 0.6
    return window.box, grained(layer, under, grain_of(under, enamel), seed)
