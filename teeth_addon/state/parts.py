"""Finding the objects, materials and images that make up a mouth, which is a collection."""

from collections.abc import Iterable
from typing import Any, Generic, TypeVar, cast

import bpy
from bpy.types import ID, Image, Material, Object

from ..blender.borrowed import has_property
from ..blender.types import CameraObject, MeshObject, RigObject
from .mouth import Collection

T = TypeVar("T", bound="ID")


class Kind(str, Generic[T]):
    """The name of a kind of part, as a .blend stores it. It also tells mypy the type of those parts."""


MeshKind = Kind[MeshObject]

RIG = Kind[RigObject]("rig")
TOOTH = MeshKind("tooth")
GUM = MeshKind("gum")
ROW = MeshKind("row")
"""A whole row of teeth, with its gum, in one mesh."""
SOFT = MeshKind("soft")
"""The keys are "tongue", "lining", "saliva-upper" and "saliva-lower"."""
LIPS = MeshKind("lips")
SCAN = MeshKind("scan")
CUSPS = MeshKind("cusps")
RESTORED = MeshKind("restored")
DESIGNED = MeshKind("designed")
"""The keys are FDI numbers, "gum upper" and "gum lower", or else the rows; and BRACES before a row."""
BRACES = "braces"
HEAT = MeshKind("heat")
FOLLOWER = Kind[Object]("follower")
"""An empty on a character's lower bone, which the jaw copies."""
CAMERA = Kind[CameraObject]("camera")
PLATE_CAMERA = Kind[CameraObject]("plate")
MATERIAL = Kind[Material]("material")
HEAT_MATERIAL = Kind[Material]("heat material")
TEXTURE = Kind[Image]("texture")
BACKGROUND = Kind[Image]("background")
UNDISTORTED = Kind[Image]("undistorted")
PICTURE = Kind[Image]("restoration picture")

HEAD_BONE, JAW_BONE = "head", "jaw"
TONGUE_BONES = tuple(f"tongue_{number}" for number in range(1, 5))
"""A chain under the jaw, from the tongue's root to its tip."""
TONGUE_OUT = "tongueOut"
CONFIDENCE = "confidence"
"""A keyed property of a tracked rig."""
HELD = "held"
"""A keyed property of the lips."""
PHOTO_SIZE = "cuspid_size"
"""A property of each of our cameras, since Blender keeps a picture's size only per scene."""


def find_all(mouth: Collection, kind: Kind[T]) -> dict[str, T]:
    """Return the parts of one kind by key, leaving out those that the artist has deleted."""
    found = (part for part in mouth.cuspid.parts if part.name.startswith(f"{kind}:") and _exists(part.block))
    return {part.name.partition(":")[2]: cast(T, part.block) for part in found}


def find(mouth: Collection, kind: Kind[T], key: object = "") -> T | None:
    part = mouth.cuspid.parts.get(f"{kind}:{key}")
    return cast(T, part.block) if part and _exists(part.block) else None


def is_tracked(mouth: Collection) -> bool:
    return has_property(find(mouth, RIG), CONFIDENCE)


def remember(mouth: Collection, kind: Kind[T], key: object, block: T) -> None:
    forget(mouth, kind, key)
    part = mouth.cuspid.parts.add()
    part.name, part.block = f"{kind}:{key}", block


def forget(mouth: Collection, kind: str, key: object = "") -> None:
    if (index := mouth.cuspid.parts.find(f"{kind}:{key}")) >= 0:
        mouth.cuspid.parts.remove(index)


def forget_all(mouth: Collection, kind: str) -> None:
    for name in [part.name for part in mouth.cuspid.parts if part.name.startswith(f"{kind}:")]:
        forget(mouth, kind, name.partition(":")[2])


def add_object(mouth: Collection, kind: Kind[T], key: object, data: ID) -> T:
    """Add an object of this data, in the mouth's frame."""
    added = bpy.data.objects.new(data.name, data)
    mouth.objects.link(added)
    if kind != RIG:
        added.parent = root(mouth)
    remember(mouth, kind, key, cast(T, added))
    return cast(T, added)


def move_apart(mouth: Collection, part: Object, kind: str, name: str) -> bpy.types.Collection:
    """Move an object to the mouth's collection for its kind, so that a view layer can leave those out."""
    if not (own := next((child for child in mouth.children if child.get(kind)), None)):
        mouth.children.link(own := bpy.data.collections.new(name))
        own[kind] = True
    own.objects.link(part)
    mouth.objects.unlink(part)
    return own


def root(mouth: Collection) -> RigObject:
    """Return the armature that carries every other object and defines the mouth's frame. A deleted one is made anew."""
    if rig := find(mouth, RIG):
        return rig
    rig = add_object(mouth, RIG, "", bpy.data.armatures.new("Cuspid Rig"))
    kinds: tuple[Kind[Any], ...] = TOOTH, GUM, SOFT, CAMERA, PLATE_CAMERA
    for orphan in (each for kind in kinds for each in find_all(mouth, kind).values()):
        if not _exists(orphan.parent):
            orphan.parent = rig
        for modifier in orphan.modifiers:
            if modifier.type == "ARMATURE" and not _exists(modifier.object):
                modifier.object = rig
    return rig


def retire(mouth: Collection, kind: Kind[Any], keys: Iterable[object]) -> None:
    """Hide objects that no longer belong to the mouth. They may hold an artist's work, so they are not deleted."""
    for key in keys:
        if old := find(mouth, kind, key):
            old.name += " (old)"
            old.hide_viewport = old.hide_render = True
        forget(mouth, kind, key)


def set_shown(mesh: Object, shown: bool) -> None:
    """Show or hide a mesh without `hide_viewport`, with which Blender would stop evaluating it."""
    if mesh.name not in bpy.context.view_layer.objects:
        bpy.context.view_layer.update()
    mesh.hide_render = not shown
    if mesh.name in bpy.context.view_layer.objects:
        mesh.hide_set(not shown)


def _exists(block: ID | None) -> bool:
    # Our own pointer keeps a deleted object in the file, though in no collection.
    return bool(block.users_collection) if isinstance(block, Object) else block is not None
