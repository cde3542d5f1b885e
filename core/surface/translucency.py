"""Where the dark of the mouth shows through enamel. A photo has that as grey, which belongs to the shader."""

from dataclasses import replace

import cv2
import numpy as np

from ..geometry.arrays import Array
from .canvas import Painting
from .enamel import SEEN_THROUGH, Enamel
from .pattern import LUMA
from .texels import GRID, Texels

BLUENESS = np.array([-1, 0, 1], np.float32)
GREY_REMOVED = 0.75
"""The rest stays in the base colour, for viewers that let no light through."""
LEAST_SHARE = 0.4
"""A tooth keeps this share of our own translucency where photos show none, as they may have had a tooth behind it."""


def without_grey_edges(enamel: Enamel, texels: Texels, painting: Painting) -> tuple[Painting, Array]:
    """Return the painting with its edges as light as if they were opaque, and their translucency on the grid."""
    added = painting.broad + cv2.resize(painting.detail, (GRID, GRID), interpolation=cv2.INTER_AREA)
    body = enamel.pattern.paintable * texels.inside * (1 - enamel.thin)
    sums = [np.bincount(texels.mesh.ravel(), (body * each).ravel()) for each in (*cv2.split(added), 1)]
    levels = (np.transpose(sums[:3]) / sums[3][:, None]).astype(np.float32)
    grey = added - levels[texels.mesh] + enamel.translucency[..., None] * SEEN_THROUGH
    # A stain is darker too, but not bluer.
    darker, bluer = (grey @ axis / (SEEN_THROUGH @ axis) for axis in (LUMA, BLUENESS))
    amount = cv2.blur(np.clip(np.minimum(darker, 1.5 * bluer), 0, 1) * enamel.thin, (2, 2))
    lifted = replace(painting, broad=painting.broad - GREY_REMOVED * amount[..., None] * SEEN_THROUGH)
    return lifted, np.maximum(amount, LEAST_SHARE * enamel.translucency)
