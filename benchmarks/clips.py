"""A clip of a scanned person with known motion: still, then talking, then turning with the lips shut, then smiling."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from cuspid.detect.matte import COVER
from cuspid.geometry.arrays import Array, smoothstep
from cuspid.geometry.cameras import intrinsics, look_at
from cuspid.geometry.transforms import apply, rigid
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
"""The middles of the two halves of a 180 degree shutter, in frames."""
GRAIN = 2.0
NECK_MM = np.array([0, 85, -30.0])


def head(time: float) -> Array:
    """`camera_from_upper`."""
    t = max(time - STILL.stop, 0)
    turn = np.radians([5, 3, 11]) * np.sin(t / np.array([8.0, 13, 11])) * smoothstep(np.array(t), 0, 6)
    target = np.array([0, -20, 22.0])
    return look_at(target - [0, DISTANCE_MM, 0], target) @ rigid(turn, np.sin(t / 9) * np.array([-6, 8, 1]), NECK_MM)


def opening_deg(time: float) -> float:
    """Four syllables a second at 24 frames."""
    talking = smoothstep(np.array(time), TALK.start, TALK.start + 2) * smoothstep(np.array(time), TALK[-1], TALK[-3])
    return float(1 + talking * (1 - np.cos((time - TALK.start) * np.pi / 3)) * (2.5 + np.sin(time / 5)))


def jaw(time: float) -> Array:
    """As `Sitter.face` moves it, which is not quite as Cuspid's jaw does."""
    return upper_from_lower(np.radians(opening_deg(time)), opening_deg(time) * np.array([0, -0.35, -0.12]))


def render_clip(sitter: Sitter, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    still, rng = _exposure(sitter, 1), np.random.default_rng(0)
    for frame in FRAMES:
        light = still if frame in STILL else np.mean([_exposure(sitter, frame + lag) for lag in SHUTTER], axis=0)
        pixels = 255 * light ** (1 / GAMMA) + rng.normal(0, GRAIN, (*SIZE[::-1], 1))
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / f"plate.{frame:04d}.jpg", quality=92)


def write_movie(frames: Path, path: Path, size: tuple[int, int], zoom: float, count: int) -> None:
    """The clip played to and fro, enlarged about the mouth."""
    pictures = [cv2.imread(str(file)) for file in sorted(frames.iterdir())]
    matrix = np.c_[zoom * np.eye(2), np.array(size) / 2 - zoom * np.array([SIZE[0] / 2, 0.58 * SIZE[1]])]
    movie = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 24, size)
    for i in range(count):
        picture = (pictures + pictures[::-1])[i % (2 * len(pictures))]
        movie.write(cv2.warpAffine(picture, matrix, size, borderMode=cv2.BORDER_REPLICATE))
    movie.release()


def _exposure(sitter: Sitter, time: float) -> Array:
    """Linear light. One seed, and no part labelled a tooth, keep the lamps and the exposure the same throughout."""
    parted = float(
        smoothstep(np.array(time), SHUT.start, SHUT.start - 2) + smoothstep(np.array(time), SHUT[-1], END.start + 1)
    )
    degrees = opening_deg(time)
    lips = Opening(33, -2 + 10 * parted, -1.9 - parted * (5 + 1.4 * degrees), -2 + 3 * parted, clearance=0.5)
    upper, lower, flesh, *inside = sitter.face(lips, degrees, 0)
    flesh = replace(flesh, quads=flesh.quads[: 9 * SEGMENTS])
    parts = [replace(part, label=COVER) for part in (upper, lower, flesh, *inside, _skin(jaw(time)))]
    return (render(parts, head(time), K, SIZE, np.random.default_rng(3))[0] / 255) ** GAMMA


def _skin(upper_from_jaw: Array) -> Part:
    """A freckled face with a nose, brows and a chin, which follows the jaw only in part."""
    x, z = np.meshgrid(np.arange(-72.0, 73), np.arange(-62.0, 125))

    def bump(at_x: float, at_z: float, width: float, height: float) -> Array:
        return np.exp(-(((np.abs(x) - at_x) / width) ** 2) - ((z - at_z) / height) ** 2)

    y = -31 + x**2 / np.interp(z, [0, 60], [48, 105]) + 0.12 * np.maximum(z - 20, 0)
    y += 7 * bump(30, 66, 15, 9) - 17 * bump(0, 40, 11, 11) - 8 * bump(0, 58, 7, 14) - 4 * bump(0, -40, 18, 10)
    dark = 1.2 * bump(30, 66, 11, 3) + 0.9 * bump(32, 83, 17, 3) + bump(8, 30, 4, 2.5)
    freckles = gaussian_filter(np.random.default_rng(1).standard_normal(x.shape), 1.2)
    colour = COLOURS.skin * np.exp(0.12 * freckles - dark)[..., None]
    points = np.stack([x, y, z], axis=-1)
    points += 0.85 * smoothstep(z, 5, -15)[..., None] * (apply(upper_from_jaw, points) - points)
    quads = grid_quads(np.arange(x.size).reshape(x.shape))
    round_lips = (np.hypot(x / 36, z / 16) > 1).ravel()[quads].all(axis=1)
    return Part(points.reshape(-1, 3), quads[round_lips], COVER, colour.reshape(-1, 3), gloss=0.1, mottle=0)
