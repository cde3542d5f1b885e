"""The face network's samples and its loss."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from cuspid.detect.box import Box
from cuspid.detect.face import (
    CHIN,
    HEAT_PX,
    LANDMARKS,
    LIP_LINE,
    LOOK,
    MIRRORED,
    MOUTH_PX,
    NO_FACE,
    SIZE,
    SPAN_PX,
    SUBNASALE,
    TURN,
    UPRIGHT,
    UPSIDE_DOWN,
    WAY,
)
from cuspid.geometry.arrays import Array, smoothstep
from cuspid.geometry.transforms import apply

from .augment import framing, warped
from .camera import photographed
from .datasets import mouths_of_faces, read_pixels
from .decoys import clutter
from .examples import Example, toothless
from .feed import Mix, pick
from .landmarks import landmarks_of, turn_of
from .outlines import is_backdrop
from .scene import grid, noise, over, soft
from .train import Batch

STUDIO_SHARE = 0.4
"""Only the studio's few people are seen from several sides."""
PROFILE_RAD = np.radians(80)
"""The teacher cannot read a profile. This is the usual turn of those whose teeth alone could be fitted."""
MARGIN, SHARPNESS = 0.2, 24.0
"""The look is trained as in CosFace, with this margin and scale."""


@dataclass(frozen=True, eq=False)
class Portrait:
    """A face whose `example` is boxed at its mouth. In a profile the landmarks `points` are not known."""

    example: Example
    points: Array | None
    turn: float
    person: int


def portraits_of(data: Path, meshes: dict[str, Array]) -> tuple[list[Portrait], list[Portrait]]:
    """Return the studio's portraits and the others."""
    people: dict[str, int] = {}
    groups: tuple[list[Portrait], list[Portrait]] = [], []
    for name, centre, width_px in mouths_of_faces(data):
        in_studio, pixels = name.startswith("portraits"), read_pixels(data / name)
        person = people.setdefault(Path(name).parent.name.rpartition("-")[2] if in_studio else name, len(people))
        points, turn = landmarks_of(meshes[name]), turn_of(meshes[name])
        if "profile" in name:
            points, turn = None, np.copysign(PROFILE_RAD, centre[0] - pixels.shape[1] / 2)
        elif not in_studio:
            width_px = 0.8 * np.linalg.norm(points[:2].mean(axis=0) - points[LIP_LINE].mean(axis=0))
        box = Box(centre, np.array([width_px, 0]), 0.0)
        groups[not in_studio].append(Portrait(toothless(pixels, box), points, turn, person))
    return groups


def face_sample(
    studio: Sequence[Portrait], others: Sequence[Portrait], faceless: Mix, rng: Generator
) -> Sequence[Array]:
    """Return the pixels, the way up, the landmarks (NaN where unknown), the turn, and the person or -1."""
    group = studio if rng.random() < STUDIO_SHARE else others
    portrait, way = group[rng.integers(len(group))], rng.choice([UPRIGHT, UPSIDE_DOWN, NO_FACE], p=[0.76, 0.12, 0.12])
    example, mirrored = pick(faceless, rng) if way == NO_FACE else portrait.example, rng.random() < 0.5
    roll = np.pi * (way == UPSIDE_DOWN or (way == NO_FACE and rng.random() < 0.5)) + rng.normal(0, 0.16)
    shift = np.array(SIZE) / 2 - MOUTH_PX + rng.normal(0, 4, 2)
    matrix = framing(example, SPAN_PX * np.exp(rng.normal(0, 0.2)), roll, mirrored, shift, SIZE, rng)
    points, places, opening = np.full((LANDMARKS, 2), np.nan), grid(SIZE), None
    if way == UPRIGHT and portrait.points is not None:
        points = apply(np.linalg.inv(matrix), portrait.points)
        if rng.random() < 0.2:
            places, points, opening = _jaw_dropped(points, rng)
        if mirrored:
            points = points[MIRRORED]
    pixels = warped(example, matrix, places).astype(np.float32)
    if opening is not None:
        pixels = over(pixels, np.float32([1, 0.5, 0.5]) * rng.uniform(10, 170), opening)
    whole = way == UPRIGHT
    if way != NO_FACE:
        pixels = _elsewhere(pixels, portrait, np.linalg.inv(matrix), pick(faceless, rng), rng)
        if rng.random() < 0.2:
            whole = False
            low, high = (MOUTH_PX + side * rng.uniform([24, 16], [75, 100]) for side in (-1, 1))
            pixels[((grid(SIZE) < low) | (grid(SIZE) > high)).any(axis=2)] = 0
            points[((points < low) | (points > high)).any(axis=1)] = np.nan
    points[((points < 0) | (points > np.subtract(SIZE, 1))).any(axis=1)] = np.nan
    turn = (-portrait.turn if mirrored else portrait.turn) if way == UPRIGHT else np.nan
    pixels = photographed(pixels.clip(0, 255).astype(np.uint8), rng, coarsest=0.6)
    return pixels, np.array([way, portrait.person if whole else -1]), points.astype(np.float32), np.float32([turn])


