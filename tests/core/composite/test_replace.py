"""Other teeth in every frame of a shot, by the command."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.edits import EDITS
from cuspid import api, cli
from cuspid.composite import compositor
from cuspid.composite.change import Change
from cuspid.composite.optics import focus_and_shutter, smeared
from cuspid.composite.shot.analysis import PlateFrame, analyse_frame
from cuspid.composite.shot.steady import steadied
from cuspid.composite.surfaces import Surfaces
from cuspid.composite.window import over
from cuspid.media.colour import to_linear, to_srgb
from cuspid.media.photo import read_linear, read_srgb
from cuspid.model.mouth import Mouth
from cuspid.model.numbers import ARCH
from cuspid.result.previews import dentitions_of
from tests.support import filmed, replaced
from tests.support.replaced import DIM, FRAMES, SHUT

UPPER = ARCH["upper"]


@pytest.fixture(scope="module")
def result(sample_result):
    return api.read_result(replaced.shot(sample_result))


@pytest.fixture(scope="module")
def done(result, tmp_path_factory):
    """The upper teeth lifted, and the folder of frames with those."""
    new, folder = replaced.lifted(result, UPPER), tmp_path_factory.mktemp("replaced")
    api.replace_teeth(result, new, folder)
    return new, folder


@pytest.fixture(scope="module")
def original(result):
    """The plate's teeth, and what one clear frame says of them."""
    teeth = Surfaces(result.mouth)
    return teeth, analyse_frame(frame_with(result, *result.track.lips[1001].window(filmed.SIZE)), teeth, 3.0)


@pytest.fixture(scope="module")
def every_change(result):
    """A fang, a gold tooth, a gap and a lighter shade."""
    new = EDITS["knocked_out"](EDITS["gold"](EDITS["fangs"](EDITS["whitening"](result))))
    return Change(dentitions_of(result)[0], dentitions_of(new)[1])


def frame_with(result, corner, opening):
    camera, still = result.track.view(1001).camera, dict.fromkeys(ARCH, np.zeros(2))
    line = result.track.lips[1001].line
    return PlateFrame(1, replaced.plate(result, 1001), camera, np.array(corner), opening, line, still)


def composite(folder, frame):
    return read_srgb(folder / "composites" / f"{frame:06d}.png")


@pytest.mark.parametrize("frame", FRAMES)
def test_the_composite_is_the_layer_over_the_plate_and_every_other_pixel_is_the_plates(result, done, frame):
    plate, after = replaced.plate(result, frame), composite(done[1], frame)
    layer = replaced.read_layer(done[1] / "layers" / f"{frame:06d}.exr")
    clear = layer[..., 3] == 0
    assert clear[replaced.far_from_mouth(result, frame)].all() and clear.all() == (frame == SHUT)
    assert (after == plate)[clear].all() and not layer[clear].any() and layer[..., 3].max() <= 1
    assert np.abs(to_srgb(over(layer, to_linear(plate))).astype(int) - after).max() <= 1


@pytest.mark.parametrize("frame", [1001, DIM, 1003])
def test_new_teeth_take_each_frames_own_light(result, done, frame):
    old, new = (replaced.shown(each, frame, [11, 21]) for each in (result, done[0]))
    before, after = replaced.plate(result, frame)[old], composite(done[1], frame)[new]
    assert np.median(after, axis=0) == pytest.approx(np.median(before, axis=0), rel=0.07)


def test_whitening_shows_when_the_whitened_result_is_also_the_shot(result, tmp_path):
    whiter, teeth = api.restore(result, shade=6), replaced.shown(result, 1001, [11, 21])
    for name, shot in (("plain", result), ("whiter", whiter)):
        api.replace_teeth(shot, whiter, tmp_path / name, frames=range(1001, 1002))
    api.replace_teeth(result, result, tmp_path / "same", frames=range(1001, 1002))
    wanted, got, plate = (composite(tmp_path / name, 1001)[teeth].mean() for name in ("plain", "whiter", "same"))
    assert got - plate == pytest.approx(wanted - plate, rel=0.1) and wanted > plate + 5


def test_no_old_tooth_shows_where_all_are_taken_out(result, tmp_path):
    toothless = replace(result, mouth=Mouth({17: result.mouth.teeth[17]}, result.mouth.gums))
    api.replace_teeth(result, toothless, tmp_path, frames=range(1003, 1004))
    old = replaced.shown(result, 1003, list(result.mouth.teeth), 0)
    enamel = np.median(replaced.plate(result, 1003)[old][:, 1])
    assert old.sum() > 1000 and (composite(tmp_path, 1003)[old][:, 1] > 0.85 * enamel).mean() < 0.02


