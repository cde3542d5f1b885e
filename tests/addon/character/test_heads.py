"""Attach in one click, on whole heads with a mouth bag."""

import bpy
import numpy as np
import pytest
from mathutils import Vector

from cuspid.geometry.transforms import apply
from tests.support import heads
from tests.support.characters import tooth, world


def edge_mm():
    teeth = [world(tooth(fdi)) * 1000 for fdi in (11, 21)]
    return np.mean([each[each[:, 2] < each[:, 2].min() + 0.5].mean(axis=0) for each in teeth], axis=0)


def stored(objects):
    """Return all that Attach may change in these objects."""
    return [
        (
            each.hide_render,
            each.modifiers.keys(),
            each.vertex_groups.keys(),
            each.data.shape_keys and each.data.shape_keys.key_blocks.keys(),
            world(each).round(6).tolist(),
        )
        for each in objects
        if each.type == "MESH"
    ]


@pytest.mark.parametrize(("teeth", "by_bones"), [(heads.ribbons, False), (heads.modelled, True)])
def test_a_head_takes_the_mouth_in_one_click_and_gives_it_back_whole(mouth, teeth, by_bones):
    root, _ = heads.build([[heads.skin(), *heads.eyes()], teeth()], by_bones)
    objects = list(bpy.context.scene.objects)
    before = stored(objects)
    heads.set_key("k1", 0.3)
    bpy.ops.cuspid.attach(character=root.name)
    heads.set_key("k1", 0)
    state = mouth.cuspid_delivery.attached
    assert mouth.cuspid_soft.tongue == (teeth == heads.modelled)
    assert np.linalg.norm(edge_mm() - heads.EDGE) < 1
    assert not state.cuts and "or in a smile" in state.verdict
    lower = world(tooth(41)) * 1000
    heads.open_jaw(root)
    np.testing.assert_allclose(world(tooth(41)) * 1000, apply(heads.OPENING, lower), atol=0.05)
    if by_bones:
        root.pose.bones["b2"].matrix_basis.identity()
    else:
        heads.set_key("k1", 0)
        heads.set_key("k3", 1)
        np.testing.assert_allclose(world(tooth(41)) * 1000, (lower + apply(heads.OPENING, lower)) / 2, atol=0.5)
        heads.set_key("k3", 0)
    bpy.ops.cuspid.detach()
    assert stored(objects) == before


def test_a_smile_that_draws_the_cheeks_through_the_teeth_is_reported_and_shown(mouth):
    root, _ = heads.build([[heads.skin()], heads.ribbons()])
    bpy.ops.cuspid.attach(character=root.name)
    for point in root.data.shape_keys.key_blocks["k2"].data:
        point.co.y += 0.022 * (point.co.x > 0.012 and point.co.z > 0.002)
    bpy.ops.cuspid.check_lips()
    cuts = mouth.cuspid_delivery.attached.cuts
    assert cuts.keys() == ["Smile", "Laugh"] and "23" in cuts["Smile"].teeth and "13" not in cuts["Smile"].teeth
    for pose, value in (("Smile", 1), ("Closed", 0)):
        bpy.ops.cuspid.show_cut(pose=pose)
        assert root.data.shape_keys.key_blocks["k2"].value == value


def test_tissue_is_drawn_under_a_receding_chin_without_counting_as_an_edit(addon, mouth, result):
    skin = heads.skin()
    skin.points[:, 1] += np.interp(skin.points[:, 2], [-20, -11], [23, 0]) * (skin.points[:, 1] < 10)
    root, _ = heads.build([[skin], heads.ribbons()[:2]])
    bpy.ops.cuspid.attach(character=root.name)
    gum = bpy.data.objects["Gum lower"]

    def outside():
        """Count the gum's vertices that have no skin in front of them."""
        return sum(not root.ray_cast(point, (0, -1, 0))[0] for point in world(gum) if point[2] < -0.005)

    assert "fitted to it" in mouth.cuspid_delivery.attached.fitting and outside() == 0
    assert not addon.scene.meshes.is_edited(mouth, result.mouth)
    gum.data.shape_keys.key_blocks["Cuspid Fit"].value = 0
    assert outside() > 20


