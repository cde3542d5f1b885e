"""Base classes of the operators. From the sidebar a job runs beside the window; a script waits until it is done."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar, NamedTuple

import bpy
from bpy.types import Event, Operator

from ...core.cli import explained
from ...core.errors import InputError
from ..blender import props
from ..blender.props import ONCE
from ..scene import viewport
from ..state.mouth import Collection
from ..state.paths import on_disk
from ..state.settings import Context, CuspidSettings, Scene, work_done
from .jobs import Job, Steps

POLL_SECONDS = 0.1


class Need(NamedTuple):
    """A setting that must be filled in before an operator can run, and what to say until it is."""

    setting: Callable[[CuspidSettings], object]
    message: str


A_MOUTH = Need(lambda settings: settings.mouth, "Fit a mouth first")
PHOTOS = Need(lambda settings: settings.photos, "Add photos first")
A_CLIP = Need(lambda settings: settings.footage.clip, "Open footage first")


@contextmanager
def showing_refusal(scene: Scene) -> Iterator[None]:
    """Show a refusal in the sidebar, for work that no operator does and so none can report."""
    try:
        yield
    except InputError as error:
        scene.cuspid.error = str(error)


class SceneOperator(Operator):
    """It does its `work` on the scene, and reports a refusal in the words that the command would use."""

    bl_options = {"UNDO"}
    # It is no ClassVar, because `typing` would cache the class, and bpy as a module then hangs when Python exits.
    needs: Need | None = A_MOUTH
    interrupts: ClassVar = False
    """Whether it may end a fit that started by itself."""

    @classmethod
    def poll(cls, context: Context) -> bool:
        if Job.running and not (cls.interrupts and Job.running.is_interruptible):
            cls.poll_message_set("Cuspid is still working")
            return False
        if cls.needs and not cls.needs.setting(context.scene.cuspid):
            cls.poll_message_set(cls.needs.message)
            return False
        return True

    def execute(self, context: Context) -> set[str]:
        return self.attempt(context, lambda: self.work(context))

    def work(self, context: Context) -> None:
        raise NotImplementedError

    def attempt(self, context: Context, work: Callable[[], object]) -> set[str]:
        context.scene.cuspid.error = ""
        if self.interrupts:
            Job.interrupt()
        try:
            work()
        except (InputError, OSError) as error:
            context.scene.cuspid.error = explained(error)
            self.report({"ERROR"}, explained(error))
            return {"CANCELLED"}
        finally:
            if not Job.running:
                work_done(context.scene)
        return {"FINISHED"}


class MouthOperator(SceneOperator):
    """It works on the scene's mouth, with any edit in progress written to the meshes."""

    def work(self, context: Context) -> None:
        from ..state.stored import active_mouth

        self.work_on(context, active_mouth(context.scene))

    def work_on(self, context: Context, mouth: Collection) -> None:
        raise NotImplementedError


class FileOperator(SceneOperator):
    """From a button, it first opens the file browser."""

    is_browsing = False

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.is_browsing = True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}


class FileSaver(FileOperator):
    bl_options = set()

    filepath = props.file()
    check_existing = props.boolean(
        description="Refuse a file that Cuspid did not write", default=True, options={"HIDDEN", *ONCE}
    )

    @property
    def may_overwrite(self) -> bool:
        """Whether the file browser has asked the artist, or a script has said so."""
        return self.is_browsing or not self.check_existing


class NamedFileSaver(FileSaver):
    """It offers its `file_name`, and gives a name without one of its `suffixes` the first of them."""

    file_name: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]] = (".json",)

    filter_glob = props.string(default="*.json", options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.filepath = self.filepath or self.file_name
        return super().invoke(context, event)

    def check(self, context: Context) -> bool:
        if is_bare := not self.filepath.lower().endswith(self.suffixes):
            self.filepath += self.suffixes[0]
        return is_bare

    def work(self, context: Context) -> None:
        self.check(context)
        self.save(context.scene, on_disk(self.filepath))

    def save(self, scene: Scene, path: Path) -> None:
        raise NotImplementedError


class JobOperator(SceneOperator):
    """It runs its `steps` as a job."""

    is_interruptible: ClassVar = False

    def steps(self, job: Job) -> Steps:
        raise NotImplementedError

    def work(self, context: Context) -> None:
        Job(context.scene, self.steps).advance(wait=True)

    def invoke(self, context: Context, event: Event) -> set[str]:
        if bpy.app.background:
            return self.execute(context)
        self.had_mouth = bool(context.scene.cuspid.mouth)
        self.job = Job(context.scene, self.steps, self.is_interruptible)
        self.job.operator = type(self).bl_idname
        self.timer = context.window_manager.event_timer_add(POLL_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        viewport.redraw(context)
        outcome = {"CANCELLED"}
        try:
            if Job.running is self.job:
                outcome = self.attempt(context, lambda: self.job.advance(wait=False))
        finally:
            if Job.running is not self.job:
                self.cancel(context)
        if Job.running is self.job:
            return {"PASS_THROUGH"}
        if not self.had_mouth and context.scene.cuspid.mouth:
            viewport.frame_everywhere(context.screen, context.scene.cuspid.mouth)
        return outcome

    def cancel(self, context: Context) -> None:
        """End the job. Blender also calls this before it opens another file or quits."""
        context.window_manager.event_timer_remove(self.timer)
        self.job.close()
