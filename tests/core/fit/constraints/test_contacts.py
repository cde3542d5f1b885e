"""Neighbours meet in broad contacts, unless a photo shows a gap between them."""

import numpy as np
import pytest
from scipy.spatial import cKDTree

from cuspid.fit.constraints.contacts import with_broad_contacts
from cuspid.geometry.arrays import dot
from cuspid.geometry.mesh import vertex_normals
from cuspid.model import template
from cuspid.model.contact import contacts
from tests.support.drawn import MEAN, camera, fitted, labels_of


def gap_mm(teeth, pair):
    return contacts(teeth, [pair])[0].gap_mm


def contact_height_mm(teeth, a, b):
    crown, normals = teeth[a][template.IS_CROWN], vertex_normals(teeth[b], template.QUADS)
    distance, nearest = cKDTree(teeth[b]).query(crown)
    touching = (distance < 0.6) & (dot(crown - teeth[b][nearest], normals[nearest]) < 0.1)
    return np.ptp(crown[touching, 2]) if touching.any() else 0


def parted(mm):
    """Return the mean teeth with this gap between the upper central incisors."""
    shift = np.array([(mm - gap_mm(MEAN, (11, 21))) / 2, 0, 0])
    return {fdi: tooth + {1: -shift, 2: shift}.get(fdi // 10, 0) for fdi, tooth in MEAN.items()}


def test_incisors_that_nearly_touch_meet_over_a_third_of_their_height():
    before = parted(0.2)
    after = with_broad_contacts(before)
    assert contact_height_mm(before, 11, 21) == 0
    assert contact_height_mm(after, 11, 21) > 3
    assert 0 < gap_mm(after, (11, 21)) < 0.05
    assert np.abs(after[11] - before[11]).max() < 0.3


@pytest.mark.parametrize(("mm", "apart"), [(0.8, []), (0.3, [(11, 21)])])
def test_a_wide_gap_or_a_seen_one_stays(mm, apart):
    assert gap_mm(with_broad_contacts(parted(mm), apart), (11, 21)) == pytest.approx(mm, abs=0.03)


def test_a_narrow_diastema_in_a_photo_is_kept():
    fit = fitted({"front": labels_of(parted(0.35), camera(0, opening=5))})
    assert gap_mm(fit.teeth, (11, 21)) > 0.15
    assert gap_mm(fit.teeth, (41, 31)) < 0.06
