"""The Replacement panel and its operators."""

from ...state.settings import Context
from ...ui.jobs import Job, Steps
from ...ui.operators import JobOperator, SceneOperator
from ...ui.panels import ClosedPanel, paragraph
from . import track_digest


class CUSPID_OT_set_up_replacement(JobOperator):
    """Make a render put the scene's teeth into the plate, in place of the person's own and matched to them"""

    bl_idname = "cuspid.set_up_replacement"
    bl_label = "Set Up Replacement"

    def steps(self, job: Job) -> Steps:
        from .actions import set_up_replacement

        return set_up_replacement(job)


class CUSPID_OT_remove_replacement(SceneOperator):
    """Take the replacement's nodes out, and put the scene's settings back. No file is deleted"""

    bl_idname = "cuspid.remove_replacement"
    bl_label = "Remove Replacement"
    needs = None

    def work(self, context: Context) -> None:
        from .actions import remove_replacement

        remove_replacement(context.scene)


class CUSPID_PT_replacement(ClosedPanel):
    bl_label = "Replacement"
    bl_parent_id = "CUSPID_PT_footage"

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
            if settings.made_from != track_digest(context.scene):
                layout.label(text="The track has changed: set it up again", icon="ERROR")
            for line in settings.remarks.splitlines():
                paragraph(context, layout, line)
