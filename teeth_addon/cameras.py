"""A Blender camera for each fitted photo, with the photo as its background."""

from collections.abc import Sequence
from io import BytesIO

import bpy
import cv2
import numpy as np
from bpy.types import Collection, Object, Scene
from mathutils import Matrix
from PIL import Image

from ..core.errors import InputError
from ..core.geometry.arrays import Array
from ..core.media.photo import Photo
from ..core.model.mouth import Camera
from ..core.result.reconstruction import Reconstruction
from . import images, parts
from .lens import distort_renders, lens_of, set_lens
from .rig import JAW_POSE, build_rig, in_units, pose_jaw

PHOTO_SIZE, PIXEL_HEIGHT = "cuspid_size", "cuspid_pixel_height"
"""On each camera: what Blender keeps per scene. A pixel's height is in widths."""

SENSOR_MM = 36.0
OPENCV_FROM_BLENDER = np.diag([1.0, -1.0, -1.0, 1.0])
"""OpenCV's camera looks along +z with y down; Blender's along -z with y up."""

CLIP_MM = (5.0, 100_000.0)
BASELINE_MM = 5.0
"""Cameras that are closer together than this say nothing of a scene's scale."""
DRAWN_MM = 20.0
UNDISTORTED_QUALITY = 90
UNDISTORTED_PIXELS = 2e6
"""For all photos together, so that a scene is built quickly. Each gets its full size when it is first looked at."""
REDUCED = "cuspid_reduced"


def update_cameras(mouth: Collection, result: Reconstruction) -> None:
    gone = parts.find_all(mouth, parts.CAMERA).keys() - result.photos.keys()
    parts.retire(mouth, parts.CAMERA, gone)
    distorted = [view.name for view in result.views if view.camera and view.camera.distortion.any()]
    for kind, wanted in ((parts.BACKGROUND, list(result.photos)), (parts.UNDISTORTED, distorted)):
        for name, image in parts.find_all(mouth, kind).items():
            if name not in wanted:
                parts.forget(mouth, kind, name)
                images.discard(image)
    for view in result.views:
        if view.camera is None:
            continue
        camera = parts.find(mouth, parts.CAMERA, view.name) or add_camera(
            mouth, parts.CAMERA, view.name, f"View {view.name}"
        )
        place(mouth, camera, view.camera.K, view.size, view.camera.camera_from_row["upper"])
        set_lens(camera, view.camera)
        camera[JAW_POSE] = [list(row) for row in jaw_motion(mouth, view.camera)]
        if (photo := result.photos[view.name]).path.is_file():
            shown = images.replace(mouth, parts.BACKGROUND, view.name, photo.path.read_bytes())
            if view.name in distorted:
                shown = _undistorted(mouth, view.name, camera, UNDISTORTED_PIXELS / len(distorted))
            _show_over(camera, shown)


def sharp_photo(mouth: Collection, view: str) -> bpy.types.Image | None:
    """A fitted photo at its full size, as its pinhole camera would have taken it."""
    photo, flat = (parts.find(mouth, kind, view) for kind in (parts.BACKGROUND, parts.UNDISTORTED))
    if photo and flat and flat.get(REDUCED) and (camera := parts.find(mouth, parts.CAMERA, view)):
        return _undistorted(mouth, view, camera, np.inf)
    return flat or photo


def _undistorted(mouth: Collection, view: str, camera: Object, most_pixels: float) -> bpy.types.Image:
    """A JPEG file decodes at up to an eighth of its size in far less time."""
    photo, (K, distortion) = (
        Image.open(BytesIO(images.file_bytes(parts.find(mouth, parts.BACKGROUND, view)))),
        lens_of(camera),
    )
    size = np.array(photo.size)
    photo.draft("RGB", tuple(np.ceil(size * min(np.sqrt(most_pixels / size.prod()), 1)).astype(int)))
    K[:2] *= (scale := photo.size / size)[:, None]
    K[:2, 2] += (scale - 1) / 2
    flat = Image.fromarray(cv2.undistort(np.asarray(photo), K, distortion))
    flat.save(file := BytesIO(), "JPEG", quality=UNDISTORTED_QUALITY)
    image = images.replace(mouth, parts.UNDISTORTED, view, file.getvalue())
    image[REDUCED] = bool(scale[0] < 1)
    return image


def jaw_motion(mouth: Collection, camera: Camera) -> Matrix:
    return in_units(mouth, np.linalg.inv(camera.camera_from_row["upper"]) @ camera.camera_from_row["lower"])


