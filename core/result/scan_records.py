"""Store scans in a result folder: for Cuspid itself, and in the formats of Teeth3DS and 3DTeethLand."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..geometry.arrays import Array
from ..geometry.transforms import apply
from ..model.numbers import Row
from ..model.scan import Scan
from ..storage.archives import finite, read_arrays, require, write_arrays
from .schema import ScanEntry

ARRAYS = ("labels", "vertices", "triangles", "vertex_labels", "cusps", "cusp_scores", "cusp_teeth")
MESH = ("vertices", "triangles")


def write_scans(scans: Sequence[Scan], path: Path, whole_path: Path) -> None:
    write_arrays(path, {f"{scan.row}.{name}": getattr(scan, name) for scan in scans for name in ARRAYS})
    if whole := {f"{s.row}.{name}": array for s in scans if s.whole for name, array in zip(MESH, s.whole, strict=True)}:
        write_arrays(whole_path, whole, compressed=False)


def read_scans(entries: Sequence[ScanEntry], path: Path, whole_path: Path) -> tuple[Scan, ...]:
    with read_arrays(path) as stored:
        fields: list[dict[str, Any]] = [
            dict(each) | {name: stored[f"{each.row}.{name}"] for name in ARRAYS} for each in entries
        ]
        scans = tuple(Scan(**each) for each in fields)
        for scan in scans:
            require(len(_mesh(stored, scan.row)[0]) == len(scan.vertex_labels), "vertices have labels")
            require(scan.cusps.shape == (len(scan.cusp_scores), 3) == (len(scan.cusp_teeth), 3), "cusps have scores")
    if not whole_path.exists():
        return scans
    with read_arrays(whole_path) as stored:
        return tuple(replace(scan, whole=_mesh(stored, scan.row)) for scan in scans)


def _mesh(stored: Mapping[str, Array], row: Row) -> tuple[Array, Array]:
    vertices, triangles = (stored[f"{row}.{name}"] for name in MESH)
    count = len(finite(vertices, len(vertices), 3))
    require(triangles.dtype.kind in "iu" and triangles.shape[1:] == (3,), "faces are triangles")
    require(0 <= triangles.min() < triangles.max() < count, "triangles name vertices")
    return vertices, triangles


def write_labels_and_landmarks(scans: Sequence[Scan], folder: Path) -> None:
    """The first scan's files have the plain names. With two scans, each also has files named for its row."""
    for scan in scans:
        suffixes = [f"-{scan.row}"] if len(scans) > 1 else []
        if scan is scans[0]:
            suffixes.append("")
        for stem, content in (("labels", json.dumps(_teeth3ds(scan))), ("landmarks", json.dumps(_teethland(scan)))):
            for suffix in suffixes:
                (folder / f"{stem}{suffix}.json").write_text(content)


def _teeth3ds(scan: Scan) -> dict[str, Any]:
    instances = np.searchsorted(np.union1d(0, scan.labels), scan.labels)
    return {"id_patient": scan.name, "jaw": scan.row, "labels": scan.labels.tolist(), "instances": instances.tolist()}


def _teethland(scan: Scan) -> dict[str, Any]:
    points = zip(apply(scan.scan_from_mouth, scan.cusps), scan.cusp_scores, scan.cusp_teeth, strict=True)
    objects = [
        {"key": f"cusp-{i}", "class": "Cusp", "coord": point.tolist(), "score": round(float(score), 4), "fdi": int(fdi)}
        for i, (point, score, fdi) in enumerate(points)
    ]
    return {"version": "1.1", "description": "landmarks", "key": scan.name, "objects": objects}
