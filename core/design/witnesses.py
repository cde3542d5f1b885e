"""What a person's other teeth say of those to be restored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..fit.belief import Belief
from ..fit.shape import IS_LOWER
from ..fit.terms import cauchy, tooth_columns
from ..geometry.arrays import Array, unit
from ..geometry.linear import inverse, solved
from ..geometry.transforms import rotation, skew
from ..model import template
from ..model.numbers import TEETH, is_left, partner, row_of
from ..model.prior import INDEX, MIRROR, MODES, PER_TOOTH, SHIFT, SIZE, TURN, Prior
from .crown import CROWN, Crown

ROW_SD = (2.0, 0.03, 0.06)
"""A whole row's shift in mm, turn in radians and log size: a measured or edited mouth need not be the prior's."""
MODE_SD = 0.6
"""How far a mesh may move a tooth's modes from the fit's, so that a chip stays out of them."""
RELIEF_MM = 0.3
"""Relief up to about this high is a tooth's own form, which its partner shares. More is damage."""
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
        """A tooth's vertices, as its partner's."""
        return vertices[template.MIRRORED] @ self.reflection + 2 * self.offset_mm * self.normal

    def twin(self, crown: Crown) -> Crown:
        """Its mirror image, as its partner."""
        fdi, own = partner(crown.fdi), crown.parameters.copy()
        own[SHIFT] = crown.centre @ self.reflection + 2 * self.offset_mm * self.normal - crown.prior.centres[INDEX[fdi]]
        own[TURN] = cv2.Rodrigues(self.reflection @ rotation(own[TURN]) * MIRROR)[0][:, 0]
        detail = np.broadcast_to(crown.detail, (template.VERTEX_COUNT, 3))[template.MIRRORED] * MIRROR
        return Crown(crown.prior, fdi, own, detail)


def explained(prior: Prior, fdi: int, vertices: Array, start: Array) -> Crown:
    """A tooth as it stands in the mouth, where a scan or an artist may have moved it from the fit's `start`."""
    some, own = CROWN[::13], start.copy()
    rows, directions = some.repeat(3), np.tile(np.eye(3), (len(some), 1))
    firmness = np.full(PER_TOOTH, 1e-3)
    firmness[MODES] = MODE_SD**-2
    for tolerance_mm in (5, 1, RELIEF_MM):
        miss = (prior.tooth(fdi, own) - vertices)[some]
        weights = cauchy(np.linalg.norm(miss, axis=1), tolerance_mm).repeat(3) / (3 * RELIEF_MM)
        slopes = weights[:, None] * prior.slopes(fdi, own, rows, directions)
        own -= solved(slopes.T @ slopes + np.diag(firmness), weights * miss.ravel() @ slopes + firmness * (own - start))
    detail = (vertices - prior.tooth(fdi, own)) @ rotation(own[TURN]) * template.IS_CROWN[:, None]
    detail *= cauchy(np.percentile(np.linalg.norm(detail[CROWN], axis=1), 95), RELIEF_MM) ** 2
    return Crown(prior, fdi, np.r_[own, 0], detail)


def midline_of(witnesses: Mapping[int, Crown], fdi: int) -> Midline:
    """That of this tooth's row."""
    left = [each for each in witnesses if row_of(each) == row_of(fdi) and is_left(each) and partner(each) in witnesses]
    pairs = np.array([[witnesses[each].centre, witnesses[partner(each)].centre] for each in left]).reshape(-1, 2, 3)
    across = pairs[:, 0] - pairs[:, 1]
    normal = unit(across[:, 0] @ across + [(PAIR_MM / MIDLINE_SD) ** 2, 0, 0])
    return Midline(normal, float(np.median(pairs.mean(axis=1) @ normal)) if left else 0.0)


def given_others(prior: Prior, witnesses: Mapping[int, Crown], chosen: Sequence[int]) -> Belief:
    """The prior over the chosen teeth, given the witnesses."""
    covariance = prior.covariance + _row_covariance(prior)
    known, asked = (np.concatenate([tooth_columns(INDEX[fdi]) for fdi in teeth]) for teeth in (witnesses, chosen))
    gain = solved(covariance[np.ix_(known, known)], covariance[np.ix_(known, asked)]).T
    mean = gain @ np.concatenate([crown.parameters[:PER_TOOTH] for crown in witnesses.values()])
    return Belief(mean, inverse(covariance[np.ix_(asked, asked)] - gain @ covariance[np.ix_(known, asked)]))


def _row_covariance(prior: Prior) -> Array:
    (shift, turn, size), modes = ROW_SD, np.zeros((len(TEETH), PER_TOOTH, 7))
    modes[:, SHIFT, :3] = shift * np.eye(3)
    modes[:, SHIFT, 3:6], modes[:, TURN, 3:6] = -turn * skew(prior.centres), turn * np.eye(3)
    modes[:, SHIFT, 6], modes[:, SIZE, 6] = size * prior.centres, size
    rows = np.hstack([(modes * own[:, None, None]).reshape(-1, 7) for own in (IS_LOWER, ~IS_LOWER)])
    return rows @ rows.T
