"""What the sidebar shows of the uncertainty, and its operators."""

from typing import Any, cast

from bpy.types import UILayout

from ...scene import viewport
from ...state import parts
from ...state.mouth import Collection
from ...state.settings import Context
from ...ui.jobs import Job, Steps
from ...ui.operators import JobOperator, MouthOperator
from ...ui.panels import paragraph
from . import HEAT_SCALE


class CUSPID_OT_sample_posterior(JobOperator):
    """Check the uncertainty by sampling the fit's posterior. This takes up to a minute, and moves no tooth"""

    bl_idname = "cuspid.sample_posterior"
    bl_label = "Check by Sampling"

    def steps(self, job: Job) -> Steps:
        from .actions import sample_posterior

        return sample_posterior(job)


class CUSPID_OT_toggle_heat_map(MouthOperator):
    """Colour the teeth by how far each spot is expected to be from the real tooth"""

    bl_idname = "cuspid.toggle_heat_map"
    bl_label = "Heat Map"

    def work_on(self, context: Context, mouth: Collection) -> None:
        from ...scene.stand_ins import hide
        from .actions import show_heat

        if mouth.cuspid_restore.shown == parts.HEAT:
            hide(mouth)
            return
        show_heat(mouth)
        for area in context.screen.areas if context.screen else ():
            if area.type == "VIEW_3D":
                viewport.space_of(area).shading.color_type = "TEXTURE"


def draw_uncertainty(context: Context, layout: UILayout, mouth: Collection) -> None:
    is_shown = mouth.cuspid_restore.shown == parts.HEAT
    layout.operator("cuspid.toggle_heat_map", icon="COLOR", depress=is_shown)
    column = layout.column(align=True)
    for mm, icon, _ in HEAT_SCALE if is_shown else ():
        column.label(text=f"{mm:g} mm", icon=cast(Any, icon))
    if errors := [tooth.get("uncertainty_mm", 0) for tooth in parts.find_all(mouth, parts.TOOTH).values()]:
        paragraph(context, layout, f"Teeth are likely {min(errors):.2f} to {max(errors):.2f} mm from the real ones")
    if mouth.cuspid.is_fit:
        layout.operator("cuspid.sample_posterior")
