"""The sample's own teeth and cameras, against which a fit to its photos is measured."""

from pathlib import Path

import numpy as np

from cuspid.fit.constraints.collisions import resolve_collisions
from cuspid.geometry.arrays import Array, smoothstep
from cuspid.geometry.cameras import Camera, intrinsics, look_at, towards_eye
from cuspid.model.jaw import upper_from_lower
from cuspid.model.numbers import ARCH, TEETH
from cuspid.model.prior import GUM, INDEX, ROTATION, SHIFT, SIZE, load_prior

ASSETS = Path(__file__).parents[2] / "core" / "assets" / "sample"
STORED = Path(__file__).with_name("teeth.npz")
"""The teeth are stored as they were rendered, so that they outlast any change to the prior."""
STEP_MM = 0.005

SIZE_PX = (1080, 720)
FOCAL_35MM = 85
DISTANCE_MM = 205
DIRECTIONS_DEG = {"front": (2, 1), "left": (36, -3), "right": (-33, 5)}
"""Each camera is turned this far towards the person's left, and upwards."""
JAW = upper_from_lower(np.radians(2.2))


def true_teeth() -> dict[int, Array]:
    """Return the template's vertices by FDI number, in the mouth's frame with the bite closed."""
    with np.load(STORED) as stored:
        return dict(zip(TEETH, stored["teeth"] * STEP_MM, strict=True))


def store(teeth: dict[int, Array]) -> None:
    np.savez_compressed(STORED, teeth=np.rint([teeth[fdi] / STEP_MM for fdi in TEETH]).astype(np.int16))


def true_camera(name: str) -> Camera:
    yaw, pitch = np.radians(DIRECTIONS_DEG[name])
    target = np.array([3 * np.sin(yaw), -13, 0])
    heading = towards_eye(yaw, pitch)
    pose = look_at(target + DISTANCE_MM * heading, target)
    return Camera(intrinsics(FOCAL_35MM / 36 * SIZE_PX[0], SIZE_PX), np.zeros(5), {"upper": pose, "lower": pose @ JAW})


def designed_teeth() -> dict[int, Array]:
    """Return teeth with a midline gap, a turned lateral, a worn central, uneven gums and lower crowding."""
    prior = load_prior()
    own = prior.mean()
    for fdi in ARCH["upper"]:
        own[INDEX[fdi], SHIFT][0] += (0.5 if fdi > 20 else -0.5) * (1 if fdi % 10 < 4 else 0.6)
    own[[INDEX[11], INDEX[21], INDEX[22]], SIZE] = 0.02
    for fdi, shift_mm, turn_deg in (
        (11, (0, -0.2, -0.45), (0, 1, 0)),
        (21, (0.05, 0, 0.15), (0, 0, -3)),
        (22, (-0.2, -0.7, 0.1), (-4, -2, 20)),
        (12, (0.1, 0.5, 0.2), (3, 0, 0)),
        (13, (-0.3, -0.4, 0.3), (0, 0, 0)),
        (41, (0.15, -0.7, 0.3), (3, 0, 14)),
        (31, (-0.1, 0.3, 0), (0, 0, 8)),
        (32, (-0.2, 0.8, 0.2), (0, 3, -10)),
    ):
        own[INDEX[fdi], SHIFT] += shift_mm
        own[INDEX[fdi], ROTATION] = np.radians(turn_deg)
    for fdi, receded_mm in ((11, 1.0), (21, -0.1), (12, -0.2), (22, 0.3), (13, 0.6), (23, 0.2)):
        own[INDEX[fdi], GUM.start] = receded_mm
    teeth = resolve_collisions(prior.instance(own))
    x, _, z = (teeth[21] - teeth[21].min(axis=0)).T
    teeth[21][:, 2] += 0.7 * smoothstep(x, 4.5, 0) * smoothstep(z, 3.5, 0)
    return teeth
