"""The most probable new teeth, given a person's others; and likely alternatives to them."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from ..errors import InputError
from ..fit.posterior.surface_error import expected_mm
from ..geometry.arrays import Array, dot
from ..geometry.mesh import vertex_normals
from ..model import template
from ..model.numbers import partner, place_of, row_of
from ..model.prior import INDEX, Coefficients, Prior
from ..model.restoration import Mismatch
from ..model.uncertainty import Mixing
from ..solve.gauss_newton import SolverOptions, gauss_newton
from ..solve.gaussian import Gaussian
from ..solve.least_squares import NormalEquations
from ..solve.linear import invert_spd
from ..solve.metropolis import Target, sample
from .crown import PER_CROWN, STRETCH, Crown
from .measures import ZENITH
from .reference import fit_crown, given_others, midline_of
from .seating import caster_of, meetings_of
from .site import Proposal, Site
from .terms import contact_losses, target_at, with_stretch

SHAPING = SolverOptions(steps=6, stride=(1, 1, 1, 1, 0.6, 0.6))
SETTLING = SolverOptions(steps=2, stride=0.6)
"""Later steps are shorter, since the point of contact jumps about."""
RESEATING = SolverOptions(steps=3)
NARROWEST, WIDEST = np.log(0.35), np.log(1.15)
"""Below the first stretch there is no room for a tooth. Past the second, a gap looks better than a wider tooth."""
TIGHT, GROUND_MM = np.log(0.92), 1.6
"""A tooth with less stretch than TIGHT is ground on each side, by GROUND_MM per unit of stretch, up to half a unit."""
NATURAL = 4.0
"""Natural partners differ this many times as much as designed ones may. Alternatives and errors use that spread."""
MOST_SWEEPS = 3000


def propose(
    prior: Prior,
    teeth: Mapping[int, Array],
    coefficients: Coefficients,
    trusted: Collection[int],
    chosen: Collection[int],
) -> Proposal:
    """Propose the `chosen` teeth. Only the `trusted` ones of the others, which were observed, serve as references."""
    order = sorted(chosen)
    kept = {fdi: vertices for fdi, vertices in teeth.items() if fdi not in chosen}
    references = {fdi: fit_crown(prior, fdi, kept[fdi], coefficients[INDEX[fdi]]) for fdi in kept if fdi in trusted}
    midlines = {fdi: midline_of(references, fdi) for fdi in order}
    meetings = meetings_of(prior, order, kept)
    mirrors = {fdi: midlines[fdi].twin(references[partner(fdi)]) for fdi in order if partner(fdi) in references}
    casters = {fdi: caster_of(kept[fdi]) for fdi in {meeting.other for meeting in meetings} & kept.keys()}
    belief = with_stretch(given_others(prior, references, order), order, kept)
    site = Site(order, kept, casters, meetings, midlines, mirrors, belief)
    crowns = {
        fdi: Crown(prior, fdi, own, mirrors[fdi].detail if fdi in mirrors else 0.0)
        for fdi, own in zip(order, site.belief.mean.reshape(-1, PER_CROWN), strict=True)
    }
    proposal = Proposal(site, crowns, dict.fromkeys(meetings, 0.0))
    proposal = gauss_newton(proposal, _linearised, SHAPING, lambda old, step: _with_spare_space(old.stepped(step)))[0]
    proposal = gauss_newton(proposal, _linearised, SETTLING, Proposal.stepped)[0]
    for fdi, crown in proposal.crowns.items():
        if crown.parameters[STRETCH] < NARROWEST:
            raise InputError(
                f"FDI tooth {fdi}: its neighbours leave no room for it", "choose one of them too, or not this"
            )
    return proposal


def alternatives(proposal: Proposal, count: int) -> tuple[list[Proposal], Mixing]:
    """Return typical samples of the posterior that look the most different, or none if the chains do not mix."""
    target = target_at(proposal, NATURAL)
    steps, mixing = sample(target, MOST_SWEEPS)
    if steps is None:
        return [], mixing
    faces = template.RINGS[: template.GUM_RING + 1 : 2, np.arange(-12, 13, 3)].ravel()
    outlines = [np.vstack([c.jacobian(faces, axis) for axis in c.axes[1:]]) for c in proposal.crowns.values()]
    steps = steps[:: max(len(steps) // 400, 1)]
    looks = steps @ block_diag(*outlines).T
    distance = np.linalg.norm(looks, axis=1)
    distance[distance > np.quantile(distance, 0.7)] = 0
    found, precision = [], target.linearised().hessian
    for _ in range(count):
        pick = distance.argmax()
        distance = np.minimum(distance, np.linalg.norm(looks - looks[pick], axis=1))
        found.append(_reseated(proposal.stepped(steps[pick]), precision))
    return found, mixing


def errors_mm(proposal: Proposal) -> dict[int, Array]:
    """Return the expected error at each vertex, supposing that the other teeth were known exactly."""
    covariance, found = invert_spd(target_at(proposal, NATURAL).linearised().hessian), {}
    for fdi, crown in proposal.crowns.items():
        own = proposal.site.columns(fdi)
        jacobian = crown.jacobian(np.arange(template.VERTEX_COUNT), vertex_normals(crown.vertices, template.QUADS))
        found[fdi] = expected_mm(dot(jacobian @ covariance[np.ix_(own, own)], jacobian))
    return found


def mismatches(proposal: Proposal, teeth: Mapping[int, Array]) -> dict[int, Mismatch]:
    """Return how finished `teeth` differ from their mirror teeth, or else from the prior's likeliest ones."""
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


def _linearised(proposal: Proposal, _: int) -> NormalEquations:
    return target_at(proposal, 1).linearised()


def _reseated(drawn: Proposal, precision: Array) -> Proposal:
    """Return the nearest teeth to a sample that meet their neighbours. A sample's contacts are only linearised."""
    near = Gaussian(drawn.parameters, precision / 10)

    def linearise(proposal: Proposal, _: int) -> NormalEquations:
        return Target(near.linearised(proposal.parameters), contact_losses(proposal)).linearised()

    return gauss_newton(drawn, linearise, RESEATING, Proposal.stepped)[0]


def _with_spare_space(proposal: Proposal) -> Proposal:
    """Turn any stretch past WIDEST into a gap, behind the tooth if it has a neighbour there, as that shows least.

    A narrowed tooth is allowed to overlap its neighbours instead. Once it is ground back, it fills the whole space.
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
