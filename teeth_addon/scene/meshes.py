"""Converting teeth and gums between core's meshes, in mm, and Blender's objects.

A new fit keeps an artist's edits, and core sees those edits on the template's own vertices.
"""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import cast

import bpy
import numpy as np
from bpy.types import Material
from mathutils import Vector

from ...core.bridge import ROWS, Row, name_of, row_of
from ...core.bridge.scene import (
    APEX,
    GUM_RING,
    GUMS,
    QUADS,
    RINGS,
    VERTEX_COUNT,
    Array,
    Mesh,
    Mouth,
    Reconstruction,
    apply,
    gum_mesh,
    gum_uv,
    smoothstep,
    tooth_mesh,
    tooth_uv,
)
from ...core.errors import InputError
from ..blender.arrays import attribute, read_array, write_array
from ..blender.borrowed import borrowed, has_property
from ..blender.types import MeshObject
from ..state import parts
from ..state.mouth import Collection
from . import rows, shapes
from .anchors import ANCHORS, anchors_of, move_vertices, nearest, set_anchors
from .materials import ENAMEL, GUM, OPAQUE, material
from .rig import add_subdivision, bind, rig_from

TEMPLATE = "cuspid_template"
"""A property of the mesh: where Cuspid last put the template's vertices, even if they have been deleted since."""
ORIGIN = "cuspid_origin"
"""A property of the mesh: where the object's origin was in the mouth when it was made."""

INFERRED_COLOUR = (0.45, 0.6, 1.0, 1.0)
"""The viewport shows this colour when it colours by object."""
SEEN_COLOUR = (1.0, 1.0, 1.0, 1.0)

NECK_OPACITY = 0.8

UNEDITED_MM = 0.02
"""A smaller change may be only the rounding of single precision, in a mouth that is far from the origin."""

NOT_SHAPE = {"ARMATURE", "SUBSURF", "MULTIRES"}
"""These modifiers pose or smooth a mesh. Any other counts as an edit to its shape."""


def update_teeth(mouth: Collection, result: Reconstruction) -> None:
    teeth, seen = result.mouth.teeth, result.seen
    parts.retire(mouth, parts.TOOTH, [fdi for fdi in parts.find_all(mouth, parts.TOOTH) if int(fdi) not in teeth])
    for fdi, mesh in teeth.items():
        tooth = _update(mouth, parts.TOOTH, fdi, mesh, f"Tooth {fdi} {name_of(fdi)}", row_of(fdi))
        tooth["fdi"] = fdi
        tooth["inferred"] = fdi not in seen
        tooth["uncertainty_mm"] = result.uncertainty_mm[fdi]
        if any(np.allclose(tooth.color[:], ours) for ours in (SEEN_COLOUR, INFERRED_COLOUR)):
            tooth.color = SEEN_COLOUR if fdi in seen else INFERRED_COLOUR
    rows.follow(mouth)


def move_teeth(mouth: Collection, teeth: Mapping[int, Array]) -> None:
    """Move existing teeth to these template vertices, in mm, keeping their edits. It is quick enough for a drag."""
    for fdi, vertices in teeth.items():
        if (tooth := parts.find(mouth, parts.TOOTH, fdi)) and _is_anchored(tooth.data, tooth.data):
            _move(tooth.data, vertices * mouth.cuspid.units_per_mm - tooth.data[ORIGIN], QUADS)
    rows.follow(mouth)


def update_gums(mouth: Collection, gums: Mapping[Row, Mesh]) -> None:
    for row, mesh in gums.items():
        _update(mouth, parts.GUM, row, mesh, f"Gum {row}", row)
    rows.follow(mouth)


def unedited_mouth(mouth: Collection) -> Mouth:
    """Return the teeth and gums as Cuspid last placed them, without the artist's edits. This changes no data."""
    units = mouth.cuspid.units_per_mm
    teeth, gums = {}, {}
    for fdi, tooth in parts.find_all(mouth, parts.TOOTH).items():
        if _is_anchored(tooth.data, tooth.data):
            teeth[int(fdi)] = tooth_mesh(int(fdi), (_template(tooth.data) + tooth.data[ORIGIN]) / units)
    for row in ROWS:
        if (gum := parts.find(mouth, parts.GUM, row)) and _is_anchored(gum.data, gum.data):
            gums[row] = gum_mesh(row, apply(np.array(rig_from(mouth, gum)), _template(gum.data)) / units)
    return Mouth(teeth, gums)


