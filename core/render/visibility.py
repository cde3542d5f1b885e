"""What a camera sees of a mouth."""

from collections.abc import Collection

import cv2
import numpy as np

from ..detect.matte import GUM, OPEN, Matte
from ..geometry.arrays import Array
from ..geometry.cameras import Camera
from ..model.mouth import Mouth
from ..model.numbers import ARCH, ROWS, Row, row_of
from .caster import Caster, camera_rays, join_surfaces


def rows_shown(matte: Matte | None) -> list[Row]:
    """Return the rows that have a tooth in a matte. Any other row's pose is a guess, and may even block the lens."""
    if matte is None:
        return list(ROWS)
    return [row for row in ROWS if cv2.inRange(matte.labels, min(ARCH[row]), max(ARCH[row])).any()]


class MouthCaster:
    """Both rows of a mouth, built once and then seen through any number of cameras."""

    def __init__(self, mouth: Mouth) -> None:
        self._rows = {}
        for row in {*map(row_of, mouth.teeth), *mouth.gums}:
            parts = {fdi: tooth for fdi, tooth in mouth.teeth.items() if row_of(fdi) == row}
            if row in mouth.gums:
                parts[GUM] = mouth.gums[row]
            vertices, triangles, owner = join_surfaces([(mesh.vertices, mesh.triangles) for mesh in parts.values()])
            self._rows[row] = Caster(vertices, triangles), np.array(list(parts), np.uint8)[owner]

    def see(self, camera: Camera, pixels: Array, rows: Collection[Row] = ROWS) -> tuple[Array, Array]:
        """Return the nearest label (an FDI number, GUM or OPEN) at each pixel (..., 2), and its distance in mm."""
        labels = np.full(pixels.shape[:-1], OPEN, np.uint8)
        distance = np.full(labels.shape, np.inf, np.float32)
        for row, (caster, label_of) in sorted(self._rows.items()):
            if row not in rows:
                continue
            hits = caster.cast(*camera_rays(camera, row, pixels))
            labels = np.where(hits.distance < distance, label_of[hits.triangle], labels)
            distance = np.minimum(distance, hits.distance)
        return labels, distance
