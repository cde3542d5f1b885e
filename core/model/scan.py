"""What a result keeps of a dental scan, and the files that hold it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from ..geometry.arrays import Array
from ..geometry.transforms import apply
from .numbers import ROWS, Row

STATE = "state/scans.npz"
SURE = 0.5
"""The score from which a cusp is shown, and steers registration."""
ARRAYS = ("labels", "vertices", "triangles", "vertex_labels", "cusps", "cusp_scores", "cusp_teeth")


@dataclass(frozen=True, eq=False)
class Scan:
    """One scanned row. `scan_from_mouth` (4, 4) ends in the file's own frame and unit; all points are in the mouth's.

    `labels` has an FDI number for each of the file's own vertices, and 0 for gum. `vertices`, `triangles` and
    `vertex_labels` are the light copy that was worked on. `error_mm` is from its crowns to the fitted teeth.
    """

    row: Row
    name: str
    scan_from_mouth: Array
    error_mm: float
    labels: Array
    vertices: Array
    triangles: Array
    vertex_labels: Array
    cusps: Array
    cusp_scores: Array
    cusp_teeth: Array

    @property
    def remarks(self) -> list[str]:
        found = np.unique(self.labels[self.labels > 0])
        wise = ", ".join(map(str, found[found % 10 == 8]))
        summary = f"{self.name}: the {self.row} row, {len(found)} teeth, fitted to within {self.error_mm:.2f} mm"
        return [summary, *[f"Wisdom teeth are labelled, but not built: {wise}"] * bool(wise)]

    def teeth3ds(self) -> dict[str, Any]:
        instances = np.searchsorted(np.union1d(0, self.labels), self.labels)
        return {
            "id_patient": self.name,
            "jaw": self.row,
            "labels": self.labels.tolist(),
            "instances": instances.tolist(),
        }

    def teethland(self) -> dict[str, Any]:
        points = zip(apply(self.scan_from_mouth, self.cusps), self.cusp_scores, self.cusp_teeth, strict=True)
        objects = [
            {
                "key": f"cusp-{i}",
                "class": "Cusp",
                "coord": point.tolist(),
                "score": round(float(score), 4),
                "fdi": int(fdi),
            }
            for i, (point, score, fdi) in enumerate(points)
        ]
        return {"version": "1.1", "description": "landmarks", "key": self.name, "objects": objects}


def write_scans(scans: Sequence[Scan], folder: Path) -> dict[str, Any]:
    """Write their own files, and return their part of the result's record. The first has the plain names."""
    if not scans:
        return {}
    for scan in scans:
        suffixes = [""] * (scan is scans[0]) + [f"-{scan.row}"] * (len(scans) > 1)
        for stem, content in (("labels", json.dumps(scan.teeth3ds())), ("landmarks", json.dumps(scan.teethland()))):
            for suffix in suffixes:
                (folder / f"{stem}{suffix}.json").write_text(content)
    arrays = {f"{scan.row}.{name}": getattr(scan, name) for scan in scans for name in ARRAYS}
    np.savez_compressed(stored := BytesIO(), **arrays)
    (folder / STATE).parent.mkdir(exist_ok=True)
    (folder / STATE).write_bytes(stored.getvalue())
    entries = [
        {"row": s.row, "name": s.name, "scan_from_mouth": s.scan_from_mouth.tolist(), "error_mm": round(s.error_mm, 4)}
        for s in scans
    ]
    return {"scan_from_mouth": entries[0]["scan_from_mouth"], "scans": entries}


def read_scans(record: dict[str, Any], folder: Path) -> tuple[Scan, ...]:
    if "scans" not in record:
        return ()
    with (folder / STATE).open("rb") as file, np.load(file) as stored:
        scans = tuple(
            Scan(
                ROWS[ROWS.index(entry["row"])],
                str(entry["name"]),
                np.asarray_chkfinite(entry["scan_from_mouth"], float).reshape(4, 4),
                float(entry["error_mm"]),
                *(stored[f"{entry['row']}.{name}"] for name in ARRAYS),
            )
            for entry in record["scans"]
        )
    if any(scan.triangles.min() < 0 or scan.triangles.max() >= len(scan.vertices) for scan in scans):
        raise ValueError("a triangle lacks a vertex")
    return scans
