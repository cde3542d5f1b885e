"""Measure additive mock-ups against the files that they were made from: `python -m benchmarks.mock_ups OUT [COUNT]`."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import trimesh

from cuspid import api
from cuspid.model.numbers import ROWS
from cuspid.result.scan_previews import write_mock_ups

from .measures import DATA, half_of_scans
from .solids import outside_mm

VENEERS = api.Treatment("veneers", "13-23", additive=True)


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
