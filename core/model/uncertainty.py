"""How well a mouth is known, and what would make it better known."""

from dataclasses import dataclass, field
from typing import Any

from ..geometry.arrays import Array

MOST_R_HAT = 1.02
FEWEST_EFFECTIVE = 400.0
"""Chains have mixed if every parameter is within both limits."""

PHOTOS = {
    "front": "the front, with the lips held back",
    "left": "the person's left side, with the cheek held back",
    "right": "the person's right side, with the cheek held back",
    "upper": "the upper biting surfaces",
    "lower": "the lower biting surfaces",
}
"""The photos that advice chooses among."""


@dataclass(frozen=True)
class Mixing:
    """How `chains` of `draws` each fared: the `acceptance` per block, and the worst parameter's `r_hat` and `ess`."""

    chains: int
    draws: int
    acceptance: list[float]
    r_hat: float
    ess: float

    @property
    def mixed(self) -> bool:
        return self.r_hat <= MOST_R_HAT and self.ess >= FEWEST_EFFECTIVE

    @property
    def summary(self) -> str:
        verdict = "The chains mixed" if self.mixed else "The chains did not mix, so their samples are not used"
        return f"{verdict}: R-hat {self.r_hat:.3f}, effective sample size {self.ess:.0f}"

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"mixed": self.mixed}


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """`vertex_mm` is each tooth's expected error at each vertex. It comes from samples if there is a `mixing` that
    succeeded. `next_photos` holds the share of the mean error that each of PHOTOS would remove."""

    vertex_mm: dict[int, Array] = field(default_factory=dict)
    next_photos: dict[str, float] = field(default_factory=dict)
    mixing: Mixing | None = None

    @property
    def next_photo(self) -> str | None:
        return max(self.next_photos, key=self.next_photos.__getitem__, default=None)

    @property
    def remarks(self) -> list[str]:
        best = self.next_photo
        advice = [f"A photo of {PHOTOS[best]} would help most: {self.next_photos[best]:.0%} less error"] if best else []
        return advice + ([self.mixing.summary] if self.mixing else [])

    def to_json(self) -> dict[str, Any]:
        return {
            "method": "metropolis-hastings" if self.mixing and self.mixing.mixed else "gauss-newton",
            "next_photo": self.next_photo,
            "next_photos": {name: round(share, 3) for name, share in self.next_photos.items()},
            "sampling": self.mixing and self.mixing.to_json(),
        }
