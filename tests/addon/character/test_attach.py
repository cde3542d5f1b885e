"""Attach to Character, in real Blender."""

import bpy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mathutils import Matrix, Quaternion

from cuspid.geometry.transforms import apply, rigid, rotation
from cuspid.model.template import IS_CROWN
from tests.support.characters import (
    CORNERS,
    MOUTH,
    PIVOT,
    TEETH,
    character_creator,
    key_a_track,
    keyed_head,
    mesh,
    rigify_face,
    row,
    tooth,
    two_bones,
    world,
)


def deformation(rig, bone):
    bpy.context.view_layer.update()
    posed = rig.pose.bones[bone]
    return np.array(rig.matrix_world @ posed.matrix @ (rig.matrix_world @ posed.bone.matrix_local).inverted())


def width():
    return np.linalg.norm(world(tooth(16)).mean(axis=0) - world(tooth(26)).mean(axis=0))


def gap():
    return np.linalg.norm(world(tooth(11))[0] - world(tooth(41))[0])


@pytest.mark.parametrize(("upgraded", "prefix"), [(True, "DEF-"), (False, "")])
def test_a_generated_rigify_face_carries_the_rows_about_its_own_pivot(mouth, tmp_path, upgraded, prefix):
    rig, real = rigify_face(tmp_path, upgraded), width()
    rig.location = 0.3, 0.1, 1.5
    bpy.ops.cuspid.attach(character=rig.name)
    upper, lower = world(tooth(11)), world(tooth(41))
    lip = rig.matrix_world @ rig.data.bones["DEF-lip.T.L"].head_local
    assert 0.006 < upper[:, 1].min() - lip.y < 0.014 and abs(upper[:, 2].min() - lip.z) < 0.008
    assert width() == pytest.approx(real, rel=1e-4)

    rig.pose.bones["jaw_master"].rotation_quaternion = Quaternion((1, 0, 0), 0.3)
    pivot = np.array(rig.matrix_world @ rig.data.bones["jaw_master"].head_local)
    opened = world(tooth(41))
    assert np.linalg.norm(opened - lower, axis=1).min() > 0.015
    np.testing.assert_allclose(*(np.linalg.norm(p - pivot, axis=1) for p in (opened, lower)), atol=1e-5)
    np.testing.assert_allclose(world(tooth(11)), upper, atol=1e-5)

    rig.pose.bones["teeth.T"].location.z = 0.004
    for fdi, before, bone in ((11, upper, "teeth.T"), (41, lower, "teeth.B")):
        np.testing.assert_allclose(world(tooth(fdi)), apply(deformation(rig, prefix + bone), before), atol=1e-5)


@pytest.mark.parametrize(("scale", "metres_per_unit"), [(1, 1), (2.5, 1), (100, 0.01)])
def test_the_mouth_takes_the_place_and_size_of_old_teeth_in_a_posed_import(
    scene, sample_result, scale, metres_per_unit
):
    scene.unit_settings.scale_length = metres_per_unit
    bpy.ops.cuspid.open_result(directory=str(sample_result))
    real, rig = width(), character_creator(tilt=0.15)
    rig.matrix_world = Matrix.Rotation(2, 4, "Z") @ Matrix.Scale(scale, 4) @ rig.matrix_world
    rig.pose.bones["CC_Base_Head"].rotation_quaternion = Quaternion((1, 1, 0), 0.5)
    rig.pose.bones["CC_Base_JawRoot"].rotation_quaternion = Quaternion((1, 0, 0), 0.2)
    old = bpy.data.objects["CC_Base_Teeth"]
    order = sorted(TEETH, key=lambda fdi: fdi > 30)
    crowns = dict(zip(order, world(old).reshape(len(TEETH), -1, 3)[:, IS_CROWN], strict=True))
    bpy.ops.cuspid.attach(character="CC_Base_Body")
    assert old.hide_render and old.hide_viewport and not bpy.data.objects["CC_Base_Body"].hide_render
    for fdi in (11, 16, 26, 41):
        assert np.linalg.norm(world(tooth(fdi))[IS_CROWN].mean(axis=0) - crowns[fdi].mean(axis=0)) < 0.004 * scale
    size = scale * metres_per_unit
    assert width() / real == pytest.approx(size, rel=1e-3 if size == 1 else 0.1)
    enamel = bpy.data.materials["Cuspid Enamel"].node_tree.nodes["Principled BSDF"]
    assert enamel.inputs["Subsurface Scale"].default_value == pytest.approx(
        width() / real * 0.001 / metres_per_unit, 1e-3
    )


