"""Labelling a scan's vertices by a minimum cut between teeth and gum, drawn to creases and guided by templates."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, maximum_flow
from scipy.spatial import cKDTree

from ..geometry.arrays import Array, dot, smoothstep, unit
from .crown import Crown
from .locating import Location
from .surface import Patch, Surface, patch_of

REACH_MM = 9.5
"""No part of a crown is farther than this from its middle."""
CUT_COST = 3.0
"""The cost of a mm of border across a flat surface. A mm² that is clearly on the wrong side costs 1."""
CREASE_PER_MM = 0.35
"""The concavity at which that cost has fallen to a half."""
TOOTH_SIDE = 0.5
"""This share of a border's concavity is read on the tooth's side, which decides who gets the crease itself."""
OFF_TOOTH_MM = 0.55
"""A point this far outside a fitted tooth is as likely to be gum."""
GUM_LINE_MM = (0.5, 3.0)
"""A point this far below a fitted gum line is as likely to be gum, and the doubt reaches this far either way."""
ASKEW_COST, BARE_COST = 1.5, 1.5
"""The costs of calling a point tooth if it faces away from the template, and if the network saw no tooth there."""
SMOOTHING_MM = 0.35
PRECISION = 1000
"""The flow solver takes whole numbers."""


def around(surface: Surface, crown: Crown) -> Array:
    return np.array(surface.tree.query_ball_point(crown.middle, REACH_MM), int)


def border_costs(surface: Surface) -> sparse.csr_array:
    """Return the cost of a border across each edge, with the tooth at the row's vertex and gum at the column's."""
    edges = surface.edges
    count = len(surface.vertices)
    chords = surface.vertices[edges.col] - surface.vertices[edges.row]
    lengths = np.maximum(np.linalg.norm(chords, axis=1), 1e-3)
    blur = sparse.csr_array((edges.data * np.exp(-0.5 * (lengths / SMOOTHING_MM) ** 2), edges.coords), (count, count))
    normals = unit(surface.normals * 2 * surface.areas[:, None] + blur @ surface.normals)
    rise = 2 * dot(normals[edges.row], chords) / np.maximum(lengths, 2 * SMOOTHING_MM) ** 2
    hollow = np.zeros(count)
    np.maximum.at(hollow, edges.row, rise)
    concavity = TOOTH_SIDE * hollow[edges.row] + (1 - TOOTH_SIDE) * hollow[edges.col]
    across_mm = np.minimum(2 * edges.data / (3 * lengths), 1.5)
    costs = CUT_COST * across_mm * (0.03 + 1 / (1 + (concavity / CREASE_PER_MM) ** 2))
    return sparse.csr_array((costs, edges.coords), (count, count))


def bareness(surface: Surface, location: Location) -> Array:
    """Return, per vertex from 0 to 1, how surely the network could see it and found no tooth near it."""
    away_mm = cKDTree(np.vstack(list(location.tops.values()))).query(surface.vertices, distance_upper_bound=2)[0]
    return smoothstep(away_mm, 0.9, 1.8) * smoothstep(surface.normals @ location.biting, 0.4, 0.7)


def segment(surface: Surface, borders: sparse.csr_array, bare: Array, crowns: Sequence[Crown]) -> Array:
    """Return an FDI number per vertex, and 0 for gum. `bare` says how surely the network saw gum at each."""
    count = len(surface.vertices)
    labels = np.zeros(count, np.uint8)
    away = np.full(count, np.inf)
    tooth_odds = np.full(count, -3.0)
    for crown in crowns:
        some = around(surface, crown)
        near = crown.nearest(patch_of(surface, some))
        distance = np.linalg.norm(surface.vertices[some] - crown.vertices[near.vertex], axis=1)
        outside = np.where(distance > 1.5, distance * np.sign(near.outside_mm), near.outside_mm)
        above = (GUM_LINE_MM[0] - crown.below_gum_mm[near.vertex]) / GUM_LINE_MM[1]
        # High on a crown, a bracket or a pit that the template lacks is still tooth.
        slack = OFF_TOOTH_MM * (1 + 3 * smoothstep(above, 0.7, 1.7))
        odds = np.minimum(above, 1 - np.abs(outside) / slack) - ASKEW_COST * smoothstep(near.facing, 0.7, -0.3)
        tooth_odds[some] = np.maximum(tooth_odds[some], odds)
        own = np.abs(outside) + 0.3 * distance + 0.4 * (1 - near.facing)
        labels[some[own < away[some]]] = crown.fdi
        away[some] = np.minimum(away[some], own)
    doubted = np.flatnonzero(tooth_odds > -3)
    is_tooth = np.zeros(count, bool)
    is_tooth[doubted] = _cut(borders[doubted][:, doubted], ((tooth_odds - BARE_COST * bare) * surface.areas)[doubted])
    return np.where(is_tooth, labels, 0)


def _cut(borders: sparse.csr_array, gains: Array) -> Array:
    """Return the set of vertices whose gains most outweigh the cost of its border."""
    count = len(gains)
    source, sink = np.maximum(gains, 0)[None], np.maximum(-gains, 0)[:, None]
    graph = sparse.block_array(
        [[borders, np.zeros((count, 1)), sink], [source, None, None], [None, None, np.zeros((1, 1))]]
    )
    capacity = sparse.csr_array(graph * PRECISION).ceil().astype(np.int32)
    capacity.indices, capacity.indptr = capacity.indices.astype(np.int32), capacity.indptr.astype(np.int32)
    spare = (capacity - maximum_flow(capacity, count, count + 1).flow) > 0
    return np.isin(np.arange(count), breadth_first_order(spare, count, return_predecessors=False))


def margin_of(surface: Surface, labels: Array, fdi: int) -> Patch:
    """Return a tooth's gum line as the middles of its edges to gum. Each area is the square of a length of line."""
    edges = surface.edges
    crossing = (labels[edges.row] == fdi) & (labels[edges.col] == 0)
    tooth, gum = edges.row[crossing], edges.col[crossing]
    return Patch(
        (surface.vertices[tooth] + surface.vertices[gum]) / 2, surface.normals[tooth], surface.areas[tooth] / 4
    )
