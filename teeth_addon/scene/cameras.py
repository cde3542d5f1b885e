"""A Blender camera for each fitted photo, with the photo as its background."""

from collections.abc import Sequence

import bpy
import cv2
import numpy as np
from bpy.types import Image
from mathutils import Matrix
from PIL import Image as Pillow

from ...core.bridge.scene import Array, Camera, Reconstruction, View
from ...core.errors import InputError
from ..blender.borrowed import assign
from ..blender.types import CameraObject
from ..state import parts
from ..state.mouth import Collection
from ..state.parts import PHOTO_SIZE
from ..state.settings import Scene
from . import images
from .lens import distort_renders, lens_of, set_lens
from .rig import JAW_POSE, build_rig, in_units, pose_jaw

PIXEL_HEIGHT = "cuspid_pixel_height"
"""A property of each of our cameras: a pixel's height over its width."""

SENSOR_MM = 36.0
OPENCV_FROM_BLENDER = np.diag([1.0, -1.0, -1.0, 1.0])
"""OpenCV's camera looks along +z with y down; Blender's along -z with y up."""

CLIP_MM = (5.0, 100_000.0)
BASELINE_MM = 5.0
"""Cameras that are closer together than this cannot tell the scene's scale."""
DRAWN_MM = 20.0
UNDISTORTED_PIXELS = 2e6
"""All undistorted photos share this many pixels, for speed. Each gets its full size when it is first looked at."""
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
        if not (camera := parts.find(mouth, parts.CAMERA, view.name)):
            camera = add_camera(mouth, parts.CAMERA, view.name, f"View {view.name}")
        place(mouth, camera, view.camera.K, view.size, view.camera.camera_from_row["upper"])
        set_lens(camera, view.camera)
        camera[JAW_POSE] = np.array(jaw_motion(mouth, view.camera)).tolist()
        if (photo := result.photos[view.name]).path.is_file():
            shown = images.pack_part(mouth, parts.BACKGROUND, view.name, photo.path.read_bytes())
            if view.name in distorted:
                shown = _undistorted(mouth, view.name, camera, UNDISTORTED_PIXELS / len(distorted))
            _show_over(camera, shown)


def frontal_view(result: Reconstruction) -> View | None:
    """Return the fitted view from most nearly straight ahead. A mouth from scans has none."""
    return max(result.fitted_views, key=lambda view: view.camera.frontal, default=None)


def full_size_photo(mouth: Collection, view: str) -> Image | None:
    """Return a fitted photo at its full size, without its lens's distortion."""
    photo, flat = (parts.find(mouth, kind, view) for kind in (parts.BACKGROUND, parts.UNDISTORTED))
    if photo and flat and flat.get(REDUCED) and (camera := parts.find(mouth, parts.CAMERA, view)):
        return _undistorted(mouth, view, camera, np.inf)
    return flat or photo


def _undistorted(mouth: Collection, view: str, camera: CameraObject, most_pixels: float) -> Image:
    """Pack an undistorted copy of a photo. A JPEG decodes much faster at a half, a quarter or an eighth of its size."""
    photo = images.decode(parts.find(mouth, parts.BACKGROUND, view))
    K, distortion = lens_of(camera)
    size = np.array(photo.size)
    photo.draft("RGB", tuple(np.ceil(size * min(np.sqrt(most_pixels / size.prod()), 1)).astype(int)))
    K[:2] *= (scale := photo.size / size)[:, None]
    K[:2, 2] += (scale - 1) / 2
    flat = Pillow.fromarray(cv2.undistort(np.asarray(photo), K, distortion))
    image = images.pack_part(mouth, parts.UNDISTORTED, view, images.as_jpeg(flat))
    image[REDUCED] = bool(scale[0] < 1)
    return image


def jaw_motion(mouth: Collection, camera: Camera) -> Matrix:
    return in_units(mouth, np.linalg.inv(camera.camera_from_row["upper"]) @ camera.camera_from_row["lower"])


def intrinsics_of(camera: CameraObject, size: tuple[int, int], pixel_aspect: tuple[float, float] = (1, 1)) -> Array:
    """Return OpenCV's K for a camera of the scene, if it rendered at this size."""
    width, height = size
    graph = bpy.context.evaluated_depsgraph_get()
    projection = camera.calc_matrix_camera(graph, x=width, y=height, scale_x=pixel_aspect[0], scale_y=pixel_aspect[1])
    pixels_from_view = np.array([[width / 2, 0, (width - 1) / 2], [0, -height / 2, (height - 1) / 2], [0, 0, 1]])
    return pixels_from_view @ (np.array(projection) @ OPENCV_FROM_BLENDER)[[0, 1, 3], :3]


