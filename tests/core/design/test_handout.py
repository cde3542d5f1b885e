"""The sheet for the patient."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from PIL.PdfParser import PdfParser

from cuspid import api, cli
from cuspid.design.account import Resized, described, teeth_in_words
from cuspid.design.measures import Size
from cuspid.media.pages import A4_MM, width_mm
from cuspid.model.mouth import Landmarks
from cuspid.model.numbers import TEETH
from cuspid.model.soft import SOFT_PARTS
from cuspid.model.treatments import KINDS
from cuspid.result.handout import cells_of, pages_of
from cuspid.result.handout_pictures import Pair, pairs_of


@pytest.fixture(scope="module")
def longer(sample_result):
    """The sample's front photo, with 11 made 1 mm longer."""
    result = api.read_result(sample_result, textures=False)
    result = replace(result, views=[view for view in result.views if view.name == "front"])
    return api.design(result, api.Design([api.Treatment("reshape", 11, length=1)]))


def words_of(pages):
    return [text for page in pages for text, *_ in page.words]


def test_it_gives_the_treatment_and_the_sizes_and_says_that_it_is_a_simulation(longer):
    words = words_of(pages := pages_of(longer))
    assert len(pages) == 1 and {"Before", "After (a simulation)"} <= set(words)
    assert "Adjust the upper right central incisor (11). 1 mm longer at the edge." in words
    _, wider, _, added, ratio, was = words[words.index("11") + 1 :][:6]
    assert wider == "same" and float(added) == pytest.approx(1, abs=0.15) and int(ratio[:-1]) < int(was[4:-1])
    assert "23" not in words and any("estimates" in each for each in words)


def test_a_face_is_shown_whole_above_the_mouth(longer):
    face = Landmarks([[440, 150], [640, 150]], [[540, 150], [540, 220]], [540, 450], [[540, 350]])
    whole, mouth = pairs_of(replace(longer, views=[replace(longer.views[0], face=face)]))
    left, top, right, bottom = whole.part(whole.aspect)
    assert left < 400 and top < 50 and right > 680 and bottom > 450
    assert np.abs(np.asarray(mouth.after, int) - np.asarray(mouth.before)).max() > 50


def test_a_long_design_runs_on_to_more_pages_and_stays_within_them(longer):
    many = api.Design(api.Treatment("reshape", fdi, width=0.1, length=-1, gum=2) for fdi in TEETH)
    pages = pages_of(replace(longer, views=[], designed=replace(longer.designed, design=many)))
    assert len(pages) == 2 and words_of(pages).count("Reshaping") == len(TEETH)
    for page in pages:
        assert any("simulation" in text for text in words_of([page]))
        assert all(x > 10 and x + width_mm(text, size) < A4_MM[0] - 10 and y < 290 for text, size, x, y in page.words)


def test_the_command_writes_it_and_a_later_design_takes_it_away(longer, tmp_path):
    api.write_result(longer := replace(longer, without=frozenset(SOFT_PARTS)), tmp_path / "in")
    out = tmp_path / "out"
    assert cli.main(["design", str(tmp_path / "in"), "--handout", "-o", str(out)]) == 0
    assert Image.open(out / "handout.png").size == (2100, 2970)
    with PdfParser(str(out / "handout.pdf")) as pdf:
        (page,) = map(pdf.read_indirect, pdf.pages)
        assert page[b"MediaBox"] == pytest.approx([0, 0, 595.3, 841.9], abs=0.1)
        assert b"(This is a simulation" in pdf.read_indirect(page[b"Contents"]).decode()
    api.write_result(longer.undesigned, out)
    assert not list(out.glob("handout*"))


def test_it_replaces_no_file_of_the_users(longer, tmp_path):
    (path := tmp_path / "Zoë 1.2.pdf").write_text("mine")
    for result, name, cause in (
        (longer, path, "move it"),
        (longer, "a.jpg", "end its"),
        (longer.undesigned, "a.pdf", "no design"),
    ):
        with pytest.raises(api.InputError, match=cause):
            api.write_handout(result, tmp_path / name)
    assert path.read_text() == "mine"
    assert api.write_handout(replace(longer, views=[]), path, overwrite=True) == [path, tmp_path / "Zoë 1.2.png"]
    assert path.read_bytes().startswith(b"%PDF") and path.with_suffix(".png").exists()


def test_teeth_that_come_or_go_are_named_so():
    assert cells_of(Resized(None, Size(8, 10))) == [("8.0", "new"), ("10.0", "new"), ("80%", "new")]
    assert cells_of(Resized(Size(8, 10), None))[0] == ("-", "taken out")
    assert cells_of(Resized(Size(9, 10), Size(8, 10))) == [("8.0", "-1.0"), ("10.0", "same"), ("80%", "was 90%")]


@pytest.mark.parametrize("kind", KINDS)
def test_every_treatment_has_words(kind):
    title, sentence = described(api.Treatment(kind, "13-23"), TEETH)
    assert title and "the six upper front teeth (13 to 23)" in sentence and sentence.endswith(".")


@given(st.sets(st.sampled_from(TEETH), min_size=1, max_size=12))
def test_the_words_name_just_the_teeth_chosen(teeth):
    ranges = re.findall(r"\d\d(?: to \d\d)?", teeth_in_words(teeth, TEETH))
    assert set(api.Treatment("shade", [each.replace(" to ", "-") for each in ranges]).teeth) == teeth


@given(st.tuples(*[st.floats(1, 400)] * 4), st.floats(0.3, 4))
def test_a_crop_stays_in_its_picture_and_keeps_its_shape(box, aspect):
    picture = Image.new("L", (300, 200))
    left, top, right, bottom = Pair(picture, picture, np.array(box[:2]), np.array(box[2:])).part(aspect)
    assert 0 <= left < right <= 300 and 0 <= top < bottom <= 200
    assert (right - left) / (bottom - top) == pytest.approx(aspect)
