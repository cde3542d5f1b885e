"""Running Blender's exporters on an export's scene."""

import errno
import mmap
import os
import re
import shutil
from pathlib import Path

import bpy

from ....core.bridge.scene import check_room
from ....core.errors import InputError
from ...blender.borrowed import borrowed
from .export_scene import ExportScene
from .formats import FORMATS
from .usd import write_usd

ALEMBIC_BYTES = 16
"""An Alembic file's size per face corner and frame. Its topology and UVs take less than one frame more."""


def write_file(copy: ExportScene, draft: Path, path: Path) -> None:
    """Write the scene as `draft`, which is to become `path`."""
    suffix = draft.suffix.lower()
    # On Windows, USD cannot pack a file whose name is not ASCII.
    written = draft.with_name((re.sub("[^ -~]", "_", draft.stem) if suffix == ".usdz" else draft.stem) + suffix)
    fault = _run_exporter(copy, written)
    check_room(draft.parent)
    if fault or not written.is_file():
        raise OSError(f"{path}: Blender's {FORMATS[suffix]} exporter failed; see the system console. {fault}")
    if suffix in (".fbx", ".abc"):
        _blank_paths(written)
    written.rename(draft)


def _run_exporter(copy: ExportScene, path: Path) -> str:
    """Write the file, and return the last line of the exporter's complaint if it has one."""
    kind = FORMATS[path.suffix]
    windows = [(window, "scene", copy.scene) for window in [bpy.context.window] if window]
    with borrowed(windows), bpy.context.temp_override(scene=copy.scene, view_layer=copy.scene.view_layers[0]):
        try:
            WRITERS[kind](path, copy)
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


def _write_gltf(path: Path, copy: ExportScene) -> None:
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        export_format="GLB" if path.suffix == ".glb" else "GLTF_SEPARATE",
        export_texture_dir=copy.textures.name,
        use_active_scene=True,
        export_cameras=True,
        export_tangents=True,
        export_animations=copy.moves,
        export_animation_mode="ACTIVE_ACTIONS",
        export_nla_strips_merged_animation_name="Mouth",
    )


def _write_fbx(path: Path, copy: ExportScene) -> None:
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        apply_scale_options="FBX_SCALE_ALL",
        use_mesh_modifiers=False,
        mesh_smooth_type="FACE",
        add_leaf_bones=False,
        bake_anim=copy.moves,
        bake_anim_use_nla_strips=False,
        bake_anim_use_all_actions=False,
        bake_anim_simplify_factor=0,
        path_mode="RELATIVE" if copy.has_deep_maps else "COPY",
        embed_textures=not copy.has_deep_maps,
    )


def _write_alembic(path: Path, copy: ExportScene) -> None:
    scene = bpy.context.scene
    start, end = scene.frame_start, scene.frame_end if copy.moves else scene.frame_start
    corners = sum(len(each.data.loops) for each in scene.objects if isinstance(each.data, bpy.types.Mesh))
    # On a full disk this exporter crashes Blender, which loses the artist's unsaved work.
    if shutil.disk_usage(path.parent).free < corners * ALEMBIC_BYTES * (end - start + 2):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    bpy.ops.wm.alembic_export(filepath=str(path), start=start, end=end, face_sets=True, as_background_job=False)


WRITERS = {"glTF": _write_gltf, "FBX": _write_fbx, "USD": write_usd, "Alembic": _write_alembic}
