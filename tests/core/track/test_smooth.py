"""Smoothing, on made-up measurements."""

import numpy as np

from cuspid.geometry.cameras import Camera
from cuspid.solve.gaussian import Gaussian
from cuspid.track.face import IS_CHIN, POINTS
from cuspid.track.follow import Step
from cuspid.track.motion import MATCH, FaceMatches
from cuspid.track.smooth import smooth_steps
from cuspid.track.state import NO_INFORMATION, OPENING, POSITION, SCALE, SIZE, StateSigma, pose_in

CAMERA = Camera.pinhole((640, 480), 900.0)

STATE = np.array([0.1, -0.4, 0.3, 300, 200, 1.1, 0.1, 1, -1])


def test_smoothing_stills_a_resting_jaw_and_neither_lags_nor_flattens_speech():
    rng, time = np.random.default_rng(0), np.arange(120)
    true = np.tile(STATE, (120, 1))
    true[:, OPENING] += 0.04 * (1 - np.cos(time * np.pi / 3)) * (time >= 60)
    noise = StateSigma(1, 0.2, 0.01, 0.2).at(STATE)
    seen = true + noise * rng.standard_normal(true.shape)
    moves = np.diff(true, axis=0, prepend=true[:1]) + noise / 4 * rng.standard_normal(true.shape)
    places = [Gaussian.independent(state, noise) for state in seen]
    steps = [Step(n, max(n - 1, 0), places[n], Gaussian.independent(moves[n], noise / 4), places[n], 1) for n in time]
    errors = (smooth_steps(CAMERA, steps, {}) - true) / noise
    assert errors[:55, [*range(SIZE)[POSITION], OPENING]].std(axis=0).max() < 0.3
    assert np.abs(errors[60:, OPENING]).max() < 1.5


def test_the_teeth_place_an_unusual_face_which_then_carries_them():
    time = np.arange(80)
    true = np.tile([0, 0, 0, 320, 300, 0.7, 0, 0, 0], (80, 1)) + np.outer(np.sin(time / 7), [0.1, 0.3, *[0] * 7])
    face = POINTS + np.outer(7 - 5 * np.exp(-((POINTS[:, 0] / 20) ** 2)), [0, 1, 0])

    def step(n):
        start = (n - 1) // 4 * 4
        matches = np.zeros(len(face), MATCH)
        first, last = pose_in(CAMERA, true[start]), pose_in(CAMERA, true[n])
        matches["start"], matches["end"] = (pose.pixels(pose.to_camera(face, IS_CHIN)) for pose in (first, last))
        matches["directions"], matches["weight"] = np.eye(2), 5
        place = StateSigma(2, 0.1, 0.03, 0.1).around(true[n])
        measurement = place if n < 36 else NO_INFORMATION
        return Step(
            n, max(n - 1, 0), place, NO_INFORMATION, measurement, 1, None, FaceMatches(start, matches) if n else None
        )

    errors = smooth_steps(CAMERA, [step(n) for n in time], {}) - true
    assert np.abs(errors[:, POSITION]).max() / np.exp(0.7) < 0.25
    assert np.abs(errors[:, SCALE]).max() < 0.002