def test_a_frame_is_the_same_in_any_range_and_unchanged_teeth_keep_their_pixels(result, done, tmp_path):
    api.replace_teeth(result, done[0], tmp_path, frames=range(1003, 1004))
    assert (composite(tmp_path, 1003) == composite(done[1], 1003)).all()
    api.replace_teeth(result, replaced.lifted(result, [12]), tmp_path, frames=range(1003, 1004))
    changed = (composite(tmp_path, 1003) != replaced.plate(result, 1003)).any(axis=2)
    assert changed[replaced.shown(result, 1003, [12])].mean() > 0.8
    assert not changed[replaced.shown(result, 1003, [21, 22, 23, 32])].any()


def test_a_linear_plate_brighter_than_white_is_matched_and_kept_exactly(result, done, tmp_path):
    first = replaced.as_exr(result, tmp_path / "exr", 3.0)
    api.replace_teeth(result, done[0], tmp_path / "out", frames=range(1001, 1002), clip=first)
    after, far = read_linear(tmp_path / "out" / "composites" / "001001.exr"), replaced.far_from_mouth(result, 1001)
    new = replaced.shown(done[0], 1001, [11, 21])
    assert (after == read_linear(first))[far].all()
    assert after[new].mean(axis=0) == pytest.approx(3 * to_linear(composite(done[1], 1001))[new].mean(axis=0), rel=0.08)


def test_bad_requests_are_refused_in_one_line_and_nothing_is_lost(sample_result, tmp_path, capsys):
    shot, out = replaced.shot(sample_result), tmp_path / "out"
    small = filmed.write_sequence(tmp_path / "small", {1001: filmed.picture(1)[:200]})
    for given_result, output, options, cause in (
        (sample_result, out, [], "no track"),
        (shot, shot, [], "holds a result"),
        (shot, out, ["--frames=1-9"], "1001-1005"),
        (shot, out, [f"--clip={tmp_path / 'gone.mp4'}"], "not there"),
        (shot, out, [f"--clip={small}"], "another size"),
    ):
        assert cli.main(["replace", str(given_result), f"--mouth={shot}", f"--output={output}", *options]) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert cause in line
    assert not out.exists() and api.read_result(shot, textures=False).track


@settings(max_examples=8)
@given(
    st.sampled_from([30, 255]),
    st.integers(1, 60),
    st.integers(1, 30),
    st.sampled_from([(190, 335), (0, 0), (340, 450)]),
)
def test_any_opening_however_small_faint_or_astray_gives_a_sound_layer(
    original, result, every_change, value, width, height, corner
):
    teeth, key = original
    frame = frame_with(result, corner, np.full((height, width), value, "u1"))
    (plate,) = steadied([analyse_frame(frame, teeth, 3.0)], [key])
    layer = compositor.composite(plate, every_change).layer
    assert np.isfinite(layer).all() and layer.min() >= -1e-6 and layer[..., 3].max() <= 1


@given(st.floats(-12, 12), st.floats(-12, 12))
def test_motion_blur_keeps_the_light_and_its_place_and_spreads_it_along_the_motion(x, y):
    point, motion = np.pad(np.ones((1, 1), np.float32), 15), np.array([x, y])
    streak, offsets = smeared(point, motion).ravel(), np.indices(point.shape)[::-1].reshape(2, -1) - 15
    assert streak.sum() == pytest.approx(1) and offsets @ streak == pytest.approx([0, 0], abs=1e-4)
    assert offsets * streak @ offsets.T == pytest.approx(np.outer(motion, motion) / 12, rel=0.15, abs=0.3)


@given(st.floats(0.5, 2), st.floats(0.1, 1))
def test_focus_and_shutter_are_told_apart_where_the_motion_varies(focus_px, shutter):
    smears = np.linspace(0, 80, 9)
    blurs = np.c_[focus_px**2 + shutter**2 * smears / 4, smears / 4, np.ones(9)]
    found = focus_and_shutter(np.vstack([blurs, np.c_[focus_px**2 + shutter**2 * smears, smears, np.ones(9)]]))
    assert found[1] == pytest.approx(shutter, abs=0.15) and found[0] == pytest.approx(focus_px, abs=0.5)
