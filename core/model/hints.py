"""All that an artist tells us about a mouth and its photos."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any

from ..errors import InputError
from ..media.spaces import ColourSpace
from .corrections import ViewHints
from .edits import Edits, tooth_number
from .footage import FootageHints
from .lock import unpacked_tooth

EXAMPLE = (
    '{"missing": [12], "mirrored": ["upper"], "measurement": {"teeth": [11], "mm": 8.6},'
    ' "colour_space": "ACEScg", "colour_spaces": {"front": "sRGB"}}'
)


@dataclass(frozen=True)
class Measurement:
    """A known length, which gives the mouth its true size: one tooth's width, or from the tip of one to another's."""

    teeth: tuple[int, ...]
    mm: float

    def __post_init__(self) -> None:
        _teeth(self.teeth)
        if not (len(self.teeth) == len(set(self.teeth)) in (1, 2) and 2 < self.mm < 90):
            raise InputError("a measurement is one tooth's width or the distance between two teeth's tips, in mm")


@dataclass(frozen=True)
class Hints:
    """`missing` teeth are left out of the result, and `present` ones are in it whatever the photos suggest.

    `mirrored` names the views taken through a mirror or saved flipped, and `unmirrored` those known not to be.
    For any other view, the fit decides where the rest can tell. `views` holds what is marked on each, by its name.
    `locked` teeth stay as they were when they were locked. `edits` are made once all else is fitted.

    `colour_space` is that of the clip or the photos, and `colour_spaces` holds exceptions by the photo's name, where ""
    leaves it to the file. They are looked for first in the OpenColorIO configuration `ocio`, if that file is there.
    """

    missing: frozenset[int] = frozenset()
    mirrored: frozenset[str] = frozenset()
    unmirrored: frozenset[str] = frozenset()
    measurement: Measurement | None = None
    footage: FootageHints | None = None
    present: frozenset[int] = frozenset()
    views: Mapping[str, ViewHints] = field(default_factory=dict)
    locked: Mapping[int, str] = field(default_factory=dict)
    edits: Edits = field(default_factory=Edits)
    colour_space: str = ""
    colour_spaces: Mapping[str, str] = field(default_factory=dict)
    ocio: str = ""

    def __post_init__(self) -> None:
        _teeth([*self.missing, *self.present, *self.locked])
        for text in self.locked.values():
            unpacked_tooth(text)
        if both := set(self.mirrored) & set(self.unmirrored):
            raise InputError(f"{min(both)} is given as both mirrored and unmirrored", "choose one")
        for what, teeth in (
            ("measured", self.measurement.teeth if self.measurement else ()),
            ("present", self.present),
        ):
            if gone := set(self.missing) & set(teeth):
                raise InputError(f"tooth {min(gone)} is given as both missing and {what}", "choose one")

    def view(self, name: str) -> ViewHints:
        """What is marked on a view, less the pins of teeth that are missing."""
        marked = self.views.get(name, ViewHints())
        return replace(marked, pins=tuple(pin for pin in marked.pins if pin.tooth not in self.missing))

    def space_of(self, name: str = "") -> ColourSpace:
        """Of the photo with this name, or of the clip."""
        return ColourSpace(self.colour_spaces.get(name, self.colour_space), self.ocio)

    def to_json(self) -> dict[str, Any]:
        known = self.measurement
        optional = {
            "footage": self.footage and self.footage.to_json(),
            "present": sorted(self.present),
            "views": {name: view.to_json() for name, view in sorted(self.views.items()) if view},
            "locked": {str(fdi): text for fdi, text in sorted(self.locked.items())},
            "edits": self.edits.to_json(),
            "colour_space": self.colour_space,
            "colour_spaces": dict(sorted(self.colour_spaces.items())),
            "ocio": self.ocio,
        }
        return {
            "missing": sorted(self.missing),
            "mirrored": sorted(self.mirrored),
            "unmirrored": sorted(self.unmirrored),
            "measurement": known and {"teeth": list(known.teeth), "mm": known.mm},
            **{name: value for name, value in optional.items() if value},
        }

    @classmethod
    def from_json(cls, data: Any) -> "Hints":
        if not isinstance(data, dict):
            raise InputError(f"hints must look like {EXAMPLE}")
        return cls(**{name: _read(name, value) for name, value in data.items() if value is not None})


def _read(name: str, value: Any) -> Any:
    if name not in READERS:
        raise InputError(
            f'no hint is called "{name}"', f"use {', '.join(get_close_matches(name, READERS, 1) or READERS)}"
        )
    try:
        return READERS[name](value)
    except (TypeError, KeyError, ValueError, AttributeError):
        raise InputError(f'cannot read "{name}"', f"hints must look like {EXAMPLE}") from None


def _teeth(numbers: Any) -> tuple[int, ...]:
    return tuple(map(tooth_number, numbers))


def _list(values: Any) -> list[Any]:
    if not isinstance(values, list):
        raise TypeError
    return values


def _views(views: Any) -> dict[str, ViewHints]:
    read = {}
    for name, marked in views.items():
        try:
            read[name] = ViewHints.from_json(marked)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    return read


READERS: dict[str, Callable[[Any], Any]] = {
    "missing": lambda teeth: frozenset(_teeth(_list(teeth))),
    "present": lambda teeth: frozenset(_teeth(_list(teeth))),
    "mirrored": lambda names: frozenset(_list(names)),
    "unmirrored": lambda names: frozenset(_list(names)),
    "measurement": lambda known: Measurement(**{**known, "teeth": _teeth(known["teeth"])}),
    "views": _views,
    "locked": lambda teeth: {int(fdi): text for fdi, text in teeth.items()},
    "edits": Edits.from_json,
    "footage": FootageHints.from_json,
    "colour_space": str.strip,
    "colour_spaces": lambda spaces: {name: str.strip(space) for name, space in spaces.items()},
    "ocio": str.strip,
}
