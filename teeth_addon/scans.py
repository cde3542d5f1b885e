"""The sidebar's Scan panel, and Import Scan."""

from functools import partial
from typing import ClassVar

import bpy
from bpy.props import CollectionProperty, EnumProperty, StringProperty
from bpy.types import Context, Event, FileHandler, Menu, OperatorFileListElement

from ..core.scans import SUFFIXES
from . import parts
from .operators import JobOperator
from .panels import Sidebar, draw_job, paragraph
from .paths import on_disk
from .photos import CUSPID_FH_photos
from .properties import RELATIVE
from .worker import Job

SCAN, CUSPS = "scan", "cusps"
"""Kinds of part, each keyed by its row."""


class CUSPID_OT_import_scan(JobOperator):
    """Number the teeth of a dental scan, and fit teeth, gums and a rig to it. Choose one row, or a file for each"""

    bl_idname = "cuspid.import_scan"
    bl_label = "Import Scan"
    needs = None

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN", *RELATIVE})
    directory: StringProperty(subtype="DIR_PATH", options={"SKIP_SAVE", "HIDDEN", *RELATIVE})
    files: CollectionProperty(type=OperatorFileListElement, options={"SKIP_SAVE", "HIDDEN"})
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in SUFFIXES), options={"HIDDEN"})
    row: EnumProperty(
        name="Row",
        description="Which row the first file shows",
        items=[("AUTO", "Auto", "Tell from its teeth"), ("UPPER", "Upper", ""), ("LOWER", "Lower", "")],
        options={"SKIP_SAVE"},
    )
    missing: StringProperty(
        name="Missing Teeth",
        description="FDI numbers of teeth that the person lacks, as 14,24. Needed only if the scan is numbered wrongly",
        options={"SKIP_SAVE"},
    )

    def start(self, context: Context) -> Job:
        from .steps import import_scan

        paths = [on_disk(self.directory) / file.name for file in self.files if file.name] or [on_disk(self.filepath)]
        options = [f"--missing={self.missing}", *[f"--row={self.row.lower()}"] * (self.row != "AUTO")]
        return Job(context.scene, partial(import_scan, [*map(str, paths), *options]))

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.filepath or self.files:
            return super().invoke(context, event)
        context.window_manager.fileselect_add(self)
        self.browsing = True
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[str]:
        if not getattr(self, "browsing", False):
            return super().execute(context)
        # The file browser's window is about to close, so the job runs from one that stays.
        chosen = {name: getattr(self, name) for name in ("filepath", "directory", "row", "missing")}
        with context.temp_override(window=context.window_manager.windows[0]):
            bpy.ops.cuspid.import_scan("INVOKE_DEFAULT", True, files=[{"name": f.name} for f in self.files], **chosen)
        return {"CANCELLED"}

    def cancel(self, context: Context) -> None:
        if not getattr(self, "browsing", False):
            super().cancel(context)


class CUSPID_FH_scans(FileHandler):
    bl_label = "Import Scan into Cuspid"
    bl_import_operator = CUSPID_OT_import_scan.bl_idname
    bl_file_extensions = ";".join(SUFFIXES)

    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        return CUSPID_FH_photos.poll_drop(context)


class CUSPID_PT_scan(Sidebar):
    bl_label = "Scan"
    bl_order = 35
    bl_options: ClassVar = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        paragraph(context, self.layout, "A dental scan of one row, or a file for each.")
        draw_job(context, self.layout, CUSPID_OT_import_scan.bl_idname)
        if mouth := context.scene.cuspid.mouth:
            for row, scan in parts.find_all(mouth, SCAN).items():
                line = self.layout.row(align=True)
                line.label(text=row.title())
                for text, part in (("Scan", scan), ("Cusps", parts.find(mouth, CUSPS, row))):
                    if part:
                        line.prop(part, "hide_viewport", text=text, toggle=True, invert_checkbox=True, icon="NONE")


def draw_import_entry(menu: Menu, context: Context) -> None:
    menu.layout.operator(CUSPID_OT_import_scan.bl_idname, text="Dental Scan (.stl, .ply, .obj)")


CLASSES = (CUSPID_OT_import_scan, CUSPID_FH_scans, CUSPID_PT_scan)
