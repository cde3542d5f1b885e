"""Removing every picture of the person from a .blend, with the names and paths of their files."""

import json
import re
from pathlib import Path
from typing import Any

import bpy
from bpy.types import MovieClip, Object, SpaceFileBrowser

from ....core.bridge import packing
from ....core.bridge.scene import Reconstruction
from ...blender.borrowed import has_property
from ...scene import images, results, viewer
from ...scene.design import designing
from ...state import parts
from ...state.design import CuspidDesign
from ...state.mouth import Collection, all_mouths
from ...state.parts import PHOTO_SIZE
from ...state.paths import on_disk
from ...state.settings import Scene, own_scenes
from ...state.stored import store_result
from ..replacement.actions import remove_replacement

COPY_OF_PHOTO = re.compile(f"_({parts.BACKGROUND}|{parts.UNDISTORTED}|{parts.PICTURE})_")
"""It is found in the path of each such image of ours, including old ones that the artist has painted on."""
POINTERS = ("reference", "photo", "at", "like")
"""These settings of a treatment lead to a photo, or to another person's result."""
OLD_VIEW = re.compile(r"View .*\(old\).*")


def forget_photos() -> None:
    """Clean every scene and mouth of the file. Nothing is changed if one of the mouths cannot be read."""
    mouths = [mouth for mouth in all_mouths() if not mouth.library]
    held = [results.read(mouth) for mouth in mouths]
    files = {on_disk(view.source) for result in held for view in result.views}
    files |= {on_disk(result.track.clip) for result in held if result.track}
    clips = {scene.cuspid.footage.clip for scene in own_scenes()}
    for scene in own_scenes():
        files |= {on_disk(photo.path) for photo in scene.cuspid.photos}
        _clean_scene(scene)
    for mouth, result in zip(mouths, held, strict=True):
        _clean_mouth(mouth, result)
    _clean_blocks(files, clips)
    designing.forget()
    for space in (space for screen in bpy.data.screens for area in screen.areas for space in area.spaces):
        if isinstance(space, SpaceFileBrowser) and space.params:
            _overwrite(space.params, "directory", b"//")
            _overwrite(space.params, "filename", "")


def _clean_scene(scene: Scene) -> None:
    settings, replacement = scene.cuspid, scene.cuspid_replacement
    viewer.leave(scene)
    if replacement.compositing:
        remove_replacement(scene)
    for photo in settings.photos:
        if photo.camera and photo.camera.is_editable:
            _rename_camera(photo.camera, "Camera")
    settings.photos.clear()
    settings.footage.clip = None
    settings.footage.has_untracked = settings.unfitted = False
    settings.labels = settings.cameras = settings.prior = settings.output = settings.ocio = settings.home = ""
    settings.error = settings.footage.output = replacement.output = replacement.original = replacement.matte = ""
    replacement.version, replacement.mask = "", None


def _clean_mouth(mouth: Collection, result: Reconstruction) -> None:
    """The mouth's revision stays, as its shape does, so a restoration that is shown stays too."""
    result = packing.without_photos(result)
    store_result(mouth, result, None)
    results.cache(mouth, result)
    mouth.cuspid_restore.output = ""
    _clean_design(mouth.cuspid_design)
    cameras = parts.find_all(mouth, parts.CAMERA).values()
    for kind in (parts.CAMERA, parts.BACKGROUND, parts.UNDISTORTED, parts.PICTURE):
        parts.forget_all(mouth, kind)
    for number, camera in enumerate(cameras, 1):
        _rename_camera(camera, f"View {number}")
        parts.remember(mouth, parts.CAMERA, number, camera)


def _clean_design(state: CuspidDesign) -> None:
    """The designed teeth stay as they are, until the design is next applied."""

    def cleaned(settings: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in settings.items() if name not in POINTERS}

    for row in state.treatments:
        row.settings = json.dumps(cleaned(json.loads(row.settings)))
    if state.applied:
        state.applied = json.dumps({"treatments": list(map(cleaned, json.loads(state.applied)["treatments"]))})
    state.output = state.fault = ""


def _clean_blocks(files: set[Path], clips: set[MovieClip]) -> None:
    """Remove the images of these files and our copies of them. A clip stays, empty, for the artist's tracking data."""
    for camera in bpy.data.objects:
        if has_property(camera, PHOTO_SIZE) and OLD_VIEW.fullmatch(camera.name) and camera.is_editable:
            _rename_camera(camera, "View (old)")
    for image in [image for image in bpy.data.images if image.is_editable]:
        if on_disk(image.filepath) in files or (image.get(images.DIGEST) and COPY_OF_PHOTO.search(image.filepath)):
            bpy.data.images.remove(image)
        elif image.get(images.DIGEST) and image.packed_file:
            # Save As would make even a packed image's relative path lead back to the folder that it was saved in.
            _overwrite(image, "filepath_raw", on_disk(image.filepath).name)
    for clip in bpy.data.movieclips:
        if clip.is_editable and (clip in clips or on_disk(clip.filepath) in files):
            _overwrite(clip, "filepath", "")
            _overwrite(clip, "name", "Footage")


def _rename_camera(camera: Object, name: str) -> None:
    _overwrite(camera, "name", name)
    _overwrite(camera.data, "name", name)


def _overwrite(owner: Any, name: str, value: str | bytes) -> None:
    """Set a string of Blender's own. Its whole buffer is saved, so that is first filled to erase all earlier values."""
    filler = "_" * (owner.bl_rna.properties[name].length_max - 1)
    setattr(owner, name, filler.encode() if isinstance(value, bytes) else filler)
    setattr(owner, name, value)
