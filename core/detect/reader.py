"""Running the reader network, which labels the pixels of an upright crop of a mouth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage
from scipy.special import softmax

from ..geometry.arrays import Array
from ..geometry.transforms import apply
from . import matte
from .box import WIDTH_PER_HEIGHT, Box, box_around, crop, scale_of, size_of, zoom
from .face import upright_odds
from .matte import COVER, GUM, OPEN
from .network import padded_length, run

DARK, TOOTH, TONGUE, BACKDROP = OPEN, 3, 4, 5
REGIONS, SEAM, METAL = slice(0, 6), 6, 7
"""The fine channels. The regions exclude each other: the dark of the mouth, GUM, COVER, any tooth, the tongue, and what
lies beyond the face. Then come the line where two teeth meet, and metal or a brace, under which a tooth goes on."""
ROW, SIDE, PLACE, POSE, GAP = slice(0, 2), slice(2, 4), slice(4, 12), slice(12, 15), 15
"""The coarse channels: upper or lower, the crop's left or right of the midline, 1 to 8, one of these poses, and a gap
where a tooth should be."""
UPRIGHT, UPSIDE_DOWN, OCCLUSAL = range(3)
COARSE_PX = 4

GLANCE_SPAN_PX = 240
"""A glance is one quick reading that finds the teeth's extent. The teeth are scaled to this width for it."""
SPANS_PX = 384, 296
"""The final reading is the mean over crops with the teeth at these widths, and over their mirror images."""
SHARP_PX, MOST_ENLARGED = 340, 1.35
"""Teeth that are wider than the first in the photo are read that much larger, up to the second factor."""
GLANCE_MARGIN, MARGIN = 0.2, 0.1
"""The margin on each side of a crop, as a share of the span."""
MAX_GLANCES = 4
SETTLED = 0.2
"""A box has settled when its span and centre change by less than this share of the span."""
UPRIGHT_PRIOR = 4.0
"""The log odds in favour of the photo's own way up."""
LOWER_FRONT_AREA = 1.6
"""A lower front tooth shows less than the usual large tooth by this factor, so it stands for a larger mouth."""
MIN_TOOTH_PX = 120
"""Fewer tooth pixels than this in a glance are a highlight on a lip."""


@dataclass(frozen=True, eq=False)
class Reading:
    """The network's logits for one crop: `fine` (h, w, 8) and `coarse` (h / 4, w / 4, 16)."""

    fine: Array
    coarse: Array
    photo_from_crop: Array

    @cached_property
    def chances(self) -> Array:
        return region_chances(self.fine)

    @cached_property
    def is_tooth(self) -> Array:
        return self.chances[..., TOOTH] > 0.5

    @cached_property
    def kinds(self) -> Array:
        """Each pixel's kind, as in a matte."""
        is_gap = cv2.resize(self.coarse[..., GAP], size_of(self.fine)) > 0
        found = [is_gap, self.chances[..., TONGUE] > 0.5, self.chances[..., BACKDROP] > 0.5]
        return np.select(found, [matte.GAP, matte.TONGUE, matte.BACKDROP], matte.PLAIN).astype(np.uint8)

    @cached_property
    def coarse_at_full_size(self) -> Array:
        """The `coarse` logits, resized to match `fine`."""
        return cv2.resize(self.coarse, size_of(self.fine))

    @cached_property
    def pose(self) -> int:
        return int(softmax(self.coarse_at_full_size[self.is_tooth][:, POSE], axis=1).sum(axis=0).argmax())


Network = Callable[[Array], Sequence[Array]]
"""From an RGB crop to its fine and coarse logits."""


def shipped_reader(pixels: Array) -> Sequence[Array]:
    return run("reader", pixels, "fine", "coarse")


def region_chances(fine: Array) -> Array:
    """Return the probability (..., 6) of each region."""
    odds = np.exp(fine[..., REGIONS].clip(-30, 30))
    return odds / (odds @ np.ones((REGIONS.stop, 1), np.float32))


def surroundings(chances: Array) -> Array:
    """Return the likeliest of OPEN, GUM and COVER, given the regions' chances."""
    behind = chances[..., DARK] + chances[..., TONGUE] + chances[..., BACKDROP]
    gum, cover = chances[..., GUM], chances[..., COVER]
    return np.where(behind > np.maximum(gum, cover), OPEN, np.where(gum > cover, GUM, COVER)).astype(np.uint8)


def refine_box(pixels: Array, box: Box) -> Box | None:
    """Return the upright box round the teeth in or near a rough box, or None if there are no teeth."""
    found = upright_box(pixels, box)
    return found[0] if found else None


