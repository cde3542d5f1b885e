"""What the Character panel draws of the jaw and the character, and their operators."""

from collections.abc import Sequence

from bpy.types import Event, Object, UILayout
from bpy_extras import view3d_utils
from mathutils import Vector

from ...blender import props
from ...blender.props import ONCE
from ...scene import viewport
from ...state import parts
from ...state.attachment import TONGUES
from ...state.mouth import Collection, jaw_moved, jaw_read
from ...state.settings import Context
from ...ui.operators import MouthOperator, SceneOperator
from ...ui.panels import button, draw_sliders, paragraph, section


@jaw_read.connect
def _read_jaw(mouth: Collection, movement: int) -> float:
    from ...scene.rig import movements_of

    rig = parts.find(mouth, parts.RIG)
    jaw = rig.pose.bones.get(parts.JAW_BONE) if rig and rig.pose else None
    return float(movements_of(mouth, jaw.location, jaw.rotation_euler)[movement]) if jaw else 0.0


@jaw_moved.connect
def _move_jaw(mouth: Collection, movement: int, value: float) -> None:
    from ...scene.rig import move_jaw

    move_jaw(mouth, movement, value)


class CUSPID_OT_key_jaw(MouthOperator):
    """Key the jaw's opening, slide and protrusion on this frame"""

    bl_idname = "cuspid.key_jaw"
    bl_label = "Key Jaw"

    def work_on(self, context: Context, mouth: Collection) -> None:
        from ...scene.rig import key_jaw

        key_jaw(mouth)


class CUSPID_OT_add_shape_keys(MouthOperator):
    """Give the lower teeth and gum ARKit's jawOpen, jawLeft, jawRight and jawForward"""

    bl_idname = "cuspid.add_shape_keys"
    bl_label = "Add ARKit Shape Keys"

    def work_on(self, context: Context, mouth: Collection) -> None:
        from .actions import add_shape_keys

        add_shape_keys(mouth)


class CUSPID_OT_attach(MouthOperator):
    """Place the mouth in the character, bind it to that rig, hide the old teeth, and check the lips"""

    bl_idname = "cuspid.attach"
    bl_label = "Attach to Character"

    character = props.string(description="The name of its armature or head", options=ONCE)
    old_teeth = props.string(description="The name of the mesh of its teeth", options=ONCE)
    upper_bone = props.string(options=ONCE)
    lower_bone = props.string(options=ONCE)
    tongue = props.enum(name="Tongue", items=TONGUES, options=ONCE)
    corners = props.points(size=(2, 3), description="The mouth's, in the world", options=ONCE)

    def work_on(self, context: Context, mouth: Collection) -> None:
        from .actions import attach, choose, report

        if self.character:
            choose(mouth, self.character, self.old_teeth, self.upper_bone, self.lower_bone)
        if self.properties.is_property_set("tongue"):
            mouth.cuspid_delivery.whose_tongue = self.tongue
        corners = [list(corner) for corner in self.corners] if self.properties.is_property_set("corners") else None
        attach(context.scene, mouth, corners)
        self.report({"WARNING" if mouth.cuspid_delivery.attached.cuts else "INFO"}, " ".join(report(mouth)))


class CUSPID_OT_pick_corners(SceneOperator):
    """Click the two corners of the character's mouth, and attach the teeth behind them"""

    bl_idname = "cuspid.pick_corners"
    bl_label = "Attach by Mouth Corners"

    def invoke(self, context: Context, event: Event) -> set[str]:
        if not (context.area and context.area.type == "VIEW_3D"):
            return {"CANCELLED"}
        self.picked: list[Sequence[float]] = []
        context.area.header_text_set("Click one corner of the mouth. Esc cancels")
        context.window.cursor_modal_set("EYEDROPPER")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        if event.type != "LEFTMOUSE" or event.alt:
            return {"PASS_THROUGH"}
        if event.value == "PRESS" and (hit := _under_cursor(context, event)):
            self.picked.append(hit[0][:])
            context.area.header_text_set("Click the other corner. Esc cancels")
            if len(self.picked) == 2:
                from .actions import attach

                self.cancel(context)
                mouth = context.scene.cuspid.mouth
                mouth.cuspid_delivery.character = mouth.cuspid_delivery.character or hit[1]
                return self.attempt(context, lambda: attach(context.scene, mouth, self.picked))
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        context.area.header_text_set(None)
        context.window.cursor_modal_restore()
        context.area.tag_redraw()


