"""Which teeth a person has. The detector may have given the number of one that is gone to the next."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ...geometry.arrays import Array
from ...geometry.cameras import Camera
from ...geometry.mesh import triangulate
from ...model import template
from ...model.contact import contacts, neighbours
from ...model.numbers import ARCH, ROWS, TEETH, place_of, row_of
from ...model.prior import INDEX, SHIFT
from ...render.caster import Caster, join_surfaces
from ...solve.robust import cauchy_loss
from ..draft import Draft, make_draft
from ..shape import SLOT, Shape
from ..terms import outline_error_mm
from ..vacancy import seen_teeth, vacancy_costs
from ..view import PosedView
from .readings import closed_up, without

COARSE_TRIANGLES = triangulate(template.quads(2))


@dataclass(frozen=True)
class CensusSettings:
    """Costs are negative log probabilities."""

    missing: float = 4.5  # Of a tooth's being gone,
    widening: float = 0.7  # or if it stood beside a gap, as about a third of the teeth that border one are gone too.
    outline_weight: float = 0.3  # A draft's own cost counts this much, as outlines err in long stretches,
    noise_share: float = 0.04  # and is this share uncertain, as it has not converged.
    gap_mm: float = 3.0  # A space between two teeth with consecutive numbers may have held one, if it is wider.
    cost_per_gap_mm: float = 4.0  # What each mm more of it promises to save.
    trials: int = 3  # At most this many other counts are drafted, since each takes as long as the first.
    covered_share: float = 0.65  # A detected tooth takes the number of a fitted one that covers this much of it.
    redraft_mm2: float = 12.0  # A misnumbered patch this large may have misplaced its camera, so the draft is remade.


SETTINGS = CensusSettings()


def take_census(views: Sequence[PosedView], mean: Shape, missing: Collection[int]) -> Draft:
    """Return the draft of least cost. Each trial takes out the teeth of one row whose loss promises the most."""

    def draft(closed: frozenset[int]) -> Draft:
        gone = {*missing, *closed}
        readings = [without(closed_up(view.evidence, closed), gone) for view in views]
        kept = [replace(v, evidence=r) for v, r in zip(views, readings, strict=True) if r.contours.teeth]
        gone |= lacking_by_vacancy(kept, mean)
        return _renumbered_by_fit(make_draft(kept, mean.prior, gone), gone)

    def cost(draft: Draft) -> float:
        shape, absent = draft.shape, set(TEETH) - {*draft.shape.present, *missing}
        vacancy = _denial(draft.views, shape)[SLOT[list(shape.present)]].sum()
        return SETTINGS.outline_weight * draft.cost + vacancy + _loss_cost(absent)

    closed, best = frozenset[int](), draft(frozenset())
    for gone in _promising_losses(views, best, missing)[: SETTINGS.trials] if best.views else ():
        if not {fdi // 10 for fdi in gone} & {fdi // 10 for fdi in closed}:
            rival = draft(closed | gone)
            if cost(rival) + SETTINGS.noise_share * SETTINGS.outline_weight * best.cost < cost(best):
                best, closed = rival, closed | gone
    return best


def lacking_by_vacancy(views: Sequence[PosedView], shape: Shape) -> set[int]:
    """Return the teeth that no photo outlines, and whose places are empty enough to outweigh the cost of a loss."""
    denial = _denial(views, shape)
    return {fdi for fdi in set(TEETH) - seen_teeth(views) if denial[INDEX[fdi]] > SETTINGS.missing}


def _loss_cost(absent: Collection[int]) -> float:
    """Return the prior cost of these teeth's being gone."""
    widening = sum(a in absent and b in absent for arch in ARCH.values() for a, b in pairwise(arch))
    return SETTINGS.missing * (len(absent) - widening) + SETTINGS.widening * widening


def _denial(views: Sequence[PosedView], shape: Shape) -> Array:
    return sum((vacancy_costs(view, shape) for view in views), np.zeros(len(TEETH)))


