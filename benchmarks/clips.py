"""A clip of a scanned person with known motion: still, then talking, then turning with the lips shut, then smiling."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from cuspid.detect.matte import COVER
from cuspid.geometry.arrays import Array, smoothstep
from cuspid.geometry.cameras import intrinsics, look_at
from cuspid.geometry.transforms import apply, rigid
from cuspid.media import movie
from cuspid.media.photo import read_srgb
from cuspid.model.jaw import upper_from_lower
from cuspid.model.template import grid_quads
from training.synthetic.flesh import SEGMENTS, Opening
from training.synthetic.shading import GAMMA, Part, render

from .scenes import COLOURS, Sitter

SIZE, PX_PER_MM, DISTANCE_MM = (416, 544), 3.3, 600
"""A smile of 60 mm is 200 px wide."""
K = intrinsics(PX_PER_MM * DISTANCE_MM, SIZE)
STILL, TALK, SHUT, END = range(1, 17), range(17, 53), range(53, 101), range(101, 113)
FRAMES = range(1, END.stop)
SHUTTER = (-0.125, 0.125)
"""These are the middles of the two halves of a 180 degree shutter, in frames."""
GRAIN = 2.0
NECK_MM = np.array([0, 85, -30.0])


@dataclass(frozen=True)
class Take:
    """One clip's motion. The head swings in pitch, yaw and roll, taking `frames` frames per radian of each swing.

    `nose_mm` and `flatness` shape the face. The `seed` gives its freckles and the light.
    """

    turn_deg: tuple[float, float, float]
    frames: tuple[float, float, float]
    shift_mm: tuple[float, float, float]
    syllable_frames: float
    side_mm: float
    nose_mm: float
    flatness: float
    seed: int

    def head(self, time: float) -> Array:
        """Return `camera_from_upper`."""
        t = max(time - STILL.stop, 0)
        turn = np.radians(self.turn_deg) * np.sin(t / np.array(self.frames)) * smoothstep(np.array(t), 0, 6)
        target, shift = np.array([0, -20, 22.0]), np.sin(t / 9) * np.array(self.shift_mm)
        return look_at(target - [0, DISTANCE_MM, 0], target) @ rigid(turn, shift, NECK_MM)

    def opening_deg(self, time: float) -> float:
        starting = smoothstep(np.array(time), TALK.start, TALK.start + 2)
        syllable = 1 - np.cos((time - TALK.start) * 2 * np.pi / self.syllable_frames)
        return float(
            1 + starting * smoothstep(np.array(time), TALK[-1], TALK[-3]) * syllable * (2.5 + np.sin(time / 5))
        )

    def jaw(self, time: float) -> Array:
        """Return the jaw's pose, which on purpose does not quite follow Cuspid's model of it."""
        degrees = self.opening_deg(time)
        side_mm = self.side_mm * np.sin(time / 4) * (degrees - 1) / 7
        return upper_from_lower(np.radians(degrees), np.array([side_mm, -0.35 * degrees, -0.12 * degrees]))


TAKES = {
    "010": Take((5, 3, 11), (8, 13, 11), (-6, 8, 1), 6, 0, 17, 1, 3),
    "048": Take((-7, 4, -13), (12, 9, 14), (5, -5, -2), 5.2, 2, 21, 0.85, 8),
    "061": Take((6, -5, -9), (10, 15, 8), (7, 6, 2), 6.7, -1.5, 14, 1.1, 14),
}
"""The keys are scanned people. The tracker's settings were tuned on the first two, and not on the last."""


def render_clip(sitter: Sitter, take: Take, folder: Path, frames: range = FRAMES, props: Sequence[Part] = ()) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    still, rng = _exposure(sitter, take, 1, props), np.random.default_rng(0)
    for frame in frames:
        light = (
            still
            if frame in STILL
            else np.mean([_exposure(sitter, take, frame + lag, props) for lag in SHUTTER], axis=0)
        )
        pixels = 255 * light ** (1 / GAMMA) + rng.normal(0, GRAIN, (*SIZE[::-1], 1))
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / f"plate.{frame:04d}.jpg", quality=92)


def write_movie(frames: Path, path: Path, size: tuple[int, int], zoom: float, count: int) -> None:
    """Write the clip played to and fro, enlarged about the mouth."""
    pictures = [read_srgb(file) for file in sorted(frames.iterdir())]
    matrix = np.c_[zoom * np.eye(2), np.array(size) / 2 - zoom * np.array([SIZE[0] / 2, 0.58 * SIZE[1]])]
    played = islice(cycle(pictures + pictures[::-1]), count)
    movie.write_movie(
        path, (cv2.warpAffine(each, matrix, size, borderMode=cv2.BORDER_REPLICATE) for each in played), 24
    )


def parts_at(sitter: Sitter, take: Take, time: float) -> list[Part]:
    """Return the upper row, the lower, the lips, the skin, and then the rest of the inside."""
    parted = float(
        smoothstep(np.array(time), SHUT.start, SHUT.start - 2) + smoothstep(np.array(time), SHUT[-1], END.start + 1)
    )
    degrees, jaw = take.opening_deg(time), take.jaw(time)
    lips = Opening(33, -2 + 10 * parted, -1.9 - parted * (5 + 1.4 * degrees), -2 + 3 * parted, clearance=0.5)
    upper, _, flesh, *inside = sitter.face(lips, degrees, 0)
    lower = sitter.row("lower", jaw)
    flesh = replace(flesh, quads=flesh.quads[: 9 * SEGMENTS])
    return [upper, lower, flesh, _skin(take, jaw), *inside]


def _exposure(sitter: Sitter, take: Take, time: float, props: Sequence[Part]) -> Array:
    """Return linear light. One seed, and no part labelled a tooth, keep the lamps and the exposure constant."""
    parts = [replace(part, label=COVER) for part in (*parts_at(sitter, take, time), *props)]
    return (render(parts, take.head(time), K, SIZE, np.random.default_rng(take.seed))[0] / 255) ** GAMMA


def _skin(take: Take, upper_from_jaw: Array) -> Part:
    """Return a freckled face with a nose, brows and a chin, which follows the jaw only in part."""
    x, z = np.meshgrid(np.arange(-72.0, 73), np.arange(-62.0, 125))

    def bump(at_x: float, at_z: float, width: float, height: float) -> Array:
        return np.exp(-(((np.abs(x) - at_x) / width) ** 2) - ((z - at_z) / height) ** 2)

    y = -31 + x**2 / np.interp(z, [0, 60], [48, 105 * take.flatness]) + 0.12 * np.maximum(z - 20, 0)
    y += (
        7 * bump(30, 66, 15, 9) - take.nose_mm * bump(0, 40, 11, 11) - 8 * bump(0, 58, 7, 14) - 4 * bump(0, -40, 18, 10)
    )
    dark = 1.2 * bump(30, 66, 11, 3) + 0.9 * bump(32, 83, 17, 3) + bump(8, 30, 4, 2.5)
    freckles = gaussian_filter(np.random.default_rng(take.seed // 2).standard_normal(x.shape), 1.2)
    colour = COLOURS.skin * np.exp(0.12 * freckles - dark)[..., None]
    points = np.stack([x, y, z], axis=-1)
    points += 0.85 * smoothstep(z, 5, -15)[..., None] * (apply(upper_from_jaw, points) - points)
    quads = grid_quads(np.arange(x.size).reshape(x.shape))
    round_lips = (np.hypot(x / 36, z / 16) > 1).ravel()[quads].all(axis=1)
    return Part(points.reshape(-1, 3), quads[round_lips], COVER, colour.reshape(-1, 3), gloss=0.1, mottle=0)
