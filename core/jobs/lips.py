"""Footage and its track in: the lips' matte and surface in every frame, out."""

from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..lips.method import with_lips
from ..media.footage import open_footage
from ..model.footage import Track
from ..model.hints import Hints
from ..result.reading import RECORD, read_result, read_source
from ..result.reconstruction import Reconstruction
from ..result.writing import MODEL, write_result
from ..runtime.progress import Progress, part, silent
from ..storage.folder import check_replaceable, claimed
from ..track.review import MOVIE
from . import TEXTURE_SIZE
from . import track as tracking

FEWEST_PARTED = 0.25
"""Of the frames on which a track saw teeth, the share on which the lips must be parted for it to be this clip's."""


def lips(
    clip: Path | str,
    output: Path | str,
    *,
    track: Reconstruction | Path | str | None = None,
    retrack: bool = False,
    hints: Hints | None = None,
    texture_size: int | None = TEXTURE_SIZE,
    movie: bool = True,
    progress: Progress = silent,
) -> Reconstruction:
    """Write a whole result, with depth maps and mattes for each tracked frame, into the folder `output`.

    Without a `track`, which is a result or its folder, it takes the track of this clip that `output` holds.
    Failing that, or to `retrack`, it tracks the clip first, with these `hints` and `texture_size`.
    """
    clip, output, start = Path(clip).resolve(), Path(output), 0.0
    check_replaceable(output, (RECORD, MODEL))
    drawn = None if isinstance(track, Reconstruction) else Path(track or output) / MOVIE
    track = read_source(track) if isinstance(track, Path | str) else track
    result = _on_clip(track, clip) if track else None if retrack else _held_in(output, clip)
    if result and hints:
        raise InputError(
            "is tracked already, with its hints and colour space", "leave them out, or track it anew", clip
        )
    movie &= result is None or bool(result.track and result.track.movie)
    if not result:
        first = part(progress, 0, start := 0.5)
        result = tracking.track(clip, output, hints=hints, texture_size=texture_size, movie=movie, progress=first)
    assert result.track
    progress = part(progress, start, 1)
    with claimed(output):
        bare = replace(result.track.under(dict.fromkeys(result.track.moments)), movie=movie)
        found = with_lips(bare, result.mouth, progress=part(progress, 0, 0.7), own=result.seen)
        _check_fits(found)
        drawn = drawn if drawn and drawn.is_file() else None
        write_result(replace(result, track=found), output, part(progress, 0.7, 1), movie=drawn)
        return read_result(output)


def _held_in(folder: Path, clip: Path) -> Reconstruction | None:
    result = read_source(folder) if (folder / RECORD).exists() else None
    if not (result and result.track):
        return None
    return tracking.of_clip(result, open_footage(clip, result.track.fps, result.track.space))


def _on_clip(result: Reconstruction, clip: Path) -> Reconstruction:
    """The clip may be a copy or another grade of the one that was tracked."""
    if not (track := result.track):
        raise InputError("the result given has no track", "track the clip with it first", clip)
    footage = open_footage(clip, track.fps, track.space)
    if footage.size != track.size or not track.moments.keys() & footage.sources.keys():
        raise InputError(f"has another size or other frames than {track.clip}, which was tracked", "give that", clip)
    return replace(result, track=tracking.moved_to(track, footage))


def _check_fits(track: Track) -> None:
    parted = [
        lips.window(track.size)[1].max() > 127 for frame, lips in track.lips.items() if track.moments[frame].confidence
    ]
    if sum(parted) < FEWEST_PARTED * len(parted):
        raise InputError("shows no open mouth where the track has teeth", "track this clip again", track.clip)
