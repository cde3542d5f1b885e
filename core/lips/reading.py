"""Reading what shows between the lips, in each frame by itself."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..detect.box import scale_of, size_of
from ..detect.matte import COVER
from ..detect.reader import BACKDROP, TONGUE, region_chances, shipped_reader
from ..errors import InputError
from ..geometry.arrays import Array, smoothstep
from ..geometry.transforms import apply
from ..media.footage import Footage
from ..model import template
from ..model.footage import Track
from ..model.numbers import place_of, row_of
from ..track.crops import cropped
from .face_plane import Crop, plate_from_face

PX_PER_MM = 3.0
MOUTH = Crop(PX_PER_MM, (288, 224), 11)
"""The network sees this crop, which holds a wide smile and a yawn."""
FACE = Crop(1.2, (128, 112), 10)
"""The relief is estimated on this crop."""
FINEST_PX_PER_MM = 9.0
"""A lip is round and wet, so its edge has no detail finer than this."""

LIT_LEVEL, MOST_GAIN = 150, 6
"""A dim face is brightened until its red has this level."""

CROWN = np.flatnonzero(template.IS_CROWN)[::8]
SLIP_PX = 9
"""The teeth are shrunk by a square of this side, as the track may be out by half of it."""
HIDDEN_MM2 = (8.0, 25.0)
"""A tongue comes to count as hiding the front teeth as it covers this much of them."""


@dataclass(frozen=True, eq=False)
class Still:
    """One frame's RGB `mouth` and grey `face` crops. A damaged frame has `borrowed` them from a neighbour.

    `close` is the plate around the mouth, sampled at every `step` pixels from its pixel `corner` on.
    """

    frame: int
    plate_from_face: Array
    mouth: Array
    face: Array
    close: Array
    corner: Array
    step: int
    borrowed: bool = False


def stills(footage: Footage, track: Track, numbers: Sequence[int]) -> Iterator[Still]:
    """Yield a still for each of these frames, in order."""
    waiting, still = iter(numbers), None
    for frame, pixels in footage.frames([number for number in numbers if number in footage.sources]):
        still = _still(pixels, frame, plate_from_face(track, frame))
        yield from (_borrowed(still, track, number) for number in iter(waiting.__next__, frame))
        yield still
    if still is None:
        raise InputError(f"none of frames {numbers[0]}-{numbers[-1]} can be read", "copy it again", footage.path)
    yield from (_borrowed(still, track, number) for number in waiting)


def read(still: Still, track: Track, teeth: Mapping[int, Array]) -> Array:
    """Return the probabilities (h, w, 2) that a pixel of MOUTH is inside the lips, and is a tongue hiding teeth."""
    gain = np.clip(LIT_LEVEL / (np.percentile(still.mouth[::4, ::4, 0], 90) + 1), 1, MOST_GAIN)
    chances = region_chances(shipped_reader(cv2.convertScaleAbs(still.mouth, alpha=gain))[0])
    opening = 1 - chances[..., COVER] - chances[..., BACKDROP]
    return cv2.merge([opening, hiding_tongue(chances[..., TONGUE], _front_teeth(still, track, teeth))])


def hiding_tongue(tongue: Array, expected: Array) -> Array:
    """Return those patches of the tongue's probability that lie where teeth are `expected` to show.

    Without the teeth's places, it could not be told from a tongue behind teeth that the lip hides.
    """
    count, patches = cv2.connectedComponents(cv2.erode((tongue > 0.5).view(np.uint8), np.ones((3, 3))))
    hiding = smoothstep(np.bincount(patches[expected > 0], minlength=count) / PX_PER_MM**2, *HIDDEN_MM2)
    hiding[0] = 0
    return cv2.dilate(hiding.astype(np.float32)[patches], np.ones((9, 9))) * smoothstep(tongue, 0.2, 0.55)


def _front_teeth(still: Still, track: Track, teeth: Mapping[int, Array]) -> Array:
    """Return the pixels that would surely show an incisor or a canine, if nothing hid it."""
    camera, drawn = track.view(still.frame).camera, np.zeros(MOUTH.size[::-1], np.uint8)
    assert camera
    mouth_from_plate = MOUTH.crop_from_face @ np.linalg.inv(still.plate_from_face)
    for fdi, vertices in teeth.items():
        if place_of(fdi) <= 3:
            pixels = track.camera.project(apply(camera.camera_from_row[row_of(fdi)], vertices[CROWN]))
            cv2.fillConvexPoly(drawn, cv2.convexHull(np.rint(apply(mouth_from_plate, pixels)).astype(np.int32)), (1,))
    return cv2.erode(drawn, np.ones((SLIP_PX, SLIP_PX)))


def _still(pixels: Array, frame: int, to_plate: Array) -> Still:
    mouth, face = (cropped(pixels, to_plate @ window.face_from_crop, window.size) for window in (MOUTH, FACE))
    corner, size, step = _bounds(to_plate, size_of(pixels))
    part = pixels[corner[1] :, corner[0] :][: step * size[1], : step * size[0]]
    close = cv2.resize(part, size.tolist(), interpolation=cv2.INTER_AREA)
    return Still(frame, to_plate, mouth, cv2.cvtColor(face, cv2.COLOR_RGB2GRAY), close, corner, step)


def _borrowed(still: Still, track: Track, frame: int) -> Still:
    corner, size, step = _bounds(to_plate := plate_from_face(track, frame), track.size)
    blank = np.zeros((size[1], size[0], 3), np.uint8)
    return replace(still, frame=frame, plate_from_face=to_plate, close=blank, corner=corner, step=step, borrowed=True)


def _bounds(to_plate: Array, plate_size: tuple[int, int]) -> tuple[Array, Array, int]:
    """Return the corner, size and step of a grid on the plate that covers MOUTH. It has at least one cell."""
    step = int(np.ceil(scale_of(to_plate) / FINEST_PX_PER_MM))
    corners = apply(to_plate @ MOUTH.face_from_crop, np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * MOUTH.size) // step
    cells = -(-np.array(plate_size) // step)
    low = np.clip(corners.min(axis=0), 0, cells - 1).astype(int)
    return step * low, np.clip(corners.max(axis=0) + 1, low + 1, cells).astype(int) - low, step
