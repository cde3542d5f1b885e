"""A Blender camera for each fitted photo, with the photo as its background."""

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene
from mathutils import Matrix

from ..core.errors import InputError
from ..core.geometry.arrays import Array
from ..core.result import Reconstruction
from . import images, parts
from .rig import JAW_POSE, build_rig, in_units, pose_jaw

PHOTO_SIZE = "cuspid_size"

SENSOR_MM = 36.0
OPENCV_FROM_BLENDER = np.diag([1.0, -1.0, -1.0, 1.0])
"""OpenCV's camera looks along +z with y down; Blender's along -z with y up."""

CLIP_MM = (5.0, 100_000.0)
DRAWN_MM = 20.0


def update_cameras(mouth: Collection, result: Reconstruction) -> None:
    gone = parts.find_all(mouth, parts.CAMERA).keys() - result.photos.keys()
    parts.retire(mouth, parts.CAMERA, gone)
    for name, image in parts.find_all(mouth, parts.BACKGROUND).items():
        if name not in result.photos:
            parts.forget(mouth, parts.BACKGROUND, name)
            images.discard(image)
    for view in result.views:
        if view.camera is None:
            continue
        camera = parts.find(mouth, parts.CAMERA, view.name) or _add_camera(mouth, view.name)
        upper, lower = view.camera.camera_from_row["upper"], view.camera.camera_from_row["lower"]
        place(mouth, camera, view.camera.K, view.size, upper)
        camera[JAW_POSE] = [list(row) for row in in_units(mouth, np.linalg.inv(upper) @ lower)]
        camera[PHOTO_SIZE] = view.size
        if (photo := result.photos[view.name].path).is_file():
            _show_behind(camera, images.replace(mouth, parts.BACKGROUND, view.name, photo))


def place(mouth: Collection, camera: Object, K: Array, size: tuple[int, int], camera_from_mouth: Array) -> None:
    """Give a child of the rig OpenCV's intrinsics and pose. OpenCV counts from the first pixel's centre."""
    lens, (width, height) = camera.data, size
    lens.sensor_fit, lens.sensor_width, lens.lens = "HORIZONTAL", SENSOR_MM, K[0, 0] * SENSOR_MM / width
    lens.shift_x = ((width - 1) / 2 - K[0, 2]) / width
    lens.shift_y = (K[1, 2] - (height - 1) / 2) / width
    lens.clip_start, lens.clip_end = (mm * mouth.cuspid.units_per_mm for mm in CLIP_MM)
    camera.matrix_basis = in_units(mouth, np.linalg.inv(camera_from_mouth) @ OPENCV_FROM_BLENDER)


def look_through(scene: Scene, mouth: Collection, view: str) -> None:
    """Make the scene render what a photo shows: its camera, its size and its jaw."""
    camera = parts.find(mouth, parts.CAMERA, view)
    if camera is None:
        raise InputError(f"{view}: this mouth has no camera for that photo; fit it again")
    build_rig(mouth)
    pose_jaw(mouth, Matrix(camera[JAW_POSE]))
    scene.camera = camera
    scene.render.resolution_x, scene.render.resolution_y = camera[PHOTO_SIZE]
    scene.render.pixel_aspect_x = scene.render.pixel_aspect_y = 1
    bpy.context.view_layer.update()


def _add_camera(mouth: Collection, name: str) -> Object:
    lens = bpy.data.cameras.new(f"View {name}")
    lens.display_size, lens.show_background_images = DRAWN_MM * mouth.cuspid.units_per_mm, True
    return parts.add_object(mouth, parts.CAMERA, name, lens)


def _show_behind(camera: Object, image: bpy.types.Image) -> None:
    if all(background.image != image for background in camera.data.background_images):
        background = camera.data.background_images.new()
        # In front and half clear, as behind the teeth it would be hidden just where it matters.
        background.image, background.frame_method, background.display_depth = image, "FIT", "FRONT"
