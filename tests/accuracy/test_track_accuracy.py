"""The track of a rendered clip, against its known motion. Each limit is about 10% above what the tracker achieves."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks import clips
from benchmarks.people import Scan
from benchmarks.scenes import sitter
from cuspid import api
from cuspid.detect.matte import COVER
from cuspid.geometry.cameras import Camera, intrinsics
from cuspid.geometry.transforms import apply
from cuspid.model.numbers import ROWS, place_of, row_of
from cuspid.model.template import IS_CROWN
from cuspid.render.caster import join_surfaces
from tests.support.filmed import write_sequence
from tests.support.unusual import unusual_mouth
from training.synthetic.shading import render

SIZE, PX_PER_MM = (312, 408), 2.5
K = intrinsics(PX_PER_MM * clips.DISTANCE_MM, SIZE)
TAKE = clips.Take((6, -4, 10), (9, 14, 12), (6, -7, 2), 9, 1, 19, 0.9, 3)
TIMES = np.r_[np.ones(12), np.arange(17, 83, 1.5)]
"""The take's time at each frame. The person is still, then talks, and then turns with the lips shut."""
STILL, TALKING, SHUT = TIMES < 17, (TIMES >= 17) & (TIMES < 50), TIMES >= 53


def as_scan(mouth, row):
    meshes = {0: mouth.gums[row]} | {fdi: tooth for fdi, tooth in mouth.teeth.items() if row_of(fdi) == row}
    vertices, triangles, _ = join_surfaces([(mesh.vertices, mesh.triangles) for mesh in meshes.values()])
    labels = np.repeat(list(meshes), [len(mesh.vertices) for mesh in meshes.values()])
    is_crown = np.concatenate([IS_CROWN if fdi else np.zeros(len(mesh.vertices)) for fdi, mesh in meshes.items()])
    return Scan(vertices, triangles, labels * is_crown, (labels[:, None] == list(meshes)).astype(np.float32))


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    person, rng = sitter({row: as_scan(unusual_mouth(), row) for row in ROWS}, 0), np.random.default_rng(0)

    def picture(time):
        parts = [replace(part, label=COVER) for part in clips.parts_at(person, TAKE, time)]
        return render(parts, TAKE.head(time), K, SIZE, np.random.default_rng(TAKE.seed))[0]

    pictures = {time: picture(time) for time in set(TIMES)}
    grainy = (pictures[time] + rng.normal(0, 3, (*SIZE[::-1], 1)) for time in TIMES)
    frames = {frame: pixels.clip(0, 255).astype(np.uint8) for frame, pixels in enumerate(grainy, 1)}
    return write_sequence(tmp_path_factory.mktemp("clip"), frames)


def errors_mm(track):
    """Return each row's error (frames, teeth, 3) at its front teeth: across the picture, down it, and in depth."""
    errors = {}
    for row in ROWS:
        front = [tooth for fdi, tooth in unusual_mouth().teeth.items() if row_of(fdi) == row and place_of(fdi) <= 3]
        centres = np.array([tooth.vertices[IS_CROWN].mean(axis=0) for tooth in front])
        poses = [TAKE.head(time) @ (TAKE.jaw(time) if row == "lower" else np.eye(4)) for time in TIMES]
        true = np.array([apply(pose, centres) for pose in poses])
        found = np.array([apply(track.view(frame).camera.camera_from_row[row], centres) for frame in track.moments])
        in_picture = (Camera(K).project(found) - Camera(K).project(true)) / PX_PER_MM
        errors[row] = np.dstack([in_picture, (found - true)[..., 2]])
    return errors


@pytest.fixture(scope="module")
def errors(clip, sample_result, tmp_path_factory):
    """The median of three tracks whose lenses differ by a rounding error, which alone can change a pixel's label."""
    mouth, runs = replace(api.read_result(sample_result, textures=False), mouth=unusual_mouth()), []
    for nudge in (-1e-4, 0, 1e-4):
        hints = api.Hints(footage=api.FootageHints(K=intrinsics(K[0, 0] + nudge, SIZE)))
        result = api.track(clip, tmp_path_factory.mktemp("track"), mouth=mouth, hints=hints, movie=False)
        runs.append(errors_mm(result.track))
    return {row: np.median([run[row] for run in runs], axis=0) for row in ROWS}


def rms(errors):
    return np.sqrt(np.square(errors).sum(axis=-1).mean())


def test_the_upper_teeth_are_placed_in_speech(errors):
    assert rms(errors["upper"][TALKING, :, :2]) < 0.135


def test_the_lower_teeth_follow_the_jaw_in_speech(errors):
    assert rms(errors["lower"][TALKING, :, :2]) < 0.195


def test_a_still_mouth_does_not_jitter_in_the_picture(errors):
    still = np.hstack([errors[row][STILL, :, :2] for row in ROWS])
    assert rms(still - still.mean(axis=0)) < 0.0142


def test_the_face_carries_the_teeth_while_the_lips_are_shut(errors):
    assert rms(errors["upper"][SHUT, :, :2]) < 0.195


def test_the_jaw_stays_shut_behind_shut_lips(errors):
    assert rms((errors["lower"] - errors["upper"])[SHUT, :, :2]) < 0.086


def test_the_head_keeps_its_distance(errors):
    depth = errors["upper"][..., 2:]
    assert rms(depth - depth.mean()) < 0.395
