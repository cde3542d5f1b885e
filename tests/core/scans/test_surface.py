"""A scan's working mesh."""

import numpy as np
import trimesh

from cuspid.scans.surface import weld


def test_a_fine_scan_is_thinned_without_moving():
    ball = trimesh.creation.icosphere(6, radius=5)
    surface, index = weld(ball.vertices, ball.faces)
    assert len(surface.vertices) < len(ball.vertices) / 10
    assert np.abs(np.linalg.norm(surface.vertices, axis=1) - 5).max() < 0.02
    assert np.linalg.norm(surface.vertices[index] - ball.vertices, axis=1).max() < 0.5
