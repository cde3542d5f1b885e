"""What each operator does. Running a step again updates the same objects and keeps the artist's work on them."""

import base64
import hashlib
import json
import shutil
from collections.abc import Generator
from pathlib import Path

import bpy
from bpy.types import Collection, Scene

from ..core.errors import InputError
from ..core.media.files import find_photos
from ..core.media.footage import open_footage
from ..core.model.hints import Hints
from ..core.result import MATTES, RECORD, TEXTURES, Reconstruction, background_path, read_result, write_meshes
from . import images, meshes, parts
from .cameras import update_cameras
from .materials import update_textures
from .photos import on_disk, show_views
from .plates import footage_hints, frame_rate, show_track, slip
from .rig import build_rig, place_rig
from .worker import Job, Steps

MM_PER_METRE = 1000
FIT_SETTINGS = ("missing", "measure", "texture_size")


def reconstruct(job: Job) -> Steps:
    """Fit, Deform Gums, Bake Textures and Build Rig. One command does the first three, unless there are edits."""
    folder = yield from _run_fit(job, f"--texture-size={job.scene.cuspid.texture_size}")
    result = open_result(job.scene, folder)
    mouth = _mouth(job.scene)
    if meshes.differs(mouth, result.mouth) or len(_bake_views(job.scene)) < len(result.fitted_views):
        deform_gums(job.scene)
        yield from bake_textures(job)


def fit(job: Job) -> Steps:
    folder = yield from _run_fit(job, "--no-textures")
    _open_fit(job.scene, folder)


def track(job: Job) -> Steps:
    settings, mouth = job.scene.cuspid.footage, job.scene.cuspid.mouth
    footage = open_footage(on_disk(settings.clip.filepath).resolve(), frame_rate(job.scene, settings.clip))
    shift = slip(settings.clip)
    only = range(settings.start - shift, settings.end - shift + 1) if settings.use_range else None
    numbers = [number for number in footage.sources if only is None or only.start - 1 <= number <= only.stop]
    if not numbers or (only is not None and not only):
        raise InputError(f"{settings.clip.name}: shows nothing on frames {settings.start} to {settings.end}")
    hints = Hints(footage=footage_hints(job.scene, numbers, _world_units(job.scene)))
    (job.folder / "hints.json").write_text(json.dumps(hints.to_json()))
    resumable = _resumable_folder(footage.path)
    folder = on_disk(settings.output) if settings.output else resumable
    options = [f"--output={folder}", f"--hints={job.folder / 'hints.json'}", *["--no-movie"] * (not settings.output)]
    options += [f"--frames={max(only.start, 0)}-{only[-1]}"] if only else []
    if kept := bool(mouth and settings.use_mouth):
        _export(_mouth(job.scene), job.folder / "given")
        options += [f"--{name}={job.folder / 'given'}" for name in ("mouth", "keep")]
    else:
        options += [f"--{name.replace('_', '-')}={getattr(job.scene.cuspid, name)}" for name in FIT_SETTINGS]
        options.append(f"--keep={job.folder}")
    yield ["track", str(footage.path), *options]
    if kept and (result := read_result(folder, textures=False)).track:
        _keep_record(_mouth(job.scene), result, folder)
        show_track(job.scene, result.track, only)
    else:
        open_result(job.scene, folder)
    shutil.rmtree(resumable, ignore_errors=True)


def deform_gums(scene: Scene) -> None:
    from ..core.jobs import gums  # Loads scipy, which no other step needs inside Blender.

    mouth = _mouth(scene)
    meshes.update_gums(mouth, gums.deform_gums(meshes.read_mouth(mouth).teeth))


def bake_textures(job: Job) -> Steps:
    views, given, baked = _bake_views(job.scene), job.folder / "given", job.folder / "baked"
    if not views:
        raise InputError("no photo is ticked for baking; tick at least one in the list")
    _export(_mouth(job.scene), given)
    size = job.scene.cuspid.texture_size
    yield ["bake", str(given), f"--output={baked}", f"--texture-size={size}", *(f"--view={name}" for name in views)]
    update_textures(_mouth(job.scene), baked / TEXTURES)


