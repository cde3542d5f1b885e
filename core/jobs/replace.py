"""Put other teeth into the frames of a tracked shot."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import cv2
import numpy as np

from ..composite.images import to_log
from ..composite.shot.analysis import PlateFrame
from ..composite.shot.casting import ToothRenderer
from ..composite.shot.files import RECORD as STAGES_RECORD
from ..composite.shot.files import Placement, write_placements, write_plate_layers
from ..composite.shot.layers import PlateLayers
from ..composite.shot.method import TrackedClip
from ..composite.shot.original import PLAIN_ENAMEL, sample_atlas
from ..composite.shot.steady import REACH
from ..composite.window import laid_over
from ..design.tissue import with_shades
from ..detect.box import size_of
from ..errors import InputError
from ..geometry.arrays import Array
from ..lips.method import with_lips
from ..media.colour import to_linear, to_srgb
from ..media.exr import write_rgb, write_rgba
from ..model.corrections import is_frame
from ..model.edits import Edits
from ..model.footage import frame_name
from ..result.clip import on_clip
from ..result.reading import RECORD
from ..result.reconstruction import Reconstruction
from ..runtime.progress import Progress, part, silent
from ..runtime.threads import in_pairs
from ..storage.writer import adopt, check_replaceable, replacing
from ..track.plate import plate_of
from .correct import edit

LAYERS, COMPOSITES = "layers", "composites"
SAME_MM, SAME_COLOUR = 0.02, 0.04
"""A tooth that has moved less than this, and whose mean log albedo differs by less than that, has not changed."""


def replace_teeth(
    result: Reconstruction,
    mouth: Reconstruction,
    output: Path | str,
    *,
    frames: range | None = None,
    clip: Path | str | None = None,
    clear: bool = False,
    progress: Progress = silent,
) -> list[str]:
    """Put the teeth of `mouth` into the shot that `result` tracks: a layer and a composite for each frame.

    With `frames`, the other frames in `output` stay, unless they are to `clear`. `clip` is where the footage now is, if
    it has moved. Returns what a user should know, a line each.
    """
    keep_others = frames is not None and not clear
    notes = _prepare(Path(output), _numbers(result, frames), keep_others)
    shot, numbers, progress = _shot(result, frames, clip, progress)
    if result.textures and mouth.textures:
        colour, shades = mouth.textures.teeth.colour, dict[int, float]()
    else:
        colour, shades = _filmed(result), dict(_shades(mouth))
    kept = [fdi for fdi in _unchanged(shot, mouth, colour) if not shades.get(fdi)]
    teeth = ToothRenderer(mouth.mouth, colour, shot.px_per_mm, shades, kept)
    with replacing(Path(output), keep_others) as folder:
        for name in (LAYERS, COMPOSITES):
            (folder / name).mkdir()
        count = len(list(in_pairs(lambda each: _write_frame(folder, teeth, *each), _reported(shot, numbers, progress))))
    changed = teeth.changed & {*mouth.mouth.teeth, *result.mouth.teeth}
    return [*notes, f"{output}: {count} frames, with {len(changed)} teeth changed", *_faults(shot)]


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
    placings: dict[int, Placement] = {}
    with replacing(Path(output)) as folder:
        for frame, stage in _reported(shot, numbers, progress):
            if stage:
                placings[frame.number] = write_plate_layers(folder, frame.number - numbers[0], stage, shot.track.size)
        write_placements(folder, range(numbers[0], numbers[-1] + 1), placings)
    return [*notes, f"{output}: the lips are open on {len(placings)} of {len(numbers)} frames", *_faults(shot)]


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
    if (output / STAGES_RECORD).exists():
        held += [STAGES_RECORD, *(f"{path.parent.name}/{path.name}" for path in output.glob("*/*_??????.exr"))]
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
    # The plate shows the teeth as they were fitted, whatever the sliders have made of them since.
    mouth = (edit(result, Edits()) if result.hints.edits else result).mouth
    surest = max(track.moments.items(), key=lambda each: each[1].confidence)[0]
    needed = {surest, *range(numbers[0] - REACH, numbers[-1] + REACH + 1)} & track.moments.keys()
    share = 0.3 * sum(not track.moments[number].lips for number in needed) / len(needed)
    track = with_lips(track, mouth, needed, part(progress, 0, share), result.seen)
    return TrackedClip(track, footage, mouth, _filmed(result)), numbers, part(progress, share, 1)


def _filmed(result: Reconstruction) -> Array:
    """Return the teeth's colour map as the plate shows them, which is before any whitening."""
    if not result.textures:
        return to_srgb(np.full((4, 4, 3), PLAIN_ENAMEL))
    return with_shades(result.textures, result.mouth, _shades(result), undo=True).teeth.colour


def _shades(result: Reconstruction) -> Mapping[int, float]:
    return result.restoration.shades if result.restoration else {}


def _unchanged(shot: TrackedClip, new: Reconstruction, colour: Array) -> Iterator[int]:
    original = shot.original
    log = to_log(original.reduced(to_linear(colour)))
    for fdi, old in original.mouth.teeth.items():
        if (tooth := new.mouth.teeth.get(fdi)) and tooth.vertices.shape == old.vertices.shape:
            change = (sample_atlas(log, tooth.uv) - original.albedo[fdi][old.quads]).mean(axis=(0, 1))
            if np.abs(tooth.vertices - old.vertices).max() < SAME_MM and np.abs(change).max() < SAME_COLOUR:
                yield fdi


def _reported(
    shot: TrackedClip, numbers: list[int], progress: Progress
) -> Iterable[tuple[PlateFrame, PlateLayers | None]]:
    progress(0, "Learning the light")
    for i, (frame, stage) in enumerate(shot.plate_layers_of(numbers)):
        progress(i / len(numbers), f"Matching frame {frame.number}")
        yield frame, stage


def _faults(shot: TrackedClip) -> list[str]:
    return [fault.replace("interpolated", "left out") for fault in sorted(shot.footage.faults)]


def _write_frame(folder: Path, teeth: ToothRenderer, frame: PlateFrame, stage: PlateLayers | None) -> None:
    layer, (x, y) = (teeth.layer(stage, frame.camera), stage.corner) if stage else (np.zeros((0, 0, 4)), (0, 0))
    name, (height, width, _) = frame_name(frame.number), layer.shape
    write_rgba(folder / LAYERS / f"{name}.exr", layer, size_of(frame.pixels), (x, y))
    composite = laid_over(layer, frame.pixels, np.s_[y : y + height, x : x + width]) if layer.size else frame.pixels
    if composite.dtype == np.uint8:
        (folder / COMPOSITES / f"{name}.png").write_bytes(
            cv2.imencode(".png", cv2.cvtColor(composite, cv2.COLOR_RGB2BGR))[1].data
        )
    else:
        write_rgb(folder / COMPOSITES / f"{name}.exr", composite)
