"""A result's soft parts. They are made afresh from the rest whenever it is written, so any result can have them."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path

from PIL import Image

from ..geometry.mesh import Mesh
from ..model.soft import SOFT_ATLASES
from ..surface.soft.meshes import soft_meshes
from ..surface.soft.textures import soft_maps
from ..surface.textures import JPEG_QUALITY, Maps, texture_path
from .reconstruction import Reconstruction

SOFT = "soft"
LARGEST_USUAL_MAP = 2048
"""Soft parts are seen in shade and out of focus, so their maps are half as wide as the teeth's, and at most this."""


def soft_parts(result: Reconstruction) -> dict[str, Mesh]:
    """Return the meshes "tongue", "lining", "saliva-upper" and "saliva-lower", but for those that are left out."""
    return soft_meshes(result.mouth, result.without)


def soft_textures(result: Reconstruction, soft: Mapping[str, Mesh], size: int | None = None) -> dict[str, Maps]:
    """Return the maps of the tongue and the lining among these meshes, or none if the result has no textures."""
    if not result.textures:
        return {}
    photos = [(photo, result.mattes[name]) for name, photo in result.photos.items() if name in result.mattes]
    size = size or min(len(result.textures.teeth.colour) // 2, LARGEST_USUAL_MAP)
    return soft_maps(result.mouth, soft, result.textures, [pair for pair in photos if pair[0].path.exists()], size)


def save_soft_textures(result: Reconstruction, soft: Mapping[str, Mesh], folder: Path) -> None:
    for atlas, maps in soft_textures(result, soft).items():
        for kind, pixels in vars(maps).items():
            Image.fromarray(pixels).save(texture_path(folder, atlas, kind), quality=JPEG_QUALITY, subsampling=0)


def soft_texture_paths(folder: Path) -> list[Path]:
    return [texture_path(folder, atlas, kind.name) for atlas in SOFT_ATLASES for kind in fields(Maps)]
