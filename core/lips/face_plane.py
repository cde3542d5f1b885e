"""The face plane holds the mouth still. Its coordinates are mm across and down the tracked head."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, unit
from ..geometry.transforms import apply
from ..model.footage import Track

CENTRE_MM = np.array([0.0, -18.0, 0.0])
"""The plane's origin, in the mouth's frame, is just behind where the incisors bite."""


@dataclass(frozen=True, eq=False)
class Crop:
    """A picture of the face plane, of `size` (width, height), whose middle is `below_mm` under the bite."""

    px_per_mm: float
    size: tuple[int, int]
    below_mm: float

    @property
    def face_from_crop(self) -> Array:
        matrix = np.diag([1 / self.px_per_mm, 1 / self.px_per_mm, 1])
        matrix[:2, 2] = (1 - np.array(self.size)) / 2 / self.px_per_mm + [0, self.below_mm]
        return matrix

    @property
    def crop_from_face(self) -> Array:
        return np.linalg.inv(self.face_from_crop)


def plate_from_face(track: Track, frame: int) -> Array:
    """Return the 3x3 matrix from the face plane to the plate's pixels.

    It undoes the head's shift, roll and distance, and the lens's local distortion. Pitch and yaw still show.
    """
    pose = track.moments[frame].upper
    centre = apply(pose, CENTRE_MM)
    across = unit(np.cross(-pose[:3, 2], centre))
    points = centre + np.array([across, np.cross(unit(centre), across), np.zeros(3)])
    right, down, origin = track.camera.project(points)
    return np.vstack([np.c_[right - origin, down - origin, origin], [0, 0, 1]])
