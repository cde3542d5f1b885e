"""The lining, laid from the gums: vestibules and cheeks, the floor, the soft palate with its arches, and the throat."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d, map_coordinates, maximum_filter1d
from scipy.spatial import cKDTree

from ...geometry.arrays import Array, dot, smoothstep, unit
from ...geometry.laplacian import averaging, harmonic
from ...geometry.mesh import Mesh, vertex_normals
from ...model import gum_template as gum
from ...model import lining_template as lining
from ...model.lining_template import ACROSS, ALONG, CORNER, END, HIGH, PALATE, ROLL
from ...model.mouth import Mouth
from ...model.numbers import ROWS, Row
from ...model.template import grid_quads
from .arches import Arches, crest_points

SUNK_MM = 0.3
"""The seams lie this far inside the gums, so that no crack opens when both are subdivided."""
ROLL_MM = np.array([[0, 0], [0.45, 0.35], [1.8, 2.0], [3.6, 2.4], [4.9, 1.0]])
"""A vestibule's section: how far out from the gum's fornix, and how far on away from the teeth."""
CHEEK_GAP_MM = (2.0, 7.5)
"""A cheek stands this far off the teeth at the arch's end, and at the corner of the mouth, as in a broad smile."""
CORNER_DRAWN_BACK = 0.6
"""The corner of the mouth lies this share of the way from the first premolar to the arch's end."""

THROAT_MM = np.array(
    [
        # Half width, top, bottom; then how far back its top, its sides and its bottom are.
        [7.0, -0.3, -7.0, -0.5, -0.8, -0.5],  # The wall behind the last molars.
        [1.5, -1.2, -9.0, 4.5, 3.0, 4.0],
        [-2.8, -3.6, -12.0, 10.5, 6.5, 9.0],  # The palatoglossal arch.
        [-1.0, -6.0, -16.0, 15.5, 13.5, 14.0],  # The tonsils' beds.
        [-9.5, -11.0, -21.0, 21.0, 20.5, 20.0],  # The palatopharyngeal arch, and the soft palate's free edge.
        [-6.5, -4.0, -24.0, 24.5, 25.0, 26.0],
        [-7.5, -1.0, -24.0, 30.0, 32.0, 31.0],  # The pharynx.
        [-13.0, -7.0, -17.0, 35.0, 36.5, 35.0],
    ]
)
"""Every third ring of the throat, from the arches' own half width, palate, floor and end."""
SQUARENESS = 2.5
"""The exponent of each ring's superellipse."""
UVULA_MM = np.array([[4.0, 1.3], [3.1, 2.8], [2.7, 4.3], [2.7, 5.8], [2.4, 7.1], [1.5, 8.2]])
"""The radius of each of the uvula's rings, and how far it hangs."""
HANGING = unit(np.array([0, 0.3, -1.0]))


def lay_lining(mouth: Mouth, arches: Arches) -> Mesh:
    vertices = np.zeros((lining.GRID_VERTEX_COUNT, 3))
    upper, lower = (along_seam(mouth.gums[row].vertices, row)[ALONG::-1] for row in ROWS)
    vertices[lining.CHEEKS] = _cheeks(mouth, upper, lower)
    for row, buried in zip(ROWS, (lining.UPPER_BURIED[-2::-1], lining.LOWER_BURIED[:-1]), strict=True):
        vertices[buried] = _inside_gum(mouth.gums[row], row)
    over_palate = lining.UPPER_BURIED[: 2 * (PALATE + END) - 1, 1:]
    tucked_mm = np.outer(np.sin(np.linspace(0, np.pi, len(over_palate))), [0.6, 1.2])
    vertices[over_palate] += tucked_mm[..., None] * [0, -1, 0.2]
    _lay_floor(vertices, arches)
    vertices[lining.THROAT] = _throat(vertices[lining.THROAT[:, 0]], arches)
    _hang_uvula(vertices)
    free = np.concatenate([cap[1:-1, 1:-1].ravel() for cap in lining.CAPS])
    vertices = harmonic(np.vstack([grid_quads(cap) for cap in lining.CAPS]), vertices, free)
    vertices[lining.UVULA_TIP[1:-1, 1:-1]] += 0.55 * HANGING
    return lining.lining_mesh(_faired(vertices))


