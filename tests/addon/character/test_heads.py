"""Attach in one click, on whole heads with a mouth bag."""

import bpy
import numpy as np
import pytest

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
    bpy.ops.cuspid.attach(character=root.name)
    state = mouth.cuspid_delivery.attached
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

    assert "drawn under" in mouth.cuspid_delivery.attached.fitting and outside() == 0
    assert not addon.scene.meshes.is_edited(mouth, result.mouth)
    gum.data.shape_keys.key_blocks["Cuspid Fit"].value = 0
    assert outside() > 20
