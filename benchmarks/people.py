"""Real people's scanned rows, put into the mouth's frame and into a bite."""

import json
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import trimesh
from scipy.optimize import linprog

from cuspid.geometry.arrays import Array
from cuspid.geometry.laplacian import averaging
from cuspid.geometry.transforms import apply, rigid
from cuspid.model.numbers import ARCH, ROWS, Row
from cuspid.model.prior import INDEX, load_prior
from cuspid.render.caster import Caster


@dataclass(frozen=True, eq=False)
class Scan:
    """One row with its gum: an FDI number per vertex, 0 for gum, and the soft `shares` of each, gum first."""

    vertices: Array
    triangles: Array
    labels: Array
    shares: Array

    def moved(self, matrix: Array) -> "Scan":
        return replace(self, vertices=apply(matrix, self.vertices))


Person = dict[Row, Scan]


def load_person(folder: Path) -> Person:
    upper, lower = (_in_mouth_frame(folder, row) for row in ROWS)
    return {"upper": upper, "lower": lower.moved(_bite(upper, lower))}


def _in_mouth_frame(folder: Path, row: Row) -> Scan:
    mesh = trimesh.load_mesh(folder / f"{row}.ply", process=False)
    labels = np.array(json.loads((folder / f"{row}.json").read_text())["labels"])
    teeth = [fdi for fdi in ARCH[row] if (labels == fdi).sum() > 10]
    centres = np.array([mesh.vertices[labels == fdi].mean(axis=0) for fdi in teeth])
    means = load_prior().centres[[INDEX[fdi] for fdi in teeth]]
    matrix = trimesh.registration.procrustes(centres, means, reflection=False, scale=False)[0]
    return _refined(np.array(mesh.vertices), np.array(mesh.faces), labels).moved(matrix)


def _refined(vertices: Array, triangles: Array, labels: Array) -> Scan:
    """Subdivide and smooth a scan, as its 0.7 mm triangles would show in a close-up and fray the gum line."""
    numbers = np.unique(labels)
    values, triangles = trimesh.remesh.subdivide(np.c_[vertices, labels[:, None] == numbers], triangles)
    mean = averaging(triangles, len(values))
    vertices, shares = values[:, :3], values[:, 3:]
    for _ in range(4):
        for step in (0.5, -0.53):
            vertices = vertices + step * (mean @ vertices - vertices)
        shares = mean @ shares
    return Scan(vertices, triangles, numbers[shares.argmax(axis=1)], shares)


def _bite(upper: Scan, lower: Scan) -> Array:
    """Slide the lower row about, raise and tilt it until it touches, and keep the place where it rises the most."""
    roof = Caster(upper.vertices, upper.triangles)
    crowns = lower.vertices[(lower.labels > 0) & (lower.labels % 10 < 8)][::4]
    best, pose = np.inf, np.eye(4)
    for x, y in product((-1, 0, 1), range(-3, 4)):
        points = crowns + [x, y, 0]
        gaps = roof.cast(points - [0, 0, 15], np.array([0, 0, 1.0])).distance - 15
        near = gaps < 5
        lift = np.c_[np.ones(near.sum()), points[near, 1], -points[near, 0]]
        rise = linprog([-1, -5, 0], A_ub=lift, b_ub=gaps[near] + 0.2, bounds=[(-9, 9), (-0.06, 0.06), (-0.03, 0.03)])
        if (cost := rise.fun + 0.05 * (2 * x * x + y * y)) < best:
            best, pose = cost, rigid(np.r_[rise.x[1:], 0], np.array([x, y, rise.x[0]]))
    return pose
