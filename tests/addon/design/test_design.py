"""The Design panel, in real Blender."""

import json

import bpy
import numpy as np
import pytest
import trimesh

from cuspid import api
from cuspid.model.treatments import KINDS

LONGER = api.Design([api.Treatment("reshape", "11", length=2)])


def shown(mouth):
    return {each.name for each in mouth.objects if each.type == "MESH" and each.visible_get() and not each.hide_render}


def points_mm(name):
    bpy.context.view_layer.update()
    mesh = bpy.data.objects[name].evaluated_get(bpy.context.evaluated_depsgraph_get())
    return 1000 * np.array([mesh.matrix_world @ vertex.co for vertex in mesh.data.vertices])


def extra_mm(name="11 upper right central incisor"):
    """Return how far a designed tooth reaches below the mouth's own."""
    return points_mm(f"Tooth {name}")[:, 2].min() - points_mm(f"Designed {name}")[:, 2].min()


@pytest.fixture
def designed(mouth):
    bpy.ops.cuspid.add_treatment(kind="reshape", teeth="11")
    mouth.cuspid_design.treatments[0].reshape_length = 2
    bpy.ops.cuspid.apply_design()
    return mouth


def test_every_setting_goes_through_its_field_a_file_and_a_blend(mouth, tmp_path):
    wanted = []
    for name, kind in KINDS.items():
        bpy.ops.cuspid.add_treatment(kind=name, teeth="#8-#9")
        bpy.ops.cuspid.choose_to_treat(teeth="21")
        bpy.ops.cuspid.choose_to_treat(teeth="lower")
        values = {}
        for key, each in kind.settings.items():
            other = {str: (*each.choices, "naïve")[-1 - bool(each.choices)], bool: not each.default}
            values[key] = other.get(type(each.default), type(each.default)(each.limits[0]))
            setattr(mouth.cuspid_design.chosen, f"{name}_{key}", values[key])
        wanted.append(api.Treatment(name, "11, lower", **values))
    bpy.ops.cuspid.save_design(filepath=str(tmp_path / "mine"))
    assert api.read_design(tmp_path / "mine.json") == api.Design(wanted)
    bpy.ops.cuspid.remove_treatment()
    assert mouth.cuspid_design.listed_design().to_json() == api.Design(wanted[:-1]).to_json()
    bpy.ops.cuspid.load_design(filepath=str(tmp_path / "mine.json"))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "kept.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "kept.blend"))
    assert bpy.context.scene.cuspid.mouth.cuspid_design.listed_design().to_json() == api.Design(wanted).to_json()


def test_a_design_is_shown_in_place_of_the_mouth_and_in_the_photo_and_leaves_no_trace(addon, opened, result):
    mouth = opened.cuspid.mouth
    own, blocks = shown(mouth), [len(each) for each in (bpy.data.objects, bpy.data.images, bpy.data.materials)]
    mouth.cuspid_design.fill(addon.state.design.Design.from_json(LONGER.to_json()))
    bpy.ops.cuspid.apply_design()
    expected = api.design(result, LONGER)
    assert len(shown(mouth)) == len(own) and not shown(mouth) & own
    assert np.abs(points_mm("Designed 11 upper right central incisor") - expected.mouth.teeth[11].vertices).max() < 0.02

    def picture():
        return np.asarray(addon.scene.images.decode(opened.cuspid.viewer.data.background_images[0].image), float)

    bpy.ops.cuspid.preview_design(view="front")
    view = next(each for each in result.views if each.name == "front")
    before, after = (
        np.asarray(addon.scene.cameras.undistorted(each, view.camera), float)
        for each in (result.photos["front"].pixels(), api.preview(expected, view))
    )
    changed = np.abs(after - before).max(axis=2) > 30
    assert changed.sum() > 100 and np.abs(picture() - after)[changed].mean() < 6
    bpy.ops.cuspid.show_design(shown=False)
    assert shown(mouth) == own and np.abs(picture() - before)[changed].mean() < 6
    bpy.ops.cuspid.show_design()
    bpy.ops.cuspid.show_photo()
    assert shown(mouth) == own
    bpy.ops.cuspid.leave()
    assert not shown(mouth) & own
    bpy.ops.cuspid.remove_treatment()
    assert shown(mouth) == own
    assert [len(each) for each in (bpy.data.objects, bpy.data.images, bpy.data.materials)] == blocks


