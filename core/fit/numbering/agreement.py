"""What one reading of a photo says of the teeth by itself, and the log odds that two show the same mouth."""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from ...geometry.arrays import Array
from ...model.numbers import TEETH
from ...model.prior import PARTNERS, PER_TOOTH, Prior, mirror_image
from ...solve.gaussian import Gaussian
from ...solve.linear import invert_spd
from ..belief import first_belief
from ..shape import SLOT, Shape
from ..solver import RefineOptions, refine, teeth_equations
from ..terms import outline_cost, tooth_columns
from ..vacancy import vacancy_costs
from ..view import PosedView
from .census import SETTINGS as CENSUS
from .census import lacking_by_vacancy

ALONE = (
    RefineOptions(steps=2, stiffness=6, tolerance_mm=1.0, contact=False),
    RefineOptions(steps=2, stiffness=1, tolerance_mm=0.5, contact=False),
)
"""The short fit of the teeth to one reading."""


@dataclass(frozen=True)
class AgreementSettings:
    own_error: float = 0.1  # Each photo errs by itself with this share of the prior's variance.
    usual_misfit_mm: float = 0.14  # A photo that its own teeth miss by more than this errs that much more.
    least_precision: float = 0.15  # A direction of which a photo says less than this, beside the prior, is dropped.
    shape_weight: float = 0.5  # Outlines err in long stretches, so their log odds count this much.
    strangers_share: float = 0.5  # Two strangers' photos share this much of what they say, as the detector errs alike.
    misread_quadrant: float = 5.0  # The cost of two photos' disagreeing about a whole quadrant.
    miscount: float = 2.5  # One photo may outline a tooth that another denies, at this cost.
    colour_sd: float = 0.06  # Of a tooth's log colour from its neighbours', by light and by chance.
    odd_sd: float = 0.25  # The same for a stained, dead or crowned tooth.
    odd_share: float = 0.04  # So many teeth are such, in every photo,
    odd_alone_share: float = 0.08  # and so many seem so in one alone.


SETTINGS = AgreementSettings()


@dataclass(frozen=True, eq=False)
class Testimony:
    """One reading, fitted alone at this `cost`.

    Its outlines amount to measuring `values` of `rows @ x`, with unit errors, where x is the flat coefficients. It has
    for each tooth whether it is `seen`, its `vacancy` cost, and its `colours` beside its neighbours' (NaN if unseen).
    """

    view: PosedView
    shape: Shape
    cost: float
    rows: Array
    values: Array
    seen: Array
    vacancy: Array
    colours: Array

    def mirrored(self) -> "Testimony":
        """Return what the photo says if it is a mirror image. The view and the shape stay as they were fitted."""
        rows = mirror_image(self.rows.reshape(-1, len(TEETH), PER_TOOTH)).reshape(self.rows.shape)
        by_tooth = {name: getattr(self, name)[PARTNERS] for name in ("seen", "vacancy", "colours")}
        return replace(self, rows=rows, **by_tooth)

    @cached_property
    def spread(self) -> Array:
        """The covariance of its measurements with the coefficients."""
        return self.rows @ _covariance(self.shape.prior)

    @cached_property
    def by_quadrant(self) -> list[Array]:
        """How its measurements depend on what is peculiar to each quadrant, in units of unit variance."""
        return [
            rows @ root for rows, root in zip(np.hsplit(self.rows, 4), _quadrant_roots(self.shape.prior), strict=True)
        ]


def testimony_of(view: PosedView, prior: Prior) -> Testimony:
    """Fit the teeth to one view, and summarise its outlines by Laplace's method."""
    shape, belief = Shape(prior, prior.mean(), TEETH), _belief(prior)
    shape = shape.lacking(lacking_by_vacancy([view], shape))
    if len(shape.present) < len(TEETH):
        belief = first_belief(shape, {})
    for options in ALONE:
        (view,), shape = refine([view], shape, belief, options)
    cost = outline_cost(view, shape, ALONE[-1].tolerance_mm) + belief.cost(shape.coefficients)
    equations = teeth_equations([view], shape, ALONE[-1])
    columns = tooth_columns(*SLOT[view.contours.teeth])
    root = np.linalg.cholesky(_covariance(prior)[np.ix_(columns, columns)].astype(float))
    hessian = equations.hessian[np.ix_(columns, columns)]
    precisions, axes = np.linalg.eigh((root.T @ hessian @ root).astype(np.float32))
    kept = precisions > SETTINGS.least_precision
    precisions, directions = precisions[kept], root @ axes[:, kept]
    # Each row measures one of these directions, in units in which the prior has unit variance.
    own = (hessian @ directions).T / precisions[:, None]
    values = own @ shape.coefficients.ravel()[columns] - equations.gradient[columns] @ directions / precisions
    poorness = max(1, view.match(shape).misfit_mm / SETTINGS.usual_misfit_mm)
    weights = 1 / np.sqrt(poorness**2 * (1 / precisions + SETTINGS.own_error))
    rows = np.zeros((len(own), shape.coefficients.size), np.float32)
    rows[:, columns] = weights[:, None] * own
    seen = np.isin(TEETH, view.contours.teeth)
    return Testimony(view, shape, cost, rows, weights * values, seen, vacancy_costs(view, shape), _colours(view))


