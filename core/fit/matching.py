"""The E-step: pair each detected point with a point on its tooth's outline."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ..detect.matte import OPEN
from ..geometry.arrays import Array, dot, unit
from ..geometry.mesh import edges_of
from ..model import template
from ..model.numbers import partner, place_of
from .contours import Contours
from .pose import Pose
from .shape import IS_LOWER, SLOT, Shape

EDGES = edges_of(template.CROWN_QUADS)
COARSE = np.intersect1d(template.quads(2), template.CROWN_QUADS)

SECTORS = 20
INNER_MM = 0.7
"""A contour this far inside the outermost one in its sector is a cusp's or a fossa's, not the tooth's."""
NORMAL_MM = 1.6
"""The distance that counts as much as a radian between normals."""
LEVEL_MM = 0.5
"""Two teeth this close in depth share the edge between them."""
APART = 1e4
"""Keeps teeth apart in one search tree."""
MISNUMBERED_MM = (3.0, 3.0, 3.0, 2.5, 2.0, 1.5, 1.0)
"""By place: a point this far from its own tooth may be that of the one in front. Molars are often cut wrongly."""
ALONG_ARCH = np.cumsum(np.tile([APART, *MISNUMBERED_MM[:0:-1], *MISNUMBERED_MM], 2))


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
    """Per detected point: its place on the `outline`, and how far the model reaches past it.

    An edge that is not the tooth's `own`, but a lip's or a nearer tooth's, only has to be reached.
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
        """Along the normal, unless the matched point is farther along the outline than its neighbours are apart."""
        return self.active * np.maximum(np.abs(self.excess_mm), self.distance_mm - 0.6)

    @property
    def misfit_mm(self) -> float:
        """The mean miss, which a few wild points do not sway."""
        return float(np.minimum(self.miss_mm, 1.5).sum() / max(self.active.sum(), 0.3 * len(self.own)))


def outline_of(shape: Shape, pose: Pose, slots: Array) -> Outline:
    """Each crown's silhouette, closed by the near side of its gum line, as if no other tooth were there."""
    eyes = pose.eyes[IS_LOWER[slots].astype(int)]
    vertices, normals = shape.vertices[slots], shape.normals[slots]
    facing = dot(normals, eyes[:, None] - vertices)
    front = facing > 0

    tooth, edge = np.nonzero(front[:, EDGES[:, 0]] != front[:, EDGES[:, 1]])
    a, b = EDGES[edge].T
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
    slot, shown = SLOT[contours.tooth], SLOT[contours.teeth]
    outline = outline_of(shape, pose, np.intersect1d(np.r_[shown - 1, shown, shown + 1], SLOT[list(shape.present)]))
    model = np.c_[outline.pixels / pose.px_per_mm, NORMAL_MM * outline.normals, ALONG_ARCH[outline.slot]]
    found = np.c_[contours.points / pose.px_per_mm, NORMAL_MM * contours.normals, ALONG_ARCH[slot]]
    tree = cKDTree(model, balanced_tree=False)
    picks = tree.query(found)[1]
    for near, far in _hidden_partners(contours, shape):
        edge = np.flatnonzero((contours.tooth == near) & (contours.across == OPEN))
        rivals = tree.query(np.c_[found[edge, :4], np.full(len(edge), ALONG_ARCH[SLOT[far]])])[1]
        beyond = dot(outline.pixels[rivals] - outline.pixels[picks[edge]], contours.normals[edge]) > 0
        picks[edge[beyond]] = rivals[beyond]
    nearest = outline[picks]
    offset = (nearest.pixels - contours.points) / pose.px_per_mm
    own, same = ~contours.hidden, nearest.slot == slot
    shared = np.flatnonzero(SLOT[contours.across] >= 0)
    own[shared] &= same[shared] & _in_front(contours, shared, shape, pose)
    return Matches(nearest, dot(offset, nearest.normals) * (own | same), own, np.linalg.norm(offset, axis=1))


def _hidden_partners(contours: Contours, shape: Shape) -> list[tuple[int, int]]:
    """Central incisors seen in profile, each with its partner, which must not stand out beyond it."""
    quadrants = {fdi // 10 for fdi in contours.teeth}
    pairs = ((fdi, partner(fdi)) for fdi in contours.teeth if place_of(fdi) == 1)
    return [(near, far) for near, far in pairs if far in shape.present and far // 10 not in quadrants]


def _outermost(tooth: Array, points_mm: Array, normals: Array) -> Array:
    count = np.maximum(np.bincount(tooth), 1)
    arm = points_mm - np.stack([np.bincount(tooth, axis) / count for axis in points_mm.T], axis=1)[tooth]
    radius = np.linalg.norm(arm, axis=1)
    sector = tooth * SECTORS + (np.arctan2(*arm.T) * SECTORS / (2 * np.pi) % SECTORS).astype(int) % SECTORS
    farthest = np.zeros(sector.max() + 1)
    np.maximum.at(farthest, sector, radius)
    # Where an outline runs obliquely through its sector, its radius varies widely within it.
    slack = INNER_MM + 0.35 * np.abs(arm[:, 0] * normals[:, 1] - arm[:, 1] * normals[:, 0])
    return (radius > farthest[sector] - slack) & (dot(arm, normals) > 0)


def _in_front(contours: Contours, shared: Array, shape: Shape, pose: Pose) -> Array:
    """Per point on an edge between two teeth: its own tooth is the nearer there, and so the edge is its silhouette."""
    slots = np.unique(np.r_[SLOT[contours.teeth], SLOT[contours.across[shared]]])
    in_camera = pose.to_camera(shape.vertices[slots[:, None], COARSE], IS_LOWER[slots])
    turns = pose.camera_from_rows[IS_LOWER[slots].astype(int), :3, :3]
    tooth, vertex = np.nonzero(dot(shape.normals[slots[:, None], COARSE], in_camera @ turns) < 0)
    surface = in_camera[tooth, vertex]
    tree = cKDTree(np.c_[pose.pixels(surface) / pose.px_per_mm, APART * slots[tooth]], balanced_tree=False)
    points, inward = contours.points[shared] / pose.px_per_mm, -0.6 * contours.normals[shared]
    mine = tree.query(np.c_[points + inward, APART * SLOT[contours.tooth[shared]]], k=2)[1]
    theirs = tree.query(np.c_[points - inward, APART * SLOT[contours.across[shared]]], k=2)[1]
    return surface[mine, 2].mean(axis=1) < surface[theirs, 2].mean(axis=1) + LEVEL_MM
