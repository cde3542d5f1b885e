"""Converting between a track and Blender's movie clip, camera and keys."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import bpy
import numpy as np
from bpy.types import MovieClip

from ...core.bridge import NUMBERED
from ...core.bridge.scene import (
    Array,
    Footage,
    FootageHints,
    Reconstruction,
    Track,
    moved_jaw,
    open_footage,
)
from ...core.errors import InputError
from ..blender.types import CameraObject
from ..state import parts
from ..state.mouth import Collection
from ..state.paths import on_disk
from ..state.settings import Scene
from .cameras import OPENCV_FROM_BLENDER, add_camera, intrinsics_of, place, unscaled, use_camera
from .character.binding import follow_track
from .colour import show_clip_in
from .keys import key_rig
from .lips import show_lips
from .rig import build_rig, in_units

LEVEL = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
"""The rotation of a level camera that faces the rig."""


def first_number(clip: MovieClip) -> int:
    """Return the plate's own number for the clip's first frame."""
    named = NUMBERED.fullmatch(on_disk(clip.filepath).stem) if clip.source == "SEQUENCE" else None
    return int(named[2]) if named else 1


def scene_offset(clip: MovieClip) -> int:
    """Return what to add to a plate's number to get the scene's frame that shows it."""
    return clip.frame_start - clip.frame_offset - first_number(clip)


def as_played(track: Track, clip: MovieClip | None) -> Track:
    """Return the track with its frames counted as Blender counts the clip's."""
    return track.played_at(clip.fps) if clip and clip.source == "MOVIE" else track


def footage_of(scene: Scene, clip: MovieClip) -> Footage:
    return open_footage(on_disk(clip.filepath).resolve(), _frame_rate(scene, clip))


def open_clip(scene: Scene, path: Path) -> None:
    """Make a movie, or the sequence of any of its files, the scene's footage."""
    footage = open_footage(path)
    _use_clip(scene, footage.path)
    show_clip_in(scene, footage.space)


def find_footage(scene: Scene, result: Reconstruction) -> Footage | None:
    """Return the footage that a result tracks and make it the sidebar's clip, or return None if it is not found."""
    from ...core.bridge.correction import is_same_clip  # It loads the solver.

    clip, track = scene.cuspid.footage.clip, result.track
    for path in dict.fromkeys([*([on_disk(clip.filepath).resolve()] if clip else []), Path(track.clip)]):
        with suppress(InputError):
            if path.is_file() and is_same_clip(result, footage := open_footage(path, track.fps, track.space)):
                _use_clip(scene, path)
                return footage
    return None


def footage_hints(scene: Scene, footage: Footage, numbers: Iterable[int], units_per_mm: float) -> FootageHints:
    """Return what the sidebar and the scene's camera say of the clip."""
    settings = scene.cuspid.footage
    clip = settings.clip
    person = _marked_pixel(clip, footage, settings.person) if settings.person else None
    if settings.camera == "FIXED":
        return FootageHints(person, fps=_frame_rate(scene, clip))
    aspect = scene.render.pixel_aspect_x, scene.render.pixel_aspect_y
    if any(footage.blender_flips):
        raise InputError("is mirrored in Blender, which ignores its flip", "choose Fixed Camera", footage.path)
    if footage.pixel_aspect != 1 and aspect[0] == aspect[1]:
        cause = f"has pixels {footage.pixel_aspect:.3g} times as wide as high, but the scene's are square"
        raise InputError(cause, "set Aspect under Output > Format", footage.path)
    K = intrinsics_of(scene_camera(scene), footage.size, aspect)
    head = {}
    for number in _visit_frames(scene, numbers if settings.head else (), scene_offset(clip)):
        pose = unscaled(scene.camera.matrix_world).inverted() @ unscaled(settings.head.matrix_world)
        pose.translation /= units_per_mm
        head[number] = OPENCV_FROM_BLENDER @ np.array(pose)
    return FootageHints(person, K, _distortion(clip, K), head, _frame_rate(scene, clip))


def show_track(scene: Scene, track: Track, footage: Footage | None, only: range | None = None) -> None:
    """Key these frames of a track, or all, and show its `footage`, which is the sidebar's clip, through the camera."""
    settings = scene.cuspid.footage
    clip = settings.clip if footage else None
    camera = key_track(scene, track, clip, only)
    if footage:
        show_clip_in(scene, track.space)
        _show_plate(camera, clip, footage)
    if settings.camera == "FIXED":
        use_camera(scene, camera)
    if settings.set_scene:
        track, offset = as_played(track, clip), scene_offset(clip) if clip else 0
        set_rate(scene, track.fps)
        scene.frame_start, scene.frame_end = min(track.moments) + offset, max(track.moments) + offset
        scene.frame_set(min(max(scene.frame_current, scene.frame_start), scene.frame_end))


def set_rate(scene: Scene, fps: float) -> None:
    scene.render.fps = max(round(fps), 1)
    scene.render.fps_base = scene.render.fps / fps


