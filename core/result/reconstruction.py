"""The Reconstruction, which every job returns."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..detect.matte import UNKNOWN, Matte
from ..errors import DOUBTFUL
from ..geometry.arrays import Array
from ..geometry.mesh import Mesh
from ..media.photo import Photo
from ..model import lips
from ..model.corrections import is_frame
from ..model.design import Design
from ..model.footage import Track, frame_name
from ..model.hints import Hints
from ..model.mouth import Mouth, View
from ..model.numbers import TEETH, Row
from ..model.prior import Prior, load_prior
from ..model.restoration import Restoration
from ..model.scan import Scan
from ..model.shades import Shift
from ..model.soft import SoftPart
from ..model.uncertainty import Uncertainty
from ..surface.textures import Textures

EVIDENCE = ("views", "photos", "mattes", "track", "scans", "without")
"""No design changes these fields."""
SIZE_FROM = {
    "prior": "The size is typical, not measured",
    "measurement": "The size is from your measurement",
    "cameras": "The size is from the calibrated cameras",
    "scan": "The size is from the scan",
}


@dataclass(frozen=True, eq=False)
class Designed:
    """A `design`, and the result as it was `before`. The other fields are those of its `Draft`."""

    design: Design
    before: "Reconstruction"
    fresh: frozenset[int]
    shades: Mapping[int, Shift]
    remarks: tuple[str, ...]
    braces: Mapping[Row, Mesh] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """A person's mouth, and all that is needed to work on it further.

    `views` has one entry per photo given; `photos` and `mattes` hold those of the fitted views, by name.
    The fields from `seen` to `coefficients` are the fit's own account of itself: see `fit.Fit`.
    With a `track`, the views are still those that the mouth was fitted to, whether photos or frames.
    `prior` is the one that `coefficients` are in, if that is not Cuspid's own.
    `photographed` is the mouth that the photos show, where a restoration or a design has since changed it.
    `without` names the soft parts that are left out.
    """

    mouth: Mouth
    views: list[View]
    photos: dict[str, Photo]
    mattes: dict[str, Matte]
    seen: frozenset[int]
    uncertainty_mm: dict[int, float]
    confidence: dict[int, float]
    bite_inferred: bool
    size_from: str
    rig_from_mouth: Array | None
    coefficients: Array
    hints: Hints
    textures: Textures | None = None
    track: Track | None = None
    uncertainty: Uncertainty = field(default_factory=Uncertainty)
    prior: Prior | None = None
    restoration: Restoration | None = None
    scans: tuple[Scan, ...] = ()
    without: frozenset[SoftPart] = frozenset()
    photographed: Mouth | None = None
    designed: Designed | None = None

    @property
    def undesigned(self) -> "Reconstruction":
        """The result without its design. It has this one's pictures, track and scans."""
        if not self.designed:
            return self
        return replace(self.designed.before, **{name: getattr(self, name) for name in EVIDENCE})

    @property
    def braces(self) -> Mapping[Row, Mesh]:
        """A steel mesh for each row that has braces. It is in the mouth's frame, and moves with its row."""
        return self.designed.braces if self.designed else {}

    @property
    def fitted_views(self) -> list[View]:
        return [view for view in self.views if view.camera]

    @property
    def source_kind(self) -> str:
        """The word for the pictures that the mouth was fitted to."""
        are_frames = all(is_frame(view.name) and view.name == frame_name(int(view.name)) for view in self.views)
        return "frame" if self.track and self.views and are_frames else "photo"

    @property
    def statistics(self) -> Prior:
        """The prior that `coefficients` are in."""
        return self.prior or load_prior()

    @property
    def evidence(self) -> dict[str, Matte]:
        """The mattes without the teeth that have since been replaced."""
        table = np.arange(256, dtype=np.uint8)
        table[list(self.restoration.teeth) if self.restoration else []] = UNKNOWN
        return {name: replace(matte, labels=table[matte.labels]) for name, matte in self.mattes.items()}

    def heat_mm(self, fdi: int) -> Array:
        """Return the expected error at each of a tooth's vertices, or its mean where no map was stored."""
        count, stored = len(self.mouth.teeth[fdi].vertices), self.uncertainty.vertex_mm.get(fdi, ())
        return np.asarray(stored) if len(stored) == count else np.full(count, round(self.uncertainty_mm[fdi], 3))

    def why_no_mock_up(self, scan: Scan) -> str | None:
        """Return the cause and its remedy, if a design cannot be added to this scan."""
        if not scan.as_scanned:
            return f"an earlier Cuspid kept only a light copy of {scan.name}; import the scan again, and design on that"
        if self.hints.edits:
            return "the sliders have moved the teeth off the scan; set them to 0, and design again"
        return None

    @property
    def doubts(self) -> list[str]:
        """A line for each kind of doubt about the fit, which names its views and the one thing to do."""
        names = defaultdict(list)
        for view in self.views:
            if view.doubt:
                names[view.doubt].append(view.name)
        return [f"{DOUBTFUL}{', '.join(own)}: {doubt}" for doubt, own in names.items()]

    @property
    def remarks(self) -> list[str]:
        """What a user should know before trusting the mouth, a line each."""
        restored, restoring = (self.restoration.teeth, self.restoration.remarks) if self.restoration else ({}, [])
        restoring = [*restoring, *(self.designed.remarks if self.designed else ())]
        for scan in self.scans if self.designed else ():
            if reason := self.why_no_mock_up(scan):
                restoring.append(f"No mock-up of the {scan.row} row: {reason}")
        lists: dict[str, Sequence[object]] = {
            "Missing": sorted(set(TEETH) - self.mouth.teeth.keys()),
            f"Inferred, as no {'scan' if self.scans else self.source_kind} shows them": sorted(
                self.mouth.teeth.keys() - self.seen - restored.keys()
            ),
            "Mirrored": [view.name for view in self.views if view.mirrored],
        }
        lines = [f"{title}: {', '.join(map(str, items))}" for title, items in lists.items() if items]
        for view in self.views:
            if view.face and view.face.others:
                x, y = np.mean(view.face.lips, axis=0)
                taken = f"the one whose mouth is at ({x:.0f}, {y:.0f}) was taken"
                lines.append(f"Of the {view.face.others + 1} faces in {view.name}, {taken}; box another to change that")
        of_track = [self.track.summary, *self.track.faults, *lips.summary(self.track.lips)] if self.track else []
        lines += [*(["The bite is inferred"] if self.bite_inferred else []), SIZE_FROM[self.size_from], *of_track]
        return [*restoring, *(line for scan in self.scans for line in scan.remarks), *lines, *self.uncertainty.remarks]
