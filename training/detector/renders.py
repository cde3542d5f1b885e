"""Synthetic examples, which have what the real ones lack: every back tooth, every direction, and exact labels."""

from pathlib import Path

import cv2
import numpy as np

from cuspid.detect.box import Box, box_around
from cuspid.model.numbers import TEETH
from cuspid.model.prior import load_prior

from ..synthetic.heads import load_head, shoot_in_head
from ..synthetic.people import painted, random_mouth
from ..synthetic.shots import Kind, RenderedPhoto, shoot
from .examples import UNSURE, Example, gaps_between
from .store import save_example

SIZE = (416, 304)
KINDS: tuple[Kind, ...] = ("smile", "retracted", "retracted", "upper", "lower")
IN_HEADS = 4
MIRROR_SHARE = 0.4
MIN_TOOTH_PIXELS = 600


def render_person(head_folder: Path, folder: Path, seed: int) -> None:
    for i, example in enumerate(rendered_person(head_folder, seed)):
        save_example(folder / f"{seed}-{i}", example, with_pixels=True)


def rendered_person(head_folder: Path, seed: int) -> list[Example]:
    """Render one random person in each of KINDS, and in IN_HEADS faces."""
    rng = np.random.default_rng([1, seed])
    mouth = random_mouth(load_prior(), rng)
    person, missing = painted(mouth, rng), set(TEETH) - set(mouth.teeth)
    shots = [(shoot(person, kind, SIZE, rng, mirror=rng.random() < MIRROR_SHARE), kind) for kind in KINDS]
    shots += [(shoot_in_head(person, load_head(head_folder), SIZE, rng), "smile") for _ in range(IN_HEADS)]
    return [_example(shot, missing, kind in ("upper", "lower")) for shot, kind in shots]


def _example(shot: RenderedPhoto, missing: set[int], occlusal: bool) -> Example:
    teeth, regions = shot.labels * (shot.labels > 10), np.uint8(1) << shot.regions
    filled = np.uint8(UNSURE) * (teeth % 10 > 3)
    maps = np.dstack([teeth, regions, filled, gaps_between(teeth, regions, missing)])
    box = Box(np.array(SIZE) / 2, np.array(SIZE) * [0.5, 0.2], 0.0)
    if np.count_nonzero(teeth) >= MIN_TOOTH_PIXELS:
        box = box_around(cv2.findNonZero(teeth).reshape(-1, 2), 0.0, np.bincount(teeth.ravel())[1:].max() ** 0.5)
    return Example(shot.pixels, maps, np.eye(3), box, occlusal)
