"""The sidebar's settings, which a .blend keeps on each scene."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, cast

import bpy
from bpy.types import Image, Mask, MovieClip, NodeTree, Object, PropertyGroup

from ...core.bridge import (
    MOUTH_SLIDERS,
    TEETH,
    TEXTURE_SIZE,
    TEXTURE_SIZES,
    TOOTH_SLIDERS,
    Edits,
    Slider,
    partner,
    spaces,
)
from ..blender import props
from ..blender.borrowed import has_property
from ..blender.colour_spaces import scene_name, search_spaces, set_space
from ..blender.props import Hook
from ..blender.types import CameraObject
from .mouth import Collection, edits_of
from .parts import PHOTO_SIZE

corrected: "Hook[[Scene], None]" = Hook()
photo_chosen: "Hook[[Scene, Context], None]" = Hook()
work_done: "Hook[[Scene], None]" = Hook()
version_named: "Hook[[Scene], None]" = Hook()
sliders_moved: "Hook[[Scene, Edits], None]" = Hook()


def _colour_space(description: str, **options: object) -> str:
    return props.string(
        name="Colour Space", description=description, search=search_spaces, search_options={"SUGGESTION"}, **options
    )


def _corrected(photo: "CuspidPhoto", context: "Context") -> None:
    corrected(photo.id_data)


def is_artists_camera(candidate: Object) -> bool:
    return candidate.type == "CAMERA" and not has_property(candidate, PHOTO_SIZE)


class CuspidPhoto(PropertyGroup):
    """A row of the photo list. Its `name` is the file's."""

    id_data: "Scene"

    path = props.file(name="File")
    view = props.string(description="What the last fit called it")
    status = props.enum(items=props.plain_items("New", "Fitted", "Rejected", "Placing"))
    reason = props.string()
    mirror = props.enum(
        name="Mirrored",
        description="Whether the photo was taken through a mirror or saved flipped, as selfies often are",
        items=[
            ("AUTO", "Auto", "Let the other photos tell, where they can"),
            ("MIRRORED", "Yes", "Taken through a mirror, or saved flipped"),
            ("UNMIRRORED", "No", "Shows the person the right way round"),
        ],
        update=_corrected,
    )
    bake = props.boolean(name="Bake", description="Use this photo when baking textures", default=True)
    colour_space = _colour_space("Of this photo alone. If empty, that of its image in the .blend, or the one for all")
    marks = props.string(description="Its pins, box, numbers and masks, as a hints file has them", default="{}")
    pins_only = props.boolean(
        name="Pins Only", description="Use nothing that was detected in this photo, only its pins", update=_corrected
    )
    use_focal = props.boolean(name="Set Focal Length", description="Hold it at this value", update=_corrected)
    focal_mm = props.real(
        name="Focal Length",
        description="For a sensor whose longer side is 36 mm, with the photo as it is cropped",
        unit="CAMERA",
        default=50,
        min=8,
        max=1200,
        soft_max=200,
        update=_corrected,
    )
    camera = props.pointer(
        CameraObject,
        name="Camera",
        description="The scene's camera that took this photo. It is held fixed, and the mouth is placed before it",
        poll=lambda _, candidate: is_artists_camera(candidate),
        update=_corrected,
    )


def _forget_space(footage: "CuspidFootage", context: "Context") -> None:
    footage.colour_space = ""


def _show_in_space(footage: "CuspidFootage", context: "Context") -> None:
    if footage.colour_space and footage.clip and (name := scene_name(spaces.ColourSpace(footage.colour_space))):
        set_space(footage.clip, name)


