"""What each operator does. Running a step again updates the same objects and keeps the artist's work on them."""

import hashlib
import json
import shutil
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path

import bpy
from bpy.types import Collection, Scene
from mathutils import Matrix

from ..core.errors import InputError
from ..core.media.footage import open_footage
from ..core.model.hints import Hints
from ..core.reconstruction import Reconstruction
from ..core.result import TEXTURES, read_result
from . import images, marks, meshes, parts, scanned, stored
from .cameras import among_cameras, update_cameras
from .materials import update_textures
from .paths import on_disk
from .photos import show_views
from .plates import footage_hints, frame_rate, show_track, slip
from .refit import note_answer
from .rig import build_rig, place_rig, units_per_mm
from .sliders import edits_of
from .worker import Job, Steps

PINNED_FRAMES = 12
"""On each side of a pinned frame, over which the track rejoins what it was."""


def reconstruct(job: Job) -> Steps:
    """Fit, Deform Gums, Bake Textures and Build Rig. One command does the first three, unless there are edits."""
    folder = yield from _run_fit(job, f"--texture-size={job.scene.cuspid.texture_size}", job.scene.cuspid.output)
    result = open_result(job.scene, folder, of_list=True)
    mouth = stored.active(job.scene)
    if meshes.differs(mouth, result.mouth) or len(_bake_views(job.scene)) < len(result.fitted_views):
        deform_gums(job.scene)
        yield from bake_textures(job)


def fit(job: Job) -> Steps:
    folder = yield from _run_fit(job, "--no-textures", job.scene.cuspid.output)
    open_fit(job.scene, folder, of_list=True)


def refit(job: Job) -> Steps:
    """Whatever the corrections have outdated: the fit and its gums, and the track around frames that were pinned."""
    settings = job.scene.cuspid
    correction, pinned = settings.correction, bool(settings.footage.has_untracked and settings.footage.clip)
    if settings.photos and (settings.unfitted or not pinned) and (settings.mouth.cuspid.is_fit or not pinned):
        folder = yield from _run_fit(job, "--no-textures", "")
        result = open_fit(job.scene, folder, of_list=True)
        mouth = stored.active(job.scene)
        meshes.update_gums(mouth, result.mouth.gums)
        if meshes.differs(mouth, result.mouth):
            deform_gums(job.scene)
        stored.renew(mouth, rough_gums=False)
    elif not pinned:
        raise InputError("there is no photo to fit; add one first")
    if pinned:
        first, last = job.scene.cuspid.footage.untracked
        yield from track(job, (first - PINNED_FRAMES, last + PINNED_FRAMES))
    note_answer(job.scene, correction)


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
    options = [f"--output={folder}", _hints_option(job, hints), *["--no-movie"] * (not output)]
    options += [f"--frames={max(only.start, 0)}-{only[-1]}"] if only else []
    if kept := bool(mouth and (settings.use_mouth or around_pins)):
        stored.export(stored.active(job.scene), job.folder / "given")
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


def deform_gums(scene: Scene) -> None:
    from ..core.jobs import gums  # Loads scipy, which building the scene does not need.

    mouth = stored.active(scene)
    meshes.update_gums(mouth, gums.deform_gums(meshes.read_mouth(mouth).teeth))
    stored.renew(mouth, rough_gums=False)


def bake_textures(job: Job) -> Steps:
    views, given, baked = _bake_views(job.scene), job.folder / "given", job.folder / "baked"
    if not views:
        raise InputError("no photo is ticked for baking; tick at least one in the list")
    stored.export(stored.active(job.scene), given)
    size = job.scene.cuspid.texture_size
    yield ["bake", str(given), f"--output={baked}", f"--texture-size={size}", *(f"--view={name}" for name in views)]
    update_textures(stored.active(job.scene), baked / TEXTURES)


def open_result(scene: Scene, folder: Path, of_list: bool = False) -> Reconstruction:
    """Build or update the scene's mouth from all that a result folder holds. The .blend keeps no link to it."""
    result = open_fit(scene, folder, of_list)
    mouth = stored.active(scene)
    meshes.update_gums(mouth, result.mouth.gums)
    stored.renew(mouth, rough_gums=False)
    if (folder / TEXTURES).is_dir():
        update_textures(mouth, folder / TEXTURES)
    build_rig(mouth)
    scanned.show_scans(mouth, result.scans)
    if result.track:
        show_track(scene, result.track)
    return result


