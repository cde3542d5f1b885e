"""Setting up a replacement in the scene, and removing it."""

import json
import shutil
import uuid
from collections.abc import Mapping
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

import bpy
import numpy as np
from bpy.types import MovieClip

from ....core.bridge.scene import TEXTURES, Camera, Track, read_placements, read_result, write_state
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
from . import track_digest
from .compositor import build_group, insert_group, other_renders, remove_group
from .sequences import PlateSequences
from .studio import build_studio, remove_studio

STAGES, LAYERS = "stages", "layers"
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
BORDER_PX = 8


def set_up_replacement(job: Job) -> Steps:
    track, clip = _track(job.scene)
    footage, folder = job.scene.cuspid.footage, _folder(job.scene, clip)
    options = [f"--clip={on_disk(clip.filepath)}", f"--output={on_disk(folder) / STAGES}"]
    if footage.use_range:
        first, last = (max(end - scene_offset(clip), 0) for end in (footage.start, footage.end))
        options.append(f"--frames={first}-{last}")
    _write_original(job.scene, track, job.folder / "original")
    yield ["replace", str(job.folder / "original"), "--stages", *options]
    scene = job.scene
    settings = scene.cuspid_replacement
    track, clip = _track(scene)
    offset = scene_offset(clip)
    frames, placings = read_placements(on_disk(folder) / STAGES)
    frames, placings = range(frames.start + offset, frames.stop + offset), {n + offset: p for n, p in placings.items()}
    sequences = PlateSequences(f"{folder}/{STAGES}", track.size, frames, placings)
    changed = _change_settings(scene, _plate_settings(sequences, clip))
    build_studio(scene, active_mouth(scene), sequences)
    flips = footage_of(scene, clip).blender_flips
    settings.compositing = build_group(settings.compositing, sequences, clip, track, flips)
    insert_group(scene, f"{folder}/{LAYERS}/")
    if not other_renders(compositor_of(scene)):
        changed = _change_settings(scene, _border(sequences, track))
    names = sorted({path.rpartition(".")[2].replace("_", " ") for path in changed if ".border" not in path})
    settings.output = folder
    settings.made_from = track_digest(scene)
    settings.remarks = f"Set up for frames {frames[0]} to {frames[-1]}\nChanged until removed: {', '.join(names)}"


def remove_replacement(scene: Scene) -> None:
    settings = scene.cuspid_replacement
    if tree := compositor_of(scene):
        remove_group(tree)
    if settings.compositing:
        bpy.data.node_groups.remove(clear_group(settings.compositing))
    remove_studio(scene)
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


def _write_original(scene: Scene, track: Track, folder: Path) -> None:
    """Write the teeth that the plate shows, which by default are the fitted ones without the artist's edits."""
    mouth, chosen = active_mouth(scene), scene.cuspid_replacement.original
    original = read_result(on_disk(chosen), textures=False) if chosen else results.read(mouth)
    if not original.mouth.teeth:
        raise InputError("has none of the plate's teeth left", "give their result as the Original", mouth.name)
    folder.mkdir()
    write_state(replace(original, track=track), folder)
    if not chosen:
        results.write_textures(mouth, folder)
    elif (on_disk(chosen) / TEXTURES).is_dir():
        shutil.copytree(on_disk(chosen) / TEXTURES, folder / TEXTURES)


def _plate_settings(sequences: PlateSequences, clip: MovieClip) -> dict[str, object]:
    wanted: dict[str, object] = {
        "render.resolution_x": sequences.size[0],
        "render.resolution_y": sequences.size[1],
        "render.resolution_percentage": 100,
        "render.use_crop_to_border": False,
        "render.dither_intensity": 0.0,
        "render.use_compositing": True,
        "render.compositor_device": "CPU",
    }
    if IS_BLENDER_4:
        wanted["use_nodes"] = True
    return wanted | (SRGB_VIEW if clip.colorspace_settings.name == srgb_name() else {})


def _border(sequences: PlateSequences, track: Track) -> dict[str, object]:
    """Return the settings of a render border that holds the mouth on every frame, so that little else is rendered."""
    boxes = np.array([[p.x, p.y, p.x + p.width, p.y + p.height] for p in sequences.placings.values()] or [[0, 0, 2, 2]])
    corners = boxes[:, [[0, 1], [0, 3], [2, 1], [2, 3]]].reshape(-1, 2).astype(float)
    x, y = Camera(track.K).project(track.camera.rays(corners)).T
    wanted: dict[str, object] = {"render.use_border": True}
    for axis, along, size in (("x", x, sequences.size[0]), ("y", sequences.size[1] - y, sequences.size[1])):
        wanted[f"render.border_min_{axis}"] = max(float(along.min() - BORDER_PX) / size, 0)
        wanted[f"render.border_max_{axis}"] = min(float(along.max() + BORDER_PX) / size, 1)
    return wanted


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
