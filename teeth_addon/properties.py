"""What the add-on keeps in a .blend: the sidebar's settings on the scene, and each mouth's on its collection."""

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Context, Object
from mathutils import Matrix

from ..core.errors import InputError
from ..core.jobs import TEXTURE_SIZE, TEXTURE_SIZES
from . import colour, refit
from .sliders import CuspidSliders, CuspidToothSliders

RELATIVE = {"PATH_SUPPORTS_BLEND_RELATIVE"}


def _colour_space(description: str, **options: object) -> object:
    return StringProperty(
        name="Colour Space", description=description, search=colour.choices, search_options={"SUGGESTION"}, **options
    )


def _forget_space(footage: "CuspidFootage", context: Context) -> None:
    footage.colour_space = ""


def _corrected(owner: bpy.types.PropertyGroup, context: Context) -> None:
    refit.note_correction(owner.id_data)


def _chosen(settings: "CuspidSettings", context: Context) -> None:
    """Choosing a photo in the sidebar shows it."""
    if settings.photos and (settings.showing == "PHOTO" or (context.area and context.area.type == "VIEW_3D")):
        from .viewer import show_photo

        try:
            show_photo(settings.id_data, context.area)
        except InputError as error:
            settings.error = str(error)


def _faded(settings: "CuspidSettings", context: Context) -> None:
    if settings.showing == "PHOTO" and settings.viewer and settings.viewer.parent:
        settings.viewer.data.background_images[0].alpha = settings.opacity


def _is_artists_camera(photo: "CuspidPhoto", candidate: Object) -> bool:
    return candidate.type == "CAMERA" and "cuspid_size" not in candidate


class CuspidPhoto(bpy.types.PropertyGroup):
    """A row of the photo list. `name` is the file's, and `view` what the last fit called it.

    `marks` are its pins, box, numbers and masks, as a hints file has them.
    """

    path: StringProperty(name="File", subtype="FILE_PATH", options=RELATIVE)
    view: StringProperty()
    status: EnumProperty(items=[(status.upper(), status, "") for status in ("New", "Fitted", "Rejected", "Placing")])
    reason: StringProperty()
    mirror: EnumProperty(
        name="Mirrored",
        description="Whether the photo was taken through a mirror or saved flipped, as selfies often are",
        items=[
            ("AUTO", "Auto", "Let the other photos tell, where they can"),
            ("MIRRORED", "Yes", "Taken through a mirror, or saved flipped"),
            ("UNMIRRORED", "No", "Shows the person the right way round"),
        ],
        update=_corrected,
    )
    bake: BoolProperty(name="Bake", description="Use this photo when baking textures", default=True)
    colour_space: _colour_space("Of this photo alone. If empty, that of its image in the .blend, or the one for all")
    marks: StringProperty(default="{}")
    pins_only: BoolProperty(
        name="Pins Only", description="Use nothing that was detected in this photo, only its pins", update=_corrected
    )
    use_focal: BoolProperty(
        name="Set Focal Length", description="Hold the focal length at this value", update=_corrected
    )
    focal_mm: FloatProperty(
        name="Focal Length",
        description="For a sensor whose longer side is 36 mm, with the photo as it is cropped",
        unit="CAMERA",
        default=50,
        min=8,
        max=1200,
        soft_max=200,
        update=_corrected,
    )
    camera: PointerProperty(
        name="Camera",
        description="The scene's camera that took this photo. It is held fixed, and the mouth is placed before it",
        type=Object,
        poll=_is_artists_camera,
        update=_corrected,
    )


class CuspidFootage(bpy.types.PropertyGroup):
    clip: PointerProperty(
        name="Clip", description="The movie or image sequence to track", type=bpy.types.MovieClip, update=_forget_space
    )
    colour_space: _colour_space(
        "If empty, the clip's own, or what the header of an EXR or DPX says", update=colour.follow_sidebar
    )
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
    has_untracked: BoolProperty()
    untracked: IntVectorProperty(size=2, description="The first and last frame whose pins are newer than the track")
    output: StringProperty(
        name="Result Folder",
        description="Also keep the track here, with an overlay movie for review. The .blend does not depend on it",
        subtype="DIR_PATH",
        options=RELATIVE,
    )


