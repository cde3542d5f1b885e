"""Put other teeth into the frames of a tracked shot."""

from collections.abc import Iterator
from pathlib import Path

from ..composite.compositor import composite
from ..composite.files.frames import COMPOSITES, LAYERS, PASSES, PLATE_SPACE, FrameWriter, frame_files
from ..composite.files.nuke import nuke_script
from ..composite.files.review import review_name, write_review
from ..composite.look import Look
from ..composite.plate import Plate
from ..composite.shot.method import TrackedClip
from ..errors import InputError
from ..geometry.arrays import Array
from ..media.encoding import encoding_of
from ..media.footage import Frame
from ..model.footage import frame_name
from ..result.previews import dentitions_of
from ..result.reconstruction import Reconstruction
from ..runtime.progress import Progress, silent
from ..runtime.threads import ahead, in_pairs
from ..storage.versions import version_folder
from ..storage.writer import replacing
from .choices import NEEDS_A_CHANGE, change_of
from .shot import SCRIPT, filmed, footage_faults, frame_numbers, open_shot, prepare_folder, reported_plates

Source = tuple[int, Array, Plate | None]
"""A frame's number and pixels, and its plate if that is needed and the frame has a mouth."""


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
    kinds = [LAYERS, COMPOSITES, *([PASSES] if passes else []), *([PLATE_SPACE] if plate_space else [])]
    review = review_name(None if frames is None else numbers)
    files = frame_files(map(frame_name, numbers), kinds) + ([SCRIPT] if passes else []) + ([review] if movie else [])
    keep_others = frames is not None and not clear
    notes = prepare_folder(output, files, keep_others)
    shot, numbers, progress = open_shot(result, frames, clip, progress, lip_matte, add_matte, lips=needs_plates)
    teeth = change.before.mouth.teeth.keys() | change.after.mouth.teeth.keys()
    written = []

    def write(source: Source, stored: Array | None) -> Frame:
        number, pixels, plate = source
        written.append(number)
        return number, writer.write(number, pixels, composite(plate, change) if plate else None, stored)

    with replacing(output, keep_others) as folder:
        for kind in kinds:
            (folder / kind).mkdir()
        if passes:
            (folder / SCRIPT).write_bytes(nuke_script(shot.track, shot.footage.pixel_aspect, PASSES).encode())
        writer = FrameWriter(folder, shot, teeth, passes, encoding_of(shot.footage) if plate_space else None)
        stored = shot.footage.stored([number for number in numbers if number in shot.footage.sources])
        sources = (
            (source, next(values for n, values in stored if n == source[0]) if plate_space else None)
            for source in _sources(shot, numbers, needs_plates, progress)
        )
        composites = in_pairs(lambda each: write(*each), sources)
        if movie:
            write_review(folder / review, composites, shot.footage)
        for _ in composites:
            pass
    notes += [
        f"{output / kind} still has an earlier run's files of these frames"
        for kind in (PASSES, PLATE_SPACE)
        if kind not in kinds and any((output / name).exists() for name in frame_files(map(frame_name, written), [kind]))
    ]
    return [*notes, f"{output}: {len(written)} frames, with {len(change.teeth)} teeth changed", *footage_faults(shot)]


def _sources(shot: TrackedClip, numbers: list[int], needs_plates: bool, progress: Progress) -> Iterator[Source]:
    if needs_plates:
        yield from ((frame.number, frame.pixels, plate) for frame, plate in reported_plates(shot, numbers, progress))
        return
    for i, (number, pixels) in enumerate(ahead(shot.pictures(numbers))):
        progress(i / len(numbers), f"Copying frame {number}")
        yield number, pixels, None
