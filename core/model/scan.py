"""What a result keeps of a dental scan."""

from dataclasses import dataclass, replace

import numpy as np

from ..geometry.arrays import Array
from ..geometry.transforms import apply
from .numbers import Row

SURE = 0.5
"""The score from which a cusp is shown, and steers registration."""
NEVER_THINNED = 35_000
"""A file with fewer vertices has too few faces for its light copy to be any lighter."""


@dataclass(frozen=True, eq=False)
class Scan:
    """One scanned row. `scan_from_mouth` (4, 4) ends in the file's own frame and unit; all points are in the mouth's.

    `labels` has an FDI number for each of the file's own vertices, and 0 for gum. `vertices`, `triangles` and
    `vertex_labels` are the light copy that was worked on. `error_mm` is the mean distance from its crowns to the fitted
    teeth, and `worst_mm` the largest, where that was stored. `whole` has the vertices and triangles at the file's own
    resolution, which results of 0.3.0 and earlier lack.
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
    whole: tuple[Array, Array] | None = None

    @property
    def as_scanned(self) -> tuple[Array, Array] | None:
        """The `whole` mesh, or else the light copy if that lost nothing. An STL has three vertices to a facet."""
        count, kept = len(self.labels), (len(self.vertices), self.triangles.size)
        is_complete = count < NEVER_THINNED or np.isclose(kept, count, rtol=0.002).any()
        return self.whole or ((self.vertices, self.triangles) if is_complete else None)

    @property
    def scan_mm_from_mouth(self) -> Array:
        """The rigid motion to the file's own frame, in mm whatever its unit."""
        return np.diag([*[1 / np.cbrt(np.linalg.det(self.scan_from_mouth))] * 3, 1]) @ self.scan_from_mouth

    def moved(self, motion: Array) -> "Scan":
        """Return it after a rigid motion of its row within the mouth."""
        return replace(
            self,
            scan_from_mouth=self.scan_from_mouth @ np.linalg.inv(motion),
            vertices=apply(motion, self.vertices).astype(np.float32),
            cusps=apply(motion, self.cusps),
            whole=self.whole and (apply(motion, self.whole[0]).astype(np.float32), self.whole[1]),
        )

    @property
    def remarks(self) -> list[str]:
        found = np.unique(self.labels[self.labels > 0])
        lines = [f"{self.name}: the {self.row} row, {len(found)} teeth, with a mean error of {self.error_mm:.2f} mm"]
        if self.worst_mm is not None:
            lines[0] += f" and a worst of {self.worst_mm:.2f} mm"
        return lines
