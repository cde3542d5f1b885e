"""Filming a surface: an orthographic camera that turns a little, changing light, things in the way, a poor sensor."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from cuspid.geometry.arrays import Array, smoothstep, unit
from cuspid.lips.relief.cues import CELL_PX, Frame

from .recipe import Recipe, between, blurred, noise
from .surfaces import Lattice, Surface

MARGIN_CELLS = 8
TEXTURE_PX = 160
PX_PER_MM = (0.8, 1.5)


@dataclass(frozen=True, eq=False)
class Clip:
    """Arrays are (frames, size, size). `hidden` is as rough as a detector's; `known` is where `depth_mm` shows."""

    grey: Array
    hidden: Array
    depth_mm: Array
    known: Array
    travel_mm: float
    turn_deg: float

    @property
    def frames(self) -> list[Frame]:
        return list(zip(self.grey, self.hidden, strict=True))


def random_clip(
    rng: np.random.Generator, recipe: Recipe, shape: Callable[[Lattice], Surface], frames: int, size: int
) -> Clip:
    pitch_mm = CELL_PX / between(rng, *PX_PER_MM)
    lattice = Lattice(
        rng, recipe, frames, size // CELL_PX + 2 * MARGIN_CELLS, pitch_mm, between(rng, *recipe.travel_mm)
    )
    turn_deg = between(rng, *recipe.turn_deg)
    seen, found = _viewed(lattice, shape(lattice), turn_deg)
    shading, gloss = _lit(lattice, seen)
    x, y, gap, beyond, tint, depth, found, shading, gloss = (
        _in_pixels(cells)
        for cells in (seen.x, seen.y, seen.gap, seen.beyond, seen.tint, -seen.height, found, shading, gloss)
    )
    texture = _looked_up(recipe.texture(rng, TEXTURE_PX), x * CELL_PX / pitch_mm, y * CELL_PX / pitch_mm)
    contrast = between(rng, 0.02, 0.3)
    light = shading * np.exp(contrast * texture + tint) + gloss * np.maximum(1 + rng.uniform(0, 0.5) * texture, 0)

    hidden, known = np.zeros(light.shape, bool), found > 0.99
    for inside, told in ((gap, 0.93), (beyond, 0.4), (_occluder(lattice, size), 0.7)):
        if (cover := np.clip(inside + 0.5, 0, 1)).any():
            light += cover * (_clutter(lattice, size) - light)
            known &= inside < -0.3
            if rng.random() < told:
                hidden |= inside + 0.5 * noise(rng, size, 6) + 0.3 * lattice.course() > rng.uniform(-1.2, 0.8)
    return Clip(_recorded(rng, light), hidden, depth, known, lattice.travel_mm, turn_deg)


def _viewed(lattice: Lattice, surface: Surface, turn_deg: float) -> tuple[Surface, Array]:
    """Return the surface on the camera's lattice, and a mask of where it does not fold out of sight."""
    rng, (x, y) = lattice.rng, lattice.coordinates()
    pose = np.clip(rng.normal(0, [8, 12, 0]), -30, 30)
    turns = np.stack([lattice.course().ravel() * turn_deg * share for share in (0.7, 1, 0.2)], axis=1)
    rotations = Rotation.from_rotvec(pose + turns, degrees=True).as_matrix().astype(np.float32)
    shake = between(rng, 0.05, 0.8) * np.stack([lattice.course(), lattice.course()])[..., 0, 0].T
    shake += between(rng, 0.02, 0.3) * rng.standard_normal(shake.shape)
    heights = surface.height - surface.height.mean()
    layers = np.stack([surface.x, surface.y, surface.gap, surface.beyond, surface.tint, surface.wet], axis=1)
    views = []
    for height, planes, rotation, (right, down) in zip(heights, layers, rotations, shake, strict=True):
        # The ray through a cell passes over the lattice point `start + z * lean` when it is at height z.
        inverse = np.linalg.inv(rotation[:2, :2])
        start = np.stack([x + right, y + down], axis=-1) @ inverse.T
        lean, z = -inverse @ rotation[:2, 2], np.zeros_like(x)
        columns, rows = start.transpose(2, 0, 1) / lattice.pitch_mm + (lattice.cells - 1) / 2
        for _ in range(7):
            places = columns + z * (lean[0] / lattice.pitch_mm), rows + z * (lean[1] / lattice.pitch_mm)
            miss = cv2.remap(height, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT) - z
            z = z + 0.75 * miss
        nearness = start @ rotation[2, :2] + z * (lean @ rotation[2, :2] + rotation[2, 2])
        carried = [cv2.remap(plane, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT) for plane in planes]
        views.append([nearness, *carried, np.abs(miss) < 0.3])
    *fields, found = np.array(views, np.float32).swapaxes(0, 1)
    return Surface(*fields), found


