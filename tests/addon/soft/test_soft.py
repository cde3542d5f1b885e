"""The tongue, the lining and the saliva lines in Blender."""

import bpy
import numpy as np
import pytest

from tests.support import stored
from tests.support.characters import tooth, world


def test_the_tongue_follows_the_jaw_and_its_bones_and_the_lining_stretches(mouth):
    bones, tongue, lining = bpy.data.objects["Cuspid Rig"].pose.bones, *map(bpy.data.objects.get, ("Tongue", "Lining"))
    parts = tongue, lining, tooth(31)
    before = list(map(world, parts))
    bones["jaw"].rotation_euler.x = 0.3
    of_tongue, of_lining, of_tooth = (np.linalg.norm(world(a) - b, axis=1) for a, b in zip(parts, before, strict=True))
    assert of_tongue[before[0][:, 1].argmin()] == pytest.approx(of_tooth.mean(), rel=0.2)
    assert of_lining.min() < 1e-6 and of_lining.max() > of_tooth.mean()

    opened, tip = world(tongue), bones["jaw"].children_recursive[-1]
    tip.rotation_mode, tip.rotation_euler.x = "XYZ", 0.5
    bent = np.linalg.norm(world(tongue) - opened, axis=1)
    assert bent[before[0][:, 1].argmin()] > 0.003 and bent[before[0][:, 1].argmax()] < 1e-6


def test_tongue_out_passes_the_teeth_and_a_switch_hides_only_its_part(mouth):
    tongue = bpy.data.objects["Tongue"]
    tongue.data.shape_keys.key_blocks["tongueOut"].value = 1
    assert world(tongue)[:, 1].min() < world(tooth(11))[:, 1].min() - 0.01
    for is_on in (False, True):
        mouth.cuspid_soft.tongue = is_on
        assert (tongue.hide_render, bpy.data.objects["Lining"].hide_render) == (not is_on, False)


def test_a_released_blend_gains_them_with_textures(addon, tmp_path_factory):
    bpy.ops.wm.open_mainfile(filepath=str(stored.unpacked(tmp_path_factory.getbasetemp()) / "mouth.blend"))
    for name in ("Tongue", "Lining"):
        part = bpy.data.objects[name]
        colour = addon.blender.nodes.main_shader(part.active_material).inputs["Base Color"]
        assert not part.hide_render and colour.links[0].from_node.image.packed_file
