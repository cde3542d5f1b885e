"""Gums for a set of teeth: the template, laid along their arch, follows their gum lines by Laplacian editing."""

from functools import cache

import numpy as np
from scipy import sparse
from scipy.interpolate import CubicSpline
from scipy.ndimage import maximum_filter1d
from scipy.sparse.linalg import splu
from scipy.spatial import cKDTree

from ..geometry.arrays import Array, dot, unit
from ..geometry.laplacian import averaging, harmonic
from ..geometry.mesh import vertex_normals
from ..model import gum_template as gum
from ..model import template
from ..model.mouth import Mouth, gum_mesh, tooth_mesh
from ..model.numbers import ROWS, WHOLE_ARCH, Row
from ..model.prior import load_prior
from . import pad
from .collar import place_collars, root_axis
from .ridge import along_arch, swept_ridge, with_frenum

LID_CLEARANCE_MM = 1.2
"""The gum's lid is this far over the tips of the nearest roots, which leaves room for the wall to round off."""
COVER_MM = 0.75
"""A root has at least this much bone and gum over it. Where the wall must rise for that, it shows as an eminence."""

SOCKET_DEPTH_MM = 2.5
"""This looks like a socket if the artist hides its tooth, and stays above the fork of any root."""
RESORPTION_MM = 1.3
"""A ridge sinks this far once its tooth is gone."""

RING_STIFFNESS = {(0, 1): 0.7, (2,): 0.2}
"""For each set of axes, this is the stiffness of edges round the wall against that of edges up it.

Grooves between teeth fade within 3 mm of the margin. The scallop takes 7 mm, or the rings would fold over it.
"""
ANCHORING = 0.05
"""Short of the fornix, which is held fast, the wall is drawn this strongly to its place at rest."""

FILL_SLOPE = 0.6
"""The wall fills out by at most this much for each mm from a margin, which so stays thin."""

FAIRING_ROUNDS = 8
"""This removes creases up to about three quads wide, and leaves the eminences."""

FLIP = np.array([1.0, 1.0, -1.0])


def with_gums(teeth: dict[int, Array]) -> Mouth:
    """Return the mouth that has these teeth, given as the template's vertices by FDI number. Any may be absent."""
    return Mouth(
        {fdi: tooth_mesh(fdi, vertices) for fdi, vertices in teeth.items()},
        {row: gum_mesh(row, gum_vertices(row, teeth)) for row in ROWS},
    )


def gum_vertices(row: Row, teeth: dict[int, Array]) -> Array:
    whole_row = _as_upper(row, teeth)
    wisdom_teeth = {socket: tooth for socket, tooth in whole_row.items() if socket in pad.ENDS}
    sockets = {socket: tooth for socket, tooth in whole_row.items() if socket not in pad.ENDS}
    quads = gum.GUMS[row].quads if row == "upper" else gum.GUMS[row].quads[:, ::-1]
    handles, targets = place_collars(sockets)
    rest = pad.drawn_out(row, swept_ridge(row, *_arch_curves(row, sockets, handles, targets)), wisdom_teeth)
    margins, margins_mm = pad.place_margins(wisdom_teeth)
    handles, targets = np.r_[handles, margins], np.r_[targets, margins_mm]
    vertices = _filled_out(_edited(rest, quads, handles, targets), rest, list(sockets))
    vertices = _faired(vertices, quads, list(sockets), margins)
    if sockets:
        vertices = _with_sockets(_draped(vertices, quads, whole_row, margins), quads, sockets)
    vertices = with_frenum(row, vertices)
    return vertices if row == "upper" else vertices * FLIP


def _as_upper(row: Row, teeth: dict[int, Array]) -> dict[int, Array]:
    """Return a row's teeth by socket. The lower row is mirrored in the biting plane, so that one method serves both."""
    present = {socket: teeth[fdi] for socket, fdi in enumerate(WHOLE_ARCH[row], -1) if fdi in teeth}
    return present if row == "upper" else {s: tooth[template.MIRRORED] * FLIP for s, tooth in present.items()}


