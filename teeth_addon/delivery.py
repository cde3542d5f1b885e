"""The sidebar's Jaw and Look panels, and their buttons."""

from bpy.types import Collection, Context, UILayout

from . import parts
from .operators import MouthOperator
from .panels import MouthPanel, paragraph


class CUSPID_OT_key_jaw(MouthOperator):
    """Key the jaw's opening, slide and protrusion on this frame"""

    bl_idname = "cuspid.key_jaw"
    bl_label = "Key Jaw"

    def work(self, context: Context, mouth: Collection) -> None:
        from .rig import key_jaw

        key_jaw(mouth)


class CUSPID_OT_add_shape_keys(MouthOperator):
    """Give the lower teeth and gum ARKit's jawOpen, jawLeft, jawRight and jawForward"""

    bl_idname = "cuspid.add_shape_keys"
    bl_label = "Add ARKit Shape Keys"

    def work(self, context: Context, mouth: Collection) -> None:
        from .character.attach import add_shape_keys

        add_shape_keys(mouth)


class CUSPID_PT_jaw(MouthPanel):
    bl_label = "Jaw"
    bl_order = 65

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


CLASSES = (CUSPID_OT_key_jaw, CUSPID_OT_add_shape_keys, CUSPID_PT_jaw, CUSPID_PT_look)
