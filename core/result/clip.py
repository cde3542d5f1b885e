"""Tell whether footage is the clip that a result tracks. A clip is known by its pictures, not by its path."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..media.files import fold_name
from ..media.footage import Footage, open_footage
from ..media.spaces import UNNAMED, ColourSpace
from ..model.corrections import is_frame
from ..model.footage import Track
from ..track.fingerprint import fingerprint_of, matches
from ..track.plate import Plate
from .reconstruction import Reconstruction

SAMPLED = 6
"""This many frames of each tracked range get a fingerprint, and this many are compared."""
RETOUCHED_SHARE = 0.25
"""Up to this share of them may differ, as where a frame has been repaired."""
REMEDY = "give the clip that was tracked or another grade of it, or track all of this one"

_known: set[tuple[object, ...]] = set()
"""The frames, in versions of their files, that have matched a fingerprint. They need not be decoded again."""


def check_clip(result: Reconstruction, footage: Footage) -> None:
    """Raise InputError unless the result has a track of this clip, of a copy of it or of another grade."""
    if not (track := result.track):
        raise InputError("the result given has no track", "track the clip with it first", footage.path)
    if footage.size != track.size or not track.moments.keys() & footage.sources.keys():
        raise InputError("has another size or other frames than the clip that was tracked", REMEDY, footage.path)
    if footage.is_movie and abs(footage.fps / track.fps - 1) > 1e-6:
        footage = open_footage(footage.path, track.fps, footage.space)
    plate = Plate(replace(footage, pixel_aspect=1))  # Fingerprints are of the stored pixels.
    verdicts = (
        _compare(plate, {frame: each.fingerprint for frame, each in track.moments.items() if each.fingerprint})
        or _compare(Plate(footage, track.camera), _stored_frames(result, track))
        or _compare(plate, _original_frames(track, footage))
    )
    if verdicts.count(False) > RETOUCHED_SHARE * len(verdicts):
        cause = "does not show what was tracked: it is another clip, or has been reframed or retimed"
        raise InputError(cause, REMEDY, footage.path)
    if not (verdicts or _has_name_and_length(track, footage)):
        cause = f"has another name or length than {Path(track.clip).name}, and the track has no picture to compare"
        raise InputError(cause, "give it that name if it is the same shot, or track all of it", footage.path)


def is_same_clip(result: Reconstruction, footage: Footage) -> bool:
    try:
        check_clip(result, footage)
    except InputError:
        return False
    return True


def relinked(result: Reconstruction, footage: Footage) -> Track:
    """Return the result's track as one of this footage, at its rate. Raises InputError if it is another clip."""
    check_clip(result, footage)
    assert result.track
    track = result.track.played_at(footage.fps) if footage.is_movie else result.track
    frames = track.moments.keys() & footage.sources.keys()
    moved = {frame: replace(track.moments[frame], source=str(footage.file(frame))) for frame in frames}
    return with_fingerprints(replace(track, clip=str(footage.path), moments=track.moments | moved), footage)


def on_clip(result: Reconstruction, clip: Path | str, space: ColourSpace = UNNAMED) -> Track:
    """As `relinked`, for a clip that is opened as it was tracked, unless it is in another colour `space`."""
    fps, own = (result.track.fps, result.track.space) if result.track else (None, UNNAMED)
    footage = open_footage(Path(clip).resolve(), fps, space or own)
    return replace(relinked(result, footage), space=footage.space if space else own)


def with_fingerprints(track: Track, footage: Footage) -> Track:
    """Return the track with fingerprints of a few of its frames, unless it has some."""
    if any(moment.fingerprint for moment in track.moments.values()):
        return track
    fingerprints = _fingerprints(track, footage)
    _known.update(_version(footage, frame, each) for frame, each in fingerprints.items())
    marked = {frame: replace(track.moments[frame], fingerprint=each) for frame, each in fingerprints.items()}
    return replace(track, moments=track.moments | marked)


def _fingerprints(track: Track, footage: Footage) -> dict[int, str]:
    frames = footage.frames(_sample(track.moments.keys() & footage.sources.keys()))
    return {frame: fingerprint_of(pixels, camera) for frame, pixels in frames if (camera := track.view(frame).camera)}


def _compare(plate: Plate, fingerprints: Mapping[int, str]) -> list[bool]:
    """Return whether each of a few frames matches its fingerprint, leaving out any that cannot be compared."""
    frames = _sample(fingerprints.keys() & plate.footage.sources.keys())
    versions = {frame: _version(plate.footage, frame, fingerprints[frame]) for frame in frames}
    verdicts = {frame: True for frame in frames if versions[frame] in _known}
    for frame, pixels in plate.frames([frame for frame in frames if frame not in verdicts]):
        if (verdict := matches(pixels, fingerprints[frame])) is not None:
            verdicts[frame] = verdict
    _known.update(versions[frame] for frame, verdict in verdicts.items() if verdict)
    return list(verdicts.values())


def _stored_frames(result: Reconstruction, track: Track) -> dict[int, str]:
    """Return fingerprints of the frames that the mouth was fitted to, which are stored undistorted."""
    sources = {moment.source for moment in track.moments.values()}
    return {
        int(view.name): fingerprint_of(photo.pixels(), view.camera)
        for view in result.views
        if view.camera and is_frame(view.name) and view.source in sources
        if (photo := result.photos[view.name]).path.is_file()
    }


def _original_frames(track: Track, footage: Footage) -> dict[int, str]:
    """Return fingerprints from the clip at the path where it was tracked, if that is another file and still there."""
    with suppress(InputError):
        if Path(track.clip) != footage.path and Path(track.clip).exists():
            return _fingerprints(track, open_footage(Path(track.clip), track.fps, track.space))
    return {}


def _has_name_and_length(track: Track, footage: Footage) -> bool:
    frame = min(track.moments.keys() & footage.sources.keys())
    name = track.moments[frame].source.replace("\\", "/").rpartition("/")[2]
    return fold_name(name) == fold_name(footage.file(frame).name) and max(track.moments) <= max(footage.sources)


def _sample(frames: Iterable[int]) -> Sequence[int]:
    frames = sorted(frames)
    return [frames[i] for i in np.linspace(0, len(frames) - 1, min(SAMPLED, len(frames))).round().astype(int)]


def _version(footage: Footage, frame: int, fingerprint: str) -> tuple[object, ...]:
    status = (file := footage.file(frame)).stat()
    return file, status.st_size, status.st_mtime_ns, status.st_ctime_ns, footage.sources[frame], fingerprint
