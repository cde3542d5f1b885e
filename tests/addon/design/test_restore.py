"""The Restore panel, in real Blender."""

import bpy
import numpy as np
import pytest


def shown(mouth):
    meshes = [each for each in mouth.objects if each.type == "MESH"]
    assert all(each.visible_get() != each.hide_render for each in meshes)
    return {each.name for each in meshes if each.visible_get()}


def points(mesh):
    evaluated = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([vertex.co for vertex in evaluated.data.vertices])


def test_a_restoration_is_shown_in_place_of_the_mouth_and_leaves_it_alone(addon, mouth, tmp_path):
    own, tooth, record = shown(mouth), addon.state.parts.find(mouth, "tooth", 11), mouth.cuspid.record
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
    addon.state.parts.root(mouth).pose.bones["jaw"].rotation_euler.x = 0.2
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