def face_loss(network: nn.Module, batch: Batch) -> Tensor:
    """Return the losses for the way up, the landmarks, the turn and the look."""
    pixels, kinds, points, turn = batch
    with torch.autocast(pixels.device.type, torch.bfloat16):
        heat, whole = network(pixels)
    whole, (way, person) = whole.float().flatten(1), kinds.unbind(1)
    cells = torch.from_numpy(grid(heat.shape[:1:-1])).flatten(0, 1).to(pixels.device) * HEAT_PX + (HEAT_PX - 1) / 2
    log_heat, known = heat.float().flatten(2).log_softmax(dim=2), ~points[..., 0].isnan()
    offsets = cells - points.nan_to_num()[:, :, None]
    miss = (log_heat.exp()[..., None] * offsets).sum(dim=2).norm(dim=2)
    spread = -((-offsets.square().sum(dim=3) / HEAT_PX**2).softmax(dim=2) * log_heat).sum(dim=2)
    turn_miss = (whole[:, TURN] - turn[:, 0].nan_to_num()).abs() * ~turn[:, 0].isnan()
    cosines = functional.normalize(whole[:, LOOK]) @ functional.normalize(network.people).T
    cosines = cosines - MARGIN * functional.one_hot(person.clamp(min=0), cosines.shape[1])
    return torch.stack(
        [
            functional.cross_entropy(whole[:, WAY], way, label_smoothing=0.002),
            ((0.4 * miss + 0.3 * spread) * known).mean(),
            4 * turn_miss.mean(),
            0.3 * functional.cross_entropy(SHARPNESS * cosines, person, ignore_index=-1),
        ]
    )


def _jaw_dropped(points: Array, rng: Generator) -> tuple[Array, Array, Array]:
    """Open the mouth. Return where each pixel comes from, the moved landmarks, and the mask of the new opening."""
    x, y = cv2.split(grid(SIZE))
    lips, drop = points[LIP_LINE], rng.uniform(0.1, 0.6) * (points[CHIN, 1] - points[SUBNASALE, 1])
    (middle, level), half = lips.mean(axis=0), np.ptp(lips[:, 0]) / 2 + 1

    def dropped(x: Array, y: Array) -> Array:
        parted = np.sqrt(np.maximum(1 - ((x - middle) / half) ** 2, 0))
        return drop * np.maximum(parted * (y > level), smoothstep(y, level - drop / 2, level + 1.5 * drop))

    parted = drop * np.sqrt(np.maximum(1 - ((x - middle) / half) ** 2, 0))
    source = np.maximum(y - dropped(x, y), np.minimum(y, level))
    moved = points + np.c_[np.zeros(len(points)), dropped(points[:, 0], points[:, 1] + (points[:, 1] > level) * drop)]
    moved[:CHIN] = points[:CHIN]
    moved[LIP_LINE][1:4] = lips[1:4]
    return cv2.merge([x, source.astype(np.float32)]), moved, soft((y > level) & (y < level + parted))


def _elsewhere(pixels: Array, portrait: Portrait, crop_from_picture: Array, source: Example, rng: Generator) -> Array:
    """Put a face before another background and in other light, and often hide its hair and its clothes too."""
    box = portrait.example.box
    middle = box.centre + box.span_px * np.array([-0.8 * np.sin(portrait.turn), -0.85])
    away = (cv2.transform(grid(SIZE), np.linalg.inv(crop_from_picture)[:2]) - middle) / box.span_px / [1.35, 1.8]
    outside = smoothstep(np.linalg.norm(away, axis=2) / rng.uniform(0.95, 1.5), 0.95, 1.05) * (rng.random() < 0.7)
    if rng.random() < 0.7:
        outside = np.maximum(outside, soft(is_backdrop(pixels.astype(np.uint8))))
    x, y = cv2.split(grid(SIZE))
    light = (
        rng.normal(0, 0.25) * (x / 64 - 1)
        + rng.normal(0, 0.12) * (y / 80 - 1)
        + rng.uniform(0, 0.12) * noise(x / 14, y / 14, rng)
    )
    return over(pixels, clutter(source, SIZE, rng), outside) * np.exp(light)[..., None]
