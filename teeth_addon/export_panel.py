"""The sidebar's Export panel and its buttons."""

from typing import ClassVar

from bpy.props import EnumProperty, IntVectorProperty
from bpy.types import Collection, Context, Event, UILayout

from ..core.errors import InputError
from .formats import FORMATS
from .operators import FileSaver, MouthOperator
from .panels import MouthPanel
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
        self.filepath = self.filepath or "mouth"
        self.check(context)
        return self.browse(context)

    def draw(self, context: Context) -> None:
        self.layout.prop(self, "format")
        if self.format == ".stl":
            self.layout.prop(self, "rows")

    def check(self, context: Context) -> bool:
        """In the file browser, the name's ending follows the format."""
        before, path = self.filepath, on_disk(self.filepath)
        if not path.is_dir():
            self.filepath = before.removesuffix(path.suffix if path.suffix.lower() in FORMATS else "") + self.format
        return self.filepath != before

    def work(self, context: Context, mouth: Collection) -> None:
        from ..core.model.numbers import ROWS
        from .export import export

        if not self.filepath:
            raise InputError("no file is named", "give filepath, as teeth.glb")
        frames = range(self.frames[0], self.frames[1] + 1) if self.properties.is_property_set("frames") else None
        rows = [row for row in ROWS if self.rows in ("BOTH", row.upper())]
        export(context.scene, mouth, on_disk(self.filepath), frames, rows, self.may_overwrite)
        self.report({"INFO"}, f"Wrote {self.filepath}")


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


CLASSES = (CUSPID_OT_join_rows, CUSPID_OT_separate_teeth, CUSPID_OT_export, CUSPID_PT_export)
