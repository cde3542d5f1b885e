"""Footage in: the mouth, and its head and jaw in every frame, out."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from ..errors import InputError
from ..fit import fit_mouth
from ..fit.pinned import Pins, pins_of
from ..fit.shape import Shape
from ..fit.terms import usual_distance_mm
from ..folder import check_replaceable
from ..media.footage import Footage, open_footage
from ..model.corrections import is_frame
from ..model.footage import FootageHints, Track, frame_name
from ..model.hints import Hints
from ..model.numbers import TEETH
from ..model.prior import Prior, load_prior
from ..outputs import FASTEST_PNG, MODEL, write_result
from ..progress import Progress, part, silent
from ..result import RECORD, Reconstruction, read_result
from ..surface.gums import with_gums
from ..track.bite import driving
from ..track.follow import Known
from ..track.journal import Journal
from ..track.method import Tracker
from ..track.pins import placed, rough_state
from ..track.plate import Plate
from ..track.review import MOVIE
from ..track.search import Search, Sighting
from ..track.state import AIM, SCALE, Pinhole
from ..track.teeth import shape_of
from . import TEXTURE_SIZE
from .bake import bake_textures
from .reconstruct import gathered

RESUME = ".cuspid-resume"
"""In the output folder, until the track is finished."""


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
    clip that the result `keep` or else `output` holds is kept for all other frames, and so is its mouth.
    """
    output, hints = Path(output), hints or Hints()
    check_replaceable(output, (RECORD, MODEL, MOVIE))
    given = hints.footage or FootageHints()
    footage = open_footage(Path(clip).resolve(), given.fps, hints.space_of())
    numbers = _numbers(footage, frames)
    kept = _tracked(Path(keep or output), footage) if frames else None
    mouth, earlier = mouth or kept, kept.track if kept else None
    if earlier and earlier.space and not hints.space_of():
        footage = open_footage(footage.path, given.fps, earlier.space)
    lens = earlier if earlier and given.K is None else given
    plate = Plate(footage, lens.K, lens.distortion)

    # The earlier track's frames on either side of the range are followed from, and held.
    held, person = {}, None if given.person is None else np.r_[given.person[0], plate.ideal(given.person[1:])]
    if earlier and plate.camera:
        for frame in {numbers[0] - 1, numbers[-1] + 1} & earlier.moments.keys() & footage.sources.keys():
            held[frame] = plate.camera.state(earlier.moments[frame].upper, earlier.moments[frame].jaw)
            person = np.r_[frame, held[frame][AIM]] if given.person is None else person

    statistics = prior or load_prior()
    mean = Shape(statistics, statistics.mean(), tuple(fdi for fdi in TEETH if fdi not in hints.missing))
    shape = shape_of(mouth.mouth) if mouth else mean
    search = Search(plate, shape, person)
    anchor = search.anchor(numbers, part(progress, 0, 0.02))
    marks = {frame: hints.view(frame_name(frame)) for frame in numbers if frame_name(frame) in hints.views}
    pins = {frame: pins_of(own.pins, plate.ideal, own.pins_only) for frame, own in marks.items() if own.pins}
    placing = {frame: own for frame, own in pins.items() if marks[frame].can_place}
    if placing and not search.camera:
        search.camera = _usual_camera(footage, placing[min(placing)], shape)
    camera = search.camera
    if not camera or not (anchor or (mouth and (held or placing))):
        where = "" if given.person is None else " on the person chosen"
        raise InputError(f"{footage.path}: no teeth show clearly{where} in these frames; include a smile or a vowel")

    work = _work_folder(output, footage, numbers, hints, shape, texture_size)
    fitted = 0.02 if mouth else 0.35
    if not mouth:
        if anchor and not (work / "mouth" / RECORD).exists():
            stills = search.stills(numbers, anchor, part(progress, 0.02, 0.15))
            own = _fit(stills, plate, hints, statistics, texture_size, work, part(progress, 0.15, fitted))
            write_result(replace(own, prior=prior), work / "mouth")
        mouth = read_result(work / "mouth")

    known = Known(camera, shape_of(mouth.mouth), given.head, pins)
    tracker = Tracker(plate, sorted({*numbers, *held}), known, Journal(work / "journal"), part(progress, fitted, 0.88))
    starts = {frame: placed(own, camera, known.shape) for frame, own in placing.items()}
    tracker.cover(({anchor.frame: anchor.state} if anchor else {}) | held | starts, search)
    progress(0.88, "Smoothing")
    moments = {frame: moment for frame, moment in tracker.moments(held).items() if frame not in held}

    K = camera.K if plate.K is None else plate.K
    found = Track(str(footage.path), footage.size, footage.fps, K, plate.distortion, moments, sorted(footage.faults))
    found = replace(found, movie=movie, labels=labels, space=footage.space)
    found = found.over(earlier) if earlier else found
    outdated = numbers if earlier else [*mouth.track.moments] if mouth.track else []
    result = replace(mouth, track=found, hints=_hints_after(mouth.hints, hints, outdated))
    write_result(result, output, part(progress, 0.9, 1))
    shutil.rmtree(output / RESUME)
    return read_result(output)


