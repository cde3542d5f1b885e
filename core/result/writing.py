"""Writing a whole result folder: the state, and the meshes and pictures that people and other programs open."""

import shutil
from dataclasses import replace
from pathlib import Path

import trimesh
from PIL import Image

from ..lips.pictures import write_lips
from ..model.mouth import View
from ..render.labels import label_image
from ..render.overlay import overlay
from ..render.visibility import MouthCaster
from ..runtime.progress import Progress, part, silent
from ..runtime.threads import in_pairs
from ..storage.folder import replacing
from ..surface.textures import save_textures
from ..track.review import MOVIE, write_review
from .gltf import write_glb
from .previews import write_restoration
from .reading import HEAT_TYPE, TEXTURES, write_state
from .reconstruction import Reconstruction
from .record import background_path
from .scan_records import write_labels_and_landmarks

MODEL = "mouth.glb"

BACKGROUND_JPEG = {"quality": 95, "subsampling": "4:4:4"}
"""Later bakes read the backgrounds, so they keep full colour resolution."""
OVERLAY_QUALITY = 90
FASTEST_PNG = 1
"""zlib level. Label images are flat, so more effort gains little."""


def write_result(
    reconstruction: Reconstruction, folder: Path | str, progress: Progress = silent, *, movie: Path | None = None
) -> None:
    """Write a result into `folder`, in place of any earlier one. Raises InputError rather than harm a user's file.

    `movie` is an overlay of these same teeth and this track, which saves drawing it.
    """
    with replacing(Path(folder)) as staging:
        progress(0, "Writing meshes")
        write_state(reconstruction, staging)
        _write_meshes(reconstruction, staging)
        write_labels_and_landmarks(reconstruction.scans, staging)
        track = reconstruction.track
        _write_pictures(reconstruction, staging, silent if track or reconstruction.restoration else progress)
        if reconstruction.restoration:
            write_restoration(reconstruction, reconstruction.restoration, staging, part(progress, 0.2, 1))
        if track and track.lips:
            write_lips(track, reconstruction.mouth, staging, part(progress, 0, 0.6))
            progress = part(progress, 0.6, 1)
        if track and track.movie and movie:
            shutil.copyfile(movie, staging / MOVIE)
            track = replace(track, movie=False)
        if track and (track.movie or track.labels) and Path(track.clip).exists():
            write_review(track, reconstruction.mouth, staging, progress)


def _write_meshes(reconstruction: Reconstruction, folder: Path) -> None:
    mouth, textures = reconstruction.mouth, reconstruction.textures
    for kind, meshes in (("teeth", mouth.teeth), ("gums", mouth.gums)):
        for key, mesh in meshes.items():
            ply = trimesh.Trimesh(mesh.vertices, mesh.triangles, process=False)
            if isinstance(key, int):
                ply.vertex_attributes["uncertainty_mm"] = reconstruction.heat_mm(key).astype(HEAT_TYPE).astype("f4")
            ply.export(_made_room(folder / kind / f"{key}.ply"))
    if textures:
        save_textures(textures, folder / TEXTURES)
    write_glb(folder / MODEL, mouth, folder / TEXTURES if textures else None)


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
