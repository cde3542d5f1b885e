"""The objects of the tongue, the lining and the saliva lines. They are laid to the gums, and keep an artist's edits."""

import bpy

from ....core.bridge import SoftPart, part_of, title_of
from ....core.bridge.scene import IS_CHEEK, Mesh, Mouth, soft_meshes
from ....core.errors import InputError
from ...blender.arrays import attribute, write_array
from ...blender.types import MeshObject
from ...state import parts
from ...state.mouth import Collection
from ...state.settings import own_scenes
from .. import meshes
from ..rig import add_tongue_bones, row_of_soft
from . import motion
from .materials import CHEEK, soft_material

INTERIOR: tuple[SoftPart, ...] = "tongue", "lining"
SHOWN = "cuspid_shown"
"""A property of the object: 0 if Cuspid last hid it, 1 if it left it to renders only, and 2 if it showed it."""


def lay(mouth: Collection) -> None:
    """Lay the soft parts to the teeth and gums as they are now. One that is switched off is not made, only moved."""
    try:
        shape = meshes.read_mouth(mouth)
    except InputError:
        shape = meshes.unedited_mouth(mouth)
    existing = parts.find_all(mouth, parts.SOFT)
    laid = soft_meshes(shape, mouth.cuspid_soft.without - set(map(part_of, existing)))
    if laid:
        parts.retire(mouth, parts.SOFT, existing.keys() - laid.keys())
    for name, mesh in laid.items():
        if part_of(name) == "saliva" and name in existing:
            _renew_saliva(mouth, existing[name], name, mesh)
        part = meshes.move_part(mouth, parts.SOFT, name, mesh) or _add(mouth, name, mesh, shape)
        if name == "tongue":
            motion.shape_tongue(mouth, part, mesh, shape)
    mouth.cuspid_soft.is_laid |= bool(laid)
    add_tongue_bones(mouth)
    show(mouth)


def show(mouth: Collection) -> None:
    """Show or hide each part as the switches say. Until they say otherwise, the artist's own choice stays.

    None is in the way while a fit is corrected or a heat map is shown, and no saliva lies on restored teeth.
    """
    stand_in = mouth.cuspid_restore.shown
    is_corrected = any(scene.cuspid.mouth == mouth and scene.cuspid.showing != "NONE" for scene in own_scenes())
    for name, part in parts.find_all(mouth, parts.SOFT).items():
        is_replaced = stand_in == parts.HEAT or (stand_in and part_of(name) == "saliva")
        is_on = part_of(name) not in mouth.cuspid_soft.without and not is_replaced
        if part.get(SHOWN) != (state := 0 if not is_on else 1 if is_corrected else 2):
            was_rendered = not part.hide_render if part.get(SHOWN) else True
            parts.set_shown(part, state == 2 and was_rendered)
            part.hide_render, part[SHOWN] = not (state and was_rendered), state


def rendered(mouth: Collection) -> list[MeshObject]:
    """Return the soft parts that a render of the view layer would show."""
    layer = bpy.context.view_layer
    layer.update()
    found = parts.find_all(mouth, parts.SOFT).values()
    return [part for part in found if part.name in layer.objects and not part.hide_render]


def _add(mouth: Collection, name: str, mesh: Mesh, shape: Mouth) -> MeshObject:
    part = meshes.add_part(mouth, parts.SOFT, name, mesh, title_of(name), soft_material(mouth, part_of(name)))
    _leave_out_of_replacements(parts.move_apart(mouth, part, parts.SOFT, "Cuspid Soft Parts"))
    if name == "lining":
        write_array(attribute(part.data, CHEEK, "FLOAT"), "value", IS_CHEEK)
    if name in INTERIOR:
        motion.weigh(part, name, mesh, shape)
    else:
        part.visible_shadow = False
        part.hide_select = True  # It lies over the teeth, and would take clicks that are meant for them.
    meshes.follow_row(mouth, part, row_of_soft(name))
    return part


def _renew_saliva(mouth: Collection, part: MeshObject, name: str, mesh: Mesh) -> None:
    """Its strips come and go with the teeth and their contacts, so the object gets a new mesh when they differ."""
    if not meshes.has_template(part.data, mesh):
        meshes.renew_mesh(mouth, part, mesh)
        meshes.follow_row(mouth, part, row_of_soft(name))


def _leave_out_of_replacements(own: bpy.types.Collection) -> None:
    for studio in filter(None, (scene.cuspid_replacement.studio for scene in own_scenes())):
        studio.view_layers[0].update()
        for layer in (each for top in studio.view_layers[0].layer_collection.children for each in top.children):
            layer.exclude |= layer.collection == own
