"""Building or updating the scene's mouth from a result folder. The artist's work on its objects is kept."""

from dataclasses import replace
from pathlib import Path

import bpy
from bpy.types import Collection, Scene
from mathutils import Matrix

from ..core.result.reading import TEXTURES, read_result
from ..core.result.reconstruction import Reconstruction
from . import marks, meshes, parts, scanned, stored
from .cameras import among_cameras, update_cameras
from .lips_mesh import refit_lips
from .materials import update_textures
from .photos import show_views
from .plates import show_track
from .rig import build_rig, place_rig, units_per_mm
from .sliders import edits_of
from .worker import Job


def open_result(scene: Scene, folder: Path, of_list: bool = False) -> Reconstruction:
    """Build or update the scene's mouth from all that a result folder holds. The .blend keeps no link to it."""
    result = open_fit(scene, folder, of_list)
    mouth = stored.active(scene)
    meshes.update_gums(mouth, result.mouth.gums)
    stored.renew(mouth, rough_gums=False)
    if (folder / TEXTURES).is_dir():
        update_textures(mouth, folder / TEXTURES)
    build_rig(mouth)
    scanned.show_scans(mouth, result.scans)
    if result.track:
        show_track(scene, result.track)
    return result


def open_fit(scene: Scene, folder: Path, of_list: bool = False) -> Reconstruction:
    """Its teeth and cameras. `of_list` says that the result was made from the sidebar's photos, under their names.

    A result that a script or the artist opens also fills in the sidebar with its hints.
    """
    settings, result = scene.cuspid, read_result(folder, textures=False)
    is_ours, is_new = of_list or bool(Job.running), settings.mouth not in scene.collection.children_recursive
    show_views(settings, result, marks.named_photos(settings) if of_list else {})
    chosen = {photo.view: photo.camera for photo in settings.photos if of_list and photo.camera}
    given = [(chosen[view.name], view.camera) for view in result.views if view.camera and view.name in chosen]
    if is_new:
        settings.mouth = _new_mouth(scene, at_cursor=result.rig_from_mouth is None)
        marks.add_locks(settings.mouth, result.hints.locked)
        settings.waiting = "{}"
    mouth = stored.active(scene)
    earlier = stored.read(mouth).track if of_list and not is_new and parts.is_tracked(mouth) else None
    if is_ours and not is_new and (edits := edits_of(mouth)) != result.hints.edits:
        from ..core.jobs.correct import edit  # Loads the solver.

        result = edit(result, edits)
    if given and not parts.root(mouth).parent:
        if mouth.cuspid.placement == Matrix():
            parts.root(mouth).matrix_basis.identity()
        place_rig(mouth, among_cameras(mouth, given))
    elif result.rig_from_mouth is not None and not given:
        place_rig(mouth, result.rig_from_mouth)
    stored.keep(mouth, result, folder)
    meshes.update_teeth(mouth, result)
    update_cameras(mouth, result)
    if earlier:
        stored.save(mouth, replace(result, track=earlier))
        stored.renew(mouth)
        refit_lips(mouth, earlier)
    if not is_ours:
        marks.adopt(scene, result.hints)
        settings.unfitted, settings.correction = False, ""
    if settings.showing == "PHOTO":
        from .viewer import refresh

        refresh(scene)
    return result


def _new_mouth(scene: Scene, at_cursor: bool) -> Collection:
    mouth = bpy.data.collections.new("Cuspid Mouth")
    scene.collection.children.link(mouth)
    mouth.cuspid.units_per_mm = units_per_mm(scene)
    if at_cursor:
        parts.root(mouth).location = scene.cursor.location
    return mouth
