"""A mouth's true size, which photos alone do not give."""

import numpy as np

from ...errors import InputError
from ...geometry.arrays import Array
from ...geometry.transforms import rotation
from ...model import template
from ...model.hints import Measurement
from ...model.prior import INDEX, ROTATION
from ..shape import Shape

SIZE_RANGE = 1.25
"""No mouth is larger or smaller than the usual one by more than this factor. The arches of 36 scanned people span 0.82
to 1.20 of the usual size, and the teeth of 100 others 0.91 to 1.17."""
UNITS_MM = (1.0, 10.0, 1000.0)
"""The units that a calibration may be in: mm, cm and m."""
TIP_VERTICES = 20
TIP_DIRECTION = (0.3, 0, 1)
"""A tip is the mean of the vertices that reach farthest this way, along a tooth's outward, mesial and biting axes."""


def measured_scale(shape: Shape, measurement: Measurement) -> float:
    """Return the factor that makes the mouth agree with a known length. Refuse a size that no person has."""
    if gone := set(measurement.teeth) - set(shape.present):
        raise InputError(f"this mouth has no tooth {min(gone)} (FDI) to measure", "measure another")
    crowns = [_crown(shape, fdi) for fdi in measurement.teeth]
    if len(crowns) == 1:
        meaning = f"the width of tooth {measurement.teeth[0]} (FDI)"
        fitted_mm = np.ptp(crowns[0][1][:, 1])
    else:
        meaning = "the distance from the tip of tooth {} to the tip of {} (FDI)".format(*measurement.teeth)
        a, b = (points[np.argsort(-local @ TIP_DIRECTION)[:TIP_VERTICES]].mean(axis=0) for points, local in crowns)
        fitted_mm = np.linalg.norm(a - b)
    scale = float(measurement.mm / fitted_mm)
    if not _is_human(scale):
        arch_mm = np.ptp([vertices[template.IS_CROWN, 0] for vertices in shape.by_tooth(shape.vertices).values()])
        raise InputError(
            f"the measurement is {meaning}, about {fitted_mm:.1f} mm in this mouth, and {measurement.mm:g} mm"
            f" would make the arch {scale * arch_mm:.0f} mm wide in place of {arch_mm:.0f}, which no person's is",
            "check the teeth and the unit",
        )
    return scale


def calibrated_scale(mm_per_unit: float) -> float | None:
    """Return the factor that gives the mouth its calibrated size, or None if the calibration has no real unit.

    COLMAP records no unit, but at most one of the usual ones can make teeth of a human size.
    """
    return next(filter(_is_human, (unit_mm / mm_per_unit for unit_mm in UNITS_MM)), None)


def _is_human(scale: float) -> bool:
    return 1 / SIZE_RANGE < scale < SIZE_RANGE


def _crown(shape: Shape, fdi: int) -> tuple[Array, Array]:
    """Return a crown's points in the mouth's frame, and along the tooth's own outward, mesial and biting axes."""
    i = INDEX[fdi]
    points = shape.vertices[i, template.IS_CROWN]
    return points, points @ rotation(shape.coefficients[i, ROTATION]) @ shape.prior.axes[i].T
