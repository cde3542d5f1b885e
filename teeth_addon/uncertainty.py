"""The sidebar's Uncertainty panel and its buttons."""

from bpy.types import Collection, Context

from . import parts
from .operators import JobOperator, MouthOperator
from .panels import MouthPanel, draw_job, paragraph

HEAT = "heat"
"""The kind of part."""
HEAT_SCALE = (
    (0.2, "COLLECTION_COLOR_05", (0.3, 0.62, 0.92)),
    (0.4, "COLLECTION_COLOR_04", (0.42, 0.8, 0.42)),
    (0.6, "COLLECTION_COLOR_03", (0.96, 0.86, 0.28)),
    (1.0, "COLLECTION_COLOR_01", (0.9, 0.25, 0.22)),
)
"""An error in mm, the icon that stands for it in the legend, and its sRGB colour on the teeth."""
REMARKS = ("A photo of", "The chains")
"""How the mouth's remarks on its uncertainty begin."""


class CUSPID_OT_sample_posterior(JobOperator):
    """Check the uncertainty by sampling the fit's posterior. This takes up to a minute, and moves no tooth"""

    bl_idname = "cuspid.sample_posterior"
    bl_label = "Check by Sampling"
    module = "heat"


class CUSPID_OT_toggle_heat_map(MouthOperator):
    """Colour the teeth by how far each spot is expected to be from the real tooth"""

    bl_idname = "cuspid.toggle_heat_map"
    bl_label = "Heat Map"

    def work(self, context: Context, mouth: Collection) -> None:
        from .heat import show_heat
        from .stand_ins import withdraw

        if mouth.cuspid_restore.shown == HEAT:
            withdraw(mouth)
            return
        show_heat(mouth)
        for area in context.screen.areas if context.screen else ():
            if area.type == "VIEW_3D":
                area.spaces.active.shading.color_type = "TEXTURE"


class CUSPID_PT_uncertainty(MouthPanel):
    bl_label = "Uncertainty"
    bl_order = 46

    def draw(self, context: Context) -> None:
        layout, mouth = self.layout, context.scene.cuspid.mouth
        is_shown = mouth.cuspid_restore.shown == HEAT
        layout.operator("cuspid.toggle_heat_map", icon="COLOR", depress=is_shown)
        column = layout.column(align=True)
        for mm, icon, _ in HEAT_SCALE if is_shown else ():
            column.label(text=f"{mm:g} mm", icon=icon)
        if errors := [tooth.get("uncertainty_mm", 0) for tooth in parts.find_all(mouth, parts.TOOTH).values()]:
            paragraph(context, layout, f"Teeth are likely {min(errors):.2f} to {max(errors):.2f} mm from the real ones")
        for remark in mouth.cuspid.remarks.splitlines():
            if remark.startswith(REMARKS):
                paragraph(context, layout, remark)
        if mouth.cuspid.is_fit:
            draw_job(context, layout, "cuspid.sample_posterior")


CLASSES = (CUSPID_OT_sample_posterior, CUSPID_OT_toggle_heat_map, CUSPID_PT_uncertainty)
