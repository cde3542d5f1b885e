"""Running core's commands in a child process, so that the window stays alive and a cancel is immediate."""

import json
import subprocess
import sys
from collections.abc import Callable, Generator
from contextlib import ExitStack
from inspect import getgeneratorstate
from typing import TYPE_CHECKING, ClassVar, cast

import bpy
from bpy.app.handlers import persistent

from ...core.bridge import child
from ...core.cli import ERROR_PREFIX
from ...core.errors import InputError
from ..state.paths import scratch_folder
from ..state.settings import Scene

if TYPE_CHECKING:
    from ...core.bridge.scene import Hints

Steps = Generator[list[str], None, None]
"""A job's work in Blender. It pauses at each `cuspid` command line that it yields, until that has succeeded."""


class Job:
    """One run of some steps, with a scratch `folder`. Only one runs at a time.

    A job that started by itself `is_interruptible`, so the next correction may end it.
    """

    running: ClassVar["Job | None"] = None
    paused: ClassVar[bool] = False
    """While the artist drags, no job starts by itself."""

    def __init__(self, scene: Scene, steps: Callable[["Job"], Steps], is_interruptible: bool = False) -> None:
        self.is_interruptible = is_interruptible
        self._scene_uid = scene.session_uid
        self._scratch = ExitStack()
        self.folder = self._scratch.enter_context(scratch_folder())
        self._steps = steps(self)
        self._child: subprocess.Popen[bytes] | None = None
        self.operator = ""
        self.fraction = 0.0
        self.step = "Starting"
        Job.running = self

    @property
    def scene(self) -> Scene:
        """Look up the job's scene anew, because an undo while the child works replaces Blender's data."""
        for scene in cast(list[Scene], bpy.data.scenes):
            if scene.session_uid == self._scene_uid:
                return scene
        raise InputError("the scene was deleted while Cuspid worked on it", "run it again")

    def hints_option(self, hints: "Hints") -> str:
        (self.folder / "hints.json").write_text(json.dumps(hints.to_json()))
        return f"--hints={self.folder / 'hints.json'}"

    def advance(self, wait: bool) -> bool:
        """Do all that can be done now, or with `wait` all that is left. Return whether the job has finished."""
        try:
            while self._child is None or (self._child.wait() if wait else self._child.poll()) is not None:
                self._check_child()
                self._start(next(self._steps))
        except StopIteration:
            self.close()
            return True
        except BaseException:
            self.close()
            raise
        self._read_progress()
        return False

    def close(self) -> None:
        if self._child:
            self._child.kill()
            self._child.communicate()
            self._child = None
        self._steps.close()
        self._scratch.close()
        if Job.running is self:
            Job.running = None

    @classmethod
    def cancel_running(cls) -> None:
        if cls.running:
            cls.running.close()

    @classmethod
    def interrupt(cls) -> None:
        if cls.running and cls.running.is_interruptible and getgeneratorstate(cls.running._steps) != "GEN_RUNNING":
            cls.running.close()

    def _start(self, arguments: list[str]) -> None:
        if self._child:
            self._child.communicate()
        # The child reports to files, as a pipe cannot be polled on Windows. Its input closes if Blender dies.
        with (self.folder / "progress").open("wb") as progress, (self.folder / "messages").open("wb") as messages:
            arguments = [*arguments, "--progress=json", "--exit-with-stdin"]
            self._child = child.start(arguments, stdout=progress, stderr=messages)

    def _check_child(self) -> None:
        if self._child and self._child.returncode:
            messages = (self.folder / "messages").read_text("utf-8", "replace").strip()
            last = messages.rpartition("\n")[2]
            if last.startswith(ERROR_PREFIX):
                raise InputError(last.removeprefix(ERROR_PREFIX))
            print(messages, file=sys.stderr)
            raise ChildProcessError(f"Cuspid failed with code {self._child.returncode}; see the console. {last}")

    def _read_progress(self) -> None:
        if whole_lines := (self.folder / "progress").read_bytes().split(b"\n")[:-1]:
            report = json.loads(whole_lines[-1])
            self.fraction, self.step = report["progress"], report["step"]


@persistent
def cancel_before_load(*_: object) -> None:
    """End the running job, whose scene is about to be closed with its file."""
    Job.cancel_running()
