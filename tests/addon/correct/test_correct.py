"""Correcting a fit from a script, in real Blender. The mouse's part is in benchmarks/window.py."""

import json
import shutil
import subprocess
import sys

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Matrix, Vector
from PIL import Image

from cuspid import api
from cuspid.geometry.transforms import apply
from cuspid.jobs import SAMPLE
from cuspid.model.corrections import POINTS
from cuspid.model.numbers import row_of
from cuspid.model.template import GUM_LINE
from tests.support import filmed
from tests.support.characters import tooth, world

EDGE = POINTS["edge"]
ops = bpy.ops.cuspid


@pytest.fixture
def picture(addon):
    return addon.scene.pictures


def pixel(result, view, fdi, point="edge"):
    camera = next(each.camera for each in result.views if each.name == view)
    vertex = apply(camera.camera_from_row[row_of(fdi)], result.mouth.teeth[fdi].vertices[POINTS[point]])
    return camera.project(vertex)


def through(camera, size, fdi, vertex=EDGE):
    """The pixel at which a camera of the scene shows a vertex of the scene's tooth."""
    render = bpy.context.scene.render
    render.resolution_x, render.resolution_y = size
    bpy.context.view_layer.update()
    x, y, _ = world_to_camera_view(bpy.context.scene, camera, Vector(world(tooth(fdi))[vertex]))
    return np.array([x, 1 - y]) * size - 0.5


def in_viewer(size, fdi):
    """The photo fills the height of the scene's frame, which is wider."""
    frame = np.array([1920, 1080])
    return (
        (through(bpy.context.scene.cuspid.viewer, frame, fdi) + 0.5 - frame / 2) * size[1] / 1080
        + np.divide(size, 2)
        - 0.5
    )


def rendered_at(view, fdi):
    ops.look_through(view=view)
    scene = bpy.context.scene
    return through(scene.camera, (scene.render.resolution_x, scene.render.resolution_y), fdi)


def gum_gap_mm(fdi):
    gum = world(bpy.data.objects[f"Gum {row_of(fdi)}"])
    return 1000 * np.linalg.norm(gum - world(tooth(fdi))[GUM_LINE[0]], axis=1).min()


def keep_only(name):
    """One photo is quicker to fit."""
    settings = bpy.context.scene.cuspid
    for index in reversed(range(len(settings.photos))):
        if settings.photos[index].view != name:
            settings.active_photo = index
            ops.remove_photo()


def test_corrections_survive_a_move_and_a_new_fit_and_replay_in_a_batch(scene, result, tmp_path):
    project = tmp_path / "project"
    shutil.copytree(SAMPLE, project / "photos")
    ops.add_photos(directory=str(project / "photos"), files=[{"name": "front.jpg"}, {"name": "left.jpg"}])
    ops.fit()
    ops.deform_gums()
    ops.build_rig()
    target = pixel(result, "front", 11) + [0, 14]
    ops.pin(view="front", tooth=11, point="edge", pixel=target)
    np.testing.assert_allclose(rendered_at("front", 11), target, atol=1)
    ops.lock_tooth(tooth=23)
    ops.set_missing(tooth=47)
    ops.mask(
        view="left",
        corners=" ".join(f"{x},{y}" for x, y in pixel(result, "left", 26) + [[-30, -60], [90, -60], [0, 90]]),
    )
    scene.cuspid.sliders.overjet, scene.cuspid.photos[0].use_focal, scene.cuspid.photos[0].focal_mm = 1.5, True, 100
    locked = world(tooth(23))

    hero, head = tooth(21), bpy.data.objects.new("Head", None)
    scene.collection.objects.link(head)
    hero.parent.parent = head
    hero.data.vertices[EDGE].co.z -= 0.001
    hero.data.materials[0] = bpy.data.materials.new("Gold")
    hero.modifiers.new("Theirs", "WEIGHTED_NORMAL")
    basis, chipped = hero.shape_key_add(name="Basis"), hero.shape_key_add(name="Chipped")
    chipped.data[0].co.z, chipped.value = basis.data[0].co.z + 0.002, 0
    chipped.keyframe_insert("value", frame=1)
    hero.keyframe_insert("scale", frame=1)
    objects = {each.name for each in scene.objects}

    bpy.ops.wm.save_as_mainfile(filepath=str(project / "teeth.blend"))
    moved = project.rename(tmp_path / "moved é")
    bpy.ops.wm.open_mainfile(filepath=str(moved / "teeth.blend"))
    settings = bpy.context.scene.cuspid
    assert settings.photos[0].path == str(moved / "photos" / "front.jpg") and settings.sliders.overjet == 1.5
    ops.refit()

    assert {each.name for each in bpy.context.scene.objects} == objects and not settings.unfitted
    np.testing.assert_allclose(rendered_at("front", 11), target, atol=1)
    np.testing.assert_allclose(world(tooth(23)), locked, atol=1e-5)
    assert bpy.context.scene.camera.data.lens == pytest.approx(100, rel=1e-3) and gum_gap_mm(11) < 0.7
    hero = tooth(21)
    basis, chipped = hero.data.shape_keys.key_blocks
    assert chipped.data[0].co.z - basis.data[0].co.z == pytest.approx(0.002, abs=1e-7)
    assert hero.data.materials[0].name == "Gold" and "Theirs" in hero.modifiers and hero.parent.parent.name == "Head"
    assert hero.animation_data.action and hero.data.shape_keys.animation_data.action

    ops.save_hints(filepath=str(tmp_path / "hints.json"))
    photos = [str(moved / "photos" / name) for name in ("front.jpg", "left.jpg")]
    options = f"--hints={tmp_path / 'hints.json'}", "--no-textures", f"--output={tmp_path / 'out'}"
    subprocess.run([sys.executable, "-m", "cuspid", "fit", *photos, *options], check=True)
    batch = api.read_result(tmp_path / "out").mouth.teeth
    assert 47 not in batch
    np.testing.assert_allclose(1000 * world(tooth(11)), batch[11].vertices, atol=1e-3)
    np.testing.assert_allclose(1000 * world(hero)[EDGE], batch[21].vertices[EDGE] - [0, 0, 1], atol=1e-3)

    bpy.ops.wm.read_homefile(use_empty=True)
    ops.open_result(directory=str(tmp_path / "out"))
    ops.save_hints(filepath=str(tmp_path / "again.json"))
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads((tmp_path / "hints.json").read_text())


