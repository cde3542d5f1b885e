"""A result's soft parts. They are made afresh from the rest whenever it is written, so any result can have them."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..geometry.mesh import Mesh
from ..model.soft import SOFT_ATLASES, SOFT_PARTS, SoftPart
from ..surface.soft.meshes import soft_meshes
from ..surface.soft.textures import soft_maps
from ..surface.textures import KINDS, Maps, texture_path
from .reconstruction import Reconstruction

SOFT = "soft"
LARGEST_USUAL_MAP = 2048
"""Soft parts are seen in shade and out of focus, so their maps are half as wide as the teeth's, and at most this."""


def soft_parts(result: Reconstruction) -> dict[str, Mesh]:
    """Return the meshes "tongue", "lining", "saliva-upper" and "saliva-lower", but for those that are left out."""
    return soft_meshes(result.mouth, result.without)


def leaving_out(result: Reconstruction, names: Collection[SoftPart]) -> Reconstruction:
    """Return the result without these soft parts as well."""
    if not set(names) <= set(SOFT_PARTS):
        raise InputError(f"cannot leave out {names!r}", f"give a list from among {', '.join(SOFT_PARTS)}")
    return replace(result, without=result.without.union(names))


def soft_textures(result: Reconstruction, soft: Mapping[str, Mesh], size: int | None = None) -> dict[str, Maps]:
    """Return the maps of the tongue and the lining among these meshes, or none if the result has no textures."""
    if not result.textures:
        return {}
    photos = [(photo, result.mattes[name]) for name, photo in result.photos.items() if name in result.mattes]
    size = size or min(len(result.textures.teeth.colour) // 2, LARGEST_USUAL_MAP)
    return soft_maps(result.mouth, soft, result.textures, [pair for pair in photos if pair[0].path.exists()], size)


def soft_texture_paths(folder: Path) -> list[Path]:
    return [texture_path(folder, atlas, kind) for atlas in SOFT_ATLASES for kind in KINDS]
