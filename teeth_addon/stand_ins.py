"""Meshes that are shown in place of a mouth's own, which stay as they are: its restoration, or its heat map."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Collection, Material, Object

from ..core.geometry.arrays import Array
from ..core.geometry.mesh import Mesh
from ..core.model.mouth import Mouth
from ..core.model.numbers import ROWS, Row, row_of
from ..core.surface.textures import texture_path
from . import images, parts, rows, shapes
from .anchors import put
from .materials import ENAMEL, GUM, SOCKETS, Tissue, material
from .meshes import quad_mesh
from .restore import HEAT, HEAT_SCALE, RESTORED
from .rig import add_subdivision, bind

HEAT_MATERIAL = "heat material"
RAMP = (128, 4)
"""The size of the heat map's picture: errors along its top half, and the gum's grey below."""
GUM_GREY = 0.45


def show_restored(mouth: Collection, restored: Mouth, textures: Path) -> None:
    """With copies of the mouth's materials, which take their maps from this folder if there is one."""
    withdraw(mouth)
    _lay(mouth, RESTORED, restored, [_retextured(mouth, tissue, textures) for tissue in (ENAMEL, GUM)])
    show(mouth, RESTORED)


def show_heat(mouth: Collection, now: Mouth, errors_mm: Mapping[int, Array]) -> None:
    """Each vertex's error is its UV in a ramp, since solid shading shows textures; and its `uncertainty_mm`."""
    withdraw(mouth)

    def ramped(mesh: Mesh, errors: Array, v: float) -> Mesh:
        return replace(
            mesh, uv=np.dstack([errors[mesh.quads] / HEAT_SCALE[-1][0], np.full(mesh.quads.shape, v)]).clip(0, 0.99)
        )

    teeth = {fdi: ramped(tooth, errors_mm[fdi], 0.75) for fdi, tooth in now.teeth.items()}
    gums = {row: ramped(gum, np.full(len(gum.vertices), 0.1), 0.25) for row, gum in now.gums.items()}
    for row, stand_in in _lay(mouth, HEAT, Mouth(teeth, gums), [_heat_material(mouth)] * 2).items():
        errors = np.concatenate([np.zeros(0), *(errors_mm[fdi] for fdi in teeth if row_of(fdi) == row)])
        attribute = stand_in.data.attributes.new("uncertainty_mm", "FLOAT", "POINT")
        put(attribute.data, "value", np.pad(errors, (0, len(attribute.data) - len(errors))))
    show(mouth, HEAT)


def show(mouth: Collection, kind: str) -> None:
    withdraw(mouth)
    bpy.context.view_layer.update()
    for own in rows.shown_meshes(mouth):
        if own.name in bpy.context.view_layer.objects and not own.hide_get():
            hidden = mouth.cuspid_restore.hidden.add()
            hidden.mesh, hidden.rendered = own, not own.hide_render
            _set_shown(own, False, False)
    for stand_in in parts.find_all(mouth, kind).values():
        _set_shown(stand_in, True, True)
    mouth.cuspid_restore.shown = kind


def withdraw(mouth: Collection) -> None:
    """Show the mouth's own meshes again. A heat map is soon out of date, so it is not kept."""
    state = mouth.cuspid_restore
    if state.shown == HEAT:
        discard(mouth, HEAT)
    for stand_in in parts.find_all(mouth, state.shown).values():
        _set_shown(stand_in, False, False)
    for hidden in state.hidden:
        if hidden.mesh:
            _set_shown(hidden.mesh, True, hidden.rendered)
    state.hidden.clear()
    state.shown = ""


def discard(mouth: Collection, kind: str) -> None:
    for row, stand_in in parts.find_all(mouth, kind).items():
        parts.forget(mouth, kind, row)
        bpy.data.batch_remove([stand_in, *[stand_in.data] * (stand_in.data.users == 1)])


