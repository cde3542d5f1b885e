"""One picture to judge a mouth by: a photo, the mouth through that photo's camera, and its side with the jaw open."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene
from mathutils import Euler
from PIL import Image

from ..core.geometry.arrays import Array
from ..core.geometry.cameras import intrinsics, look_at, project
from ..core.geometry.transforms import apply
from ..core.model.jaw import upper_from_lower
from ..core.model.mouth import Camera, View
from ..core.model.numbers import row_of
from ..core.model.template import IS_CROWN
from ..core.result.reconstruction import Reconstruction
from . import parts
from .cameras import pinhole_photo, place, use_camera
from .lips import LIPS
from .paths import scratch_folder
from .rig import in_units, pose_jaw

ASPECT = 4 / 3
MARGIN = 1.25
"""The picture's extent over the crowns'."""
SAMPLES = 16

FRONT_EYE_MM = np.array([0.0, -300.0, 10.0])
FRAME_PX = 1600, 1200
SIDE_EYE_MM = np.array([230.0, -190.0, 25.0])
SIDE_OPENING = math.radians(14)

SUNS = (((-12, -18), 1.7, 14), ((6, 28), 1.1, 45))
"""A key and a fill: degrees down and to the right of the camera's axis, strength, and width in degrees."""
SKY = 0.35
BACKDROP = (38, 38, 42)


def frontal_view(result: Reconstruction) -> View | None:
    """The fitted view from most nearly straight ahead. A mouth from scans has none."""
    facing = {view.name: view.camera.camera_from_row["upper"][2, 1] for view in result.views if view.camera}
    return max(result.fitted_views, key=lambda view: facing[view.name], default=None)


def render_preview(mouth: Collection, result: Reconstruction, view: View | None, width: int) -> Image.Image:
    """The three panels in a row, each `width` pixels wide. Two, without a view. The scene is left as it was."""
    size = width, round(width / ASPECT)
    front, panels = _from(FRONT_EYE_MM, 0), []
    if view and view.camera:
        front = view.camera
        panels.append(pinhole_photo(result.photos[view.name], front).crop(_box(result, front)).resize(size))
    with _studio(mouth) as scene:
        panels += [
            _render(scene, mouth, camera, _box(result, camera), size)
            for camera in (front, _from(SIDE_EYE_MM, SIDE_OPENING))
        ]
    return Image.fromarray(np.hstack([np.asarray(panel) for panel in panels]))


def add_front_camera(scene: Scene, mouth: Collection, result: Reconstruction) -> None:
    """For a mouth that has no photo to be seen through."""
    _add_camera(scene, mouth, "Camera")
    camera = _from(FRONT_EYE_MM, 0)
    _aim(scene, mouth, camera, _box(result, camera), FRAME_PX)


def light(scene: Scene, camera: Object) -> None:
    """Light a scene from beside its camera, so that surfaces render at about the colour of their textures."""
    scene.render.engine = "CYCLES"
    for plain in ("Un-tone-mapped", "Standard"):  # ACES's name for it, and Blender's.
        with suppress(TypeError):
            scene.view_settings.view_transform = plain
    scene.world = bpy.data.worlds.new("Cuspid Sky")
    if scene.world.node_tree is None:
        scene.world.use_nodes = True
    sky = next(node for node in scene.world.node_tree.nodes if node.type == "BACKGROUND")
    sky.inputs["Color"].default_value = SKY, SKY, SKY, 1
    for (down, right), strength, width in SUNS:
        sun = bpy.data.objects.new("Cuspid Sun", bpy.data.lights.new("Cuspid Sun", "SUN"))
        sun.data.energy, sun.data.angle = strength, math.radians(width)
        sun.parent, sun.rotation_euler = camera, Euler((math.radians(down), math.radians(right), 0))
        scene.collection.objects.link(sun)


def _from(eye_mm: Array, opening: float) -> Camera:
    pose = look_at(eye_mm, np.zeros(3))
    return Camera(intrinsics(4000, FRAME_PX), np.zeros(5), {"upper": pose, "lower": pose @ upper_from_lower(opening)})


def _add_camera(scene: Scene, mouth: Collection, name: str) -> None:
    scene.camera = bpy.data.objects.new(name, bpy.data.cameras.new(name))
    scene.camera.parent = parts.root(mouth)
    scene.collection.objects.link(scene.camera)


def _box(result: Reconstruction, camera: Camera) -> tuple[int, int, int, int]:
    """The left, top, right and bottom of a frame around the crowns, in the camera's pixels."""
    teeth = result.mouth.teeth.items()
    crowns: Array = np.vstack([apply(camera.camera_from_row[row_of(n)], t.vertices[IS_CROWN]) for n, t in teeth])
    pixels = project(camera.K, np.zeros(5), crowns)
    low, high = pixels.min(axis=0), pixels.max(axis=0)
    extent = np.array([4, 3]) * math.ceil(MARGIN * max((high - low) / [4, 3]))
    left, top = map(round, (low + high - extent) / 2)
    return left, top, left + int(extent[0]), top + int(extent[1])


def _aim(scene: Scene, mouth: Collection, camera: Camera, box: tuple[int, ...], size: tuple[int, int]) -> None:
    zoom = size[0] / (box[2] - box[0])
    K = camera.K * [[zoom], [zoom], [1]]
    K[:2, 2] = (camera.K[:2, 2] + 0.5 - box[:2]) * zoom - 0.5
    upper, lower = camera.camera_from_row["upper"], camera.camera_from_row["lower"]
    place(mouth, scene.camera, K, size, upper)
    use_camera(scene, scene.camera)
    pose_jaw(mouth, in_units(mouth, np.linalg.inv(upper) @ lower))


def _render(
    scene: Scene, mouth: Collection, camera: Camera, box: tuple[int, ...], size: tuple[int, int]
) -> Image.Image:
    _aim(scene, mouth, camera, box, size)
    with scratch_folder() as folder:
        scene.render.filepath = str(folder / "panel.png")
        bpy.ops.render.render(write_still=True, scene=scene.name)
        with Image.open(folder / "panel.png") as panel:
            return Image.alpha_composite(Image.new("RGBA", size, BACKDROP), panel).convert("RGB")


@contextmanager
def _studio(mouth: Collection) -> Iterator[Scene]:
    """A scene of its own that holds only the mouth, a camera and lights."""
    scene, rig = bpy.data.scenes.new("Cuspid Preview"), parts.root(mouth)
    scene.collection.children.link(mouth)
    scene.view_layers[0].update()  # Blender 5 lists its collections only then.
    for layer in scene.view_layers[0].layer_collection.children[0].children:
        layer.exclude = LIPS in layer.collection
    _add_camera(scene, mouth, "Cuspid Preview")
    light(scene, scene.camera)
    scene.render.film_transparent = scene.render.use_persistent_data = True
    scene.cycles.samples, scene.cycles.denoising_prefilter, scene.cycles.denoising_quality = SAMPLES, "FAST", "BALANCED"
    before = {bone: bone.matrix_basis.copy() for bone in rig.pose.bones}
    if action := rig.animation_data and rig.animation_data.action:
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
