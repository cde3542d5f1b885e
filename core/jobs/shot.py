"""What `replace` and its stages share: the tracked shot, opened, and the folder that they write into."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..composite.files.frames import LAYERS, SCRIPT, frame_files
from ..composite.files.review import reviews_of
from ..composite.materials import Dentition
from ..composite.plate import Plate
from ..composite.shot.analysis import PlateFrame
from ..composite.shot.method import TrackedClip
from ..composite.shot.stages import ORIGINAL, PLATES
from ..composite.shot.steady import REACH
from ..errors import InputError
from ..lips.method import with_lips
from ..media.matte import MatteClip
from ..model.corrections import is_frame
from ..model.edits import Edits
from ..result.clip import on_clip
from ..result.previews import dentitions_of
from ..result.reading import RECORD
from ..result.reconstruction import Reconstruction
from ..runtime.progress import Progress, part
from ..storage.writer import adopt, check_replaceable
from ..track.plate import plate_of
from .correct import edit


def filmed(result: Reconstruction) -> Dentition:
    """Return the teeth as the plate shows them, whatever the sliders or a restoration have made of them since."""
    before = dentitions_of(result)[0]
    if not result.hints.edits:
        return before
    return replace(before, mouth=edit(replace(result, mouth=before.mouth), Edits()).mouth)


def frame_numbers(result: Reconstruction, frames: range | None) -> list[int]:
    if not (track := result.track):
        raise InputError("the result has no track, so there is no shot to put teeth into", "track a clip first")
    if not (numbers := [number for number in track.moments if frames is None or number in frames]):
        raise InputError(f"the track has frames {min(track.moments)}-{max(track.moments)}", "choose among those")
    return numbers


def prepare_folder(output: Path, files: list[str], keep_others: bool) -> list[str]:
    """Refuse now a folder in which these files are bound to be refused. Return what to tell the user."""
    if (output / RECORD).exists():
        raise InputError("holds a result, which would be lost", "choose another output folder", output)

    names = [path.stem for path in output.glob(f"{LAYERS}/*.exr") if is_frame(path.stem)]
    held = frame_files(names)
    if names:
        held += [SCRIPT, *(path.name for path in reviews_of(output, list(map(int, names))))]
    if (output / PLATES).is_dir():
        held += [
            path.relative_to(output).as_posix() for kind in (PLATES, ORIGINAL) for path in output.glob(f"{kind}/**/*.*")
        ]
    notes = adopt(output, held)
    check_replaceable(output, files, keep_others)
    return notes


def open_shot(
    result: Reconstruction,
    frames: range | None,
    clip: Path | str | None,
    progress: Progress,
    lip_matte: Path | str | None = None,
    add_matte: Path | str | None = None,
    *,
    lips: bool = True,
) -> tuple[TrackedClip, list[int], Progress]:
    """Return the shot, the numbers of the frames to do, and the progress that is left for them.

    The artist's `lip_matte` takes the place of the track's, and `add_matte` hides more. Each is a movie or an image
    sequence in which white hides the teeth. The `lips` are found where the track lacks them, if they are wanted.
    """
    numbers = frame_numbers(result, frames)
    assert result.track
    if not (clip := Path(clip or result.track.clip)).exists():
        raise InputError("the tracked clip is not there", "say where it now is with --clip", clip)
    footage = plate_of(track := on_clip(result, clip)).footage
    if not footage.sources.keys() & numbers:
        raise InputError(f"has frames {min(footage.sources)}-{max(footage.sources)}", "choose among those", clip)
    filmed_numbers = [number for number in numbers if number in footage.sources]
    mattes = [MatteClip(Path(path), footage, filmed_numbers) if path else None for path in (lip_matte, add_matte)]
    mouth = filmed(result).mouth
    if not lips:
        return TrackedClip(track, footage, mouth), numbers, progress
    surest = max(track.moments.items(), key=lambda each: each[1].confidence)[0]
    needed = {surest, *range(numbers[0] - REACH, numbers[-1] + REACH + 1)} & track.moments.keys()
    share = 0.3 * sum(not track.moments[number].lips for number in needed) / len(needed)
    track = with_lips(track, mouth, needed, part(progress, 0, share), result.seen)
    return TrackedClip(track, footage, mouth, *mattes), numbers, part(progress, share, 1)


def reported_plates(
    shot: TrackedClip, numbers: list[int], progress: Progress, shut: bool = True
) -> Iterable[tuple[PlateFrame, Plate | None]]:
    progress(0, "Learning the light")
    for i, (frame, plate) in enumerate(shot.plates(numbers, shut)):
        progress(i / len(numbers), f"Matching frame {frame.number}")
        yield frame, plate


def footage_faults(shot: TrackedClip) -> list[str]:
    return [fault.replace("interpolated", "left out") for fault in sorted(shot.footage.faults)]
