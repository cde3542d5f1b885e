"""Finding the lips through a tracked clip: their opening in each frame, and the depth of the skin around it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, tee

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..detect.box import scale_of
from ..geometry.arrays import Array, smoothstep
from ..geometry.cameras import pixel_grid
from ..geometry.transforms import apply
from ..model.footage import Track
from ..model.lips import AROUND, RINGS, TURNS, Lips
from ..model.mouth import Mouth
from ..runtime.progress import Progress, silent
from ..runtime.threads import ahead
from ..track.plate import plate_of
from .depth import FaceFrame, reliefs_mm
from .edge import HALF_WIDTH_MM, cleaned, in_plate, lip_line
from .face_plane import plate_from_face
from .reading import FACE, MOUTH, Still, read, stills
from .relief.video import MIN_DEFORMATION_PX, reliefs
from .steady import REACH, steadied
from .surface import Arches

SHUT = np.c_[HALF_WIDTH_MM * np.cos(TURNS), np.full(AROUND, -1.0)]
"""Lips that are never seen to part are taken to meet along this line in the face plane."""
FLAT = np.zeros((len(RINGS), AROUND), np.float16)
TONGUE = (0.7, 0.3)
"""A tongue is never translucent: it hides everything above the first probability, and nothing below the second."""
PLACES = apply(FACE.face_from_crop, pixel_grid(*FACE.size))
BESIDE = np.hypot(PLACES[..., 0] / 56, (PLACES[..., 1] + 12).clip(0) / 62) > 1
"""These pixels lie outside the cheeks and jaw of a face that is seen from the front."""
MARGIN_MM = 9.0
"""The plate's edge does not move with the face, and misleads the flow this far in."""
SMOOTH_FRAMES = 2.0
"""The relief is smoothed over this many frames, which also eases it into and out of a held shape."""


def with_lips(
    track: Track,
    mouth: Mouth,
    frames: Collection[int] | None = None,
    progress: Progress = silent,
    own: Collection[int] | None = None,
) -> Track:
    """Return the track with lips found on those `frames` (by default, all) that have none.

    `own` are the teeth that the plate shows, if not all of the mouth's. Flesh in their place is taken for a tongue.
    """
    lips = track.lips
    wanted = {frame for frame in track.moments if frame not in lips and (frames is None or frame in frames)}
    numbers = sorted({frame + step for frame in wanted for step in range(-REACH, REACH + 1)} & track.moments.keys())
    if not numbers:
        return track
    teeth = {fdi: tooth.vertices for fdi, tooth in mouth.teeth.items() if own is None or fdi in own}
    footage, arches = plate_of(track).footage, Arches.of(mouth)
    found: dict[int, Lips] = {}
    lines: dict[int, Array] = {}

    def readings(run: Sequence[int]) -> Iterator[tuple[Still, Array, Array]]:
        for still in ahead(stills(footage, track, run)):
            yield still, still.mouth, read(still, track, teeth)

    def faces(run: Sequence[int]) -> Iterator[FaceFrame]:
        line = SHUT
        for still, chances in steadied(ahead(readings(run))):
            progress(len(found) / len(numbers), f"Finding the lips of frame {len(found) + 1} of {len(numbers)}")
            opening = cleaned(chances[..., 0])
            if (parted := lip_line(opening)) is not None:
                lines[still.frame] = parted.astype(np.float32)
            line = _sealed(line) if parted is None else parted
            png, corner = in_plate(opening * smoothstep(chances[..., 1], *TONGUE), still)
            found[still.frame] = Lips(png, corner, still.step, SHUT, FLAT, still.borrowed)
            yield FaceFrame(still.frame, line, still.face, _hidden(opening, still, track.size), FLAT)

    def with_relief(face_frames: Iterable[FaceFrame]) -> Iterator[FaceFrame]:
        face_frames, fed = tee(face_frames)
        for face, relief in zip(face_frames, reliefs((each.grey, each.hidden) for each in fed), strict=True):
            if relief.deformation_px < MIN_DEFORMATION_PX:
                found[face.frame] = replace(found[face.frame], held=True)
            yield replace(face, relief=relief.depth)

    for _, group in groupby(enumerate(numbers), lambda each: each[1] - each[0]):
        run = [frame for _, frame in group]
        for frame, relief_mm in zip(run, reliefs_mm(with_relief(faces(run)), track, arches), strict=True):
            found[frame] = replace(found[frame], relief_mm=relief_mm.astype(np.float16))
    found = _with_lines(_smooth_reliefs(found, lips), lines, track)
    return track.under({frame: found[frame] for frame in wanted})


def _hidden(opening: Array, still: Still, size: tuple[int, int]) -> Array:
    """Return the mask of what in FACE is not skin: the opening, and whatever is off the plate or beside the face."""
    pixels = apply(still.plate_from_face, PLACES)
    margin_px = MARGIN_MM * scale_of(still.plate_from_face)
    off = (pixels < margin_px) | (pixels > np.subtract(size, margin_px))
    inside = cv2.warpAffine(opening, (FACE.crop_from_face @ MOUTH.face_from_crop)[:2], FACE.size) > 0.2
    return inside | off[..., 0] | off[..., 1] | BESIDE


def _sealed(line: Array) -> Array:
    """Return the line with its two lips pressed together halfway."""
    return (line + line[-np.arange(AROUND)]) / 2


def _smooth_reliefs(found: Mapping[int, Lips], kept: Mapping[int, Lips]) -> dict[int, Lips]:
    """Smooth the reliefs. A frame without one of its own takes the nearest frame's, or else the mean face."""
    known = {**found, **kept}
    good = np.array(sorted(frame for frame, lips in known.items() if not lips.held))

    def relief_of(frame: int) -> Array:
        return known[good[np.abs(good - frame).argmin()]].relief_mm if len(good) else FLAT

    smooth = gaussian_filter1d(np.array(list(map(relief_of, found)), np.float32), SMOOTH_FRAMES, 0, mode="nearest")
    return {n: replace(found[n], relief_mm=each) for n, each in zip(found, smooth.astype(np.float16), strict=True)}


def _with_lines(found: Mapping[int, Lips], parted: Mapping[int, Array], track: Track) -> dict[int, Lips]:
    """Give each frame its lip line. While the lips are shut, it is interpolated from their closing to their parting."""
    frames, lined = np.array(list(parted)), {}
    for frame, lips in found.items():
        line = parted.get(frame, SHUT)
        if parted and frame not in parted:
            before, after = frames[np.clip(np.searchsorted(frames, frame) - np.array([1, 0]), 0, len(frames) - 1)]
            share = (frame - before) / (after - before) if after > before else 0
            line = _sealed((1 - share) * parted[before] + share * parted[after])
        lined[frame] = replace(lips, line=apply(plate_from_face(track, frame), line).astype(np.float32))
    return lined
