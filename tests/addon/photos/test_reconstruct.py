"""The add-on's operators, in real Blender."""

import json
import math
import shutil
import time
from contextlib import contextmanager
from dataclasses import replace

import bpy
import bmesh
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Matrix, Vector
from PIL import Image
from scipy import ndimage

from cuspid import api
from cuspid.geometry.cameras import Camera, intrinsics, pixel_grid
from cuspid.geometry.transforms import apply, rigid
from cuspid.model.jaw import MAX_OPENING, upper_from_lower
from cuspid.model.numbers import TEETH, row_of
from cuspid.model.template import APEX, GUM_LINE
from cuspid.result.reading import write_meshes
from tests.support.characters import tooth, world


def jaw():
    return bpy.data.objects["Cuspid Rig"].pose.bones["jaw"]


def colour_image(name="Cuspid Enamel"):
    return bpy.data.materials[name].node_tree.nodes["Principled BSDF"].inputs["Base Color"].links[0].from_node.image


def pixels(image):
    return np.array(image.pixels[:])


@contextmanager
def edited_record(folder):
    record = json.loads((folder / "result.json").read_text())
    yield record
    (folder / "result.json").write_text(json.dumps(record))


def test_reconstruct_is_the_sum_of_its_steps(scene, result):
    bpy.ops.cuspid.add_sample()
    bpy.ops.cuspid.fit()
    assert sorted(each.type for each in scene.objects) == ["ARMATURE"] + 3 * ["CAMERA"] + len(TEETH) * ["MESH"]
    bpy.ops.cuspid.deform_gums()
    bpy.ops.cuspid.bake_textures()
    bpy.ops.cuspid.build_rig()
    jaw().rotation_euler.x = 0.2
    stepwise = {each.name: world(each) for each in scene.objects if each.type == "MESH"}
    stepwise_colour = pixels(colour_image())

    bpy.ops.wm.read_homefile(use_empty=True)
    settings = bpy.context.scene.cuspid
    settings.texture_size = "512"
    bpy.ops.cuspid.add_sample()
    bpy.ops.cuspid.reconstruct()
    assert [photo.status for photo in settings.photos] == 3 * ["FITTED"]
    jaw().rotation_euler.x = 0.2
    assert len(stepwise) == len(TEETH) + 2 + 4
    for name, vertices in stepwise.items():
        np.testing.assert_allclose(world(bpy.data.objects[name]), vertices, atol=2e-5)
    assert np.abs(pixels(colour_image()) - stepwise_colour).mean() < 0.005


@pytest.mark.parametrize("metres_per_unit", [1, 0.01])
def test_teeth_are_named_quads_at_their_real_size(scene, sample_result, result, metres_per_unit):
    scene.unit_settings.scale_length = metres_per_unit
    bpy.ops.cuspid.open_result(directory=str(sample_result))
    assert tooth(13).name == "Tooth 13 upper right canine"
    assert [modifier.type for modifier in tooth(13).modifiers] == ["ARMATURE", "SUBSURF"]
    assert not tooth(13).data.validate()
    assert {len(face.vertices) for face in tooth(13).data.polygons} == {4}
    np.testing.assert_allclose(world(tooth(13)) * metres_per_unit * 1000, result.mouth.teeth[13].vertices, atol=1e-3)
    uv = [corner.vector for corner in tooth(13).data.uv_layers[0].uv]
    np.testing.assert_allclose(uv, result.mouth.teeth[13].uv.reshape(-1, 2), atol=1e-6)


def test_inferred_teeth_are_marked(scene, result_copy):
    with edited_record(result_copy) as record:
        record["teeth"]["47"]["seen"] = False
    bpy.ops.cuspid.open_result(directory=str(result_copy))
    assert tooth(47)["inferred"] and not tooth(11)["inferred"]


@pytest.mark.parametrize(("asked", "allowed"), [(0.3, 0.3), (math.pi / 2, MAX_OPENING)])
def test_the_jaw_hinges_within_its_limits(opened, result, asked, allowed):
    jaw().rotation_euler.x = asked
    lowered = apply(upper_from_lower(allowed), result.mouth.teeth[31].vertices)
    np.testing.assert_allclose(world(tooth(31)) * 1000, lowered, atol=0.01)
    np.testing.assert_allclose(world(tooth(11)) * 1000, result.mouth.teeth[11].vertices, atol=0.01)


