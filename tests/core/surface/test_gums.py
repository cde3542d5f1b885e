"""Gums meet every tooth at its gum line and hide every root, whatever the teeth are like."""

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import cKDTree

from cuspid.fit.constraints.collisions import resolve_collisions
from cuspid.fit.constraints.contacts import with_broad_contacts
from cuspid.fit.wisdom import unseen_wisdom_tooth
from cuspid.geometry.arrays import dot, unit
from cuspid.geometry.mesh import vertex_normals
from cuspid.geometry.transforms import apply, rigid
from cuspid.model import gum_template, template
from cuspid.model.mouth import Mouth
from cuspid.model.numbers import ARCH, ROWS, TEETH, WISDOM_TEETH, row_of
from cuspid.model.prior import load_prior
from cuspid.render.caster import Caster, join_surfaces
from cuspid.surface.gums import with_gums

RAYS = 30_000
PRIOR = load_prior()
MEAN = PRIOR.instance(PRIOR.mean())
RING = np.zeros(template.VERTEX_COUNT, int)
RING[template.APEX], RING[template.RINGS] = template.RING_COUNT, np.arange(template.RING_COUNT)[:, None]


def flaws(mouth, row):
    """Of rays from all round a row, the shares that first meet a root, and the inside or a socket floor of the gum."""
    gum, teeth = mouth.gums[row], {fdi: tooth for fdi, tooth in mouth.teeth.items() if row_of(fdi) == row}
    vertices, triangles, owner = join_surfaces([(mesh.vertices, mesh.triangles) for mesh in (gum, *teeth.values())])
    rng = np.random.default_rng(0)
    targets = vertices[rng.integers(len(vertices), size=RAYS)] + rng.normal(0, 0.3, (RAYS, 3))
    directions = unit(rng.standard_normal(targets.shape))
    hits = Caster(vertices, triangles).cast(targets - 150 * directions, directions)

    ring = np.concatenate([np.zeros(len(gum.vertices)), *[RING] * len(teeth)])
    on_root = hits.found & (hits.blend(ring[triangles][..., None])[:, 0] > template.GUM_RING + 1)
    corners = vertices[triangles[hits.triangle]]
    from_inside = dot(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), directions) > 0
    floors = gum_template.FLOORS[[ARCH[row].index(fdi) for fdi in teeth if fdi in TEETH]]
    in_socket = np.isin(triangles[hits.triangle], floors).all(axis=1)
    return on_root.mean(), (hits.found & (owner[hits.triangle] == 0) & (from_inside | in_socket)).mean()


def assert_sealed(mouth):
    for row in ROWS:
        assert max(flaws(mouth, row)) < 3e-4


def test_each_gum_is_one_closed_surface_within_the_budget():
    mouth = with_gums(MEAN)
    for gum in mouth.gums.values():
        solid = trimesh.Trimesh(gum.vertices, gum.triangles, process=False)
        assert solid.is_volume
        assert solid.euler_number == 2
        assert set(np.bincount(gum.quads.ravel())) <= {3, 4, 5}
    assert sum(len(mesh.quads) for mesh in (*mouth.teeth.values(), *mouth.gums.values())) <= 60_000


@settings(max_examples=6)
@given(st.integers(0, 10_000), st.sets(st.sampled_from(TEETH), max_size=6))
def test_no_gap_and_no_poke_through_in_crowded_mouths(seed, missing):
    teeth = PRIOR.instance(PRIOR.sample(np.random.default_rng(seed)), sorted(set(TEETH) - missing))
    assert_sealed(with_gums(resolve_collisions(teeth)))


@settings(max_examples=2)
@given(st.integers(0, 10_000), st.sets(st.sampled_from([17, 26, 37, 47]), max_size=2))
def test_the_gum_reaches_round_wisdom_teeth_and_stays_as_it_was_in_front(seed, missing):
    coefficients = PRIOR.sample(np.random.default_rng(seed))
    teeth = resolve_collisions(PRIOR.instance(coefficients, sorted(set(TEETH) - missing)))
    mouth = with_gums(teeth | {fdi: unseen_wisdom_tooth(fdi, teeth, PRIOR, coefficients) for fdi in WISDOM_TEETH})
    without = with_gums(teeth)
    for row, gum in without.gums.items():
        assert np.subtract(flaws(mouth, row), flaws(without, row)).max() < 3e-4
        assert np.abs(mouth.gums[row].vertices - gum.vertices)[gum.vertices[:, 1] < -5].max() < 0.05


