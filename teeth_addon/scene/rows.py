"""One mesh per row, in place of separate teeth and gums.

The separate meshes stay, hidden, and every step goes on working on them. A row follows their changes, and whatever is
sculpted on a row is copied back to them.
"""

from collections.abc import Iterator
from typing import cast

import bpy
import bmesh
import numpy as np

from ...core.bridge import ROWS, Row
from ...core.bridge.scene import Array, apply
from ..blender.arrays import attribute, read_array, write_array
from ..blender.borrowed import has_property
from ..blender.types import MeshObject
from ..state import parts
from ..state.mouth import Collection
from .anchors import KEY_ROTATIONS, anchors_of, move_vertices, nearest, set_anchors
from .rig import add_subdivision, bind, rig_from, separate_meshes
from .shapes import share_animation

PART = ".cuspid_part"
"""A hidden attribute of a row: each vertex's FDI number, or 0 on the gum."""
SOURCES = "cuspid_sources"
"""A property of a row's mesh: each separate mesh's vertices when the row last followed it, by that number."""


def joined_rows(mouth: Collection) -> dict[Row, MeshObject]:
    """Return the joined rows, or nothing if the mouth shows separate teeth."""
    found = {row: parts.find(mouth, parts.ROW, row) for row in ROWS} if mouth.cuspid_delivery.joined else {}
    return {row: mesh for row, mesh in found.items() if mesh and PART in mesh.data.attributes}


def shown_meshes(mouth: Collection) -> list[MeshObject]:
    rows = joined_rows(mouth)
    return [each for row in ROWS for each in ([rows[row]] if row in rows else separate_meshes(mouth, row).values())]


def join(mouth: Collection) -> None:
    for row in ROWS:
        whole = parts.find(mouth, parts.ROW, row)
        if whole is None or PART not in whole.data.attributes:
            parts.retire(mouth, parts.ROW, [row])
            whole = parts.add_object(mouth, parts.ROW, row, bpy.data.meshes.new(f"Row {row}"))
            whole.data.attributes.new(PART, "INT", "POINT")
            whole.data[SOURCES] = {}
            add_subdivision(whole)
        parts.set_shown(whole, True)
    mouth.cuspid_delivery.joined = True
    follow(mouth)
    for row, whole in joined_rows(mouth).items():
        for part in separate_meshes(mouth, row).values():
            parts.set_shown(part, False)
            share_animation(part, whole)


def separate(mouth: Collection) -> None:
    """Show the separate meshes again. The rows are only hidden, so that their modifiers and shape keys are kept."""
    return_sculpt(mouth)
    for row in ROWS:
        whole = parts.find(mouth, parts.ROW, row)
        for part in separate_meshes(mouth, row).values():
            parts.set_shown(part, True)
            if whole:
                share_animation(whole, part)
        if whole:
            parts.set_shown(whole, False)
    mouth.cuspid_delivery.joined = False


def follow(mouth: Collection) -> None:
    """Bring the rows up to date with the separate meshes."""
    for row, whole in joined_rows(mouth).items():
        data, wanted = whole.data, separate_meshes(mouth, row)
        sizes = {str(number): 3 * len(part.data.vertices) for number, part in wanted.items()}
        if gone := [int(number) for number, flat in data[SOURCES].items() if sizes.get(number) != len(flat)]:
            _cut_out(whole, gone)
        if new := {number: part for number, part in wanted.items() if str(number) not in data[SOURCES]}:
            _merge_into(mouth, whole, new)
            bind(mouth, whole, row)
        anchors = anchors_of(data)
        change = np.zeros_like(anchors)
        for number, part, chosen, before in _pieces(whole, wanted):
            now = _in_rig(mouth, part)
            change[chosen] = (now - before)[nearest(before, anchors[chosen])]
            data[SOURCES][number] = now.astype(np.float32).ravel()
        set_anchors(data, anchors + change)
        move_vertices(data, change)


def return_sculpt(mouth: Collection) -> None:
    """Give the separate meshes whatever has been sculpted on the rows."""
    for row, whole in joined_rows(mouth).items():
        anchors = anchors_of(whole.data)
        sculpt = read_array(whole.data.vertices, "co") - anchors
        for number, part, chosen, before in _pieces(whole, separate_meshes(mouth, row)):
            if sculpt[chosen].any() and len(before) == len(part.data.vertices):
                handed = sculpt[chosen][nearest(anchors[chosen], before)]
                move_vertices(part.data, handed @ np.array(rig_from(mouth, part).inverted_safe())[:3, :3].T)
                anchors[chosen] += handed[nearest(before, anchors[chosen])]
                whole.data[SOURCES][number] = (before + handed).astype(np.float32).ravel()
        set_anchors(whole.data, anchors)


def _pieces(whole: MeshObject, separate: dict[int, MeshObject]) -> Iterator[tuple[str, MeshObject, Array, Array]]:
    """Yield each separate mesh that is in the row: its number, its object, a mask of its vertices, and its source."""
    numbers = _numbers(whole)
    for number, part in separate.items():
        if str(number) in whole.data[SOURCES] and (chosen := numbers == number).any():
            yield str(number), part, chosen, np.array(whole.data[SOURCES][str(number)]).reshape(-1, 3)


def _merge_into(mouth: Collection, whole: MeshObject, new: dict[int, MeshObject]) -> None:
    copies = []
    for number, part in new.items():
        copy = cast(MeshObject, bpy.data.objects.new(part.name, part.data.copy()))
        copy.data.transform(rig_from(mouth, part), shape_keys=True)
        copy.parent = whole
        count = len(part.data.vertices)
        write_array(attribute(copy.data, PART, "INT"), "value", np.full(count, number), np.int32)
        copy.vertex_groups.new(name=f"Tooth {number}" if number else "Gum").add(range(count), 1, "ADD")
        set_anchors(copy.data, source := read_array(copy.data.vertices, "co"))
        whole.data[SOURCES][str(number)] = source.ravel()
        if has_property(part.data, KEY_ROTATIONS) and not has_property(whole.data, KEY_ROTATIONS):
            whole.data[KEY_ROTATIONS] = part.data[KEY_ROTATIONS].to_dict()
        mouth.objects.link(copy)
        copies.append(copy)
        parts.set_shown(part, False)
    spent = [copy.data for copy in copies]
    bpy.context.view_layer.update()
    with bpy.context.temp_override(active_object=whole, selected_editable_objects=[whole, *copies]):
        bpy.ops.object.join()
    bpy.data.batch_remove(spent)


def _cut_out(whole: MeshObject, numbers: list[int]) -> None:
    doomed = np.isin(_numbers(whole), numbers)
    edited = bmesh.new()
    edited.from_mesh(whole.data)
    bmesh.ops.delete(edited, geom=[vertex for vertex in edited.verts if doomed[vertex.index]])
    edited.to_mesh(whole.data)
    edited.free()
    for number in numbers:
        del whole.data[SOURCES][str(number)]


def _numbers(whole: MeshObject) -> Array:
    return read_array(attribute(whole.data, PART), "value", 1, np.int32).ravel()


def _in_rig(mouth: Collection, part: MeshObject) -> Array:
    return apply(np.array(rig_from(mouth, part)), read_array(part.data.vertices, "co"))
