"""The sidebar's Lips panel and its buttons."""

from typing import ClassVar

from bpy.types import Collection, Context

from . import parts
from .operators import JobOperator, MouthOperator
from .panels import Sidebar, paragraph
from .worker import Job

LIPS = "lips"
"""The kind of part."""
HELD = "held"
"""Its keyed property."""


class CUSPID_OT_lips(JobOperator):
    """Find the lips in the clip, and build a holdout that hides and shades the teeth. Tracks first if need be"""

    bl_idname = "cuspid.lips"
    bl_label = "Find Lips"
    module = "lips_steps"
    needs = "footage.clip", "Open footage first"


class CUSPID_OT_refit_lips(MouthOperator):
    """After sculpting or swapping the teeth, move the lips wherever the teeth would come through them"""

    bl_idname = "cuspid.refit_lips"
    bl_label = "Fit Lips to Teeth"

    def work(self, context: Context, mouth: Collection) -> None:
        from .lips_mesh import refit_lips
        from .stored import read

        if track := read(mouth).track:
            refit_lips(mouth, track)


class CUSPID_PT_lips(Sidebar):
    bl_label = "Lips"
    bl_parent_id = "CUSPID_PT_footage"
    bl_options: ClassVar = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(context.scene.cuspid.footage.clip)

    def draw(self, context: Context) -> None:
        layout, mouth = self.layout, context.scene.cuspid.mouth
        layout.enabled = not Job.running
        paragraph(context, layout, "A holdout that hides and shades the teeth. The folder above gets its mattes.")
        layout.operator("cuspid.lips", icon="MOD_MASK")
        if mouth and (lips := parts.find(mouth, LIPS)):
            if lips.get(HELD, 0) > 0.5:
                layout.label(text="Relief held: the face is still", icon="FREEZE")
            else:
                layout.label(text="Relief estimated", icon="CHECKMARK")
            layout.operator("cuspid.refit_lips")


CLASSES = (CUSPID_OT_lips, CUSPID_OT_refit_lips, CUSPID_PT_lips)
