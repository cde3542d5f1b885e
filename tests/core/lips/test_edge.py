"""The opening's matte and the lip line."""

from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cuspid.geometry.cameras import pixel_grid
from cuspid.geometry.transforms import apply
from cuspid.lips import edge, method, reading
from cuspid.lips.reading import MOUTH
from cuspid.model.lips import TURNS, Lips
from tests.support.lips import OVAL, on_face_plane


@given(st.floats(8, 32), st.floats(2, 18), st.floats(-5, 5))
def test_the_line_lies_on_the_openings_edge_and_is_sealed_beyond_its_corners(half_width, half_height, drop):
    x, y = on_face_plane(MOUTH)
    inside = half_height * (1 - (x / half_width) ** 2) - np.abs(y - drop)
    line = edge.lip_line(np.clip(0.5 + inside * MOUTH.px_per_mm, 0, 1))
    parted = np.abs(line[:, 0]) < half_width - 2
    true = drop - np.sign(np.sin(TURNS)) * half_height * (1 - (line[:, 0] / half_width) ** 2).clip(0)
    assert np.abs(line[:, 1] - true)[parted | (np.abs(line[:, 0]) > half_width + 1)].max() < 0.15


def test_a_doubtful_crease_and_a_nostril_are_no_opening():
    x, y = on_face_plane(MOUTH)
    nostril, mouth = np.hypot(x - 8, y + 22) < 3, np.hypot(x / 3, y) < 4
    assert not edge.cleaned(np.float32(0.45 * (np.abs(y) < 0.4) + nostril)).any()
    assert (edge.cleaned(np.float32(0.95 * mouth + nostril)) == mouth).all()


def test_in_a_fine_plate_the_edge_moves_onto_the_pictures_own():
    to_plate = np.array([[8.0, 0, 400], [0, 8, 200], [0, 0, 1]])
    x, y = np.moveaxis(apply(np.linalg.inv(to_plate), pixel_grid(800, 600)), -1, 0)
    true = np.clip(0.5 + 8 * (8 - np.hypot(x / 2, y)), 0, 1)
    still = reading._still(np.uint8([170, 90, 90] + true[..., None] * [60, 130, 110]), 0, to_plate)
    x, y = on_face_plane(MOUTH)
    rough = np.clip(0.5 + 1.2 * (8.12 - np.hypot(x / 2, y)), 0, 1)
    plain, snapped = (
        np.abs(Lips(*edge.in_plate(rough, each), 1, OVAL, method.FLAT, False).opening((800, 600)) / 255 - true).sum()
        for each in (replace(still, borrowed=True), still)
    )
    assert snapped < 0.7 * plain
