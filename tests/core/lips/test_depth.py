"""Turning the relief into mm."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import griddata

from cuspid import api
from cuspid.geometry.cameras import Camera
from cuspid.geometry.transforms import apply
from cuspid.lips.depth import FaceFrame, reliefs_mm
from cuspid.lips.face_plane import plate_from_face
from cuspid.lips.reading import FACE
from cuspid.lips.surface import Arches, grid_of
from tests.support.lips import OVAL, K, on_face_plane, posed, skin, track_of


@pytest.fixture(scope="module")
def mouth(sample_result):
    return api.read_result(sample_result, textures=False).mouth


def face_frames(mouth, track, relief, bulge_mm=0.0):
    """A textured face that is the usual one but for its cheeks, each standing out by `bulge_mm` at its middle."""
    grid, texture = grid_of(track, 0, OVAL, Arches.of(mouth)), skin((400, 400))
    depth = grid.usual - bulge_mm * np.exp(-((np.abs(grid.place[..., 0]) - 32) ** 2) / 200)
    points = apply(np.linalg.inv(track.moments[0].upper), grid.rays * depth[..., None]).reshape(-1, 3)
    x, y = on_face_plane(FACE)
    for frame, moment in track.moments.items():
        seen = apply(moment.upper, points)
        place = apply(np.linalg.inv(plate_from_face(track, frame)), Camera(K, track.distortion).project(seen))
        u, v, z = np.float32(griddata(place, np.c_[points[:, ::2], seen[:, 2]], (x, y), fill_value=0)).transpose(
            2, 0, 1
        )
        grey = np.uint8(cv2.remap(texture, 2 * u + 200, 2 * v + 200, cv2.INTER_LINEAR).clip(0, 255))
        hidden = (np.hypot(x / 24, y / 7) < 1) | (z == 0)
        yield FaceFrame(frame, OVAL, grey, hidden, relief(np.where(z > 0, z, 520), x, y)), depth - grid.usual


def fixed(mouth, track, relief, bulge_mm=0.0):
    seen, true = zip(*face_frames(mouth, track, relief, bulge_mm), strict=True)
    return next(reliefs_mm(seen, track, Arches.of(mouth))), true[0]


@settings(max_examples=4)
@given(st.floats(0.1, 10), st.floats(-1, 1), st.floats(-1, 1), st.floats(-100, 100))
def test_the_fixed_relief_is_the_same_under_any_bas_relief_transform(mouth, scale, mu, nu, tau):
    track = track_of(posed())
    plain = fixed(mouth, track, lambda z, x, y: z - 500, 6)[0]
    moved = fixed(mouth, track, lambda z, x, y: scale * (z - 500) + mu * x + nu * y + tau, 6)[0]
    assert np.abs(plain).max() > 0.5 and np.abs(plain - moved)[:-1].max() < 0.1


def test_the_heads_turn_tells_how_deep_the_relief_is(mouth):
    def miss_mm(turn):
        track = track_of(*(posed(turn * i) for i in range(6)))
        found, true = fixed(mouth, track, lambda z, x, y: z - 500, 10)
        return (found - true)[2:-2].std()

    assert miss_mm(0.03) < 0.9 * miss_mm(0.0)


def test_a_relief_that_fits_nothing_known_is_not_trusted(mouth):
    found = fixed(mouth, track_of(posed()), lambda z, x, y: np.sin(x / 2) * np.sin(y / 2))[0]
    assert found.std() < 1
