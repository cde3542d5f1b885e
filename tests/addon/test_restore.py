"""The Restore and Uncertainty panels, in real Blender."""

import json

import bpy
import numpy as np
import pytest

from cuspid import api


@pytest.fixture
def mouth(scene, sample_result):
    bpy.ops.cuspid.open_result(directory=str(sample_result))
    return scene.cuspid.mouth


def shown(mouth):
    meshes = [each for each in mouth.objects if each.type == "MESH"]
    assert all(each.visible_get() != each.hide_render for each in meshes)
    return {each.name for each in meshes if each.visible_get()}


def points(mesh):
    evaluated = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([vertex.co for vertex in evaluated.data.vertices])


def test_a_restoration_is_shown_in_place_of_the_mouth_and_leaves_it_alone(addon, mouth, tmp_path):
    own, tooth, record = shown(mouth), addon.parts.find(mouth, "tooth", 11), mouth.cuspid.record
    before = points(tooth)
    for fdi in (11, 22, 22):
        bpy.ops.cuspid.choose_to_restore(tooth=fdi)
    mouth.cuspid_restore.length, mouth.cuspid_restore.output = -1, str(tmp_path / "new")
    assert bpy.ops.cuspid.restore() == {"FINISHED"}
    assert shown(mouth) == {"Restored upper", "Restored lower"}
    assert "Restored 11" in mouth.cuspid_restore.remarks and "shorter" in mouth.cuspid_restore.remarks
    assert (tmp_path / "new/stl/11.stl").is_file() and bpy.data.images["front before and after.jpg"].size[0] > 1000
    maps = {
        node.image.name
        for node in bpy.data.materials["Cuspid Restored Enamel"].node_tree.nodes
        if node.type == "TEX_IMAGE"
    }
    assert "restored_teeth_colour.jpg" in maps and "teeth_colour.jpg" not in maps

    lower = bpy.data.objects["Restored lower"]
    shut = points(lower)
    addon.parts.root(mouth).pose.bones["jaw"].rotation_euler.x = 0.2
    assert points(lower)[:, 2].mean() < shut[:, 2].mean() - 0.003

    bpy.ops.cuspid.toggle_restoration()
    assert shown(mouth) == own and (points(tooth) == before).all() and mouth.cuspid.record == record
    bpy.ops.cuspid.toggle_restoration()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "kept.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "kept.blend"))
    bpy.ops.cuspid.discard_restoration()
    assert shown(bpy.context.scene.cuspid.mouth) == own and "Restored upper" not in bpy.data.objects


def test_restoring_nothing_says_what_to_do(mouth):
    with pytest.raises(RuntimeError, match="no teeth are chosen"):
        bpy.ops.cuspid.restore()


def test_the_heat_map_holds_each_vertexs_error_and_goes_when_the_mouth_changes(addon, mouth, sample_result):
    own, result = shown(mouth), api.read_result(sample_result, textures=False)
    bpy.ops.cuspid.toggle_heat_map()
    assert shown(mouth) == {"Heat upper", "Heat lower"}
    data = bpy.data.objects["Heat upper"].data
    errors = np.array([each.value for each in data.attributes["uncertainty_mm"].data])
    ramp = np.reshape(bpy.data.images["Cuspid Uncertainty"].pixels, (4, -1, 4))
    colours = np.zeros((len(errors), 4))
    for loop, uv in zip(data.loops, data.uv_layers[0].uv, strict=True):
        colours[loop.vertex_index] = ramp[int(4 * uv.vector.y), int(ramp.shape[1] * uv.vector.x)]
    expected = np.concatenate([result.heat_mm(fdi) for fdi in result.mouth.teeth if fdi < 30])
    assert np.sort(errors[: len(expected)]) == pytest.approx(np.sort(expected))
    assert colours[errors.argmax(), 0] > 0.6 > colours[errors[: len(expected)].argmin(), 0]
    bpy.ops.cuspid.toggle_heat_map()
    assert shown(mouth) == own
    bpy.ops.cuspid.toggle_heat_map()
    bpy.ops.cuspid.open_result(directory=str(sample_result))
    assert shown(mouth) == own and "Heat upper" not in bpy.data.objects


def test_sampling_replaces_the_errors_and_moves_no_tooth(addon, mouth):
    tooth = addon.parts.find(mouth, "tooth", 11)
    before, expected_mm = points(tooth), tooth["uncertainty_mm"]
    bpy.ops.cuspid.sample_posterior()
    assert json.loads(mouth.cuspid.record)["posterior"]["method"] == "metropolis-hastings"
    assert tooth["uncertainty_mm"] != expected_mm and tooth["uncertainty_mm"] == pytest.approx(expected_mm, rel=0.5)
    assert (points(tooth) == before).all()
