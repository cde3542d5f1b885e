"""What a character is made of: its armature and bones, its meshes, its jaw shapes and its old teeth."""

import re
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import cast

import bpy
import numpy as np
from bpy.types import Object, ShapeKey
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ....core.bridge.scene import Array
from ....core.errors import InputError
from ...blender.arrays import read_array, shape_keys
from ...blender.borrowed import borrowed
from ...blender.types import MeshObject, RigObject
from ...state.mouth import Collection
from ..shapes import MOVEMENTS

TEETH_BONES = (("DEF-teeth.T", "DEF-teeth.B"), ("teeth.T", "teeth.B"), ("CC_Base_Teeth01", "CC_Base_Teeth02"))
"""The upper and lower teeth bones of Rigify's face, of its legacy face, and of Character Creator."""
JAW_CONTROLS = ("jaw_master", "CC_Base_JawRoot")
CORNER_BONES = ("DEF-lip.T.L.001", "DEF-lip.T.R.001")
"""These bones of Rigify end at the corners of the mouth."""

DENTAL = re.compile(r"teeth|tooth|(?<![a-z])gums?(?![a-z])|gingiva", re.IGNORECASE)
NOT_DENTAL = re.compile(r"head|body|face(?!it)|skin|tongue", re.IGNORECASE)
"""Both patterns are searched for in the names of objects, vertex groups and materials."""


@dataclass(frozen=True)
class Character:
    """The `upper` and `lower` bones carry the rows, and `control` moves the jaw. Each is "" if there is none.

    Without a lower bone, the jaw is the shape keys of `keyed`. Without an armature, `root` is the chosen object.
    """

    root: RigObject
    meshes: list[MeshObject]
    upper: str
    lower: str
    control: str
    keyed: MeshObject | None


def survey(mouth: Collection, chosen: Object, upper: str = "", lower: str = "") -> Character:
    """Find a character's parts from any of its objects, and from the bones that the artist has picked, if any."""
    own = set(mouth.all_objects)
    if chosen in own:
        raise InputError("is part of this mouth", "choose the character's armature or head", chosen.name)
    armature = armature_of(chosen, own)
    root = armature or cast(RigObject, chosen)
    family = {chosen, root, *root.children_recursive}
    if not armature and chosen.parent:
        family.update(chosen.parent.children_recursive)
    meshes = [
        each
        for each in cast(list[MeshObject], bpy.context.view_layer.objects)
        if each.type == "MESH" and each.data.polygons and each not in own
        if each in family or (armature and each.find_armature() == armature)
    ]
    bones = armature.data.bones.keys() if armature else []
    if unknown := [name for name in (upper, lower) if name and name not in bones]:
        raise InputError(f"has no bone {unknown[0]}", "pick the bones of the head and the jaw", root.name)
    named = next((pair for pair in TEETH_BONES if all(name in bones for name in pair)), ("", ""))
    upper, lower = upper or named[0], lower or named[1]
    keyed = None
    if not lower:
        candidates = [each for each in meshes if "jawOpen" in jaw_shapes(each)]
        keyed = max(
            candidates,
            key=lambda each: (each == chosen, not is_dental(each.name), max(each.dimensions[:])),
            default=None,
        )
        if keyed is None:
            remedy = "pick its head and jaw bones" if armature else "choose its armature, or a head that has one"
            raise InputError("has no teeth bones that Cuspid knows and no jawOpen shape key", remedy, root.name)
    elif not upper or upper == lower:
        raise InputError("needs two different bones", "pick the head's for the upper teeth and the jaw's", root.name)
    return Character(root, meshes, upper, lower, _control(armature, lower) if lower else "", keyed)


def armature_of(chosen: Object, ours: set[Object]) -> RigObject | None:
    """Return the object itself, or the armature that deforms it, carries it, or is its child as in an import."""
    family = (chosen, chosen.find_armature(), chosen.parent, *chosen.children_recursive)
    return next((cast(RigObject, e) for e in family if e and e.type == "ARMATURE" and e not in ours), None)


def jaw_shapes(mesh: MeshObject) -> dict[str, ShapeKey]:
    """Return a mesh's jaw keys by ARKit's names, however they are spelt or prefixed: Jaw_Open, blendShape1.jawOpen."""
    plain = {re.sub("[^a-z]", "", key.name.lower()): key for key in shape_keys(mesh.data)}
    found = {name: sorted((spelt for spelt in plain if spelt.endswith(name.lower())), key=len) for name in MOVEMENTS}
    return {name: plain[spellings[0]] for name, spellings in found.items() if spellings}


def at_rest(character: Character) -> AbstractContextManager[None]:
    """Unpose the character and shut its jaw, until the context ends."""
    shut = [(key, "mute", True) for mesh in character.meshes for key in jaw_shapes(mesh).values()]
    unposed = [(character.root.data, "pose_position", "REST")] if character.root.type == "ARMATURE" else []
    return borrowed([*shut, *unposed])


def is_dental(name: str) -> bool:
    return bool(DENTAL.search(name)) and not NOT_DENTAL.search(name)


def old_teeth(character: Character, chosen: MeshObject | None) -> dict[MeshObject, Array]:
    """Return a mask of the vertices that are teeth or gums, for each mesh that has any."""
    found = {mesh: _dental_vertices(mesh) for mesh in character.meshes}
    if chosen:
        if chosen.type != "MESH" or not chosen.data.polygons:
            raise InputError("has no faces", "choose the mesh of the old teeth", chosen.name)
        if chosen not in found or not found[chosen].any():
            found[chosen] = np.ones(len(chosen.data.vertices), bool)
    return {mesh: vertices for mesh, vertices in found.items() if vertices.any()}


def islands(data: bpy.types.Mesh) -> Array:
    """Return the number of each vertex's connected piece."""
    start, end = read_array(data.edges, "vertices", 2, np.int32).T
    links = sparse.coo_array((np.ones(len(start)), (start, end)), shape=(len(data.vertices),) * 2)
    return connected_components(links, directed=False)[1]


def _dental_vertices(mesh: MeshObject) -> Array:
    """Return a mask of whole pieces, because automatic weights also give the lips some weight from a teeth bone."""
    data = mesh.data
    if is_dental(mesh.name) or (mesh.parent_type == "BONE" and is_dental(mesh.parent_bone + mesh.name)):
        return np.ones(len(data.vertices), bool)
    share = np.zeros(len(data.vertices))
    groups = {group.index for group in mesh.vertex_groups if is_dental(group.name)}
    if groups and "tongue" not in mesh.name.lower():
        share += [sum(member.weight for member in each.groups if member.group in groups) for each in data.vertices]
    if slots := [i for i, slot in enumerate(mesh.material_slots) if is_dental(slot.name)]:
        faces = np.isin(read_array(data.polygons, "material_index", 1, np.int32).ravel(), slots)
        corners = faces.repeat(read_array(data.polygons, "loop_total", 1, np.int32).ravel())
        share[read_array(data.loops, "vertex_index", 1, np.int32).ravel()[corners]] = 1
    if not share.any():
        return share > 0
    piece = islands(data)
    return (np.bincount(piece, share) > np.bincount(piece) / 2)[piece]


def _control(armature: RigObject, lower: str) -> str:
    """Return the bone that an animator moves the jaw with: a known one, or else the lower bone's topmost jaw bone."""
    bones = armature.data.bones
    jaws = [bone.name for bone in bones[lower].parent_recursive[::-1] if "jaw" in bone.name.lower()]
    return next(name for name in (*JAW_CONTROLS, *jaws, lower) if name in bones)
