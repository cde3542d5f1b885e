"""A person's own colours of tongue and lining: from the photos where those show, and else after their gums."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from ...detect.box import crop, crop_labels, zoom
from ...detect.matte import OPEN, UNKNOWN, Matte
from ...detect.network import padded_length
from ...detect.reader import DARK, TONGUE, region_chances, shipped_reader
from ...geometry.arrays import Array
from ...geometry.mesh import Mesh
from ...media.colour import to_display
from ...media.photo import Photo
from ...model import gum_template as gum
from ...model.mouth import Mouth
from ...model.numbers import ROWS, Row
from ...model.template import RINGS
from ..pattern import LOG_OF_SRGB, LUMA, log_colour
from ..texels import to_pixels
from ..textures import Textures
from .lining import along_seam

USUAL_TONGUE, USUAL_LINING, USUAL_GUM = log_colour(194, 110, 112), log_colour(184, 94, 94), log_colour(194, 114, 112)
AFTER_GUM = 0.4
"""Tongue and lining share this much of a gum's departure from the usual colour. Pigment gathers in the gum."""
READ_PX = 256
MOST_PHOTOS = 3
"""This many of the photos that show most behind the teeth are read, with the mouth at that width."""
SURE = 0.7
HALF_TRUST = 0.15
"""A tissue whose area in the photos is this share of the teeth's is half believed."""
DIMMEST = np.log(0.07)
"""What is darker than this, against the teeth, shows noise and stray light rather than its colour."""
LIT = (55, 92)
"""Between these percentiles of brightness, pixels are neither in shadow nor highlights."""
SHARES = {TONGUE: (0.8, 0.4), DARK: (0.45, 0.0)}
"""How much of a tissue's photographed hue and brightness is its own. The rest is the mouth's shade and red light."""
MOST_CHANGE = 0.45
"""No tissue's log hue or brightness is further than this from what its gums suggest."""
USUAL_MOTTLE = 0.11
"""The spread of log green over red on a tongue with the usual coating."""


@dataclass(frozen=True, eq=False)
class SoftColours:
    """Log colours. `seams` has the gum's at each vertex of the lining's seams. The usual `coating` is 1."""

    tongue: Array
    lining: Array
    seams: dict[Row, Array]
    coating: float = 1.0


def soft_colours(mouth: Mouth, textures: Textures, photos: Iterable[tuple[Photo, Matte]] = ()) -> SoftColours:
    """Return the colours that go with a mouth's textures. Each photo's are measured against the teeth in it."""
    gums = {row: _at_vertices(textures.gums.colour, mouth.gums[row]) for row in ROWS}
    own_gum = np.median([colours[gum.WALL[2:7, gum.OUTER]] for colours in gums.values()], axis=(0, 1, 2))
    expected = {TONGUE: USUAL_TONGUE, DARK: USUAL_LINING}
    expected = {kind: usual + AFTER_GUM * (own_gum - USUAL_GUM) for kind, usual in expected.items()}
    seams = {row: along_seam(colours, row, gum.FORNIX - 1) for row, colours in gums.items()}
    best = sorted(photos, key=lambda pair: -np.mean(pair[1].labels == OPEN))[:MOST_PHOTOS]
    readings = [reading for pair in best if (reading := _against_teeth(*pair))]
    if not (readings and mouth.teeth):
        return SoftColours(expected[TONGUE], expected[DARK], seams)
    small = cv2.resize(textures.teeth.colour, (256, 256), interpolation=cv2.INTER_NEAREST)
    enamel = np.median([_at_vertices(small, tooth)[RINGS[5:12]] for tooth in mouth.teeth.values()], axis=(0, 1, 2))
    tongue, lining = (_believed(kind, expected[kind], enamel, readings) for kind in (TONGUE, DARK))
    pixels, area = max((reading[TONGUE] for reading in readings), key=lambda pair: pair[1])
    mottle = np.std(pixels[:, 1] - pixels[:, 0]) / USUAL_MOTTLE if len(pixels) else 1
    return SoftColours(tongue, lining, seams, float(np.clip(mottle, 0.5, 1.6) ** (area / (area + HALF_TRUST))))


def _at_vertices(picture: Array, mesh: Mesh) -> Array:
    """Return a map's log colour (n, 3) at a mesh's vertices, as the mean over the middles of the quads round each."""
    x, y = np.rint(to_pixels(mesh.uv.mean(axis=1) % 1, len(picture))).astype(int).clip(0, len(picture) - 1).T
    corners, colours = mesh.quads.ravel(), LOG_OF_SRGB[to_display(picture[y, x])].repeat(4, axis=0)
    return np.transpose([np.bincount(corners, channel) / np.bincount(corners) for channel in colours.T])


Reading = dict[int, tuple[Array, float]]
"""For the tongue and the lining: their lit pixels' log colours over the teeth's, and their area over the teeth's."""


def _against_teeth(photo: Photo, matte: Matte) -> Reading | None:
    height, width = matte.labels.shape
    scale = max(width, height) / READ_PX
    size = padded_length(width / scale), padded_length(height / scale)
    pixels = crop(photo.pixels(), matte.photo_from_matte @ zoom(scale), size)
    labels = crop_labels(matte.labels, zoom(scale), size, UNKNOWN)
    colours = LOG_OF_SRGB[pixels]
    if not (is_tooth := _inner(labels > UNKNOWN)).any():
        return None
    teeth = np.median(_lit(colours[is_tooth]), axis=0)
    chances = region_chances(shipped_reader(pixels)[0])
    reading = {}
    for kind in SHARES:
        own = colours[_inner((chances[..., kind] > SURE) & (labels <= UNKNOWN)) & (pixels[..., 0] < 253)] - teeth
        own = own[own @ LUMA > DIMMEST]
        reading[kind] = _lit(own), len(own) / is_tooth.sum()
    return reading


def _inner(mask: Array) -> Array:
    return cv2.erode(mask.view(np.uint8), np.ones((3, 3), np.uint8)) > 0


def _lit(colours: Array) -> Array:
    order = np.argsort(colours @ LUMA)
    return colours[order[len(order) * LIT[0] // 100 : len(order) * LIT[1] // 100 + 1]]


def _believed(kind: int, expected: Array, enamel: Array, readings: list[Reading]) -> Array:
    """Return a tissue's colour, moved from the `expected` towards what the photos show."""
    seen = [(np.median(pixels, axis=0), area) for pixels, area in (each[kind] for each in readings) if area]
    if not seen:
        return expected
    colours, areas = zip(*seen, strict=True)
    change = enamel + np.average(colours, axis=0, weights=areas) - expected
    brightness = change @ LUMA
    parts = np.clip([change - brightness, np.full(3, brightness)], -MOST_CHANGE, MOST_CHANGE)
    return expected + sum(areas) / (sum(areas) + HALF_TRUST) * (np.array(SHARES[kind]) @ parts)
