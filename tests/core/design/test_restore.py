"""New teeth from a person's others, and the result that holds them."""

import hashlib
import json
from dataclasses import replace

import manifold3d
import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial import cKDTree

from cuspid import api, cli
from cuspid.design.proposal import alternatives, mismatches, propose
from cuspid.fit.constraints.collisions import TRIANGLES, resolve_collisions
from cuspid.model import template
from cuspid.model.footage import Moment, Track
from cuspid.model.numbers import TEETH, partner
from cuspid.model.prior import INDEX, SHIFT, save_prior
from cuspid.surface.gums import with_gums
from tests.support.drawn import PRIOR

MEAN = resolve_collisions(PRIOR.instance(PRIOR.mean()))


def mouth(seed):
    coefficients = PRIOR.sample(np.random.default_rng(seed))
    return PRIOR.instance(coefficients), coefficients


def apart_mm(a, b):
    return cKDTree(a[template.IS_CROWN]).query(b[template.IS_CROWN])[0]


def solid(vertices):
    return manifold3d.Manifold(manifold3d.Mesh(vertices.astype(np.float32), TRIANGLES.astype(np.uint32)))


def digests(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def result(sample_result):
    return api.read_result(sample_result, textures=False)


def quick(result, teeth=(), **options):
    return api.restore(result, teeth, **{"alternatives": 0, "texture_size": None} | options)


def test_restored_teeth_are_nearer_to_the_truth_than_mean_ones():
    errors = []
    for seed, chosen in enumerate(([11], [22, 23], [41, 42, 43, 44], [26])):
        teeth, coefficients = mouth(seed)
        new = propose(PRIOR, teeth, coefficients, TEETH, chosen).teeth()
        for fdi in chosen:
            placed = MEAN[fdi] + np.mean([teeth[other] - MEAN[other] for other in TEETH], axis=(0, 1))
            errors.append([apart_mm(rival, teeth[fdi]).mean() for rival in (new[fdi], placed)])
    restored, mean = np.mean(errors, axis=0)
    assert restored < 0.6 and restored < 0.7 * mean


@settings(max_examples=6)
@given(st.integers(0, 100), st.sets(st.sampled_from(TEETH), min_size=1, max_size=3))
def test_new_teeth_pass_through_no_other_and_ignore_what_they_were(seed, chosen):
    teeth, coefficients = mouth(seed)
    new = propose(PRIOR, teeth, coefficients, TEETH, chosen).teeth()
    assert new.keys() == chosen
    for fdi in chosen:
        others = [solid(vertices) for other, vertices in (teeth | new).items() if other != fdi]
        assert max((solid(new[fdi]) ^ other).volume() for other in others) < 0.05
    coefficients[[INDEX[fdi] for fdi in chosen]] += 1
    again = propose(PRIOR, {f: v for f, v in teeth.items() if f not in chosen}, coefficients, TEETH, chosen).teeth()
    assert all(np.allclose(again[fdi], new[fdi]) for fdi in chosen)


@pytest.mark.parametrize("opened_mm", [-2.0, 0.0, 0.6, 3.0])
def test_a_changed_gap_changes_the_width_and_keeps_the_edge_and_the_gum(opened_mm):
    coefficients = PRIOR.mean()
    behind = [INDEX[fdi] for fdi in range(13, 18)]
    coefficients[behind, SHIFT] -= opened_mm * PRIOR.axes[INDEX[12], 1]
    teeth = PRIOR.instance(coefficients)
    proposal = propose(PRIOR, teeth, coefficients, TEETH, [12])
    new = proposal.teeth()
    mismatch = mismatches(proposal, new)[12]
    assert mismatch.mirror == 22 and abs(mismatch.edge_mm) < 0.15 and abs(mismatch.gum_mm) < 0.15
    assert mismatch.width_mm + mismatch.gap_mm == pytest.approx(opened_mm, abs=0.6)
    assert solid(new[12]).min_gap(solid(teeth[11]), 5) < 0.15
    assert (solid(new[12]).min_gap(solid(teeth[13]), 5) < 0.15) == (opened_mm < 1) == (mismatch.gap_mm < 0.2)


def test_a_gap_that_has_closed_is_refused():
    coefficients = PRIOR.mean()
    coefficients[[INDEX[fdi] for fdi in (15, 16, 17)], SHIFT] += PRIOR.centres[INDEX[14]] - PRIOR.centres[INDEX[15]]
    with pytest.raises(api.InputError, match=r"tooth 14: .* no room"):
        propose(PRIOR, PRIOR.instance(coefficients), coefficients, TEETH, [14])


def test_the_mirror_tooth_counts_as_the_artist_left_it_and_only_if_it_was_seen():
    def edge_mm(teeth, trusted):
        return propose(PRIOR, teeth, PRIOR.mean(), trusted, [12]).teeth()[12][:, 2].min()

    raised, usual = MEAN | {22: MEAN[22] + [0, 0, 1.0]}, edge_mm(MEAN, TEETH)
    assert edge_mm(raised, TEETH) - usual == pytest.approx(1, abs=0.2)
    assert edge_mm(raised, set(TEETH) - {22}) == pytest.approx(usual, abs=0.15)


def test_partners_that_are_both_new_are_alike():
    teeth, coefficients = mouth(3)
    new = propose(PRIOR, teeth, coefficients, TEETH, [11, 21]).teeth()
    assert solid(new[11]).volume() == pytest.approx(solid(new[21]).volume(), rel=0.05)
    assert new[11][:, 2].min() == pytest.approx(new[21][:, 2].min(), abs=0.4)


def test_alternatives_differ_and_still_fill_the_gap():
    proposal = propose(PRIOR, MEAN, PRIOR.mean(), TEETH, [21])
    others, mixing = alternatives(proposal, 3)
    teeth = [each.teeth()[21] for each in (proposal, *others)]
    assert mixing.mixed and len(others) == 3
    for i, tooth in enumerate(teeth):
        assert all(0.1 < apart_mm(tooth, earlier).mean() < 1 for earlier in teeth[:i])
        assert max(solid(tooth).min_gap(solid(MEAN[fdi]), 5) for fdi in (11, 22)) < 0.3


def test_nothing_else_moves_and_the_gum_meets_the_new_tooth(result):
    teeth = {fdi: tooth.vertices for fdi, tooth in result.mouth.teeth.items() if fdi != 12}
    lacking = replace(result, mouth=with_gums(teeth), seen=result.seen - {12})
    restored = quick(lacking, [12])
    assert all((restored.mouth.teeth[fdi].vertices == vertices).all() for fdi, vertices in teeth.items())
    before, after = (each.mouth.gums["upper"].vertices for each in (lacking, restored))
    line = restored.mouth.teeth[12].vertices[template.GUM_LINE[np.arange(-6, 7)]]
    assert cKDTree(after).query(line)[0].mean() < 0.3 < cKDTree(before).query(line)[0].mean()
    assert (before == after)[after[:, 0] > 8].all()
    assert (lacking.mouth.gums["lower"].vertices == restored.mouth.gums["lower"].vertices).all()
    assert 12 not in restored.seen and restored.uncertainty_mm[12] > 0.2 and "Restored 12" in restored.remarks[0]


def test_width_and_length_are_in_mm(result):
    plain, changed = (
        quick(result, [21], **each).restoration.teeth[21] for each in ({}, {"width_mm": -1, "length_mm": -2})
    )
    assert changed.width_mm - plain.width_mm == pytest.approx(-1, abs=0.15)
    assert changed.edge_mm - plain.edge_mm == pytest.approx(-2, abs=0.15)
    assert changed.gum_mm == pytest.approx(plain.gum_mm, abs=0.1)


def test_whitening_changes_the_shade_alone(sample_result):
    result = api.read_result(sample_result)
    white = api.restore(result, shade=5)
    assert white.mouth is result.mouth and white.textures.gums is result.textures.gums
    gain = white.textures.teeth.colour.mean(axis=(0, 1)) - result.textures.teeth.colour.mean(axis=(0, 1))
    assert gain[2] > gain[0] + 5 and gain[0] > 3
    assert quick(white, [11]).restoration.shades[11] == 5, "a new tooth matches the whitened ones"


def test_the_other_teeth_keep_their_colour_and_the_new_ones_match_them(sample_result):
    given, front = api.read_result(sample_result), [13, 12, 11, 21, 22, 23]
    darker = replace(given.textures.teeth, colour=(given.textures.teeth.colour * 0.8).astype(np.uint8))
    given = replace(given, textures=replace(given.textures, teeth=darker))
    restored = api.restore(given, front, alternatives=0, texture_size=512)

    def colour(result, fdi):
        x, y = (result.mouth.teeth[fdi].uv.mean(axis=1) * 512).astype(int).T
        return result.textures.teeth.colour[511 - y, x].mean(axis=0)

    assert all(np.allclose(colour(restored, fdi), colour(given, fdi), atol=0.5) for fdi in (14, 41, 27))
    assert np.allclose(colour(restored, 11), colour(given, 11), atol=8)


def test_the_command_writes_previews_and_solids_and_leaves_the_original(result_copy, tmp_path, capsys):
    before, out = digests(result_copy), tmp_path / "new"
    options = ["--teeth", "11, 22", "--alternatives=1", "--pick=1", "--shade=2", "--texture-size=512", "-o", str(out)]
    assert cli.main(["restore", str(result_copy), *options]) == 0
    assert digests(result_copy) == before and "Restored 22" in capsys.readouterr().err
    record, restored = json.loads((out / "result.json").read_text())["restoration"], api.read_result(out)
    assert record["teeth"]["11"]["mirror"] == partner(11) and record["sampling"]["mixed"] and record["pick"] == 1
    assert (restored.restoration.alternatives[1][11] == restored.mouth.teeth[11].vertices).all()
    assert all(trimesh.load_mesh(out / f"stl/{name}.stl").is_volume for name in (11, 22, "upper"))
    for view in restored.fitted_views:
        assert Image.open(out / f"previews/{view.name}.jpg").size == view.size
    assert (out / "before-after/front.jpg").is_file() and (out / "alternatives.jpg").is_file() and restored.textures


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--teeth=18"], "18 is not a tooth"),
        ([], "no teeth are chosen"),
        (["--shade=2", "--width=1"], "no teeth are chosen"),
        (["--teeth=11", "--length=nan"], "length: nan is out of range"),
        (["--teeth=11", "--pick=-1"], "pick: -1 is out of range"),
        (["--teeth", ",".join(map(str, TEETH))], "no seen tooth is left"),
    ],
)
def test_bad_requests_are_refused(sample_result, tmp_path, capsys, options, words):
    assert cli.main(["restore", str(sample_result), *options, "-o", str(tmp_path / "new")]) == 2
    assert words in capsys.readouterr().err and not (tmp_path / "new").exists()


