"""The fit, on exact mattes of mouths drawn from the prior."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import binary_dilation

from cuspid.detect.matte import COVER, OPEN
from cuspid.errors import InputError
from cuspid.fit import fit_mouth
from cuspid.fit.clearance import cleared
from cuspid.fit.guess import first_guess
from cuspid.fit.pose import PER_VIEW, Pose
from cuspid.fit.readings import first_reading
from cuspid.fit.shape import Shape
from cuspid.geometry.cameras import eye_of
from cuspid.geometry.mesh import triangulate
from cuspid.geometry.transforms import rigid, rotation
from cuspid.media.colmap import Mount
from cuspid.model import template
from cuspid.model.contact import neighbours, opposites
from cuspid.model.hints import Hints, Measurement
from cuspid.model.numbers import ARCH, ROWS, TEETH, partner
from cuspid.render.caster import Caster
from tests.support.drawn import (
    PRIOR,
    SIZE,
    behind_lips,
    camera,
    error_mm,
    five_views,
    labels_of,
    observed,
    person,
    renumbered,
)

MEAN = PRIOR.instance(PRIOR.mean())
TRUE = person(3)
FRONT = (13, 12, 11, 21, 22, 23)


def fitted(views, hints=None, **more):
    return fit_mouth([observed(name, labels) for name, labels in views.items()], PRIOR, hints or Hints(), **more)


def overlap(a, b):
    """Of the pixels on or around the teeth of `b` that either calls a tooth, the share on whose number both agree."""
    return ((a == b) & (a > 10)).sum() / (((a > 10) | (b > 10)) & binary_dilation(b > 10, iterations=15)).sum()


def crosses(a, b):
    """Whether any edge of one tooth passes through the other's surface."""
    start, end = a[template.QUADS], a[np.roll(template.QUADS, 1, axis=1)]
    return (Caster(b, triangulate(template.QUADS)).cast(start, end - start).distance < 1).any()


@pytest.fixture(scope="module")
def views():
    return five_views(TRUE)


@pytest.fixture(scope="module")
def fit(views):
    return fitted(views)


def test_five_views_recover_the_teeth(fit):
    assert error_mm(fit.teeth, TRUE) < min(0.3, error_mm(MEAN, TRUE) / 2)
    assert fit.seen == set(TEETH)
    assert not fit.bite_inferred
    assert fit.size_from == "prior"
    assert not any(view.mirrored for view in fit.views)


def test_each_camera_shows_the_teeth_where_its_photo_does(fit, views):
    for view in fit.views:
        assert overlap(labels_of(fit.teeth, view.camera), views[view.name]) > 0.88, view.name


def test_the_order_of_photos_does_not_matter(fit, views):
    assert error_mm(fitted(dict(reversed(views.items()))).teeth, fit.teeth) < 0.01


def test_no_fitted_tooth_passes_through_another(fit):
    for a, b in neighbours(fit.teeth) + opposites(fit.teeth):
        assert not crosses(fit.teeth[a], fit.teeth[b]), (a, b)


@settings(max_examples=4)
@given(st.integers(0, 1000))
def test_clearing_parts_crowded_crowns_and_roots(seed):
    before = person(seed)
    after = cleared(before)
    assert any(crosses(before[a], before[b]) for a, b in neighbours(before))
    assert not any(crosses(after[a], after[b]) or crosses(after[b], after[a]) for a, b in neighbours(after))
    assert error_mm(after, before) < 0.05


def test_lip_edges_do_not_shorten_a_tooth():
    labels = labels_of(MEAN, camera(0))
    rows = np.flatnonzero((labels == 11).any(axis=1))
    teeth = fitted({"smile": behind_lips(labels, int(rows.mean()), rows[-1] + 12)}).teeth

    def slenderness(tooth):
        extent = np.ptp(tooth[template.IS_CROWN], axis=0)
        return extent[2] / extent[0]

    assert slenderness(teeth[11]) == pytest.approx(slenderness(MEAN[11]), rel=0.08)


def test_one_row_is_enough_and_the_other_is_marked_inferred():
    labels = labels_of(TRUE, camera(10, opening=8))
    labels[np.flatnonzero((labels > 30).any(axis=1))[0] :] = COVER
    fit = fitted({"smile": labels})
    assert set(FRONT) <= fit.seen <= set(ARCH["upper"])
    assert set(fit.teeth) == set(TEETH)
    assert fit.bite_inferred
    assert all(fit.uncertainty_mm[fdi + 30] > fit.uncertainty_mm[fdi] for fdi in (11, 12, 13))
    shown = np.where(labels == COVER, COVER, labels_of(fit.teeth, fit.views[0].camera))
    assert overlap(shown, labels) > 0.88


def test_the_jaw_opens_by_photo():
    fit = fitted({str(angle): labels_of(TRUE, camera(3 * angle - 15, opening=angle)) for angle in (0, 5, 10)})
    for view in fit.views:
        jaw = np.linalg.inv(view.camera.camera_from_row["upper"]) @ view.camera.camera_from_row["lower"]
        swing = jaw @ [0, -15, 0, 1] - [0, -15, 0, 1]
        assert -swing[2] == pytest.approx(1.5 * int(view.name), abs=1.5)


