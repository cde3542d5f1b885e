"""Finding a character's jaw by what it moves: the bones that carry each row, and the shape keys that part them."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from ....core.bridge.scene import Array
from ...blender.arrays import read_array, shape_keys
from ...scene.character.survey import Character, carriers
from .arch import Arch
from .surface import Surface

STILL = 0.008
"""A point that moves less than this many of the arch's widths, half a millimetre, is at rest."""
OPENS = 0.06
"""A key that opens the jaw moves the lower row by at least this many of the arch's widths."""
NOSE, CORNER, CHIN = np.array([[0, -0.15, 0.45], [0.42, 0.02, 0], [0, -0.1, -0.5]])
"""The skin nearest to these places, in the arch's widths from its front, goes with the skull, a smile and the jaw."""
SMILES = 0.03
"""A smile draws a corner at least about this many of the arch's widths both out and up."""
SMILE = re.compile("smile|grin|happy|joy", re.IGNORECASE)
"""Among the keys that do so, one of such a name is chosen first."""


class Motion:
    """What moves some of a surface's points: each one's strongest bone, and the `steps` that each shape key gives."""

    def __init__(self, character: Character, surface: Surface, chosen: Array, only: list[str] | None = None) -> None:
        self.indices = np.flatnonzero(chosen)
        self.points = surface.points[chosen]
        self.bones = np.full(len(self.indices), "", object)
        self.steps: dict[str, Array] = {}
        for mesh, span in surface.spans.items():
            own = (self.indices >= span.start) & (self.indices < span.stop)
            if not own.any():
                continue
            sources = surface.sources(mesh)[self.indices[own] - span.start]
            self.bones[own] = carriers(character, mesh, sources)
            keys = [key for key in shape_keys(mesh.data)[1:] if only is None or key.name in only]
            needed = {*keys, *(key.relative_key for key in keys)}
            shapes = {key.name: read_array(key.points, "co")[sources] for key in needed}
            for key in keys:
                if (step := shapes[key.name] - shapes[key.relative_key.name]).any():
                    steps = self.steps.setdefault(key.name, np.zeros_like(self.points))
                    steps[own] = step @ np.array(mesh.matrix_world)[:3, :3].T

    def among(self, mask: Array) -> Array:
        """Convert a mask of the surface's points to one of these."""
        return mask[self.indices]

    def main_bones(self) -> list[str]:
        """Return the bones that carry at least a fifth of the points."""
        return [name for name, count in Counter(self.bones).items() if name and 5 * count >= len(self.bones)]

    def commonest_bone(self, chosen: Array) -> str:
        return max(counts := Counter(self.bones[chosen]), key=counts.__getitem__, default="")


def find_jaw(character: Character, surface: Surface, arch: Arch) -> tuple[Character, Arch, Array]:
    """Return the character with its jaw's bones and opening key, the arch the way up that this shows it to be, and a
    mask of the triangles in the mouth that go with the jaw. If nothing parts the rows, the jaw is what moves the chin.
    """
    motion = Motion(character, surface, surface.vertices_of(arch.inside(surface)))
    on_rows = motion.among(surface.vertices_of(arch.on_rows(surface)))
    moves = np.zeros(len(on_rows), bool)
    upper = lower = name = ""
    if on_rows.any():
        if name := _opening_key(character, motion, on_rows, arch):
            lengths = np.linalg.norm(motion.steps[name], axis=1)
            moves = lengths > 0.2 * lengths[on_rows].max()
            arch = arch.flipped() if motion.steps[name][on_rows].sum(axis=0) @ arch.axes[:, 2] > 0 else arch
        heights = arch.local(motion.points)[:, 2]
        low, high = np.quantile(heights[on_rows], [0.3, 0.7])
        upper, lower = (motion.commonest_bone(on_rows & end) for end in (heights >= high, heights <= low))
    if upper and lower and upper != lower:
        if not name and lower in (bone.name for bone in character.root.data.bones[upper].parent_recursive):
            upper, lower, arch = lower, upper, arch.flipped()
        moves |= np.isin(motion.bones, _family(character, lower, upper))
    else:
        nose, chin = (Motion(character, surface, _skin_near(surface, arch, place)) for place in (NOSE, CHIN))
        upper = upper or nose.commonest_bone(nose.bones != "")
        if not name:
            lower, name = chin.commonest_bone(chin.bones != ""), _opening_key(character, chin, None, arch)
            lower = lower if not name and upper and _family(character, lower, upper)[1:] else ""
    if not character.lower:
        character = replace(character, upper=character.upper or upper, lower=lower if upper and lower != upper else "")
    going = np.zeros(len(surface.points), bool)
    going[motion.indices] = moves
    links = character.links | ({"jawOpen": name} if name and "jawOpen" not in character.links else {})
    return replace(character, links=links), arch, going[surface.triangles].sum(axis=1) >= 2