def unscaled(matrix: Matrix) -> Matrix:
    return Matrix.LocRotScale(matrix.translation, matrix.to_quaternion(), None)


def align_to_cameras(mouth: Collection, pairs: Sequence[tuple[CameraObject, Camera]]) -> Array:
    """Return the 4x4 `world_from_mouth`, in mm, that puts fitted cameras on the scene's, whatever their scale."""
    poses = np.array([unscaled(given.matrix_world) for given, _ in pairs])
    poses[:, :3, 3] /= mouth.cuspid.units_per_mm
    fitted = np.array([OPENCV_FROM_BLENDER @ camera.camera_from_row["upper"] for _, camera in pairs])
    given_mm, fitted_mm = (np.linalg.norm(np.std(each[:, :3, 3], axis=0)) for each in (poses, np.linalg.inv(fitted)))
    scale = given_mm / fitted_mm if given_mm and fitted_mm > BASELINE_MM else 1
    return poses[0] @ np.diag([scale, scale, scale, 1]) @ fitted[0]


def undistorted(pixels: Array, camera: Camera) -> Pillow.Image:
    """Return a picture without its lens's distortion, which Blender's cameras do not have."""
    return Pillow.fromarray(cv2.undistort(pixels, camera.K, camera.distortion) if camera.distortion.any() else pixels)


def place(mouth: Collection, camera: CameraObject, K: Array, size: tuple[int, int], camera_from_mouth: Array) -> None:
    """Give a child of the rig OpenCV's intrinsics and pose. A mirrored view's camera gets a negative scale."""
    width, height = camera[PHOTO_SIZE] = size
    camera[PIXEL_HEIGHT] = K[0, 0] / K[1, 1]
    lens = assign(camera.data, sensor_fit="HORIZONTAL", sensor_width=SENSOR_MM, lens=K[0, 0] * SENSOR_MM / width)
    # OpenCV counts from the first pixel's centre, and Blender from the frame's, in widths.
    lens.shift_x = ((width - 1) / 2 - K[0, 2]) / width
    lens.shift_y = (K[1, 2] - (height - 1) / 2) / width * camera[PIXEL_HEIGHT]
    lens.clip_start, lens.clip_end = (mm * mouth.cuspid.units_per_mm for mm in CLIP_MM)
    camera.matrix_basis = in_units(mouth, np.linalg.inv(camera_from_mouth) @ OPENCV_FROM_BLENDER)


def look_through(scene: Scene, mouth: Collection, view: str) -> None:
    """Make the scene render what a photo shows: its camera, its size, its jaw and its lens's distortion."""
    camera = parts.find(mouth, parts.CAMERA, view)
    if camera is None:
        raise InputError("this mouth has no camera for that photo", "fit it again", view)
    build_rig(mouth)
    parts.root(mouth).pose.bones[parts.HEAD_BONE].matrix_basis.identity()
    pose_jaw(mouth, Matrix(camera[JAW_POSE]))
    full_size_photo(mouth, view)
    use_camera(scene, camera)
    distort_renders(scene, camera, tuple(camera[PHOTO_SIZE]))
    bpy.context.view_layer.update()


def use_camera(scene: Scene, camera: CameraObject) -> None:
    scene.camera = camera
    render = scene.render
    render.resolution_x, render.resolution_y = camera[PHOTO_SIZE]
    render.pixel_aspect_x, render.pixel_aspect_y = max(1 / camera[PIXEL_HEIGHT], 1), max(camera[PIXEL_HEIGHT], 1)


def add_camera(mouth: Collection, kind: parts.Kind[CameraObject], key: str, name: str) -> CameraObject:
    lens = assign(bpy.data.cameras.new(name), show_background_images=True)
    lens.display_size = DRAWN_MM * mouth.cuspid.units_per_mm
    return parts.add_object(mouth, kind, key, lens)


def _show_over(camera: CameraObject, image: Image) -> None:
    """Show the photo half clear in front of the teeth, which would otherwise hide just the part that matters."""
    if not camera.data.background_images:
        camera.data.background_images.new().display_depth = "FRONT"
    background = camera.data.background_images[0]
    # Cropping also lines up in any frame that is wider than the photo, as Blender's usual one is.
    background.image = image
    background.frame_method = "CROP" if camera[PIXEL_HEIGHT] == 1 else "STRETCH"
