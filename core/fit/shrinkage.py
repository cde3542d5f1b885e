"""Corrections for the bias of the most probable teeth.

Teeth that are smaller, or nearer to the camera, explain the same outlines with less irregularity in mm, so the mode of
the posterior favours them. Its mean does not, since fewer such mouths fit. Laplace's approximation to that volume adds
the log of each tooth's magnification to the cost, once for every degree of freedom that the photos fix.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.arrays import Array
from ..model.numbers import TEETH
from ..model.prior import PER_TOOTH, SHIFT
from ..solve.gaussian import Gaussian
from .pose import FOCAL, PER_VIEW, ROTATION, SCALE
from .shape import IS_LOWER, SLOT, Shape
from .view import PosedView


@dataclass(frozen=True)
class ShrinkageSettings:
    log_lens_correction: float = 0.09  # On renders of scanned people, outlines alone give a lens this much too short.
    most_freedom: float = 300.0  # Beyond this many degrees of freedom, the teeth are unusual rather than well seen.


SETTINGS = ShrinkageSettings()


def with_longer_lens(view: PosedView) -> PosedView:
    """Correct a focal length that only the outlines gave."""
    if view.evidence.focal_px:
        return view
    return replace(view, pose=replace(view.pose, focal_px=view.pose.focal_px * np.exp(SETTINGS.log_lens_correction)))


def shrinkage_gradient(views: Sequence[PosedView], shape: Shape, belief: Gaussian) -> Array:
    """Return the gradient of that added cost, over the teeth's parameters and then each view's."""
    by_tooth, by_view = np.zeros((len(TEETH), PER_TOOTH)), np.zeros((len(views), PER_VIEW))
    counts = np.array([np.bincount(SLOT[v.contours.tooth[~v.contours.hidden]], minlength=len(TEETH)) for v in views])
    # What is known of a tooth grows more slowly than the length of its outlines.
    shares = counts / np.sqrt(counts.sum(axis=0) + 1)
    centres = shape.prior.centres + shape.coefficients[:, SHIFT]
    for view, share, gradient in zip(views, shares / max(shares.sum(), 1), by_view, strict=True):
        pose, points = view.pose, view.pose.to_camera(centres, IS_LOWER)
        per_mm = share / np.maximum(points[:, 2], 1)
        gradient[ROTATION] = per_mm @ np.cross([0, 0, 1], points - pose.pivot_in_camera)
        gradient[SCALE] = per_mm.sum() * pose.pivot_in_camera[2]
        gradient[FOCAL] = share.sum() - gradient[SCALE]
        by_tooth[:, SHIFT] -= np.outer(per_mm, pose.rotation[2])
    # Twice the prior's cost estimates the degrees of freedom that the photos have fixed.
    freedom = min(2 * belief.cost(shape.coefficients), SETTINGS.most_freedom)
    return freedom * np.r_[by_tooth.ravel(), by_view.ravel()]
