"""A tooth's own frame, its size as a dentist measures it, and changes of that size."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ..geometry.arrays import Array, smoothstep, unit
from ..model import template
from ..model.mouth import Mouth
from ..model.numbers import ARCH, Row, template_of
from ..model.prior import INDEX, load_prior

OUTWARD, MESIAL, BITING = range(3)
CROWN = np.flatnonzero(template.IS_CROWN)
ZENITH = template.GUM_LINE[np.arange(-3, 4)]
"""The gum line at the middle of the face."""


class Size(NamedTuple):
    """A crown's greatest width, and its length from the top of its gum line to its edge."""

    width_mm: float
    length_mm: float


@dataclass(frozen=True, eq=False)
class Tooth:
    """`vertices` in the mouth's frame, and the `axes` (3, 3) that are outward, mesial and biting."""

    vertices: Array
    axes: Array

    @cached_property
    def centre(self) -> Array:
        return self.vertices[CROWN].mean(axis=0)

    @cached_property
    def local(self) -> Array:
        """The vertices along the axes, from the centre."""
        return (self.vertices - self.centre) @ self.axes.T

    @cached_property
    def edge(self) -> Array:
        """The middle of the biting edge, or the tip of the outer cusp."""
        reach = self.local[CROWN] @ [0.3, 0, 1]
        return np.average(self.vertices[CROWN], axis=0, weights=np.exp(4 * (reach - reach.max())))

    @property
    def zenith(self) -> Array:
        return self.vertices[ZENITH].mean(axis=0)

    @cached_property
    def size(self) -> Size:
        length = self.local[CROWN, BITING].max() - self.local[ZENITH, BITING].min()
        return Size(float(np.ptp(self.local[CROWN, MESIAL])), float(length))

    @property
    def rise(self) -> Array:
        """Each vertex's height, from 0 at the zenith to 1 at the edge."""
        return (self.local[:, BITING] - self.local[ZENITH, BITING].min()) / self.size.length_mm

    def facing(self, eye: Array) -> float:
        """Return the cosine between its outer face and the way to this point."""
        return float(unit(eye - self.centre) @ self.axes[OUTWARD])

    def stretched(self, mesial_mm: float = 0.0, distal_mm: float = 0.0, length_mm: float = 0.0) -> "Tooth":
        """Return it with each side and its edge moved out this far. The root stays, and the gum line nearly does."""
        across, rise = self.local[:, MESIAL], self.rise
        share = (across - across[CROWN].min()) / self.size.width_mm
        wider = (mesial_mm * share - distal_mm * (1 - share)) * smoothstep(rise, -0.1, 0.55)
        longer = length_mm * np.maximum(rise, 0) * smoothstep(rise, 0, 0.8)
        return Tooth(self.vertices + np.c_[wider, longer] @ self.axes[MESIAL:], self.axes)

    def placed(self, centre: Array, axes: Array) -> "Tooth":
        return Tooth(self.local @ axes + centre, axes)

    def shifted(self, by: Array) -> "Tooth":
        return Tooth(self.vertices + by, self.axes)


@cache
def mean_tooth(fdi: int) -> Tooth:
    prior, i = load_prior(), INDEX[template_of(fdi)]
    return Tooth(prior.means[i], prior.axes[i])


def tooth_of(fdi: int, vertices: Array) -> Tooth:
    """Return a tooth with the mean tooth's axes, turned as it is."""
    mean = mean_tooth(fdi)
    crown = vertices[CROWN]
    turn = Rotation.align_vectors(crown - crown.mean(axis=0), mean.vertices[CROWN] - mean.centre)[0]
    return Tooth(vertices, turn.apply(mean.axes))


def size_of(fdi: int, vertices: Array) -> Size:
    return tooth_of(fdi, vertices).size


def teeth_in_row(mouth: Mouth, row: Row) -> dict[int, Tooth]:
    """Return a row's teeth in the order of ARCH, which has no wisdom teeth."""
    return {fdi: tooth_of(fdi, mouth.teeth[fdi].vertices) for fdi in ARCH[row] if fdi in mouth.teeth}
