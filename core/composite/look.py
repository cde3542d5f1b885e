"""What an artist decides about a composite, beyond the teeth themselves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from ..errors import InputError
from ..geometry.arrays import Array

Action = Literal["keep", "replace", "remove"]
ACTIONS: tuple[Action, ...] = get_args(Action)
LIMITS = {"exposure": (-4.0, 4.0), "tint": (0.0, 4.0), "softness": (0.0, 4.0), "grain": (0.0, 4.0)}


@dataclass(frozen=True, eq=False)
class Look:
    """`actions` and `in_front` overrule, by FDI number, what follows from the change itself.

    A tooth that is `in_front` passes over the other row and its lip. A tooth that is removed leaves its socket, or a
    `healed` ridge. Teeth that change get `exposure` stops more light, times `tint`; `softness` and `grain` multiply
    the plate's own. An `environment` (h, 2h, 3) lights them in place of the plate's light. It is a latitude-longitude
    map of linear light, upright in the picture, whose middle is what the camera looks towards.
    """

    actions: Mapping[int, Action] = field(default_factory=dict)
    in_front: Mapping[int, bool] = field(default_factory=dict)
    healed: bool = False
    exposure: float = 0.0
    tint: tuple[float, float, float] = (1.0, 1.0, 1.0)
    softness: float = 1.0
    grain: float = 1.0
    environment: Array | None = None

    def __post_init__(self) -> None:
        if wrong := set(self.actions.values()) - set(ACTIONS):
            raise InputError(f"a tooth cannot be set to {min(wrong)!r}", f"choose among {', '.join(ACTIONS)}")
        for name, (low, high) in LIMITS.items():
            for value in self.tint if name == "tint" else [getattr(self, name)]:
                if not low <= value <= high:
                    raise InputError(f"{name}: {value:g} is out of range", f"give from {low:g} to {high:g}")
