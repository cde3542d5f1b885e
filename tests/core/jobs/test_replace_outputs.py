"""What `replace` writes for each kind of plate, and its movie and versions."""

import av
import cv2
import numpy as np
import OpenImageIO as oiio
import pytest
from PIL import Image

from cuspid import api, cli
from cuspid.composite.shot import method
from cuspid.media import hdr
from cuspid.media.colour import to_linear
from cuspid.media.exr import write_rgb
from cuspid.media.footage import open_footage
from cuspid.media.photo import read_srgb
from cuspid.model.footage import frame_name
from tests.support import faults, filmed, replaced
from tests.support.passes import delivered
from tests.support.replaced import FRAMES, SHUT

OPEN = range(1003, 1004)
PQ = 16


@pytest.fixture(scope="module")
def result(sample_result):
    return api.read_result(replaced.shot(sample_result))


@pytest.fixture(scope="module")
def of_movie(result):
    """The same shot, with a movie's frame numbers."""
    return replaced.renumbered(result, 1 - FRAMES[0])


def deep(result, frame):
    """A frame in 16 bits, all of which are in use."""
    noise = np.random.default_rng(frame).integers(0, 256, (*filmed.SIZE[::-1], 3))
    return (256 * replaced.plate(result, frame).astype(int) + noise).astype(np.uint16)


def write_plate(result, folder, kind):
    if kind.endswith("movie"):
        pictures, colour = [replaced.plate(result, frame) for frame in FRAMES], {}
        if kind == "PQ movie":
            pictures = [np.rint(255 * hdr.from_light(3 * to_linear(p), PQ, hdr.REC2020)).astype("u1") for p in pictures]
            colour = {"colorspace": 9, "color_trc": PQ, "color_primaries": 9}
        pixels = "yuv420p" if kind == "8-bit movie" else "yuv420p10le"
        return filmed.write_movie(folder / "plate.mov", pictures, pix_fmt=pixels, **colour)
    (folder / "plate").mkdir()
    for frame in FRAMES:
        stem = folder / "plate" / f"plate.{frame}"
        if kind == "8-bit PNG":
            Image.fromarray(replaced.plate(result, frame)).save(f"{stem}.png", compress_level=1)
        elif kind == "16-bit PNG":
            cv2.imwrite(f"{stem}.png", deep(result, frame)[..., ::-1])
        else:
            light = 3 * to_linear(deep(result, frame)) - 0.01
            write_rgb(stem.with_name(f"{stem.name}.exr"), light.astype(kind.split()[0]))
    return folder / "plate"


def read(path):
    picture = oiio.ImageBuf(str(path))
    return picture.get_pixels(picture.nativespec().format)


@pytest.mark.parametrize(
    "kind", ["8-bit movie", "10-bit movie", "PQ movie", "8-bit PNG", "16-bit PNG", "half EXR", "single EXR"]
)
def test_with_nothing_changed_each_frame_is_the_plate_bit_for_bit(result, of_movie, kind, tmp_path, monkeypatch):
    clip, shot = write_plate(result, tmp_path, kind), of_movie if kind.endswith("movie") else result
    monkeypatch.delattr(method, "analyse_frame")
    api.replace_teeth(shot, shot, out := tmp_path / "out", clip=clip, plate_space=True)
    footage, is_deep = open_footage(clip), not kind.startswith("8-bit")
    frames = list((footage.light if is_deep else footage.frames)(list(footage.sources)))
    assert len(frames) == len(FRAMES) and (to_linear(frames[0][1]).max() > 2) == kind.startswith(
        ("PQ", "half", "single")
    )
    for (number, pixels), (_, stored) in zip(frames, footage.stored(list(footage.sources)), strict=True):
        name = frame_name(number)
        assert np.array_equal(read(out / "composites" / f"{name}.{'exr' if is_deep else 'png'}"), pixels)
        assert not replaced.read_layer(out / "layers" / f"{name}.exr").any()
        (own,) = map(read, out.glob(f"plate-space/{name}.*"))
        plate = stored if footage.is_movie else read(footage.file(number))
        assert own.dtype == plate.dtype and np.array_equal(own, plate)


def test_an_hdr_plate_keeps_its_highlights_and_gets_new_teeth_in_its_own_curve(result, of_movie, tmp_path):
    clip, new, out = write_plate(result, tmp_path, "PQ movie"), replaced.lifted(of_movie, [11, 21]), tmp_path / "out"
    api.replace_teeth(of_movie, new, out, clip=clip, frames=range(3, 4), plate_space=True, movie=True)
    after, own = read(out / "composites/000003.exr"), read(out / "plate-space/000003.png")
    ((_, plate),), ((_, stored),) = open_footage(clip).light([3]), open_footage(clip).stored([3])
    changed, teeth = (after != plate).any(axis=2), replaced.shown(new, 3, [11, 21])
    assert changed[teeth].mean() > 0.9 and np.median(after[teeth][:, 1]) > 1.1
    assert np.median(after[teeth], axis=0) == pytest.approx(
        np.median(plate[replaced.shown(of_movie, 3, [11, 21])], 0), rel=0.1
    )
    assert (own == stored)[~changed].all()
    assert hdr.to_light(own, PQ, hdr.REC2020)[teeth] == pytest.approx(after[teeth], rel=0.01, abs=1e-3)
    ((_, shown),) = open_footage(out / "review-000003-000003.mp4").frames([1])
    assert np.abs(shown.astype(int) - hdr.to_sdr(after)).mean() < 4


