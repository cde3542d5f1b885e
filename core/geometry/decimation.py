"""Decimation by edge collapses that keep both the shape and the texture's place on it.

The error is Garland and Heckbert's quadric, with Hoppe's term for UVs. A wedge is the corners of a vertex that share a
UV. It keeps an affine map from positions to UVs, so that it has one wherever its vertex goes. Each round collapses many
edges that share no vertex. Edges are only ever collapsed, so a closed surface stays closed.
"""

from dataclasses import dataclass

import numpy as np

from .arrays import Array, dot, unit
from .surface import Surface, area_vectors, components, signed_areas, sum_by

SLIDE_WEIGHT = 0.1
"""A texture that slides along the surface costs this share of what a surface that moves as far does."""
SEAM_WEIGHT_MM = 0.6
"""A seam or a border resists moving sideways as a strip of surface this wide does."""
ANCHOR_WEIGHT = 1e-4
"""A vertex is drawn this weakly to those that it replaces, which keeps triangles even where the surface is flat."""
SAME_UV = 2e-5
ROUND_SHARE = 0.25
"""Each round chooses among this share of the edges, the cheapest. More is quicker, and less exact."""
LEAST_FACING = 0.2
"""No collapse may turn a triangle further than this cosine from the surface that it stands for."""
SPECK_MM2 = 1e-4
"""A smaller triangle is too thin to have a direction."""


@dataclass(frozen=True, eq=False)
class _Collapses:
    """For each edge: its `ends` (e, 2), and the `place`, `quadric` and `cost` of the vertex that would replace them.

    `pairs` (p, 2) are the wedges that would merge, each along the edge `of_pair`.
    """

    ends: Array
    place: Array
    quadric: Array
    cost: Array
    pairs: Array
    of_pair: Array


