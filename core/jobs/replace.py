"""Put other teeth into the frames of a tracked shot."""

from pathlib import Path

import cv2
import numpy as np

from ..composite.change import Change
from ..composite.compositor import composite
from ..composite.images import box_of
from ..composite.layers import Layers
from ..composite.look import Look
from ..composite.plate import Plate
from ..composite.shot.analysis import PlateFrame
from ..detect.box import size_of
from ..media.exr import write_rgb, write_rgba
from ..model.footage import frame_name
from ..result.previews import dentitions_of
from ..result.reconstruction import Reconstruction
from ..runtime.progress import Progress, silent
from ..runtime.threads import in_pairs
from ..storage.writer import replacing
from .shot import COMPOSITES, LAYERS, filmed, footage_faults, frame_numbers, open_shot, prepare_folder, reported_plates


def replace_teeth(
    result: Reconstruction,
    mouth: Reconstruction,
    output: Path | str,
    *,
    frames: range | None = None,
    clip: Path | str | None = None,
    lip_matte: Path | str | None = None,
    add_matte: Path | str | None = None,
    clear: bool = False,
    look: Look | None = None,
    progress: Progress = silent,
) -> list[str]:
    """Put the teeth of `mouth` into the shot that `result` tracks: a layer and a composite for each frame.

    With `frames`, the other frames in `output` stay, unless they are to `clear`. `clip` is where the footage now is, if
    it has moved. Returns what a user should know, a line each.
    """
    keep_others = frames is not None and not clear
    notes = prepare_folder(Path(output), frame_numbers(result, frames), keep_others)
    shot, numbers, progress = open_shot(result, frames, clip, progress, lip_matte, add_matte)
    change = Change(filmed(result), dentitions_of(mouth)[1], look)

    def write(frame: PlateFrame, plate: Plate | None) -> None:
        _write_frame(folder, frame, composite(plate, change) if plate else None)

    with replacing(Path(output), keep_others) as folder:
        for name in (LAYERS, COMPOSITES):
            (folder / name).mkdir()
        count = len(list(in_pairs(lambda each: write(*each), reported_plates(shot, numbers, progress))))
    return [*notes, f"{output}: {count} frames, with {len(change.teeth)} teeth changed", *footage_faults(shot)]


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
