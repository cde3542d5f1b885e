"""Closing a scan's open surface into a model that stands on a flat base. The scanned surface itself stays."""

from collections.abc import Iterator

import manifold3d
import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..errors import InputError
from ..geometry.arrays import Array
from ..geometry.surface import components, signed_areas
from .surface import Surface

BASE_MM = 3.0
"""The base is this thick under the scan's deepest point."""
BORDER_SHARE = 0.3
"""An edge loop that runs round this share of its piece, seen from the bite, is its border. Any other is a hole."""
SCRAP_MM2 = 10.0
"""A loose piece with less area is a scrap of cheek or tongue."""
FOOT_MM = 1.0
"""The base's outline is the border's, smoothed over this length."""


def closed(surface: Surface, biting: float) -> Surface:
    """Return a closed manifold with this surface in it. `biting` is 1 if the teeth point along +z, and else -1."""
    surface = _as_manifold(_without_scraps(surface))
    piece = _pieces(surface)
    footprints = np.bincount(piece[surface.triangles[:, 0]], np.maximum(biting * surface.face_vectors[:, 2], 0))
    floor_mm = biting * ((biting * surface.vertices[:, 2]).min() - BASE_MM)
    vertices, triangles, count = [surface.vertices], [surface.triangles], len(surface.vertices)
    for loop in _open_loops(surface.triangles):
        rim, following = surface.vertices[loop], np.roll(loop, -1)
        area = biting * signed_areas(np.stack([0 * rim, rim, surface.vertices[following]], axis=1)[..., :2]).sum()
        if area > BORDER_SHARE * footprints[piece[loop[0]]]:
            step_mm = np.linalg.norm(rim - surface.vertices[following], axis=1).mean()
            outline = gaussian_filter1d(rim[:, :2], min(FOOT_MM / step_mm, len(loop) / 20), axis=0, mode="wrap")
            foot = count + np.arange(len(loop))
            vertices.append(np.c_[outline, np.full(len(loop), floor_mm)])
            triangles += [np.c_[following, loop, foot], np.c_[following, foot, np.roll(foot, -1)]]
            triangles.append(foot[manifold3d.triangulate([outline * [biting, 1]])[:, ::-1]])
        else:
            vertices.append(rim.mean(axis=0, keepdims=True))
            triangles.append(np.c_[following, loop, np.full(len(loop), count)])
        count += len(vertices[-1])
    return Surface(np.vstack(vertices), np.vstack(triangles))


def _pieces(surface: Surface) -> Array:
    """Return a number for each vertex, which those of one connected piece share."""
    return components(_sides(surface.triangles), len(surface.vertices))


def _without_scraps(surface: Surface) -> Surface:
    piece = _pieces(surface)[surface.triangles[:, 0]]
    if not (kept := np.bincount(piece, surface.face_areas)[piece] > SCRAP_MM2).any():
        raise InputError(
            "the scan's faces are not joined, so it makes no solid", "weld its vertices, and import it again"
        )
    return Surface(surface.vertices, surface.triangles[kept])


def _as_manifold(surface: Surface) -> Surface:
    """Leave out each face that repeats another's directed edge, and give each fan of faces a vertex of its own."""
    _, first = np.unique(_keys(_sides(surface.triangles)), return_index=True)
    triangles = surface.triangles[np.bincount(first // 3, minlength=len(surface.triangles)) == 3]
    twins = _twins(triangles)
    sides = np.flatnonzero(twins >= 0)
    # A side starts at the corner of its own number, which is the same point as the corner at which its twin ends.
    fan = components(np.c_[sides, twins[sides] - twins[sides] % 3 + (twins[sides] + 1) % 3], triangles.size)
    origin = triangles.ravel()[np.unique(fan, return_index=True)[1]]
    return _without_scraps(Surface(surface.vertices[origin], fan.reshape(-1, 3)))


def _open_loops(triangles: Array) -> Iterator[Array]:
    """Yield the vertices of each open edge loop of a manifold, in the direction in which its faces run."""
    following = dict(_sides(triangles)[_twins(triangles) < 0].tolist())
    while following:
        loop = list(following.popitem())
        while loop[-1] in following:
            loop.append(following.pop(loop[-1]))
        yield np.array(loop[:-1])


def _sides(triangles: Array) -> Array:
    """Return the start and end (3m, 2) of each face's sides."""
    return np.c_[triangles.ravel(), np.roll(triangles, -1, axis=1).ravel()]


def _keys(sides: Array) -> Array:
    return sides[:, 0].astype(np.int64) << 32 | sides[:, 1]


def _twins(triangles: Array) -> Array:
    """Return for each side the one that runs the other way, or -1."""
    sides = _sides(triangles)
    _, own, other = np.intersect1d(_keys(sides), _keys(sides[:, ::-1]), assume_unique=True, return_indices=True)
    twins = np.full(len(sides), -1)
    twins[own] = other
    return twins
