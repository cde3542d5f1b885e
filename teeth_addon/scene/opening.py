"""Building or updating the scene's mouth from a result folder. The artist's work on its objects is kept."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal, cast

import bpy
from mathutils import Matrix

from ...core.bridge.scene import TEXTURES, UNDESIGNED, Reconstruction, read_result
from ..blender.types import CameraObject
from ..state import parts
from ..state.mouth import Collection, edits_of
from ..state.paths import row_of_file
from ..state.settings import CuspidPhoto, CuspidSettings, Scene
from ..state.stored import active_mouth, store_result
from . import marks, meshes, results
from .cameras import align_to_cameras, update_cameras
from .lips import refit_lips
from .materials import update_textures
from .plates import find_footage, show_track
from .rig import build_rig, place_rig, units_per_mm
from .scans import show_scans
from .soft.materials import soft_tissues

Origin = Literal["photos", "job", "elsewhere"]
"""What made a result: a fit of the sidebar's photos, another of its jobs, or something else.

Only a result from elsewhere fills in the sidebar with its hints.
"""


def open_result(scene: Scene, folder: Path, origin: Origin = "elsewhere") -> Reconstruction:
    """Take in all that a result folder holds. The .blend keeps no link to the folder."""
    result = open_fit(scene, folder, origin)
    mouth, is_designed = active_mouth(scene), (folder / UNDESIGNED).is_dir()
    results.set_gums(mouth, result.mouth.gums)
    if is_designed:
        update_textures(mouth, folder / TEXTURES, soft_tissues(mouth))
    if (maps := (folder / UNDESIGNED if is_designed else folder) / TEXTURES).is_dir():
        results.set_textures(mouth, maps)
    build_rig(mouth)
    show_scans(mouth, result.scans)
    if result.track:
        show_track(scene, result.track, find_footage(scene, result))
    if is_designed:
        from .design.showing import take  # It loads the solver.

        result = read_result(folder)
        mouth.cuspid_design.fill(result.designed.design)
        take(mouth, result.designed.design, result)
    return result


def open_fit(scene: Scene, folder: Path, origin: Origin) -> Reconstruction:
    """Take in only the result's teeth and cameras, as they were before any design."""
    settings, given = scene.cuspid, read_result(folder, textures=False)
    result = given.undesigned
    is_new = settings.mouth not in scene.collection.children_recursive
    _list_views(settings, result, marks.named_photos(settings) if origin == "photos" else {})
    if is_new:
        settings.mouth = _new_mouth(scene, at_cursor=result.rig_from_mouth is None)
        marks.add_locks(settings.mouth, result.hints.locked)
        settings.waiting = "{}"
    mouth = active_mouth(scene)
    earlier = results.read(mouth).track if origin == "photos" and not is_new and parts.is_tracked(mouth) else None
    if origin != "elsewhere" and not is_new and (edits := edits_of(mouth)) != result.hints.edits:
        from ...core.bridge.correction import correct  # It loads the solver.

        result = correct.edit(result, edits)
    _place(mouth, result, {row.view: row.camera for row in settings.photos if origin == "photos" and row.camera})
    store_result(mouth, result, None if given.designed else folder)
    results.mark_changed(mouth)
    meshes.update_teeth(mouth, result)
    update_cameras(mouth, result)
    if earlier:
        store_result(mouth, replace(result, track=earlier), None)
        results.mark_changed(mouth)
        refit_lips(mouth, earlier)
    if origin == "elsewhere":
        marks.fill_sidebar(scene, result.hints)
        settings.unfitted, settings.correction = False, ""
        mouth.cuspid_soft.switch_off(result.without)
    if settings.showing == "PHOTO":
        from .viewer import refresh  # It loads the solver.

        refresh(scene)
    return result


def _list_views(settings: CuspidSettings, result: Reconstruction, rows: Mapping[str, CuspidPhoto]) -> None:
    """Show each view's fate on its row. If no `rows` are given, each photo gets the row of its file."""
    frames = {moment.source for moment in result.track.moments.values()} if result.track else set()
    indices = {name: settings.photos.values().index(photo) for name, photo in rows.items()}
    for photo in settings.photos:
        photo.view, photo.status, photo.reason = "", "NEW", ""
    for view in result.views:
        if view.name in indices or not (rows or view.source in frames):
            photo = settings.photos[indices[view.name]] if rows else row_of_file(settings, Path(view.source))
            photo.view, photo.reason = view.name, view.reason or ""
            photo.status = "PLACING" if view.camera and view.name not in result.mattes else view.status.upper()


def _new_mouth(scene: Scene, at_cursor: bool) -> Collection:
    mouth = cast(Collection, bpy.data.collections.new("Cuspid Mouth"))
    scene.collection.children.link(mouth)
    mouth.cuspid.units_per_mm = units_per_mm(scene)
    if at_cursor:
        parts.root(mouth).location = scene.cursor.location
    return mouth


def _place(mouth: Collection, result: Reconstruction, chosen: Mapping[str, CameraObject]) -> None:
    """Put the rig before the artist's cameras, which are `chosen` by view, or else where a calibration has it."""
    given = [(chosen[view.name], view.camera) for view in result.fitted_views if view.name in chosen]
    if given and not parts.root(mouth).parent:
        if mouth.cuspid.placement == Matrix():
            parts.root(mouth).matrix_basis.identity()
        place_rig(mouth, align_to_cameras(mouth, given))
    elif result.rig_from_mouth is not None and not given:
        place_rig(mouth, result.rig_from_mouth)
