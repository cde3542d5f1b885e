"""Narrower types than Blender's stubs give, for mypy. At run time they are Blender's own."""

from typing import TYPE_CHECKING

import bpy
from bpy.types import Object

if TYPE_CHECKING:

    class MeshObject(Object):
        data: bpy.types.Mesh

    class CameraObject(Object):
        data: bpy.types.Camera

    class RigObject(Object):
        data: bpy.types.Armature

else:
    MeshObject = CameraObject = RigObject = Object
