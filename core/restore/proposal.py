"""The most probable new teeth, given a person's others; and likely alternatives to them."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.linalg import block_diag

from ..errors import InputError
from ..fit.belief import Belief
from ..fit.posterior import stacked
from ..fit.sampler import NO_TAIL, Losses, Target, joined, sample
from ..fit.solver import normal_equations
from ..fit.spread import expected_mm, inverse
from ..fit.terms import Rows, cauchy
from ..geometry.arrays import Array, dot
from ..geometry.mesh import vertex_normals
from ..model import template
from ..model.numbers import ARCH, partner, place_of, row_of
from ..model.prior import GUM, INDEX, MIRROR, PER_TOOTH, SHAPE, SHIFT, SIZE, TURN, Coefficients, Prior
from ..model.restoration import Mismatch
from ..model.uncertainty import Mixing
from ..render.caster import Caster
from .crown import CROWN, PER_CROWN, STRETCH, ZENITH, Crown
from .seating import Meeting, caster_of, meetings_of, trimmed
from .witnesses import Midline, explained, given_others, midline_of

STEPS = 8
STRETCH_SD, OWN_STRETCH_SD = 0.35, 0.03
"""The teeth that fill one gap stretch together, and so freely that its size alters their width and little else."""
NARROWEST, WIDEST = np.log(0.4), np.log(1.15)
"""Below the first there is no room for a tooth. Past the second, a gap looks better than a wider tooth."""
TOUCH_MM, OVERLAP_MM = 0.08, 0.08
BITE_MM, BITE_TAIL_MM = 0.7, 0.5
"""A fit's bite is less sure than its rows, so the opposite teeth hardly move a new one. It is ground to clear them."""
LIKENESS = {"shift": (1.0, 3.0, 2.0), "turn": 0.2, "size": 0.012, "shape": 0.25, "gum": 0.25}
"""How far a new tooth may be from its mirror tooth: mm outward, mesially and towards the bite; radians; log size;
the modes' standard deviations; and mm of gum line."""
LEVEL_MM = 0.08
"""And how far the height of its edge and of its gum line may be. The eye catches these first."""
NATURAL = 4.0
"""Natural partners differ this many times as much. Alternatives and errors go by that."""
MOST_SWEEPS = 3000


@dataclass(frozen=True, eq=False)
class Site:
    """All that bears on the `chosen` teeth. Nothing of what they were before is in it."""

    chosen: list[int]
    kept: dict[int, Array]
    casters: dict[int, Caster]
    meetings: list[Meeting]
    midlines: dict[int, Midline]
    mirrors: dict[int, Crown]
    """The mirror tooth's image, for each chosen tooth whose mirror tooth can be trusted."""
    belief: Belief

    def columns(self, *teeth: int) -> Array:
        return np.concatenate([self.chosen.index(fdi) * PER_CROWN + np.arange(PER_CROWN) for fdi in teeth])


@dataclass(frozen=True, eq=False)
class Proposal:
    """The `crowns`, and the gap in mm that each meeting is left with where the space is too wide to fill."""

    site: Site
    crowns: dict[int, Crown]
    spare_mm: dict[Meeting, float]

    def teeth(self, width_mm: float = 0.0, length_mm: float = 0.0) -> dict[int, Array]:
        new = {fdi: crown.adjusted(width_mm, length_mm) for fdi, crown in self.crowns.items()}
        return trimmed(new, self.site.kept, self.site.meetings)

    def stepped(self, step: Array) -> "Proposal":
        steps = step.reshape(-1, PER_CROWN)
        return replace(self, crowns={c.fdi: c.stepped(s) for c, s in zip(self.crowns.values(), steps, strict=True)})

    @property
    def parameters(self) -> Array:
        return np.concatenate([crown.parameters for crown in self.crowns.values()])


def propose(
    prior: Prior,
    teeth: Mapping[int, Array],
    coefficients: Coefficients,
    trusted: Collection[int],
    chosen: Collection[int],
) -> Proposal:
    """Of the mouth's `teeth`, only the `trusted` ones, which were observed, say what the `chosen` are like."""
    order = sorted(chosen)
    kept = {fdi: vertices for fdi, vertices in teeth.items() if fdi not in chosen}
    witnesses = {fdi: explained(prior, fdi, kept[fdi], coefficients[INDEX[fdi]]) for fdi in kept if fdi in trusted}
    midlines, meetings = {fdi: midline_of(witnesses, fdi) for fdi in order}, meetings_of(prior, order, kept)
    mirrors = {fdi: midlines[fdi].twin(witnesses[partner(fdi)]) for fdi in order if partner(fdi) in witnesses}
    casters = {fdi: caster_of(kept[fdi]) for fdi in {meeting.other for meeting in meetings} & kept.keys()}
    belief = _stretchy(given_others(prior, witnesses, order), order, kept)
    site = Site(order, kept, casters, meetings, midlines, mirrors, belief)
    crowns = {
        fdi: Crown(prior, fdi, own, mirrors[fdi].detail if fdi in mirrors else 0.0)
        for fdi, own in zip(order, site.belief.mean.reshape(-1, PER_CROWN), strict=True)
    }
    proposal = Proposal(site, crowns, dict.fromkeys(meetings, 0.0))
    for step in range(STEPS):
        proposal = _improved(proposal, _target(proposal, 1), step)
        proposal = _with_spare_space(proposal) if step < STEPS - 2 else proposal
    for fdi, crown in proposal.crowns.items():
        if crown.parameters[STRETCH] < NARROWEST:
            raise InputError(f"tooth {fdi}: its neighbours leave no room for it; choose one of them too, or not this")
    return proposal


