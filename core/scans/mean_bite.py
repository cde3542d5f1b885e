"""Putting the mean rows, which are estimated separately, into a natural bite."""

import numpy as np
from scipy.optimize import minimize

from ..geometry.arrays import Array
from ..geometry.transforms import apply, rigid
from ..model import template
from ..model.contact import contacts, opposites

OVERJET_MM, OVERBITE_MM = 1.9, 2.5
"""Freire et al. 2007, doi:10.1590/s0103-64402007000300015. Overjet is between the incisors' outer faces."""


def bite_pose(left: dict[int, Array], start: Array) -> Array:
    """Return the 4x4 motion of the lower row that comes nearest the published bite with the back teeth touching.

    `start` is a first guess at its pitch in radians, and its shift along Y and Z.
    """
    edge = template.TOP[template.GRID // 2 + 1, template.GRID // 2]

    def pose(p: Array) -> Array:
        return rigid(np.array([p[0], 0, 0]), np.array([0, p[1], p[2]]))

    def misses(p: Array) -> Array:
        teeth = {fdi: apply(pose(p), vertices) if fdi > 30 else vertices for fdi, vertices in left.items()}
        touching = contacts(teeth, opposites(teeth))
        gaps = [min(c.gap_mm for c in touching if fdi in c.teeth) for fdi in (34, 35, 36, 37)]
        overjet = teeth[31][edge, 1] - left[21][edge, 1]
        overbite = teeth[31][:, 2].max() - left[21][:, 2].min()
        overlaps = np.minimum([contact.gap_mm for contact in touching], 0)
        return np.r_[0.4 * (overjet - OVERJET_MM), 0.7 * (overbite - OVERBITE_MM), gaps, 2 * overlaps]

    simplex = np.vstack([start, start + np.diag([0.02, 0.6, 0.5])])
    options = {"initial_simplex": simplex, "maxfev": 200}
    return pose(minimize(lambda p: np.sum(misses(p) ** 2), start, method="Nelder-Mead", options=options).x)
