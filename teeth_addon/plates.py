"""Between a movie clip with its camera, as Blender has them, and a track."""

from collections.abc import Iterable
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Collection, MovieClip, Object, Scene

from ..core.errors import InputError
from ..core.geometry.arrays import Array
from ..core.media.files import NUMBERED
from ..core.model.footage import FootageHints, Track
from ..core.model.jaw import moved_jaw
from . import parts
from .cameras import OPENCV_FROM_BLENDER, add_camera, intrinsics_of, place, unscaled, use_camera
from .colour import show_clip_in
from .keys import follow_character, key_rig
from .lips_mesh import show_lips
from .paths import on_disk
from .rig import build_rig, in_units

LEVEL = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
"""The turn of a level camera that faces the rig."""


def first_number(clip: MovieClip) -> int:
    """The plate's own number for the clip's first frame."""
    named = clip.source == "SEQUENCE" and NUMBERED.fullmatch(on_disk(clip.filepath).stem)
    return int(named[2]) if named else 1


def slip(clip: MovieClip) -> int:
    """What to add to a plate's number to get the scene's frame that shows it."""
    return int(clip.frame_start - clip.frame_offset - first_number(clip))


def frame_rate(scene: Scene, clip: MovieClip) -> float:
    return float(clip.fps if clip.source == "MOVIE" else scene.render.fps / scene.render.fps_base)


def load_clip(path: Path) -> MovieClip:
    """The clip of this file, where a new one shows a sequence's frame 1001 on frame 1001."""
    for clip in bpy.data.movieclips:
        if on_disk(clip.filepath).resolve() == path.resolve():
            return clip
    clip = bpy.data.movieclips.load(str(path))
    clip.frame_start = first_number(clip)
    return clip


def footage_hints(scene: Scene, numbers: Iterable[int], units_per_mm: float) -> FootageHints:
    """What the sidebar and the scene's camera say of the clip."""
    settings = scene.cuspid.footage
    clip, person = settings.clip, None
    if settings.person:
        track = clip.tracking.tracks.get(settings.person)
        if not (marker := next((marker for marker in track.markers if not marker.mute), None) if track else None):
            raise InputError(f"{clip.name}: has no marker {settings.person}", "put one on the face, or clear Person")
        number = marker.frame - 1 + first_number(clip) + clip.frame_offset
        person = np.array([number, marker.co.x * clip.size[0], (1 - marker.co.y) * clip.size[1]])
    if settings.camera == "FIXED":
        return FootageHints(person, fps=frame_rate(scene, clip))
    aspect = scene.render.pixel_aspect_x, scene.render.pixel_aspect_y
    K, head = intrinsics_of(scene_camera(scene), clip.size, aspect), {}
    for number in _visited(scene, numbers if settings.head else (), slip(clip)):
        pose = unscaled(scene.camera.matrix_world).inverted() @ unscaled(settings.head.matrix_world)
        pose.translation /= units_per_mm
        head[number] = OPENCV_FROM_BLENDER @ np.array(pose)
    return FootageHints(person, K, _distortion(clip, K), head, frame_rate(scene, clip))


