"""The buttons that put a mouth to use: shape keys, rows, a character, and files."""

from pathlib import Path
from typing import ClassVar

from bpy.props import EnumProperty, FloatVectorProperty, IntVectorProperty, StringProperty
from bpy.types import Collection, Context, Event, Object
from bpy_extras import view3d_utils
from mathutils import Vector

from ..core.errors import InputError
from . import parts
from .formats import FORMATS
from .operators import FileSaver, MouthOperator, SceneOperator
from .paths import on_disk

CHOICES = {
    ".glb": "glTF Binary",
    ".gltf": "glTF and Files",
    ".fbx": "FBX",
    ".usdc": "USD",
    ".usdz": "USD Package",
    ".abc": "Alembic",
    ".stl": "STL, for Printing",
}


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


class CUSPID_OT_join_rows(MouthOperator):
    """Show and export one mesh for each row, gum included. It follows every later fit"""

    bl_idname = "cuspid.join_rows"
    bl_label = "One Mesh per Row"

    def work(self, context: Context, mouth: Collection) -> None:
        from .rows import join

        join(mouth)


class CUSPID_OT_separate_teeth(MouthOperator):
    """Show and export each tooth and gum as a mesh of its own, with what you have sculpted on the rows"""

    bl_idname = "cuspid.separate_teeth"
    bl_label = "Separate Teeth"

    def work(self, context: Context, mouth: Collection) -> None:
        from .rows import separate

        separate(mouth)


class CUSPID_OT_attach(MouthOperator):
    """Place the mouth in the character, bind it to that rig, hide the old teeth, and check the lips"""

    bl_idname = "cuspid.attach"
    bl_label = "Attach to Character"

    character: StringProperty(description="The name of its armature or head", options={"SKIP_SAVE"})
    old_teeth: StringProperty(description="The name of the mesh of its teeth", options={"SKIP_SAVE"})
    upper_bone: StringProperty(options={"SKIP_SAVE"})
    lower_bone: StringProperty(options={"SKIP_SAVE"})
    corners: FloatVectorProperty(size=(2, 3), description="The mouth's, in the world", options={"SKIP_SAVE"})

    def work(self, context: Context, mouth: Collection) -> None:
        from .character.attach import attach, choose, report

        if self.character:
            choose(mouth, self.character, self.old_teeth, self.upper_bone, self.lower_bone)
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
        self.corners: list[Vector] = []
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
            self.corners.append(hit[0])
            context.area.header_text_set("Click the other corner. Esc cancels")
            if len(self.corners) == 2:
                from .character.attach import attach

                self.cancel(context)
                mouth = context.scene.cuspid.mouth
                mouth.cuspid_delivery.character = mouth.cuspid_delivery.character or hit[1]
                return self.attempt(context, lambda: attach(context.scene, mouth, self.corners))
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        context.area.header_text_set(None)
        context.window.cursor_modal_restore()
        context.area.tag_redraw()


def _under_cursor(context: Context, event: Event) -> tuple[Vector, Object] | None:
    """The nearest point of anything but the mouth itself."""
    region = next(region for region in context.area.regions if region.type == "WINDOW")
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

    def work(self, context: Context, mouth: Collection) -> None:
        from .character.attach import detach

        detach(mouth)


class CUSPID_OT_check_lips(MouthOperator):
    """Move the character's jaw through its range, and list where teeth cut its lips"""

    bl_idname = "cuspid.check_lips"
    bl_label = "Check Lips Again"

    def work(self, context: Context, mouth: Collection) -> None:
        from .character.cuts import check

        check(mouth)


class CUSPID_OT_show_cut(MouthOperator):
    """Pose the character's jaw so, select these teeth, and put the 3D cursor where they cut"""

    bl_idname = "cuspid.show_cut"
    bl_label = "Show Cut"

    pose: StringProperty()

    def work(self, context: Context, mouth: Collection) -> None:
        from .character.cuts import pose_character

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

    def work(self, context: Context, mouth: Collection) -> None:
        from .character.attach import key_character

        key_character(mouth)


class CUSPID_OT_export(FileSaver, MouthOperator):
    """Write the mouth with its textures and animation, or as a watertight solid in mm"""

    bl_idname = "cuspid.export"
    bl_label = "Export Mouth"
    bl_options: ClassVar = set()

    format: EnumProperty(name="Format", items=[(suffix, f"{name} ({suffix})", "") for suffix, name in CHOICES.items()])
    rows: EnumProperty(
        name="Rows",
        items=[("BOTH", "Both, Biting", ""), ("UPPER", "Upper", ""), ("LOWER", "Lower", "")],
        description="For STL. Print each row from a file of its own",
    )
    frames: IntVectorProperty(size=2, description="The first and last. Default: all keyed", options={"SKIP_SAVE"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.filepath = str(Path(self.filepath or "mouth").with_suffix(self.format))
        return self.browse(context)

    def draw(self, context: Context) -> None:
        self.layout.prop(self, "format")
        if self.format == ".stl":
            self.layout.prop(self, "rows")

    def check(self, context: Context) -> bool:
        """In the file browser, the name's ending follows the format."""
        before, path = self.filepath, Path(self.filepath)
        if path.name and not path.is_dir():
            self.filepath = str(path.with_suffix("") if path.suffix.lower() in FORMATS else path) + self.format
        return self.filepath != before

    def work(self, context: Context, mouth: Collection) -> None:
        from ..core.model.numbers import ROWS
        from .export import export

        if not self.filepath:
            raise InputError("no file is named; give filepath, as teeth.glb")
        frames = range(self.frames[0], self.frames[1] + 1) if self.properties.is_property_set("frames") else None
        rows = [row for row in ROWS if self.rows in ("BOTH", row.upper())]
        export(context.scene, mouth, on_disk(self.filepath), frames, rows, self.may_overwrite)
        self.report({"INFO"}, f"Wrote {self.filepath}")


CLASSES = (
    CUSPID_OT_key_jaw,
    CUSPID_OT_add_shape_keys,
    CUSPID_OT_join_rows,
    CUSPID_OT_separate_teeth,
    CUSPID_OT_attach,
    CUSPID_OT_pick_corners,
    CUSPID_OT_detach,
    CUSPID_OT_check_lips,
    CUSPID_OT_show_cut,
    CUSPID_OT_key_character,
    CUSPID_OT_export,
)
