"""Pointing the 3D viewport at a mouth, which at its real size is a speck in Blender's usual view."""

import math

from bpy.types import Area, Collection, Context, Scene, Screen
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Euler

from . import parts

DISTANCE_MM = 170
FROM_THE_FRONT = Euler((math.radians(85), 0, math.radians(20)))
SHOWN_MM = 130
"""The width that a camera's view zooms to: the mouth and the face just around it."""
CAMERA_ZOOMS = (-30, 600)
"""The range of `view_camera_zoom`."""


def frame(screen: Screen, mouth: Collection) -> None:
    rig, units = parts.root(mouth), mouth.cuspid.units_per_mm
    for area in screen.areas:
        if area.type == "VIEW_3D":
            space = area.spaces.active
            space.clip_start = min(space.clip_start, 10 * units)
            view = space.region_3d
            view.view_perspective, view.view_distance = "PERSP", DISTANCE_MM * units
            view.view_location, view.view_rotation = rig.matrix_world.translation, FROM_THE_FRONT.to_quaternion()


def show_camera(area: Area, scene: Scene, mouth: Collection) -> None:
    """Look through the scene's camera, zoomed and panned so that the mouth fills the view even in a portrait."""
    view, window = area.spaces.active.region_3d, next(region for region in area.regions if region.type == "WINDOW")
    x, y, depth = world_to_camera_view(scene, scene.camera, parts.root(mouth).matrix_world.translation)
    lens = scene.camera.data
    frame_mm = depth / mouth.cuspid.units_per_mm * lens.sensor_width / lens.lens
    magnification = frame_mm / SHOWN_MM
    # Blender shows the frame at (sqrt(2) + zoom / 50)^2 / 4 of the window's width, and pans by twice that.
    zoom = min(max(50 * (2 * math.sqrt(magnification) - math.sqrt(2)), CAMERA_ZOOMS[0]), CAMERA_ZOOMS[1])
    height = scene.render.resolution_y / scene.render.resolution_x * window.width / window.height
    view.view_perspective, view.view_camera_zoom = "CAMERA", zoom
    view.view_camera_offset = (x - 0.5) / 2, (y - 0.5) * height / 2


def redraw_sidebars(context: Context) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if area.type == "VIEW_3D" and region.type == "UI":
                    region.tag_redraw()
