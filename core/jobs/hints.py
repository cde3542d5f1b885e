"""Read hints from a file and from the command line, and match them to the photos."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from ..errors import InputError, within
from ..media import spaces
from ..media.files import fold_name
from ..media.photo import is_deep
from ..model.corrections import is_frame
from ..model.hints import MEANING, Hints, Measurement
from ..model.notation import parse_named_teeth, parse_number, parse_teeth

Value = TypeVar("Value")


def gather_hints(
    file: Path | None = None,
    missing: str = "",
    measure: str = "",
    mirrored: Collection[str] = (),
    unmirrored: Collection[str] = (),
    colour_space: str = "",
    present: str = "",
) -> Hints:
    """Return the hints in a JSON file, with those that were typed on top."""
    hints = read_hints(file) if file else Hints()
    with within("missing teeth"):
        hints = replace(hints, missing=hints.missing.union(parse_teeth(missing, wisdom=True)))
    with within("present teeth"):
        hints = replace(hints, present=hints.present.union(parse_teeth(present, wisdom=True)))
    with within("measurement"):
        hints = replace(hints, measurement=parse_measurement(measure) if measure.strip() else hints.measurement)
    return replace(
        hints,
        mirrored=hints.mirrored.difference(unmirrored).union(mirrored),
        unmirrored=hints.unmirrored.difference(mirrored).union(unmirrored),
        colour_space=colour_space.strip() or hints.colour_space,
    )


def parse_measurement(text: str) -> Measurement:
    """Read "11=8.6", "11 = 8,6 mm" or "13,23=34.5"."""
    if text.count("=") > 1:
        raise InputError(f"{text!r} is several", "give the one that you trust most, which sets the whole size")
    teeth, _, length = text.partition("=")
    try:
        mm = parse_number(length.strip().lower().removesuffix("mm"))
    except ValueError:
        raise InputError(f"cannot read {text!r}", MEANING) from None
    return Measurement(parse_named_teeth(teeth), mm)


def read_hints(file: Path) -> Hints:
    return read_json(file, Hints.from_json, "hints")


def read_json(file: Path, parse: Callable[[Any], Value], what: str) -> Value:
    """Parse a JSON file that a user wrote, which holds `what`."""
    try:
        return parse(json.loads(file.read_bytes(), object_pairs_hook=_each_key_once))
    except OSError as error:
        raise InputError(str(error.strerror), f"give a JSON file of {what}", file) from None
    except ValueError as error:
        raise InputError(f"not valid JSON ({error})", "correct it", file) from None
    except InputError as error:
        raise error.in_file(file) from None


def _each_key_once(pairs: list[tuple[str, Value]]) -> dict[str, Value]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise InputError(f'"{key}" is given twice', "join the two")
    return dict(pairs)


def for_photos(hints: Hints, files: Mapping[str, Path]) -> Hints:
    """Return the hints under the names that these photos have. Raises InputError if they mark another photo.

    A name may be typed with other capitals or accents than the disk has, or with its suffix.
    """
    known = {fold_name(spelling): name for name, file in files.items() for spelling in (name + file.suffix, name)}

    def own(name: str) -> str:
        return name if name in files else known.get(fold_name(str(name).strip()), name)

    hints = replace(
        hints,
        mirrored=frozenset(map(own, hints.mirrored)),
        unmirrored=frozenset(map(own, hints.unmirrored)),
        views=_each_key_once([(own(name), marks) for name, marks in hints.views.items()]),
        colour_spaces=_each_key_once([(own(name), space) for name, space in hints.colour_spaces.items()]),
    )
    if unknown := {name for name in hints.views if not is_frame(name)} - files.keys():
        raise InputError(f"the hints mark {min(unknown)}, but no photo has that name less its suffix", "correct them")
    return with_colour_settled(hints, files)


def with_colour_settled(hints: Hints, files: Mapping[str, Path]) -> Hints:
    """Return hints that give each of these photos the same colour space wherever they are replayed.

    Where plates are mixed with ordinary photos, `colour_space` applies to the plates alone.
    """
    if unknown := hints.colour_spaces.keys() - files.keys():
        raise InputError(f"the hints give {min(unknown)} a colour space, but no photo has that name less its suffix")
    configs = {spaces.resolve(space).config for name in ("", *hints.colour_spaces) if (space := hints.space_of(name))}
    ordinary = {name: "" for name, path in files.items() if hints.colour_space and not _is_plate(path)}
    exempt = ordinary if len(ordinary) < len(files) else {}
    studios = min(configs - {spaces.BUILT_IN}, default="")
    return replace(hints, colour_spaces={**exempt, **hints.colour_spaces}, ocio=hints.ocio or studios)


def _is_plate(path: Path) -> bool:
    try:
        return is_deep(path)
    except InputError:
        return False
