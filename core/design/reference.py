"""Reference teeth: the person's other teeth, and what they predict of those to be restored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..fit.shape import IS_LOWER
from ..fit.terms import tooth_columns
from ..geometry.arrays import Array, unit
from ..geometry.transforms import rotation, skew
from ..model import template
from ..model.numbers import TEETH, is_left, partner, row_of
from ..model.prior import INDEX, MIRROR, MODES, PER_TOOTH, ROTATION, SHIFT, SIZE, Prior
from ..solve.gauss_newton import SolverOptions, gauss_newton
from ..solve.gaussian import Gaussian
from ..solve.least_squares import NormalEquations
from ..solve.robust import cauchy_weight
from .crown import Crown
from .measures import CROWN

ROW_SHIFT_MM, ROW_ROTATION_RAD, ROW_LOG_SIZE = 2.0, 0.03, 0.06
"""How far a whole row may be from the prior's, since a mouth may have been measured or edited."""
MODE_SD = 0.6
"""How far a mesh may move a tooth's modes from the fit's, so that a chip stays out of them."""
RELIEF_MM = 0.3
"""Relief up to about this high is a tooth's own form, which its partner shares. More is damage."""
TOLERANCES_MM = (5, 1, RELIEF_MM)
"""The schedule on which the model is fitted to a reference tooth."""
PAIR_MM, MIDLINE_SD = 0.8, 0.025
"""How far partners are from each other's mirror images, and how far the midline turns, in radians."""


@dataclass(frozen=True, eq=False)
class Midline:
    """The plane in which a row is most nearly its own mirror image."""

    normal: Array
    offset_mm: float

    @property
    def reflection(self) -> Array:
        return np.eye(3) - 2 * np.outer(self.normal, self.normal)

    @property
    def up(self) -> Array:
        return unit(np.array([0, 0, 1.0]) - self.normal[2] * self.normal)

    def mirrored(self, vertices: Array) -> Array:
        """Return the mirror image of a tooth's vertices, in its partner's order."""
        return vertices[template.MIRRORED] @ self.reflection + 2 * self.offset_mm * self.normal

    def twin(self, crown: Crown) -> Crown:
        """Return a crown's mirror image, as the partner tooth."""
        fdi, own = partner(crown.fdi), crown.parameters.copy()
        own[SHIFT] = crown.centre @ self.reflection + 2 * self.offset_mm * self.normal - crown.prior.centres[INDEX[fdi]]
        own[ROTATION] = cv2.Rodrigues(self.reflection @ rotation(own[ROTATION]) * MIRROR)[0][:, 0]
        detail = np.broadcast_to(crown.detail, (template.VERTEX_COUNT, 3))[template.MIRRORED] * MIRROR
        return Crown(crown.prior, fdi, own, detail)


def fit_crown(prior: Prior, fdi: int, vertices: Array, start: Array) -> Crown:
    """Fit the model to a tooth's mesh, which a scan or an artist may have moved from the coefficients `start`."""
    some = CROWN[::13]
    directions = np.tile(np.eye(3), (len(some), 1))
    precisions = np.full(PER_TOOTH, 1e-3)
    precisions[MODES] = MODE_SD**-2
    near_start = Gaussian(start, np.diag(precisions))

    def linearise(own: Array, iteration: int) -> NormalEquations:
        miss = (prior.tooth(fdi, own) - vertices)[some]
        weights = cauchy_weight(np.linalg.norm(miss, axis=1), TOLERANCES_MM[iteration]).repeat(3) / (3 * RELIEF_MM)
        jacobian = weights[:, None] * prior.jacobian(fdi, own, some.repeat(3), directions)
        return NormalEquations(jacobian.T @ jacobian, weights * miss.ravel() @ jacobian) + near_start.linearised(own)

    own = gauss_newton(start, linearise, SolverOptions(len(TOLERANCES_MM)))[0]
    detail = np.where(template.IS_CROWN[:, None], (vertices - prior.tooth(fdi, own)) @ rotation(own[ROTATION]), 0)
    detail *= cauchy_weight(np.percentile(np.linalg.norm(detail[CROWN], axis=1), 95), RELIEF_MM) ** 2
    return Crown(prior, fdi, np.r_[own, 0], detail)


def midline_of(references: Mapping[int, Crown], fdi: int) -> Midline:
    """Return the midline of this tooth's row."""
    left = [
        each for each in references if row_of(each) == row_of(fdi) and is_left(each) and partner(each) in references
    ]
    pairs = np.array([[references[each].centre, references[partner(each)].centre] for each in left]).reshape(-1, 2, 3)
    across = pairs[:, 0] - pairs[:, 1]
    normal = unit(across[:, 0] @ across + [(PAIR_MM / MIDLINE_SD) ** 2, 0, 0])
    return Midline(normal, float(np.median(pairs.mean(axis=1) @ normal)) if left else 0.0)


def given_others(prior: Prior, references: Mapping[int, Crown], chosen: Sequence[int]) -> Gaussian:
    """Return the prior over the chosen teeth, given the reference teeth."""
    asked, known = (tooth_columns(*(INDEX[fdi] for fdi in teeth)) for teeth in (chosen, references))
    values = np.concatenate([crown.parameters[:PER_TOOTH] for crown in references.values()])
    return Gaussian.conditional(prior.covariance + _row_covariance(prior), asked, known, values)


def _row_covariance(prior: Prior) -> Array:
    modes = np.zeros((len(TEETH), PER_TOOTH, 7))
    modes[:, SHIFT, :3] = ROW_SHIFT_MM * np.eye(3)
    modes[:, SHIFT, 3:6] = -ROW_ROTATION_RAD * skew(prior.centres)
    modes[:, ROTATION, 3:6] = ROW_ROTATION_RAD * np.eye(3)
    modes[:, SHIFT, 6] = ROW_LOG_SIZE * prior.centres
    modes[:, SIZE, 6] = ROW_LOG_SIZE
    rows = np.hstack([np.where(own[:, None, None], modes, 0).reshape(-1, 7) for own in (IS_LOWER, ~IS_LOWER)])
    return rows @ rows.T
