"""Which teeth are there? Where one was taken out, the detector may have given its number to the next."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ..geometry.cameras import pixel_rays
from ..geometry.mesh import triangulate
from ..model import template
from ..model.numbers import ARCH, ROWS, place_of, row_of
from ..model.prior import INDEX
from ..render.caster import Caster, joined
from .absence import FACE_ON, facing, gap_mm, seen_teeth, skipped
from .draft import Draft, drafted
from .readings import closed_up, without
from .shape import Shape
from .shot import Shot

COARSE_TRIANGLES = triangulate(template.quads(2))
COVERED = 0.65
SWAYS_MM2 = 12.0
"""A misnumbered patch this large may have misplaced its camera, so the draft is made again."""
MOLAR_SIZED = 1.35
"""A second premolar that shows this many times the first one's area may be a molar."""
LOWER_INCISORS, SLIVER = (42, 41, 31, 32), 0.35
"""One that shows less than this share of the others' area from above may be a part of its neighbour."""
GAP_MM = 4.0
"""A space this wide between two teeth with consecutive numbers may have held one."""
PLAIN_MM2 = 12.0
"""Less of a tooth than this is a tip above the lip, which says nothing of its size or of gaps."""
EXTRACTION_COST = 15.0
SURER = 0.96
"""Another count must cut the cost to this share, and then by EXTRACTION_COST for each tooth that it removes."""


def counted(shots: Sequence[Shot], mean: Shape, missing: Collection[int]) -> tuple[Draft, frozenset[int]]:
    """The best draft, and the teeth that it takes for missing. Each row's suspects are tried together."""

    def draft(closed: frozenset[int]) -> Draft:
        gone = {*missing, *closed}
        readings = [without(closed_up(shot.evidence, closed), gone) for shot in shots]
        kept = [replace(s, evidence=r) for s, r in zip(shots, readings, strict=True) if r.contours.teeth]
        return _as_fitted(drafted(kept, mean.prior, gone), gone)

    closed: frozenset[int] = frozenset()
    best, suspects = draft(closed), _suspects(shots, mean, missing)
    for row in ROWS:
        settled, to_beat = closed, SURER * best.cost
        own = frozenset(fdi for fdi in suspects if row_of(fdi) == row)
        incisor = _odd_incisor(shots, mean) if row == "lower" and not own.intersection(missing) else frozenset()
        for gone in filter(None, dict.fromkeys([own, incisor])):
            rival = draft(settled | gone)
            doubt = sum(1 - _majority_against(shots, mean, fdi) for fdi in gone.difference(missing))
            if (cost := rival.cost + EXTRACTION_COST * doubt) < to_beat:
                best, closed, to_beat = rival, settled | gone, cost
    return best, closed | set(missing)


def _odd_incisor(shots: Sequence[Shot], mean: Shape) -> frozenset[int]:
    """A lower incisor, if the biting surfaces are one short on just one side, or one of them is a mere sliver."""
    for shot in shots:
        if shot.pose.is_occlusal and not shot.evidence.observation.drawn:
            areas = {fdi: area for fdi, area in shot.contours.areas.items() if fdi in LOWER_INCISORS}
            slivers = {fdi for fdi, area in areas.items() if area < SLIVER * np.median([*areas.values()])}
            short = [fdi for fdi in skipped([shot], mean) | slivers if row_of(fdi) == "lower" and place_of(fdi) <= 4]
            if len(short) == 1:
                return frozenset({short[0] - place_of(short[0]) + 1})
    return frozenset()


def _majority_against(shots: Sequence[Shot], mean: Shape, fdi: int) -> int:
    """How many more photos pass over a tooth than show it. No outline pays for a tooth that stands in a gap."""
    return max(0, sum((fdi in skipped([shot], mean)) - (fdi in shot.contours.teeth) for shot in shots))


def _as_fitted(draft: Draft, missing: Collection[int]) -> Draft:
    """Each detected tooth takes the number of the fitted one that covers most of it, which also mends a split one."""
    shape, rows = draft.shape, []
    for row in ROWS:
        teeth = np.array([fdi for fdi in ARCH[row] if fdi in shape.present] or ARCH[row])
        vertices, triangles, owner = joined([(shape.vertices[INDEX[fdi]], COARSE_TRIANGLES) for fdi in teeth])
        rows.append((Caster(vertices, triangles), teeth[owner]))

    def renumbered(shot: Shot) -> Shot:
        plain = replace(shot.evidence, numbers=np.arange(256))
        contours, pose, numbers = plain.contours, shot.pose, shot.evidence.numbers.copy()
        for fdi, centre in contours.centres.items():
            lower = int(row_of(fdi) == "lower")
            inside = centre + np.multiply.outer([0.4, 0.8], contours.points[contours.tooth == fdi] - centre)
            rays = pixel_rays(pose.K, np.zeros(5), inside) @ pose.camera_from_rows[lower, :3, :3]
            caster, tooth_of = rows[lower]
            hits = caster.cast(pose.eyes[lower], rays)
            votes = np.bincount(tooth_of[hits.triangle[hits.found]], minlength=1)
            if votes.max() > COVERED * hits.found.size and votes.argmax() in shape.present:
                numbers[fdi] = votes.argmax()
        return replace(shot, evidence=replace(plain, numbers=numbers))

    shots = [shot if shot.evidence.observation.drawn else renumbered(shot) for shot in draft.shots]
    changed_mm2 = [
        area / old.pose.px_per_mm**2
        for old, new in zip(draft.shots, shots, strict=True)
        for fdi, area in old.evidence.found.areas.items()
        if old.evidence.numbers[fdi] != new.evidence.numbers[fdi]
    ]
    return (
        drafted(shots, shape.prior, missing) if max(changed_mm2, default=0) > SWAYS_MM2 else replace(draft, shots=shots)
    )


def _plain_areas(shot: Shot) -> dict[int, float]:
    return {fdi: area for fdi, area in shot.contours.areas.items() if area > PLAIN_MM2 * shot.pose.px_per_mm**2}


def _suspects(shots: Sequence[Shot], mean: Shape, missing: Collection[int]) -> set[int]:
    """One tooth a quadrant: said to be missing, passed over by some photos, behind a gap, or before a molar."""
    detected = [shot for shot in shots if not shot.evidence.observation.drawn]
    # Lower incisors are too alike to say which is gone.
    doubted = [*missing, *sorted(fdi - 1 if fdi in (32, 42) else fdi for fdi in skipped(shots, mean))]
    for shot in detected:
        for fdi in (plain := _plain_areas(shot)):
            if fdi - 1 in plain and facing(shot, mean, fdi) > FACE_ON and gap_mm(shot, fdi - 1, fdi) > GAP_MM:
                doubted.append(fdi)
    for first in (14, 24, 34, 44):
        ratios = [
            areas[first + 1] / areas[first]
            for shot in detected
            if {first, first + 1} <= set(areas := _plain_areas(shot)) and facing(shot, mean, first + 1) > FACE_ON
        ]
        if ratios and np.mean(ratios) > MOLAR_SIZED:
            doubted.append(first)
    seen = seen_teeth(detected) - seen_teeth([shot for shot in shots if shot not in detected])
    return {*{fdi // 10: fdi for fdi in reversed(doubted) if fdi in seen and place_of(fdi) < 7}.values()}
