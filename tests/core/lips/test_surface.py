"""The surface of the lips and cheeks."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuspid import api
from cuspid.geometry.cameras import Camera, pixel_grid
from cuspid.geometry.transforms import apply
from cuspid.lips.face_plane import plate_from_face
from cuspid.lips.pictures import pictures
from cuspid.lips.surface import QUADS, Arches, surface
from cuspid.render.visibility import MouthCaster
from tests.support.lips import OVAL, SIZE, K, posed, shut, track_of


@pytest.fixture(scope="module")
def mouth(sample_result):
    return api.read_result(sample_result, textures=False).mouth


@settings(max_examples=12)
@given(
    st.floats(-1.3, 1.3), st.floats(-0.5, 0.5), st.floats(-3, 3), st.floats(0, 0.4), st.floats(-5, 20), st.booleans()
)
def test_the_surface_is_in_front_of_every_tooth_and_gum_whatever_its_relief(mouth, yaw, pitch, roll, jaw, mm, bent):
    track = track_of(posed(yaw, pitch, roll, jaw), k1=-0.4 * bent)
    lips = shut(apply(plate_from_face(track, 0), OVAL), mm)
    vertices = surface(track, 0, lips, Arches.of(mouth))
    depth, matte = (each[::3, ::3] for each in pictures(track, lips, vertices))
    pixels = pixel_grid(*SIZE)[::3, ::3]
    behind = MouthCaster(mouth).see(track.view(0).camera, pixels)[1] * Camera(K, track.distortion).rays(pixels)[..., 2]
    there = np.isfinite(behind)
    assert there.sum() > 300 and (matte[there] == 255).all()
    assert ((depth[there] > 400) & (depth[there] < behind[there])).all()
    assert np.abs(Camera(K, track.distortion).project(vertices[: len(OVAL)]) - lips.line).max() < 0.05
    assert QUADS.max() == len(vertices) - 1