def _landmarks(sockets: dict[int, Array], handles: Array, targets: Array) -> Array:
    """Return the middles of each collar's outer and inner sides and the root's tip (socket, 3, 3), or NaN."""
    crest = np.full((gum.WALL.max() + 1, 3), np.nan)
    crest[handles] = targets
    tips = np.full((gum.SOCKET_COUNT, 1, 3), np.nan)
    for socket, tooth in sockets.items():
        tips[socket] = *tooth[template.APEX].mean(axis=(0, 1))[:2], tooth[:, 2].max()
    return np.hstack([crest[gum.CELLS[:, gum.ALONG // 2, :: gum.ACROSS]], tips])


def _filled(curves: Array) -> Array:
    """Interpolate over NaNs along the first axis, or put zero where there is nothing to interpolate from."""

    def fill(values: Array) -> Array:
        known = np.flatnonzero(~np.isnan(values))
        return np.interp(np.arange(len(values)), known, values[known]) if len(known) else np.zeros(len(values))

    return np.apply_along_axis(fill, 0, curves)


@cache
def _mean_landmarks(row: Row) -> Array:
    prior = load_prior()
    sockets = _as_upper(row, prior.instance(prior.mean()))
    return _landmarks(sockets, *place_collars(sockets))


def _arch_curves(row: Row, sockets: dict[int, Array], handles: Array, targets: Array) -> tuple[Array, Array, Array]:
    """Return the curves to sweep the ridge along. Where teeth are missing, the mean arch bends to meet the rest."""
    mean = _mean_landmarks(row)
    own = _landmarks(sockets, handles, targets)
    landmarks = mean + _filled(own - mean)
    landmarks[:, :2, 2] += RESORPTION_MM * np.isnan(own[:, :2, 2])
    middles = gum.PITCH * np.arange(gum.SOCKET_COUNT) + gum.ALONG // 2
    curves = CubicSpline(middles, landmarks, bc_type="natural")(np.arange(gum.LENGTH + 1))
    outer, inner, tips = (along_arch(curves[:, k]) for k in range(3))
    # Smoothing draws a curve in where the arch bends, and this puts it back.
    outer, inner = outer + along_arch(curves[:, 0] - outer), inner + along_arch(curves[:, 1] - inner)
    middle = (outer + inner) / 2
    tips[:, :2] = middle[:, :2] + along_arch(along_arch(tips - middle))[:, :2]
    tips[:, 2] = along_arch(maximum_filter1d(curves[:, 2, 2], 2 * gum.PITCH - 1)[:, None])[:, 0] + LID_CLEARANCE_MM
    return outer, inner, tips


def _edited(rest: Array, quads: Array, handles: Array, targets: Array) -> Array:
    """Return the surface whose Laplacian is nearest to that of `rest`, with its `handles` at their `targets`."""
    ring = np.full(len(rest), gum.WALL_RINGS + 1)
    ring[: gum.WALL[1, 0]], ring[gum.WALL] = 0, np.arange(gum.WALL_RINGS + 1)[:, None]
    start, end = quads.ravel(), np.roll(quads, 1, axis=1).ravel()
    round_wall = (ring[start] == ring[end]) & (ring[start] > 0)
    # On the tongue's side the rings shrink, and ripples must die out as they do.
    tightening = np.where(np.isin(start, gum.WALL[:, gum.INNER]), 1 + ring[start] ** 2 / 2, 1)
    anchoring = ANCHORING * (ring / gum.FORNIX) ** 2 + np.where(ring >= gum.FORNIX, 1, 0)
    free = np.setdiff1d(np.arange(len(rest)), handles)
    move = np.zeros_like(rest)
    move[handles] = targets - rest[handles]
    for axes, stiffness in RING_STIFFNESS.items():
        edges = sparse.csr_array((np.where(round_wall, stiffness * tightening, 1.0), (start, end)))
        system = (sparse.diags_array(edges.sum(axis=1) + anchoring) - edges).tocsr()[free]
        move[free[:, None], axes] = splu(system[:, free].tocsc(), "MMD_AT_PLUS_A").solve(-(system @ move[:, axes]))
    return rest + move


def _filled_out(vertices: Array, rest: Array, sockets: list[int]) -> Array:
    """Press the wall out to the ridge where the collars have drawn it in, as real gum has no groove between teeth."""
    sheet, wall = rest[gum.WALL[: gum.FORNIX]], gum.WALL[: gum.FORNIX, np.r_[gum.OUTER, gum.INNER]].ravel()
    normals = unit(np.cross(np.gradient(sheet, axis=0), np.gradient(sheet, axis=1))).reshape(-1, 3)
    sheet = sheet.reshape(-1, 3)
    nearest = cKDTree(sheet).query(vertices[wall])[1]
    sunk = dot(sheet[nearest] - vertices[wall], normals[nearest])
    from_margin = cKDTree(vertices[gum.COLLARS[sockets, gum.MARGIN].ravel()]).query(vertices[wall])[0]
    filled = vertices.copy()
    filled[wall] += np.clip(sunk, 0, FILL_SLOPE * np.maximum(from_margin - 0.4, 0))[:, None] * normals[nearest]
    return filled


def _faired(vertices: Array, quads: Array, sockets: list[int], margins: Array) -> Array:
    """Smooth away the creases at the collars and corners, without loss of volume (Taubin's method)."""
    mean = averaging(quads, len(vertices))
    give = np.ones((len(vertices), 1))
    give[gum.COLLARS[sockets, gum.ROLL]] = 0.1
    give[gum.COLLARS[sockets, gum.MARGIN :]] = give[margins] = 0
    give[gum.PAPILLAE[[socket for socket in sockets if socket + 1 in sockets], 2:-2]] = 0
    give[gum.WALL[gum.FORNIX, gum.OUTER[4:-4]]] = give[gum.WALL[-1, gum.OUTER]] = give[gum.WALL.max() + 1 :] = 0
    for step in (0.6, -0.55) * FAIRING_ROUNDS:
        vertices = vertices + step * give * (mean @ vertices - vertices)
    return vertices


def _draped(vertices: Array, quads: Array, teeth: dict[int, Array], margins: Array) -> Array:
    """Lift the wall, as a sheet would be lifted, wherever a root comes too near to it or through it."""
    rings = template.RINGS[template.GUM_RING + 1 :, ::2]
    roots = np.array([tooth[rings] for tooth in teeth.values()])
    roots = np.concatenate([roots, (roots[:, 1:] + roots[:, :-1]) / 2], axis=1).reshape(-1, 3)
    sockets = [socket for socket in teeth if socket not in pad.ENDS]
    floors = np.r_[gum.FLOORS[sockets].ravel(), margins]
    loose = np.ones(len(vertices))
    loose[gum.COLLARS[sockets, gum.ROLL :]] = loose[floors] = 0
    outside = np.setdiff1d(np.arange(len(vertices)), np.r_[floors, gum.COLLARS[sockets, gum.MARGIN :].ravel()])
    mean = averaging(quads, len(vertices))
    slack = loose * (mean @ (mean @ (mean @ loose))) ** 4
    for _ in range(3):
        normals = vertex_normals(vertices, quads)
        for _ in range(4):
            normals = mean @ normals
        nearest = outside[cKDTree(vertices[outside]).query(roots)[1]]
        need = np.zeros(len(vertices))
        np.maximum.at(need, nearest, dot(roots - vertices[nearest], normals[nearest]) + COVER_MM * slack[nearest])
        lift = need
        for _ in range(25):
            lift = loose * np.maximum(need, 0.98 * (mean @ lift))
        for _ in range(6):
            lift = loose * (lift + mean @ lift) / 2
        vertices = vertices + lift[:, None] * normals
    return vertices


def _with_sockets(vertices: Array, quads: Array, sockets: dict[int, Array]) -> Array:
    """Sink each socket's floor inside its tooth."""
    floors = gum.FLOORS[list(sockets)]
    vertices = harmonic(quads[gum.GUMS["upper"].floors], vertices, floors.ravel())
    bowl = np.outer(*(np.sin(np.linspace(0, np.pi, side + 1)[1:-1]) for side in (gum.ALONG, gum.ACROSS)))
    axes = np.array([root_axis(tooth) for tooth in sockets.values()])
    vertices[floors] += SOCKET_DEPTH_MM * bowl[..., None] * axes[:, None, None]
    return vertices
