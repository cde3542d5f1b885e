"""What each pixel around the mouth shows, whether the detector or an artist says so."""

from dataclasses import dataclass

from ..geometry.arrays import Array

OPEN = 0
"""Behind the teeth: the dark of the mouth, the tongue, the cheek. A tooth's edge against it is its silhouette."""
GUM = 1
COVER = 2
"""In front of the teeth: lips, skin, fingers, retractors. A tooth's edge against it says nothing of its shape."""
UNKNOWN = 3
"""Outside the photo, or a tooth that has no number of ours."""


@dataclass(frozen=True, eq=False)
class Matte:
    """`labels` (h, w) holds an FDI number per tooth pixel, or one of the values above.

    `photo_from_matte` (3, 3) takes its pixel centres to the upright photo's. It only scales, turns and shifts.
    """

    labels: Array
    photo_from_matte: Array
