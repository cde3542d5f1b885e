"""Crowns of gold or steel. A photo shows the room in them, so they get a metal's own colour in place of the photo's."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..geometry.arrays import Array
from .balance import HUE
from .canvas import Painting
from .enamel import BODY
from .lighting import Layer, lighter_half, typical
from .pattern import LUMA, mixed
from .sampling import Atlas

STEEL, GOLD = np.log([[0.62, 0.6, 0.56], [0.88, 0.64, 0.26]])
POLISH = 0.2
"""This is a crown's roughness."""
BRACES, BRACES_ROUGHNESS = np.array([0.68, 0.67, 0.64]), 0.35
"""Brackets are cast, and duller than a crown. This is their linear colour."""
LEAST_TEXELS = 200
"""A sliver of a tooth is too little to judge by."""
BAND_TEXELS = (0.6, 3.0)
MIRRORLIKE = 0.15
"""A mirror is light and dark by turns all over, and amalgam or decay only at its edge.

This limit is on the median contrast in log brightness between the two blurs of BAND_TEXELS.
"""
GOLDEN, BROWN = -0.4, 0.4
"""Even the lighter half of gold has this much less log blue than enamel. Tartar and decay have this much more red."""
MOTTLED = 0.3
"""A metal keeps its hue in light and dark, while a decayed tooth's log red over green typically strays this far."""


def metal_crowns(layers: Sequence[Layer], shade: Array) -> dict[int, Array]:
    """Return the log colour of each metal tooth, by the index of its mesh. `shade` is the enamel's."""
    seen: dict[int, list[Array]] = {}
    for layer in layers:
        colour, contrast, trust = layer.colour, _contrast(layer), layer.trust
        for tooth, texels in layer.samples.by_mesh.items():
            if (own := texels[trust[texels] > 0.3]).size:
                hue, lighter = (HUE @ of(colour[own], trust[own]) for of in (typical, lighter_half))
                mottle = np.median(np.abs(colour[own] @ HUE[0] - hue[0]))
                seen.setdefault(tooth, []).append(np.r_[len(own), np.median(contrast[own]), mottle, hue, lighter[1]])
    crowns = {}
    for tooth, views in seen.items():
        counts, features = np.array(views)[:, 0], np.array(views)[:, 1:]
        contrast, mottle, red, blue, lighter_blue = np.average(features, axis=0, weights=counts)
        gleams = contrast > MIRRORLIKE or max(blue, lighter_blue) < GOLDEN
        if gleams and counts.sum() >= LEAST_TEXELS and red < BROWN and mottle < MOTTLED:
            gold = (blue + HUE[1] @ (BODY + shade - STEEL)) / (HUE[1] @ (GOLD - STEEL))
            crowns[tooth] = mixed(STEEL, GOLD, np.clip(gold, 0, 1))
    return crowns


def without_metal(layer: Layer, crowns: dict[int, Array]) -> Layer:
    return replace(layer, trust=layer.trust * ~np.isin(layer.samples.mesh, list(crowns)))


def plated(atlas: Atlas, painting: Painting, crowns: dict[int, Array]) -> tuple[Atlas, Painting, Array]:
    """Return the atlas and the painting with these teeth in plain, polished metal, and where that is on the grid."""
    pattern, broad = atlas.pattern, painting.broad.copy()
    for tooth, colour in crowns.items():
        broad[atlas.texels.mesh == tooth] = colour - pattern.colour[atlas.texels.mesh == tooth]
    metal = np.isin(atlas.texels.mesh, list(crowns)).astype(np.float32)
    pattern = replace(pattern, roughness=pattern.roughness + metal * (POLISH - pattern.roughness))
    known = np.maximum(painting.known, metal)
    return replace(atlas, pattern=pattern), replace(painting, broad=broad, known=known), metal


def _contrast(layer: Layer) -> Array:
    samples = layer.samples
    sums = samples.picture(np.c_[layer.colour @ LUMA, np.ones_like(layer.trust)] * layer.trust[:, None])
    fine, coarse = (samples.of(cv2.GaussianBlur(sums, (0, 0), blur)) + 1e-9 for blur in BAND_TEXELS)
    return np.abs(fine[:, 0] / fine[:, 1] - coarse[:, 0] / coarse[:, 1])
