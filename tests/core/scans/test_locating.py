"""Finding and numbering a scan's teeth."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from cuspid import api
from cuspid.geometry.transforms import apply
from cuspid.model.numbers import ARCH, ROWS
from cuspid.scans.locating import locate
from cuspid.scans.surface import Surface
from tests.support import casts


@settings(max_examples=6)
@given(st.integers(0, 10_000), st.sampled_from(ROWS))
def test_a_row_is_found_however_it_lies(seed, row):
    vertices, triangles, _ = casts.scan_of(row)
    location = locate(Surface(apply(casts.pose(seed), vertices), triangles), api.load_prior())
    assert location.row == row and location.tops.keys() == set(ARCH[row])
    assert np.trace((np.linalg.inv(casts.pose(seed)) @ location.surface_from_mouth)[:3, :3]) > 2.97


def test_teeth_that_are_said_to_be_missing_settle_the_numbering():
    vertices, triangles, labels = casts.scan_of("lower")
    surface = Surface(vertices, triangles[(labels[triangles] != 35).all(axis=1)])
    for gone in (34, 35):
        assert locate(surface, api.load_prior(), missing=[gone]).tops.keys() == set(ARCH["lower"]) - {gone}
