"""The steps from a scan's file to its registered row."""

from collections.abc import Collection
from statistics import mean, median

from ..errors import InputError
from ..geometry.arrays import Array
from ..model.numbers import Row
from ..model.prior import INDEX, Prior
from .files import ScanFile
from .locating import MIN_TEETH, alternative_locations, locate, locate_labelled
from .registration import Registration, register

MAX_CONTRARY_ODDS = 5.0
"""If the network's log odds contradict the row that the user named by more than this, the scan is refused."""
MAX_MISFIT_MM = 0.2
"""The prior fits most teeth of any real row better than this, so a scan that fits worse is not of teeth."""


def register_scan(
    scan: ScanFile, prior: Prior, row: Row | None = None, missing: Collection[int] = (), labels: Array | None = None
) -> Registration:
    """Locate and register a row, or raise InputError. `labels`, per vertex of the surface, are taken as right."""
    surface = scan.surface
    location = locate(surface, prior, row, missing) if labels is None else locate_labelled(surface, labels, prior)
    if location and location.upper_odds * (1 if location.row == "lower" else -1) > MAX_CONTRARY_ODDS:
        raise InputError(f"is plainly not the {location.row} row", "correct the row, or leave it out", scan.path)
    tried = [location] if location else []
    if location and labels is None:
        tried += alternative_locations(surface, location, prior, missing)
    fits = [register(surface, each, prior, labels) for each in tried]
    found = min((fit for fit in fits if len(fit.crowns.keys() & INDEX) >= MIN_TEETH), key=_misfit_mm, default=None)
    if not found or median(found.misfits_mm.values()) > MAX_MISFIT_MM:
        if labels is not None:
            cause = f"its labels do not mark {MIN_TEETH} teeth that look like those of their FDI numbers"
            raise InputError(cause, "correct its .json file, or remove that", scan.path)
        remedy = f"give one row to a file, in mm, cm or m, with at least {MIN_TEETH} teeth's biting surfaces uncovered"
        raise InputError("no row of teeth found", remedy, scan.path)
    return found


def _misfit_mm(found: Registration) -> float:
    return mean(found.misfits_mm.values())
