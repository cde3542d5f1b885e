"""No tooth passes through another."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from cuspid.fit.constraints.collisions import resolve_collisions
from cuspid.geometry.mesh import triangulate
from cuspid.model import template
from cuspid.model.contact import neighbours, opposites
from cuspid.render.caster import Caster
from tests.support.drawn import (
    error_mm,
    person,
)


def crosses(a, b):
    """Whether any edge of one tooth passes through the other's surface."""
    start, end = a[template.QUADS], a[np.roll(template.QUADS, 1, axis=1)]
    return (Caster(b, triangulate(template.QUADS)).cast(start, end - start).distance < 1).any()


def test_no_fitted_tooth_passes_through_another(fit):
    for a, b in neighbours(fit.teeth) + opposites(fit.teeth):
        assert not crosses(fit.teeth[a], fit.teeth[b]), (a, b)


@settings(max_examples=4)
@given(st.integers(0, 1000))
def test_clearing_parts_crowded_crowns_and_roots(seed):
    before = person(seed)
    after = resolve_collisions(before)
    assert any(crosses(before[a], before[b]) for a, b in neighbours(before))
    assert not any(crosses(after[a], after[b]) or crosses(after[b], after[a]) for a, b in neighbours(after))
    assert error_mm(after, before) < 0.05
