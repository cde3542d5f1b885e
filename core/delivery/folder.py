"""A delivery's folder: its maps, its meshes, and a record of how to read them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, product
from pathlib import Path

import cv2
import numpy as np

from .. import __version__
from ..geometry.arrays import Array
from ..geometry.surface import joined
from ..runtime.progress import Progress
from . import EMBEDDED_SIZE, FIRST_TILE, LEVELS, MAPS, MESH, RECORD, TILES, Delivery
from .atlas import derived_maps
from .gltf import Pictures, encoded, write_glb
from .levels import Reduced, levels_of
from .map_files import meaning, write_map
from .normals import level_normals
from .obj import write_obj
from .parts import Part, tile_corner
from .raster import as_8_bits, rasterise, resized

EMPTY_TILE_PX = 16
"""A renderer fails on a missing tile, so an atlas that lacks a kind of map has a black one of this size."""
EMBEDDED = ("colour", "roughness", "metallic", "translucency", "occlusion")


def write_delivery(
    folder: Path,
    parts: Sequence[Part],
    atlases: Mapping[str, Mapping[str, Array]],
    wanted: Delivery,
    source: str,
    progress: Progress,
) -> None:
    """Fill an empty folder. `atlases` has the maps by kind, of any size, and `source` says what they came from."""
    progress(0, "Making levels of detail")
    surfaces, rows = [part.surface for part in parts], [part.row for part in parts]
    levels = dict(enumerate(levels_of(surfaces, rows, max(LEVELS)), 1)) if wanted.levels else {}
    pictures: dict[int, dict[str, Pictures]] = {number: {} for number in levels}
    (folder / MAPS).mkdir()
    kinds: dict[str, list[str]] = {}
    for done, (atlas, maps) in enumerate(atlases.items()):
        own = {index: part for index, part in enumerate(parts) if part.atlas == atlas}
        raster = rasterise(joined([part.surface for part in own.values()]), full := wanted.size_of(atlas))
        normal_map, light = _sized(maps["normal"], full), {}
        given = ((kind, normal_map if kind == "normal" else _sized(maps[kind], full)) for kind in maps)
        for step, (kind, values) in enumerate(chain(given, derived_maps(raster, [*own.values()], parts, normal_map))):
            progress(0.1 + 0.9 * (done + step / 12) / len(atlases), f"Writing the {atlas}: {kind}")
            write_map(folder / MAPS / wanted.file_name(atlas, kind), kind, values)
            kinds.setdefault(kind, []).append(atlas)
            if levels and kind in EMBEDDED:
                light[kind] = as_8_bits(resized(values, min(full, EMBEDDED_SIZE)))
        for number, level in levels.items():
            if reduced := [level[index] for index in own if index in level]:
                normals = level_normals(raster, reduced, normal_map, size := min(full, LEVELS[number].map_size))
                write_map(folder / MAPS / wanted.file_name(atlas, "normal", number), "normal", normals)
                size = min(size, EMBEDDED_SIZE)
                pictures[number][atlas] = {kind: encoded(resized(each, size)) for kind, each in light.items()} | {
                    "normal": encoded(as_8_bits(resized(normals, size)), "PNG")
                }
    for kind, atlas in product(kinds, atlases) if wanted.udim else ():
        if atlas not in kinds[kind]:
            write_map(folder / MAPS / wanted.file_name(atlas, kind), kind, np.zeros((EMPTY_TILE_PX,) * 2, np.uint8))
    write_obj(folder / MESH, parts, {a: f"{MAPS}/{wanted.file_name(a, 'colour')}" for a in atlases}, wanted.udim)
    record = {
        "format": 1,
        "version": __version__,
        "source": source,
        "sizes": {atlas: wanted.size_of(atlas) for atlas in atlases},
        "tiles": {atlas: TILES[atlas] if wanted.udim else FIRST_TILE for atlas in atlases},
        "mesh": MESH,
        "maps": {kind: meaning(kind, wanted.maps) | {"files": _files(wanted, kinds[kind], kind)} for kind in kinds},
        "levels": [_write_level(folder, n, parts, level, pictures[n], wanted) for n, level in levels.items()],
    }
    (folder / RECORD).write_text(json.dumps(record, indent=1))


def _write_level(
    folder: Path,
    number: int,
    parts: Sequence[Part],
    level: Mapping[int, Reduced],
    pictures: Mapping[str, Pictures],
    wanted: Delivery,
) -> dict[str, object]:
    """Write a level's meshes, and return its part of the record."""
    meshes = {}
    for index, reduced in level.items():
        part, surface = parts[index], reduced.surface
        meshes[part.name] = part.atlas, replace(surface, uv=surface.uv + wanted.udim * tile_corner(part.atlas))
    write_glb(folder / (name := f"mouth_lod{number}.glb"), meshes, pictures)
    triangles = sum(len(reduced.sources) for reduced in level.values())
    return {"mesh": name, "triangles": triangles, "normal": _files(wanted, list(pictures), "normal", number)}


def _files(wanted: Delivery, atlases: Sequence[str], kind: str, level: int = 0) -> dict[str, str]:
    return {atlas: f"{MAPS}/{wanted.file_name(atlas, kind, level)}" for atlas in atlases}


def _sized(codes: Array, size: int) -> Array:
    """Return a map in 16 bits at this size. An 8-bit one is deepened first, so that resizing adds no steps."""
    deep = codes if codes.dtype == np.uint16 else codes * np.uint16(257)
    return cv2.resize(deep, (size, size), interpolation=cv2.INTER_CUBIC) if size > len(deep) else resized(deep, size)