def along_seam(values: Array, row: Row, ring: int = gum.FORNIX) -> Array:
    """Return values per vertex of a gum (n, d) at each vertex of the lining's seam with it."""
    wall, first, last = values[gum.WALL], gum.INNER[0], gum.INNER[-1]
    loop = np.vstack([wall[ring], wall[ring, 0]])
    palate = np.vstack([wall[ring:, first], wall[ring:, last][::-1]])
    inner = (loop[first : last + 1], ALONG) if row == "lower" else (palate, 2 * PALATE)
    pieces = (loop[: gum.LENGTH + 1], ALONG), (loop[gum.LENGTH : first + 1], END), inner, (loop[last:], END)
    places = ((curve, np.linspace(0, len(curve) - 1, count, endpoint=False)) for curve, count in pieces)
    return np.vstack([np.transpose([np.interp(at, range(len(x)), x) for x in curve.T]) for curve, at in places])


def _inside_gum(mesh: Mesh, row: Row) -> Array:
    """Return the seam and the two loops (n, 3, 3) that go on from it round the root tips.

    Along the vestibule the seam is a ring short of the fornix, so that the lining covers the gum's rim and leaves no
    groove under it.
    """
    sunk = mesh.vertices - SUNK_MM * vertex_normals(mesh.vertices, mesh.quads)
    rings = gum.FORNIX - 1, gum.FORNIX, gum.WALL_RINGS - 3, gum.WALL_RINGS
    short, seam, *buried = (along_seam(sunk, row, ring) for ring in rings)
    from_end = np.minimum(np.arange(len(seam)), ALONG - np.arange(len(seam)))
    return np.stack([seam + smoothstep(from_end, 0, 3)[:, None] * (short - seam), *buried], axis=1)


def _cheeks(mouth: Mouth, upper: Array, lower: Array) -> Array:
    """Return the grid between the two fornices. It rolls away from each, and passes outside every crown."""
    middle = gaussian_filter1d((upper + lower) / 2, 2, axis=0, mode="nearest")
    outward = np.cross(unit(np.gradient(middle, axis=0) * [1, 1, 0]), [0, 0, 1])
    crests = np.vstack([crest_points(mouth, row) for row in ROWS])
    column = cKDTree(middle[:, :2]).query(crests[:, :2])[1]
    belly = np.zeros(ALONG + 1)
    np.maximum.at(belly, column, dot(crests - middle[column], outward[column]))
    from_end = ALONG / 2 - np.abs(np.arange(ALONG + 1) - ALONG / 2)
    drawn_back = CORNER_DRAWN_BACK * CORNER
    belly = gaussian_filter1d(maximum_filter1d(belly, 7), 2) + np.interp(from_end, [0, drawn_back], CHEEK_GAP_MM)

    out, on = ROLL_MM.T[:, None, :, None] * (0.45 + 0.55 * smoothstep(from_end, 0, 8))[:, None, None]
    rolls = []
    for seam, up in ((upper, 1), (lower, -1)):
        ripple = seam - gaussian_filter1d(seam, 2, axis=0, mode="nearest")
        ripple *= smoothstep(from_end, 0, 5)[:, None]
        faded = ripple[:, None] * np.linspace(-1 / (ROLL - 1), 1, ROLL + 1).clip(0)[:, None]
        rolls.append(seam[:, None] - faded + out * outward[:, None] + on * [0, 0, up])
    way = np.linspace(0, 1, HIGH - 2 * ROLL + 1)[1:-1, None]
    chord = rolls[0][:, -1:] * (1 - way) + rolls[1][:, -1:] * way
    lacking = np.maximum(belly - dot(chord.mean(axis=1) - middle, outward), 1)
    between = chord + np.sin(np.pi * way) ** 0.8 * (lacking[:, None] * outward)[:, None]

    # Drawing the middle rows back turns the opening's square end into the round corner of a mouth.
    shift = drawn_back * np.sin(np.pi * way.T) ** 0.6 * np.interp(from_end, [0, CORNER, ALONG / 2], [0, 1, 0])[:, None]
    columns = np.arange(ALONG + 1)[:, None]
    at = np.broadcast_arrays(columns + np.sign(columns - ALONG / 2) * shift, np.arange(len(way)))
    between = np.stack([map_coordinates(between[..., axis], at, order=1, mode="nearest") for axis in range(3)], axis=-1)
    return np.concatenate([rolls[0], between, rolls[1][:, ::-1]], axis=1)


