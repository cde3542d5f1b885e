"""Turning an export's copies into levels of detail, with their weights and shape keys."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Material

from ....core.bridge import LEVELS, part_of
from ....core.bridge.levels import Reduced, Surface, bind, levels_of
from ....core.bridge.scene import Array
from ...blender.arrays import read_array, shape_keys, triangles_of, write_array
from ...blender.borrowed import assign, borrowed
from ...blender.types import MeshObject
from ...scene.shapes import share_animation
from ...scene.stand_ins import shown_meshes
from ...state import parts
from ...state.mouth import Collection
from .export_scene import ExportScene


@dataclass(frozen=True, eq=False)
class Patch:
    """The part of a mesh that has one material, in `full` and `reduced`."""

    material: Material
    full: Surface
    reduced: Reduced


def each_level(copy: ExportScene, mouth: Collection) -> Iterator[tuple[int, list[Patch]]]:
    """Put each level of detail in place of the scene's meshes in turn, and yield its number and its patches."""
    soft = {mesh: part_of(name) for name, mesh in parts.find_all(mouth, parts.SOFT).items()}
    row_of = shown_meshes(mouth)
    # A line of saliva is thinner than a level's error.
    kept = [own for own, mesh in copy.meshes.items() if mesh.data.polygons and soft.get(own) != "saliva"]
    meshes = {copy.meshes[own]: row_of.get(own) for own in kept}
    metres_per_mm = copy.size * mouth.cuspid.units_per_mm
    surfaces = [_surface(mesh.data, metres_per_mm) for mesh in meshes]
    parents = {mesh: mesh.parent for mesh in copy.meshes.values()}
    for mesh in parents:  # The glTF exporter also takes children that are in no scene.
        copy.scene.collection.objects.unlink(assign(mesh, parent=None))
    for number, level in zip(LEVELS, levels_of(surfaces, list(meshes.values()), max(LEVELS)), strict=True):
        with ExitStack() as undo:
            patches = []
            for index, (mesh, full) in enumerate(zip(meshes, surfaces, strict=True)):
                if reduced := level.get(index):
                    light = assign(_stand_in(copy, mesh, undo), parent=parents[mesh])
                    patches += _fill(light, mesh, full, reduced, metres_per_mm)
            copy.scene.view_layers[0].update()
            yield number, patches


def _surface(data: bpy.types.Mesh, metres_per_mm: float) -> Surface:
    corners = read_array(data.loop_triangles, "loops", 3, np.int32)
    uv = read_array(data.uv_layers[0].uv, "vector", 2) if data.uv_layers else np.zeros((len(data.loops), 2))
    return Surface(_in_mm(data.vertices, metres_per_mm), triangles_of(data), uv[corners].astype(float))


def _stand_in(copy: ExportScene, mesh: MeshObject, undo: ExitStack) -> MeshObject:
    """Add an object like this one and of its name, with an empty mesh, until `undo` closes."""
    light = mesh.copy()
    light.data = bpy.data.meshes.new("")
    for block, like in ((light.data, mesh.data), (light, mesh)):
        name = like.name
        undo.enter_context(borrowed([(like, "name", f"~~{name}")]))
        undo.callback(bpy.data.batch_remove, [assign(block, name=name)])
    copy.scene.collection.objects.link(light)
    return light


def _fill(light: MeshObject, mesh: MeshObject, full: Surface, reduced: Reduced, metres_per_mm: float) -> list[Patch]:
    """Give an empty mesh a level's triangles, and all that goes with those of the full `mesh`."""
    data, binding, level = light.data, bind(full, reduced), reduced.surface
    data.from_pydata((level.vertices * metres_per_mm).tolist(), [], level.triangles.tolist(), shade_flat=False)
    for name in mesh.data.uv_layers.keys()[:1]:
        write_array(data.uv_layers.new(name=name, do_init=False).uv, "vector", level.uv)
    groups = [light.vertex_groups.new(name=group.name) for group in mesh.vertex_groups]
    for vertex, source in enumerate(binding.nearest.tolist()):
        for each in mesh.data.vertices[source].groups:
            groups[each.group].add([vertex], each.weight, "REPLACE")
    for key in shape_keys(mesh.data):
        shape = light.shape_key_add(name=key.name, from_mix=False)
        assign(shape, slider_min=key.slider_min, slider_max=key.slider_max)
        write_array(shape.data, "co", metres_per_mm * binding.follow(_in_mm(key.data, metres_per_mm)))
    share_animation(mesh, light)
    slots = read_array(mesh.data.loop_triangles, "material_index", 1, np.int32).ravel()
    for material in mesh.data.materials:
        data.materials.append(material)
    write_array(data.polygons, "material_index", left := slots[reduced.sources], np.int32)
    return [
        Patch(material, full.only(slots == slot), reduced.only(left == slot))
        for slot, material in enumerate(data.materials)
        if material and data.uv_layers and slot in left
    ]


def _in_mm(points: object, metres_per_mm: float) -> Array:
    return read_array(points, "co").astype(float) / metres_per_mm
