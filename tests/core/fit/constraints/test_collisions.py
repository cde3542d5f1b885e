"""No tooth passes through another."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from cuspid.fit.constraints.collisions import part_crowns, resolve_collisions
from cuspid.geometry.mesh import triangulate
from cuspid.model import template
from cuspid.model.contact import neighbours, opposites
from cuspid.render.caster import Caster
from tests.support.drawn import (
    MEAN,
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


def test_crowns_deep_in_each_other_move_apart_and_keep_their_width():
    before = {41: MEAN[41], 31: MEAN[31] - [1.8, 0, 0]}
    after = resolve_collisions(part_crowns(before))
    assert not crosses(after[41], after[31])
    for fdi, tooth in after.items():
        assert np.ptp(tooth[template.IS_CROWN, 0]) > np.ptp(before[fdi][template.IS_CROWN, 0]) - 0.45
