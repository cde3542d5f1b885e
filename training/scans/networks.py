"""The two scan networks, their batches and their losses. Both are trained from nothing, on synthetic charts alone."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn
from torch.nn import functional

from cuspid.geometry.arrays import Array
from cuspid.scans import cusps, reading
from cuspid.scans.chart import grid
from cuspid.scans.reading import FORWARD, PLACE, PLUS_X, STRIDE, TO_CENTRE, TOOTH, UPPER

from .charts import Layers, chart

ROWS_SHAPE = (160, 160)
MOST_CUSPS = 48
MATCH_MM = 2.0
"""A cusp that has no anchor this near is not matched."""


def _conv(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class RowReader(nn.Module):
    """A U-Net. `cuspid.scans.reading` names its channels."""

    def __init__(self, widths: Sequence[int] = (16, 32, 64, 80, 96)) -> None:
        super().__init__()
        steps = list(zip((6, *widths), widths, strict=False))
        self.down = nn.ModuleList(nn.Sequential(_conv(a, b, 2), _conv(b, b)) for a, b in steps)
        self.lift = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in steps[1:])
        self.up = nn.ModuleList(_conv(width, width) for width in widths[:-1])
        self.near, self.far = (
            nn.Conv2d(widths[0], FORWARD.start, 1),
            nn.Conv2d(widths[1], PLACE.stop - FORWARD.start, 1),
        )

    def forward(self, features: Tensor) -> Tensor:
        levels = []
        for down in self.down:
            levels.append(features := down(features))
        for i in reversed(range(len(self.up))):
            levels[i] = self.up[i](levels[i] + functional.interpolate(self.lift[i](levels[i + 1]), scale_factor=2.0))
        return torch.cat([self.near(levels[0]), functional.interpolate(self.far(levels[1]), scale_factor=2.0)], dim=1)


def rows_batch(sources: Sequence[Layers], count: int, rng: Generator) -> list[Tensor]:
    return _stacked([_rows_example(sources[rng.integers(len(sources))], rng) for _ in range(count)])


def _rows_example(source: Layers, rng: Generator) -> tuple[Array, ...]:
    """Make a batch of charts. Most face forward, some are at any yaw, and some are not of the biting side at all."""
    kind = rng.random()
    yaw, shift_mm = (rng.uniform(0, 2 * np.pi), 4) if kind < 0.35 else (rng.normal(0, 0.1), 2)
    drawn = chart(source, ROWS_SHAPE, reading.PITCH_MM, yaw, shift_mm, rng)
    height, numbers = drawn.height, drawn.numbers[::STRIDE, ::STRIDE].astype(np.int64)
    if kind < 0.08:
        height = -height if kind < 0.04 else np.rot90(source.from_side[:, 8:-8], rng.integers(4)).astype(np.float32)
        numbers[:] = 0
    to_centre = drawn.centres[numbers] - grid(ROWS_SHAPE, reading.PITCH_MM)[::STRIDE, ::STRIDE]
    targets = np.zeros((*numbers.shape, PLACE.start), np.float32)
    targets[..., TOOTH], targets[..., TO_CENTRE] = numbers > 0, to_centre / reading.CENTRE_UNIT_MM
    targets[..., FORWARD], targets[..., UPPER] = drawn.forward, source.upper
    targets[..., PLUS_X] = np.isin(numbers // 10, (1, 3)) != drawn.flipped
    share = (numbers > 0) / np.sqrt(np.bincount(numbers.ravel())[numbers] + 10, dtype=np.float32)
    return reading.features(np.ascontiguousarray(height)), targets, np.maximum(numbers % 10 - 1, 0), share


def rows_loss(network: nn.Module, batch: list[Tensor]) -> Tensor:
    """Return the losses for tooth or not, the offset to its centre, forward, row, side and place."""
    features, targets, place, share = batch
    with torch.autocast("cpu", torch.bfloat16):
        found = network(features.contiguous(memory_format=torch.channels_last)).permute(0, 2, 3, 1)
    mask = functional.binary_cross_entropy_with_logits(found[..., TOOTH].float(), targets[..., TOOTH])
    on = share > 0
    found, targets, share = found[on].float(), targets[on], share[on] / share.sum()
    odds = functional.binary_cross_entropy_with_logits(found[:, : PLACE.start], targets, reduction="none")
    terms = [
        1.5 * (found - functional.pad(targets, (0, 8)))[:, TO_CENTRE].abs().sum(dim=1),
        0.4 * (found[:, FORWARD] - targets[:, FORWARD]).square().sum(dim=1),
        0.3 * odds[:, UPPER],
        0.3 * odds[:, PLUS_X],
        0.7 * functional.cross_entropy(found[:, PLACE], place[on], reduction="none", label_smoothing=0.02),
    ]
    return torch.stack([6 * mask, *(term @ share for term in terms)])


class Attention(nn.Module):
    """A transformer layer in which each head prefers queries within its own distance."""

    def __init__(self, width: int, reaches_mm: Sequence[float] = (1.0, 6.0)) -> None:
        super().__init__()
        self.before, self.reaches_mm = nn.LayerNorm(width), reaches_mm
        self.heads = nn.ModuleList(nn.ModuleList(nn.Linear(width, 32) for _ in range(3)) for _ in reaches_mm)
        self.merge = nn.Linear(32 * len(reaches_mm), width)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, tokens: Tensor, apart: Tensor) -> Tensor:
        normal, heard = self.before(tokens), []
        for (query, key, value), reach_mm in zip(self.heads, self.reaches_mm, strict=True):
            affinity = (query(normal) * 32**-0.5) @ key(normal).transpose(1, 2) + apart * (-1 / reach_mm)
            heard.append(affinity.softmax(dim=2) @ value(normal))
        tokens = tokens + self.merge(torch.cat(heard, dim=2))
        return tokens + self.feed(tokens)


class CuspFinder(nn.Module):
    """Each query gives the offset from its anchor to a cusp, in mm along the stencil's axes, and a logit."""

    def __init__(self, width: int = 96) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            nn.Linear(len(cusps.STENCIL) + 4, 192), nn.ReLU(), nn.Linear(192, 128), nn.ReLU(), nn.Linear(128, width)
        )
        self.queries = nn.Parameter(torch.zeros(1, cusps.QUERIES, width))
        self.layers = nn.ModuleList(Attention(width) for _ in range(2))
        self.head = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 3))

    def forward(self, relief: Tensor, apart: Tensor) -> Tensor:
        tokens = self.encoder(relief) + self.queries
        for layer in self.layers:
            tokens = layer(tokens, apart)
        return self.head(tokens)


