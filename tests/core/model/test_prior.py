"""The shipped templates and their statistics."""

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from cuspid.errors import InputError
from cuspid.geometry.mesh import triangulate, vertex_normals
from cuspid.model import template
from cuspid.model.contact import contacts, neighbours, opposites
from cuspid.model.hints import Hints, Measurement
from cuspid.model.numbers import TEETH, partner, place_of
from cuspid.model.prior import GUM, INDEX, MIRROR, PER_TOOTH, ROTATION, load_prior, save_prior
from cuspid.surface.gums import with_gums

PRIOR = load_prior()
MEAN = PRIOR.instance(PRIOR.mean())
WHEELER_WIDTHS_MM = {2: (8.5, 6.5, 7.5, 7, 7, 10, 9), 3: (5, 5.5, 7, 7, 7, 11, 10.5)}


def test_the_whole_mouth_is_within_its_budget_of_quads():
    mouth = with_gums(MEAN)
    assert sum(len(mesh.quads) for mesh in (*mouth.teeth.values(), *mouth.gums.values())) <= 60_000


@settings(max_examples=3)
@given(st.integers(0, 1000))
def test_a_sampled_tooth_is_one_plain_closed_surface_that_touches_its_neighbours(seed):
    teeth = PRIOR.instance(PRIOR.sample(np.random.default_rng(seed)))
    for vertices in teeth.values():
        mesh = trimesh.Trimesh(vertices, triangulate(template.QUADS), process=False)
        assert mesh.is_volume
        assert mesh.area < 1.2 * mesh.convex_hull.area
    assert np.abs([contact.gap_mm for contact in contacts(teeth, neighbours(teeth))]).max() < 0.5


def test_partners_mirror_each_other():
    for fdi in TEETH:
        assert MEAN[fdi] == pytest.approx(MEAN[partner(fdi)][template.MIRRORED] * MIRROR)


def test_widths_are_near_the_published_ones():
    for quadrant, widths in WHEELER_WIDTHS_MM.items():
        for place, width_mm in enumerate(widths, 1):
            fdi = 10 * quadrant + place
            assert np.ptp(MEAN[fdi][template.IS_CROWN] @ PRIOR.axes[INDEX[fdi], 1]) == pytest.approx(width_mm, rel=0.18)


def test_only_back_teeth_have_fissures():
    assert all((len(PRIOR.fissures[fdi]) > 0) == (place_of(fdi) > 3) for fdi in TEETH)


def test_the_mean_rows_meet_in_a_natural_bite():
    gaps = [contact.gap_mm for contact in contacts(MEAN, opposites(MEAN))]
    assert min(gaps) > -0.5
    assert np.median(gaps) < 0.6
    assert 2 < MEAN[31][:, 2].max() - MEAN[21][:, 2].min() < 3.5


def test_a_receding_gum_slides_along_the_tooth_and_leaves_its_edge():
    receded = PRIOR.mean()
    receded[:, GUM] = 1
    for fdi, tooth in PRIOR.instance(receded).items():
        moved = (tooth - MEAN[fdi])[template.GUM_LINE]
        off_surface = (moved * vertex_normals(MEAN[fdi], template.QUADS)[template.GUM_LINE]).sum(axis=1)
        assert np.linalg.norm(moved, axis=1) == pytest.approx(1, abs=0.01)
        assert np.abs(off_surface).mean() < 0.25
        assert tooth[template.TOP] == pytest.approx(MEAN[fdi][template.TOP])


@given(st.sampled_from(TEETH), st.integers(0, 1000))
def test_tooth_jacobian_matches_finite_differences(fdi, seed):
    rng = np.random.default_rng(seed)
    own, step = rng.normal(0, 0.3, PER_TOOTH), rng.normal(0, 1e-6, PER_TOOTH)
    own[ROTATION] = 0
    vertices, directions = rng.integers(template.VERTEX_COUNT, size=10), rng.normal(size=(10, 3))
    moved = ((PRIOR.tooth(fdi, own + step) - PRIOR.tooth(fdi, own))[vertices] * directions).sum(axis=1)
    assert moved == pytest.approx(PRIOR.jacobian(fdi, own, vertices, directions) @ step, abs=1e-8)


def test_a_saved_prior_reads_back_and_another_file_is_refused(tmp_path):
    save_prior(PRIOR, tmp_path / "prior.npz")
    again = load_prior(tmp_path / "prior.npz")
    assert np.array_equal(again.modes, PRIOR.modes)
    assert np.allclose(again.covariance, PRIOR.covariance, atol=1e-5)
    (tmp_path / "other.npz").write_text("no prior")
    with pytest.raises(InputError, match=r"other\.npz"):
        load_prior(tmp_path / "other.npz")


@given(st.frozensets(st.sampled_from(TEETH[1:])), st.frozensets(st.text()), st.floats(3, 80))
def test_hints_survive_json(missing, mirrored, mm):
    hints = Hints(missing, mirrored, measurement=Measurement((TEETH[0],), mm))
    assert Hints.from_json(hints.to_json()) == hints


def test_tooth_numbers_with_a_decimal_point_become_whole():
    hints = Hints.from_json({"missing": [12.0], "measurement": {"teeth": [11.0], "mm": 8}})
    assert [str(fdi) for fdi in (*hints.missing, *hints.measurement.teeth)] == ["12", "11"]


@pytest.mark.parametrize(
    "data",
    [[], {"missing": 12}, {"missing": [19]}, {"mising": [12]}, {"mirrored": "a"}, {"measurement": {"teeth": [11]}}],
)
def test_malformed_hints_are_refused(data):
    with pytest.raises(InputError):
        Hints.from_json(data)