def _set_shown(mesh: Object, in_viewport: bool, in_renders: bool) -> None:
    mesh.hide_render = not in_renders
    if mesh.name in bpy.context.view_layer.objects:
        mesh.hide_set(not in_viewport)


def _lay(mouth: Collection, kind: str, shown: Mouth, materials: Sequence[Material]) -> dict[Row, Object]:
    """One mesh for each row: its teeth, then its gum."""
    discard(mouth, kind)
    laid = {}
    for row in ROWS:
        teeth = [tooth for fdi, tooth in shown.teeth.items() if row_of(fdi) == row]
        if meshes := teeth + [gum for own, gum in shown.gums.items() if own == row]:
            data = _joined(f"{kind.title()} {row}", meshes, mouth.cuspid.units_per_mm)
            for each in materials:
                data.materials.append(each)
            is_gum = np.arange(len(data.polygons)) >= sum(len(tooth.quads) for tooth in teeth)
            put(data.polygons, "material_index", is_gum, np.int32)
            laid[row] = parts.add_object(mouth, kind, row, data)
            add_subdivision(laid[row])
            bind(mouth, laid[row], row)
            if row == "lower":
                shapes.catch_up(mouth, laid[row])
    return laid


def _joined(name: str, meshes: Sequence[Mesh], units_per_mm: float) -> bpy.types.Mesh:
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    quads = np.vstack([mesh.quads + start for mesh, start in zip(meshes, starts, strict=False)])
    vertices = np.vstack([mesh.vertices for mesh in meshes]) * units_per_mm
    return quad_mesh(name, Mesh(vertices, quads, np.vstack([mesh.uv for mesh in meshes])))


def _retextured(mouth: Collection, tissue: Tissue, folder: Path) -> Material:
    if old := parts.find(mouth, parts.MATERIAL, key := f"{RESTORED} {tissue.atlas}"):
        bpy.data.materials.remove(old)
    copy = material(mouth, tissue).copy()
    copy.name = f"Cuspid Restored {tissue.name}"
    parts.remember(mouth, parts.MATERIAL, key, copy)
    for channel in SOCKETS if folder.is_dir() else ():
        name = f"{tissue.atlas}_{channel}"
        data = texture_path(folder, tissue.atlas, channel).read_bytes()
        image = images.replace(mouth, parts.TEXTURE, f"{RESTORED}_{name}", data)
        if channel != "colour":
            image.colorspace_settings.is_data = True
        for node in copy.node_tree.nodes:
            if node.type == "TEX_IMAGE" and node.image and node.image == parts.find(mouth, parts.TEXTURE, name):
                node.image = image
    return copy


def _heat_material(mouth: Collection) -> Material:
    if not (made := parts.find(mouth, HEAT_MATERIAL)):
        made = bpy.data.materials.new("Cuspid Uncertainty")
        if made.node_tree is None:
            made.use_nodes = True
        tree = made.node_tree
        shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
        ramp = tree.nodes.new("ShaderNodeTexImage")
        ramp.image, ramp.location, tree.nodes.active = _ramp(), (shader.location.x - 300, shader.location.y), ramp
        tree.links.new(ramp.outputs["Color"], shader.inputs["Base Color"])
        parts.remember(mouth, HEAT_MATERIAL, "", made)
    return made


def _ramp() -> bpy.types.Image:
    errors_mm, *channels = np.array([[mm, *colour] for mm, _, colour in HEAT_SCALE]).T
    pixels = np.full((*RAMP[::-1], 4), [GUM_GREY] * 3 + [1], np.float32)
    along = np.linspace(0, errors_mm[-1], RAMP[0])
    pixels[RAMP[1] // 2 :, :, :3] = np.transpose([np.interp(along, errors_mm, channel) for channel in channels])
    image = bpy.data.images.new("Cuspid Uncertainty", *RAMP)
    image.pixels.foreach_set(pixels.ravel())
    image.pack()
    return image
