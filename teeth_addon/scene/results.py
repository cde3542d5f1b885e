"""A mouth in the scene as a `Reconstruction`: its stored result together with its meshes and images."""

import uuid
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import bpy
from bpy.types import Image

from ...core.bridge import Row
from ...core.bridge.scene import (
    TEXTURES,
    Mesh,
    Reconstruction,
    View,
    background_path,
    deform_gums,
    optional_texture_paths,
    texture_paths,
    write_state,
)
from ...core.errors import InputError
from ..state import parts
from ..state.mouth import Collection
from ..state.paths import scratch_folder
from ..state.stored import store_result, stored_result
from . import images, meshes, stand_ins
from .materials import update_textures
from .soft import meshes as soft
from .soft.materials import soft_tissues, tissues_of

_cached: dict[Hashable, Reconstruction] = {}
"""The result that was read last. Its key holds all that it depends on, so an undo needs no special care."""


def read(mouth: Collection) -> Reconstruction:
    """Return the result with the sliders applied and without the artist's sculpting. Its photos have no files."""
    if _key(mouth) not in _cached:
        cache(mouth, stored_result(mouth, meshes.unedited_mouth(mouth)))
    return _cached[_key(mouth)]


def fitted_view(mouth: Collection, name: str) -> View:
    views = {view.name: view for view in read(mouth).fitted_views}
    if name not in views:
        raise InputError(f"no fitted photo is called {name!r}", f"choose among {', '.join(views)}" if views else "")
    return views[name]


def save(mouth: Collection, result: Reconstruction) -> None:
    """Store a result whose meshes are already the scene's."""
    store_result(mouth, result, None)
    mark_changed(mouth)
    cache(mouth, result)


def cache(mouth: Collection, result: Reconstruction) -> None:
    """Make `read` return this result without storing it, as during a drag."""
    _cached.clear()
    _cached[_key(mouth)] = result


def mark_changed(mouth: Collection) -> None:
    """Note that the record or the meshes have changed, and hide any stand-in, which is now out of date."""
    stand_ins.hide(mouth)
    mouth.cuspid.revision = uuid.uuid4().hex


def set_gums(mouth: Collection, gums: Mapping[Row, Mesh]) -> None:
    """Give the mouth gums that were deformed to its teeth, and lay its soft parts to them."""
    bpy.context.view_layer.update()
    meshes.update_gums(mouth, gums)
    mouth.cuspid.rough_gums = False
    mark_changed(mouth)
    soft.lay(mouth)


def set_textures(mouth: Collection, folder: Path) -> None:
    """Give the mouth the maps in a result's folder of textures."""
    update_textures(mouth, folder, tissues_of(mouth))
    paint_soft(mouth)


def paint_soft(mouth: Collection) -> None:
    """Make the maps that a tongue or lining lacks, if the teeth and gums have theirs."""
    bare = [each for each in soft_tissues(mouth) if not parts.find(mouth, parts.TEXTURE, f"{each.atlas}_colour")]
    if bare and parts.find(mouth, parts.TEXTURE, "gums_colour"):
        from ...core.bridge.painting import paint_soft_parts  # It loads a network.

        with scratch_folder() as scratch, suppress(InputError):
            write_folder(mouth, folder := scratch / "result", textures=True)
            paint_soft_parts(folder)
            update_textures(mouth, folder / TEXTURES, bare)


def fit_gums(mouth: Collection) -> None:
    """Deform the gums to the teeth as the artist has left them."""
    set_gums(mouth, deform_gums(meshes.read_mouth(mouth).teeth))
    paint_soft(mouth)


def write_folder(mouth: Collection, folder: Path, textures: bool = False) -> None:
    """Write the mouth as it is now to a new result folder. Only a job that passes on `textures` needs them."""
    folder.mkdir()
    now = meshes.read_mouth(mouth)
    write_state(replace(read(mouth), mouth=now, without=mouth.cuspid_soft.without), folder)
    write_backgrounds(mouth, folder)
    if textures:
        write_textures(mouth, folder / TEXTURES)


def write_backgrounds(mouth: Collection, folder: Path) -> None:
    for name, image in parts.find_all(mouth, parts.BACKGROUND).items():
        _write_image(image, background_path(folder, name))


def write_textures(mouth: Collection, folder: Path) -> None:
    """Write the mouth's maps, if it has all that a result needs."""
    maps = parts.find_all(mouth, parts.TEXTURE)
    if all(path.stem in maps for path in texture_paths(folder)):
        for path in texture_paths(folder) + optional_texture_paths(folder):
            if path.stem in maps:
                _write_image(maps[path.stem], path)


def _write_image(image: Image, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(images.file_bytes(image))


def _key(mouth: Collection) -> Hashable:
    return mouth.session_uid, mouth.cuspid.revision, mouth.cuspid.edits, *parts.find_all(mouth, parts.TOOTH)
