"""Recognise a frame by the picture round its mouth, whatever its grade, its codec or its file's name."""

from base64 import b64decode, b64encode

import cv2
import numpy as np

from ..detect.box import crop
from ..geometry.arrays import Array
from ..geometry.cameras import Camera, pixel_grid
from ..geometry.transforms import apply

CELLS, CELL_MM = 64, 1.25
"""A fingerprint covers the mouth, the nose and the chin, in a square of this many cells of this size."""
REACH = 5
"""A picture is searched this many cells to each side."""
INCISORS_MM = np.array([0.0, -20.0, 0.0])
EDGE_BAND = (1.0, 2.5)
"""In cells: the blurs whose difference keeps edges, and drops both grain and lighting."""
MARKED_SHARE = 0.4
"""Only the strongest edges are recorded, because noise decides the sign of the rest."""
LEAST_CORRELATION = 0.7
MOST_SHIFT_CELLS, MOST_SHIFT_PX = 0.25, 0.6
"""A picture has been reframed if it lies further off than both of these."""

LAYOUT = np.dtype([("centre", "<f4", 2), ("cell_px", "<f4"), ("signs", "u1", CELLS * CELLS // 4)])


def fingerprint_of(pixels: Array, camera: Camera) -> str:
    """Return text that records where the strongest edges round the mouth are, and which side of each is brighter."""
    incisors = apply(camera.camera_from_row["upper"], INCISORS_MM)
    record = np.zeros((), LAYOUT)
    record["centre"] = camera.project(incisors)
    record["cell_px"] = np.clip(CELL_MM * camera.K[1, 1] / incisors[2], 1, min(pixels.shape[:2]) / 16)
    edges = _edges(pixels, record)[REACH:-REACH, REACH:-REACH]
    least = np.quantile(np.abs(edges), 1 - MARKED_SHARE)
    record["signs"] = np.packbits([edges > least, edges < -least])
    return b64encode(record.tobytes()).decode()


def decode_fingerprint(fingerprint: str) -> Array:
    """Return its record of LAYOUT. Raises ValueError if it is damaged."""
    record = np.frombuffer(b64decode(fingerprint), LAYOUT).reshape(())
    if not (np.isfinite(record["centre"]).all() and 1 <= record["cell_px"] < 1000):
        raise ValueError("a fingerprint lies on its picture")
    return record


def matches(pixels: Array, fingerprint: str) -> bool | None:
    """Return whether a picture has these edges in the same place, or None if the fingerprint records no edges."""
    record = decode_fingerprint(fingerprint)
    bright, dark = np.unpackbits(record["signs"]).reshape(2, CELLS, CELLS).astype(np.float32)
    if not (bright.any() and dark.any()):
        return None
    scores = cv2.matchTemplate(_edges(pixels, record), bright - dark, cv2.TM_CCOEFF_NORMED)
    peak = scores[REACH, REACH]
    if peak < max(LEAST_CORRELATION, scores.max() - 0.05):
        return False
    before, after = scores[REACH + np.array([[-1, 0], [1, 0]]), REACH + np.array([[0, -1], [0, 1]])]
    shift_cells = np.linalg.norm((after - before) / np.maximum(2 * (2 * peak - before - after), 1e-6))
    return bool(shift_cells < max(MOST_SHIFT_CELLS, MOST_SHIFT_PX / record["cell_px"]))


def _edges(pixels: Array, record: Array) -> Array:
    """Return the edges in a record's square and REACH round it, from -1 to 1. No tone curve changes them."""
    side, cell_px = CELLS + 2 * REACH, float(record["cell_px"])
    picture_from_cells = np.diag([cell_px, cell_px, 1])
    picture_from_cells[:2, 2] = record["centre"] - cell_px * (side - 1) / 2
    places = apply(picture_from_cells, pixel_grid(side, side))
    inside = ((places >= cell_px) & (places < np.subtract(pixels.shape[1::-1], cell_px))).all(axis=2)
    grey = cv2.cvtColor(crop(pixels, picture_from_cells, (side, side)), cv2.COLOR_RGB2GRAY)
    ranks = np.where(inside, np.searchsorted(np.sort(grey[inside]), grey), 0).astype(np.float32)
    fine, coarse = (
        cv2.GaussianBlur(ranks, (0, 0), blur) / (cv2.GaussianBlur(inside.astype(np.float32), (0, 0), blur) + 1e-6)
        for blur in EDGE_BAND
    )
    edges = np.where(inside, fine - coarse, 0)
    return np.tanh(edges / (2 * np.abs(edges).mean() + 1)).astype(np.float32)