def test_picked_bones_and_corners_work_in_a_posed_head_and_the_rig_can_be_nudged(mouth):
    rig, real = two_bones(), width()
    rig.scale = 1.1, 1.1, 1.1
    rig.pose.bones["Skull"].rotation_quaternion = Quaternion((0, 1, 1), 0.6)
    posed = deformation(rig, "Skull") @ np.array(rig.matrix_world)
    corners = apply(posed, CORNERS)[::-1].tolist()
    bpy.ops.cuspid.attach(character=rig.name, upper_bone="Skull", lower_bone="Mandible", corners=corners)
    assert width() == pytest.approx(1.1 * real, rel=1e-3)
    for fdi in (11, 23, 41):
        at_rest = apply(np.linalg.inv(posed), world(tooth(fdi)))[IS_CROWN].mean(axis=0)
        assert np.linalg.norm(at_rest - MOUTH - TEETH[fdi][IS_CROWN].mean(axis=0) / 1000) < 0.004
    assert not mouth.cuspid_delivery.attached.cuts and "No tooth" in mouth.cuspid_delivery.attached.verdict
    before = gap()
    bpy.data.objects["Cuspid Rig"].location.y += 0.005
    assert gap() == pytest.approx(before, abs=1e-5)


def test_teeth_that_cut_the_lips_are_reported_with_the_pose(mouth):
    rig = character_creator(lips_mm=1.5)
    bpy.ops.cuspid.attach(character=rig.name)
    assert not mouth.cuspid_delivery.attached.cuts
    bpy.data.objects["Cuspid Rig"].location.y -= 0.003
    bpy.ops.cuspid.check_lips()
    cuts = mouth.cuspid_delivery.attached.cuts
    assert "11" in cuts["Closed"].teeth and "17" not in cuts["Closed"].teeth
    assert rig.pose.bones["CC_Base_JawRoot"].matrix_basis == Matrix()
    shut = gap()
    bpy.ops.cuspid.show_cut(pose="Open 16°")
    assert gap() > shut + 0.015 and tooth(11).select_get()
    assert np.linalg.norm(np.array(bpy.context.scene.cursor.location) - MOUTH) < 0.05


def test_a_chin_that_stays_behind_is_cut_only_when_the_jaw_comes_forward(mouth):
    rig = character_creator(lips_mm=1.5)
    bpy.data.objects["CC_Base_Body"].modifiers.clear()
    bpy.ops.cuspid.attach(character=rig.name)
    cuts = mouth.cuspid_delivery.attached.cuts
    assert "Closed" not in cuts and all(int(fdi) > 30 for fdi in cuts["Forward"].teeth.split(", "))


@pytest.mark.parametrize("with_teeth", [False, True])
def test_a_head_of_shape_keys_drives_the_lower_row(mouth, with_teeth):
    head = keyed_head(with_teeth)
    count = len(head.data.vertices)
    bpy.ops.cuspid.attach(character="Head", **({} if with_teeth else {"corners": CORNERS.tolist()}))
    assert (len(world(head)) < count / 10) == with_teeth
    upper, lower = world(tooth(11)), world(tooth(41))
    head.data.shape_keys.key_blocks["Jaw_Open"].value = 1
    np.testing.assert_allclose(
        world(tooth(41)), apply(rigid(np.array([0.3, 0, 0]), np.zeros(3), PIVOT), lower), atol=1e-4
    )
    head.location.x = 1
    np.testing.assert_allclose(world(tooth(11)), upper + [1, 0, 0], atol=1e-5)
    head.location.x = 0
    bpy.ops.cuspid.detach()
    assert len(world(head)) == count and not head.modifiers and gap() < 0.01