def open_fit(scene: Scene, folder: Path, of_list: bool = False) -> Reconstruction:
    """Its teeth and cameras. `of_list` says that the result was made from the sidebar's photos, under their names.

    A result that a script or the artist opens also fills in the sidebar with its hints.
    """
    settings, result = scene.cuspid, read_result(folder, textures=False)
    is_ours, is_new = of_list or bool(Job.running), settings.mouth not in scene.collection.children_recursive
    show_views(settings, result, marks.named_photos(settings) if of_list else {})
    chosen = {photo.view: photo.camera for photo in settings.photos if of_list and photo.camera}
    given = [(chosen[view.name], view.camera) for view in result.views if view.camera and view.name in chosen]
    if is_new:
        settings.mouth = _new_mouth(scene, at_cursor=result.rig_from_mouth is None)
        marks.add_locks(settings.mouth, result.hints.locked)
        settings.waiting = "{}"
    mouth = stored.active(scene)
    earlier = stored.read(mouth).track if of_list and not is_new and parts.is_tracked(mouth) else None
    if is_ours and not is_new and (edits := edits_of(mouth)) != result.hints.edits:
        from ..core.jobs.correct import edit  # Loads the solver.

        result = edit(result, edits)
    if given and not parts.root(mouth).parent:
        if mouth.cuspid.placement == Matrix():
            parts.root(mouth).matrix_basis.identity()
        place_rig(mouth, among_cameras(mouth, given))
    elif result.rig_from_mouth is not None and not given:
        place_rig(mouth, result.rig_from_mouth)
    stored.keep(mouth, result, folder)
    meshes.update_teeth(mouth, result)
    update_cameras(mouth, result)
    if earlier:
        stored.save(mouth, replace(result, track=earlier))
        stored.renew(mouth)
    if not is_ours:
        marks.adopt(scene, result.hints)
        settings.unfitted, settings.correction = False, ""
    if settings.showing == "PHOTO":
        from .viewer import refresh

        refresh(scene)
    return result


def _run_fit(job: Job, textures: str, output: str) -> Generator[list[str], None, Path]:
    settings = job.scene.cuspid
    folder, correction = on_disk(output) if output else job.folder / "fit", settings.correction
    hints, statistics = scanned.starting_point(job, marks.gather(job.scene))
    options = [f"--output={folder}", _hints_option(job, hints), textures, *statistics]
    options += [f"--{name}={on_disk(path)}" for name in ("labels", "cameras") if (path := getattr(settings, name))]
    yield ["fit", *map(str, _photo_files(job)), *options]
    if job.scene.cuspid.correction == correction:
        job.scene.cuspid.unfitted = False
    return folder


def _photo_files(job: Job) -> list[Path]:
    """Where a photo's file is gone, the copy that the .blend holds takes its place."""
    mouth, files = job.scene.cuspid.mouth, []
    for photo in job.scene.cuspid.photos:
        files.append(on_disk(photo.path))
        if not files[-1].is_file() and mouth and (copy := parts.find(mouth, parts.BACKGROUND, photo.view)):
            files[-1] = job.folder / f"{photo.view}.jpg"
            files[-1].write_bytes(images.file_bytes(copy))
    return files


def _hints_option(job: Job, hints: Hints) -> str:
    (job.folder / "hints.json").write_text(json.dumps(hints.to_json()))
    return f"--hints={job.folder / 'hints.json'}"


def _resumable_folder(clip: Path) -> Path:
    """Not the job's folder, which a cancel deletes: what is here lets the next run go on."""
    tracks = bpy.utils.extension_path_user(__package__.rpartition(".")[0], path="tracks", create=True)
    return Path(tracks) / hashlib.sha256(bytes(clip)).hexdigest()[:16]


def _world_units(scene: Scene) -> float:
    """The scene's units to one of the mouth's mm, as the artist has scaled it."""
    mouth = scene.cuspid.mouth
    return parts.root(mouth).matrix_world.median_scale * mouth.cuspid.units_per_mm if mouth else units_per_mm(scene)


def _new_mouth(scene: Scene, at_cursor: bool) -> Collection:
    mouth = bpy.data.collections.new("Cuspid Mouth")
    scene.collection.children.link(mouth)
    mouth.cuspid.units_per_mm = units_per_mm(scene)
    if at_cursor:
        parts.root(mouth).location = scene.cursor.location
    return mouth


def _bake_views(scene: Scene) -> list[str]:
    unticked = {photo.view for photo in scene.cuspid.photos if not photo.bake}
    return [name for name in parts.find_all(stored.active(scene), parts.BACKGROUND) if name not in unticked]