def test_the_original_is_never_the_output(result_copy, capsys):
    assert cli.main(["restore", str(result_copy), "--teeth=11", "-o", str(result_copy / "teeth" / "..")]) == 2
    assert "never changed" in capsys.readouterr().err


def test_a_track_is_kept(result, tmp_path):
    view = result.fitted_views[0]
    moments = {7: Moment("gone.mp4", view.camera.camera_from_row["upper"], np.array([0.1, 0, 0]), 0.9)}
    track = Track("gone.mp4", view.size, 24.0, view.camera.K, view.camera.distortion, moments, [])
    api.write_result(quick(replace(result, track=track, views=[view]), [31]), tmp_path)
    assert api.read_result(tmp_path).track.moments[7].jaw[0] == 0.1


def test_a_result_is_restored_with_its_own_prior(result, tmp_path):
    means = PRIOR.means.copy()
    means[[INDEX[11], INDEX[21]], :, 2] -= 1.5
    save_prior(replace(PRIOR, means=means), tmp_path / "long.npz")
    own = replace(result, prior=api.load_prior(tmp_path / "long.npz"), views=result.fitted_views[:1])
    api.write_result(own, tmp_path / "own")
    (tmp_path / "long.npz").unlink()
    usual, long = (quick(each, [11, 21]).mouth.teeth[11] for each in (result, api.read_result(tmp_path / "own")))
    assert usual.vertices[:, 2].min() - long.vertices[:, 2].min() > 0.7


def test_a_released_result_opens_whole_and_is_restored(released):
    result = api.read_result(released / "result")
    assert len(result.mouth.teeth) == 28 and result.textures and result.mattes.keys() == result.photos.keys()
    assert (result.heat_mm(11) == result.uncertainty_mm[11]).all()
    restored = quick(result, [21])
    assert (api.preview(restored, view := result.fitted_views[0]) != result.photos[view.name].pixels()).any()
