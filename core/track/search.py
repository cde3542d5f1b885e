"""Finding the chosen person's teeth with nothing to go by: at the start, after a cut, and for fitting a mouth."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..detect.box import Box
from ..detect.detector import matte_in
from ..detect.finder import LEVELS_PX, proposals
from ..detect.observation import Observation
from ..detect.reader import settled
from ..fit.guess import first_guess
from ..fit.matching import match
from ..fit.readings import first_reading
from ..fit.shape import Shape
from ..fit.shot import Shot
from ..geometry.arrays import Array
from ..geometry.transforms import apply
from ..media.photo import Photo
from ..model.footage import frame_name
from ..model.hints import Hints
from ..model.jaw import MOVEMENT_LIMITS
from ..model.numbers import TEETH
from ..runtime.progress import Progress, silent
from .face import MIDDLE
from .identity import SAME_PERSON, SURELY, Look, look_of
from .plate import Plate
from .state import AIM, JAW, SCALE, Pinhole

SECONDS_APART = 0.3
GOOD_MM2, LEAST_MM2 = 130.0, 50.0
"""The area of well-fitting teeth at which to look no further, and below which they are no start at all."""
WORST_MISFIT_MM = 0.9
NEAR_MM = 110.0
"""How far from the middle of their face a person may be pointed at."""
FOUND_PX_PER_MM = 0.4
"""The finder sees teeth down to about this scale."""
SURVEYED, STILLS = 32, 12
VARIED = np.radians(6)
"""Two frames show the teeth alike unless the head or the jaw has turned by this much."""


@dataclass(frozen=True, eq=False)
class Sighting:
    """Teeth found on a `frame`: how much of them shows and fits, how sharp they are, and whose face they are in."""

    frame: int
    shot: Shot
    state: Array
    area_mm2: float
    sharpness: float
    look: Look


class Search:
    """Stays on one person: at `person` (a frame, and x and y in its ideal picture), or the first to show teeth well."""

    def __init__(self, plate: Plate, shape: Shape, person: Array | None) -> None:
        self.camera = plate.camera
        self._plate, self._shape, self._person = plate, shape, person
        self._anchors: list[Sighting] = []
        self._barren: set[int] = set()

    def anchor(self, numbers: Sequence[int], progress: Progress = silent) -> Sighting | None:
        """A frame among these to start following from. The first one found settles the person and the lens."""
        stride = max(1, min(round(SECONDS_APART * self._plate.footage.fps), len(numbers) // 8))
        tried = [number for number in numbers[stride // 2 :: stride] if number not in self._barren]
        start = self._person[0] if self._person is not None and not self._anchors else 0
        order = [[n for n in tried if n >= start], [n for n in reversed(tried) if n < start]]
        best = None
        for i, (frame, pixels) in enumerate(frame for run in order for frame in self._plate.frames(run)):
            progress(i / len(tried), f"Looking for teeth in frame {frame}")
            if not (found := self._theirs(frame, pixels, proposals(pixels))):
                self._barren.add(frame)
            elif not best or found.area_mm2 > best.area_mm2:
                best = found
            if best and best.area_mm2 > GOOD_MM2:
                break
        if best:
            self._barren.add(best.frame)
            self._anchors.append(best)
            self.camera = self.camera or Pinhole(best.shot.pose.size, best.shot.pose.focal_px)
        return best

    def stills(self, numbers: Sequence[int], progress: Progress) -> list[Sighting]:
        """Sharp frames that show many teeth, from as many sides as there are. An anchor must have been found."""
        anchor = self._anchors[0]
        surveyed = [number for number in numbers[:: -(-len(numbers) // SURVEYED)] if number not in self._barren]
        found = [anchor]
        for i, (frame, pixels) in enumerate(self._plate.frames(surveyed)):
            progress(i / len(surveyed), "Choosing frames")
            found += filter(None, [self._theirs(frame, pixels, _like(pixels, anchor.shot.pose.px_per_mm))])
        turns = np.array([each.state[[0, 1, JAW.start]] for each in found])
        worth = np.array([each.area_mm2 * each.sharpness for each in found])
        chosen, least = list[int](), 0.1 * worth.max()
        while len(chosen) < STILLS and worth.max() > least:
            chosen.append(best := int(worth.argmax()))
            worth *= 1 - 0.5 * np.exp(-(((turns - turns[best]) / VARIED) ** 2).sum(axis=1))
            worth[best] = 0
        return [found[i] for i in sorted(chosen, key=lambda i: found[i].frame)]

    def _theirs(self, frame: int, pixels: Array, boxes: Iterable[Box]) -> Sighting | None:
        best, most = None, SAME_PERSON
        for sighting in self._sightings(frame, pixels, boxes):
            if self._anchors:
                likeness = max(anchor.look.likeness(sighting.look) for anchor in self._anchors)
            else:
                likeness = 2 * SURELY * (self._person is None or _mm_from(sighting, self._person[1:]) < NEAR_MM)
            if likeness > most:
                best, most = sighting, likeness
            if most > SURELY:
                break
        return best

    def _sightings(self, frame: int, pixels: Array, boxes: Iterable[Box]) -> Iterator[Sighting]:
        size, focal_px = (pixels.shape[1], pixels.shape[0]), self.camera.focal_px if self.camera else None
        photo = Photo(frame_name(frame), self._plate.footage.file(frame), size, focal_px, lens="plate")
        hints = Hints(missing=frozenset(TEETH).difference(self._shape.present))
        for proposal in boxes:
            matte = (box := settled(pixels, proposal)) and matte_in(pixels, box)
            if matte and (evidence := first_reading(Observation(photo, matte), hints, {})):
                shot = first_guess(evidence, self._shape)
                misfit_mm = match(shot.contours, self._shape, shot.pose).misfit_mm
                area_mm2 = sum(shot.contours.areas.values()) / shot.pose.px_per_mm**2
                if (area_mm2 := area_mm2 * (1 - (misfit_mm / WORST_MISFIT_MM) ** 2)) > LEAST_MM2:
                    yield _sighting(frame, pixels, shot, area_mm2)


def _like(pixels: Array, px_per_mm: float) -> Iterator[Box]:
    """Proposals for a mouth of about this scale, which spares the finder its finer and far slower looks."""
    scale = next((at for level in LEVELS_PX if (at := level / max(pixels.shape)) * px_per_mm > FOUND_PX_PER_MM), 1)
    for box in proposals(cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)):
        yield replace(box, centre=(box.centre + 0.5) / scale - 0.5, size=box.size / scale)


def _sighting(frame: int, pixels: Array, shot: Shot, area_mm2: float) -> Sighting:
    pose = shot.pose
    upper = pose.camera_from_rows[0].copy()
    upper[:2, 3] += pose.axis_px / pose.px_per_mm
    camera = Pinhole(pose.size, pose.focal_px)
    state = camera.state(upper, np.clip([pose.jaw[0], 0, 0], *MOVEMENT_LIMITS))
    teeth = cv2.getRectSubPix(
        pixels, [round(size * np.exp(state[SCALE])) + 3 for size in (30, 12)], state[AIM].tolist()
    )
    sharpness = float(cv2.Laplacian(teeth, cv2.CV_32F).std() / (teeth.std() + 1))
    return Sighting(frame, shot, state, area_mm2, sharpness, look_of(frame, pixels, camera, state))


def _mm_from(sighting: Sighting, pixel: Array) -> float:
    pose = sighting.shot.pose
    return float(np.linalg.norm(pose.pixels(apply(pose.camera_from_rows[0], MIDDLE)) - pixel) / pose.px_per_mm)
