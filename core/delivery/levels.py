"""Levels of detail. Each row's teeth and gum are fused into one skin, and the whole mouth is decimated as one.

Fusing leaves out all that is buried, and gives a tooth and its gum the same vertices along the gum line, so that no
crack can open there. The skin is then cut into its meshes again.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import manifold3d
import numpy as np

from ..geometry.arrays import Array, dot
from ..geometry.decimation import Decimation, uv_maps
from ..geometry.surface import Surface, area_vectors, joined, signed_areas
from ..model.numbers import ROWS, Row
from . import LEVELS

FULL_DENSITY_MM = 75.0
"""Triangles go where texels do. A surface counts in full where its atlas spans this much of it, as on front teeth."""
FALLOFF = 3
"""Its error counts by this power of its texels per mm, which leaves a quarter for a molar and less for a gum."""
LEAST_IMPORTANCE = 0.003
"""It is for what is hidden, and has next to no texels."""
SOFT_IMPORTANCE = 0.02
"""A mesh of no row, the tongue or the lining, has no outline that anyone knows. This leaves both a fifth of a level."""
TILE_MARGIN = 1e-4
"""A UV stays this far inside its tile, so that no reader takes it for the next."""
CRUMB_MM3 = 1.0
"""A piece of a fused row with less volume is a cavity between a root and its socket, or a scrap of a papilla."""


@dataclass(frozen=True, eq=False)
class Reduced:
    """What is left of a mesh. `sources` has the mesh's own triangle from which each of the `surface`'s comes.

    `exposed` (k, 3, 2) is the part of the atlas that was not buried.
    """

    surface: Surface
    sources: Array
    exposed: Array

    def only(self, chosen: Array) -> "Reduced":
        return Reduced(self.surface.only(chosen), self.sources[chosen], self.exposed)


def levels_of(surfaces: Sequence[Surface], rows: Sequence[Row | None], last: int) -> Iterator[dict[int, Reduced]]:
    """Yield the meshes by their index, at each level from 1 to `last`.

    Meshes of one row are fused. One that is wholly buried, or too small to keep a triangle, is left out.
    """
    whole = joined(list(surfaces))
    counts = [len(each.triangles) for each in surfaces]
    mesh, first = np.repeat(np.arange(len(counts)), counts), np.cumsum([0, *counts])
    shell = whole.shells
    skin, sources = _fused(whole, shell, np.array(rows, object)[mesh])
    share = np.array([1 if row else SOFT_IMPORTANCE for row in rows])[mesh]
    density = np.abs(signed_areas(whole.uv)) / (np.linalg.norm(area_vectors(whole.corners), axis=1) + 1e-12)
    importance = share * np.clip((np.sqrt(density) * FULL_DENSITY_MM) ** FALLOFF, LEAST_IMPORTANCE, 1)
    decimation = Decimation(skin, shell[sources], importance[sources])
    for number in range(1, last + 1):
        decimation.reduce_to(LEVELS[number].triangles)
        light, left = decimation.surface, sources[decimation.kept]
        tile = np.floor(whole.uv[left].mean(axis=1, keepdims=True))
        light = replace(light, uv=np.clip(light.uv, tile + TILE_MARGIN, tile + 1 - TILE_MARGIN))
        owned = {int(index): mesh[left] == index for index in np.unique(mesh[left])}
        yield {
            i: Reduced(_cut_out(light, own, shell[left]), left[own] - first[i], skin.uv[mesh[sources] == i])
            for i, own in owned.items()
        }


def _fused(whole: Surface, shell: Array, rows: Array) -> tuple[Surface, Array]:
    """Return a surface in which each row's closed shells are one, and the triangle that each of its own is cut from."""
    is_loose, pieces = np.ones(len(shell), bool), []
    for row in ROWS:
        solids = []
        for own in (np.flatnonzero(shell == number) for number in np.unique(shell[rows == row])):
            used, triangles = np.unique(whole.triangles[own], return_inverse=True)
            vertices, triangles = whole.vertices[used].astype(float), triangles.reshape(-1, 3).astype(np.uint64)
            with suppress(manifold3d.ManifoldError):  # An open mesh makes no solid, and stays as it is.
                solid = manifold3d.Manifold(manifold3d.Mesh64(vertices, triangles, face_id=own.astype(np.uint64)))
                if solid.volume() > CRUMB_MM3:
                    solids.append(solid)
                    is_loose[own] = False
        union = manifold3d.Manifold.batch_boolean(solids, manifold3d.OpType.Add)
        pieces += [piece.to_mesh64() for piece in union.decompose() if piece.volume() > CRUMB_MM3]
    surfaces = [Surface(whole.vertices, whole.triangles[is_loose], whole.uv[is_loose])]
    sources, maps = [np.flatnonzero(is_loose)], uv_maps(whole)
    for piece in pieces:
        vertices, triangles = np.array(piece.vert_properties), np.array(piece.tri_verts, np.int64)
        sources.append(own := np.array(piece.face_id, np.int64))
        uv = dot(maps[own, None, :, :3], vertices[triangles][:, :, None]) + maps[own, None, :, 3]
        surfaces.append(Surface(vertices, triangles, uv))
    return joined(surfaces), np.concatenate(sources)


def _cut_out(surface: Surface, chosen: Array, shell: Array) -> Surface:
    """Return these triangles with vertices of their own. Shells share none, so the crease between them stays sharp."""
    keys = shell[chosen, None].astype(np.int64) * len(surface.vertices) + surface.triangles[chosen]
    used, triangles = np.unique(keys, return_inverse=True)
    return Surface(surface.vertices[used % len(surface.vertices)], triangles.reshape(-1, 3), surface.uv[chosen])
