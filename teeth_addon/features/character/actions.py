"""Putting a mouth in a character, and taking it out again."""

from collections.abc import Sequence

import bpy

from ....core.bridge import row_of
from ....core.bridge.scene import IS_CROWN
from ....core.errors import InputError
from ...blender.borrowed import assign
from ...scene import shapes
from ...scene.character import binding, jaw
from ...scene.character.binding import bound_character, key_character
from ...scene.character.survey import at_rest, named_keys, survey
from ...scene.meshes import read_mouth
from ...scene.rig import build_rig, release_jaw
from ...state.mouth import Collection
from ...state.parts import TONGUE_OUT
from ...state.settings import Scene
from . import cuts, fitting, hiding, placing
from .poses import read_face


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
    teeth = read_mouth(mouth).teeth
    crowns = {fdi: tooth.vertices[IS_CROWN] for fdi, tooth in teeth.items() if row_of(fdi) == "upper"}
    if not crowns:
        raise InputError("has no upper teeth to place it by", "fit it again", mouth.name)
    with hiding.shown(mouth):
        plan = placing.plan(scene, mouth, character, crowns, corners)
    again = settings.attached.root == character.root and settings.attached.keys_character
    detach(mouth)
    with at_rest(plan.character):
        bpy.context.view_layer.update()
        binding.bind(mouth, plan.character, plan.old.lower_row if plan.old else {}, plan.placement)
    settings.attached.summary = " ".join([plan.summary, *_replace_old_mouth(mouth, plan)])
    settings.attached.keys_character = again
    if jaw.track_curves(mouth) and not jaw.is_animated(bound_character(mouth)):
        key_character(mouth)
    scene.frame_set(scene.frame_current)
    check(mouth)


def check(mouth: Collection) -> None:
    """Fit our gums and lining to the character as the rig stands now, and find where teeth cut its lips."""
    character = bound_character(mouth)
    release_jaw(mouth)
    binding.remove_key(mouth, binding.FIT)
    face = read_face(mouth, character)
    fitting.fit_tissue(mouth, face)
    cuts.keep_cuts(mouth, face)
    bpy.context.view_layer.update()


def _replace_old_mouth(mouth: Collection, plan: placing.Plan) -> list[str]:
    """Hide the old teeth and gums, and one of the two tongues. Return a sentence on that, if there were two."""
    state, whose, old = mouth.cuspid_delivery.attached, mouth.cuspid_delivery.whose_tongue, plan.old
    is_better = bool(old and old.has_tongue and (old.has_good_tongue or not mouth.cuspid_soft.tongue))
    is_kept = whose == "CHARACTER" or (whose == "AUTO" and is_better)
    if old:
        hiding.hide(mouth, old.dental if is_kept else old.everything)
    if mouth.cuspid_soft.tongue == is_kept and (is_kept or whose == "OURS"):
        mouth.cuspid_soft.tongue, state.switched_tongue = not is_kept, "OFF" if is_kept else "ON"
    theirs = named_keys(plan.character.meshes, [TONGUE_OUT]).get(TONGUE_OUT)
    if theirs and TONGUE_OUT not in state.links:
        binding.link(mouth, TONGUE_OUT, plan.character.keys(theirs)[0])
    return ["It keeps its own tongue." if is_kept else "Our tongue replaces its own."] if old and old.has_tongue else []


def detach(mouth: Collection) -> None:
    """Put the mouth back where it was, with its own animation, and show the old teeth again."""
    if mouth.cuspid_delivery.attached.is_bound:
        hiding.show(mouth)
        binding.unbind(mouth)
        if switched := mouth.cuspid_delivery.attached.switched_tongue:
            mouth.cuspid_soft.tongue = switched == "OFF"
        mouth.cuspid_delivery.property_unset("attached")
        bpy.context.view_layer.update()


def report(mouth: Collection) -> list[str]:
    state = mouth.cuspid_delivery.attached
    return [
        *filter(None, (state.summary, state.fitting, state.verdict)),
        *(f"{c.name}: {c.teeth}." for c in state.cuts),
    ]


def add_shape_keys(mouth: Collection) -> None:
    """Add ARKit's four jaw shapes. In a character, they move as its jaw does."""
    motions = shapes.typical_motions(mouth)
    state = mouth.cuspid_delivery.attached
    if state.is_bound:
        motions |= {} if state.keyed else jaw.bone_motions(mouth, bound_character(mouth))
        motions |= {name: each for name, each in shapes.motions_of(mouth).items() if state.keyed or name in state.links}
        for entry in state.links:
            entry.is_added &= entry.name not in shapes.MOVEMENTS
    shapes.add_shape_keys(mouth, motions)
