"""What a restoration changed in a mouth."""

from dataclasses import dataclass, field
from typing import Any

from ..geometry.arrays import Array
from .uncertainty import Mixing

WORTH_SAYING_MM = 0.1


@dataclass(frozen=True)
class Mismatch:
    """How a new tooth differs from its model, which is the `mirror` tooth or, without one, the likeliest tooth.

    It is `width_mm` wider, its edge is `edge_mm` longer, and its gum line is `gum_mm` nearer to the root.
    `gap_mm` is left beside it.
    """

    mirror: int | None
    width_mm: float
    edge_mm: float
    gum_mm: float
    gap_mm: float

    @property
    def summary(self) -> str:
        words = (("narrower", "wider"), ("shorter", "longer"), ("more gum cover", "less gum cover"))
        found = zip((self.width_mm, self.edge_mm, self.gum_mm), words, strict=True)
        unlike = ", ".join(f"{abs(mm):.1f} mm {pair[mm > 0]}" for mm, pair in found if abs(mm) >= WORTH_SAYING_MM)
        model = self.mirror or "the likeliest tooth"
        gap = f"; a gap of {self.gap_mm:.1f} mm is left" if self.gap_mm >= WORTH_SAYING_MM else ""
        return (f"{unlike} than {model}" if unlike else f"matches {model}") + gap


@dataclass(frozen=True, eq=False)
class Restoration:
    """The new `teeth`, and by how many steps each tooth's shade is lighter than in the photos.

    `alternatives` are sets of new teeth, as vertices: the most probable, then samples from the chains that `mixing`
    describes. `pick` is the index of the one in the mouth.
    """

    teeth: dict[int, Mismatch]
    shades: dict[int, float]
    alternatives: list[dict[int, Array]] = field(default_factory=list)
    mixing: Mixing | None = None
    pick: int = 0

    @property
    def remarks(self) -> list[str]:
        lines = [f"Restored {fdi}: {mismatch.summary}" for fdi, mismatch in sorted(self.teeth.items())]
        for steps in sorted(set(self.shades.values())):
            teeth = sorted(fdi for fdi, own in self.shades.items() if own == steps)
            which = ", ".join(map(str, teeth)) if len(teeth) <= 8 else f"{len(teeth)} teeth"
            lines.append(f"{'Lighter' if steps > 0 else 'Darker'} by {abs(steps):g} steps: {which}")
        return lines + ([f"Alternatives: {self.mixing.summary}"] if self.mixing and not self.mixing.mixed else [])

    def to_json(self) -> dict[str, Any]:
        return {
            "teeth": {fdi: vars(mismatch) for fdi, mismatch in sorted(self.teeth.items())},
            "shades": dict(sorted(self.shades.items())),
            "pick": self.pick,
            "sampling": self.mixing and self.mixing.to_json(),
        }