def key_track(scene: Scene, track: Track, clip: MovieClip | None, only: range | None) -> CameraObject:
    """Key these frames of a track, or all, onto the scene's mouth. Return the camera that they line up in."""
    mouth, is_fixed = scene.cuspid.mouth, scene.cuspid.footage.camera == "FIXED"
    track, offset = as_played(track, clip), scene_offset(clip) if clip else 0
    moments = {number: moment for number, moment in track.moments.items() if only is None or number in only}
    build_rig(mouth)
    camera = _fixed_camera(mouth, track) if is_fixed else scene_camera(scene)
    bpy.context.view_layer.update()
    rig, heads = parts.root(mouth), []
    for number in moments if is_fixed else _visit_frames(scene, moments, offset):
        rig_from_camera = unscaled(rig.matrix_world.inverted() @ camera.matrix_world)
        heads.append(rig_from_camera @ in_units(mouth, OPENCV_FROM_BLENDER @ moments[number].upper))
    jaws = [in_units(mouth, moved_jaw(moment.jaw)) for moment in moments.values()]
    key_rig(mouth, [number + offset for number in moments], heads, jaws, [each.confidence for each in moments.values()])
    show_lips(mouth, track, offset)
    follow_track(mouth)
    scene.frame_set(scene.frame_current)
    return camera


def scene_camera(scene: Scene) -> CameraObject:
    camera = scene.camera
    if not (camera and camera.type == "CAMERA" and camera.data.type == "PERSP"):
        raise InputError("the scene has no perspective camera", "set the shot's camera, or choose Fixed")
    return camera


def _frame_rate(scene: Scene, clip: MovieClip) -> float:
    return clip.fps if clip.source == "MOVIE" else scene.render.fps / scene.render.fps_base


def _use_clip(scene: Scene, path: Path) -> None:
    """Put the clip of this file in the sidebar. A new one shows a sequence's frame 1001 on frame 1001."""
    settings = scene.cuspid.footage
    loaded = filter(None, (settings.clip, *bpy.data.movieclips))
    if not (clip := next((each for each in loaded if on_disk(each.filepath).resolve() == path.resolve()), None)):
        clip = bpy.data.movieclips.load(str(path))
        clip.frame_start = first_number(clip)
    if clip != settings.clip:
        settings.clip = clip


def _marked_pixel(clip: MovieClip, footage: Footage, name: str) -> Array:
    """Return the plate's frame and the pixel of the first marker of one of the clip's tracks."""
    markers = (marker for track in clip.tracking.tracks if track.name == name for marker in track.markers)
    if not (marker := next((each for each in markers if not each.mute), None)):
        raise InputError(f"has no marker {name}", "put one on the face, or clear Person", clip.name)
    shares = np.array([marker.co.x, 1 - marker.co.y])
    pixel = np.where(footage.blender_flips, 1 - shares, shares) * footage.size
    return np.array([marker.frame - 1 + first_number(clip) + clip.frame_offset, *pixel])


def _visit_frames(scene: Scene, numbers: Iterable[int], offset: int) -> Iterator[int]:
    """Yield each of a plate's numbers with the scene on its frame. A lens that zooms meanwhile is refused."""
    current, lenses = scene.frame_current, set()
    try:
        for number in numbers:
            scene.frame_set(number + offset)
            lenses.add(round(scene.camera.data.lens, 3))
            if len(lenses) > 1:
                raise InputError("its lens zooms, which Cuspid cannot follow", "choose Fixed", scene.camera.name)
            yield number
    finally:
        scene.frame_set(current)


def _distortion(clip: MovieClip, K: Array) -> Array:
    """Return OpenCV's radial terms that best match the clip's own lens over the picture."""
    lens = clip.tracking.camera
    models = {"POLYNOMIAL": [lens.k1, lens.k2, lens.k3], "DIVISION": [lens.division_k1, lens.division_k2]}
    if not (lens.brown_p1 or lens.brown_p2):
        models["BROWN"] = [lens.brown_k1, lens.brown_k2, lens.brown_k3, lens.brown_k4]
    if not (terms := models.get(lens.distortion_model)):
        raise InputError("Cuspid reads only radial Polynomial, Division and Brown lenses", "undistort it", clip.name)
    squares = np.linspace(0, np.sum((np.array(clip.size) / 2 / K.diagonal()[:2]) ** 2), 30)
    factors = np.polynomial.polynomial.polyval(squares * (K[0, 0] / lens.focal_length_pixels) ** 2, (1, *terms))
    factors = 1 / factors if lens.distortion_model == "DIVISION" else factors
    k1, k2, k3 = np.linalg.lstsq(squares[:, None] ** [1, 2, 3], factors - 1, rcond=None)[0]
    return np.array([k1, k2, 0, 0, k3])


def _fixed_camera(mouth: Collection, track: Track) -> CameraObject:
    """Return a level camera that has the rig where the head usually is. It never moves, so earlier keys line up."""
    pose = np.eye(4)
    pose[:3] = np.c_[LEVEL, np.median([moment.upper[:3, 3] for moment in track.moments.values()], axis=0)]
    if camera := parts.find(mouth, parts.PLATE_CAMERA):
        basis = camera.matrix_basis.copy()
        place(mouth, camera, track.K, track.size, pose)
        camera.matrix_basis = basis
    else:
        camera = add_camera(mouth, parts.PLATE_CAMERA, "", "Plate Camera")
        for in_the_way in parts.find_all(mouth, parts.CAMERA).values():
            in_the_way.hide_set(True)
        place(mouth, camera, track.K, track.size, pose)
    return camera


def _show_plate(camera: CameraObject, clip: MovieClip, footage: Footage) -> None:
    backgrounds = camera.data.background_images
    if not (shown := next((each for each in backgrounds if each.source == "MOVIE_CLIP"), None)):
        shown = backgrounds.new()
        shown.source, shown.display_depth, shown.frame_method = "MOVIE_CLIP", "FRONT", "STRETCH"
    shown.clip = clip
    shown.use_flip_x, shown.use_flip_y = footage.blender_flips
    shown.clip_user.use_render_undistorted = camera.data.show_background_images = True
