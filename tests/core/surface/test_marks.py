"""What is planted on the teeth reaches the texture whole, and what only the light or a lip put there does not."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuspid.design.tissue import with_shades
from cuspid.detect.matte import COVER, GUM
from cuspid.model import gum_template, template
from cuspid.surface.bake import bake
from cuspid.surface.balance import HUE, Complexion, own_shade, pigment_of
from cuspid.surface.choosing import MOST_VIEWS, best_views
from cuspid.surface.finishing import multiplied
from cuspid.surface.pattern import LOG_OF_SRGB
from cuspid.surface.texels import to_pixels
from tests.support.studio import FACE, LIP, MIDDLE, SIZE, TEXELS, Studio, colours, tooth_change

EYES = (0, -200, 0), (95, -175, 0), (-95, -175, 0)
MARKS = {
    "stain": (12, 0.9, (0.6, 0.42, 0.25)),
    "speck": (11, 0.5, (0.5, 0.4, 0.3)),
    "dead tooth": (21, 20, (0.62, 0.55, 0.5)),
    "amalgam": (13, 1.6, (0.18, 0.2, 0.24)),
    "white spot": (41, 0.8, (1.06, 1.12, 1.35)),
}
"""Each mark's tooth, its radius in mm and what it multiplies the light by."""
PIGMENT = np.array([0.42, 0.45, 0.5])
GLINTING, SHADED, LICKED = 22, 31, 42


def log_change(first, second, mesh, vertices, atlas="teeth"):
    logs = (LOG_OF_SRGB[colours(getattr(each, atlas).colour, mesh, vertices).astype(int)] for each in (first, second))
    return np.subtract(*logs).mean(axis=0)


def kept(change, factor):
    return change @ np.log(factor) / np.square(np.log(factor)).sum()


def gum_above(mouth, fdi):
    wall = gum_template.WALL[:, gum_template.OUTER].ravel()
    aim = mouth.teeth[fdi].vertices[template.RINGS[template.GUM_RING, 0]] + [0, 0, 3]
    return wall[np.linalg.norm(mouth.gums["upper"].vertices[wall] - aim, axis=1).argmin()]


@pytest.fixture(scope="module")
def planted(mouth, tmp_path_factory):
    """Three photos baked clean, and then with the marks in all of them, a highlight that moves, a shadow and a lip."""
    studios = [Studio(mouth, tmp_path_factory.mktemp("marks"), eye) for eye in EYES]
    clean = bake(mouth, *zip(*(each.shot("clean") for each in studios), strict=True), size=2 * TEXELS)
    for studio, glint in zip(studios, (0, 4, -4), strict=True):
        for fdi, radius_mm, factor in MARKS.values():
            studio.light[studio.ball(fdi, mouth.teeth[fdi].vertices[MIDDLE], radius_mm)] *= factor
        studio.light[studio.ball(GUM, mouth.gums["upper"].vertices[gum_above(mouth, 22)], 3)] *= PIGMENT
        studio.light[studio.ball(GLINTING, mouth.teeth[GLINTING].vertices[template.RINGS[8, glint]], 0.7)] += 0.3
    studios[0].light[studios[0].ball(SHADED, mouth.teeth[SHADED].vertices[MIDDLE], 1.5)] *= 0.5
    studios[0].light[studios[0].ball(LICKED, mouth.teeth[LICKED].vertices[MIDDLE], 1.5)] = LIP
    return bake(mouth, *zip(*(each.shot("marked") for each in studios), strict=True), size=2 * TEXELS), clean


@pytest.mark.parametrize("mark", MARKS)
def test_a_mark_keeps_its_contrast(mouth, planted, mark):
    fdi, _, factor = MARKS[mark]
    change = log_change(*planted, mouth.teeth[fdi], MIDDLE) - log_change(*planted, mouth.teeth[23], FACE)
    assert 0.8 < kept(change, factor) < 1.2


def test_pigment_stays_on_the_gum(mouth, planted):
    on, off = (log_change(*planted, mouth.gums["upper"], gum_above(mouth, fdi), "gums") for fdi in (22, 12))
    assert 0.8 < kept(on - off, PIGMENT) < 1.2


