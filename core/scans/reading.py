"""What the network makes of a chart: where teeth are, where each one's centre is, and which tooth it may be."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit, log_softmax

from ..detect.network import network
from ..geometry.arrays import Array
from .chart import blurred, filled, grid, highest

PITCH_MM = 0.5
STRIDE = 2
TOOTH, TO_CENTRE, FORWARD, UPPER, PLUS_X, PLACE = 0, slice(1, 3), slice(3, 5), 5, 6, slice(7, 15)
"""The network's channels."""
CENTRE_UNIT_MM = 3.0


@dataclass(frozen=True, eq=False)
class Reading:
    """Per cell of the chart that shows a tooth: its point (n, 3), how sure that is, and the network's channels."""

    points: Array
    sureness: Array
    channels: Array

    @property
    def area_mm2(self) -> float:
        return float(np.sum(self.sureness**2)) * (STRIDE * PITCH_MM) ** 2

    @property
    def centres(self) -> Array:
        """Where (n, 2) each cell puts the centre of its tooth."""
        return self.points[:, :2] + CENTRE_UNIT_MM * self.channels[:, TO_CENTRE]

    @property
    def forward(self) -> Array:
        return self.sureness @ self.channels[:, FORWARD]

    @property
    def upper_odds(self) -> float:
        """The mean log odds that this is an upper row."""
        return float(np.average(self.channels[:, UPPER], weights=self.sureness))

    @property
    def places(self) -> Array:
        """Log probabilities (n, 16) along the arch, from the wisdom tooth at -X to the one at +X."""
        place, side = log_softmax(self.channels[:, PLACE], axis=1), self.channels[:, [PLUS_X]]
        return np.c_[place[:, ::-1] - np.logaddexp(0, side), place - np.logaddexp(0, -side)]


def features(height: Array) -> Array:
    """The network's input (6, height, width). None of it depends on the height of the chart's origin."""
    level = filled(height)
    slopes = (cv2.Sobel(level, cv2.CV_32F, *order, scale=1 / (12 * PITCH_MM)) for order in ((1, 0), (0, 1)))
    fine, broad, below = level - blurred(level, 1), level - blurred(level, 4), level - highest(level, 8)
    return np.tanh(np.stack([*slopes, 4 * fine, broad / 1.5, below / 6, level / 12])) * np.isfinite(height)


def read(height: Array) -> Reading:
    """`height` is a chart at PITCH_MM, with sides that are multiples of 32."""
    reader = network("rows")
    reader.setInput(features(height)[None])
    channels = reader.forward()[0].transpose(1, 2, 0)
    points = np.dstack([grid(height.shape, PITCH_MM), height])[::STRIDE, ::STRIDE].astype(float)
    tooth = (channels[..., TOOTH] > 0) & np.isfinite(points[..., 2])
    return Reading(points[tooth], expit(channels[tooth, TOOTH]), channels[tooth].astype(float))
