"""How the tongue and the lining move: their share of the jaw's motion, the tongue's bones, and its shapes."""

import numpy as np
from scipy.spatial import cKDTree

from ...geometry.arrays import Array, smoothstep
from ...geometry.laplacian import harmonic
from ...model import lining_template as lining
from ...model.mouth import Mouth
from ...model.tongue_template import CHART, DIRECTION, SPINE_LENGTH, STATION
from .arches import arches_of, crest_points
from .lining import throat_angles
from .tongue import TIP_MM, draped, spine_of

ROOT_SHARE = 0.4
"""The hyoid, which carries the tongue's root and the bottom of the throat, makes this share of the jaw's motion."""
JOINTS = np.array([0.8, 0.55, 0.3, 0.05])
"""The stations at which the tongue's bones start, from its root to its tip."""

REACH_MM = 31.0
"""In tongueOut the tip travels this far, which puts it about 12 mm beyond the lips."""
OUT_THICKNESS_MM, OUT_NARROWING = 11.5, 0.08
"""The blade of the tongue is then at most this thick, and the whole has lost this share of its width."""
OVER_TEETH_MM = 0.8
ARCHING_MM, DROOP_MM = 2.5, 10.0
"""Its body rises by the first, so that the dorsum is one curve, and its tip hangs over the lip by the second."""


def jaw_shares(name: str, vertices: Array, mouth: Mouth) -> Array:
    """Return how much of the jaw's motion, from 0 to 1, each vertex of a soft mesh makes."""
    if name not in ("tongue", "lining"):
        return np.full(len(vertices), float(name.endswith("lower")))
    back_y = arches_of(mouth).back_y
    slung = 1 - (1 - ROOT_SHARE) * smoothstep(vertices[:, 1], back_y, back_y + 30)
    if name == "tongue":
        return slung
    shares = np.zeros(lining.GRID_VERTEX_COUNT)
    shares[lining.THROAT] = smoothstep(np.abs(throat_angles()), 0.75, 2.05)[:, None]
    shares[lining.CHEEKS] = np.interp(
        np.arange(lining.HIGH + 1), [lining.ROLL - 1, lining.HIGH - lining.ROLL + 1], [0, 1]
    )
    shares[lining.FLOOR] = shares[lining.LOWER_BURIED] = shares[lining.CAPS[-1]] = 1
    shares[lining.UPPER_SEAM] = 0
    free = np.searchsorted(lining.KEPT, lining.BACK[1:-1, 1:-1].ravel())
    return harmonic(lining.QUADS, shares[lining.KEPT, None], free)[:, 0].clip(0, 1) * slung


def tongue_joints(mouth: Mouth) -> Array:
    """Return the ends (5, 3) of the tongue's bones, from its root to its tip."""
    joints = spine_of(arches_of(mouth), JOINTS)[0]
    return np.vstack([joints, joints[-1] - [0, TIP_MM + 1, 0]])


def tongue_weights() -> Array:
    """Return each vertex's share (n, 4) of each bone. What is left stays with the jaw: the root, and the underside
    where it lies on the floor."""
    along = CHART[:, 1] / SPINE_LENGTH + 0.5
    past = np.transpose([smoothstep(along, joint + 0.16, joint - 0.16) for joint in JOINTS])
    free = 1 - smoothstep(DIRECTION[:, 2], -0.3, -0.9) * smoothstep(STATION, 0, 0.35)
    return -np.diff(past, axis=1, append=0) * free[:, None]


def tongue_shapes(rest: Array, mouth: Mouth) -> dict[str, Array]:
    """Return the moves (n, 3) of ARKit's tongueOut, and of tongueLift, which is the rise in it.

    A blend moves in a straight line, so tongueLift comes first and takes the tip over the lower teeth on its way out.
    """
    arches, crest = arches_of(mouth), crest_points(mouth, "lower")[::2]
    length = arches.back_y - arches.front_y
    back = (rest[:, 1] - arches.front_y) / length
    tethered = smoothstep(rest[:, 2], arches.bite_z, arches.floor_z - 4) * smoothstep(back, 0, 0.8)
    out = rest.copy()
    out[:, 0] -= OUT_NARROWING * (rest[:, 0] - arches.middle_x)
    out[:, 1] -= REACH_MM * smoothstep(back, 1.7, -0.1) * (1 - 0.9 * tethered)
    out[:, 2] += ARCHING_MM * (1 - tethered) * smoothstep(back, 1.6, 0.6)

    edge_z = crest[crest[:, 1] < arches.front_y + 0.4 * length, 2].max()
    front = rest[back < 0.28, 2]
    blade = edge_z + OVER_TEETH_MM + OUT_THICKNESS_MM * (rest[:, 2] - front.min()) / np.ptp(front)
    out[:, 2] += smoothstep(out[:, 1], arches.front_y + 0.75 * length, arches.front_y - 2) * (blade - out[:, 2])
    apart, nearest = cKDTree(crest[:, :2]).query(out[:, :2], 12)
    ground = (crest[nearest, 2] + OVER_TEETH_MM - 3 * np.maximum(apart - 1.5, 0)).max(axis=1)
    out[:, 2] += draped(np.maximum(ground - out[:, 2], 0))
    lift = np.maximum(out - rest, 0) * [0, 0, 1]
    out[:, 2] -= DROOP_MM * (np.maximum(arches.front_y - 5 - out[:, 1], 0) / (REACH_MM - 5)) ** 2
    return {"tongueOut": out - rest, "tongueLift": lift}
