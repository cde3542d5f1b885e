"""The difference between the mouth that a picture shows and the one that it is to show."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ..detect.matte import GUM
from ..geometry.arrays import Array, smoothstep
from ..geometry.mesh import Mesh
from ..model import template
from ..model.mouth import Mouth
from ..model.numbers import ROWS, Row, place_of, row_of
from ..surface.gums import gum_vertices
from ..surface.soft.meshes import has_templates, soft_meshes
from .look import Look
from .materials import Dentition, Material
from .shade import gain_of, shaded
from .surfaces import Surfaces, is_template

SAME_MM = 0.03
"""A point that has moved less than this has stayed."""
SAME_COLOUR, SAME_FINISH = (0.05, 0.1), (0.06, 0.12)
"""Saving a map changes its log colour, and its other values, by less than the first. The second counts in full."""
STOCK = (0.4, 0.6)
"""The same holds for the stock enamel of a restored tooth against the old teeth, whose colour it is to have."""
COMPARED_PX_PER_MM, CHANGED_SHARE = 4.0, 0.003
"""Materials are compared at this scale, and differ if they do on this share of a mesh."""
FANG_MM = 2.0
"""A front tooth that has grown, and ends this far beyond the edge of its row, passes in front of the other."""


class Change:
    """What becomes of each tooth, by FDI number.

    The `moved` are painted out and drawn again, and the `fresh` among those lose their stains and their outline. The
    `gone` are only painted out. The `recoloured`, which may include the GUM, keep their own pixels.
    """

    def __init__(self, before: Dentition, after: Dentition, look: Look | None = None) -> None:
        self.before, self.look = before, look or Look()
        kept, replaced = (self._set_to(action) for action in ("keep", "replace"))
        self.after = replace(after, mouth=self._mouth(after.mouth, kept))
        old, new = before.mouth.teeth, self.after.mouth.teeth
        wanted = new.keys() - kept
        self.gone = frozenset(old.keys() - new.keys())
        self.fresh = frozenset(
            fdi
            for fdi in wanted
            if fdi in replaced | after.restored
            or fdi not in old
            or not (is_template(new[fdi]) and is_template(old[fdi]))
        )
        differing = {fdi for fdi in wanted if self._differs(fdi, new[fdi])}
        metal = {fdi for fdi in differing - self.fresh if self._metal_differs(fdi, new[fdi])}
        self.shifted = frozenset(fdi for fdi in wanted - self.fresh if shifts_mm(old[fdi], new[fdi]).max() > SAME_MM)
        self.redrawn = self.fresh | metal
        self.moved = self.shifted | self.redrawn
        gums = {GUM} if any(self._differs(GUM, gum) for gum in after.mouth.gums.values()) else set()
        self.recoloured = frozenset(differing - self.redrawn | gums)
        self.in_front = frozenset(fdi for fdi in self.moved if self.look.in_front.get(fdi, self._is_fang(fdi)))

    @property
    def teeth(self) -> frozenset[int]:
        """The teeth that change in any way."""
        return (self.moved | self.gone | self.recoloured) - {GUM}

    @cached_property
    def shifted_gums(self) -> list[Row]:
        old, new = self.before.mouth.gums, self.after.mouth.gums
        alike = (row for row in ROWS if row in old and row in new and len(old[row].vertices) == len(new[row].vertices))
        return [row for row in alike if shifts_mm(old[row], new[row]).max() > SAME_MM]

    @property
    def gum_follows_teeth(self) -> bool:
        """Whether the gum moves only in rows where teeth do. It is then taken to move only near those."""
        return {*self.shifted_gums} <= {*map(row_of, self.moved | self.gone)}

    def __bool__(self) -> bool:
        return bool(self.moved or self.gone or self.recoloured or self.shifted_gums)

    @cached_property
    def front(self) -> Surfaces:
        """The teeth that are drawn again."""
        return Surfaces(Mouth({fdi: self.after.mouth.teeth[fdi] for fdi in sorted(self.moved)}, {}))

    @cached_property
    def behind(self) -> Surfaces:
        """All else."""
        mouth = self.after.mouth
        return Surfaces(Mouth({fdi: tooth for fdi, tooth in mouth.teeth.items() if fdi not in self.moved}, mouth.gums))

    @cached_property
    def inside(self) -> Surfaces:
        """The lining and the tongue, as if they were the upper and the lower gum."""
        soft = soft_meshes(self.before.mouth, ["saliva"])
        return Surfaces(Mouth({}, {"upper": soft["lining"], "lower": soft["tongue"]} if soft else {}))

    def shade(self, fdi: int) -> Array:
        """Return the log colour that a tooth gains by its shade. One that has no number follows most of the others."""
        shifts = {each: self.after.shades.get(each, 0) for each in self.after.mouth.teeth}
        shifts |= dict.fromkeys(self._set_to("keep"), 0)
        return gain_of(shifts[fdi]) if fdi in shifts else np.median([*map(gain_of, shifts.values() or [0])], axis=0)

    def materials(self, part: int, uv: Array, px_per_mm: float) -> tuple[Material, Material]:
        """Return the material before and after, at points (n, 2) of a tooth or the GUM. What is the same is equal.

        A change of shade is left out, as it is made to the picture's own colour.
        """
        new = self.after.material(part, uv, px_per_mm)
        if not self.after.maps_of(part):
            return new, new
        if not self.before.maps_of(part) and part not in self.after.maps:
            old = replace(new, metallic=0 * new.metallic)
        elif part in self.fresh or not self.before.maps_of(part):
            old = Material(*(usual + 0 * own for usual, own in zip(self._usual, vars(new).values(), strict=True)))
        else:
            old = self.before.material(part, uv, px_per_mm)
        if (gain := gain_of(self.after.shades.get(part, 0)) - gain_of(self.before.shades.get(part, 0))).any():
            old = replace(old, colour=shaded(old.colour, np.outer(1 - old.metallic, gain)))
        limits = [STOCK] * 4 if part in self.after.restored else [SAME_COLOUR, *[SAME_FINISH] * 3]
        return old, Material(*map(_unless_same, vars(old).values(), vars(new).values(), limits))

    @cached_property
    def _usual(self) -> list[Array]:
        """The median of each value of the old teeth's materials."""
        teeth = self.before.mouth.teeth
        own = (self.before.material(fdi, _sample_points(tooth), COMPARED_PX_PER_MM) for fdi, tooth in teeth.items())
        return [np.median(np.concatenate(each), axis=0) for each in zip(*(vars(m).values() for m in own), strict=True)]

    def _set_to(self, action: str) -> set[int]:
        return {fdi for fdi, own in self.look.actions.items() if own == action}

    def _mouth(self, after: Mouth, kept: set[int]) -> Mouth:
        """Return the mouth with the artist's choices. A row whose teeth are all kept keeps its gum too."""
        before, removed = self.before.mouth, self._set_to("remove")
        teeth = {fdi: tooth for fdi, tooth in after.teeth.items() if fdi not in kept | removed}
        teeth |= {fdi: before.teeth[fdi] for fdi in kept & before.teeth.keys()}
        mouth = Mouth(teeth, dict(after.gums))
        for row in before.gums.keys() & after.gums.keys():
            if kept >= {fdi for fdi in before.teeth.keys() | after.teeth.keys() if row_of(fdi) == row}:
                mouth.gums[row] = before.gums[row]
            elif self.look.healed and row in map(row_of, before.teeth.keys() - teeth.keys()) and has_templates(mouth):
                mouth.gums[row] = replace(after.gums[row], vertices=gum_vertices(row, mouth.tooth_vertices))
        return mouth

    def _differs(self, part: int, mesh: Mesh) -> bool:
        if self.after.wetness.get(part, 1) != 1 or gain_of(self.after.shades.get(part, 0)).any():
            return True
        old, new = self.materials(part, _sample_points(mesh), COMPARED_PX_PER_MM)
        apart = np.column_stack([a != b for a, b in zip(vars(old).values(), vars(new).values(), strict=True)])
        return bool(apart.any(axis=1).mean() > CHANGED_SHARE)

    def _metal_differs(self, fdi: int, tooth: Mesh) -> bool:
        old, new = self.materials(fdi, _sample_points(tooth), COMPARED_PX_PER_MM)
        return bool(np.abs(new.metallic - old.metallic).mean() > 0.5)

    def _is_fang(self, fdi: int) -> bool:
        row, old, new = row_of(fdi), self.before.mouth.teeth, self.after.mouth.teeth
        front = [tooth for other, tooth in new.items() if row_of(other) == row and place_of(other) <= 4]
        back_mm = max((tooth.vertices[:, 1].max() for tooth in front), default=0)

        def tip_mm(tooth: Mesh) -> float:
            """Only its front counts, as a mesh that runs round the arch rises with the back teeth."""
            heights = tooth.vertices[tooth.vertices[:, 1] <= back_mm, 2] * (1 if row == "lower" else -1)
            return float(heights.max(initial=-np.inf))

        edge = list(map(tip_mm, front))
        has_grown = fdi not in old or tip_mm(new[fdi]) > tip_mm(old[fdi]) + FANG_MM / 2
        is_front = place_of(fdi) not in range(5, 9)
        return bool(edge and is_front and has_grown and tip_mm(new[fdi]) > np.median(edge) + FANG_MM)


def shifts_mm(old: Mesh, new: Mesh) -> Array:
    """Return how far each vertex has moved."""
    return np.linalg.norm(new.vertices - old.vertices, axis=1)


def _sample_points(mesh: Mesh) -> Array:
    """Return the texture coordinates of the middle of each quad that can show."""
    return mesh.uv.mean(axis=1)[template.IS_CROWN[template.QUADS].all(axis=1) if is_template(mesh) else ...]


def _unless_same(old: Array, new: Array, limits: tuple[float, float]) -> Array:
    size = np.abs(new - old) if old.ndim == 1 else np.abs(new - old).max(axis=1, keepdims=True)
    return old + (new - old) * smoothstep(size, *limits)
