"""From a scan's file to its registered row."""

from collections.abc import Collection
from statistics import mean, median

from ..errors import InputError
from ..geometry.arrays import Array
from ..model.numbers import Row
from ..model.prior import INDEX, Prior
from .files import ScanFile
from .locating import FEWEST_TEETH, locate, locate_labelled, rivals
from .registration import Registration, register

PLAIN_ODDS = 5.0
"""The log odds beyond which a row that was named otherwise is taken for a slip."""
WORST_MISFIT_MM = 0.2
"""The prior comes nearer than this to most of any row's teeth, so a scan that it misses by more is of other things."""


def registered(
    scan: ScanFile, prior: Prior, row: Row | None = None, missing: Collection[int] = (), labels: Array | None = None
) -> Registration:
    """Raises InputError if the scan shows no row of teeth. `labels`, per vertex of its surface, are taken as right."""
    surface = scan.surface
    location = locate(surface, prior, row, missing) if labels is None else locate_labelled(surface, labels, prior)
    if location and location.upper_odds * (1 if location.row == "lower" else -1) > PLAIN_ODDS:
        raise InputError(f"is plainly not the {location.row} row", "correct the row, or leave it out", scan.path)
    tried = [location, *(rivals(surface, location, prior, missing) if labels is None else [])] if location else []
    fits = [register(surface, each, prior, labels) for each in tried]
    found = min((fit for fit in fits if len(fit.crowns.keys() & INDEX) >= FEWEST_TEETH), key=_misfit_mm, default=None)
    if not found or median(found.misfits_mm.values()) > WORST_MISFIT_MM:
        raise InputError(
            "no row of teeth found",
            f"give one row to a file, in mm, cm or m, with at least {FEWEST_TEETH} teeth's biting surfaces uncovered",
            scan.path,
        )
    return found


def _misfit_mm(found: Registration) -> float:
    return mean(found.misfits_mm.values())