@pytest.mark.parametrize("fdi", [GLINTING, SHADED, LICKED])
def test_a_highlight_a_shadow_and_a_lip_leave_no_patch(mouth, planted, fdi):
    change = tooth_change(mouth, *planted, fdi)
    assert np.abs(change - np.median(change, axis=0)).max() < 8


def test_no_mark_is_taken_for_metal(planted):
    assert not planted[0].teeth.metallic.any()


def test_whitening_leaves_a_gold_crown_as_it_is(mouth, studio):
    studio.light[studio.labels == 22] = 0.6, 0.44, 0.17
    whitened = with_shades(baked := studio.baked(), mouth, {12: 6, 22: 6})
    assert np.abs(tooth_change(mouth, whitened, baked, 22)).max() < 2 < tooth_change(mouth, whitened, baked, 12).mean()


def test_gold_and_polished_steel_are_metal_of_their_own_colours(mouth, studio):
    room = cv2.GaussianBlur(np.random.default_rng(0).standard_normal(SIZE[::-1]), (0, 0), 3)
    room = np.exp(0.7 * room / room.std())[..., None]
    studio.light = np.where((studio.labels == 11)[..., None], 0.2 * room, studio.light)
    studio.light[studio.labels == 22] = 0.6, 0.44, 0.17
    teeth = studio.baked().teeth
    metallic = [fdi for fdi, tooth in mouth.teeth.items() if colours(teeth.metallic, tooth, FACE).mean() > 128]
    assert sorted(metallic) == [11, 22]
    steel, gold = (colours(teeth.colour, mouth.teeth[fdi], FACE) for fdi in metallic)
    assert np.ptp(steel) < 15 and (gold @ [1, 0, -1]).min() > 70
    assert not colours(teeth.translucency, mouth.teeth[11], template.TOP).any()


def test_a_photographed_fissure_replaces_our_own_in_colour_and_relief(mouth, tmp_path):
    studio, molar = Studio(mouth, tmp_path, eye=(0, -10, -200), rows=["upper"], target=(0, 4, 0)), mouth.teeth[16]
    stock, smooth = bake(mouth, [], [], [], size=2 * TEXELS), studio.baked(size=2 * TEXELS)
    line = template.TOP[template.GRID // 2]
    drawn = np.zeros(SIZE[::-1], np.uint8)
    cv2.polylines(drawn, [np.rint(studio.pixel(16, line)).astype(np.int32)], False, 1, 3)
    studio.light[drawn > 0] *= 0.55
    cut = studio.baked(size=2 * TEXELS)
    table = np.zeros(cut.teeth.colour.shape[:2], np.uint8)
    corners = to_pixels(molar.uv[np.isin(molar.quads, template.TOP).all(axis=1)], len(table))
    cv2.fillConvexPoly(table, cv2.convexHull(np.rint(corners).astype(np.int32).reshape(-1, 2)), 1)

    def finest(picture):
        return np.quantile(cv2.morphologyEx(picture[..., 1], cv2.MORPH_BLACKHAT, np.ones((5, 5)))[table > 0], 0.98)

    assert finest(smooth.teeth.colour) < 0.5 * finest(stock.teeth.colour)
    assert log_change(cut, smooth, molar, line[2:-2])[1] < -0.3
    assert np.abs(cut.teeth.normal - smooth.teeth.normal.astype(int))[table > 0].max() > 25


def test_a_lip_that_the_matte_takes_for_gum_ends_at_its_fold(studio):
    edge = int(studio.pixel(11, template.RINGS[template.GUM_RING, 0])[1]) - 45
    studio.light[:edge] *= [1.25, 1.45, 1.7]
    mistaken = studio.baked().gums.colour
    studio.labels[:edge] = COVER
    change = mistaken - studio.baked().gums.colour.astype(int)
    assert np.quantile(change, 0.995) < 8


def test_a_dim_photos_noise_leaves_no_speckles(mouth, studio):
    def speckles(noise):
        studio.light = clean * np.exp(noise * np.random.default_rng(0).standard_normal((*SIZE[::-1], 1)))
        return colours(studio.baked(size=2 * TEXELS).teeth.colour, mouth.teeth[11], FACE)[:, 1]

    clean = 0.25 * studio.light
    assert np.std(speckles(0.06) - speckles(0)) < 2


def test_deep_maps_are_the_same_maps_in_finer_steps(plain, studio):
    deep = studio.baked(deep=True)
    for kind, pixels in deep.teeth.pictures.items():
        assert pixels.dtype == np.uint16
        assert np.abs(pixels / 257 - getattr(plain.teeth, kind)).max() < 1
    assert len(np.unique(deep.teeth.colour)) > 5000
    assert np.abs(multiplied(deep.teeth.colour, np.ones((4, 4, 3))) - deep.teeth.colour.astype(int)).max() <= 1


def test_among_many_photos_the_one_side_view_is_chosen(mouth, studio, tmp_path):
    front, side = ((each.camera, each.shot()[2]) for each in (studio, Studio(mouth, tmp_path, (170, -100, 0))))
    chosen = best_views(mouth, [front] * 2 * MOST_VIEWS + [side])
    assert len(chosen) == MOST_VIEWS and chosen[-1] == 2 * MOST_VIEWS


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.floats(-0.5, 0.5), st.floats(-0.5, 0.5), st.floats(-2.5, 0))
def test_a_lamps_cast_on_the_face_too_is_mostly_taken_out_of_the_teeth(red, blue, exposure):
    lamp, skin = np.array([red, 0, blue]) + exposure, np.array([0.72, 0, -0.36]) - 1.15
    shade = own_shade(lamp, np.zeros(3), 0, Complexion(skin + lamp, skin + lamp))
    assert np.linalg.norm(HUE @ shade) < 0.05 + 0.45 * np.hypot(red, blue)
    assert shade.mean() > -0.1


