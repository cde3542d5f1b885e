"""Pair each detected point with a point on its tooth's outline."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ..detect.matte import OPEN
from ..geometry.arrays import Array, dot, unit
from ..model import template
from ..model.contact import CROWN_EDGES
from ..model.numbers import partner, place_of
from .contours import Contours
from .pose import Pose
from .shape import IS_LOWER, SLOT, Shape

COARSE = np.intersect1d(template.quads(2), template.CROWN_QUADS)

APART = 1e4
"""A distance that keeps different teeth apart in one search tree."""


@dataclass(frozen=True)
class MatchSettings:
    normal_mm: float = 1.6  # A radian between normals counts as this far, so that opposite edges do not match.
    misnumbered_mm: tuple[float, ...] = (3.0, 3.0, 3.0, 2.5, 2.0, 1.5, 1.0)  # By place: see `_along_arch`.
    hidden_partners: bool = True  # In a profile, the far central incisor must not stand out beyond the near one.
    sectors: int = 20  # A silhouette is split by angle into this many, to find its outermost part.
    inner_mm: float = 0.7  # A contour this far inside the outermost one in its sector is a cusp's or a fossa's.
    oblique_share: float = 0.35  # An outline that crosses its sector obliquely varies more within it.
    level_mm: float = 0.5  # Two teeth this close in depth share the edge between them.
    inward_mm: float = 0.6  # Their depths are compared this far to each side of the edge.
    slide_mm: float = 0.6  # A match may lie this far along the outline, since the model's points are that far apart.
    wild_mm: float = 1.5  # No one point adds more than this to a photo's misfit.
    least_active: float = 0.3  # The misfit is a mean over at least this share of the points, even if lips hide more.


SETTINGS = MatchSettings()


@dataclass(frozen=True, eq=False)
class Outline:
    """Points on projected crowns: the tooth's `slot`, the nearest `vertex`, and where they are and face."""

    slot: Array
    vertex: Array
    in_camera: Array
    pixels: Array
    normals: Array

    def __getitem__(self, index: Array) -> "Outline":
        return Outline(*(values[index] for values in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Matches:
    """For each detected point: its match on the `outline`, how far the model reaches past it, and their distance.

    An edge that is not the tooth's `own`, but a lip's or a nearer tooth's, only has to be reached. Such a match is
    `active` only while the tooth falls short of it.
    """

    outline: Outline
    excess_mm: Array
    own: Array
    distance_mm: Array

    @property
    def active(self) -> Array:
        return self.own | (self.excess_mm < 0)

    @property
    def miss_mm(self) -> Array:
        """Each active match's miss along the normal, or more if it lies far along the outline."""
        return np.where(self.active, np.maximum(np.abs(self.excess_mm), self.distance_mm - SETTINGS.slide_mm), 0)

    @property
    def misfit_mm(self) -> float:
        """The mean miss, which a few wild points do not sway."""
        count = max(self.active.sum(), SETTINGS.least_active * len(self.own))
        return float(np.minimum(self.miss_mm, SETTINGS.wild_mm).sum() / count)


def outline_of(shape: Shape, pose: Pose, slots: Array) -> Outline:
    """Return each crown's silhouette, closed by the near side of its gum line, as if no other tooth were there."""
    eyes = pose.eyes_of(IS_LOWER[slots])
    vertices, normals = shape.vertices[slots], shape.normals[slots]
    facing = dot(normals, eyes[:, None] - vertices)
    front = facing > 0

    tooth, edge = np.nonzero(front[:, CROWN_EDGES[:, 0]] != front[:, CROWN_EDGES[:, 1]])
    a, b = CROWN_EDGES[edge].T
    t = (facing[tooth, a] / (facing[tooth, a] - facing[tooth, b]))[:, None]
    points = vertices[tooth, a] * (1 - t) + vertices[tooth, b] * t
    outward = normals[tooth, a] * (1 - t) + normals[tooth, b] * t

    rim_tooth, column = np.nonzero(front[:, template.GUM_LINE])
    rim, before, after = (template.GUM_LINE.take(column + step, mode="wrap") for step in (0, -1, 1))
    rim_points = vertices[rim_tooth, rim]
    rim_outward = np.cross(vertices[rim_tooth, after] - vertices[rim_tooth, before], eyes[rim_tooth] - rim_points)

    tooth, vertex = np.r_[tooth, rim_tooth], np.r_[np.where(t[:, 0] < 0.5, a, b), rim]
    lower = IS_LOWER[slots[tooth]]
    points, outward = np.r_[points, rim_points], unit(np.r_[outward, rim_outward])
    in_camera = pose.to_camera(points, lower)
    # Each outward direction is square to its ray, so its first two coordinates are the outline's normal.
    picture_normals = unit((pose.to_camera(points + outward, lower) - in_camera)[:, :2])
    outline = Outline(slots[tooth], vertex, in_camera, pose.pixels(in_camera), picture_normals)
    return outline[_outermost(tooth, outline.pixels / pose.px_per_mm, picture_normals)]


def match(contours: Contours, shape: Shape, pose: Pose) -> Matches:
    """Find each point's nearest neighbour by position, normal and tooth number."""
    along_arch = _along_arch()
    slot, shown = SLOT[contours.tooth], SLOT[contours.teeth]
    outline = outline_of(shape, pose, np.intersect1d(np.r_[shown - 1, shown, shown + 1], SLOT[list(shape.present)]))
    model = np.c_[outline.pixels / pose.px_per_mm, SETTINGS.normal_mm * outline.normals, along_arch[outline.slot]]
    found = np.c_[contours.points / pose.px_per_mm, SETTINGS.normal_mm * contours.normals, along_arch[slot]]
    tree = cKDTree(model, balanced_tree=False)
    picks = tree.query(found)[1]
    for near, far in _hidden_partners(contours, shape) if SETTINGS.hidden_partners else ():
        edge = np.flatnonzero((contours.tooth == near) & (contours.across == OPEN))
        rivals = tree.query(np.c_[found[edge, :4], np.full(len(edge), along_arch[SLOT[far]])])[1]
        beyond = dot(outline.pixels[rivals] - outline.pixels[picks[edge]], contours.normals[edge]) > 0
        picks[edge[beyond]] = rivals[beyond]
    nearest = outline[picks]
    offset = (nearest.pixels - contours.points) / pose.px_per_mm
    own, same = ~contours.hidden, nearest.slot == slot
    shared = np.flatnonzero(SLOT[contours.across] >= 0)
    own[shared] &= same[shared] & _in_front(contours, shared, shape, pose)
    return Matches(nearest, np.where(own | same, dot(offset, nearest.normals), 0), own, np.linalg.norm(offset, axis=1))


def _along_arch() -> Array:
    """Return a coordinate for each tooth that adds to the distance of a match with another tooth than the detected one.

    The steps between neighbours are small at the back, where the detector often cuts teeth wrongly.
    """
    return np.cumsum(np.tile([APART, *SETTINGS.misnumbered_mm[:0:-1], *SETTINGS.misnumbered_mm], 2))


def _hidden_partners(contours: Contours, shape: Shape) -> list[tuple[int, int]]:
    """Return each central incisor that is seen in profile, with the partner that it hides."""
    quadrants = {fdi // 10 for fdi in contours.teeth}
    pairs = ((fdi, partner(fdi)) for fdi in contours.teeth if place_of(fdi) == 1)
    return [(near, far) for near, far in pairs if far in shape.present and far // 10 not in quadrants]


def _outermost(tooth: Array, points_mm: Array, normals: Array) -> Array:
    """Return whether each point is on its tooth's outer silhouette, and not on a contour within that."""
    sectors = SETTINGS.sectors
    count = np.maximum(np.bincount(tooth), 1)
    arm = points_mm - np.stack([np.bincount(tooth, axis) / count for axis in points_mm.T], axis=1)[tooth]
    radius = np.linalg.norm(arm, axis=1)
    sector = tooth * sectors + (np.arctan2(*arm.T) * sectors / (2 * np.pi) % sectors).astype(int) % sectors
    farthest = np.zeros(sector.max() + 1)
    np.maximum.at(farthest, sector, radius)
    slack = SETTINGS.inner_mm + SETTINGS.oblique_share * np.abs(arm[:, 0] * normals[:, 1] - arm[:, 1] * normals[:, 0])
    return (radius > farthest[sector] - slack) & (dot(arm, normals) > 0)


def _in_front(contours: Contours, shared: Array, shape: Shape, pose: Pose) -> Array:
    """Return, for points on edges between two teeth, whether their own tooth is the nearer and so owns the edge."""
    slots = np.unique(np.r_[SLOT[contours.teeth], SLOT[contours.across[shared]]])
    in_camera = pose.to_camera(shape.vertices[slots[:, None], COARSE], IS_LOWER[slots])
    rotations = pose.camera_from_rows[IS_LOWER[slots].astype(int), :3, :3]
    tooth, vertex = np.nonzero(dot(shape.normals[slots[:, None], COARSE], in_camera @ rotations) < 0)
    surface = in_camera[tooth, vertex]
    tree = cKDTree(np.c_[pose.pixels(surface) / pose.px_per_mm, APART * slots[tooth]], balanced_tree=False)
    points = contours.points[shared] / pose.px_per_mm
    inward = -SETTINGS.inward_mm * contours.normals[shared]
    mine = tree.query(np.c_[points + inward, APART * SLOT[contours.tooth[shared]]], k=2)[1]
    theirs = tree.query(np.c_[points - inward, APART * SLOT[contours.across[shared]]], k=2)[1]
    return surface[mine, 2].mean(axis=1) < surface[theirs, 2].mean(axis=1) + SETTINGS.level_mm
