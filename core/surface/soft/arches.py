"""The measures of a person's arches, to which the tongue and the lining are laid."""

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array
from ...model.gum_template import FORNIX, INNER, WALL
from ...model.mouth import Mouth
from ...model.numbers import Row, row_of
from ...model.template import IS_CROWN
from ..ridge import along_arch


@dataclass(frozen=True, eq=False)
class Arches:
    """Places in the mouth's frame, in mm."""

    lingual: Array
    """The lower gum's inner border (n, 3), from the person's right to their left."""
    back_y: float
    """Where the gums end."""
    bite_z: float
    palate_z: float
    floor_z: float
    """The heights of the biting plane, of the hard palate's back edge, and of the floor beside the molars."""

    @property
    def front_y(self) -> float:
        return float(self.lingual[:, 1].min())

    @property
    def middle_x(self) -> float:
        return float(self.lingual[[0, -1], 0].mean())

    @property
    def half_width(self) -> float:
        """Half of the room between the last lower molars."""
        return float(np.ptp(self.lingual[[0, -1], 0]) / 2)

    def sides_at(self, y: Array) -> tuple[Array, Array]:
        """Return the x of the lower gum's inner border at these depths, on the person's right and on their left."""
        middle = len(self.lingual) // 2
        right, left = (
            np.interp(y, np.maximum.accumulate(half[:, 1]), half[:, 0])
            for half in (self.lingual[middle::-1], self.lingual[middle:])
        )
        return right, left


def arches_of(mouth: Mouth) -> Arches:
    upper, lower = (mouth.gums[row].vertices[WALL] for row in ("upper", "lower"))
    return Arches(
        along_arch(lower[0, INNER]),
        float(max(upper[: FORNIX + 1, :, 1].max(), lower[: FORNIX + 1, :, 1].max())),
        float((upper[0, :, 2].mean() + lower[0, :, 2].mean()) / 2),
        float(upper[-1, INNER[[0, -1]], 2].mean()),
        float(lower[FORNIX, INNER[[0, -1]], 2].mean()),
    )


def crest_points(mouth: Mouth, row: Row) -> Array:
    """Return a sample (n, 3) of a row's crowns and of the gum's crest, which stands in for any that are missing."""
    crowns = [tooth.vertices[IS_CROWN][::7] for fdi, tooth in mouth.teeth.items() if row_of(fdi) == row]
    return np.vstack([*crowns, mouth.gums[row].vertices[WALL[0]]])
