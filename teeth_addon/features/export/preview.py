"""One picture to judge a mouth by: a photo, the mouth through that photo's camera, and its side with the jaw open."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from math import radians
from typing import cast

import bpy
import numpy as np
from bpy.types import Object, SunLight
from PIL import Image as Pillow

from ....core.bridge import row_of
from ....core.bridge.scene import (
    IS_CROWN,
    Array,
    Camera,
    Reconstruction,
    View,
    apply,
    intrinsics,
    look_at,
    upper_from_lower,
)
from ...blender.borrowed import PLAIN_VIEWS, assign, has_property, set_first_known
from ...blender.nodes import main_shader, set_inputs
from ...blender.output import silent_output
from ...blender.types import CameraObject
from ...scene import viewport
from ...scene.cameras import jaw_motion, look_through, place, undistorted, use_camera
from ...scene.rig import pose_jaw
from ...state import parts
from ...state.mouth import Collection
from ...state.paths import scratch_folder
from ...state.settings import Scene

ASPECT = 4 / 3
MARGIN = 1.25
"""A panel spans this many times the extent of the crowns."""
SAMPLES, BOUNCES = 10, 4

FRONT_EYE_MM = np.array([0.0, -300.0, 10.0])
FRAME_PX = 1600, 1200
SIDE_EYE_MM = np.array([230.0, -190.0, 25.0])
SIDE_OPENING = radians(14)

SUNS = (((-6, -14), 1.65, 14), ((5, 20), 1.1, 45))
"""A key and a fill light: degrees down and to the right of the camera's axis, strength, and width in degrees."""
SKY = 0.35
BACKDROP = (38, 38, 42)


def render_preview(mouth: Collection, result: Reconstruction, view: View | None, width: int) -> Pillow.Image:
    """Render the three panels in a row, or two without a view, each `width` pixels wide. The scene is not changed."""
    size = width, round(width / ASPECT)
    front = view.camera if view else _camera_at(FRONT_EYE_MM, 0)
    panels = (
        [undistorted(result.photos[view.name].pixels(), front).crop(_box(result, front)).resize(size)] if view else []
    )
    with _studio(mouth) as scene:
        for camera in (front, _camera_at(SIDE_EYE_MM, SIDE_OPENING)):
            _aim(scene, mouth, camera, _box(result, camera), size)
            panels.append(_render(scene))
    return Pillow.fromarray(np.hstack([np.asarray(panel) for panel in panels]))


def furnish(scene: Scene, result: Reconstruction, view: View | None) -> None:
    """Give a new scene a camera and lights, and point its viewports at the mouth."""
    mouth = scene.cuspid.mouth
    if view is None and not result.track:
        _add_camera(scene, mouth, "Camera")
        camera = _camera_at(FRONT_EYE_MM, 0)
        _aim(scene, mouth, camera, _box(result, camera), FRAME_PX)
    elif not result.track:
        look_through(scene, mouth, view.name)
    light(scene, scene.camera)
    for screen in bpy.data.screens:
        viewport.frame_everywhere(screen, mouth)


def light(scene: Scene, camera: Object) -> None:
    """Light a scene from beside its camera, so that surfaces render at about the colour of their textures."""
    set_first_known(scene.render, "engine", ["CYCLES"])
    set_first_known(scene.view_settings, "view_transform", PLAIN_VIEWS)
    scene.world = bpy.data.worlds.new("Cuspid Sky")
    set_inputs(main_shader(scene.world), {"Color": (SKY, SKY, SKY, 1)})
    for (down, right), strength, width in SUNS:
        lamp = cast(SunLight, bpy.data.lights.new("Cuspid Sun", "SUN"))
        lamp.energy, lamp.angle = strength, radians(width)
        sun = bpy.data.objects.new(lamp.name, lamp)
        sun.parent = camera
        sun.rotation_euler = radians(down), radians(right), 0
        scene.collection.objects.link(sun)


def _camera_at(eye_mm: Array, opening: float) -> Camera:
    pose = look_at(eye_mm, np.zeros(3))
    return Camera(intrinsics(4000, FRAME_PX), np.zeros(5), {"upper": pose, "lower": pose @ upper_from_lower(opening)})


def _add_camera(scene: Scene, mouth: Collection, name: str) -> None:
    scene.camera = cast(CameraObject, bpy.data.objects.new(name, bpy.data.cameras.new(name)))
    scene.camera.parent = parts.root(mouth)
    scene.collection.objects.link(scene.camera)


def _box(result: Reconstruction, camera: Camera) -> tuple[int, int, int, int]:
    """Return the left, top, right and bottom of a frame around the crowns, in the camera's pixels."""
    teeth = result.mouth.teeth.items()
    crowns: Array = np.vstack([apply(camera.camera_from_row[row_of(n)], t.vertices[IS_CROWN]) for n, t in teeth])
    pixels = Camera(camera.K).project(crowns)
    low, high = pixels.min(axis=0), pixels.max(axis=0)
    extent = np.array([4, 3]) * math.ceil(MARGIN * max((high - low) / [4, 3]))
    left, top = map(round, (low + high - extent) / 2)
    return left, top, left + int(extent[0]), top + int(extent[1])


def _aim(scene: Scene, mouth: Collection, camera: Camera, box: tuple[int, ...], size: tuple[int, int]) -> None:
    """Make the scene render this box of the camera's picture at this size, with the camera's pose of the jaw."""
    zoom = size[0] / (box[2] - box[0])
    K = camera.K * [[zoom], [zoom], [1]]
    K[:2, 2] = (camera.K[:2, 2] + 0.5 - box[:2]) * zoom - 0.5
    place(mouth, scene.camera, K, size, camera.camera_from_row["upper"])
    use_camera(scene, scene.camera)
    pose_jaw(mouth, jaw_motion(mouth, camera))


def _render(scene: Scene) -> Pillow.Image:
    with scratch_folder() as folder:
        scene.render.filepath = str(folder / "panel.png")
        with silent_output():
            bpy.ops.render.render(write_still=True, scene=scene.name)
        with Pillow.open(folder / "panel.png") as panel:
            return Pillow.alpha_composite(Pillow.new("RGBA", panel.size, BACKDROP), panel).convert("RGB")


@contextmanager
def _studio(mouth: Collection) -> Iterator[Scene]:
    """Give a temporary scene that holds only the mouth, a camera and lights."""
    scene, rig = cast(Scene, bpy.data.scenes.new("Cuspid Preview")), parts.root(mouth)
    scene.collection.children.link(mouth)
    scene.view_layers[0].update()  # Blender 5 lists its collections only then.
    for layer in scene.view_layers[0].layer_collection.children[0].children:
        layer.exclude = has_property(layer.collection, parts.LIPS)
    _add_camera(scene, mouth, "Cuspid Preview")
    light(scene, scene.camera)
    scene.render.film_transparent = scene.render.use_persistent_data = True
    assign(scene.cycles, samples=SAMPLES, denoising_prefilter="FAST", denoising_quality="BALANCED")
    assign(scene.cycles, max_bounces=BOUNCES, caustics_reflective=False)
    before = {bone: bone.matrix_basis.copy() for bone in rig.pose.bones}
    if action := rig.animation_data.action if rig.animation_data else None:
        rig.animation_data.action = None
    rig.pose.bones[parts.HEAD_BONE].matrix_basis.identity()
    try:
        yield scene
    finally:
        for bone, basis in before.items():
            bone.matrix_basis = basis
        if action:
            rig.animation_data.action = action
        own = list(scene.collection.objects)
        bpy.data.batch_remove([*own, *(each.data for each in own), scene.world, scene])
