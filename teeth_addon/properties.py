"""What the add-on keeps in a .blend: the sidebar's settings on the scene, and each mouth's on its collection."""

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from mathutils import Matrix

from ..core.jobs import TEXTURE_SIZE, TEXTURE_SIZES

RELATIVE = {"PATH_SUPPORTS_BLEND_RELATIVE"}


class CuspidPhoto(bpy.types.PropertyGroup):
    """A row of the photo list. `name` is the file's, and `view` what the last fit called it."""

    path: StringProperty(name="File", subtype="FILE_PATH", options=RELATIVE)
    view: StringProperty()
    status: EnumProperty(items=[("NEW", "New", ""), ("FITTED", "Fitted", ""), ("REJECTED", "Rejected", "")])
    reason: StringProperty()
    mirror: EnumProperty(
        name="Mirrored",
        description="Whether the photo was taken through a mirror or saved flipped, as selfies often are",
        items=[
            ("AUTO", "Auto", "Let the other photos tell, where they can"),
            ("MIRRORED", "Yes", "Taken through a mirror, or saved flipped"),
            ("UNMIRRORED", "No", "Shows the person the right way round"),
        ],
    )
    bake: BoolProperty(name="Bake", description="Use this photo when baking textures", default=True)


class CuspidFootage(bpy.types.PropertyGroup):
    clip: PointerProperty(name="Clip", description="The movie or image sequence to track", type=bpy.types.MovieClip)
    camera: EnumProperty(
        name="Camera",
        items=[
            ("FIXED", "Fixed Camera", "Make a camera that stands still, and put all motion on the head"),
            ("SCENE", "Scene Camera", "Use the shot's tracked camera, with the clip's lens distortion"),
        ],
    )
    head: PointerProperty(
        name="Head",
        description="An object on your own head track, at real scale, to carry the teeth while they are hidden",
        type=bpy.types.Object,
    )
    person: StringProperty(name="Person", description="A tracking marker on the face to follow, if there are several")
    use_mouth: BoolProperty(
        name="Keep the Teeth",
        description="Track the mouth as it is. Otherwise fit it again, to the clip's best frames",
        default=True,
    )
    set_scene: BoolProperty(name="Set Frame Rate and Range", description="Give the scene those of the clip")
    use_range: BoolProperty(name="Only a Range", description="Track these frames again and keep the keys on all others")
    start: IntProperty(name="Start", default=1)
    end: IntProperty(name="End", default=250)
    output: StringProperty(
        name="Result Folder",
        description="Also keep the track here, with an overlay movie for review. The .blend does not depend on it",
        subtype="DIR_PATH",
        options=RELATIVE,
    )


class CuspidSettings(bpy.types.PropertyGroup):
    footage: PointerProperty(type=CuspidFootage)
    photos: CollectionProperty(type=CuspidPhoto)
    active_photo: IntProperty(name="Photo", min=0)
    missing: StringProperty(name="Missing Teeth", description="FDI numbers of teeth that the person lacks, as 12,22")
    measure: StringProperty(
        name="Known Size",
        description="In mm: one tooth's width, as 11=8.6, or from tip to tip, as 13,23=34.5. Photos alone give no size",
    )
    cameras: StringProperty(
        name="Calibration",
        description="A COLMAP model of the photos. Its cameras are held fixed, and the mouth is placed in its space",
        subtype="DIR_PATH",
        options=RELATIVE,
    )
    labels: StringProperty(
        name="Labels",
        description="A folder of your own mattes, each named as its photo: an FDI number per tooth pixel, "
        "1 for gum, 2 for lips and 0 for unknown",
        subtype="DIR_PATH",
        options=RELATIVE,
    )
    output: StringProperty(
        name="Result Folder",
        description="Also keep the fit's overlays, PLY and glTF files here. The .blend does not depend on them",
        subtype="DIR_PATH",
        options=RELATIVE,
    )
    texture_size: EnumProperty(
        name="Texture Size",
        items=[(str(size), f"{size} px", "") for size in TEXTURE_SIZES],
        default=str(TEXTURE_SIZE),
    )
    mouth: PointerProperty(
        name="Mouth",
        description="The mouth that fitting updates. Clear this to make another",
        type=bpy.types.Collection,
        poll=lambda _, collection: bool(collection.cuspid.record),
    )
    error: StringProperty()


class CuspidPart(bpy.types.PropertyGroup):
    """A datablock under the name that the add-on knows it by, so that artists may rename, move or copy theirs."""

    block: PointerProperty(type=bpy.types.ID)


class CuspidMouth(bpy.types.PropertyGroup):
    """`record` and `mattes` are the result's own files, the second in base64, so that baking needs only the .blend.

    `placement` is where a calibration last put the rig. Any other part of its transform is the artist's.
    """

    parts: CollectionProperty(type=CuspidPart)
    units_per_mm: FloatProperty()
    placement: FloatVectorProperty(size=(4, 4), subtype="MATRIX", default=[list(row) for row in Matrix()])
    remarks: StringProperty()
    record: StringProperty()
    mattes: StringProperty()


CLASSES = (CuspidPhoto, CuspidFootage, CuspidSettings, CuspidPart, CuspidMouth)