class CuspidSettings(bpy.types.PropertyGroup):
    """`present` lists the teeth that are known to be there, and `waiting` holds locks and sliders that were loaded
    before there was a mouth, both as JSON. `correction` names the last one that no fit has followed yet. `home` is the
    folder that the .blend was saved in, and `ocio` the configuration that an opened result found its colour spaces in.
    """

    footage: PointerProperty(type=CuspidFootage)
    photos: CollectionProperty(type=CuspidPhoto)
    active_photo: IntProperty(
        name="Photo", description="Choose a photo to see the fit drawn over it", min=0, update=_chosen
    )
    missing: StringProperty(name="Missing Teeth", description="FDI numbers of teeth that the person lacks, as 12,22")
    measure: StringProperty(
        name="Known Size",
        description="In mm: one tooth's width, as 11=8.6, or from tip to tip, as 13,23=34.5. Photos alone give no size",
    )
    colour_space: _colour_space("Of the photos, or of only the EXR, DPX and 16-bit ones. If empty, as each file says")
    ocio: StringProperty()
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
    prior: StringProperty(
        name="Prior",
        description="Tooth statistics from cuspid learn, to use for photos and scans in place of Cuspid's own",
        subtype="FILE_PATH",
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
    present: StringProperty(default="[]")
    waiting: StringProperty(default="{}")
    correction: StringProperty()
    unfitted: BoolProperty()
    home: StringProperty()
    showing: EnumProperty(items=[(what.upper(), what, "") for what in ("None", "Photo", "Footage")])
    viewer: PointerProperty(type=Object)
    tool: EnumProperty(
        name="Tool",
        items=[
            ("PIN", "Pin", "Drag a point of a tooth to where it belongs", "PINNED", 0),
            ("BOX", "Box", "Drag a box round the mouth, if another was found or none", "SELECT_SET", 1),
            ("NUMBER", "Number", "Click a tooth that has the wrong number", "LINENUMBERS_ON", 2),
            ("MASK", "Mask", "Draw round what hides the teeth or is taken for one", "MOD_MASK", 3),
        ],
    )
    opacity: FloatProperty(
        name="Photo",
        description="How much the photo covers the teeth",
        subtype="FACTOR",
        default=0.85,
        min=0,
        max=1,
        update=_faded,
    )
    show_outlines: BoolProperty(name="Outlines", description="Draw the detected and the fitted outlines", default=True)
    auto_fit: BoolProperty(
        name="Fit After Each Correction", description="In the background, while you go on correcting", default=True
    )
    tooth: IntProperty(name="Tooth", description="The FDI number of the tooth that the sliders move", default=11)
    symmetric: BoolProperty(name="Both Sides", description="Set each slider for the same tooth on the other side too")
    sliders: PointerProperty(type=CuspidSliders)
    tooth_sliders: PointerProperty(type=CuspidToothSliders)

    @property
    def chosen_photo(self) -> CuspidPhoto | None:
        return self.photos[min(self.active_photo, len(self.photos) - 1)] if self.photos else None


class CuspidText(bpy.types.PropertyGroup):
    text: StringProperty()


class CuspidPart(bpy.types.PropertyGroup):
    """A datablock under the name that the add-on knows it by, so that artists may rename, move or copy theirs."""

    block: PointerProperty(type=bpy.types.ID)


class CuspidMouth(bpy.types.PropertyGroup):
    """`record`, `mattes` and `files` are the result's own, the last two in base64, so that the .blend needs no other.

    `edits` are the sliders as JSON. `revision` changes whenever the record or the meshes do, but for a drag.
    `is_fit` says that fitting again would lose nothing: the mouth is neither a scan's nor restored.
    `rough_gums` have only followed a drag. `placement` is where a calibration last put the rig. Any other part of its
    transform is the artist's.
    """

    parts: CollectionProperty(type=CuspidPart)
    units_per_mm: FloatProperty()
    placement: FloatVectorProperty(size=(4, 4), subtype="MATRIX", default=[list(row) for row in Matrix()])
    remarks: StringProperty()
    record: StringProperty()
    mattes: StringProperty()
    files: CollectionProperty(type=CuspidText)
    locks: CollectionProperty(type=CuspidText)
    edits: StringProperty(default="{}")
    revision: StringProperty()
    is_fit: BoolProperty(default=True)
    rough_gums: BoolProperty()


CLASSES = (
    CuspidSliders,
    CuspidToothSliders,
    CuspidPhoto,
    CuspidFootage,
    CuspidSettings,
    CuspidText,
    CuspidPart,
    CuspidMouth,
)
