"""The readings of a photo: the ways in which its teeth might be numbered, and whether it is mirrored."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...detect.matte import UNKNOWN, Matte
from ...detect.observation import Observation
from ...media.colmap import Mount
from ...model.hints import Hints
from ...model.numbers import ARCH, TEETH, Row, partner, place_of, row_of
from ..contours import contours_of
from ..view import Evidence

FEWEST_TEETH = 2
"""One tooth alone does not say where the camera is."""
ALIKE = {1: 2, 2: 1, 4: 5, 5: 4, 6: 7, 7: 6}
"""Places whose teeth pass for each other once one of the two is gone."""


def first_reading(observation: Observation, hints: Hints, mounts: Mapping[str, Mount]) -> Evidence | None:
    """Return the reading that the detector and the artist give, or None if too few teeth show."""
    return _reading_of(observation, observation.matte, hints, mounts.get(observation.photo.name))


def turned_reading(evidence: Evidence, hints: Hints) -> Evidence | None:
    """Return the photo's reading the other way up, if the detector was in doubt."""
    return _reading_of(evidence.observation, evidence.observation.turned, hints, evidence.mount)


def renumberings(evidence: Evidence) -> Iterator[Evidence]:
    """Yield readings with the sides swapped, with rows numbered one tooth off, and with a lone row as the other."""
    rows = sorted({row_of(fdi) for fdi in evidence.contours.teeth})
    groups = [rows] if len(rows) == 1 else [rows, rows[:1], rows[1:]]
    readings = [_sides_swapped(evidence), *(_shifted(evidence, group, step) for group in groups for step in (-1, 1))]
    if len(rows) == 1:
        other_row = evidence.renumbered({fdi: fdi + 20 if fdi < 30 else fdi - 20 for fdi in TEETH})
        readings += [other_row, _sides_swapped(other_row)]
    return (reading for reading in readings if len(reading.contours.teeth) >= FEWEST_TEETH)


def mirrored(evidence: Evidence) -> Evidence:
    """Read the photo as mirrored. That swaps the sides of the detector's numbers, but not of an artist's."""
    flipped = replace(evidence, mirrored=not evidence.mirrored)
    return flipped if evidence.observation.drawn else _sides_swapped(flipped)


def without(evidence: Evidence, missing: Collection[int]) -> Evidence:
    """Give a tooth that has a missing one's number that of its look-alike, if that is free, or else set it aside."""
    shown = evidence.contours.teeth

    def instead(fdi: int) -> int:
        like = fdi - place_of(fdi) + ALIKE.get(place_of(fdi), 0)
        return UNKNOWN if like in shown or like in missing or evidence.observation.drawn else like

    return evidence.renumbered({fdi: instead(fdi) for fdi in missing})


def erased(evidence: Evidence, teeth: Collection[int]) -> Evidence:
    """Take these teeth for something else, so that no later step gives them a number again."""
    labels = evidence.matte.labels
    matte = replace(evidence.matte, labels=np.where(np.isin(evidence.numbers[labels], list(teeth)), UNKNOWN, labels))
    return replace(evidence, matte=matte, found=contours_of(matte) or evidence.found)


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


def _reading_of(observation: Observation, matte: Matte | None, hints: Hints, mount: Mount | None) -> Evidence | None:
    if not (matte and (found := contours_of(matte))):
        return None
    evidence = Evidence(observation, matte, found, np.arange(256), mount=mount)
    if observation.photo.name in hints.mirrored and not mount:
        evidence = mirrored(evidence)
    return evidence if len(set(evidence.contours.teeth) - hints.missing) >= FEWEST_TEETH else None


def _sides_swapped(evidence: Evidence) -> Evidence:
    return evidence.renumbered({fdi: partner(fdi) for fdi in TEETH})


def _shifted(evidence: Evidence, rows: Sequence[Row], step: int) -> Evidence:
    padded = {row: (UNKNOWN, *ARCH[row], UNKNOWN) for row in rows}
    return evidence.renumbered({fdi: padded[row][i + 1 + step] for row in rows for i, fdi in enumerate(ARCH[row])})
