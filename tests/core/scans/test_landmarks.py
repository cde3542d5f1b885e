"""Landmark discovery, and `cuspid landmarks`."""

import json

import numpy as np
import pytest
import trimesh

from cuspid import api, cli
from cuspid.geometry.transforms import apply
from cuspid.model.prior import INDEX
from cuspid.scans.landmarks import describe, shipped_landmarks
from cuspid.scans.surface import Patch
from tests.support import casts


@pytest.mark.parametrize("subdivisions", [4, 5])
def test_descriptors_give_a_balls_curvature_at_any_resolution(subdivisions):
    ball = trimesh.creation.icosphere(subdivisions, radius=5)
    described = describe(Patch(ball.vertices, ball.vertices / 5, np.ones(len(ball.vertices))), 1.5)
    assert described[:, :2] == pytest.approx(1.5 / 5, abs=0.03) and described[:, 4].min() > 0.95


def test_the_one_bump_on_a_ball_is_its_first_landmark(tmp_path):
    ball, rng = trimesh.creation.icosphere(3), np.random.default_rng(0)
    bump = np.exp(-np.sum((ball.vertices - ball.vertices[100]) ** 2, axis=1) / 0.08)
    radii = 1 + rng.uniform(0.25, 0.35, (8, 1)) * bump + rng.normal(0, 0.004, (8, len(bump)))
    np.save(tmp_path / "balls.npy", [apply(casts.pose(i), ball.vertices * r[:, None]) for i, r in enumerate(radii)])
    assert cli.main(["landmarks", str(tmp_path / "balls.npy"), "-o", str(tmp_path / "out")]) == 0
    first = json.loads((tmp_path / "out" / "discovered.json").read_text())["shapes"][0]
    assert bump[first["vertex"]] > 0.6
    for name, sign in (("saliency", 1), ("ubiquity", -1)):
        green = trimesh.load_mesh(tmp_path / "out" / f"shapes-{name}.ply", process=False).visual.vertex_colors[:, 1]
        assert sign * (int(green[100]) - np.median(green)) > 50


def test_partners_have_mirrored_landmarks():
    means = api.load_prior().means
    left, right = (means[INDEX[fdi], shipped_landmarks(fdi).vertices] for fdi in (26, 16))
    assert len(left) >= 3 and np.allclose(left * [-1, 1, 1], right)
