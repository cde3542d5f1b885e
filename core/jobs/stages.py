"""Write the stages of a tracked shot: what Blender needs to put teeth into it."""

from dataclasses import replace
from pathlib import Path

from ..composite.shot.stages import write_plate
from ..result.reading import write_state
from ..result.reconstruction import Reconstruction
from ..runtime.progress import Progress, silent
from ..runtime.threads import in_pairs
from ..storage.writer import replacing
from .shot import ORIGINAL, filmed, footage_faults, open_shot, prepare_folder, reported_plates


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
    original = filmed(result)
    with replacing(Path(output)) as folder:
        (folder / ORIGINAL).mkdir()
        write_state(replace(result, mouth=original.mouth, photographed=None, track=None), folder / ORIGINAL)
        plates = (plate for _, plate in reported_plates(shot, numbers, progress) if plate)
        count = len(list(in_pairs(lambda plate: write_plate(folder, plate), plates)))
    return [*notes, f"{output}: the mouth is in {count} of {len(numbers)} frames", *footage_faults(shot)]
