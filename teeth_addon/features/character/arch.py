"""Finding a character's dental arch by its shape: a horseshoe on the midline of a larger surface that covers it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from ....core.bridge.scene import Array, Caster, unit
from .surface import Surface, linked

MIN_TRIANGLES, MIN_TEETH = 6, 4
"""A row is one piece of at least this many triangles, or a chain of at least this many pieces."""
NEIGHBOURS, LIKE_SIZE = 1.6, 2.0
"""Pieces form a chain if they are within this many times the sum of their radii, and alike in size by this factor."""
MIN_HORSESHOE = 0.45
"""The least share of the variance in depth that a parabola explains. Rows reach 0.7 to 0.95, tongues and eyes 0.2."""
DEPTHS = (0.2, 1.6)
"""The least and the most that an arch is deep, in its widths."""
MIN_COVER, FACE_SIZE = 0.6, 1.25
"""At least this share of an arch lies behind a piece whose radius is at least this many times its own."""
OFF_MIDLINE = 0.2
"""An arch is within this many of its widths of the face's midline, which eyelids are not."""
SNAP_LEFT, SNAP_BACK = np.cos(np.radians(6)), np.cos(np.radians(30))
"""An arch's axes give way to the character's own that are this near."""
BOX = np.array([[-0.8, -0.2, -0.9], [0.8, 2.2, 0.9]])
"""All that is in a mouth lies between these corners, in widths of the arch from its front."""
ELLIPSE = np.array([0.5, 0.62])
"""The outside of an arch's front is half an ellipse with these radii, in its widths."""


@dataclass(frozen=True, eq=False)
class Arch:
    """Its `axes` as columns (left, back, up), the middle of its `front`, and its `width`, all in the world.

    `units` numbers each triangle's loose part, and `seed` masks the triangles that it was found by.
    """

    axes: Array
    front: Array
    width: float
    units: Array
    seed: Array

    def local(self, points: Array) -> Array:
        """Return points in the arch's axes, in its widths from its front."""
        return (points - self.front) @ self.axes / self.width

    def inside(self, surface: Surface) -> Array:
        """Return a mask of the triangles of the units that lie wholly in the mouth."""
        local = self.local(surface.corners)
        strays = ((local < BOX[0]) | (local > BOX[1])).any(axis=(1, 2))
        return (np.bincount(self.units, strays) == 0)[self.units]

    def on_rows(self, surface: Surface) -> Array:
        """Return a mask of the triangles in the mouth that lie along the front two thirds of the rows."""
        local = self.local(surface.centres)
        return self.inside(surface) & (radii_of(local) > 0.7) & (local[:, 1] < ELLIPSE[1])

    def flipped(self) -> "Arch":
        return replace(self, axes=self.axes * [-1, 1, -1])


def radii_of(local: Array) -> Array:
    """Return how far out points in an arch's frame are, from above: 0 on the midline and 1 outside the teeth."""
    return np.hypot(local[..., 0] / ELLIPSE[0], np.minimum(local[..., 1] / ELLIPSE[1] - 1, 0))


def find_arch(surface: Surface, named: Array, frames: list[Array]) -> Arch | None:
    """Return the likeliest arch, given a mask of the triangles that are said to be teeth, and the axes of the character
    and of the world. Teeth that are welded to the head are looked for last, by their materials and UV seams.
    """
    if not len(surface.triangles):
        return None
    middle = surface.points.mean(axis=0)
    caster = Caster(surface.points - middle, surface.triangles)
    centres, radii = surface.spheres(surface.pieces)
    for is_welded in (False, True):
        units = surface.patches(by_uv=True) if is_welded else surface.pieces
        found = []
        for group in _groups(surface, units):
            shape, axes, front, width = _horseshoe(surface, group, frames)
            is_named = named[group].mean() > 0.5
            if shape < MIN_HORSESHOE * (0.5 if is_named else 1):
                continue
            arch = Arch(axes, front, width, units, np.isin(np.arange(len(units)), group))
            size = np.sqrt(
                np.average(np.square(surface.centres[group] - front).sum(axis=1), weights=surface.areas[group])
            )
            is_face = (radii > FACE_SIZE * size * 0.7) & (np.abs(arch.local(centres)[:, 0]) < OFF_MIDLINE)
            cover = _cover(surface, arch, caster, middle, is_face[surface.pieces] & ~arch.seed)
            if is_named or cover > MIN_COVER:
                found.append((shape * cover + is_named, arch))
        if found:
            return _upright(surface, max(found, key=lambda each: each[0])[1], frames)
    return None


