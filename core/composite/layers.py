"""A composite as layers, and their sum."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..geometry.arrays import Array
from ..media.colour import to_srgb
from .images import Box
from .plate import Plate
from .surfaces import GBuffer
from .window import over

NEARLY_CLEAR = 0.999
"""A pixel that changes at all lets at most this share of the plate through, so that its alpha is above 0."""


@dataclass(frozen=True, eq=False)
class Layers:
    """Linear light at the plate's own pixels. The composite is `teeth` over `clean` * `shadow`, plus `grain`.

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
        layer = np.zeros_like(self.teeth)
        at = np.nonzero(cv2.transform(cv2.absdiff(self.composite, self.plate.linear), np.ones((1, 3))))
        plate, composite = self.plate.linear[at], self.composite[at]
        left = np.minimum((1 - self.painted[at]) * (1 - self.teeth[at][:, 3]), NEARLY_CLEAR)
        left = np.minimum(left, (np.maximum(composite, 0) / np.maximum(plate, 1e-9) + (plate <= 0)).min(axis=1))
        layer[at] = np.c_[composite - plate * left[:, None], 1 - left]
        return layer

    def laid_over(self, pixels: Array) -> Array:
        """Return the whole picture, 8-bit sRGB or linear, with the composite in it. No other pixel changes."""
        picture, changed = pixels.copy(), np.nonzero(self.layer[..., 3])
        light = self.composite[changed]
        picture[self.plate.window.box][changed] = to_srgb(light) if pixels.dtype == np.uint8 else light
        return picture


def pasted(part: Layers, plate: Plate, fine: Box, coarse: Box) -> Layers:
    """Return the layers of a plate, from those of the part that has these boxes in its window and its own pixels."""

    def into(whole: Array, own: Array, box: Box) -> Array:
        whole = whole.copy()
        whole[box] = own
        return whole

    whole = unchanged(plate)
    names = "clean", "painted", "teeth", "shadow", "grain"
    pictures = {name: into(getattr(whole, name), getattr(part, name), coarse) for name in names}
    gbuffer = GBuffer(*(into(each, vars(part.gbuffer)[name], fine) for name, each in vars(plate.gbuffer).items()))
    return Layers(plate, **pictures, labels=into(whole.labels, part.labels, fine), gbuffer=gbuffer)


def unchanged(plate: Plate) -> Layers:
    """Return the layers whose sum is the plate itself."""
    nothing, teeth = np.zeros_like(plate.linear), np.zeros((*plate.linear.shape[:2], 4), np.float32)
    return Layers(plate, plate.linear, nothing[..., 0], teeth, nothing + 1, nothing, plate.window.labels, plate.gbuffer)
