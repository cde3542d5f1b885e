"""How the lower row moves."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.transforms import rigid

HINGE_MM = np.array([0.0, 72.0, 32.0])
"""The point midway between the jaw's joints: Bonwill's 100 mm triangle, tilted about 20 degrees to the bite."""

MAX_OPENING = np.radians(32)
"""About 50 mm between the incisors."""


def upper_from_lower(opening: float, shift_mm: Array | None = None) -> Array:
    """The lower row's 4x4 motion: `opening` radians about the hinge, then a shift."""
    return rigid(np.array([opening, 0, 0]), np.zeros(3) if shift_mm is None else shift_mm, HINGE_MM)
