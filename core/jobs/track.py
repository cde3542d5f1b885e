"""Footage in: the mouth, and its head and jaw in every frame, out."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from .. import __version__
from ..errors import InputError
from ..fit.shape import Shape
from ..lips.method import with_lips
from ..media.footage import Footage, open_footage
from ..model.corrections import is_frame
from ..model.footage import FootageHints, Track, frame_name
from ..model.hints import Hints
from ..model.lips import STATE as LIPS
from ..model.numbers import TEETH
from ..model.prior import Prior, load_prior
from ..result.reading import RECORD, read_result
from ..result.reconstruction import Reconstruction
from ..result.writing import MODEL, write_result
from ..runtime.progress import Progress, part, silent
from ..storage.folder import check_replaceable, claimed
from ..track.bite import driving
from ..track.follow import Known
from ..track.journal import Journal
from ..track.method import Tracker
from ..track.plate import Plate
from ..track.review import MOVIE
from ..track.starts import starts_of
from ..track.teeth import shape_of
from . import TEXTURE_SIZE
from .stills import mouth_from_stills

RESUME = ".cuspid-resume"
"""In the output folder, until the track is finished."""
MAX_TRACKED = 100_000
"""Frames in one go: over an hour at 24 a second, and about 3 GB."""


def track(
    clip: Path | str,
    output: Path | str,
    *,
    mouth: Reconstruction | None = None,
    prior: Prior | None = None,
    frames: range | None = None,
    keep: Path | str | None = None,
    hints: Hints | None = None,
    texture_size: int | None = TEXTURE_SIZE,
    movie: bool = True,
    labels: bool = False,
    progress: Progress = silent,
) -> Reconstruction:
    """Track a movie or an image sequence into the result folder `output`, going on from where a stopped run got to.

    Without a `mouth`, one is fitted to the best frames, under `prior` or else Cuspid's. With `frames`, a track of this
    clip that the result `keep` or else `output` holds is kept for all other frames, and so is its mouth. If either has
    lips, they are found again on the frames that are tracked.
    """
    output, hints = Path(output), hints or Hints()
    check_replaceable(output, (RECORD, MODEL, MOVIE))
    given = hints.footage or FootageHints()
    footage = open_footage(Path(clip).resolve(), given.fps, hints.space_of())
    numbers = _numbers(footage, frames)
    with ExitStack() as claims:
        if (output / RECORD).exists():  # Two runs on different ranges must each keep the other's.
            claims.enter_context(claimed(output))
        kept = _tracked(Path(keep or output), footage) if frames else None
        mouth, earlier = mouth or kept, kept.track if kept else None
        plate = _plate(footage, hints, earlier)
        shape = shape_of(mouth.mouth) if mouth else _mean_shape(prior or load_prior(), hints)
        starts = starts_of(plate, numbers, shape, hints, earlier, part(progress, 0, 0.02), has_mouth=bool(mouth))

        claims.enter_context(claimed(output))
        work, fitted = _work_folder(output, plate.footage, numbers, hints, shape, texture_size), 0.02 if mouth else 0.35
        if not mouth:
            if not (work / "mouth" / RECORD).exists():
                stills = starts.search.stills(numbers, part(progress, 0.02, 0.15))
                own = mouth_from_stills(stills, plate, hints, prior, texture_size, work, part(progress, 0.15, fitted))
                write_result(own, work / "mouth")
            mouth = read_result(work / "mouth")

        known, journal = Known(starts.camera, shape_of(mouth.mouth), given.head, starts.pins), Journal(work / "journal")
        tracker = Tracker(plate, sorted({*numbers, *starts.held}), known, journal, part(progress, fitted, 0.88))
        tracker.cover(starts.states(known.shape), starts.search)
        progress(0.88, "Smoothing")
        found = replace(plate.track(starts.camera, tracker.moments(starts.held)), movie=movie, labels=labels)

        found = found.over(earlier) if earlier else found
        if any((folder / LIPS).exists() for folder in (output, Path(keep or output))):
            found = with_lips(found, mouth.mouth, progress=part(progress, 0.88, 0.9), own=mouth.seen)
        outdated = numbers if earlier else [*mouth.track.moments] if mouth.track else []
        hints = _hints_after(mouth.hints, hints, outdated)
        write_result(replace(mouth, track=found, hints=hints), output, part(progress, 0.9, 1))
        shutil.rmtree(output / RESUME)
        return read_result(output)


def drive(mouth: Reconstruction, tracked: Reconstruction) -> Reconstruction:
    """Any teeth, whether restored, sculpted or someone else's, with the motion that was tracked for others."""
    if not tracked.track:
        raise InputError("the result that is to give the motion has none", "track a clip with it first")
    hints = replace(mouth.hints, footage=tracked.hints.footage)
    return replace(mouth, track=driving(tracked.track, mouth.mouth), hints=hints)


