"""Synthetic examples, which have what the real ones lack: every back tooth, every direction and exact lips."""

import cv2
import numpy as np
from numpy.random import Generator

from cuspid.detect.box import box_around
from cuspid.model.prior import load_prior

from ..synthetic.people import painted, random_mouth
from ..synthetic.shots import Kind, shoot
from .examples import MAY_TOOTH, Example

SIZE = (416, 304)
KINDS: tuple[Kind, ...] = ("smile", "retracted", "retracted", "retracted", "upper", "lower")
MIN_TOOTH_PIXELS = 600


def rendered_examples(people: int, rng: Generator) -> list[Example]:
    """Render each of KINDS for this many random people, leaving out pictures that show hardly any teeth."""
    examples = []
    for _ in range(people):
        person = painted(random_mouth(load_prior(), rng), rng)
        for kind in KINDS:
            shot = shoot(person, kind, SIZE, rng)
            teeth = shot.labels * (shot.labels > 10)
            if np.count_nonzero(teeth) >= MIN_TOOTH_PIXELS:
                regions = np.where(teeth > 0, MAY_TOOTH, 1 << np.minimum(shot.labels, 3)).astype(np.uint8)
                box = box_around(cv2.findNonZero(teeth)[:, 0], 0.0, np.bincount(teeth.ravel())[1:].max() ** 0.5)
                examples.append(Example(shot.pixels, teeth, regions, np.eye(3), box, kind in ("upper", "lower")))
    return examples
