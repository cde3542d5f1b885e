"""The tongue at rest: its own shape at the size of the lower arch, pressed in wherever the mouth leaves it no room."""

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter1d

from ...geometry.arrays import Array, smoothstep, unit
from ...geometry.laplacian import averaging
from ...geometry.mesh import Mesh, triangulate, vertex_normals
from ...model.gum_template import GUMS
from ...model.lining_template import BURIED
from ...model.mouth import Mouth
from ...model.template import IS_CROWN, quads
from ...model.tongue_template import CHART, DIRECTION, QUADS, SPINE_LENGTH, STATION, tongue_mesh
from ...render.caster import Caster, join_surfaces
from .arches import Arches

TIP_MM, ROOT_MM = 12.5, 11.0
"""The tongue reaches this far beyond each end of its spine."""
CLEARANCE_MM = 0.9
"""The tongue keeps this far from teeth, gums and lining, which covers the error of sampling them at its vertices."""
DORSUM_MM = np.array([3.2, 5.6, 7.2, 6.6])
"""The dorsum's height over the biting plane, from front to back. It lies low, as it does whenever a mouth is open."""
SQUARENESS = 2.35
"""The exponent of the superellipse that is a section of the tongue."""
SULCUS_MM = 1.3
FRENULUM_MM = 3.2

_COARSE_CROWN = quads(2)[IS_CROWN[quads(2)].all(axis=1)]


def spine_of(arches: Arches, stations: Array) -> tuple[Array, Array]:
    """Return the spine's points (n, 3) at stations from 0 to 1, and the tongue's half width, height and depth there."""
    first = arches.front_y + TIP_MM + CLEARANCE_MM
    y = np.r_[first + (arches.back_y - first) * np.array([0, 0.3, 0.62, 0.95]), arches.back_y + np.array([7, 12.0])]
    right, left = arches.sides_at(y + np.array([2, 0, 0, 0, 0, 0]))
    half_width = (left - right) / 2 + np.array([0.8, 1.2, 1.2, 0, -5, -11])
    z = arches.bite_z + np.array([-2.2, -2.6, -3.5, -6.0, -11.0, -17.5])
    height = arches.bite_z + DORSUM_MM - z[:4]
    sizes = np.c_[half_width, np.r_[height, 12, 10], [8.0, 13.0, 17, 18, 15, 11]]
    keys = np.c_[(left + right) / 2, y, z, np.maximum(sizes, 3)]
    fine = np.linspace(0, 1, 61)
    padded = np.pad(
        PchipInterpolator(np.linspace(0, 1, 6), keys)(fine), ((12, 12), (0, 0)), "reflect", reflect_type="odd"
    )
    smooth = gaussian_filter1d(padded, 3, axis=0)[12:-12]
    points, sizes = np.hsplit(PchipInterpolator(fine, smooth)(stations), 2)
    return points, sizes


def lay_tongue(mouth: Mouth, arches: Arches, lining: Mesh) -> Mesh:
    origins, spokes = _free_shape(arches)
    walls = [(tooth.vertices, _COARSE_CROWN) for tooth in mouth.teeth.values()]
    walls += [(gum.vertices, gum.quads[GUMS[row].floors.stop : GUMS[row].lid.start]) for row, gum in mouth.gums.items()]
    vertices, faces, _ = join_surfaces([*walls, (lining.vertices, lining.quads[: BURIED.start])])
    swollen = vertices + CLEARANCE_MM * vertex_normals(vertices, faces)
    length = np.linalg.norm(spokes, axis=1)
    room = Caster(swollen, triangulate(faces)).cast(origins, unit(spokes)).distance
    need = np.clip(length - room, 0, 0.85 * length)
    return tongue_mesh(origins + unit(spokes) * np.maximum(length - draped(need), 0.1 * length)[:, None])


def _free_shape(arches: Arches) -> tuple[Array, Array]:
    """Return each vertex's point on the spine, and the way from there to where it would be if nothing pressed on it."""
    origins, sizes = spine_of(arches, STATION)
    step, growth = np.subtract(spine_of(arches, STATION + 0.01), (origins, sizes))
    backward = unit(step * [0, 1, 1])
    upward = np.cross([1.0, 0, 0], backward)
    section = np.linalg.norm(DIRECTION[:, ::2], SQUARENESS, axis=1)
    across, along, up = DIRECTION.T / np.hypot(section, DIRECTION[:, 1])
    beyond_mm = along * np.where(along < 0, TIP_MM, ROOT_MM)
    # The ends go on tapering as the body does, or there would be a crease where they join it.
    taper = (growth / sizes / np.linalg.norm(step, axis=1, keepdims=True)).clip(-0.035, 0.035)
    half_width, height, depth = (sizes * np.exp(taper * beyond_mm[:, None] * (1 - 0.4 * np.abs(along[:, None])))).T
    aside_mm = np.abs(across) * half_width
    back = CHART[:, 1] / SPINE_LENGTH + 0.5
    sulcus = 0.55 * np.exp(-((aside_mm / 1.6) ** 2)) + 0.75 * np.exp(-((aside_mm / 6) ** 2))
    height = height - SULCUS_MM * sulcus * smoothstep(back, -0.3, 0.1) * smoothstep(back, 0.85, 0.55)
    frenulum = np.exp(-((aside_mm / 0.9) ** 2)) * smoothstep(back, -0.2, 0.12) * smoothstep(back, 0.45, 0.25)
    depth = depth + FRENULUM_MM * frenulum
    tapered = half_width * across * (1 - 0.22 * np.minimum(up, 0) ** 2)
    spokes = np.outer(tapered, [1, 0, 0]) + beyond_mm[:, None] * backward
    return origins, spokes + (up * np.where(up > 0, height, depth))[:, None] * upward


def draped(need: Array) -> Array:
    """Return smooth dents that are at least as deep as each vertex needs."""
    mean = averaging(QUADS, len(need))
    dent = need
    for _ in range(30):
        dent = np.maximum(need, 0.97 * (mean @ dent))
    for _ in range(2):
        dent = mean @ np.maximum(dent, need + np.maximum(need - mean @ dent, 0))
    return dent
