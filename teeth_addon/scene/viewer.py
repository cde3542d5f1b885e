"""Showing a photo or the footage for correction.

The viewport gets a camera of its own, so that the scene's camera and render settings stay as the artist has them.
"""

from typing import cast

import bpy
import numpy as np
from bpy.types import Area, Image
from mathutils import Matrix
from PIL import Image as Pillow

from ...core.bridge.correction import Picture
from ...core.bridge.scene import Hints, View, open_photo
from ...core.errors import InputError
from ..blender.borrowed import assign, has_property
from ..blender.types import CameraObject
from ..state import parts
from ..state.mouth import Collection
from ..state.parts import PHOTO_SIZE
from ..state.paths import on_disk
from ..state.settings import Scene
from . import cameras, images, marks, viewport
from .colour import with_photo_spaces
from .pictures import shown_picture, viewed_picture
from .plates import scene_camera
from .rig import build_rig, pose_jaw, release_jaw
from .soft import meshes as soft

NAME = "Cuspid Viewer"
SOURCE = "cuspid_source"
"""A property of an image that was made only for the viewer, which identifies what it was made from."""
LONGEST_PX = 4096
BLIND = (1e-3, 2e-3)
"""With this clipping range, a camera shows its photo and nothing of the scene."""
MARGIN = 1.25


def show_photo(scene: Scene, area: Area | None, previewed: str = "") -> None:
    """Show the list's chosen photo for correction, or else the design in the fitted view that is `previewed`."""
    settings = scene.cuspid
    settings.previewed = previewed
    if not (settings.viewer and settings.viewer.name in scene.objects):
        _remove_viewer(scene)
        lens = bpy.data.cameras.new(NAME)
        assign(lens, show_background_images=True, show_passepartout=False, display_size=0.01)
        assign(lens.background_images.new(), display_depth="FRONT", frame_method="FIT")
        settings.viewer = cast(CameraObject, bpy.data.objects.new(NAME, lens))
        settings.viewer.hide_select = settings.viewer.hide_render = True
        scene.collection.objects.link(settings.viewer)
    _set_showing(scene, "PHOTO")
    try:
        refresh(scene)
    except InputError:
        leave(scene)
        raise
    _look(scene, area, settings.viewer)


def show_footage(scene: Scene, area: Area | None) -> None:
    settings = scene.cuspid
    fixed = parts.find(settings.mouth, parts.PLATE_CAMERA) if settings.footage.camera == "FIXED" else None
    camera = fixed or scene_camera(scene)
    leave(scene)
    _set_showing(scene, "FOOTAGE")
    _look(scene, area, camera)


def _set_showing(scene: Scene, showing: str) -> None:
    scene.cuspid.showing = showing
    if scene.cuspid.mouth:
        soft.show(scene.cuspid.mouth)


def leave(scene: Scene) -> None:
    for area in (area for screen in bpy.data.screens for area in screen.areas):
        if viewport.is_correcting(scene, space := viewport.space_of(area), looking=False):
            assign(space, use_local_camera=False, camera=scene.camera)
            if scene.cuspid.showing == "PHOTO" and scene.cuspid.mouth:
                viewport.frame_in(area, scene.cuspid.mouth)
            elif scene.cuspid.showing == "PHOTO":
                space.region_3d.view_perspective = "PERSP"
    if scene.cuspid.mouth:
        release_jaw(scene.cuspid.mouth)
    _set_showing(scene, "NONE")
    scene.cuspid.previewed = ""
    _remove_viewer(scene)


def refresh(scene: Scene) -> None:
    """Bring the viewer's camera, photo and jaw up to date."""
    settings = scene.cuspid
    if settings.showing != "PHOTO" or not settings.viewer:
        return
    viewer, picture = settings.viewer, viewed_picture(scene)
    if picture.result:
        build_rig(settings.mouth)
        rig = parts.root(settings.mouth)
        head = rig.data.bones[parts.HEAD_BONE]
        assign(viewer, parent=rig, parent_type="BONE", parent_bone=head.name)
        viewer.matrix_parent_inverse = (head.matrix_local @ Matrix.Translation((0, head.length, 0))).inverted()
        follow(scene, picture.view)
        image = (_preview_image if settings.previewed else _fitted_image)(settings.mouth, picture.view, viewer)
    else:
        image = _plain_image(scene, picture, viewer)
        lens = assign(viewer.data, sensor_fit="HORIZONTAL", sensor_width=cameras.SENSOR_MM, lens=cameras.SENSOR_MM)
        lens.shift_x = lens.shift_y = 0
        lens.clip_start, lens.clip_end = BLIND
        _widen(scene)
        assign(viewer, parent=None, matrix_basis=Matrix.Translation((0, 0, 100)))
    _set_image(viewer, image)
    viewer.data.background_images[0].alpha = settings.opacity if picture.result and not settings.previewed else 1


