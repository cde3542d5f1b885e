"""What the Footage panel draws of a replacement, and its operators."""

from typing import Self

from bpy.types import UILayout

from ....core.bridge import ROWS, TEETH
from ....core.errors import InputError
from ...blender import props
from ...blender.props import ONCE
from ...state import parts
from ...state.settings import CHOICES, Context, Scene, version_named
from ...ui.chart import draw_chart, label_of, title_of
from ...ui.jobs import Job, Steps
from ...ui.operators import JobOperator, SceneOperator
from ...ui.panels import button, draw_sliders, notice, paragraph
from . import sources_digest
from .choices import ADDED, choices_of, listed_teeth, toggle
from .engine import CUSPID_RENDER_replacement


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


class CUSPID_OT_choose_for_replacement(SceneOperator):
    bl_idname = "cuspid.choose_for_replacement"
    bl_label = "Choose Teeth"

    teeth = props.string(description="As 11,21 or upper. If empty, the selected teeth", options=ONCE)

    @classmethod
    def description(cls, context: Context, properties: Self) -> str:
        named = {str(fdi): title_of(fdi) for fdi in TEETH} | {row: f"The {row} row" for row in ROWS}
        name = named.get(properties.teeth, "The added meshes" if properties.teeth else "The selected teeth")
        return f"{name}: set to the choice above, or back to what has changed"

    def work(self, context: Context) -> None:
        settings, teeth = context.scene.cuspid_replacement, parts.find_all(context.scene.cuspid.mouth, parts.TOOTH)
        selected = {int(fdi) for fdi, tooth in teeth.items() if tooth in context.selected_objects}
        if not (chosen := listed_teeth(self.teeth) or selected):
            raise InputError("no tooth is selected", "select some, or click on the chart")
        toggle(settings, settings.choice, chosen)


def draw_state(context: Context, layout: UILayout) -> None:
    settings = context.scene.cuspid_replacement
    if not settings.compositing:
        return
    if not settings.stages:
        paragraph(context, layout, "An earlier Cuspid set this up. Set it up again to use the Look.")
    elif settings.made_from != sources_digest(context.scene):
        notice(context, layout, "The track, matte or original has changed. Press Replace Teeth again.")
    if fault := CUSPID_RENDER_replacement.fault:
        notice(context, layout, f"The last render failed: {fault}")
    for line in ("Renders put these teeth into the plate.", *settings.remarks.splitlines()):
        paragraph(context, layout, line)
    layout.operator("cuspid.remove_replacement", icon="X")


def draw_files(context: Context, layout: UILayout) -> None:
    settings, layout.enabled = context.scene.cuspid_replacement, not Job.running
    layout.prop(settings, "output", text="", placeholder="Layers: beside the .blend")
    layout.prop(settings, "original", text="", placeholder="Original teeth: this mouth's")
    column = layout.column(align=True)
    column.prop(settings, "matte", text="", placeholder="Your matte: a sequence or movie")
    column.prop(settings, "mask", text="", placeholder="Your mask")
    if settings.matte or settings.mask:
        column.row(align=True).prop(settings, "matte_use", expand=True)
    row = layout.row()
    row.prop(settings, "version", text="", placeholder="Version: none")
    row.prop(settings, "passes")


def draw_look(context: Context, layout: UILayout) -> None:
    settings = context.scene.cuspid_replacement
    try:
        chosen = {fdi for fdi, own in choices_of(settings, settings.choice).items() if own == settings.choice}
    except InputError as error:
        chosen = set()
        notice(context, layout, str(error))

    def draw_teeth(cell: UILayout, text: str, teeth: str) -> None:
        is_chosen = bool(teeth) and listed_teeth(teeth) <= chosen
        button(cell, CUSPID_OT_choose_for_replacement, text=text, depress=is_chosen).teeth = teeth

    paragraph(context, layout, "Each tooth follows what has changed, unless you set it here.")
    choices = layout.grid_flow(columns=2, row_major=True, align=True)
    for name, _, _ in CHOICES:
        if name != "remove" or settings.remove or settings.choice == name:  # A design takes teeth out.
            choices.prop_enum(settings, "choice", name)
    draw_chart(
        layout,
        lambda cell, fdi: draw_teeth(cell, label_of(fdi), str(fdi)),
        lambda cell, row: draw_teeth(cell, row.title(), row),
    )
    row = layout.row(align=True)
    added = ",".join(str(fdi) for each in ADDED.values() for fdi in each)
    for text, teeth in (("Added", added), ("Selected", "")):
        draw_teeth(row, text, teeth)
    column = layout.column(align=True)
    for field, _, _ in CHOICES:
        if getattr(settings, field):
            column.prop(settings, field)
    layout.prop(settings, "healed")
    layout.prop(settings, "light")
    draw_sliders(layout, settings, ("exposure", "softness", "grain"))
    layout.row().prop(settings, "tint")


@version_named.connect
def _name_version(scene: Scene) -> None:
    from .actions import name_version

    name_version(scene)
