"""The operators that restore teeth, and what the Design panel shows of a restoration."""

from typing import cast

import bpy
from bpy.types import SpaceImageEditor, UILayout

from ....core.bridge import parse_teeth
from ...blender import props
from ...scene import viewport
from ...state import parts
from ...state.mouth import Collection
from ...state.settings import Context
from ...ui.jobs import Job, Steps
from ...ui.operators import JobOperator, MouthOperator, Need, SceneOperator
from ...ui.panels import button, paragraph


class CUSPID_OT_choose_to_restore(SceneOperator):
    """Add a tooth to those to restore, or take it out"""

    bl_idname = "cuspid.choose_to_restore"
    bl_label = "Choose Tooth"

    tooth = props.integer()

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


def draw_restoration(context: Context, layout: UILayout, mouth: Collection) -> None:
    if not parts.find_all(mouth, parts.RESTORED):
        return
    settings, box = mouth.cuspid_restore, layout.box()
    row = box.row(align=True)
    row.operator("cuspid.toggle_restoration", icon="HIDE_OFF", depress=settings.shown == parts.RESTORED)
    row.operator("cuspid.discard_restoration", text="", icon="TRASH")
    column = box.column(align=True)
    for key in parts.find_all(mouth, parts.PICTURE):
        button(column, CUSPID_OT_show_picture, text=key, icon="IMAGE_DATA", translate=False).key = key
    for remark in [*settings.remarks.splitlines(), "A visual preview, not a medical device."]:
        paragraph(context, box, remark)