def placed_teeth(mouth: Collection) -> dict[int, Mesh]:
    """Return the teeth as Cuspid last placed them, with any that the artist has since deleted or remeshed."""
    held = {part.name.partition(":")[2]: part.block for part in mouth.cuspid.parts if part.name.startswith(parts.TOOTH)}
    meshes = {int(fdi): cast(MeshObject, tooth).data for fdi, tooth in held.items() if tooth}
    return {
        fdi: tooth_mesh(fdi, (_template(data) + data[ORIGIN]) / mouth.cuspid.units_per_mm)
        for fdi, data in meshes.items()
        if has_property(data, TEMPLATE)
    }


def read_mouth(mouth: Collection) -> Mouth:
    """Return the teeth and gums as the artist has left them, with the bite closed."""
    teeth, gums = parts.find_all(mouth, parts.TOOTH), parts.find_all(mouth, parts.GUM)
    if not teeth:
        raise InputError("has no teeth left", "fit it again", mouth.name)
    rig = parts.root(mouth)
    rows.return_sculpt(mouth)
    with _shape_only([*teeth.values(), *gums.values()]):
        graph = bpy.context.evaluated_depsgraph_get()
        mouth_from_world = np.linalg.inv(np.array(rig.matrix_world))
        mouth_from_world[:3] /= mouth.cuspid.units_per_mm

        def read(part: MeshObject, quads: Array, uv: Array) -> Mesh:
            return _as_template(part, part.evaluated_get(graph), mouth_from_world, quads, uv)

        return Mouth(
            {int(fdi): read(tooth, QUADS, tooth_uv(int(fdi))) for fdi, tooth in teeth.items()},
            {row: read(gums[row], GUMS[row].quads, gum_uv(row)) for row in ROWS if row in gums},
        )


def is_edited(mouth: Collection, fitted: Mouth) -> bool:
    """Return whether the artist has changed any shape or UV from the fitted one."""
    now = read_mouth(mouth)
    pairs = [(now.teeth[fdi], tooth) for fdi, tooth in fitted.teeth.items()]
    pairs += [(now.gums[row], gum) for row, gum in fitted.gums.items()]
    return any(np.abs(a.vertices - b.vertices).max() > UNEDITED_MM or not np.allclose(a.uv, b.uv) for a, b in pairs)


def _update(mouth: Collection, kind: parts.MeshKind, key: object, mesh: Mesh, name: str, row: Row) -> MeshObject:
    if not (part := move_part(mouth, kind, key, mesh)):
        part = add_part(mouth, kind, key, mesh, name, material(mouth, ENAMEL if kind == parts.TOOTH else GUM))
        follow_row(mouth, part, row)
    return part


def move_part(mouth: Collection, kind: parts.MeshKind, key: object, mesh: Mesh) -> MeshObject | None:
    """Move an existing object to this mesh, keeping its edits. Return None if there is none that can be moved."""
    vertices = mesh.vertices * mouth.cuspid.units_per_mm
    part = parts.find(mouth, kind, key)
    if not (part and _is_anchored(part.data, part.data)):
        return None
    if kind == parts.GUM:  # It must meet the teeth wherever it has been put. Any other object's transform is an edit.
        _move(part.data, apply(np.array(rig_from(mouth, part).inverted_safe()), vertices), mesh.quads)
    else:
        _move(part.data, vertices - part.data[ORIGIN], mesh.quads)
    return part


def add_part(mouth: Collection, kind: parts.MeshKind, key: object, mesh: Mesh, name: str, look: Material) -> MeshObject:
    """Add an object of this mesh, in place of any earlier one."""
    parts.retire(mouth, kind, [key])
    data = _new_mesh(name, mesh.vertices * mouth.cuspid.units_per_mm, mesh)
    data.materials.append(look)
    part = parts.add_object(mouth, kind, key, data)
    part.location = data[ORIGIN]
    add_subdivision(part)
    return part


def has_template(data: bpy.types.Mesh, mesh: Mesh) -> bool:
    """Return whether a mesh was made from one with this many vertices, whatever the artist has done to it since."""
    return has_property(data, TEMPLATE) and len(data[TEMPLATE]) == mesh.vertices.size


def renew_mesh(mouth: Collection, part: MeshObject, mesh: Mesh) -> None:
    """Give an object a new mesh with the old one's materials, and no weights or keys."""
    old, data = part.data, _new_mesh(part.data.name, mesh.vertices * mouth.cuspid.units_per_mm, mesh)
    for each in old.materials:
        data.materials.append(each)
    part.location += Vector(data[ORIGIN]) - Vector(old.get(ORIGIN, part.location))
    part.data = data
    for modifier in [each for each in part.modifiers if each.type == "ARMATURE"]:
        part.modifiers.remove(modifier)
    if not old.users:
        name = old.name
        bpy.data.meshes.remove(old)
        data.name = name


