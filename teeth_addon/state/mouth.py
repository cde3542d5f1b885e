"""What a .blend keeps of each mouth, on the collection that holds its objects."""

import json
from collections.abc import Iterable
from math import radians
from typing import TYPE_CHECKING, cast

import bpy
from bpy.types import ID, Object, PropertyGroup
from mathutils import Matrix

from ...core.bridge import ALTERNATIVES, LIMITS, SOFT_PARTS, Edits, SoftPart
from ..blender import props
from ..blender.props import Hook
from ..blender.types import MeshObject
from .attachment import TONGUES, CuspidAttachment
from .design import CuspidDesign

WETNESS = 0.6
"""A new mouth is this wet, and so is the one in a plate."""

shade_changed: "Hook[[Collection], None]" = Hook()
wetness_changed: "Hook[[Collection], None]" = Hook()
soft_switched: "Hook[[Collection], None]" = Hook()
jaw_read: "Hook[[Collection, int], float]" = Hook()
jaw_moved: "Hook[[Collection, int, float], None]" = Hook()


class CuspidText(PropertyGroup):
    text = props.string()


class CuspidPart(PropertyGroup):
    """A datablock under the name that the add-on knows it by, so that artists may rename, move or copy theirs."""

    block = props.pointer(ID)


class CuspidMouth(PropertyGroup):
    """The mouth's parts and its packed result, so that the .blend needs no other file."""

    parts = props.collection(CuspidPart)
    units_per_mm = props.real()
    placement = props.matrix(
        description="Where a calibration last put the rig. The rest of its transform is the artist's",
        default=[row[:] for row in Matrix()[:]],
    )
    remarks = props.string()
    record = props.string(description="The text of result.json")
    mattes = props.string(description="The mattes' file, in base64")
    files = props.collection(CuspidText, description="The other state files, in base64")
    locks = props.collection(CuspidText)
    edits = props.string(description="The sliders, as JSON", default="{}")
    revision = props.string(description="Changes whenever the record or the meshes do, except during a drag")
    is_fit = props.boolean(description="It is neither a scan's nor restored, so a new fit loses nothing", default=True)
    rough_gums = props.boolean(description="The gums have only followed a drag, and are yet to be deformed")


class CuspidReplaced(PropertyGroup):
    """A mesh that a stand-in hides, and whether it was in renders before."""

    mesh = props.pointer(MeshObject)
    rendered = props.boolean()


def _design_slider(key: str, **options: object) -> float:
    return props.real(min=LIMITS[key][0], max=LIMITS[key][1], **{"step": 10, "precision": 1} | options)


class CuspidRestore(PropertyGroup):
    teeth = props.string(name="Teeth", description="FDI numbers of the teeth to restore, as 11,21")
    width = _design_slider("width", name="Width (mm)", description="Wider than proposed; below 0, narrower")
    length = _design_slider("length", name="Length (mm)", description="Longer than proposed; below 0, shorter")
    shade = _design_slider(
        "shade",
        name="Shade",
        description="Steps lighter, or below 0 darker. With no tooth chosen, this whitens them all",
        step=100,
        precision=0,
    )
    pick = props.integer(
        name="Alternative", description="0 is the most probable; the others are likely too", min=0, max=ALTERNATIVES
    )
    output = props.folder(name="Result Folder", description="Also keep the full-size previews and the STL files here")
    remarks = props.string()
    design = props.string(description="The restored teeth, and the shades of all, as JSON", default="{}")
    shown = props.string(description="The kind of stand-in that is shown in place of the mouth's own meshes, if any")
    hidden = props.collection(CuspidReplaced)


def _jaw_slider(movement: int, **options: object) -> float:
    """Declare a slider that keeps no value: it shows and moves the jaw bone, which takes the keys."""
    return props.real(
        get=lambda group: jaw_read(group.id_data, movement),
        set=lambda group, value: jaw_moved(group.id_data, movement, value),
        options=set(),
        precision=1,
        **options,
    )


