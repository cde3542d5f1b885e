"""The loop that trains any of the networks."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

Batch = list[Tensor]

WARM_UP_STEPS = 100
WEIGHT_DECAY = 0.05
PRETRAINED_RATE = 0.04
"""A network's part that is named `pretrained` learns at this share of the rate."""
REPORT_STEPS = 500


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
        {
            "params": [
                p
                for name, p in network.named_parameters()
                if (p.ndim > 1, name.startswith("pretrained")) == (decays, slow)
            ],
            "weight_decay": WEIGHT_DECAY * decays,
            "share": PRETRAINED_RATE if slow else 1,
        }
        for decays in (True, False)
        for slow in (True, False)
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    recent, start = [], time.monotonic()
    for step in range(1, steps + 1):
        for group in optimiser.param_groups:
            group["lr"] = group["share"] * min(1, step / WARM_UP_STEPS) * np.interp(step, (0, steps), rates)
        terms = loss(network, batches())
        optimiser.zero_grad()
        terms.sum().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 3.0, foreach=True)
        optimiser.step()
        recent.append(terms.detach())
        if step % REPORT_STEPS == 0 or step == steps:
            means = torch.stack(recent).mean(dim=0).cpu().numpy().round(3)
            print(f"{checkpoint.stem}: step {step}, {time.monotonic() - start:.0f} s", means, flush=True)
            recent.clear()
            torch.save(network.state_dict(), checkpoint)
