"""Catmull-Clark subdivision."""

import numpy as np

from .arrays import Array
from .mesh import Mesh


def subdivided(vertices: Array, corners: Array, uv: Array, sizes: Array) -> Mesh:
    """Return one step of it, in which each corner of a face becomes a quad. The rim of an open mesh stays.

    `corners` (n,) and their `uv` (n, 2) run face by face, and `sizes` is each face's number of corners.
    """
    face, starts = np.repeat(np.arange(len(sizes)), sizes), np.cumsum(sizes) - sizes
    place = np.arange(len(corners)) - starts[face]
    following, previous = (starts[face] + (place + step) % sizes[face] for step in (1, -1))
    ends = np.sort(np.c_[corners, corners[following]], axis=1)
    edge = np.unique(ends[:, 0] * np.int64(len(vertices)) + ends[:, 1], return_inverse=True)[1]
    is_rim = np.bincount(edge) != 2

    centres, middles = _means(face, vertices[corners]), vertices[ends].mean(axis=1)
    on_edges = _means(edge, np.where(is_rim[edge, None], middles, (middles + centres[face]) / 2))
    valence = np.bincount(corners, minlength=len(vertices)).clip(1)[:, None]
    moves = _means(corners, centres[face] + 2 * middles - 3 * vertices[corners], len(vertices)) / valence
    moves[ends[is_rim[edge]]] = 0

    on_edge, on_face = len(vertices) + edge, len(vertices) + len(on_edges) + face
    quad_uv = [uv, (uv + uv[following]) / 2, _means(face, uv)[face], (uv + uv[previous]) / 2]
    quads = np.c_[corners, on_edge, on_face, on_edge[previous]]
    return Mesh(np.vstack([vertices + moves, on_edges, centres]), quads, np.stack(quad_uv, axis=1))


def _means(groups: Array, values: Array, count: int = 0) -> Array:
    sums = np.stack([np.bincount(groups, column, count) for column in values.T], axis=1)
    return sums / np.bincount(groups, minlength=count).clip(1)[:, None]
