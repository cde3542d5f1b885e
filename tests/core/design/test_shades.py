"""Named shades, and reading the present one. The photos are renders, and their references are drawn in."""

from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid import api, cli
from cuspid.commands import shade_options
from cuspid.composite.images import to_log
from cuspid.composite.shade import shaded
from cuspid.design.present import body_colours, tab_colour
from cuspid.media.colour import to_lab, to_linear
from cuspid.model.shades import TABS
from cuspid.surface.pattern import LUMA
from tests.support.shade_photos import CARD, LAMPS, TAB, labels_of, with_references

LIGHTER = ("C4", "A4", "A3.5", "A3", "A2", "A1", "B1", "BL4", "BL3", "BL2", "BL1")
COLOURS = st.lists(st.integers(40, 255), min_size=3, max_size=3).map(
    lambda colour: to_log(to_linear(np.array([[sorted(colour, reverse=True)]], np.uint8)))[0, 0]
)


@pytest.fixture(scope="module")
def sample(sample_result):
    return api.read_result(sample_result)


def designed(result, teeth=None, texture_size=None, **settings):
    return api.design(result, api.Design([api.Treatment("shade", teeth, **settings)]), texture_size=texture_size)


def gain(result, fdi=11):
    return np.array(result.designed.shades[fdi])


def shown(result, name, teeth):
    """The L*a*b* of these teeth in a photo, before and after, as two lists."""
    view = next(view for view in result.views if view.name == name)
    own = cv2.erode(np.isin(labels_of(result, name), teeth).view(np.uint8), None, iterations=6) > 0
    return [to_lab(to_linear(each[own][None]))[0] for each in (result.photos[name].pixels(), api.preview(result, view))]


@given(COLOURS, st.sampled_from(LIGHTER))
def test_no_pixel_is_darker_for_a_lighter_shade_and_none_turns_blue(colour, present):
    made = np.array([shaded(colour, tab_colour(name) - tab_colour(present)) for name in LIGHTER])
    assert (np.diff(np.exp(made) @ LUMA) > -0.004).all()
    assert (made[LIGHTER.index(present) :, 2] <= made[LIGHTER.index(present) :, 1] + 0.01).all()


@pytest.mark.parametrize("name", ["B1", "A1", "B2", "C2", "D4", "A4"])
def test_enamel_of_one_tab_takes_the_colour_of_another(name):
    """The photo is dim, so that nothing comes near to white. The greenest tabs are kept about 1 redder."""
    made = shaded(tab_colour("A3") - 1, tab_colour(name) - tab_colour("A3")) + 1
    assert np.linalg.norm(to_lab(np.exp(made)) - TABS[name]) < 1.5


def test_a_row_is_whitened_alike_in_each_photo_and_keeps_its_form(sample):
    result = designed(sample, "upper", name="BL3", present="A3")
    changes = []
    for name in ("front", "left"):
        before, after = shown(result, name, [11, 21])
        changes.append(np.median(after - before, axis=0))
        assert after[:, 0].std() > 0.6 * before[:, 0].std() and np.median(after[:, 2]) > 5
    assert changes[0][0] > 3 and changes[0][2] < -3 and np.abs(changes[0] - changes[1]).max() < 2
    assert np.array_equal(*shown(result, "front", [31, 41]))


def test_a_bleach_shade_darkens_nothing_and_a_darker_one_says_so(sample):
    bleached = designed(sample, name="BL4", present="BL1").designed
    assert min(map(min, bleached.shades.values())) >= 0 and "as light as BL4 already" in bleached.remarks[-1]
    darkened = designed(sample, name="A4")
    assert gain(darkened).max() < -0.05 and darkened.designed.remarks[-1] == "A4 is darker than the teeth are now"


def test_a_guess_is_called_rough_and_does_not_depend_on_the_maps_being_kept(sample):
    kept, dropped = (designed(sample, texture_size=size) for size in (512, None))
    assert "several tabs out" in kept.remarks[0] and kept.designed.shades == dropped.designed.shades
    assert gain(designed(replace(sample, textures=None))) == pytest.approx(gain(kept), abs=0.02)
    assert gain(designed(api.restore(sample, shade=3)))[2] < gain(kept)[2] - 0.05, "they were whitened already"


def test_veneers_reach_one_shade_and_natural_teeth_keep_their_differences(sample):
    def spread(*treatments):
        result = api.design(sample, api.Design(treatments))
        colours = body_colours(result.mouth, result.textures.teeth)
        return np.ptp([colours[fdi][2] for fdi in (13, 12, 11, 21, 22, 23)])

    shade = api.Treatment("shade", name="A1", present="A3")
    assert spread(api.Treatment("veneers"), shade) < 0.3 * spread()
    assert 0.4 * spread() < spread(shade) < spread()


@pytest.mark.parametrize(("shade", "lamp"), [("A3.5", "cool and dim"), ("B1", "warm"), ("C3", "green")])
def test_a_tab_or_a_card_gives_the_present_shade_under_any_lamp(sample, tmp_path, shade, lamp):
    photographed = with_references(sample, shade, LAMPS[lamp], tmp_path)
    for reference in (TAB, CARD):
        result = designed(photographed, "11,21", name="A2", **reference)
        found = tab_colour("A2") - min((gain(result, fdi) for fdi in (11, 21)), key=sum)
        assert np.linalg.norm(to_lab(np.exp(found)) - TABS[shade]) < 2.5 and "as measured" in result.remarks[0]


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"photo": "side"}, "no fitted photo is called 'side'"),
        ({"at": ""}, "cannot be at ''"),
        ({"at": "1,2,3"}, "cannot be at '1,2,3'"),
        ({"at": "5000,20"}, "lies outside front"),
        ({"at": "535,345,539,355"}, "burnt out or black"),
        ({"at": "540,540"}, "a colour that none has"),
    ],
)
def test_a_wrong_reference_is_refused(sample, wrong, cause):
    with pytest.raises(api.InputError, match=cause):
        designed(sample, **TAB | wrong)


def test_a_design_keeps_its_reference_for_other_shades():
    upper, lower = api.Treatment("shade", "upper", **TAB), api.Treatment("shade", "lower", name="A1")
    assert api.Design([lower, upper]).in_order[0] == lower.changed(**TAB)
    (again,) = api.Design([upper]).with_treatments([api.Treatment("shade", name="BL2")]).treatments
    assert again.settings == {"name": "BL2", **TAB}
    (stated,) = api.Design([upper]).with_treatments([api.Treatment("shade", present="A3")]).in_order
    assert stated.settings == {"present": "A3"}


def test_the_options_become_settings_or_are_refused():
    shade_options.add_to(parser := cli.Parser())

    def made(line):
        return shade_options.treatments_of(parser.parse_args(line.split()))[0]

    assert made("--shade b1 --shade-tab a2 --reference-at front:120,110") == api.Treatment("shade", **TAB)
    assert made("--shade B1 --grey-card 50 --reference-at 1,2").settings == {
        "reference": "grey card",
        "card": 50,
        "at": "1,2",
    }
    assert made("--shade B1 --shade-teeth lower --present-shade A3") == api.Treatment("shade", "lower", present="A3")
    for line in ("--present-shade A3", "--shade B1 --shade-tab A2", "--shade B1 --reference-at 1,2"):
        with pytest.raises(SystemExit):
            made(line)


def test_the_tabs_get_lighter_along_the_guide():
    assert all(TABS[darker][0] < TABS[lighter][0] for darker, lighter in pairwise(LIGHTER))
