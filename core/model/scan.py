"""What a result keeps of a dental scan."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array
from .numbers import Row

SURE = 0.5
"""The score from which a cusp is shown, and steers registration."""


@dataclass(frozen=True, eq=False)
class Scan:
    """One scanned row. `scan_from_mouth` (4, 4) ends in the file's own frame and unit; all points are in the mouth's.

    `labels` has an FDI number for each of the file's own vertices, and 0 for gum. `vertices`, `triangles` and
    `vertex_labels` are the light copy that was worked on. `error_mm` is the mean distance from its crowns to the fitted
    teeth, and `worst_mm` the largest, where that was stored.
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
    worst_mm: float | None = None

    @property
    def remarks(self) -> list[str]:
        found = np.unique(self.labels[self.labels > 0])
        lines = [f"{self.name}: the {self.row} row, {len(found)} teeth, with a mean error of {self.error_mm:.2f} mm"]
        if self.worst_mm is not None:
            lines[0] += f" and a worst of {self.worst_mm:.2f} mm"
        return lines