class CuspidFootage(PropertyGroup):
    clip = props.pointer(
        MovieClip, name="Clip", description="The movie or image sequence to track", update=_forget_space
    )
    colour_space = _colour_space(
        "If empty, the clip's own, or what an EXR's or DPX's header says", update=_show_in_space
    )
    camera = props.enum(
        name="Camera",
        items=[
            ("FIXED", "Fixed Camera", "Make a camera that stands still, and put all motion on the head"),
            ("SCENE", "Scene Camera", "Use the shot's tracked camera, with the clip's lens distortion"),
        ],
    )
    head = props.pointer(
        Object, name="Head", description="An object on your own head track, at real scale, to carry hidden teeth"
    )
    person = props.string(name="Person", description="A tracking marker on the face to follow, if there are several")
    use_mouth = props.boolean(
        name="Keep the Teeth",
        description="Track the mouth as it is. Otherwise fit it again, to the clip's best frames",
        default=True,
    )
    set_scene = props.boolean(name="Set Frame Rate and Range", description="Give the scene those of the clip")
    use_range = props.boolean(
        name="Only a Range", description="Track these frames again and keep the keys on all others"
    )
    start = props.integer(name="Start", default=1)
    end = props.integer(name="End", default=250)
    has_untracked = props.boolean()
    untracked = props.integers(size=2, description="The first and last frame whose pins are newer than the track")
    output = props.folder(
        name="Result Folder",
        description="Also keep the track here, with an overlay movie for review. The .blend does not depend on it",
    )


def _slider(name: str, slider: Slider, of_tooth: bool) -> float:
    """Declare a slider that keeps no value: it shows and sets the `edits` of the scene's mouth."""

    def read(group: CuspidPhoto) -> float:
        settings = group.id_data.cuspid
        edits = edits_of(settings.mouth)
        return (edits.teeth.get(settings.tooth, {}) if of_tooth else edits.mouth).get(name, 0.0)

    def write(group: CuspidPhoto, value: float) -> None:
        settings = group.id_data.cuspid
        edits, change = edits_of(settings.mouth), {name: round(value, 3)}
        if not of_tooth:
            edits = Edits({**edits.mouth, **change}, edits.teeth)
        elif settings.tooth in TEETH:
            chosen = (settings.tooth, partner(settings.tooth)) if settings.symmetric else (settings.tooth,)
            edits = Edits(edits.mouth, {**edits.teeth, **{n: {**edits.teeth.get(n, {}), **change} for n in chosen}})
        sliders_moved(group.id_data, edits)

    return props.real(
        name=f"{slider.label} ({slider.unit})" if slider.unit else slider.label,
        description=slider.about,
        min=-slider.reach,
        max=slider.reach,
        precision=2 if slider.reach < 20 else 1,
        options=set(),
        get=read,
        set=write,
    )


def _slider_group(name: str, sliders: Mapping[str, Slider], of_tooth: bool) -> type[PropertyGroup]:
    declared = {key: _slider(key, slider, of_tooth) for key, slider in sliders.items()}
    return type(name, (PropertyGroup,), {"__module__": __name__, **declared})


CuspidSliders = _slider_group("CuspidSliders", MOUTH_SLIDERS, of_tooth=False)
CuspidToothSliders = _slider_group("CuspidToothSliders", TOOTH_SLIDERS, of_tooth=True)


def _fade_photo(settings: "CuspidSettings", context: "Context") -> None:
    if settings.showing == "PHOTO" and settings.viewer and settings.viewer.parent and not settings.previewed:
        settings.viewer.data.background_images[0].alpha = settings.opacity


