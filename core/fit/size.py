"""A mouth's true size, which photos alone do not give."""

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Array
from ..geometry.transforms import rotation
from ..model import template
from ..model.hints import Measurement
from ..model.prior import INDEX, TURN
from .rig import SIZE_RANGE
from .shape import Shape


def measured_scale(shape: Shape, measurement: Measurement) -> float:
    """The factor that makes the mouth agree with a known length."""
    if gone := set(measurement.teeth) - set(shape.present):
        raise InputError(f"the photos show no tooth {min(gone)} where it would be", "measure another")
    crowns = [_crown(shape, fdi) for fdi in measurement.teeth]
    if len(crowns) == 1:
        fitted_mm = np.ptp(crowns[0][1][:, 1])
    else:
        a, b = (points[np.argsort(-local @ [0.3, 0, 1])[:20]].mean(axis=0) for points, local in crowns)
        fitted_mm = np.linalg.norm(a - b)
    if not SIZE_RANGE**-2 < measurement.mm / fitted_mm < SIZE_RANGE**2:
        teeth = " to ".join(map(str, measurement.teeth))
        raise InputError(
            f"{teeth} measures about {fitted_mm:.0f} mm, not {measurement.mm:g}", "check the teeth and the unit"
        )
    return float(measurement.mm / fitted_mm)


def _crown(shape: Shape, fdi: int) -> tuple[Array, Array]:
    """Its points in the mouth's frame, and along the tooth's own outward, mesial and biting axes."""
    i = INDEX[fdi]
    points = shape.vertices[i, template.IS_CROWN]
    return points, points @ rotation(shape.coefficients[i, TURN]) @ shape.prior.axes[i].T
