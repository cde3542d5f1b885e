"""A bake keeps a mouth's own colours, and drops the lamp's, the camera's and the lips'."""

from dataclasses import replace

import numpy as np
import pytest

from cuspid.detect.matte import COVER, GUM, OPEN
from cuspid.errors import InputError
from cuspid.model import template
from cuspid.model.mouth import Mouth
from cuspid.surface.bake import bake
from cuspid.surface.textures import load_textures, save_textures
from tests.support.studio import FACE, LIP, MIDDLE, PINK, TEXELS, Studio, colours, tooth_change


def test_the_dark_of_the_mouth_is_not_baked(mouth, plain, studio):
    assert studio.shade[studio.labels == 15].max() < 0.5
    front, back = (colours(plain.teeth.colour, mouth.teeth[fdi], FACE).mean() for fdi in (11, 15))
    assert abs(front - back) < 10


def test_no_texel_is_left_a_hole(plain):
    assert plain.teeth.colour.min(axis=2).min() > 60
    assert plain.gums.colour.min(axis=2).min() > 40


def test_saliva_gathers_along_the_gum_line(mouth, plain):
    def at(picture, ring):
        return colours(picture, mouth.teeth[11], template.RINGS[ring, np.arange(-5, 6)])

    line, face = template.GUM_RING, 9
    assert at(plain.teeth.roughness, line).mean() < 0.6 * at(plain.teeth.roughness, face).mean()
    line_tilt, face_tilt = (np.hypot(*(at(plain.teeth.normal, ring)[:, :2] - 128).T).mean() for ring in (line, face))
    assert line_tilt > 2 * face_tilt


def test_an_incisors_edge_is_translucent_inside_an_opaque_halo(mouth):
    teeth = bake(mouth, [], [], [], size=TEXELS).teeth
    midline = np.r_[template.TOP[template.GRID // 2 :, template.GRID // 2], template.RINGS[1:6, 0]]
    clear = colours(teeth.translucency, mouth.teeth[11], midline)
    assert clear.max() > 120 and clear[-1] < 20 and clear[: clear.argmax()].min() < 0.5 * clear.max()
    assert np.ptp(colours(teeth.colour, mouth.teeth[11], midline)[:, 0]) < 14
    assert not colours(teeth.translucency, mouth.teeth[36], template.TOP).any()


def test_no_lip_colour_reaches_a_tooth_even_where_the_matte_is_late(mouth, plain, studio):
    edge = int(studio.pixel(11, MIDDLE)[1])
    studio.light[:edge], studio.labels[: edge - 12] = LIP, COVER
    assert (tooth_change(mouth, studio.baked(), plain, 11) @ PINK).max() < 5


def test_a_highlight_is_not_baked(mouth, plain, studio):
    studio.light[studio.disc(21, MIDDLE, 9)] += 0.3
    assert tooth_change(mouth, studio.baked(), plain, 21).max() < 6


def test_a_stain_is_baked_where_it_is(mouth, plain, studio):
    studio.light[studio.disc(21, MIDDLE, 9)] *= [0.8, 0.72, 0.55]
    stained = studio.baked()
    assert tooth_change(mouth, stained, plain, 21, MIDDLE)[0, 2] < -25
    assert np.abs(tooth_change(mouth, stained, plain, 11)).max() < 6


def test_exposure_and_white_balance_leave_no_patchwork(mouth, studio, tmp_path):
    side = Studio(mouth, tmp_path, eye=(140, -140, 0))
    alike = studio.baked(side.shot("alike"))
    side.light *= [0.55, 0.5, 0.35]
    unlike = studio.baked(side.shot("unlike"))
    changes = [tooth_change(mouth, unlike, alike, fdi).mean(axis=0) for fdi in (13, 11, 22, 24, 25)]
    assert np.ptp(changes, axis=0).max() < 4


def test_a_hidden_tooth_takes_its_partners_shade(mouth, plain, studio):
    studio.light[studio.labels == 12] *= [1, 0.97, 0.75]
    studio.light[studio.labels == 22], studio.labels[studio.labels == 22] = LIP, COVER
    baked = studio.baked()
    hidden, other = (tooth_change(mouth, baked, plain, fdi).mean(axis=0) @ [1, 0, -1] for fdi in (22, 21))
    assert hidden > other + 8


def test_photos_tint_teeth_and_gums(mouth, plain, studio):
    studio.light *= np.where((studio.labels == GUM)[..., None], 0.55, [1, 0.96, 0.75])
    baked = studio.baked()
    assert tooth_change(mouth, baked, plain, 37).mean(axis=0) @ [1, 0, -1] > 10
    assert baked.gums.colour.mean() < plain.gums.colour.mean() - 15


def test_a_black_and_white_photo_leaves_the_gums_pink(studio):
    studio.light[:] = studio.light.mean(axis=2, keepdims=True)
    red, green, _ = studio.baked().gums.colour.mean(axis=(0, 1))
    assert red > green + 50


def test_hand_edits_and_own_uvs_are_followed(mouth, tmp_path):
    flipped = {fdi: replace(tooth, uv=1 - tooth.uv) for fdi, tooth in mouth.teeth.items() if fdi != 12}
    flipped[21] = replace(flipped[21], vertices=flipped[21].vertices + np.array([0, -2, -2.5]))
    studio = Studio(Mouth(flipped, mouth.gums), tmp_path)
    studio.light[studio.disc(21, MIDDLE, 9)] *= [0.8, 0.72, 0.55]
    picture = studio.baked().teeth.colour
    assert colours(picture, flipped[21], MIDDLE)[0, 2] < colours(picture, flipped[11], MIDDLE)[0, 2] - 25


def test_views_that_show_nothing_change_nothing(mouth, studio):
    view, photo, matte = studio.shot()
    empty = replace(matte, labels=np.full_like(matte.labels, OPEN))
    away = replace(view, camera=replace(view.camera, K=view.camera.K + np.diag([5000.0], 2)))
    shots = (replace(view, camera=None), photo, matte), (view, photo, None), (view, photo, empty), (away, photo, matte)
    baked, own = bake(mouth, *zip(*shots, strict=True), size=TEXELS), bake(mouth, [], [], [], size=TEXELS)
    assert np.array_equal(baked.teeth.colour, own.teeth.colour)
    assert np.array_equal(baked.gums.colour, own.gums.colour)


def test_a_mesh_of_another_topology_is_refused(mouth):
    cut = replace(mouth.teeth[11], quads=mouth.teeth[11].quads[1:], uv=mouth.teeth[11].uv[1:])
    with pytest.raises(InputError, match="tooth 11"):
        bake(Mouth(mouth.teeth | {11: cut}, mouth.gums), [], [], [], size=TEXELS)


def test_textures_read_back(plain, tmp_path):
    save_textures(plain, tmp_path)
    loaded = load_textures(tmp_path)
    for atlas in ("teeth", "gums"):
        for kind, pixels in getattr(plain, atlas).pictures.items():
            assert np.abs(getattr(getattr(loaded, atlas), kind) - pixels.astype(float)).mean() < 3