def _lay_floor(vertices: Array, arches: Arches) -> None:
    """Span the lower arch with a trough for the tongue, which has the sublingual folds and the frenulum in front."""
    floor = lining.FLOOR
    vertices[floor[:, -1]] = np.linspace(vertices[floor[0, -1]], vertices[floor[-1, -1]], ACROSS + 1)
    points = harmonic(grid_quads(floor), vertices, floor[1:-1, 1:-1].ravel())[floor]
    inward = np.linalg.norm(points[:, :, None, :2] - vertices[lining.FLOOR_RIM, :2], axis=-1).min(axis=-1)
    back = points[..., 1] - points[ACROSS // 2, 0, 1]
    aside = np.abs(points[..., 0] - points[ACROSS // 2, :, 0])
    front = smoothstep(back, 0.75 * (arches.back_y - arches.front_y), 8)
    folds = 2.0 * np.exp(-(((inward - 4.5) / 2.3) ** 2)) * front
    caruncles = 1.1 * np.exp(-((aside - 2.2) ** 2 + (back - 5.5) ** 2) / 2.5)
    frenulum = 2.2 * np.exp(-((aside / 0.8) ** 2)) * smoothstep(back, 3, 9) * smoothstep(back, 22, 12)
    trough = smoothstep(inward, 0, 16) * (1.5 + 5.5 * (1 - front))
    points[..., 2] += smoothstep(inward, 0, 1.5) * (folds + caruncles + frenulum) - trough
    vertices[floor] = points


def throat_angles() -> Array:
    """Return the angle of each place round the throat from its top, in radians towards the person's left."""
    places = np.cumsum([0, PALATE, END, HIGH, END, ACROSS // 2])
    from_top = np.arange(len(lining.THROAT)) - lining.TOP
    return np.sign(from_top) * np.radians(np.interp(np.abs(from_top), places, [0, 36, 52, 112, 128, 180]))


def _throat(first: Array, arches: Arches) -> Array:
    angle = throat_angles()[:, None]
    origin = [arches.half_width, arches.palate_z, arches.floor_z, *[arches.back_y] * 3]
    half_width, top, bottom, top_y, side_y, bottom_y = (THROAT_MM + origin).T
    across, up = np.sin(angle), np.cos(angle)
    radius = (np.abs(across) ** SQUARENESS + np.abs(up) ** SQUARENESS) ** (-1 / SQUARENESS)
    rings = np.broadcast_arrays(
        arches.middle_x + np.maximum(half_width, 6) * radius * across * (1 - 0.12 * np.maximum(up, 0)),
        side_y + (np.where(up > 0, top_y, bottom_y) - side_y) * up**4,
        (top + bottom) / 2 + (top - bottom) / 2 * radius * up,
    )
    keys = np.concatenate([first[:, None], np.stack(rings, axis=-1)], axis=1)
    return CubicSpline(np.linspace(0, lining.DEEP, keys.shape[1]), keys, 1, "natural")(np.arange(lining.DEEP + 1))


def _hang_uvula(vertices: Array) -> None:
    base = vertices[lining.UVULA[:, 0]]
    middle = base[:-1].mean(axis=0)
    round_it = unit(base - middle - np.outer((base - middle) @ HANGING, HANGING))
    radius, drop = UVULA_MM.T[..., None]
    vertices[lining.UVULA[:, 1:]] = middle + radius * round_it[:, None] + drop * HANGING


def _faired(vertices: Array) -> Array:
    """Round the creases where the throat leaves the cheeks and the floor, and where the uvula leaves the palate."""
    give = np.zeros((len(vertices), 1))
    give[lining.THROAT[:, :3]] = give[lining.CHEEKS[[1, -2], 1:-1]] = give[lining.UVULA[:, :2]] = 0.5
    give[lining.UPPER_SEAM] = give[lining.LOWER_SEAM] = 0
    mean = averaging(lining.KEPT[lining.QUADS], len(vertices))
    for _ in range(3):
        vertices = vertices + give * (mean @ vertices - vertices)
    return vertices