def test_cameras_follow_any_intrinsics_and_jaw_in_a_moved_rig(scene, result_copy):
    with edited_record(result_copy) as record:
        entry = record["views"][0]
        entry["size"], entry["K"] = [900, 1600], [[2000, 0, 300], [0, 2100, 1100], [0, 0, 1]]
        entry["lower"] = (entry["upper"] @ upper_from_lower(MAX_OPENING + 0.1, np.array([12, -3, 4]))).tolist()
    bpy.ops.cuspid.open_result(directory=str(result_copy))
    bpy.data.objects["Cuspid Rig"].matrix_world = Matrix.Translation((1, 2, 1.6)) @ Matrix.Rotation(1, 4, "Z")
    bpy.ops.cuspid.look_through(view=entry["name"])
    edited = api.read_result(result_copy)
    camera = edited.views[0].camera
    for fdi in (13, 36):
        points = apply(camera.camera_from_row[row_of(fdi)], edited.mouth.teeth[fdi].vertices[::100])
        x, y, _ = np.array([world_to_camera_view(scene, scene.camera, Vector(p)) for p in world(tooth(fdi))[::100]]).T
        in_blender = np.c_[x * 900, (1 - y) * 1600] - 0.5
        np.testing.assert_allclose(in_blender, camera.project(points), atol=0.1)


def test_a_calibration_places_the_mouth_and_keeps_the_artists_offset(scene, result, result_copy):
    for turn, offset in (([0.3, 1, -2], 0), ([2, 0.1, 0], 1)):
        with edited_record(result_copy) as record:
            record["rig_from_mouth"] = rigid(np.array(turn), np.array([100, -50, 900])).tolist()
        bpy.ops.cuspid.open_result(directory=str(result_copy))
        expected = apply(np.array(record["rig_from_mouth"]), result.mouth.teeth[11].vertices) / 1000
        np.testing.assert_allclose(world(tooth(11)), expected + np.array([offset, 0, 0]), atol=1e-5)
        bpy.data.objects["Cuspid Rig"].location.x += 1


def test_a_distorted_photo_is_shown_as_the_pinhole_camera_sees_it(scene, result, result_copy):
    view = result.views[0]
    (width, height), distortion = view.size, np.array([0.6, 0, 0, 0, 0])
    K, ray = intrinsics(width, view.size), np.array([0.3, 0.2, 1])
    with edited_record(result_copy) as record:
        record["views"][0].update(K=K.tolist(), distortion=distortion.tolist())
    spot = np.linalg.norm(pixel_grid(width, height) - Camera(K, distortion).project(ray), axis=-1) < 4
    Image.fromarray(spot).convert("RGB").save(result_copy / "backgrounds" / f"{view.name}.jpg")
    bpy.ops.cuspid.open_result(directory=str(result_copy))
    shown = pixels(bpy.data.cameras[f"View {view.name}"].background_images[0].image).reshape(height, width, 4)[::-1]
    np.testing.assert_allclose(np.argwhere(shown[..., 0] > 0.5).mean(axis=0)[::-1], (K @ ray)[:2], atol=0.5)


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_render_through_a_camera_lands_on_the_labels(scene, result_copy, result, tmp_path, mirrored):
    view = result.views[-1]
    labels = np.asarray(Image.open(result_copy / "labels" / f"{view.name}.png"))
    if mirrored:
        labels = np.fliplr(labels)
        with edited_record(result_copy) as record:
            entry = record["views"][-1]
            entry["K"][0][2] = view.size[0] - 1 - entry["K"][0][2]
            entry.update({row: (np.diag([-1, 1, 1, 1]) @ entry[row]).tolist() for row in ("upper", "lower")})
    bpy.ops.cuspid.open_result(directory=str(result_copy))
    bpy.ops.cuspid.look_through(view=view.name)
    assert tuple(scene.camera.data.background_images[0].image.size) == view.size
    soft = scene.cuspid.mouth.cuspid_soft
    soft.tongue = soft.lining = soft.saliva = False  # Labels know nothing of them.
    numbered = bpy.context.view_layer.material_override = bpy.data.materials.new("Numbers")
    if numbered.node_tree is None:
        numbered.use_nodes = True
    tree = numbered.node_tree
    tree.links.new(tree.nodes.new("ShaderNodeObjectInfo").outputs["Color"], tree.nodes["Material Output"].inputs[0])
    for each in scene.objects:
        each.color = (*3 * [each.get("fdi", 0) / 255], 1)
    render = scene.render
    render.engine, render.dither_intensity, render.filepath = "CYCLES", 0, str(tmp_path / "numbers.png")
    render.use_simplify, render.simplify_subdivision_render, scene.view_settings.view_transform = True, 0, "Raw"
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.filter_width = 1, False, 0.01
    bpy.ops.render.render(write_still=True)
    rendered = np.asarray(Image.open(render.filepath))[..., 0]
    assert {row_of(fdi) for fdi in np.unique(labels)[1:]} == {"upper", "lower"}
    assert (rendered == labels)[labels > 0].mean() > 0.995
    assert not ndimage.binary_erosion((rendered != labels) & (labels > 0), np.ones((2, 2))).any()