class CuspidSettings(PropertyGroup):
    footage = props.pointer(CuspidFootage)
    photos = props.collection(CuspidPhoto)
    active_photo = props.integer(
        name="Photo",
        description="Choose a photo to see the fit drawn over it",
        min=0,
        update=lambda settings, context: photo_chosen(settings.id_data, context),
    )
    missing = props.string(name="Missing Teeth", description="FDI numbers of teeth that the person lacks, as 12,22")
    measure = props.string(
        name="Known Size",
        description="In mm: one tooth's width, as 11=8.6, or from tip to tip, as 13,23=34.5. Photos alone give no size",
    )
    colour_space = _colour_space("Of the photos, or of only the EXR, DPX and 16-bit ones. If empty, as each file says")
    ocio = props.string(description="The configuration that an opened result found its colour spaces in")
    cameras = props.folder(
        name="Calibration",
        description="A COLMAP model of the photos. Its cameras are held fixed, and the mouth is placed in its space",
    )
    labels = props.folder(
        name="Labels",
        description="A folder of your own mattes, each named as its photo: an FDI number per tooth pixel, "
        "1 for gum, 2 for lips and 0 for unknown",
    )
    prior = props.file(name="Prior", description="Tooth statistics from cuspid learn, to use in place of Cuspid's own")
    output = props.folder(
        name="Result Folder",
        description="Also keep the fit's overlays, PLY and glTF files here. The .blend does not depend on them",
    )
    texture_size = props.enum(
        name="Texture Size", items=[(str(size), f"{size} px", "") for size in TEXTURE_SIZES], default=str(TEXTURE_SIZE)
    )
    mouth = props.pointer(
        Collection,
        name="Mouth",
        description="The mouth that fitting updates. Clear this to make another",
        poll=lambda _, collection: bool(collection.cuspid.record),
    )
    error = props.string()
    present = props.string(description="The teeth that are known to be there, as JSON", default="[]")
    waiting = props.string(description="Locks and sliders that were loaded before there was a mouth", default="{}")
    correction = props.string(description="Names the last correction, until a fit has followed it")
    unfitted = props.boolean()
    home = props.string(description="The folder that the .blend was saved in")
    showing = props.enum(items=props.plain_items("None", "Photo", "Footage"))
    previewed = props.string(description="The fitted photo or frame that is shown with the design, if any")
    viewer = props.pointer(CameraObject)
    tool = props.enum(
        name="Tool",
        items=[
            ("PIN", "Pin", "Drag a point of a tooth to where it belongs", "PINNED", 0),
            ("BOX", "Box", "Drag a box round the mouth, if another was found or none", "SELECT_SET", 1),
            ("NUMBER", "Number", "Click a tooth that has the wrong number", "LINENUMBERS_ON", 2),
            ("MASK", "Mask", "Draw round what hides the teeth or is taken for one", "MOD_MASK", 3),
        ],
    )
    opacity = props.real(
        name="Photo",
        description="How much the photo covers the teeth",
        subtype="FACTOR",
        default=0.85,
        min=0,
        max=1,
        update=_fade_photo,
    )
    show_outlines = props.boolean(
        name="Outlines", description="Draw the detected and the fitted outlines", default=True
    )
    show_handles = props.boolean(name="Handles", description="Show the handles that edit the design", default=True)
    auto_fit = props.boolean(
        name="Fit After Each Correction", description="In the background, while you go on correcting", default=True
    )
    tooth = props.integer(name="Tooth", description="The FDI number of the tooth that the sliders move", default=11)
    symmetric = props.boolean(name="Both Sides", description="Set each slider for the same tooth on the other side too")
    sliders = props.pointer(CuspidSliders)
    tooth_sliders = props.pointer(CuspidToothSliders)

    @property
    def chosen_photo(self) -> CuspidPhoto | None:
        return self.photos[min(self.active_photo, len(self.photos) - 1)] if self.photos else None

    @property
    def has_handles(self) -> bool:
        """Whether a preview has handles on it. It has none while it shows the teeth as they were before."""
        if not (self.previewed and self.mouth and self.show_handles):
            return False
        return self.mouth.cuspid_design.is_shown or not self.mouth.cuspid_design.applied


CHOICES = [
    ("keep", "Keep", "Leave it as the plate has it, whatever has changed"),
    ("replace", "Replace", "Draw it afresh, without the plate's stains"),
    ("remove", "Remove", "Take it out"),
    ("in_front", "In Front", "If it has changed, pass it in front of the other row and its lip"),
    ("behind", "Behind", "Keep it behind the lips, however long it is"),
]
"""Each is also the name of the field that lists the teeth for which it was chosen."""


