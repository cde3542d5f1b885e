"""Real lips and real rows of teeth, upright and at one scale, to be put together in new ways."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import softmax

from cuspid.detect.box import crop, crop_labels
from cuspid.detect.matte import COVER, GUM
from cuspid.detect.network import run
from cuspid.detect.reader import TOOTH
from cuspid.geometry.arrays import Array, smoothstep
from cuspid.geometry.transforms import apply

from ..detector.examples import Example, is_backdrop, is_upper

SIZE, PX_PER_MM = (448, 352), 4.0
PORTRAIT_PX_PER_MM, INCISOR_MM = 3.0, 8.2
"""The second is the square root of the largest tooth's area."""
DOUBT_PX = 3.0
"""Within this of the noted edge of the lips, and beside teeth, the reader places the edge."""


@dataclass(frozen=True, eq=False)
class Face:
    """RGB `pixels`; `maps` (h, w, 3) of the opening, of teeth and gums, and of the backdrop; and per column the rows
    of the opening's `top` and `bottom`, which go on level beyond its first and last column, its `ends`."""

    pixels: Array
    maps: Array
    top: Array
    bottom: Array
    ends: tuple[int, int] | None


@dataclass(frozen=True, eq=False)
class Row:
    """RGBA `pixels` of one row's teeth and gum, whose middle teeth end on row `edge`."""

    pixels: Array
    edge: float


def face_of(example: Example, portrait: bool) -> Face:
    step = (PORTRAIT_PX_PER_MM if portrait else example.box.tooth_px / INCISOR_MM) / PX_PER_MM
    matrix = example.box.picture_from_crop(example.box.span_px / step, SIZE)
    pixels, backdrop = crop(example.pixels, matrix, SIZE), np.zeros(SIZE[::-1], bool)
    backdrop |= is_backdrop(pixels) if portrait else False
    noted = np.zeros(SIZE[::-1], np.uint8)
    if example.opening is None:
        return Face(pixels, np.dstack([noted, noted, backdrop]).astype(np.float32), np.zeros(0), np.zeros(0), None)
    corners = np.rint(16 * apply(np.linalg.inv(matrix), example.opening)).astype(np.int32)
    cv2.fillPoly(noted, [corners], (1,), shift=4)
    within = cv2.distanceTransform(noted, cv2.DIST_L2, 5) - cv2.distanceTransform(1 - noted, cv2.DIST_L2, 5)
    within = cv2.GaussianBlur(within, (0, 0), 1.5) - 0.5
    both = [run("reader", np.ascontiguousarray(pixels[:, ::way]), "fine")[0][:, ::way] for way in (1, -1)]
    chances = softmax(np.mean(both, axis=0)[..., : TOOTH + 1], axis=2)
    solid = chances[..., GUM] + chances[..., TOOTH]
    read = cv2.GaussianBlur(cv2.dilate(solid, np.ones((7, 7))), (0, 0), 1.5) * smoothstep(abs(within), DOUBT_PX + 1, 1)
    opening = (1 - read) * smoothstep(within, -1, 1) + read * (1 - chances[..., COVER])
    opening = np.maximum(opening, chances[..., TOOTH] * (within > -3 * DOUBT_PX))
    backdrop &= within < -1
    opening = smoothstep(opening * ~backdrop, 0.15, 0.85)
    columns = np.flatnonzero((inside := opening > 0.5).any(axis=0))
    top, bottom = (
        cv2.GaussianBlur(np.interp(np.arange(SIZE[0]), columns, edge[columns])[None], (0, 0), 3)[0].astype(np.float32)
        for edge in (inside.argmax(axis=0) - 0.5, SIZE[1] - 0.5 - inside[::-1].argmax(axis=0))
    )
    maps = np.dstack([opening, solid * opening, backdrop]).astype(np.float32)
    return Face(pixels, maps, top, bottom, (int(columns[0]), int(columns[-1])))


def rows_of(examples: Sequence[Example], upper: bool) -> list[Row]:
    rows = []
    for example in examples:
        matrix = example.box.picture_from_crop(
            example.box.span_px * INCISOR_MM * PX_PER_MM / example.box.tooth_px, SIZE
        )
        labels = crop_labels(example.teeth, example.maps_from_picture @ matrix, SIZE, 0)
        own = (labels > 0) & (is_upper(labels) == upper)
        own = cv2.morphologyEx(own.view(np.uint8), cv2.MORPH_CLOSE, np.ones((1, 9)))
        middle = own[:, SIZE[0] // 2 - 24 : SIZE[0] // 2 + 24].any(axis=1)
        if own.sum() > 3000 and middle.any():
            way = -1 if upper else 1
            alpha = cv2.GaussianBlur(255 * np.maximum.accumulate(own[::way], axis=0)[::way], (0, 0), 0.7)
            edge = np.flatnonzero(middle)[-1 if upper else 0]
            rows.append(Row(np.dstack([crop(example.pixels, matrix, SIZE), alpha]), float(edge)))
    return rows