class Decimation:
    """A surface on its way to fewer triangles. Errors count by each triangle's `importance`.

    Triangles of different `parts` are parted by a seam. `kept` has the first index of each triangle that is left.
    """

    def __init__(self, surface: Surface, parts: Array, importance: Array) -> None:
        self.vertices, self.triangles = surface.vertices.astype(float), surface.triangles.astype(np.int64)
        self.kept = np.arange(len(self.triangles))
        self._wedges = _wedges(surface, parts)
        corners, count = surface.corners, self._wedges.max() + 1
        facing = area_vectors(corners)
        area, uv_area = np.linalg.norm(facing, axis=1), signed_areas(surface.uv)
        weight = importance * area + 1e-12
        self._hand = np.sign(uv_area)
        self._facing = sum_by(self._wedges, facing[:, None].repeat(3, axis=1), count)

        maps = uv_maps(surface)
        firmness = SLIDE_WEIGHT * weight * np.minimum(area / (np.abs(uv_area) + 1e-15), 1e6) + 1e-12
        self._firmness = np.bincount(self._wedges.ravel(), firmness.repeat(3), count)
        self._maps = sum_by(self._wedges, (firmness[:, None, None] * maps)[:, None].repeat(3, axis=1), count)
        self._maps /= self._firmness[:, None, None]

        sides = np.roll(corners, -1, axis=1) - corners
        across = _planes(unit(np.cross(sides, facing[:, None])), corners)
        seam = SEAM_WEIGHT_MM * importance[:, None] * np.linalg.norm(sides, axis=2) * _is_seam(self._wedges)
        on_seams = _squared(across[:, :, None], seam)
        anchors = _planes(np.broadcast_to(np.eye(3), (len(corners), 3, 3, 3)), corners[:, :, None])
        quadrics = on_seams + np.roll(on_seams, 1, axis=1) + _squared(anchors, ANCHOR_WEIGHT * weight[:, None])
        quadrics += _squared(_planes(unit(facing), corners[:, 0])[:, None], weight)[:, None]
        quadrics += _squared(maps[:, None] - self._maps[self._wedges], firmness[:, None])
        self._quadrics = sum_by(self.triangles, quadrics, len(self.vertices))

    @property
    def surface(self) -> Surface:
        """The surface as it is now. Its vertices keep their indices, and so many are not in use."""
        return Surface(
            self.vertices.copy(), self.triangles, _mapped(self._maps[self._wedges], self.vertices[self.triangles])
        )

    def reduce_to(self, count: int) -> None:
        """Collapse edges until at most this many triangles are left."""
        share = ROUND_SHARE
        while (excess := len(self.triangles) - count) > 0:
            edges = self._collapses()
            cheapest = np.argsort(edges.cost)[: int(share * len(edges.cost)) + 1]
            chosen = self._chosen(edges, cheapest, (excess + 1) // 2, may_fold=share > 2)
            share = ROUND_SHARE if len(chosen) >= min(excess // 2, len(cheapest) // 50) and len(chosen) else 2 * share
            self._collapse(edges, chosen)

    def _collapses(self) -> _Collapses:
        pairs, first = np.unique(_side_keys(self._wedges), return_index=True)
        ends, of_pair = np.unique(_side_keys(self.triangles).ravel()[first], return_inverse=True)
        pairs, ends = (np.stack(np.divmod(keys, 1 << 32), axis=1) for keys in (pairs, ends))
        slide = _squared(self._maps[pairs[:, 0]] - self._maps[pairs[:, 1]], 1 / (1 / self._firmness[pairs]).sum(axis=1))
        quadric = self._quadrics[ends[:, 0]] + self._quadrics[ends[:, 1]] + sum_by(of_pair, slide, len(ends))
        place = -np.linalg.solve(quadric[:, :3, :3], quadric[:, :3, 3:])[..., 0]
        return _Collapses(ends, place, quadric, quadric[:, 3, 3] + dot(quadric[:, 3, :3], place), pairs, of_pair)

    def _chosen(self, edges: _Collapses, waiting: Array, most: int, may_fold: bool) -> Array:
        """Return edges that share no vertex, and whose collapse folds no triangle. Earlier ones are preferred."""
        chosen = waiting[:0]
        while len(waiting) and len(chosen) < most:
            ends, rank = edges.ends[waiting], np.arange(len(waiting))
            first = np.full(len(self.vertices), len(waiting))
            first[ends[::-1].ravel()] = rank[::-1].repeat(2)
            wins = (first[ends] == rank[:, None]).all(axis=1)
            new, waiting = waiting[wins][: most - len(chosen)], waiting[~wins]
            while not may_fold and (folding := self._folding(edges, chosen, new)).any():
                new = new[~folding]
            chosen = np.r_[chosen, new]
            waiting = waiting[~self._touched(edges.ends[chosen])[edges.ends[waiting]].any(axis=1)]
        return chosen

    def _folding(self, edges: _Collapses, chosen: Array, new: Array) -> Array:
        """Return which of the `new` collapses would fold a triangle, in space or in the atlas."""
        vertices, renamed, maps, _ = self._after(edges, np.r_[chosen, new])
        near = self._touched(edges.ends[new])[self.triangles].any(axis=1)
        near &= _is_whole(renamed[self.triangles])
        triangles, wedges = self.triangles[near], self._wedges[near]
        facing, hand = unit(unit(self._facing[wedges]).sum(axis=1)), self._hand[self.kept[near]]
        before, after = self.vertices[triangles], vertices[renamed[triangles]]
        was, now = area_vectors(before), area_vectors(after)
        turns = dot(unit(now), facing) < np.minimum(dot(unit(was), facing) - 1e-6, LEAST_FACING)
        uv_was, uv_now = (hand * signed_areas(_mapped(m[wedges], p)) for m, p in ((self._maps, before), (maps, after)))
        folds = (turns | (uv_now < np.minimum(uv_was, 0))) & (dot(now, now) > SPECK_MM2**2)
        return self._touched(triangles[folds])[edges.ends[new]].any(axis=1)

    def _touched(self, vertices: Array) -> Array:
        mask = np.zeros(len(self.vertices), bool)
        mask[vertices] = True
        return mask

    def _after(self, edges: _Collapses, chosen: Array) -> tuple[Array, Array, Array, Array]:
        """Return the vertices, each vertex's new index, and each wedge's map and new index."""
        vertices, renamed = self.vertices.copy(), np.arange(len(self.vertices))
        stays, goes = edges.ends[chosen].T
        vertices[stays], renamed[goes] = edges.place[chosen], stays
        members, pairs = np.unique(edges.pairs[np.isin(edges.of_pair, chosen)], return_inverse=True)
        group = components(pairs.reshape(-1, 2), len(members))
        maps, merged, firmness = self._maps.copy(), np.arange(len(self._maps)), self._firmness[members]
        if len(members):
            sums = sum_by(group, firmness[:, None, None] * maps[members], group.max() + 1)
            maps[members] = (sums / np.bincount(group, firmness)[:, None, None])[group]
            merged[members] = members[np.unique(group, return_index=True)[1]][group]
        return vertices, renamed, maps, merged

    def _collapse(self, edges: _Collapses, chosen: Array) -> None:
        self.vertices, renamed, maps, merged = self._after(edges, chosen)
        self._quadrics[edges.ends[chosen, 0]] = edges.quadric[chosen]
        triangles = renamed[self.triangles]
        left = np.flatnonzero(_is_whole(triangles))
        left = left[~_back_to_back(triangles[left])]
        self.triangles, self.kept = triangles[left], self.kept[left]
        used, wedges = np.unique(merged[self._wedges[left]], return_inverse=True)
        self._wedges, self._maps = wedges.reshape(-1, 3), maps[used]
        self._firmness = np.bincount(merged, self._firmness, len(merged))[used]
        self._facing = sum_by(merged, self._facing, len(merged))[used]


def uv_maps(surface: Surface) -> Array:
    """Return each triangle's affine map (m, 2, 4) from a position to its UV."""
    corners, uv = surface.corners, surface.uv
    facing = area_vectors(corners)
    opposite = np.roll(corners, 1, axis=1) - np.roll(corners, -1, axis=1)
    gradients = np.cross(facing[:, None], opposite) / (2 * dot(facing, facing) + 1e-24)[:, None, None]
    linear = (uv - uv[:, :1]).transpose(0, 2, 1) @ gradients
    return np.dstack([linear, uv[:, 0] - dot(linear, corners[:, :1])])


def _mapped(maps: Array, points: Array) -> Array:
    return dot(maps[..., :3], points[..., None, :]) + maps[..., 3]


def _planes(normals: Array, points: Array) -> Array:
    return np.concatenate([normals, -dot(normals, points)[..., None]], axis=-1)


def _squared(rows: Array, weights: Array) -> Array:
    """Return the quadrics (..., 4, 4) that sum the squares of affine functions (..., k, 4)."""
    return np.einsum("...ki,...kj->...ij", rows * weights[..., None, None], rows)


def _side_keys(triangles: Array) -> Array:
    """Return a number (m, 3) for the side that leaves each corner, which is the same in either direction."""
    following = np.roll(triangles, -1, axis=1)
    return np.minimum(triangles, following).astype(np.int64) << 32 | np.maximum(triangles, following)


def _is_seam(wedges: Array) -> Array:
    _, which, counts = np.unique(_side_keys(wedges), return_inverse=True, return_counts=True)
    return (counts[which] == 1).reshape(-1, 3)


def _is_whole(triangles: Array) -> Array:
    return (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)


def _back_to_back(triangles: Array) -> Array:
    """Return which triangles have the same vertices as one other that faces the other way."""
    ordered = np.sort(triangles, axis=1)
    _, which = np.unique(ordered[:, 0] << 42 | ordered[:, 1] << 21 | ordered[:, 2], return_inverse=True)
    winding = np.sign(triangles - np.roll(triangles, 1, axis=1)).sum(axis=1)
    return np.bincount(which.ravel(), winding)[which.ravel()] == 0


def _wedges(surface: Surface, parts: Array) -> Array:
    """Number the corners (m, 3) so that those of one vertex, part and UV agree."""
    vertex, part, uv = surface.triangles.ravel(), parts.repeat(3), surface.uv.reshape(-1, 2)
    order = np.lexsort((uv @ [1, np.pi], part, vertex))
    is_new = np.diff(vertex[order]).astype(bool) | np.diff(part[order]).astype(bool)
    is_new |= np.abs(np.diff(uv[order], axis=0)).max(axis=1) > SAME_UV
    return np.r_[0, np.cumsum(is_new)][np.argsort(order)].reshape(-1, 3)
