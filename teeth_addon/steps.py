"""What each operator does. Running a step again updates the same objects and keeps the artist's work on them."""

import base64
from collections.abc import Generator
from pathlib import Path

import bpy
from bpy.types import Collection, Scene

from ..core.errors import InputError
from ..core.media.files import find_photos
from ..core.result import MATTES, RECORD, TEXTURES, Reconstruction, background_path, read_result, write_meshes
from . import images, meshes, parts
from .cameras import update_cameras
from .materials import update_textures
from .photos import on_disk, show_views
from .rig import build_rig, place_rig
from .worker import Job, Steps

MM_PER_METRE = 1000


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
    mouth.cuspid.remarks = "\n".join(result.remarks)
    mouth.cuspid.record = (folder / RECORD).read_text("utf-8")
    mouth.cuspid.mattes = base64.b64encode((folder / MATTES).read_bytes()).decode()
    meshes.update_teeth(mouth, result)
    update_cameras(mouth, result)
    show_views(scene.cuspid, result.views)
    return result


def _new_mouth(scene: Scene, at_cursor: bool) -> Collection:
    mouth, units = bpy.data.collections.new("Cuspid Mouth"), scene.unit_settings
    scene.collection.children.link(mouth)
    mouth.cuspid.units_per_mm = 1 / (MM_PER_METRE * (1 if units.system == "NONE" else units.scale_length))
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