@pytest.mark.parametrize(
    ("fdi", "turn_deg", "shift_mm"),
    [
        (13, (0, 0, 0), (-2.5, -2, 2.5)),
        (21, (-20, 0, 0), (0, -1, 0)),
        (32, (0, 0, 45), (0, 2, 0)),
        (46, (0, 20, 0), (0, 0, 1)),
    ],
)
def test_gums_follow_a_tooth_moved_by_hand(fdi, turn_deg, shift_mm):
    motion = rigid(np.radians(turn_deg), np.array(shift_mm), MEAN[fdi][template.IS_CROWN].mean(axis=0))
    moved = apply(motion, MEAN[fdi])
    assert_sealed(with_gums(MEAN | {fdi: moved}))
    left_behind = Mouth(with_gums(MEAN | {fdi: moved}).teeth, with_gums(MEAN).gums)
    assert max(flaws(left_behind, row_of(fdi))) > 3e-4


def test_the_margin_lies_on_the_gum_line_and_leaves_the_face_bare():
    mouth = with_gums(MEAN)
    for row, gum in mouth.gums.items():
        caster = Caster(gum.vertices, gum.triangles)
        for socket, fdi in enumerate(ARCH[row]):
            margin = gum.vertices[gum_template.COLLARS[socket, gum_template.MARGIN]]
            assert np.median(cKDTree(MEAN[fdi][template.GUM_LINE]).query(margin)[0]) < 0.3
            face = template.RINGS[4 : template.GUM_RING, np.arange(-4, 5)]
            outward = unit(vertex_normals(MEAN[fdi], template.QUADS)[face] * [1, 1, 0])
            assert not caster.cast(MEAN[fdi][face], outward).found.any()


def test_the_gum_closes_in_on_the_roots():
    gum = with_gums(MEAN).gums["lower"].vertices
    widths = np.linalg.norm(
        gum[gum_template.WALL[:, gum_template.OUTER]] - gum[gum_template.WALL[:, gum_template.INNER]], axis=2
    )
    assert np.median(widths[-3] / widths[4]) < 0.7
    assert gum[gum_template.WALL[-1, gum_template.OUTER[gum_template.LENGTH // 2]], 2] > MEAN[41][:, 2].min() - 3


def test_papillae_rise_between_neighbours():
    gum = with_gums(MEAN).gums["upper"].vertices
    for socket in range(4, 9):
        zenith = MEAN[ARCH["upper"][socket]][template.GUM_LINE, 2].max()
        assert gum[gum_template.PAPILLAE[socket], 2].min() < zenith - 3


@pytest.mark.parametrize("missing", [{12}, {16, 17}, {41, 31, 32}, set(ARCH["lower"]), set(TEETH) - {21}])
def test_the_gum_closes_over_missing_teeth(missing):
    mouth = with_gums({fdi: tooth for fdi, tooth in MEAN.items() if fdi not in missing})
    assert_sealed(mouth)
    for fdi in missing:
        gum, rootward = mouth.gums[row_of(fdi)], np.array([0, 0, 1 if row_of(fdi) == "upper" else -1])
        socket = gum_template.COLLARS[ARCH[row_of(fdi)].index(fdi), gum_template.MARGIN]
        floor = gum_template.FLOORS[ARCH[row_of(fdi)].index(fdi)]
        assert gum.vertices[floor].mean(axis=(0, 1)) @ rootward < gum.vertices[socket].mean(axis=0) @ rootward
        assert np.linalg.norm(gum.vertices[socket].mean(axis=0) - MEAN[fdi][template.GUM_LINE].mean(axis=0)) < 3


def test_papillae_leave_no_black_triangle_between_the_incisors():
    mouth = with_gums(with_broad_contacts(MEAN))
    for row, a, b in (("upper", 11, 21), ("lower", 41, 31)):
        meshes = mouth.gums[row], mouth.teeth[a], mouth.teeth[b]
        caster = Caster(*join_surfaces([(mesh.vertices, mesh.triangles) for mesh in meshes])[:2])
        contact = MEAN[a][np.argmax(np.where(template.IS_CROWN, MEAN[a][:, 0], -np.inf))]
        x, z = np.meshgrid(np.linspace(-1, 1, 101), np.linspace(contact[2], MEAN[a][template.GUM_LINE, 2].mean(), 50))
        through = ~caster.cast(np.dstack([x, np.full_like(x, -99), z]), np.array([0, 1.0, 0])).found
        assert 0.02 * through.sum(axis=1).max() < 0.15