def agreement(a: Testimony, b: Testimony) -> tuple[float, float]:
    """Return the log odds that two readings are of one mouth, and that they are of two, against being unrelated.

    One mouth is known by its outlines, its gaps and its colouring.
    """
    one, two = _shape_odds(a, b)
    return one + _presence_odds(a, b) + _colour_odds(a.colours, b.colours), two


def _shape_odds(a: Testimony, b: Testimony) -> tuple[float, float]:
    """Return both odds by the outlines. Those of one mouth may disagree about a quadrant, which one has miscounted."""
    own_a, own_b = (1 + np.einsum("ij,ij->i", each.spread, each.rows) for each in (a, b))

    def odds(across: Array) -> float:
        """Return the log of the density of b's measurements given a's, over their density under the prior alone."""
        miss = b.values - across @ (a.values / own_a)
        factor = cho_factor(np.diag(own_b) - (across / own_a) @ across.T.astype(float), check_finite=False)
        given = miss @ cho_solve(factor, miss, check_finite=False) + 2 * np.log(factor[0].diagonal()).sum()
        return SETTINGS.shape_weight * float(b.values @ (b.values / own_b) + np.log(own_b).sum() - given) / 2

    across = b.rows @ a.spread.T
    shared = (
        columns for columns in zip(a.by_quadrant, b.by_quadrant, strict=True) if all(each.any() for each in columns)
    )
    apart = [odds(across - of_b @ of_a.T) - SETTINGS.misread_quadrant for of_a, of_b in shared]
    return float(np.logaddexp.reduce([odds(across), *apart])), odds(SETTINGS.strangers_share * across)


def _presence_odds(a: Testimony, b: Testimony) -> float:
    def cost(*both: Testimony) -> Array:
        absent = CENSUS.missing + SETTINGS.miscount * sum(each.seen for each in both)
        return np.minimum(sum(each.vacancy for each in both), absent)

    return float(np.sum(cost(a) + cost(b) - cost(a, b)))


def _colour_odds(a: Array, b: Array) -> float:
    def density(colours: Array, variance: float) -> Array:
        return np.exp(-np.sum(colours**2, axis=1) / variance / 2) / variance ** (colours.shape[1] / 2) + 1e-12

    both = ~np.isnan(a + b)[:, 0]
    a, b, usual, odd = a[both], b[both], SETTINGS.colour_sd**2, SETTINGS.odd_sd**2
    alone = [
        (1 - SETTINGS.odd_alone_share) * density(each, usual) + SETTINGS.odd_alone_share * density(each, odd)
        for each in (a, b)
    ]
    shared = density((a - b) / np.sqrt(2), 2 * usual) * density((a + b) / np.sqrt(2), 2 * odd)
    apart = [
        (1 - SETTINGS.odd_share) * own + SETTINGS.odd_share * density(each, odd)
        for own, each in zip(alone, (a, b), strict=True)
    ]
    together = (1 - SETTINGS.odd_share) * alone[0] * alone[1] + SETTINGS.odd_share * shared
    return float(np.log(together / (apart[0] * apart[1])).sum())


def _colours(view: PosedView) -> Array:
    """Return each tooth's log lightness and yellowness, less the mean of its two neighbours'."""
    colours = np.full((len(TEETH) + 1, 2), np.nan)
    for label, colour in view.evidence.matte.colours.items():
        colours[SLOT[view.evidence.numbers[label]]] = colour
    rows = np.pad(colours[:-1].reshape(2, -1, 2), ((0, 0), (1, 1), (0, 0)), constant_values=np.nan)
    return (rows[:, 1:-1] - (rows[:, 2:] + rows[:, :-2]) / 2).reshape(-1, 2)


@cache
def _belief(prior: Prior) -> Gaussian:
    return first_belief(Shape(prior, prior.mean(), TEETH), {})


@cache
def _covariance(prior: Prior) -> Array:
    return invert_spd(_belief(prior).precision).astype(np.float32)


@cache
def _quadrant_roots(prior: Prior) -> list[Array]:
    """Return a square root of each quadrant's covariance, given the other three."""
    precision = _belief(prior).precision
    blocks = (precision[np.ix_(own, own)] for own in np.split(np.arange(len(precision)), 4))
    return [np.linalg.cholesky(invert_spd(block)).astype(np.float32) for block in blocks]
