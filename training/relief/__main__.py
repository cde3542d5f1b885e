"""Rebuild relief.onnx from synthetic clips alone: `python -m training.relief WORK`.

WORK keeps the clips (0.7 MB each) and the checkpoint, from which an interrupted run goes on.
"""

import argparse
from pathlib import Path

import torch

from cuspid.lips.relief.video import PATCH_CELLS, PATCH_FRAMES
from training.detector.export import write_halved

from .examples import SHARD_CLIPS, shard
from .network import FEATURES, UNet
from .train import train

ASSET = Path(__file__).parents[2] / "core" / "assets" / "relief.onnx"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--out", type=Path, default=ASSET, help="where to write the network")
    parser.add_argument("--clips", type=int, default=2600)
    parser.add_argument("--steps", type=int, default=4500)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    checks, *shards = (shard(arguments.work, n) for n in range(1 + max(1, arguments.clips // SHARD_CLIPS)))
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    network = UNet()
    train(network, [clip for clips in shards for clip in clips], checks, arguments.steps, arguments.work / "relief.pt")
    features = torch.zeros(1, FEATURES, PATCH_FRAMES, PATCH_CELLS, PATCH_CELLS)
    write_halved(network.to("cpu", memory_format=torch.contiguous_format), features, arguments.out)


if __name__ == "__main__":
    main()
