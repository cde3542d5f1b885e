"""Keeping a jaw within its limits, and the rows from passing through each other."""

from collections.abc import Mapping

import numpy as np

from ..geometry.arrays import Array
from ..geometry.mesh import triangulate
from ..geometry.transforms import apply
from ..model import template
from ..model.jaw import FROM_MOVEMENTS, HINGE_MM, MOVEMENT_LIMITS, moved_jaw
from ..model.numbers import row_of
from ..render.caster import Caster, joined

BITING = np.r_[template.TOP[1:-1, 1:-1].ravel(), template.RINGS[:4].ravel()][::2]
BELOW_MM = 20.0
TOUCH_MM = 0.02
CLEAR = np.radians(8)
"""Open by this much, no rows can touch."""


def kept_apart(movements: Array, teeth: Mapping[int, Array]) -> Array:
    """The jaw's movements (n, 3) within its limits, and opened as far as these teeth need to ride over each other."""
    movements = np.clip(movements, *MOVEMENT_LIMITS)
    upper = [(vertices, triangulate(template.CROWN_QUADS)) for fdi, vertices in teeth.items() if row_of(fdi) == "upper"]
    lower = [vertices[BITING] for fdi, vertices in teeth.items() if row_of(fdi) == "lower"]
    if not (upper and lower):
        return movements
    roof, points = Caster(*joined(upper)[:2]), np.vstack(lower)
    drop_per_radian = HINGE_MM[1] - points[:, 1] - FROM_MOVEMENTS[5, 0]

    def depths_mm(jaw: Array) -> Array:
        return BELOW_MM - roof.cast(apply(moved_jaw(jaw), points) - [0, 0, BELOW_MM], np.array([0, 0, 1.0])).distance

    # Whatever overlap the closed bite has is the shape's own, and no reason to open.
    allowed_mm = max(depths_mm(np.zeros(3)).max(), 0) + TOUCH_MM
    for jaw in movements:
        while jaw[0] < CLEAR and (needed := ((depths_mm(jaw) - allowed_mm) / drop_per_radian).max()) > 0:
            jaw[0] += min(needed, 0.004) + 2e-4
    return movements
