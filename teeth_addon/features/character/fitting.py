"""Fitting our gums, roots, tongue and lining into a character's head, by one shape key that Detach removes.

The palate and the throat are drawn into a mouth bag that would hide them. The lining's edge is pushed out into one that
would leave it showing. Then all is drawn under the outer skin. Crowns and the gum line never move.
"""

from dataclasses import dataclass

import bpy
import numpy as np
from scipy.spatial import KDTree

from ....core.bridge.scene import Array, Caster, smoothstep, unit
from ...blender.arrays import read_array, shape_keys, triangles_of, world_points, write_array
from ...blender.borrowed import borrowed
from ...blender.types import MeshObject
from ...scene.anchors import KEY_ROTATIONS
from ...scene.character.binding import FIT, all_meshes
from ...state import parts
from ...state.mouth import Collection
from .arch import radii_of
from .cuts import crown_of
from .poses import ARCH_MM, Face, posed
from .skin import protrusion, spine_of
from .surface import caster_of

TRIED = ("Closed", "Open 24°", "Smile", "Laugh")
"""These poses draw the skin furthest in."""
UNDER_SKIN_MM, PAST_BAG_MM = 1.5, 1.5
"""Our tissue is moved until it is this far under the skin, and this far to the right side of the bag."""
MOST_MM = 12.0
"""Nothing moves further than this, beyond which it would be misshapen."""
SPREAD_MM = 10.0
"""A point that is moved takes those within this distance along, so that the surface stays smooth."""
FROM_CROWNS_MM = (1.0, 5.0)
"""Nothing moves within the first distance of a crown, and all is free to beyond the second."""
FROM_GUMS_MM = (0.6, 4.0)
"""The same for the lining when it moves alone, so that it stays sewn to the gums."""
INSIDE_ARCH, BEHIND_ARCH = 0.62, 0.95
"""The palate and the floor are within this radius of the arch, and the throat is this many of its widths back."""
UNSEEN_MM = 0.1


@dataclass(frozen=True, eq=False)
class Tissue:
    """Our meshes as one set of points, with the jaw closed and in the arch's frame.

    `walls` are the triangles of the gums and the lining, and `freedom` is how far each point may be moved, up to 1.
    """

    meshes: list[MeshObject]
    points: Array
    is_lining: Array
    is_gum: Array
    walls: Array
    freedom: Array


def fit_tissue(mouth: Collection, face: Face) -> None:
    state, meshes = mouth.cuspid_delivery.attached, all_meshes(mouth)
    state.fitting = ""
    if not (face.outer.any() and parts.find_all(mouth, parts.TOOTH)):
        return
    reshaping = [each for part in meshes for each in part.modifiers if each.type != "ARMATURE" and each.show_viewport]
    with borrowed((modifier, "show_viewport", False) for modifier in reshaping):
        with posed(mouth, face, "Closed"):
            tissue = _read_tissue(mouth, face, meshes)
        total = np.zeros_like(tissue.points)
        for stage in (_fit_to_bag, _fit_under_skin):
            wanted = total + stage(mouth, face, tissue)
            wanted = wanted / np.maximum(np.linalg.norm(wanted, axis=1, keepdims=True) * ARCH_MM / MOST_MM, 1)
            _move(tissue, face, wanted - total)
            total = wanted
    if (most_mm := np.linalg.norm(total, axis=1).max() * ARCH_MM) > UNSEEN_MM:
        state.fitting = f"Gums and lining are fitted to it by up to {most_mm:.1f} mm."


def _read_tissue(mouth: Collection, face: Face, meshes: list[MeshObject]) -> Tissue:
    points, graph = _points(face, meshes), bpy.context.evaluated_depsgraph_get()
    crowns = [crown_of(tooth.evaluated_get(graph)) for tooth in parts.find_all(mouth, parts.TOOTH).values()]
    freedom = smoothstep(_distances_mm(face.arch.local(np.vstack(crowns)), points), *FROM_CROWNS_MM)
    lining, gums = parts.find(mouth, parts.SOFT, "lining"), list(parts.find_all(mouth, parts.GUM).values())
    counts = [len(part.data.vertices) for part in meshes]
    walls = [np.empty((0, 3), int)]
    for part, start in zip(meshes, np.cumsum([0, *counts]), strict=False):
        if part == lining or part in gums:
            walls.append(triangles_of(part.data) + start)
    is_lining, is_gum = (np.repeat([part in chosen for part in meshes], counts) for chosen in ([lining], gums))
    return Tissue(meshes, points, is_lining, is_gum, np.vstack(walls), freedom)


