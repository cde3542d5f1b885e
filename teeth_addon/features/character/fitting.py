"""Fitting our gums, roots and lining into a character's head, by one shape key that Detach removes."""

import bpy
import numpy as np
from scipy.spatial import KDTree

from ....core.bridge.scene import Array, smoothstep, unit
from ...blender.arrays import read_array, world_points, write_array
from ...blender.types import MeshObject
from ...scene.anchors import KEY_ROTATIONS
from ...scene.character.binding import FIT, all_meshes
from ...state import parts
from ...state.mouth import Collection
from .cuts import crown_of
from .poses import ARCH_MM, Face, posed
from .skin import protrusion, spine_of

TRIED = ("Open 24°", "Smile", "Laugh", "Closed")
"""These poses draw the skin furthest in."""
UNDER_SKIN_MM, MOST_MM = 1.5, 12.0
"""Our tissue is drawn in until it is this far under the skin, but by no more than this."""
SPREAD_MM = 9.0
"""A point that is moved takes those within this distance along, so that the surface stays smooth."""
FROM_CROWNS_MM = (1.0, 5.0)
"""Nothing moves within the first distance of a crown, so that the gum line stays the person's own."""
UNSEEN_MM = 0.1


def fit_under_skin(mouth: Collection, face: Face) -> None:
    """Draw in whatever of ours, other than crowns, would come through the skin with the jaw open or in a smile."""
    meshes = [part for part in all_meshes(mouth) if len(_points(part)) == len(part.data.vertices)]
    mouth.cuspid_delivery.attached.fitting = ""
    if not (meshes and face.outer.any()):
        return
    beyond = []
    for pose in (pose for pose in TRIED if pose in face.poses):
        with posed(mouth, face, pose) as skin:
            points = face.arch.local(np.vstack([_points(part) for part in meshes]))
            beyond.append(protrusion(points, skin, is_level=False) * ARCH_MM)
            graph = bpy.context.evaluated_depsgraph_get()
            crowns = [crown_of(tooth.evaluated_get(graph)) for tooth in parts.find_all(mouth, parts.TOOTH).values()]
    if not (np.max(beyond) > -UNDER_SKIN_MM and crowns):
        return
    near_mm = KDTree(face.arch.local(np.vstack(crowns)) * ARCH_MM).query(points * ARCH_MM, eps=0.1)[0]
    freedom = smoothstep(near_mm, *FROM_CROWNS_MM)
    lacking_mm = (np.max(beyond, axis=0) + UNDER_SKIN_MM).clip(0, MOST_MM) * (freedom > 0.5)
    inward_mm = _spread(points * ARCH_MM, lacking_mm) * freedom
    steps = unit(spine_of(points, is_level=False) - points) * inward_mm[:, None] / ARCH_MM
    ends = np.cumsum([len(part.data.vertices) for part in meshes])[:-1]
    for part, own in zip(meshes, np.split(steps, ends), strict=True):
        if np.abs(own).max() * ARCH_MM > UNSEEN_MM:
            _add_key(part, own @ face.arch.axes.T * face.arch.width)
    if inward_mm.max() > UNSEEN_MM:
        mouth.cuspid_delivery.attached.fitting = f"Tissue is drawn under its skin by up to {inward_mm.max():.1f} mm."


def _points(part: MeshObject) -> Array:
    return world_points(part.evaluated_get(bpy.context.evaluated_depsgraph_get()))[: len(part.data.vertices)]


def _spread(points_mm: Array, amounts: Array) -> Array:
    """Return a smooth field over the points that is about as large as these amounts, or larger."""
    order = np.argsort(-amounts)[: np.count_nonzero(amounts)]
    peaks = order[np.unique(points_mm[order] // (SPREAD_MM / 6), axis=0, return_index=True)[1]]
    spread = np.zeros(len(points_mm))
    if len(peaks):
        pairs = KDTree(points_mm).sparse_distance_matrix(KDTree(points_mm[peaks]), SPREAD_MM, output_type="ndarray")
        np.maximum.at(spread, pairs["i"], amounts[peaks][pairs["j"]] * smoothstep(pairs["v"], SPREAD_MM, SPREAD_MM / 6))
    return spread


def _add_key(part: MeshObject, steps: Array) -> None:
    """Add the key, from steps in the world. As one of our own keys, it does not count as an edit to the shape."""
    basis = part.data.shape_keys.reference_key if part.data.shape_keys else part.shape_key_add(name="Basis")
    key = part.shape_key_add(name=FIT, from_mix=False)
    write_array(
        key.data, "co", read_array(basis.data, "co") + steps @ np.array(part.matrix_world.inverted_safe())[:3, :3].T
    )
    key.value = 1
    rotations = {name: list(rotation) for name, rotation in part.data.get(KEY_ROTATIONS, {}).items()}
    part.data[KEY_ROTATIONS] = rotations | {FIT: np.eye(3).ravel().tolist()}
    part.data.update()