def _hints_after(had: Hints, given: Hints, outdated: Sequence[int]) -> Hints:
    """A mouth's own hints with those given for the footage, less its pins on the frames that are `outdated`."""
    gone = {*map(frame_name, outdated)}
    views = {name: own for name, own in had.views.items() if name not in gone}
    views |= {name: own for name, own in given.views.items() if is_frame(name)}
    return replace(had, footage=given.footage, views=views)


def _mean_shape(prior: Prior, hints: Hints) -> Shape:
    return Shape(prior, prior.mean(), tuple(fdi for fdi in TEETH if fdi not in hints.missing))


def _plate(footage: Footage, hints: Hints, earlier: Track | None) -> Plate:
    """A range is tracked through the lens and in the colour space of the rest, unless others are given."""
    given = hints.footage or FootageHints()
    if earlier and earlier.space and not hints.space_of():
        footage = open_footage(footage.path, given.fps, earlier.space)
    lens = earlier if earlier and given.K is None else given
    return Plate(footage, lens.K, lens.distortion)


def _tracked(folder: Path, footage: Footage) -> Reconstruction | None:
    return of_clip(read_result(folder), footage) if (folder / RECORD).exists() else None


def of_clip(result: Reconstruction, footage: Footage) -> Reconstruction | None:
    """The result, if it has a track of this clip, which may since have moved or be counted at another rate."""
    if not (found := result.track):
        return None
    was = Path(found.clip)
    if was != footage.path and (was.exists() or (was.name, found.size) != (footage.path.name, footage.size)):
        return None
    return replace(result, track=moved_to(found.played_at(footage.fps) if footage.is_movie else found, footage))


def moved_to(found: Track, footage: Footage) -> Track:
    moved = {n: replace(found.moments[n], source=str(footage.file(n))) for n in found.moments.keys() & footage.sources}
    return replace(found, clip=str(footage.path), moments=found.moments | moved)


def _numbers(footage: Footage, frames: range | None) -> list[int]:
    if not (numbers := [number for number in footage.sources if frames is None or number in frames]):
        raise InputError(
            f"has frames {min(footage.sources)}-{max(footage.sources)}", "choose among those", footage.path
        )
    if len(numbers) > MAX_TRACKED:
        raise InputError(
            f"{len(numbers):,} frames are over the limit of {MAX_TRACKED:,}", "track a range", footage.path
        )
    return numbers


def _work_folder(
    output: Path, footage: Footage, numbers: list[int], hints: Hints, shape: Shape, size: int | None
) -> Path:
    """Named for all that the work depends on, so that only the same run resumes it."""
    files = {footage.file(number) for number in numbers}
    versions = sorted((str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files)
    digest = hashlib.sha256(json.dumps([__version__, versions, numbers, hints.to_json(), size]).encode())
    digest.update(shape.vertices.tobytes())
    (folder := output / RESUME / digest.hexdigest()[:16]).mkdir(parents=True, exist_ok=True)
    return folder