def follow_row(mouth: Collection, part: MeshObject, row: Row) -> None:
    """Make a new mesh move with its row, by bone and by shape keys."""
    bind(mouth, part, row)
    if row == "lower":
        shapes.copy_jaw_keys(mouth, part)


def per_vertex(data: bpy.types.Mesh, values: Array) -> Array:
    """Return values of the template's vertices for those of a mesh, which the artist may have cut or subdivided."""
    return values[nearest(_template(data), anchors_of(data))]


def neck_opacity(mesh: Mesh) -> Array:
    """Return the value of OPAQUE at each vertex, which is 0 on all but a tooth."""
    neck = np.zeros(len(mesh.vertices))
    if len(neck) == VERTEX_COUNT:
        neck[APEX] = NECK_OPACITY
        neck[RINGS] = NECK_OPACITY * smoothstep(np.arange(len(RINGS))[:, None], GUM_RING - 9, GUM_RING)
    return neck


def quad_mesh(name: str, mesh: Mesh) -> bpy.types.Mesh:
    data = bpy.data.meshes.new(name)
    data.vertices.add(len(mesh.vertices))
    data.loops.add(mesh.quads.size)
    data.polygons.add(len(mesh.quads))
    write_array(data.vertices, "co", mesh.vertices)
    write_array(data.loops, "vertex_index", mesh.quads, np.int32)
    write_array(data.polygons, "loop_start", np.arange(0, mesh.quads.size, 4), np.int32)
    data.update(calc_edges=True)
    data.shade_smooth()
    write_array(data.uv_layers.new(do_init=False).uv, "vector", mesh.uv)
    if (neck := neck_opacity(mesh)).any():
        write_array(attribute(data, OPAQUE, "FLOAT"), "value", neck)
    return data


def _new_mesh(name: str, vertices: Array, mesh: Mesh) -> bpy.types.Mesh:
    local = vertices - vertices.mean(axis=0)
    data = quad_mesh(name, Mesh(local, mesh.quads, mesh.uv))
    data[ORIGIN] = vertices.mean(axis=0).tolist()
    set_anchors(data, local)
    data[TEMPLATE] = local.astype(np.float32).ravel()
    return data


def _move(data: bpy.types.Mesh, template: Array, quads: Array) -> None:
    """Move every vertex and shape key by as much as the template has moved there."""
    anchors, before = anchors_of(data), _template(data)
    change = template - before
    if not _has_topology(data, quads):
        change = change[nearest(before, anchors)]
    data[TEMPLATE] = template.astype(np.float32).ravel()
    set_anchors(data, anchors + change)
    move_vertices(data, change)


def _as_template(part: MeshObject, evaluated: MeshObject, mouth_from_world: Array, quads: Array, uv: Array) -> Mesh:
    data = evaluated.data
    if not _is_anchored(part.data, data):
        raise InputError("was remeshed, so Cuspid cannot tell what lies where", "undo or turn that off", part.name)
    vertices = read_array(data.vertices, "co")
    if not _has_topology(data, quads):
        anchors, template = anchors_of(data), _template(part.data)
        vertices = template + (vertices - anchors)[nearest(anchors, template)]
    elif data.uv_layers:
        uv = read_array(data.uv_layers[0].uv, "vector", 2).reshape(uv.shape)
    return Mesh(apply(mouth_from_world @ np.array(evaluated.matrix_world), vertices), quads, uv)


def _shape_only(objects: list[MeshObject]) -> AbstractContextManager[None]:
    paused = [(m, "show_viewport", False) for each in objects for m in each.modifiers if m.type in NOT_SHAPE]
    return borrowed([*paused, *((key, "mute", True) for each in objects for key in shapes.jaw_keys(each))])


def _is_anchored(original: bpy.types.Mesh, data: bpy.types.Mesh) -> bool:
    return has_property(original, TEMPLATE) and ANCHORS in data.attributes and len(data.vertices) > 0


def _has_topology(data: bpy.types.Mesh, quads: Array) -> bool:
    corners = read_array(attribute(data, ".corner_vert"), "value", 1, np.int32) if data.loops else np.zeros(0)
    return len(data.vertices) == quads.max() + 1 and np.array_equal(corners.ravel(), quads.ravel())


def _template(data: bpy.types.Mesh) -> Array:
    return np.array(data[TEMPLATE]).reshape(-1, 3)