def _under_cursor(context: Context, event: Event) -> tuple[Vector, Object] | None:
    """Return the nearest point under the mouse, and its object, ignoring the mouth itself."""
    region = viewport.main_region(context.area)
    pixel = event.mouse_x - region.x, event.mouse_y - region.y
    origin = view3d_utils.region_2d_to_origin_3d(region, region.data, pixel, clamp=context.space_data.clip_end)
    direction = view3d_utils.region_2d_to_vector_3d(region, region.data, pixel)
    mouth, graph = context.scene.cuspid.mouth, context.evaluated_depsgraph_get()
    while True:
        found, point, _, _, hit, _ = context.scene.ray_cast(graph, origin, direction)
        if not found or hit.name not in mouth.all_objects:
            return (point, hit.original) if found else None
        origin = point + direction * max(0.1 * mouth.cuspid.units_per_mm, 1e-6 * point.length)


class CUSPID_OT_detach(MouthOperator):
    """Put the mouth back where it was, with its own animation, and show the character's old teeth"""

    bl_idname = "cuspid.detach"
    bl_label = "Detach"

    def work_on(self, context: Context, mouth: Collection) -> None:
        from .actions import detach

        detach(mouth)


class CUSPID_OT_check_lips(MouthOperator):
    """Try the character's jaw and smile, fit the gums and lining under its skin, and list where teeth cut its lips"""

    bl_idname = "cuspid.check_lips"
    bl_label = "Check Lips Again"

    def work_on(self, context: Context, mouth: Collection) -> None:
        from .actions import check

        check(mouth)


class CUSPID_OT_show_cut(MouthOperator):
    """Pose the character's jaw so, select these teeth, and put the 3D cursor where they cut"""

    bl_idname = "cuspid.show_cut"
    bl_label = "Show Cut"

    pose = props.string()

    def work_on(self, context: Context, mouth: Collection) -> None:
        from .poses import pose_character

        pose_character(mouth, self.pose)
        if cut := mouth.cuspid_delivery.attached.cuts.get(self.pose):
            context.scene.cursor.location = cut.place
            teeth = {parts.find(mouth, parts.TOOTH, fdi) for fdi in cut.teeth.split(", ")}
            for each in context.view_layer.objects:
                each.select_set(each in teeth)


class CUSPID_OT_key_character(MouthOperator):
    """Key the character's jaw from the mouth's track, in place of its own keys on those frames"""

    bl_idname = "cuspid.key_character"
    bl_label = "Key Its Jaw from the Track"

    def work_on(self, context: Context, mouth: Collection) -> None:
        from ...scene.character.binding import key_character

        key_character(mouth)


def draw_jaw(context: Context, layout: UILayout, mouth: Collection) -> None:
    settings, rig = mouth.cuspid_delivery, parts.find(mouth, parts.RIG)
    if settings.attached.is_bound:
        paragraph(context, layout, "The character's own jaw moves the teeth.")
    elif rig and rig.pose and parts.JAW_BONE in rig.pose.bones:
        column = draw_sliders(layout, settings, ("jaw_open", "jaw_slide", "jaw_protrude"))
        column.operator("cuspid.key_jaw", icon="KEY_HLT")
    else:
        layout.operator("cuspid.build_rig", icon="ARMATURE_DATA")
    layout.operator("cuspid.add_shape_keys", icon="SHAPEKEY_DATA")


def draw_character(context: Context, layout: UILayout, mouth: Collection) -> None:
    settings = mouth.cuspid_delivery
    if settings.attached.is_bound:
        _draw_attached(context, layout, mouth)
        return
    paragraph(context, layout, "Its armature or head:")
    layout.prop(settings, "character", text="")
    layout.prop(settings, "whose_tongue")
    layout.operator("cuspid.pick_corners", icon="EYEDROPPER")
    if (chosen := settings.character) and (body := section(layout, "Other Rigs")):
        body.label(text="Old Teeth")
        body.prop(settings, "old_teeth", text="")
        family = chosen, chosen.find_armature(), chosen.parent
        if armature := next((each for each in family if each and each.pose), None):
            for name in ("upper_bone", "lower_bone"):
                body.label(text=settings.bl_rna.properties[name].name)
                body.prop_search(settings, name, armature.data, "bones", text="")


def _draw_attached(context: Context, layout: UILayout, mouth: Collection) -> None:
    state = mouth.cuspid_delivery.attached
    paragraph(context, layout, f"{state.summary} {state.fitting}".strip())
    box = layout.box()
    paragraph(context, box, state.verdict)
    for cut in state.cuts:
        button(box, CUSPID_OT_show_cut, text=cut.name, icon="HIDE_OFF").pose = cut.name
        paragraph(context, box, cut.teeth)
    if state.cuts and "Closed" not in state.cuts:
        button(box, CUSPID_OT_show_cut, text="Close the Jaw").pose = "Closed"
    column = layout.column(align=True)
    column.operator("cuspid.check_lips", icon="FILE_REFRESH")
    if (rig := parts.find(mouth, parts.RIG)) and rig.animation_data and rig.animation_data.action:
        column.operator("cuspid.key_character", icon="KEY_HLT")
