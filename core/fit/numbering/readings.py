"""The readings of a photo: the ways in which its teeth might be numbered, and whether it is mirrored."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...detect.matte import UNKNOWN
from ...detect.observation import Observation
from ...media.colmap import Mount
from ...model.hints import Hints
from ...model.numbers import ARCH, TEETH, Row, partner, place_of, row_of
from ..contours import contours_of
from ..view import Evidence, PosedView

FEWEST_TEETH = 2
"""One tooth alone does not say where the camera is."""
ALIKE = {1: 2, 2: 1, 4: 5, 5: 4, 6: 7, 7: 6}
"""Places whose teeth pass for each other once one of the two is gone."""


def first_reading(observation: Observation, hints: Hints, mounts: Mapping[str, Mount]) -> Evidence | None:
    """Return the reading that the detector and the artist give, or None if too few teeth show."""
    if not (observation.matte and (found := contours_of(observation.matte))):
        return None
    name = observation.photo.name
    evidence = Evidence(observation, observation.matte, found, np.arange(256), mount=mounts.get(name))
    if name in hints.mirrored and not evidence.mount:
        evidence = mirrored(evidence)
    return evidence if len(set(evidence.contours.teeth) - hints.missing) >= FEWEST_TEETH else None


def without(evidence: Evidence, missing: Collection[int]) -> Evidence:
    """Give a tooth that has a missing one's number that of its look-alike, if that is free, or else set it aside."""
    shown = evidence.contours.teeth

    def instead(fdi: int) -> int:
        like = fdi - place_of(fdi) + ALIKE.get(place_of(fdi), 0)
        return UNKNOWN if like in shown or like in missing or evidence.observation.drawn else like

    return evidence.renumbered({fdi: instead(fdi) for fdi in missing})


def closed_up(evidence: Evidence, gone: Collection[int]) -> Evidence:
    """Move the numbers one place back, from each tooth that is `gone` up to the first that the photo skips.

    A gone incisor moves none, since the canine is known by its shape, unless the photo skips a lower front tooth.
    """
    changes, shown = dict[int, int](), evidence.contours.teeth
    for fdi in () if evidence.observation.drawn else gone:
        if fdi in (31, 41):
            passed = (later for later in range(fdi, fdi + 4) if later not in shown and later + 1 in shown)
            changes |= {before: before + 1 for before in range(fdi, next(passed, fdi))}
        while place_of(fdi) > 2 and fdi in shown:
            changes[fdi] = fdi + 1
            fdi += 1
    return evidence.renumbered(changes)


def mirrored(evidence: Evidence) -> Evidence:
    """Read the photo as mirrored. That swaps the sides of the detector's numbers, but not of an artist's."""
    flipped = replace(evidence, mirrored=not evidence.mirrored)
    return flipped if evidence.observation.drawn else _sides_swapped(flipped)


def mirrorings(view: PosedView, hints: Hints, others: int) -> Iterator[Evidence]:
    """Yield the mirrored reading if enough `others` can tell. Of only two photos, an occlusal one is the suspect."""
    if _may_mirror(view, hints) and others >= (1 if view.pose.is_occlusal else 2):
        yield from _usable([mirrored(view.evidence)], hints)


def renumberings(view: PosedView, hints: Hints, others: int) -> Iterator[Evidence]:
    """Yield readings with the sides swapped, with rows numbered one tooth off, and with a lone row as the other."""
    evidence = view.evidence
    if evidence.observation.drawn:
        return
    rows = sorted({row_of(fdi) for fdi in evidence.contours.teeth})
    groups = [rows] if len(rows) == 1 else [rows, rows[:1], rows[1:]]
    readings = [_sides_swapped(evidence), *(_shifted(evidence, group, step) for group in groups for step in (-1, 1))]
    if len(rows) == 1:
        readings.append(evidence.renumbered({fdi: fdi + 20 if fdi < 30 else fdi - 20 for fdi in TEETH}))
        if others and _may_mirror(view, hints) and view.pose.is_occlusal:
            readings.append(mirrored(readings[-1]))
    yield from _usable(readings, hints)


def _usable(readings: Sequence[Evidence], hints: Hints) -> Iterator[Evidence]:
    return (r for reading in readings if len((r := without(reading, hints.missing)).contours.teeth) >= FEWEST_TEETH)


def _may_mirror(view: PosedView, hints: Hints) -> bool:
    return not view.evidence.mount and view.evidence.photo.name not in {*hints.mirrored, *hints.unmirrored}


def _sides_swapped(evidence: Evidence) -> Evidence:
    return evidence.renumbered({fdi: partner(fdi) for fdi in TEETH})


def _shifted(evidence: Evidence, rows: Sequence[Row], step: int) -> Evidence:
    padded = {row: (UNKNOWN, *ARCH[row], UNKNOWN) for row in rows}
    return evidence.renumbered({fdi: padded[row][i + 1 + step] for row in rows for i, fdi in enumerate(ARCH[row])})
