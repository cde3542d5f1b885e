"""Teeth and gums between core's meshes, in mm, and Blender's objects.

Each vertex remembers where Cuspid last put it, and Blender carries that through cuts, subdivision and deletion. So an
artist's edit can be told from the fit: a new fit moves under it, and core sees it on the template's own vertices.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import Collection, Object

from ..core.errors import InputError
from ..core.geometry.arrays import Array
from ..core.geometry.mesh import Mesh
from ..core.geometry.transforms import apply
from ..core.model.gum_template import GUMS
from ..core.model.mouth import Mouth
from ..core.model.numbers import ROWS, Row, name_of, row_of
from ..core.model.template import QUADS
from ..core.model.uv import gum_uv, tooth_uv
from ..core.result import Reconstruction
from . import parts
from .materials import ENAMEL, GUM, material
from .rig import bind

ANCHORS = ".cuspid_anchors"
"""A hidden attribute: where Cuspid last put each vertex, in the object's frame."""
TEMPLATE = "cuspid_template"
"""A property of the mesh: the same for the template's vertices, whatever has become of them."""
ORIGIN = "cuspid_origin"
"""A property of the mesh: where in the mouth the object's origin began."""

INFERRED_COLOUR = (0.45, 0.6, 1.0, 1.0)
"""Shown when the viewport colours by object."""
SEEN_COLOUR = (1.0, 1.0, 1.0, 1.0)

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


def update_gums(mouth: Collection, gums: Mapping[Row, Mesh]) -> None:
    bpy.context.view_layer.update()
    for row, mesh in gums.items():
        _update(mouth, parts.GUM, row, mesh, f"Gum {row}", row)


def read_mouth(mouth: Collection) -> Mouth:
    """The teeth and gums as the artist has left them, with the bite closed."""
    teeth, gums = parts.find_all(mouth, parts.TOOTH), parts.find_all(mouth, parts.GUM)
    if not teeth:
        raise InputError(f"{mouth.name}: has no teeth left; fit it again")
    rig = parts.root(mouth)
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
            gum_from_mouth = part.matrix_world.inverted_safe() @ parts.root(mouth).matrix_world
            _move(part.data, apply(np.array(gum_from_mouth), vertices), mesh.quads)
        return part
    parts.retire(mouth, kind, [key])
    data = _new_mesh(name, vertices, mesh)
    data.materials.append(material(mouth, ENAMEL if kind == parts.TOOTH else GUM))
    part = parts.add_object(mouth, kind, key, data)
    part.location = data[ORIGIN]
    subdivision = part.modifiers.new(parts.SUBDIVISION, "SUBSURF")
    subdivision.levels, subdivision.render_levels = 0, 1
    bind(mouth, part, row)
    return part


def _new_mesh(name: str, vertices: Array, mesh: Mesh) -> bpy.types.Mesh:
    data = bpy.data.meshes.new(name)
    data[ORIGIN] = vertices.mean(axis=0).tolist()
    local = vertices - data[ORIGIN]
    data.vertices.add(len(local))
    data.loops.add(mesh.quads.size)
    data.polygons.add(len(mesh.quads))
    _set(data.vertices, "co", local)
    data.loops.foreach_set("vertex_index", mesh.quads.astype(np.int32).ravel())
    data.polygons.foreach_set("loop_start", np.arange(0, mesh.quads.size, 4, dtype=np.int32))
    data.update(calc_edges=True)
    data.shade_smooth()
    _set(data.uv_layers.new(do_init=False).uv, "vector", mesh.uv)
    _set(data.attributes.new(ANCHORS, "FLOAT_VECTOR", "POINT").data, "vector", local)
    data[TEMPLATE] = local.astype(np.float32).ravel()
    return data


def _move(data: bpy.types.Mesh, template: Array, quads: Array) -> None:
    """Move every vertex and shape key by as much as the template has moved there."""
    anchors, before = _anchors(data), _template(data)
    change = template - before
    if not _has_topology(data, quads):
        change = change[_nearest(before, anchors)]
    data[TEMPLATE] = template.astype(np.float32).ravel()
    _set(data.attributes[ANCHORS].data, "vector", anchors + change)
    for points in (data.vertices, *(shape.data for shape in getattr(data.shape_keys, "key_blocks", ()))):
        _set(points, "co", _get(points, "co", 3) + change)
    data.update()


def _as_template(part: Object, evaluated: Object, mouth_from_world: Array, quads: Array, uv: Array) -> Mesh:
    data = evaluated.data
    if not _is_anchored(part.data, data):
        raise InputError(f"{part.name}: was remeshed, so Cuspid cannot tell what lies where; undo or turn that off")
    vertices = _get(data.vertices, "co", 3)
    if not _has_topology(data, quads):
        anchors, template = _anchors(data), _template(part.data)
        vertices = template + (vertices - anchors)[_nearest(anchors, template)]
    elif data.uv_layers:
        uv = _get(data.uv_layers[0].uv, "vector", 2).reshape(uv.shape)
    return Mesh(apply(mouth_from_world @ np.array(evaluated.matrix_world), vertices), quads, uv)


@contextmanager
def _shape_only(objects: list[Object]) -> Iterator[None]:
    paused = [m for each in objects for m in each.modifiers if m.type in NOT_SHAPE and m.show_viewport]
    for modifier in paused:
        modifier.show_viewport = False
    try:
        yield
    finally:
        for modifier in paused:
            modifier.show_viewport = True


def _is_anchored(original: bpy.types.Mesh, data: bpy.types.Mesh) -> bool:
    return TEMPLATE in original and ANCHORS in data.attributes and len(data.vertices) > 0


def _has_topology(data: bpy.types.Mesh, quads: Array) -> bool:
    corners = _get(data.loops, "vertex_index", 1, np.int32)
    return len(data.vertices) == quads.max() + 1 and np.array_equal(corners.ravel(), quads.ravel())


def _nearest(points: Array, queries: Array) -> Array:
    from scipy.spatial import KDTree  # Slow to load, and needed only once a mesh's topology has been edited.

    return KDTree(points).query(queries)[1]


def _anchors(data: bpy.types.Mesh) -> Array:
    return _get(data.attributes[ANCHORS].data, "vector", 3)


def _template(data: bpy.types.Mesh) -> Array:
    return np.array(data[TEMPLATE]).reshape(-1, 3)


def _get(items: bpy.types.bpy_prop_collection, name: str, width: int, dtype: type = np.float32) -> Array:
    values: Array = np.empty((len(items), width), dtype)
    items.foreach_get(name, values.ravel())
    return values


def _set(items: bpy.types.bpy_prop_collection, name: str, values: Array) -> None:
    items.foreach_set(name, values.astype(np.float32).ravel())
