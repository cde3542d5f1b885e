"""A mouth's texture maps, in memory and as files."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from PIL import Image

from ..geometry.arrays import Array
from ..storage.archives import undamaged

JPEG_QUALITY = 95
"""With full-resolution chroma this keeps the fine slopes of a normal map, at a tenth of a PNG's time and size."""


@dataclass(frozen=True, eq=False)
class Maps:
    """8-bit pictures, top row first: sRGB `colour`, tangent-space `normal` with green up, and grey `roughness`."""

    colour: Array
    normal: Array
    roughness: Array


@dataclass(frozen=True, eq=False)
class Textures:
    """One atlas for all teeth, and one for both gums."""

    teeth: Maps
    gums: Maps


def texture_path(folder: Path, atlas: str, kind: str) -> Path:
    return folder / f"{atlas}_{kind}.jpg"


def texture_paths(folder: Path) -> list[Path]:
    return [texture_path(folder, atlas.name, kind.name) for atlas in fields(Textures) for kind in fields(Maps)]


def save_textures(textures: Textures, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for atlas, maps in vars(textures).items():
        for kind, pixels in vars(maps).items():
            path = texture_path(folder, atlas, kind)
            Image.fromarray(pixels).save(path, quality=JPEG_QUALITY, subsampling=0)


def load_textures(folder: Path) -> Textures:
    def read(atlas: str, kind: str) -> Array:
        with undamaged(path := texture_path(folder, atlas, kind)), Image.open(path) as image:
            return np.asarray(image.convert("L" if kind == "roughness" else "RGB"))

    return Textures(*(Maps(*(read(atlas.name, kind.name) for kind in fields(Maps))) for atlas in fields(Textures)))