def test_our_tongue_takes_the_place_and_the_key_of_the_characters_from_the_command(addon, mouth, tmp_path):
    root, (_, old) = heads.build([[heads.skin()], heads.ribbons()])
    old.data.shape_keys.key_blocks["k4"].name = "Tongue_Out"
    mouth.cuspid_soft.tongue = False
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "head.blend"))
    assert addon.command.main(["deliver", "--attach", root.name, "--tongue", "ours"]) == 0
    tongue = bpy.data.objects["Tongue"]
    assert old.hide_render and not tongue.hide_render
    tip = world(tongue)[:, 1].min()
    heads.set_key("Tongue_Out", 1)
    assert world(tongue)[:, 1].min() < tip - 0.015
    bpy.ops.cuspid.attach(tongue="CHARACTER")
    assert tongue.hide_render and not old.hide_render and len(world(old)) == len(heads.ribbons()[2].points)
    bpy.ops.cuspid.detach()
    assert not mouth.cuspid_soft.tongue and world(tongue)[:, 1].min() == pytest.approx(tip, abs=0.01)


@pytest.mark.parametrize(("growth", "is_low"), [([1, 0.6, 1, 1, 1], True), ([1.3, 1, 1, 1, 1], False)])
def test_a_low_bag_gets_the_palate_inside_it_and_a_wide_one_hides_the_linings_edge(mouth, growth, is_low):
    rings = heads.RINGS.copy()
    rings[:4] *= growth
    root, _ = heads.build([[heads.skin(rings)], heads.ribbons()[:2]])
    bpy.ops.cuspid.attach(character=root.name)
    part = bpy.data.objects["Gum upper" if is_low else "Lining"]

    def gap_mm():
        """Return how far ours is beyond the bag: over the tongue, or where the cheek ends."""
        points = world(part)
        if is_low:
            start, way = np.array([0, 0.02, 0]), np.array([0, 0, 1])
            ours = points[np.linalg.norm(points[:, :2] - start[:2], axis=1) < 0.003, 2].min()
        else:
            cheek = points[(np.abs(points[:, 2]) < 0.003) & (points[:, 0] > 0.02)]
            end = cheek[cheek[:, 1].argmin()]
            start, way, ours = end * [0, 1, 1], np.array([1, 0, 0]), end[0]
        return 1000 * (ours - root.ray_cast(start, way)[1] @ Vector(way))

    fitted = gap_mm()
    part.data.shape_keys.key_blocks["Cuspid Fit"].value = 0
    assert (fitted < 0 < gap_mm()) if is_low else (gap_mm() < 0 < fitted)


def test_a_head_without_teeth_shows_its_jaw_bone_by_its_chin(mouth):
    root, _ = heads.build([[heads.skin()]], by_bones=True)
    bpy.ops.cuspid.attach(character=root.name, corners=[[0.025, -0.017, -0.002], [-0.025, -0.017, -0.002]])
    state = mouth.cuspid_delivery.attached
    assert (state.upper, state.lower) == ("b1", "b2") and not state.cuts


def test_a_linked_head_is_refused_before_anything_changes(mouth, tmp_path):
    root, _ = heads.build([[heads.skin(), *heads.ribbons()]])
    bpy.data.libraries.write(path := str(tmp_path / "head.blend"), {root})
    bpy.data.objects.remove(root)
    with bpy.data.libraries.load(path, link=True) as (stored_there, loaded):
        loaded.objects = stored_there.objects
    bpy.context.scene.collection.objects.link(loaded.objects[0])
    with pytest.raises(RuntimeError, match="make it local"):
        bpy.ops.cuspid.attach(character="m0")
    assert not mouth.cuspid_delivery.attached.is_bound
