"""The Restore and Look panels, and their operators."""

from typing import Self, cast

import bpy
from bpy.types import SpaceImageEditor, UILayout

from ....core.bridge import TEETH, name_of, parse_teeth
from ...blender import props
from ...scene import viewport
from ...state import parts
from ...state.mouth import Collection, shade_changed, wetness_changed
from ...state.settings import Context
from ...ui.chart import draw_chart, typed_teeth
from ...ui.jobs import Job, Steps
from ...ui.operators import JobOperator, MouthOperator, Need, SceneOperator
from ...ui.panels import MouthPanel, button, draw_job, draw_sliders, paragraph

NOTHING_CHOSEN = "Choose the teeth to restore; the red ones are missing. To whiten them all, set only Shade."


class CUSPID_OT_choose_to_restore(SceneOperator):
    bl_idname = "cuspid.choose_to_restore"
    bl_label = "Choose Tooth"

    tooth = props.integer()

    @classmethod
    def description(cls, context: Context, properties: Self) -> str:
        return f"Restore the {name_of(properties.tooth)}" if properties.tooth in TEETH else "Choose a tooth to restore"

    def work(self, context: Context) -> None:
        settings = context.scene.cuspid.mouth.cuspid_restore
        settings.teeth = ",".join(map(str, sorted(set(parse_teeth(settings.teeth)) ^ {self.tooth})))


class CUSPID_OT_restore(JobOperator):
    """Propose the chosen teeth from this person's others, and preview them in the photos. The mouth is not changed"""

    bl_idname = "cuspid.restore"
    bl_label = "Restore"

    def steps(self, job: Job) -> Steps:
        from .actions import restore

        return restore(job)


class CUSPID_OT_toggle_restoration(MouthOperator):
    """Switch the viewport and renders between the restored teeth and the mouth's own"""

    bl_idname = "cuspid.toggle_restoration"
    bl_label = "Show Restored"
    needs = Need(lambda each: each.mouth and parts.find_all(each.mouth, parts.RESTORED), "Restore some teeth first")

    def work_on(self, context: Context, mouth: Collection) -> None:
        from ...scene import stand_ins

        if mouth.cuspid_restore.shown == parts.RESTORED:
            stand_ins.hide(mouth)
        else:
            stand_ins.show(mouth, parts.RESTORED)


class CUSPID_OT_discard_restoration(MouthOperator):
    """Remove the restored teeth and their pictures from the scene"""

    bl_idname = "cuspid.discard_restoration"
    bl_label = "Discard Restoration"

    def work_on(self, context: Context, mouth: Collection) -> None:
        from .actions import discard_restoration

        discard_restoration(mouth)


class CUSPID_OT_show_picture(SceneOperator):
    """Open this picture in a window of its own"""

    bl_idname = "cuspid.show_picture"
    bl_label = "Show Picture"
    bl_options = {"INTERNAL"}

    key = props.string()

    def work(self, context: Context) -> None:
        image = parts.find(context.scene.cuspid.mouth, parts.PICTURE, self.key)
        bpy.ops.wm.window_new()
        window = context.window_manager.windows[-1]
        area = window.screen.areas[0]
        area.ui_type = "IMAGE_EDITOR"
        cast(SpaceImageEditor, area.spaces.active).image = image
        with context.temp_override(window=window, area=area, region=viewport.main_region(area)):
            bpy.ops.image.view_all(fit_view=True)


class CUSPID_PT_restore(MouthPanel):
    bl_label = "Restore"
    bl_order = 48

    def draw(self, context: Context) -> None:
        layout, mouth = self.layout, context.scene.cuspid.mouth
        settings, present = mouth.cuspid_restore, parts.find_all(mouth, parts.TOOTH)
        chosen = typed_teeth(settings.teeth)

        def draw_tooth(cell: UILayout, fdi: int) -> None:
            cell.alert = str(fdi) not in present and fdi not in chosen
            button(cell, CUSPID_OT_choose_to_restore, text=str(fdi), depress=fdi in chosen).tooth = fdi

        if not chosen:
            paragraph(context, layout, NOTHING_CHOSEN)
        draw_chart(context, layout, draw_tooth)
        column = layout.column(align=True)
        column.enabled = not Job.running
        for name in ("width", "length", "pick", "shade"):
            row = column.row(align=True)
            row.active = bool(chosen) or name == "shade"
            row.prop(settings, name)
        layout.prop(settings, "output", text="", placeholder="Folder for previews and STL")
        draw_job(context, layout, "cuspid.restore")
        if parts.find_all(mouth, parts.RESTORED):
            row = layout.row(align=True)
            row.operator("cuspid.toggle_restoration", icon="HIDE_OFF", depress=settings.shown == parts.RESTORED)
            row.operator("cuspid.discard_restoration", text="", icon="TRASH")
            column = layout.column(align=True)
            for key in parts.find_all(mouth, parts.PICTURE):
                button(column, CUSPID_OT_show_picture, text=key, icon="IMAGE_DATA", translate=False).key = key
            for remark in [*settings.remarks.splitlines(), "A visual preview, not a medical device."]:
                paragraph(context, layout, remark)


class CUSPID_PT_look(MouthPanel):
    bl_label = "Look"
    bl_order = 60

    def fill(self, context: Context, layout: UILayout, mouth: Collection) -> None:
        draw_sliders(layout, mouth.cuspid_delivery, ("shade", "gum_shade", "wetness"))
        if context.space_data.shading.type in ("SOLID", "WIREFRAME"):
            layout.prop_enum(context.space_data.shading, "type", "MATERIAL", text="Show Materials")


@shade_changed.connect
def _apply_shades(mouth: Collection) -> None:
    from ...scene.materials import apply_shades
    from ...scene.soft.materials import tissues_of

    apply_shades(mouth, tissues_of(mouth))


@wetness_changed.connect
def _apply_wetness(mouth: Collection) -> None:
    from ...scene.materials import apply_wetness
    from ...scene.soft.materials import tissues_of

    apply_wetness(mouth, tissues_of(mouth))
