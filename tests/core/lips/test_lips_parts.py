"""The parts of finding lips, each against a truth that is made for it."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import griddata

from cuspid import api
from cuspid.geometry.cameras import intrinsics, look_at, pixel_grid, pixel_rays, project, towards_eye
from cuspid.geometry.transforms import apply, rigid
from cuspid.lips import ambiguity, edge, method, reading, steady
from cuspid.lips.pictures import pictures
from cuspid.lips.reading import FACE, MOUTH
from cuspid.lips.stage import CENTRE_MM, plate_from_stage
from cuspid.lips.surface import QUADS, Arches, sheet_of, surface
from cuspid.model.footage import Moment, Track
from cuspid.model.lips import TURNS, Lips, packed, unpacked
from cuspid.render.visibility import MouthCaster

SIZE = (320, 280)
K = intrinsics(1100, SIZE)
OVAL = np.c_[24 * np.cos(TURNS), -7 * np.sin(TURNS)]


@pytest.fixture(scope="module")
def mouth(sample_result):
    return api.read_result(sample_result, textures=False).mouth


def posed(yaw=0.0, pitch=0.0, roll=0.0, opening=0.0):
    pose = rigid([0, 0, roll], np.zeros(3)) @ look_at(CENTRE_MM + 500 * towards_eye(yaw, pitch), CENTRE_MM)
    return Moment("", pose, np.array([opening, 0, 0]), 1.0)


def track_of(*moments, k1=0.0):
    return Track("", SIZE, 24.0, K, np.array([k1, 0, 0, 0, 0]), dict(enumerate(moments)), [])


def shut(line=OVAL, relief_mm=0.0, held=False):
    png = cv2.imencode(".png", np.zeros((1, 1), np.uint8))[1].tobytes()
    return Lips(png, (0, 0), 1, line, method.FLAT + relief_mm, held)


def on_stage(window):
    return np.moveaxis(apply(window.stage_from_window, pixel_grid(*window.size)), -1, 0).astype(np.float32)


def skin(shape, seed=0):
    return 128 + 250 * cv2.GaussianBlur(np.random.default_rng(seed).standard_normal(shape, np.float32), (0, 0), 2.5)


@settings(max_examples=12)
@given(
    st.floats(-1.3, 1.3), st.floats(-0.5, 0.5), st.floats(-3, 3), st.floats(0, 0.4), st.floats(-5, 20), st.booleans()
)
def test_the_surface_is_in_front_of_every_tooth_and_gum_whatever_its_relief(mouth, yaw, pitch, roll, jaw, mm, bent):
    track = track_of(posed(yaw, pitch, roll, jaw), k1=-0.4 * bent)
    lips = shut(apply(plate_from_stage(track, 0), OVAL), mm)
    vertices = surface(track, 0, lips, Arches.of(mouth))
    depth, matte = (each[::3, ::3] for each in pictures(track, lips, vertices))
    pixels = pixel_grid(*SIZE)[::3, ::3]
    behind = MouthCaster(mouth).see(track.view(0).camera, pixels)[1] * pixel_rays(K, track.distortion, pixels)[..., 2]
    there = np.isfinite(behind)
    assert there.sum() > 300 and (matte[there] == 255).all()
    assert ((depth[there] > 400) & (depth[there] < behind[there])).all()
    assert np.abs(project(K, track.distortion, vertices[: len(OVAL)]) - lips.line).max() < 0.05
    assert QUADS.max() == len(vertices) - 1


@given(st.floats(-0.8, 0.8), st.floats(-3, 3))
def test_the_stage_undoes_the_heads_roll_and_keeps_mm(yaw, roll):
    track = track_of(posed(yaw, 0, roll))
    above = project(K, track.distortion, apply(track.moments[0].upper, CENTRE_MM + [0, 0, 10]))
    assert apply(np.linalg.inv(plate_from_stage(track, 0)), above) == pytest.approx([0, -10], abs=0.01)


@given(st.floats(8, 32), st.floats(2, 18), st.floats(-5, 5))
def test_the_line_lies_on_the_openings_edge_and_is_sealed_beyond_its_corners(half_width, half_height, drop):
    x, y = on_stage(MOUTH)
    inside = half_height * (1 - (x / half_width) ** 2) - np.abs(y - drop)
    line = edge.lip_line(np.clip(0.5 + inside * MOUTH.px_per_mm, 0, 1))
    parted = np.abs(line[:, 0]) < half_width - 2
    true = drop - np.sign(np.sin(TURNS)) * half_height * (1 - (line[:, 0] / half_width) ** 2).clip(0)
    assert np.abs(line[:, 1] - true)[parted | (np.abs(line[:, 0]) > half_width + 1)].max() < 0.15


def test_a_doubtful_crease_and_a_nostril_are_no_opening():
    x, y = on_stage(MOUTH)
    nostril, mouth = np.hypot(x - 8, y + 22) < 3, np.hypot(x / 3, y) < 4
    assert not edge.cleaned(np.float32(0.45 * (np.abs(y) < 0.4) + nostril)).any()
    assert (edge.cleaned(np.float32(0.95 * mouth + nostril)) == mouth).all()


def test_in_a_fine_plate_the_edge_moves_onto_the_pictures_own():
    stage = np.array([[8.0, 0, 400], [0, 8, 200], [0, 0, 1]])
    x, y = np.moveaxis(apply(np.linalg.inv(stage), pixel_grid(800, 600)), -1, 0)
    true = np.clip(0.5 + 8 * (8 - np.hypot(x / 2, y)), 0, 1)
    still = reading._still(np.uint8([170, 90, 90] + true[..., None] * [60, 130, 110]), 0, stage)
    x, y = on_stage(MOUTH)
    rough = np.clip(0.5 + 1.2 * (8.12 - np.hypot(x / 2, y)), 0, 1)
    plain, snapped = (
        np.abs(Lips(*edge.in_plate(rough, each), 1, OVAL, method.FLAT, False).opening((800, 600)) / 255 - true).sum()
        for each in (replace(still, borrowed=True), still)
    )
    assert snapped < 0.7 * plain


def test_steadying_calms_a_noisy_reading_without_lagging_a_moving_one():
    rng, texture, rows = np.random.default_rng(0), skin((160, 224)), np.arange(160)[:, None]
    true = [np.float32(rows + np.zeros(224) < 50 + 3 * i) for i in range(12)]
    pixels = [np.uint8(np.roll(texture, 3 * i, 0) / 2 + 90 * true[i])[..., None].repeat(3, 2) for i in range(12)]
    noisy = [(each + np.float32(rng.normal(0, 0.1)))[..., None] for each in true]
    frames, calm = zip(*steady.steadied(zip(range(12), pixels, noisy, strict=True)), strict=True)
    before, after = (np.array(each)[..., 0] - true for each in (noisy, calm))
    assert frames == tuple(range(12))
    assert np.diff(after[:, 130, 100]).std() < 0.4 * np.diff(before[:, 130, 100]).std()
    assert np.abs((np.array(calm)[..., 0] > 0.5).sum(axis=1).mean(axis=1) - (50 + 3 * np.arange(12))).max() < 0.3


def test_steadying_leaves_a_sudden_change_sudden():
    pixels = [np.full((64, 64, 3), level, np.uint8) for level in (160, 160, 160, 20, 160, 160)]
    calm = steady.steadied((None, each, np.float32(each[..., :1] < 100)) for each in pixels)
    assert [each.mean() for _, each in calm] == pytest.approx([0, 0, 0, 1, 0, 0], abs=1e-3)


@pytest.mark.parametrize(("colour", "on_teeth", "hides"), [(190, True, True), (190, False, False), (50, True, False)])
def test_flesh_in_the_mouth_hides_only_if_it_is_lit_and_where_teeth_should_be(colour, on_teeth, hides):
    x, y = on_stage(MOUTH)
    opening, flesh = np.hypot(x / 2, y) < 12, np.hypot(x / 2, y - 4) < 6
    red = np.where(flesh, colour, np.where(opening, 20, 180))
    expected = np.uint8((np.abs(x) < 15) & (np.abs(y - (4 if on_teeth else -8)) < 2))
    found = reading.tongue(np.uint8(red[..., None] * [1, 0.55, 0.55]), np.float32(opening), 0 * x, expected)
    assert found[flesh].mean() == pytest.approx(float(hides), abs=0.08) and found[~flesh].mean() < 0.005


def looks(mouth, track, relief, bulge_mm=0.0):
    """A textured face that is the usual one but for its cheeks, each standing out by `bulge_mm` at its middle."""
    sheet, texture = sheet_of(track, 0, OVAL, Arches.of(mouth)), skin((400, 400))
    depth = sheet.usual - bulge_mm * np.exp(-((np.abs(sheet.place[..., 0]) - 32) ** 2) / 200)
    points = apply(np.linalg.inv(track.moments[0].upper), sheet.rays * depth[..., None]).reshape(-1, 3)
    x, y = on_stage(FACE)
    for frame, moment in track.moments.items():
        seen = apply(moment.upper, points)
        place = apply(np.linalg.inv(plate_from_stage(track, frame)), project(K, track.distortion, seen))
        u, v, z = np.float32(griddata(place, np.c_[points[:, ::2], seen[:, 2]], (x, y), fill_value=0)).transpose(
            2, 0, 1
        )
        grey = np.uint8(cv2.remap(texture, 2 * u + 200, 2 * v + 200, cv2.INTER_LINEAR).clip(0, 255))
        hidden = (np.hypot(x / 24, y / 7) < 1) | (z == 0)
        yield ambiguity.Look(frame, OVAL, grey, hidden, relief(np.where(z > 0, z, 520), x, y)), depth - sheet.usual


def fixed(mouth, track, relief, bulge_mm=0.0):
    seen, true = zip(*looks(mouth, track, relief, bulge_mm), strict=True)
    return next(ambiguity.reliefs_mm(seen, track, Arches.of(mouth))), true[0]


@settings(max_examples=4)
@given(st.floats(0.1, 10), st.floats(-1, 1), st.floats(-1, 1), st.floats(-100, 100))
def test_the_fixed_relief_is_the_same_under_any_bas_relief_transform(mouth, scale, mu, nu, tau):
    track = track_of(posed())
    plain = fixed(mouth, track, lambda z, x, y: z - 500, 6)[0]
    moved = fixed(mouth, track, lambda z, x, y: scale * (z - 500) + mu * x + nu * y + tau, 6)[0]
    assert np.abs(plain).max() > 0.5 and np.abs(plain - moved)[:-1].max() < 0.1


def test_the_heads_turn_tells_how_deep_the_relief_is(mouth):
    def miss_mm(turn):
        track = track_of(*(posed(turn * i) for i in range(6)))
        found, true = fixed(mouth, track, lambda z, x, y: z - 500, 10)
        return (found - true)[2:-2].std()

    assert miss_mm(0.03) < 0.9 * miss_mm(0.0)


def test_a_relief_that_fits_nothing_known_is_not_trusted(mouth):
    found = fixed(mouth, track_of(posed()), lambda z, x, y: np.sin(x / 2) * np.sin(y / 2))[0]
    assert found.std() < 1


def test_a_still_frame_holds_the_nearest_good_shape():
    found = {frame: shut(relief_mm=9.0, held=True) for frame in range(60)}
    held = method._held(found | {5: shut(relief_mm=1.0)}, kept={64: shut(relief_mm=-2.0)})
    assert [held[frame].relief_mm.mean() for frame in (0, 20, 50)] == pytest.approx([1, 1, -2], abs=0.01)
    assert [frame for frame in held if not held[frame].held] == [5]


def test_lips_are_stored_as_they_are():
    patch = np.random.default_rng(0).integers(0, 256, (5, 7), np.uint8)
    lips = {
        -3: shut(held=True),
        1001: Lips(cv2.imencode(".png", patch)[1].tobytes(), (310, 4), 2, OVAL, method.FLAT + 1, False),
    }
    back = unpacked(packed(lips), SIZE)
    assert [(n, each.held, each.relief_mm.max()) for n, each in back.items()] == [(-3, True, 0), (1001, False, 1)]
    assert (back[1001].opening(SIZE)[4:14, 310:] == cv2.resize(patch, None, fx=2, fy=2)[:, :10]).all()
    with pytest.raises(ValueError, match="on the plate"):
        unpacked(packed(lips), (300, 280))