def drive(mouth: Reconstruction, tracked: Reconstruction) -> Reconstruction:
    """Any teeth, whether restored, sculpted or someone else's, with the motion that was tracked for others."""
    if not tracked.track:
        raise InputError("the result that is to give the motion has none; track a clip with it first")
    hints = replace(mouth.hints, footage=tracked.hints.footage)
    return replace(mouth, track=driving(tracked.track, mouth.mouth), hints=hints)


def _hints_after(had: Hints, given: Hints, outdated: Sequence[int]) -> Hints:
    """A mouth's own hints with those given for the footage, less its pins on the frames that are `outdated`."""
    gone = {*map(frame_name, outdated)}
    views = {name: own for name, own in had.views.items() if name not in gone}
    views |= {name: own for name, own in given.views.items() if is_frame(name)}
    return replace(had, footage=given.footage, views=views)


def _usual_camera(footage: Footage, pins: Pins, shape: Shape) -> Pinhole:
    px_per_mm = float(np.exp(rough_state(pins, shape)[SCALE]))
    return Pinhole(footage.size, px_per_mm * usual_distance_mm(footage.size, px_per_mm))


def _tracked(folder: Path, footage: Footage) -> Reconstruction | None:
    """The result there, if it has a track of this clip, which may since have moved or be counted at another rate."""
    result = read_result(folder) if (folder / RECORD).exists() else None
    if not (result and (found := result.track)):
        return None
    was = Path(found.clip)
    if was != footage.path and (was.exists() or (was.name, found.size) != (footage.path.name, footage.size)):
        return None
    found = found.played_at(footage.fps) if footage.is_movie else found
    moved = {n: replace(found.moments[n], source=str(footage.file(n))) for n in found.moments.keys() & footage.sources}
    return replace(result, track=replace(found, moments=found.moments | moved))


def _numbers(footage: Footage, frames: range | None) -> list[int]:
    if numbers := [number for number in footage.sources if frames is None or number in frames]:
        return numbers
    raise InputError(f"{footage.path}: has frames {min(footage.sources)}-{max(footage.sources)}; choose among those")


def _work_folder(
    output: Path, footage: Footage, numbers: list[int], hints: Hints, shape: Shape, size: int | None
) -> Path:
    """Named for all that the work depends on, so that only the same run resumes it."""
    files = {footage.file(number) for number in numbers}
    versions = sorted((str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files)
    digest = hashlib.sha256(json.dumps([versions, numbers, hints.to_json(), size]).encode())
    digest.update(shape.vertices.tobytes())
    (folder := output / RESUME / digest.hexdigest()[:16]).mkdir(parents=True, exist_ok=True)
    return folder


def _fit(
    stills: Sequence[Sighting],
    plate: Plate,
    hints: Hints,
    prior: Prior,
    texture_size: int | None,
    work: Path,
    progress: Progress,
) -> Reconstruction:
    """One mouth from these frames, each saved as a photo."""
    observations = []
    for still, (_, pixels) in zip(stills, plate.frames([still.frame for still in stills]), strict=True):
        seen = still.shot.evidence.observation
        photo = replace(seen.photo, path=work / f"{seen.photo.name}.png", focal_px=stills[0].shot.pose.focal_px)
        Image.fromarray(pixels).save(photo.path, compress_level=FASTEST_PNG)
        observations.append(replace(seen, photo=photo))
    hints, names = replace(hints, views={}, colour_space=""), frozenset(seen.photo.name for seen in observations)
    fit = fit_mouth(observations, prior, replace(hints, mirrored=frozenset(), unmirrored=names), part(progress, 0, 0.6))
    sources = (str(plate.footage.file(still.frame)) for still in stills)
    fit = replace(fit, views=[replace(view, source=source) for view, source in zip(fit.views, sources, strict=True)])
    mouth = gathered(with_gums(fit.teeth), fit, observations, hints)
    return bake_textures(mouth, size=texture_size, progress=part(progress, 0.6, 1)) if texture_size else mouth