def _look_slider(changed: "Hook[[Collection], None]", **options: object) -> float:
    return props.real(max=1, options=set(), update=lambda group, _: changed(group.id_data), **options)


def _is_character(settings: "CuspidDelivery", candidate: Object) -> bool:
    return candidate.type in ("ARMATURE", "MESH", "EMPTY") and candidate.name not in settings.id_data.all_objects


class CuspidDelivery(PropertyGroup):
    id_data: "Collection"

    jaw_open = _jaw_slider(
        0, name="Open", description="Open the jaw", subtype="ANGLE", soft_min=0, soft_max=radians(32)
    )
    jaw_protrude = _jaw_slider(1, name="Protrude (mm)", description="Push it forward", soft_min=-1.5, soft_max=9)
    jaw_slide = _jaw_slider(
        2, name="Slide (mm)", description="Slide it to the person's left", soft_min=-10, soft_max=10
    )

    shade = _look_slider(
        shade_changed, name="Tooth Shade", description="From bleached, through the photos' at 0, to yellow", min=-1
    )
    gum_shade = _look_slider(
        shade_changed, name="Gum Shade", description="From pale, through the photos' at 0, to deeply pigmented", min=-1
    )
    wetness = _look_slider(
        wetness_changed, name="Wetness", description="From dried with air to freshly licked", min=0, default=WETNESS
    )

    joined = props.boolean(description="Whether the mouth shows one mesh per row")
    character = props.pointer(
        Object, name="Character", description="Its armature, or its head's mesh", poll=_is_character
    )
    old_teeth = props.pointer(
        MeshObject,
        name="Old Teeth",
        description="The mesh of the teeth to replace. Needed only if Attach does not find them",
        poll=lambda settings, candidate: candidate.type == "MESH" and _is_character(settings, candidate),
    )
    upper_bone = props.string(
        name="Head Bone", description="Carries the upper teeth. Needed only if it has no old teeth"
    )
    lower_bone = props.string(
        name="Jaw Bone", description="Carries the lower teeth. Needed only if it has no old teeth"
    )
    whose_tongue = props.enum(name="Tongue", items=TONGUES)
    attached = props.pointer(CuspidAttachment)


def _soft_switch(name: str, description: str) -> bool:
    return props.boolean(
        name=name,
        description=description,
        default=True,
        options=set(),
        update=lambda own, _: soft_switched(own.id_data),
    )


class CuspidSoft(PropertyGroup):
    """Which soft parts the mouth has. One that is switched off is hidden, and keeps the artist's work."""

    tongue = _soft_switch("Tongue", "Show, render and export the tongue")
    lining = _soft_switch("Lining", "Show, render and export the cheeks, the floor, the soft palate and the throat")
    saliva = _soft_switch("Saliva", "Show, render and export the wet line along the gums and between the teeth")
    is_laid = props.boolean(description="The parts have been laid. A .blend from before there were any lacks this")

    @property
    def without(self) -> frozenset[SoftPart]:
        return frozenset(name for name in SOFT_PARTS if not getattr(self, name))

    def switch_off(self, names: Iterable[SoftPart]) -> None:
        """Switch these parts off without making or hiding any, which is left to the caller."""
        with soft_switched.muted():
            for name in names:
                setattr(self, name, False)


if TYPE_CHECKING:

    class Collection(bpy.types.Collection):
        """A collection as mypy is to see it, with the properties that `register` adds."""

        cuspid: CuspidMouth
        cuspid_design: CuspidDesign
        cuspid_restore: CuspidRestore
        cuspid_delivery: CuspidDelivery
        cuspid_soft: CuspidSoft

else:
    Collection = bpy.types.Collection


def all_mouths() -> list[Collection]:
    return [each for each in cast(list[Collection], bpy.data.collections) if each.cuspid.record]


def edits_of(mouth: Collection | None) -> Edits:
    return Edits.from_json(json.loads(mouth.cuspid.edits)) if mouth else Edits()
