"""Find the lips' matte and surface in every frame of a tracked clip."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..lips.method import with_lips
from ..model.footage import Track
from ..model.hints import Hints
from ..result.clip import on_clip
from ..result.reading import RECORD, read_result, read_source
from ..result.reconstruction import Reconstruction
from ..result.writing import prepare_output, write_result
from ..runtime.progress import Progress, part, silent
from ..storage.folder import claimed
from ..track.review import MOVIE
from . import AUTO, TextureSize
from . import track as tracking
from .known_mouth import with_texture_size

FEWEST_PARTED = 0.25
"""The lips must be parted on this share of the frames with teeth, or the track is not this clip's."""


def lips(
    clip: Path | str,
    output: Path | str,
    *,
    track: Reconstruction | Path | str | None = None,
    retrack: bool = False,
    hints: Hints | None = None,
    texture_size: TextureSize = AUTO,
    movie: bool = True,
    progress: Progress = silent,
) -> Reconstruction:
    """Write a whole result, with depth maps and mattes for each tracked frame, into the folder `output`.

    Without a `track`, which is a result or its folder, it takes the track of this clip that `output` holds.
    Failing that, or to `retrack`, it tracks the clip first, with these `hints` and `texture_size`.
    """
    clip, output, start = Path(clip).resolve(), Path(output), 0.0
    prepare_output(output)
    drawn = None if isinstance(track, Reconstruction) else Path(track or output) / MOVIE
    result = read_source(track) if isinstance(track, Path | str) else track
    if result:
        result = replace(result, track=on_clip(result, clip))
    elif not retrack and (output / RECORD).exists():
        held = read_source(output)
        with suppress(InputError):  # It holds no track of this clip.
            result = replace(held, track=on_clip(held, clip))
    if result and hints:
        raise InputError(
            "is tracked already, with its hints and colour space", "leave them out, or track it anew", clip
        )
    result = result and with_texture_size(result, texture_size)
    movie &= result is None or bool(result.track and result.track.movie)
    if not result:
        first = part(progress, 0, start := 0.5)
        result = tracking.track(clip, output, hints=hints, texture_size=texture_size, movie=movie, progress=first)
    assert result.track
    progress = part(progress, start, 1)
    with claimed(output):
        bare = replace(result.track.under(dict.fromkeys(result.track.moments)), movie=movie)
        found = with_lips(bare, result.undesigned.mouth, progress=part(progress, 0, 0.7), own=result.seen)
        _check_fits(found)
        drawn = drawn if drawn and drawn.is_file() else None
        write_result(replace(result, track=found), output, part(progress, 0.7, 1), movie=drawn)
        return read_result(output)


def _check_fits(track: Track) -> None:
    parted = [
        lips.window(track.size)[1].max() > 127 for frame, lips in track.lips.items() if track.moments[frame].confidence
    ]
    if sum(parted) < FEWEST_PARTED * len(parted):
        raise InputError("shows no open mouth where the track has teeth", "track this clip again", track.clip)
