"""The Export panel and its operators."""

import bpy
from bpy.types import Event, UILayout

from ....core.bridge import LEVELS, MAP_SIZE, MAP_SIZES, ROWS, Delivery
from ....core.errors import InputError
from ...blender import props
from ...blender.props import ONCE
from ...state.mouth import Collection
from ...state.paths import on_disk
from ...state.settings import Context
from ...ui.jobs import Job, Steps
from ...ui.operators import FileSaver, JobOperator, MouthOperator
from .formats import FORMATS
from .request import Request

CHOICES = {
    ".glb": "glTF Binary",
    ".gltf": "glTF and Files",
    ".fbx": "FBX",
    ".usdc": "USD",
    ".usdz": "USD Package",
    ".abc": "Alembic",
    ".stl": "STL, for Printing",
}
MAPS = [
    ("JPEG", "JPEG", "The mouth's own maps, as they are"),
    ("PNG", "16-bit PNG", "Bake again from the photos, and add displacement, thickness, occlusion and tooth IDs"),
    ("EXR", "EXR", "As for PNG, in half floats and linear light"),
]
TRIANGLES = ", ".join(f"{level.triangles:,}" for level in LEVELS.values())


class CUSPID_OT_join_rows(MouthOperator):
    """Show and export one mesh for each row, gum included. It follows every later fit"""

    bl_idname = "cuspid.join_rows"
    bl_label = "One Mesh per Row"

    def work_on(self, context: Context, mouth: Collection) -> None:
        from ...scene import rows, stand_ins

        stand_ins.hide(mouth)
        rows.join(mouth)


class CUSPID_OT_separate_teeth(MouthOperator):
    """Show and export each tooth and gum as a mesh of its own, with what you have sculpted on the rows"""

    bl_idname = "cuspid.separate_teeth"
    bl_label = "Separate Teeth"

    def work_on(self, context: Context, mouth: Collection) -> None:
        from ...scene import rows, stand_ins

        stand_ins.hide(mouth)
        rows.separate(mouth)


class CUSPID_OT_export(FileSaver, JobOperator):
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
    maps = props.enum(name="Maps", items=MAPS)
    map_size = props.enum(
        name="Size",
        description="Pixels along a side of each PNG or EXR map",
        items=props.plain_items(*map(str, MAP_SIZES)),
        default=str(MAP_SIZE),
    )
    udim = props.boolean(name="UDIMs", description="One set of PNG or EXR maps, with a tile for each atlas")
    levels = props.boolean(
        name="Levels of Detail", description=f"Also write files of {TRIANGLES} triangles, with their own normal maps"
    )
    is_chosen = props.boolean(description="The file browser has been shown", options={"HIDDEN", *ONCE})

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.is_chosen:
            return JobOperator.invoke(self, context, event)
        self.filepath = self.filepath or "mouth"
        self.check(context)
        return super().invoke(context, event)

    def execute(self, context: Context) -> set[str]:
        if not self.is_browsing or self.maps == "JPEG" or self.format == ".stl":
            return super().execute(context)
        # The file browser's window is about to close, so the bake runs from one that stays.
        chosen = {name: getattr(self, name) for name in ("filepath", "format", "maps", "map_size", "udim", "levels")}
        with context.temp_override(window=context.window_manager.windows[0]):
            bpy.ops.cuspid.export("INVOKE_DEFAULT", is_chosen=True, check_existing=False, **chosen)  # type: ignore[attr-defined]
        return {"FINISHED"}

    def cancel(self, context: Context) -> None:
        if not self.is_browsing:
            super().cancel(context)

    def draw(self, context: Context) -> None:
        self.layout.prop(self, "format")
        if self.format == ".stl":
            self.layout.prop(self, "rows")
            return
        self.layout.prop(self, "maps")
        deep = self.layout.column()
        deep.enabled = self.maps != "JPEG"
        deep.prop(self, "map_size")
        deep.prop(self, "udim")
        self.layout.prop(self, "levels")

    def check(self, context: Context) -> bool:
        """Make the name's ending follow the format, and return whether it changed."""
        before, path = self.filepath, on_disk(self.filepath)
        if not path.is_dir():
            self.filepath = before.removesuffix(path.suffix if path.suffix.lower() in FORMATS else "") + self.format
        return self.filepath != before

    def steps(self, job: Job) -> Steps:
        from .actions import export

        for remark in (yield from export(job, self._request())):
            self.report({"WARNING"}, remark)
        self.report({"INFO"}, f"Wrote {self.filepath}")

    def _request(self) -> Request:
        if not self.filepath:
            raise InputError("no file is named", "give filepath, as teeth.glb")
        path = on_disk(self.filepath)
        is_stl, is_deep, is_set = path.suffix.lower() == ".stl", self.maps != "JPEG", self.properties.is_property_set
        is_sized = self.udim or is_set("map_size")
        # The file browser remembers the settings that it hides, so only a script is refused them.
        for is_idle, fault, remedy in (
            (not is_stl and self.rows != "BOTH", "only an STL can hold one row", "leave out rows"),
            (is_stl and is_set("frames"), "an STL holds no animation", "leave out frames"),
            (is_stl and (is_deep or self.levels), "an STL has no maps and one level", "leave out maps and levels"),
            (not is_deep and is_sized, "size and UDIMs are not for JPEGs", "give maps as PNG or EXR"),
        ):
            if is_idle and not (self.is_browsing or self.is_chosen):
                raise InputError(fault, remedy, path)
        return Request(
            [path],
            frames=range(self.frames[0], self.frames[1] + 1) if is_set("frames") else None,
            rows=[row for row in ROWS if self.rows in ("BOTH", row.upper())],
            maps=Delivery(self.maps.lower(), int(self.map_size), self.udim) if is_deep and not is_stl else None,
            levels=self.levels,
            overwrite=self.may_overwrite,
        )


def draw_export(layout: UILayout, mouth: Collection) -> None:
    column = layout.column(align=True)
    column.operator("cuspid.separate_teeth", depress=not mouth.cuspid_delivery.joined)
    column.operator("cuspid.join_rows", depress=mouth.cuspid_delivery.joined)
    layout.operator("cuspid.forget_photos", icon="TRASH")
