"""Corrections for the bias of the most probable teeth.

Teeth that are smaller, or nearer to the camera, explain the same outlines with less irregularity in mm, so the mode of
the posterior favours them. Its mean does not, since fewer such mouths fit. Laplace's approximation to that volume adds
the log of each tooth's magnification, once for every degree of freedom that the photos fix.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..geometry.arrays import Array
from ..model.numbers import TEETH
from ..model.prior import PER_TOOTH, SHIFT
from .pose import FOCAL, PER_VIEW, SCALE, TURN
from .shape import IS_LOWER, SLOT, Shape
from .shot import Shot

SHORT_LENS = 0.09
"""The log of how much too short a lens comes out when only outlines give it. Measured on renders of scanned people."""


def with_longer_lens(shot: Shot) -> Shot:
    if shot.evidence.focal_px:
        return shot
    return replace(shot, pose=replace(shot.pose, focal_px=shot.pose.focal_px * np.exp(SHORT_LENS)))


def magnification_slopes(shots: Sequence[Shot], shape: Shape) -> Array:
    """The gradient of the teeth's mean log magnification, over the teeth's parameters and then each view's."""
    by_tooth, by_view = np.zeros((len(TEETH), PER_TOOTH)), np.zeros((len(shots), PER_VIEW))
    counts = np.array([np.bincount(SLOT[s.contours.tooth[~s.contours.hidden]], minlength=len(TEETH)) for s in shots])
    # What is known of a tooth grows more slowly than the length of its outlines.
    shares = counts / np.sqrt(counts.sum(axis=0) + 1)
    centres = shape.prior.centres + shape.coefficients[:, SHIFT]
    for shot, share, slopes in zip(shots, shares / max(shares.sum(), 1), by_view, strict=True):
        pose, points = shot.pose, shot.pose.to_camera(centres, IS_LOWER)
        per_mm = share / np.maximum(points[:, 2], 1)
        slopes[TURN] = per_mm @ np.cross([0, 0, 1], points - pose.pivot_in_camera)
        slopes[SCALE] = per_mm.sum() * pose.pivot_in_camera[2]
        slopes[FOCAL] = share.sum() - slopes[SCALE]
        by_tooth[:, SHIFT] -= np.outer(per_mm, pose.turn[2])
    return np.r_[by_tooth.ravel(), by_view.ravel()]
