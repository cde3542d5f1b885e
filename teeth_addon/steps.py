"""What the main buttons do. Running a step again updates the same objects and keeps the artist's work on them."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from pathlib import Path

from bpy.types import Scene

from ..core.errors import InputError
from ..core.model.hints import Hints
from ..core.result.reading import TEXTURES, write_state
from . import images, marks, meshes, parts, stored
from .materials import update_textures
from .opening import open_fit, open_result
from .paths import on_disk
from .refit import note_answer
from .tracking import track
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
        raise InputError("there is no photo to fit", "add one first")
    if pinned:
        first, last = job.scene.cuspid.footage.untracked
        yield from track(job, (first - PINNED_FRAMES, last + PINNED_FRAMES))
    note_answer(job.scene, correction)


def import_scan(arguments: Sequence[str], job: Job) -> Steps:
    """Into a new mouth, so that no earlier work is written over."""
    settings = job.scene.cuspid
    folder = on_disk(settings.output) if settings.output else job.folder / "scan"
    options = [f"--output={folder}", f"--texture-size={settings.texture_size}"]
    yield ["scan", *arguments, *options, *job.prior_option()]
    job.scene.cuspid.mouth = None
    open_result(job.scene, folder)


def deform_gums(scene: Scene) -> None:
    from ..core.jobs import gums  # Loads scipy, which building the scene does not need.

    mouth = stored.active(scene)
    meshes.update_gums(mouth, gums.deform_gums(meshes.read_mouth(mouth).teeth))
    stored.renew(mouth, rough_gums=False)


def bake_textures(job: Job) -> Steps:
    views, given, baked = _bake_views(job.scene), job.folder / "given", job.folder / "baked"
    if not views:
        raise InputError("no photo is ticked for baking", "tick at least one in the list")
    stored.export(stored.active(job.scene), given)
    size = job.scene.cuspid.texture_size
    yield ["bake", str(given), f"--output={baked}", f"--texture-size={size}", *(f"--view={name}" for name in views)]
    update_textures(stored.active(job.scene), baked / TEXTURES)


def _run_fit(job: Job, textures: str, output: str) -> Generator[list[str], None, Path]:
    settings = job.scene.cuspid
    folder, correction = on_disk(output) if output else job.folder / "fit", settings.correction
    hints, statistics = _starting_point(job, marks.gather(job.scene))
    options = [f"--output={folder}", job.hints_option(hints), textures, *statistics]
    options += [f"--{name}={on_disk(path)}" for name in ("labels", "cameras") if (path := getattr(settings, name))]
    yield ["fit", *map(str, _photo_files(job)), *options]
    if job.scene.cuspid.correction == correction:
        job.scene.cuspid.unfitted = False
    return folder


def _starting_point(job: Job, hints: Hints) -> tuple[Hints, list[str]]:
    """The hints and options for fitting photos. A scanned mouth is held, and has its size; any other has the prior."""
    in_scene = job.scene.cuspid.mouth in job.scene.collection.children_recursive
    if not (in_scene and (held := stored.read(stored.active(job.scene))).scans):
        return hints, job.prior_option()
    (folder := job.folder / "held").mkdir()
    write_state(held, folder)
    return replace(hints, measurement=None), [f"--mouth={folder}"]


def _photo_files(job: Job) -> list[Path]:
    """Where a photo's file is gone, the copy that the .blend holds takes its place."""
    mouth, files = job.scene.cuspid.mouth, []
    for photo in job.scene.cuspid.photos:
        files.append(on_disk(photo.path))
        if not files[-1].is_file() and mouth and (copy := parts.find(mouth, parts.BACKGROUND, photo.view)):
            files[-1] = job.folder / f"{photo.view}.jpg"
            files[-1].write_bytes(images.file_bytes(copy))
    return files


def _bake_views(scene: Scene) -> list[str]:
    unticked = {photo.view for photo in scene.cuspid.photos if not photo.bake}
    return [name for name in parts.find_all(stored.active(scene), parts.BACKGROUND) if name not in unticked]
