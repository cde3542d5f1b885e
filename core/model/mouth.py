"""A mouth, and a view of it.

The mouth's frame is in mm: +X is the person's left, -Y forward and +Z up. Its origin is on the midline of the
biting plane, level with the premolars.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..geometry.arrays import Array
from ..geometry.mesh import Mesh
from .numbers import Row


@dataclass(frozen=True, eq=False)
class Mouth:
    """Teeth by FDI number and gums by row, with the bite closed. Any tooth may be absent."""

    teeth: dict[int, Mesh]
    gums: dict[Row, Mesh]

    @property
    def tooth_vertices(self) -> dict[int, Array]:
        return {fdi: tooth.vertices for fdi, tooth in self.teeth.items()}


@dataclass(frozen=True, eq=False)
class Camera:
    """OpenCV's `K` and `distortion` in the upright photo's pixels, and each row's 4x4 pose in OpenCV's frame."""

    K: Array
    distortion: Array
    camera_from_row: dict[Row, Array]


@dataclass(frozen=True, eq=False)
class View:
    """What became of one photo, of `size` (width, height). A rejected view has a `reason` and no camera."""

    name: str
    source: str
    size: tuple[int, int]
    camera: Camera | None = None
    reason: str | None = None
    confidence: float = 0.0

    @property
    def status(self) -> Literal["fitted", "rejected"]:
        return "rejected" if self.camera is None else "fitted"

    @property
    def mirrored(self) -> bool:
        """Taken through a mirror or saved flipped, so that the camera's poses include a reflection."""
        return self.camera is not None and bool(np.linalg.det(self.camera.camera_from_row["upper"]) < 0)