def show_track(scene: Scene, track: Track, only: range | None = None) -> None:
    """Key these frames of a track, or all, onto the scene's mouth, and show the plate as the camera's background."""
    settings, mouth = scene.cuspid.footage, scene.cuspid.mouth
    if Path(track.clip).is_file() and not (settings.clip and plays(settings.clip, track)):
        settings.clip = load_clip(Path(track.clip))
    clip = settings.clip if settings.clip and plays(settings.clip, track) else None
    shift = slip(clip) if clip else 0
    if clip and clip.source == "MOVIE":
        track = track.played_at(clip.fps)
    moments = {number: moment for number, moment in track.moments.items() if only is None or number in only}
    build_rig(mouth)
    fixed = settings.camera == "FIXED"
    camera = _fixed_camera(mouth, track) if fixed else scene_camera(scene)
    bpy.context.view_layer.update()
    rig, heads = parts.root(mouth), []
    for number in moments if fixed else _visited(scene, moments, shift):
        rig_from_camera = unscaled(rig.matrix_world.inverted() @ camera.matrix_world)
        heads.append(rig_from_camera @ in_units(mouth, OPENCV_FROM_BLENDER @ moments[number].upper))
    jaws = [in_units(mouth, moved_jaw(moment.jaw)) for moment in moments.values()]
    key_rig(mouth, [number + shift for number in moments], heads, jaws, [each.confidence for each in moments.values()])
    show_lips(mouth, track, shift)
    if clip:
        show_clip_in(scene, track.space)
        _show_plate(camera, clip)
    if fixed:
        use_camera(scene, camera)
    if settings.set_scene:
        scene.render.fps = round(track.fps)
        scene.render.fps_base = scene.render.fps / track.fps
        scene.frame_start, scene.frame_end = min(track.moments) + shift, max(track.moments) + shift
        scene.frame_current = min(max(scene.frame_current, scene.frame_start), scene.frame_end)
    follow_character(mouth)
    scene.frame_set(scene.frame_current)


def scene_camera(scene: Scene) -> Object:
    camera = scene.camera
    if not (camera and camera.type == "CAMERA" and camera.data.type == "PERSP"):
        raise InputError("the scene has no perspective camera", "set the shot's camera, or choose Fixed")
    return camera


def plays(clip: MovieClip, track: Track) -> bool:
    return str(on_disk(clip.filepath).resolve()) in {moment.source for moment in track.moments.values()} | {track.clip}


def _visited(scene: Scene, numbers: Iterable[int], shift: int) -> Iterable[int]:
    """Each number, with the scene on its frame. The lens must not zoom meanwhile."""
    current, lenses = scene.frame_current, set()
    try:
        for number in numbers:
            scene.frame_set(number + shift)
            lenses.add(round(scene.camera.data.lens, 3))
            if len(lenses) > 1:
                raise InputError(f"{scene.camera.name}: its lens zooms, which Cuspid cannot follow", "choose Fixed")
            yield number
    finally:
        scene.frame_set(current)


def _distortion(clip: MovieClip, K: Array) -> Array:
    """OpenCV's radial terms that best match the clip's own, over the picture."""
    lens = clip.tracking.camera
    terms = {
        "POLYNOMIAL": (lens.k1, lens.k2, lens.k3),
        "DIVISION": (lens.division_k1, lens.division_k2),
        "BROWN": None
        if lens.brown_p1 or lens.brown_p2
        else (lens.brown_k1, lens.brown_k2, lens.brown_k3, lens.brown_k4),
    }.get(lens.distortion_model)
    if terms is None:
        raise InputError(f"{clip.name}: Cuspid reads only radial Polynomial, Division and Brown lenses", "undistort it")
    squares = np.linspace(0, np.sum((np.array(clip.size) / 2 / K.diagonal()[:2]) ** 2), 30)
    factors = np.polynomial.polynomial.polyval(squares * (K[0, 0] / lens.focal_length_pixels) ** 2, (1, *terms))
    factors = 1 / factors if lens.distortion_model == "DIVISION" else factors
    k1, k2, k3 = np.linalg.lstsq(squares[:, None] ** [1, 2, 3], factors - 1, rcond=None)[0]
    return np.array([k1, k2, 0, 0, k3])


def _fixed_camera(mouth: Collection, track: Track) -> Object:
    """Level, with the rig where the head usually is. Once made it stays, so that earlier keys still line up."""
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


def _show_plate(camera: Object, clip: MovieClip) -> None:
    backgrounds = camera.data.background_images
    if not (shown := next((each for each in backgrounds if each.source == "MOVIE_CLIP"), None)):
        shown = backgrounds.new()
        shown.source, shown.display_depth = "MOVIE_CLIP", "FRONT"
    shown.clip = clip
    shown.clip_user.use_render_undistorted = camera.data.show_background_images = True
