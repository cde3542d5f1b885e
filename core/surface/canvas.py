"""One atlas being painted from photos, and the filling of what none of them saw."""

from dataclasses import replace

import cv2
import numpy as np
from scipy import sparse

from ..geometry.arrays import Array, smoothstep
from ..geometry.laplacian import averaging
from ..model.numbers import Row
from .lighting import Lighting, lighting_of
from .pattern import LUMA, Pattern
from .sampling import Samples, Target
from .texels import GRID, Texels, enlarged

RESOLVED_PX_PER_MM = (1.5, 9.0)
"""Over this range a photo goes from only tinting a tooth to giving its stains and fillings."""
LEAST_CONTRAST = 0.3

BROWN = 0.4
"""Stains and fillings get browner as they darken, by up to this much log red over green per log brightness."""

MAX_FILL_CHANGE = 0.22
"""An unseen part takes at most this much log colour from elsewhere: a tooth's shade, but not its filling."""


class Canvas:
    """The weighted sum, over photos, of how the tissue's log colour differs from our pattern's."""

    def __init__(self, texels: Texels, pattern: Pattern, labels: list[int], rows: list[Row]) -> None:
        # Fit and photo agree to about 0.1 mm, so photos are painted at half size, under our own finer detail.
        size = max(len(pattern.marks) // 2, GRID)
        self.texels, self.pattern, self.size = texels, pattern, size
        self.target = Target(texels, labels, rows, pattern.paintable, size)
        self._sum = np.zeros((size, size, 3), np.float32)
        self._weight = np.full((size, size), 1e-12, np.float32)
        self._trust = np.zeros((GRID, GRID), np.float32)

    def coloured(self, samples: Samples) -> Samples:
        """Give a black-and-white photo's samples our pattern's hues, so that they tell only light from dark."""
        hue = self.pattern.colour - (self.pattern.colour @ LUMA)[..., None]
        return replace(samples, colour=samples.colour + enlarged(hue, self.size))

    def light(self, samples: Samples) -> Lighting:
        return lighting_of(samples, self._difference(samples))

    def paint(self, samples: Samples, lighting: Lighting, tint: Array, px_per_mm: float) -> None:
        """Add a photo's variations about its own level, on top of the `tint` that this level stands for."""
        light, limits = lighting.shading + lighting.level, self.pattern.limits
        contrast = float(np.interp(px_per_mm, RESOLVED_PX_PER_MM, (LEAST_CONTRAST, 1)))
        plausibility = self._plausibility(samples, self._difference(samples) - light, contrast)
        # Eroding widens each doubt to its fringe, and keeps enlarged weights within the texels whose light is known.
        trust = cv2.erode(self._picture(samples, plausibility), None) * self._picture(samples, lighting.trust)
        # Views disagree by a fraction of a mm, so the squarest must all but win, or fine detail would blur.
        sharpness = np.minimum(px_per_mm * samples.facing, 2 * RESOLVED_PX_PER_MM[1]) * samples.facing**4
        weight = enlarged((trust * self._picture(samples, sharpness)) ** 2, self.size)
        detail = samples.colour - enlarged(self.pattern.colour + self._picture(samples, light), self.size)
        detail = cv2.transform(np.minimum(detail, limits.lighter[1], out=detail), np.c_[contrast * np.eye(3), tint])
        cv2.accumulateProduct(detail, cv2.merge([weight] * 3), self._sum)
        self._weight += weight
        self._trust = np.maximum(self._trust, trust)

    def tint(self, partner: Array, region: Array) -> Array:
        """Return the log colour to add. Unseen parts take it from nearby, then a `partner`, then their `region`."""
        painted = self._sum / self._weight[..., None]
        trust = self._trust[..., None]
        coarse = cv2.resize(painted, (GRID, GRID), interpolation=cv2.INTER_AREA)
        sums = self.texels.gather(np.dstack([coarse * trust, trust, np.ones_like(trust)]))
        filled = _filled(sums[:, :4] / np.maximum(sums[:, 4:], 1), self.texels.quads, partner, region)
        rest = enlarged(self.texels.map(filled), self.size)
        own = enlarged(smoothstep(self._trust, 0.02, 0.6), self.size)
        return rest + (painted - rest) * own[..., None]

    def _plausibility(self, samples: Samples, variation: Array, contrast: float) -> Array:
        """Return from 0 to 1 how plausibly each variation is the tissue's own. Blurred dark patches seldom are."""
        limits = self.pattern.limits
        darker = np.maximum(-variation @ LUMA, 0)
        fillings = np.broadcast_to(limits.fillings, (GRID, GRID)).ravel()[samples.seen]
        unexplained = darker / contrast - fillings * smoothstep(samples.facing, 0.5, 0.7)
        return (
            smoothstep(variation[:, 2], *limits.lighter[::-1])
            * smoothstep(unexplained, *limits.darker[::-1])
            * smoothstep(np.abs(variation[:, 0] - variation[:, 1]) - BROWN * darker, *limits.redder[::-1])
        )

    def _difference(self, samples: Samples) -> Array:
        coarse = cv2.resize(samples.colour, (GRID, GRID), interpolation=cv2.INTER_AREA)
        return (coarse - self.pattern.colour).reshape(-1, 3).take(samples.seen, axis=0)

    def _picture(self, samples: Samples, values: Array) -> Array:
        picture = np.zeros((GRID * GRID, *values.shape[1:]), np.float32)
        picture[samples.seen] = values
        return picture.take(self.texels.nearest, axis=0)


def _filled(sums: Array, quads: Array, partner: Array, region: Array) -> Array:
    """Return each vertex's colour, from sums (n, 4) of weighted colour and of weight. Nearer sources count more."""
    mean = averaging(quads, len(sums)).astype(np.float32)

    def spread(values: Array, rounds: int) -> Array:
        for _ in range(rounds):
            values = 0.3 * values + 0.7 * (mean @ values)
        return values

    def over(colour: Array, source: Array, doubt: float) -> Array:
        return (source[:, :3] + doubt * colour) / (source[:, 3:] + doubt)

    overall = over(np.zeros(3), sums.sum(axis=0, keepdims=True), 3.0).astype(np.float32)
    borrowed = np.c_[
        np.clip(sums[:, :3] - overall * sums[:, 3:], -MAX_FILL_CHANGE * sums[:, 3:], MAX_FILL_CHANGE * sums[:, 3:]),
        sums[:, 3],
    ]
    members = sparse.csr_array((np.ones(len(region), np.float32), (region, np.arange(len(region)))))
    colour = spread(over(np.zeros(3), members @ borrowed, 25.0)[region].astype(np.float32), 12)
    wide = spread(borrowed, 30)
    colour = over(over(colour, wide[partner], 0.12), wide, 0.06)
    return over(colour + overall, spread(sums, 3), 0.08)
