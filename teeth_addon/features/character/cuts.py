"""Where teeth come through a character's lips or cheeks, over the range of its jaw and in its smile.

Teeth that only sink into the inside of a lip or into the mouth bag, as a character's own do, are not cuts.
"""

import bpy
import numpy as np

from ....core.bridge import row_of
from ....core.bridge.scene import IS_CROWN, Array
from ...blender.arrays import world_points
from ...blender.borrowed import assign
from ...blender.types import MeshObject
from ...state import parts
from ...state.mouth import Collection
from .arch import Arch
from .poses import ARCH_MM, Face, posed
from .skin import protrusion

DEPTH_MM, SHARE = 0.3, 0.02
"""A tooth cuts if this share of its crown is this far outside the skin. Less is an edge that rests on a lip."""


def keep_cuts(mouth: Collection, face: Face) -> None:
    """Find the teeth that cut in each pose, and a place where the worst does, and keep that with the mouth."""
    state = mouth.cuspid_delivery.attached
    teeth = {int(fdi): tooth for fdi, tooth in parts.find_all(mouth, parts.TOOTH).items()}
    state.cuts.clear()
    if not face.outer.any():
        state.verdict = "Lips not checked: the character has no mesh."
        return
    lower = []
    for pose in face.poses:
        with posed(mouth, face, pose) as flesh:
            graph = bpy.context.evaluated_depsgraph_get()
            crowns = {fdi: crown_of(tooth.evaluated_get(graph)) for fdi, tooth in teeth.items()}
        lower.append([each[0] for fdi, each in crowns.items() if row_of(fdi) == "lower"])
        if outside := cutting(crowns, flesh[face.outer], face.arch):
            numbers, worst = ", ".join(map(str, sorted(outside))), max(outside.values(), key=len)
            assign(state.cuts.add(), name=pose, teeth=numbers, place=tuple(worst.mean(axis=0)))
    if lower[0] and not np.ptp(lower, axis=0).any():
        state.cuts.clear()
        state.verdict = "Lips not checked: a constraint or driver holds the jaw."
    elif state.cuts:
        state.verdict = "Teeth cut the lips:"
    else:
        smiling = " or in a smile." if face.smile else ". No smile was found to try."
        state.verdict = f"No tooth cuts the lips, over the jaw's range{smiling}"


def crown_of(tooth: MeshObject) -> Array:
    """Return the crown's points in the world, as roots lie in flesh; or all, if the topology was edited."""
    points = world_points(tooth)
    return points[IS_CROWN] if len(points) == len(IS_CROWN) else points


def cutting(crowns: dict[int, Array], skin: Array, arch: Arch, depth_mm: float = DEPTH_MM) -> dict[int, Array]:
    """Return the points that are outside the skin, for each crown that cuts."""
    beyond = protrusion(arch.local(np.vstack(list(crowns.values()))), skin, is_level=True) > depth_mm / ARCH_MM
    masks = np.split(beyond, np.cumsum([len(points) for points in crowns.values()])[:-1])
    return {fdi: points[mask] for (fdi, points), mask in zip(crowns.items(), masks, strict=True) if mask.mean() > SHARE}
