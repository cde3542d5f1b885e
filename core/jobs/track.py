"""Track the head and the jaw through footage, fitting a mouth to it first if none is given."""

import hashlib
import json
import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from .. import __version__
from ..errors import InputError
from ..fit.shape import Shape
from ..geometry.cameras import Camera
from ..lips.method import with_lips
from ..media.footage import Footage, open_footage
from ..model.corrections import ViewHints, is_frame
from ..model.footage import FootageHints, Track, frame_name
from ..model.hints import Hints
from ..model.lips import STATE as LIPS
from ..model.numbers import TEETH
from ..model.prior import Prior, load_prior
from ..model.soft import SoftPart
from ..result.clip import relinked, with_fingerprints
from ..result.reading import RECORD, read_result
from ..result.reconstruction import Reconstruction
from ..result.writing import prepare_output, write_result
from ..runtime.progress import Progress, part, silent
from ..storage.folder import claimed
from ..track.bite import retarget
from ..track.follow import TrackerInputs
from ..track.journal import Journal
from ..track.method import Tracker
from ..track.plate import Plate
from ..track.review import MOVIE
from ..track.starts import Starts, find_starts
from ..track.teeth import shape_of
from . import AUTO, TextureSize, size_to_bake
from .known_mouth import as_hinted, with_texture_size
from .stills import mouth_from_stills
from .under_design import redesigned

RESUME = ".cuspid-resume"
"""The output folder keeps a track's unfinished work under this name."""
MAX_TRACKED = 100_000
"""Frames in one run: over an hour at 24 a second, and about 3 GB."""
SAME_LENS = 1e-3
"""Two lenses count as one if their numbers agree to this share."""


@dataclass(frozen=True, eq=False)
class Outset:
    """What a run starts from. `mouth` is None if one must be fitted, and `earlier` is the track that a range joins.

    The mouth is without the design of the one that was `given`, as the footage shows none.
    """

    mouth: Reconstruction | None
    earlier: Track | None
    plate: Plate
    shape: Shape
    starts: Starts
    given: Reconstruction | None


def track(
    clip: Path | str,
    output: Path | str,
    *,
    mouth: Reconstruction | None = None,
    prior: Prior | None = None,
    frames: range | None = None,
    keep: Path | str | None = None,
    retrack: bool = False,
    hints: Hints | None = None,
    texture_size: TextureSize = AUTO,
    movie: bool = True,
    labels: bool = False,
    without: Collection[SoftPart] = (),
    progress: Progress = silent,
) -> Reconstruction:
    """Track a movie or an image sequence into the result folder `output`, going on from where a stopped run got to.

    Without a `mouth`, one is fitted to the best frames, under `prior` or else Cuspid's. With `frames`, the track in the
    result `keep`, or else in `output` unless it is to `retrack`, is kept for all other frames, and so is its mouth.
    If either folder has lips, they are found again on the frames that are tracked.
    """
    output, hints = Path(output), hints or Hints()
    prepare_output(output, MOVIE)
    footage = open_footage(Path(clip).resolve(), hints.footage.fps if hints.footage else None, hints.space_of())
    numbers = _numbers(footage, frames)
    _check_marks(hints, footage)
    if keep and not frames:
        raise InputError("nothing would be kept of it, as all frames are to be tracked", "give a range", keep)

    def held_in_output() -> Reconstruction | None:
        held = read_result(output) if frames and not (keep or retrack) and (output / RECORD).exists() else None
        return held if held and held.track else None

    begin = partial(_outset, footage, numbers, mouth, prior, hints, part(progress, 0, 0.02))

    # A claim makes the folder, so input is refused before it wherever that can be told.
    outset = begin(read_result(keep) if keep else None) if keep or not (output / RECORD).exists() else None
    with claimed(output):
        if (held := held_in_output()) or not outset:  # Another run may have finished a range meanwhile.
            outset = begin(held)
        work = _work_folder(output, outset, numbers, hints, texture_size)
        start = 0.02 if outset.mouth else 0.35
        if outset.mouth:
            mouth = with_texture_size(outset.mouth, texture_size)
        else:
            mouth = _fit_mouth(outset, numbers, hints, prior, texture_size, work, part(progress, 0.02, start))
        found = _follow(outset, numbers, mouth, hints, work, part(progress, start, 0.88))
        found = replace(found, movie=movie, labels=labels)
        if outset.earlier:
            found = found.over(outset.earlier)
        if any((folder / LIPS).exists() for folder in (output, Path(keep or output))):
            found = with_lips(found, mouth.mouth, progress=part(progress, 0.88, 0.9), own=mouth.seen)
        outdated = numbers if outset.earlier else [*mouth.track.moments] if mouth.track else []
        hints = _hints_after(mouth.hints, hints, outdated)
        tracked = redesigned(replace(mouth, track=found, hints=hints), outset.given or mouth)
        write_result(tracked, output, part(progress, 0.9, 1), without=without)
        shutil.rmtree(output / RESUME)
        return read_result(output)


def drive(mouth: Reconstruction, tracked: Reconstruction) -> Reconstruction:
    """Return any teeth, whether restored, sculpted or someone else's, with the motion that was tracked for others."""
    if not tracked.track:
        raise InputError("the result that is to give the motion has none", "track a clip with it first")
    hints = replace(mouth.hints, footage=tracked.hints.footage)
    return replace(mouth, track=retarget(tracked.track, mouth.mouth), hints=hints)


