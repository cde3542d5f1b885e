"""Exporting the mouth as glTF, FBX, USD, Alembic or STL."""

from collections.abc import Generator
from pathlib import Path

from ....core.bridge.scene import Mouth, check_savable, remove, saving
from ....core.errors import InputError
from ...scene.meshes import read_mouth
from ...state import parts
from ...state.mouth import Collection
from ...state.settings import Scene
from ...state.stored import active_mouth
from ...ui.jobs import Job
from .export_scene import animated_frames, export_scene
from .formats import FORMATS, SELF_CONTAINED, TAKE_DEEP_MAPS
from .levels import each_level
from .maps import DeepMaps, bake_maps, copy_maps, move_to_tiles, use_deep_maps, use_level_normals
from .request import Request
from .writers import write_file


def export(job: Job, request: Request) -> Generator[list[str], None, list[str]]:
    """Bake any deep maps, write the files, and return what to tell the artist."""
    for path in request.paths:
        if path.suffix.lower() not in FORMATS:
            raise InputError("Cuspid cannot write this kind of file", f"end its name in {', '.join(FORMATS)}", path)
        if request.frames is not None and not request.frames:
            raise InputError("the last frame comes before the first", "swap them", path)
        check_savable(path, request.overwrite)
    maps = (yield from bake_maps(job, request.maps)) if request.maps else None
    for path in request.paths:
        with saving(path, request.overwrite) as draft:
            if path.suffix.lower() == ".stl":
                from ....core.stl import write_stl  # It loads trimesh.

                write_stl(draft, _shape(active_mouth(job.scene)), request.rows)
            else:
                _write_models(job.scene, active_mouth(job.scene), request, maps, draft, path)
    return maps.remarks if maps else []


def _shape(mouth: Collection) -> Mouth:
    if mouth.cuspid_restore.shown != parts.DESIGNED:
        return read_mouth(mouth)
    from ...scene.design.designing import designed  # It loads the solver.

    return designed(mouth).mouth


def _write_models(
    scene: Scene, mouth: Collection, request: Request, maps: DeepMaps | None, draft: Path, path: Path
) -> None:
    """Write the mouth as `draft`, and beside it its levels of detail and the folders of its maps."""
    suffix = path.suffix.lower()
    textures, deep = (draft.with_name(f"{path.stem}_{kind}") for kind in ("textures", "maps"))
    linked = maps.wanted if maps and suffix in TAKE_DEEP_MAPS else None
    with export_scene(scene, mouth, request.frames or animated_frames(scene, mouth), textures) as copy:
        if maps:
            copy_maps(maps, deep)
        if maps and maps.wanted.udim:
            move_to_tiles(copy, mouth)
        if linked:
            use_deep_maps(copy, mouth, linked, deep)
        write_file(copy, draft, path)
        for number, patches in each_level(copy, mouth) if request.levels else ():
            with use_level_normals(copy, mouth, patches, number, linked, deep if linked else textures):
                name = f"{path.stem}_lod{number}{path.suffix}"
                write_file(copy, draft.with_name(name), path.with_name(name))
    if suffix in SELF_CONTAINED:
        for folder in draft.parent.iterdir():
            if folder.is_dir() and folder != deep and not (linked and folder == textures):
                remove(folder)
