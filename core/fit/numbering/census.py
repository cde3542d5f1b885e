"""Find the teeth that were taken out. The detector may have given such a tooth's number to the next one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.cameras import Camera
from ...geometry.mesh import triangulate
from ...model import template
from ...model.numbers import ARCH, ROWS, place_of, row_of
from ...model.prior import INDEX
from ...render.caster import Caster, join_surfaces
from ..draft import Draft, make_draft
from ..shape import Shape
from ..view import PosedView
from .absence import gap_mm, is_face_on, seen_teeth, skipped_teeth
from .readings import closed_up, without

COARSE_TRIANGLES = triangulate(template.quads(2))
LOWER_INCISORS = (42, 41, 31, 32)


@dataclass(frozen=True)
class CensusSettings:
    covered_share: float = 0.65  # A detected tooth takes the number of a fitted one that covers this much of it.
    redraft_mm2: float = 12.0  # A misnumbered patch this large may have misplaced its camera, so the draft is remade.
    molar_ratio: float = 1.35  # A second premolar that shows this many times the first one's area may be a molar.
    sliver_share: float = 0.35  # A lower incisor that shows less of the others' area may be a part of its neighbour.
    gap_mm: float = 4.0  # A space this wide between two teeth with consecutive numbers may have held one.
    plain_mm2: float = 12.0  # Less of a tooth than this is a tip above the lip, which says nothing of size or gaps.
    cost_share: float = 0.96  # Another count of the teeth must cut the cost to this share,
    extraction_cost: float = 15.0  # and then by this much for each tooth that it removes.


SETTINGS = CensusSettings()


def find_missing_teeth(
    views: Sequence[PosedView], mean: Shape, missing: Collection[int]
) -> tuple[Draft, frozenset[int]]:
    """Return the best draft, and the teeth that it lacks. Each row's suspected extractions are tried together."""

    def draft(closed: frozenset[int]) -> Draft:
        gone = {*missing, *closed}
        readings = [without(closed_up(view.evidence, closed), gone) for view in views]
        kept = [replace(v, evidence=r) for v, r in zip(views, readings, strict=True) if r.contours.teeth]
        return _renumbered_by_fit(make_draft(kept, mean.prior, gone), gone)

    closed: frozenset[int] = frozenset()
    best = draft(closed)
    suspects = _suspects(views, mean, missing)
    for row in ROWS:
        settled = closed
        to_beat = SETTINGS.cost_share * best.cost
        own = frozenset(fdi for fdi in suspects if row_of(fdi) == row)
        incisor = _odd_incisor(views, mean) if row == "lower" and not own.intersection(missing) else frozenset()
        for gone in filter(None, dict.fromkeys([own, incisor])):
            rival = draft(settled | gone)
            doubt = sum(1 - _majority_against(views, mean, fdi) for fdi in gone.difference(missing))
            if (cost := rival.cost + SETTINGS.extraction_cost * doubt) < to_beat:
                best, closed, to_beat = rival, settled | gone, cost
    return best, closed | set(missing)


def _odd_incisor(views: Sequence[PosedView], mean: Shape) -> frozenset[int]:
    """Return a lower central incisor if an occlusal view skips one front tooth on its side, or shows a sliver."""
    for view in views:
        if view.pose.is_occlusal and not view.observation.drawn:
            areas = {fdi: area for fdi, area in view.contours.areas.items() if fdi in LOWER_INCISORS}
            lacking = {fdi for fdi in areas if areas[fdi] < SETTINGS.sliver_share * np.median([*areas.values()])}
            lacking = skipped_teeth([view], mean) | lacking
            short = [fdi for fdi in lacking if row_of(fdi) == "lower" and place_of(fdi) <= 4]
            if len(short) == 1:
                return frozenset({short[0] - place_of(short[0]) + 1})
    return frozenset()


def _majority_against(views: Sequence[PosedView], mean: Shape, fdi: int) -> int:
    """Return how many more photos skip a tooth than show it. The outlines' cost ignores a tooth that fills a gap."""
    return max(0, sum((fdi in skipped_teeth([view], mean)) - (fdi in view.contours.teeth) for view in views))


def _renumbered_by_fit(draft: Draft, missing: Collection[int]) -> Draft:
    """Give each detected tooth the number of the fitted one that covers most of it, which also mends a split one."""
    shape, rows = draft.shape, []
    for row in ROWS:
        teeth = np.array([fdi for fdi in ARCH[row] if fdi in shape.present] or ARCH[row])
        vertices, triangles, owner = join_surfaces([(shape.vertices[INDEX[fdi]], COARSE_TRIANGLES) for fdi in teeth])
        rows.append((Caster(vertices, triangles), teeth[owner]))

    def renumbered(view: PosedView) -> PosedView:
        plain = replace(view.evidence, numbers=np.arange(256))
        contours, pose, numbers = plain.contours, view.pose, view.evidence.numbers.copy()
        for fdi, centre in contours.centres.items():
            lower = int(row_of(fdi) == "lower")
            inside = centre + np.multiply.outer([0.4, 0.8], contours.points[contours.tooth == fdi] - centre)
            rays = Camera(pose.K).rays(inside) @ pose.camera_from_rows[lower, :3, :3]
            caster, tooth_of = rows[lower]
            hits = caster.cast(pose.eyes[lower], rays)
            votes = np.bincount(tooth_of[hits.triangle[hits.found]], minlength=1)
            if votes.max() > SETTINGS.covered_share * hits.found.size and votes.argmax() in shape.present:
                numbers[fdi] = votes.argmax()
        return replace(view, evidence=replace(plain, numbers=numbers))

    views = [view if view.observation.drawn else renumbered(view) for view in draft.views]
    changed_mm2 = [
        area / old.pose.px_per_mm**2
        for old, new in zip(draft.views, views, strict=True)
        for fdi, area in old.evidence.found.areas.items()
        if old.evidence.numbers[fdi] != new.evidence.numbers[fdi]
    ]
    if max(changed_mm2, default=0) > SETTINGS.redraft_mm2:
        return make_draft(views, shape.prior, missing)
    return Draft(views, shape, draft.belief)


def _plain_areas(view: PosedView) -> dict[int, float]:
    least = SETTINGS.plain_mm2 * view.pose.px_per_mm**2
    return {fdi: area for fdi, area in view.contours.areas.items() if area > least}


def _suspects(views: Sequence[PosedView], mean: Shape, missing: Collection[int]) -> set[int]:
    """Return at most one tooth in each quadrant that is said to be missing, skipped, after a gap or before a molar."""
    detected = [view for view in views if not view.observation.drawn]
    # Lower incisors are too alike to say which is gone.
    doubted = [*missing, *sorted(fdi - 1 if fdi in (32, 42) else fdi for fdi in skipped_teeth(views, mean))]
    for view in detected:
        for fdi in (plain := _plain_areas(view)):
            if fdi - 1 in plain and is_face_on(view, mean, fdi) and gap_mm(view, fdi - 1, fdi) > SETTINGS.gap_mm:
                doubted.append(fdi)
    for first in (14, 24, 34, 44):
        ratios = [
            areas[first + 1] / areas[first]
            for view in detected
            if {first, first + 1} <= set(areas := _plain_areas(view)) and is_face_on(view, mean, first + 1)
        ]
        if ratios and np.mean(ratios) > SETTINGS.molar_ratio:
            doubted.append(first)
    seen = seen_teeth(detected) - seen_teeth([view for view in views if view not in detected])
    return {*{fdi // 10: fdi for fdi in reversed(doubted) if fdi in seen and place_of(fdi) < 7}.values()}
