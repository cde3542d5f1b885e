"""Reading an artist's labels."""

import numpy as np
import pytest
from PIL import Image

from cuspid.detect.labels_file import read_labels
from cuspid.errors import InputError
from tests.support.renders import SIZE, saved, shot

LABELS = np.array([[0, 1, 2], [11, 47, 28]], np.uint8)


def indexed(indices, palette):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(np.asarray(palette, np.uint8).tobytes())
    return image


@pytest.mark.parametrize(
    "image",
    [
        Image.fromarray(LABELS),
        Image.fromarray(LABELS).convert("RGB"),
        Image.fromarray(np.dstack([np.where(LABELS, LABELS, 255)] * 3 + [np.sign(LABELS) * 255]).astype(np.uint8)),
        Image.fromarray(LABELS.astype(np.uint16)),
        Image.fromarray(LABELS.astype(np.uint16) * 257),
        indexed(LABELS, np.random.default_rng(0).integers(0, 256, (256, 3))),
        indexed(np.arange(6).reshape(2, 3), LABELS.repeat(3)),
    ],
    ids=["grey", "rgb", "transparent", "16-bit", "stretched", "indexed", "grey palette"],
)
def test_labels_are_read_however_they_were_saved(image, tmp_path):
    image.save(tmp_path / "labels.png")
    assert read_labels(tmp_path / "labels.png", (3, 2)).tolist() == LABELS.tolist()


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (LABELS.T.copy(), "2x3"),
        (np.full((2, 3), 19, np.uint8), "value 19"),
        (np.full((2, 3), 267, np.uint16), "value 267"),
        (np.dstack([LABELS, LABELS, LABELS * 0]), "in colour"),
    ],
)
def test_wrong_labels_are_refused_by_name_and_cause(labels, cause, tmp_path):
    with pytest.raises(InputError, match=rf"labels\.png.*{cause}"):
        read_labels(saved(labels, tmp_path / "labels.png"), (3, 2))


def test_a_damaged_labels_file_is_refused(tmp_path):
    path = saved(shot("upper").labels, tmp_path / "labels.png")
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match="cannot be read"):
        read_labels(path, SIZE)
