"""Telling portraits apart. The heads are the sample's mouth amid a seeded pattern, in place of a face."""

from dataclasses import replace
from importlib.resources import files

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from cuspid import api
from cuspid.detect import observe
from cuspid.detect.likeness import ANOTHER_FACE, Face, find_other_people
from cuspid.detect.matte import COVER
from cuspid.fit.initialise import first_guess
from cuspid.fit.numbering.readings import first_reading
from cuspid.fit.shape import Shape
from cuspid.geometry.arrays import unit
from cuspid.media.photo import open_photo
from cuspid.model.numbers import TEETH

SAMPLE = sorted((files("cuspid") / "assets" / "sample").glob("*.jpg"))
FRECKLED, BEARDED = (40, 40), (4, 60)


@pytest.fixture
def lenient(monkeypatch):
    """These heads all lack eyes and a nose, so they are hardly faces, and are more alike than real people."""
    monkeypatch.setattr("cuspid.detect.likeness.NO_FACE", 4)
    monkeypatch.setattr("cuspid.detect.likeness.UNLIKE", 0.5)


def portrait(path, view, pattern, exposure=1.0):
    mouth = cv2.resize(open_photo(SAMPLE[view]).pixels(), None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA)
    height, width = mouth.shape[:2]
    head = cv2.copyMakeBorder(mouth, 500, 250, 300, 300, cv2.BORDER_REPLICATE).astype(np.float32)
    marks = cv2.resize(np.random.default_rng(0).normal(size=np.multiply(pattern, 3)), head.shape[1::-1]) > 0.6
    marks[500 + height // 5 : 500 + height, 300 : 300 + width] = False
    head[marks] *= 0.3
    Image.fromarray((head * exposure).clip(0, 255).astype(np.uint8)).save(path, quality=95)
    return path


def face_in(path):
    face = observe(open_photo(path)).face
    return face and face.embedding


def sitting(seed, count, likeness=0.35):
    rng = np.random.default_rng(seed)
    own, *noise = unit(rng.normal(size=(count + 1, 4000)))
    return {f"{seed} {i}": unit(likeness**0.5 * own + (1 - likeness) ** 0.5 * one) for i, one in enumerate(noise)}


@given(st.integers(0, 1000), st.integers(2, 9), st.integers(0, 4))
def test_a_minority_of_other_faces_is_found(seed, own, others):
    guests = sitting(seed + 1, min(others, own // 2))
    assert find_other_people(sitting(seed, own) | guests) <= set(guests)
    if len(guests) == 1:
        assert find_other_people(sitting(seed, own) | guests) == set(guests)


@given(st.integers(0, 1000), st.integers(0, 9))
def test_photos_that_all_agree_poorly_are_all_kept(seed, count):
    assert not find_other_people(sitting(seed, count, likeness=0.05))


def test_of_two_faces_neither_is_the_stranger():
    assert not find_other_people(sitting(0, 1) | sitting(1, 1))


def test_a_face_is_the_same_in_a_darker_or_rolled_photo(tmp_path, lenient):
    plain = face_in(portrait(tmp_path / "plain.jpg", 0, FRECKLED))
    Image.open(tmp_path / "plain.jpg").rotate(20, Image.Resampling.BICUBIC).save(tmp_path / "rolled.jpg")
    assert plain @ face_in(portrait(tmp_path / "dark.jpg", 0, FRECKLED, exposure=0.7)) > 0.8
    assert plain @ face_in(tmp_path / "rolled.jpg") > 0.7


def test_a_close_up_or_a_grey_photo_has_no_face_to_judge(tmp_path, lenient):
    Image.open(portrait(tmp_path / "colour.jpg", 0, FRECKLED)).convert("L").save(tmp_path / "grey.jpg")
    assert face_in(SAMPLE[0]) is None
    assert face_in(tmp_path / "grey.jpg") is None


def test_a_mouth_amid_something_else_has_no_face(tmp_path):
    seen = observe(open_photo(portrait(tmp_path / "pattern.jpg", 0, FRECKLED)))
    assert seen.matte and not seen.face


@pytest.mark.parametrize("degrees", [15, 60])
def test_a_face_turns_a_camera_that_two_teeth_leave_free(degrees):
    seen, prior = observe(open_photo(SAMPLE[0])), api.load_prior()
    labels = np.where(np.isin(seen.matte.labels, (21, 22)), seen.matte.labels, COVER).astype(np.uint8)
    seen = replace(seen, matte=replace(seen.matte, labels=labels), face=Face(np.radians(degrees), None))
    pose = first_guess(first_reading(seen, api.Hints(), {}), Shape(prior, prior.mean(), TEETH)).pose
    assert np.degrees(np.arccos(pose.rotation[:, 1] @ unit(pose.pivot_in_camera))) == pytest.approx(degrees, abs=12)


@pytest.mark.parametrize("marked", [False, True])
def test_another_face_is_rejected_unless_the_artist_has_marked_it(tmp_path, lenient, marked):
    photos = [portrait(tmp_path / f"own{view}.jpg", view, FRECKLED) for view in (0, 1)]
    photos.append(portrait(tmp_path / "other.jpg", 2, BEARDED))
    hints = api.Hints(views={"other": api.ViewHints(masks=(((0, 0), (9, 0), (0, 9)),))} if marked else {})
    reasons = {view.name: view.reason for view in api.reconstruct(photos, hints=hints, texture_size=None).views}
    assert reasons == {"own0": None, "own1": None, "other": None if marked else ANOTHER_FACE}
