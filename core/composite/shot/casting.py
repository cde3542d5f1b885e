"""Drawing new teeth onto a frame's plate layers with our own ray caster."""

from collections.abc import Collection, Mapping

import cv2
import numpy as np

from ...detect.matte import GUM, UNKNOWN
from ...geometry.arrays import Array, smoothstep
from ...geometry.cameras import Camera
from ...media.colour import to_linear
from ...model.mouth import Mouth
from ...model.numbers import ALL_TEETH, ROWS
from ..images import blurred, from_log, to_log, weighted
from ..optics import smeared
from ..shade import shaded
from ..surfaces import Surfaces
from ..window import Window, among, layer_of
from . import GUM_FADE_MM
from .analysis import hollows
from .layers import PlateLayers
from .original import sample_atlas

RAYS_PER_MM = 5.0
"""Each pixel gets as many rays as it takes to reach this, so that no edge crawls."""
ALBEDO_PX_PER_MM = 50
"""The albedo is reduced to this many texels a side for each ray per mm, so that it does not alias."""
CHANGE_MM = (0.5, 1.3)
"""Beside a tooth that changes, the plate takes over again within this range."""
PIXEL_VARIANCE = 1 / 12


class ToothRenderer:
    """A mouth with its 8-bit `colour` atlas, ready to be drawn into a plate of about this scale.

    `shades` are steps by which teeth are lighter than that. The `kept` teeth are left as the plate shows them.
    """

    def __init__(
        self, mouth: Mouth, colour: Array, px_per_mm: float, shades: Mapping[int, float], kept: Collection[int]
    ) -> None:
        self.steps, self.changed = np.zeros(256, np.float32), set(ALL_TEETH) - set(kept)
        self.steps[list(shades)] = list(shades.values())
        self.surfaces, self.rays = Surfaces(mouth), int(np.ceil(RAYS_PER_MM / px_per_mm))
        size = min(len(colour), 2 ** int(np.ceil(np.log2(ALBEDO_PX_PER_MM * self.rays * px_per_mm))))
        self.albedo = cv2.resize(to_linear(colour), (size, size), interpolation=cv2.INTER_AREA)

    def layer(self, layers: PlateLayers, camera: Camera) -> Array:
        """Return premultiplied linear light and alpha, to lay over the plate at the layers' corner."""
        size = np.array(layers.showing.shape[::-1])
        fine = (self.rays * size).tolist()
        blank = np.zeros(fine[::-1], np.uint8)
        window = Window(layers.corner, layers.corner + size, layers.px_per_mm * self.rays, blank, blank)
        smear = {row: self.rays * layers.shutter * layers.motion[row] for row in ROWS}
        sigma = self.rays * np.sqrt(max(layers.focus_px**2 - PIXEL_VARIANCE, 0))
        reach_px = 2 * sigma + max(np.linalg.norm(each) for each in smear.values()) / 2
        wanted = window.mm_from(cv2.resize(layers.showing, fine) > 0.05) * window.px_per_mm <= reach_px
        gbuffer = self.surfaces.render(camera, window, ROWS, wanted)

        colour = sample_atlas(self.albedo, gbuffer.uv)
        if self.steps.any():
            colour = from_log(shaded(to_log(colour), self.steps[gbuffer.labels]))
        colour *= sample_atlas(layers.spots, gbuffer.uv) * np.exp(hollows(gbuffer, window.px_per_mm))
        colour *= sample_atlas(
            layers.sphere, cv2.transform(gbuffer.normal, np.array([[0.5, 0, 0, 0.5], [0, -0.5, 0, 0.5]]))
        )
        is_tooth, beyond = gbuffer.labels > UNKNOWN, gbuffer.distance.clip(max=1e6) - cv2.resize(layers.gum_mm, fine)
        gum = (gbuffer.labels == GUM) * smoothstep(beyond, GUM_FADE_MM, -GUM_FADE_MM)
        teeth = layer_of(colour, is_tooth)
        lower = gbuffer.labels > 30
        teeth = smeared(weighted(teeth, ~lower), smear["upper"]) + smeared(weighted(teeth, lower), smear["lower"])
        teeth = weighted(teeth, 1 / np.maximum(teeth[..., 3], 1))
        teeth, gum = (
            cv2.resize(blurred(each, sigma), size.tolist(), interpolation=cv2.INTER_AREA)
            for each in (teeth, smeared(gum, smear["upper"]))
        )
        changing = among(gbuffer.labels, self.changed) | among(
            cv2.resize(layers.labels, fine, interpolation=cv2.INTER_NEAREST), self.changed
        )
        share = smoothstep(window.mm_from(changing) - reach_px / window.px_per_mm, *CHANGE_MM[::-1])
        return weighted(layers.layer(teeth, gum), cv2.resize(share, size.tolist()))