def smile_keys(character: Character, surface: Surface, arch: Arch) -> list[str]:
    """Return the key that best draws each corner of the mouth out and up, which may be one key for both."""
    found = set()
    for side in ([1, 1, 1], [-1, 1, 1]):
        corner = Motion(character, surface, _skin_near(surface, arch, CORNER * side))
        reaches = {}
        for name, steps in corner.steps.items():
            out, back, up = steps.mean(axis=0) @ arch.axes * side / arch.width
            if min(out, up) > SMILES / 2 and out + up > 2 * SMILES and back > -SMILES:
                reaches[name] = out + up + bool(SMILE.search(name))
        found.add(max(reaches, key=reaches.__getitem__, default=""))
    return sorted(found - {""})


def lower_row_keys(motion: Motion, upper: Array, lower: Array, width: float) -> list[str]:
    """Return the keys that move the lower row and leave the upper, as visemes do and a change of identity does not."""
    if not lower.any():
        return []

    def travel(steps: Array, row: Array) -> float:
        return float(np.median(np.linalg.norm(steps[row], axis=1))) / width if row.any() else 0.0

    return [name for name, step in motion.steps.items() if travel(step, lower) > STILL + 3 * travel(step, upper)]


def tongue_has_controls(motion: Motion, tongue: Array, rows: Array, width: float) -> bool:
    """Return whether a bone or a key moves the tongue and leaves the teeth."""
    if not tongue.any():
        return False
    reaches = (
        [np.linalg.norm(steps[each], axis=1).max() for each in (tongue, rows)] for steps in motion.steps.values()
    )
    has_key = any(own > OPENS * width + 3 * others for own, others in reaches)
    return has_key or bool(set(motion.bones[tongue]) - set(motion.bones[rows]))


def _opening_key(character: Character, motion: Motion, on_rows: Array | None, arch: Arch) -> str:
    """Return the key that parts the rows furthest, or without any `on_rows` the one that lowers these points most."""
    reaches = {}
    for name, steps in motion.steps.items():
        along = steps @ arch.axes[:, 2] / arch.width
        if on_rows is None:
            reaches[name] = -along.mean()
        else:
            still, moved = np.quantile(np.abs(along[on_rows]), [0.15, 0.85])
            reaches[name] = moved - 3 * still
    known = character.links.get("jawOpen", "")
    if known and on_rows is not None and known in motion.steps and motion.steps[known][on_rows].any():
        return known
    best = max(reaches, key=reaches.__getitem__, default="")
    return best if best and reaches[best] > OPENS else ""


def _family(character: Character, lower: str, upper: str) -> list[str]:
    """Return the bones that go with the lower one: all below the first of its ancestors that the upper lacks."""
    if not lower:
        return []
    bones = character.root.data.bones
    shared = {bones[upper], *bones[upper].parent_recursive}
    top = [bone for bone in (bones[lower], *bones[lower].parent_recursive) if bone not in shared][-1:]
    return [lower, *(bone.name for each in top for bone in (each, *each.children_recursive))]


def _skin_near(surface: Surface, arch: Arch, place: Array) -> Array:
    distances = np.linalg.norm(arch.local(surface.points) - place, axis=1)
    distances[surface.vertices_of(arch.inside(surface))] = np.inf
    return (distances <= distances.min(initial=np.inf) + 0.05) & np.isfinite(distances)
