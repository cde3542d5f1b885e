"""The mouth region held still: upright, at one scale, and fixed to the tracked head."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, unit
from ..geometry.cameras import project
from ..geometry.transforms import apply
from ..model.footage import Track

CENTRE_MM = np.array([0.0, -18.0, 0.0])
"""In the mouth's frame: just behind the incisors, where they bite."""


@dataclass(frozen=True, eq=False)
class Window:
    """A picture of the stage, of `size` (width, height), whose middle is `below_mm` under the bite."""

    px_per_mm: float
    size: tuple[int, int]
    below_mm: float

    @property
    def stage_from_window(self) -> Array:
        matrix = np.diag([1 / self.px_per_mm, 1 / self.px_per_mm, 1])
        matrix[:2, 2] = (1 - np.array(self.size)) / 2 / self.px_per_mm + [0, self.below_mm]
        return matrix

    @property
    def window_from_stage(self) -> Array:
        return np.linalg.inv(self.stage_from_window)


def plate_from_stage(track: Track, frame: int) -> Array:
    """The 3x3 matrix from mm across and down the face, about CENTRE_MM, to the plate's pixels.

    It undoes the head's shift, roll and distance, and the lens as it is there. A turn of the head still shows.
    """
    pose = track.moments[frame].upper
    centre = apply(pose, CENTRE_MM)
    across = unit(np.cross(-pose[:3, 2], centre))
    points = centre + np.array([across, np.cross(unit(centre), across), np.zeros(3)])
    right, down, origin = project(track.K, track.distortion, points)
    return np.vstack([np.c_[right - origin, down - origin, origin], [0, 0, 1]])