def _groups(surface: Surface, units: Array) -> Iterator[Array]:
    """Yield the triangles of each unit, and of each chain of like units."""
    centres, radii = surface.spheres(units)
    distances, others = KDTree(centres).query(centres, [*range(1, min(len(centres), 9) + 1)])
    own, theirs = radii[:, None], radii[others]
    near = (distances < NEIGHBOURS * (own + theirs)) & (np.maximum(own, theirs) < LIKE_SIZE * np.minimum(own, theirs))
    chains = linked(len(centres), np.nonzero(near)[0], others[near])
    for labels, wanted in ((units, np.ones(len(centres), bool)), (chains[units], np.bincount(chains) >= MIN_TEETH)):
        members = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
        for group, is_wanted in zip(members, wanted, strict=True):
            if is_wanted and len(group) >= MIN_TRIANGLES and surface.areas[group].any():
                yield group


def _horseshoe(surface: Surface, group: Array, frames: list[Array]) -> tuple[float, Array, Array, float]:
    """Return how well a parabola fits these triangles, and its axes, front and width. Up may come out as down.

    A mirror-symmetric shape has its left along one of its principal axes, so those three are tried.
    """
    weights = surface.areas[group] / surface.areas[group].sum()
    centre = weights @ surface.centres[group]
    points, corners = surface.centres[group] - centre, surface.corners[group].reshape(-1, 3) - centre
    best = 0.0, np.eye(3), centre, 0.0
    for principal in np.linalg.eigh(points.T * weights @ points)[1].T:
        left = _snapped(principal, frames, SNAP_LEFT)
        squares = (points @ left) ** 2
        squares -= weights @ squares
        back = weights * squares @ points
        back -= left * (back @ left)
        if not (length := np.linalg.norm(back)):
            continue
        back /= length
        share = length**2 / max((weights @ squares**2) * (weights @ (points @ back) ** 2), 1e-300)
        width, depth = np.ptp(corners @ left), np.ptp(corners @ back)
        if share > best[0] and DEPTHS[0] * width < depth < DEPTHS[1] * width:
            square = [frame for frame in frames if np.abs(left @ frame).max() > SNAP_LEFT]
            up = _snapped(np.cross(left, back), square, SNAP_BACK)
            back = unit(np.cross(up, left))
            front = centre + back * (corners @ back).min()
            best = float(share), np.c_[left, back, np.cross(left, back)], front, float(width)
    return best


def _snapped(direction: Array, frames: list[Array], cosine: float) -> Array:
    for axis in (axis for frame in frames for axis in frame.T):
        if abs(axis @ direction) > cosine:
            return axis * np.sign(axis @ direction)
    return direction


def _cover(surface: Surface, arch: Arch, caster: Caster, middle: Array, is_face: Array) -> float:
    """Return the share of the arch from which a ray straight out meets the face within one width."""
    origins = surface.centres[arch.seed][:: arch.seed.sum() // 100 + 1]
    outward = unit((arch.local(origins) - [0, ELLIPSE[1], 0]) * [1, 1, 0]) @ arch.axes.T * arch.width
    reached, covered = np.zeros(len(origins)), np.zeros(len(origins), bool)
    for _ in range(12):
        hits = caster.cast(origins - middle + outward * np.minimum(reached, 1)[:, None], outward)
        reached += hits.distance + 1e-3
        covered |= (reached < 1) & is_face[hits.triangle]
    return float(covered.mean())


def _upright(surface: Surface, arch: Arch, frames: list[Array]) -> Arch:
    """Turn the arch so that more of the face is above it than below. One that does not tell stands as it is built."""
    local = arch.local(surface.centres)
    face = (np.linalg.norm(local, axis=1) < 2.5) & (local[:, 1] < 0.5) & (np.abs(local[:, 0]) < 1)
    height = np.average(local[face, 2], weights=surface.areas[face])
    built = arch.axes[:, 2] @ (0.25 * frames[-1][:, 2] + 0.05 * frames[0][:, 2] + 0.02 * frames[0][:, 1])
    return arch if height + built > 0 else arch.flipped()
