"""Tooth numbers and lengths, as people type them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid.errors import InputError
from cuspid.jobs.hints import for_photos, gather_hints
from cuspid.model.hints import Hints, Measurement
from cuspid.model.notation import parse_number, parse_teeth
from cuspid.model.numbers import ARCH, TEETH


@pytest.mark.parametrize(
    ("text", "teeth"),
    [
        ("12;22", (12, 22)),
        (" 12, 22,", (12, 22)),
        ("13-23", (13, 12, 11, 21, 22, 23)),
        ("32 \u2013 41", (41, 31, 32)),
        ("#8", (11,)),
        ("#9, # 24; #25 #2 #18 #31", (21, 31, 41, 17, 37, 47)),
        ("#7-10", (12, 11, 21, 22)),
        ("UR1 ul2 LL3 LR 4", (11, 22, 33, 44)),
        ("UR2-UL1, 36", (12, 11, 21, 36)),
        ("1.2 22.0", (12, 22)),
    ],
)
def test_teeth_are_read_in_every_marked_notation(text, teeth):
    assert parse_teeth(text) == teeth


@pytest.mark.parametrize("text", ["8", "19", "55", "#33", "UR9", "12-42", "#11,12", "18", "12-", "front"])
def test_what_is_no_tooth_or_could_be_two_is_refused_with_the_name_of_the_numbering(text):
    with pytest.raises(InputError, match="FDI"):
        parse_teeth(text)


@given(st.lists(st.sampled_from(TEETH), unique=True), st.sampled_from([",", ";", " ", ", ", " ; "]))
def test_any_list_comes_back(teeth, separator):
    assert parse_teeth(separator.join(map(str, teeth))) == tuple(teeth)


@given(st.sampled_from(list(ARCH.values())), st.integers(0, 13), st.integers(0, 13))
def test_a_range_runs_along_the_arch_from_either_end(arch, a, b):
    assert parse_teeth(f"{arch[a]}-{arch[b]}") == arch[min(a, b) : max(a, b) + 1]


def test_a_decimal_comma_is_read_unless_it_could_mark_thousands():
    assert list(map(parse_number, ["0,5", "-0,125", "8,6", "\u22122"])) == [0.5, -0.125, 8.6, -2]
    for value in ("1,234", True, None):
        with pytest.raises(ValueError):
            parse_number(value)


@pytest.mark.parametrize(
    ("text", "teeth", "mm"),
    [("11=8,6", (11,), 8.6), ("#8 = 8.6 MM", (11,), 8.6), ("13;23=34,5", (13, 23), 34.5), ("13-23=34", (13, 23), 34)],
)
def test_a_measurement_is_read(text, teeth, mm):
    assert gather_hints(measure=text).measurement == Measurement(teeth, mm)


def test_two_measurements_are_refused():
    with pytest.raises(InputError, match="is several"):
        gather_hints(measure="11=8.6, 21=8.4")


def test_wisdom_teeth_may_be_missing():
    assert gather_hints(missing="18, 12, LL8, 46-48").missing == {12, 18, 38, 46, 47, 48}
    assert Hints.from_json({"missing": [28, 12]}).missing == {12, 28}


def test_json_may_hold_numbers_as_text():
    def hints(tooth, other, mm):
        pin = {"tooth": tooth, "point": "edge", "pixel": [mm, 2]}
        given = {"measurement": {"teeth": [tooth], "mm": mm}, "views": {"a": {"pins": [pin]}}, "missing": [other]}
        return Hints.from_json(given | {"edits": {"teeth": {str(tooth): {"size": mm}}}})

    assert hints("11", "22", "8.5") == hints("UR1", "#10", "8,5") == hints(11, 22, 8.5)


@pytest.mark.parametrize(
    "text",
    [
        '{"missing": [12], "missing": [22]}',
        '{"views": {"a": {"focal_mm": 50, "focal_mm": 85}}}',
        '{"edits": {"teeth": {"11": {"size": 5}, "UR1": {"tip": 5}}}}',
        '{"views": {"a": {"focal_mm": 50}, "A.jpg": {"pins_only": true}}}',
    ],
)
def test_a_hint_that_is_given_twice_is_refused(text, tmp_path):
    (tmp_path / "hints.json").write_text(text)
    with pytest.raises(InputError, match=r"twice|same tooth"):
        for_photos(gather_hints(tmp_path / "hints.json"), {"a": tmp_path / "a.jpg"})
