"""Pointing the 3D viewport at a mouth, which at its real size is a speck in Blender's usual view."""

import math

import bpy
from bpy.types import Area, Collection, Context, Scene, Screen
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Euler

from . import parts

DISTANCE_MM = 170
FROM_THE_FRONT = Euler((math.radians(85), 0, math.radians(20)))
SHOWN_MM = 150
"""The width that a camera's view zooms to: the mouth and the face just around it."""
LEAST_MAGNIFICATION = 0.6
"""Of the window's width: a close-up is shown whole, but no smaller."""


def frame(screen: Screen, mouth: Collection) -> None:
    bpy.context.view_layer.update()
    location, turn, scale = parts.root(mouth).matrix_world.decompose()
    units = mouth.cuspid.units_per_mm * abs(scale.x)
    for area in screen.areas:
        if area.type == "VIEW_3D":
            space = area.spaces.active
            space.clip_start = min(space.clip_start, 10 * units)
            view = space.region_3d
            view.view_perspective, view.view_distance = "PERSP", DISTANCE_MM * units
            view.view_location, view.view_rotation = location, turn @ FROM_THE_FRONT.to_quaternion()


def show_camera(area: Area, scene: Scene, mouth: Collection) -> None:
    """Look through the scene's camera, zoomed and panned so that the mouth fills the view even in a portrait."""
    view, regions = area.spaces.active.region_3d, {region.type: region for region in area.regions}
    window, lens = regions["WINDOW"], scene.camera.data
    x, y, _ = world_to_camera_view(scene, scene.camera, parts.root(mouth).matrix_world.translation)
    frame_mm = scene.camera.location.length / mouth.cuspid.units_per_mm * lens.sensor_width / lens.lens
    # Blender shows the frame at (sqrt(2) + zoom / 50)^2 / 4 of the window's width, and pans by twice that.
    magnification = max(frame_mm / SHOWN_MM, LEAST_MAGNIFICATION)
    height = scene.render.resolution_y / scene.render.resolution_x * window.width / window.height
    clear_of_sidebar = regions["UI"].width / window.width / magnification / 2
    view.view_perspective, view.view_camera_zoom = "CAMERA", 50 * (2 * math.sqrt(magnification) - math.sqrt(2))
    view.view_camera_offset = (x - 0.5 + clear_of_sidebar) / 2, (y - 0.5) * height / 2


def redraw_sidebars(context: Context) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if area.type == "VIEW_3D" and region.type == "UI":
                    region.tag_redraw()
