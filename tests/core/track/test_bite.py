"""A tracked jaw stays within its limits."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cuspid.model.jaw import MOVEMENT_LIMITS
from cuspid.model.prior import load_prior
from cuspid.track.bite import separate_rows
from tests.support.filmed import deepest_mm


@given(st.floats(-0.1, 0.1), st.floats(-4, 10), st.floats(-12, 12))
def test_the_rows_never_pass_through_each_other(opening, protrusion, side):
    teeth = load_prior().instance(load_prior().mean())

    (jaw,) = separate_rows(np.array([[opening, protrusion, side]]), teeth)
    assert (jaw == np.clip(jaw, *MOVEMENT_LIMITS)).all()
    assert deepest_mm(teeth, jaw) < 0.2
    assert jaw[0] <= max(opening, np.radians(5))
