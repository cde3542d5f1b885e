"""The sidebar's Replacement panel, its settings and its buttons."""

import zlib
from typing import ClassVar

import bpy
from bpy.props import PointerProperty, StringProperty
from bpy.types import Context, PropertyGroup, Scene

from .operators import JobOperator, SceneOperator
from .panels import Sidebar, paragraph
from .properties import RELATIVE
from .worker import Job


class CuspidReplacement(PropertyGroup):
    """`before` holds, as JSON, what the scene's settings were before they were set for the plate."""

    output: StringProperty(
        name="Folder",
        description="For what is learnt from the plate, and for the rendered layers. If empty, beside the .blend",
        subtype="DIR_PATH",
        options=RELATIVE,
    )
    original: StringProperty(
        name="Original",
        description="The result with the teeth that the plate shows, if the scene's mouth was opened from another",
        subtype="DIR_PATH",
        options=RELATIVE,
    )
    studio: PointerProperty(type=bpy.types.Scene)
    shading: PointerProperty(type=bpy.types.NodeTree)
    compositing: PointerProperty(type=bpy.types.NodeTree)
    before: StringProperty(default="{}")
    remarks: StringProperty()
    made_from: StringProperty()


def sources(scene: Scene) -> str:
    """Differs once the stages of a replacement may no longer fit."""
    mouth, clip = scene.cuspid.mouth, scene.cuspid.footage.clip
    if not (mouth and clip):
        return ""
    return str((zlib.crc32(mouth.cuspid.record.encode()), clip.frame_start - clip.frame_offset))


class CUSPID_OT_set_up_replacement(JobOperator):
    """Make a render put the scene's teeth into the plate, in place of the person's own and matched to them"""

    bl_idname = "cuspid.set_up_replacement"
    bl_label = "Set Up Replacement"
    module = "replacing"


class CUSPID_OT_remove_replacement(SceneOperator):
    """Take the replacement's nodes out, and put the scene's settings back. No file is deleted"""

    bl_idname = "cuspid.remove_replacement"
    bl_label = "Remove Replacement"
    needs = None

    def execute(self, context: Context) -> set[str]:
        from .replacing import remove_replacement

        return self.attempt(context, lambda: remove_replacement(context.scene))


class CUSPID_PT_replacement(Sidebar):
    bl_label = "Replacement"
    bl_parent_id = "CUSPID_PT_footage"
    bl_options: ClassVar = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(context.scene.cuspid.footage.clip or context.scene.cuspid_replacement.compositing)

    def draw(self, context: Context) -> None:
        settings, layout = context.scene.cuspid_replacement, self.layout
        layout.enabled = not Job.running
        paragraph(context, layout, "Renders put these teeth into the plate.")
        layout.prop(settings, "output", text="", placeholder="Layers: beside the .blend")
        layout.prop(settings, "original", text="", placeholder="Original teeth: this mouth's")
        row = layout.row(align=True)
        row.operator("cuspid.set_up_replacement", icon="NODE_COMPOSITING")
        if settings.compositing:
            row.operator("cuspid.remove_replacement", text="", icon="X")
            if settings.made_from != sources(context.scene):
                layout.label(text="The track has changed: set it up again", icon="ERROR")
            for line in settings.remarks.splitlines():
                paragraph(context, layout, line)


CLASSES = (CuspidReplacement, CUSPID_OT_set_up_replacement, CUSPID_OT_remove_replacement, CUSPID_PT_replacement)
