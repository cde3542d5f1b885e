"""A mouth as the named meshes that are passed on."""

from dataclasses import dataclass
from functools import cached_property

from ..geometry.mesh import Mesh
from ..geometry.surface import Surface
from ..model.mouth import Mouth
from ..model.numbers import Row, name_of, row_of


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


def parts_of(mouth: Mouth) -> list[Part]:
    teeth = [Part(f"Tooth {n} {name_of(n)}", mesh, "teeth", row_of(n), n) for n, mesh in mouth.teeth.items()]
    return teeth + [Part(f"Gum {row}", mesh, "gums", row) for row, mesh in mouth.gums.items()]
