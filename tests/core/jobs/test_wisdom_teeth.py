"""A result that has wisdom teeth keeps them through every job."""

import json

import numpy as np
import pytest
import trimesh

from cuspid import api, cli
from cuspid.composite.materials import sample_atlas
from cuspid.jobs import SAMPLE
from cuspid.model.numbers import TEETH
from cuspid.model.template import CROWN_QUADS

FRONT = SAMPLE / "front.jpg"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wisdom") / "result"
    assert cli.main(["fit", str(FRONT), "--present", "18,LL8", "--texture-size", "512", "-o", str(folder)]) == 0
    return folder


@pytest.fixture(scope="module")
def result(folder):
    return api.read_result(folder)


def test_the_result_folder_holds_them(folder, result):
    assert result.mouth.teeth.keys() - set(TEETH) == result.hints.present == {18, 38}
    assert {"18", "38"} <= json.loads((folder / "result.json").read_text())["teeth"].keys()
    assert (folder / "teeth" / "18.ply").exists()
    assert "Tooth 38 lower left wisdom tooth" in trimesh.load(folder / "mouth.glb").graph.nodes


def test_they_have_the_colour_of_the_other_molars(result):
    crowns = (result.mouth.teeth[fdi].uv[: len(CROWN_QUADS)] for fdi in (17, 18))
    molar, wisdom = (sample_atlas(result.textures.teeth.colour, uv).mean(axis=(0, 1)) for uv in crowns)
    assert wisdom == pytest.approx(molar, abs=10)


def test_they_follow_the_whole_mouth_s_sliders_but_no_other_tooth_s(result):
    def moved_mm(edits, fdi):
        return (api.edit(result, edits).mouth.teeth[fdi].vertices - result.mouth.teeth[fdi].vertices).mean(axis=0)

    wider = api.Edits({"arch_width": 4})
    assert moved_mm(wider, 18) == pytest.approx(moved_mm(wider, 17), abs=0.8)
    assert not moved_mm(api.Edits(teeth={17: {"twist": 10}}), 18).any()


def test_restoring_another_tooth_leaves_them(result):
    restored = api.restore(result, [17], alternatives=0, texture_size=None)
    assert np.array_equal(restored.mouth.teeth[18].vertices, result.mouth.teeth[18].vertices)


def test_texturing_holds_them_and_adds_any_that_are_asked_for(result):
    again = api.texture([FRONT], result, hints=api.Hints(present=[28], missing=[38]), texture_size=None)
    assert again.mouth.teeth.keys() == again.uncertainty_mm.keys() == {*TEETH, 18, 28}
    assert np.array_equal(again.mouth.teeth[18].vertices, result.mouth.teeth[18].vertices)
