"""All that an artist tells us about a mouth and its photos."""

from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from .footage import FootageHints
from .numbers import TEETH

EXAMPLE = '{"missing": [12], "mirrored": ["upper"], "unmirrored": [], "measurement": {"teeth": [11], "mm": 8.6}}'


@dataclass(frozen=True)
class Measurement:
    """A known length, which gives the mouth its true size: one tooth's width, or from the tip of one to another's."""

    teeth: tuple[int, ...]
    mm: float

    def __post_init__(self) -> None:
        _check_teeth(self.teeth)
        if not (len(self.teeth) == len(set(self.teeth)) in (1, 2) and 2 < self.mm < 90):
            raise InputError("a measurement is one tooth's width or the distance between two teeth's tips, in mm")


@dataclass(frozen=True)
class Hints:
    """`missing` teeth are left out of the result.

    `mirrored` names the views taken through a mirror or saved flipped, and `unmirrored` those known not to be.
    For any other view, the fit decides where the rest can tell.
    """

    missing: frozenset[int] = frozenset()
    mirrored: frozenset[str] = frozenset()
    unmirrored: frozenset[str] = frozenset()
    measurement: Measurement | None = None
    footage: FootageHints | None = None

    def __post_init__(self) -> None:
        _check_teeth(self.missing)
        if both := set(self.mirrored) & set(self.unmirrored):
            raise InputError(f"{min(both)} is given as both mirrored and unmirrored; choose one")
        if self.measurement and (gone := set(self.missing) & set(self.measurement.teeth)):
            raise InputError(f"tooth {min(gone)} is given as both missing and measured; choose one")

    def to_json(self) -> dict[str, Any]:
        known = self.measurement
        return {
            "missing": sorted(self.missing),
            "mirrored": sorted(self.mirrored),
            "unmirrored": sorted(self.unmirrored),
            "measurement": known and {"teeth": list(known.teeth), "mm": known.mm},
            **({"footage": self.footage.to_json()} if self.footage else {}),
        }

    @classmethod
    def from_json(cls, data: Any) -> "Hints":
        try:
            lists = {**data}
            known, shot = lists.pop("measurement", None), lists.pop("footage", None)
            if not all(isinstance(value, list) for value in lists.values()):
                raise TypeError
            measurement = None if known is None else Measurement(**{**known, "teeth": _teeth(known["teeth"])})
            lists["missing"] = _teeth(lists.get("missing", ()))
            footage = None if shot is None else FootageHints.from_json(shot)
            return cls(
                **{key: frozenset(value) for key, value in lists.items()}, measurement=measurement, footage=footage
            )
        except (TypeError, KeyError):
            raise InputError(f"hints must look like {EXAMPLE}, where any part may be left out") from None


def _teeth(numbers: Any) -> tuple[int, ...]:
    """Spreadsheets write 12 as 12.0."""
    _check_teeth(numbers)
    return tuple(map(int, numbers))


def _check_teeth(teeth: Any) -> None:
    if unknown := [fdi for fdi in teeth if fdi not in TEETH]:
        raise InputError(f"{unknown[0]!r} is not a tooth; use FDI numbers 11-17, 21-27, 31-37 or 41-47")
