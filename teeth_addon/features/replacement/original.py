"""The teeth that the plate shows. By default they are the fitted ones, without the artist's edits."""

import shutil
from dataclasses import replace
from pathlib import Path

from ....core.bridge import TEETH
from ....core.bridge.scene import (
    TEXTURES,
    Mouth,
    Reconstruction,
    Track,
    deform_gums,
    read_result,
    texture_paths,
    tooth_mesh,
    write_state,
)
from ....core.errors import InputError
from ...scene import images, meshes, results
from ...state import parts
from ...state.mouth import Collection
from ...state.paths import on_disk
from ...state.stored import active_mouth, stored_result
from ...ui.jobs import Job, Steps

GIVE_ORIGINAL = "give the result that was tracked as Original teeth"


def write_original(job: Job, track: Track, folder: Path) -> Steps:
    """Write them as a result with this track. Maps that the artist has painted over for good are baked again."""
    mouth, chosen = active_mouth(job.scene), job.scene.cuspid_replacement.original
    original = read_result(on_disk(chosen), textures=False) if chosen else _fitted(mouth)
    folder.mkdir()
    write_state(replace(original, track=track), folder)
    maps = parts.find_all(mouth, parts.TEXTURE)
    needed = [maps[path.stem] for path in texture_paths(folder) if path.stem in maps]
    if chosen:
        if (on_disk(chosen) / TEXTURES).is_dir():
            shutil.copytree(on_disk(chosen) / TEXTURES, folder / TEXTURES)
    elif all(map(images.is_stored_as_baked, needed)):
        results.write_textures(mouth, folder / TEXTURES)
    elif parts.find_all(mouth, parts.BACKGROUND):
        results.write_backgrounds(mouth, folder)
        baked, size = job.folder / "baked", job.scene.cuspid.texture_size
        yield ["bake", str(folder), f"--output={baked}", f"--texture-size={size}"]
        shutil.copytree(baked / TEXTURES, folder / TEXTURES)
    else:
        raise InputError("has been painted on, and has no photos to tell how it was", GIVE_ORIGINAL, mouth.name)


def _fitted(mouth: Collection) -> Reconstruction:
    """Return the mouth's result with all its teeth. One that has left no trace in the file is the model's."""
    result, teeth = results.read(mouth), meshes.placed_teeth(mouth)
    lost = [fdi for fdi in TEETH if fdi in result.uncertainty_mm and fdi not in teeth]
    teeth |= {fdi: tooth_mesh(fdi, own) for fdi, own in result.statistics.instance(result.coefficients, lost).items()}
    if result.uncertainty_mm.keys() - teeth.keys():
        raise InputError("has lost a tooth that the plate shows", GIVE_ORIGINAL, mouth.name)
    gums = result.mouth.gums
    if len(gums) < 2:
        gums = deform_gums(teeth) | gums
    return stored_result(mouth, Mouth(teeth, gums))
