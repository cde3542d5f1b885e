"""A track that is cancelled or killed, and then run again, is the same as an unbroken one and repeats little work."""

import re
import shutil
from contextlib import suppress

import cv2
import numpy as np
import pytest

from cuspid import api
from cuspid.track.journal import RECORD, Journal
from tests.support import filmed

DAMAGED, BLIND, STRANGER = 3, range(14, 17), range(22, 25)


@pytest.fixture(scope="module")
def track(sample_result, tmp_path_factory):
    """Track a clip whose teeth show late, and which has shut lips, a blurred face, a cut and a bad file."""

    def picture(frame):
        pixels = filmed.picture(frame, person=frame in STRANGER, shut=frame < 5 or 9 < frame < 20)
        pixels = cv2.blur(pixels, (61, 61)) if frame in BLIND else pixels
        return np.roll(np.pad(pixels, ((0, 0), (0, 200), (0, 0))), 200 * (frame in STRANGER), axis=1)

    plate = filmed.write_sequence(tmp_path_factory.mktemp("plate"), {frame: picture(frame) for frame in range(1, 29)})
    (plate / f"plate_v2.{DAMAGED:04d}.jpg").write_bytes(b"\xff\xd8\xff")
    mouth = api.read_result(sample_result, textures=False)

    def run(folder, cancels=lambda message: False):
        messages = []

        def progress(_, message):
            messages.append(message)
            if cancels(message):
                raise KeyboardInterrupt

        with suppress(KeyboardInterrupt):
            api.track(plate, folder, mouth=mouth, movie=False, progress=progress)
        return messages

    return run


@pytest.fixture(scope="module")
def unbroken(track, tmp_path_factory):
    """The folder of an unbroken track, its messages, and a copy of the folder from just before smoothing."""
    folder, unfinished = tmp_path_factory.mktemp("unbroken"), tmp_path_factory.mktemp("unfinished")

    def copy_when_smoothing(message):
        if message == "Smoothing":
            shutil.copytree(folder, unfinished, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*lock*"))

    return folder, track(folder, copy_when_smoothing), unfinished


def record(folder):
    return (folder / "result.json").read_bytes()


def followed(messages):
    return [int(found[1]) for message in messages if (found := re.match(r"Frame (\d+) of", message))]


def test_a_track_cancelled_again_and_again_is_the_same_and_follows_no_frame_twice(track, unbroken, tmp_path):
    messages = []
    for count in (2, 7, 18, 22):
        messages += track(tmp_path, lambda message, count=count: followed([message]) == [count])
    messages += track(tmp_path)
    assert record(tmp_path) == record(unbroken[0])
    assert followed(messages) == followed(unbroken[1])


@pytest.mark.parametrize("killed", ["among blind steps", "after a cut", "at the end"])
def test_a_track_killed_in_the_middle_of_a_record_is_the_same(track, unbroken, tmp_path, killed):
    path = next(shutil.copytree(unbroken[2], tmp_path, dirs_exist_ok=True).rglob("journal"))
    steps = [step for run in Journal(path).runs.values() for step in run]
    count = {
        "among blind steps": next(i for i, step in enumerate(steps) if not step.flow) + 1,
        "after a cut": next(i for i, step in enumerate(steps) if step.frame > STRANGER[-1]),
        "at the end": len(steps),
    }[killed]
    path.write_bytes(path.read_bytes()[: count * RECORD.itemsize] + b"half a step")
    with path.with_suffix(".notes").open("a") as notes:
        notes.write("\n[2")
    messages = track(tmp_path)
    assert record(tmp_path) == record(unbroken[0])
    assert b"plate_v2.0003.jpg is damaged" in record(tmp_path)
    assert f"Looking for teeth in frame {STRANGER[0]}" in set(unbroken[1]) - set(messages)
