"""The Export panel and its operators."""

from bpy.types import Event, UILayout

from ....core.bridge import ROWS
from ....core.errors import InputError
from ...blender import props
from ...blender.props import ONCE
from ...state.mouth import Collection
from ...state.paths import on_disk
from ...state.settings import Context
from ...ui.operators import FileSaver, MouthOperator
from ...ui.panels import MouthPanel
from .formats import FORMATS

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

    def work_on(self, context: Context, mouth: Collection) -> None:
        from ...scene.rows import join

        join(mouth)


class CUSPID_OT_separate_teeth(MouthOperator):
    """Show and export each tooth and gum as a mesh of its own, with what you have sculpted on the rows"""

    bl_idname = "cuspid.separate_teeth"
    bl_label = "Separate Teeth"

    def work_on(self, context: Context, mouth: Collection) -> None:
        from ...scene.rows import separate

        separate(mouth)


class CUSPID_OT_export(FileSaver, MouthOperator):
    """Write the mouth with its textures and animation, or as a watertight solid in mm"""

    bl_idname = "cuspid.export"
    bl_label = "Export Mouth"

    format = props.enum(name="Format", items=[(suffix, f"{name} ({suffix})", "") for suffix, name in CHOICES.items()])
    rows = props.enum(
        name="Rows",
        items=[("BOTH", "Both, Biting", ""), *props.plain_items("Upper", "Lower")],
        description="For STL. Print each row from a file of its own",
    )
    frames = props.integers(size=2, description="The first and last. Default: all keyed", options=ONCE)

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.filepath = self.filepath or "mouth"
        self.check(context)
        return super().invoke(context, event)

    def draw(self, context: Context) -> None:
        self.layout.prop(self, "format")
        if self.format == ".stl":
            self.layout.prop(self, "rows")

    def check(self, context: Context) -> bool:
        """Make the name's ending follow the format, and return whether it changed."""
        before, path = self.filepath, on_disk(self.filepath)
        if not path.is_dir():
            self.filepath = before.removesuffix(path.suffix if path.suffix.lower() in FORMATS else "") + self.format
        return self.filepath != before

    def work_on(self, context: Context, mouth: Collection) -> None:
        from .actions import export

        if not self.filepath:
            raise InputError("no file is named", "give filepath, as teeth.glb")
        path = on_disk(self.filepath)
        frames = range(self.frames[0], self.frames[1] + 1) if self.properties.is_property_set("frames") else None
        # The file browser remembers Rows from the last STL, and hides it for other formats.
        if path.suffix.lower() != ".stl" and self.rows != "BOTH" and not self.is_browsing:
            raise InputError("only an STL can hold one row", "leave out rows", path)
        if path.suffix.lower() == ".stl" and frames is not None:
            raise InputError("an STL holds no animation", "leave out frames", path)
        rows = [row for row in ROWS if self.rows in ("BOTH", row.upper())]
        export(context.scene, mouth, path, frames, rows, self.may_overwrite)
        self.report({"INFO"}, f"Wrote {self.filepath}")


class CUSPID_PT_export(MouthPanel):
    bl_label = "Export"
    bl_order = 80

    def fill(self, context: Context, layout: UILayout, mouth: Collection) -> None:
        column = layout.column(align=True)
        column.operator("cuspid.separate_teeth", depress=not mouth.cuspid_delivery.joined)
        column.operator("cuspid.join_rows", depress=mouth.cuspid_delivery.joined)
        row = layout.row()
        row.scale_y = 1.3
        row.operator("cuspid.export", icon="EXPORT")
        layout.operator("cuspid.forget_photos", icon="TRASH")
