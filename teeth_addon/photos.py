"""The sidebar's list of photos: adding, dropping and removing them, and showing what the fit made of each."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import bpy
from bpy.props import CollectionProperty, StringProperty
from bpy.types import Context, Event, FileHandler, OperatorFileListElement, Scene

from ..core.errors import InputError
from ..core.jobs import SAMPLE
from ..core.media.files import PHOTO_SUFFIXES, PLATE_SUFFIXES, RAW_SUFFIXES, find_photos, find_sequence
from . import colour, viewport
from .operators import SceneOperator
from .paths import on_disk
from .properties import RELATIVE, CuspidPhoto, CuspidSettings

if TYPE_CHECKING:
    from ..core.result.reconstruction import Reconstruction

TAB = "Cuspid"
CLIP_SUFFIXES = (".mov", ".mp4", ".m4v", ".mkv", ".avi", ".mxf", ".webm", ".mts")
SHORTEST_PLATE = 16
"""EXR or DPX files are footage if they belong to a sequence of this many frames, and otherwise photos."""


def add_photos(settings: CuspidSettings, paths: Iterable[Path]) -> None:
    for path in find_photos(paths).values():
        _row(settings, path)


def show_views(settings: CuspidSettings, result: "Reconstruction", rows: Mapping[str, CuspidPhoto]) -> None:
    """On `rows`, by name, if there are any. Otherwise each view gets the row of its file, unless it is a frame."""
    frames = {moment.source for moment in result.track.moments.values()} if result.track else set()
    places = {name: settings.photos.values().index(photo) for name, photo in rows.items()}
    for photo in settings.photos:
        photo.view, photo.status, photo.reason = "", "NEW", ""
    for view in result.views:
        if view.name in places or not (rows or view.source in frames):
            photo = settings.photos[places[view.name]] if view.name in places else _row(settings, Path(view.source))
            placing = view.camera and view.name not in result.mattes
            photo.view, photo.reason = view.name, view.reason or ""
            photo.status = "PLACING" if placing else view.status.upper()


def open_clip(scene: Scene, path: Path) -> None:
    """A movie, or any file of a sequence, as the scene's footage."""
    from ..core.media.footage import open_footage
    from .plates import load_clip

    footage, settings = open_footage(path), scene.cuspid.footage
    if (clip := load_clip(footage.path)) != settings.clip:
        settings.clip = clip
    colour.show_clip_in(scene, footage.space)


def _clips_among(paths: list[Path]) -> list[Path]:
    """Several files that were picked out of a sequence are photos."""
    frames: set[Path] = set()
    if plates := [path for path in paths if path.suffix.lower() in PLATE_SUFFIXES]:
        with suppress(InputError):
            frames = set(find_sequence(plates[0]).values())
    is_plate = len(frames) >= SHORTEST_PLATE and (len(plates) == 1 or frames <= set(plates))
    return [path for path in paths if path.suffix.lower() in CLIP_SUFFIXES or (is_plate and path in frames)]


def _row(settings: CuspidSettings, path: Path) -> CuspidPhoto:
    for photo in settings.photos:
        if on_disk(photo.path) == on_disk(str(path)):
            return photo
    photo = settings.photos.add()
    photo.name, photo.path = path.name, str(path)
    return photo


class CUSPID_OT_add_photos(SceneOperator):
    """Add photos of one person's teeth, or a clip. With no file chosen, add the whole folder"""

    bl_idname = "cuspid.add_photos"
    bl_label = "Add Photos"
    needs = None

    directory: StringProperty(subtype="DIR_PATH", options={"SKIP_SAVE", "HIDDEN", *RELATIVE})
    files: CollectionProperty(type=OperatorFileListElement, options={"SKIP_SAVE", "HIDDEN"})
    filter_glob: StringProperty(
        default=";".join(f"*{suffix}" for suffix in PHOTO_SUFFIXES + CLIP_SUFFIXES), options={"HIDDEN"}
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.directory:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[str]:
        folder = on_disk(self.directory)
        paths = [folder / file.name for file in self.files] or [folder]
        clips = _clips_among(paths)

        def add() -> None:
            if clips:
                open_clip(context.scene, clips[0])
            add_photos(context.scene.cuspid, [path for path in paths if path not in clips])

        viewport.redraw(context)
        return self.attempt(context, add)


class CUSPID_OT_add_sample(SceneOperator):
    """Add the sample photos that come with Cuspid"""

    bl_idname = "cuspid.add_sample"
    bl_label = "Try the Sample"
    needs = None

    def execute(self, context: Context) -> set[str]:
        return self.attempt(context, lambda: add_photos(context.scene.cuspid, [SAMPLE]))


class CUSPID_OT_remove_photo(SceneOperator):
    """Take the chosen photo off the list. Its file stays"""

    bl_idname = "cuspid.remove_photo"
    bl_label = "Remove Photo"
    needs = "photos", "The list is empty"

    def execute(self, context: Context) -> set[str]:
        settings = context.scene.cuspid
        if settings.showing == "PHOTO":
            bpy.ops.cuspid.leave()
        settings.photos.remove(min(settings.active_photo, len(settings.photos) - 1))
        if settings.active_photo >= len(settings.photos):
            with context.temp_override(area=None):
                settings.active_photo = len(settings.photos) - 1
        return {"FINISHED"}


class CUSPID_FH_photos(FileHandler):
    bl_label = "Add to Cuspid"
    bl_import_operator = CUSPID_OT_add_photos.bl_idname
    bl_file_extensions = ";".join(PHOTO_SUFFIXES + RAW_SUFFIXES + CLIP_SUFFIXES)

    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        """Only while the Cuspid tab is open, so that pictures otherwise drop as they always do."""
        area = context.area
        in_viewport = bool(area) and area.type == "VIEW_3D" and area.spaces.active.show_region_ui
        return in_viewport and any(r.type == "UI" and r.active_panel_category == TAB for r in area.regions)


CLASSES = (CUSPID_OT_add_photos, CUSPID_OT_add_sample, CUSPID_OT_remove_photo, CUSPID_FH_photos)
