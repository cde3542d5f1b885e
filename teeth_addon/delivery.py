"""The sidebar's Jaw, Look, Character and Export panels."""

from bpy.types import Collection, Context, UILayout

from . import parts
from .panels import MouthPanel, paragraph


class CUSPID_PT_jaw(MouthPanel):
    bl_label = "Jaw"
    bl_order = 50

    def fill(self, context: Context, layout: UILayout, mouth: Collection) -> None:
        settings, rig = mouth.cuspid_delivery, parts.find(mouth, parts.RIG)
        if settings.attached.is_bound:
            paragraph(context, layout, "The character's own jaw moves the teeth.")
        elif rig and rig.pose and parts.JAW_BONE in rig.pose.bones:
            column = layout.column(align=True)
            for name in ("jaw_open", "jaw_slide", "jaw_protrude"):
                column.prop(settings, name, slider=True)
            column.operator("cuspid.key_jaw", icon="KEY_HLT")
        else:
            layout.operator("cuspid.build_rig", icon="ARMATURE_DATA")
        layout.operator("cuspid.add_shape_keys", icon="SHAPEKEY_DATA")


class CUSPID_PT_look(MouthPanel):
    bl_label = "Look"
    bl_order = 60

    def fill(self, context: Context, layout: UILayout, mouth: Collection) -> None:
        column = layout.column(align=True)
        for name in ("shade", "gum_shade", "wetness"):
            column.prop(mouth.cuspid_delivery, name, slider=True)
        if context.space_data.shading.type in ("SOLID", "WIREFRAME"):
            layout.prop_enum(context.space_data.shading, "type", "MATERIAL", text="Show Materials")


class CUSPID_PT_character(MouthPanel):
    bl_label = "Character"
    bl_order = 70

    def fill(self, context: Context, layout: UILayout, mouth: Collection) -> None:
        settings = mouth.cuspid_delivery
        if settings.attached.is_bound:
            _draw_attached(context, layout, mouth)
            return
        paragraph(context, layout, "Its armature or head:")
        layout.prop(settings, "character", text="")
        column = layout.column(align=True)
        column.scale_y = 1.3
        attach = column.row(align=True)
        attach.enabled = bool(settings.character)
        attach.operator("cuspid.attach", icon="LINKED")
        column.operator("cuspid.pick_corners", icon="EYEDROPPER")
        header, body = layout.panel("cuspid_other_rigs", default_closed=True)
        header.label(text="Other Rigs")
        if body and (chosen := settings.character):
            body.label(text="Old Teeth")
            body.prop(settings, "old_teeth", text="")
            armature = next(
                (each for each in (chosen, chosen.find_armature(), chosen.parent) if each and each.pose), None
            )
            if armature:
                for name in ("upper_bone", "lower_bone"):
                    body.label(text=settings.bl_rna.properties[name].name)
                    body.prop_search(settings, name, armature.data, "bones", text="")


def _draw_attached(context: Context, layout: UILayout, mouth: Collection) -> None:
    state = mouth.cuspid_delivery.attached
    paragraph(context, layout, state.summary)
    box = layout.box()
    paragraph(context, box, state.verdict)
    for cut in state.cuts:
        box.operator("cuspid.show_cut", text=cut.name, icon="HIDE_OFF").pose = cut.name
        paragraph(context, box, cut.teeth)
    if state.cuts and "Closed" not in state.cuts:
        box.operator("cuspid.show_cut", text="Close the Jaw").pose = "Closed"
    column = layout.column(align=True)
    column.operator("cuspid.check_lips", icon="FILE_REFRESH")
    if (rig := parts.find(mouth, parts.RIG)) and rig.animation_data and rig.animation_data.action:
        column.operator("cuspid.key_character", icon="KEY_HLT")
    column.operator("cuspid.detach", icon="UNLINKED")


class CUSPID_PT_export(MouthPanel):
    bl_label = "Export"
    bl_order = 80

    def fill(self, context: Context, layout: UILayout, mouth: Collection) -> None:
        joined, column = mouth.cuspid_delivery.joined, layout.column(align=True)
        column.operator("cuspid.separate_teeth", depress=not joined)
        column.operator("cuspid.join_rows", depress=joined)
        button = layout.row()
        button.scale_y = 1.3
        button.operator("cuspid.export", icon="EXPORT")


CLASSES = (CUSPID_PT_jaw, CUSPID_PT_look, CUSPID_PT_character, CUSPID_PT_export)
