"""Estimate a prior from a folder of scans: segment each, fit the templates, then take statistics."""

import os
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..model.numbers import partner
from ..model.prior import LEFT, Prior, load_prior, save_prior
from ..runtime.progress import Progress, silent
from ..runtime.threads import in_pairs
from ..scans import SUFFIXES
from ..scans.files import labels_beside, open_scan
from ..scans.learning import Quality, Sample, learn_prior, quality, sample_of
from ..scans.locating import MIN_TEETH
from ..scans.pipeline import register_scan
from ..storage.writer import check_savable, saving

FEWEST_SCANS = 3
"""A prior needs at least this many scans of one row."""


@dataclass(frozen=True, eq=False)
class Learning:
    """`used` are the scans that the `prior` is from; `skipped` says of each other one why it is not.

    `unlearnt` are the left teeth that no scan showed on either side, which stay as in Cuspid's own prior.
    """

    prior: Prior
    quality: Quality
    used: list[Path]
    skipped: dict[Path, str]
    unlearnt: list[int]

    @property
    def remarks(self) -> list[str]:
        kept = ", ".join(map(str, sorted([*self.unlearnt, *map(partner, self.unlearnt)])))
        lines = [f"As in Cuspid's own prior, since no scan shows them: {kept}"] if kept else []
        return [*lines, *self.quality.table]


def learn(folder: Path | str, *, progress: Progress = silent) -> Learning:
    """Estimate a prior from every STL, PLY and OBJ in or below `folder`, each of one row.

    A Teeth3DS `.json` of the same stem gives a scan's labels; a scan without one is segmented.
    """
    folder, start = Path(folder), load_prior()
    if not folder.is_dir():
        raise InputError("no such folder", "choose one that holds scans", folder)
    paths = sorted(
        p for p in folder.rglob("*") if p.suffix.lower() in SUFFIXES and not p.name.startswith(".") and not p.is_dir()
    )
    if len(paths) < FEWEST_SCANS:
        raise InputError(
            f"holds {len(paths)} STL, PLY or OBJ files", f"give at least {FEWEST_SCANS} of one row", folder
        )
    samples, skipped = {}, {}
    for i, (path, found) in enumerate(zip(paths, in_pairs(lambda path: _sample(path, start), paths), strict=True)):
        progress(0.9 * i / len(paths), f"Fitting teeth to {path.relative_to(folder)}")
        if isinstance(found, str):
            skipped[path] = found
        else:
            samples[path] = found
    shown = {left: sum(left in s or partner(left) in s for s in samples.values()) for left in LEFT}
    if max(shown.values()) < FEWEST_SCANS:
        reasons = "".join(f". {path.name}: {reason}" for path, reason in list(skipped.items())[:3])
        raise InputError(f"has under {FEWEST_SCANS} usable scans of either row", f"add more{reasons}", folder)
    progress(0.9, "Estimating statistics")
    rows = list(samples.values())
    unlearnt = [left for left in LEFT if not shown[left]]
    return Learning(learn_prior(rows, start), quality(rows, start), list(samples), skipped, unlearnt)


def _sample(path: Path, start: Prior) -> Sample | str:
    """Return a scan's fitted teeth, or the reason why it cannot be used."""
    try:
        scan = open_scan(path)
        sample = sample_of(register_scan(scan, start, labels=labels_beside(scan)))
    except InputError as error:
        return error.reason if error.path == path else str(error)
    except OSError as error:
        return error.strerror or str(error)
    return sample if len(sample) >= MIN_TEETH else f"shows under {MIN_TEETH} whole adult teeth"


def check_prior_path(path: Path) -> None:
    """Refuse a place that cannot be written to, or that holds anything but an earlier prior."""
    if os.path.lexists(path):
        try:
            load_prior(path)
        except InputError:
            raise InputError("is not a prior, and would be overwritten", "name a new .npz file", path) from None
    check_savable(path, overwrite=True)


def write_prior(prior: Prior, path: Path | str) -> None:
    """Write a file for `--prior`, whole or not at all. It holds arrays only."""
    check_prior_path(path := Path(path))
    with saving(path, overwrite=True) as draft:
        save_prior(prior, draft)
