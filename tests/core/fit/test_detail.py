"""Chips and breaks, which the prior cannot express."""

import numpy as np
import pytest

from cuspid.detect.matte import GUM, OPEN
from cuspid.model.template import GUM_RING, RINGS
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


def test_an_outline_that_cuts_into_a_tooth_s_sides_does_not_make_it_a_mushroom():
    labels = labels_of(MEAN, camera(0, opening=8))
    rows, columns = np.nonzero(labels == 41)
    below_edge = rows > np.percentile(rows, 30)
    cut = below_edge & (np.abs(columns - columns[below_edge].mean()) > 0.13 * np.ptp(columns))
    labels[rows[cut], columns[cut]] = GUM
    waist = RINGS[GUM_RING - 8 : GUM_RING - 3]
    widths = np.ptp(fitted({"front": labels}).teeth[41][waist, 0], axis=1)
    assert (widths / np.ptp(MEAN[41][waist, 0], axis=1)).min() > 0.7
