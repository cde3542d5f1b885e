"""The mouth as a watertight solid, for printing."""

from collections.abc import Collection
from pathlib import Path

import manifold3d
import numpy as np
import trimesh

from .errors import InputError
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
    solids = []
    for mesh in meshes:
        vertices, triangles = np.array(mesh.vertices, np.float32), mesh.triangles.astype(np.uint32)
        if np.linalg.det(vertices[triangles] - vertices.mean(axis=0)).sum() < 0:  # An artist mirrored it.
            triangles = triangles[:, ::-1].copy()
        solids.append(manifold3d.Manifold(manifold3d.Mesh(vertices, triangles)))
    union = manifold3d.Manifold.batch_boolean(solids, manifold3d.OpType.Add).as_original().simplify(SLIVER_MM)
    skin = union.to_mesh()
    pieces = trimesh.Trimesh(skin.vert_properties, skin.tri_verts).split(repair=False)
    trimesh.util.concatenate([piece for piece in pieces if piece.volume > CRUMB_MM3]).export(path, file_type="stl")
