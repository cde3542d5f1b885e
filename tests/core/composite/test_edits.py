"""Each kind of edit, and each of the artist's choices, in the sample's photo."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from benchmarks.colours import lab
from benchmarks.edits import EDITS, FRONT
from cuspid import api
from cuspid.composite.change import Change
from cuspid.composite.compositor import composite
from cuspid.composite.images import blurred, distance_px, to_log
from cuspid.composite.look import Look
from cuspid.composite.optics import grain_of
from cuspid.composite.photo import photo_plate
from cuspid.composite.surfaces import Surfaces
from cuspid.detect.matte import COVER, GUM, UNKNOWN
from cuspid.media.colour import to_srgb
from cuspid.model.mouth import Mouth
from cuspid.result.previews import dentitions_of
from cuspid.surface.pattern import LUMA


class Photo:
    """The sample's front photo, whose window has the photo's own pixels."""

    def __init__(self, result):
        view = next(view for view in result.views if view.name == "front")
        pixels, matte = result.photos["front"].pixels(), result.mattes["front"]
        self.result, (self.before, self.same) = result, dentitions_of(result)
        self.plate = photo_plate(pixels, matte, view.camera, result.mouth, Surfaces(result.mouth))
        self.labels, self.mm = self.plate.window.labels, self.plate.window.px_per_mm
        self.linear = self.plate.linear
        assert self.linear.shape[:2] == self.labels.shape

    def edited(self, name):
        return dentitions_of(EDITS[name](self.result))[1]

    def moved(self, fdi, offset):
        mouth = self.result.mouth
        tooth = replace(mouth.teeth[fdi], vertices=mouth.teeth[fdi].vertices + offset)
        return replace(self.same, mouth=Mouth(mouth.teeth | {fdi: tooth}, mouth.gums))

    def with_maps(self, part, **maps):
        return replace(self.same, maps={part: replace(self.same.maps_of(part), **maps)})

    def layers(self, after, plate=None, **look):
        return composite(plate or self.plate, Change(self.before, after, Look(**look)))

    def picture(self, after, **look):
        return self.layers(after, **look).composite

    def inside(self, *labels, mm=0.5):
        return distance_px(~np.isin(self.labels, labels)) > mm * self.mm

    def mm_from(self, mask):
        return distance_px(mask) / self.mm

    def changed(self, picture):
        return (picture != self.linear).any(axis=2)


@pytest.fixture(scope="module")
def photo(sample_result):
    return Photo(api.read_result(sample_result))


def fine_detail(linear, mask, sigma_px):
    grey = np.log(linear @ LUMA + 0.01)
    return (grey - blurred(grey, sigma_px))[mask].std()


def test_with_nothing_changed_the_composite_is_the_plate(photo):
    layers = photo.layers(photo.same, exposure=1, grain=2)
    assert (layers.composite == photo.linear).all() and not layers.layer.any()


def test_teeth_that_are_kept_show_no_edit(photo):
    everything = dict.fromkeys(photo.result.mouth.teeth, "keep")
    for name in ("fangs", "knocked_out", "whitening", "gold"):
        assert not photo.layers(photo.edited(name), actions=everything).layer.any()


@settings(max_examples=6, phases=[Phase.generate])
@given(st.sampled_from([11, 22, 13]), st.lists(st.floats(-1, 1), min_size=3, max_size=3), st.booleans())
def test_one_changed_tooth_changes_nothing_beyond_two_mm(photo, fdi, offset, is_removed):
    layers = photo.layers(photo.moved(fdi, np.add(offset, [0, 0, 1.2])), actions={fdi: "remove"} if is_removed else {})
    changed, tooth = photo.changed(layers.composite), (photo.labels == fdi) | (layers.labels == fdi)
    assert changed[photo.inside(fdi)].mean() > 0.5 and photo.mm_from(tooth)[changed].max() <= 2


@pytest.mark.parametrize("name", ["whitening", "yellowing", "rot"])
def test_a_new_colour_stays_on_enamel_and_keeps_its_detail(photo, name):
    after, face = photo.picture(photo.edited(name)), photo.inside(11, 21, mm=1.5)
    changed = photo.changed(after)
    assert changed[face].all() and photo.mm_from(photo.labels >= UNKNOWN)[changed].max() < 0.6
    reds = (to_log(each)[..., 0] for each in (photo.linear, after))
    assert np.polyfit(*((red - blurred(red, 2))[face] for red in reds), 1)[0] > 0.7


def test_six_teeth_made_lighter_are_lighter_no_pinker_and_as_glossy(photo):
    new = dentitions_of(api.restore(photo.result, FRONT, shade=4, alternatives=0, texture_size=512))[1]
    layers = photo.layers(new)
    own = photo.inside(*FRONT) & (photo.mm_from(~np.isin(layers.labels, FRONT)) > 0.5)
    before, after = (lab(to_srgb(each)) for each in (photo.linear, layers.composite))
    lighter, pinker, yellower = (after - before)[own].mean(axis=0)
    peaks = [np.quantile((each[..., 0] - blurred(each[..., 0], photo.mm))[own], 0.99) for each in (before, after)]
    assert lighter > 2 and abs(pinker) < 3 and yellower < 0 and peaks[1] > 0.6 * peaks[0]


def test_a_moved_tooth_carries_its_own_marks(photo):
    y, x = np.argwhere(photo.inside(11)).mean(axis=0).round().astype(int)
    linear = cv2.circle(photo.linear.copy(), (x, y), round(0.6 * photo.mm), (0.1, 0.4, 0.1), -1)
    plate = replace(photo.plate, linear=linear, window=replace(photo.plate.window, linear=linear))
    after = photo.layers(photo.moved(11, [0, 0, -1.0]), plate).composite
    moved_mm = (np.argwhere(after[..., 1] > after[..., 0] + 0.1).mean(axis=0) - [y, x]) / photo.mm
    assert moved_mm == pytest.approx([1, 0], abs=0.25)


def test_gold_is_yellow_and_mirrors_more_than_one_tone(photo):
    after, own = photo.picture(photo.edited("gold")), photo.inside(21)
    red, green, blue = after[own].mean(axis=0)
    assert red > green > 2 * blue and fine_detail(after, own, 2 * photo.mm) > 2 * fine_detail(
        photo.linear, own, 2 * photo.mm
    )
    assert not photo.changed(after)[photo.inside(11, 22, mm=1.5)].any()


def test_a_removed_tooth_leaves_a_red_socket_or_a_healed_ridge(photo):
    socket, healed = (photo.layers(photo.same, actions={11: "remove"}, healed=each) for each in (False, True))
    own, enamel = photo.inside(11), np.median(photo.linear[photo.inside(11)][:, 1])
    assert (socket.composite == photo.picture(photo.edited("knocked_out"))).all()
    redness = []
    for layers in (socket, healed):
        gum = own & (layers.labels == GUM)
        assert gum.any() and not (layers.labels == 11).any()
        assert (layers.composite[own & (layers.labels < UNKNOWN)][:, 1] < 0.6 * enamel).mean() > 0.97
        redness.append(np.median(layers.composite[gum][:, 0] / layers.composite[gum][:, 1]))
    assert redness[0] > 1.2 * redness[1]


def test_a_long_fang_passes_over_the_lip_with_a_shadow_unless_it_is_put_behind(photo):
    fang, lip = photo.moved(13, [0, 0, -7.0]), photo.inside(COVER)
    over, behind = photo.layers(fang), photo.layers(fang, in_front={13: False})
    drawn = lip & (over.teeth[..., 3] > 0.9)
    assert drawn.sum() > photo.mm**2 and not photo.changed(behind.composite)[drawn & photo.inside(COVER, mm=1)].any()
    beside = lip & (over.teeth[..., 3] < 0.1) & (photo.mm_from(drawn) < 0.7)
    assert over.shadow[beside].mean() < 0.9 and (over.shadow[photo.mm_from(over.labels == 13) > 6] == 1).all()


def test_a_fang_in_the_other_row_does_not_bring_a_tooth_over_its_own_lip(photo):
    raised, above = photo.moved(13, [0, -4, 5.0]), np.argwhere(photo.inside(13))[:, 0].min()
    layers = photo.layers(raised, actions={33: "replace"}, in_front={13: True, 33: True})
    drawn = layers.labels == 13
    assert drawn.any() and not (drawn & photo.inside(COVER))[:above].any()


def test_a_row_that_the_plate_does_not_show_is_not_drawn(photo):
    window = photo.plate.window
    hidden = replace(window, labels=np.where(window.is_lower, 0, window.labels).astype(np.uint8))
    lower = {fdi: "replace" for fdi in photo.result.mouth.teeth if fdi > 30}
    plate = replace(photo.plate, window=hidden, shown={"upper": 1.0, "lower": 0.0})
    assert photo.layers(photo.same, actions=lower).teeth.any()
    assert not photo.layers(photo.same, plate, actions=lower).teeth.any()


def test_exposure_and_tint_multiply_the_teeth_that_change(photo):
    own = photo.inside(11, mm=1.5)
    plain = photo.picture(photo.same, actions={11: "replace"}, grain=0)
    graded = photo.picture(photo.same, actions={11: "replace"}, grain=0, exposure=-1, tint=(1, 1, 0.5))
    assert np.median(graded[own] / plain[own], axis=0) == pytest.approx([0.5, 0.5, 0.25], rel=0.02)
    assert (graded == plain)[photo.inside(21, mm=1.5)].all()


def test_softness_blurs_a_new_tooth(photo):
    plate, gold = replace(photo.plate, focus_px=1.0), photo.edited("gold")
    sharp, soft = (photo.layers(gold, plate, softness=each, grain=0).composite for each in (1, 3))
    assert fine_detail(soft, photo.inside(21), 2) < 0.7 * fine_detail(sharp, photo.inside(21), 2)


@pytest.mark.parametrize("times", [1, 2])
def test_what_is_drawn_gets_the_plates_grain(photo, times):
    plate, own = replace(photo.plate, grain=np.eye(3) * 0.015**2), photo.inside(11, mm=1)
    after = photo.layers(photo.same, plate, actions={11: "replace"}, grain=times).composite
    assert grain_of(after, own).trace() == pytest.approx(times**2 * plate.grain.trace(), rel=0.3)


def test_an_environment_lights_new_teeth_from_its_own_side(photo):
    left, right = np.full((2, 16, 32, 3), 0.05, np.float32)
    left[:, :12], right[:, 20:] = [2, 1, 1], [2, 1, 1]
    lit = [photo.picture(photo.same, actions={11: "replace"}, environment=each) for each in (left, right)]
    own = photo.inside(11)
    assert np.corrcoef(np.nonzero(own)[1], np.log(lit[1][own] / lit[0][own])[:, 1])[0, 1] > 0.5
    assert lit[0][own][:, 0].mean() > 1.6 * lit[0][own][:, 1].mean()


def test_roughness_and_wetness_change_the_highlights(photo):
    def peak(after):
        return np.quantile((after - cv2.medianBlur(photo.linear, 5))[photo.inside(11)][:, 2], 0.99)

    rough = photo.with_maps(11, roughness=np.full((8, 8), 255, np.uint8))
    dry, wet = (replace(photo.same, wetness={11: each}) for each in (0, 3))
    assert max(peak(photo.picture(rough)), peak(photo.picture(dry))) < 0.8 * peak(photo.linear)
    assert peak(photo.picture(wet)) > 1.2 * peak(photo.linear)


def test_a_bump_map_shows_as_relief(photo):
    normal = np.full((256, 256, 3), (128, 128, 255), np.uint8)
    normal[np.arange(256) % 4 < 2, :, 1], normal[np.arange(256) % 4 >= 2, :, 1] = 190, 66
    after, own = photo.picture(photo.with_maps(11, normal=normal)), photo.inside(11, mm=1)
    assert fine_detail(after, own, photo.mm) > 1.5 * fine_detail(photo.linear, own, photo.mm)


def test_the_gums_colour_changes_the_gum_alone(photo):
    after, gum = (
        photo.picture(photo.with_maps(GUM, colour=photo.same.maps_of(GUM).colour // 2)),
        photo.inside(GUM, mm=0.3),
    )
    assert gum.any() and after[gum].mean() < 0.5 * photo.linear[gum].mean()
    assert not photo.changed(after)[photo.mm_from(photo.labels == GUM) > 0.7].any()


def test_a_mesh_of_any_topology_is_drawn(photo):
    mouth = photo.result.mouth
    tooth = mouth.teeth[21]
    stud = replace(tooth, vertices=np.vstack([tooth.vertices + [-4, -3, 0], tooth.vertices[:1]]))
    layers = photo.layers(replace(photo.same, mouth=Mouth(mouth.teeth | {19: stud}, mouth.gums)))
    own = layers.labels == 19
    assert own.sum() > 30 * photo.mm**2 and np.median(layers.teeth[own][:, 3]) == 1


@pytest.mark.parametrize("wrong", [{"exposure": 9}, {"grain": -1}, {"tint": (1, np.nan, 1)}, {"actions": {11: "gild"}}])
def test_a_look_out_of_range_is_refused(wrong):
    with pytest.raises(api.InputError):
        Look(**wrong)
