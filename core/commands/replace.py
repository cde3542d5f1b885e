"""`cuspid replace`."""

import re
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..model.notation import parse_number, parse_parts
from ..runtime.progress import Progress
from ..storage.versions import version_name
from .common import AddCommand, frame_range
from .parser import Parser, typed

if TYPE_CHECKING:
    from ..composite.look import Look

ACTIONS = {"keep": "keep", "redraw": "replace", "remove": "remove"}
IN_FRONT = {"in-front": True, "behind": False}
"""What each option that takes teeth sets them to in a Look."""


def add_to(command: AddCommand) -> None:
    parser = command("replace", _replace, "put other teeth into a tracked shot", texture_size=None)
    add = parser.add_argument
    add("result", type=Path, metavar="RESULT", help="the track of the shot, with the teeth that it shows")
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="the folder to write the frames to")
    add("--frames", type=frame_range, metavar="A-B", help="only these. The other frames in OUT are kept")
    add("--clear", action="store_true", help="with --frames: remove those other frames")
    add("--clip", type=Path, metavar="CLIP", help="the footage, if it has moved since it was tracked")
    add("--lip-matte", type=Path, metavar="CLIP", help="your matte in place of Cuspid's; white hides the teeth")
    add("--add-matte", type=Path, metavar="CLIP", help="a matte of what else hides them, such as a finger")
    either = parser.either()
    either("--mouth", type=Path, metavar="RESULT", help="the new teeth: restored, edited or someone else's")
    either("--stages", action="store_true", help="draw no teeth: write what Blender needs to render any")

    first = len(parser.options)
    _add_look(parser)
    add("--passes", action="store_true", help="also write a multi-layer EXR for each frame, and a Nuke script")
    add("--plate-space", action="store_true", help="also write the composites in the plate's own colour space")
    add("--movie", action="store_true", help="also write a movie for review, with the clip's sound")
    add("--version", type=typed(version_name), metavar="NAME", help="write into OUT/versions/NAME")
    for option in parser.options[first:]:
        parser.refuse(option, lambda options: options.stages, "--stages draws no teeth, so leave it out")
    parser.require(
        lambda options: options.mouth or options.stages or options.redraw or options.remove or options.passes,
        "give the new teeth with --mouth, or else --redraw, --remove, --passes or --stages",
    )


def _add_look(parser: Parser) -> None:
    add = parser.add_argument
    for name, about in (
        ("keep", "teeth, or upper or lower, that stay as the plate has them"),
        ("redraw", "those to draw afresh, whether they have changed or not"),
        ("remove", "those to take out"),
        ("in-front", "those that pass in front of the other row and its lip"),
        ("behind", "those that do not, whatever their shape"),
    ):
        add(f"--{name}", type=typed(parse_parts), action="extend", default=[], metavar="TEETH", help=about)
    add("--healed", action="store_true", help="a tooth that is gone leaves a healed ridge, not a socket")
    for name, metavar, default, about in (
        ("exposure", "STOPS", 0.0, "more light on the teeth that change; below 0, less"),
        ("softness", "TIMES", 1.0, "their blur, as a multiple of the plate's"),
        ("grain", "TIMES", 1.0, "their grain, as a multiple of the plate's"),
    ):
        number = typed(lambda text, name=name: _checked(name, parse_number(text)))  # type: ignore[misc]
        add(f"--{name}", type=number, default=default, metavar=metavar, help=about)
    add("--tint", type=_tint, default=(1.0, 1.0, 1.0), metavar="R,G,B", help="multiplies their linear colour")
    add("--hdri", type=Path, metavar="FILE", help="a latitude-longitude picture to light them, in place of the plate")


@typed
def _tint(text: str) -> tuple[float, ...]:
    # Where commas are decimal, something else stands between the numbers.
    words = re.split(r"\s*;\s*|,?\s+", text.strip())
    if len(words := words if len(words) == 3 else text.split(",")) != 3:
        raise InputError("give three numbers, as 1,0.9,0.8")
    return _checked("tint", tuple(map(parse_number, words)))


def _checked(name: str, value: Any) -> Any:
    from ..composite.look import Look

    try:
        return getattr(Look(**{name: value}), name)
    except InputError as error:  # The parser names the option.
        raise InputError(error.cause.removeprefix(f"{name}: "), error.remedy) from None


def _look(options: Namespace) -> "Look":
    from ..composite.look import Look
    from ..media.environment import read_environment

    def chosen(values: dict[str, Any]) -> dict[Any, Any]:
        names: dict[int | str, str] = {}
        for name in values:
            for part in getattr(options, name.replace("-", "_")):
                if names.setdefault(part, name) != name:
                    raise InputError(f"{part} is given to both --{names[part]} and --{name}", "leave it out of one")
        return {part: values[name] for part, name in names.items()}

    numbers = {name: getattr(options, name) for name in ("healed", "exposure", "tint", "softness", "grain")}
    return Look(
        chosen(ACTIONS), chosen(IN_FRONT), environment=options.hdri and read_environment(options.hdri), **numbers
    )


def _replace(options: Namespace, progress: Progress) -> list[str]:
    from ..jobs.replace import replace_teeth
    from ..jobs.stages import write_stages
    from ..result.reading import read_result

    result = read_result(options.result)
    shot = {name: getattr(options, name) for name in ("frames", "clip", "lip_matte", "add_matte")}
    if options.stages:
        return write_stages(result, options.output, **shot, progress=progress)
    outputs = {name: getattr(options, name) for name in ("clear", "passes", "plate_space", "movie", "version")}
    mouth = options.mouth and read_result(options.mouth)
    return replace_teeth(result, mouth, options.output, **shot, **outputs, look=_look(options), progress=progress)