def open_result(scene: Scene, folder: Path) -> Reconstruction:
    """Build or update the scene's mouth from all that a result folder holds. The .blend keeps no link to it."""
    result = _open_fit(scene, folder)
    mouth = _mouth(scene)
    meshes.update_gums(mouth, result.mouth.gums)
    if (folder / TEXTURES).is_dir():
        update_textures(mouth, folder / TEXTURES)
    build_rig(mouth)
    if result.track:
        show_track(scene, result.track)
    return result


def _run_fit(job: Job, textures: str) -> Generator[list[str], None, Path]:
    settings = job.scene.cuspid
    folder = on_disk(settings.output) if settings.output else job.folder / "fit"
    photos = {on_disk(photo.path): photo.mirror.lower() for photo in settings.photos}
    options = [f"--output={folder}", f"--missing={settings.missing}", f"--measure={settings.measure}", textures]
    options += [f"--{name}={on_disk(path)}" for name in ("labels", "cameras") if (path := getattr(settings, name))]
    for name, path in find_photos(photos).items():
        if (mirror := photos.get(path, "auto")) != "auto":
            options.append(f"--{mirror}={name}")
    yield ["fit", *map(str, photos), *options]
    return folder


def _open_fit(scene: Scene, folder: Path) -> Reconstruction:
    result = read_result(folder, textures=False)
    if scene.cuspid.mouth not in scene.collection.children_recursive:
        scene.cuspid.mouth = _new_mouth(scene, at_cursor=result.rig_from_mouth is None)
    mouth = _mouth(scene)
    if result.rig_from_mouth is not None:
        place_rig(mouth, result.rig_from_mouth)
    _keep_record(mouth, result, folder)
    mouth.cuspid.mattes = base64.b64encode((folder / MATTES).read_bytes()).decode()
    meshes.update_teeth(mouth, result)
    update_cameras(mouth, result)
    frames = {moment.source for moment in result.track.moments.values()} if result.track else set()
    show_views(scene.cuspid, [view for view in result.views if view.source not in frames])
    return result


def _keep_record(mouth: Collection, result: Reconstruction, folder: Path) -> None:
    mouth.cuspid.remarks = "\n".join(result.remarks)
    mouth.cuspid.record = (folder / RECORD).read_text("utf-8")


def _resumable_folder(clip: Path) -> Path:
    """Not the job's folder, which a cancel deletes: what is here lets the next run go on."""
    tracks = bpy.utils.extension_path_user(__package__.rpartition(".")[0], path="tracks", create=True)
    return Path(tracks) / hashlib.sha256(bytes(clip)).hexdigest()[:16]


def _world_units(scene: Scene) -> float:
    """The scene's units to one of the mouth's mm, as the artist has scaled it."""
    mouth = scene.cuspid.mouth
    return parts.root(mouth).matrix_world.median_scale * mouth.cuspid.units_per_mm if mouth else _units(scene)


def _units(scene: Scene) -> float:
    """The scene's units to a mm."""
    return float(1 / (MM_PER_METRE * (1 if scene.unit_settings.system == "NONE" else scene.unit_settings.scale_length)))


def _new_mouth(scene: Scene, at_cursor: bool) -> Collection:
    mouth = bpy.data.collections.new("Cuspid Mouth")
    scene.collection.children.link(mouth)
    mouth.cuspid.units_per_mm = _units(scene)
    if at_cursor:
        parts.root(mouth).location = scene.cursor.location
    return mouth


def _mouth(scene: Scene) -> Collection:
    """The scene's mouth, with any edit in progress written to its meshes."""
    if not scene.cuspid.mouth:
        raise InputError("the scene has no mouth; fit one first")
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    return scene.cuspid.mouth


def _bake_views(scene: Scene) -> list[str]:
    unticked = {photo.view for photo in scene.cuspid.photos if not photo.bake}
    return [name for name in parts.find_all(_mouth(scene), parts.BACKGROUND) if name not in unticked]


def _export(mouth: Collection, folder: Path) -> None:
    """The mouth as it is now, as a result folder."""
    folder.mkdir()
    write_meshes(meshes.read_mouth(mouth), folder)
    (folder / RECORD).write_text(mouth.cuspid.record, "utf-8")
    (folder / MATTES).write_bytes(base64.b64decode(mouth.cuspid.mattes))
    for name, image in parts.find_all(mouth, parts.BACKGROUND).items():
        path = background_path(folder, name)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(images.file_bytes(image))
