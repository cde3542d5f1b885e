"""Hints as users type them."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..media import spaces
from ..media.files import folded
from ..media.photo import is_deep
from ..model.corrections import is_frame
from ..model.hints import Hints, Measurement


def gather_hints(
    file: Path | None,
    missing: str,
    measure: str,
    mirrored: Collection[str],
    unmirrored: Collection[str],
    colour_space: str = "",
) -> Hints:
    """The hints in a JSON file, and on top of them those typed: `missing` as "12, 22", `measure` as "13,23=34.5"."""
    hints = read_hints(file) if file else Hints()
    with _explained("missing teeth", missing, "12,22"):
        hints = replace(hints, missing=hints.missing | set(_teeth(missing)))
    if measure.strip():
        with _explained("measurement", measure, "11=8.6 for a width, or 13,23=34.5 from tip to tip, in mm"):
            teeth, mm = measure.split("=")
            hints = replace(hints, measurement=Measurement(_teeth(teeth), float(mm.strip().removesuffix("mm"))))
    return replace(
        hints,
        mirrored=hints.mirrored.difference(unmirrored).union(mirrored),
        unmirrored=hints.unmirrored.difference(mirrored).union(unmirrored),
        colour_space=colour_space.strip() or hints.colour_space,
    )


def for_photos(hints: Hints, files: Mapping[str, Path]) -> Hints:
    """Hints under the names that these photos have, with their colour settled; InputError if they mark another.

    A name may be typed with other capitals or accents than the disk has, or with its suffix.
    """
    known = {folded(spelling): name for name, file in files.items() for spelling in (name + file.suffix, name)}

    def own(name: str) -> str:
        return name if name in files else known.get(folded(str(name).strip()), name)

    hints = replace(
        hints,
        mirrored=frozenset(map(own, hints.mirrored)),
        unmirrored=frozenset(map(own, hints.unmirrored)),
        views={own(name): marked for name, marked in hints.views.items()},
        colour_spaces={own(name): space for name, space in hints.colour_spaces.items()},
    )
    if unknown := {name for name in hints.views if not is_frame(name)} - files.keys():
        raise InputError(f"the hints mark {min(unknown)}, but no photo has that name less its suffix", "correct them")
    return with_colour_settled(hints, files)


def with_colour_settled(hints: Hints, files: Mapping[str, Path]) -> Hints:
    """Hints that give each of these photos the same colour space wherever they are replayed, or InputError.

    Where plates are mixed with ordinary photos, the one `colour_space` is the plates' alone.
    """
    if unknown := hints.colour_spaces.keys() - files.keys():
        raise InputError(f"the hints give {min(unknown)} a colour space, but no photo has that name less its suffix")
    configs = {spaces.found(space).config for name in ("", *hints.colour_spaces) if (space := hints.space_of(name))}
    ordinary = {name: "" for name, path in files.items() if hints.colour_space and not _is_plate(path)}
    exempt = ordinary if len(ordinary) < len(files) else {}
    studios = min(configs - {spaces.BUILT_IN}, default="")
    return replace(hints, colour_spaces={**exempt, **hints.colour_spaces}, ocio=hints.ocio or studios)


def _is_plate(path: Path) -> bool:
    try:
        return is_deep(path)
    except InputError:
        return False


def _teeth(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.replace(",", " ").split()))


@contextmanager
def _explained(what: str, text: str, example: str) -> Iterator[None]:
    try:
        yield
    except ValueError:
        raise InputError(f"{what}: cannot read {text!r}", f"write it as {example}") from None
    except InputError as error:
        raise InputError(f"{what}: {error}") from None


def read_hints(file: Path) -> Hints:
    try:
        return Hints.from_json(json.loads(file.read_bytes()))
    except OSError as error:
        raise InputError(f"{error.strerror}", "give a JSON file of hints", file) from None
    except ValueError as error:
        raise InputError(f"{file}: not valid JSON ({error})", "correct it") from None
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
