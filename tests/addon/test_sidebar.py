"""What the six panels draw."""

import bpy
import pytest

from cuspid.model.numbers import TEETH
from cuspid.model.treatments import KINDS
from tests.support import filmed
from tests.support.layouts import draw, panels


def main_buttons():
    return {
        label: [each.operator for each in draw(panel, "draw_header_preset").buttons]
        for label, panel in panels().items()
    }


def test_six_panels_follow_the_work_and_each_has_one_main_button_in_its_header(scene, sample_result):
    assert list(panels()) == ["Mouth", "Correct", "Design", "Footage", "Character", "Export"]
    assert main_buttons()["Mouth"] == ["cuspid.add_photos"]
    assert all(drawn.texts or drawn.buttons for drawn in map(draw, panels().values()))
    bpy.ops.cuspid.open_result(directory=str(sample_result))
    names = ["reconstruct", "show_photo", "apply_design", "add_footage", "attach", "export"]
    assert list(main_buttons().values()) == [[f"cuspid.{name}"] for name in names]
    assert all(drawn.texts or drawn.buttons for drawn in map(draw, panels().values()))


def test_every_setting_of_every_kind_has_a_field_and_nothing_else_whitens(mouth):
    assert {each.kind for each in draw(panels()["Design"]).of("add_treatment")} == KINDS.keys()
    for name, kind in KINDS.items():
        bpy.ops.cuspid.add_treatment(kind=name)
        assert {f"{name}_{setting}" for setting in kind.settings} <= set(draw(panels()["Design"]).fields)
    assert not any("shade" in draw(panel).fields for panel in panels().values())
    mouth.cuspid_delivery.shade = -0.3
    assert "shade" in draw(panels()["Character"]).fields


@pytest.mark.parametrize(
    ("notation", "label", "tip"), [("FDI", "13", "13"), ("Universal", "6", "#6"), ("Palmer", "3", "UR3")]
)
def test_the_chart_numbers_teeth_as_preferred_and_names_them_in_tooltips(addon, scene, notation, label, tip):
    with addon.blender.borrowed.borrowed([(addon.state.preferences.preferences(), "notation", notation)]):
        buttons = {each.tooth: each for each in draw(panels()["Correct"]).of("choose_tooth")}
        assert buttons.keys() >= set(TEETH) and buttons[13].text == label
        assert list(buttons)[:8] == [13, 12, 11, 21, 22, 23, 14, 24] and list(buttons)[-3:] == [31, 32, 33]
        assert bpy.types.CUSPID_OT_choose_tooth.description(None, buttons[13]) == f"Upper right canine ({tip})"


def test_lists_of_teeth_and_shape_sliders_are_in_words(mouth):
    back = ", ".join(str(fdi) for fdi in sorted(TEETH) if fdi % 10 > 3)
    mouth.cuspid.remarks = f"Inferred, as no photo shows them: {back}\nMirrored: 11, 12, 13, 21, 22, 23"
    assert "shows them: the back teeth Mirrored: 11, 12, 13, 21, 22, 23" in draw(panels()["Mouth"]).text
    assert "Longer, narrower" in draw(panels()["Design"]).texts


def test_a_clip_whose_rate_is_not_the_scenes_is_pointed_out(scene, tmp_path):
    filmed.write_movie(tmp_path / "clip.mp4", [filmed.picture(1)] * 2, 30)
    bpy.ops.cuspid.add_footage(filepath=str(tmp_path / "clip.mp4"))
    assert "30 frames a second and the scene 24" in draw(panels()["Mouth"]).text
    assert draw(panels()["Footage"]).of("choose_for_replacement")
    bpy.ops.cuspid.use_clip_rate()
    assert scene.render.fps == 30 and not draw(panels()["Mouth"]).of("use_clip_rate")