def test_sliders_move_teeth_and_gums_and_undo_takes_back_each_correction(opened, result):
    def state():
        settings = bpy.context.scene.cuspid
        return np.vstack(
            [world(each) for each in (tooth(11), tooth(21), bpy.data.objects["Gum upper"])]
        ), settings.photos[0].marks

    states = [state()]
    bpy.ops.ed.undo_push()
    opened.cuspid.symmetric, opened.cuspid.tooth_sliders.outward = True, 2
    assert 1000 * (world(tooth(21)) - result.mouth.teeth[21].vertices / 1000)[:, 1].mean() == pytest.approx(
        -2, abs=0.15
    )
    assert gum_gap_mm(21) < 0.7
    states.append(state())
    bpy.ops.ed.undo_push()
    ops.pin(view="front", tooth=11, pixel=pixel(result, "front", 11) + [0, 15])
    bpy.ops.ed.undo_push()
    assert np.abs(state()[0] - states[-1][0]).max() > 5e-4
    for vertices, marks in reversed(states):
        bpy.ops.ed.undo()
        np.testing.assert_allclose(state()[0], vertices, atol=1e-7)
        assert state()[1] == marks
    bpy.ops.ed.redo()
    ops.reset_sliders(tooth=11)
    np.testing.assert_allclose(1000 * world(tooth(11)), result.mouth.teeth[11].vertices, atol=1e-3)


def test_a_wisdom_tooth_is_added_to_the_rig_and_taken_out_again(addon, opened):
    def gum_end():
        return world(bpy.data.objects["Gum lower"])[:, 1].max()

    short = gum_end()
    ops.set_missing(tooth=38, missing=False)
    assert tooth(38)["inferred"] and tooth(38).vertex_groups.keys() == tooth(37).vertex_groups.keys()
    assert gum_end() > world(tooth(38))[:, 1].max() > short
    assert addon.scene.marks.sidebar_hints(opened).present == {38}
    ops.set_missing(tooth=38, missing=True)
    assert gum_end() == pytest.approx(short, abs=1e-4)
    assert addon.scene.marks.sidebar_hints(opened).missing == {38}


def test_a_photo_that_shows_no_teeth_to_the_detector_is_placed_by_hand(scene, result, picture, tmp_path):
    Image.new("RGB", result.views[1].size, "tan").save(tmp_path / "left.png")
    ops.add_photos(directory=str(tmp_path))
    ops.show_photo()
    assert tuple(scene.cuspid.viewer.data.background_images[0].image.size) == result.views[1].size
    with pytest.raises(RuntimeError, match="Place by Hand"):
        ops.pin(view="left", tooth=11, pixel=(1, 1))
    ops.place_by_hand()
    assert scene.cuspid.photos[0].status == "PLACING" and tooth(11)["inferred"]
    for fdi, point in ((11, "edge"), (25, "edge"), (21, "gum"), (23, "edge"), (31, "edge"), (34, "edge")):
        ops.pin(view="left", tooth=fdi, point=point, pixel=pixel(result, "left", fdi, point))
    ops.refit()
    assert scene.cuspid.photos[0].status == "FITTED" and not tooth(11)["inferred"] and tooth(22)["inferred"]
    np.testing.assert_allclose(in_viewer(result.views[1].size, 22), pixel(result, "left", 22), atol=12)
    assert picture.shown_picture(scene).outlines()[0] is None
    ops.leave()
    assert not any("Viewer" in block.name for block in (*bpy.data.objects, *bpy.data.cameras, *bpy.data.images))


