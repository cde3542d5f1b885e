"""What the Replacement panel's buttons do."""

import json
import shutil
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

import bpy
import numpy as np
from bpy.types import MovieClip, Scene

from ..core.composite.shot.files import read_placings
from ..core.errors import InputError
from ..core.geometry.cameras import pixel_rays, project
from ..core.model.footage import Track
from ..core.result.reading import TEXTURES, read_result, write_state
from . import parts, stored
from .cameras import use_camera
from .colour import srgb_name
from .nodes import IS_OLD, compositor_of, emptied
from .paths import is_share, on_disk
from .plates import scene_camera, slip
from .replace import sources
from .replace_nodes import build_group, insert_group, other_renders, remove_group
from .replace_stages import Stages
from .replace_studio import build_studio, remove_studio
from .worker import Job, Steps

STAGES, LAYERS = "stages", "layers"
AS_IT_CAME = {
    "display_settings.display_device": ("sRGB - Display", "sRGB"),
    "view_settings.view_transform": ("Un-tone-mapped", "Standard"),
    "view_settings.look": "None",
    "view_settings.exposure": 0.0,
    "view_settings.gamma": 1.0,
    "view_settings.use_curve_mapping": False,
    "view_settings.use_white_balance": False,
}
"""These give an sRGB plate's pixels back, by ACES's names and Blender's. Any other plate keeps the artist's view."""
BORDER_PX = 8


def set_up_replacement(job: Job) -> Steps:
    track, clip = _track(job.scene)
    footage, folder, options = job.scene.cuspid.footage, _folder(job.scene, clip), []
    if footage.use_range:
        options.append(f"--frames={max(footage.start - slip(clip), 0)}-{max(footage.end - slip(clip), 0)}")
    _write_original(job.scene, track, job.folder / "original")
    options += [f"--clip={on_disk(clip.filepath)}", f"--output={on_disk(folder) / STAGES}"]
    yield ["replace", str(job.folder / "original"), "--stages", *options]
    scene = job.scene
    (track, clip), settings = _track(scene), scene.cuspid_replacement
    (frames, placings), shift = read_placings(on_disk(folder) / STAGES), slip(clip)
    frames, placings = range(frames.start + shift, frames.stop + shift), {n + shift: p for n, p in placings.items()}
    stages = Stages(f"{folder}/{STAGES}", track.size, frames, placings)
    changed = _set(scene, _plate_settings(stages, clip))
    build_studio(scene, stored.active(scene), stages)
    settings.compositing = build_group(settings.compositing, stages, clip, track)
    insert_group(scene, f"{folder}/{LAYERS}/")
    if not other_renders(compositor_of(scene)):
        changed = _set(scene, _border(stages, track))
    settings.output, names = (
        folder,
        sorted({path.rpartition(".")[2].replace("_", " ") for path in changed if ".border" not in path}),
    )
    settings.made_from = sources(scene)
    settings.remarks = f"Set up for frames {frames[0]} to {frames[-1]}\nChanged until removed: {', '.join(names)}"


def remove_replacement(scene: Scene) -> None:
    settings = scene.cuspid_replacement
    if tree := compositor_of(scene):
        remove_group(tree)
    if settings.compositing:
        bpy.data.node_groups.remove(emptied(settings.compositing, "", ""))
    remove_studio(scene)
    for path, (before, ours) in json.loads(settings.before).items():
        # What the artist has set since then stays.
        if attrgetter(path)(scene) == ours:
            _put(scene, path, before)
    settings.before, settings.remarks = "{}", ""


def _track(scene: Scene) -> tuple[Track, MovieClip]:
    mouth, clip = stored.active(scene), scene.cuspid.footage.clip
    if not (clip and (track := stored.read(mouth).track)):
        raise InputError("the mouth is not tracked to a clip", "open the footage and press Track first")
    if scene.cuspid.footage.camera == "FIXED" and (camera := parts.find(mouth, parts.PLATE_CAMERA)) not in (
        None,
        scene.camera,
    ):
        use_camera(scene, camera)
    scene_camera(scene)
    return track.played_at(clip.fps) if clip.source == "MOVIE" else track, clip


