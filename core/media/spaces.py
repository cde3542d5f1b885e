"""Colour spaces by name, through OpenColorIO. Cuspid's own light is linear, with Rec.709's primaries."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError

if TYPE_CHECKING:
    from ..geometry.arrays import Array

BUILT_IN = "ocio://studio-config-latest"
LINEAR, SRGB, CINEON = "lin_rec709", "srgb_tx", "Cineon"
BLENDERS_NAMES = {
    "Linear Rec.709": LINEAR,
    "Linear": LINEAR,
    "Linear DCI-P3 D65": "lin_p3d65",
    "sRGB": SRGB,
    "Display P3": "srgb_displayp3",
    "Adobe RGB": "adobergb",
    "Rec.1886": "g24_rec709",
    "Non-Color": "Raw",
}
"""These aliases are added to the built-in configuration, so that hints from the sidebar work without Blender."""
CINEON_BLACK, CINEON_WHITE, CINEON_DECADE = 95 / 1023, 685 / 1023, 300 / 1023
"""Kodak's codes for black and for white, and for ten times the light."""
NEAR_NAMES = 5


@dataclass(frozen=True)
class ColourSpace:
    """The name of a space, alias or role. With no `name`, each file's own header or format decides.

    It is looked up in `config` if that file exists, then in $OCIO, and then in OpenColorIO's ACES studio configuration.
    """

    name: str = ""
    config: str = ""

    def __bool__(self) -> bool:
        return bool(self.name)


UNNAMED = ColourSpace()


def resolve(space: ColourSpace) -> ColourSpace:
    """Return the space with the configuration that has it, or raise InputError. Data spaces count as unnamed."""
    if not space:
        return space
    for path in _configs(space):
        if entry := _config(path).getColorSpace(space.name):
            return ColourSpace("", space.config) if entry.isData() else ColourSpace(space.name, path)
    known = {name.casefold(): name for name in (*names(space), *BLENDERS_NAMES)}
    wanted = space.name.casefold()
    near = [*(name for name in known if wanted in name), *get_close_matches(wanted, known, NEAR_NAMES, 0.4)]
    listed = ", ".join(f'"{known[name]}"' for name in list(dict.fromkeys(near))[:NEAR_NAMES]) or '"sRGB", "ACEScg"'
    raise InputError(f'no colour space is called "{space.name}"', f"try {listed}, or set $OCIO to its configuration")


def names(space: ColourSpace = UNNAMED) -> list[str]:
    """Return the names of all colour spaces that can be found, starting with those in this space's configuration."""
    spaces = (entry for path in _configs(space) for entry in _config(path).getColorSpaces())
    return list(dict.fromkeys(entry.getName() for entry in spaces if not entry.isData()))


def name_in(config: str, *names: str) -> str:
    """Return a configuration's own name for the first of these names, aliases or roles that it has, or else ""."""
    return next((entry.getName() for name in names if (entry := _config(config).getColorSpace(name))), "")


def synonyms(space: ColourSpace) -> list[str]:
    """Return a space's name and aliases, by which another configuration may know it, or none if it is not found."""
    entries = (entry for path in _configs(space) if (entry := _config(path).getColorSpace(space.name)))
    return next(([entry.getName(), *entry.getAliases()] for entry in entries), [])


def default_for_floats(file: Path, space: ColourSpace) -> ColourSpace:
    """Return the space that a studio's configuration gives a floating-point file, or else linear Rec.709."""
    if (path := next(_configs(space))) == BUILT_IN:
        return built_in(LINEAR)
    config = _config(path)
    name = os.fsencode(file)
    by_rule = "" if config.filepathOnlyMatchesDefaultRule(name) else config.getColorSpaceFromFilepath(name)[0]
    return resolve(ColourSpace(name_in(path, by_rule, "default_float", "scene_linear"), path))


def built_in(name: str) -> ColourSpace:
    """Return the space of this name in the built-in configuration, ignoring $OCIO."""
    return ColourSpace(name, BUILT_IN)


def convert(values: "Array", space: ColourSpace, *, back: bool = False) -> None:
    """Convert contiguous float32 values (..., 3) in place, from a space to linear Rec.709 or `back`."""
    space = resolve(space)
    if space and not (processor := _processor(space, back)).isNoOp():
        processor.applyRGB(values)


def _configs(space: ColourSpace) -> Iterator[str]:
    if space.config.startswith("ocio://") or os.path.isfile(space.config):
        yield space.config
    if studios := os.environ.get("OCIO"):
        yield os.path.abspath(studios) if os.path.isfile(studios) else studios
    yield BUILT_IN


@cache
def _processor(space: ColourSpace, back: bool) -> Any:
    import PyOpenColorIO as ocio

    config = _config(space.config)
    try:
        try:
            forward = ocio.Config.GetProcessorToBuiltinColorSpace(config, space.name, LINEAR)
        except ocio.Exception:  # Nothing in it says what its primaries are, as in Nuke's old default.
            forward = config.getProcessor(space.name, "scene_linear")
        direction = ocio.TRANSFORM_DIR_INVERSE if back else ocio.TRANSFORM_DIR_FORWARD
        return config.getProcessor(forward.createGroupTransform(), direction).getDefaultCPUProcessor()
    except (ocio.Exception, ocio.ExceptionMissingFile) as error:
        cause = " ".join(str(error).split())
        raise InputError(f'cannot convert "{space.name}" ({cause})', "name another space", space.config) from None


@cache
def _config(path: str) -> Any:
    import PyOpenColorIO as ocio

    if path != BUILT_IN:
        try:
            return ocio.Config.CreateFromFile(path)
        except (ocio.Exception, ocio.ExceptionMissingFile) as error:
            cause = " ".join(str(error).split())
            raise InputError(f"not an OpenColorIO configuration that loads ({cause})", "check $OCIO", path) from None
    config = ocio.Config.CreateFromFile(BUILT_IN)
    for alias, name in BLENDERS_NAMES.items():
        if not config.getColorSpace(alias):
            (entry := config.getColorSpace(name)).addAlias(alias)
            config.addColorSpace(entry)
    black = 10 ** ((CINEON_BLACK - CINEON_WHITE) / CINEON_DECADE)
    curve = ocio.LogAffineTransform([CINEON_DECADE] * 3, [CINEON_WHITE] * 3, [1 - black] * 3, [black] * 3)
    curve.setBase(10)
    encoding = ocio.GroupTransform([ocio.ColorSpaceTransform("aces_interchange", LINEAR), curve])
    config.addColorSpace(ocio.ColorSpace(name=CINEON, encoding="log", fromReference=encoding))
    return config
