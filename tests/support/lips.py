"""Made-up tracks, lips and skin, for the tests of finding lips."""

import cv2
import numpy as np

from cuspid.geometry.cameras import intrinsics, look_at, pixel_grid, towards_eye
from cuspid.geometry.transforms import apply, rigid
from cuspid.lips import method
from cuspid.lips.face_plane import CENTRE_MM
from cuspid.model.footage import Moment, Track
from cuspid.model.lips import TURNS, Lips

SIZE = (320, 280)

K = intrinsics(1100, SIZE)

OVAL = np.c_[24 * np.cos(TURNS), -7 * np.sin(TURNS)]


def posed(yaw=0.0, pitch=0.0, roll=0.0, opening=0.0):
    pose = rigid([0, 0, roll], np.zeros(3)) @ look_at(CENTRE_MM + 500 * towards_eye(yaw, pitch), CENTRE_MM)
    return Moment("", pose, np.array([opening, 0, 0]), 1.0)


def track_of(*moments, k1=0.0):
    return Track("", SIZE, 24.0, K, np.array([k1, 0, 0, 0, 0]), dict(enumerate(moments)), [])


def shut(line=OVAL, relief_mm=0.0, held=False):
    png = cv2.imencode(".png", np.zeros((1, 1), np.uint8))[1].tobytes()
    return Lips(png, (0, 0), 1, line, method.FLAT + relief_mm, held)


def on_face_plane(window):
    return np.moveaxis(apply(window.face_from_crop, pixel_grid(*window.size)), -1, 0).astype(np.float32)


def skin(shape, seed=0):
    return 128 + 250 * cv2.GaussianBlur(np.random.default_rng(seed).standard_normal(shape, np.float32), (0, 0), 2.5)
