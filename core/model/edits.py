"""An artist's sliders, which act on top of a fit. Standard library only, as the sidebar is made from this."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..errors import InputError
from .notation import by_tooth, parse_number


class Slider(NamedTuple):
    """A slider that runs from -`reach` to `reach`, in `unit`."""

    label: str
    unit: str
    reach: float
    about: str


MOUTH_SLIDERS = {
    "arch_width": Slider("Arch Width", "mm", 10, "Bend both arches, so that the first molars are farther apart"),
    "overjet": Slider("Overjet", "mm", 5, "Move the upper front teeth ahead of the lower"),
    "overbite": Slider("Overbite", "mm", 5, "Make the upper front teeth cover more of the lower"),
    "gum_line": Slider("Gum Line", "mm", 2.5, "Draw the gums back, so that more of each tooth shows"),
}
SHAPES = ("shape_1", "shape_2", "shape_3", "shape_4")
TOOTH_SLIDERS = {
    "size": Slider("Size", "%", 30, "Grow the tooth about the middle of its crown"),
    "gum_line": Slider("Gum Line", "mm", 2.5, "Draw the gum back from this tooth"),
    "outward": Slider("Outward", "mm", 5, "Move it towards the lip or cheek"),
    "mesial": Slider("To Midline", "mm", 5, "Move it along the arch, towards the midline"),
    "biting": Slider("To Bite", "mm", 5, "Move it towards the other row"),
    "lean": Slider("Lean Out", "°", 45, "Tilt its crown towards the lip or cheek"),
    "tip": Slider("Tip", "°", 45, "Tilt its crown towards the midline"),
    "twist": Slider("Twist", "°", 90, "Turn it about its root, so that the side nearer the midline comes out"),
    **{
        name: Slider(f"Shape {n}", "", 4, "One of the main ways in which this tooth varies, in standard deviations")
        for n, name in enumerate(SHAPES, 1)
    },
}

EXAMPLE = '{"overjet": 1.5, "teeth": {"11": {"size": 5, "twist": -10}}}'


@dataclass(frozen=True)
class Edits:
    """Values of MOUTH_SLIDERS, and of TOOTH_SLIDERS by FDI number. Any that is left out is 0."""

    mouth: Mapping[str, float] = field(default_factory=dict)
    teeth: Mapping[int, Mapping[str, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        teeth = {fdi: _set_sliders(values, TOOTH_SLIDERS) for fdi, values in by_tooth(self.teeth).items()}
        object.__setattr__(self, "mouth", _set_sliders(self.mouth, MOUTH_SLIDERS))
        object.__setattr__(self, "teeth", {fdi: values for fdi, values in teeth.items() if values})

    def __bool__(self) -> bool:
        return bool(self.mouth or self.teeth)

    def to_json(self) -> dict[str, Any]:
        teeth = {str(fdi): dict(values) for fdi, values in sorted(self.teeth.items())}
        return {**self.mouth, **({"teeth": teeth} if teeth else {})}

    @classmethod
    def from_json(cls, data: Any) -> "Edits":
        try:
            mouth = {**data}
            teeth = mouth.pop("teeth", {})
            return cls(mouth, teeth)
        except (TypeError, ValueError, AttributeError):
            raise InputError('cannot read "edits"', f"write them as {EXAMPLE}") from None


def _set_sliders(values: Mapping[str, float], sliders: Mapping[str, Slider]) -> dict[str, float]:
    """Return the sliders that are off zero, having checked each name and range."""
    values = {name: parse_number(value) for name, value in values.items()}
    for name, value in values.items():
        if name not in sliders:
            raise InputError(f"there is no slider {name!r}", f"choose among {', '.join(sliders)}")
        if not abs(value) <= (reach := sliders[name].reach):
            raise InputError(f"{name} is {value}; keep it from {-reach} to {reach} {sliders[name].unit}".rstrip())
    return {name: value for name, value in values.items() if value}
