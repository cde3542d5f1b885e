"""Putting a mouth in a character, and taking it out again."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Collection, Scene

from ...core.errors import InputError
from ...core.model.numbers import row_of
from ...core.model.template import IS_CROWN
from .. import shapes
from ..meshes import read_mouth
from ..rig import build_rig
from . import binding, cuts, jaw, placing
from .binding import bound_character
from .survey import at_rest, old_teeth, survey


def choose(mouth: Collection, character: str, old_teeth: str = "", upper_bone: str = "", lower_bone: str = "") -> None:
    """Fill in the mouth's settings by name."""
    objects, settings = bpy.context.view_layer.objects, mouth.cuspid_delivery
    bpy.context.view_layer.update()
    if unknown := [name for name in (character, old_teeth) if name and name not in objects]:
        raise InputError("the scene has no such object", "give its name as the Outliner shows it", unknown[0])
    settings.character, settings.old_teeth = objects[character], objects.get(old_teeth)
    settings.upper_bone, settings.lower_bone = upper_bone, lower_bone


def attach(scene: Scene, mouth: Collection, corners: Sequence[Sequence[float]] | None = None) -> None:
    """To the character in the mouth's settings. `corners` are in the world, as the character is posed now."""
    settings = mouth.cuspid_delivery
    if settings.character is None:
        raise InputError("no character is chosen", "pick its armature or its head")
    bpy.context.view_layer.update()
    if settings.character.name not in bpy.context.view_layer.objects:
        raise InputError(f"{settings.character.name}: is not in this scene's view layer", "choose the character again")
    character = survey(mouth, settings.character, settings.upper_bone, settings.lower_bone)
    build_rig(mouth)
    old, teeth = old_teeth(character, settings.old_teeth), read_mouth(mouth).teeth
    crowns = [tooth.vertices[IS_CROWN] for fdi, tooth in teeth.items() if row_of(fdi) == "upper"]
    if not crowns:
        raise InputError(f"{mouth.name}: has no upper teeth to place it by", "fit it again")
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
    """Back to where the mouth was, with its own animation, and the old teeth shown again."""
    if mouth.cuspid_delivery.attached.is_bound:
        placing.show_old_teeth(mouth)
        binding.unbind(mouth)
        mouth.cuspid_delivery.property_unset("attached")
        bpy.context.view_layer.update()


def follow_track(mouth: Collection) -> None:
    """After a new track: an attached mouth stays in its head, and a jaw that the last track moved follows this one."""
    state = mouth.cuspid_delivery.attached
    if state.is_bound and state.root:
        binding.hold_still(mouth)
        if state.keys_character or not jaw.is_animated(bound_character(mouth)):
            key_character(mouth)


def key_character(mouth: Collection) -> None:
    """Key the character's jaw from the mouth's track, in place of any keys on those frames."""
    if not jaw.track_curves(mouth):
        raise InputError(f"{mouth.name}: its jaw has no keys", "track a clip first")
    jaw.key_from_track(mouth, bound_character(mouth))
    mouth.cuspid_delivery.attached.keys_character = True


def report(mouth: Collection) -> list[str]:
    state = mouth.cuspid_delivery.attached
    return [state.summary, state.verdict, *(f"{entry.name}: {entry.teeth}." for entry in state.cuts)]


def add_shape_keys(mouth: Collection) -> None:
    """ARKit's four. In a character they move as its jaw does."""
    motions, state = shapes.typical_motions(mouth), mouth.cuspid_delivery.attached
    if state.is_bound:
        motions |= shapes.motions_of(mouth) if state.keyed else jaw.shape_motions(mouth, bound_character(mouth), {})
    shapes.add_shape_keys(mouth, motions)
