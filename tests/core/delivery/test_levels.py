"""Levels of detail have no buried roots and no cracks, and with their normal maps they shade as the mouth does."""

import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from cuspid.delivery import LEVELS
from cuspid.delivery.binding import bind
from cuspid.delivery.levels import levels_of
from cuspid.delivery.normals import level_normals
from cuspid.delivery.parts import parts_of
from cuspid.delivery.raster import fractions, inner, rasterise, triangles_at
from cuspid.geometry.surface import joined
from cuspid.geometry.transforms import apply, rigid
from cuspid.model.prior import load_prior
from cuspid.model.template import APEX
from cuspid.surface.gums import with_gums


@pytest.fixture(scope="module")
def parts():
    prior = load_prior()
    return parts_of(with_gums(prior.instance(prior.mean())))


@pytest.fixture(scope="module")
def levels(parts):
    return list(levels_of([part.surface for part in parts], [part.row for part in parts], max(LEVELS)))


def test_each_level_keeps_every_crown_within_its_budget_and_no_root(parts, levels):
    for level, wanted in zip(levels, LEVELS.values(), strict=True):
        assert len(level) == len(parts)
        assert 0.99 * wanted.triangles < sum(len(each.sources) for each in level.values()) <= wanted.triangles
        for index, part in enumerate(parts):
            if part.fdi:
                assert KDTree(level[index].surface.vertices).query(part.mesh.vertices[APEX])[0].min() > 3


def test_a_row_has_no_crack_at_any_level(parts, levels):
    for level in levels:
        row = joined([each.surface for index, each in level.items() if parts[index].row == "upper"])
        sides = trimesh.Trimesh(row.vertices, row.triangles).edges_sorted
        assert not (np.unique(sides, axis=0, return_counts=True)[1] % 2).any()


def test_a_levels_normal_map_restores_the_full_meshs_shading(parts, levels):
    teeth = [index for index, part in enumerate(parts) if part.fdi]
    full, level = rasterise(joined([parts[i].surface for i in teeth]), 512), [levels[-1][i] for i in teeth]
    relief = np.full((512, 512, 3), (160, 128, 250), np.uint8)
    light = rasterise(joined([each.surface for each in level]), 512)
    shown = light.inside & (triangles_at(np.vstack([each.exposed for each in level]), 512) >= 0)

    def shading(raster, codes):
        normals = np.einsum("kdij,ijk->dij", raster.frames, 2 * fractions(codes) - 1)[:, shown]
        return normals / np.sqrt(inner(normals, normals))

    def error_deg(codes):
        return np.degrees(np.arccos(inner(shading(light, codes), shading(full, relief)).clip(-1, 1))).mean()

    assert error_deg(level_normals(full, level, relief, 512)) < 2 < 10 < error_deg(relief)


def test_a_level_follows_a_rigid_motion_of_its_mesh_exactly(parts, levels):
    motion, full, reduced = rigid(np.array([0.3, -0.2, 0.5]), np.array([4, 5, 6])), parts[0].surface, levels[-1][0]
    followed = bind(full, reduced).follow(apply(motion, full.vertices))
    assert followed == pytest.approx(apply(motion, reduced.surface.vertices), abs=1e-4)


def test_a_mesh_with_a_hole_is_reduced_without_being_fused(parts):
    tooth, gum = parts[0].surface, parts[-2].surface
    (level,) = levels_of([tooth.only(np.arange(1, len(tooth.triangles))), gum], ["upper", "upper"], 1)
    assert level.keys() == {0, 1} and KDTree(level[0].surface.vertices).query(tooth.vertices[APEX])[0].min() < 1