def test_a_saved_blend_needs_no_other_file(scene, result_copy, tmp_path):
    bpy.ops.cuspid.open_result(directory=str(result_copy))
    expected = np.asarray(Image.open(result_copy / "textures/teeth_colour.jpg"))[::-1] / 255
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    shutil.rmtree(result_copy)
    (tmp_path / "moved").mkdir()
    bpy.ops.wm.open_mainfile(filepath=str((tmp_path / "saved.blend").rename(tmp_path / "moved" / "saved.blend")))
    assert np.abs(pixels(colour_image()).reshape(512, 512, 4)[..., :3] - expected).mean() < 0.005
    assert bpy.data.images["teeth_normal.jpg"].colorspace_settings.is_data
    bpy.context.scene.cuspid.texture_size = "1024"
    bpy.ops.cuspid.bake_textures()
    assert colour_image().size[0] == colour_image("Cuspid Gum").size[0] == 1024


@pytest.mark.parametrize("gum_moved", [0, 0.002])
def test_gums_follow_a_moved_tooth_whatever_the_jaw_does(opened, gum_moved):
    tooth(31).location.y -= 0.002
    bpy.data.objects["Gum lower"].location.y -= gum_moved
    jaw().rotation_euler.x = 0.3
    bpy.ops.cuspid.deform_gums()
    gum_line = world(tooth(31))[GUM_LINE[0]]
    assert np.linalg.norm(world(bpy.data.objects["Gum lower"]) - gum_line, axis=1).min() < 0.0005


def test_a_subdivided_tooth_without_its_root_still_carries_its_edits(opened, addon, result, result_copy):
    cut = bmesh.new()
    cut.from_mesh(tooth(21).data)
    bmesh.ops.delete(cut, geom=[vertex for vertex in cut.verts if vertex.index in APEX])
    bmesh.ops.subdivide_edges(cut, edges=cut.edges, cuts=1, use_grid_fill=True)
    bmesh.ops.translate(cut, verts=cut.verts, vec=(0, -0.001, 0))
    cut.to_mesh(tooth(21).data)
    read = addon.scene.meshes.read_mouth(opened.cuspid.mouth).teeth[21]
    np.testing.assert_allclose(read.vertices, result.mouth.teeth[21].vertices + np.array([0, -1, 0]), atol=1e-3)

    before, fitted = world(tooth(21)), result.mouth.teeth[21]
    refitted = result.mouth.teeth | {21: replace(fitted, vertices=fitted.vertices + np.array([2, 0, 0]))}
    write_meshes(replace(result.mouth, teeth=refitted), result_copy)
    bpy.ops.cuspid.open_result(directory=str(result_copy))
    np.testing.assert_allclose(world(tooth(21)), before + np.array([0.002, 0, 0]), atol=1e-6)


def test_baking_sees_hand_edits_and_only_ticked_photos(opened):
    bpy.ops.cuspid.bake_textures()
    plain = pixels(colour_image())
    tooth(11).shape_key_add()
    shape = tooth(11).shape_key_add()
    shape.value = 1
    for point in shape.data:
        point.co.z += 0.003
    bpy.ops.cuspid.bake_textures()
    edited = pixels(colour_image())
    assert np.abs(edited - plain).max() > 0.02
    opened.cuspid.photos[0].bake = opened.cuspid.photos[1].bake = False
    bpy.ops.cuspid.bake_textures()
    assert np.abs(pixels(colour_image()) - edited).max() > 0.02
    opened.cuspid.photos[2].bake = False
    with pytest.raises(RuntimeError, match="tick at least one"):
        bpy.ops.cuspid.bake_textures()


