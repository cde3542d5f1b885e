"""Pointing the 3D viewport at a mouth, which at its real size is a speck in Blender's usual view."""

import math
from collections.abc import Sequence

import bpy
from bpy.types import Area, Collection, Context, Scene, Screen, Space
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Euler

from . import parts

DISTANCE_MM = 170
FROM_THE_FRONT = Euler((math.radians(85), 0, math.radians(20)))
SHOWN_MM = 100
"""The width that a camera's view zooms to: the mouth and the face just around it."""
TALLEST = 0.85
"""Of the window's height, which leaves room for its header and the legend."""


def frame(screen: Screen, mouth: Collection) -> None:
    for area in screen.areas:
        if area.type == "VIEW_3D" and not is_correcting(bpy.context.scene, area.spaces.active):
            frame_in(area, mouth)


def frame_in(area: Area, mouth: Collection) -> None:
    bpy.context.view_layer.update()
    location, turn, scale = parts.root(mouth).matrix_world.decompose()
    space, units = area.spaces.active, mouth.cuspid.units_per_mm * abs(scale.x)
    space.clip_start = min(space.clip_start, 10 * units)
    view = space.region_3d
    view.view_perspective, view.view_distance = "PERSP", DISTANCE_MM * units
    view.view_location, view.view_rotation = location, turn @ FROM_THE_FRONT.to_quaternion()


def show_camera(area: Area, scene: Scene, mouth: Collection) -> None:
    """Look through the scene's camera, zoomed and panned so that the mouth fills the view even in a portrait."""
    lens, render = scene.camera.data, scene.render
    x, y, _ = world_to_camera_view(scene, scene.camera, parts.root(mouth).matrix_world.translation)
    frame_mm = scene.camera.location.length / mouth.cuspid.units_per_mm * lens.sensor_width / lens.lens
    area.spaces.active.region_3d.view_perspective = "CAMERA"
    middle = x - 0.5, (y - 0.5) * render.resolution_y / render.resolution_x
    zoom_camera(area, middle, (min(SHOWN_MM / frame_mm, 1), 0))


def zoom_camera(area: Area, middle: Sequence[float], size: Sequence[float]) -> None:
    """Fill what the sidebar leaves clear with a part of the camera's frame, given in its widths, from its middle."""
    view, (left, right) = area.spaces.active.region_3d, clear_span(area)
    window = next(region for region in area.regions if region.type == "WINDOW")
    # Blender shows the frame at (sqrt(2) + zoom / 50)^2 / 4 of the window's width, and pans by twice that.
    magnification = min((right - left) / size[0], TALLEST * window.height / max(size[1], 1e-6)) / window.width
    view.view_camera_zoom = 50 * (2 * math.sqrt(magnification) - math.sqrt(2))
    off_centre = (0.5 - (left + right) / 2 / window.width) / magnification
    view.view_camera_offset = (middle[0] + off_centre) / 2, middle[1] * window.width / window.height / 2


def clear_span(area: Area) -> tuple[int, int]:
    """From where to where, across the viewport, neither the toolbar nor the sidebar covers it."""
    regions = {region.type: region for region in area.regions}
    window, tools, sidebar = regions["WINDOW"], regions["TOOLS"], regions["UI"]
    right = sidebar.x - window.x if sidebar.width > 1 and sidebar.x > window.x + window.width / 4 else window.width
    return max(tools.x + tools.width - window.x, 0) % window.width, min(right, window.width)


def is_correcting(scene: Scene, space: Space | None, looking: bool = True) -> bool:
    """This viewport was given the photo or footage to correct; and it is still `looking` through that camera."""
    settings = scene.cuspid
    if not (
        settings.showing != "NONE" and space and space.type == "VIEW_3D" and space.use_local_camera and space.camera
    ):
        return False
    if looking and space.region_3d.view_perspective != "CAMERA":
        return False
    if settings.showing == "PHOTO":
        return bool(space.camera == settings.viewer)
    return space.camera in (scene.camera, settings.mouth and parts.find(settings.mouth, parts.PLATE_CAMERA))


def redraw(context: Context, region_type: str = "UI") -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if area.type == "VIEW_3D" and region.type == region_type:
                    region.tag_redraw()
