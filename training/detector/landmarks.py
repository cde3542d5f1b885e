"""Landmarks of the training faces, by MediaPipe's face mesh. Its model is read from its wheel, which is never run."""

import subprocess
import sys
import zipfile
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from cuspid.detect.box import Box, crop
from cuspid.geometry.arrays import Array, unit
from cuspid.geometry.transforms import apply

WHEEL, MODEL = "mediapipe==0.10.14", "mediapipe/modules/face_landmark/face_landmark.tflite"
SIDE_PX = 192
MARGIN = 1.5
"""The model is shown a square this many times the size of the face."""
PASSES = 3

EYES = [33, 133], [263, 362]
FOREHEAD, NASION, SUBNASALE, CHIN = 10, 168, 2, 152
CHEEKS = 234, 454
INNER_LIPS = [78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308, 324, 318, 402, 317, 14, 87, 178, 88, 95]
LIP_LINE = [78, 81, 13, 311, 308, 402, 14, 178]


def face_mesh(pixels: Array, mouth: Array, mouth_px: float, work: Path) -> Array:
    """Return 468 points (x, y and depth, in pixels) of the upright face round a mouth of this width."""
    box, net = Box(mouth - [0, 0.6 * mouth_px], np.array([4.4 * mouth_px, 0]), 0.0), _model(work)
    for _ in range(PASSES):
        matrix = box.picture_from_crop(SIDE_PX, (SIDE_PX, SIDE_PX))
        net.setInput(cv2.dnn.blobFromImage(crop(pixels, matrix, (SIDE_PX, SIDE_PX)), 1 / 255))
        found = net.forward("conv2d_21").reshape(-1, 3)
        points = apply(matrix, found[:, :2] - 0.5)
        mesh = np.c_[points, found[:, 2] * box.span_px / SIDE_PX]
        across = points[EYES[1][0]] - points[EYES[0][0]]
        middle, side = (points.min(axis=0) + points.max(axis=0)) / 2, MARGIN * np.ptp(points, axis=0).max()
        box = Box(middle, np.array([side, 0]), float(np.arctan2(across[1], across[0])))
    return mesh


def landmarks_of(mesh: Array) -> Array:
    """Return the points of `cuspid.detect.face`, in its order."""
    return np.vstack([*(mesh[eye].mean(axis=0) for eye in EYES), mesh[[NASION, SUBNASALE, CHIN, *LIP_LINE]]])[:, :2]


def turn_of(mesh: Array) -> float:
    """Return the head's turn in radians, which is positive if it looks to the picture's right."""
    return float(np.arcsin(-unit(mesh[CHEEKS[0]] - mesh[CHEEKS[1]])[2]))


@cache
def _model(work: Path) -> cv2.dnn.Net:
    if not any(work.glob("mediapipe-*.whl")):
        options = "--no-deps", "--only-binary=:all:", "--python-version=3.11", f"--dest={work}"
        subprocess.run([sys.executable, "-m", "pip", "download", "--quiet", *options, WHEEL], check=True)
    with zipfile.ZipFile(next(work.glob("mediapipe-*.whl"))) as wheel:
        return cv2.dnn.readNetFromTFLite(np.frombuffer(wheel.read(MODEL), np.uint8))