def _fit_to_bag(mouth: Collection, face: Face, tissue: Tissue) -> Array:
    """Return the steps that bring the palate, floor and throat inside the bag, and the lining's edge outside."""
    rest, edge = tissue.points, _open_edge(tissue.walls, len(tissue.points)) & tissue.is_lining
    is_deep = (radii_of(rest) < INSIDE_ARCH) | (rest[:, 1] > BEHIND_ARCH)
    is_deep &= (tissue.is_lining | tissue.is_gum) & (tissue.freedom > 0.5)
    outside, short = np.zeros((2, len(rest)))
    for pose in TRIED[:2]:
        with posed(mouth, face, pose) as flesh:
            points = _points(face, tissue.meshes)
        bag, origins = caster_of(flesh[~face.outer]), spine_of(points, is_level=False)
        rays = points - origins
        lengths = np.linalg.norm(rays, axis=1)
        shows = is_deep.copy()
        shows[is_deep] = caster_of(points[tissue.walls]).cast(origins[is_deep], rays[is_deep]).distance > 0.98
        outside[shows] = np.maximum(outside[shows], -_gap_to(bag, points[shows], unit(rays[shows]), lengths[shows]))
        gaps = _gap_to(bag, points[edge], unit(rays[edge]), lengths[edge]) + 2 * PAST_BAG_MM
        short[edge] = np.maximum(short[edge], np.where(gaps < MOST_MM, gaps, 0))
    outward_mm = np.zeros(len(rest))
    if short.any() and tissue.is_gum.any():
        own = rest[tissue.is_lining]
        loose = smoothstep(_distances_mm(rest[tissue.is_gum], own), *FROM_GUMS_MM)
        outward_mm[tissue.is_lining] = _spread(own, short[tissue.is_lining]) * loose
    return _inward(rest, _spread(rest, outside) * tissue.freedom - outward_mm)


def _gap_to(bag: Caster, points: Array, outward: Array, lengths: Array) -> Array:
    """Return how many mm points could go outward and still be well inside the bag. It is negative outside the bag."""
    ahead, behind = bag.cast(points, outward).distance, bag.cast(points, -outward).distance
    is_outside = (behind < lengths) & (behind < ahead) & (ahead * ARCH_MM > MOST_MM)
    return np.where(is_outside, -behind, ahead) * ARCH_MM - PAST_BAG_MM


def _fit_under_skin(mouth: Collection, face: Face, tissue: Tissue) -> Array:
    """Return the steps that keep all under the outer skin, with the jaw open and in a smile."""
    free, lacking_mm = tissue.freedom > 0.5, np.zeros(len(tissue.points))
    for pose in (pose for pose in TRIED if pose in face.poses):
        with posed(mouth, face, pose) as flesh:
            beyond = protrusion(_points(face, tissue.meshes)[free], flesh[face.outer], is_level=False)
        lacking_mm[free] = np.maximum(lacking_mm[free], beyond * ARCH_MM + UNDER_SKIN_MM)
    return _inward(tissue.points, _spread(tissue.points, lacking_mm) * tissue.freedom)


def _points(face: Face, meshes: list[MeshObject]) -> Array:
    graph = bpy.context.evaluated_depsgraph_get()
    return face.arch.local(np.vstack([world_points(part.evaluated_get(graph)) for part in meshes]))


def _distances_mm(targets: Array, points: Array) -> Array:
    """Return how far points are from the nearest target, or infinity where that is too far to matter."""
    return KDTree(targets).query(points, distance_upper_bound=FROM_CROWNS_MM[1] / ARCH_MM)[0] * ARCH_MM


def _open_edge(triangles: Array, count: int) -> Array:
    """Return a mask of the vertices of edges that have only one triangle."""
    ends = np.sort(np.c_[triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()]).astype(np.int64)
    _, first, uses = np.unique(ends @ [count, 1], return_index=True, return_counts=True)
    return np.bincount(ends[first[uses == 1]].ravel(), minlength=count) > 0


def _inward(points: Array, amounts_mm: Array) -> Array:
    return unit(spine_of(points, is_level=False) - points) * amounts_mm[:, None] / ARCH_MM


def _spread(points: Array, amounts_mm: Array) -> Array:
    """Return a smooth field over the points that is about as large as these amounts, or larger."""
    points_mm, amounts_mm = points * ARCH_MM, amounts_mm.clip(0, MOST_MM)
    order = np.argsort(-amounts_mm)[: np.count_nonzero(amounts_mm)]
    peaks = order[np.unique(points_mm[order] // (SPREAD_MM / 6), axis=0, return_index=True)[1]]
    spread = np.zeros(len(points))
    if len(peaks):
        pairs = KDTree(points_mm).sparse_distance_matrix(KDTree(points_mm[peaks]), SPREAD_MM, output_type="ndarray")
        faded = amounts_mm[peaks][pairs["j"]] * smoothstep(pairs["v"], SPREAD_MM, SPREAD_MM / 6)
        np.maximum.at(spread, pairs["i"], faded)
    return spread


def _move(tissue: Tissue, face: Face, steps: Array) -> None:
    ends = np.cumsum([len(part.data.vertices) for part in tissue.meshes])[:-1]
    for part, own in zip(tissue.meshes, np.split(steps, ends), strict=True):
        if np.abs(own).max(initial=0) * ARCH_MM > UNSEEN_MM:
            key, part_from_world = _fit_key(part), np.array(part.matrix_world.inverted_safe())[:3, :3]
            moved = read_array(key.data, "co") + own @ (part_from_world @ face.arch.axes).T * face.arch.width
            write_array(key.data, "co", moved)
            part.data.update()


def _fit_key(part: MeshObject) -> bpy.types.ShapeKey:
    """Return the key, adding it if need be. As one of our own keys, it does not count as an edit to the shape."""
    if FIT not in (key.name for key in shape_keys(part.data)):
        if not part.data.shape_keys:
            part.shape_key_add(name="Basis")
        part.shape_key_add(name=FIT, from_mix=False).value = 1
        rotations = {name: list(rotation) for name, rotation in part.data.get(KEY_ROTATIONS, {}).items()}
        part.data[KEY_ROTATIONS] = rotations | {FIT: np.eye(3).ravel().tolist()}
    return part.data.shape_keys.key_blocks[FIT]
