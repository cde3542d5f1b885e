"""The operators of the Design panel."""

from contextlib import suppress
from pathlib import Path
from typing import Self

from ....core.bridge import ALL_TEETH, KINDS, WHOLE_ARCH, Treatment, listed
from ....core.errors import InputError
from ...blender import props
from ...blender.props import ONCE
from ...state.design import CuspidTreatment
from ...state.mouth import Collection
from ...state.paths import on_disk
from ...state.preferences import notation
from ...state.settings import Context, Scene, work_done
from ...ui.chart import title_of
from ...ui.jobs import Job, Steps
from ...ui.operators import FileOperator, JobOperator, MouthOperator, NamedFileSaver, Need, SceneOperator

A_TREATMENT = Need(lambda each: each.mouth and each.mouth.cuspid_design.treatments, "Add a treatment first")
A_DESIGN = Need(lambda each: each.mouth and each.mouth.cuspid_design.applied, "Apply a design first")


@work_done.connect
def _keep_up(scene: Scene) -> None:
    if scene.cuspid.mouth and scene.cuspid.mouth.cuspid_design.applied:
        from .actions import keep_up

        keep_up(scene)


def teeth_of(row: CuspidTreatment) -> set[int]:
    """Return the teeth that a row names. Text that would be refused names none."""
    with suppress(InputError):
        return set(Treatment(row.kind, row.teeth).teeth)
    return set()


class CUSPID_OT_add_treatment(SceneOperator):
    bl_idname = "cuspid.add_treatment"
    bl_label = "Add Treatment"

    kind = props.enum(name="Kind", items=[(name, kind.label, kind.about) for name, kind in KINDS.items()])
    teeth = props.string(name="Teeth", description="As 13-23 or upper. If empty, the usual ones", options=ONCE)

    @classmethod
    def description(cls, context: Context, properties: Self) -> str:
        return KINDS[properties.kind].about

    def work(self, context: Context) -> None:
        state, treatment = context.scene.cuspid.mouth.cuspid_design, Treatment(self.kind, self.teeth or None)
        state.treatments.add().hold(treatment)
        state.active = len(state.treatments) - 1


class CUSPID_OT_remove_treatment(MouthOperator):
    """Take the chosen treatment off the list. With the last one, the designed teeth go too"""

    bl_idname = "cuspid.remove_treatment"
    bl_label = "Remove Treatment"
    needs = A_TREATMENT

    def work_on(self, context: Context, mouth: Collection) -> None:
        from .actions import apply_listed

        state = mouth.cuspid_design
        state.treatments.remove(min(state.active, len(state.treatments) - 1))
        state.active = min(state.active, len(state.treatments) - 1)
        if not state.treatments:
            apply_listed(context.scene, None)


class CUSPID_OT_choose_to_treat(SceneOperator):
    bl_idname = "cuspid.choose_to_treat"
    bl_label = "Choose Teeth"
    needs = A_TREATMENT

    teeth = props.string(description="As 11,21 or upper", options=ONCE)

    @classmethod
    def description(cls, context: Context, properties: Self) -> str:
        named = {str(fdi): title_of(fdi) for fdi in ALL_TEETH} | {row: f"The {row} row" for row in WHOLE_ARCH}
        return named.get(properties.teeth, "Add these teeth to the chosen treatment, or take them out of it")

    def work(self, context: Context) -> None:
        row = context.scene.cuspid.mouth.cuspid_design.chosen
        had, clicked = teeth_of(row), set(Treatment(row.kind, self.teeth).teeth)
        row.teeth = listed(had - clicked if clicked <= had else had | clicked, notation())


class CUSPID_OT_apply_design(MouthOperator):
    """Apply the treatments, and show them in the photo and in place of the mouth's own teeth, which stay as they are"""

    bl_idname = "cuspid.apply_design"
    bl_label = "Apply Design"
    needs = A_TREATMENT

    def work_on(self, context: Context, mouth: Collection) -> None:
        from .actions import apply_listed

        apply_listed(context.scene, context.area)


class CUSPID_OT_show_design(MouthOperator):
    """Show the teeth before or after the design: in the photo, in the viewport, in renders and in exports"""

    bl_idname = "cuspid.show_design"
    bl_label = "Before or After"
    needs = A_DESIGN

    shown = props.boolean(name="Shown", default=True, options=ONCE)

    def work_on(self, context: Context, mouth: Collection) -> None:
        from ...scene import stand_ins

        stand_ins.hide(mouth)
        mouth.cuspid_design.is_shown = self.shown


class CUSPID_OT_preview_design(MouthOperator):
    """Show the design in a photo, with handles that edit it"""

    bl_idname = "cuspid.preview_design"
    bl_label = "Preview in Photo"

    view = props.string(name="View", description="A photo's stem. Default: the most frontal", options=ONCE)

    def work_on(self, context: Context, mouth: Collection) -> None:
        from .actions import show_preview

        show_preview(context.scene, context.area, self.view)


class CUSPID_OT_save_design(NamedFileSaver):
    """Save the treatments as a file, which can be applied to any mouth, here or with the cuspid command"""

    bl_idname = "cuspid.save_design"
    bl_label = "Save Design"
    needs = A_TREATMENT
    file_name = "design.json"

    def save(self, scene: Scene, path: Path) -> None:
        from .actions import save_design

        save_design(scene.cuspid.mouth, path, self.may_overwrite)


class CUSPID_OT_load_design(FileOperator):
    """Take the treatments in a file, in place of those in the list"""

    bl_idname = "cuspid.load_design"
    bl_label = "Load Design"

    filepath = props.file(default="design.json")
    filter_glob = props.string(default="*.json", options={"HIDDEN"})

    def work(self, context: Context) -> None:
        from .actions import load_design

        load_design(context.scene, on_disk(self.filepath))


class CUSPID_OT_save_handout(NamedFileSaver):
    """Save a sheet for the patient, as PDF and PNG: the face before and after, the treatments, and each tooth's size"""

    bl_idname = "cuspid.save_handout"
    bl_label = "Save Handout"
    needs = A_TREATMENT
    file_name = "handout.pdf"
    suffixes = (".pdf", ".png")

    filter_glob = props.string(default="*.pdf;*.png", options={"HIDDEN"})

    def save(self, scene: Scene, path: Path) -> None:
        from .actions import save_handout

        written = save_handout(scene, path, self.may_overwrite)
        self.report({"INFO"}, f"Wrote {' and '.join(each.name for each in written)}")


class CUSPID_OT_write_design(JobOperator):
    """Write the designed mouth as a result folder, with previews, before-and-after pictures and a scan's mock-up"""

    bl_idname = "cuspid.write_design"
    bl_label = "Write Result"
    needs = A_TREATMENT

    def steps(self, job: Job) -> Steps:
        from .actions import write_result

        return write_result(job)
