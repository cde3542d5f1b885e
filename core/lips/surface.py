"""The lips and cheeks as rings of quads round the inner lip line, each vertex on its own ray from the camera.

It is built anew from a frame's `Lips` for whichever teeth and track there are, and so always lies in front of them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter, grey_dilation

from ..geometry.arrays import Array
from ..geometry.cameras import pixel_rays, project
from ..geometry.mesh import triangulate
from ..geometry.transforms import apply
from ..model.footage import Track
from ..model.jaw import moved_jaw
from ..model.lips import AROUND, RINGS, TURNS, Lips
from ..model.mouth import Mouth
from ..model.numbers import ROWS, row_of
from ..model.template import grid_quads
from ..render.caster import Caster
from .stage import CENTRE_MM, plate_from_stage

INDEX = np.arange((len(RINGS) + 1) * AROUND).reshape(-1, AROUND)
QUADS = grid_quads(np.c_[INDEX, INDEX[:, 0]].T)
"""Beyond the rim is one more ring, straight behind it, which keeps out light from the sides."""
SKIRT_MM = 70.0
_OPENING = grid_quads(np.array([INDEX[0, : AROUND // 2 + 1], INDEX[0, -np.arange(AROUND // 2 + 1)]]))
SHEET = triangulate(np.vstack([grid_quads(np.c_[INDEX, INDEX[:, 0]][:-1]), _OPENING]))
"""The triangles that face the camera, with the opening closed."""

LEAST_RIM_MM = np.array([[-46.0, -26.0], [46.0, 36.0]])
"""On the stage, with the jaw shut. The rim grows from this until it holds the lips and all teeth and gums."""
EDGE_MM, LIP_MM, ROLL_MM = 2.5, 10.0, 2.5
"""The skin stands this far before the incisors at a lip's edge and on its red, and rolls from one to the other."""
CURVE_MM = ([-35, 0, 30], [50, 62, 105])
"""By height: the skin falls back by the square of the distance from the midline, divided by this."""
CHIN_MM = ([6, 18, 32], [0, 4.0, 2.0])
"""By distance under the lower lip's edge: how far the skin falls back, into the fold and out over the chin."""
GAP_MM = 0.8
"""The least that it keeps before any tooth or gum."""
FARTHEST_MM = 55.0
"""Behind the incisors. A ray that passes beside the face ends here."""
CELL_MM = 1.5
"""Teeth and gums are kept clear of by one point in each such cell."""


@dataclass(frozen=True, eq=False)
class Arches:
    """Sparse points (n, 3) on the outside of each row, and the y of the foremost incisor."""

    upper: Array
    lower: Array
    front_mm: float

    @classmethod
    def of(cls, mouth: Mouth) -> "Arches":
        rows = []
        for row in ROWS:
            meshes = [tooth for fdi, tooth in mouth.teeth.items() if row_of(fdi) == row]
            meshes += [mouth.gums[row]] if row in mouth.gums else []
            rows.append(_outermost(np.vstack([np.zeros((0, 3)), *(mesh.vertices for mesh in meshes)])))
        fronts = [np.percentile(tooth.vertices[:, 1], 5) for tooth in mouth.teeth.values()]
        return cls(rows[0], rows[1], float(min([CENTRE_MM[1], *fronts])))

    def seen(self, track: Track, frame: int) -> Array:
        """All of the points, in the camera's frame."""
        moment = track.moments[frame]
        return apply(moment.upper, np.vstack([self.upper, apply(moved_jaw(moment.jaw), self.lower)]))


@dataclass(frozen=True, eq=False)
class Sheet:
    """Per vertex (RINGS, AROUND): its `place` on the stage, its distance there from the lip line, its ray with a z of
    1, and the camera z of a `usual` face. `teeth` are the arches' points in the camera's frame."""

    place: Array
    from_line_mm: Array
    rays: Array
    usual: Array
    teeth: Array


def surfaces(track: Track, mouth: Mouth) -> Iterator[tuple[int, Array]]:
    """Each frame that has lips, and the vertices (n, 3) of QUADS there, in mm in the camera's frame."""
    arches = Arches.of(mouth)
    for frame, lips in track.lips.items():
        yield frame, surface(track, frame, lips, arches)


def surface(track: Track, frame: int, lips: Lips, arches: Arches) -> Array:
    sheet = sheet_of(track, frame, apply(np.linalg.inv(plate_from_stage(track, frame)), lips.line), arches)
    depth = _before(sheet.teeth, sheet.rays, sheet.usual + lips.relief_mm)
    skirt = sheet.rays[-1] * (depth[-1].min() + SKIRT_MM).clip(min=depth[-1] + 1)[:, None]
    return np.vstack([(sheet.rays * depth[..., None]).reshape(-1, 3), skirt])


