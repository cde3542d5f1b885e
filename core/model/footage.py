"""What an artist tells Cuspid about a clip, and the motion that tracking finds in it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, ClassVar

import numpy as np
import pydantic

from ..errors import InputError
from ..geometry.arrays import Array
from ..geometry.cameras import Camera
from ..media.spaces import UNNAMED, ColourSpace
from .corrections import check_intrinsics, is_rigid
from .jaw import moved_jaw
from .lips import Lips
from .mouth import View
from .schema import STRICT, Hint, Number, array


@pydantic.dataclasses.dataclass(frozen=True, eq=False, config=STRICT)
class FootageHints(Hint):
    """`person` is a frame and a pixel on the face to follow. `K` and `distortion` are the plate's lens, as OpenCV's.

    `head` is the artist's own track: by frame, a 4x4 from any frame fixed to the skull to the camera's, in mm.
    `fps` is the rate at which the clip is played, which numbers the frames of a movie whose own rate varies.
    """

    person: Annotated[Array, array(3)] | None = None
    K: Annotated[Array, array(3, 3)] | None = None
    distortion: Annotated[Array, array(5)] = field(default_factory=lambda: np.zeros(5))
    head: dict[int, Annotated[Array, array(4, 4)]] = field(default_factory=dict)
    fps: Annotated[Number, pydantic.Field(ge=1, le=1000)] | None = None
    EXAMPLE: ClassVar = (
        'footage as any of {"person": [FRAME, X, Y], "K": 3x3, "distortion": [K1, K2, P1, P2, K3],'
        ' "head": {"FRAME": 4x4}, "fps": 24}'
    )

    def __post_init__(self) -> None:
        if self.K is not None:
            check_intrinsics(self.K)
        elif self.distortion.any():
            raise InputError("a distortion means nothing without its lens", "give K too")
        if not all(map(is_rigid, self.head.values())):
            raise InputError("a head track may only turn and shift", "remove its scale")

    @property
    def camera(self) -> Camera | None:
        return None if self.K is None else Camera(self.K, self.distortion)

    def to_json(self) -> dict[str, Any]:
        arrays = {name: value.tolist() for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return arrays | {"fps": self.fps, "head": {str(frame): matrix.tolist() for frame, matrix in self.head.items()}}


@dataclass(frozen=True, eq=False)
class Moment:
    """One frame, read from `source`: the upper row's 4x4 pose in the camera, and the jaw's three movements.

    A `confidence` of 0 means that no teeth were seen, and so the frame is interpolated. A few frames have a
    `fingerprint` of their picture, by which the clip is recognised.
    """

    source: str
    upper: Array
    jaw: Array
    confidence: float
    lips: Lips | None = None
    fingerprint: str = ""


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

    @cached_property
    def camera(self) -> Camera:
        """The plate's camera, without the poses that each frame's `view` has."""
        return Camera(self.K, self.distortion)

    def view(self, frame: int) -> View:
        moment = self.moments[frame]
        camera = Camera(self.K, self.distortion, {"upper": moment.upper, "lower": moment.upper @ moved_jaw(moment.jaw)})
        return View(frame_name(frame), moment.source, self.size, camera, confidence=moment.confidence)

    @property
    def lips(self) -> dict[int, Lips]:
        return {frame: moment.lips for frame, moment in self.moments.items() if moment.lips}

    def under(self, lips: Mapping[int, Lips | None]) -> "Track":
        """Return the track with these lips on their frames."""
        return replace(
            self, moments=self.moments | {n: replace(self.moments[n], lips=each) for n, each in lips.items()}
        )

    def over(self, earlier: "Track") -> "Track":
        """Return the track with the frames that only an earlier track of the same clip has."""
        moments = dict(sorted((earlier.moments | self.moments).items()))
        return replace(self, moments=moments, labels=self.labels or earlier.labels)

    def played_at(self, fps: float) -> "Track":
        """Return a movie's track with its frames counted at another rate. Each takes the pose nearest in time."""
        if abs(ratio := self.fps / fps - 1) < 1e-6:
            return self
        frames = range(1, round((max(self.moments) - 1) / (1 + ratio)) + 2)
        nearest = {frame: frame + round((frame - 1) * ratio) for frame in frames}
        moments = {new: self.moments[old] for new, old in nearest.items() if old in self.moments}
        # A fingerprint is of one picture, which the new frame may not show.
        return replace(self, fps=fps, moments={n: replace(each, fingerprint="") for n, each in moments.items()})

    @property
    def summary(self) -> str:
        seen = sum(moment.confidence > 0 for moment in self.moments.values())
        return f"Frames {min(self.moments)} to {max(self.moments)}: teeth seen in {seen} of {len(self.moments)}"


def frame_name(frame: int) -> str:
    return f"{frame:06d}"