def test_a_design_follows_the_mouth_and_says_when_it_cannot(opened, designed, sample_result):
    start = points_mm("Designed 11 upper right central incisor")
    opened.cuspid.sliders.overjet = 3
    assert (points_mm("Designed 11 upper right central incisor") - start)[:, 1].mean() < -1
    assert extra_mm() == pytest.approx(2, abs=0.4)
    bpy.ops.cuspid.set_missing(tooth=11)
    assert "no tooth 11" in designed.cuspid_design.fault and "Gum upper" in shown(designed)
    bpy.ops.cuspid.open_result(directory=str(sample_result))
    assert np.abs(points_mm("Designed 11 upper right central incisor") - start).max() < 0.02
    assert not designed.cuspid_design.fault and "Gum upper" not in shown(designed)


def test_undo_takes_back_an_edit_and_its_teeth(opened, designed):
    bpy.ops.ed.undo_push()
    designed.cuspid_design.chosen.reshape_length = 1
    bpy.ops.cuspid.apply_design()
    bpy.ops.ed.undo_push()
    assert extra_mm() == pytest.approx(1, abs=0.3)
    bpy.ops.ed.undo()
    assert bpy.context.scene.cuspid.mouth.cuspid_design.chosen.reshape_length == 2
    assert extra_mm() == pytest.approx(2, abs=0.4)


def test_a_refused_design_changes_nothing(designed, tmp_path):
    designed.cuspid_design.chosen.teeth = "11, 99"
    with pytest.raises(RuntimeError, match="treatment 1: 99 is not a tooth"):
        bpy.ops.cuspid.apply_design()
    (tmp_path / "bad.json").write_text('[{"kind": "veneer"}]')
    with pytest.raises(RuntimeError, match="use veneers"):
        bpy.ops.cuspid.load_design(filepath=str(tmp_path / "bad.json"))
    assert len(designed.cuspid_design.treatments) == 1 and extra_mm() > 1.5


def test_exports_have_the_designed_teeth_in_joined_rows_and_with_the_jaws_keys(designed, result, tmp_path):
    bpy.ops.cuspid.add_shape_keys()
    bpy.ops.cuspid.join_rows()
    assert shown(designed) == {"Designed upper", "Designed lower"}
    assert "jawOpen" in bpy.data.objects["Designed lower"].data.shape_keys.key_blocks
    bpy.ops.cuspid.export(filepath=str(tmp_path / "a.glb"))
    names = " ".join(trimesh.load(tmp_path / "a.glb").geometry)
    assert "Designed upper" in names and "Row" not in names
    bpy.ops.cuspid.export(filepath=str(tmp_path / "a.stl"), rows="UPPER")
    lowest = result.mouth.teeth[11].vertices[:, 2].min()
    front = (points := trimesh.load(tmp_path / "a.stl").vertices)[np.abs(points[:, 0]) < 8]
    assert front[:, 2].min() < lowest - 1.5


def test_fangs_can_be_keyed_beside_a_gold_crown(addon, mouth):
    for kind in ("gold", "fangs"):
        bpy.ops.cuspid.add_treatment(kind=kind)
    bpy.ops.cuspid.apply_design()
    assert extra_mm("13 upper right canine") > 3
    (rig := addon.state.parts.root(mouth))["Fangs"] = 0.0
    rig.update_tag()
    assert extra_mm("13 upper right canine") == pytest.approx(0, abs=0.3)


def test_the_command_leaves_a_blend_whose_design_can_be_edited(addon, scene, sample_result, result, tmp_path):
    (tmp_path / "design.json").write_text(json.dumps(LONGER.to_json()))
    options = ["--design", tmp_path / "design.json", "-o", tmp_path / "out", "--blend", tmp_path / "a.blend"]
    assert addon.command.main(list(map(str, ["design", sample_result, *options]))) == 0
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    mouth = bpy.context.scene.cuspid.mouth
    addon.state.parts.root(mouth).pose.bones["jaw"].matrix_basis.identity()
    assert np.abs(points_mm("Tooth 11 upper right central incisor") - result.mouth.teeth[11].vertices).max() < 0.02
    assert extra_mm() == pytest.approx(2, abs=0.4) and "Gum upper" not in shown(mouth)
    mouth.cuspid_design.chosen.reshape_length = 1
    bpy.ops.cuspid.apply_design()
    assert extra_mm() == pytest.approx(1, abs=0.3)
