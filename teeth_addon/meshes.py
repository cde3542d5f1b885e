"""Teeth and gums between core's meshes, in mm, and Blender's objects.

A new fit moves under an artist's edits, and core sees those on the template's own vertices.
"""

from collections.abc import Mapping
from contextlib import AbstractContextManager

import bpy
import numpy as np
from bpy.types import Collection, Object

from ..core.errors import InputError
from ..core.geometry.arrays import Array, smoothstep
from ..core.geometry.mesh import Mesh
from ..core.geometry.transforms import apply
from ..core.model.gum_template import GUMS
from ..core.model.mouth import Mouth, gum_mesh, tooth_mesh
from ..core.model.numbers import ROWS, Row, name_of, row_of
from ..core.model.template import APEX, GUM_RING, QUADS, RINGS, VERTEX_COUNT
from ..core.model.uv import gum_uv, tooth_uv
from ..core.result.reconstruction import Reconstruction
from . import parts, rows, shapes
from .anchors import ANCHORS, anchors_of, get, nearest, put, set_anchors, shift
from .borrowed import borrowed
from .materials import ENAMEL, GUM, OPAQUE, material
from .rig import add_subdivision, bind, rig_from

TEMPLATE = "cuspid_template"
"""A property of the mesh: the same for the template's vertices, whatever has become of them."""
ORIGIN = "cuspid_origin"
"""A property of the mesh: where in the mouth the object's origin began."""

INFERRED_COLOUR = (0.45, 0.6, 1.0, 1.0)
"""Shown when the viewport colours by object."""
SEEN_COLOUR = (1.0, 1.0, 1.0, 1.0)

NECK_OPACITY = 0.8

UNEDITED_MM = 0.02
"""Above the rounding of Blender's single precision, for a mouth that is far from the scene's origin."""

NOT_SHAPE = {"ARMATURE", "SUBSURF", "MULTIRES"}
"""Modifiers that pose or smooth a mesh. Any other is an edit to its shape."""


def update_teeth(mouth: Collection, result: Reconstruction) -> None:
    teeth, seen = result.mouth.teeth, result.seen
    parts.retire(mouth, parts.TOOTH, [fdi for fdi in parts.find_all(mouth, parts.TOOTH) if int(fdi) not in teeth])
    for fdi, mesh in teeth.items():
        tooth = _update(mouth, parts.TOOTH, fdi, mesh, f"Tooth {fdi} {name_of(fdi)}", row_of(fdi))
        tooth["fdi"], tooth["inferred"] = fdi, fdi not in seen
        tooth["uncertainty_mm"] = result.uncertainty_mm[fdi]
        if any(np.allclose(tooth.color, ours) for ours in (SEEN_COLOUR, INFERRED_COLOUR)):
            tooth.color = SEEN_COLOUR if fdi in seen else INFERRED_COLOUR
    rows.follow(mouth)


def move_teeth(mouth: Collection, teeth: Mapping[int, Array]) -> None:
    """Move the fit under teeth that are already there, to these template vertices in mm. Quick enough for a drag."""
    for fdi, vertices in teeth.items():
        if (tooth := parts.find(mouth, parts.TOOTH, fdi)) and _is_anchored(tooth.data, tooth.data):
            _move(tooth.data, vertices * mouth.cuspid.units_per_mm - tooth.data[ORIGIN], QUADS)
    rows.follow(mouth)


def move_gums(mouth: Collection, gums: Mapping[Row, Array]) -> None:
    _lay_gums(mouth, {row: gum_mesh(row, vertices) for row, vertices in gums.items()})


def update_gums(mouth: Collection, gums: Mapping[Row, Mesh]) -> None:
    bpy.context.view_layer.update()
    _lay_gums(mouth, gums)


def _lay_gums(mouth: Collection, gums: Mapping[Row, Mesh]) -> None:
    for row, mesh in gums.items():
        _update(mouth, parts.GUM, row, mesh, f"Gum {row}", row)
    rows.follow(mouth)


def laid_mouth(mouth: Collection) -> Mouth:
    """The teeth and gums as Cuspid last laid them, without the artist's work on them. This changes no data."""
    teeth, gums, units = {}, {}, mouth.cuspid.units_per_mm
    for fdi, tooth in parts.find_all(mouth, parts.TOOTH).items():
        if _is_anchored(tooth.data, tooth.data):
            teeth[int(fdi)] = tooth_mesh(int(fdi), (_template(tooth.data) + tooth.data[ORIGIN]) / units)
    for row in ROWS:
        if (gum := parts.find(mouth, parts.GUM, row)) and _is_anchored(gum.data, gum.data):
            gums[row] = gum_mesh(row, apply(np.array(rig_from(mouth, gum)), _template(gum.data)) / units)
    return Mouth(teeth, gums)


