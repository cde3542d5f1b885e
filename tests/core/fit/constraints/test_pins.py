"""Pins, locks and known lenses in the fit, and the drag that previews it."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from cuspid.detect.matte import GUM
from cuspid.errors import InputError
from cuspid.fit import fit_mouth
from cuspid.fit.constraints.pins import pins_of
from cuspid.fit.pose import PER_VIEW
from cuspid.fit.resume import resume_draft
from cuspid.fit.terms import pin_residuals
from cuspid.jobs import correct
from cuspid.jobs.reconstruct import reconstruction_from_fit
from cuspid.model.corrections import POINTS, Pin, ViewHints
from cuspid.model.edits import Edits
from cuspid.model.hints import Hints, Measurement
from cuspid.model.template import IS_CROWN
from cuspid.render.tracing import fitted_tracing, point_under, trace_outlines, vertex_pixels
from cuspid.render.visibility import MouthCaster
from cuspid.surface.gums import with_gums
from tests.support.drawn import PRIOR, SIZE, camera, labels_of, observed, person

TRUE = person(1)
CAMERAS = {"front": camera(0, opening=4), "left": camera(45, opening=4)}
PX_PER_MM = SIZE[0] / 85


@cache
def photos(seed=1):
    return [observed(name, labels_of(person(seed), through), drawn=True) for name, through in CAMERAS.items()]


def fitted(hints, observations=None):
    observations = observations or photos()
    fit = fit_mouth(observations, PRIOR, hints)
    return reconstruction_from_fit(with_gums(fit.teeth), fit, observations, hints)


@pytest.fixture(scope="module")
def plain():
    return fitted(Hints())


def pixel(teeth, through, fdi, point="edge"):
    return vertex_pixels(teeth, through, np.array([fdi]), np.array([POINTS[point]]))[0]


def shown(result, fdi, point="edge", view=0):
    return pixel(result.mouth.tooth_vertices, result.views[view].camera, fdi, point)


def moved_mm(a, b, fdi):
    return np.linalg.norm(a.mouth.teeth[fdi].vertices - b.mouth.teeth[fdi].vertices, axis=1)[IS_CROWN].mean()


def pinned(pixel, **more):
    return Hints(views={"front": ViewHints(pins=[Pin(11, "edge", pixel)])}, **more)


def test_a_pins_jacobian_matches_finite_differences(plain):
    draft = resume_draft(
        plain.mouth.tooth_vertices, plain.coefficients, plain.views[1:], plain.photos, plain.mattes, PRIOR
    )
    pose, pins = (
        replace(draft.views[0].pose, jaw=np.zeros(6)),
        pins_of([Pin(21, "gum", (0, 0)), Pin(33, "edge", (0, 0))], np.asarray),
    )
    pins = replace(pins, pixels=pose.pixels(pins.in_camera(draft.shape, pose)))
    poses = pose, *map(pose.stepped, 1e-6 * np.eye(PER_VIEW))
    here, *there = (next(pin_residuals(0, each, pins, draft.shape, teeth_free=False)) for each in poses)
    np.testing.assert_allclose([(rows.values - here.values) / 1e-6 for rows in there], here.jacobian.T, atol=0.05)


def test_a_drag_foretells_the_fit_which_obeys_its_pin_and_spares_the_rest(plain):
    start = shown(plain, 11)
    hints = pinned(target := start + [0, 1.2 * PX_PER_MM])
    drag = correct.start_drag(plain, plain.views[0], pinned(start))
    drag.follow(hints.view("front").pins)
    live, final = correct.apply_drag(plain, plain.views[0], drag), fitted(hints)
    for result in (live, final):
        np.testing.assert_allclose(shown(result, 11), target, atol=0.1 * PX_PER_MM)
        np.testing.assert_allclose(shown(result, 11, "gum"), shown(plain, 11, "gum"), atol=0.4 * PX_PER_MM)
        np.testing.assert_allclose(shown(result, 23), shown(plain, 23), atol=0.15 * PX_PER_MM)
    assert moved_mm(live, final, 11) < 0.5 * moved_mm(plain, final, 11)
    drag.follow(pinned(start).view("front").pins, iterations=5)
    assert moved_mm(correct.apply_drag(plain, plain.views[0], drag), plain, 11) < 0.02


def test_a_pin_mends_a_wrong_outline():
    labels = photos()[0].matte.labels.copy()
    top = np.argwhere(labels == 11)[:, 0].min()
    labels[: top + 11][labels[: top + 11] == 11] = GUM
    true, wrong = pixel(TRUE, CAMERAS["front"], 11, "gum"), [observed("front", labels, drawn=True)]
    mended = fitted(Hints(views={"front": ViewHints(pins=[Pin(11, "gum", true)])}), wrong)
    assert np.linalg.norm(shown(fitted(Hints(), wrong), 11, "gum") - true) > PX_PER_MM
    assert np.linalg.norm(shown(mended, 11, "gum") - true) < 0.1 * PX_PER_MM


def by_hand(through, flipped=False, count=9):
    points = [
        (11, "edge"),
        (21, "gum"),
        (23, "edge"),
        (25, "edge"),
        (31, "edge"),
        (34, "edge"),
        (12, "gum"),
        (24, "gum"),
        (33, "gum"),
    ]
    pixels = np.array([pixel(TRUE, through, *point) for point in points])
    pixels = pixels * [-1, 1] + [SIZE[0] - 1, 0] if flipped else pixels
    return ViewHints(pins=[Pin(*point, at) for point, at in zip(points[:count], pixels, strict=False)])


@pytest.mark.parametrize("flipped", [False, True])
def test_pins_alone_fit_a_photo(flipped):
    blank = [replace(photos()[1], matte=None, reason="no teeth")]
    result = fitted(
        Hints(views={"left": by_hand(CAMERAS["left"], flipped)}, mirrored=frozenset(["left"] * flipped)), blank
    )
    assert result.seen == {11, 12, 21, 23, 24, 25, 31, 33, 34} and result.views[0].mirrored == flipped
    for fdi in (22, 32, 35):
        true = pixel(TRUE, CAMERAS["left"], fdi)
        true[0] = SIZE[0] - 1 - true[0] if flipped else true[0]
        assert np.linalg.norm(shown(result, fdi) - true) < 1.5 * PX_PER_MM


def test_pins_that_say_too_little_or_nonsense_are_refused(plain):
    blank = [replace(photos()[1], matte=None, reason="no teeth")]
    with pytest.raises(InputError, match="too few pins"):
        fitted(Hints(views={"left": by_hand(CAMERAS["left"], count=3)}), blank)
    with pytest.raises(InputError, match="over 12 mm from its tooth"):
        fitted(pinned(shown(plain, 11) + 20 * PX_PER_MM), photos()[:1])


def test_placing_by_hand_shifts_then_turns_the_teeth(plain):
    photo, marked = photos()[1].photo, by_hand(CAMERAS["left"])
    ready = correct.ready_to_pin(plain, photo, Hints())
    for count, tolerance_mm in ((1, None), (9, 0.5)):
        hints = Hints(views={"left": replace(marked, pins=marked.pins[:count])})
        drag = correct.start_drag(ready, ready.views[1], hints)
        drag.follow(hints.view("left").pins, iterations=30)
        placed = correct.apply_drag(ready, ready.views[1], drag)
        assert moved_mm(placed, plain, 11) < 1e-9
        wanted = (
            shown(plain, 22, view=1)
            if tolerance_mm
            else shown(ready, 22, view=1) - shown(ready, 11, view=1) + marked.pins[0].pixel
        )
        assert np.linalg.norm(shown(placed, 22, view=1) - wanted) < (tolerance_mm or 0.3) * 2 * PX_PER_MM


def test_a_locked_tooth_stays_and_sliders_and_pins_ride_on_top(plain):
    edits = Edits({"overjet": 1}, {21: {"size": 10}, 11: {"biting": 1}})
    edited = correct.edit(plain, edits)
    target = shown(edited, 11)
    result = fitted(pinned(target, locked=correct.locks(edited, [21, 33]), edits=edits), photos(2))
    assert moved_mm(result, edited, 21) < 0.005 and moved_mm(result, edited, 33) < 0.005 < 0.3 < moved_mm(
        result, edited, 43
    )
    np.testing.assert_allclose(shown(result, 11), target, atol=0.15 * PX_PER_MM)


def test_a_lock_does_not_make_a_tooth_better_known(plain):
    locked = fitted(Hints(locked=correct.locks(plain, [21, 17])), photos())
    for fdi in (21, 17):
        assert locked.uncertainty_mm[fdi] == pytest.approx(plain.uncertainty_mm[fdi], rel=0.2)


def test_a_lock_survives_a_known_size():
    hints = Hints(measurement=Measurement((13, 23), 40))
    sized = fitted(hints, photos()[:1])
    assert moved_mm(fitted(replace(hints, locked=correct.locks(sized, [12])), photos()[:1]), sized, 12) < 0.1


def test_a_set_focal_length_is_held_and_a_present_tooth_is_kept():
    gapped = observed("front", labels_of(person(1, missing=(12,)), CAMERAS["front"]), drawn=True)
    gapped = replace(gapped, photo=replace(gapped.photo, focal_px=2000.0))
    assert 12 not in fit_mouth([gapped], PRIOR, Hints()).teeth
    fit = fit_mouth([gapped], PRIOR, Hints(present=frozenset({12}), views={"front": ViewHints(focal_mm=150)}))
    assert 12 in fit.teeth and fit.views[0].camera.K[0, 0] == pytest.approx(2000, rel=1e-3)


def test_outlines_lie_on_the_labels_and_ride_on_the_teeth(plain):
    view, matte, caster = plain.views[0], plain.mattes["front"], MouthCaster(plain.mouth)
    lines, found = fitted_tracing(plain.mouth, caster, view, matte), trace_outlines(matte)
    mine, theirs = lines.pixels[lines.tooth == 11], found.pixels[found.tooth == 11]
    assert np.linalg.norm(mine[:, None] - theirs, axis=2).min(axis=1).mean() < 0.25 * PX_PER_MM
    lowered = lines.moved({fdi: tooth - [0, 0, 1] for fdi, tooth in plain.mouth.tooth_vertices.items()}, view.camera)
    assert (lowered.pixels - lines.pixels)[:, 1].mean() == pytest.approx(PX_PER_MM, rel=0.15)
    assert point_under(plain.mouth, caster, view.camera, shown(plain, 12, "face"), matte) == (12, POINTS["face"])
    assert point_under(plain.mouth, caster, view.camera, np.zeros(2), matte) is None
