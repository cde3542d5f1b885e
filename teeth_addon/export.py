"""The mouth as glTF, FBX, USD, Alembic or STL."""

import errno
import os
import shutil
from collections.abc import Collection as Many
from pathlib import Path

import bpy
from bpy.types import Collection, Scene

from ..core.errors import InputError
from ..core.model.numbers import ROWS, Row
from ..core.storage.saving import saving
from ..core.storage.staging import check_room, remove
from .borrowed import borrowed
from .formats import FORMATS, SELF_CONTAINED
from .meshes import read_mouth
from .stage import Stage, animated_frames, staged

ALEMBIC_BYTES = 16
"""For each corner of a face on each frame. Topology and UVs take less than one frame more."""


def export(
    scene: Scene,
    mouth: Collection,
    path: Path,
    frames: range | None = None,
    rows: Many[Row] = ROWS,
    overwrite: bool = False,
) -> None:
    """The suffix chooses the format. `rows` is for STL, and `frames` for the others: by default, all that are keyed.

    A file that Cuspid did not write is refused, unless the artist has agreed to `overwrite` it.
    """
    suffix = path.suffix.lower()
    if suffix not in FORMATS:
        raise InputError("Cuspid cannot write this kind of file", f"end its name in {', '.join(FORMATS)}", path)
    if frames is not None and not frames:
        raise InputError("the last frame comes before the first", "swap them", path)
    with saving(path, overwrite) as draft:
        if suffix == ".stl":
            from ..core.stl import write_stl  # Loads trimesh.

            write_stl(draft, read_mouth(mouth), rows)
            return
        written, maps = draft.with_suffix(suffix), draft.with_name(f"{path.stem}_textures")
        with staged(scene, mouth, frames or animated_frames(scene, mouth), maps) as stage:
            fault = _write(stage, written)
        check_room(draft.parent)
        if fault or not written.is_file():
            raise OSError(f"{path}: Blender's {FORMATS[suffix]} exporter failed; see the system console. {fault}")
        for beside in set(draft.parent.iterdir()) - {written} if suffix in SELF_CONTAINED else ():
            remove(beside)
        written.rename(draft)


def _write(stage: Stage, path: Path) -> str:
    """Returns the last line of the exporter's complaint, if it has one."""
    windows = [(window, "scene", stage.scene) for window in [bpy.context.window] if window]
    with borrowed(windows), bpy.context.temp_override(scene=stage.scene, view_layer=stage.scene.view_layers[0]):
        try:
            WRITERS[FORMATS[path.suffix]](path, stage.moves)
        except RuntimeError as error:
            return str(error).strip().rpartition("\n")[2]
    return ""


def _run(operator: str, **options: object) -> None:
    module, name = operator.split(".")
    if name not in dir(operators := getattr(bpy.ops, module)):
        raise InputError(f"this Blender has no {operator}", "enable that exporter, or use a build from blender.org")
    getattr(operators, name)(**options)


def _gltf(path: Path, moves: bool) -> None:
    _run(
        "export_scene.gltf",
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


def _fbx(path: Path, moves: bool) -> None:
    _run(
        "export_scene.fbx",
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


def _usd(path: Path, moves: bool) -> None:
    _run(
        "wm.usd_export",
        filepath=str(path),
        export_animation=moves,
        export_textures_mode="KEEP",
        convert_world_material=False,
    )


def _alembic(path: Path, moves: bool) -> None:
    scene = bpy.context.scene
    end = scene.frame_end if moves else scene.frame_start
    corners = sum(len(each.data.loops) for each in scene.objects if each.type == "MESH")
    # On a full disk this exporter takes Blender down with it, and the artist's unsaved work.
    if shutil.disk_usage(path.parent).free < corners * ALEMBIC_BYTES * (end - scene.frame_start + 2):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    _run(
        "wm.alembic_export",
        filepath=str(path),
        start=scene.frame_start,
        end=end,
        face_sets=True,
        as_background_job=False,
    )


WRITERS = {"glTF": _gltf, "FBX": _fbx, "USD": _usd, "Alembic": _alembic}
