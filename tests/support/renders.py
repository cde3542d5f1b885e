"""Renders of one person that the networks were not trained on."""

from functools import cache

import numpy as np
from PIL import Image

from cuspid.model.prior import load_prior
from cuspid.surface.gums import with_gums
from training.synthetic.people import painted
from training.synthetic.shots import shoot

SIZE = (480, 352)


@cache
def person(missing=()):
    teeth = load_prior().instance(load_prior().mean())
    return painted(with_gums({fdi: teeth[fdi] for fdi in teeth if fdi not in missing}), np.random.default_rng(1001))


@cache
def shot(kind, yaw=0.0, missing=(), seed=1002):
    return shoot(person(missing), kind, SIZE, np.random.default_rng(seed), yaw)


def saved(pixels, path):
    Image.fromarray(pixels).save(path, compress_level=1)
    return path
