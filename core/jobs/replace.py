"""Put other teeth into the frames of a tracked shot."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..composite.change import Change
from ..composite.compositor import composite
from ..composite.files.frames import PASSES, PLATE_SPACE, SCRIPT, FrameWriter, frame_files, kinds_of
from ..composite.files.review import review_name, reviews_of, write_review
from ..composite.look import Look
from ..composite.plate import Plate
from ..composite.shot.method import TrackedClip
from ..errors import InputError
from ..geometry.arrays import Array
from ..media.footage import Footage, Frame
from ..model.footage import frame_name
from ..result.previews import dentitions_of
from ..result.reconstruction import Reconstruction
from ..runtime.progress import Progress, silent
from ..runtime.threads import ahead, in_pairs
from ..storage.versions import version_folder
from ..storage.writer import replacing
from .choices import NEEDS_A_CHANGE, change_of
from .shot import filmed, footage_faults, frame_numbers, open_shot, prepare_folder, reported_plates


class Source(NamedTuple):
    """A frame, with its `plate` and its values as they are `stored`, where those are needed."""

    number: int
    pixels: Array
    plate: Plate | None = None
    stored: Array | None = None


def replace_teeth(
    result: Reconstruction,
    mouth: Reconstruction | None,
    output: Path | str,
    *,
    frames: range | None = None,
    clip: Path | str | None = None,
    clear: bool = False,
    look: Look | None = None,
    lip_matte: Path | str | None = None,
    add_matte: Path | str | None = None,
    passes: bool = False,
    plate_space: bool = False,
    movie: bool = False,
    version: str | None = None,
    progress: Progress = silent,
) -> list[str]:
    """Put the teeth of `mouth`, or else its own, into the shot that `result` tracks: a layer and a composite a frame.

    With `frames`, the other frames in `output` stay, unless they are to `clear`. `clip` is where the footage now is, if
    it has moved. The mattes are as for `open_shot`. `passes`, composites in the `plate_space` and a `movie` are written
    too if asked for. A `version` has a folder of its own in `output`. Returns what a user should know, a line each.
    """
    output, numbers = version_folder(output, version), frame_numbers(result, frames)
    change = change_of(filmed(result), dentitions_of(mouth or result)[1], look or Look())
    needs_plates = bool(change) or passes
    if (lip_matte or add_matte) and not needs_plates:
        raise InputError("no tooth changes, so a matte has nothing to hide", NEEDS_A_CHANGE)
    kinds = kinds_of(passes, plate_space)
    review = review_name(None if frames is None else numbers)
    files = frame_files(map(frame_name, numbers), kinds) + ([SCRIPT] if passes else []) + ([review] if movie else [])
    keep_others = frames is not None and not clear
    notes = prepare_folder(output, files, keep_others)
    shot, numbers, progress = open_shot(result, frames, clip, progress, lip_matte, add_matte, lips=needs_plates)
    sources = _with_plates(shot, numbers, change, progress) if needs_plates else _copied(shot, numbers, progress)
    written = []

    with replacing(output, keep_others) as folder:
        teeth = change.before.mouth.teeth.keys() | change.after.mouth.teeth.keys()
        writer = FrameWriter(folder, shot, teeth, passes, plate_space)

        def write(source: Source) -> Frame:
            written.append(source.number)
            layers = composite(source.plate, change) if source.plate else None
            return source.number, writer.write(source.number, source.pixels, layers, source.stored)

        composites = in_pairs(write, _with_stored(sources, shot.footage, numbers) if plate_space else sources)
        if movie:
            write_review(folder / review, composites, shot.footage)
        else:
            deque(composites, maxlen=0)
    done = f"{output}: {len(written)} frames, with {len(change.teeth)} teeth changed"
    return [*notes, *_outdated(output, written, set(files)), done, *footage_faults(shot)]


def _with_plates(shot: TrackedClip, numbers: list[int], change: Change, progress: Progress) -> Iterator[Source]:
    passes_shut_lips = any(change.look.in_front.values())
    for frame, plate in reported_plates(shot, numbers, progress, passes_shut_lips):
        yield Source(frame.number, frame.pixels, plate)


def _copied(shot: TrackedClip, numbers: list[int], progress: Progress) -> Iterator[Source]:
    for i, (number, pixels) in enumerate(ahead(shot.pictures(numbers))):
        progress(i / len(numbers), f"Copying frame {number}")
        yield Source(number, pixels)


def _with_stored(sources: Iterator[Source], footage: Footage, numbers: list[int]) -> Iterator[Source]:
    stored = footage.stored([number for number in numbers if number in footage.sources])
    for source in sources:
        yield source._replace(stored=next(values for number, values in stored if number == source.number))


def _outdated(output: Path, numbers: list[int], files: set[str]) -> list[str]:
    """Return a line for each folder or movie, other than the new `files`, that has an earlier run of these frames."""
    left = [name for name in frame_files(map(frame_name, numbers), (PASSES, PLATE_SPACE)) if name not in files]
    folders = sorted({(output / name).parent for name in left if (output / name).exists()})
    movies = [path for path in reviews_of(output, numbers) if path.name not in files]
    return [f"{path} still has these frames as an earlier run made them" for path in (*folders, *movies)]