def alternatives(proposal: Proposal, count: int) -> tuple[list[Proposal], Mixing]:
    """Typical samples of the posterior that differ the most to look at; or none, if the chains do not mix."""
    target = _target(proposal, NATURAL)
    steps, mixing = sample(target, MOST_SWEEPS)
    if steps is None:
        return [], mixing
    faces = template.RINGS[: template.GUM_RING + 1 : 2, np.arange(-12, 13, 3)].ravel()
    outlines = [np.vstack([c.slopes(faces, axis) for axis in c.axes[1:]]) for c in proposal.crowns.values()]
    steps = steps[:: max(len(steps) // 400, 1)]
    looks = steps @ block_diag(*outlines).T
    distance = np.linalg.norm(looks, axis=1)
    distance[distance > np.quantile(distance, 0.7)] = 0
    found, precision = [], target.gauss_newton()[1]
    for _ in range(count):
        pick = distance.argmax()
        distance = np.minimum(distance, np.linalg.norm(looks - looks[pick], axis=1))
        found.append(_reseated(proposal.stepped(steps[pick]), precision))
    return found, mixing


def errors_mm(proposal: Proposal) -> dict[int, Array]:
    """Per vertex, the expected error that there would be were the other teeth known exactly."""
    covariance, found = inverse(_target(proposal, NATURAL).gauss_newton()[1]), {}
    for fdi, crown in proposal.crowns.items():
        own = proposal.site.columns(fdi)
        slopes = crown.slopes(np.arange(template.VERTEX_COUNT), vertex_normals(crown.vertices, template.QUADS))
        found[fdi] = expected_mm(dot(slopes @ covariance[np.ix_(own, own)], slopes))
    return found


def mismatches(proposal: Proposal, teeth: Mapping[int, Array]) -> dict[int, Mismatch]:
    """How finished `teeth` differ from their mirror teeth, or from the likeliest ones had they all the room."""
    site, found = proposal.site, {}
    casters = site.casters | {fdi: caster_of(vertices) for fdi, vertices in teeth.items()}
    gaps = {m: m.gaps_mm(teeth[m.tooth], casters[m.other]).min() for m in site.meetings if m.adjacent}
    for fdi, crown in proposal.crowns.items():
        midline, mirror = site.midlines[fdi], partner(fdi) if fdi in site.mirrors else None
        ideal = site.mirrors[fdi] if mirror else replace(crown, parameters=site.belief.mean[site.columns(fdi)])
        model = midline.mirrored(site.kept[mirror]) if mirror else ideal.vertices
        longer = (teeth[fdi] - model) @ midline.up * (-1 if row_of(fdi) == "upper" else 1)
        gap = max((mm for m, mm in gaps.items() if fdi in (m.tooth, m.other) and np.isfinite(mm)), default=0)
        lengths = crown.width_mm(teeth[fdi]) - ideal.width_mm(model), longer[crown.edge].mean(), -longer[ZENITH].mean()
        found[fdi] = Mismatch(mirror, *(round(float(mm), 2) for mm in (*lengths, max(gap, 0))))
    return found


def _stretchy(belief: Belief, chosen: list[int], kept: Collection[int]) -> Belief:
    """With each tooth's STRETCH."""
    ends = PER_TOOTH * np.arange(1, len(belief.mean) // PER_TOOTH + 1)
    precision = np.insert(np.insert(belief.precision, ends, 0, axis=0), ends, 0, axis=1)
    added = ends + np.arange(len(ends))
    gaps = np.array([np.isin(chosen, run) for run in _enclosed(chosen, kept)], float).reshape(-1, len(chosen))
    precision[np.ix_(added, added)] = inverse(STRETCH_SD**2 * gaps.T @ gaps + OWN_STRETCH_SD**2 * np.eye(len(chosen)))
    return Belief(np.insert(belief.mean, ends, 0), precision)


def _enclosed(chosen: Collection[int], kept: Collection[int]) -> Iterator[list[int]]:
    """Each run of chosen teeth that has a kept one at either end."""
    for arch in ARCH.values():
        for start, end in pairwise(i for i, fdi in enumerate(arch) if fdi not in chosen):
            if end > start + 1 and arch[start] in kept and arch[end] in kept:
                yield list(arch[start + 1 : end])


def _target(proposal: Proposal, looseness: float) -> Target:
    """Over steps from the proposal."""
    belief = proposal.site.belief
    hessian, gradient = normal_equations(_likeness_rows(proposal, looseness), len(belief.mean))
    gradient += belief.precision @ (proposal.parameters - belief.mean)
    return Target(hessian + belief.precision, gradient, _contact_losses(proposal))


def _improved(proposal: Proposal, target: Target, step: int) -> Proposal:
    """Later steps are shorter, as the point of contact jumps about."""
    return proposal.stepped(target.gauss_newton()[0] * (1 if step < 4 else 0.6))


def _reseated(drawn: Proposal, precision: Array) -> Proposal:
    """The nearest teeth to a sample that meet their neighbours where they now truly touch."""
    proposal = drawn
    for step in range(3):
        pull = precision @ (proposal.parameters - drawn.parameters)
        proposal = _improved(proposal, Target(precision / 10, pull / 10, _contact_losses(proposal)), step)
    return proposal


def _likeness_rows(proposal: Proposal, looseness: float) -> Iterator[Rows]:
    """A tooth is like its mirror tooth, even where that is new too."""
    site = proposal.site
    flip = np.ones(PER_CROWN)
    flip[SHIFT], flip[TURN] = MIRROR, -MIRROR
    for fdi, crown in proposal.crowns.items():
        midline, other = site.midlines[fdi], proposal.crowns.get(partner(fdi))
        if not (twin := midline.twin(other) if other and fdi < other.fdi else site.mirrors.get(fdi)):
            continue
        spread = np.full(PER_CROWN, 0.02 if other else np.inf)
        spread[SHIFT], spread[TURN], spread[SIZE], spread[SHAPE], spread[GUM] = LIKENESS.values()
        slopes = np.diag(1 / spread)
        slopes[SHIFT, SHIFT] = slopes[SHIFT, SHIFT] @ crown.axes
        residuals = slopes @ (crown.parameters - twin.parameters)
        # A mirror tooth that is crowded out of its row is no guide to where this one stands.
        slopes[: TURN.stop] *= (trust := cauchy(residuals[: TURN.stop], 2))[:, None]
        residuals[: TURN.stop] *= trust
        model = twin.vertices if other else midline.mirrored(site.kept[partner(fdi)])
        for part in (crown.edge, ZENITH):
            slopes = np.vstack([slopes, crown.slopes(part, midline.up).mean(axis=0) / LEVEL_MM])
            residuals = np.r_[residuals, (crown.vertices - model)[part].mean(axis=0) @ midline.up / LEVEL_MM]
        columns, slopes = (
            (site.columns(fdi, other.fdi), np.hstack([slopes, -slopes * flip]))
            if other
            else (site.columns(fdi), slopes)
        )
        yield Rows(columns, slopes / looseness, residuals / looseness)


def _contact_losses(proposal: Proposal) -> Losses:
    """One residual for each meeting: its narrowest gap, less any that is to be left."""
    site, crowns = proposal.site, proposal.crowns
    size = len(crowns) * PER_CROWN
    casters = site.casters | {
        fdi: caster_of(crowns[fdi].vertices) for fdi in {m.other for m in site.meetings} & {*crowns}
    }
    parts = [Losses(*stacked([], size), np.zeros((2, 0)), np.zeros((2, 0)))]
    for meeting in site.meetings:
        crown = crowns[meeting.tooth]
        gaps = meeting.gaps_mm(crown.vertices, casters[meeting.other])
        if not np.isfinite(gaps.min()):
            continue
        near = CROWN[gaps < gaps.min() + 0.1]
        columns, slopes = site.columns(crown.fdi), -crown.slopes(near, meeting.direction).mean(axis=0)
        if other := crowns.get(meeting.other):
            met = crown.vertices[near].mean(axis=0) + gaps.min() * meeting.direction
            nearest = np.argsort(np.linalg.norm(other.vertices - met, axis=1))[:4]
            columns = site.columns(crown.fdi, other.fdi)
            slopes = np.r_[slopes, other.slopes(nearest, meeting.direction).mean(axis=0)]
        rows = Rows(columns, slopes[None], np.array([gaps.min() - proposal.spare_mm[meeting]]))
        in_row = row_of(meeting.other) == row_of(crown.fdi)
        weights = 1 / (OVERLAP_MM if in_row else BITE_MM), meeting.adjacent / TOUCH_MM
        tails = NO_TAIL if in_row else BITE_TAIL_MM, NO_TAIL
        parts.append(Losses(*stacked([rows], size), np.c_[weights].T, np.c_[tails].T))
    return joined(parts)


def _with_spare_space(proposal: Proposal) -> Proposal:
    """Width past WIDEST is given back as a gap: behind the tooth if it has a neighbour there, as that shows least."""
    spare = dict(proposal.spare_mm)
    for fdi, crown in proposal.crowns.items():
        beside = [m for m in spare if m.adjacent and fdi in (m.tooth, m.other)]
        if beside:
            meeting = max(beside, key=lambda m: place_of(m.tooth) + place_of(m.other))
            excess_mm = (crown.parameters[STRETCH] - WIDEST) * crown.width_mm(crown.vertices)
            spare[meeting] = max(spare[meeting] + excess_mm, 0)
    return replace(proposal, spare_mm=spare)