def intrinsics_of(camera: Object, size: tuple[int, int], pixel_aspect: tuple[float, float] = (1, 1)) -> Array:
    """OpenCV's K for a camera of the scene, were it to render at this size."""
    (width, height), depsgraph = size, bpy.context.evaluated_depsgraph_get()
    projection = camera.calc_matrix_camera(
        depsgraph, x=width, y=height, scale_x=pixel_aspect[0], scale_y=pixel_aspect[1]
    )
    pixels_from_view = np.array([[width / 2, 0, (width - 1) / 2], [0, -height / 2, (height - 1) / 2], [0, 0, 1]])
    return pixels_from_view @ (np.array(projection) @ OPENCV_FROM_BLENDER)[[0, 1, 3], :3]


def unscaled(matrix: Matrix) -> Matrix:
    return Matrix.LocRotScale(matrix.translation, matrix.to_quaternion(), None)


def among_cameras(mouth: Collection, pairs: Sequence[tuple[Object, Camera]]) -> Array:
    """The 4x4 `world_from_mouth`, in mm, that puts fitted cameras on the scene's, at whatever scale those are."""
    poses = np.array([unscaled(given.matrix_world) for given, _ in pairs])
    poses[:, :3, 3] /= mouth.cuspid.units_per_mm
    fitted = np.array([OPENCV_FROM_BLENDER @ camera.camera_from_row["upper"] for _, camera in pairs])
    given_mm, fitted_mm = (np.linalg.norm(np.std(each[:, :3, 3], axis=0)) for each in (poses, np.linalg.inv(fitted)))
    scale = given_mm / fitted_mm if given_mm and fitted_mm > BASELINE_MM else 1
    return poses[0] @ np.diag([scale, scale, scale, 1]) @ fitted[0]


def pinhole_photo(photo: Photo, camera: Camera) -> Image.Image:
    """The photo without its lens's distortion, which Blender's cameras do not have."""
    pixels = photo.pixels()
    return Image.fromarray(cv2.undistort(pixels, camera.K, camera.distortion) if camera.distortion.any() else pixels)


def place(mouth: Collection, camera: Object, K: Array, size: tuple[int, int], camera_from_mouth: Array) -> None:
    """Give a child of the rig OpenCV's intrinsics and pose. A mirrored view's camera gets a negative scale."""
    lens, (width, height) = camera.data, size
    lens.sensor_fit, lens.sensor_width, lens.lens = "HORIZONTAL", SENSOR_MM, K[0, 0] * SENSOR_MM / width
    camera[PHOTO_SIZE], camera[PIXEL_HEIGHT] = size, K[0, 0] / K[1, 1]
    # OpenCV counts from the first pixel's centre, and Blender from the frame's, in widths.
    lens.shift_x = ((width - 1) / 2 - K[0, 2]) / width
    lens.shift_y = (K[1, 2] - (height - 1) / 2) / width * camera[PIXEL_HEIGHT]
    lens.clip_start, lens.clip_end = (mm * mouth.cuspid.units_per_mm for mm in CLIP_MM)
    camera.matrix_basis = in_units(mouth, np.linalg.inv(camera_from_mouth) @ OPENCV_FROM_BLENDER)


def look_through(scene: Scene, mouth: Collection, view: str) -> None:
    """Make the scene render what a photo shows: its camera, its size, its jaw and its lens's distortion."""
    camera = parts.find(mouth, parts.CAMERA, view)
    if camera is None:
        raise InputError(f"{view}: this mouth has no camera for that photo", "fit it again")
    build_rig(mouth)
    parts.root(mouth).pose.bones[parts.HEAD_BONE].matrix_basis.identity()
    pose_jaw(mouth, Matrix(camera[JAW_POSE]))
    sharp_photo(mouth, view)
    use_camera(scene, camera)
    distort_renders(scene, camera, tuple(camera[PHOTO_SIZE]))
    bpy.context.view_layer.update()


def use_camera(scene: Scene, camera: Object) -> None:
    scene.camera, render = camera, scene.render
    render.resolution_x, render.resolution_y = camera[PHOTO_SIZE]
    render.pixel_aspect_x, render.pixel_aspect_y = max(1 / camera[PIXEL_HEIGHT], 1), max(camera[PIXEL_HEIGHT], 1)


def add_camera(mouth: Collection, kind: str, key: str, name: str) -> Object:
    lens = bpy.data.cameras.new(name)
    lens.display_size, lens.show_background_images = DRAWN_MM * mouth.cuspid.units_per_mm, True
    return parts.add_object(mouth, kind, key, lens)


def _show_over(camera: Object, image: bpy.types.Image) -> None:
    """In front and half clear, as behind the teeth the photo would be hidden just where it matters."""
    if not camera.data.background_images:
        camera.data.background_images.new().display_depth = "FRONT"
    background = camera.data.background_images[0]
    # Cropping also lines up in any frame that is wider than the photo, as Blender's usual one is.
    background.image, background.frame_method = image, "CROP" if camera[PIXEL_HEIGHT] == 1 else "STRETCH"
