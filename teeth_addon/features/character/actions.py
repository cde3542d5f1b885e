"""Putting a mouth in a character, and taking it out again."""

from collections.abc import Sequence

import bpy
import numpy as np

from ....core.bridge import row_of
from ....core.bridge.scene import IS_CROWN
from ....core.errors import InputError
from ...blender.borrowed import assign
from ...scene import shapes
from ...scene.character import binding, jaw
from ...scene.character.binding import bound_character, key_character
from ...scene.character.survey import at_rest, old_teeth, survey
from ...scene.meshes import read_mouth
from ...scene.rig import build_rig
from ...state.mouth import Collection
from ...state.settings import Scene
from . import cuts, placing


def choose(mouth: Collection, character: str, old_teeth: str = "", upper_bone: str = "", lower_bone: str = "") -> None:
    """Fill in the mouth's settings by name."""
    objects, settings = bpy.context.view_layer.objects, mouth.cuspid_delivery
    bpy.context.view_layer.update()
    if unknown := [name for name in (character, old_teeth) if name and name not in objects]:
        raise InputError("the scene has no such object", "give its name as the Outliner shows it", unknown[0])
    assign(settings, character=objects[character], old_teeth=objects.get(old_teeth))
    assign(settings, upper_bone=upper_bone, lower_bone=lower_bone)


def attach(scene: Scene, mouth: Collection, corners: Sequence[Sequence[float]] | None = None) -> None:
    """Attach the mouth to the character in its settings. `corners` are in the world, as the character is posed now."""
    settings = mouth.cuspid_delivery
    if settings.character is None:
        raise InputError("no character is chosen", "pick its armature or its head")
    bpy.context.view_layer.update()
    if settings.character.name not in bpy.context.view_layer.objects:
        raise InputError("is not in this scene's view layer", "choose the character again", settings.character.name)
    character = survey(mouth, settings.character, settings.upper_bone, settings.lower_bone)
    build_rig(mouth)
    old = old_teeth(character, settings.old_teeth)
    teeth = read_mouth(mouth).teeth
    crowns = [tooth.vertices[IS_CROWN] for fdi, tooth in teeth.items() if row_of(fdi) == "upper"]
    if not crowns:
        raise InputError("has no upper teeth to place it by", "fit it again", mouth.name)
    given = placing.corners_at_rest(character, corners, bool(old))
    again = settings.attached.root == character.root and settings.attached.keys_character
    detach(mouth)
    with at_rest(character):
        bpy.context.view_layer.update()
        placement = placing.placement_of(scene, mouth, character, old, given, np.vstack(crowns))
        binding.bind(mouth, character, old, placement)
    settings.attached.keys_character = again
    if jaw.track_curves(mouth) and not jaw.is_animated(bound_character(mouth)):
        key_character(mouth)
    scene.frame_set(scene.frame_current)
    cuts.check(mouth)


def detach(mouth: Collection) -> None:
    """Put the mouth back where it was, with its own animation, and show the old teeth again."""
    if mouth.cuspid_delivery.attached.is_bound:
        placing.show_old_teeth(mouth)
        binding.unbind(mouth)
        mouth.cuspid_delivery.property_unset("attached")
        bpy.context.view_layer.update()


def report(mouth: Collection) -> list[str]:
    state = mouth.cuspid_delivery.attached
    return [state.summary, state.verdict, *(f"{entry.name}: {entry.teeth}." for entry in state.cuts)]


def add_shape_keys(mouth: Collection) -> None:
    """Add ARKit's four jaw shapes. In a character, they move as its jaw does."""
    motions = shapes.typical_motions(mouth)
    state = mouth.cuspid_delivery.attached
    if state.is_bound:
        motions |= shapes.motions_of(mouth) if state.keyed else jaw.shape_motions(mouth, bound_character(mouth), {})
    shapes.add_shape_keys(mouth, motions)
