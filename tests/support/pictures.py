"""Small pictures to save and read back."""

import numpy as np

from cuspid.jobs import SAMPLE
from cuspid.media.photo import read_srgb
from tests.support.filmed import count_of

Y, X = np.mgrid[:120, :160]
PICTURE = np.stack([40 + X, 30 + Y * 3 // 2, 200 - X // 2 - Y // 2], axis=-1).astype(np.uint8)
SMILE = read_srgb(SAMPLE / "front.jpg")[300:420, 460:620]


def difference(a, b=SMILE):
    assert a.shape == b.shape
    return np.abs(a.astype(float) - b).mean()


def shown(clip, numbers=None):
    return {number: count_of(pixels) for number, pixels in clip.frames(numbers or list(clip.sources))}
