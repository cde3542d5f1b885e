"""What a character is made of: its armature and bones, its meshes, its jaw shapes and its old teeth."""

import re
from contextlib import AbstractContextManager
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Collection, Object, ShapeKey
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ...core.errors import InputError
from ...core.geometry.arrays import Array
from ..anchors import get, shape_keys
from ..borrowed import borrowed
from ..shapes import MOVEMENTS

TEETH_BONES = (("DEF-teeth.T", "DEF-teeth.B"), ("teeth.T", "teeth.B"), ("CC_Base_Teeth01", "CC_Base_Teeth02"))
"""Upper and lower: Rigify's face, its legacy face, and Character Creator."""
JAW_CONTROLS = ("jaw_master", "CC_Base_JawRoot")
CORNER_BONES = ("DEF-lip.T.L.001", "DEF-lip.T.R.001")
"""Rigify's end at the corners of the mouth."""

DENTAL = re.compile(r"teeth|tooth|(?<![a-z])gums?(?![a-z])|gingiva", re.IGNORECASE)
NOT_DENTAL = re.compile(r"head|body|face(?!it)|skin|tongue", re.IGNORECASE)
"""For the names of objects, vertex groups and materials."""


@dataclass(frozen=True)
class Character:
    """The `upper` and `lower` bones carry the rows, and `control` moves the jaw; each is "" if there is none.
    Without a lower bone, the jaw is the shape keys of `keyed`."""

    root: Object
    meshes: list[Object]
    upper: str
    lower: str
    control: str
    keyed: Object | None


def survey(mouth: Collection, chosen: Object, upper: str = "", lower: str = "") -> Character:
    """From any object of the character, and the bones that the artist has picked, if any."""
    own = set(mouth.all_objects)
    if chosen in own:
        raise InputError(f"{chosen.name}: is part of this mouth", "choose the character's armature or head")
    armature = armature_of(chosen, own)
    root = armature or chosen
    family = {chosen, root, *root.children_recursive}
    if not armature and chosen.parent:
        family.update(chosen.parent.children_recursive)
    meshes = [
        each
        for each in bpy.context.view_layer.objects
        if each.type == "MESH" and each.data.polygons and each not in own
        if each in family or (armature and each.find_armature() == armature)
    ]
    bones = armature.data.bones if armature else {}
    if unknown := [name for name in (upper, lower) if name and name not in bones]:
        raise InputError(f"{root.name}: has no bone {unknown[0]}", "pick the bones of the head and the jaw")
    named = next((pair for pair in TEETH_BONES if all(name in bones for name in pair)), ("", ""))
    upper, lower = upper or named[0], lower or named[1]
    keyed = None
    if not lower:
        candidates = [each for each in meshes if "jawOpen" in jaw_shapes(each)]
        keyed = max(
            candidates, key=lambda each: (each == chosen, not is_dental(each.name), max(each.dimensions)), default=None
        )
        if keyed is None:
            remedy = "pick its head and jaw bones" if armature else "choose its armature, or a head that has one"
            raise InputError(f"{root.name}: has no teeth bones that Cuspid knows and no jawOpen shape key", remedy)
    elif not upper or upper == lower:
        raise InputError(f"{root.name}: pick two different bones, the head's for the upper teeth and the jaw's")
    return Character(root, meshes, upper, lower, _control(armature, lower) if lower else "", keyed)


def armature_of(chosen: Object, ours: set[Object]) -> Object | None:
    """The object itself, the armature that deforms or carries it, or the one that an imported root holds."""
    family = (chosen, chosen.find_armature(), chosen.parent, *chosen.children_recursive)
    return next((each for each in family if each and each.type == "ARMATURE" and each not in ours), None)


def jaw_shapes(mesh: Object) -> dict[str, ShapeKey]:
    """By ARKit's names, however a program has spelt or prefixed them: Jaw_Open, blendShape1.jawOpen."""
    plain = {re.sub("[^a-z]", "", key.name.lower()): key for key in shape_keys(mesh.data)}
    found = {name: sorted((spelt for spelt in plain if spelt.endswith(name.lower())), key=len) for name in MOVEMENTS}
    return {name: plain[spellings[0]] for name, spellings in found.items() if spellings}


def at_rest(character: Character) -> AbstractContextManager[None]:
    """The character unposed, with its jaw shut."""
    shut = [(key, "mute", True) for mesh in character.meshes for key in jaw_shapes(mesh).values()]
    return borrowed([*shut, *[(character.root.data, "pose_position", "REST")] * (character.root.type == "ARMATURE")])


def is_dental(name: str) -> bool:
    return bool(DENTAL.search(name)) and not NOT_DENTAL.search(name)


def old_teeth(character: Character, chosen: Object | None) -> dict[Object, Array]:
    """For each mesh that has any, which of its vertices are teeth or gums."""
    found = {mesh: _dental_vertices(mesh) for mesh in character.meshes}
    if chosen:
        if chosen.type != "MESH" or not chosen.data.polygons:
            raise InputError(f"{chosen.name}: has no faces", "choose the mesh of the old teeth")
        if chosen not in found or not found[chosen].any():
            found[chosen] = np.ones(len(chosen.data.vertices), bool)
    return {mesh: vertices for mesh, vertices in found.items() if vertices.any()}


def islands(data: bpy.types.Mesh) -> Array:
    """Per vertex, the number of its connected piece."""
    start, end = get(data.edges, "vertices", 2, np.int32).T
    links = sparse.coo_array((np.ones(len(start)), (start, end)), shape=(len(data.vertices),) * 2)
    return connected_components(links, directed=False)[1]


def _dental_vertices(mesh: Object) -> Array:
    """Whole pieces, since automatic weights give the lips some of a teeth bone too."""
    data = mesh.data
    if is_dental(mesh.name) or (mesh.parent_type == "BONE" and is_dental(mesh.parent_bone + mesh.name)):
        return np.ones(len(data.vertices), bool)
    share = np.zeros(len(data.vertices))
    groups = {group.index for group in mesh.vertex_groups if is_dental(group.name)}
    if groups and "tongue" not in mesh.name.lower():
        share += [sum(member.weight for member in each.groups if member.group in groups) for each in data.vertices]
    if slots := [i for i, slot in enumerate(mesh.material_slots) if is_dental(slot.name)]:
        faces = np.isin(get(data.polygons, "material_index", 1, np.int32).ravel(), slots)
        corners = faces.repeat(get(data.polygons, "loop_total", 1, np.int32).ravel())
        share[get(data.loops, "vertex_index", 1, np.int32).ravel()[corners]] = 1
    if not share.any():
        return share > 0
    piece = islands(data)
    return (np.bincount(piece, share) > np.bincount(piece) / 2)[piece]


def _control(armature: Object, lower: str) -> str:
    """The bone that an animator moves the jaw with: a known one, or else the lower bone's topmost jaw."""
    bones = armature.data.bones
    jaws = [bone.name for bone in bones[lower].parent_recursive[::-1] if "jaw" in bone.name.lower()]
    return next(name for name in (*JAW_CONTROLS, *jaws, lower) if name in bones)