def read_mouth(mouth: Collection) -> Mouth:
    """The teeth and gums as the artist has left them, with the bite closed."""
    teeth, gums = parts.find_all(mouth, parts.TOOTH), parts.find_all(mouth, parts.GUM)
    if not teeth:
        raise InputError(f"{mouth.name}: has no teeth left", "fit it again")
    rig = parts.root(mouth)
    rows.hand_back(mouth)
    with _shape_only([*teeth.values(), *gums.values()]):
        graph = bpy.context.evaluated_depsgraph_get()
        mouth_from_world = np.linalg.inv(rig.matrix_world)
        mouth_from_world[:3] /= mouth.cuspid.units_per_mm

        def read(part: Object, quads: Array, uv: Array) -> Mesh:
            return _as_template(part, part.evaluated_get(graph), mouth_from_world, quads, uv)

        return Mouth(
            {int(fdi): read(tooth, QUADS, tooth_uv(int(fdi))) for fdi, tooth in teeth.items()},
            {row: read(gums[row], GUMS[row].quads, gum_uv(row)) for row in ROWS if row in gums},
        )


def differs(mouth: Collection, fitted: Mouth) -> bool:
    """Whether the artist has changed any shape or UV from the fitted one."""
    now = read_mouth(mouth)
    pairs = [(now.teeth[fdi], tooth) for fdi, tooth in fitted.teeth.items()]
    pairs += [(now.gums[row], gum) for row, gum in fitted.gums.items()]
    return any(np.abs(a.vertices - b.vertices).max() > UNEDITED_MM or not np.allclose(a.uv, b.uv) for a, b in pairs)


def _update(mouth: Collection, kind: str, key: object, mesh: Mesh, name: str, row: Row) -> Object:
    vertices = mesh.vertices * mouth.cuspid.units_per_mm
    part = parts.find(mouth, kind, key)
    if part and _is_anchored(part.data, part.data):
        if kind == parts.TOOTH:
            _move(part.data, vertices - part.data[ORIGIN], mesh.quads)
        else:  # A tooth's own transform is an edit, but a gum must meet the teeth wherever its object has been put.
            _move(part.data, apply(np.array(rig_from(mouth, part).inverted_safe()), vertices), mesh.quads)
        return part
    parts.retire(mouth, kind, [key])
    data = _new_mesh(name, vertices, mesh)
    data.materials.append(material(mouth, ENAMEL if kind == parts.TOOTH else GUM))
    part = parts.add_object(mouth, kind, key, data)
    part.location = data[ORIGIN]
    add_subdivision(part)
    bind(mouth, part, row)
    if row == "lower":
        shapes.catch_up(mouth, part)
    return part


def _neck() -> Array:
    """Per vertex of a tooth, its share of OPAQUE."""
    neck = np.zeros(VERTEX_COUNT)
    neck[APEX] = NECK_OPACITY
    neck[RINGS] = NECK_OPACITY * smoothstep(np.arange(len(RINGS))[:, None], GUM_RING - 9, GUM_RING)
    return neck


def quad_mesh(name: str, mesh: Mesh) -> bpy.types.Mesh:
    data = bpy.data.meshes.new(name)
    data.vertices.add(len(mesh.vertices))
    data.loops.add(mesh.quads.size)
    data.polygons.add(len(mesh.quads))
    put(data.vertices, "co", mesh.vertices)
    data.loops.foreach_set("vertex_index", mesh.quads.astype(np.int32).ravel())
    data.polygons.foreach_set("loop_start", np.arange(0, mesh.quads.size, 4, dtype=np.int32))
    data.update(calc_edges=True)
    data.shade_smooth()
    put(data.uv_layers.new(do_init=False).uv, "vector", mesh.uv)
    if len(mesh.vertices) == VERTEX_COUNT:
        put(data.attributes.new(OPAQUE, "FLOAT", "POINT").data, "value", _neck())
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
    shift(data, change)


def _as_template(part: Object, evaluated: Object, mouth_from_world: Array, quads: Array, uv: Array) -> Mesh:
    data = evaluated.data
    if not _is_anchored(part.data, data):
        raise InputError(f"{part.name}: was remeshed, so Cuspid cannot tell what lies where", "undo or turn that off")
    vertices = get(data.vertices, "co")
    if not _has_topology(data, quads):
        anchors, template = anchors_of(data), _template(part.data)
        vertices = template + (vertices - anchors)[nearest(anchors, template)]
    elif data.uv_layers:
        uv = get(data.uv_layers[0].uv, "vector", 2).reshape(uv.shape)
    return Mesh(apply(mouth_from_world @ np.array(evaluated.matrix_world), vertices), quads, uv)


def _shape_only(objects: list[Object]) -> AbstractContextManager[None]:
    paused = [(m, "show_viewport", False) for each in objects for m in each.modifiers if m.type in NOT_SHAPE]
    return borrowed([*paused, *((key, "mute", True) for each in objects for key in shapes.jaw_keys(each))])


def _is_anchored(original: bpy.types.Mesh, data: bpy.types.Mesh) -> bool:
    return TEMPLATE in original and ANCHORS in data.attributes and len(data.vertices) > 0


def _has_topology(data: bpy.types.Mesh, quads: Array) -> bool:
    corners = get(data.attributes[".corner_vert"].data, "value", 1, np.int32) if data.loops else np.zeros(0)
    return len(data.vertices) == quads.max() + 1 and np.array_equal(corners.ravel(), quads.ravel())


def _template(data: bpy.types.Mesh) -> Array:
    return np.array(data[TEMPLATE]).reshape(-1, 3)
