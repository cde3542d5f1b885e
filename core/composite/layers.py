"""A composite as layers, and their sum."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.arrays import Array
from ..media.colour import to_linear, to_srgb
from .images import weighted
from .plate import Plate
from .surfaces import GBuffer
from .window import over


@dataclass(frozen=True, eq=False)
class Layers:
    """Pictures of linear light at the plate's own pixels. The composite is `teeth` over `clean` * `shadow`, plus `grain`.

    `clean` is the plate with the share `painted` of each pixel painted over, and `teeth` (h, w, 4) is premultiplied.
    In the plate's window, `labels` are what the composite shows, and `gbuffer` is the new mouth.
    """

    plate: Plate
    clean: Array
    painted: Array
    teeth: Array
    shadow: Array
    grain: Array
    labels: Array
    gbuffer: GBuffer

    @cached_property
    def composite(self) -> Array:
        return over(self.teeth, self.clean * self.shadow) + self.grain

    @cached_property
    def layer(self) -> Array:
        """All of it as one premultiplied layer (h, w, 4) to lay over the plate. It is clear where nothing changes."""
        plate, composite = self.plate.linear, self.composite
        left = (1 - self.painted) * (1 - self.teeth[..., 3])
        left = np.minimum(left, np.where(composite < plate, composite / np.maximum(plate, 1e-9), 1).min(axis=2)).clip(0)
        left = np.minimum(left, np.where((composite != plate).any(axis=2), np.float32(0.999), 1))
        return np.dstack([composite - weighted(plate, left), 1 - left])

    def laid_over(self, pixels: Array) -> Array:
        """Return the whole picture, 8-bit sRGB or linear, with the composite in it. No other pixel changes."""
        picture, box = pixels.copy(), self.plate.window.box
        light = over(self.layer, to_linear(pixels[box]))
        np.copyto(picture[box], to_srgb(light) if pixels.dtype == np.uint8 else light, where=self.layer[..., 3:] > 0)
        return picture


def unchanged(plate: Plate) -> Layers:
    """Return the layers whose sum is the plate itself."""
    nothing, teeth = np.zeros_like(plate.linear), np.zeros((*plate.linear.shape[:2], 4), np.float32)
    return Layers(plate, plate.linear, nothing[..., 0], teeth, nothing + 1, nothing, plate.window.labels, plate.gbuffer)
