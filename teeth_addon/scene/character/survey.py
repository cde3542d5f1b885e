"""What a character is made of, and what its names tell: its armature and bones, its meshes and its jaw shapes."""

import re
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import cast

import bpy
import numpy as np
from bpy.types import Object, ShapeKey

from ....core.bridge.scene import Array, apply
from ....core.errors import InputError
from ...blender.arrays import shape_keys
from ...blender.borrowed import borrowed
from ...blender.types import MeshObject, RigObject
from ...state.mouth import Collection, all_mouths
from ..shapes import MOVEMENTS

TEETH_BONES = (("DEF-teeth.T", "DEF-teeth.B"), ("teeth.T", "teeth.B"), ("CC_Base_Teeth01", "CC_Base_Teeth02"))
"""The upper and lower teeth bones of Rigify's face, of its legacy face, and of Character Creator."""
JAW_CONTROLS = ("jaw_master", "CC_Base_JawRoot")
CORNER_BONES = ("DEF-lip.T.L.001", "DEF-lip.T.R.001")
"""These bones of Rigify end at the corners of the mouth."""
EXPRESSION = re.compile(r"smile|viseme|jaw.?open|tongue.?out|mouth.?(open|close|pucker|funnel)|fcl_", re.IGNORECASE)
"""A shape key of such a name is a passing expression, whatever its value is now, and no part of who this is."""


@dataclass(frozen=True)
class Character:
    """The `upper` and `lower` bones carry the rows. Each is "" if there is none.

    `links` gives the character's shape key for each of ours that is to follow one: ARKit's jaw shapes however they are
    spelt, and any other that moves its lower row. Without an armature, `root` is the chosen object.
    """

    root: RigObject
    meshes: list[MeshObject]
    upper: str
    lower: str
    links: dict[str, str]

    @property
    def keyed(self) -> MeshObject | None:
        """The largest mesh with the key that opens the jaw, unless a bone does that."""
        return None if self.lower else next(iter(self.meshes_with(self.links.get("jawOpen", ""))), None)

    @property
    def jaw_keys(self) -> list[tuple[str, ShapeKey]]:
        """Each mesh's keys for ARKit's jaw shapes, with ARKit's names."""
        return [(name, key) for name in MOVEMENTS for key in self.keys(self.links.get(name, ""))]

    @property
    def control(self) -> str:
        """The bone that an animator moves the jaw with: a known one, or the topmost that only the lower row is on."""
        if not self.lower:
            return ""
        bones = self.root.data.bones
        shared = {bones[self.upper], *bones[self.upper].parent_recursive}
        chain = [bone.name for bone in bones[self.lower].parent_recursive[::-1] if bone not in shared]
        jaws = [name for name in chain if "jaw" in name.lower()]
        return next(name for name in (*JAW_CONTROLS, *jaws, *chain, self.lower) if name in bones)

    def meshes_with(self, name: str) -> list[MeshObject]:
        """Return the meshes that have this shape key, the largest first."""
        having = (mesh for mesh in self.meshes if mesh.data.shape_keys and name in mesh.data.shape_keys.key_blocks)
        return sorted(having, key=lambda mesh: (mesh != self.root, -max(mesh.dimensions[:])))

    def keys(self, name: str) -> list[ShapeKey]:
        """Return the shape key of this name on each mesh that has it."""
        return [mesh.data.shape_keys.key_blocks[name] for mesh in self.meshes_with(name)]


