"""What a mouth keeps of its look and of its character, and the sliders of its jaw."""

import math
from collections.abc import Callable

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    FloatVectorProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Context, Object, PropertyGroup

from . import parts

WETNESS = 0.6


class CuspidHidden(PropertyGroup):
    """A mesh that holds old teeth, and whether it was hidden before."""

    mesh: PointerProperty(type=Object)
    hide_viewport: BoolProperty()
    hide_render: BoolProperty()


class CuspidCut(PropertyGroup):
    """`name` is the jaw's pose."""

    teeth: StringProperty()
    place: FloatVectorProperty()


class CuspidAttachment(PropertyGroup):
    """What Attach bound the mouth to, what it found, and all that Detach puts back."""

    is_bound: BoolProperty()
    root: PointerProperty(type=Object)
    keyed: PointerProperty(type=Object)
    upper: StringProperty()
    lower: StringProperty()
    keys_character: BoolProperty(description="The keys on the character's jaw came from the mouth's track")

    summary: StringProperty()
    verdict: StringProperty()
    cuts: CollectionProperty(type=CuspidCut)

    hidden: CollectionProperty(type=CuspidHidden)
    parent: PointerProperty(type=Object)
    parent_bone: StringProperty()
    parent_inverse: FloatVectorProperty(size=(4, 4), subtype="MATRIX")
    basis: FloatVectorProperty(size=(4, 4), subtype="MATRIX")
    scale: FloatProperty(default=1, description="Over the rig's scale before")


def _restyle(step: str) -> Callable[[PropertyGroup, Context], None]:
    def update(settings: PropertyGroup, context: Context) -> None:
        from . import materials

        getattr(materials, step)(settings.id_data)

    return update


def _jaw_slider(movement: int, **options: object) -> object:
    """It keeps no value of its own, so it always shows what the jaw bone does, and the bone takes the keys."""

    def read(settings: PropertyGroup) -> float:
        from .rig import movements_of

        rig = parts.find(settings.id_data, parts.RIG)
        jaw = rig and rig.pose and rig.pose.bones.get(parts.JAW_BONE)
        return float(movements_of(settings.id_data, jaw.location, jaw.rotation_euler)[movement]) if jaw else 0.0

    def write(settings: PropertyGroup, value: float) -> None:
        from .rig import move_jaw

        move_jaw(settings.id_data, movement, value)

    return FloatProperty(get=read, set=write, options=set(), precision=1, **options)


def _is_character(settings: PropertyGroup, candidate: Object) -> bool:
    return candidate.type in ("ARMATURE", "MESH", "EMPTY") and candidate.name not in settings.id_data.all_objects


class CuspidDelivery(PropertyGroup):
    jaw_open: _jaw_slider(
        0, name="Open", description="Open the jaw", subtype="ANGLE", soft_min=0, soft_max=math.radians(32)
    )
    jaw_protrude: _jaw_slider(1, name="Protrude (mm)", description="Push it forward", soft_min=-1.5, soft_max=9)
    jaw_slide: _jaw_slider(2, name="Slide (mm)", description="Slide it to the person's left", soft_min=-10, soft_max=10)

    shade: FloatProperty(
        name="Tooth Shade",
        description="From bleached, through the photos' shade at 0, to dark and yellow",
        min=-1,
        max=1,
        options=set(),
        update=_restyle("apply_shades"),
    )
    gum_shade: FloatProperty(
        name="Gum Shade",
        description="From pale, through the photos' shade at 0, to deeply pigmented",
        min=-1,
        max=1,
        options=set(),
        update=_restyle("apply_shades"),
    )
    wetness: FloatProperty(
        name="Wetness",
        description="From dried with air to freshly licked",
        min=0,
        max=1,
        default=WETNESS,
        options=set(),
        update=_restyle("apply_wetness"),
    )

    joined: BoolProperty(description="Whether the mouth shows one mesh per row")
    character: PointerProperty(
        name="Character", description="Its armature, or its head's mesh", type=Object, poll=_is_character
    )
    old_teeth: PointerProperty(
        name="Old Teeth",
        description="The mesh of the teeth to replace. Needed only if no name of an object, group or material says so",
        type=Object,
        poll=lambda settings, candidate: candidate.type == "MESH" and _is_character(settings, candidate),
    )
    upper_bone: StringProperty(name="Head Bone", description="Carries the upper teeth. Rigify and CC need none")
    lower_bone: StringProperty(name="Jaw Bone", description="Carries the lower teeth. Rigify and CC need none")
    attached: PointerProperty(type=CuspidAttachment)


CLASSES = (CuspidHidden, CuspidCut, CuspidAttachment, CuspidDelivery)
