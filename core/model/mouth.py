"""A mouth, and a view of it.

The mouth's frame is in mm: +X is the person's left, -Y forward and +Z up. Its origin is on the midline of the
biting plane, level with the premolars.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Array
from ..geometry.cameras import Camera
from ..geometry.mesh import Mesh
from . import template
from .gum_template import GUMS
from .numbers import Row
from .uv import gum_uv, tooth_uv


@dataclass(frozen=True, eq=False)
class Mouth:
    """Teeth by FDI number and gums by row, with the bite closed. Any tooth may be absent."""

    teeth: dict[int, Mesh]
    gums: dict[Row, Mesh]

    @property
    def tooth_vertices(self) -> dict[int, Array]:
        return {fdi: tooth.vertices for fdi, tooth in self.teeth.items()}


@dataclass(frozen=True)
class Landmarks:
    """Pixels of the face round a mouth. The `midline` runs from between the eyes to under the nose, and the `lips`'
    inner edge clockwise from the corner on the picture's left. `others` counts the other faces that show teeth."""

    eyes: list[list[float]]
    midline: list[list[float]]
    chin: list[float]
    lips: list[list[float]]
    others: int = 0


@dataclass(frozen=True, eq=False)
class View:
    """What became of one photo, of `size` (width, height). A rejected view has a `reason` and no camera.

    `confidence` is the probability that its fit is right. A doubtful one has a `doubt`, which reads "cause; remedy".
    """

    name: str
    source: str
    size: tuple[int, int]
    camera: Camera | None = None
    reason: str | None = None
    confidence: float = 0.0
    doubt: str | None = None
    face: Landmarks | None = None

    @property
    def doubtful(self) -> bool:
        return self.doubt is not None

    @property
    def status(self) -> Literal["fitted", "rejected"]:
        return "rejected" if self.camera is None else "fitted"

    @property
    def mirrored(self) -> bool:
        """Whether it was taken through a mirror or saved flipped, so that its poses include a reflection."""
        return self.camera is not None and bool(np.linalg.det(self.camera.camera_from_row["upper"]) < 0)


def tooth_mesh(fdi: int, vertices: Array) -> Mesh:
    return Mesh(vertices, template.QUADS, tooth_uv(fdi))


def gum_mesh(row: Row, vertices: Array) -> Mesh:
    return Mesh(vertices, GUMS[row].quads, gum_uv(row))


def check_topology(mouth: Mouth) -> None:
    """Refuse meshes that lack the templates' topology, by which gum lines and biting edges are found."""
    wanted = [(f"tooth {fdi}", mesh, template.VERTEX_COUNT, template.QUADS) for fdi, mesh in mouth.teeth.items()]
    wanted += [(f"the {row} gum", mesh, GUMS[row].vertex_count, GUMS[row].quads) for row, mesh in mouth.gums.items()]
    for name, mesh, vertex_count, quads in wanted:
        if len(mesh.vertices) != vertex_count or mesh.uv.shape != (*quads.shape, 2):
            raise InputError(
                f"{name}: vertices or faces were added or removed", "keep its topology, and only move them"
            )