@pytest.mark.parametrize("make", [character_creator, lambda: keyed_head(True)])
def test_a_track_moves_the_characters_jaw_and_returns_on_detaching(addon, scene, mouth, sample_result, make):
    frames, root = key_a_track(addon, mouth), make()
    bpy.data.objects["Cuspid Rig"].matrix_world = Matrix.Translation((1, 2, 3)) @ Matrix.Rotation(1, 4, "Z")
    scene.frame_set(frames[-1])
    tracked, opened = world(tooth(41)), gap()
    bpy.ops.cuspid.join_rows()
    bpy.ops.cuspid.attach(character=root.name)
    bpy.ops.cuspid.open_result(directory=str(sample_result))
    scene.frame_set(frames[0])
    upper, shut = world(tooth(11)), gap()
    scene.frame_set(frames[-1])
    np.testing.assert_allclose(world(tooth(11)), upper, atol=1e-6)
    assert gap() > shut + 0.012 and gap() == pytest.approx(opened, abs=0.005)
    assert np.linalg.norm(world(bpy.data.objects["Row lower"]) - world(tooth(41))[0], axis=1).min() < 1e-5
    bpy.ops.cuspid.detach()
    scene.frame_set(frames[-1])
    np.testing.assert_allclose(world(tooth(41)), tracked, atol=1e-5)
    assert not any(each.hide_render for each in root.children)


def test_a_characters_own_animation_is_not_overwritten(addon, scene, mouth):
    frames, rig = key_a_track(addon, mouth), character_creator()
    rig.pose.bones["CC_Base_JawRoot"].keyframe_insert("rotation_quaternion", frame=frames[-1])
    bpy.ops.cuspid.attach(character=rig.name)
    scene.frame_set(frames[-1])
    assert gap() < 0.01
    bpy.ops.cuspid.key_character()
    scene.frame_set(frames[-1])
    assert gap() > 0.015


def test_attaching_twice_is_attaching_once_and_survives_saving(mouth, tmp_path):
    rig = character_creator()
    bpy.ops.cuspid.attach(character=rig.name)
    once, count = world(tooth(41)), len(bpy.data.objects)
    bpy.ops.cuspid.attach()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    np.testing.assert_allclose(world(tooth(41)), once, atol=1e-6)
    assert len(bpy.data.objects) == count
    bpy.ops.cuspid.detach()
    assert not bpy.data.objects["CC_Base_Teeth"].hide_render


def test_what_cannot_be_attached_is_refused_and_nothing_moves(mouth):
    rig, before = two_bones(), world(tooth(41))
    mesh("Statue", *row("upper"))
    bones = {"upper_bone": "Skull", "lower_bone": "Mandible"}
    for options, message in (
        ({}, "no character"),
        ({"character": "Typo"}, "no such object"),
        ({"character": "Cuspid Rig"}, "part of this mouth"),
        ({"character": "Statue", "corners": CORNERS.tolist()}, "no jawOpen"),
        ({"character": rig.name, "lower_bone": "Mandible"}, "two different bones"),
        ({"character": rig.name, "upper_bone": "Skull", "lower_bone": "Chin"}, "no bone Chin"),
        ({"character": rig.name, **bones}, "pick the mouth's corners"),
        ({"character": rig.name, **bones, "corners": [[0, 0, 0]] * 2}, "two different points"),
    ):
        with pytest.raises(RuntimeError, match=message):
            bpy.ops.cuspid.attach(**options)
    np.testing.assert_array_equal(world(tooth(41)), before)
    bpy.ops.cuspid.attach(character=rig.name, old_teeth="Statue", **bones)
    assert bpy.data.objects["Statue"].hide_render


@given(tilt=st.floats(-0.3, 0.3), size=st.floats(0.01, 100), last=st.integers(5, 7), seed=st.integers(0, 99))
def test_the_seat_on_a_copy_of_the_teeth_is_where_they_are_however_far_back_they_go(addon, tilt, size, last, seed):
    seat, rng = addon.features.character.seat, np.random.default_rng(seed)
    frame, shift = rotation(rng.normal(size=3)), rng.normal(size=3) * 100 * size
    axes = frame @ rotation(np.array([tilt, 0, 0]))
    crowns = np.vstack([points[IS_CROWN] for fdi, points in TEETH.items() if fdi < 30])
    edge = seat.incisal_edge(crowns)
    old = np.vstack([points for fdi, points in TEETH.items() if fdi < 30 and fdi % 10 <= last]) @ axes.T * size + shift
    found = seat.on_teeth(crowns - edge, old, frame)
    assert found.size == pytest.approx(size, rel=0.02)
    np.testing.assert_allclose(found.axes, axes, atol=0.02)
    assert np.linalg.norm(found.incisors - axes @ edge * size - shift) < 0.3 * size
