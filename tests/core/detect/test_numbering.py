"""Numbers from the network's chances, with no network."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid.detect.numbering import number_pieces
from cuspid.detect.pieces import Pieces
from cuspid.solve.arch import FDI_AT

WIDTH_PX = 20


def pieces_at(centres, guesses, row=0, seams=None):
    """Round pieces, of which the network gives each of `guesses` (positions from the left) a chance of 0.7."""
    centres, count = np.array(centres, float), len(guesses)
    chances = np.zeros((count, 2, 16))
    chances[:, row] = 0.15 * (np.abs(np.arange(16) - np.c_[guesses]) == 1)
    chances[np.arange(count), row, guesses] = 0.7
    gap = np.maximum(np.linalg.norm(centres[:, None] - centres, axis=2) - WIDTH_PX, 0)
    seam = np.where(gap < 2, 0.8, np.nan)
    for (a, b), chance in (seams or {}).items():
        seam[a, b] = seam[b, a] = chance
    return Pieces(np.full(count, WIDTH_PX**2), centres, np.ones(count), chances, gap, seam)


def in_line(slots):
    return [(WIDTH_PX * slot, 0) for slot in slots]


def arch(incisor_width, incisors_on_top):
    turn = np.cumsum([0, *[1] * 5, *[incisor_width] * 3, *[1] * 5]) * WIDTH_PX / 76
    turn -= turn.mean()
    return 76 * np.c_[np.sin(turn), np.cos(turn) * (-1 if incisors_on_top else 1)]


def test_a_tooth_taken_for_its_neighbour_is_put_right():
    assert number_pieces(pieces_at(in_line(range(6)), [5, 6, 7, 8, 8, 10]), False)[0].tolist() == [
        13,
        12,
        11,
        21,
        22,
        23,
    ]


def test_a_missing_tooth_leaves_its_number_out():
    pieces = pieces_at(in_line([0, 1, 2, 3, 5, 6]), [5, 6, 7, 8, 10, 11], row=1)
    assert number_pieces(pieces, False)[0].tolist() == [43, 42, 41, 31, 33, 34]


def test_a_closed_gap_may_hide_a_first_premolar():
    assert number_pieces(pieces_at(in_line(range(5)), [8, 9, 10, 12, 13]), False)[0].tolist() == [21, 22, 23, 25, 26]


def test_pieces_a_whole_tooth_apart_are_two_teeth_though_no_seam_shows():
    pieces = pieces_at(in_line([0, 1, 2, 3.3]), [11, 12, 13, 13], seams={(2, 3): 0.1})
    assert number_pieces(pieces, False)[0].tolist() == [24, 25, 26, 27]


def test_pieces_with_no_seam_between_them_are_one_tooth():
    pieces = pieces_at(in_line([0, 1, 1.8, 2.3, 3.1]), [6, 7, 8, 8, 9], seams={(2, 3): 0.05})
    assert number_pieces(pieces, False)[0].tolist() == [12, 11, 21, 21, 22]


def test_a_piece_out_of_order_gets_no_number():
    pieces = pieces_at(in_line([0, 1, 2, 3, 7]), [6, 7, 8, 9, 3])
    assert number_pieces(pieces, False)[0].tolist() == [12, 11, 21, 22, 0]


@pytest.mark.parametrize(
    ("row", "incisors_on_top", "leftmost"), [(0, True, 17), (0, False, 27), (1, False, 47), (1, True, 37)]
)
def test_an_arch_has_the_same_sides_either_way_up(row, incisors_on_top, leftmost):
    numbers = number_pieces(pieces_at(arch(0.82, incisors_on_top), list(range(1, 15)), row), True)[0]
    assert numbers[0] == leftmost
    assert sorted(numbers) == sorted(FDI_AT[row, 1:-1])


def test_three_whole_molars_in_a_row_end_in_a_wisdom_tooth():
    centres = arch(0.82, incisors_on_top=True)
    pieces = pieces_at([*centres, 2 * centres[-1] - centres[-2]], [*range(1, 14), 13, 14])
    chances = pieces.chances * (np.arange(16) < 15)
    chances[-2, :, 14] = 0
    assert number_pieces(replace(pieces, chances=chances), True)[0][-4:].tolist() == [25, 26, 27, 28]


def test_narrow_incisors_make_an_arch_the_lower_one():
    pieces = pieces_at(arch(0.6, incisors_on_top=False), list(range(1, 15)), row=0)
    assert number_pieces(pieces, True)[0].tolist() == FDI_AT[1, 1:-1].tolist()


@given(st.lists(st.integers(0, 15), min_size=1, max_size=16), st.randoms())
def test_numbers_never_run_backwards_along_a_row(guesses, random):
    slots = random.sample(range(20), len(guesses))
    numbers = number_pieces(pieces_at(in_line(slots), guesses), False)[0][np.argsort(slots)]
    positions = [FDI_AT[0].tolist().index(number) for number in numbers if number]
    assert positions
    assert positions == sorted(positions)


def test_a_piece_that_is_hardly_a_tooth_does_not_give_its_number_to_a_sure_one():
    pieces = pieces_at(in_line([0, 1, 1.6, 2.5, 3.5]), [4, 5, 6, 7, 8], seams={(1, 2): 0.03})
    pieces.confidence[2] = 0.65
    assert number_pieces(pieces, False)[0][[0, 1, 3, 4]].tolist() == [14, 13, 11, 21]
