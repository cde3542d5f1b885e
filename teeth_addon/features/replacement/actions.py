"""Setting up a replacement in the scene, and removing it."""

import json
import uuid
from collections.abc import Mapping
from operator import attrgetter

import bpy
from bpy.types import MovieClip

from ....core.bridge.rendering import LAYERS, version_folder
from ....core.bridge.scene import Track
from ....core.errors import InputError
from ...blender.borrowed import PLAIN_VIEWS, set_first_known
from ...blender.colour_spaces import srgb_name
from ...blender.nodes import IS_BLENDER_4, clear_group, compositor_of
from ...scene import results
from ...scene.cameras import use_camera
from ...scene.plates import as_played, footage_of, scene_camera, scene_offset
from ...state import parts
from ...state.paths import is_share, on_disk, user_folder
from ...state.settings import Scene
from ...state.stored import active_mouth
from ...ui.jobs import Job, Steps
from . import sources_digest
from .compositor import build_group, insert_group, remove_group, write_layers_to
from .mattes import matte_options
from .original import write_original
from .studio import STAGES, build_studio, output_folder, remove_studio

MENDED_LETTERS = 40
SRGB_VIEW = {
    "display_settings.display_device": ("sRGB", "sRGB - Display"),
    "view_settings.view_transform": PLAIN_VIEWS,
    "view_settings.look": "None",
    "view_settings.exposure": 0.0,
    "view_settings.gamma": 1.0,
    "view_settings.use_curve_mapping": False,
    "view_settings.use_white_balance": False,
}
"""With these settings an sRGB plate renders unchanged. Any other plate keeps the artist's view."""


def set_up_replacement(job: Job) -> Steps:
    track, clip = _track(job.scene)
    footage, folder, offset = job.scene.cuspid.footage, _folder(job.scene, clip), scene_offset(clip)
    options = [f"--clip={on_disk(clip.filepath)}", f"--output={on_disk(folder) / STAGES}"]
    frames = [number + offset for number in track.moments]
    if footage.use_range:
        options.append(f"--frames={max(footage.start - offset, 0)}-{max(footage.end - offset, 0)}")
        frames = [frame for frame in frames if footage.start <= frame <= footage.end]
    options += matte_options(job.scene, frames, job.folder)
    yield from write_original(job, track, job.folder / "original")
    yield ["replace", str(job.folder / "original"), "--stages", *options]
    scene = job.scene
    settings = scene.cuspid_replacement
    track, clip = _track(scene)
    changed = _change_settings(scene, _plate_settings(track.size, clip))
    build_studio(scene, active_mouth(scene), folder, offset)
    settings.compositing = build_group(settings.compositing, clip, footage_of(scene, clip).blender_flips)
    insert_group(scene)
    names = sorted({path.rpartition(".")[2].replace("_", " ") for path in changed if ".border" not in path})
    settings.output = folder
    name_version(scene)
    settings.made_from = sources_digest(scene)
    settings.remarks = f"Set up for frames {min(frames)} to {max(frames)}\nChanged until removed: {', '.join(names)}"


def name_version(scene: Scene) -> None:
    """Have renders write their layers to the folder of the version that the panel names."""
    settings = scene.cuspid_replacement
    try:
        folder = version_folder("", settings.version or None)
    except InputError:  # A field cannot refuse its text, so it shows the name that is used in its place.
        settings.version = f"{bpy.path.clean_name(settings.version)[:MENDED_LETTERS]}_"
        return
    if settings.stages:
        write_layers_to(scene, f"{output_folder(scene)}/{(folder / LAYERS).as_posix()}/")


def remove_replacement(scene: Scene) -> None:
    settings = scene.cuspid_replacement
    if tree := compositor_of(scene):
        remove_group(tree)
    remove_studio(scene)
    if settings.compositing:
        bpy.data.node_groups.remove(clear_group(settings.compositing))
    for path, (before, ours) in json.loads(settings.before).items():
        # What the artist has set since then stays.
        if attrgetter(path)(scene) == ours:
            _set_by_path(scene, path, before)
    settings.before, settings.remarks = "{}", ""


def _track(scene: Scene) -> tuple[Track, MovieClip]:
    mouth, clip = active_mouth(scene), scene.cuspid.footage.clip
    if not (clip and (track := results.read(mouth).track)):
        raise InputError("the mouth is not tracked to a clip", "open the footage and press Track first")
    camera = parts.find(mouth, parts.PLATE_CAMERA)
    if scene.cuspid.footage.camera == "FIXED" and camera not in (None, scene.camera):
        use_camera(scene, camera)
    scene_camera(scene)
    return as_played(track, clip), clip


def _folder(scene: Scene, clip: MovieClip) -> str:
    """Return the folder as Blender is to hold it. An unsaved .blend gets one that outlasts the session."""
    if chosen := scene.cuspid_replacement.output:
        return str(on_disk(chosen) if is_share(chosen) else chosen.rstrip("/\\"))
    if bpy.data.filepath:
        return f"//{on_disk(bpy.data.filepath).stem}_replacement/{bpy.path.clean_name(f'{scene.name} {clip.name}')}"
    return str(user_folder("replacements") / uuid.uuid4().hex[:8])


def _plate_settings(size: tuple[int, int], clip: MovieClip) -> dict[str, object]:
    wanted: dict[str, object] = {
        "render.resolution_x": size[0],
        "render.resolution_y": size[1],
        "render.resolution_percentage": 100,
        "render.use_border": False,
        "render.dither_intensity": 0.0,
        "render.use_compositing": True,
        "render.compositor_device": "CPU",
    }
    if IS_BLENDER_4:
        wanted["use_nodes"] = True
    return wanted | (SRGB_VIEW if clip.colorspace_settings.name == srgb_name() else {})


def _change_settings(scene: Scene, wanted: Mapping[str, object]) -> list[str]:
    """Change the scene's settings, noting each one's old and new value. Return all that have been changed so far."""
    changes, was = json.loads(scene.cuspid_replacement.before), {path: attrgetter(path)(scene) for path in wanted}
    for path, value in wanted.items():
        _set_by_path(scene, path, value)
        if (now := attrgetter(path)(scene)) != was[path]:
            before, ours = changes.get(path, (was[path], was[path]))
            changes[path] = before if ours == was[path] else was[path], now
    scene.cuspid_replacement.before = json.dumps(changes)
    return list(changes)


def _set_by_path(scene: Scene, path: str, value: object) -> None:
    owner, _, name = path.rpartition(".")
    set_first_known(attrgetter(owner)(scene) if owner else scene, name, value if isinstance(value, tuple) else [value])
