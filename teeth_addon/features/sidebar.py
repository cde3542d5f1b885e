"""The six panels of the Cuspid tab, in the order of the work. Each feature draws its own part of them."""

from bpy.types import UILayout

from ..state import parts
from ..state.mouth import Collection
from ..state.settings import Context
from ..ui.panels import Main, MouthPanel, Sidebar, section
from .character import ui as character
from .correct import panels as correct
from .design import panel as design
from .export import ui as export
from .footage import ui as footage
from .look import ui as look
from .photos import ui as photos
from .replacement import ui as replacement
from .scan import ui as scan
from .soft import ui as soft
from .uncertainty import ui as uncertainty


class CUSPID_PT_mouth(Sidebar):
    bl_label = "Mouth"
    bl_order = 1
    is_first = True

    def main(self, context: Context) -> Main:
        settings = context.scene.cuspid
        if settings.photos:
            return Main("cuspid.reconstruct")
        return Main("cuspid.track") if settings.footage.clip and not settings.mouth else Main("cuspid.add_photos")

    def fill(self, context: Context, layout: UILayout) -> None:
        footage.draw_rate(context, layout)
        photos.draw_photos(context, layout)
        if mouth := context.scene.cuspid.mouth:
            scan.draw_scans(layout, mouth)
            if body := section(layout, "About This Fit"):
                photos.draw_remarks(context, body)
                uncertainty.draw_uncertainty(context, body, mouth)
        if body := section(layout, "Options"):
            photos.draw_options(context, body)


class CUSPID_PT_correct(Sidebar):
    bl_label = "Correct"
    bl_order = 2

    def main(self, context: Context) -> Main:
        return correct.main_button(context)

    def fill(self, context: Context, layout: UILayout) -> None:
        correct.draw_tools(context, layout)
        if body := section(layout, "Missing and Locked Teeth"):
            correct.draw_teeth(context, body)
        if context.scene.cuspid.photos and (body := section(layout, "This Photo's Camera")):
            correct.draw_camera(context, body)


class CUSPID_PT_design(MouthPanel):
    bl_label = "Design"
    bl_order = 3

    def main(self, context: Context) -> Main:
        return design.main_button(context)

    def fill_for(self, context: Context, layout: UILayout, mouth: Collection) -> None:
        design.draw_design(context, layout, mouth)
        if body := section(layout, "Move Teeth by Hand"):
            correct.draw_all_sliders(context, body, mouth)
        if body := section(layout, "Save and Load"):
            design.draw_files(body, mouth)


class CUSPID_PT_footage(Sidebar):
    bl_label = "Footage"
    bl_order = 4
    bl_options = {"DEFAULT_CLOSED"}

    def main(self, context: Context) -> Main:
        settings = context.scene.cuspid
        if not settings.footage.clip:
            return Main("cuspid.add_footage", "Open")
        is_tracked = settings.mouth and parts.is_tracked(settings.mouth)
        return Main("cuspid.set_up_replacement", "Replace Teeth") if is_tracked else Main("cuspid.track")

    def fill(self, context: Context, layout: UILayout) -> None:
        clip = context.scene.cuspid.footage.clip
        footage.draw_clip(context, layout)
        footage.draw_rate(context, layout)
        replacement.draw_state(context, layout)
        if clip and (body := section(layout, "Tracking")):
            footage.draw_tracking(context, body)
        if clip and (body := section(layout, "Lips")):
            footage.draw_lips(context, body)
        if clip and (body := section(layout, "Replacement's Files")):
            replacement.draw_files(context, body)
        if clip and (body := section(layout, "Replacement's Look")):
            replacement.draw_look(context, body)


class CUSPID_PT_character(MouthPanel):
    bl_label = "Character"
    bl_order = 5
    bl_options = {"DEFAULT_CLOSED"}

    def main(self, context: Context) -> Main:
        is_bound = (mouth := context.scene.cuspid.mouth) and mouth.cuspid_delivery.attached.is_bound
        return Main("cuspid.detach") if is_bound else Main("cuspid.attach", "Attach")

    def fill_for(self, context: Context, layout: UILayout, mouth: Collection) -> None:
        character.draw_character(context, layout, mouth)
        if body := section(layout, "Jaw"):
            character.draw_jaw(context, body, mouth)
        if body := section(layout, "Soft Parts"):
            soft.draw_soft_parts(body, mouth)
            look.draw_look(context, body, mouth)


class CUSPID_PT_export(MouthPanel):
    bl_label = "Export"
    bl_order = 6
    bl_options = {"DEFAULT_CLOSED"}

    def main(self, context: Context) -> Main:
        return Main("cuspid.export")

    def fill_for(self, context: Context, layout: UILayout, mouth: Collection) -> None:
        export.draw_export(layout, mouth)
