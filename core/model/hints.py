"""All that an artist tells Cuspid about a mouth and its photos."""

from collections.abc import Mapping
from dataclasses import field, replace
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, PlainValidator, StringConstraints
from pydantic.dataclasses import dataclass

from ..errors import InputError, within
from ..media.spaces import ColourSpace
from .corrections import ViewHints
from .edits import Edits
from .footage import FootageHints
from .lock import unpack_tooth
from .notation import by_tooth, parse_named_teeth
from .schema import STRICT, Hint, Number, Tooth, teeth_in

MEANING = "a measurement is one tooth's width, as 11=8.6, or the distance between two teeth's tips, as 13,23=34.5"

Name = Annotated[str, StringConstraints(strip_whitespace=True)]


@dataclass(frozen=True, config=STRICT)
class Measurement(Hint):
    """A known length that sets the mouth's size: one tooth's width, or the distance between two teeth's tips."""

    teeth: Annotated[
        tuple[Tooth, ...], BeforeValidator(lambda teeth: parse_named_teeth(teeth) if isinstance(teeth, str) else teeth)
    ]
    mm: Number
    EXAMPLE: ClassVar = 'a measurement as {"teeth": [11], "mm": 8.6}'

    def __post_init__(self) -> None:
        if not (len(self.teeth) == len(set(self.teeth)) in (1, 2) and 2 < self.mm < 90):
            raise InputError(f"{self} fits no mouth", f"{MEANING}, in mm and by FDI number")

    def __str__(self) -> str:
        return f"{','.join(map(str, self.teeth))}={self.mm:g}"


def _read_views(views: Any) -> dict[str, ViewHints]:
    if not isinstance(views, Mapping):
        raise ValueError("expected each photo's name with its marks")
    read = {}
    for name, marks in views.items():
        with within(name):
            read[name] = marks if isinstance(marks, ViewHints) else ViewHints.from_json(marks)
    return read


@dataclass(frozen=True, config=STRICT)
class Hints(Hint):
    """`missing` teeth are left out of the result, and `present` ones are in it whatever the photos suggest.
    A wisdom tooth that is in neither is built only if a photo shows it.

    `mirrored` names the views taken through a mirror or saved flipped, and `unmirrored` those known not to be.
    For any other view, the fit decides where the rest can tell. `views` holds what is marked on each, by its name.
    `locked` teeth stay as they were when they were locked. `edits` are made once all else is fitted.

    `colour_space` is that of the clip or the photos, and `colour_spaces` holds exceptions by the photo's name, where ""
    leaves it to the file. They are looked for first in the OpenColorIO configuration `ocio`, if that file is there.
    """

    missing: Annotated[frozenset[int], PlainValidator(teeth_in)] = frozenset()
    mirrored: frozenset[str] = frozenset()
    unmirrored: frozenset[str] = frozenset()
    measurement: Measurement | None = None
    footage: FootageHints | None = None
    present: Annotated[frozenset[int], PlainValidator(teeth_in)] = frozenset()
    views: Annotated[Mapping[str, ViewHints], PlainValidator(_read_views)] = field(default_factory=dict)
    locked: Annotated[Mapping[int, str], PlainValidator(by_tooth)] = field(default_factory=dict)
    edits: Annotated[
        Edits, PlainValidator(lambda edits: edits if isinstance(edits, Edits) else Edits.from_json(edits))
    ] = field(default_factory=Edits)
    colour_space: Name = ""
    colour_spaces: dict[str, Name] = field(default_factory=dict)
    ocio: Name = ""
    EXAMPLE: ClassVar = (
        'hints as {"missing": [12], "mirrored": ["upper"], "measurement": {"teeth": [11], "mm": 8.6},'
        ' "colour_space": "ACEScg", "colour_spaces": {"front": "sRGB"}}'
    )

    def __post_init__(self) -> None:
        for text in self.locked.values():
            unpack_tooth(text)
        if both := self.mirrored & self.unmirrored:
            raise InputError(f"{min(both)} is given as both mirrored and unmirrored", "choose one")
        measured = self.measurement.teeth if self.measurement else ()
        for what, teeth in (("measured", measured), ("present", self.present)):
            if gone := self.missing.intersection(teeth):
                raise InputError(f"FDI tooth {min(gone)} is given as both missing and {what}", "choose one")

    def view(self, name: str) -> ViewHints:
        """Return what is marked on a view, leaving out the pins of missing teeth."""
        marks = self.views.get(name, ViewHints())
        return replace(marks, pins=tuple(pin for pin in marks.pins if pin.tooth not in self.missing))

    def space_of(self, name: str = "") -> ColourSpace:
        """Return the colour space of the photo with this name, or else of the clip."""
        return ColourSpace(self.colour_spaces.get(name, self.colour_space), self.ocio)

    def to_json(self) -> dict[str, Any]:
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
            "measurement": self.measurement and self.measurement.to_json(),
            **{name: value for name, value in optional.items() if value},
        }
