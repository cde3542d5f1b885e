"""Write a whole result folder: its state, and the meshes and pictures that people and other programs open."""

import json
import shutil
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import trimesh
from PIL import Image

from ..design import ALTERNATIVES_PICTURE, COMPARISONS, DESIGN_FILE, HANDOUTS, MOCK_UP, PREVIEWS, SCAN_PICTURE, SOLIDS
from ..errors import InputError
from ..lips.pictures import DEPTH, MATTES, write_lips
from ..model.footage import frame_name
from ..model.mouth import Mouth, View
from ..model.numbers import ROWS
from ..model.soft import SOFT_MESHES, SoftPart
from ..render.labels import label_image
from ..render.overlay import overlay
from ..render.visibility import MouthCaster
from ..runtime.progress import Progress, part, silent
from ..runtime.threads import in_pairs
from ..storage.manifest import OF_RESULT, read_manifest
from ..storage.writer import adopt, check_replaceable, replacing
from ..surface.textures import optional_texture_paths, save_maps, save_textures, texture_paths
from ..track.plate import plate_of
from ..track.review import MOVIE, write_review
from .clip import is_same_clip
from .gltf import write_glb
from .handout import draw_handout
from .previews import write_previews
from .reading import HEAT_TYPE, RECORD, STATE_FILES, TEXTURES, UNDESIGNED, read_without_meshes, write_state
from .reconstruction import Reconstruction
from .record import background_path
from .scan_records import write_labels_and_landmarks
from .soft import SOFT, leaving_out, soft_parts, soft_texture_paths, soft_textures

MODEL = "mouth.glb"
PICTURES = ("backgrounds", "overlays", PREVIEWS, COMPARISONS)
"""The folders that have a JPEG for each fitted photo."""

BACKGROUND_JPEG = {"quality": 95, "subsampling": "4:4:4"}
"""Later bakes read the backgrounds, so they keep full colour resolution."""
OVERLAY_QUALITY = 90
FASTEST_PNG = 1
"""Label images are flat, so a higher zlib level gains little."""


def prepare_output(folder: Path, *names: str) -> list[str]:
    """Refuse now a folder in which a result, with these further files, is bound to be refused.

    Return what to tell the user.
    """
    notes = _adopt_result(folder)
    check_replaceable(folder, (RECORD, MODEL, *names))
    return notes


def write_result(
    reconstruction: Reconstruction,
    folder: Path | str,
    progress: Progress = silent,
    *,
    movie: Path | None = None,
    without: Collection[SoftPart] = (),
    handout: bool = False,
) -> None:
    """Write a result into `folder`, in place of any earlier one. Raises InputError rather than harm a user's file.

    `movie` is an overlay of these same teeth and this track, which saves drawing it. `without` names those of "tongue",
    "lining" and "saliva" to leave out. A designed result may be written with its `handout`.
    """
    reconstruction = leaving_out(reconstruction, without)
    _adopt_result(Path(folder))
    with replacing(Path(folder)) as staging:
        progress(0, "Writing meshes")
        write_state(reconstruction, staging)
        _write_meshes(reconstruction, staging)
        write_labels_and_landmarks(reconstruction.scans, staging)
        track, is_changed = reconstruction.track, reconstruction.restoration or reconstruction.designed
        _write_pictures(reconstruction, staging, silent if track or is_changed else progress)
        if is_changed:
            write_previews(reconstruction, staging, part(progress, 0.2, 1))
        if reconstruction.designed:
            (staging / DESIGN_FILE).write_text(json.dumps(reconstruction.designed.design.to_json(), indent=1))
        if handout:
            draw_handout(reconstruction, staging / HANDOUTS[0])
        if track and track.lips:
            write_lips(track, reconstruction.mouth, staging, part(progress, 0, 0.6))
            progress = part(progress, 0.6, 1)
        if track and track.movie and movie:
            shutil.copyfile(movie, staging / MOVIE)
            track = replace(track, movie=False)
        if track and (track.movie or track.labels) and _has_clip(reconstruction):
            write_review(track, reconstruction.mouth, staging, progress)


