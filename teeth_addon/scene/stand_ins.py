"""Stand-ins are meshes that are shown in place of a mouth's own, which stay unchanged: a restoration or a heat map."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Material

from ...core.bridge import ROWS, Row, row_of
from ...core.bridge.scene import Mesh, Mouth
from ..blender.arrays import write_array
from ..blender.borrowed import assign
from ..blender.types import MeshObject
from ..state import parts
from ..state.mouth import Collection
from . import rows
from .meshes import follow_row, quad_mesh
from .rig import add_subdivision
from .soft import meshes as soft


def show(mouth: Collection, kind: parts.MeshKind) -> None:
    hide(mouth)
    bpy.context.view_layer.update()
    for own in rows.shown_meshes(mouth):
        if own.name in bpy.context.view_layer.objects and not own.hide_get():
            assign(mouth.cuspid_restore.hidden.add(), mesh=own, rendered=not own.hide_render)
            parts.set_shown(own, False)
    for stand_in in parts.find_all(mouth, kind).values():
        parts.set_shown(stand_in, True)
    mouth.cuspid_restore.shown = kind
    soft.show(mouth)


def hide(mouth: Collection) -> None:
    """Show the mouth's own meshes again. A heat map is soon out of date, so it is not kept."""
    state = mouth.cuspid_restore
    if state.shown == parts.HEAT:
        discard(mouth, parts.HEAT)
    for stand_in in parts.find_all(mouth, parts.MeshKind(state.shown)).values():
        parts.set_shown(stand_in, False)
    for hidden in state.hidden:
        if hidden.mesh:
            parts.set_shown(hidden.mesh, True)
            hidden.mesh.hide_render = not hidden.rendered
    state.hidden.clear()
    if state.shown:
        state.shown = ""
        soft.show(mouth)


def discard(mouth: Collection, kind: parts.MeshKind) -> None:
    for row, stand_in in parts.find_all(mouth, kind).items():
        parts.forget(mouth, kind, row)
        bpy.data.batch_remove([stand_in, stand_in.data] if stand_in.data.users == 1 else [stand_in])


def build(
    mouth: Collection, kind: parts.MeshKind, shown: Mouth, materials: Sequence[Material]
) -> dict[Row, MeshObject]:
    """Make a stand-in for each row, from its teeth and then its gum."""
    discard(mouth, kind)
    built = {}
    for row in ROWS:
        teeth = [tooth for fdi, tooth in shown.teeth.items() if row_of(fdi) == row]
        if meshes := teeth + [gum for own, gum in shown.gums.items() if own == row]:
            data = _joined(f"{kind.title()} {row}", meshes, mouth.cuspid.units_per_mm)
            for each in materials:
                data.materials.append(each)
            is_gum = np.arange(len(data.polygons)) >= sum(len(tooth.quads) for tooth in teeth)
            write_array(data.polygons, "material_index", is_gum, np.int32)
            built[row] = parts.add_object(mouth, kind, row, data)
            add_subdivision(built[row])
            follow_row(mouth, built[row], row)
    return built


def _joined(name: str, meshes: Sequence[Mesh], units_per_mm: float) -> bpy.types.Mesh:
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    quads = np.vstack([mesh.quads + start for mesh, start in zip(meshes, starts, strict=False)])
    vertices = np.vstack([mesh.vertices for mesh in meshes]) * units_per_mm
    return quad_mesh(name, Mesh(vertices, quads, np.vstack([mesh.uv for mesh in meshes])))
