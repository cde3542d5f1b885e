"""The scene's meshes and materials as core's `Dentition`."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from math import ceil, sqrt

import cv2
import numpy as np
from bpy.types import Material, Object

from ....core.bridge.rendering import GUM, Dentition, Maps
from ....core.bridge.scene import Array, Mesh, Mouth
from ...scene import results
from ...state import parts
from ...state.mouth import Collection
from .materials import Memory, read_material
from .pieces import Piece, part_of

Finish = tuple[Maps, float]
"""A material's maps and its wetness."""
TILE_INSET = 0.03
"""Added meshes keep this far inside their tiles of an atlas, so that one's material does not bleed into another's."""


def read_dentition(mouth: Collection, pieces: Sequence[Piece], size: int, frame: int, memory: Memory) -> Dentition:
    """Maps that are baked or merged are of this `size`. While nothing changes, they are the same objects."""
    users: dict[Hashable, list[Object]] = defaultdict(list)
    for piece in pieces:
        for material in piece.materials.values():
            if piece.owner not in users[key := _atlas_key(piece, material)]:
                users[key].append(piece.owner)
    read: dict[Hashable, Finish] = {}

    def finish(piece: Piece, material: Material | None) -> Finish:
        if (key := _atlas_key(piece, material)) not in read:
            read[key] = read_material(material, users[key], size, frame, memory)
        return read[key]

    whole = Mouth({}, {})
    maps, wetness = {}, {}
    for number in sorted({piece.number for piece in pieces}):
        own = [piece for piece in pieces if piece.number == number]
        faces = [(each, each.slots == i, finish(each, used)) for each in own for i, used in each.materials.items()]
        all_maps = [each for _, _, (each, _) in faces]
        if own[0].is_added:
            whole.teeth[number] = _tiled([part_of(each.mesh, chosen) for each, chosen, _ in faces])
            merge = partial(_side_by_side, all_maps, size)
        else:
            if number == GUM:
                whole.gums.update({each.row: each.mesh for each in own})
            else:
                whole.teeth[number] = own[0].mesh
            merge = partial(_overlaid, all_maps, [each.mesh.uv[chosen] for each, chosen, _ in faces], size)
        key = number, *all_maps, *(chosen.tobytes() for _, chosen, _ in faces)
        is_mixed = len(all_maps if own[0].is_added else set(all_maps)) > 1
        maps[number] = memory.get(key, merge) if is_mixed else all_maps[0]
        wetness[number] = max(faces, key=lambda each: each[1].sum())[2][1]
    shades, restored = _design(mouth)
    return Dentition(whole, None, shades, restored & whole.teeth.keys(), maps, wetness)


def _atlas_key(piece: Piece, material: Material | None) -> Hashable:
    """Teeth share an atlas, and so do gums. An added mesh has its own."""
    return material and material.name_full, piece.owner.name_full if piece.is_added else piece.number == GUM


def _design(mouth: Collection) -> tuple[dict[int, float], frozenset[int]]:
    """Return the shades of the teeth that are shown, and which of those are restored."""
    finishes: dict[str, str] = {parts.RESTORED: mouth.cuspid_restore.design, parts.DESIGNED: mouth.cuspid_design.finish}
    if design := json.loads(finishes.get(mouth.cuspid_restore.shown, "{}")):
        return {int(fdi): steps for fdi, steps in design["shades"].items()}, frozenset(design["teeth"])
    own = results.read(mouth).restoration
    return (own.shades, frozenset(own.teeth)) if own else ({}, frozenset())


def _tiled(meshes: Sequence[Mesh]) -> Mesh:
    """Return the meshes as one, each with a tile of the atlas."""
    across, starts = ceil(sqrt(len(meshes))), np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    inset, uv = TILE_INSET if across > 1 else 0, []
    for i, mesh in enumerate(meshes):
        wrapped = (mesh.uv - np.floor(mesh.uv.mean(axis=1, keepdims=True))).clip(inset, 1 - inset)
        uv.append((wrapped + [i % across, across - 1 - i // across]) / across)
    quads = np.vstack([mesh.quads + start for mesh, start in zip(meshes, starts, strict=False)])
    return Mesh(np.vstack([mesh.vertices for mesh in meshes]), quads, np.vstack(uv))


def _side_by_side(maps: Sequence[Maps], size: int) -> Maps:
    across = ceil(sqrt(len(maps)))

    def joined(pictures: list[Array]) -> Array:
        tiles = [pictures[i % len(maps)] for i in range(across**2)]
        return np.vstack([np.hstack(tiles[i : i + across]) for i in range(0, len(tiles), across)])

    return _merged(maps, size, joined)


def _overlaid(maps: Sequence[Maps], quads: Sequence[Array], size: int) -> Maps:
    """Return one atlas that has each of the maps around its own quads (n, 4, 2)."""
    away = []
    for own in quads:
        outside = np.ones((size, size), np.uint8)
        for corners in np.rint((own * [1, -1] + [0, 1]) * size - 0.5).astype(np.int32):
            cv2.fillConvexPoly(outside, corners, (0,))
        away.append(cv2.distanceTransform(outside, cv2.DIST_L2, 3))
    nearest = np.argmin(away, axis=0), *np.indices((size, size))
    return _merged(maps, size, lambda pictures: np.array(pictures)[nearest])


def _merged(maps: Sequence[Maps], size: int, join: Callable[[list[Array]], Array]) -> Maps:
    def resized(name: str) -> list[Array]:
        return [cv2.resize(each.pictures[name], (size, size), interpolation=cv2.INTER_AREA) for each in maps]

    return Maps(**{name: join(resized(name)) for name in maps[0].pictures})
