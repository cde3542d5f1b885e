"""The .blend that 0.3.0 saved opens whole, and can be worked on after it has moved to another folder."""

import shutil

import bpy
import numpy as np
import pytest
import trimesh
from bpy_extras.object_utils import world_to_camera_view

from cuspid import api
from cuspid.geometry.transforms import apply
from cuspid.media.footage import open_footage
from cuspid.media.photo import read_srgb
from cuspid.model.lips import AROUND
from tests.support import filmed, stored
from tests.support.rendered import rendered, tooth

FRAMES = [1, 2, 3, 4, 5, 6]


@pytest.fixture
def project(addon, tmp_path_factory):
    folder = stored.copied(tmp_path_factory, "0.3.0")
    bpy.ops.wm.open_mainfile(filepath=str(folder / "track.blend"))
    return folder


def shown_px(thing, frame, count):
    """Return where the scene's camera shows an object's first vertices, before any subdivision."""
    scene = bpy.context.scene
    if "Subdivision" in thing.modifiers:
        thing.modifiers["Subdivision"].show_viewport = False
    scene.frame_set(frame)
    thing = thing.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = [world_to_camera_view(scene, scene.camera, thing.matrix_world @ v.co) for v in thing.data.vertices[:count]]
    return np.array([(x, 1 - y) for x, y, _ in points]) * filmed.SIZE - 0.5


def assert_shows(result):
    teeth = {each["fdi"]: each for each in bpy.context.scene.objects if "fdi" in each}
    assert teeth.keys() == result.mouth.teeth.keys() and list(result.track.lips) == FRAMES
    for frame, lips in result.track.lips.items():
        assert np.abs(shown_px(bpy.data.objects["Cuspid Lips"], frame, AROUND) - lips.line).max() < 0.1
        camera = result.track.view(frame).camera
        for fdi, row in ((11, "upper"), (31, "lower")):
            rays = apply(camera.camera_from_row[row], result.mouth.teeth[fdi].vertices[:20]) @ camera.K.T
            assert np.abs(shown_px(teeth[fdi], frame, 20) - rays[:, :2] / rays[:, 2:]).max() < 0.1


def test_its_teeth_and_lips_move_as_they_were_tracked_and_its_clip_is_found(project):
    assert_shows(api.read_result(project / "track"))
    assert bpy.data.images["teeth_colour.jpg"].size[0] == 512
    assert (project / "shot.mp4").samefile(bpy.path.abspath(bpy.context.scene.cuspid.footage.clip.filepath))


def test_a_range_tracked_again_keeps_the_other_frames_and_the_lips(project):
    settings = bpy.context.scene.cuspid.footage
    settings.use_range, settings.start, settings.end = True, 3, 4
    settings.output = str(project / "again")
    assert bpy.ops.cuspid.track() == {"FINISHED"}
    before, after = api.read_result(project / "track"), api.read_result(project / "again")
    assert_shows(after)
    assert all(np.allclose(after.track.moments[n].upper, before.track.moments[n].upper, atol=1e-3) for n in (1, 6))


def test_its_mouth_is_exported_with_its_textures(project):
    assert bpy.ops.cuspid.export(filepath=str(project / "mouth.glb")) == {"FINISHED"}
    meshes = trimesh.load(project / "mouth.glb").geometry
    assert meshes.pop("Saliva upper") and meshes.pop("Saliva lower")
    meshes = meshes.values()
    assert len(meshes) == 22 and all(mesh.visual.material.baseColorTexture.size == (512, 512) for mesh in meshes)


@pytest.mark.parametrize("again", [False, True])
def test_its_replacement_renders_as_it_did_and_can_be_set_up_again_and_removed(project, tmp_path_factory, again):
    def state():
        scene, owners = bpy.context.scene, (bpy.data.scenes, bpy.data.images, bpy.data.node_groups, bpy.data.actions)
        blenders = {"Render Result", "Viewer Node", "Compositing Node Tree"}
        blocks = [{each.name for each in own if each.users} - blenders for own in owners]
        nodes = {each.name: len(each.node_tree.nodes) for each in bpy.data.materials}
        return blocks, nodes, scene.render.use_border, scene.render.dither_intensity

    before = state()
    shutil.copytree(stored.unpacked(tmp_path_factory.getbasetemp(), "0.3.0-replacement"), project, dirs_exist_ok=True)
    bpy.ops.wm.open_mainfile(filepath=str(project / "replaced.blend"))
    ((_, plate),), then = (
        open_footage(project / "shot.mp4").frames([3]),
        read_srgb(project / "replaced.png").astype(int),
    )
    if again:
        bpy.ops.cuspid.set_up_replacement()
        assert np.abs(rendered(project / "gap.png", 3).astype(int) - plate).max() > 100
        tooth(11).hide_render = False
        assert (rendered(project / "now.png", 3) == plate).all()
    else:
        drawn = (then != plate).any(axis=2)
        assert np.abs(rendered(project / "now.png", 3) - then)[drawn].mean() < np.abs(plate - then)[drawn].mean() / 5
    bpy.ops.cuspid.remove_replacement()
    assert state() == before and bpy.context.scene.view_settings.view_transform == "AgX"
