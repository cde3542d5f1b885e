"""Reading movies and sequences."""

import numpy as np
import pytest
from filmed import count_of, counting, turn_upright, vary_rate, write_movie, write_sequence
from hypothesis import given
from hypothesis import strategies as st

from cuspid.errors import InputError
from cuspid.media import footage
from cuspid.media.footage import open_footage
from cuspid.model.footage import Track


@pytest.fixture(scope="module")
def movie(tmp_path_factory):
    return open_footage(write_movie(tmp_path_factory.mktemp("movie") / "clip.mp4", counting(200), 24000 / 1001))


def shown(clip, numbers=None):
    return {number: count_of(pixels) for number, pixels in clip.frames(numbers or list(clip.sources))}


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


def test_a_varying_rate_repeats_pictures(tmp_path):
    lengths = [1, 1, 2, 1, 1, 1, 3, 1] * 5
    vary_rate(path := write_movie(tmp_path / "phone.mp4", counting(40), 30), lengths)
    clip = open_footage(path)
    assert clip.fps == 30
    assert list(shown(clip).values()) == np.repeat(np.arange(40), lengths).tolist()


def test_a_track_counted_at_another_rate_keeps_its_times():
    track = Track("", (1, 1), 30, np.eye(3), np.zeros(5), {n: n for n in range(1, 301)}, []).played_at(24)
    assert list(track.moments) == list(range(1, 241))
    assert [track.moments[n] for n in (1, 25, 237)] == [1, 31, 296]


def test_a_truncated_movie_gives_the_frames_it_has(tmp_path):
    path = write_movie(tmp_path / "clip.avi", counting(200))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    clip = open_footage(path)
    assert 20 < len(clip.sources) < 150
    assert list(shown(clip).values())[:-1] == list(range(len(clip.sources) - 1))
    assert "cut short" in clip.faults.pop()


@pytest.mark.parametrize("name", ["", "plate_v2.1003.jpg", "plate_v2.####.jpg"])
def test_a_sequence_keeps_its_numbers_and_its_gap(tmp_path, name):
    pictures = counting(5)
    write_sequence(tmp_path, {1001 + i: pictures[i] for i in (0, 1, 2, 4)})
    (tmp_path / "plate_v1.1004.jpg").write_bytes((tmp_path / "plate_v2.1001.jpg").read_bytes())
    clip = open_footage(tmp_path / name)
    assert shown(clip) == {1001: 0, 1002: 1, 1003: 2, 1005: 4}
    assert clip.faults == {"The sequence lacks 1 of its frames"}


def test_a_damaged_frame_is_passed_over_and_named(tmp_path):
    write_sequence(tmp_path, dict(enumerate(counting(3))))
    (tmp_path / "plate_v2.0001.jpg").write_bytes(b"")
    clip = open_footage(tmp_path)
    assert list(shown(clip)) == [0, 2]
    assert "plate_v2.0001.jpg" in clip.faults.pop()


@pytest.mark.parametrize("name", ["notes.mp4", "absent.mov", "photo.jpg"])
def test_what_is_no_footage_is_refused_quietly(tmp_path, capfd, name):
    (tmp_path / "notes.mp4").write_text("no movie")
    (tmp_path / "photo.jpg").write_text("no number")
    with pytest.raises(InputError, match=name):
        open_footage(tmp_path / name)
    assert not capfd.readouterr().err