def upright_box(pixels: Array, box: Box) -> tuple[Box, float] | None:
    """Return what `refine_box` does, and the log odds that it is the right way up. An arch may be either way up."""
    for _ in range(MAX_GLANCES):
        glance = _read_crop(pixels, box, GLANCE_SPAN_PX, GLANCE_MARGIN)
        if np.count_nonzero(glance.is_tooth) < MIN_TOOTH_PX:
            return None
        rough, box = box, teeth_box(glance, box.roll)
        grown = 1.5 * (box.size[1] - rough.size[1])
        if max(abs(box.span_px - rough.span_px), *abs(box.centre - rough.centre), grown) < SETTLED * box.span_px:
            break
    turned = _read_crop(pixels, box.turned_over(), GLANCE_SPAN_PX, MARGIN)
    if np.count_nonzero(turned.is_tooth) < MIN_TOOTH_PX or (glance.pose == OCCLUSAL and turned.pose != UPRIGHT):
        return box, np.inf
    odds = _pose_odds(glance) - _pose_odds(turned) + UPRIGHT_PRIOR * np.cos(box.roll) + upright_odds(pixels, box)
    return (box, odds) if odds >= 0 else (teeth_box(turned, box.roll + np.pi), -odds)


def _pose_odds(glance: Reading) -> float:
    poses = glance.coarse_at_full_size[glance.is_tooth][:, POSE]
    return float(np.mean(poses[:, UPRIGHT] - poses[:, UPSIDE_DOWN]))


def read(pixels: Array, box: Box, network: Network = shipped_reader) -> Reading:
    """Return the mean of the network's outputs at each of SPANS_PX, both ways round."""
    spans_px = np.multiply(SPANS_PX, np.clip(box.span_px / SHARP_PX, 1, MOST_ENLARGED))
    first, *others = (_read_crop(pixels, box, span, MARGIN, network, way) for span in spans_px for way in (False, True))
    fine, coarse = first.fine, first.coarse
    for other in others:
        other_from_first = np.linalg.inv(other.photo_from_crop) @ first.photo_from_crop
        fine = fine + _resample(other.fine, other_from_first, fine)
        coarse = coarse + _resample(other.coarse, zoom(1 / COARSE_PX) @ other_from_first @ zoom(COARSE_PX), coarse)
    return Reading(fine / (1 + len(others)), coarse / (1 + len(others)), first.photo_from_crop)


def _resample(logits: Array, source_from_target: Array, like: Array) -> Array:
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    return cv2.warpAffine(logits, source_from_target[:2], size_of(like), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _read_crop(
    pixels: Array, box: Box, span_px: float, margin: float, network: Network = shipped_reader, mirrored: bool = False
) -> Reading:
    width, height = (np.maximum(box.size / box.span_px, [0.8, 0.35]) + 2 * margin) * span_px
    size = padded_length(width), padded_length(height)
    photo_from_crop = box.picture_from_crop(span_px, size)
    if mirrored:
        photo_from_crop = photo_from_crop @ [[-1, 0, size[0] - 1], [0, 1, 0], [0, 0, 1]]
    fine, coarse = network(crop(pixels, photo_from_crop, size))
    if mirrored:
        coarse[..., SIDE] = coarse[..., SIDE][..., ::-1]
    return Reading(fine, coarse, photo_from_crop)


def teeth_box(glance: Reading, roll: float) -> Box:
    """Return the box round the teeth, leaving out stray specks. It also reaches across an open mouth, as far as it
    can without changing the scale, since a hidden row can be no nearer than that."""
    _, patches, stats, _ = cv2.connectedComponentsWithStats(glance.is_tooth.astype(np.uint8))
    areas = stats[:, cv2.CC_STAT_AREA] * (np.arange(len(stats)) > 0)
    y, x = np.nonzero((areas > 0.03 * areas.max())[patches])
    logits = glance.coarse_at_full_size[y, x]
    kinds = [logits[:, channels].argmax(axis=1) for channels in (ROW, SIDE, PLACE)]
    areas = np.bincount(np.ravel_multi_index(kinds, (2, 2, 8)), minlength=32).reshape(2, 2, 8).astype(float)
    areas[1, :, :3] *= LOWER_FRONT_AREA
    tooth_px = float(np.sqrt(areas.max())) * scale_of(glance.photo_from_crop)
    box = box_around(apply(glance.photo_from_crop, np.c_[x, y]), roll, tooth_px)
    middle = round(x.mean())
    inside = (
        1 - glance.chances[:, middle, COVER] - glance.chances[:, middle, BACKDROP] - glance.chances[:, middle, GUM]
    ) > 0.5
    inside[y.min() : y.max() + 1] = True
    runs = ndimage.label(inside)[0]
    spare = max(0, box.span_px / WIDTH_PER_HEIGHT - box.size[1]) / scale_of(glance.photo_from_crop)
    ends = np.flatnonzero(runs == runs[y[0]])[[0, -1]].clip(y.min() - spare / 3, y.max() + spare)
    return box_around(apply(glance.photo_from_crop, np.r_[np.c_[x, y], np.c_[[middle, middle], ends]]), roll, tooth_px)
