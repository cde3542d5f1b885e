"""Showing a photo or the footage for correction, through a camera of the viewport's own, so that the scene's camera
and render settings stay as the artist has them."""

from collections.abc import Iterator
from io import BytesIO

import bpy
import numpy as np
from bpy.types import Area, Image, Object, Scene
from mathutils import Matrix
from PIL import Image as Pillow

from ..core.errors import InputError
from ..core.media.photo import open_photo
from ..core.model.hints import Hints
from ..core.render.labels import teeth_box
from ..core.render.visibility import rows_shown
from . import cameras, colour, images, marks, parts, viewport
from .paths import on_disk
from .picture import Picture, name_of_chosen, picture_of, shown
from .plates import scene_camera
from .rig import build_rig, pose_jaw, release_jaw

NAME = "Cuspid Viewer"
SOURCE = "cuspid_source"
"""On an image that was made for the viewer alone: what it was made from."""
LONGEST_PX = 4096
BLIND = (1e-3, 2e-3)
"""The clipping of a camera that is to show a photo and nothing of the scene."""
MARGIN = 1.25


def show_photo(scene: Scene, area: Area | None) -> None:
    settings = scene.cuspid
    if not (settings.viewer and settings.viewer.name in scene.objects):
        _remove_viewer(scene)
        settings.viewer = viewer = bpy.data.objects.new(NAME, bpy.data.cameras.new(NAME))
        scene.collection.objects.link(viewer)
        viewer.hide_select = viewer.hide_render = viewer.data.show_background_images = True
        viewer.data.show_passepartout, viewer.data.display_size = False, 0.01
        background = viewer.data.background_images.new()
        background.display_depth, background.frame_method = "FRONT", "FIT"
    settings.showing = "PHOTO"
    try:
        refresh(scene)
    except InputError:
        leave(scene)
        raise
    _look(scene, area, settings.viewer)


def show_footage(scene: Scene, area: Area | None) -> None:
    settings = scene.cuspid
    fixed = settings.footage.camera == "FIXED" and parts.find(settings.mouth, parts.PLATE_CAMERA)
    camera = fixed or scene_camera(scene)
    leave(scene)
    settings.showing = "FOOTAGE"
    _look(scene, area, camera)


def leave(scene: Scene) -> None:
    for area in _areas():
        if viewport.is_correcting(scene, space := area.spaces.active, looking=False):
            space.use_local_camera, space.camera = False, scene.camera
            if scene.cuspid.showing == "PHOTO" and scene.cuspid.mouth:
                viewport.frame_in(area, scene.cuspid.mouth)
            elif scene.cuspid.showing == "PHOTO":
                space.region_3d.view_perspective = "PERSP"
    if scene.cuspid.mouth:
        release_jaw(scene.cuspid.mouth)
    scene.cuspid.showing = "NONE"
    _remove_viewer(scene)


def refresh(scene: Scene) -> None:
    """Bring the viewer's camera, photo and jaw up to date."""
    settings = scene.cuspid
    if settings.showing != "PHOTO" or not settings.viewer:
        return
    viewer, picture = settings.viewer, picture_of(scene, name_of_chosen(scene))
    if picture.mouth:
        build_rig(picture.mouth)
        rig = parts.root(picture.mouth)
        head = rig.data.bones[parts.HEAD_BONE]
        viewer.parent, viewer.parent_type, viewer.parent_bone = rig, "BONE", head.name
        viewer.matrix_parent_inverse = (head.matrix_local @ Matrix.Translation((0, head.length, 0))).inverted()
        follow(scene, picture)
        image = _fitted_image(picture, viewer)
    else:
        image = _plain_image(scene, picture, viewer)
        lens = viewer.data
        lens.sensor_fit, lens.sensor_width, lens.lens = "HORIZONTAL", cameras.SENSOR_MM, cameras.SENSOR_MM
        lens.shift_x = lens.shift_y = 0
        lens.clip_start, lens.clip_end = BLIND
        _widen(scene)
        viewer.parent, viewer.matrix_basis = None, Matrix.Translation((0, 0, 100))
    _set_image(viewer, image)
    viewer.data.background_images[0].alpha = settings.opacity if picture.mouth else 1


def follow(scene: Scene, picture: Picture) -> None:
    """The part of `refresh` that a drag needs."""
    mouth, camera, viewer = picture.mouth, picture.view.camera, scene.cuspid.viewer
    if (
        mouth
        and camera
        and viewer
        and scene.cuspid.showing == "PHOTO"
        and scene.cuspid.chosen_photo.view == picture.view.name
    ):
        cameras.place(mouth, viewer, camera.K, picture.view.size, camera.camera_from_row["upper"])
        _widen(scene)
        pose_jaw(mouth, cameras.jaw_motion(mouth, camera))


