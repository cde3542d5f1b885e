"""Finding a mouth in heads whose names say nothing."""

import bpy
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cuspid.geometry.transforms import apply, rigid
from tests.support import heads


def find(addon, root):
    finding = addon.features.character.finding
    bpy.context.view_layer.update()
    character = addon.scene.character.survey.survey(bpy.data.collections.new("Mouth"), root)
    return finding.find_mouth(character, finding.read_character(character, None), None)


def hidden_kinds(masks, objects, groups):
    """Return the share of each kind of piece that the masks hide."""
    kinds = np.concatenate([[piece.kind] * len(piece.points) for pieces in groups for piece in pieces])
    hidden = np.concatenate([masks.get(each, np.zeros(len(each.data.vertices))) for each in objects])
    return {kind: hidden[kinds == kind].mean() for kind in set(kinds)}


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    teeth=st.sampled_from([heads.ribbons, heads.modelled]),
    is_one_mesh=st.booleans(),
    by_bones=st.booleans(),
    per_mm=st.sampled_from([0.001, 0.1, 0.02]),
    seed=st.integers(0, 99),
)
def test_rows_tongue_and_jaw_are_found_in_any_axes_and_units(addon, scene, teeth, is_one_mesh, by_bones, per_mm, seed):
    bpy.data.batch_remove(bpy.data.objects)
    frame = rigid(*np.random.default_rng(seed).normal(size=(2, 3)) * [[2], [300]])
    groups = [[heads.skin(), *heads.eyes()], teeth()]
    groups = [groups[0] + groups[1]] if is_one_mesh else groups
    root, objects = heads.build(groups, by_bones, frame, per_mm)
    character, old = find(addon, root)

    assert (character.upper, character.lower) == (("b1", "b2") if by_bones else ("", ""))
    assert character.links == ({} if by_bones else {"jawOpen": "k1", "k3": "k3"})
    assert (old.arch.axes * frame[:3, :3]).sum(axis=0).min() > 0.95
    in_mm = apply(np.linalg.inv(frame), old.upper_row / per_mm)
    assert np.linalg.norm(addon.features.character.seat.incisal_edge(in_mm) - heads.EDGE) < 0.7
    everything, dental = (hidden_kinds(masks, objects, groups) for masks in (old.everything, old.dental))
    assert everything == {kind: kind not in ("skin", "eye") for kind in everything}
    assert dental["teeth"] == 1 and not dental.get("tongue") and dental.get("gums", 0.7) == pytest.approx(0.7, abs=0.2)
    assert old.has_tongue and old.has_good_tongue == (teeth == heads.ribbons)


def test_neither_eyes_nor_a_tongue_nor_a_necklace_are_taken_for_teeth(addon, scene):
    necklace = heads.sheet("necklace", heads.horseshoe([(0, 0), (0, 5)]) * 2 - [0, 0, 90], 0)
    root, _ = heads.build([[heads.skin()], heads.eyes(), [heads.ribbons()[-1], necklace]])
    assert find(addon, root)[1] is None


def test_a_loose_mouth_bag_and_loose_objects_are_told_from_the_teeth(addon, scene):
    bag, outside = heads.skin(heads.RINGS[: heads.BAG_RINGS] * 0.999), heads.skin(heads.RINGS[heads.BAG_RINGS - 1 :])
    groups = [[outside], [bag], *([piece] for piece in heads.ribbons())]
    root, objects = heads.build(groups)
    for each in objects:
        each.parent = None
    old = find(addon, root)[1]
    assert set(old.dental) == set(objects[2:4]) and set(old.everything) == set(objects[2:])


def test_teeth_that_are_welded_to_the_bag_are_found_by_their_material(addon, scene):
    skin, (upper, lower, _) = heads.skin(), heads.ribbons()
    for row in (upper, lower):
        row.points[20] = skin.points[np.linalg.norm(skin.points[:128] - row.points[20], axis=1).argmin()]
    root, _ = heads.build([[skin, upper, lower]])
    for name in "ab":
        root.data.materials.append(bpy.data.materials.new(name))
    for polygon in root.data.polygons[len(skin.quads) :]:
        polygon.material_index = 1
    hidden = find(addon, root)[1].dental[root]
    assert not hidden[: len(skin.points)].any() and hidden[len(skin.points) :].all()


def test_mirrored_and_subdivided_teeth_are_measured_as_they_show(addon, scene):
    halves = [heads.sheet("teeth", row.points.reshape(13, 3, 3)[6:], row.jaw[0]) for row in heads.ribbons()[:2]]
    root, (_, teeth) = heads.build([[heads.skin()], halves])
    teeth.modifiers.new("a", "MIRROR")
    teeth.modifiers.new("b", "SUBSURF").levels = 2
    character, old = find(addon, root)
    shown = addon.blender.arrays.world_points(teeth.evaluated_get(bpy.context.evaluated_depsgraph_get()))
    assert character.links["jawOpen"] == "k1" and list(old.dental) == [teeth] and old.dental[teeth].all()
    assert old.upper_row[:, 1].min() == pytest.approx(shown[:, 1].min(), abs=1e-4)


def test_both_rows_in_one_piece_that_nothing_moves_are_parted_at_their_middle(addon, scene):
    wall = heads.sheet("teeth", heads.horseshoe([(0, z) for z in range(-18, 19, 3)]), 0)
    old = find(addon, heads.build([[heads.skin()], [wall]])[0])[1]
    assert old.upper_row[:, 2].min() * 1000 == pytest.approx(heads.EDGE[2], abs=1)
