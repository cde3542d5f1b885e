"""Compare a result with a scan, by the scoring tool's surface error and by what that cannot see."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial import cKDTree

from cuspid.geometry.arrays import Array, dot
from cuspid.geometry.mesh import triangulate, vertex_normals
from cuspid.geometry.transforms import apply, rigid
from cuspid.model import template
from cuspid.model.numbers import ROWS, TEETH, place_of, row_of

from .people import Person, Scan

DATA = Path(os.environ["CUSPID_DATA"])
sys.path.append(str(DATA.parent / "tools"))

import score  # type: ignore[import-not-found]  # noqa: E402

Teeth = Mapping[int, Array]


def half_of_scans(tuning: bool) -> list[Path]:
    folders = sorted((DATA / "scans").iterdir())
    return folders[: len(folders) // 2] if tuning else folders[len(folders) // 2 :]


def crown_points(person: Person) -> dict[int, Array]:
    meshes = ((trimesh.Trimesh(scan.vertices, scan.triangles, process=False), scan.labels) for scan in person.values())
    return {fdi: points for mesh in meshes for fdi, points in score.crown_points(*mesh).items()}


def surface_errors(teeth: Teeth, reference: Teeth) -> dict[int, float]:
    """Return the error of each tooth that both have. Teeth that were wrongly left out are counted separately."""
    meshes = {fdi: trimesh.Trimesh(points, triangulate(template.QUADS), process=False) for fdi, points in teeth.items()}
    return score.surface_error(meshes, {fdi: points for fdi, points in reference.items() if fdi in teeth})


def surface_figures(errors: Mapping[int, float]) -> dict[str, float]:
    front = [error for fdi, error in errors.items() if place_of(fdi) <= 3]
    return {"surface mm": float(np.mean(list(errors.values()))), "front mm": float(np.mean(front))}


def other_figures(teeth: Teeth, person: Person, reference: Teeth) -> dict[str, float]:
    """Return the errors of the front teeth's gum line, the size and the bite, and the counts of absent teeth."""
    shared = {row: [fdi for fdi in reference if row_of(fdi) == row and fdi in teeth] for row in ROWS}
    poses = {row: fit_from_scan({fdi: teeth[fdi] for fdi in shared[row]}, reference) for row in ROWS}
    lower_front = np.vstack([reference[fdi] for fdi in shared["lower"] if place_of(fdi) <= 3])
    gum_gaps = [
        _gum_gap(teeth[fdi], person[row].moved(poses[row]), fdi)
        for row in ROWS
        for fdi in shared[row]
        if place_of(fdi) <= 3
    ]
    bite = np.linalg.norm(apply(poses["upper"], lower_front) - apply(poses["lower"], lower_front), axis=1)
    absent = set(TEETH) - set(reference)
    return {
        "gum line mm": float(np.mean(gum_gaps)),
        "size %": 100 * abs(np.cbrt(np.linalg.det(poses["upper"])) - 1),
        "bite mm": float(bite.mean()),
        "absent": len(absent),
        "absent found": len(absent - set(teeth)),
        "wrongly left out": len(set(reference) - set(teeth)),
    }


def _gum_gap(tooth: Array, scan: Scan, fdi: int) -> float:
    """Return the mean distance from the outer half of the fitted gum line to the scan's."""
    labels = scan.labels[scan.triangles]
    edge = scan.triangles[(labels == fdi).any(axis=1) & (labels == 0).any(axis=1)]
    outer = tooth[template.GUM_LINE[np.arange(-9, 10)]]
    return float(cKDTree(scan.vertices[edge].mean(axis=1)).query(outer)[0].mean())


def fit_from_scan(teeth: Teeth, reference: Teeth) -> Array:
    """Return the similarity that lays one row's scan on its fitted teeth, by point-to-plane ICP."""
    points = np.array([reference[fdi][::4] for fdi in teeth])
    crowns = np.array([vertices[template.IS_CROWN] for vertices in teeth.values()])
    normals = np.vstack([vertex_normals(vertices, template.QUADS)[template.IS_CROWN] for vertices in teeth.values()])
    matrix = trimesh.registration.procrustes(points.mean(axis=1), crowns.mean(axis=1), reflection=False)[0]
    tree = cKDTree(np.vstack(crowns))
    for _ in range(12):
        moved = apply(matrix, np.vstack(points))
        nearest = tree.query(moved)[1]
        target, normal = tree.data[nearest], normals[nearest]
        jacobian = np.c_[np.cross(moved, normal), normal, dot(target, normal)]
        step = np.linalg.lstsq(jacobian, dot(target - moved, normal), rcond=None)[0]
        matrix = rigid(step[:3], step[3:6]) @ np.diag([*np.exp(step[[6, 6, 6]]), 1]) @ matrix
    return matrix
