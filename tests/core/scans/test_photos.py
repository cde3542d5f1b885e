"""Photos on a scan: whose they are, and the bite that they show."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from cuspid import api
from cuspid.geometry.transforms import apply, rigid
from cuspid.jobs.texture import as_mean, with_lower_row_moved
from cuspid.model.numbers import TEETH
from cuspid.scans.strangers import STRANGER, Likeness
from tests.support import drawn

ASKEW = rigid(np.array([0, 0, 0.02]), np.array([1.0, 0.6, -0.4]))


@pytest.fixture(scope="module")
def true(in_bite):
    return api.read_result(in_bite, textures=False)


@pytest.fixture(scope="module")
def askew(true):
    return replace(with_lower_row_moved(true, ASKEW), bite_inferred=True)


def with_photos(mouth, folder, **mattes):
    (folder / "labels").mkdir(exist_ok=True)
    for name, labels in mattes.items():
        Image.new("RGB", drawn.SIZE, "grey").save(folder / f"{name}.png")
        Image.fromarray(np.where(labels > 10, labels, labels == 1).astype(np.uint8)).save(folder / f"labels/{name}.png")
    photos = [folder / f"{name}.png" for name in mattes]
    return api.texture(photos, mouth, labels=folder / "labels", texture_size=None)


def test_the_bite_comes_from_the_persons_photo_and_not_from_a_strangers(true, askew, tmp_path):
    own, other = (drawn.labels_of(each, drawn.camera(25)) for each in (true.mouth.tooth_vertices, drawn.person(3)))
    result = with_photos(askew, tmp_path, own=own, other=other)
    assert {view.name: view.reason for view in result.views} == {"own": None, "other": STRANGER}
    assert not result.bite_inferred
    for fdi in (31, 36, 46):
        assert np.linalg.norm(result.mouth.teeth[fdi].vertices - true.mouth.teeth[fdi].vertices, axis=1).mean() < 0.4
    assert np.array_equal(result.mouth.teeth[11].vertices, true.mouth.teeth[11].vertices)
    for now, scanned in zip(result.scans, true.scans, strict=True):
        fdi = 36 if now.row == "lower" else 16
        in_file = apply(scanned.scan_from_mouth, true.mouth.teeth[fdi].vertices)
        assert np.allclose(apply(now.scan_from_mouth, result.mouth.teeth[fdi].vertices), in_file, atol=1e-3)
        assert np.allclose(*(apply(each.scan_from_mouth, each.whole[0]) for each in (now, scanned)), atol=1e-3)


def test_an_open_mouth_leaves_the_bite_inferred(true, askew, tmp_path):
    result = with_photos(askew, tmp_path, open=drawn.labels_of(true.mouth.tooth_vertices, drawn.camera(0, opening=2)))
    assert result.bite_inferred and np.array_equal(result.mouth.teeth[31].vertices, askew.mouth.teeth[31].vertices)


def test_a_photo_that_the_artist_has_boxed_is_not_questioned(true):
    other = drawn.observed("other", drawn.labels_of(drawn.person(3), drawn.camera(25)), drawn=True)
    known = as_mean(true, list(TEETH))
    boxed = api.Hints(views={"other": api.ViewHints(box=((5, 5), (470, 350)))})
    assert Likeness(known, TEETH, boxed).screened(other) is other
    assert Likeness(known, TEETH, api.Hints()).screened(other).reason == STRANGER
