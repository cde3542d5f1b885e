"""Write the stages of a tracked shot: what Blender needs to put teeth into it."""

from pathlib import Path

from ..composite.plate import Plate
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
