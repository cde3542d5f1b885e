"""Fitting and baking the sidebar's photos. Doing either again updates the same objects and keeps the artist's work."""

from collections.abc import Generator
from pathlib import Path

from ....core.bridge.scene import TEXTURES, write_state
from ....core.errors import InputError
from ...scene import images, marks, meshes, results
from ...scene.opening import open_fit, open_result
from ...state import parts
from ...state.paths import on_disk
from ...state.settings import Scene
from ...state.stored import active_mouth
from ...ui.jobs import Job, Steps
from .options import check_same_prior, prior_option


def reconstruct(job: Job) -> Steps:
    """Fit, deform the gums, bake and build the rig. One command does the first three, unless there are edits."""
    folder = yield from run_fit(job, f"--texture-size={job.scene.cuspid.texture_size}", job.scene.cuspid.output)
    result = open_result(job.scene, folder, "photos")
    mouth = active_mouth(job.scene)
    if meshes.is_edited(mouth, result.mouth) or len(ticked_views(job.scene)) < len(result.fitted_views):
        results.fit_gums(mouth)
        yield from bake_textures(job)


def fit(job: Job) -> Steps:
    folder = yield from run_fit(job, "--no-textures", job.scene.cuspid.output)
    open_fit(job.scene, folder, "photos")


def bake_textures(job: Job) -> Steps:
    mouth = active_mouth(job.scene)
    if not parts.find_all(mouth, parts.BACKGROUND):
        raise InputError("has no photos to bake from", "add some and reconstruct", mouth.name)
    if not (views := ticked_views(job.scene)):
        raise InputError("no photo is ticked for baking", "tick at least one in the list")
    given, baked = job.folder / "given", job.folder / "baked"
    results.write_folder(mouth, given)
    size = job.scene.cuspid.texture_size
    yield ["bake", str(given), f"--output={baked}", f"--texture-size={size}", *(f"--view={name}" for name in views)]
    results.set_textures(active_mouth(job.scene), baked / TEXTURES)


def run_fit(job: Job, textures_option: str, output: str) -> Generator[list[str], None, Path]:
    """Run `cuspid fit` on the list's photos, and return the folder that it wrote."""
    settings = job.scene.cuspid
    correction = settings.correction
    folder = on_disk(output) if output else job.folder / "fit"
    options = [
        f"--output={folder}",
        job.hints_option(marks.sidebar_hints(job.scene)),
        textures_option,
        *_teeth_option(job),
    ]
    for flag, path in (("--labels", settings.labels), ("--cameras", settings.cameras)):
        if path:
            options.append(f"{flag}={on_disk(path)}")
    if settings.mouth:
        options += [f"--without={name}" for name in sorted(settings.mouth.cuspid_soft.without)]
    yield ["fit", *map(str, _photo_files(job)), *options]
    if job.scene.cuspid.correction == correction:
        job.scene.cuspid.unfitted = False
    return folder


def _teeth_option(job: Job) -> list[str]:
    """Return the option that holds a scanned mouth's teeth as they are, or else the one that names the prior."""
    in_scene = job.scene.cuspid.mouth in job.scene.collection.children_recursive
    if not (in_scene and (held := results.read(active_mouth(job.scene))).scans):
        return prior_option(job.scene)
    check_same_prior(job.scene, held, "clear Prior, or import the scan again")
    (folder := job.folder / "held").mkdir()
    write_state(held, folder)
    return [f"--mouth={folder}"]


def _photo_files(job: Job) -> list[Path]:
    """Return each photo's file. Where one is gone, the copy that the .blend holds is written in its place."""
    mouth, files = job.scene.cuspid.mouth, []
    for photo in job.scene.cuspid.photos:
        files.append(on_disk(photo.path))
        if not files[-1].is_file() and mouth and (copy := parts.find(mouth, parts.BACKGROUND, photo.view)):
            files[-1] = job.folder / f"{photo.view}.jpg"
            files[-1].write_bytes(images.file_bytes(copy))
    return files


def ticked_views(scene: Scene) -> list[str]:
    unticked = {photo.view for photo in scene.cuspid.photos if not photo.bake}
    return [name for name in parts.find_all(active_mouth(scene), parts.BACKGROUND) if name not in unticked]
