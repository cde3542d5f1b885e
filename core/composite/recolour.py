"""A new colour or material on teeth and gum that stay in their place."""

from dataclasses import replace

import numpy as np

from ..detect.matte import GUM, UNKNOWN
from ..geometry.arrays import smoothstep
from .carry import Enamel
from .finish import finished
from .images import blurred, spread, weighted
from .layers import Layers
from .window import among, layer_of, over

DARKENED = (0.85, 0.45)
"""A tooth counts as darkened as this share of its light is left."""


def with_recoloured(enamel: Enamel, layers: Layers) -> Layers:
    """Return the layers with the teeth and the gum that stay in their place recoloured."""
    plate, change = enamel.plate, enamel.change
    window, labels = plate.window, layers.labels
    teeth = labels >= UNKNOWN
    if GUM in change.recoloured and (gum := layers.gbuffer.labels == GUM).any():
        old, new = change.materials(GUM, layers.gbuffer.uv[gum], window.px_per_mm / max(plate.blur_px, 1))
        share = window.soft(labels == GUM) * plate.showing
        gain = plate.to_picture(weighted(blurred(spread(new.colour - old.colour, gum), plate.blur_px), share))
        layers = replace(layers, clean=layers.clean * np.exp(gain))
    if not teeth.any():
        return layers
    nearest = spread(labels[teeth], teeth)
    chosen = among(nearest, change.recoloured - {GUM}) | ((nearest == UNKNOWN) & change.shade(UNKNOWN).any())
    # What is drawn again has its new colour already, but a part of the same tooth that stayed does not.
    own = np.where(layers.labels != window.labels, teeth, plate.enamel) * np.minimum(2 * plate.showing, 1)
    own *= blurred(chosen, 0.6 * plate.blur_px)
    if not own.any():
        return layers
    nearest = spread(nearest[chosen], chosen) * (window.mm_from(chosen & teeth) < 1)
    colour = finished(plate, change, layers.gbuffer, nearest, enamel.diffuse, enamel.gloss, 1.0, window.linear)
    light_left = (colour[..., 1] + 1e-4) / (window.linear[..., 1] + 1e-4)
    # A tooth that darkens must take its glow with it, or it would keep a pale rim.
    glow = np.minimum(2.5 * blurred(own, plate.blur_px), 1) * smoothstep(light_left, *DARKENED)
    alpha = plate.to_picture(np.maximum(own, glow * np.minimum(3 * plate.showing, 1)))
    gain = (plate.to_picture(colour) + 1e-4) / (plate.to_picture(window.linear) + 1e-4)
    in_place = layer_of(layers.clean * layers.shadow * gain, alpha * (alpha > 0.01))
    return replace(layers, teeth=over(layers.teeth, in_place))
