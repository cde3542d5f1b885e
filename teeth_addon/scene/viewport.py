"""Pointing the 3D viewport at a mouth, which at its real size is a speck in Blender's usual view."""

import math
from collections.abc import Sequence
from math import radians
from typing import cast

import bpy
from bpy.types import Area, Region, Screen, SpaceView3D
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Euler

from ..state import parts
from ..state.mouth import Collection
from ..state.settings import Scene, current_context

DISTANCE_MM = 170
FROM_THE_FRONT = Euler((radians(85), 0, radians(20)))
SHOWN_MM = 100
"""A camera's view zooms to this width, which shows the mouth and the face just around it."""
TALLEST = 0.85
"""A zoomed picture takes at most this share of the window's height, to leave room for the header and legend."""


def space_of(area: Area) -> SpaceView3D:
    return cast(SpaceView3D, area.spaces.active)


def main_region(area: Area) -> Region:
    return next(region for region in area.regions if region.type == "WINDOW")


def frame_everywhere(screen: Screen, mouth: Collection) -> None:
    for area in screen.areas:
        if area.type == "VIEW_3D" and not is_correcting(current_context().scene, space_of(area)):
            frame_in(area, mouth)


def frame_in(area: Area, mouth: Collection) -> None:
    bpy.context.view_layer.update()
    location, rotation, scale = parts.root(mouth).matrix_world.decompose()
    space = space_of(area)
    units = mouth.cuspid.units_per_mm * abs(scale.x)
    space.clip_start = min(space.clip_start, 10 * units)
    view = space.region_3d
    view.view_perspective = "PERSP"
    view.view_distance = DISTANCE_MM * units
    view.view_location, view.view_rotation = location, rotation @ FROM_THE_FRONT.to_quaternion()


def show_camera(area: Area, scene: Scene, mouth: Collection) -> None:
    """Look through the scene's camera, zoomed and panned so that the mouth fills the view even in a portrait."""
    lens, render = scene.camera.data, scene.render
    x, y, _ = world_to_camera_view(scene, scene.camera, parts.root(mouth).matrix_world.translation)[:]
    frame_mm = scene.camera.location.length / mouth.cuspid.units_per_mm * lens.sensor_width / lens.lens
    space_of(area).region_3d.view_perspective = "CAMERA"
    middle = x - 0.5, (y - 0.5) * render.resolution_y / render.resolution_x
    zoom_camera(area, middle, (min(SHOWN_MM / frame_mm, 1), 0))


def zoom_camera(area: Area, middle: Sequence[float], size: Sequence[float]) -> None:
    """Fill the viewport's clear span with a box of the camera's frame, given in frame widths from its centre."""
    view = space_of(area).region_3d
    left, right = clear_span(area)
    window = main_region(area)
    # Blender shows the frame at (sqrt(2) + zoom / 50)^2 / 4 of the window's width, and pans by twice that.
    magnification = min((right - left) / size[0], TALLEST * window.height / max(size[1], 1e-6)) / window.width
    view.view_camera_zoom = 50 * (2 * math.sqrt(magnification) - math.sqrt(2))
    off_centre = (0.5 - (left + right) / 2 / window.width) / magnification
    view.view_camera_offset = (middle[0] + off_centre) / 2, middle[1] * window.width / window.height / 2


def clear_span(area: Area) -> tuple[int, int]:
    """Return the left and right ends of the part of the viewport that neither the toolbar nor the sidebar covers."""
    regions = {region.type: region for region in area.regions}
    window, tools, sidebar = regions["WINDOW"], regions["TOOLS"], regions["UI"]
    right = sidebar.x - window.x if sidebar.width > 1 and sidebar.x > window.x + window.width / 4 else window.width
    return max(tools.x + tools.width - window.x, 0) % window.width, min(right, window.width)


def is_correcting(scene: Scene, space: SpaceView3D | None, looking: bool = True) -> bool:
    """Return whether this viewport has the photo or footage to correct, and is still `looking` through its camera."""
    settings = scene.cuspid
    has_own_camera = space and space.type == "VIEW_3D" and space.use_local_camera and space.camera
    if settings.showing == "NONE" or not has_own_camera:
        return False
    if looking and space.region_3d.view_perspective != "CAMERA":
        return False
    if settings.showing == "PHOTO":
        return bool(space.camera == settings.viewer)
    return space.camera in (scene.camera, settings.mouth and parts.find(settings.mouth, parts.PLATE_CAMERA))


def redraw(context: bpy.types.Context, region_type: str = "UI") -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if area.type == "VIEW_3D" and region.type == region_type:
                    region.tag_redraw()
