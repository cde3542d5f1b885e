"""What each pixel around the mouth shows, whether the detector or an artist says so."""

from dataclasses import dataclass

from ..geometry.arrays import Array

OPEN = 0
"""What lies behind the teeth: darkness, tongue or cheek. A tooth's edge against it is the tooth's silhouette."""
GUM = 1
COVER = 2
"""What lies in front of the teeth, such as lips or retractors. An edge against it says nothing of a tooth's shape."""
UNKNOWN = 3
"""What lies outside the photo, or is a tooth that has no number."""


@dataclass(frozen=True, eq=False)
class Matte:
    """`labels` (h, w) holds an FDI number per tooth pixel, or one of the values above.

    `photo_from_matte` (3, 3) takes its pixel centres to the upright photo's. It only scales, turns and shifts.
    """

    labels: Array
    photo_from_matte: Array
