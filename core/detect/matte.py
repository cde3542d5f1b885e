"""What each pixel around the mouth shows, whether the detector or an artist says so."""

from dataclasses import dataclass, field

from ..geometry.arrays import Array

OPEN = 0
"""What lies behind the teeth: darkness, tongue or cheek. A tooth's edge against it is the tooth's silhouette."""
GUM = 1
COVER = 2
"""What lies in front of the teeth, such as lips or retractors. An edge against it says nothing of a tooth's shape."""
UNKNOWN = 3
"""What lies outside the photo, or is a tooth that has no number."""

PLAIN, TONGUE, BACKDROP, GAP = range(4)
"""The kinds of place that hold no tooth. The backdrop lies beyond the face, and a gap is where one should be."""


@dataclass(frozen=True, eq=False)
class Matte:
    """`labels` (h, w) holds an FDI number per tooth pixel, or one of the values above.

    `photo_from_matte` (3, 3) takes its pixel centres to the upright photo's. It only scales, turns and shifts.
    A matte that was just detected also has each pixel's `kinds`, and the `colours` of its teeth by label: the logs of
    their lightness and their yellowness. Neither is stored.
    """

    labels: Array
    photo_from_matte: Array
    kinds: Array | None = None
    colours: dict[int, Array] = field(default_factory=dict)
