"""A mouth as the named meshes that are passed on."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.arrays import Array
from ..geometry.mesh import Mesh
from ..geometry.surface import Surface
from ..model.mouth import Mouth
from ..model.numbers import Row, name_of, row_of
from ..model.soft import part_of, title_of
from . import FIRST_TILE, TILES


@dataclass(frozen=True, eq=False)
class Part:
    """A `mesh` on an `atlas`. Teeth and gums have a `row`, which moves as one, and only a tooth has an `fdi` number."""

    name: str
    mesh: Mesh
    atlas: str
    row: Row | None = None
    fdi: int = 0

    @cached_property
    def surface(self) -> Surface:
        return Surface.of(self.mesh)


def tile_corner(atlas: str) -> Array:
    """Return what UDIMs add to an atlas's UVs. A map that repeats, as all do by default, shows no change."""
    return np.array([TILES.get(atlas, FIRST_TILE) - FIRST_TILE, 0])


def parts_of(mouth: Mouth) -> list[Part]:
    teeth = [Part(f"Tooth {n} {name_of(n)}", mesh, "teeth", row_of(n), n) for n, mesh in mouth.teeth.items()]
    return teeth + [Part(f"Gum {row}", mesh, "gums", row) for row, mesh in mouth.gums.items()]


def parts_of_braces(braces: Mapping[Row, Mesh]) -> list[Part]:
    return [Part(f"Braces {row}", mesh, "steel", row) for row, mesh in braces.items()]


def parts_of_soft(soft: Mapping[str, Mesh]) -> list[Part]:
    return [Part(title_of(name), mesh, part_of(name)) for name, mesh in soft.items()]