def _lit(lattice: Lattice, surface: Surface) -> tuple[Array, Array]:
    """Return diffuse and glossy light. Lamps are mostly above and in front, which tells a hill from a hollow."""
    rng, height = lattice.rng, surface.height
    slope_y, slope_x = np.gradient(height, lattice.pitch_mm, axis=(1, 2))
    facing = 1 / np.sqrt(1 + slope_x**2 + slope_y**2)

    def cosine(direction: Array) -> Array:
        return (direction[..., 2] - direction[..., 0] * slope_x - direction[..., 1] * slope_y) * facing

    hollow = np.stack([blurred(frame, 3) for frame in height]) - height
    diffuse = between(rng, 0.08, 1.2) * np.exp(-rng.uniform(0, 0.3) * np.clip(hollow, -0.5, 5)) * (1 + facing) / 2
    gloss, sway = np.zeros_like(height), between(rng, 0.005, 0.15)
    shine = between(rng, 0.01, 0.25) + between(rng, 0.03, 0.8) * surface.wet
    for power in (1, rng.uniform(0, 0.7)):
        aim = rng.normal([0, -0.5, 1], [0.6, 0.45, 0]) + sway * np.stack([lattice.course() for _ in range(3)], axis=-1)
        lamp, wrap = unit(aim).astype(np.float32), rng.uniform(0, 0.4)
        reaching = power * _unshadowed(lattice, height, lamp)
        diffuse += reaching * np.maximum(cosine(lamp) + wrap, 0) / (1 + wrap)
        halfway = unit(lamp + np.array([0, 0, 1], np.float32))
        gloss += reaching * shine * np.exp(np.maximum(between(rng, 8, 80) * (cosine(halfway) - 1), -20))
    dapple = between(rng, 0.01, 0.2) * lattice.field(25) * (1 + 0.3 * lattice.course())
    scatter = rng.uniform(0.3, 0.8)
    diffuse = np.stack([blurred(frame, scatter) for frame in diffuse])
    gain = np.exp(dapple + between(rng, 0.003, 0.06) * lattice.course()) / diffuse.mean()
    return diffuse * gain, gloss * gain


def _unshadowed(lattice: Lattice, height: Array, lamp: Array) -> Array:
    """Return from 0 to 1 how much of the lamp's light gets past the surface on its way."""
    x, y, z = lamp.mean(axis=(0, 1, 2))
    rise = np.full_like(height, -1)
    for cells in (1.5, 3, 6):
        right, down = np.round(cells * unit(np.array([x, y]))).astype(int).tolist()
        ahead = np.roll(height, (-down, -right), axis=(1, 2))
        rise = np.maximum(rise, (ahead - height) / (lattice.pitch_mm * float(np.hypot(right, down))))
    blocked = np.arctan(rise) - float(np.arctan2(z, np.hypot(x, y)))
    return smoothstep(blocked, softness := lattice.rng.uniform(0.15, 0.6), -softness)


def _occluder(lattice: Lattice, size: int) -> Array:
    """Return how far each pixel is inside a finger, in the few clips that have one."""
    rng, (y, x) = lattice.rng, np.indices((size, size), np.float32) - size / 2
    if rng.random() > 0.15:
        return x * 0 - 9
    turn = rng.uniform(0, 2 * np.pi)
    cos, sin = float(np.cos(turn)), float(np.sin(turn))
    along = x * cos + y * sin + rng.uniform(-30, 10) + 6 * lattice.course()
    across = y * cos - x * sin + rng.uniform(-30, 30) + 6 * lattice.course()
    return rng.uniform(6, 12) - np.hypot(np.minimum(along, 0), across)


def _clutter(lattice: Lattice, size: int) -> Array:
    """Return the light of whatever does not move with the surface: teeth and the dark, a neck, or a hand."""
    rng = lattice.rng
    bright = smoothstep(noise(rng, size, between(rng, 2, 12), between(rng, 1, 5)) + rng.normal(), -0.4, 0.4)
    dark = rng.uniform(0.4, 1) if rng.random() < 0.3 else between(rng, 0.02, 0.4)
    return dark + (rng.uniform(0.4, 2) - dark) * bright


def _recorded(rng: np.random.Generator, light: Array) -> Array:
    """Return 8-bit frames, after exposure, a tone curve, blur, noise and compression."""
    tones = 255 * np.clip(light * between(rng, 0.1, 0.55), 1e-4, 1) ** (1 / rng.uniform(1.2, 2.4))
    blur, grain, quality = between(rng, 0.3, 1.1), between(rng, 0.15, 2.5), int(rng.integers(80, 101))
    frames = []
    for frame, speckle in zip(tones, rng.standard_normal(tones.shape, np.float32), strict=True):
        pixels = np.clip(blurred(frame, blur) + grain * speckle + 0.5, 0, 255).astype(np.uint8)
        frames.append(cv2.imdecode(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 0))
    return np.stack(frames)


def _in_pixels(cells: Array) -> Array:
    margin = MARGIN_CELLS * CELL_PX
    frames = [cv2.resize(frame, None, fx=CELL_PX, fy=CELL_PX) for frame in cells.astype(np.float32, copy=False)]
    return np.stack([frame[margin:-margin, margin:-margin] for frame in frames])


def _looked_up(texture: Array, x: Array, y: Array) -> Array:
    columns, rows = (v.reshape(-1, v.shape[-1]) + len(texture) / 2 for v in (x, y))
    return cv2.remap(texture, columns, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT).reshape(x.shape)
