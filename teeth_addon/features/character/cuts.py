"""Where teeth cut a character's lips, over the range of its jaw."""

from dataclasses import dataclass
from math import radians

import bpy
import numpy as np

from ....core.bridge import row_of
from ....core.bridge.scene import CROWN_QUADS, VERTEX_COUNT, Array, edges_of
from ....core.errors import InputError
from ...blender.arrays import read_array, triangles_of, world_points
from ...blender.borrowed import assign, borrowed
from ...blender.types import MeshObject
from ...scene.character.binding import bound_character
from ...scene.character.jaw import pose_of
from ...scene.character.survey import Character
from ...scene.rig import release_jaw
from ...state import parts
from ...state.mouth import Collection
from . import seat

POSES = {
    "Closed": (0, 0, 0),
    "Open 8°": (radians(8), 0, 0),
    "Open 16°": (radians(16), 0, 0),
    "Open 24°": (radians(24), 0, 0),
    "Left": (radians(4), 0, 8),
    "Right": (radians(4), 0, -8),
    "Forward": (radians(3), 9, 0),
}
"""Each pose is radians open, mm forward and mm to the left. Teeth must part a little before they can slide."""
CROWN_EDGES = edges_of(CROWN_QUADS)


@dataclass(frozen=True)
class Cut:
    """The teeth that pass through the skin in one of POSES, and a place in the world where the worst of them does."""

    pose: str
    teeth: list[int]
    place: tuple[float, ...]


def check(mouth: Collection) -> None:
    """Find where teeth cut the lips, and keep that with the mouth."""
    state, character = mouth.cuspid_delivery.attached, bound_character(mouth)
    release_jaw(mouth)
    has_skin = len(skin_of(character)) > 0
    found = _find_cuts(mouth, character) if has_skin else []
    state.cuts.clear()
    for cut in found or ():
        assign(state.cuts.add(), name=cut.pose, teeth=", ".join(map(str, cut.teeth)), place=cut.place)
    if found is None:
        state.verdict = "Lips not checked: a constraint or driver holds the jaw."
    elif not has_skin:
        state.verdict = "Lips not checked: the character has no mesh."
    else:
        state.verdict = "Teeth cut the lips:" if found else "No tooth cuts the lips, over the jaw's range."
    bpy.context.view_layer.update()


def pose_character(mouth: Collection, pose: str) -> None:
    """Leave the character's jaw in one of the poses that the check tries."""
    if pose not in POSES:
        raise InputError("is no pose of the check", f"choose among {', '.join(POSES)}", pose)
    for owner, name, value in pose_of(mouth, bound_character(mouth), np.array(POSES[pose])):
        setattr(owner, name, value)


def skin_of(character: Character) -> Array:
    """Return the triangles (m, 3, 3) that the character shows now, in the world."""
    graph = bpy.context.evaluated_depsgraph_get()
    shown = [mesh for mesh in character.meshes if not (mesh.hide_render or "tongue" in mesh.name.lower())]
    evaluated = [mesh.evaluated_get(graph) for mesh in shown]
    return np.vstack([np.empty((0, 3, 3)), *(world_points(each)[triangles_of(each.data)] for each in evaluated)])


def _find_cuts(mouth: Collection, character: Character) -> list[Cut] | None:
    """Return the cuts in each pose, or None if the jaw does not move, as when a constraint or a driver holds it."""
    teeth = {int(fdi): tooth for fdi, tooth in parts.find_all(mouth, parts.TOOTH).items()}
    cuts, lower = [], []
    for name, movements in POSES.items():
        with borrowed(pose_of(mouth, character, np.array(movements))):
            skin, graph = skin_of(character), bpy.context.evaluated_depsgraph_get()
            edges = {fdi: _edges(tooth.evaluated_get(graph)) for fdi, tooth in teeth.items()}
        lower.append([each[0, 0] for fdi, each in edges.items() if row_of(fdi) == "lower"])
        if crossings := _crossings(edges, skin):
            worst = max(crossings.values(), key=len)
            cuts.append(Cut(name, sorted(crossings), tuple(worst.mean(axis=0))))
    return None if lower[0] and not np.ptp(lower, axis=0).any() else cuts


def _edges(tooth: MeshObject) -> Array:
    """Return the crown's edges (n, 2, 3) in the world, as roots lie in flesh; or all, if the topology was edited."""
    points = world_points(tooth)
    return points[CROWN_EDGES if len(points) == VERTEX_COUNT else read_array(tooth.data.edges, "vertices", 2, np.int32)]


def _crossings(edges: dict[int, Array], skin: Array) -> dict[int, Array]:
    """Return the points at which each tooth's edges (n, 2, 3) pass through the skin."""
    ends = np.vstack(list(edges.values())).reshape(-1, 3)
    low, high = ends.min(axis=0), ends.max(axis=0)
    near = skin[((skin.max(axis=1) >= low) & (skin.min(axis=1) <= high)).all(axis=1)] - low
    caster = seat.caster_of(near)
    found = {}
    for fdi, pairs in edges.items():
        steps = pairs[:, 1] - pairs[:, 0]
        share = caster.cast(pairs[:, 0] - low, steps).distance
        if (crossing := share <= 1).any():
            found[fdi] = pairs[crossing, 0] + share[crossing, None] * steps[crossing]
    return found
