"""A mouth part of the way through its treatments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..detect.matte import Matte
from ..geometry.arrays import Array
from ..geometry.mesh import Mesh
from ..media.photo import Photo
from ..model.design import Treatment
from ..model.mouth import Mouth, View
from ..model.numbers import Row
from ..model.prior import Prior
from ..model.shades import Shift
from ..surface.textures import Textures
from .measures import Tooth, teeth_in_row


@dataclass(frozen=True, eq=False)
class Person:
    """What is known of the person: the `mouth` before any treatment, which teeth were `seen`, and the fitted views.

    `references` are the other mouths that treatments name, by path. The `textures` are the mouth's own, and hold the
    `shades` by which it is already lighter than the photos show it.
    """

    mouth: Mouth
    prior: Prior
    seen: frozenset[int]
    views: Sequence[View]
    mattes: Mapping[str, Matte]
    photos: Mapping[str, Photo]
    references: Mapping[str, Mouth] = field(default_factory=dict)
    textures: Textures | None = None
    shades: Mapping[int, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Draft:
    """The `mouth` and its `textures` so far. `fresh` teeth have a new surface, without the old one's stains.

    `shades` say how far teeth have been made lighter, and `remarks` are for the user. `mended` teeth have a
    new outline. `covered` has the old vertices of teeth that may only be added to.
    """

    person: Person
    mouth: Mouth
    textures: Textures | None
    fresh: frozenset[int] = frozenset()
    shades: Mapping[int, Shift] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    mended: frozenset[int] = frozenset()
    covered: Mapping[int, Array] = field(default_factory=dict)
    braces: Mapping[Row, Mesh] = field(default_factory=dict)

    def row(self, row: Row) -> dict[int, Tooth]:
        return teeth_in_row(self.mouth, row)

    def teeth_of(self, treatment: Treatment) -> list[int]:
        """Return those of a treatment's teeth that the mouth has."""
        return [fdi for fdi in treatment.teeth if fdi in self.mouth.teeth]

    def with_teeth(self, teeth: Mapping[int, Array]) -> "Draft":
        """Return it with these teeth's vertices. The gums stay; `tissue.with_teeth` lays them anew."""
        meshes = {fdi: replace(self.mouth.teeth[fdi], vertices=vertices) for fdi, vertices in teeth.items()}
        return replace(self, mouth=Mouth(self.mouth.teeth | meshes, self.mouth.gums))

    def remarking(self, *lines: str) -> "Draft":
        return replace(self, remarks=(*self.remarks, *lines))
