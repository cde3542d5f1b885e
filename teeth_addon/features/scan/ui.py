"""Import Scan, and the switches that show a scan."""

import bpy
from bpy.types import Event, Menu, OperatorFileListElement, UILayout

from ....core.bridge import SCAN_SUFFIXES
from ...blender import props
from ...blender.props import ONCE
from ...state import parts
from ...state.mouth import Collection
from ...state.paths import on_disk
from ...state.settings import Context
from ...ui.jobs import Job, Steps
from ...ui.operators import JobOperator
from ...ui.panels import DropHandler


class CUSPID_OT_import_scan(JobOperator):
    """Number the teeth of a dental scan, and fit teeth, gums and a rig to it. Choose one row, or a file for each"""

    bl_idname = "cuspid.import_scan"
    bl_label = "Import Scan"
    needs = None
    is_browsing = False

    filepath = props.file(options={"HIDDEN", *ONCE})
    directory = props.folder(options={"HIDDEN", *ONCE})
    files = props.collection(OperatorFileListElement, options={"HIDDEN", *ONCE})
    filter_glob = props.string(default=";".join(f"*{suffix}" for suffix in SCAN_SUFFIXES), options={"HIDDEN"})
    row = props.enum(
        name="Row",
        description="Which row the first file shows",
        items=[("AUTO", "Auto", "Tell from its teeth"), *props.plain_items("Upper", "Lower")],
        options=ONCE,
    )
    missing = props.string(
        name="Missing Teeth",
        description="FDI numbers of teeth that the person lacks, as 14,24. Needed only if the scan is numbered wrongly",
        options=ONCE,
    )

    def steps(self, job: Job) -> Steps:
        from .actions import import_scan

        files = [on_disk(self.directory) / file.name for file in self.files if file.name] or [on_disk(self.filepath)]
        return import_scan(job, files, self.row, self.missing)

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.filepath or self.files:
            return super().invoke(context, event)
        context.window_manager.fileselect_add(self)
        self.is_browsing = True
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[str]:
        if not self.is_browsing:
            return super().execute(context)
        # The file browser's window is about to close, so the job runs from one that stays.
        chosen = {"filepath": self.filepath, "directory": self.directory, "row": self.row, "missing": self.missing}
        files = [{"name": file.name} for file in self.files]
        with context.temp_override(window=context.window_manager.windows[0]):
            bpy.ops.cuspid.import_scan("INVOKE_DEFAULT", True, files=files, **chosen)  # type: ignore[attr-defined]
        return {"CANCELLED"}

    def cancel(self, context: Context) -> None:
        if not self.is_browsing:
            super().cancel(context)


class CUSPID_FH_scans(DropHandler):
    bl_label = "Import Scan into Cuspid"
    bl_import_operator = CUSPID_OT_import_scan.bl_idname
    bl_file_extensions = ";".join(SCAN_SUFFIXES)


def draw_scans(layout: UILayout, mouth: Collection) -> None:
    for row, scan in parts.find_all(mouth, parts.SCAN).items():
        line = layout.row(align=True)
        line.label(text=row.title())
        for text, part in (("Scan", scan), ("Cusps", parts.find(mouth, parts.CUSPS, row))):
            if part:
                line.prop(part, "hide_viewport", text=text, toggle=True, invert_checkbox=True, icon="NONE")


def draw_import_entry(menu: Menu, context: Context) -> None:
    menu.layout.operator("cuspid.import_scan", text="Dental Scan (.stl, .ply, .obj)")
