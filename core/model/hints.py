"""All that an artist tells us about a mouth and its photos."""

from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError
from .numbers import TEETH


@dataclass(frozen=True)
class Hints:
    """`missing` teeth are left out of the result."""

    missing: frozenset[int] = field(default_factory=frozenset)

    def __post_init__(self) -> None:
        if unknown := [fdi for fdi in self.missing if fdi not in TEETH]:
            raise InputError(f"{unknown[0]!r} is not a tooth. Use FDI numbers: 11-17, 21-27, 31-37 or 41-47.")

    def to_json(self) -> dict[str, Any]:
        return {"missing": sorted(self.missing)}

    @classmethod
    def from_json(cls, data: Any) -> "Hints":
        match data:
            case {"missing": [*missing], **others} if not others and all(type(fdi) is int for fdi in missing):
                return cls(frozenset(missing))
            case {**others} if not others:
                return cls()
        raise InputError('hints must look like {"missing": [12, 22]}.')