def test_shut_lips_are_not_analysed_and_a_tooth_that_is_put_in_front_still_shows_on_them(result, tmp_path, monkeypatch):
    analysed, analyse, shut = [], method.analyse_frame, range(SHUT, SHUT + 1)
    monkeypatch.setattr(method, "analyse_frame", lambda frame, *a: analysed.append(frame.number) or analyse(frame, *a))
    longer, name = replaced.lifted(result, [11], -6), f"composites/{frame_name(SHUT)}.png"
    api.replace_teeth(result, longer, tmp_path, frames=shut)
    assert SHUT not in analysed and (read_srgb(tmp_path / name) == replaced.plate(result, SHUT)).all()
    api.replace_teeth(result, longer, tmp_path, frames=shut, look=api.Look(in_front={11: True}))
    assert (read_srgb(tmp_path / name) != replaced.plate(result, SHUT)).any(axis=2).sum() > 100


def test_the_review_movie_shows_the_composites(sample_result):
    result, _, folder = delivered(sample_result)
    review = open_footage(folder / "review.mp4")
    for frame, (_, pixels) in zip(FRAMES, review.frames(list(review.sources)), strict=True):
        composite, plate = read_srgb(folder / "composites" / f"{frame_name(frame)}.png"), replaced.plate(result, frame)
        changed = np.abs(composite.astype(int) - plate).max(axis=2) > 40
        assert np.abs(pixels.astype(int) - composite).mean() < 4 and changed.any() == (frame != SHUT)
        assert frame == SHUT or np.abs(pixels.astype(int) - composite)[changed].mean() < 15


def test_a_ranges_movie_has_the_sound_of_its_own_frames(result, of_movie, tmp_path):
    tone = np.sin(np.arange(4000) * 2 * np.pi / 16) * (np.arange(4000) // 800 == 3) / 2
    clip = filmed.write_movie(tmp_path / "a.mov", [replaced.plate(result, n) for n in FRAMES], 10, sound=tone)
    shot = replaced.renumbered(result, 1 - FRAMES[0], fps=10)
    api.replace_teeth(shot, shot, tmp_path / "out", clip=clip, frames=range(3, 6), movie=True)
    with av.open(tmp_path / "out/review-000003-000005.mp4") as file:
        heard = np.hstack([block.to_ndarray()[0] for block in file.decode(audio=0)])
        per_frame = file.streams.audio[0].rate // 10
    assert 3 <= len(heard) / per_frame < 3.3
    assert heard[: 3 * per_frame].reshape(3, -1).std(axis=1) == pytest.approx([0, 0.25, 0], abs=0.04)


def test_versions_leave_each_other_and_the_plain_output_alone(sample_result, result, tmp_path, capsys):
    def run(*options):
        return cli.main(
            ["replace", str(replaced.shot(sample_result)), "--frames=1003", "--clear", f"-o{tmp_path}", *options]
        )

    assert run("--remove=11", "--version=v1 é") == 0
    first = faults.snapshot(tmp_path / "versions/v1 é")
    api.replace_teeth(result, result, tmp_path)
    api.replace_teeth(result, result, tmp_path, version="v2")
    api.replace_teeth(result, result, tmp_path)
    assert faults.snapshot(tmp_path / "versions/v1 é") == first and len(first) == 2
    assert first["composites/001003.png"] != (tmp_path / "composites/001003.png").read_bytes()
    assert len(list(tmp_path.glob("versions/v2/composites/*"))) == len(FRAMES)
    for name in ("..", "a/b", "", "nul"):
        with pytest.raises(api.InputError, match="cannot name a folder"):
            api.replace_teeth(result, result, tmp_path, version=name)


def test_a_run_removes_the_outputs_that_it_outdates_and_a_range_tells_of_them(result, tmp_path):
    api.replace_teeth(result, result, tmp_path, plate_space=True, movie=True)
    notes = api.replace_teeth(result, result, tmp_path, frames=OPEN)
    assert [name in "\n".join(notes) for name in ("plate-space still has", "review.mp4 still has")] == [True, True]
    assert len(api.replace_teeth(result, result, tmp_path)) == 1
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == ["composites", "layers"]


def test_an_artists_matte_takes_the_place_of_the_lips_or_adds_to_them(result, tmp_path):
    lips, plate = 255 - result.track.lips[OPEN[0]].opening(filmed.SIZE), replaced.plate(result, OPEN[0])
    left, right = (replaced.shown(result, OPEN[0], [fdi], inset_px=3) for fdi in (11, 21))
    finger = np.zeros_like(lips)
    finger[:, : np.nonzero(left)[1].max() + 3] = 255
    for option, matte in (("lip_matte", np.maximum(lips, finger)), ("add_matte", finger)):
        (tmp_path / option).mkdir()
        Image.fromarray(matte).save(tmp_path / option / f"roto.{OPEN[0]}.png")
        settings = {"look": api.Look({11: "remove", 21: "remove"}), option: tmp_path / option}
        api.replace_teeth(result, None, tmp_path / "out", frames=OPEN, **settings)
        changed = (read_srgb(tmp_path / "out/composites/001003.png") != plate).any(axis=2)
        assert changed[right].all() and not changed[left].any(), option
        with pytest.raises(api.InputError, match="lacks 1001 and 3 more"):
            api.replace_teeth(result, None, tmp_path / "out", **settings)
