"""Veneers, straightening, gums and mending, and the designs that hold them."""

import json
from dataclasses import replace
from itertools import combinations, pairwise

import manifold3d
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial import cKDTree
from scipy.spatial.distance import pdist

from cuspid import api, cli
from cuspid.api import Design, Treatment
from cuspid.design.handles import dragged
from cuspid.design.measures import CROWN, size_of, tooth_of
from cuspid.fit.constraints.collisions import TRIANGLES, resolve_collisions
from cuspid.geometry.transforms import rotation
from cuspid.jobs.design import sketch
from cuspid.model.mouth import Mouth, tooth_mesh
from cuspid.model.treatments import KINDS, SIX, TEN
from cuspid.surface.gums import with_gums
from tests.support.drawn import PRIOR

VENEERS = Design([Treatment("veneers")])


@pytest.fixture(scope="module")
def result(sample_result):
    return api.read_result(sample_result, textures=False)


@pytest.fixture(scope="module")
def veneered(result):
    return api.design(result, VENEERS)


def teeth_after(result, *treatments):
    return api.design(result, Design(treatments)).mouth.tooth_vertices


def solid(vertices):
    return manifold3d.Manifold(manifold3d.Mesh(vertices.astype(np.float32), TRIANGLES.astype(np.uint32)))


def overlap_mm3(teeth, among):
    solids = {fdi: solid(vertices) for fdi, vertices in teeth.items()}
    shared = [solids[a] ^ solids[b] for a, b in combinations(teeth, 2) if {a, b} & set(among)]
    return max(each.volume() for each in shared)


def gap_mm(a, b):
    return cKDTree(a[CROWN]).query(b[CROWN])[0].min()


def test_veneers_close_the_samples_gap_and_leave_the_other_teeth(result, veneered):
    before, after = result.mouth.tooth_vertices, veneered.mouth.tooth_vertices
    assert gap_mm(before[11], before[21]) > 0.5
    assert all(gap_mm(after[a], after[b]) < 0.3 for a, b in pairwise(SIX))
    assert all(np.array_equal(before[fdi], after[fdi]) for fdi in before.keys() - set(SIX))
    assert np.allclose(size_of(11, after[11]), size_of(21, after[21]), atol=0.3)


@settings(max_examples=4)
@given(st.integers(0, 100), st.sampled_from([SIX, TEN]), st.sampled_from(KINDS["veneers"].settings["form"].choices))
def test_anyones_veneers_are_in_proportion_no_smaller_and_clear_of_other_teeth(result, seed, chosen, form):
    before = resolve_collisions(PRIOR.instance(PRIOR.sample(np.random.default_rng(seed))))
    after = teeth_after(replace(result, mouth=with_gums(before), views=[]), Treatment("veneers", chosen, form=form))
    for fdi in (11, 21):
        old, new = size_of(fdi, before[fdi]), size_of(fdi, after[fdi])
        assert 0.75 <= new.width_mm / new.length_mm <= 0.85
        assert (np.subtract(new, old) > -0.1).all()
    assert overlap_mm3(after, chosen) < 0.01


def test_additive_veneers_hold_the_teeth(result):
    before, after = result.mouth.tooth_vertices, teeth_after(result, Treatment("veneers", additive=True))
    for fdi in SIX:
        assert (solid(before[fdi]) - solid(after[fdi])).volume() < 0.01 * (
            solid(after[fdi]) - solid(before[fdi])
        ).volume()


def test_square_veneers_are_fuller_than_tapered_ones_and_a_form_can_be_copied(result, veneered, tmp_path):
    def fullness(vertices):
        tooth = tooth_of(11, vertices)
        return np.ptp(tooth.local[np.abs(tooth.rise - 0.35) < 0.05, 1]) / tooth.size.width_mm

    square, tapered = (api.design(result, Design([Treatment("veneers", form=f)])) for f in ("square", "tapered"))
    assert fullness(square.mouth.teeth[11].vertices) > fullness(tapered.mouth.teeth[11].vertices)
    api.write_result(replace(square, designed=None, views=[], photos={}, mattes={}), tmp_path / "model")
    copied = teeth_after(result, Treatment("veneers", like=str(tmp_path / "model")))
    assert np.abs(copied[11] - veneered.mouth.teeth[11].vertices).max() > 0.1


def test_straightening_moves_teeth_whole_into_contact_by_its_amount(result):
    before = result.mouth.tooth_vertices
    none, half, whole = (teeth_after(result, Treatment("straighten", amount=amount)) for amount in (0, 0.5, 1))
    for fdi in SIX:
        assert np.array_equal(none[fdi], before[fdi])
        assert np.abs(pdist(whole[fdi][::9]) - pdist(before[fdi][::9])).max() < 0.15
    moved = [np.mean([np.linalg.norm(each[f] - before[f], axis=1).mean() for f in SIX]) for each in (half, whole)]
    assert 0.35 < moved[0] / moved[1] < 0.65
    assert all(gap_mm(whole[a], whole[b]) < 0.35 for a, b in pairwise(SIX))
    assert overlap_mm3(whole, SIX) < 0.01


def test_straightening_turns_a_twisted_tooth_back_and_leaves_straight_ones(result):
    even = resolve_collisions(PRIOR.instance(PRIOR.mean()))
    straight = api.design(replace(result, mouth=with_gums(even), views=[]), Design([Treatment("straighten", "upper")]))
    assert all(np.array_equal(straight.mouth.teeth[fdi].vertices, even[fdi]) for fdi in even)
    assert "as straight as can be told" in straight.remarks[0]
    tooth = tooth_of(12, even[12])
    twisted = tooth.placed(tooth.centre, tooth.axes @ rotation(np.array([0, 0, 0.5])).T).vertices
    after = teeth_after(replace(result, mouth=with_gums(even | {12: twisted}), views=[]), Treatment("straighten"))
    assert tooth_of(12, after[12]).axes[0] @ tooth.axes[0] > np.cos(0.1)


