"""The form of a veneered crown, in its own axes, and how it joins the tooth's own neck."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..geometry.arrays import Array, smoothstep
from ..model import template
from ..model.numbers import partner, place_of
from .measures import BITING, CROWN, MESIAL, Size, Tooth, mean_tooth


class Form(NamedTuple):
    """A crown is wider by the share `fullness` near the gum, and an incisor's corners are `corner_mm` longer.

    Its contacts begin at the height `contact`, from 0 at the gum to 1 at the edge, and end `rounding` lower.
    """

    fullness: float
    corner_mm: float
    contact: float
    rounding: float = 0.0


FORMS = {
    "natural": Form(0.1, 0.25, 0.45),
    "square": Form(0.2, 0.5, 0.33),
    "oval": Form(0.08, -0.45, 0.52, 0.2),
    "tapered": Form(-0.12, 0.45, 0.8),
}
WORN_CORNER_MM, WORN_TIP_MM = 0.3, 1.3
"""Full wear squares an incisor's corners this much, and takes this much from a cusp."""
OWN_SHARE, ODD_MM = 0.4, (0.3, 0.7)
"""A veneer has this share of the person's own form, and less as that differs this much from a sound tooth's."""
FROM_NECK = np.zeros(template.VERTEX_COUNT)
"""Each vertex's way from the biting surface to the gum line."""
FROM_NECK[template.RINGS] = np.minimum(np.arange(template.RING_COUNT) / template.GUM_RING, 1)[:, None]


def own_form(fdi: int, teeth: Mapping[int, Tooth], share: float | None = None) -> Array:
    """Return local vertices that are this `share` of the way from the mean tooth to this one and its partner."""
    mean = mean_tooth(fdi)
    pair = [(f, teeth[f]) for f in (fdi, partner(fdi)) if f in teeth]
    sized = [_sized(tooth.local if f == fdi else tooth.local[template.MIRRORED], mean.size) for f, tooth in pair]
    if not sized:
        return mean.local
    offsets = np.mean(sized, axis=0) - mean.local
    if share is None:
        share = OWN_SHARE * float(smoothstep(np.linalg.norm(offsets[CROWN], axis=1).mean(), *ODD_MM[::-1]))
    return mean.local + share * offsets


def formed(fdi: int, local: Array, form: Form, wear: float, size: Size) -> Tooth:
    """Return a crown of this form and size, at the origin and in its own axes."""
    tooth, corner_mm = Tooth(local, np.eye(3)), form.corner_mm
    rise, local = tooth.rise, tooth.local.copy()
    across = 2 * (local[:, MESIAL] - local[CROWN, MESIAL].min()) / tooth.size.width_mm - 1
    local[:, MESIAL] *= 1 + form.fullness * smoothstep(rise, 0.85, 0.35)
    if place_of(fdi) <= 2:
        # The distal corner, and both of a lateral's, are the rounder.
        corner_mm += WORN_CORNER_MM * (wear - 0.3) - 0.15 * (place_of(fdi) - 1)
        local[:, BITING] += (corner_mm + 0.1 * across) * across**4 * smoothstep(rise, 0.55, 1)
    else:
        worn_mm = WORN_TIP_MM * wear + 0.4 * max(corner_mm, 0) + 0.1
        below = (local[CROWN, BITING].max() - local[:, BITING]) / worn_mm
        local[:, BITING] -= worn_mm * np.exp(-np.maximum(below, 0))
    return Tooth(_sized(local, size), np.eye(3))


def on_neck(crown: Tooth, tooth: Tooth) -> Tooth:
    """Return the crown, bent so that it rises from a tooth's own gum line, with that tooth's root."""
    rings = template.RINGS[: template.GUM_RING + 1]
    offsets = tooth.vertices[template.GUM_LINE] - crown.vertices[template.GUM_LINE]
    smooth = gaussian_filter1d(offsets, 4, axis=0, mode="wrap")
    near = FROM_NECK[rings][..., None]
    vertices = np.where(template.IS_CROWN[:, None], crown.vertices, tooth.vertices)
    vertices[rings] += near**3 * smooth + near**8 * (offsets - smooth)
    return Tooth(vertices, crown.axes)


def _sized(local: Array, size: Size) -> Array:
    tooth = Tooth(local, np.eye(3))
    width, length = np.divide(size, tooth.size)
    return tooth.local * [1, width, length]