def sheet_of(track: Track, frame: int, line: Array, arches: Arches) -> Sheet:
    """`line` is on the stage."""
    stage, teeth = plate_from_stage(track, frame), arches.seen(track, frame)
    held = np.vstack([line, apply(np.linalg.inv(stage), project(track.K, track.distortion, teeth[::4]))])
    place = line + RINGS[:, None, None] * (_rim(held, line) - line)
    rays = pixel_rays(track.K, track.distortion, apply(stage, place))
    rays /= rays[..., 2:]
    from_line_mm = np.linalg.norm(place - line, axis=2)
    return Sheet(place, from_line_mm, rays, _usual(track, frame, rays, from_line_mm, arches.front_mm), teeth)


def thickness_mm(from_line_mm: Array) -> Array:
    return LIP_MM - (LIP_MM - EDGE_MM) * np.exp(-from_line_mm / ROLL_MM)


def _rim(held: Array, line: Array) -> Array:
    """A rounded square about the points to be `held`, well clear of the line."""
    least = LEAST_RIM_MM + [[0, 0], [0, np.ptp(line[:, 1]) * 0.8]]
    low = np.min([least[0], held.min(axis=0) - 5, line.min(axis=0) - 12], axis=0)
    high = np.max([least[1], held.max(axis=0) + 5, line.max(axis=0) + 12], axis=0)
    middle, half, circle = (low + high) / 2, (high - low) / 2, np.c_[np.cos(TURNS), -np.sin(TURNS)]
    half *= max(1.06 * np.square(np.square((held - middle) / half)).sum(axis=1).max() ** 0.25, 1)
    return middle + half * circle / np.linalg.norm(circle, 4, axis=1, keepdims=True)


def _usual(track: Track, frame: int, rays: Array, from_line_mm: Array, front_mm: float) -> Array:
    """The depth at which each ray meets a face that is a parabola at every height, or else comes nearest to it."""
    moment = track.moments[frame]
    upper_from_camera, middle = np.linalg.inv(moment.upper), apply(moment.upper, CENTRE_MM)[2]
    (x, y, z), (dx, dy, dz) = (
        np.moveaxis(each, -1, 0) for each in (apply(upper_from_camera, rays * middle), rays @ moment.upper[:3, :3])
    )
    lower = np.clip(-1.5 * np.sin(TURNS), 0, 1)
    retreat_mm = apply(moved_jaw(moment.jaw), CENTRE_MM)[1] - CENTRE_MM[1]
    skin = front_mm - thickness_mm(from_line_mm) + lower * (retreat_mm + np.interp(from_line_mm, *CHIN_MM))
    beyond = np.zeros_like(x)
    for _ in range(2):
        curve = np.interp(z + beyond * dz, *CURVE_MM)
        a, b, c = dx**2 / curve + 1e-9, dy - 2 * x * dx / curve, y - skin - x**2 / curve
        beyond = np.clip((b - np.sqrt(np.maximum(b**2 + 4 * a * c, 0))) / (2 * a), -FARTHEST_MM, FARTHEST_MM)
    return middle + beyond


def _before(teeth: Array, rays: Array, depth: Array) -> Array:
    """The depth, less wherever a tooth would come through, and smoothly so round there."""
    hits = Caster((rays * depth[..., None]).reshape(-1, 3), SHEET).cast(np.zeros(3), teeth / teeth[:, 2:])
    through = hits.found & (hits.distance > teeth[:, 2] - GAP_MM)
    if not through.any():
        return depth
    push = np.zeros(depth.size)
    np.maximum.at(push, SHEET[hits.triangle[through]], (hits.distance - teeth[:, 2] + GAP_MM)[through, None])
    push = push.reshape(depth.shape)
    spread = grey_dilation(np.pad(push, ((0, 0), (1, 1)), "wrap"), (3, 3))[:, 1:-1]
    return depth - np.maximum(push, gaussian_filter(spread, 1, mode=("nearest", "wrap")))


def _outermost(points: Array) -> Array:
    """Of the points in each cell of height and bearing from the middle of the arch, the farthest out."""
    x, y = points[:, 0], 12 - points[:, 1]
    cells = np.c_[30 * np.arctan2(x, y), points[:, 2]] // CELL_MM @ [1000, 1]
    order = np.argsort(-np.hypot(x, y))
    return points[order[np.unique(cells[order], return_index=True)[1]]]