def test_a_missing_tooth_is_found_unasked():
    assert set(TEETH) - set(fitted(five_views(person(3, missing=(12, 35)))).teeth) == {12, 35}


def test_a_closed_extraction_space_is_found_though_numbered_straight_through():
    teeth = dict(person(3, missing=(14,)))
    step = (TRUE[14] - TRUE[15])[template.IS_CROWN].mean(axis=0) * [1, 1, 0]
    teeth |= {fdi: teeth[fdi] + step for fdi in (15, 16, 17)}
    fit = fitted({name: renumbered(labels, {15: 14, 16: 15, 17: 16}) for name, labels in five_views(teeth).items()})
    assert set(TEETH) - set(fit.teeth) == {14}
    assert error_mm(fit.teeth, teeth) < 0.35


def test_a_lower_incisor_that_one_photo_still_numbers_is_left_out_of_all():
    views = five_views(person(3, missing=(41,)))
    views["left"] = renumbered(views["left"], {42: 41})
    fit = fitted(views)
    assert set(TEETH) - set(fit.teeth) == {41}
    assert not any(41 in matte.labels for matte in fit.mattes)


def test_two_molars_run_together_do_not_pull_the_fit(views, fit):
    merged = fitted(views | {"lower": renumbered(views["lower"], {37: 36})})
    assert error_mm(merged.teeth, fit.teeth) < 0.15


def test_a_covered_tooth_is_inferred_and_not_missing(views):
    fit = fitted({"front": renumbered(views["front"], {12: COVER})})
    assert 12 in set(fit.teeth) - fit.seen


def test_a_tooth_said_to_be_missing_is_left_out(views):
    fit = fitted({"front": views["front"]}, Hints(missing=frozenset({22, 47})))
    assert set(TEETH) - set(fit.teeth) == {22, 47}
    assert 22 not in fit.mattes[0].labels


def test_a_chipped_corner_is_kept():
    chipped = MEAN[11].copy()
    corner = chipped[np.argmax(chipped @ [1, 0, -1])]
    chipped[:, 2] += 1.6 * np.exp(-np.sum((chipped - corner) ** 2, axis=1) / 9)
    labels = labels_of(MEAN | {11: chipped}, camera(0, opening=4))
    lost = (labels_of(MEAN, camera(0, opening=4)) == 11) & (labels != 11)
    fit = fitted({"front": labels})
    assert lost.sum() > 50
    assert (labels_of(fit.teeth, fit.views[0].camera)[lost] == 11).mean() < 0.25


def test_an_occlusal_photo_through_a_mirror_is_recognised(views):
    flipped = renumbered(views["upper"], {fdi: partner(fdi) for fdi in TEETH})[:, ::-1]
    fit = fitted(views | {"upper": flipped})
    assert [view.name for view in fit.views if view.mirrored] == ["upper"]
    assert overlap(labels_of(fit.teeth, fit.views[3].camera), views["upper"][:, ::-1]) > 0.88


def test_a_lone_photo_is_mirrored_only_when_told(views):
    flipped = renumbered(views["front"], {fdi: partner(fdi) for fdi in TEETH})[:, ::-1]
    told = fitted({"front": flipped}, Hints(mirrored=frozenset({"front"})))
    assert not fitted({"front": flipped}).views[0].mirrored
    assert error_mm(told.teeth, fitted({"front": views["front"]}).teeth) < 0.1


def test_a_photo_numbered_one_tooth_off_is_renumbered(views):
    off = {a: b for row in ROWS for a, b in zip(ARCH[row][1:], ARCH[row], strict=False)}
    fit = fitted(views | {"left": renumbered(views["left"], off)})
    assert overlap(fit.mattes[1].labels, views["left"]) > 0.97


def test_a_stranger_is_rejected(views):
    fit = fitted(views | {"stranger": labels_of(person(8), camera(15))})
    assert [view.name for view in fit.views if view.camera is None] == ["stranger"]
    assert "someone else" in fit.views[-1].reason


def test_a_photo_without_teeth_is_rejected_and_alone_is_refused(views):
    blank = np.full(SIZE[::-1], COVER, np.uint8)
    assert [view.status for view in fitted({"shut": blank, "front": views["front"]}).views] == ["rejected", "fitted"]
    with pytest.raises(InputError, match=r"shut\.png.*wide smile"):
        fitted({"shut": blank})


def test_a_measurement_gives_the_size_and_leaves_the_picture(views):
    fit = fitted({"front": views["front"]}, Hints(measurement=Measurement((11,), 10.0)))
    assert fit.size_from == "measurement"
    assert np.ptp(fit.teeth[11][template.IS_CROWN, 0]) == pytest.approx(10, abs=0.5)
    assert overlap(labels_of(fit.teeth, fit.views[0].camera), views["front"]) > 0.88
    with pytest.raises(InputError, match="check the teeth and the unit"):
        fitted({"front": views["front"]}, Hints(measurement=Measurement((11,), 40.0)))