def test_only_dark_skin_with_dark_lips_suggests_pigment():
    fair, dark = np.full(3, -1.0), np.full(3, -3.0)
    faces = Complexion(dark, dark), Complexion(fair, dark), Complexion(dark, fair)
    assert [pigment_of(face, np.zeros(3)) for face in faces] == [1, 0, 0]


def test_pink_gum_in_a_photo_overrules_the_pigment_that_a_face_suggests(mouth, studio, plain, monkeypatch):
    monkeypatch.setattr("cuspid.surface.bake.complexion_of", lambda *_: Complexion(*np.full((2, 3), -4.0)))
    unseen = gum_template.WALL[3, gum_template.INNER]
    assert log_change(studio.baked(), plain, mouth.gums["lower"], unseen, "gums")[1] > -0.25
    studio.labels[studio.labels == GUM] = COVER
    assert log_change(studio.baked(), plain, mouth.gums["lower"], unseen, "gums")[1] < -0.5


def test_a_speck_that_two_views_set_apart_lands_where_the_squarer_one_has_it(mouth, studio, tmp_path):
    aslant, centre = Studio(mouth, tmp_path, eye=(-130, -160, 0)), mouth.teeth[11].vertices[MIDDLE]
    clean = studio.baked(aslant.shot("aslant"), size=2 * TEXELS)
    studio.light[studio.ball(11, centre, 0.4)] *= 0.4
    highlight = studio.ball(11, centre, 1.2) & ~studio.ball(11, centre, 0.4)
    studio.light[highlight] = 1
    aslant.light[aslant.ball(11, centre + [0.1, 0, 0.55], 0.4)] *= 0.4
    marked = studio.baked(aslant.shot("aslant"), size=2 * TEXELS)
    assert log_change(marked, clean, mouth.teeth[11], [MIDDLE])[1] < 0.7 * np.log(0.4)


def test_a_photo_of_the_lower_biting_surfaces_has_little_say_in_the_shade(mouth, studio, plain, tmp_path):
    above = Studio(mouth, tmp_path, eye=(0, -20, 200), rows=["lower"], target=(0, 0, 0))
    above.camera.camera_from_row["upper"] = studio.camera.camera_from_row["upper"]  # A hidden row's pose is a guess.
    above.light *= [1, 0.85, 0.6]
    assert above.camera.frontal < 0.2
    assert np.abs(tooth_change(mouth, studio.baked(above.shot("above")), plain, 11).mean(axis=0)).max() < 3
