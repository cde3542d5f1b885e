"""Running the network that finds teeth in a chart, with each one's centre and likely number."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit, log_softmax

from ..detect.network import network
from ..geometry.arrays import Array
from .chart import blurred, fill_holes, grid, local_maximum

PITCH_MM = 0.5
STRIDE = 2
TOOTH, TO_CENTRE, FORWARD, UPPER, PLUS_X, PLACE = 0, slice(1, 3), slice(3, 5), 5, 6, slice(7, 15)
"""The network's channels."""
CENTRE_UNIT_MM = 3.0


@dataclass(frozen=True, eq=False)
class ChartReading:
    """The chart's cells that show a tooth: their `points` (n, 3), `confidence` and the network's `channels`."""

    points: Array
    confidence: Array
    channels: Array

    @property
    def area_mm2(self) -> float:
        return float(np.sum(self.confidence**2)) * (STRIDE * PITCH_MM) ** 2

    @property
    def centres(self) -> Array:
        """The centre (n, 2) of its tooth that each cell votes for."""
        return self.points[:, :2] + CENTRE_UNIT_MM * self.channels[:, TO_CENTRE]

    @property
    def forward(self) -> Array:
        return self.confidence @ self.channels[:, FORWARD]

    @property
    def upper_odds(self) -> float:
        """The mean log odds that this is an upper row."""
        return float(np.average(self.channels[:, UPPER], weights=self.confidence))

    @property
    def places(self) -> Array:
        """Log probabilities (n, 16) along the arch, from the wisdom tooth at -X to the one at +X."""
        place = log_softmax(self.channels[:, PLACE], axis=1)
        side = self.channels[:, [PLUS_X]]
        return np.c_[place[:, ::-1] - np.logaddexp(0, side), place - np.logaddexp(0, -side)]


def features(height: Array) -> Array:
    """Return the network's input (6, height, width). None of it depends on the height of the chart's origin."""
    level = fill_holes(height)
    slopes = (cv2.Sobel(level, cv2.CV_32F, *order, scale=1 / (12 * PITCH_MM)) for order in ((1, 0), (0, 1)))
    fine, broad, below = level - blurred(level, 1), level - blurred(level, 4), level - local_maximum(level, 8)
    return np.where(np.isfinite(height), np.tanh(np.stack([*slopes, 4 * fine, broad / 1.5, below / 6, level / 12])), 0)


def read(height: Array) -> ChartReading:
    """Run the network on a chart at PITCH_MM whose sides are multiples of 32."""
    reader = network("rows")
    reader.setInput(features(height)[None])
    channels = reader.forward()[0].transpose(1, 2, 0)
    points = np.dstack([grid(height.shape, PITCH_MM), height])[::STRIDE, ::STRIDE].astype(float)
    tooth = (channels[..., TOOTH] > 0) & np.isfinite(points[..., 2])
    return ChartReading(points[tooth], expit(channels[tooth, TOOTH]), channels[tooth].astype(float))
