"""A mouth of our own that the prior cannot draw exactly, for rendered clips and photos with a known truth."""

from functools import cache

import numpy as np

from cuspid.surface.gums import with_gums
from cuspid.surface.pattern import solid_noise
from training.sample.truth import true_teeth

RIPPLE_MM, RIPPLE_WAVELENGTH_MM = 0.12, 5.0


@cache
def unusual_mouth():
    """Return the sample's crowded and chipped teeth with ripples added, in their gums."""

    def rippled(vertices):
        noise = [solid_noise(vertices, RIPPLE_WAVELENGTH_MM, seed) for seed in range(3)]
        return vertices + RIPPLE_MM * np.transpose(noise)

    return with_gums({fdi: rippled(vertices) for fdi, vertices in true_teeth().items()})
