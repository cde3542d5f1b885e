"""Which teeth are there? Where one was taken out, the detector may have given its number to the next."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ..model.numbers import ROWS, TEETH, place_of, row_of
from .absence import FACE_ON, facing, gap_mm, seen_teeth, skipped
from .draft import Draft, drafted
from .matching import match
from .readings import closed_up, without
from .shape import Shape
from .shot import Shot

MOLAR_SIZED = 1.35
"""A second premolar that shows this many times the first one's area may be a molar."""
GAP_MM = 4.0
"""A space this wide between two teeth with consecutive numbers may have held one."""
EXTRACTION_COST = 15.0
SURER = 0.96
"""Another count must cut the cost to this share, and then by EXTRACTION_COST for each tooth that it removes."""


def counted(shots: Sequence[Shot], mean: Shape, missing: Collection[int]) -> tuple[Draft, frozenset[int]]:
    """The best draft, and the teeth that it takes for missing. Each row's suspects are tried together."""

    def draft(closed: frozenset[int]) -> Draft:
        readings = [without(closed_up(shot.evidence, closed), missing) for shot in shots]
        kept = [replace(s, evidence=r) for s, r in zip(shots, readings, strict=True) if r.contours.teeth]
        return drafted(kept, mean.prior, {*missing, *closed})

    closed: frozenset[int] = frozenset()
    best, suspects = draft(closed), _suspects(shots, mean, missing)
    for row in ROWS:
        if own := {fdi for fdi in suspects if row_of(fdi) == row}:
            rival = draft(closed | own)
            if rival.cost < SURER * best.cost - EXTRACTION_COST * len(own - set(missing)):
                best, closed = rival, closed | own
    return best, closed | set(missing)


def as_fitted(shot: Shot, shape: Shape) -> Shot:
    """Each detected tooth takes the number of the fitted one that most of its outline lies on."""
    if shot.evidence.observation.drawn:
        return shot
    matches, changes = match(shot.contours, shape, shot.pose), {}
    for fdi in shot.contours.teeth:
        votes = np.bincount(matches.outline.slot[matches.own & (shot.contours.tooth == fdi)], minlength=1)
        if votes.max() > 0.7 * votes.sum() + 2:
            changes[fdi] = TEETH[votes.argmax()]
    return replace(shot, evidence=shot.evidence.renumbered(changes))


def _suspects(shots: Sequence[Shot], mean: Shape, missing: Collection[int]) -> set[int]:
    """One tooth a quadrant: said to be missing, passed over by some photos, behind a gap, or before a molar."""
    detected = [shot for shot in shots if not shot.evidence.observation.drawn]
    doubted = [*missing, *sorted(skipped(shots, mean))]
    for shot in detected:
        for fdi in shot.contours.teeth:
            if (
                fdi - 1 in shot.contours.teeth
                and facing(shot, mean, fdi) > FACE_ON
                and gap_mm(shot, fdi - 1, fdi) > GAP_MM
            ):
                doubted.append(fdi)
    for first in (14, 24, 34, 44):
        ratios = [
            areas[first + 1] / areas[first]
            for shot in detected
            if {first, first + 1} <= set(areas := shot.contours.areas) and facing(shot, mean, first + 1) > FACE_ON
        ]
        if ratios and np.mean(ratios) > MOLAR_SIZED:
            doubted.append(first)
    seen = seen_teeth(detected)
    return {*{fdi // 10: fdi for fdi in reversed(doubted) if fdi in seen and place_of(fdi) < 7}.values()}
