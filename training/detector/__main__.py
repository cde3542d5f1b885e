"""Rebuild finder.onnx and reader.onnx from the train folders under CUSPID_DATA."""

import argparse
import os
from functools import partial
from pathlib import Path

import numpy as np
import torch

from .decoys import decoys
from .examples import photo_examples, portrait_examples, read_notes
from .export import ASSETS, export
from .networks import Finder, Reader
from .renders import rendered_examples
from .teacher import outline_portraits
from .train import finder_batch, finder_loss, reader_batch, reader_loss, train

SYNTHETIC_PEOPLE = 330
MIN_LIPS_PX = 100
"""Narrower lips are profiles, which would not fit over other teeth."""

FINDER_STAGES = ((1600, (2e-3, 2e-4), (160, 160)), (4400, (1.5e-3, 1e-5), (160, 160)))
READER_STAGES = (
    (7600, (2e-3, 7e-4), (256, 160)),
    (14000, (1.5e-3, 3e-4), (256, 160)),
    (6000, (5e-4, 5e-6), (320, 224)),
)
"""Each stage has its steps, its first and last learning rate, and its crop size."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the teacher's outlines and for checkpoints")
    parser.add_argument("--out", type=Path, default=ASSETS, help="where to write the networks")
    parser.add_argument("--effort", type=float, default=1.0, help="scales the steps and the synthetic people")
    arguments = parser.parse_args()
    data, work, effort = Path(os.environ["CUSPID_DATA"]), arguments.work, arguments.effort
    work.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    torch.manual_seed(0)

    if not (work / "outlines.json").exists():
        outline_portraits(data / "portraits/train", read_notes("portraits"), work / "outlines.json")
    photos = photo_examples(data / "photos/train")
    portraits = portrait_examples(data / "portraits/train", work / "outlines.json")
    renders, toothless = rendered_examples(max(1, round(effort * SYNTHETIC_PEOPLE)), rng), decoys(portraits, rng)
    arches = [example for example in photos if example.occlusal]
    lower_arches = [example for example in arches if np.median(example.teeth[example.teeth > 0]) > 30]
    lips = [e for e in photos + portraits if e.opening is not None and e.box.size[0] > MIN_LIPS_PX]

    finder = Finder()
    mix = [(0.5, portraits), (0.4, photos), (0.1, arches), (0.15, toothless), (0.15, renders)]
    for steps, rates, size in FINDER_STAGES:
        batches = partial(finder_batch, mix, size, 16, rng)
        train(finder, finder_loss, batches, round(effort * steps), rates, work / "finder.pt")
    export(finder, ["found"], arguments.out / "finder.onnx")

    reader = Reader()
    mix = [(0.62, photos), (0.05, arches), (0.08, lower_arches), (0.28, portraits), (0.15, toothless), (0.8, renders)]
    for steps, rates, size in READER_STAGES:
        batches = partial(reader_batch, mix, lips, size, 8, rng)
        train(reader, reader_loss, batches, round(effort * steps), rates, work / "reader.pt")
    export(reader, ["fine", "coarse"], arguments.out / "reader.onnx")


if __name__ == "__main__":
    main()
