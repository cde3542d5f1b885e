"""Blending the photos on one atlas: broad colour from all of them, detail from the best, and a fill for the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from scipy import sparse

from ..geometry.arrays import Array, smoothstep
from .lighting import Layer, relit
from .marks import Reading, resolved
from .pattern import LOG_OF_SRGB, LUMA
from .sampling import Atlas
from .texels import GRID, Texels, enlarged

BROAD_ROUNDS = 8
"""Broad colour is blurred over about a millimetre, which is more than two views of a point are apart."""
LEAST_CONTRAST = 0.35
"""A photo that resolves no detail keeps this share of it, as the rest is noise and the blur of edges."""
PURPLE = np.array([0.6, -0.78, 0.18], np.float32)
"""This direction of log colour is square to the two in which enamel varies: darker, and yellower."""
SHARPEST_PX_PER_MM = 30.0
DETAIL_COSINES, MARK_DARKNESS = (0.25, 0.7), (0.12, 0.3)
"""At a slant, a small error in the surface moves detail far.

It is believed as the view's cosine crosses the first range, or as its log darkness crosses the second.
"""
WINNING_POWER = 6
"""A view's share of the detail goes as this power of its weight, so that two are mixed only where they are a match."""
MAX_FILL_CHANGE = 0.22
"""An unseen part takes at most this much log colour from elsewhere: a tooth's shade, but not its filling."""
FRINGE = (0.0, 0.5)
"""A vertex with less trust than this is at the edge of what photos show, where they are most often wrong."""
PATCH_TEXELS = 1.5
TILE, MARGIN = 32, 1
"""Detail is painted in tiles of this many texels of the grid, each with this margin."""


@dataclass(frozen=True, eq=False)
class Kin:
    """Where an unseen vertex takes its colour from: its mirror `partner`, and the number of its `region`."""

    partner: Array
    region: Array


@dataclass(frozen=True, eq=False)
class Painting:
    """What the photos add to a pattern's log colour: `broad` on the grid, and `detail` at a multiple of its size.

    `known` runs from 0 to 1 on the grid, as the photos come to resolve the tissue.
    """

    broad: Array
    detail: Array
    known: Array


def agreeing(layers: Sequence[Layer]) -> list[Layer]:
    """Correct each photo's light so that it agrees with the others. This also takes out a broad sheen."""
    if len(layers) < 2:
        return list(layers)
    sums = np.zeros((GRID * GRID, 4), np.float32)
    for layer in layers:
        weight = layer.trust * layer.samples.facing**2 * np.exp(np.minimum(layer.shade, 0)) + 1e-6
        sums[layer.samples.seen] += np.c_[layer.colour, np.ones_like(weight)] * weight[:, None]
    return [relit(layer, (own := sums[layer.samples.seen])[:, :3] / own[:, 3:]) for layer in layers]


