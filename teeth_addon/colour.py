"""The scene's colour spaces: choosing them for photos and clips, and telling core of them."""

import importlib.util
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import bpy
from bpy.types import ColorManagedInputColorspaceSettings, Context, Image, MovieClip, Scene

from ..core.errors import InputError
from ..core.media import spaces
from ..core.media.files import PLATE_SUFFIXES
from ..core.media.spaces import ColourSpace
from .paths import on_disk

if TYPE_CHECKING:
    from ..core.model.hints import Hints
    from .properties import CuspidFootage, CuspidPhoto


def expose_libraries() -> None:
    """Blender as a Python module hides its OpenImageIO and OpenColorIO until it is asked."""
    if bpy.app.background and not all(map(importlib.util.find_spec, ("OpenImageIO", "PyOpenColorIO"))):
        bpy.utils.expose_bundled_modules()


def scene_config() -> str:
    """The OpenColorIO configuration that Blender runs on."""
    own = os.environ.get("BLENDER_OCIO") if bpy.app.version >= (5, 0) else None
    usual = os.path.join(bpy.utils.system_resource("DATAFILES", path="colormanagement"), "config.ocio")
    return own or os.environ.get("OCIO") or usual


@contextmanager
def as_the_scene() -> Iterator[None]:
    """Commands that run meanwhile find the scene's spaces in $OCIO."""
    before, os.environ["OCIO"] = os.environ.get("OCIO"), scene_config()
    try:
        yield
    finally:
        del os.environ["OCIO"]
        os.environ.update({} if before is None else {"OCIO": before})


def srgb_name() -> str:
    """What the scene calls sRGB. A studio's configuration may take a JPEG for something else."""
    return "sRGB" if "sRGB" in _scene_names() else scene_name(spaces.built_in(spaces.SRGB)) or _usual(is_float=False)


def choices(owner: object, context: Context, typed: str) -> list[tuple[str, str]]:
    """For a search field: the scene's own spaces, then those that core knows besides."""
    own = _scene_names()
    others = [name for name in spaces.names() if name not in own and not scene_name(ColourSpace(name))]
    return [*((name, "") for name in own), *((name, "Not one of the scene's") for name in others)]


def for_photos(scene: Scene, hints: "Hints", photos: Mapping[str, "CuspidPhoto"]) -> "Hints":
    """With each photo's space: its row's, or that of its image in the .blend, or else the one for all.

    Where a file is gone, its sRGB copy takes its place.
    """
    from ..core.jobs.hints import with_colour_settled

    files = {name: on_disk(photo.path) for name, photo in photos.items()}
    images = {on_disk(image.filepath): image for image in bpy.data.images if image.filepath and not image.library}
    own = {name: photo.colour_space or _chosen(images.get(files[name])) for name, photo in photos.items()}
    own = {name: space for name, space in own.items() if space}
    common = scene.cuspid.colour_space
    own |= {name: "" for name, file in files.items() if (common or name in own) and not file.is_file()}
    return with_colour_settled(_named(scene, hints, common, own), files)


def for_clip(scene: Scene, hints: "Hints") -> "Hints":
    """With the space that the sidebar names for the clip, or else the clip's own."""
    settings = scene.cuspid.footage
    return _named(scene, hints, settings.colour_space or _chosen(settings.clip), {})


def adopt(scene: Scene, hints: "Hints", photos: Mapping[str, "CuspidPhoto"]) -> None:
    """Fill in the sidebar's spaces for photos."""
    scene.cuspid.colour_space, scene.cuspid.ocio = hints.colour_space if photos else "", hints.ocio
    for name, photo in photos.items():
        photo.colour_space = hints.colour_spaces.get(name, "")


def show_clip_in(scene: Scene, space: ColourSpace) -> None:
    """Have the scene's clip shown and tracked in the space that core reads it in, unless the artist has chosen one."""
    settings = scene.cuspid.footage
    if settings.colour_space or _chosen(settings.clip) or not settings.clip.is_editable:
        return
    if not space and on_disk(settings.clip.filepath).suffix.lower() not in PLATE_SUFFIXES:
        return
    if name := scene_name(space) if space else srgb_name():
        settings.clip.colorspace_settings.name = name
    if space and not _chosen(settings.clip) and space != _space_by_header(settings.clip):
        settings.colour_space, scene.cuspid.ocio = space.name, space.config


def follow_sidebar(footage: "CuspidFootage", context: Context) -> None:
    """The clip is shown in the space that is chosen for it, if the scene has that."""
    if footage.colour_space and footage.clip and (name := scene_name(ColourSpace(footage.colour_space))):
        footage.clip.colorspace_settings.name = name


def _space_by_header(clip: MovieClip) -> ColourSpace | None:
    from ..core.media.photo import open_photo

    with suppress(InputError):
        return open_photo(on_disk(clip.filepath)).space if clip.source == "SEQUENCE" else None
    return None


def _named(scene: Scene, hints: "Hints", common: str, own: Mapping[str, str]) -> "Hints":
    """Names that the scene lacks may be those of the configuration that a result was made with."""
    names = set(filter(None, (common, *own.values())))
    foreign = scene.cuspid.ocio and not names <= set(_scene_names())
    config = scene.cuspid.ocio if foreign else scene_config()
    matters = names or config == os.environ.get("BLENDER_OCIO")  # For plates' defaults, core looks only in $OCIO.
    return replace(hints, colour_space=common, colour_spaces=own, ocio=config if matters else "")


def _chosen(block: Image | MovieClip | None) -> str:
    """Its space, unless that is only what Blender takes any such file for, whatever its header or ICC profile says."""
    if not block or block.colorspace_settings.is_data:
        return ""
    is_float = on_disk(block.filepath).suffix.lower() in PLATE_SUFFIXES
    name = block.colorspace_settings.name
    is_usual = (name == "sRGB" and not is_float) or name == _usual(is_float)
    return "" if is_usual else name


def _usual(is_float: bool) -> str:
    roles = ("default_float", "scene_linear") if is_float else ("default_byte", "texture_paint", "scene_linear")
    return spaces.name_in(scene_config(), *roles)


def _scene_names() -> list[str]:
    return [item.identifier for item in ColorManagedInputColorspaceSettings.bl_rna.properties["name"].enum_items]


def scene_name(space: ColourSpace) -> str:
    """What the scene calls it, if it has it."""
    name = spaces.name_in(scene_config(), *spaces.synonyms(space))
    return name if name in _scene_names() else ""
