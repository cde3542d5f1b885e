"""Hints as files hold them, sliders, and marks on a detection."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from cuspid.detect import corrections
from cuspid.detect.matte import COVER, UNKNOWN, Matte
from cuspid.errors import InputError
from cuspid.jobs import SAMPLE
from cuspid.jobs.hints import for_photos
from cuspid.media.photo import open_photo
from cuspid.model.contact import contacts, neighbours
from cuspid.model.corrections import POINTS, KnownCamera, Numbering, Pin, ViewHints
from cuspid.model.editing import move_teeth, offsets
from cuspid.model.edits import MOUTH_SLIDERS, TOOTH_SLIDERS, Edits
from cuspid.model.hints import Hints
from cuspid.model.lock import pack_tooth
from cuspid.model.numbers import ARCH, TEETH
from cuspid.model.template import GUM_LINE, IS_CROWN
from tests.support.drawn import PRIOR, camera, labels_of, person, renumbered

MEAN = PRIOR.instance(PRIOR.mean())


def settings_of(sliders):
    return st.fixed_dictionaries({}, optional={n: st.floats(-s.reach, s.reach) for n, s in sliders.items()})


teeth, pixels = st.sampled_from(TEETH), st.tuples(st.floats(0, 5000), st.floats(0, 5000))
edits = st.builds(Edits, settings_of(MOUTH_SLIDERS), st.dictionaries(teeth, settings_of(TOOTH_SLIDERS), max_size=3))
views = st.builds(
    ViewHints,
    pins=st.lists(st.builds(Pin, teeth, st.sampled_from([*POINTS, 0, 700]), pixels), max_size=3),
    pins_only=st.booleans(),
    box=st.sampled_from([None, [[1, 2], [30, 40]]]),
    numbers=st.lists(st.builds(Numbering, teeth | st.just(0), pixels), max_size=2),
    masks=st.lists(st.lists(pixels, min_size=3, max_size=5), max_size=2),
    focal_mm=st.none() | st.floats(10, 200),
    camera=st.sampled_from([None, KnownCamera(np.diag([900, 900, 1]), np.eye(4))]),
)


@given(st.dictionaries(st.text(max_size=4), views.filter(bool), max_size=3), edits)
def test_hints_come_back_from_their_file(marked, slid):
    hints = Hints(views=marked, edits=slid, present=frozenset({12}), locked={11: pack_tooth(np.zeros(29), MEAN[11])})
    assert Hints.from_json(json.loads(json.dumps(hints.to_json()))) == hints


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"views": {"a": {"pins": [{"tooth": 19, "point": "edge", "pixel": [1, 2]}]}}}, "a: 19 is not a tooth"),
        ({"views": {"a": {"pins": [{"tooth": 11, "point": "tip", "pixel": [1, 2]}]}}}, "no point of a tooth"),
        (
            {"views": {"a": {"pins": [{"tooth": 11, "point": 3, "pixel": [1, float("nan")]}]}}},
            '"pixel": input should be a finite number',
        ),
        ({"views": {"a": {"pin": []}}}, 'a: no hint is called "pin"; use pins'),
        ({"views": {"a": {"box": [1, 2, 3, 4]}}}, '"box": .* at most 2 items .*not 4'),
        ({"views": {"a": {"masks": [[[1, 2], [3, 4]]]}}}, "three corners"),
        ({"views": {"a": {"focal_mm": 3000}}}, "from 8 to 1200"),
        ({"edits": {"overjet": 50}}, "from -5 to 5 mm"),
        ({"edits": {"teeth": {"11": {"width": 1}}}}, "no slider 'width'"),
        ({"locked": {"11": "AAAA"}}, "damaged"),
        ({"missing": [12], "present": [12]}, "both missing and present"),
    ],
)
def test_bad_hints_name_their_fault(data, cause):
    with pytest.raises(InputError, match=cause):
        Hints.from_json(data)


def slid(mouth=None, teeth=None):
    return move_teeth(MEAN, PRIOR.mean(), offsets(Edits(mouth or {}, teeth or {}), PRIOR), PRIOR)


@given(edits)
def test_sliders_can_be_taken_back_exactly(change):
    before = PRIOR.mean() + 0.1
    start, after = (
        {fdi: vertices + 0.2 * np.sin(vertices) for fdi, vertices in MEAN.items()},
        before + offsets(change, PRIOR),
    )
    back = move_teeth(move_teeth(start, before, after, PRIOR), after, before, PRIOR)
    np.testing.assert_allclose(list(back.values()), list(start.values()), atol=1e-9)


def test_the_mouths_sliders_are_in_mm():
    def change(teeth, a, b):
        return ((teeth[a] - teeth[b]) - (MEAN[a] - MEAN[b]))[IS_CROWN].mean(axis=0)

    wide = slid({"arch_width": 4})
    assert [change(wide, 26, 16)[0], change(wide, 36, 46)[0]] == pytest.approx([4, 4])
    gaps = [[contact.gap_mm for contact in contacts(teeth, neighbours(teeth))] for teeth in (MEAN, wide)]
    np.testing.assert_allclose(*gaps, atol=0.3)
    bitten = slid({"overjet": 2, "overbite": 1})
    np.testing.assert_allclose([change(bitten, 11, 41), change(bitten, 16, 46)], [[0, -2, -1], [0, 0, 0]], atol=1e-9)
    assert (slid({"gum_line": 1})[11] - MEAN[11])[GUM_LINE[0], 2] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("name", TOOTH_SLIDERS)
def test_a_tooths_slider_moves_it_alone_and_its_partner_alike(name):
    value = {name: TOOTH_SLIDERS[name].reach / 3}
    teeth = slid(teeth={12: value, 22: value})
    right, left = (teeth[fdi][POINTS["edge"]] - MEAN[fdi][POINTS["edge"]] for fdi in (12, 22))
    np.testing.assert_allclose(right * [-1, 1, 1], left, atol=1e-6)
    assert [fdi for fdi in TEETH if np.abs(teeth[fdi] - MEAN[fdi]).max() > 0.1] == [12, 22]


LABELS = labels_of(person(1), camera(0, opening=5))


def on(fdi, along=0.5):
    """A pixel of a tooth, this far from its left to its right."""
    y, x = np.nonzero(fdi == LABELS)
    column = np.quantile(x, along, method="nearest")
    return column, np.median(y[x == column])


@pytest.mark.parametrize(
    ("wrong", "numbers"),
    [
        (dict(zip(ARCH["upper"], [*ARCH["upper"][1:], UNKNOWN], strict=True)), [(11, 11)]),
        ({13: UNKNOWN}, [(13, 13)]),
        ({25: 24, 24: UNKNOWN, 26: 25, 27: 26}, [(25, 25), (24, 24)]),
        ({41: 31}, [(41, 41), (31, 31)]),
    ],
    ids=["a row one off", "a tooth left out", "back teeth one short", "two teeth taken for one"],
)
def test_a_number_or_two_mends_a_row(wrong, numbers):
    marked = ViewHints(numbers=[Numbering(tooth, on(fdi)) for fdi, tooth in numbers])
    mended = corrections.apply_numbers(Matte(renumbered(LABELS, wrong), np.eye(3)), marked, ()).labels
    judged = (LABELS > UNKNOWN) & (LABELS != 27)
    assert (mended == LABELS)[judged].mean() > 0.99 > (renumbered(LABELS, wrong) == LABELS)[judged].mean()


def test_counting_on_passes_over_a_missing_tooth_and_zero_sets_one_aside():
    marked = ViewHints(numbers=[Numbering(13, on(12)), Numbering(0, on(31))])
    labels = corrections.apply_numbers(Matte(LABELS, np.eye(3)), marked, {12}).labels
    assert [labels[fdi == LABELS][0] for fdi in (13, 12, 11, 21, 31, 32)] == [14, 13, 11, 21, UNKNOWN, 32]


def test_a_box_chooses_the_mouth_and_a_mask_covers_it(tmp_path):
    front = Image.open(SAMPLE / "front.jpg")
    both = Image.new("RGB", (2 * front.width, front.height))
    both.paste(front)
    both.paste(front.resize((front.width // 2, front.height // 2)), (front.width, 0))
    both.save(tmp_path / "two.jpg")
    photo = open_photo(tmp_path / "two.jpg")

    def found(**marks):
        matte = corrections.observe_with_hints(photo, None, Hints(views={"two": ViewHints(**marks)})).matte
        cells = np.argwhere(matte.labels == 11)[:, ::-1]
        return matte, cells @ matte.photo_from_matte[:2, :2].T + matte.photo_from_matte[:2, 2]

    large = found()[1].mean(axis=0)
    small = large / 2 + [front.width, 0]
    box = small - [150, 70], small + [200, 110]
    np.testing.assert_allclose(found(box=box)[1].mean(axis=0), small, atol=3)
    matte, left = found(box=box, masks=[small + np.array([[0, -99], [99, -99], [99, 99], [0, 99]])])
    assert left[:, 0].max() == pytest.approx(small[0], abs=2) and COVER in matte.labels


def test_a_wrong_hint_is_named():
    with pytest.raises(InputError, match=r'"color_space"; use colour_space$'):
        Hints.from_json({"color_space": "ACEScg"})
    with pytest.raises(InputError, match='cannot read "colour_space"'):
        Hints.from_json({"missing": [12], "colour_space": 709})


def test_hints_find_their_photos_however_their_names_are_typed(tmp_path):
    files = {name: tmp_path / f"{name}.JPG" for name in ("Cafe\u0301", "left")}
    typed = Hints(mirrored=frozenset({"left.jpg"}), views={"caf\u00e9": ViewHints(pins_only=True)})
    hints = for_photos(typed, files)
    assert hints.mirrored == {"left"} and hints.view("Cafe\u0301").pins_only
    with pytest.raises(InputError, match="no photo has that name"):
        for_photos(typed, {"left": files["left"]})
