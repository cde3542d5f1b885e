"""Cutting teeth apart along their seams."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid.detect.numbering import number_pieces
from cuspid.detect.pieces import cut_pieces, watershed
from cuspid.detect.reader import GAP, PLACE, ROW, SEAM, SIDE, TOOTH, Reading


@given(st.floats(12, 28))
def test_neighbours_meet_on_the_seam_with_no_gap(seam_x):
    seam = np.tile(0.97 * np.exp(-(((np.arange(40) - seam_x) / 3) ** 2)), (10, 1))
    cores = np.where(seam < 0.3, np.where(np.arange(40) < seam_x, 11, 21), 0).astype(np.uint8)
    labels = watershed(cores, seam, np.ones(seam.shape, bool), steps=2)
    assert labels.all()
    assert (labels[0] == 11).sum() - 0.5 == pytest.approx(seam_x, abs=1)


def test_two_numbers_cut_a_patch_that_shows_no_seam():
    fine, coarse = np.zeros((32, 64, 8), np.float32), np.zeros((8, 16, 16), np.float32)
    fine[..., SEAM], fine[..., TOOTH], fine[8:24, 8:56, TOOTH] = -9, -9, 9
    coarse[..., GAP] = -9
    coarse[..., ROW.start] = coarse[..., PLACE.start] = coarse[:, :8, SIDE.start] = coarse[:, 8:, SIDE.start + 1] = 9
    pieces = cut_pieces(Reading(fine, coarse, np.eye(3)))[1]
    assert number_pieces(pieces, False)[0].tolist() == [11, 21]
    assert pieces.area.tolist() == [16 * 24, 16 * 24]
