"""The sidebar's list of photos: adding, dropping and removing them, and showing what the fit made of each."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import bpy
from bpy.props import CollectionProperty, StringProperty
from bpy.types import Context, Event, FileHandler, OperatorFileListElement

from ..core.jobs import SAMPLE
from ..core.media.files import PHOTO_SUFFIXES, RAW_SUFFIXES, find_photos
from .operators import SceneOperator
from .properties import RELATIVE, CuspidPhoto, CuspidSettings

if TYPE_CHECKING:
    from ..core.model.mouth import View

TAB = "Cuspid"


def on_disk(path: str) -> Path:
    """A path as Blender holds it, which may be relative to the .blend."""
    return Path(os.path.abspath(bpy.path.abspath(path)))


def add_photos(settings: CuspidSettings, paths: Iterable[Path]) -> None:
    for path in find_photos(paths).values():
        _row(settings, path)


def show_views(settings: CuspidSettings, views: Iterable["View"]) -> None:
    for photo in settings.photos:
        photo.view, photo.status, photo.reason = "", "NEW", ""
    for view in views:
        photo = _row(settings, Path(view.source))
        photo.view, photo.status, photo.reason = view.name, view.status.upper(), view.reason or ""


def _row(settings: CuspidSettings, path: Path) -> CuspidPhoto:
    for photo in settings.photos:
        if on_disk(photo.path) == on_disk(str(path)):
            return photo
    photo = settings.photos.add()
    photo.name, photo.path = path.name, str(path)
    return photo


class CUSPID_OT_add_photos(SceneOperator):
    """Add photos of one person's teeth. With no file chosen, add the whole folder"""

    bl_idname = "cuspid.add_photos"
    bl_label = "Add Photos"
    needs = None

    directory: StringProperty(subtype="DIR_PATH", options={"SKIP_SAVE", "HIDDEN", *RELATIVE})
    files: CollectionProperty(type=OperatorFileListElement, options={"SKIP_SAVE", "HIDDEN"})
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in PHOTO_SUFFIXES), options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.directory:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[str]:
        folder = on_disk(self.directory)
        paths = [folder / file.name for file in self.files] or [folder]
        return self.attempt(context, lambda: add_photos(context.scene.cuspid, paths))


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
        settings.photos.remove(settings.active_photo)
        settings.active_photo = min(settings.active_photo, len(settings.photos) - 1)
        return {"FINISHED"}


class CUSPID_FH_photos(FileHandler):
    bl_label = "Add to Cuspid"
    bl_import_operator = CUSPID_OT_add_photos.bl_idname
    bl_file_extensions = ";".join(PHOTO_SUFFIXES + RAW_SUFFIXES)

    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        """Only while the Cuspid tab is open, so that pictures otherwise drop as they always do."""
        area = context.area
        in_viewport = bool(area) and area.type == "VIEW_3D" and area.spaces.active.show_region_ui
        return in_viewport and any(r.type == "UI" and r.active_panel_category == TAB for r in area.regions)


CLASSES = (CUSPID_OT_add_photos, CUSPID_OT_add_sample, CUSPID_OT_remove_photo, CUSPID_FH_photos)
