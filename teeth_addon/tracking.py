"""What Track does."""

import hashlib
import shutil
from dataclasses import replace
from pathlib import Path

import bpy
from bpy.types import Scene

from ..core.errors import InputError
from ..core.media.footage import open_footage
from ..core.result.reading import read_result
from . import marks, parts, stored
from .lips import LIPS
from .lips_steps import find_lips
from .opening import open_result
from .paths import on_disk
from .plates import footage_hints, frame_rate, show_track, slip
from .rig import units_per_mm
from .worker import Job, Steps


def track(job: Job, around_pins: tuple[int, int] | None = None) -> Steps:
    """`around_pins` are the scene's first and last frame to track again, whatever the sidebar says."""
    settings, mouth = job.scene.cuspid.footage, job.scene.cuspid.mouth
    footage = open_footage(on_disk(settings.clip.filepath).resolve(), frame_rate(job.scene, settings.clip))
    only = _range_to_track(job.scene, around_pins)
    numbers = [number for number in footage.sources if only is None or only.start - 1 <= number <= only.stop]
    if not numbers or (only is not None and not only):
        raise InputError(f"{settings.clip.name}: shows nothing on frames {settings.start} to {settings.end}")
    of_footage = footage_hints(job.scene, numbers, _world_units(job.scene))
    hints = replace(marks.gather(job.scene, photos=False), footage=of_footage)
    resumable, output = _resumable_folder(footage.path), "" if around_pins else settings.output
    folder = on_disk(output) if output else resumable
    options = [f"--output={folder}", job.hints_option(hints), *["--no-movie"] * (not output)]
    options += [f"--frames={max(only.start, 0)}-{only[-1]}"] if only else []
    keeps_mouth, had_lips = bool(mouth and (settings.use_mouth or around_pins)), _has_lips(job.scene)
    if keeps_mouth:
        stored.export(stored.active(job.scene), job.folder / "given", textures=bool(output))
        options += [f"--{name}={job.folder / 'given'}" for name in ("mouth", "keep")]
    else:
        options += [f"--texture-size={job.scene.cuspid.texture_size}", f"--keep={job.folder}"]
    yield ["track", str(footage.path), *options]
    if around_pins or only is None:
        job.scene.cuspid.footage.has_untracked = False
    if keeps_mouth and (tracked := read_result(folder, textures=False)).track:
        now = stored.read(mouth := stored.active(job.scene))
        stored.save(mouth, replace(now, track=tracked.track, hints=replace(tracked.hints, edits=now.hints.edits)))
        show_track(job.scene, tracked.track, only)
    else:
        open_result(job.scene, folder)
        if had_lips and not _has_lips(job.scene):
            yield from find_lips(job)
    shutil.rmtree(resumable, ignore_errors=True)


def _range_to_track(scene: Scene, around_pins: tuple[int, int] | None) -> range | None:
    """In the plate's own numbers, or None for all. Pins never lengthen a track."""
    settings = scene.cuspid.footage
    if not (ends := around_pins or (settings.use_range and (settings.start, settings.end))):
        return None
    first, last = (end - slip(settings.clip) for end in ends)
    if around_pins and (earlier := stored.read(scene.cuspid.mouth).track):
        first, last = max(first, min(earlier.moments)), min(last, max(earlier.moments))
    return range(first, last + 1)


def _has_lips(scene: Scene) -> bool:
    return bool(scene.cuspid.mouth and parts.find(scene.cuspid.mouth, LIPS))


def _resumable_folder(clip: Path) -> Path:
    """Not the job's folder, which a cancel deletes: what is here lets the next run go on."""
    tracks = bpy.utils.extension_path_user(__package__.rpartition(".")[0], path="tracks", create=True)
    return Path(tracks) / hashlib.sha256(bytes(clip)).hexdigest()[:8]


def _world_units(scene: Scene) -> float:
    """The scene's units to one of the mouth's mm, as the artist has scaled it."""
    mouth = scene.cuspid.mouth
    return parts.root(mouth).matrix_world.median_scale * mouth.cuspid.units_per_mm if mouth else units_per_mm(scene)
