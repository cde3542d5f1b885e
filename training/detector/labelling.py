"""The teacher labels the real pictures. Labels that they had are kept, and what it doubts is left open."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
from scipy import ndimage
from scipy.special import expit

from cuspid.detect import reader
from cuspid.detect.box import Box, box_around, box_of_teeth, crop_labels, zoom
from cuspid.detect.numbering import number_pieces
from cuspid.detect.pieces import cut_pieces, watershed
from cuspid.detect.reader import OCCLUSAL, Network, read, region_chances, teeth_box
from cuspid.geometry.arrays import Array
from cuspid.geometry.transforms import apply
from cuspid.solve.arch import FDI_AT

from .datasets import clinic_note, read_json
from .examples import (
    ANYTHING,
    GAP,
    MAPS_SIZE,
    MAY_COVER,
    MAY_OUTSIDE,
    MAY_TOOTH,
    METAL,
    NO,
    NO_TOOTH,
    REGIONS,
    TEETH,
    UNNUMBERED_LOWER,
    UNNUMBERED_UPPER,
    UNPLACED,
    UNSURE,
    YES,
    Example,
)
from .feed import DEVICE
from .outlines import unlabelled

UNLIKELY = 0.2
"""A pixel may be any region to which the teacher gives this share of its likeliest one's probability."""
SURE_NUMBER, SURE_TOOTH = 0.7, 0.85
"""A tooth keeps its number, and its outline, if the mean over scales and mirror images gives them these chances."""
SURE = 0.1, 0.7
"""Below the first of these chances there is no metal or gap, and above the second there is."""
OFF_ARCH_TEETH = 1.0
"""In a view of one arch, an unnumbered tooth this far from all numbered ones is a real tooth beside the mirror."""


def as_network(teacher: torch.nn.Module) -> Network:
    def network(pixels: Array) -> list[Array]:
        batch = torch.from_numpy(pixels).to(DEVICE).permute(2, 0, 1)[None] / 255
        with torch.no_grad(), torch.autocast(DEVICE.type, torch.bfloat16):
            return [output[0].permute(1, 2, 0).float().contiguous().cpu().numpy() for output in teacher(batch)]

    return network


def taught(data: Path, name: str, example: Example, network: Network) -> Example:
    """Return the example with the teacher's labels where it had none. `name` is its path in the data folder."""
    if example.maps.shape[1::-1] != MAPS_SIZE:
        return example
    pixels, path, kind = example.pixels, data / name, name.partition("/")[0]
    if kind in ("clinic", "sides"):
        example = unlabelled(pixels, _box_of_close_up(example, network), example.occlusal)
    reading = read(pixels, example.box, network)
    cores, pieces = cut_pieces(reading) if reading.is_tooth.any() else (None, None)
    if pieces is None or len(pieces.area) < 2:
        return example
    occlusal = reading.pose == OCCLUSAL if example.occlusal is None else example.occlusal
    numbers, chance = number_pieces(pieces, occlusal)
    if kind == "clinic":
        numbers = _in_noted_row(numbers, clinic_note(path)["view"])
    elif kind == "sides" and not _has_canine_in_box(
        path, apply(reading.photo_from_crop, pieces.centre[numbers % 10 == 3])
    ):
        chance[:] = 0
    rows = np.where(pieces.chances.sum(axis=2).argmax(axis=1), UNNUMBERED_LOWER, UNNUMBERED_UPPER)
    unnumbered = np.where(
        numbers > 0,
        np.where(numbers < 30, UNNUMBERED_UPPER, UNNUMBERED_LOWER) + numbers % 50,
        rows + np.arange(len(rows)) % 10,
    )
    least = np.ones(256)
    largest = pieces.area == ndimage.maximum(pieces.area, numbers, numbers)
    least[numbers[largest]] = chance[largest]
    labels = np.where((numbers > 0) & (least[numbers] > SURE_NUMBER), numbers, unnumbered)

    to_reading = np.linalg.inv(example.maps_from_picture @ reading.photo_from_crop)
    fine = _resampled(reading.fine, to_reading)
    chances, seam = region_chances(fine), expit(fine[..., reader.SEAM])
    is_tooth = chances[..., reader.TOOTH] > 0.5
    index = watershed(np.where(seam < 0.4, crop_labels(cores, to_reading, MAPS_SIZE, 0), 0), seam, is_tooth, steps=3)
    teeth = np.r_[0, labels].astype(np.uint8)[index]
    likely = chances >= UNLIKELY * chances.max(axis=2, keepdims=True)
    regions = np.packbits(likely, axis=2, bitorder="little")[..., 0]
    # Edges are the teacher's best guess. Left as a choice, they would teach nothing.
    sure = np.r_[False, pieces.confidence > SURE_TOOTH][index]
    beside = (cv2.dilate(sure.view(np.uint8), np.ones((9, 9))) > 0) & ~is_tooth
    regions[beside] = 1 << np.where(np.arange(6) == reader.TOOTH, 0, chances[beside]).argmax(axis=1)
    regions[sure], teeth[~sure] = MAY_TOOTH, 0
    regions[is_tooth & ~sure] |= NO_TOOTH
    if occlusal and numbers.any():
        off_arch = (numbers == 0) & (
            pieces.gap[:, numbers > 0].min(axis=1) > OFF_ARCH_TEETH * np.sqrt(pieces.area.max()) / 4
        )
        regions[np.r_[False, off_arch][index]], teeth[np.r_[False, off_arch][index]] = MAY_COVER, 0
    gap = expit(_resampled(reading.coarse[..., reader.GAP], zoom(1 / reader.COARSE_PX) @ to_reading))
    found = np.dstack([teeth, regions, _decided(expit(fine[..., reader.METAL])), _decided(gap)])
    unread = crop_labels(np.ones(reading.fine.shape[:2], np.uint8), to_reading, MAPS_SIZE, 0) == 0
    found[unread] = 0, NO_TOOTH, NO, NO
    return _with_frame(replace(example, maps=_merged(example.maps, found, kind == "photos"), occlusal=occlusal), kind)