def survey(mouth: Collection, chosen: Object, upper: str = "", lower: str = "") -> Character:
    """Find a character's parts from any of its objects, and from the bones that the artist has picked, if any."""
    if chosen in set(mouth.all_objects):
        raise InputError("is part of this mouth", "choose the character's armature or head", chosen.name)
    ours = {each for other in all_mouths() for each in other.all_objects}
    armature = armature_of(chosen, ours)
    root = armature or cast(RigObject, chosen)
    family = {chosen, root, *root.children_recursive}
    if not armature and chosen.parent:
        family.update(chosen.parent.children_recursive)
    objects = cast(list[MeshObject], bpy.context.view_layer.objects)
    others = [each for each in objects if each.type == "MESH" and each.data.polygons and each not in ours]
    meshes = [each for each in others if each in family or (armature and each.find_armature() == armature)]
    meshes += [each for each in others if each not in meshes and _is_loose_part(each, meshes)]
    bones = armature.data.bones.keys() if armature else []
    if unknown := [name for name in (upper, lower) if name and name not in bones]:
        raise InputError(f"has no bone {unknown[0]}", "pick the bones of the head and the jaw", root.name)
    named = next((pair for pair in TEETH_BONES if all(name in bones for name in pair)), ("", ""))
    upper, lower = upper or named[0], lower or named[1]
    if lower and (not upper or upper == lower):
        raise InputError("needs two different bones", "pick the head's for the upper teeth and the jaw's", root.name)
    return Character(root, meshes, upper, lower, named_keys(meshes, MOVEMENTS))


def armature_of(chosen: Object, ours: set[Object]) -> RigObject | None:
    """Return the object itself, or the armature that deforms it, carries it, or is its child as in an import."""
    family = (chosen, chosen.find_armature(), chosen.parent, *chosen.children_recursive)
    return next((cast(RigObject, e) for e in family if e and e.type == "ARMATURE" and e not in ours), None)


def named_keys(meshes: list[MeshObject], wanted: Iterable[str]) -> dict[str, str]:
    """Return the names of these of ARKit's keys, however they are spelt or prefixed: Jaw_Open, blendShape1.jawOpen."""
    plain = {re.sub("[^a-z]", "", key.name.lower()): key.name for mesh in meshes for key in shape_keys(mesh.data)}
    found = {name: sorted((spelt for spelt in plain if spelt.endswith(name.lower())), key=len) for name in wanted}
    return {name: plain[spellings[0]] for name, spellings in found.items() if spellings}


def expression_keys(character: Character) -> list[ShapeKey]:
    keys = (key for mesh in character.meshes for key in shape_keys(mesh.data)[1:])
    return [key for key in keys if key.name in character.links.values() or EXPRESSION.search(key.name)]


def at_rest(character: Character) -> AbstractContextManager[None]:
    """Unpose the character, shut its jaw and relax its lips, until the context ends."""
    shut = [(key, "mute", True) for key in expression_keys(character)]
    unposed = [(character.root.data, "pose_position", "REST")] if character.root.type == "ARMATURE" else []
    return borrowed([*shut, *unposed])


def carriers(character: Character, mesh: MeshObject, vertices: Iterable[int]) -> list[str]:
    """Return the bone that carries each of these vertices most, or "" where none does."""
    bones = set(character.root.data.bones.keys()) if character.root.type == "ARMATURE" else set()
    names = {group.index: group.name for group in mesh.vertex_groups if group.name in bones}
    parent = mesh.parent_bone if mesh.parent_type == "BONE" and mesh.parent_bone in bones else ""
    found = []
    for index in vertices:
        weights = {names[each.group]: each.weight for each in mesh.data.vertices[index].groups if each.group in names}
        found.append(max(weights, key=weights.__getitem__, default=parent))
    return found


def _is_loose_part(mesh: Object, meshes: list[MeshObject]) -> bool:
    """Return whether a mesh of no armature is within the bounds of one of these, as an import's teeth may be."""
    for head in [] if mesh.find_armature() else meshes:
        bounds: Array = np.array(head.bound_box)
        corners = apply(np.array(head.matrix_world.inverted_safe() @ mesh.matrix_world), np.array(mesh.bound_box))
        if (corners >= bounds.min(axis=0)).all() and (corners <= bounds.max(axis=0)).all():
            return True
    return False
