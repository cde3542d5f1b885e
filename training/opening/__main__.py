"""Rebuild opening.onnx from the train folders under CUSPID_DATA, starting from the trained reader."""

import argparse
import os
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from cuspid.detect.matte import COVER, GUM, OPEN
from cuspid.detect.reader import TOOTH

from ..detector.__main__ import ASSETS
from ..detector.examples import photo_examples, portrait_examples, read_notes
from ..detector.export import export
from ..detector.networks import Reader
from ..detector.train import Batch, train
from .faces import face_of, rows_of
from .scenes import Size, Sources, example

STAGES = ((2400, (1e-3, 3e-4), (224, 128)), (1900, (6e-4, 5e-6), (256, 160)), (700, (2.5e-4, 5e-6), (256, 160)))
"""Each stage has its steps, its first and last learning rate, and its crop size."""
EDGE_WEIGHT, SOLID_WEIGHT = 4.0, 0.25


class Opening(nn.Module):
    """The reader, with two logits for its answer: the opening, and the teeth and gums in it."""

    def __init__(self, reader: Reader) -> None:
        super().__init__()
        mixes = torch.zeros(2, 5)
        mixes[0, [OPEN, GUM, TOOTH, COVER]] = torch.tensor([0.3, 0.2, 0.5, -1])
        mixes[1, [OPEN, GUM, TOOTH, COVER]] = torch.tensor([-0.4, 0.3, 0.7, -0.6])
        self.reader, old, reader.fine = reader, reader.fine, nn.Conv2d(16, 4 * 2, 3, padding=1)
        for name, weights in reader.fine.named_parameters():
            weights.data = (mixes @ getattr(old, name).data.reshape(5, -1)).reshape(weights.shape)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.reader(pixels)[0]


def load_sources(data: Path, outlines: Path) -> Sources:
    photos = dict(zip(read_notes("photos"), photo_examples(data / "photos/train"), strict=True))
    portraits = zip(read_notes("portraits"), portrait_examples(data / "portraits/train", outlines), strict=True)
    faces = {name: face_of(each, portrait=True) for name, each in portraits}
    smiles = [face_of(e, portrait=False) for name, e in photos.items() if "smile" in name and e.opening is not None]
    lips = [face for name, face in faces.items() for _ in range(2 * ("front" in name) + ("profile" not in name))]
    facing = [each for each in photos.values() if not each.occlusal]
    return Sources(
        [*faces.values(), *lips, *smiles, *smiles],
        [face for face in lips if face.ends],
        rows_of(facing, upper=True),
        rows_of(facing, upper=False),
    )


def batch(sources: Sources, size: Size, rng: Generator) -> Batch:
    pixels, targets = zip(*(example(sources, size, rng) for _ in range(8)), strict=True)
    return [torch.from_numpy(np.stack(pixels)).permute(0, 3, 1, 2) / 255, torch.from_numpy(np.stack(targets))]


def loss(network: nn.Module, pictures: Batch) -> Tensor:
    pixels, targets = pictures
    with torch.autocast("cpu", torch.bfloat16):
        logits = network(pixels)
    near = functional.avg_pool2d(functional.avg_pool2d(targets[:, :1], 2), 3, 1, 1)
    weight = 1 + EDGE_WEIGHT * functional.interpolate(((near > 0.03) & (near < 0.97)).float(), scale_factor=2.0)
    misses = functional.binary_cross_entropy_with_logits(logits.float().contiguous(), targets, weight, reduction="none")
    return 4 * misses.mean(dim=(0, 2, 3)) * torch.tensor([1, SOLID_WEIGHT])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the folder in which training.detector left reader.pt")
    parser.add_argument("--out", type=Path, default=ASSETS, help="where to write the network")
    arguments = parser.parse_args()
    work, rng, reader = arguments.work, np.random.default_rng(0), Reader()
    reader.load_state_dict(torch.load(work / "reader.pt"))
    network, sources = Opening(reader), load_sources(Path(os.environ["CUSPID_DATA"]), work / "outlines.json")
    for steps, rates, size in STAGES:
        train(network, loss, partial(batch, sources, size, rng), steps, rates, work / "opening.pt")
    export(network, ["found"], arguments.out / "opening.onnx")


if __name__ == "__main__":
    main()