@pytest.mark.parametrize(("unit_mm", "size_from"), [(1000, "cameras"), (73, "prior")])
def test_calibrated_cameras_are_held_and_give_size_and_place(unit_mm, size_from):
    large = {fdi: 1.1 * vertices for fdi, vertices in TRUE.items()}
    rig_from_mouth = rigid(np.array([0.3, -0.2, 1.0]), np.array([40.0, 900, -20]))
    views, mounts = {}, {}
    for yaw, pitch in ((-40, 10), (0, -15), (40, 10)):
        through = camera(yaw, pitch, opening=4)
        K = through.K * [1, 1.01, 1] + [[0, 0, 9], [0, 0, -7], [0, 0, 0]]
        through = replace(through, K=K, distortion=np.array([-0.5, 0, 0, 0, 0]))
        camera_from_rig = through.camera_from_row["upper"] @ np.linalg.inv(rig_from_mouth)
        camera_from_rig[:3, 3] /= unit_mm
        views[str(yaw)], mounts[str(yaw)] = (
            labels_of(large, through),
            Mount(K, through.distortion, camera_from_rig, ("", 0)),
        )
    fit = fitted(views, mounts=mounts)
    assert fit.size_from == size_from
    for view in fit.views:
        pose, mount = view.camera.camera_from_row["upper"] @ np.linalg.inv(fit.rig_from_mouth), mounts[view.name]
        assert np.array_equal(view.camera.K, mount.K)
        assert pose[:3, :3] == pytest.approx(mount.camera_from_rig[:3, :3], abs=1e-4)
        assert overlap(labels_of(fit.teeth, view.camera), views[view.name]) > 0.88
    if size_from == "cameras":
        for fdi in FRONT:
            found, true = (np.r_[teeth[fdi][template.IS_CROWN].mean(axis=0), 1] for teeth in (fit.teeth, large))
            assert np.linalg.norm(fit.rig_from_mouth @ found - rig_from_mouth @ true) < 0.6


@settings(max_examples=8)
@given(st.floats(-70, 70), st.floats(-20, 20), st.integers(0, 3))
def test_the_first_guess_finds_the_direction_of_a_turned_photo(yaw, pitch, quarter_turns):
    through = camera(yaw, pitch, opening=2)
    seen = observed("photo", np.rot90(labels_of(TRUE, through)[:, 60:420], quarter_turns))
    seen = replace(seen, photo=replace(seen.photo, size=(360, 360)))
    eye = first_guess(first_reading(seen, Hints(), {}), Shape(PRIOR, PRIOR.mean(), TEETH)).pose.eyes[0]
    true = eye_of(through.camera_from_row["upper"])
    assert eye @ true / np.linalg.norm(eye) / np.linalg.norm(true) > np.cos(np.radians(15))


@given(st.integers(0, 1000))
def test_view_slopes_match_finite_differences(seed):
    rng = np.random.default_rng(seed)
    pose = Pose(SIZE, rng.normal(0, 5, 3), rotation(rng.normal(size=3)), rng.uniform(0, 300, 2), 6, 1500, np.zeros(6))
    points, lower, normals = rng.normal(0, 15, (8, 3)), np.arange(8) % 2 == 0, rng.normal(size=(8, 2))

    def along(pose, points):
        return (pose.pixels(pose.to_camera(points, lower)) * normals).sum(axis=1)

    by_view, by_point = pose.slopes(pose.to_camera(points, lower), lower, normals)
    step, shift = 1e-6 * rng.normal(size=PER_VIEW), 1e-6 * rng.normal(size=3)
    moved = along(pose.stepped(step), points + shift) - along(pose, points)
    assert moved == pytest.approx(by_view @ step + by_point @ shift, abs=1e-7)


def test_a_tooth_broken_to_a_stump_is_not_made_whole():
    labels = labels_of(TRUE, camera(0, opening=8))
    rows = np.flatnonzero((labels == 21).any(axis=1))
    labels[rows[len(rows) // 3] :][labels[rows[len(rows) // 3] :] == 21] = OPEN
    fit = fitted({"front": labels})
    drawn = labels_of(fit.teeth, fit.views[0].camera)
    for fdi in (11, 21):
        assert np.sum(drawn == fdi) == pytest.approx(np.sum(labels == fdi), rel=0.25)


def test_a_second_molar_that_has_not_come_through_is_left_out():
    fit = fitted(five_views(person(3, (37,))))
    assert set(TEETH) - set(fit.teeth) == {37}


def test_three_lower_incisors_are_found_though_the_photos_count_four():
    teeth = dict(person(3, missing=(41,)))
    step = (TRUE[41] - TRUE[42])[template.IS_CROWN].mean(axis=0) * [0.5, 0.5, 0]
    teeth |= {fdi: teeth[fdi] + (step if fdi > 40 else -step) for fdi in teeth if fdi > 30}
    views = five_views(teeth)
    views["lower"] = renumbered(views["lower"], {42: 41, 43: 42, 44: 43})
    views["left"] = renumbered(views["left"], {42: 41, 43: 42})
    assert set(TEETH) - set(fitted(views).teeth) == {41}
