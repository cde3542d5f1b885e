"""What a camera sees of a mouth."""

import numpy as np

from ..detect.matte import GUM, OPEN
from ..geometry.arrays import Array
from ..model.mouth import Camera, Mouth
from ..model.numbers import row_of
from .caster import Caster, camera_rays, joined


class MouthCaster:
    """Both rows of a mouth, built once and then seen through any number of cameras."""

    def __init__(self, mouth: Mouth) -> None:
        self._rows = {}
        for row in {*map(row_of, mouth.teeth), *mouth.gums}:
            parts = {fdi: tooth for fdi, tooth in mouth.teeth.items() if row_of(fdi) == row}
            if row in mouth.gums:
                parts[GUM] = mouth.gums[row]
            vertices, triangles, owner = joined([(mesh.vertices, mesh.triangles) for mesh in parts.values()])
            self._rows[row] = Caster(vertices, triangles), np.array(list(parts), np.uint8)[owner]

    def see(self, camera: Camera, pixels: Array) -> tuple[Array, Array]:
        """Per pixel (..., 2): the nearest thing's label (an FDI number, GUM or OPEN) and its distance in mm."""
        labels = np.full(pixels.shape[:-1], OPEN, np.uint8)
        distance = np.full(labels.shape, np.inf, np.float32)
        for row, (caster, label_of) in sorted(self._rows.items()):
            hits = caster.cast(*camera_rays(camera, row, pixels))
            labels = np.where(hits.distance < distance, label_of[hits.triangle], labels)
            distance = np.minimum(distance, hits.distance)
        return labels, distance
