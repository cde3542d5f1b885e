"""Chips and breaks, which the prior cannot express."""

import numpy as np
import pytest

from cuspid.detect.matte import OPEN
from tests.support.drawn import (
    MEAN,
    camera,
    fitted,
    labels_of,
    person,
)

TRUE = person(3)


def test_a_chipped_corner_is_kept():
    chipped = MEAN[11].copy()
    corner = chipped[np.argmax(chipped @ [1, 0, -1])]
    chipped[:, 2] += 1.6 * np.exp(-np.sum((chipped - corner) ** 2, axis=1) / 9)
    labels = labels_of(MEAN | {11: chipped}, camera(0, opening=4))
    lost = (labels_of(MEAN, camera(0, opening=4)) == 11) & (labels != 11)
    fit = fitted({"front": labels})
    assert lost.sum() > 50
    assert (labels_of(fit.teeth, fit.views[0].camera)[lost] == 11).mean() < 0.25


def test_a_tooth_broken_to_a_stump_is_not_made_whole():
    labels = labels_of(TRUE, camera(0, opening=8))
    rows = np.flatnonzero((labels == 21).any(axis=1))
    labels[rows[len(rows) // 3] :][labels[rows[len(rows) // 3] :] == 21] = OPEN
    fit = fitted({"front": labels})
    drawn = labels_of(fit.teeth, fit.views[0].camera)
    for fdi in (11, 21):
        assert np.sum(drawn == fdi) == pytest.approx(np.sum(labels == fdi), rel=0.25)
