"""Reading and writing movies."""

import struct
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid.errors import InputError
from cuspid.media import footage
from cuspid.media import movie as movies
from cuspid.media.footage import open_footage
from cuspid.media.spaces import ColourSpace
from tests.support.filmed import (
    count_of,
    counting,
    turn_upright,
    write_movie,
    write_wavering,
)
from tests.support.pictures import shown


@pytest.fixture(scope="module")
def movie(tmp_path_factory):
    return open_footage(write_movie(tmp_path_factory.mktemp("movie") / "clip.mp4", counting(200), 24000 / 1001))


def test_a_movie_starts_at_frame_one(movie):
    assert movie.fps == pytest.approx(23.976, abs=1e-3)
    assert shown(movie) == {i + 1: i for i in range(200)}
    assert not movie.faults


@given(st.sets(st.integers(1, 200), min_size=1, max_size=6), st.booleans())
def test_any_frames_come_in_the_order_asked(movie, numbers, backwards):
    numbers = sorted(numbers, reverse=backwards)
    assert list(shown(movie, numbers).items()) == [(number, number - 1) for number in numbers]


def test_rewinding_holds_only_a_few_frames(movie, monkeypatch):
    monkeypatch.setattr(footage, "REWIND_BYTES", 7 * 64 * 48 * 3)
    assert list(shown(movie, range(150, 100, -1)).values()) == list(range(149, 99, -1))


def test_a_phone_held_upright_gives_upright_frames(tmp_path):
    turn_upright(path := write_movie(tmp_path / "phone.mov", counting(6)))
    clip = open_footage(path)
    assert clip.size == (48, 64)
    assert count_of(np.rot90(next(clip.frames([4]))[1])) == 3


@pytest.mark.parametrize(
    ("matrix", "as_meant"),
    [
        ((1, 0, 0, 1), lambda a: a),
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((-1, 0, 0, -1), lambda a: np.rot90(a, 2)),
        ((0, 1, -1, 0), lambda a: np.rot90(a, -1)),
        ((0, -1, 1, 0), np.rot90),
        ((0, 1, 1, 0), lambda a: a.swapaxes(0, 1)),
        ((0, -1, -1, 0), lambda a: np.rot90(a, 2).swapaxes(0, 1)),
    ],
)
def test_a_display_matrix_turns_and_flips_the_frames_and_their_pixel_aspect(tmp_path, matrix, as_meant):
    import bpy

    stored = np.array([[0, 80], [160, 240]], np.uint8).repeat(24, 0).repeat(32, 1)
    path = write_movie(tmp_path / "a.mov", [np.dstack([stored] * 3)] * 2, sample_aspect_ratio=Fraction(4, 3))
    data = bytearray(path.read_bytes())
    struct.pack_into(">2i4x2i", data, data.index(b"tkhd") + 44, *(65536 * entry for entry in matrix))
    path.write_bytes(data)
    clip = open_footage(path)
    frame = next(clip.frames([1]))[1][..., 0].astype(float)
    assert np.abs(frame - as_meant(stored)).mean() < 3
    assert clip.pixel_aspect == pytest.approx(4 / 3 if matrix[0] else 3 / 4)

    shown_by_blender = 255 * np.reshape(bpy.data.images.load(str(path)).pixels[:], (*frame.shape, 4))[::-1, :, 0]
    axes = [axis for axis, flipped in zip((1, 0), clip.blender_flips, strict=True) if flipped]
    assert np.abs(np.flip(shown_by_blender, axes) - frame).mean() < 10


def test_a_varying_rate_repeats_pictures(tmp_path):
    lengths = [1, 1, 2, 1, 1, 1, 3, 1] * 5
    ticks = np.cumsum([0, *lengths[:-1]])
    clip = open_footage(write_movie(tmp_path / "phone.mp4", counting(40), 30, ticks=ticks, codec="mpeg4"))
    assert clip.fps == 30
    assert list(shown(clip).values()) == np.repeat(np.arange(40), lengths).tolist()


@pytest.mark.parametrize("seed", range(12))
def test_seeking_and_rewinding_give_the_pictures_that_playing_does(tmp_path, monkeypatch, seed):
    clip = open_footage(write_wavering(tmp_path, seed))
    played = shown(clip)
    assert list(played) == list(clip.sources) and not clip.faults
    monkeypatch.setattr(footage, "REWIND_BYTES", 17 * 64 * 48 * 2)
    assert shown(clip, list(played)[::-1]) == played


