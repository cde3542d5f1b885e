"""What the fit says of pictures that it cannot use."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid.detect.matte import COVER
from cuspid.detect.observation import Observation
from cuspid.errors import InputError
from cuspid.fit import fit_mouth
from cuspid.fit.refusals import nothing_to_fit, stranger
from cuspid.media.photo import Photo
from cuspid.model.hints import Hints
from tests.support.drawn import PRIOR, SIZE, observed


def blobs(numbers):
    """Long bars, which are shaped like no teeth."""
    labels = np.zeros(SIZE[::-1], np.uint8)
    labels[:5] = COVER
    for i, fdi in enumerate(numbers):
        labels[20 + 50 * i : 35 + 50 * i, 40 + 30 * (i % 2) : 440] = fdi
    return labels


def as_frame(observation):
    return replace(observation, photo=replace(observation.photo, lens="plate", path=Path("work/still.png")))


def refusal(*observations):
    with pytest.raises(InputError) as caught:
        fit_mouth(observations, PRIOR, Hints())
    return str(caught.value)


UNUSABLE = pytest.mark.parametrize("numbers", [(11,), (11, 23, 13, 21, 12)], ids=["one tooth", "no row"])


@UNUSABLE
def test_wrong_labels_are_blamed_and_not_the_photo(numbers):
    said = refusal(observed("front", blobs(numbers), drawn=True))
    assert said.startswith("front.png: ") and "FDI" in said
    assert "sharp" not in said and "smile" not in said


@UNUSABLE
def test_frames_are_not_called_photos(numbers):
    frame = as_frame(observed("000007", blobs(numbers)))
    said = refusal(frame)
    assert said.startswith("frame 000007: ") and "frames" in said
    assert "photo" not in said + stranger(frame)


def test_photos_with_one_fault_share_one_sentence():
    said = refusal(*(observed(name, blobs([11])) for name in "abcde"))
    assert said == "a.png, b.png, c.png and 2 more: too few teeth show; use a photo of a wide smile"


@given(st.lists(st.sampled_from(["dark; relight", "dim; relight", "cut; copy it again", "odd."]), min_size=1))
def test_a_refusal_repeats_nothing(reasons):
    photos = (Photo(str(i), Path(f"{i}.jpg"), SIZE) for i in range(len(reasons)))
    said = str(nothing_to_fit({Observation(photo, None): why for photo, why in zip(photos, reasons, strict=True)}))
    assert said.startswith("0.jpg") and all(part in said for part in reasons[0].rstrip(".").split("; "))
    assert all(said.count(words) <= 1 for words in ("dark", "dim", "relight", "cut", "again", "odd"))
