"""How the lower row moves."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.transforms import rigid

HINGE_MM = np.array([0.0, 72.0, 32.0])
"""The point midway between the jaw's joints: Bonwill's 100 mm triangle, tilted about 20 degrees to the bite."""

MAX_OPENING = np.radians(32)
"""It leaves about 50 mm between the incisors."""

REACH_MM = 92.0
"""The incisors are this far in front of the hinge."""
FROM_MOVEMENTS = np.array([[1, 0, 0, 0, -22, -8], [0, 0, 0, 0, -1, 0], [0, 0, 1 / REACH_MM, 0, 0, 0]]).T
"""From a jaw's three movements to its rotation vector about the hinge and its shift. They are its opening in radians,
with which the hinge slides 12 mm forward and 4 mm down in all; its protrusion; and the incisors' mm to the left."""
MOVEMENT_LIMITS = np.array([[0, -1.5, -10], [MAX_OPENING, 9, 10]])


def moved_jaw(movements: Array) -> Array:
    """Return the lower row's 4x4 motion for an opening, a protrusion and a side shift."""
    return rigid(FROM_MOVEMENTS[:3] @ movements, FROM_MOVEMENTS[3:] @ movements, HINGE_MM)


def upper_from_lower(opening: float, shift_mm: Array | None = None) -> Array:
    """Return the lower row's 4x4 motion: `opening` radians about the hinge, then a shift."""
    return rigid(np.array([opening, 0, 0]), np.zeros(3) if shift_mm is None else shift_mm, HINGE_MM)
