"""A mouth's texture maps, in memory and as files."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from PIL import Image

from ..geometry.arrays import Array
from ..media.colour import to_display
from ..storage.archives import undamaged

KINDS, OPTIONAL_KINDS = ("colour", "normal", "roughness"), ("metallic", "translucency")
JPEG_QUALITY = 95
"""With full-resolution chroma this keeps the fine slopes of a normal map, at a tenth of a PNG's time and size."""


@dataclass(frozen=True, eq=False)
class Maps:
    """8-bit pictures, top row first: sRGB `colour`, tangent-space `normal` with green up, and grey `roughness`.

    Teeth may also have grey maps of where they are `metallic`, and of their `translucency`. A deep bake has 16 bits.
    """

    colour: Array
    normal: Array
    roughness: Array
    metallic: Array | None = None
    translucency: Array | None = None

    @property
    def pictures(self) -> dict[str, Array]:
        return {kind: pixels for kind, pixels in vars(self).items() if pixels is not None}


@dataclass(frozen=True, eq=False)
class Textures:
    """One atlas for all teeth, and one for both gums."""

    teeth: Maps
    gums: Maps


def texture_path(folder: Path, atlas: str, kind: str) -> Path:
    return folder / f"{atlas}_{kind}.jpg"


def texture_paths(folder: Path) -> list[Path]:
    """Return the maps that every textured result has."""
    return [texture_path(folder, atlas.name, kind) for atlas in fields(Textures) for kind in KINDS]


def optional_texture_paths(folder: Path) -> list[Path]:
    """Return the maps that a textured result may have as well."""
    return [texture_path(folder, "teeth", kind) for kind in OPTIONAL_KINDS]


def save_textures(textures: Textures, folder: Path) -> None:
    save_maps(vars(textures), folder)


def save_maps(atlases: Mapping[str, Maps], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for atlas, maps in atlases.items():
        for kind, pixels in maps.pictures.items():
            path = texture_path(folder, atlas, kind)
            Image.fromarray(to_display(pixels)).save(path, quality=JPEG_QUALITY, subsampling=0)


def load_textures(folder: Path) -> Textures:
    return Textures(load_maps(folder, "teeth"), load_maps(folder, "gums"))


def load_maps(folder: Path, atlas: str) -> Maps:
    def read(kind: str) -> Array:
        with undamaged(path := texture_path(folder, atlas, kind)), Image.open(path) as image:
            return np.asarray(image.convert("RGB" if kind in ("colour", "normal") else "L"))

    optional = (kind for kind in OPTIONAL_KINDS if texture_path(folder, atlas, kind).exists())
    return Maps(**{kind: read(kind) for kind in (*KINDS, *optional)})
