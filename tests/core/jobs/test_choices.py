"""An artist's choices of teeth and of their look."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid import api
from cuspid.jobs.choices import change_of
from cuspid.model.notation import parse_parts
from cuspid.model.numbers import ARCH, ROWS, TEETH
from cuspid.result.previews import dentitions_of
from tests.support import replaced


@pytest.fixture(scope="module")
def change(sample_result):
    """Gives the change under a look, if 11, 12 and 41 have moved."""
    result = api.read_result(sample_result, textures=False)
    before, after = dentitions_of(result)[0], dentitions_of(replaced.lifted(result, [11, 12, 41]))[1]
    return lambda *actions, same=False, **look: change_of(before, before if same else after, api.Look(*actions, **look))


@given(st.lists(st.sampled_from([*ROWS, *TEETH]), min_size=1, max_size=5), st.sampled_from([",", ", ", " ", ";"]))
def test_rows_and_teeth_are_read_from_one_list(parts, between):
    assert set(parse_parts(between.join(map(str, parts)).title())) == set(parts)


def test_a_row_stands_for_its_teeth_and_a_tooth_overrules_it(change):
    assert change().teeth == {11, 12, 41}
    assert change({"upper": "keep"}).teeth == {41}
    assert change({12: "remove", "upper": "keep", "#9": "replace"}).teeth == {12, 21, 41}
    assert change({"lower": "remove"}).gone == set(ARCH["lower"])
    assert change(in_front={"upper": True, 12: False, "lower": False}).in_front == {11}


@pytest.mark.parametrize(
    ("look", "words"),
    [
        ({"actions": {18: "remove"}}, "nor the new ones have 18"),
        ({"actions": {"top": "keep"}}, "top"),
        ({"in_front": {23: True}}, "23 stays as it is"),
        ({"healed": True}, "no tooth is gone"),
        ({"same": True, "actions": {11: "keep"}}, "none to keep"),
        ({"same": True, "exposure": 1}, "exposure is for teeth that change"),
        ({"same": True, "grain": 2}, "plate's own grain stays"),
        ({"environment": [[1.0]]}, "latitude-longitude"),
    ],
)
def test_a_choice_that_could_do_nothing_is_refused(change, look, words):
    with pytest.raises(api.InputError, match=words):
        change(**look)