@pytest.mark.parametrize("name", ["mpeg2video.mpg", "libx264.flv", "libx264.ts", "libx264.avi", "libx264.h264"])
def test_older_containers_give_their_pictures_in_order(tmp_path, name):
    # With noise, no two pictures share one of MPEG's packets and its single time.
    noise = np.random.default_rng(0).integers(0, 255, (60, 192, 64, 3), np.uint8)
    pictures = np.concatenate([counting(60), noise], axis=1)
    clip = open_footage(write_movie(tmp_path / name, pictures, 25, codec=Path(name).stem))
    played = shown(clip)
    # An AVI has no times for pictures that are stored out of order, so Blender shows them two frames late.
    assert list(dict.fromkeys(played.values()))[:58] == list(range(58))
    assert shown(clip, [50, 20]) == {50: played[50], 20: played[20]}
    assert not clip.faults


def test_a_rate_that_blender_rounded_picks_the_same_pictures(movie):
    assert open_footage(movie.path, float(np.float32(23.976))).sources == movie.sources


@pytest.mark.parametrize(("transfer", "white"), [(18, 0.75), (16, 0.58)], ids=["HLG", "PQ"])
def test_hdr_white_is_bright_and_what_is_brighter_does_not_clip_at_once(tmp_path, transfer, white):
    greys = np.rint(255 * np.array([0, 0.38, white - 0.04, white])).astype(np.uint8)
    pictures = [np.broadcast_to(greys.repeat(16)[:, None], (48, 64, 3))]
    path = write_movie(tmp_path / "hdr.mov", pictures, pix_fmt="yuv420p10le", colorspace=9, color_trc=transfer)
    black, grey, nearly, shirt = next(open_footage(path).frames([1]))[1][24, 8::16].astype(int)
    assert black.max() < 3 and np.abs(grey - 101).max() < 8  # BT.2408 has an 18% grey card at 26 nits, or 38%.
    assert nearly.max() + 5 < shirt.min() and 240 < shirt.min() <= shirt.max() < 253


def test_a_movie_is_read_in_the_colour_space_named(tmp_path):
    grey = [np.full((48, 64, 3), 105, np.uint8)]  # 18% in ACEScct.
    clip = open_footage(write_movie(tmp_path / "log.mov", grey, pix_fmt="yuv420p10le"), space=ColourSpace("ACEScct"))
    assert next(clip.light([1]))[1] == pytest.approx(0.18, abs=0.01)
    assert np.abs(next(clip.frames([1]))[1] - 118.0).max() < 3


def test_a_written_movie_is_h264_and_reads_back(tmp_path):
    colour = np.full((48, 64, 3), (200, 60, 30), np.uint8)
    movies.write_movie(path := tmp_path / "out.mp4", [*counting(5), colour], 30000 / 1001)
    clip = open_footage(path)
    assert b"avc1" in path.read_bytes() and clip.fps == pytest.approx(29.97, abs=1e-3)
    assert list(shown(clip).values())[:5] == [0, 1, 2, 3, 4]
    assert np.abs(next(clip.frames([6]))[1] - colour.astype(int)).max() < 4


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_stops_a_movie(tmp_path):
    (path := tmp_path / "out.mp4").symlink_to("/dev/full")
    with pytest.raises(OSError, match="space"):
        movies.write_movie(path, counting(5), 24)


def test_a_name_is_never_a_protocol_and_a_playlist_is_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_movie(tmp_path / "other.ts", counting(9))
    write_movie(tmp_path / "concat:other.ts", counting(4))
    assert len(open_footage(Path("concat:other.ts")).sources) == 4
    for name, text in {
        "list.mp4": "ffconcat version 1.0\nfile other.ts\n",
        "list.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
    }.items():
        Path(name).write_text(text)
        with pytest.raises(InputError, match="not a movie"):
            open_footage(Path(name))


def test_limits_are_read_from_the_header(tmp_path):
    with pytest.raises(InputError, match="frames are over the limit"):
        open_footage(write_movie(tmp_path / "long.mkv", counting(9), ticks=[*range(8), 10**6]), 24)
    data = bytearray(write_movie(tmp_path / "large.avi", counting(1), codec="rawvideo").read_bytes())
    struct.pack_into("<2i", data, data.index(b"strf") + 12, 15_000, 15_000)
    (tmp_path / "large.avi").write_bytes(data)
    with pytest.raises(InputError, match="megapixels"):
        open_footage(tmp_path / "large.avi")


@pytest.mark.parametrize(("name", "codec"), [("clip.avi", "mpeg4"), ("clip.mp4", "libx264"), ("clip.mkv", "libx264")])
def test_a_truncated_movie_gives_the_frames_it_has(tmp_path, name, codec):
    path = write_movie(tmp_path / name, counting(200), codec=codec, options={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    clip = open_footage(path)
    assert 20 < len(clip.sources) < 150
    assert list(shown(clip).values()) == list(range(len(clip.sources)))
    assert "cut short" in clip.faults.pop()
