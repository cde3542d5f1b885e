"""The colour spaces of the OpenColorIO configuration that Blender runs on, and their names in core."""

import importlib.util
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import ColorManagedInputColorspaceSettings, Image, MovieClip
from mathutils import Color

from ...core.bridge import spaces


def expose_libraries() -> None:
    """Make OpenImageIO and OpenColorIO importable, which Blender as a Python module hides until it is asked."""
    if bpy.app.background and not all(map(importlib.util.find_spec, ("OpenImageIO", "PyOpenColorIO"))):
        bpy.utils.expose_bundled_modules()


def scene_config() -> str:
    """Return the path of Blender's configuration."""
    own = os.environ.get("BLENDER_OCIO") if bpy.app.version >= (5, 0) else None
    folder = bpy.utils.system_resource("DATAFILES", path="colormanagement")  # type: ignore[attr-defined]
    return own or os.environ.get("OCIO") or os.path.join(folder, "config.ocio")


@contextmanager
def using_scene_config() -> Iterator[None]:
    """Set $OCIO to Blender's configuration for the commands that run meanwhile."""
    before = os.environ.get("OCIO")
    os.environ["OCIO"] = scene_config()
    try:
        yield
    finally:
        del os.environ["OCIO"]
        os.environ.update({} if before is None else {"OCIO": before})


def scene_names() -> list[str]:
    names: Any = ColorManagedInputColorspaceSettings.bl_rna.properties["name"]
    return [item.identifier for item in names.enum_items]


def scene_name(space: spaces.ColourSpace) -> str:
    """Return Blender's name for a colour space, or "" if it has no such space."""
    name = spaces.name_in(scene_config(), *spaces.synonyms(space))
    return name if name in scene_names() else ""


def default_name(is_float: bool) -> str:
    """Return the space that Blender gives to any newly loaded picture of this depth."""
    roles = ("default_float", "scene_linear") if is_float else ("default_byte", "texture_paint", "scene_linear")
    return spaces.name_in(scene_config(), *roles)


def srgb_name() -> str:
    """Return Blender's name for sRGB, which in a studio's configuration may not be the default for a JPEG."""
    return "sRGB" if "sRGB" in scene_names() else scene_name(spaces.built_in(spaces.SRGB)) or default_name(False)


def linear_name() -> str:
    """Return Blender's name for linear Rec.709."""
    return scene_name(spaces.built_in(spaces.LINEAR)) or default_name(True)


def from_rec709() -> list[list[float]]:
    """Return the matrix from linear Rec.709 to the scene's working space. Rounding keeps an identity exact."""
    primaries = (Color(each).from_rec709_linear_to_scene_linear() for each in ((1, 0, 0), (0, 1, 0), (0, 0, 1)))
    matrix = [list(row) for row in zip(*primaries, strict=True)]
    return [[float(round(value)) if abs(value - round(value)) < 1e-3 else value for value in row] for row in matrix]


def set_space(block: Image | MovieClip, name: str) -> None:
    block.colorspace_settings.name = name  # type: ignore[assignment]  # The stubs know only Blender's usual names.


def search_spaces(owner: object, context: object, typed: str) -> list[tuple[str, str]]:
    """List the spaces for a search field: first Blender's, then those that only core knows."""
    own = scene_names()
    others = [name for name in spaces.names() if name not in own and not scene_name(spaces.ColourSpace(name))]
    return [*((name, "") for name in own), *((name, "Not one of the scene's") for name in others)]
