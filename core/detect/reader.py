"""Running the reader network, which labels the pixels of an upright crop of a mouth."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.special import softmax

from ..geometry.arrays import Array
from ..geometry.transforms import apply
from .box import Box, box_around, crop, scale_of, size_of, zoom
from .cascades import upright_face_odds
from .network import padded_length, run

TOOTH, SEAM = 3, 4
"""The fine channels are OPEN, GUM, COVER, then these: any tooth, and the line where two teeth meet."""
ROW, SIDE, PLACE, POSE = slice(0, 2), slice(2, 4), slice(4, 12), slice(12, 15)
"""The coarse channels: upper or lower, the crop's left or right of the midline, 1 to 8, and one of these poses."""
UPRIGHT, UPSIDE_DOWN, OCCLUSAL = range(3)
COARSE_PX = 4

GLANCE_SPAN_PX = 240
"""A glance is one quick reading that finds the teeth's extent. The teeth are scaled to this width for it."""
SPANS_PX = 384, 336, 296, 256
"""The final reading is the mean over crops with the teeth at these widths."""
GLANCE_MARGIN, MARGIN = 0.2, 0.1
"""The margin on each side of a crop, as a share of the span."""
MAX_GLANCES = 4
SETTLED = 0.2
"""A box has settled when its span and centre change by less than this share of the span."""
UPRIGHT_PRIOR = 4.0
"""The log odds in favour of the photo's own way up."""
DOUBTFUL = 6.0
"""Below these log odds, as in a profile or where only lower teeth show, the face helps to decide which way is up."""
MIN_TOOTH_PX = 120
"""Fewer tooth pixels than this in a glance are a highlight on a lip."""


@dataclass(frozen=True, eq=False)
class Reading:
    """The network's logits for one crop: `fine` (h, w, 5) and `coarse` (h / 4, w / 4, 15)."""

    fine: Array
    coarse: Array
    photo_from_crop: Array

    @cached_property
    def is_tooth(self) -> Array:
        return tooth_chance(self.fine) > 0.5

    @cached_property
    def coarse_at_full_size(self) -> Array:
        """The `coarse` logits, resized to match `fine`."""
        return cv2.resize(self.coarse, size_of(self.fine))

    @cached_property
    def pose(self) -> int:
        return int(softmax(self.coarse_at_full_size[self.is_tooth][:, POSE], axis=1).sum(axis=0).argmax())


def tooth_chance(fine: Array) -> Array:
    odds = np.exp(np.clip(fine[..., :TOOTH] - fine[..., TOOTH, None], -30, 30))
    return 1 / (1 + odds[..., 0] + odds[..., 1] + odds[..., 2])


def refine_box(pixels: Array, box: Box) -> Box | None:
    """Return the upright box round the teeth in or near a rough box, or None if there are no teeth."""
    for _ in range(MAX_GLANCES):
        glance = _read_crop(pixels, box, GLANCE_SPAN_PX, GLANCE_MARGIN)
        if np.count_nonzero(glance.is_tooth) < MIN_TOOTH_PX:
            return None
        rough, box = box, _teeth_box(glance, box.roll)
        if max(abs(box.span_px - rough.span_px), *abs(box.centre - rough.centre)) < SETTLED * box.span_px:
            break
    turned = _read_crop(pixels, box.turned_over(), GLANCE_SPAN_PX, MARGIN)
    if np.count_nonzero(turned.is_tooth) < MIN_TOOTH_PX or (glance.pose == OCCLUSAL and turned.pose != UPRIGHT):
        return box
    odds = _upright_odds(glance) - _upright_odds(turned) + UPRIGHT_PRIOR * np.cos(box.roll)
    if abs(odds) < DOUBTFUL:
        odds += upright_face_odds(pixels, box)
    return box if odds >= 0 else _teeth_box(turned, box.roll + np.pi)


def _upright_odds(glance: Reading) -> float:
    poses = glance.coarse_at_full_size[glance.is_tooth][:, POSE]
    return float(np.mean(poses[:, UPRIGHT] - poses[:, UPSIDE_DOWN]))


def read(pixels: Array, box: Box) -> Reading:
    """Return the mean of the network's outputs at each of SPANS_PX. Every other one sees the mirror image."""
    first, *others = (_read_crop(pixels, box, span, MARGIN, mirrored=i % 2 == 1) for i, span in enumerate(SPANS_PX))
    fine, coarse = first.fine, first.coarse
    for other in others:
        other_from_first = np.linalg.inv(other.photo_from_crop) @ first.photo_from_crop
        fine = fine + _resample(other.fine, other_from_first, fine)
        coarse = coarse + _resample(other.coarse, zoom(1 / COARSE_PX) @ other_from_first @ zoom(COARSE_PX), coarse)
    return Reading(fine / len(SPANS_PX), coarse / len(SPANS_PX), first.photo_from_crop)


def _resample(logits: Array, source_from_target: Array, like: Array) -> Array:
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    return cv2.warpAffine(logits, source_from_target[:2], size_of(like), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _read_crop(pixels: Array, box: Box, span_px: float, margin: float, mirrored: bool = False) -> Reading:
    width, height = (np.maximum(box.size / box.span_px, [0.8, 0.35]) + 2 * margin) * span_px
    size = padded_length(width), padded_length(height)
    photo_from_crop = box.picture_from_crop(span_px, size)
    if mirrored:
        photo_from_crop = photo_from_crop @ [[-1, 0, size[0] - 1], [0, 1, 0], [0, 0, 1]]
    fine, coarse = run("reader", crop(pixels, photo_from_crop, size), "fine", "coarse")
    if mirrored:
        coarse[..., SIDE] = coarse[..., SIDE][..., ::-1]
    return Reading(fine, coarse, photo_from_crop)


def _teeth_box(glance: Reading, roll: float) -> Box:
    """Return the box round the teeth, leaving out stray specks."""
    _, patches, stats, _ = cv2.connectedComponentsWithStats(glance.is_tooth.astype(np.uint8))
    areas = stats[:, cv2.CC_STAT_AREA] * (np.arange(len(stats)) > 0)
    y, x = np.nonzero((areas > 0.03 * areas.max())[patches])
    logits = glance.coarse_at_full_size[y, x]
    kinds = [logits[:, channels].argmax(axis=1) for channels in (ROW, SIDE, PLACE)]
    largest = np.bincount(np.ravel_multi_index(kinds, (2, 2, 8))).max()
    tooth_px = float(np.sqrt(largest)) * scale_of(glance.photo_from_crop)
    return box_around(apply(glance.photo_from_crop, np.c_[x, y]), roll, tooth_px)
