"""The posterior of new teeth: what the other teeth say, likeness to the mirror tooth, and contact."""

from collections.abc import Collection, Iterator
from itertools import pairwise

import numpy as np

from ..model.numbers import ARCH, partner, row_of
from ..model.prior import GUM, MIRROR, PER_TOOTH, ROTATION, SHAPE, SHIFT, SIZE
from ..solve.gaussian import Gaussian
from ..solve.least_squares import NormalEquations, Residuals, stack
from ..solve.linear import invert_spd
from ..solve.metropolis import NO_TAIL, Losses, Target
from ..solve.robust import cauchy_weight
from .crown import PER_CROWN
from .measures import CROWN, ZENITH
from .seating import caster_of
from .site import Proposal

STRETCH_SD, OWN_STRETCH_SD = 0.35, 0.03
"""The teeth that fill one gap stretch together, and so freely that the gap changes their width and little else."""
TOUCH_MM, OVERLAP_MM = 0.08, 0.08
"""How far a new tooth may stand from its neighbour, or in it."""
BITE_MM, BITE_TAIL_MM = 0.7, 0.5
"""A fit's bite is less sure than its rows, so the opposite teeth hardly move a new one. It is ground to clear them."""
LIKENESS = {"shift": (1.0, 3.0, 2.0), "turn": 0.2, "size": 0.012, "shape": 0.25, "gum": 0.25}
"""How far a new tooth may be from its mirror tooth: mm outward, mesially and towards the bite; radians; log size;
the modes' standard deviations; and mm of gum line."""
LEVEL_MM = 0.08
"""How far the heights of its edge and its gum line may be from the mirror tooth's. The eye catches these first."""


def with_stretch(belief: Gaussian, chosen: list[int], kept: Collection[int]) -> Gaussian:
    """Extend a prior over the chosen teeth by each one's STRETCH."""
    ends = PER_TOOTH * np.arange(1, len(belief.mean) // PER_TOOTH + 1)
    precision = np.insert(np.insert(belief.precision, ends, 0, axis=0), ends, 0, axis=1)
    added = ends + np.arange(len(ends))
    gaps = np.array([np.isin(chosen, run) for run in _enclosed(chosen, kept)], float).reshape(-1, len(chosen))
    precision[np.ix_(added, added)] = invert_spd(
        STRETCH_SD**2 * gaps.T @ gaps + OWN_STRETCH_SD**2 * np.eye(len(chosen))
    )
    return Gaussian(np.insert(belief.mean, ends, 0), precision)


def _enclosed(chosen: Collection[int], kept: Collection[int]) -> Iterator[list[int]]:
    """Yield each run of chosen teeth that has a kept one at either end."""
    for arch in ARCH.values():
        for start, end in pairwise(i for i, fdi in enumerate(arch) if fdi not in chosen):
            if end > start + 1 and arch[start] in kept and arch[end] in kept:
                yield list(arch[start + 1 : end])


def target_at(proposal: Proposal, looseness: float) -> Target:
    """Return the density of steps from the proposal. `looseness` multiplies the spreads of likeness."""
    belief = proposal.site.belief
    likeness = NormalEquations.of(_likeness_residuals(proposal, looseness), len(belief.mean))
    return Target(likeness + belief.linearised(proposal.parameters), contact_losses(proposal))


def _likeness_residuals(proposal: Proposal, looseness: float) -> Iterator[Residuals]:
    """Hold each tooth like its mirror tooth, even where that is new too."""
    site = proposal.site
    flip = np.ones(PER_CROWN)
    flip[SHIFT], flip[ROTATION] = MIRROR, -MIRROR
    for fdi, crown in proposal.crowns.items():
        midline, other = site.midlines[fdi], proposal.crowns.get(partner(fdi))
        if not (twin := midline.twin(other) if other and fdi < other.fdi else site.mirrors.get(fdi)):
            continue
        spread = np.full(PER_CROWN, 0.02 if other else np.inf)
        spread[SHIFT], spread[ROTATION], spread[SIZE], spread[SHAPE], spread[GUM] = LIKENESS.values()
        jacobian = np.diag(1 / spread)
        jacobian[SHIFT, SHIFT] = jacobian[SHIFT, SHIFT] @ crown.axes
        residuals = jacobian @ (crown.parameters - twin.parameters)
        # A mirror tooth that is crowded out of its row is no guide to where this one stands.
        jacobian[: ROTATION.stop] *= (weights := cauchy_weight(residuals[: ROTATION.stop], 2))[:, None]
        residuals[: ROTATION.stop] *= weights
        model = twin.vertices if other else midline.mirrored(site.kept[partner(fdi)])
        for part in (crown.edge, ZENITH):
            jacobian = np.vstack([jacobian, crown.jacobian(part, midline.up).mean(axis=0) / LEVEL_MM])
            residuals = np.r_[residuals, (crown.vertices - model)[part].mean(axis=0) @ midline.up / LEVEL_MM]
        columns = site.columns(fdi, other.fdi) if other else site.columns(fdi)
        jacobian = np.hstack([jacobian, -jacobian * flip]) if other else jacobian
        yield Residuals(columns, jacobian / looseness, residuals / looseness)


def contact_losses(proposal: Proposal) -> Losses:
    """Return one residual for each meeting, which is its narrowest gap, less any that is to be left."""
    site, crowns = proposal.site, proposal.crowns
    size = len(crowns) * PER_CROWN
    casters = site.casters | {
        fdi: caster_of(crowns[fdi].vertices) for fdi in {m.other for m in site.meetings} & {*crowns}
    }
    parts = [Losses(*stack([], size), np.zeros((2, 0)), np.zeros((2, 0)))]
    for meeting in site.meetings:
        crown = crowns[meeting.tooth]
        gaps = meeting.gaps_mm(crown.vertices, casters[meeting.other])
        if not np.isfinite(gaps.min()):
            continue
        near = CROWN[gaps < gaps.min() + 0.1]
        columns, jacobian = site.columns(crown.fdi), -crown.jacobian(near, meeting.direction).mean(axis=0)
        if other := crowns.get(meeting.other):
            met = crown.vertices[near].mean(axis=0) + gaps.min() * meeting.direction
            nearest = np.argsort(np.linalg.norm(other.vertices - met, axis=1))[:4]
            columns = site.columns(crown.fdi, other.fdi)
            jacobian = np.r_[jacobian, other.jacobian(nearest, meeting.direction).mean(axis=0)]
        gap = Residuals(columns, jacobian[None], np.array([gaps.min() - proposal.spare_mm[meeting]]))
        in_row = row_of(meeting.other) == row_of(crown.fdi)
        weights = 1 / (OVERLAP_MM if in_row else BITE_MM), 1 / TOUCH_MM if meeting.adjacent else 0
        tails = NO_TAIL if in_row else BITE_TAIL_MM, NO_TAIL
        parts.append(Losses(*stack([gap], size), np.c_[weights].T, np.c_[tails].T))
    return Losses.joined(parts)