def _teeth_field(name: str, description: str) -> str:
    return props.string(name=name, description=f"{description}, as 11,21 or upper")


def _multiplier(name: str, description: str) -> float:
    return props.real(name=name, description=description, default=1, min=0, max=4, soft_max=2)


class CuspidReplacement(PropertyGroup):
    output = props.folder(
        name="Folder",
        description="For what is learnt from the plate, and for the rendered layers. If empty, beside the .blend",
    )
    original = props.folder(
        name="Original",
        description="The result with the teeth that the plate shows, if the scene's mouth was opened from another",
    )
    version = props.string(
        name="Version",
        description="A folder of this name takes the layers and passes, so that one look does not overwrite another",
        update=lambda settings, _: version_named(settings.id_data),
    )
    passes = props.boolean(
        name="Passes", description="A render also writes a multi-layer EXR of each frame, and a Nuke script"
    )
    matte = props.file(
        name="Matte", description="A movie, or any file of a sequence with the plate's numbers. White hides the teeth"
    )
    mask = props.pointer(Mask, name="Mask", description="A mask that was drawn on the clip. It hides the teeth")
    matte_use = props.enum(
        name="Use",
        items=[
            ("ADD", "Add to Lips", "Hide the teeth here too, as behind a finger"),
            ("REPLACE", "Replace Lips", "Use this in place of the lips that Cuspid finds"),
        ],
    )

    keep = _teeth_field("Keep", "Teeth that stay as the plate has them")
    replace = _teeth_field("Replace", "Teeth that are drawn afresh, without the plate's stains")
    remove = _teeth_field("Remove", "Teeth that are taken out")
    in_front = _teeth_field("In Front", "Changed teeth that pass in front of the other row and its lip")
    behind = _teeth_field("Behind", "Teeth that stay behind the lips, however long they are")
    choice = props.enum(name="Set To", description="What a click on the chart does", items=CHOICES, default="keep")
    healed = props.boolean(name="Healed Ridge", description="A removed tooth leaves a healed ridge, not a socket")
    exposure = props.real(name="Exposure", description="Stops of light on the teeth that change", min=-4, max=4)
    tint = props.reals(
        name="Tint", description="Multiplies their colour", subtype="COLOR", default=(1, 1, 1), min=0, max=4, soft_max=1
    )
    softness = _multiplier("Softness", "Multiplies the plate's blur on what is drawn")
    grain = _multiplier("Grain", "Multiplies the plate's grain on what is drawn")
    light = props.enum(
        name="Light",
        items=[
            ("PLATE", "Plate", "Light the teeth that change as the plate's own are lit"),
            ("SCENE", "Scene", "Light them with the scene's lamps and world"),
        ],
    )

    studio = props.pointer(bpy.types.Scene)
    stages = props.pointer(Image, description="It names a file in the stages, so that Blender keeps that path right")
    shading = props.pointer(NodeTree, description="The group that version 0.3.0 put into the materials")
    compositing = props.pointer(NodeTree)
    before = props.string(description="The scene's settings before and after they were changed, as JSON", default="{}")
    remarks = props.string()
    made_from = props.string(description="Identifies the track that it was set up for")


if TYPE_CHECKING:

    class Scene(bpy.types.Scene):
        """A scene as mypy is to see it, with the properties that `register` adds."""

        cuspid: CuspidSettings
        cuspid_replacement: CuspidReplacement
        camera: CameraObject

    class Context(bpy.types.Context):
        scene: Scene
        space_data: bpy.types.SpaceView3D

else:
    Scene, Context = bpy.types.Scene, bpy.types.Context


def current_context() -> Context:
    return cast(Context, bpy.context)


def own_scenes() -> list[Scene]:
    """Return the scenes that are not linked from another file."""
    return [scene for scene in cast(list[Scene], bpy.data.scenes) if not scene.library]
