"""Exporting the mouth as glTF, FBX, USD, Alembic or STL."""

import errno
import mmap
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

import bpy

from ....core.bridge import ROWS, Row
from ....core.bridge.scene import check_room, remove, saving
from ....core.errors import InputError
from ...blender.borrowed import borrowed
from ...scene.meshes import read_mouth
from ...state.mouth import Collection
from ...state.settings import Scene
from .export_scene import ExportScene, animated_frames, export_scene
from .formats import FORMATS, SELF_CONTAINED

ALEMBIC_BYTES = 16
"""An Alembic file's size per face corner and frame. Its topology and UVs take less than one frame more."""


def export(
    scene: Scene,
    mouth: Collection,
    path: Path,
    frames: range | None = None,
    rows: Sequence[Row] = ROWS,
    overwrite: bool = False,
) -> None:
    """Write the format that the suffix names. `rows` is for STL, and `frames` for the others: by default all keyed.

    A file that Cuspid did not write is refused, unless the artist has agreed to `overwrite` it.
    """
    suffix = path.suffix.lower()
    if suffix not in FORMATS:
        raise InputError("Cuspid cannot write this kind of file", f"end its name in {', '.join(FORMATS)}", path)
    if frames is not None and not frames:
        raise InputError("the last frame comes before the first", "swap them", path)
    with saving(path, overwrite) as draft:
        if suffix == ".stl":
            from ....core.stl import write_stl  # It loads trimesh.

            write_stl(draft, read_mouth(mouth), rows)
            return
        # On Windows, USD cannot pack a file whose name is not ASCII.
        written = draft.with_name("mouth.usdz") if suffix == ".usdz" else draft.with_suffix(suffix)
        maps = draft.with_name(f"{path.stem}_textures")
        with export_scene(scene, mouth, frames or animated_frames(scene, mouth), maps) as copy:
            fault = _run_exporter(copy, written)
        check_room(draft.parent)
        if fault or not written.is_file():
            raise OSError(f"{path}: Blender's {FORMATS[suffix]} exporter failed; see the system console. {fault}")
        if suffix in (".fbx", ".abc"):
            _blank_paths(written)
        for beside in set(draft.parent.iterdir()) - {written} if suffix in SELF_CONTAINED else ():
            remove(beside)
        written.rename(draft)


def _run_exporter(copy: ExportScene, path: Path) -> str:
    """Write the file, and return the last line of the exporter's complaint if it has one."""
    kind = FORMATS[path.suffix]
    windows = [(window, "scene", copy.scene) for window in [bpy.context.window] if window]
    with borrowed(windows), bpy.context.temp_override(scene=copy.scene, view_layer=copy.scene.view_layers[0]):
        try:
            WRITERS[kind](path, copy.moves)
        except AttributeError as error:  # Blender raises it for an operator that it does not have.
            remedy = "enable that exporter, or use a build from blender.org"
            raise InputError(f"this Blender cannot write {kind}", remedy) from error
        except RuntimeError as error:
            return str(error).strip().rpartition("\n")[2]
    return ""


def _blank_paths(path: Path) -> None:
    """Overwrite the absolute paths of the .blend and of the maps, which Blender's exporter has no option to leave out.

    Each filler is as long as its path, so that the file's offsets stay right. A map's path becomes relative.
    """
    blend, folder = os.fsencode(bpy.data.filepath), os.fsencode(path.parent)
    fillers = {blend: b" " * len(blend), folder: b"." + b"/" * (len(folder) - 1)}
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
        for private, filler in fillers.items():
            start = 0
            while private and (start := content.find(private, start)) >= 0:
                content[start : start + len(private)] = filler


def _write_gltf(path: Path, moves: bool) -> None:
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        export_format="GLB" if path.suffix == ".glb" else "GLTF_SEPARATE",
        export_texture_dir=f"{path.stem}_textures",
        use_active_scene=True,
        export_cameras=True,
        export_tangents=True,
        export_animations=moves,
        export_animation_mode="ACTIVE_ACTIONS",
        export_nla_strips_merged_animation_name="Mouth",
    )


def _write_fbx(path: Path, moves: bool) -> None:
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        apply_scale_options="FBX_SCALE_ALL",
        use_mesh_modifiers=False,
        mesh_smooth_type="FACE",
        add_leaf_bones=False,
        bake_anim=moves,
        bake_anim_use_nla_strips=False,
        bake_anim_use_all_actions=False,
        bake_anim_simplify_factor=0,
        path_mode="COPY",
        embed_textures=True,
    )


def _write_usd(path: Path, moves: bool) -> None:
    bpy.ops.wm.usd_export(
        filepath=str(path), export_animation=moves, export_textures_mode="KEEP", convert_world_material=False
    )


def _write_alembic(path: Path, moves: bool) -> None:
    scene = bpy.context.scene
    start, end = scene.frame_start, scene.frame_end if moves else scene.frame_start
    corners = sum(len(each.data.loops) for each in scene.objects if isinstance(each.data, bpy.types.Mesh))
    # On a full disk this exporter crashes Blender, which loses the artist's unsaved work.
    if shutil.disk_usage(path.parent).free < corners * ALEMBIC_BYTES * (end - start + 2):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    bpy.ops.wm.alembic_export(filepath=str(path), start=start, end=end, face_sets=True, as_background_job=False)


WRITERS = {"glTF": _write_gltf, "FBX": _write_fbx, "USD": _write_usd, "Alembic": _write_alembic}
