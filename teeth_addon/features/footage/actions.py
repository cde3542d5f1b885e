"""Tracking the sidebar's clip, and finding its lips."""

import hashlib
import shutil
from dataclasses import replace
from pathlib import Path

from ....core.bridge.correction import check_clip, is_same_clip
from ....core.bridge.scene import Footage, Reconstruction, read_result
from ....core.errors import InputError
from ...scene import marks, meshes, results
from ...scene.lips import show_lips
from ...scene.opening import open_result
from ...scene.plates import as_played, footage_hints, footage_of, scene_offset, show_track
from ...scene.rig import units_per_mm
from ...state import parts
from ...state.paths import on_disk, user_folder
from ...state.settings import Scene
from ...state.stored import active_mouth
from ...ui.jobs import Job, Steps
from ..photos.options import check_no_photo_options, check_same_prior, prior_option


def track(job: Job, around_pins: tuple[int, int] | None = None) -> Steps:
    """Track the clip. `around_pins` are the scene's first and last frame to track again, whatever the sidebar says."""
    settings, mouth = job.scene.cuspid.footage, job.scene.cuspid.mouth
    footage = footage_of(job.scene, settings.clip)
    only = _range_to_track(job.scene, around_pins)
    numbers = [number for number in footage.sources if only is None or only.start - 1 <= number <= only.stop]
    if not numbers or (only is not None and not only):
        cause = f"shows nothing on frames {settings.start} to {settings.end}"
        raise InputError(cause, "choose another range", settings.clip.name)
    of_footage = footage_hints(job.scene, footage, numbers, _world_units(job.scene))
    hints = replace(marks.sidebar_hints(job.scene, photos=False), footage=of_footage)
    keeps_teeth = bool(mouth and (settings.use_mouth or around_pins))
    if not around_pins:
        check_no_photo_options(job.scene, "footage")
        if keeps_teeth:
            check_same_prior(job.scene, results.read(mouth), "clear Prior, or untick Keep the Teeth")
    output = "" if around_pins else _output(job.scene)
    resumable = _resumable_folder(footage.path)
    folder = on_disk(output) if output else resumable
    given = job.folder / "given"
    common = [str(footage.path), f"--output={folder}", *([] if output else ["--no-movie"])]
    options = [job.hints_option(hints)]
    if only:
        options.append(f"--frames={max(only.start, 0)}-{only[-1]}")
        options.append(f"--keep={given}" if _keeps_other_frames(job.scene, footage, keeps_teeth) else "--retrack")
    if keeps_teeth:
        results.write_folder(active_mouth(job.scene), given, textures=bool(output))
        options.append(f"--mouth={given}")
    else:
        options += [f"--texture-size={job.scene.cuspid.texture_size}", *prior_option(job.scene)]
    had_lips = bool(mouth and parts.find(mouth, parts.LIPS))
    yield ["track", *common, *options]
    if had_lips and not read_result(folder, textures=False).track.lips:
        yield ["lips", *common]
    if around_pins or only is None:
        job.scene.cuspid.footage.has_untracked = False
    if keeps_teeth:
        _take_track(job.scene, read_result(folder, textures=False), footage, only)
    else:
        open_result(job.scene, folder, "job")
    shutil.rmtree(resumable, ignore_errors=True)


def lips(job: Job) -> Steps:
    """Find the lips. A mouth that has no track of the sidebar's clip is tracked first."""
    mouth = job.scene.cuspid.mouth
    if not (mouth and is_same_clip(results.read(mouth), footage_of(job.scene, job.scene.cuspid.footage.clip))):
        yield from track(job)
    yield from _find_lips(job)


def _keeps_other_frames(scene: Scene, footage: Footage, keeps_teeth: bool) -> bool:
    """Return whether the mouth has a track for a range to join. A range that would destroy that track is refused."""
    if not (scene.cuspid.mouth and (result := results.read(scene.cuspid.mouth)).track):
        return False
    if not keeps_teeth:
        raise InputError("new teeth would not fit the track's other frames", "tick Keep the Teeth, or track all frames")
    try:
        check_clip(result, footage)
    except InputError as error:
        raise InputError(error.cause, "open the clip that was tracked, or track all frames", error.path) from None
    return True


def _take_track(scene: Scene, tracked: Reconstruction, footage: Footage, only: range | None) -> None:
    """Give the scene's mouth a new track. Its teeth stay as they are, less any that are now missing."""
    mouth = active_mouth(scene)
    now = results.read(mouth)
    teeth = {fdi: tooth for fdi, tooth in now.mouth.teeth.items() if fdi not in tracked.hints.missing}
    hints = replace(tracked.hints, edits=now.hints.edits)
    result = replace(now, mouth=replace(now.mouth, teeth=teeth), track=tracked.track, hints=hints)
    results.save(mouth, result)
    if len(teeth) < len(now.mouth.teeth):
        meshes.update_teeth(mouth, result)
        results.fit_gums(mouth)
    show_track(scene, tracked.track, footage, only)


def _find_lips(job: Job) -> Steps:
    mouth, output = active_mouth(job.scene), _output(job.scene)
    given = job.folder / "tracked"
    folder = on_disk(output) if output else job.folder / "lips"
    results.write_folder(mouth, given, textures=bool(output))
    revision = mouth.cuspid.revision
    options = [f"--track={given}", f"--output={folder}", *([] if output else ["--no-movie"])]
    yield ["lips", str(on_disk(job.scene.cuspid.footage.clip.filepath)), *options]
    mouth, found = active_mouth(job.scene), read_result(folder, textures=False).track
    if not found or mouth.cuspid.revision != revision:
        raise InputError("the mouth was changed while its lips were found", "find them again")
    now = results.read(mouth)
    results.save(mouth, replace(now, track=replace(found, movie=bool(now.track and now.track.movie))))
    clip = job.scene.cuspid.footage.clip
    show_lips(mouth, as_played(found, clip), scene_offset(clip))
    job.scene.frame_set(job.scene.frame_current)


def _output(scene: Scene) -> str:
    """Return the footage's result folder. The one under Options stands in for it, unless photos are fitted there."""
    return scene.cuspid.footage.output or ("" if scene.cuspid.photos else scene.cuspid.output)


def _range_to_track(scene: Scene, around_pins: tuple[int, int] | None) -> range | None:
    """Return the frames to track, in the plate's own numbers, or None for all. Pins never lengthen a track."""
    settings = scene.cuspid.footage
    if not (around_pins or settings.use_range):
        return None
    first, last = (end - scene_offset(settings.clip) for end in around_pins or (settings.start, settings.end))
    if around_pins and (earlier := results.read(scene.cuspid.mouth).track):
        first, last = max(first, min(earlier.moments)), min(last, max(earlier.moments))
    return range(first, last + 1)


def _resumable_folder(clip: Path) -> Path:
    """Return a folder that outlasts a cancel, unlike the job's own, so that the next run can go on from there."""
    return user_folder("tracks") / hashlib.sha256(bytes(clip)).hexdigest()[:8]


def _world_units(scene: Scene) -> float:
    """Return the scene's units per mm of the mouth, as the artist has scaled it."""
    mouth = scene.cuspid.mouth
    return parts.root(mouth).matrix_world.median_scale * mouth.cuspid.units_per_mm if mouth else units_per_mm(scene)