@pytest.mark.parametrize("mm", [-1, 1.5])
def test_the_gum_moves_and_the_edges_stay(result, mm):
    after = api.design(result, Design([Treatment("gum", SIX, mm=mm)])).mouth
    for fdi in SIX:
        old, new = (tooth_of(fdi, mouth.teeth[fdi].vertices) for mouth in (result.mouth, after))
        assert new.size.length_mm - old.size.length_mm == pytest.approx(mm, abs=0.3)
        assert np.linalg.norm(new.edge - old.edge) < 0.05
        assert cKDTree(after.gums["upper"].vertices).query(new.zenith)[0] < 0.6


def test_levelling_evens_the_margins(result):
    crooked = api.design(result, Design([Treatment("gum", 11, mm=-1.5)]))
    crooked = replace(crooked, designed=None)
    steps = [
        abs(tooth_of(11, teeth[11]).zenith[2] - tooth_of(21, teeth[21]).zenith[2])
        for teeth in (crooked.mouth.tooth_vertices, teeth_after(crooked, Treatment("gum", level=1)))
    ]
    assert steps[0] > 1 and steps[1] < 0.3


def test_a_chip_is_mended_without_a_new_crown(result):
    whole = tooth_of(11, result.mouth.teeth[11].vertices)
    broken = whole.stretched(length_mm=-1.5).vertices
    mouth = Mouth(result.mouth.teeth | {11: tooth_mesh(11, broken)}, result.mouth.gums)
    mended = teeth_after(replace(result, mouth=mouth), Treatment("mend", 11))[11]
    heights = [tooth_of(f, v).edge[2] for f, v in ((11, broken), (11, mended), (21, mouth.teeth[21].vertices))]
    assert heights[0] > heights[1] + 0.6 and heights[1] == pytest.approx(heights[2], abs=0.3)
    assert np.abs(mended - broken)[whole.rise < 0.2].max() < 0.15


def test_each_handle_moves_its_own_setting_and_follows_it(result):
    drawn = sketch(result, VENEERS, max(result.fitted_views, key=lambda view: view.camera.frontal))
    handles = {(each.name, each.fdi): each for each in drawn.handles(VENEERS)}
    for key in [("width", 12), ("length", 11), ("gum", 21), ("midline", None), ("curve", None)]:
        design = dragged(VENEERS, handles[key], 0.8)
        moved = {(each.name, each.fdi): each for each in drawn.handles(design)}[key]
        step = handles[key].per_mm
        assert moved.value == 0.8
        assert (moved.pixel - handles[key].pixel) @ step / (step @ step) == pytest.approx(0.8, abs=0.3)
    assert dragged(VENEERS, handles["gum", 21], 99).treatments[-1]["gum"] == 3
    assert {"midline", "curve", *SIX} <= drawn.outlines(VENEERS).keys()


def test_a_design_outlives_a_slider_and_can_be_undone(result, veneered):
    edits = api.Edits.from_json({"teeth": {"16": {"size": -5}}})
    edited, plain = api.edit(veneered, edits), api.edit(result, edits)
    assert edited.designed.design == VENEERS
    assert gap_mm(*(edited.mouth.teeth[fdi].vertices for fdi in (11, 21))) < 0.3
    undone = api.design(edited, Design()).mouth.tooth_vertices
    assert all(np.array_equal(undone[fdi], vertices) for fdi, vertices in plain.mouth.tooth_vertices.items())


def test_the_previews_together_are_those_of_each_view(veneered):
    together, view = api.previews(veneered), veneered.fitted_views[-1]
    assert list(together) == [each.name for each in veneered.fitted_views]
    assert np.array_equal(together[view.name], api.preview(veneered, view))


def test_the_command_keeps_its_design_and_adds_to_it(sample_result, result, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    assert cli.main(["design", str(sample_result), "-o", str(first), "--veneers", "13-23"]) == 0
    assert cli.main(["design", str(first), "-o", str(second), "--gum", "0,5", "--no-textures"]) == 0
    kinds = [each["kind"] for each in json.loads((second / "design.json").read_text())["treatments"]]
    assert kinds == ["veneers", "gum"]
    stored = api.read_result(second)
    assert np.allclose(stored.undesigned.mouth.teeth[11].vertices, result.mouth.teeth[11].vertices, atol=1e-4)
    for view in result.fitted_views:
        photo, preview = result.photos[view.name].pixels(), np.asarray(Image.open(first / f"previews/{view.name}.jpg"))
        assert 0.002 < (np.abs(preview.astype(int) - photo).max(axis=2) > 20).mean() < 0.1
        assert {11, 21} <= set(np.unique(Image.open(first / f"labels/{view.name}.png")))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([{"kind": "veneer"}], "use veneers"),
        ([{"kind": "veneers", "lenght": 1}], "use length"),
        ([{"kind": "gum", "mm": 9}], "from -3 to 3 mm"),
        ([{"kind": "veneers", "additive": "no"}], "true or false"),
        ({"veneers": "13-23"}, "cannot read the design"),
    ],
)
def test_a_wrong_design_is_refused_by_its_cause(data, message):
    with pytest.raises(api.InputError, match=message):
        Design.from_json(data)
