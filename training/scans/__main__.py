"""Make the scan assets from the prior alone: `python -m training.scans WORK [rows] [cusps] [landmarks]`.

WORK keeps the synthetic rows and the checkpoints. A network that has a checkpoint there goes on from it.
"""

import argparse
import pickle
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from cuspid.model.prior import load_prior
from training.detector.train import train

from . import networks
from .charts import Layers, layers
from .landmarks import write_landmarks
from .rows import random_jaws

ASSETS = Path(__file__).parents[2] / "core" / "assets"
MOUTHS = 650
CUSP_CHARTS = 7000


def synthetic_rows(work: Path) -> list[Layers]:
    if not (path := work / "rows.pickle").exists():
        rng = np.random.default_rng(0)
        rows = [layers(jaw, rng) for _ in range(MOUTHS) for jaw in random_jaws(load_prior(), rng)]
        path.write_bytes(pickle.dumps(rows))
    return pickle.loads(path.read_bytes())


def resumed(network: nn.Module, checkpoint: Path) -> nn.Module:
    if checkpoint.exists():
        network.load_state_dict(torch.load(checkpoint))
    return network


def export(network: nn.Module, inputs: dict[str, Tensor], name: str) -> None:
    free = {"features": {2: "height", 3: "width"}} if "features" in inputs else None
    torch.onnx.export(
        network.eval(),
        tuple(inputs.values()),
        ASSETS / f"{name}.onnx",
        input_names=list(inputs),
        dynamic_axes=free,
        opset_version=17,
        dynamo=False,
    )


def make_rows(work: Path, steps: int = 10_000) -> None:
    sources, rng = synthetic_rows(work), np.random.default_rng(1)
    network = resumed(networks.RowReader(), checkpoint := work / "rows.pt")
    train(network, networks.rows_loss, lambda: networks.rows_batch(sources, 8, rng), steps, (5e-3, 5e-5), checkpoint)
    export(network, {"features": torch.zeros(1, 6, 192, 192)}, "rows")


def make_cusps(work: Path, steps: int = 9000) -> None:
    sources, rng = synthetic_rows(work), np.random.default_rng(2)
    examples = [networks.cusps_example(sources[i % len(sources)], rng) for i in range(CUSP_CHARTS)]
    network = resumed(networks.CuspFinder(), checkpoint := work / "cusps.pt")
    train(network, networks.cusps_loss, lambda: networks.cusps_batch(examples, 8, rng), steps, (2e-3, 2e-5), checkpoint)
    relief, apart, _ = networks.cusps_batch(examples, 1, rng)
    export(network, {"relief": relief, "apart": apart}, "cusps")


if __name__ == "__main__":
    makers = {
        "rows": make_rows,
        "cusps": make_cusps,
        "landmarks": lambda work: write_landmarks(ASSETS / "landmarks.npz"),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("assets", nargs="*", default=list(makers))
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    for asset in arguments.assets:
        makers[asset](arguments.work)
