"""An STL is one closed skin in mm, as a slicer reads it."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from cuspid.errors import InputError
from cuspid.model.mouth import Mouth
from cuspid.model.numbers import ROWS, TEETH, row_of
from cuspid.model.prior import load_prior
from cuspid.stl import write_stl
from cuspid.surface.gums import with_gums

PRIOR = load_prior()
MEAN = PRIOR.instance(PRIOR.mean())


@settings(max_examples=5)
@given(st.integers(0, 1000), st.sets(st.sampled_from(TEETH), max_size=6), st.sampled_from(ROWS))
def test_a_crowded_row_is_one_watertight_solid_of_its_real_size(tmp_path_factory, seed, missing, row):
    rng, path = np.random.default_rng(seed), tmp_path_factory.mktemp("stl") / "row.stl"
    mouth = with_gums({fdi: tooth + rng.normal(0, 0.5, 3) for fdi, tooth in MEAN.items() if fdi not in missing})
    write_stl(path, mouth, [row])
    solid = trimesh.load_mesh(path)
    assert solid.is_volume and solid.body_count == 1
    parts = [mouth.gums[row], *(tooth for fdi, tooth in mouth.teeth.items() if row_of(fdi) == row)]
    points = np.vstack([part.vertices for part in parts])
    np.testing.assert_allclose(solid.bounds, [points.min(axis=0), points.max(axis=0)], atol=0.01)
    volumes = [trimesh.Trimesh(part.vertices, part.triangles).volume for part in parts]
    assert volumes[0] < solid.volume < 0.95 * sum(volumes)


def test_both_rows_are_watertight_in_the_bite(tmp_path):
    write_stl(tmp_path / "mouth.stl", with_gums(MEAN))
    solid = trimesh.load_mesh(tmp_path / "mouth.stl")
    assert solid.is_volume and solid.bounds[0, 2] < -15 and solid.bounds[1, 2] > 15


def test_a_mirrored_tooth_is_still_solid_and_an_empty_row_is_refused(tmp_path):
    tooth = with_gums({11: MEAN[11]}).teeth[11]
    mouth = Mouth({21: replace(tooth, vertices=tooth.vertices * [-1, 1, 1])}, {})
    write_stl(tmp_path / "tooth.stl", mouth)
    assert trimesh.load_mesh(tmp_path / "tooth.stl").is_volume
    with pytest.raises(InputError, match="no lower teeth"):
        write_stl(tmp_path / "none.stl", mouth, ["lower"])
