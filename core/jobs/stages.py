"""Write the stages of a tracked shot: what Blender needs to put teeth into it. Also the passes of its renders."""

from collections.abc import Collection
from pathlib import Path

from ..composite.files.frames import PASSES, SCRIPT, write_frame_passes, write_script
from ..composite.layers import Layers
from ..composite.plate import Plate
from ..composite.shot.method import TrackedClip
from ..composite.shot.stages import write_index, write_plate
from ..result.reconstruction import Reconstruction
from ..runtime.progress import Progress, silent
from ..runtime.threads import in_pairs
from ..storage.writer import replacing
from .shot import filmed, footage_faults, open_shot, prepare_folder, reported_plates


def write_stages(
    result: Reconstruction,
    output: Path | str,
    *,
    frames: range | None = None,
    clip: Path | str | None = None,
    lip_matte: Path | str | None = None,
    add_matte: Path | str | None = None,
    progress: Progress = silent,
) -> list[str]:
    """Write all that Blender needs to put any teeth into the shot that `result` tracks."""
    notes = prepare_folder(Path(output), [], keep_others=False)
    shot, numbers, progress = open_shot(result, frames, clip, progress, lip_matte, add_matte)
    with replacing(Path(output)) as folder:

        def write(plate: Plate) -> int:
            write_plate(folder, plate)
            return plate.number

        written = list(in_pairs(write, (plate for _, plate in reported_plates(shot, numbers, progress) if plate)))
        write_index(folder, filmed(result), written)
    return [*notes, f"{output}: the mouth is in {len(written)} of {len(numbers)} frames", *footage_faults(shot)]


def add_passes(output: Path, shot: TrackedClip, number: int, layers: Layers | None, teeth: Collection[int]) -> None:
    """Add a frame's passes to a folder, in which other renders may be writing too. `teeth` are all that it may show."""
    for frame in shot.pictures([number]):
        with replacing(output, keep_others=True) as folder:
            (folder / PASSES).mkdir()
            write_frame_passes(folder, shot, frame, layers, teeth)
            if not (output / SCRIPT).exists():
                write_script(folder, shot)
