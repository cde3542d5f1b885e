"""The loop that trains the network, on a GPU if there is one."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from cuspid.geometry.arrays import Array

from .examples import patch
from .loss import relief_loss

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
BATCH = 8
RATE, WEIGHT_DECAY = 4e-3, 0.1
WARM_UP_STEPS, SAVE_STEPS = 30, 250


def train(network: nn.Module, examples: Sequence[Array], checks: Array, steps: int, checkpoint: Path) -> None:
    """Train, going on from the checkpoint if there is one. `checks` are examples that are only measured."""
    network.to(DEVICE, memory_format=torch.channels_last_3d)
    # Muon learns much more than Adam in few steps, but takes only matrices: it gets views of the kernels.
    kernels = [p for p in network.parameters() if p.ndim > 1 and len(p) > 8]
    matrices = [_matrix(kernel.detach()) for kernel in kernels]
    optimisers = [
        torch.optim.Muon(matrices, weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam([p for p in network.parameters() if p.ndim == 1 or len(p) <= 8]),
    ]
    done, recent = 0, []
    if checkpoint.exists():
        done, *states = torch.load(checkpoint, DEVICE)
        for part, state in zip([network, *optimisers], states, strict=True):
            part.load_state_dict(state)
    for step in range(done + 1, steps + 1):
        rng = np.random.default_rng(step)
        loss = _loss(network.train(), [examples[i] for i in rng.integers(len(examples), size=BATCH)], rng)
        network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0, foreach=True)
        for matrix, kernel in zip(matrices, kernels, strict=True):
            matrix.grad = _matrix(kernel.grad)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = RATE * min(step / WARM_UP_STEPS, 1, 1.5 * (1.01 - step / steps))
            optimiser.step()
        recent.append(loss.item())
        if step % SAVE_STEPS == 0 or step == steps:
            with torch.no_grad():
                unseen = _loss(network.eval(), checks, np.random.default_rng(0)).item()
            print(f"step {step}: loss {np.mean(recent):.3f}, on unseen clips {unseen:.3f}", flush=True)
            recent.clear()
            draft = checkpoint.with_suffix(".draft")
            torch.save([step, *(part.state_dict() for part in [network, *optimisers])], draft)
            draft.replace(checkpoint)


def _loss(network: nn.Module, examples: Sequence[Array] | Array, rng: Generator) -> Tensor:
    columns = zip(*(patch(example, rng) for example in examples), strict=True)
    features, truth, known = (torch.from_numpy(np.stack(column)).to(DEVICE) for column in columns)
    with torch.autocast(DEVICE, torch.bfloat16):
        depth = network(features.to(torch.bfloat16, memory_format=torch.channels_last_3d))
    # Neighbouring frames teach the same; a random third of them costs a third.
    frames = np.s_[:, int(rng.integers(3)) :: 3]
    return relief_loss(depth[frames].contiguous(), truth[frames], known[frames]).mean()


def _matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 4, 1).view(len(kernel), -1)
