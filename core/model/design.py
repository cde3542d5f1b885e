"""A design: a list of treatments, as plain data. Standard library only, so that the sidebar can use it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from ..errors import InputError
from .notation import parse_number, parse_parts
from .numbers import ALL_TEETH, row_of
from .shades import OF_PRESENT
from .treatments import KINDS, Setting, Value

EXAMPLE = '{"treatments": [{"kind": "veneers", "teeth": "13-23", "form": "oval"}, {"kind": "shade", "name": "B1"}]}'
MOST_TREATMENTS = 200


@dataclass(frozen=True, init=False)
class Treatment:
    """One of KINDS, on teeth or rows in any notation, as `Treatment("fangs", "13,23", length=6)`."""

    kind: str
    teeth: tuple[int, ...]
    settings: Mapping[str, Value]

    def __init__(self, kind: str, teeth: Iterable[int | str] | int | str | None = None, **settings: Any) -> None:
        known = KINDS[_among(kind, KINDS, "treatment")].settings
        checked = {
            name: _checked(kind, name, known[_among(name, known, f"setting of {kind}")], value)
            for name, value in settings.items()
        }
        object.__setattr__(self, "kind", kind)
        object.__setattr__(self, "teeth", KINDS[kind].teeth if teeth is None else _teeth_in(teeth))
        object.__setattr__(
            self, "settings", {name: each for name, each in checked.items() if each != known[name].default}
        )

    def __getitem__(self, name: str) -> Any:
        """Return a setting, or its default."""
        return self.settings.get(name, KINDS[self.kind].settings[name].default)

    def changed(self, **settings: Any) -> "Treatment":
        return Treatment(self.kind, self.teeth, **{**self.settings, **settings})

    def to_json(self) -> dict[str, Any]:
        """Defaults are written out, so that a saved design keeps its meaning."""
        return {
            "kind": self.kind,
            "teeth": list(self.teeth),
            **{name: self[name] for name in KINDS[self.kind].settings},
        }


@dataclass(frozen=True, init=False)
class Design:
    """What should change in a mouth. It names no mouth, so it can be applied to any."""

    treatments: tuple[Treatment, ...]

    def __init__(self, treatments: Iterable[Treatment] = ()) -> None:
        object.__setattr__(self, "treatments", tuple(treatments))
        if len(self.treatments) > MOST_TREATMENTS:
            raise InputError(f"the design has {len(self.treatments)} treatments", f"keep to {MOST_TREATMENTS}")

    def __bool__(self) -> bool:
        return bool(self.treatments)

    @property
    def in_order(self) -> list[Treatment]:
        """The treatments in the order in which they are applied. What one says of the present shade holds for all."""
        return sorted(map(self._informed, self.treatments), key=lambda each: list(KINDS).index(each.kind))

    def with_treatments(self, new: Iterable[Treatment]) -> "Design":
        """Return it with these too. Each takes its teeth from any earlier treatment of its kind."""
        treatments = list(self.treatments)
        for each in map(self._informed, new):
            left = [(old, set(old.teeth) - set(each.teeth if old.kind == each.kind else ())) for old in treatments]
            treatments = [*(Treatment(old.kind, teeth, **old.settings) for old, teeth in left if teeth), each]
        return Design(treatments)

    def _informed(self, treatment: Treatment) -> Treatment:
        """Give a shade that says nothing of the present one the settings of the design's last that does."""
        if treatment.kind != "shade":
            return treatment
        shades = (each for each in (treatment, *reversed(self.treatments)) if each.kind == "shade")
        telling = next((each for each in shades if each.settings.keys() & {"present", "reference"}), treatment)
        return treatment.changed(**{name: telling[name] for name in OF_PRESENT})

    def to_json(self) -> dict[str, Any]:
        return {"treatments": [each.to_json() for each in self.treatments]}

    @classmethod
    def from_json(cls, data: Any) -> "Design":
        entries = data.get("treatments") if isinstance(data, dict) and len(data) == 1 else data
        if not (isinstance(entries, list) and all(isinstance(each, dict) and "kind" in each for each in entries)):
            raise InputError("cannot read the design", f"write it as {EXAMPLE}")
        return cls(Treatment(**{key: value for key, value in each.items() if value is not None}) for each in entries)


def _among(name: object, names: Iterable[str], what: str) -> str:
    if not (isinstance(name, str) and name in names):
        close = get_close_matches(str(name).lower(), list(names), 1) or list(names)
        raise InputError(f"no {what} is called {name!r}", f"use {', '.join(close)}" if close else "leave it out")
    return name


def _teeth_in(teeth: object) -> tuple[int, ...]:
    entries = teeth if isinstance(teeth, Iterable) and not isinstance(teeth, str | Mapping) else [teeth]
    parts = parse_parts(",".join(str(part) for each in entries for part in parse_parts(str(each))))
    return tuple(fdi for fdi in ALL_TEETH if fdi in parts or row_of(fdi) in parts)


def _checked(kind: str, name: str, setting: Setting, value: Any) -> Value:
    if setting.choices:
        by_word = {choice.lower(): choice for choice in setting.choices}
        if (word := str(value).strip().lower().replace(",", ".")) not in by_word:
            raise InputError(f"{kind}: {name} cannot be {value!r}", f"choose among {', '.join(setting.choices)}")
        return by_word[word]
    if isinstance(setting.default, bool | str):
        if not isinstance(value, type(setting.default)):
            wanted = "text" if isinstance(setting.default, str) else "true or false"
            raise InputError(f"{kind}: {name} cannot be {value!r}", f"give {wanted}")
        return value
    low, high = setting.limits
    remedy = f"give from {low:g} to {high:g} {setting.unit}".rstrip()
    try:
        number = parse_number(value)
    except ValueError:
        raise InputError(f"{kind}: {name} cannot be {value!r}", remedy) from None
    if not low <= number <= high:
        raise InputError(f"{kind}: {name} is {number:g}", remedy)
    return round(number) if isinstance(setting.default, int) else number
