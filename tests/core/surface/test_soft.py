"""The tongue, the lining and the saliva lines, on mouths of many shapes."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import cKDTree

from cuspid.geometry.arrays import unit
from cuspid.geometry.mesh import triangulate
from cuspid.geometry.transforms import apply
from cuspid.model.jaw import upper_from_lower
from cuspid.model.lining_template import SEAMS
from cuspid.model.numbers import TEETH, row_of
from cuspid.model.template import IS_CROWN
from cuspid.render.caster import Caster, join_surfaces
from cuspid.surface.finishing import multiplied
from cuspid.surface.gums import with_gums
from cuspid.surface.soft.colours import soft_colours
from cuspid.surface.soft.meshes import soft_meshes
from cuspid.surface.soft.motion import jaw_shares, tongue_shapes
from tests.support.drawn import person


def caster_of(meshes):
    vertices, quads, _ = join_surfaces([(mesh.vertices, mesh.quads) for mesh in meshes])
    return Caster(vertices, triangulate(quads))


def crowns_of(mouth, rows=("upper", "lower")):
    return np.vstack([tooth.vertices[IS_CROWN] for fdi, tooth in mouth.teeth.items() if row_of(fdi) in rows])


def enclosed(points, mesh):
    """A point is inside a closed mesh if rays to both sides of it meet the mesh, along every axis."""
    caster, ways = caster_of([mesh]), np.r_[np.eye(3), -np.eye(3)]
    return np.all([caster.cast(points, way).found for way in ways], axis=0)


@pytest.fixture(scope="module")
def soft(mouth):
    return soft_meshes(mouth)


@settings(max_examples=4)
@given(st.integers(0, 1000), st.frozensets(st.sampled_from(TEETH), max_size=8))
def test_the_tongue_fills_any_arch_clear_of_its_teeth_and_the_lining_meets_its_gums(seed, missing):
    mouth = with_gums(person(seed, missing))
    soft, crowns = soft_meshes(mouth), crowns_of(mouth)
    assert not enclosed(crowns, soft["tongue"]).any()
    assert 0.3 < cKDTree(crowns).query(soft["tongue"].vertices)[0].min() < 2
    for row, seam in SEAMS.items():
        assert cKDTree(mouth.gums[row].vertices).query(soft["lining"].vertices[seam])[0].max() < 2.5


@pytest.mark.parametrize("opening", [0, 0.35])
def test_no_background_shows_through_the_mouth(mouth, soft, opening):
    lining = soft["lining"]
    moves = apply(upper_from_lower(opening), lining.vertices) - lining.vertices
    posed = replace(lining, vertices=lining.vertices + jaw_shares("lining", lining.vertices, mouth)[:, None] * moves)
    ways = unit(np.random.default_rng(0).normal(size=(4000, 3)))
    assert caster_of([posed]).cast(np.array([0.0, 0, -5]), ways[ways[:, 1] > 0.6]).found.all()


def test_the_linings_seams_move_with_their_own_rows(mouth, soft):
    shares = jaw_shares("lining", soft["lining"].vertices, mouth)
    assert shares[SEAMS["upper"]].max() == 0 and shares[SEAMS["lower"]].min() > 0.97


def test_the_tongue_goes_out_over_the_lower_teeth(mouth, soft):
    tongue, crowns = soft["tongue"], crowns_of(mouth, ["lower"])
    out = replace(tongue, vertices=tongue.vertices + tongue_shapes(tongue.vertices, mouth)["tongueOut"])
    assert out.vertices[:, 1].min() < crowns[:, 1].min() - 15
    assert not enclosed(crowns, out).any()


def test_saliva_lies_on_the_teeth_and_gums_and_a_bare_row_has_none(mouth, soft):
    tissue = cKDTree(np.vstack([crowns_of(mouth, ["upper"]), mouth.gums["upper"].vertices]))
    assert tissue.query(soft["saliva-upper"].vertices)[0].max() < 1
    upper = replace(mouth, teeth={fdi: tooth for fdi, tooth in mouth.teeth.items() if fdi < 30})
    assert soft_meshes(upper, ["tongue", "lining"]).keys() == {"saliva-upper"}


def test_an_unseen_tongue_and_lining_take_after_dark_gums_in_part(mouth, plain):
    gums = replace(plain.gums, colour=multiplied(plain.gums.colour, np.full((4, 4, 3), 0.5)))
    usual, dark = soft_colours(mouth, plain), soft_colours(mouth, replace(plain, gums=gums))
    changes = np.r_[dark.tongue - usual.tongue, dark.lining - usual.lining]
    assert (changes < -0.1).all() and (changes > np.log(0.6)).all()
    assert dark.seams["upper"] - usual.seams["upper"] == pytest.approx(np.log(0.5), abs=0.08)
