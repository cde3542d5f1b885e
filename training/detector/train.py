"""Batches, losses and the loop that trains either network."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from cuspid.detect.reader import OCCLUSAL, PLACE, POSE, ROW, SIDE, UPSIDE_DOWN
from cuspid.geometry.arrays import Array

from .augment import Crop, Size, finder_crop, reader_crop
from .examples import MAY_TOOTH, Example, is_upper

Mix = Sequence[tuple[float, Sequence[Example]]]
"""Sets of examples, each with its share of the batches."""
Batch = list[Tensor]

EDGE_WEIGHT = 4.0
"""Pixels within two of a tooth's edge get this extra weight, because the fit reads nothing else."""
OCCLUSAL_WEIGHT = 1.5
"""Position tells the rows apart in every view but these."""
IGNORED = -100
WARM_UP_STEPS = 60
WEIGHT_DECAY = 0.05


def reader_batch(mix: Mix, lips: Sequence[Example], size: Size, count: int, rng: Generator) -> Batch:
    return _stacked([_reader_targets(reader_crop(_pick(mix, rng), lips, size, rng)) for _ in range(count)])


def finder_batch(mix: Mix, size: Size, count: int, rng: Generator) -> Batch:
    return _stacked([finder_crop(_pick(mix, rng), mix[0][1], size, rng) for _ in range(count)])


def _pick(mix: Mix, rng: Generator) -> Example:
    shares = np.array([share for share, _ in mix])
    examples = mix[rng.choice(len(mix), p=shares / shares.sum())][1]
    return examples[rng.integers(len(examples))]


def _stacked(samples: Sequence[Sequence[Array]]) -> Batch:
    pixels, *targets = (torch.from_numpy(np.stack(column)) for column in zip(*samples, strict=True))
    return [pixels.permute(0, 3, 1, 2) / 255, *targets]


def _reader_targets(crop: Crop) -> tuple[Array, ...]:
    teeth, cross = crop.teeth, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    # Subtracting one wraps "no tooth" round to 255, so that the least value nearby is a tooth's.
    seam = cv2.dilate(teeth, cross) > cv2.erode(teeth - np.uint8(1), cross).astype(np.int16) + 1
    edge = cv2.morphologyEx(teeth, cv2.MORPH_GRADIENT, np.ones((5, 5))) > 0
    label = teeth[2::4, 2::4].astype(np.int64)
    known = (label > 0) & (crop.pose != UPSIDE_DOWN)
    numbered = known & (label < 50)
    which = [
        np.where(known, ~is_upper(label), IGNORED),
        np.where(numbered, np.isin(label // 10, (2, 3)) != crop.swapped, IGNORED),
        np.where(numbered, label % 10 - 1, IGNORED),
        np.where(label > 0, crop.pose, IGNORED),
    ]
    # A far molar is a tenth of an incisor's area, and its number matters as much.
    share = (label > 0) / np.sqrt(np.bincount(label.ravel())[label] + 4, dtype=np.float32)
    doubted = cv2.dilate((crop.regions > MAY_TOOTH).astype(np.uint8), np.ones((5, 5))) > 0
    share *= OCCLUSAL_WEIGHT if crop.pose == OCCLUSAL else 1
    return crop.pixels, crop.regions, seam, seam | ~doubted, edge, np.stack(which), share


def reader_loss(network: nn.Module, batch: Batch) -> Tensor:
    """Return the losses for regions, seams, row, side, place and pose."""
    pixels, regions, seam, seam_known, edge, which, share = batch
    with torch.autocast("cpu", torch.bfloat16):
        fine, coarse = network(pixels)
    *logits, seam_logit = fine.float().contiguous().unbind(1)
    coarse = coarse.float()
    weight = 1 + EDGE_WEIGHT * edge
    odds = [logit.clamp(-30, 30).exp() for logit in logits]
    allowed = sum(odd * ((regions >> region) & 1) for region, odd in enumerate(odds))
    region_loss = (weight * torch.log(sum(odds) / allowed)).mean()
    seam_weight = weight * (1 + 1.5 * seam) * seam_known
    seam_loss = functional.binary_cross_entropy_with_logits(seam_logit, seam.float(), seam_weight)
    terms = [2 * region_loss, 4 * seam_loss]
    for i, (channels, factor) in enumerate(((ROW, 0.3), (SIDE, 0.3), (PLACE, 0.6), (POSE, 0.15))):
        loss = functional.cross_entropy(coarse[:, channels], which[:, i], reduction="none", label_smoothing=0.02)
        terms.append(factor * (loss * share).sum() / (share.sum() + 1))
    return torch.stack(terms)


def finder_loss(network: nn.Module, batch: Batch) -> Tensor:
    """Return the losses for the mouth's place and its roll."""
    pixels, targets = batch
    with torch.autocast("cpu", torch.bfloat16):
        found = network(pixels)
    found, inside = found.float(), targets[:, 0]
    share = inside / (inside.sum(dim=(1, 2), keepdim=True) + 2)
    where = functional.binary_cross_entropy_with_logits(found[:, 0], inside, 1 + 40 * share)
    roll = ((found[:, 1:] - targets[:, 1:]).square().sum(dim=1) * share).sum() / len(pixels)
    return torch.stack([5 * where, roll])


def train(
    network: nn.Module,
    loss: Callable[[nn.Module, Batch], Tensor],
    batches: Callable[[], Batch],
    steps: int,
    rates: tuple[float, float],
    checkpoint: Path,
) -> None:
    """Train with AdamW, at a learning rate that goes linearly from the first of `rates` to the second."""
    network.to(memory_format=torch.channels_last).train()
    groups = [
        {"params": [p for p in network.parameters() if (p.ndim > 1) == decays], "weight_decay": WEIGHT_DECAY * decays}
        for decays in (True, False)
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    recent = []
    for step in range(1, steps + 1):
        for group in optimiser.param_groups:
            group["lr"] = min(1, step / WARM_UP_STEPS) * np.interp(step, (0, steps), rates)
        terms = loss(network, batches())
        optimiser.zero_grad()
        terms.sum().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 3.0, foreach=True)
        optimiser.step()
        recent.append(terms.detach())
        if step % 200 == 0 or step == steps:
            print(checkpoint.stem, step, torch.stack(recent).mean(dim=0).numpy().round(3), flush=True)
            recent.clear()
            torch.save(network.state_dict(), checkpoint)
