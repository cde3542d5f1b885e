"""Finding the objects, materials and images that make up a mouth, which is a collection."""

from collections.abc import Iterable

import bpy
from bpy.types import ID, Collection, Object

RIG, TOOTH, GUM, CAMERA = "rig", "tooth", "gum", "camera"
MATERIAL, TEXTURE, BACKGROUND, UNDISTORTED = "material", "texture", "background", "undistorted"
HEAD_BONE, JAW_BONE = "head", "jaw"
PLATE_CAMERA = "plate"
CONFIDENCE = "confidence"
"""The rig's keyed property."""
SUBDIVISION = "Subdivision"


def find_all(mouth: Collection, kind: str) -> dict[str, ID]:
    """The parts of one kind by key, less those that the artist has deleted."""
    return {
        part.name.partition(":")[2]: part.block
        for part in mouth.cuspid.parts
        if part.name.startswith(f"{kind}:") and _exists(part.block)
    }


def find(mouth: Collection, kind: str, key: object = "") -> ID | None:
    part = mouth.cuspid.parts.get(f"{kind}:{key}")
    return part.block if part and _exists(part.block) else None


def is_tracked(mouth: Collection) -> bool:
    return CONFIDENCE in (find(mouth, RIG) or ())


def remember(mouth: Collection, kind: str, key: object, block: ID) -> None:
    forget(mouth, kind, key)
    part = mouth.cuspid.parts.add()
    part.name, part.block = f"{kind}:{key}", block


def forget(mouth: Collection, kind: str, key: object) -> None:
    if (index := mouth.cuspid.parts.find(f"{kind}:{key}")) >= 0:
        mouth.cuspid.parts.remove(index)


def add_object(mouth: Collection, kind: str, key: object, data: ID) -> Object:
    """A new object in the mouth's frame."""
    added = bpy.data.objects.new(data.name, data)
    mouth.objects.link(added)
    if kind != RIG:
        added.parent = root(mouth)
    remember(mouth, kind, key, added)
    return added


def root(mouth: Collection) -> Object:
    """The armature that carries every other object, and whose own frame is the mouth's. Build Rig gives it bones."""
    if rig := find(mouth, RIG):
        return rig
    rig = add_object(mouth, RIG, "", bpy.data.armatures.new("Cuspid Rig"))
    for orphan in (each for kind in (TOOTH, GUM, CAMERA, PLATE_CAMERA) for each in find_all(mouth, kind).values()):
        if not _exists(orphan.parent):
            orphan.parent = rig
        for modifier in orphan.modifiers:
            if modifier.type == "ARMATURE" and not _exists(modifier.object):
                modifier.object = rig
    return rig


def retire(mouth: Collection, kind: str, keys: Iterable[object]) -> None:
    """Hide objects that no longer belong to the mouth. They may hold an artist's work, so they are not deleted."""
    for key in keys:
        if old := find(mouth, kind, key):
            old.name += " (old)"
            old.hide_viewport = old.hide_render = True
        forget(mouth, kind, key)


def set_shown(mesh: Object, shown: bool) -> None:
    # Not hide_viewport, with which Blender would stop evaluating the mesh.
    if mesh.name not in bpy.context.view_layer.objects:
        bpy.context.view_layer.update()
    mesh.hide_render = not shown
    if mesh.name in bpy.context.view_layer.objects:
        mesh.hide_set(not shown)


def _exists(block: ID | None) -> bool:
    # Our own pointer keeps a deleted object in the file, though in no collection.
    return bool(block.users_collection) if isinstance(block, Object) else block is not None