def _outset(
    footage: Footage,
    numbers: list[int],
    mouth: Reconstruction | None,
    prior: Prior | None,
    hints: Hints,
    progress: Progress,
    kept: Reconstruction | None,
) -> Outset:
    """A range is tracked with the mouth, the lens and the colour space of the track that is `kept`, by default."""
    earlier, given, chosen = None, hints.footage or FootageHints(), mouth or kept
    if kept:
        if kept.track and kept.track.space and not hints.space_of():
            footage = open_footage(footage.path, given.fps, kept.track.space)
        earlier = relinked(kept, footage)
        if given.camera and not _is_same_lens(earlier.camera, given.camera) and earlier.moments.keys() - numbers:
            raise InputError("the other frames were tracked through another lens", "track them all", footage.path)
    if mouth := chosen and chosen.undesigned:
        if prior and not np.allclose(prior.means, mouth.statistics.means, atol=0.01):
            raise InputError("the mouth to track was fitted under another prior", "leave it out, or fit a new mouth")
        mouth = as_hinted(mouth, hints)
        shape = shape_of(mouth.mouth)
    else:
        prior = prior or load_prior()
        shape = Shape(prior, prior.mean(), tuple(fdi for fdi in TEETH if fdi not in hints.missing))
    plate = Plate(footage, given.camera or (earlier.camera if earlier else None))
    starts = find_starts(plate, numbers, shape, hints, earlier, progress, has_mouth=bool(mouth))
    return Outset(mouth, earlier, plate, shape, starts, chosen)


def _fit_mouth(
    outset: Outset,
    numbers: list[int],
    hints: Hints,
    prior: Prior | None,
    texture_size: TextureSize,
    work: Path,
    progress: Progress,
) -> Reconstruction:
    """Fit a mouth to the clip's best frames, unless a stopped run has left one in `work`."""
    if not (work / RECORD).exists():
        stills = outset.starts.search.stills(numbers, part(progress, 0, 0.4))
        size = size_to_bake(texture_size)
        write_result(mouth_from_stills(stills, outset.plate, hints, prior, size, work, part(progress, 0.4, 1)), work)
    return read_result(work)


def _follow(
    outset: Outset, numbers: list[int], mouth: Reconstruction, hints: Hints, work: Path, progress: Progress
) -> Track:
    plate, starts = outset.plate, outset.starts
    known = TrackerInputs(
        starts.camera, shape_of(mouth.mouth), hints.footage.head if hints.footage else {}, starts.pins
    )
    tracker = Tracker(plate, sorted({*numbers, *starts.held}), known, Journal(work / "journal"), progress)
    tracker.cover(starts.states(known.shape), starts.search)
    progress(1, "Smoothing")
    return with_fingerprints(plate.track(starts.camera, tracker.moments(starts.held)), plate.footage)


def _is_same_lens(a: Camera, b: Camera) -> bool:
    return np.allclose(a.K, b.K, atol=SAME_LENS * b.focal_px) and np.allclose(
        a.distortion, b.distortion, atol=SAME_LENS
    )


def _check_marks(hints: Hints, footage: Footage) -> None:
    """Refuse marks that would do nothing. Marks on photos may be in the same file."""
    for name, marks in hints.views.items():
        if not (name.isdecimal() and marks):
            continue
        if int(name) in footage.sources and name != frame_name(int(name)):
            raise InputError(f'the hints mark "{name}"', f'name a frame in six digits, as "{frame_name(int(name))}"')
        if int(name) in footage.sources and marks != ViewHints(marks.pins, marks.pins_only):
            raise InputError(f"frame {int(name)} takes only pins", "remove its other marks from the hints")


def _hints_after(had: Hints, given: Hints, outdated: Sequence[int]) -> Hints:
    """Return a mouth's own hints with those given for the footage, leaving out its pins on `outdated` frames."""
    gone = {*map(frame_name, outdated)}
    views = {name: own for name, own in had.views.items() if name not in gone}
    views |= {name: own for name, own in given.views.items() if is_frame(name)}
    return replace(had, footage=given.footage, views=views)


def _numbers(footage: Footage, frames: range | None) -> list[int]:
    if not (numbers := [number for number in footage.sources if frames is None or number in frames]):
        cause = f"has frames {min(footage.sources)}-{max(footage.sources)}"
        raise InputError(cause, "choose among those", footage.path)
    if len(numbers) > MAX_TRACKED:
        cause = f"{len(numbers):,} frames are over the limit of {MAX_TRACKED:,}"
        raise InputError(cause, "track a range", footage.path)
    return numbers


def _work_folder(output: Path, outset: Outset, numbers: list[int], hints: Hints, size: TextureSize) -> Path:
    """Return a folder that is named for all that the work depends on, so that only the same run resumes it."""
    files = {outset.plate.footage.file(number) for number in numbers}
    versions = sorted((str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files)
    digest = hashlib.sha256(json.dumps([__version__, versions, numbers, hints.to_json(), size]).encode())
    for values in (outset.shape.vertices, outset.starts.camera.K, *outset.starts.held.values()):
        digest.update(values.tobytes())
    (folder := output / RESUME / digest.hexdigest()[:8]).mkdir(parents=True, exist_ok=True)
    return folder