def test_the_viewer_shows_a_photo_without_touching_the_scenes_camera(opened, result, picture):
    size = opened.render.resolution_x, opened.render.resolution_y
    bpy.data.objects["Cuspid Rig"].matrix_world = Matrix.Translation((1, 2, 3)) @ Matrix.Rotation(1, 4, "X")
    bpy.data.objects["Cuspid Rig"].pose.bones["head"].location.x = 0.1
    ops.show_photo()
    opened.cuspid.active_photo = 2
    assert opened.camera is None and size == (opened.render.resolution_x, opened.render.resolution_y)
    view, shown = result.views[2], picture.shown_picture(opened)
    np.testing.assert_allclose(in_viewer(view.size, 43), pixel(result, view.name, 43), atol=0.2)
    assert all(13 in tracing.tooth for tracing in shown.outlines())
    assert shown.point_at(pixel(result, view.name, 13, "face"), 1) == (13, POINTS["face"])


def test_a_renumbered_row_moves_along_even_once_the_photos_file_is_gone(opened, result, tmp_path):
    keep_only("front")
    opened.cuspid.photos[0].path = str(tmp_path / "gone.jpg")
    ops.renumber(view="front", pixel=pixel(result, "front", 31, "face"), tooth=41)
    ops.refit()
    assert [photo.status for photo in opened.cuspid.photos] == ["FITTED"]
    for now, before in ((41, 31), (31, 32), (11, 11)):
        np.testing.assert_allclose(rendered_at("front", now), pixel(result, "front", before), atol=20)


def test_the_scenes_cameras_are_held_and_place_the_mouth_at_their_scale(opened, result):
    space, cameras = Matrix.Translation((1, -2, 1.6)) @ Matrix.Rotation(0.7, 4, "Z") @ Matrix.Scale(3.5, 4), {}
    for view in result.views:
        fitted = bpy.data.objects[f"View {view.name}"]
        cameras[view.name] = camera = bpy.data.objects.new(f"{view.name}.jpg", fitted.data.copy())
        camera.matrix_world = space @ fitted.matrix_world
        opened.collection.objects.link(camera)
    opened.cursor.location = 5, 5, 5
    opened.cuspid.mouth = None
    ops.take_cameras()
    ops.fit()
    for old in list(bpy.data.collections["Cuspid Mouth"].objects):
        bpy.data.objects.remove(old)
    for view in result.views:
        np.testing.assert_allclose(through(cameras[view.name], view.size, 11), pixel(result, view.name, 11), atol=4)


def test_a_pin_on_a_frame_moves_the_keys_and_outlasts_tracking_again(opened, picture, tmp_path):
    plate = filmed.write_sequence(tmp_path / "plate", {n: filmed.picture(n) for n in range(1001, 1005)})
    ops.add_footage(filepath=str(plate))
    ops.track()
    opened.frame_set(1002)
    ops.show_footage()
    upper, target = through(opened.camera, filmed.SIZE, 11), picture.shown_picture(opened).pixel_of(31, EDGE) + [0, 6]
    ops.pin(view="001002", tooth=31, pixel=target)
    np.testing.assert_allclose(through(opened.camera, filmed.SIZE, 31), target, atol=0.5)
    np.testing.assert_allclose(through(opened.camera, filmed.SIZE, 11), upper, atol=0.5)
    ops.refit()
    np.testing.assert_allclose(through(opened.camera, filmed.SIZE, 31), target, atol=0.7)
    assert not opened.cuspid.footage.has_untracked


def test_a_released_blend_can_be_corrected(addon, picture, released):
    bpy.ops.wm.open_mainfile(filepath=str(released / "mouth.blend"))
    scene, before = bpy.context.scene, world(tooth(13))
    ops.show_photo()
    target = picture.shown_picture(scene).pixel_of(11, EDGE) + [0, 8]
    ops.pin(view=scene.cuspid.photos[0].view, tooth=11, pixel=target)
    np.testing.assert_allclose(rendered_at(scene.cuspid.photos[0].view, 11), target, atol=1)
    scene.cuspid.sliders.arch_width = 4
    assert 0.2e-3 < (before - world(tooth(13)))[:, 0].mean() < 2e-3
