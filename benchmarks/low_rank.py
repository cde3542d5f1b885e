"""The baseline for relief: non-rigid structure from motion with a low-rank Gaussian shape model, fitted by EM.

This is Torresani, Hertzmann and Bregler's model. It follows points with the same optical flow as the network gets.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.spatial.transform import Rotation

from cuspid.geometry.arrays import Array
from cuspid.lips.relief.cues import Frame, detail_of, log_shade, optical_flow

SPACING_PX = 5
STARTS = 3
"""Deformation can outweigh parallax, so each of this many leading motions is tried as the parallax."""
START_TURN = 0.05
"""This is in radians. Small rotations leave the scale of depth open, so any will do."""
CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).swapaxes(1, 2)
"""These are the derivatives of a rotation about each axis."""


@dataclass(frozen=True)
class Settings:
    """The defaults are the best that `python -m benchmarks.relief --tune` finds."""

    modes: int = 2
    rounds: int = 80
    ridge: float = 0.1
    blur_px: float = 12.0


def tracks_of(frames: Sequence[Frame]) -> Array:
    """Return points (frames, 2, n) as x and y, followed both ways from the middle frame, that are never hidden."""
    details, flow, middle = [detail_of(log_shade(grey)) for grey, _ in frames], optical_flow(), len(frames) // 2
    height, width = details[0].shape
    tracks = {middle: np.mgrid[3 : width - 3 : SPACING_PX, 3 : height - 3 : SPACING_PX].reshape(2, -1) * 1.0}
    for t in [*range(middle + 1, len(frames)), *range(middle - 1, -1, -1)]:
        last = t - 1 if t > middle else t + 1
        step = flow.calc(details[last], details[t], None).T
        tracks[t] = tracks[last] + [map_coordinates(plane, tracks[last], order=1, mode="nearest") for plane in step]
    lost = [map_coordinates(hidden.T, tracks[t], order=0, cval=1) for t, (_, hidden) in enumerate(frames)]
    return np.stack([tracks[t] for t in range(len(frames))])[..., ~np.any(lost, axis=0)]


def point_depths(tracks: Array, settings: Settings) -> Array:
    """Return depths (frames, n), of either sign."""
    points = tracks - tracks.mean(axis=2, keepdims=True)
    flat = points.mean(axis=0)
    rest = (points - points @ np.linalg.pinv(flat) @ flat).reshape(-1, flat.shape[1])
    turns, sizes, shapes = np.linalg.svd(rest, full_matrices=False)
    fits = []
    for turn, size, shape in zip(turns.T[:STARTS], sizes, shapes, strict=False):
        gain = START_TURN / turn.std()
        right, down = gain * turn.reshape(-1, 2).T
        rotations = Rotation.from_rotvec(np.column_stack([-down, right, 0 * right])).as_matrix()
        fits.append(_fitted(points, np.vstack([flat, shape * size / gain]), rotations, settings))
    return min(fits, key=lambda fit: fit[0])[1]


def _fitted(points: Array, mean: Array, rotations: Array, settings: Settings) -> tuple[float, Array]:
    """Return the negative log likelihood and the depths, by EM from this rigid shape (3, n) and these rotations."""
    (frames, _, n), k = points.shape, settings.modes
    rest = (rotations[:, :2].swapaxes(1, 2) @ (points - rotations[:, :2] @ mean)).reshape(frames, -1)
    _, sizes, modes = np.linalg.svd(rest, full_matrices=False)
    basis = np.concatenate([mean[None], (modes[:k] * sizes[:k, None] / frames**0.5).reshape(k, 3, n)])
    variance = np.mean(rest**2)
    for _ in range(settings.rounds):
        cameras = rotations[:, :2]
        seen = (cameras[:, None] @ basis).reshape(frames, k + 1, -1)
        moves, miss = seen[:, 1:], points.reshape(frames, -1) - seen[:, 0]
        spread = np.linalg.inv(np.eye(k) + moves @ moves.swapaxes(1, 2) / variance)
        amounts = np.column_stack([np.ones(frames), (spread @ moves @ miss[..., None])[..., 0] / variance])
        moments = amounts[:, :, None] * amounts[:, None] + np.pad(spread, ((0, 0), (1, 0), (1, 0)))

        normal = np.einsum("tkl,tij->kilj", moments, cameras.swapaxes(1, 2) @ cameras).reshape(3 * k + 3, -1)
        ridge = settings.ridge * frames * np.r_[0, 0, 1e-6, np.tile([0, 0, 1], k)]
        lifted = np.tensordot(amounts, cameras.swapaxes(1, 2) @ points, (0, 0)).reshape(-1, n)
        basis = np.linalg.solve(normal + np.diag(ridge), lifted).reshape(k + 1, 3, n)

        shapes, rows = np.tensordot(amounts, basis, 1), basis.reshape(-1, n)
        scatter = np.einsum("tkl,kilj->tij", moments, (rows @ rows.T).reshape(k + 1, 3, k + 1, 3))
        cross = points @ shapes.swapaxes(1, 2)
        variance = (np.sum(points**2) + np.sum(cameras * (cameras @ scatter - 2 * cross))) / points.size + 1e-9
        slopes = cameras[:, None] @ CROSS
        curvature = np.einsum("taij,tbij->tab", slopes @ scatter[:, None], slopes) + 1e-6 * np.eye(3)
        step = np.linalg.solve(curvature, np.einsum("taij,tij->ta", slopes, cross - cameras @ scatter)[..., None])
        rotations = rotations @ Rotation.from_rotvec(step[..., 0]).as_matrix()
    cost = points.size * np.log(variance) + np.sum(amounts**2) - np.linalg.slogdet(spread)[1].sum()
    return cost, (rotations[:, 2:] @ shapes)[:, 0]


def depth_video(tracks: Array, depths: Array, size: int, blur_px: float) -> Array:
    """Return the points' depths, spread smoothly over square frames."""
    frames = []
    for places, depth in zip(tracks, depths, strict=True):
        across, down = np.exp(-0.5 * np.minimum(((np.arange(size)[:, None] - places[:, None]) / blur_px) ** 2, 200))
        frames.append((down * depth) @ across.T / (down @ across.T))
    return np.stack(frames)
