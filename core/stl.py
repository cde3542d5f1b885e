"""The mouth as a watertight solid, for printing."""

from collections.abc import Collection
from pathlib import Path

import manifold3d
import numpy as np
import trimesh
from scipy.spatial import cKDTree

from .errors import InputError
from .geometry.arrays import Array, unit
from .geometry.laplacian import averaging
from .model.mouth import Mouth
from .model.numbers import ROWS, Row, row_of

SLIVER_MM = 0.001
"""Shorter edges are collapsed. STL has no indices, so a reader would weld their ends and find the surface torn."""
CRUMB_MM3 = 1.0
"""A piece with less volume is a cavity between a root and its socket, or a scrap where a papilla folds."""


def write_stl(path: Path | str, mouth: Mouth, rows: Collection[Row] = ROWS) -> None:
    """Write these rows' teeth and gums as one closed skin, in binary STL, in mm and in the mouth's frame."""
    meshes = [gum for row, gum in mouth.gums.items() if row in rows]
    meshes += [tooth for fdi, tooth in mouth.teeth.items() if row_of(fdi) in rows]
    if not meshes:
        raise InputError(f"the mouth has no {' or '.join(rows)} teeth or gum to write", "choose the other row", path)
    write_solid(path, united([solid_of(mesh.vertices, mesh.triangles) for mesh in meshes]))


def solid_of(vertices: Array, triangles: Array) -> manifold3d.Manifold:
    """Return a closed surface as a solid. It may be inside out, as when an artist has mirrored it."""
    vertices, triangles = np.array(vertices, np.float32), triangles.astype(np.uint32)
    if np.linalg.det(vertices[triangles] - vertices.mean(axis=0)).sum() < 0:
        triangles = triangles[:, ::-1]
    return manifold3d.Manifold(manifold3d.Mesh(vertices, np.ascontiguousarray(triangles)))


def united(solids: list[manifold3d.Manifold]) -> manifold3d.Manifold:
    return manifold3d.Manifold.batch_boolean(solids, manifold3d.OpType.Add)


def write_solid(path: Path | str, solid: manifold3d.Manifold) -> None:
    skin = solid.as_original().simplify(SLIVER_MM).to_mesh()
    vertices, triangles = np.array(skin.vert_properties), np.array(skin.tri_verts, int)
    pieces = trimesh.Trimesh(_parted(vertices, triangles), triangles, process=False).split(repair=False)
    trimesh.util.concatenate([piece for piece in pieces if piece.volume > CRUMB_MM3]).export(path, file_type="stl")


def _parted(vertices: Array, triangles: Array) -> Array:
    """Move apart the vertices at which two sheets touch, as a reader would weld those too."""
    touching = cKDTree(vertices).query_pairs(SLIVER_MM / 10, output_type="ndarray").ravel()
    inward = unit((averaging(triangles, len(vertices)) @ vertices - vertices)[touching])
    vertices[touching] += SLIVER_MM * (inward + np.random.default_rng(0).uniform(-0.5, 0.5, inward.shape))
    return vertices
