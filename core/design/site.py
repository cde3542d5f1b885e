"""Where new teeth go, and one set of them."""

from dataclasses import dataclass, replace

import numpy as np

from ..geometry.arrays import Array
from ..render.caster import Caster
from ..solve.gaussian import Gaussian
from .crown import PER_CROWN, Crown
from .reference import Midline
from .seating import Meeting, trimmed


@dataclass(frozen=True, eq=False)
class Site:
    """The surroundings of the `chosen` teeth, and the prior for them. It holds nothing of their old shapes."""

    chosen: list[int]
    kept: dict[int, Array]
    casters: dict[int, Caster]
    meetings: list[Meeting]
    midlines: dict[int, Midline]
    mirrors: dict[int, Crown]
    """The mirror tooth's image, for each chosen tooth whose mirror tooth can be trusted."""
    belief: Gaussian

    def columns(self, *teeth: int) -> Array:
        return np.concatenate([self.chosen.index(fdi) * PER_CROWN + np.arange(PER_CROWN) for fdi in teeth])


@dataclass(frozen=True, eq=False)
class Proposal:
    """The `crowns`, and the gap in mm that each meeting is left with where the space is too wide to fill."""

    site: Site
    crowns: dict[int, Crown]
    spare_mm: dict[Meeting, float]

    def teeth(self, width_mm: float = 0.0, length_mm: float = 0.0) -> dict[int, Array]:
        new = {fdi: crown.adjusted(width_mm, length_mm) for fdi, crown in self.crowns.items()}
        return trimmed(new, self.site.kept, self.site.meetings)

    def stepped(self, step: Array) -> "Proposal":
        steps = step.reshape(-1, PER_CROWN)
        return replace(self, crowns={c.fdi: c.stepped(s) for c, s in zip(self.crowns.values(), steps, strict=True)})

    @property
    def parameters(self) -> Array:
        return np.concatenate([crown.parameters for crown in self.crowns.values()])
