"""What an export is asked to write."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ....core.bridge import ROWS, Delivery, Row


@dataclass(frozen=True)
class Request:
    """A file for each of the `paths`, in the format that its suffix names.

    `rows` is for STL. The others take `frames`, by default all keyed; deep `maps`; and `levels` of detail.
    A file that Cuspid did not write is refused, unless the artist has agreed to `overwrite` it.
    """

    paths: Sequence[Path]
    frames: range | None = None
    rows: Sequence[Row] = ROWS
    maps: Delivery | None = None
    levels: bool = False
    overwrite: bool = False
