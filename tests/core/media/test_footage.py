"""Image sequences, and what is no footage at all."""

import av
import numpy as np
import pytest

from cuspid.errors import InputError
from cuspid.media.footage import open_footage
from cuspid.model.footage import Moment, Track
from tests.support.filmed import (
    add_sound,
    counting,
    write_sequence,
)
from tests.support.pictures import shown


def test_a_track_counted_at_another_rate_keeps_its_times():
    moments = {n: Moment(str(n), np.eye(4), np.zeros(3), 1.0) for n in range(1, 301)}
    track = Track("", (1, 1), 30, np.eye(3), np.zeros(5), moments, []).played_at(24)
    assert list(track.moments) == list(range(1, 241))
    assert [int(track.moments[n].source) for n in (1, 25, 237)] == [1, 31, 296]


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


@pytest.mark.parametrize("name", ["notes.mp4", "absent.mov", "photo.jpg", "empty.mov", "sound.mp4"])
def test_what_is_no_footage_is_refused_quietly(tmp_path, capfd, name):
    (tmp_path / "notes.mp4").write_text("no movie")
    (tmp_path / "photo.jpg").write_text("no number")
    (tmp_path / "empty.mov").touch()
    with av.open(tmp_path / "sound.mp4", "w") as file:
        add_sound(file, [0] * 8000)
    with pytest.raises(InputError, match=name):
        open_footage(tmp_path / name)
    assert not capfd.readouterr().err


@pytest.mark.parametrize(("name", "cause"), [("", "no numbered frames"), ("absent/plate.1001.png", "give a movie")])
def test_a_sequence_that_is_not_there_is_refused_as_footage(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        open_footage(tmp_path / name)
