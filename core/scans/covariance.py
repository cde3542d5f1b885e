"""Building the covariance of all teeth's coefficients.

The data give each tooth's own spread of pose, and how sizes vary together, but too little on how poses do. So the
spread is split into the arch's form, which moves teeth together, and each tooth's own departure from it.
"""

import numpy as np
from scipy.linalg import block_diag

from ..geometry.arrays import Array
from ..geometry.transforms import skew
from ..model.numbers import ARCH, TEETH, partner, place_of, row_of
from ..model.prior import GUM, GUM_MODES, INDEX, PER_TOOTH, ROTATION, SHAPE, SHIFT, SIZE

ALONG = np.array([ARCH[row_of(fdi)].index(fdi) - 6.5 for fdi in TEETH])
"""Each tooth's place along its arch, in teeth from the midline."""
SAME_ROW = np.equal.outer(*[[row_of(fdi) for fdi in TEETH]] * 2)
SELF = np.eye(len(TEETH))
PARTNER = SELF[[INDEX[partner(fdi)] for fdi in TEETH]]

ARCH_SHARE = 0.8
"""This share of the spread across and along the arch is put down to its overall width and depth."""
TURN_SHARE = (0.65, 0.9, 1.0)
"""These shares of the spread in tip, torque and twist are kept, as a registered crown turns more than its tooth."""
BITE_SD = (0.7, 1.4, 0.8, 0.025, 0.01, 0.015)
"""The lower row's shift in mm and turn in radians against the upper: overjet, overbite and midline vary."""
SHAPE_SYMMETRY = 0.65
"""The correlation between the shapes of left and right partners."""


def smooth_correlation(teeth: float, symmetric: bool = True, rows: float = 0.0) -> Array:
    """Return a correlation that falls off over this many `teeth`. `rows` is the correlation with the other row."""
    place = np.abs(ALONG) if symmetric else ALONG
    return np.exp(-0.5 * (np.subtract.outer(place, place) / teeth) ** 2) * np.where(SAME_ROW, 1, rows)


def partner_correlation(symmetry: float) -> Array:
    return SELF + symmetry * PARTNER


def covariance(poses: Array, sizes: Array, centres: Array, axes: Array) -> Array:
    """Build the covariance from those of each tooth's shift and turn (28, 6, 6), and of all log sizes (28, 28).

    `centres` (28, 3) and `axes` (28, 3, 3), which are outward, mesial and biting, place the mean teeth.
    """
    spread = np.sqrt(np.einsum("tii->ti", poses))
    turns = np.sqrt(np.einsum("tai,tij,taj->ta", axes, poses[:, 3:, 3:], axes))
    turns = np.minimum(turns, PARTNER @ turns) * TURN_SHARE
    front = np.array([place_of(fdi) <= 3 for fdi in TEETH])
    side = np.sign(ALONG)

    def scaled(correlation: Array, sd: Array) -> Array:
        return correlation * np.outer(sd, sd)

    # The covariance is first built in each tooth's own axes, where left and right partners move alike.
    local = np.zeros((len(TEETH), PER_TOOTH, len(TEETH), PER_TOOTH))
    local[:, 0, :, 0] = (
        0.7**2 * smooth_correlation(2.0, rows=0.5)
        + 0.5**2 * smooth_correlation(3.0, False, 0.5)
        + scaled(partner_correlation(0.4), np.where(front, 0.55, 0.4))
    )
    local[:, 1, :, 1] = (
        0.6**2 * smooth_correlation(2.5)
        + scaled(smooth_correlation(4.0, False, 0.3), 0.7 * side)
        + 0.3**2 * partner_correlation(0.3)
    )
    local[:, 2, :, 2] = scaled(
        0.6 * smooth_correlation(1.8) + 0.2 * smooth_correlation(3.0, False) + 0.45 * partner_correlation(0.5),
        (spread[:, 2] + PARTNER @ spread[:, 2]) / 2,
    )
    for axis, together in enumerate((0.25, 0.55, 0.15)):
        local[:, 3 + axis, :, 3 + axis] = scaled(
            together * smooth_correlation(1.8) + (1 - together) * partner_correlation(0.45), turns[:, axis]
        )
    local[:, SIZE, :, SIZE] = (sizes + PARTNER @ sizes @ PARTNER) / 2 + 0.012**2 * SELF
    for mode in range(SHAPE.start, SHAPE.stop):
        local[:, mode, :, mode] = partner_correlation(SHAPE_SYMMETRY)
    round_tooth = np.cos(np.subtract.outer(*[np.arange(GUM_MODES) * 2 * np.pi / GUM_MODES] * 2))
    local[:, GUM, :, GUM] = np.einsum(
        "ts,gh->tgsh", 0.5**2 * smooth_correlation(3.0, rows=0.5), 0.5 + 0.5 * np.exp(2 * (round_tooth - 1))
    ) + np.einsum("ts,gh->tgsh", 0.5**2 * partner_correlation(0.5), np.exp(2.5 * (round_tooth - 1)))

    blocks = np.tile(np.eye(PER_TOOTH), (len(TEETH), 1, 1))
    blocks[:, SHIFT, SHIFT] = axes.transpose(0, 2, 1)
    blocks[:, ROTATION, ROTATION] = axes.transpose(0, 2, 1) * np.linalg.det(axes)[:, None, None]
    mouth_from_local = block_diag(*blocks)

    # An arch grows with its teeth, and has a width and a depth of its own. The molars stay put.
    arms = (centres - centres[[INDEX[16], INDEX[26]]].mean(axis=0)) * [1, 1, 0]
    grown = np.eye(local.shape[0] * PER_TOOTH).reshape(local.shape)
    grown[:, SHIFT, :, SIZE] += 0.6 * arms[:, :, None] * (SAME_ROW / SAME_ROW.sum(axis=1))[:, None]
    mouth_from_local = grown.reshape(len(mouth_from_local), -1) @ mouth_from_local
    total = mouth_from_local @ local.reshape(len(mouth_from_local), -1) @ mouth_from_local.T
    for axis in (0, 1):
        far = np.abs(arms[:, axis]) > 18
        stretch = ARCH_SHARE * np.median(spread[far, axis] / np.abs(arms[far, axis])) * arms[:, axis]
        total.reshape(local.shape)[:, axis, :, axis] += scaled(np.where(SAME_ROW, 1, 0.75), stretch)
    bite = lower_row_jacobian(centres) * BITE_SD
    return total + bite @ bite.T


def lower_row_jacobian(centres: Array) -> Array:
    """Return how all coefficients change (28 * PER_TOOTH, 6) as the lower row shifts, and turns about the origin."""
    jacobian = np.zeros((len(TEETH), PER_TOOTH, 6))
    jacobian[:, SHIFT, :3] = jacobian[:, ROTATION, 3:] = np.eye(3)
    jacobian[:, SHIFT, 3:] = -skew(centres)
    jacobian[[INDEX[fdi] for fdi in ARCH["upper"]]] = 0
    return jacobian.reshape(-1, 6)
