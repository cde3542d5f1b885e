"""The most probable new teeth, given a person's others; and likely alternatives to them."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from ..errors import InputError
from ..fit.spread import expected_mm
from ..geometry.arrays import Array, dot
from ..geometry.linear import inverse
from ..geometry.mesh import vertex_normals
from ..model import template
from ..model.numbers import partner, place_of, row_of
from ..model.prior import INDEX, Coefficients, Prior
from ..model.restoration import Mismatch
from ..model.uncertainty import Mixing
from ..solve.metropolis import Target, sample
from .crown import PER_CROWN, STRETCH, ZENITH, Crown
from .seating import caster_of, meetings_of
from .site import Proposal, Site
from .terms import contact_losses, stretchy, target_at
from .witnesses import explained, given_others, midline_of

STEPS = 8
NARROWEST, WIDEST = np.log(0.35), np.log(1.15)
"""Below the first there is no room for a tooth. Past the second, a gap looks better than a wider tooth."""
TIGHT, GROUND_MM = np.log(0.92), 1.6
"""A narrower tooth than this is ground on each side: so much per unit of stretch, and at most half that."""
NATURAL = 4.0
"""Natural partners differ this many times as much. Alternatives and errors go by that."""
MOST_SWEEPS = 3000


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
    belief = stretchy(given_others(prior, witnesses, order), order, kept)
    site = Site(order, kept, casters, meetings, midlines, mirrors, belief)
    crowns = {
        fdi: Crown(prior, fdi, own, mirrors[fdi].detail if fdi in mirrors else 0.0)
        for fdi, own in zip(order, site.belief.mean.reshape(-1, PER_CROWN), strict=True)
    }
    proposal = Proposal(site, crowns, dict.fromkeys(meetings, 0.0))
    for step in range(STEPS):
        proposal = _improved(proposal, target_at(proposal, 1), step)
        proposal = _with_spare_space(proposal) if step < STEPS - 2 else proposal
    for fdi, crown in proposal.crowns.items():
        if crown.parameters[STRETCH] < NARROWEST:
            raise InputError(
                f"FDI tooth {fdi}: its neighbours leave no room for it", "choose one of them too, or not this"
            )
    return proposal


def alternatives(proposal: Proposal, count: int) -> tuple[list[Proposal], Mixing]:
    """Typical samples of the posterior that differ the most to look at; or none, if the chains do not mix."""
    target = target_at(proposal, NATURAL)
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
    covariance, found = inverse(target_at(proposal, NATURAL).gauss_newton()[1]), {}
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


def _improved(proposal: Proposal, target: Target, step: int) -> Proposal:
    """Later steps are shorter, as the point of contact jumps about."""
    return proposal.stepped(target.gauss_newton()[0] * (1 if step < 4 else 0.6))


def _reseated(drawn: Proposal, precision: Array) -> Proposal:
    """The nearest teeth to a sample that meet their neighbours where they now truly touch."""
    proposal = drawn
    for step in range(3):
        pull = precision @ (proposal.parameters - drawn.parameters)
        proposal = _improved(proposal, Target(precision / 10, pull / 10, contact_losses(proposal)), step)
    return proposal


def _with_spare_space(proposal: Proposal) -> Proposal:
    """Width past WIDEST is given back as a gap: behind the tooth if it has a neighbour there, as that shows least.

    A narrowed tooth is let into its neighbours instead. Ground back, it then fills the whole space between them.
    """
    spare = dict(proposal.spare_mm)
    for fdi, crown in proposal.crowns.items():
        stretch, beside = crown.parameters[STRETCH], [m for m in spare if m.adjacent and fdi in (m.tooth, m.other)]
        if beside:
            meeting = max(beside, key=lambda m: place_of(m.tooth) + place_of(m.other))
            spare[meeting] = max(spare[meeting] + (stretch - WIDEST) * crown.width_mm(crown.vertices), 0)
        if stretch < TIGHT:
            spare |= {
                m: max(GROUND_MM * (stretch - TIGHT), -GROUND_MM / 2) for m in beside if m.other in proposal.site.kept
            }
    return replace(proposal, spare_mm=spare)