def _adopt_result(folder: Path) -> list[str]:
    """Recognise the files of a result that was copied without its hidden ones."""
    if read_manifest(folder / OF_RESULT):
        return []
    try:
        result = read_without_meshes(folder, Mouth({}, {}))
    except InputError:
        return []
    frames = list(map(frame_name, result.track.moments)) if result.track else []
    maps = texture_paths, optional_texture_paths, soft_texture_paths
    patterns = {
        ("teeth/{}.ply", f"{SOLIDS}/{{}}.stl"): list(map(str, result.uncertainty_mm)),
        ("gums/{}.ply", "braces/{}.ply", f"{SOLIDS}/{{}}.stl", f"{SOLIDS}/{MOCK_UP}"): ROWS,
        (f"{PREVIEWS}/{{}}",): [SCAN_PICTURE] if result.scans else [],
        ("labels/{}.png", *(f"{each}/{{}}.jpg" for each in PICTURES)): list(result.photos),
        ("labels/{}.png", f"{DEPTH}/{{}}.exr", f"{MATTES}/{{}}.png"): frames,
        ("labels{}.json", "landmarks{}.json"): ["", *(f"-{row}" for row in ROWS)] if result.scans else [],
        ("{}",): [RECORD, MODEL, MOVIE, ALTERNATIVES_PICTURE, DESIGN_FILE, *HANDOUTS, *STATE_FILES],
        (f"{UNDESIGNED}/{{}}",): [RECORD, *STATE_FILES],
        (f"{TEXTURES}/{{}}", f"{UNDESIGNED}/{TEXTURES}/{{}}"): [path.name for paths in maps for path in paths(Path())],
        (f"{SOFT}/{{}}.ply",): SOFT_MESHES,
    }
    return adopt(folder, {form.format(key) for forms, keys in patterns.items() for form in forms for key in keys})


def _has_clip(result: Reconstruction) -> bool:
    """Return whether the clip that was tracked is still at its path. Another may have taken its name."""
    try:
        return bool(result.track and is_same_clip(result, plate_of(result.track).footage))
    except InputError:
        return False


def _write_meshes(reconstruction: Reconstruction, folder: Path) -> None:
    mouth, textures = reconstruction.mouth, reconstruction.textures
    soft, braces = soft_parts(reconstruction), reconstruction.braces
    for kind, meshes in (("teeth", mouth.teeth), ("gums", mouth.gums), (SOFT, soft), ("braces", braces)):
        for key, mesh in meshes.items():
            ply = trimesh.Trimesh(mesh.vertices, mesh.triangles, process=False)
            if isinstance(key, int):
                ply.vertex_attributes["uncertainty_mm"] = reconstruction.heat_mm(key).astype(HEAT_TYPE).astype("f4")
            ply.export(_made_room(folder / kind / f"{key}.ply"))
    if textures:
        save_textures(textures, folder / TEXTURES)
        save_maps(soft_textures(reconstruction, soft), folder / TEXTURES)
    write_glb(folder / MODEL, mouth, folder / TEXTURES if textures else None, soft, braces)


def _write_pictures(reconstruction: Reconstruction, folder: Path, progress: Progress) -> None:
    """Each picture is made from bare pixels, so no metadata of a photo reaches it."""
    mouth, views = reconstruction.mouth, reconstruction.fitted_views
    caster = MouthCaster(mouth)

    def write(view: View) -> None:
        pixels = reconstruction.photos[view.name].pixels()
        labels = label_image(mouth, view, reconstruction.mattes.get(view.name), caster)
        drawn = overlay(pixels, labels)
        if not reconstruction.track:
            Image.fromarray(labels).save(_made_room(folder / "labels" / f"{view.name}.png"), compress_level=FASTEST_PNG)
        Image.fromarray(drawn).save(_made_room(folder / "overlays" / f"{view.name}.jpg"), quality=OVERLAY_QUALITY)
        Image.fromarray(pixels).save(_made_room(background_path(folder, view.name)), "JPEG", **BACKGROUND_JPEG)

    for i, _ in enumerate(in_pairs(write, views)):
        progress(i / len(views), "Drawing overlays")


def _made_room(path: Path) -> Path:
    path.parent.mkdir(exist_ok=True)
    return path
