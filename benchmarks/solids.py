"""Distances from points to a closed mesh."""

import numpy as np
import trimesh
from scipy.spatial import cKDTree

from cuspid.geometry.arrays import Array
from cuspid.stl import solid_of

NEAREST_FACES = 24


def outside_mm(solid: trimesh.Trimesh, points: Array) -> Array:
    """Return how far each point lies outside a solid; below 0, inside."""
    vertices, faces = trimesh.remesh.subdivide_to_size(solid.vertices, solid.faces, 1.5)
    near = vertices[faces[cKDTree(vertices[faces].mean(axis=1)).query(points, NEAREST_FACES)[1]]].reshape(-1, 3, 3)
    repeated = points.repeat(NEAREST_FACES, axis=0)
    distances = np.linalg.norm(trimesh.triangles.closest_point(near, repeated) - repeated, axis=1)
    is_inside = np.array(solid_of(solid.vertices, solid.faces).winding_number(points), bool)
    return np.where(is_inside, -1, 1) * np.nanmin(distances.reshape(len(points), -1), axis=1)
