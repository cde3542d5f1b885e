"""Put other teeth into the frames of a tracked shot."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from ..composite.change import Change
from ..composite.compositor import composite
from ..composite.images import box_of
from ..composite.layers import Layers
from ..composite.look import Look
from ..composite.materials import Dentition
from ..composite.plate import Plate
from ..composite.shot.analysis import PlateFrame
from ..composite.shot.method import TrackedClip
from ..composite.shot.stages import PLATES, write_plate
from ..composite.shot.steady import REACH
from ..detect.box import size_of
from ..errors import InputError
from ..lips.method import with_lips
from ..media.exr import write_rgb, write_rgba
from ..model.corrections import is_frame
from ..model.edits import Edits
from ..model.footage import frame_name
from ..result.clip import on_clip
from ..result.previews import dentitions_of
from ..result.reading import RECORD, write_state
from ..result.reconstruction import Reconstruction
from ..runtime.progress import Progress, part, silent
from ..runtime.threads import in_pairs
from ..storage.writer import adopt, check_replaceable, replacing
from ..track.plate import plate_of
from .correct import edit

LAYERS, COMPOSITES = "layers", "composites"
ORIGINAL = "original"
"""In a folder of stages, this holds the meshes and maps of the teeth that the plate shows."""


def replace_teeth(
    result: Reconstruction,
    mouth: Reconstruction,
    output: Path | str,
    *,
    frames: range | None = None,
    clip: Path | str | None = None,
    clear: bool = False,
    look: Look | None = None,
    progress: Progress = silent,
) -> list[str]:
    """Put the teeth of `mouth` into the shot that `result` tracks: a layer and a composite for each frame.

    With `frames`, the other frames in `output` stay, unless they are to `clear`. `clip` is where the footage now is, if
    it has moved. Returns what a user should know, a line each.
    """
    keep_others = frames is not None and not clear
    notes = _prepare(Path(output), _numbers(result, frames), keep_others)
    shot, numbers, progress = _shot(result, frames, clip, progress)
    change = Change(filmed(result), dentitions_of(mouth)[1], look)

    def write(frame: PlateFrame, plate: Plate | None) -> None:
        _write_frame(folder, frame, composite(plate, change) if plate else None)

    with replacing(Path(output), keep_others) as folder:
        for name in (LAYERS, COMPOSITES):
            (folder / name).mkdir()
        count = len(list(in_pairs(lambda each: write(*each), _reported(shot, numbers, progress))))
    return [*notes, f"{output}: {count} frames, with {len(change.teeth)} teeth changed", *_faults(shot)]


def write_stages(
    result: Reconstruction,
    output: Path | str,
    *,
    frames: range | None = None,
    clip: Path | str | None = None,
    progress: Progress = silent,
) -> list[str]:
    """Write all that Blender needs to put any teeth into the shot that `result` tracks."""
    notes = _prepare(Path(output), [], keep_others=False)
    shot, numbers, progress = _shot(result, frames, clip, progress)
    original = filmed(result)
    with replacing(Path(output)) as folder:
        (folder / ORIGINAL).mkdir()
        write_state(replace(result, mouth=original.mouth, photographed=None, track=None), folder / ORIGINAL)
        plates = (plate for _, plate in _reported(shot, numbers, progress) if plate)
        count = len(list(in_pairs(lambda plate: write_plate(folder, plate), plates)))
    return [*notes, f"{output}: the mouth is in {count} of {len(numbers)} frames", *_faults(shot)]


def filmed(result: Reconstruction) -> Dentition:
    """Return the teeth as the plate shows them, whatever the sliders or a restoration have made of them since."""
    before = dentitions_of(result)[0]
    if not result.hints.edits:
        return before
    return replace(before, mouth=edit(replace(result, mouth=before.mouth), Edits()).mouth)


def _numbers(result: Reconstruction, frames: range | None) -> list[int]:
    if not (track := result.track):
        raise InputError("the result has no track, so there is no shot to put teeth into", "track a clip first")
    if not (numbers := [number for number in track.moments if frames is None or number in frames]):
        raise InputError(f"the track has frames {min(track.moments)}-{max(track.moments)}", "choose among those")
    return numbers


def _prepare(output: Path, numbers: list[int], keep_others: bool) -> list[str]:
    """Refuse now a folder in which these frames are bound to be refused. Return what to tell the user."""
    if (output / RECORD).exists():
        raise InputError("holds a result, which would be lost", "choose another output folder", output)

    def files(names: Iterable[str]) -> list[str]:
        kinds = (LAYERS, "exr"), (COMPOSITES, "png"), (COMPOSITES, "exr")
        return [f"{folder}/{name}.{suffix}" for name in names for folder, suffix in kinds]

    held = files(path.stem for path in output.glob(f"{LAYERS}/*.exr") if is_frame(path.stem))
    if (output / PLATES).is_dir():
        held += [
            path.relative_to(output).as_posix() for kind in (PLATES, ORIGINAL) for path in output.glob(f"{kind}/**/*.*")
        ]
    notes = adopt(output, held)
    check_replaceable(output, files(map(frame_name, numbers)), keep_others)
    return notes


def _shot(
    result: Reconstruction, frames: range | None, clip: Path | str | None, progress: Progress
) -> tuple[TrackedClip, list[int], Progress]:
    """Return the shot with its lips, the numbers of the frames to do, and the progress that is left for them."""
    numbers = _numbers(result, frames)
    assert result.track
    if not (clip := Path(clip or result.track.clip)).exists():
        raise InputError("the tracked clip is not there", "say where it now is with --clip", clip)
    footage = plate_of(track := on_clip(result, clip)).footage
    if not footage.sources.keys() & numbers:
        raise InputError(f"has frames {min(footage.sources)}-{max(footage.sources)}", "choose among those", clip)
    mouth = filmed(result).mouth
    surest = max(track.moments.items(), key=lambda each: each[1].confidence)[0]
    needed = {surest, *range(numbers[0] - REACH, numbers[-1] + REACH + 1)} & track.moments.keys()
    share = 0.3 * sum(not track.moments[number].lips for number in needed) / len(needed)
    track = with_lips(track, mouth, needed, part(progress, 0, share), result.seen)
    return TrackedClip(track, footage, mouth), numbers, part(progress, share, 1)


def _reported(shot: TrackedClip, numbers: list[int], progress: Progress) -> Iterable[tuple[PlateFrame, Plate | None]]:
    progress(0, "Learning the light")
    for i, (frame, stage) in enumerate(shot.plates(numbers)):
        progress(i / len(numbers), f"Matching frame {frame.number}")
        yield frame, stage


def _faults(shot: TrackedClip) -> list[str]:
    return [fault.replace("interpolated", "left out") for fault in sorted(shot.footage.faults)]


def _write_frame(folder: Path, frame: PlateFrame, layers: Layers | None) -> None:
    name, layer, (x, y) = frame_name(frame.number), np.zeros((0, 0, 4)), (0, 0)
    if layers and layers.layer.any():
        box = box_of(layers.layer[..., 3] > 0)
        layer, (x, y) = layers.layer[box], layers.plate.window.corner + [box[1].start, box[0].start]
    write_rgba(folder / LAYERS / f"{name}.exr", layer, size_of(frame.pixels), (x, y))
    picture = layers.laid_over(frame.pixels) if layers and layer.size else frame.pixels
    if picture.dtype == np.uint8:
        (folder / COMPOSITES / f"{name}.png").write_bytes(
            cv2.imencode(".png", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))[1].data
        )
    else:
        write_rgb(folder / COMPOSITES / f"{name}.exr", picture)
