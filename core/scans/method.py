"""From a scan's file to its registered row."""

from collections.abc import Collection
from statistics import median

from ..errors import InputError
from ..geometry.arrays import Array
from ..model.numbers import Row
from ..model.prior import INDEX, Prior
from .files import ScanFile
from .locating import FEWEST_TEETH, locate, locate_labelled
from .registration import GUIDES, Registration, register

WORST_MISFIT_MM = 0.2
"""The prior comes nearer than this to most of any row's teeth, so a scan that it misses by more is of other things."""


def registered(
    scan: ScanFile, prior: Prior, row: Row | None = None, labels: Array | None = None, guides: Collection[str] = GUIDES
) -> Registration:
    """Raises InputError if the scan shows no row of teeth. `labels`, per vertex of its surface, are taken as right."""
    surface = scan.surface
    location = locate(surface, prior, row) if labels is None else locate_labelled(surface, labels, prior)
    found = location and register(surface, location, prior, labels, guides)
    if (
        not found
        or len(found.crowns.keys() & INDEX) < FEWEST_TEETH
        or median(found.misfits_mm.values()) > WORST_MISFIT_MM
    ):
        raise InputError(
            f"{scan.path}: no row of teeth found; give one row to a file, in mm, cm or m,"
            f" with the biting surfaces of at least {FEWEST_TEETH} teeth uncovered"
        )
    return found
