"""Calibrated cameras."""

from dataclasses import replace

import numpy as np
import pytest

from cuspid.geometry.cameras import Camera
from cuspid.geometry.transforms import rigid
from cuspid.media.colmap import Mount
from cuspid.model import template
from tests.support.drawn import (
    camera,
    fitted,
    labels_of,
    overlap,
    person,
)

TRUE = person(3)
FRONT = (13, 12, 11, 21, 22, 23)


@pytest.mark.parametrize(("unit_mm", "size_from"), [(1000, "cameras"), (73, "prior")])
def test_calibrated_cameras_are_held_and_give_size_and_place(unit_mm, size_from):
    large = {fdi: 1.1 * vertices for fdi, vertices in TRUE.items()}
    rig_from_mouth = rigid(np.array([0.3, -0.2, 1.0]), np.array([40.0, 900, -20]))
    views, mounts = {}, {}
    for yaw, pitch in ((-40, 10), (0, -15), (40, 10)):
        through = camera(yaw, pitch, opening=4)
        K = through.K * [1, 1.01, 1] + [[0, 0, 9], [0, 0, -7], [0, 0, 0]]
        through = replace(through, K=K, distortion=np.array([-0.5, 0, 0, 0, 0]))
        camera_from_rig = through.camera_from_row["upper"] @ np.linalg.inv(rig_from_mouth)
        camera_from_rig[:3, 3] /= unit_mm
        views[str(yaw)], mounts[str(yaw)] = (
            labels_of(large, through),
            Mount(Camera(K, through.distortion), camera_from_rig, ("", 0)),
        )
    fit = fitted(views, mounts=mounts)
    assert fit.size_from == size_from
    for view in fit.views:
        pose, mount = view.camera.camera_from_row["upper"] @ np.linalg.inv(fit.rig_from_mouth), mounts[view.name]
        assert np.array_equal(view.camera.K, mount.camera.K)
        assert pose[:3, :3] == pytest.approx(mount.camera_from_rig[:3, :3], abs=1e-4)
        assert overlap(labels_of(fit.teeth, view.camera), views[view.name]) > 0.88
    if size_from == "cameras":
        for fdi in FRONT:
            found, true = (np.r_[teeth[fdi][template.IS_CROWN].mean(axis=0), 1] for teeth in (fit.teeth, large))
            assert np.linalg.norm(fit.rig_from_mouth @ found - rig_from_mouth @ true) < 0.6
