"""Writing teeth for people."""

from hypothesis import given
from hypothesis import strategies as st

from cuspid.model.design import Treatment
from cuspid.model.naming import NOTATIONS, described, listed
from cuspid.model.numbers import ALL_TEETH, ARCH, TEETH


@given(st.sets(st.sampled_from(ALL_TEETH), min_size=1), st.booleans(), st.sampled_from(list(NOTATIONS)))
def test_a_list_in_any_notation_reads_back_as_the_same_teeth(some, is_inverted, notation):
    teeth = (set(ALL_TEETH) - some if is_inverted else None) or some
    assert set(Treatment("shade", listed(teeth, notation)).teeth) == teeth
    assert 0 < len(described(teeth, notation)) < 70


def test_teeth_are_described_in_a_few_words():
    back = [fdi for fdi in TEETH if fdi % 10 > 3]
    assert described(back) == "the back teeth" and described(ALL_TEETH) == "all teeth"
    assert described(ARCH["upper"][4:-4]) == "the upper front teeth"
    assert described(ARCH["upper"][2:-2], "Universal") == "#4-#13"
    assert described([*back[1:], 43], "Palmer") == "LR3 and 15 of the back teeth"