def _box_of_close_up(example: Example, network: Network) -> Box:
    """Return the box round the teeth in a picture that shows little else. An arch may lie on its side."""
    box = example.box
    if example.occlusal and box.size[1] > box.size[0]:
        box = Box(box.centre, box.size[::-1], np.pi / 2)
    for _ in range(2):
        if (reading := read(example.pixels, box, network)).is_tooth.any():
            box = teeth_box(reading, box.roll)
    return box


def _in_noted_row(numbers: Array, view: str) -> Array:
    """Move an arch's numbers to the other row, if the set's notes say that it is that one."""
    if view not in ("upper", "lower") or (np.sum(numbers > 30) > np.sum(numbers > 0) / 2) == (view == "lower"):
        return numbers
    other_row = np.zeros(256, np.uint8)
    other_row[FDI_AT] = FDI_AT[::-1, ::-1]
    return other_row[numbers]


def _has_canine_in_box(path: Path, canines: Array) -> bool:
    """Return whether one of these centres (n, 2) is where the set's labellers boxed the canines, if they did."""
    boxes = [each["box"] for each in read_json(path.with_suffix(".json"))["boxes"] if "canine" in each["class"]]
    return not boxes or any(((canines > box[:2]) & (canines < box[2:])).all(axis=1).any() for box in boxes)


def _merged(given: Array, found: Array, outlined: bool) -> Array:
    """Narrow what was `given` by what the teacher `found`. Drawn outlines stay, and may take its numbers."""
    merged, teeth = given.copy(), given[..., TEETH]
    both = given[..., REGIONS] & found[..., REGIONS]
    merged[..., REGIONS] = np.where(both > 0, both, given[..., REGIONS] | found[..., REGIONS] * (not outlined))
    for channel in (METAL, GAP):
        merged[..., channel] = np.where(given[..., channel] == UNSURE, found[..., channel], given[..., channel])
    if outlined:
        undrawn = (merged[..., REGIONS] & MAY_TOOTH > 0) & (teeth == 0)
        merged[undrawn, REGIONS] = ANYTHING
        table = np.arange(256, dtype=np.uint8)
        for label in np.unique(teeth[teeth >= UNPLACED]):
            votes = np.bincount(found[teeth == label, TEETH])
            if (best := votes.argmax()) and votes[best] > votes.sum() / 2 and best not in table[UNPLACED:]:
                table[label] = best
        merged[..., TEETH] = table[teeth]
    else:
        merged[..., TEETH] = found[..., TEETH] * (merged[..., REGIONS] == MAY_TOOTH)
    return merged


def _with_frame(example: Example, kind: str) -> Example:
    """Box an example by its new labels, and trace a portrait's lips from them."""
    from_maps, teeth = np.linalg.inv(example.maps_from_picture), example.maps[..., TEETH]
    if example.is_portrait and example.opening is not None:
        inside = example.maps[..., REGIONS] & MAY_OUTSIDE == 0
        loops = cv2.findContours(inside.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_TC89_L1)[0]
        return (
            replace(example, opening=apply(from_maps, max(loops, key=cv2.contourArea).reshape(-1, 2)))
            if loops
            else example
        )
    outlines = {
        int(label): apply(
            from_maps, cv2.convexHull(cv2.findNonZero((teeth == label).view(np.uint8))).reshape(-1, 2)
        ).astype(np.float32)
        for label in np.unique(teeth[teeth > 0])
    }
    if not outlines:
        return example
    box = box_of_teeth(outlines)
    if not example.occlusal and (kind != "photos" or sum(label < 50 for label in outlines) < 4):
        box = box_around(np.vstack(list(outlines.values())), example.box.roll, box.tooth_px)
    return replace(example, box=box)


def _resampled(logits: Array, reading_from_maps: Array) -> Array:
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    return cv2.warpAffine(logits, reading_from_maps[:2], MAPS_SIZE, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _decided(chance: Array) -> Array:
    return np.where(chance < SURE[0], NO, np.where(chance > SURE[1], YES, UNSURE)).astype(np.uint8)