def _folder(scene: Scene, clip: MovieClip) -> str:
    """A .blend that has no file yet gets a folder that outlasts the session."""
    if chosen := scene.cuspid_replacement.output:
        return str(on_disk(chosen) if is_share(chosen) else chosen.rstrip("/\\"))
    if bpy.data.filepath:
        return f"//{on_disk(bpy.data.filepath).stem}_replacement/{bpy.path.clean_name(f'{scene.name} {clip.name}')}"
    own = bpy.utils.extension_path_user(__package__.rpartition(".")[0], path="replacements", create=True)
    return str(Path(own) / uuid.uuid4().hex[:8])


def _write_original(scene: Scene, track: Track, folder: Path) -> None:
    """The teeth that the plate shows: by default the mouth as it was fitted, without the artist's work on it."""
    mouth, chosen = stored.active(scene), scene.cuspid_replacement.original
    original = read_result(on_disk(chosen), textures=False) if chosen else stored.read(mouth)
    if not original.mouth.teeth:
        raise InputError(f"{mouth.name}: has none of the plate's teeth left", "give their result as the Original")
    folder.mkdir()
    write_state(replace(original, track=track), folder)
    if not chosen:
        stored.write_textures(mouth, folder)
    elif (on_disk(chosen) / TEXTURES).is_dir():
        shutil.copytree(on_disk(chosen) / TEXTURES, folder / TEXTURES)


def _plate_settings(stages: Stages, clip: MovieClip) -> dict[str, object]:
    wanted: dict[str, object] = {
        "render.resolution_x": stages.size[0],
        "render.resolution_y": stages.size[1],
        "render.resolution_percentage": 100,
        "render.use_crop_to_border": False,
        "render.dither_intensity": 0.0,
        "render.use_compositing": True,
        "render.compositor_device": "CPU",
    }
    return (
        wanted
        | ({"use_nodes": True} if IS_OLD else {})
        | (AS_IT_CAME if clip.colorspace_settings.name == srgb_name() else {})
    )


def _border(stages: Stages, track: Track) -> dict[str, object]:
    """Round the mouth on every frame, so that no time goes on empty pixels."""
    boxes = np.array([[p.x, p.y, p.x + p.width, p.y + p.height] for p in stages.placings.values()] or [[0, 0, 2, 2]])
    corners = boxes[:, [[0, 1], [0, 3], [2, 1], [2, 3]]].reshape(-1, 2).astype(float)
    x, y = project(track.K, np.zeros(5), pixel_rays(track.K, track.distortion, corners)).T
    wanted: dict[str, object] = {"render.use_border": True}
    for axis, along, size in (("x", x, stages.size[0]), ("y", stages.size[1] - y, stages.size[1])):
        wanted[f"render.border_min_{axis}"] = max(float(along.min() - BORDER_PX) / size, 0)
        wanted[f"render.border_max_{axis}"] = min(float(along.max() + BORDER_PX) / size, 1)
    return wanted


def _set(scene: Scene, wanted: Mapping[str, object]) -> list[str]:
    """Remember what each setting was, and what it became. Returns all that the replacement has changed so far."""
    changes, was = json.loads(scene.cuspid_replacement.before), {path: attrgetter(path)(scene) for path in wanted}
    for path, value in wanted.items():
        _put(scene, path, value)
        if (now := attrgetter(path)(scene)) != was[path]:
            before, ours = changes.get(path, (was[path], was[path]))
            changes[path] = before if ours == was[path] else was[path], now
    scene.cuspid_replacement.before = json.dumps(changes)
    return list(changes)


def _put(scene: Scene, path: str, value: object) -> None:
    owner, _, name = path.rpartition(".")
    for choice in value if isinstance(value, tuple) else [value]:
        with suppress(TypeError):  # The colour configuration has no such name.
            setattr(attrgetter(owner)(scene) if owner else scene, name, choice)
