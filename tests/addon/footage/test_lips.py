"""The lips' holdout, in real Blender."""

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from PIL import Image

from cuspid import api
from cuspid.model.lips import AROUND
from tests.support import filmed

FRAMES, SHUT = range(1001, 1005), 1003


@pytest.fixture
def shot(scene, sample_result, tmp_path):
    plate = filmed.write_sequence(tmp_path / "plate", {n: filmed.picture(n, shut=n == SHUT) for n in FRAMES})
    bpy.ops.cuspid.open_result(directory=str(sample_result))
    bpy.ops.cuspid.add_footage(filepath=str(plate / "plate_v2.1001.jpg"))
    return scene


def miss_px(scene, track, shift=0):
    """Between where the camera shows the mesh's inner edge, and the lip line."""
    misses = []
    for frame, lips in track.lips.items():
        scene.frame_set(frame + shift)
        mesh = scene.objects["Cuspid Lips"].evaluated_get(bpy.context.evaluated_depsgraph_get())
        edge = [
            world_to_camera_view(scene, scene.camera, mesh.matrix_world @ v.co) for v in mesh.data.vertices[:AROUND]
        ]
        misses.append(np.array([(x, 1 - y) for x, y, _ in edge]) * filmed.SIZE - 0.5 - lips.line)
        assert mesh["held"] == lips.held
    return np.abs(misses).max()


def rendered(scene, path):
    scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)
    return np.asarray(Image.open(path)) / 255


def test_the_button_builds_a_holdout_that_follows_the_plate_shades_the_teeth_and_is_saved(shot, tmp_path):
    shot.cuspid.footage.output = str(tmp_path / "out")
    shot.objects["Cuspid Rig"].location = 1, 2, 3
    bpy.ops.cuspid.lips()
    result = api.read_result(tmp_path / "out")
    assert result.textures and len(list((tmp_path / "out" / "mattes").iterdir())) == len(FRAMES)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    scene = bpy.context.scene
    assert miss_px(scene, result.track) < 0.1

    sun = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.parent, sun.rotation_euler.x, sun.data.energy = scene.camera, -0.9, 3
    scene.collection.objects.link(sun)
    scene.render.engine, scene.render.film_transparent, scene.render.resolution_percentage = "CYCLES", True, 25
    scene.cycles.samples, scene.cycles.use_denoising, scene.render.use_simplify = 4, False, True
    scene.render.simplify_subdivision_render = 0
    scene.frame_set(FRAMES[0])
    shaded = rendered(scene, tmp_path / "shaded.png")
    scene.objects["Cuspid Lips"].visible_shadow = False
    bare = rendered(scene, tmp_path / "bare.png")
    opening = np.asarray(Image.fromarray(result.track.lips[FRAMES[0]].opening(filmed.SIZE)).reduce(4)) / 255
    assert shaded[..., 3][opening == 0].sum() < 0.03 * opening.sum() < 0.05 * shaded[..., 3].sum()
    assert shaded[..., 0].sum() < 0.9 * bare[..., 0].sum()


def test_lips_follow_a_moving_camera_and_a_new_track_and_go_with_their_track(shot, tmp_path):
    settings, shift = shot.cuspid.footage, 11 - FRAMES[0]
    settings.clip.frame_start, settings.camera, settings.output = 11, "SCENE", str(tmp_path / "out")
    shot.render.resolution_x, shot.render.resolution_y = filmed.SIZE
    shot.camera = bpy.data.objects.new("Shot", bpy.data.cameras.new("Shot"))
    shot.collection.objects.link(shot.camera)
    shot.camera.data.lens = 120
    for frame, turn in ((11, 1.4), (14, 1.7)):
        shot.camera.rotation_euler = turn, 0, turn
        shot.camera.keyframe_insert("rotation_euler", frame=frame)
    bpy.ops.cuspid.track()
    bare = api.read_result(tmp_path / "out", textures=False)
    api.write_result(bare, tmp_path / "bare")
    bpy.ops.cuspid.lips()
    lips = shot.objects["Cuspid Lips"]
    shot.camera.data.lens = 90
    bpy.ops.cuspid.track()
    assert shot.objects["Cuspid Lips"] == lips
    assert miss_px(shot, api.read_result(tmp_path / "out", textures=False).track, shift) < 0.1

    before = np.array([point.co.y for point in lips.data.shape_keys.key_blocks[0].points])
    next(each for each in shot.objects if each.get("fdi") == 11).location.y -= 0.012
    bpy.ops.cuspid.refit_lips()
    assert min(point.co.y for point in lips.data.shape_keys.key_blocks[0].points) < before.min() - 0.005

    bpy.ops.cuspid.open_result(directory=str(tmp_path / "bare"))
    assert lips.hide_render and "Cuspid Lips" not in shot.objects
