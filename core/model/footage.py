"""What an artist tells us about a clip, and the motion that tracking finds in it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Array
from ..media.spaces import UNNAMED, ColourSpace
from .jaw import moved_jaw
from .lips import Lips
from .mouth import Camera, View

EXAMPLE = '{"person": [FRAME, X, Y], "K": 3x3, "distortion": [K1, K2, P1, P2, K3], "head": {"FRAME": 4x4}, "fps": 24}'


@dataclass(frozen=True, eq=False)
class FootageHints:
    """`person` is a frame and a pixel on the face to follow. `K` and `distortion` are the plate's lens, as OpenCV's.

    `head` is the artist's own track: by frame, a 4x4 from any frame fixed to the skull to the camera's, in mm.
    `fps` is the rate at which the clip is played, which numbers the frames of a movie whose own rate varies.
    """

    person: Array | None = None
    K: Array | None = None
    distortion: Array = field(default_factory=lambda: np.zeros(5))
    head: dict[int, Array] = field(default_factory=dict)
    fps: float | None = None

    def to_json(self) -> dict[str, Any]:
        arrays = {name: value.tolist() for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return arrays | {"fps": self.fps, "head": {str(frame): matrix.tolist() for frame, matrix in self.head.items()}}

    @classmethod
    def from_json(cls, data: Any) -> "FootageHints":
        shapes = {"person": (3,), "K": (3, 3), "distortion": (5,)}
        try:
            given = {**data}
            head = {int(frame): _finite(matrix, (4, 4)) for frame, matrix in given.pop("head", {}).items()}
            fps = None if (rate := given.pop("fps", None)) is None else float(rate)
            hints = cls(**{name: _finite(values, shapes[name]) for name, values in given.items()}, head=head, fps=fps)
        except (TypeError, KeyError, ValueError, AttributeError):
            raise InputError(f"footage must look like {EXAMPLE}, where any part may be left out") from None
        if hints.distortion.any() if hints.K is None else not 0.2 * hints.K[0, 0] < hints.K[1, 1] < 5 * hints.K[0, 0]:
            raise InputError("a lens needs a K whose two focal lengths are positive and within a factor of 5")
        if not all(np.allclose(m[:3, :3] @ m[:3, :3].T, np.eye(3), atol=0.01) and m[3, 3] for m in head.values()):
            raise InputError("a head track may only turn and shift", "remove its scale")
        if fps is not None and not 1 <= fps <= 1000:
            raise InputError("fps must be from 1 to 1000")
        return hints


@dataclass(frozen=True, eq=False)
class Moment:
    """One frame, read from `source`: the upper row's 4x4 pose in the camera, and the jaw's three movements.

    A `confidence` of 0 means that no teeth were seen, and so the frame is interpolated.
    """

    source: str
    upper: Array
    jaw: Array
    confidence: float
    lips: Lips | None = None


@dataclass(frozen=True, eq=False)
class Track:
    """The motion through one clip, by frame. It holds nothing of the teeth's shape, so it can drive any others.

    `faults`, a line each, and `space` are the clip's. `movie` and `labels` say which pictures a result folder gets.
    """

    clip: str
    size: tuple[int, int]
    fps: float
    K: Array
    distortion: Array
    moments: dict[int, Moment]
    faults: list[str]
    movie: bool = True
    labels: bool = False
    space: ColourSpace = UNNAMED

    def view(self, frame: int) -> View:
        moment = self.moments[frame]
        camera = Camera(self.K, self.distortion, {"upper": moment.upper, "lower": moment.upper @ moved_jaw(moment.jaw)})
        return View(frame_name(frame), moment.source, self.size, camera, confidence=moment.confidence)

    @property
    def lips(self) -> dict[int, Lips]:
        return {frame: moment.lips for frame, moment in self.moments.items() if moment.lips}

    def under(self, lips: Mapping[int, Lips | None]) -> "Track":
        """With these lips on their frames."""
        return replace(
            self, moments=self.moments | {n: replace(self.moments[n], lips=each) for n, each in lips.items()}
        )

    def over(self, earlier: "Track") -> "Track":
        """With the frames that only an earlier track of the same clip has, and its labels."""
        moments = dict(sorted((earlier.moments | self.moments).items()))
        return replace(self, moments=moments, labels=self.labels or earlier.labels)

    def played_at(self, fps: float) -> "Track":
        """Of a movie whose frames are counted at another rate: each has the moment nearest to it in time."""
        if abs(ratio := self.fps / fps - 1) < 1e-6:
            return self
        frames = range(1, round((max(self.moments) - 1) / (1 + ratio)) + 2)
        nearest = {frame: frame + round((frame - 1) * ratio) for frame in frames}
        return replace(
            self, fps=fps, moments={new: self.moments[old] for new, old in nearest.items() if old in self.moments}
        )

    @property
    def summary(self) -> str:
        seen = sum(moment.confidence > 0 for moment in self.moments.values())
        return f"Frames {min(self.moments)} to {max(self.moments)}: teeth seen in {seen} of {len(self.moments)}"


def frame_name(frame: int) -> str:
    return f"{frame:06d}"


def _finite(values: Any, shape: tuple[int, ...]) -> Array:
    return np.asarray_chkfinite(values, float).reshape(shape)
