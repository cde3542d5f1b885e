"""A mouth in the scene as a `Reconstruction`: its stored result together with its meshes and images."""

import uuid
from collections.abc import Hashable, Mapping
from dataclasses import replace
from pathlib import Path

import bpy
from bpy.types import Image

from ...core.bridge import Row
from ...core.bridge.scene import (
    TEXTURES,
    Mesh,
    Reconstruction,
    background_path,
    deform_gums,
    optional_texture_paths,
    texture_paths,
    write_state,
)
from ..state import parts
from ..state.mouth import Collection
from ..state.stored import store_result, stored_result
from . import images, meshes, stand_ins

_cached: dict[Hashable, Reconstruction] = {}
"""The result that was read last. Its key holds all that it depends on, so an undo needs no special care."""


def read(mouth: Collection) -> Reconstruction:
    """Return the result with the sliders applied and without the artist's sculpting. Its photos have no files."""
    if _key(mouth) not in _cached:
        cache(mouth, stored_result(mouth, meshes.unedited_mouth(mouth)))
    return _cached[_key(mouth)]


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
    """Give the mouth gums that were deformed to its teeth."""
    bpy.context.view_layer.update()
    meshes.update_gums(mouth, gums)
    mouth.cuspid.rough_gums = False
    mark_changed(mouth)


def fit_gums(mouth: Collection) -> None:
    """Deform the gums to the teeth as the artist has left them."""
    set_gums(mouth, deform_gums(meshes.read_mouth(mouth).teeth))


def write_folder(mouth: Collection, folder: Path, textures: bool = False) -> None:
    """Write the mouth as it is now to a new result folder. Only a job that passes on `textures` needs them."""
    folder.mkdir()
    now = meshes.read_mouth(mouth)
    write_state(replace(read(mouth), mouth=now), folder)
    for name, image in parts.find_all(mouth, parts.BACKGROUND).items():
        _write_image(image, background_path(folder, name))
    if textures:
        write_textures(mouth, folder / TEXTURES)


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