def cusps_example(source: Layers, rng: Generator) -> tuple[Array, ...]:
    """Return the network's `relief`, the anchors, and the cusps as x + iy, padded with far ones."""
    drawn = chart(source, cusps.SHAPE, cusps.PITCH_MM, rng.normal(0, 0.08), 2, rng)
    anchors, inputs = cusps.queries(drawn.height)
    truth = np.r_[drawn.cusps @ [1, 1j], np.full(MOST_CUSPS - len(drawn.cusps), 999)]
    return inputs["relief"].astype(np.float16), anchors.astype(np.complex64), truth.astype(np.complex64)


def cusps_batch(examples: Sequence[tuple[Array, ...]], count: int, rng: Generator) -> list[Tensor]:
    """Return the network's inputs, and the offset from each anchor to each cusp (count, queries, cusps, 2)."""
    relief, anchors, truth = _stacked([examples[i] for i in rng.integers(len(examples), size=count)])
    ways = (truth[:, None] - anchors[..., None]) * torch.from_numpy(cusps.facing(anchors.numpy()).conj())[..., None]
    places = torch.view_as_real(anchors)
    relief = relief.float() + 0.04 * torch.randn(relief.shape)
    return [relief, torch.cdist(places, places), torch.view_as_real(ways).float()]


def cusps_loss(network: nn.Module, batch: list[Tensor]) -> Tensor:
    """Return the L1 loss on positions and the cross-entropy on confidences, after Hungarian matching."""
    relief, apart, ways = batch
    with torch.autocast("cpu", torch.bfloat16):
        found = network(relief, apart.bfloat16()).float()
    with torch.no_grad():
        reach = ways.norm(dim=3)
        costs = (found[:, :, None, :2] - ways).norm(dim=3) + 0.5 * reach - found[..., 2:].sigmoid()
        pairs = [
            (i, *pair)
            for i, cost in enumerate(costs.clamp(max=5))
            for pair in zip(*linear_sum_assignment(cost), strict=True)
        ]
        scan, query, cusp = torch.tensor(pairs).T
        scan, query, cusp = (index[reach[scan, query, cusp] < MATCH_MM] for index in (scan, query, cusp))
    miss = (found[scan, query, :2] - ways[scan, query, cusp]).abs().sum(dim=1)
    matched = torch.zeros(found.shape[:2])
    # Average precision ranks by score, so a query that misses by more should be less sure.
    matched[scan, query] = 1 - 0.25 * miss.detach().clamp(max=2)
    return torch.stack([miss.mean(), 4 * functional.binary_cross_entropy_with_logits(found[..., 2], matched)])


def _stacked(examples: Sequence[Sequence[Array]]) -> list[Tensor]:
    return [torch.from_numpy(np.stack(column)) for column in zip(*examples, strict=True)]
