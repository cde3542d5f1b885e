"""The schema of `result.json`, by which pydantic reads it. Keys that it does not name are passed over."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainValidator, model_validator

from ..geometry.arrays import Array
from ..geometry.cameras import Camera
from ..media.refusals import MAX_PIXELS
from ..media.spaces import UNNAMED, ColourSpace
from ..model.design import Design
from ..model.footage import Moment, Track
from ..model.hints import Hints
from ..model.mouth import Landmarks, View
from ..model.numbers import TEETH, Row
from ..model.prior import PER_TOOTH
from ..model.restoration import Mismatch, Restoration
from ..model.schema import AnyTooth, Tooth, array
from ..model.soft import SoftPart
from ..model.uncertainty import PHOTOS, Mixing, Uncertainty
from ..storage.archives import LARGEST, require
from ..track.fingerprint import decode_fingerprint

DISTORTION_TERMS = (4, 5, 8, 12, 14)
"""OpenCV's lens models have these lengths."""


def _pose(matrix: Array) -> Array:
    require(0.5 < abs(np.linalg.det(matrix)) < 2, "a pose only turns, shifts or mirrors")
    return matrix


def _fingerprint(text: str) -> str:
    decode_fingerprint(text)
    return text


Finite = Annotated[float, Field(gt=-LARGEST, lt=LARGEST)]
Positive = Annotated[float, Field(gt=0, lt=LARGEST)]
Pose = Annotated[Array, array(4, 4), AfterValidator(_pose)]


class Entry(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


class ToothEntry(Entry):
    seen: bool
    uncertainty_mm: Finite
    confidence: Finite


class ViewEntry(Entry):
    name: Annotated[str, Field(pattern="^[^\0]+$")]
    source: str
    size: tuple[int, int]
    status: str
    reason: str | None
    confidence: Finite
    K: Annotated[Array, array(3, 3)] | None
    distortion: Annotated[Array, array(-1)] | None
    upper: Pose | None
    lower: Pose | None
    exif_focal_px: Positive | None = None
    lens: int | None = None
    doubt: str | None = None
    face: Landmarks | None = None

    def view(self) -> View:
        require(Path(self.name).name == self.name, "a view's name can be a file's")
        if self.status == "rejected":
            return View(self.name, self.source, self.size, None, self.reason, self.confidence)
        if self.K is None or self.distortion is None or self.upper is None or self.lower is None:
            raise ValueError("a fitted view has a camera")
        width, height = self.size
        require(min(width, height, *self.K.diagonal()) > 0 and width * height <= MAX_PIXELS, "a camera sees a picture")
        require(len(self.distortion) in DISTORTION_TERMS, "a lens is one of OpenCV's")
        camera = Camera(self.K, self.distortion, {"upper": self.upper, "lower": self.lower})
        return View(self.name, self.source, self.size, camera, self.reason, self.confidence, self.doubt, self.face)


class FrameEntry(Entry):
    """A frame is written as a whole view, but only these keys differ between frames or cannot be derived."""

    frame: int
    source: str
    upper: Pose
    jaw: Annotated[Array, array(3)]
    confidence: Finite
    fingerprint: Annotated[str, AfterValidator(_fingerprint)] = ""


class TrackEntry(Entry):
    clip: Annotated[str, Field(min_length=1)]
    fps: Positive
    faults: list[str]
    movie: bool = True
    labels: bool = False
    space: ColourSpace = UNNAMED
    first: ViewEntry
    frames: list[FrameEntry]

    def track(self) -> Track:
        first = self.first.view()
        assert first.camera
        moments = {f.frame: Moment(f.source, f.upper, f.jaw, f.confidence, None, f.fingerprint) for f in self.frames}
        lens = first.camera.K, first.camera.distortion
        return Track(self.clip, first.size, self.fps, *lens, moments, self.faults, self.movie, self.labels, self.space)


class PosteriorEntry(Entry):
    next_photos: dict[str, Finite] = {}
    sampling: Mixing | None = None

    def uncertainty(self) -> Uncertainty:
        return Uncertainty({}, {name: gain for name, gain in self.next_photos.items() if name in PHOTOS}, self.sampling)


class RestorationEntry(Entry):
    teeth: dict[Tooth, Mismatch]
    shades: dict[AnyTooth, Finite]
    pick: int
    sampling: Mixing | None

    def restoration(self) -> Restoration:
        return Restoration(self.teeth, self.shades, mixing=self.sampling, pick=self.pick)


class DesignEntry(Entry):
    treatments: Annotated[Design, PlainValidator(Design.from_json)]
    fresh: frozenset[AnyTooth]
    shades: dict[AnyTooth, Finite | tuple[Finite, Finite, Finite]]
    remarks: tuple[str, ...]


class ScanEntry(Entry):
    row: Row
    name: str
    scan_from_mouth: Annotated[Array, array(4, 4)]
    error_mm: Finite
    worst_mm: Finite | None = None


class Record(Entry):
    """`views` are those that the mouth was fitted to, which a tracked result's file calls `stills`."""

    format: Literal[1]
    teeth: Annotated[dict[AnyTooth, ToothEntry], Field(min_length=1)]
    bite_inferred: bool
    size_from: Literal["prior", "measurement", "cameras", "scan"]
    rig_from_mouth: Pose | None
    views: list[ViewEntry]
    hints: Annotated[Hints, PlainValidator(Hints.from_json)]
    coefficients: Annotated[Array, array(len(TEETH), PER_TOOTH)]
    posterior: PosteriorEntry = Field(default_factory=PosteriorEntry)
    restoration: RestorationEntry | None = None
    design: DesignEntry | None = None
    scans: list[ScanEntry] = []
    track: TrackEntry | None = None
    without: list[SoftPart] = []

    @model_validator(mode="before")
    @classmethod
    def _group_frames_with_their_track(cls, data: dict[str, Any]) -> dict[str, Any]:
        if "track" not in data and "stills" not in data:
            return data
        return data | {
            "views": data["stills"],
            "track": data["track"] | {"first": data["views"][0], "frames": data["views"]},
        }

    @model_validator(mode="after")
    def _check_views(self) -> Self:
        require(len({view.name for view in self.views}) == len(self.views), "each view has a name of its own")
        return self
