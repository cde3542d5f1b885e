"""The sample's smile, path-traced with any teeth in it, and the truth about that picture."""

import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import bpy
import cv2
import numpy as np

from cuspid import api
from cuspid.geometry.arrays import Array, smoothstep
from cuspid.geometry.cameras import Camera
from cuspid.geometry.transforms import apply
from cuspid.media.photo import read_srgb
from cuspid.model.jaw import moved_jaw
from cuspid.surface.bake import bake
from cuspid.surface.gums import with_gums
from cuspid.surface.textures import save_textures
from training.sample.__main__ import add_flesh, add_mouth, aimed, light
from training.sample.face import AROUND, CORNER_MM, HALF_WIDTH_MM, LIP_EDGE_RING, Flesh, face, tongue
from training.sample.truth import DISTANCE_MM, true_camera, true_teeth

SIZE_PX, PX_PER_MM = (800, 512), 8
CAMERA = Camera.pinhole(SIZE_PX, PX_PER_MM * DISTANCE_MM)
POSE = true_camera("front").camera_from_row["upper"]
JAW = np.array([np.radians(3), -1.0, 0])
"""The jaw's opening, protrusion and side shift, which leave about 4 mm between the incisors."""
MOUTH = np.s_[152:368, 136:664]
"""These pixels hold the lips' opening and all that an edit changes."""
SAMPLES, FACE_SAMPLES = 32, 8
TUCK_MM = np.array([0, 7.5, 1.2])
"""Under the upper canines the lower lip is drawn back and up this far, so that a fang passes in front of it."""


def true_result() -> api.Reconstruction:
    """Return the sample's own teeth, with our own enamel and gum, as a result."""
    mouth = with_gums(true_teeth())
    return api.Reconstruction(
        mouth=mouth,
        views=[],
        photos={},
        mattes={},
        seen=frozenset(mouth.teeth),
        uncertainty_mm=dict.fromkeys(mouth.teeth, 0.0),
        confidence=dict.fromkeys(mouth.teeth, 1.0),
        bite_inferred=False,
        size_from="cameras",
        rig_from_mouth=None,
        coefficients=api.load_prior().mean(),
        hints=api.Hints(),
        textures=bake(mouth, [], [], []),
    )


def true_opening() -> Array:
    """Return the mask of the pixels inside the lips' inner edge."""
    edge = CAMERA.project(apply(POSE, _tucked_face().vertices.reshape(-1, AROUND, 3)[LIP_EDGE_RING]))
    return cv2.fillPoly(np.zeros(SIZE_PX[::-1], np.uint8), [np.rint(edge).astype(np.int32)], 1) > 0


def render(result: api.Reconstruction, around: Array | None = None, seed: int = 0) -> Array:
    """Return the face with these teeth as 8-bit sRGB. Given the picture `around` it, only the MOUTH is rendered."""
    assert result.textures
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, lens = bpy.context.scene, bpy.data.cameras.new("Camera")
    lens.lens, lens.sensor_width = 36 * CAMERA.focal_px / SIZE_PX[0], 36
    scene.camera = aimed(lens, POSE)
    light(scene)
    settings = scene.render
    settings.resolution_x, settings.resolution_y = SIZE_PX
    settings.dither_intensity = 0
    scene.cycles.seed = seed
    scene.cycles.samples = FACE_SAMPLES if around is None else SAMPLES
    scene.cycles.use_adaptive_sampling = False
    settings.use_border = around is not None
    rows, columns = MOUTH
    settings.border_min_x, settings.border_max_x = columns.start / SIZE_PX[0], columns.stop / SIZE_PX[0]
    settings.border_min_y, settings.border_max_y = 1 - rows.stop / SIZE_PX[1], 1 - rows.start / SIZE_PX[1]
    with tempfile.TemporaryDirectory() as scratch:
        save_textures(result.textures, Path(scratch))
        add_mouth(result.mouth, Path(scratch), moved_jaw(JAW))
        for flesh in (_tucked_face(), tongue()):
            add_flesh(flesh)
        settings.filepath, settings.image_settings.color_mode = f"{scratch}/render.png", "RGB"
        bpy.ops.render.render(write_still=True)
        picture = read_srgb(Path(settings.filepath))
    if around is None:
        return picture
    whole, inner = around.copy(), np.s_[rows.start + 1 : rows.stop - 1, columns.start + 1 : columns.stop - 1]
    whole[inner] = picture[inner]  # Blender may round the border inwards.
    return whole


@cache
def _tucked_face() -> Flesh:
    flesh = face()
    x, _, z = flesh.vertices.T
    side = np.abs(x)
    is_lower = np.tile(np.arange(AROUND) >= AROUND // 2, len(x) // AROUND)
    share = smoothstep(side, 3, 20) * smoothstep(side, HALF_WIDTH_MM + 8, 20) * smoothstep(z, CORNER_MM - 1, -4)
    return replace(flesh, vertices=flesh.vertices + np.outer(is_lower * share * smoothstep(z, -45, -8), TUCK_MM))
