"""The sidebar's Restore and Uncertainty panels, their settings and their buttons."""

from typing import ClassVar

import bpy
from bpy.props import BoolProperty, CollectionProperty, FloatProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Collection, Context, OperatorProperties, PropertyGroup, UILayout

from ..core.model.numbers import TEETH, name_of
from ..core.restore import ALTERNATIVES, LIMITS
from . import parts
from .chart import draw_chart
from .operators import JobOperator, MouthOperator, SceneOperator
from .panels import MouthPanel, draw_job, paragraph
from .properties import RELATIVE
from .worker import Job

RESTORED, HEAT, PICTURE = "restored", "heat", "restoration picture"
"""Kinds of part."""
HEAT_SCALE = (
    (0.2, "COLLECTION_COLOR_05", (0.3, 0.62, 0.92)),
    (0.4, "COLLECTION_COLOR_04", (0.42, 0.8, 0.42)),
    (0.6, "COLLECTION_COLOR_03", (0.96, 0.86, 0.28)),
    (1.0, "COLLECTION_COLOR_01", (0.9, 0.25, 0.22)),
)
"""An error in mm, the icon that stands for it in the legend, and its sRGB colour on the teeth."""
REMARKS = ("A photo of", "The chains")
"""How the mouth's remarks on its uncertainty begin."""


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
        name="Width, mm", description="In mm, wider than proposed", step=10, precision=1, **_limits("width")
    )
    length: FloatProperty(
        name="Length, mm", description="In mm, longer than proposed", step=10, precision=1, **_limits("length")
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

    @classmethod
    def register(cls) -> None:
        bpy.types.Collection.cuspid_restore = PointerProperty(type=cls)

    @classmethod
    def unregister(cls) -> None:
        del bpy.types.Collection.cuspid_restore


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


class CUSPID_OT_sample_posterior(JobOperator):
    """Check the uncertainty by sampling the fit's posterior. This takes up to a minute, and moves no tooth"""

    bl_idname = "cuspid.sample_posterior"
    bl_label = "Check by Sampling"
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


class CUSPID_OT_toggle_heat_map(MouthOperator):
    """Colour the teeth by how far each spot is expected to be from the real tooth"""

    bl_idname = "cuspid.toggle_heat_map"
    bl_label = "Heat Map"

    def work(self, context: Context, mouth: Collection) -> None:
        from .restoring import show_heat
        from .stand_ins import withdraw

        if mouth.cuspid_restore.shown == HEAT:
            withdraw(mouth)
            return
        show_heat(mouth)
        for area in context.screen.areas if context.screen else ():
            if area.type == "VIEW_3D":
                area.spaces.active.shading.color_type = "TEXTURE"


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
    bl_order = 40

    def draw(self, context: Context) -> None:
        layout, mouth = self.layout, context.scene.cuspid.mouth
        settings, present = mouth.cuspid_restore, parts.find_all(mouth, parts.TOOTH)
        chosen = settings.chosen

        def button(cell: UILayout, fdi: int) -> None:
            cell.alert = str(fdi) not in present and fdi not in chosen
            cell.operator("cuspid.choose_to_restore", text=str(fdi), depress=fdi in chosen).tooth = fdi

        if not chosen:
            paragraph(context, layout, "Choose the teeth to restore; the red ones are missing. Or set only a shade.")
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


class CUSPID_PT_uncertainty(MouthPanel):
    bl_label = "Uncertainty"
    bl_order = 25

    def draw(self, context: Context) -> None:
        layout, mouth = self.layout, context.scene.cuspid.mouth
        is_shown = mouth.cuspid_restore.shown == HEAT
        layout.operator("cuspid.toggle_heat_map", icon="COLOR", depress=is_shown)
        column = layout.column(align=True)
        for mm, icon, _ in HEAT_SCALE if is_shown else ():
            column.label(text=f"{mm:g} mm", icon=icon)
        if errors := [tooth.get("uncertainty_mm", 0) for tooth in parts.find_all(mouth, parts.TOOTH).values()]:
            paragraph(context, layout, f"Expected error: {min(errors):.2f} to {max(errors):.2f} mm a tooth")
        for remark in mouth.cuspid.remarks.splitlines():
            if remark.startswith(REMARKS):
                paragraph(context, layout, remark)
        if mouth.cuspid.is_fit:
            draw_job(context, layout, "cuspid.sample_posterior")


CLASSES = (
    CuspidReplaced,
    CuspidRestore,
    CUSPID_OT_choose_to_restore,
    CUSPID_OT_restore,
    CUSPID_OT_sample_posterior,
    CUSPID_OT_toggle_restoration,
    CUSPID_OT_discard_restoration,
    CUSPID_OT_toggle_heat_map,
    CUSPID_OT_show_picture,
    CUSPID_PT_uncertainty,
    CUSPID_PT_restore,
)