def _widen(scene: Scene) -> None:
    """Take in the whole photo, in a frame whose shape the render's size sets. The lens must span the photo's width."""
    lens, factor = scene.cuspid.viewer.data, _frame_widths(scene)
    lens.sensor_width, lens.shift_x, lens.shift_y = (
        lens.sensor_width * factor,
        lens.shift_x / factor,
        lens.shift_y / factor,
    )


def _frame_widths(scene: Scene) -> float:
    """The width of the viewport's camera frame, in those of the picture."""
    viewer, render = scene.cuspid.viewer, scene.render
    if scene.cuspid.showing != "PHOTO":
        return 1
    width, height = viewer[cameras.PHOTO_SIZE]
    frame = render.resolution_x * render.pixel_aspect_x / (render.resolution_y * render.pixel_aspect_y)
    return float(max(frame * height * viewer[cameras.PIXEL_HEIGHT] / width, 1))


def zoom(scene: Scene, area: Area) -> None:
    """To the teeth that show, or else to the whole photo."""
    if not (picture := shown(scene)):
        return
    size = np.array(picture.view.size)
    low, high = np.zeros(2), size
    if picture.result and picture.view.camera:
        fitted = picture.outlines()[1]
        if picture.matte and fitted and len(fitted.pixels):
            low, high = fitted.pixels.min(axis=0), fitted.pixels.max(axis=0)
        elif picture.is_frame or picture.marked.box:
            low, high = teeth_box(picture.result.mouth, picture.view.camera, picture.view.size, rows_shown(None))
    if (high > low).all():
        width = size[0] * _frame_widths(scene)
        viewport.zoom_camera(
            area, ((low + high - size) / 2 / width * [1, -1]).tolist(), (MARGIN * (high - low) / width).tolist()
        )


def _look(scene: Scene, area: Area | None, camera: Object) -> None:
    if area and area.type == "VIEW_3D":
        space = area.spaces.active
        space.use_local_camera, space.camera, space.lock_camera, space.overlay.show_overlays = True, camera, False, True
        space.region_3d.view_perspective = "CAMERA"
        zoom(scene, area)


def _areas() -> Iterator[Area]:
    return (area for screen in bpy.data.screens for area in screen.areas if area.type == "VIEW_3D")


def _fitted_image(picture: Picture, viewer: Object) -> Image | None:
    """The viewport's pixels are square, so a photo whose own are not is stretched."""
    assert picture.mouth
    name, (width, height) = picture.view.name, picture.view.size
    image = cameras.sharp_photo(picture.mouth, name)
    square = round(height * viewer[cameras.PIXEL_HEIGHT])
    if not image or square == height:
        return image
    source = f"{image.get(images.DIGEST)} {square}"
    return _made(viewer, source) or _packed(
        Pillow.open(BytesIO(images.file_bytes(image))).resize((width, square)), source
    )


def _plain_image(scene: Scene, picture: Picture, viewer: Object) -> Image:
    """Blender reads neither HEIC nor a photo's orientation."""
    space = colour.for_photos(scene, Hints(), marks.named_photos(scene.cuspid)).space_of(picture.view.name)
    photo = open_photo(on_disk(picture.view.source), space=space)
    viewer[cameras.PHOTO_SIZE], viewer[cameras.PIXEL_HEIGHT] = photo.size, 1.0
    if made := _made(viewer, source := f"{photo.path.name} {photo.path.stat().st_mtime_ns} {photo.size} {space.name}"):
        return made
    (small := Pillow.fromarray(photo.pixels())).thumbnail((LONGEST_PX, LONGEST_PX))
    return _packed(small, source)


def _made(viewer: Object, source: str) -> Image | None:
    image = viewer.data.background_images[0].image
    return image if image and image.get(SOURCE) == source else None


def _packed(picture: Pillow.Image, source: str) -> Image:
    picture.save(file := BytesIO(), "JPEG", quality=cameras.UNDISTORTED_QUALITY)
    image = bpy.data.images.new(NAME, 1, 1)
    image.pack(data=file.getvalue(), data_len=file.tell())
    image.source, image.colorspace_settings.name, image[SOURCE] = "FILE", colour.srgb_name(), source
    return image


def _set_image(viewer: Object, image: Image | None) -> None:
    background = viewer.data.background_images[0]
    old, background.image = background.image, image
    if old and old != image and SOURCE in old:
        bpy.data.images.remove(old)


def _remove_viewer(scene: Scene) -> None:
    if viewer := scene.cuspid.viewer:
        _set_image(viewer, None)
        bpy.data.batch_remove([viewer, viewer.data])
