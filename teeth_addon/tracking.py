"""What Track does."""

import hashlib
import shutil
from dataclasses import replace
from pathlib import Path

import bpy
from bpy.types import Scene

from ..core.errors import InputError
from ..core.media.footage import open_footage
from ..core.result import read_result
from . import marks, parts, stored
from .opening import open_result
from .paths import on_disk
from .plates import footage_hints, frame_rate, show_track, slip
from .rig import units_per_mm
from .worker import Job, Steps


def track(job: Job, around_pins: tuple[int, int] | None = None) -> Steps:
    """`around_pins` are the scene's first and last frame to track again, whatever the sidebar says."""
    settings, mouth = job.scene.cuspid.footage, job.scene.cuspid.mouth
    footage = open_footage(on_disk(settings.clip.filepath).resolve(), frame_rate(job.scene, settings.clip))
    shift, ends = slip(settings.clip), around_pins or (settings.use_range and (settings.start, settings.end))
    only = range(ends[0] - shift, ends[1] - shift + 1) if ends else None
    if around_pins and only and (earlier := stored.read(mouth).track):
        only = range(max(only.start, min(earlier.moments)), min(only.stop, max(earlier.moments) + 1))
    numbers = [number for number in footage.sources if only is None or only.start - 1 <= number <= only.stop]
    if not numbers or (only is not None and not only):
        raise InputError(f"{settings.clip.name}: shows nothing on frames {settings.start} to {settings.end}")
    hints = replace(
        marks.gather(job.scene, photos=False), footage=footage_hints(job.scene, numbers, _world_units(job.scene))
    )
    resumable, output = _resumable_folder(footage.path), "" if around_pins else settings.output
    folder = on_disk(output) if output else resumable
    options = [f"--output={folder}", job.hints_option(hints), *["--no-movie"] * (not output)]
    options += [f"--frames={max(only.start, 0)}-{only[-1]}"] if only else []
    if kept := bool(mouth and (settings.use_mouth or around_pins)):
        stored.export(stored.active(job.scene), job.folder / "given", textures=bool(output))
        options += [f"--{name}={job.folder / 'given'}" for name in ("mouth", "keep")]
    else:
        options += [f"--texture-size={job.scene.cuspid.texture_size}", f"--keep={job.folder}"]
    yield ["track", str(footage.path), *options]
    if around_pins or only is None:
        job.scene.cuspid.footage.has_untracked = False
    if kept and (tracked := read_result(folder, textures=False)).track:
        now = stored.read(mouth := stored.active(job.scene))
        stored.save(mouth, replace(now, track=tracked.track, hints=replace(tracked.hints, edits=now.hints.edits)))
        show_track(job.scene, tracked.track, only)
    else:
        open_result(job.scene, folder)
    shutil.rmtree(resumable, ignore_errors=True)


def _resumable_folder(clip: Path) -> Path:
    """Not the job's folder, which a cancel deletes: what is here lets the next run go on."""
    tracks = bpy.utils.extension_path_user(__package__.rpartition(".")[0], path="tracks", create=True)
    return Path(tracks) / hashlib.sha256(bytes(clip)).hexdigest()[:16]


def _world_units(scene: Scene) -> float:
    """The scene's units to one of the mouth's mm, as the artist has scaled it."""
    mouth = scene.cuspid.mouth
    return parts.root(mouth).matrix_world.median_scale * mouth.cuspid.units_per_mm if mouth else units_per_mm(scene)
