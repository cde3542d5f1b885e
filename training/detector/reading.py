"""The reader's samples and its loss."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from cuspid.detect import reader
from cuspid.detect.reader import OCCLUSAL, PLACE, POSE, ROW, SIDE, UPSIDE_DOWN
from cuspid.geometry.arrays import Array

from .augment import Crop, reader_crop, speech_crop
from .examples import MAY_TOOTH, UNPLACED, UNSURE, YES, Example, Size, is_upper
from .feed import Mix, pick
from .speech import Speakers
from .train import Batch

SPEECH_SHARE = 0.13
EDGE_WEIGHT = 4.0
"""Pixels within two of a tooth's edge or a lip's get this extra weight, because the fit reads little else."""
OCCLUSAL_WEIGHT = 1.5
"""Position tells the rows apart in every view but these."""
IGNORED = -100


def reader_sample(mix: Mix, lips: Sequence[Example], speakers: Speakers, size: Size, rng: Generator) -> Sequence[Array]:
    speaks = rng.random() < SPEECH_SHARE
    return _targets(speech_crop(speakers, size, rng) if speaks else reader_crop(pick(mix, rng), lips, size, rng))


def _targets(crop: Crop) -> Sequence[Array]:
    teeth, regions, metal, gap = cv2.split(crop.maps)
    cross, square = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)), np.ones((5, 5))
    # Subtracting one wraps "no tooth" round to 255, so that the least value nearby is a tooth's.
    seam = cv2.dilate(teeth, cross) > cv2.erode(teeth - np.uint8(1), cross).astype(np.int16) + 1
    is_cover = (regions == 1 << reader.COVER).view(np.uint8)
    edge = (
        cv2.morphologyEx(teeth, cv2.MORPH_GRADIENT, square)
        | cv2.dilate(is_cover, square) & (regions & 1 << reader.COVER == 0)
    ) > 0
    unoutlined = (regions & MAY_TOOTH > 0) & ((regions != MAY_TOOTH) | (teeth == 0))
    seam = np.where(seam, YES, UNSURE * cv2.dilate(unoutlined.view(np.uint8), square)).astype(np.uint8)
    label = teeth[2::4, 2::4].astype(np.int16)
    known = (label > 0) & (label < UNPLACED) & (crop.pose != UPSIDE_DOWN)
    numbered = known & (label < 50)
    which = [
        np.where(known, ~is_upper(label), IGNORED),
        np.where(numbered, np.isin(label // 10, (2, 3)) != crop.swapped, IGNORED),
        np.where(numbered, label % 10 - 1, IGNORED),
        np.where(label > 0, IGNORED if crop.pose is None else crop.pose, IGNORED),
    ]
    # A far molar is a tenth of an incisor's area, and its number matters as much.
    share = (label > 0) / np.sqrt(np.bincount(label.ravel())[label] + 4, dtype=np.float32)
    share *= OCCLUSAL_WEIGHT if crop.pose == OCCLUSAL else 1
    return crop.pixels, regions, seam, metal, edge, gap[2::4, 2::4], np.int8(which), share.astype(np.float16)


def reader_loss(network: nn.Module, batch: Batch) -> Tensor:
    """Return the losses for regions, seams, metal, gaps, row, side, place and pose."""
    pixels, regions, seam, metal, edge, gap, which, share = batch
    with torch.autocast(pixels.device.type, torch.bfloat16):
        fine, coarse = network(pixels)
    logits, coarse, share = fine.contiguous().float().unbind(1), coarse.float(), share.float()
    weight = 1 + EDGE_WEIGHT * edge
    odds = [logit.clamp(-30, 30).exp() for logit in logits[reader.REGIONS]]
    allowed = sum(odd * ((regions >> region) & 1) for region, odd in enumerate(odds))
    terms = [
        2 * (weight * torch.log(sum(odds) / allowed)).mean(),
        4 * _binary_loss(logits[reader.SEAM], seam, weight * (1 + 1.5 * (seam == YES))),
        3 * _binary_loss(logits[reader.METAL], metal, 1),
        4 * _binary_loss(coarse[:, reader.GAP], gap, 1 + (gap == YES)),
    ]
    for i, (channels, factor) in enumerate(((ROW, 0.3), (SIDE, 0.3), (PLACE, 0.6), (POSE, 0.15))):
        loss = functional.cross_entropy(coarse[:, channels], which[:, i].long(), reduction="none", label_smoothing=0.02)
        terms.append(factor * (loss * share).sum() / (share.sum() + 1))
    return torch.stack(terms)


def _binary_loss(logits: Tensor, targets: Tensor, weight: Tensor | float) -> Tensor:
    return functional.binary_cross_entropy_with_logits(
        logits, (targets == YES).float(), weight * (targets != UNSURE).float()
    )
