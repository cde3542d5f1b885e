"""Measure additive mock-ups against the files that they were made from: `python -m benchmarks.mock_ups OUT [COUNT]`."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial import cKDTree

from cuspid import api
from cuspid.geometry.arrays import Array
from cuspid.model.numbers import ROWS
from cuspid.result.scan_previews import write_mock_ups
from cuspid.stl import solid_of

from .measures import DATA, half_of_scans

VENEERS = api.Treatment("veneers", "13-23", additive=True)
NEAREST_FACES = 24


def outside_mm(solid: trimesh.Trimesh, points: Array) -> Array:
    """Return how far each point lies outside a solid; below 0, inside."""
    vertices, faces = trimesh.remesh.subdivide_to_size(solid.vertices, solid.faces, 1.5)
    near = vertices[faces[cKDTree(vertices[faces].mean(axis=1)).query(points, NEAREST_FACES)[1]]].reshape(-1, 3, 3)
    repeated = points.repeat(NEAREST_FACES, axis=0)
    distances = np.linalg.norm(trimesh.triangles.closest_point(near, repeated) - repeated, axis=1)
    is_inside = np.array(solid_of(solid.vertices, solid.faces).winding_number(points), bool)
    return np.where(is_inside, -1, 1) * np.nanmin(distances.reshape(len(points), -1), axis=1)


def measure(person: Path, out: Path) -> None:
    """The teeth are told by the data set's labels, and not by Cuspid's."""
    result = api.design(api.scan([person / f"{row}.ply" for row in ROWS], texture_size=None), api.Design([VENEERS]))
    out.mkdir(parents=True, exist_ok=True)
    start = time.process_time()
    write_mock_ups(result, out)
    seconds = time.process_time() - start
    upper, lower = (trimesh.load_mesh(out / f"mock-up-{row}.stl") for row in ROWS)
    labels = np.array(json.loads((person / "upper.json").read_text())["labels"])
    mm = outside_mm(upper, trimesh.load_mesh(person / "upper.ply", process=False).vertices[labels > 0])
    others = np.abs(mm[~np.isin(labels[labels > 0], VENEERS.teeth)])
    sound = upper.is_volume and lower.is_volume, upper.body_count
    figures = mm.max(), 100 * np.mean(others < 0.01), others.max(), -mm.min(), seconds
    print(f"| {person.name} | {sound[0]} | {sound[1]} |", *(f"{each:.2f} |" for each in figures), flush=True)


def main() -> None:
    print("| Scan | Watertight | Pieces | Outside | Untreated, % unmoved | Their worst | Thickest | CPU s |")
    for person in [*half_of_scans(tuning=False)[: int(sys.argv[2]) if sys.argv[2:] else None], DATA / "mouth" / "scan"]:
        measure(person, Path(sys.argv[1], person.name))


if __name__ == "__main__":
    main()