def _promising_losses(views: Sequence[PosedView], draft: Draft, missing: Collection[int]) -> list[frozenset[int]]:
    """Return sets of teeth whose loss may lower the cost, best first: each quadrant's likeliest, a row at a time."""
    shape, detected = draft.shape, [view for view in draft.views if not view.observation.drawn]
    numbered = seen_teeth([view for view in views if not view.observation.drawn])
    promise = dict.fromkeys(numbered - seen_teeth([view for view in views if view.observation.drawn]), 0.0)
    gains, denial = _gains_as_next_tooth(detected, shape), _denial(draft.views, shape)
    teeth = shape.by_tooth(shape.vertices)
    gaps = {
        max(each.teeth): each.gap_mm
        for each in contacts(teeth, neighbours(teeth))
        if abs(np.subtract(*each.teeth)) == 1
    }
    absent = set(TEETH) - set(shape.present)
    for fdi in promise:
        moved = {new - 1 for view in detected for new in _moved_numbers(view, fdi)}
        promise[fdi] = (
            gains[SLOT[list(moved)]].sum() + denial[INDEX[fdi]] + _loss_cost(absent) - _loss_cost({*absent, fdi})
        )
        promise[fdi] += SETTINGS.cost_per_gap_mm * max(0, gaps.get(fdi, 0) - SETTINGS.gap_mm)
        if fdi - 1 in absent and place_of(fdi) > 2:  # The first draft has drawn this tooth to wherever the gap ends.
            promise[fdi] = max(promise[fdi], SETTINGS.widening)
        if fdi in (31, 41):  # Lower front teeth are so alike that a gap anywhere among them is an incisor's.
            promise[fdi] += SETTINGS.missing * sum(
                later not in teeth or denial[INDEX[later]] > 0 for later in range(fdi + 1, fdi + 4)
            )
    promise |= {fdi: np.inf for fdi in missing if fdi in promise}
    ranked = sorted((fdi for fdi in promise if promise[fdi] > 0 and place_of(fdi) < 7), key=promise.__getitem__)
    likeliest = {fdi // 10: fdi for fdi in ranked}.values()
    rows = [frozenset(fdi for fdi in likeliest if row_of(fdi) == row) for row in ROWS]
    singles = [frozenset({fdi}) for fdi in reversed(ranked)]
    return [gone for gone in dict.fromkeys([*rows, *singles]) if gone]


def _moved_numbers(view: PosedView, gone: int) -> Array:
    after = closed_up(view.evidence, [gone]).numbers
    return after[(after != view.evidence.numbers) & (SLOT[after] >= 0)]


def _gains_as_next_tooth(views: Sequence[PosedView], shape: Shape) -> Array:
    """Return how much better each tooth's outlines suit the usual tooth of the next place than of its own."""
    prior, behind = shape.prior, {fdi: fdi + 1 for fdi in TEETH if place_of(fdi) < 7}
    own, moved = prior.mean(), prior.mean()
    own[:, SHIFT] = shape.coefficients[:, SHIFT]
    before, after = SLOT[list(behind)], SLOT[list(behind.values())]
    moved[after, SHIFT] = (prior.centres + own[:, SHIFT])[before] - prior.centres[after]
    as_own, as_next = Shape(prior, own, TEETH), Shape(prior, moved, tuple(behind.values()))
    gains = np.zeros(len(TEETH) + 1)
    for view in views:
        shifted = replace(view, evidence=view.evidence.renumbered({fdi: fdi + 1 for fdi in TEETH}))
        if shifted.contours.teeth:
            gains[before] += _tooth_costs(view, as_own)[before] - _tooth_costs(shifted, as_next)[after]
    return gains


def _tooth_costs(view: PosedView, shape: Shape) -> Array:
    losses = cauchy_loss(view.match(shape).miss_mm, 0.5) / outline_error_mm(view.contours, view.pose.px_per_mm) ** 2
    return SETTINGS.outline_weight * np.bincount(SLOT[view.contours.tooth], losses, len(TEETH))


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
