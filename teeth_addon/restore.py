"""The sidebar's Restore panel, its settings and its buttons."""

from typing import ClassVar

import bpy
from bpy.props import BoolProperty, CollectionProperty, FloatProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Collection, Context, OperatorProperties, PropertyGroup, UILayout

from ..core.design import ALTERNATIVES, LIMITS
from ..core.model.numbers import TEETH, name_of
from . import parts
from .chart import draw_chart
from .operators import JobOperator, MouthOperator, SceneOperator
from .panels import MouthPanel, draw_job, paragraph
from .properties import RELATIVE
from .worker import Job

RESTORED, PICTURE = "restored", "restoration picture"
"""Kinds of part."""


def _limits(name: str) -> dict[str, int]:
    return dict(zip(("min", "max"), LIMITS[name], strict=True))


class CuspidReplaced(PropertyGroup):
    """A mesh that a stand-in hides, and whether it was in renders before."""

    mesh: PointerProperty(type=bpy.types.Object)
    rendered: BoolProperty()


class CuspidRestore(PropertyGroup):
    """`shown` is the kind of stand-in that takes the place of the mouth's own meshes, if any does."""

    teeth: StringProperty(name="Teeth", description="FDI numbers of the teeth to restore, as 11,21")
    width: FloatProperty(
        name="Width (mm)",
        description="Wider than proposed; below 0, narrower",
        step=10,
        precision=1,
        **_limits("width"),
    )
    length: FloatProperty(
        name="Length (mm)",
        description="Longer than proposed; below 0, shorter",
        step=10,
        precision=1,
        **_limits("length"),
    )
    shade: FloatProperty(
        name="Shade",
        description="Steps lighter, or below 0 darker. With no tooth chosen, this whitens them all",
        step=100,
        precision=0,
        **_limits("shade"),
    )
    pick: IntProperty(
        name="Alternative", description="0 is the most probable; the others are likely too", min=0, max=ALTERNATIVES
    )
    output: StringProperty(
        name="Result Folder",
        description="Also keep the full-size previews and the STL files here",
        subtype="DIR_PATH",
        options=RELATIVE,
    )
    remarks: StringProperty()
    shown: StringProperty()
    hidden: CollectionProperty(type=CuspidReplaced)

    @property
    def chosen(self) -> set[int]:
        return {fdi for fdi in TEETH if str(fdi) in self.teeth.replace(",", " ").split()}


class CUSPID_OT_choose_to_restore(SceneOperator):
    bl_idname = "cuspid.choose_to_restore"
    bl_label = "Choose Tooth"

    tooth: IntProperty()

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return f"Restore the {name_of(properties.tooth)}" if properties.tooth in TEETH else "Choose a tooth to restore"

    def execute(self, context: Context) -> set[str]:
        settings = context.scene.cuspid.mouth.cuspid_restore
        settings.teeth = ",".join(map(str, sorted(settings.chosen ^ {self.tooth})))
        return {"FINISHED"}


class CUSPID_OT_restore(JobOperator):
    """Propose the chosen teeth from this person's others, and preview them in the photos. The mouth is not changed"""

    bl_idname = "cuspid.restore"
    bl_label = "Restore"
    module = "restoring"


class CUSPID_OT_toggle_restoration(MouthOperator):
    """Switch the viewport and renders between the restored teeth and the mouth's own"""

    bl_idname = "cuspid.toggle_restoration"
    bl_label = "Show Restored"
    needs = "mouth", "Restore some teeth first"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and bool(parts.find_all(context.scene.cuspid.mouth, RESTORED))

    def work(self, context: Context, mouth: Collection) -> None:
        from .stand_ins import show, withdraw

        if mouth.cuspid_restore.shown == RESTORED:
            withdraw(mouth)
        else:
            show(mouth, RESTORED)


class CUSPID_OT_discard_restoration(MouthOperator):
    """Remove the restored teeth and their pictures from the scene"""

    bl_idname = "cuspid.discard_restoration"
    bl_label = "Discard Restoration"

    def work(self, context: Context, mouth: Collection) -> None:
        from .restoring import discard_restoration

        discard_restoration(mouth)


class CUSPID_OT_show_picture(SceneOperator):
    """Open this picture in a window of its own"""

    bl_idname = "cuspid.show_picture"
    bl_label = "Show Picture"
    bl_options: ClassVar = {"INTERNAL"}

    key: StringProperty()

    def execute(self, context: Context) -> set[str]:
        image = parts.find(context.scene.cuspid.mouth, PICTURE, self.key)
        bpy.ops.wm.window_new()
        window = context.window_manager.windows[-1]
        area = window.screen.areas[0]
        area.ui_type = "IMAGE_EDITOR"
        area.spaces.active.image = image
        region = next(region for region in area.regions if region.type == "WINDOW")
        with context.temp_override(window=window, area=area, region=region):
            bpy.ops.image.view_all(fit_view=True)
        return {"FINISHED"}


class CUSPID_PT_restore(MouthPanel):
    bl_label = "Restore"
    bl_order = 48

    def draw(self, context: Context) -> None:
        layout, mouth = self.layout, context.scene.cuspid.mouth
        settings, present = mouth.cuspid_restore, parts.find_all(mouth, parts.TOOTH)
        chosen = settings.chosen

        def button(cell: UILayout, fdi: int) -> None:
            cell.alert = str(fdi) not in present and fdi not in chosen
            cell.operator("cuspid.choose_to_restore", text=str(fdi), depress=fdi in chosen).tooth = fdi

        if not chosen:
            paragraph(
                context,
                layout,
                "Choose the teeth to restore; the red ones are missing. To whiten them all, set only Shade.",
            )
        draw_chart(context, layout, button)
        column = layout.column(align=True)
        column.enabled = not Job.running
        for name in ("width", "length", "pick", "shade"):
            row = column.row(align=True)
            row.enabled = bool(chosen) or name == "shade"
            row.prop(settings, name)
        layout.prop(settings, "output", text="", placeholder="Folder for previews and STL")
        draw_job(context, layout, "cuspid.restore")
        if parts.find_all(mouth, RESTORED):
            row = layout.row(align=True)
            row.operator("cuspid.toggle_restoration", icon="HIDE_OFF", depress=settings.shown == RESTORED)
            row.operator("cuspid.discard_restoration", text="", icon="TRASH")
            column = layout.column(align=True)
            for key in parts.find_all(mouth, PICTURE):
                column.operator("cuspid.show_picture", text=key, icon="IMAGE_DATA", translate=False).key = key
            for remark in [*settings.remarks.splitlines(), "A visual preview, not a medical device."]:
                paragraph(context, layout, remark)


CLASSES = (
    CuspidReplaced,
    CuspidRestore,
    CUSPID_OT_choose_to_restore,
    CUSPID_OT_restore,
    CUSPID_OT_toggle_restoration,
    CUSPID_OT_discard_restoration,
    CUSPID_OT_show_picture,
    CUSPID_PT_restore,
)
