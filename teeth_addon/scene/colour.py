"""Which colour space each photo and the clip are in, between the sidebar, Blender's datablocks and `Hints`."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import bpy
from bpy.types import Image, MovieClip

from ...core.bridge import PLATE_SUFFIXES, spaces
from ...core.bridge.scene import Hints, open_photo, with_colour_settled
from ...core.errors import InputError
from ..blender.colour_spaces import default_name, scene_config, scene_name, scene_names, set_space, srgb_name
from ..state.paths import on_disk
from ..state.settings import CuspidPhoto, Scene


def with_photo_spaces(scene: Scene, hints: Hints, photos: Mapping[str, CuspidPhoto]) -> Hints:
    """Add each photo's space to the hints: its row's, or that of its image in the .blend, or else the common one.

    A photo whose file is gone gets none, because its sRGB copy takes its place.
    """
    files = {name: on_disk(photo.path) for name, photo in photos.items()}
    loaded = {on_disk(image.filepath): image for image in bpy.data.images if image.filepath and not image.library}
    own = {name: photo.colour_space or _chosen_space(loaded.get(files[name])) for name, photo in photos.items()}
    own = {name: space for name, space in own.items() if space}
    common = scene.cuspid.colour_space
    own |= {name: "" for name, file in files.items() if (common or name in own) and not file.is_file()}
    return with_colour_settled(_with_spaces(scene, hints, common, own), files)


def with_clip_space(scene: Scene, hints: Hints) -> Hints:
    """Add the space that the sidebar names for the clip, or else the one that the artist chose on the clip."""
    settings = scene.cuspid.footage
    return _with_spaces(scene, hints, settings.colour_space or _chosen_space(settings.clip), {})


def show_clip_in(scene: Scene, space: spaces.ColourSpace) -> None:
    """Show and track the scene's clip in the space that core reads it in, unless the artist has chosen one."""
    settings = scene.cuspid.footage
    if settings.colour_space or _chosen_space(settings.clip) or not settings.clip.is_editable:
        return
    if not space and not _is_float(settings.clip):
        return
    if name := scene_name(space) if space else srgb_name():
        set_space(settings.clip, name)
    if space and not _chosen_space(settings.clip) and space != _header_space(settings.clip):
        settings.colour_space, scene.cuspid.ocio = space.name, space.config


def _header_space(clip: MovieClip) -> spaces.ColourSpace | None:
    with suppress(InputError):
        return open_photo(on_disk(clip.filepath)).space if clip.source == "SEQUENCE" else None
    return None


def _with_spaces(scene: Scene, hints: Hints, common: str, own: Mapping[str, str]) -> Hints:
    """A name that Blender lacks may be from the configuration that an opened result was made with."""
    names = set(filter(None, (common, *own.values())))
    is_foreign = scene.cuspid.ocio and not names <= set(scene_names())
    config = scene.cuspid.ocio if is_foreign else scene_config()
    matters = names or config == os.environ.get("BLENDER_OCIO")  # For a plate's default, core looks only in $OCIO.
    return replace(hints, colour_space=common, colour_spaces=dict(own), ocio=config if matters else "")


def _chosen_space(block: Image | MovieClip | None) -> str:
    """Return the block's space, or "" if that is only Blender's default, which ignores headers and ICC profiles."""
    if not block or block.colorspace_settings.is_data:
        return ""
    name, is_float = block.colorspace_settings.name, _is_float(block)
    is_default = (name == "sRGB" and not is_float) or name == default_name(is_float)
    return "" if is_default else name


def _is_float(block: Image | MovieClip) -> bool:
    return on_disk(block.filepath).suffix.lower() in PLATE_SUFFIXES