def test_reconstructing_again_keeps_an_artists_work(opened):
    sculpted, remeshed, lost = tooth(11), tooth(21), tooth(17)
    sculpted.name = "Hero"
    sculpted.data.vertices[0].co.z -= 0.001
    sculpted.data.materials[0] = bpy.data.materials.new("Gold")
    sculpted.modifiers.new("Theirs", "WEIGHTED_NORMAL")
    before = world(sculpted)
    remeshed.data = bpy.data.meshes.new("Their own")
    bpy.data.materials["Cuspid Gum"].node_tree.nodes["Principled BSDF"].inputs["Coat Weight"].default_value = 0.125
    painted = colour_image()
    painted.pixels[:4] = 1, 0, 1, 1
    jaw().keyframe_insert("rotation_euler", frame=5)
    bpy.context.view_layer.objects.active = sculpted
    bpy.ops.object.mode_set(mode="EDIT")
    opened.cuspid.missing = "17"

    bpy.ops.cuspid.reconstruct()

    assert tooth(11) == sculpted and sculpted.name == "Hero"
    change = world(sculpted) - before
    assert np.abs(change[0] - change[1]).max() < 0.0001
    assert sculpted.data.materials[0].name == "Gold" and "Theirs" in sculpted.modifiers
    assert (
        bpy.data.materials["Cuspid Gum"].node_tree.nodes["Principled BSDF"].inputs["Coat Weight"].default_value == 0.125
    )
    assert painted.use_fake_user and painted.pixels[:3] == (1, 0, 1) and colour_image() != painted
    assert bpy.data.objects["Cuspid Rig"].animation_data.action
    assert lost.hide_render and remeshed.hide_render and tooth(21) != remeshed
    assert len(bpy.data.collections) == 2
    assert len(bpy.data.images) == 7 + 6 + 3 + 1


def test_deleted_teeth_return_and_a_cleared_mouth_makes_another(opened, sample_result):
    with bpy.context.temp_override(selected_objects=[tooth(12)]):
        bpy.ops.object.delete()
    bpy.ops.cuspid.deform_gums()
    bpy.ops.cuspid.open_result(directory=str(sample_result))
    assert tooth(12).parent.type == "ARMATURE"
    first, opened.cuspid.mouth = opened.cuspid.mouth, None
    bpy.ops.cuspid.open_result(directory=str(sample_result))
    assert len(opened.cuspid.mouth.objects) == len(first.objects)
    assert not set(opened.cuspid.mouth.objects) & set(first.objects)


def test_a_deleted_rig_can_be_built_again(opened):
    jaw().rotation_euler.x = 0.3
    expected = world(tooth(31))
    with bpy.context.temp_override(selected_objects=[tooth(31).parent]):
        bpy.ops.object.delete()
    bpy.ops.cuspid.build_rig()
    tooth(31).parent.pose.bones["jaw"].rotation_euler.x = 0.3
    np.testing.assert_allclose(world(tooth(31)), expected, atol=1e-6)


def test_the_list_shows_each_photos_fate(scene, result, tmp_path):
    shutil.copy(result.views[0].source, tmp_path / "good é.jpg")
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "notes.txt").touch()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.cuspid.add_photos(directory="//")
    bpy.ops.cuspid.add_photos(directory=str(tmp_path), files=[{"name": "empty.jpg"}])
    bpy.ops.file.make_paths_relative()
    scene.cuspid.output, scene.cuspid.measure, scene.cuspid.photos[1].mirror = "//result", "11=9.5", "MIRRORED"
    bpy.ops.cuspid.fit()
    assert [(p.name, p.status) for p in scene.cuspid.photos] == [("empty.jpg", "REJECTED"), ("good é.jpg", "FITTED")]
    assert "the file is empty" in scene.cuspid.photos[0].reason
    assert api.read_result(tmp_path / "result").views[1].mirrored
    assert "your measurement" in scene.cuspid.mouth.cuspid.remarks


def test_a_refusal_is_shown_and_changes_nothing(scene, tmp_path):
    assert not bpy.ops.cuspid.reconstruct.poll() and not bpy.ops.cuspid.bake_textures.poll()
    Image.new("RGB", (400, 300), "tan").save(tmp_path / "wall.png")
    bpy.ops.cuspid.add_photos(directory=str(tmp_path))
    with pytest.raises(RuntimeError, match=r"wall\.png.*wide smile"):
        bpy.ops.cuspid.reconstruct()
    assert "wide smile" in scene.cuspid.error
    assert not scene.objects
    bpy.ops.cuspid.remove_photo()
    assert not scene.cuspid.photos


def test_a_job_reports_progress_and_cancels_without_a_trace(opened, addon):
    job = addon.ui.jobs.Job(opened, addon.features.photos.actions.reconstruct)
    before = set(bpy.data.images)
    while not job.fraction:
        assert not job.advance(wait=False)
        time.sleep(0.02)
    child = job._child
    assert not bpy.ops.cuspid.reconstruct.poll()
    bpy.ops.cuspid.cancel()
    assert child.returncode not in (None, 0)
    assert not job.folder.exists()
    assert set(bpy.data.images) == before
    assert bpy.ops.cuspid.reconstruct.poll()
