"""Hiding parts of a character without changing them: whole objects by their switches, and pieces by a mask."""

from contextlib import AbstractContextManager

import numpy as np

from ....core.bridge.scene import Array
from ...blender.borrowed import assign, borrowed
from ...blender.types import MeshObject
from ...state.mouth import Collection
from .surface import final_subdivision

OLD_TEETH = "Cuspid Old Teeth"
"""The name of the mask and the vertex group that hide part of a mesh."""


def hide(mouth: Collection, vertices: dict[MeshObject, Array]) -> None:
    """Hide these vertices of each mesh, besides any that are hidden already."""
    hidden = mouth.cuspid_delivery.attached.hidden
    for mesh, chosen in vertices.items():
        if all(entry.mesh != mesh for entry in hidden):
            assign(hidden.add(), mesh=mesh, hide_viewport=mesh.hide_viewport, hide_render=mesh.hide_render)
        if chosen.all():
            mesh.hide_viewport = mesh.hide_render = True
            continue
        group = mesh.vertex_groups.get(OLD_TEETH) or mesh.vertex_groups.new(name=OLD_TEETH)
        group.add(np.flatnonzero(chosen).tolist(), 1, "REPLACE")
        if OLD_TEETH not in mesh.modifiers:
            place = len(mesh.modifiers) - len(final_subdivision(mesh))
            mask = assign(mesh.modifiers.new(OLD_TEETH, "MASK"), vertex_group=OLD_TEETH, invert_vertex_group=True)
            mesh.modifiers.move(mesh.modifiers.find(mask.name), place)


def show(mouth: Collection) -> None:
    """Undo all hiding."""
    for entry in (entry for entry in mouth.cuspid_delivery.attached.hidden if entry.mesh):
        if OLD_TEETH in entry.mesh.modifiers:
            entry.mesh.modifiers.remove(entry.mesh.modifiers[OLD_TEETH])
        if OLD_TEETH in entry.mesh.vertex_groups:
            entry.mesh.vertex_groups.remove(entry.mesh.vertex_groups[OLD_TEETH])
        entry.mesh.hide_viewport, entry.mesh.hide_render = entry.hide_viewport, entry.hide_render


def shown(mouth: Collection) -> AbstractContextManager[None]:
    """Undo all hiding until the context ends."""
    changes: list[tuple[object, str, object]] = []
    for entry in (entry for entry in mouth.cuspid_delivery.attached.hidden if entry.mesh):
        changes += [(entry.mesh, name, getattr(entry, name)) for name in ("hide_viewport", "hide_render")]
        changes += [(mask, "show_viewport", False) for mask in entry.mesh.modifiers if mask.name == OLD_TEETH]
    return borrowed(changes)
