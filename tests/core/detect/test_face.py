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
from cuspid.detect.face import Face, same_person_odds
from cuspid.detect.matte import COVER
from cuspid.fit.initialise import first_guess
from cuspid.fit.numbering.people import group_by_person
from cuspid.fit.numbering.readings import first_reading
from cuspid.fit.refusals import ANOTHER_FACE
from cuspid.fit.shape import Shape
from cuspid.geometry.arrays import unit
from cuspid.media.photo import open_photo
from cuspid.model.numbers import TEETH

SAMPLE = sorted((files("cuspid") / "assets" / "sample").glob("*.jpg"))
FRECKLED, BEARDED = (40, 40), (4, 60)


@pytest.fixture
def lenient(monkeypatch):
    """These heads all lack eyes and a nose, so they are hardly faces, and are more alike than real people."""
    monkeypatch.setattr("cuspid.detect.face.SURE_FACE", 0)
    monkeypatch.setattr("cuspid.detect.face.SAME_PERSON", ((0.8, 0.9), (-30.0, 2.0)))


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
    return face and face.look


def find_other_people(looks):
    faces = [Face(0.0, look) for look in looks.values()]
    odds = np.array([[0 if a is b else same_person_odds(a, b) for b in faces] for a in faces])
    _, *others = group_by_person(odds, [False] * len(faces))
    return {list(looks)[i] for group in others for i in group}


def sitting(seed, count, likeness=0.65):
    rng = np.random.default_rng(seed)
    own, *noise = unit(rng.normal(size=(count + 1, 4000)))
    return {f"{seed} {i}": unit(likeness**0.5 * own + (1 - likeness) ** 0.5 * one) for i, one in enumerate(noise)}


@given(st.integers(0, 1000), st.integers(2, 9), st.integers(0, 4))
def test_a_minority_of_other_faces_is_found(seed, own, others):
    guests = sitting(seed + 1, min(others, own // 2))
    assert find_other_people(sitting(seed, own) | guests) == set(guests)


@given(st.integers(0, 1000), st.integers(0, 9))
def test_photos_of_many_sittings_are_all_kept(seed, count):
    assert not find_other_people(sitting(seed, count, likeness=0.38))


def test_a_profile_is_not_taken_for_a_stranger_by_its_face_alone():
    front, other = sitting(0, 1)["0 0"], sitting(1, 1)["1 0"]
    assert (
        same_person_odds(Face(0.0, front), Face(0.0, other)) < -4 < same_person_odds(Face(0.0, front), Face(1.4, other))
    )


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


def test_of_two_smiling_faces_the_result_names_the_one_that_it_took(tmp_path, lenient):
    one = open_photo(portrait(tmp_path / "one.jpg", 0, FRECKLED)).pixels()
    with_foreheads = np.pad(np.hstack([one, one[:, ::-1]]), ((128, 0), (0, 0), (0, 0)), "edge")
    Image.fromarray(with_foreheads).save(tmp_path / "two.jpg")
    result = api.reconstruct([tmp_path / "two.jpg"], texture_size=None)
    api.write_result(result, tmp_path / "out")
    face = api.read_result(tmp_path / "out").views[0].face
    assert face.others == 1 and face == result.views[0].face
    assert any(line.startswith("Of the 2 faces in two") for line in result.remarks)
    assert not api.reconstruct([tmp_path / "one.jpg"], texture_size=None).views[0].face.others
