"""Finding the chosen person's teeth without a prediction: at the start, after a cut, and for fitting a mouth."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..detect.box import Box
from ..detect.detector import matte_in
from ..detect.face import Face, face_of
from ..detect.finder import LEVELS_PX, proposals
from ..detect.observation import Observation
from ..detect.reader import refine_box
from ..fit.initialise import first_guess
from ..fit.matching import match
from ..fit.numbering.readings import first_reading
from ..fit.shape import Shape
from ..fit.view import PosedView
from ..geometry.arrays import Array
from ..geometry.cameras import Camera
from ..geometry.transforms import apply
from ..media.photo import Photo
from ..model.footage import frame_name
from ..model.hints import Hints
from ..model.jaw import MOVEMENT_LIMITS
from ..model.numbers import TEETH
from ..runtime.progress import Progress, silent
from .face import MIDDLE
from .identity import IDENTITY, Appearance, appearance_of
from .plate import Plate
from .state import OPENING, POSITION, SCALE, state_of

FINDER_PX_PER_MM = 0.4
"""The finder sees teeth down to about this scale."""


@dataclass(frozen=True)
class SearchSettings:
    seconds_apart: float = 0.3
    good_area_mm2: float = 130.0  # With this area of well-fitting teeth, no further frame is tried.
    min_area_mm2: float = 50.0  # With less, a frame is no start.
    max_misfit_mm: float = 0.9  # Teeth that fit this badly count for no area.
    person_reach_mm: float = 110.0  # A person may be pointed at this far from the middle of their face.
    surveyed_frames: int = 32  # A mouth is fitted to the best of this many frames,
    max_stills: int = 12  # to at most this many,
    min_still_worth: float = 0.1  # and to none that is worth less than this share of the best.
    alike_deg: float = 6.0  # Two frames show the teeth alike unless the head or the jaw has turned this far.
    alike_discount: float = 0.5  # A frame loses this share of its worth for each chosen one that is alike.


SEARCH = SearchSettings()


@dataclass(frozen=True, eq=False)
class Detection:
    """Teeth found on a `frame`: how much of them shows and fits, how sharp they are, and whose face they are in."""

    frame: int
    view: PosedView
    state: Array
    area_mm2: float
    sharpness: float
    appearance: Appearance


class Search:
    """Seeks one person: the one at `person` (a frame, x and y in the ideal picture), or the first to show teeth well.

    `empty_frames` are those that were searched in vain.
    """

    def __init__(self, plate: Plate, shape: Shape, person: Array | None) -> None:
        self.camera = plate.camera
        self._plate, self._shape, self._person = plate, shape, person
        self._anchors: list[Detection] = []
        self.empty_frames: set[int] = set()

    def anchor(self, numbers: Sequence[int], progress: Progress = silent) -> Detection | None:
        """Return a frame among these to start following from. The first one found settles the person and the lens."""
        stride = max(1, min(round(SEARCH.seconds_apart * self._plate.footage.fps), len(numbers) // 8))
        tried = self._untried(numbers[stride // 2 :: stride])
        start = self._person[0] if self._person is not None and not self._anchors else 0
        order = [[n for n in tried if n >= start], [n for n in reversed(tried) if n < start]]
        best = None
        for i, (frame, pixels) in enumerate(frame for run in order for frame in self._plate.frames(run)):
            progress(i / len(tried), f"Looking for teeth in frame {frame}")
            if not (found := self._find_person(frame, pixels, proposals(pixels))):
                self.empty_frames.add(frame)
            elif not best or found.area_mm2 > best.area_mm2:
                best = found
            if best and best.area_mm2 > SEARCH.good_area_mm2:
                break
        if best:
            self._anchors.append(best)
            self.camera = self.camera or Camera.pinhole(best.view.pose.size, best.view.pose.focal_px)
        return best

    def stills(self, numbers: Sequence[int], progress: Progress) -> list[Detection]:
        """Return sharp frames that show many teeth, from varied directions. An anchor must have been found."""
        anchor = self._anchors[0]
        surveyed = self._untried(numbers[:: -(-len(numbers) // SEARCH.surveyed_frames)])
        found = [anchor]
        for i, (frame, pixels) in enumerate(self._plate.frames(surveyed)):
            progress(i / len(surveyed), "Choosing frames")
            found += filter(None, [self._find_person(frame, pixels, _proposals_at(pixels, anchor.view.pose.px_per_mm))])
        angles = np.degrees([each.state[[0, 1, OPENING]] for each in found])
        worth = np.array([each.area_mm2 * each.sharpness for each in found])
        chosen, least = list[int](), SEARCH.min_still_worth * worth.max()
        while len(chosen) < SEARCH.max_stills and worth.max() > least:
            chosen.append(best := int(worth.argmax()))
            worth *= 1 - SEARCH.alike_discount * np.exp(
                -(((angles - angles[best]) / SEARCH.alike_deg) ** 2).sum(axis=1)
            )
            worth[best] = 0
        return [found[i] for i in sorted(chosen, key=lambda i: found[i].frame)]

    def _untried(self, numbers: Sequence[int]) -> list[int]:
        tried = self.empty_frames | {anchor.frame for anchor in self._anchors}
        return [number for number in numbers if number not in tried]

    def _find_person(self, frame: int, pixels: Array, boxes: Iterable[Box]) -> Detection | None:
        """Return the teeth in these boxes that belong to the chosen person, if any do."""
        best, most = None, IDENTITY.same_person
        for sighting in self._sightings(frame, pixels, boxes):
            if not self._anchors and (self._person is None or _is_near(sighting, self._person[1:])):
                return sighting
            likeness = max((anchor.appearance.likeness(sighting.appearance) for anchor in self._anchors), default=0)
            if likeness > most:
                best, most = sighting, likeness
            if most > IDENTITY.surely_same:
                break
        return best

    def _sightings(self, frame: int, pixels: Array, boxes: Iterable[Box]) -> Iterator[Detection]:
        size, focal_px = (pixels.shape[1], pixels.shape[0]), self.camera.focal_px if self.camera else None
        photo = Photo(frame_name(frame), self._plate.footage.file(frame), size, focal_px, lens="plate")
        hints = Hints(missing=frozenset(TEETH).difference(self._shape.present))
        for proposal in boxes:
            if not ((box := refine_box(pixels, proposal)) and (matte := matte_in(pixels, box))):
                continue
            face = (whole := face_of(pixels, box)) and Face(whole.yaw)
            if evidence := first_reading(Observation(photo, matte, face=face), hints, {}):
                view = first_guess(evidence, self._shape)
                misfit_mm = match(view.contours, self._shape, view.pose).misfit_mm
                area_mm2 = sum(view.contours.areas.values()) / view.pose.px_per_mm**2
                if (area_mm2 := area_mm2 * (1 - (misfit_mm / SEARCH.max_misfit_mm) ** 2)) > SEARCH.min_area_mm2:
                    yield _sighting(frame, pixels, view, area_mm2)


def _proposals_at(pixels: Array, px_per_mm: float) -> Iterator[Box]:
    """Yield the finder's proposals for a mouth of about this scale, which spares it its finer and slower levels."""
    scale = next((at for level in LEVELS_PX if (at := level / max(pixels.shape)) * px_per_mm > FINDER_PX_PER_MM), 1)
    for box in proposals(cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)):
        yield replace(box, centre=(box.centre + 0.5) / scale - 0.5, size=box.size / scale)


def _sighting(frame: int, pixels: Array, view: PosedView, area_mm2: float) -> Detection:
    pose = view.pose
    upper = pose.camera_from_rows[0].copy()
    upper[:2, 3] += pose.axis_px / pose.px_per_mm
    camera = Camera.pinhole(pose.size, pose.focal_px)
    state = state_of(camera, upper, np.clip([pose.jaw[0], 0, 0], *MOVEMENT_LIMITS))
    size = [round(side_mm * np.exp(state[SCALE])) + 3 for side_mm in (30, 12)]
    teeth = cv2.getRectSubPix(pixels, size, state[POSITION].tolist())
    sharpness = float(cv2.Laplacian(teeth, cv2.CV_32F).std() / (teeth.std() + 1))
    return Detection(frame, view, state, area_mm2, sharpness, appearance_of(frame, pixels, camera, state))


def _is_near(sighting: Detection, pixel: Array) -> bool:
    pose = sighting.view.pose
    middle = pose.pixels(apply(pose.camera_from_rows[0], MIDDLE))
    return bool(np.linalg.norm(middle - pixel) < SEARCH.person_reach_mm * pose.px_per_mm)
