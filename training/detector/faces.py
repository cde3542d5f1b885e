"""Rebuild faces.onnx and faces.npz from the train portraits under CUSPID_DATA.

The network is the start of the encoder as ImageNet left it. Two linear maps are learnt on its features: a
metric, which shrinks the directions in which one person varies with the view, the light and the room; and the turn.
"""

import os
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from torch import Tensor

from cuspid.detect import observe
from cuspid.detect.box import crop
from cuspid.detect.likeness import LAYERS, SIZE, face_frame, features
from cuspid.geometry.arrays import Array
from cuspid.media.photo import open_photo
from cuspid.solve.linear import solve_spd

from .augment import photographed
from .export import ASSETS, export
from .networks import Encoder

VARIANTS = 24
RIDGE = 0.05
"""This share of the mean variance within a person is added, as two dozen people leave many directions untried."""
TURNS = {"front": 0.0, "3quarter": np.radians(35), "profile": np.radians(80)}
"""The usual turn of the fits that succeed from their teeth alone, by the end of a portrait's name."""
TURN_RIDGE = 0.3
GREY_SHARE = 0.1
BACKDROP_TINT, BACKDROP_LEVEL = 14, 180
"""The portraits' backdrop is greyer than the first and brighter than the second."""


class Early(Encoder):
    def __init__(self) -> None:
        super().__init__()
        del self.stages[-1]

    def forward(self, pixels: Tensor) -> list[Tensor]:
        return super().forward(pixels)[1:]


def main() -> None:
    data, rng = Path(os.environ["CUSPID_DATA"]), np.random.default_rng(0)
    export(Early(), list(LAYERS), ASSETS / "faces.onnx")
    rooms = [open_photo(path).pixels() for path in sorted(data.glob("photos/train/*.jpg"))]
    people = [views for folder in sorted(data.glob("portraits/train/*")) if (views := described(folder, rooms, rng))]
    by_person = [np.vstack(list(views.values())) for views in people]
    turns = np.repeat([TURNS[name.rpartition("_")[2]] for views in people for name in views], VARIANTS + 1)
    mean, spread = np.vstack(by_person).mean(axis=0), np.vstack(by_person).std(axis=0) + 1e-3
    scores = [(own - mean) / spread for own in by_person]
    np.savez_compressed(
        ASSETS / "faces.npz",
        mean=mean,
        metric=(whitening(scores) / spread[:, None]).astype(np.float16),
        turn=np.r_[regression(np.vstack(scores), turns) / spread, turns.mean()],
    )


def described(folder: Path, rooms: Sequence[Array], rng: Generator) -> dict[str, Array]:
    """Return, for each photo that shows teeth, the features of its face and then those of VARIANTS of it."""
    views = {}
    for path in sorted(folder.glob("*.jpg")):
        seen = observe(open_photo(path))
        if seen.matte and (frame := face_frame(seen.matte)) is not None:
            pixels = seen.photo.pixels()
            variants = [elsewhere(pixels, frame, rooms[rng.integers(len(rooms))], rng) for _ in range(VARIANTS)]
            views[path.stem] = np.array([features(face) for face in (crop(pixels, frame, SIZE), *variants)])
    return views


def elsewhere(pixels: Array, photo_from_face: Array, room: Array, rng: Generator) -> Array:
    """Return a face framed less well, before another background, in other light and through another camera."""
    slip = cv2.getRotationMatrix2D(np.array(SIZE) / 2, rng.normal(0, 5), np.exp(rng.normal(0, 0.08)))
    slip[:, 2] += rng.normal(0, 4, 2)
    face = crop(pixels, photo_from_face @ np.vstack([slip, [0, 0, 1]]), SIZE)
    plain = (np.ptp(face, axis=2) < BACKDROP_TINT) & (face[..., 1] > BACKDROP_LEVEL)
    backdrop = cv2.blur(cv2.morphologyEx(np.float32(plain), cv2.MORPH_OPEN, np.ones((7, 7))), (3, 3))[..., None]
    behind = cv2.resize(room, SIZE)[..., rng.permutation(3)] * rng.uniform(0.2, 1.2)
    side_light = np.exp(rng.normal(0, 0.25) * np.linspace(-1, 1, SIZE[0]))[:, None]
    face = (face + (rng.random() < 0.7) * backdrop * (behind - face)) * side_light
    face = photographed(face.clip(0, 255).astype(np.uint8), rng, coarsest=0.6)
    return face[..., [1, 1, 1]] if rng.random() < GREY_SHARE else face


def whitening(people: Sequence[Array]) -> Array:
    """Return the matrix that evens out the spread of features (n, d) within a person."""
    within = np.vstack([own - own.mean(axis=0) for own in people])
    variances, axes = np.linalg.eigh(within.T @ within / len(within))
    return axes / np.sqrt(variances + RIDGE * variances.mean())


def regression(scores: Array, turns: Array) -> Array:
    return solve_spd(scores.T @ scores + TURN_RIDGE * len(scores) * np.eye(scores.shape[1]), scores.T @ turns)


if __name__ == "__main__":
    main()
