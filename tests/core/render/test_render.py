"""Rays, label images and overlays."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid.detect.matte import COVER, GUM, OPEN, Matte
from cuspid.geometry.arrays import unit
from cuspid.geometry.cameras import Camera, intrinsics, look_at, pixel_grid
from cuspid.model.jaw import upper_from_lower
from cuspid.model.mouth import View
from cuspid.model.numbers import ARCH
from cuspid.model.prior import load_prior
from cuspid.render.caster import Caster
from cuspid.render.labels import label_image
from cuspid.render.overlay import overlay
from cuspid.render.visibility import MouthCaster
from cuspid.surface.gums import with_gums

SIZE = (900, 700)
PRIOR = load_prior()
MOUTH = with_gums(PRIOR.instance(PRIOR.mean()))
POSE = look_at(np.array([60.0, -190, 20]), np.zeros(3))
CAMERA = Camera(
    intrinsics(2200, SIZE), np.array([-0.3, 0, 0, 0, 0]), {"upper": POSE, "lower": POSE @ upper_from_lower(0.1)}
)
VIEW = View("photo", "photo.jpg", SIZE, CAMERA)


@given(st.integers(0, 1000), st.floats(-0.2, 0.2))
def test_a_pixels_ray_leads_back_to_the_point(seed, barrel):
    points = np.random.default_rng(seed).uniform([-30, -30, 150], [30, 30, 250], (4, 5, 3))
    camera = Camera(CAMERA.K, np.array([barrel, 0, 0, 0, 0]))
    assert camera.rays(camera.project(points)) == pytest.approx(unit(points), abs=1e-6)


def test_a_hit_gives_its_distance_and_its_place_on_the_triangle():
    corners = np.array([[0, 0, 4], [9, 0, 4], [0, 9, 4.0]])
    hits = Caster(corners, np.array([[0, 1, 2]])).cast(np.zeros(3), unit(np.array([[2, 4, 4.0], [0, 0, -1]])))
    assert hits.triangle.tolist() == [0, -1]
    assert hits.distance == pytest.approx([6, np.inf])
    assert hits.blend(corners[None])[0] == pytest.approx([2, 4, 4], abs=1e-5)


def test_labels_equal_a_ray_per_pixel():
    exact = MouthCaster(MOUTH).see(CAMERA, pixel_grid(*SIZE))[0]
    assert {GUM, 11, 24, 33} <= set(np.unique(exact))
    assert (label_image(MOUTH, VIEW, None) != np.where(exact == GUM, 0, exact)).sum() < 20


def test_what_the_matte_covers_is_left_out():
    labels = np.full((350, 450), OPEN, np.uint8)
    labels[0, :2] = 11, 41
    labels[:, 200:] = COVER
    hidden = label_image(MOUTH, VIEW, Matte(labels, np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]])))
    whole = label_image(MOUTH, VIEW, None)
    assert np.array_equal(hidden[:, :400], whole[:, :400])
    assert whole[:, 400].any()
    assert not hidden[:, 400:].any()


def test_a_row_that_the_photo_does_not_show_hides_nothing():
    from_above = look_at(np.array([0, -30.0, 200]), np.zeros(3))
    view = replace(VIEW, camera=replace(CAMERA, camera_from_row={"upper": from_above, "lower": from_above}))
    labels = label_image(MOUTH, view, Matte(np.full(SIZE[::-1], 36, np.uint8), np.eye(3)))
    assert set(np.unique(labels)) == {0, *ARCH["lower"]}


def test_an_overlay_draws_on_a_copy():
    photo = np.full((*SIZE[::-1], 3), 90, np.uint8)
    drawn = overlay(photo, label_image(MOUTH, VIEW, None))
    assert 0.005 < (drawn != 90).any(axis=2).mean() < 0.1
    assert (photo == 90).all()
    assert (overlay(photo, np.zeros(SIZE[::-1], np.uint8)) == 90).all()
