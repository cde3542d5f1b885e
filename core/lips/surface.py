"""The lips and cheeks as rings of quads round the inner lip line, each vertex on its own ray from the camera.

It is built anew from a frame's `Lips` for whichever teeth and track there are, and so always lies in front of them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter, grey_dilation

from ..geometry.arrays import Array
from ..geometry.mesh import triangulate
from ..geometry.transforms import apply
from ..model.footage import Track
from ..model.jaw import moved_jaw
from ..model.lips import AROUND, RINGS, TURNS, Lips
from ..model.mouth import Mouth
from ..model.numbers import ROWS, row_of
from ..model.template import grid_quads
from ..render.caster import Caster
from .face_plane import CENTRE_MM, plate_from_face

INDEX = np.arange((len(RINGS) + 1) * AROUND).reshape(-1, AROUND)
QUADS = grid_quads(np.c_[INDEX, INDEX[:, 0]].T)
"""Beyond the rim is one more ring, straight behind it, which keeps out light from the sides."""
SKIRT_MM = 70.0
_OPENING = grid_quads(np.array([INDEX[0, : AROUND // 2 + 1], INDEX[0, -np.arange(AROUND // 2 + 1)]]))
FRONT_TRIANGLES = triangulate(np.vstack([grid_quads(np.c_[INDEX, INDEX[:, 0]][:-1]), _OPENING]))
"""These are the triangles that face the camera, with the opening closed."""

LEAST_RIM_MM = np.array([[-46.0, -26.0], [46.0, 36.0]])
"""The rim grows from this box in the face plane until it holds the lips and all teeth and gums."""
EDGE_MM, LIP_MM, ROLL_MM = 2.5, 10.0, 2.5
"""The skin is this far in front of the incisors at a lip's edge and on its red, and rolls between the two."""
CURVE_MM = ([-35, 0, 30], [50, 62, 105])
"""At each height, the skin falls back by the square of the distance from the midline, divided by this."""
CHIN_MM = ([6, 18, 32], [0, 4.0, 2.0])
"""At each distance under the lower lip's edge, the skin falls back this far, into the fold and over the chin."""
GAP_MM = 0.8
"""The skin stays at least this far in front of any tooth or gum."""
FARTHEST_MM = 55.0
"""A ray that passes beside the face ends this far behind the incisors."""
CELL_MM = 1.5
"""One point in each cell of this size stands for the teeth and gums."""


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
        """Return all of the points, in the camera's frame."""
        moment = track.moments[frame]
        return apply(moment.upper, np.vstack([self.upper, apply(moved_jaw(moment.jaw), self.lower)]))


@dataclass(frozen=True, eq=False)
class LipGrid:
    """The surface's vertices (RINGS, AROUND), before the relief is added. `teeth` are in the camera's frame.

    Each has a `place` in the face plane, a distance from the lip line, a ray with a z of 1, and the mean face's depth.
    """

    place: Array
    from_line_mm: Array
    rays: Array
    usual: Array
    teeth: Array


def surfaces(track: Track, mouth: Mouth) -> Iterator[tuple[int, Array]]:
    """Yield each frame that has lips, and the vertices (n, 3) of QUADS there, in mm in the camera's frame."""
    arches = Arches.of(mouth)
    for frame, lips in track.lips.items():
        yield frame, surface(track, frame, lips, arches)


def surface(track: Track, frame: int, lips: Lips, arches: Arches) -> Array:
    grid = grid_of(track, frame, apply(np.linalg.inv(plate_from_face(track, frame)), lips.line), arches)
    depth = _in_front_of(grid.teeth, grid.rays, grid.usual + lips.relief_mm)
    skirt = grid.rays[-1] * (depth[-1].min() + SKIRT_MM).clip(min=depth[-1] + 1)[:, None]
    return np.vstack([(grid.rays * depth[..., None]).reshape(-1, 3), skirt])


def grid_of(track: Track, frame: int, line: Array, arches: Arches) -> LipGrid:
    """Return the grid around a lip `line` that is given in the face plane."""
    to_plate, teeth = plate_from_face(track, frame), arches.seen(track, frame)
    held = np.vstack([line, apply(np.linalg.inv(to_plate), track.camera.project(teeth[::4]))])
    place = line + RINGS[:, None, None] * (_rim(held, line) - line)
    rays = track.camera.rays(apply(to_plate, place))
    rays /= rays[..., 2:]
    from_line_mm = np.linalg.norm(place - line, axis=2)
    return LipGrid(
        place, from_line_mm, rays, _mean_face_depth(track, frame, rays, from_line_mm, arches.front_mm), teeth
    )


def thickness_mm(from_line_mm: Array) -> Array:
    return LIP_MM - (LIP_MM - EDGE_MM) * np.exp(-from_line_mm / ROLL_MM)


def _rim(held: Array, line: Array) -> Array:
    """Return a rounded square around the points to be `held`, well clear of the line."""
    least = LEAST_RIM_MM + [[0, 0], [0, np.ptp(line[:, 1]) * 0.8]]
    low = np.min([least[0], held.min(axis=0) - 5, line.min(axis=0) - 12], axis=0)
    high = np.max([least[1], held.max(axis=0) + 5, line.max(axis=0) + 12], axis=0)
    middle, half, circle = (low + high) / 2, (high - low) / 2, np.c_[np.cos(TURNS), -np.sin(TURNS)]
    half *= max(1.06 * np.square(np.square((held - middle) / half)).sum(axis=1).max() ** 0.25, 1)
    return middle + half * circle / np.linalg.norm(circle, 4, axis=1, keepdims=True)


def _mean_face_depth(track: Track, frame: int, rays: Array, from_line_mm: Array, front_mm: float) -> Array:
    """Return the depth at which each ray meets, or comes nearest to, a face that is a parabola at every height."""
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


def _in_front_of(teeth: Array, rays: Array, depth: Array) -> Array:
    """Return the depth, brought smoothly forward wherever a tooth would come through."""
    hits = Caster((rays * depth[..., None]).reshape(-1, 3), FRONT_TRIANGLES).cast(np.zeros(3), teeth / teeth[:, 2:])
    through = hits.found & (hits.distance > teeth[:, 2] - GAP_MM)
    if not through.any():
        return depth
    push = np.zeros(depth.size)
    np.maximum.at(push, FRONT_TRIANGLES[hits.triangle[through]], (hits.distance - teeth[:, 2] + GAP_MM)[through, None])
    push = push.reshape(depth.shape)
    spread = grey_dilation(np.pad(push, ((0, 0), (1, 1)), "wrap"), (3, 3))[:, 1:-1]
    return depth - np.maximum(push, gaussian_filter(spread, 1, mode=("nearest", "wrap")))


def _outermost(points: Array) -> Array:
    """Return the outermost point in each cell of height and of bearing from the middle of the arch."""
    x, y = points[:, 0], 12 - points[:, 1]
    cells = np.c_[30 * np.arctan2(x, y), points[:, 2]] // CELL_MM @ [1000, 1]
    order = np.argsort(-np.hypot(x, y))
    return points[order[np.unique(cells[order], return_index=True)[1]]]