def paint(atlas: Atlas, readings: Sequence[Reading], kin: Kin, expected: Array) -> Painting:
    """Blend the readings. `expected` is the log colour (GRID, GRID, 3) to add where nothing says otherwise."""
    texels = atlas.texels
    if not readings:
        return Painting(expected, np.zeros_like(expected), np.zeros((GRID, GRID), np.float32))
    colours = [_believed(reading.layer, expected) for reading in readings]
    area = texels.gather(np.ones((GRID, GRID, 1), np.float32))
    sums = np.hstack([_at_vertices(texels, each.layer, colour) for each, colour in zip(readings, colours, strict=True)])
    sums = texels.spread(np.c_[sums, area], BROAD_ROUNDS)
    sums = (sums[:, :-1] / np.maximum(sums[:, -1:], 1e-3)).reshape(len(sums), len(readings), 6)
    trust, weight, sharp = np.moveaxis(sums[..., 3:], 2, 0)
    broads = sums[..., :3] / (trust[..., None] + 1e-9)
    blend = (broads * weight[..., None]).sum(axis=1) / (weight.sum(axis=1, keepdims=True) + 1e-9)
    most = trust.max(axis=1, keepdims=True)
    broad = texels.map(_filled(texels, np.c_[blend * most, most], kin)) + expected

    ranks = (weight / (weight.max(axis=1, keepdims=True) + 1e-9)) ** WINNING_POWER + 1e-7
    shares, coverage, own_broads = [], np.zeros((GRID, GRID), np.float32), []
    for i, reading in enumerate(readings):
        samples = reading.layer.samples
        at_texels = texels.from_vertices[samples.seen] @ np.c_[broads[:, i], ranks[:, i]]
        trusted = smoothstep(reading.layer.trust, 0.03, 0.55)
        shares.append(samples.picture(trusted**2 * at_texels[:, 3]))
        coverage = np.maximum(coverage, samples.picture(trusted))
        own_broads.append(at_texels[:, :3] + samples.of(expected))
    scale = coverage / (sum(shares) + 1e-20)

    sharpest = max(reading.layer.samples.px_per_mm for reading in readings)
    zoom = max(min(atlas.size // GRID, int(np.ceil(1.5 * sharpest * np.median(texels.pitch_mm)))), 1)
    detail = np.zeros((zoom * GRID, zoom * GRID, 3), np.float32)
    painted = np.zeros((GRID, GRID), np.float32)
    for reading, share, own in zip(readings, shares, own_broads, strict=True):
        painted += _add_detail(detail, atlas, reading, share * scale, own)
    broad += _patches(detail, painted)
    return Painting(broad, detail, texels.map(smoothstep(sharp.max(axis=1), 0.08, 0.4)))


def _believed(layer: Layer, expected: Array) -> Array:
    """Return a layer's colour less the expected one. In a small photo, what varies in the shade is mostly the shade."""
    samples, level = layer.samples, layer.level
    clear = smoothstep(layer.shade, -0.8, -0.25) * smoothstep(samples.lip_mm, 0.5, 2)
    belief = np.maximum(clear, _contrast(samples.clean_px_per_mm))
    return level + belief[:, None] * (layer.colour - level) @ _true_hues(samples.clean_px_per_mm) - samples.of(expected)


def _true_hues(px_per_mm: float) -> Array:
    """Return a matrix that drops a small photo's green and purple blotches. A JPEG has colour at half its size."""
    return np.eye(3, dtype=np.float32) - (1 - float(resolved(px_per_mm / 2))) * np.outer(PURPLE, PURPLE)


def _contrast(px_per_mm: float) -> float:
    return LEAST_CONTRAST + (1 - LEAST_CONTRAST) * float(resolved(px_per_mm))


def _at_vertices(texels: Texels, layer: Layer, colour: Array) -> Array:
    """Return sums (vertices, 6) of the trusted colour, the trust, the view's weight and how well it resolves."""
    samples = layer.samples
    sharpness = np.minimum(samples.px_per_mm * samples.facing, SHARPEST_PX_PER_MM)
    weight = sharpness**2 * samples.facing * np.exp(np.minimum(layer.shade, 0))
    values = np.c_[colour, np.ones_like(weight), weight, resolved(sharpness)] * layer.trust[:, None]
    return (texels.from_vertices[samples.seen].T @ values).astype(np.float32)


def _add_detail(detail: Array, atlas: Atlas, reading: Reading, share: Array, broad: Array) -> Array:
    """Add a photo's `share` of how its colour differs from its own `broad` one, where that is no highlight.

    Return what is left of the share without the highlights.
    """
    samples, light, zoom = reading.layer.samples, reading.layer.light, len(detail) // GRID
    # Eroded, the share stays within the texels whose light is known when it is enlarged.
    inside = cv2.erode(samples.picture(np.ones_like(samples.trust)).take(atlas.texels.nearest), None)
    is_mark = smoothstep((broad - reading.layer.colour) @ LUMA, *MARK_DARKNESS)
    belief = np.maximum(smoothstep(samples.facing, *DETAIL_COSINES), is_mark) * _contrast(samples.clean_px_per_mm)
    painted = share.take(atlas.texels.nearest) * inside
    share = painted * samples.picture(belief).take(atlas.texels.nearest)
    under = samples.picture(np.c_[light + broad, reading.floor - broad[:, 2]]).reshape(-1, 4)[atlas.texels.nearest]
    under[..., :3] += atlas.pattern.colour
    grids = under, np.dstack([samples.at, share])
    grids = tuple(cv2.copyMakeBorder(each, *[MARGIN] * 4, cv2.BORDER_REPLICATE) for each in grids)
    glare, fringe = atlas.pattern.limits.glare, np.ones((zoom | 1, zoom | 1), np.uint8)
    hues = _true_hues(samples.clean_px_per_mm)
    side, kept = zoom * (TILE + 2 * MARGIN), slice(zoom * MARGIN, -zoom * MARGIN)
    for y, x in product(range(0, GRID, TILE), repeat=2):
        if share[y : y + TILE, x : x + TILE].max() < 0.02:
            continue
        below, where = (enlarged(each[y : y + TILE + 2 * MARGIN, x : x + TILE + 2 * MARGIN], side) for each in grids)
        seen = cv2.remap(samples.window, where[..., :2], None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        change = cv2.LUT(seen, LOG_OF_SRGB) - below[..., :3]
        matt = cv2.erode(smoothstep(change[..., 2] - below[..., 3], *glare[::-1]), fringe)
        change = cv2.transform(change, hues) * (where[..., 2] * matt)[..., None]
        detail[zoom * y : zoom * (y + TILE), zoom * x : zoom * (x + TILE)] += change[kept, kept]
        painted[y : y + TILE, x : x + TILE] *= enlarged(matt[kept, kept], TILE, cv2.INTER_AREA)
    return painted


def _patches(detail: Array, painted: Array) -> Array:
    """Fill each hole that a highlight left from the detail round it. Beside a filling, broad colour is too dark."""
    near, weight = (
        cv2.GaussianBlur(enlarged(each, GRID, cv2.INTER_AREA), (0, 0), PATCH_TEXELS) for each in (detail, painted)
    )
    return near * (np.maximum(1 - painted, 0) / (weight + 0.1))[..., None]


def _filled(texels: Texels, sums: Array, kin: Kin) -> Array:
    """Return each vertex's colour, from sums (n, 4) of weighted colour and of weight. Nearer sources count more."""

    def over(colour: Array, source: Array, doubt: float) -> Array:
        return ((source[:, :3] + doubt * colour) / (source[:, 3:] + doubt)).astype(np.float32)

    def within(sums: Array, colour: Array) -> Array:
        change, limit = sums[:, :3] - colour * sums[:, 3:], MAX_FILL_CHANGE * sums[:, 3:]
        return np.c_[np.clip(change, -limit, limit), sums[:, 3]]

    overall = over(np.zeros(3), sums.sum(axis=0, keepdims=True), 3.0)
    members = sparse.csr_array((np.ones(len(kin.region), np.float32), (kin.region, np.arange(len(kin.region)))))
    # A region's own level is kept whole, as a dead tooth or a band of pigment is dark where no photo shows it too.
    level = over(overall, members @ sums, 8.0)[kin.region]
    level += over(np.zeros(3), members @ within(sums, level), 8.0)[kin.region]
    known = (members @ sums[:, 3:])[kin.region]
    change = level[kin.partner] - overall
    darkness = np.minimum(change @ LUMA, 0)[:, None]  # This is more often the partner's filling than its shade.
    borrowed = overall + np.clip(change - darkness, -MAX_FILL_CHANGE, MAX_FILL_CHANGE)
    level = texels.spread(over(borrowed, np.c_[level * known, known], 4.0), 10)
    wide = texels.spread(within(sums, level), 20)
    own = sums * smoothstep(sums[:, 3:], *FRINGE)
    return over(level + over(over(np.zeros(3), wide[kin.partner], 0.12), wide, 0.03), own, 0.02)