def follow(scene: Scene, view: View) -> None:
    """Move the viewer's camera and the jaw to a view's new pose, if it is shown. It is quick enough for a drag."""
    settings = scene.cuspid
    if (
        settings.showing == "PHOTO"
        and settings.viewer
        and view.name == (settings.previewed or settings.chosen_photo.view)
    ):
        cameras.place(settings.mouth, settings.viewer, view.camera.K, view.size, view.camera.camera_from_row["upper"])
        _widen(scene)
        if settings.previewed:  # Blender would draw origins, axes and cameras across the patient's face.
            settings.viewer.data.clip_start, settings.viewer.data.clip_end = BLIND
        pose_jaw(settings.mouth, cameras.jaw_motion(settings.mouth, view.camera))


def _widen(scene: Scene) -> None:
    """Widen a lens that spans the photo's width, so that the photo's height fits the render's frame too."""
    lens, factor = scene.cuspid.viewer.data, _frame_widths(scene)
    lens.sensor_width *= factor
    lens.shift_x /= factor
    lens.shift_y /= factor


def _frame_widths(scene: Scene) -> float:
    """Return the width of the viewport's camera frame over that of the picture."""
    viewer, render = scene.cuspid.viewer, scene.render
    if scene.cuspid.showing != "PHOTO":
        return 1
    width, height = viewer[PHOTO_SIZE]
    frame = render.resolution_x * render.pixel_aspect_x / (render.resolution_y * render.pixel_aspect_y)
    return float(max(frame * height * viewer[cameras.PIXEL_HEIGHT] / width, 1))


def _zoom(scene: Scene, area: Area) -> None:
    """Zoom the viewport to the visible teeth, or else to the whole photo."""
    if not (picture := shown_picture(scene)):
        return
    size = np.array(picture.view.size)
    low, high = picture.teeth_bounds()
    if (high > low).all():
        width = size[0] * _frame_widths(scene)
        middle = (low + high - size) / 2 / width * [1, -1]
        viewport.zoom_camera(area, middle.tolist(), (MARGIN * (high - low) / width).tolist())


def _look(scene: Scene, area: Area | None, camera: CameraObject) -> None:
    if area and area.type == "VIEW_3D":
        space = assign(viewport.space_of(area), use_local_camera=True, camera=camera, lock_camera=False)
        space.overlay.show_overlays = True
        space.region_3d.view_perspective = "CAMERA"
        _zoom(scene, area)


def _fitted_image(mouth: Collection, view: View, viewer: CameraObject) -> Image | None:
    """Return a fitted photo's image, stretched if need be, because the viewport's pixels are square."""
    width, height = view.size
    image = cameras.full_size_photo(mouth, view.name)
    square = round(height * viewer[cameras.PIXEL_HEIGHT])
    if not image or square == height:
        return image
    source = f"{image.get(images.DIGEST)} {square}"
    return _image_from(viewer, source) or _pack(images.decode(image).resize((width, square)), source)


def _preview_image(mouth: Collection, view: View, viewer: CameraObject) -> Image | None:
    """Return the same with the design in it, while that is shown."""
    state = mouth.cuspid_design
    if mouth.cuspid_restore.shown != parts.DESIGNED:
        return _fitted_image(mouth, view, viewer)
    source = f"{view.name} {state.made_from} {state.applied}"
    if made := _image_from(viewer, source):
        return made
    from .design.designing import preview  # It loads the compositor.

    flat = cameras.undistorted(preview(mouth, view), view.camera)
    return _pack(flat.resize((flat.width, round(flat.height * viewer[cameras.PIXEL_HEIGHT]))), source)


def _plain_image(scene: Scene, picture: Picture, viewer: CameraObject) -> Image:
    """Return an image of a photo that has no camera. Core decodes it, as Blender reads neither HEIC nor orientation."""
    space = with_photo_spaces(scene, Hints(), marks.named_photos(scene.cuspid)).space_of(picture.view.name)
    photo = open_photo(on_disk(picture.view.source), space=space)
    viewer[PHOTO_SIZE], viewer[cameras.PIXEL_HEIGHT] = photo.size, 1.0
    source = f"{photo.path.name} {photo.path.stat().st_mtime_ns} {photo.size} {space.name}"
    if made := _image_from(viewer, source):
        return made
    (small := Pillow.fromarray(photo.pixels())).thumbnail((LONGEST_PX, LONGEST_PX))
    return _pack(small, source)


def _image_from(viewer: CameraObject, source: str) -> Image | None:
    image = viewer.data.background_images[0].image
    return image if image and image.get(SOURCE) == source else None


def _pack(picture: Pillow.Image, source: str) -> Image:
    image = images.pack_jpeg(NAME, images.as_jpeg(picture))
    image[SOURCE] = source
    return image


def _set_image(viewer: CameraObject, image: Image | None) -> None:
    background = viewer.data.background_images[0]
    old, background.image = background.image, image
    if old and old != image and has_property(old, SOURCE):
        bpy.data.images.remove(old)


def _remove_viewer(scene: Scene) -> None:
    if viewer := scene.cuspid.viewer:
        _set_image(viewer, None)
        bpy.data.batch_remove([viewer, viewer.data])
