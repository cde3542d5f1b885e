"""Render the README's picture from the sample's result: `python -m benchmarks.picture RESULT`.

It shows a photo, and the mouth that was fitted to it attached to our own face, smiling and laughing.
"""

import argparse
import runpy
import tempfile
from pathlib import Path

import bpy
import numpy as np
from PIL import Image, ImageOps

from cuspid.geometry.arrays import Array, smoothstep
from cuspid.geometry.cameras import look_at, towards_eye
from cuspid.geometry.transforms import apply
from cuspid.model.jaw import upper_from_lower
from cuspid.model.numbers import row_of
from cuspid.model.template import QUADS
from training.sample.__main__ import add_flesh, add_object, aimed, light
from training.sample.face import CORNER_MM, HALF_WIDTH_MM, face
from training.sample.truth import ASSETS, DISTANCE_MM, FOCAL_35MM, JAW, true_camera, true_teeth

ROOT = Path(__file__).parents[1]
PANEL_PX, GUTTER_PX = (600, 450), 6
SMILE, LAUGH = np.radians([2.2, 13])
"""The face was modelled with its jaw open by the first angle."""
LAUGH_VIEW_DEG, LAUGH_TARGET_MM = (17, 0), np.array([2, -13, -8])


def jaw_share(points: Array) -> Array:
    """Return how far the face's points go with its jaw: wholly under the lips, and less and less beyond the corners."""
    side = np.abs(points[:, 0]) / HALF_WIDTH_MM
    blend_mm = 3 + 26 * smoothstep(side, 0.75, 1.8)
    level = CORNER_MM * smoothstep(side, 0, 1)
    below = smoothstep((level - points[:, 2]) / blend_mm, -1, 1)
    return (0.5 + (below - 0.5) * np.maximum(1 - side**2, smoothstep(np.abs(points[:, 2] - level), 0, 22)))[:, None]


def add_jaw_key(mesh: bpy.types.Object, points: Array, share: Array | float) -> None:
    """Shut a mesh that was modelled smiling, and give it a key that opens it to a laugh."""
    shut = points + share * (apply(np.linalg.inv(JAW), points) - points)
    for name, opening in (("Basis", 0), ("jawOpen", LAUGH)):
        key = mesh.shape_key_add(name=name, from_mix=False)
        key.data.foreach_set("co", (shut + share * (apply(upper_from_lower(opening), shut) - shut)).ravel())
        key.value = 0


def add_character() -> bpy.types.Object:
    """Add the sample's face, with the teeth that its photos show as the old ones. Return the face."""
    add_flesh(flesh := face())
    head = bpy.context.scene.objects["Part"]
    add_jaw_key(head, flesh.vertices, jaw_share(flesh.vertices))
    for fdi, points in true_teeth().items():
        is_lower = row_of(fdi) == "lower"
        tooth = add_object(points, QUADS, head.active_material)
        add_jaw_key(tooth, apply(JAW, points) if is_lower else points, float(is_lower))
        tooth.parent = head
    return head


def render(head: bpy.types.Object, opening: float, camera_from_mouth: Array) -> Image.Image:
    scene, lens = bpy.context.scene, bpy.data.cameras.new("Camera")
    lens.lens, lens.sensor_fit, lens.sensor_height = FOCAL_35MM, "VERTICAL", 24
    scene.camera = aimed(lens, camera_from_mouth)
    head.data.shape_keys.key_blocks["jawOpen"].value = opening / LAUGH
    with tempfile.TemporaryDirectory() as scratch:
        scene.render.filepath = f"{scratch}/panel.png"
        bpy.ops.render.render(write_still=True)
        with Image.open(scene.render.filepath) as panel:
            return panel.convert("RGB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("result", type=Path, help="the folder that `cuspid demo` wrote")
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "docs" / "sample.jpg")
    parser.add_argument("--samples", type=int, default=48)
    options = parser.parse_args()
    extension = runpy.run_path(str(ROOT / "teeth_addon" / "__main__.py"))["enable"]()
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, head = bpy.context.scene, add_character()
    scene.unit_settings.scale_length = 0.001
    bpy.ops.cuspid.open_result(directory=str(options.result.absolute()))
    bpy.ops.cuspid.attach(character=head.name)
    light(scene)
    scene.cycles.samples, scene.render.resolution_percentage = options.samples, 100
    scene.render.resolution_x, scene.render.resolution_y = PANEL_PX
    with Image.open(ASSETS / "front.jpg") as photo:
        panels = [ImageOps.fit(photo, PANEL_PX)]
    eye = LAUGH_TARGET_MM + DISTANCE_MM * 1.1 * towards_eye(*np.radians(LAUGH_VIEW_DEG))
    panels.append(render(head, SMILE, true_camera("front").camera_from_row["upper"]))
    panels.append(render(head, LAUGH, look_at(eye, LAUGH_TARGET_MM)))
    framed = [ImageOps.expand(panel, (0, 0, GUTTER_PX, 0), "white") for panel in panels]
    Image.fromarray(np.hstack(framed)[:, :-GUTTER_PX]).save(options.output, quality=90)
    extension.unregister()


if __name__ == "__main__":
    main()
