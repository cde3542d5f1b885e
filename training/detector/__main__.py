"""Rebuild finder.onnx, reader.onnx and face.onnx from the train folders under CUSPID_DATA."""

import argparse
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
from torch import nn

from .datasets import face_meshes, read_pixels, real_pictures
from .decoys import decoys
from .examples import Example
from .export import ASSETS, export
from .faces import face_loss, face_sample, portraits_of
from .feed import DEVICE, Mix, Sampler, feeding
from .finding import finder_loss, finder_sample
from .labelling import as_network, taught
from .networks import FaceReader, Finder, Reader, Teacher
from .reading import reader_loss, reader_sample
from .renders import render_person
from .speech import speakers_of
from .store import load_example, save_example
from .train import train

RENDERED_PEOPLE = 480
READER_SIZE = 352, 224
SHARES = {
    "photos": 0.3,
    "smiles": 0.15,
    "portraits": 0.07,
    "clinic": 0.1,
    "sides": 0.09,
    "renders": 0.24,
    "decoys": 0.05,
}
"""Each set's share of the samples."""
FIRST_SHARES = SHARES | {"smiles": 0.06, "clinic": 0, "sides": 0, "photos": 0.4, "renders": 0.4}
"""The same, before the teacher has labelled anything."""
FINDER_SHARES = SHARES | {"smiles": 0.25, "portraits": 0.2, "photos": 0.2, "renders": 0.15, "decoys": 0.1}


@dataclass(frozen=True)
class Course:
    steps: int
    batch: int
    rates: tuple[float, float]


TEACHER = Course(1250, 48, (1.2e-3, 2e-5))
READER = Course(8800, 96, (3e-3, 1e-5))
FINDER = Course(3600, 192, (3e-3, 1e-5))
FACE = Course(3200, 192, (2e-3, 1e-5))


@dataclass
class Workshop:
    """The stages. Each leaves what it makes in `work`, from which later ones read."""

    data: Path
    work: Path
    out: Path
    effort: float

    def render(self) -> None:
        people = range(max(1, round(self.effort * RENDERED_PEOPLE)))
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as processes:
            list(processes.map(partial(render_person, self.data / "head", self.work / "renders"), people))

    def teach(self) -> None:
        """Train the teacher on the labels that there are, and let it label every real picture. It can be repeated."""
        teacher = Teacher()
        if (checkpoint := self.work / "teacher.pt").exists():
            teacher.load_state_dict(torch.load(checkpoint))
        shares = SHARES if (self.work / "labels").exists() else FIRST_SHARES
        self._train(teacher, reader_loss, self._reader_sampler(shares), TEACHER, "teacher")
        teacher.eval()
        torch.backends.cudnn.benchmark = False

        def label_one(name: str) -> None:
            example = taught(self.data, name, self._given[name], as_network(teacher))
            save_example(self.work / "labels" / name, example, with_pixels=False)

        with ThreadPoolExecutor(os.cpu_count()) as threads:
            list(threads.map(label_one, self._given))

    def reader(self) -> None:
        network = Reader()
        if (checkpoint := self.work / "reader.pt").exists():
            network.load_state_dict(torch.load(checkpoint))
        self._train(network, reader_loss, self._reader_sampler(SHARES), READER, "reader")
        export(network.cpu(), ["fine", "coarse"], self.out / "reader.onnx")

    def finder(self) -> None:
        network = Finder()
        self._train(network, finder_loss, partial(finder_sample, _mix(self._sets(), FINDER_SHARES)), FINDER, "finder")
        export(network.cpu(), ["found"], self.out / "finder.onnx")

    def face(self) -> None:
        studio, others = portraits_of(self.data, face_meshes(self.data, self.work))
        sets = self._sets()
        close_ups = [each for kind in ("photos", "clinic", "sides") for each in sets[kind] if each.opening is None]
        sampler = partial(face_sample, studio, others, [(0.7, close_ups), (0.3, sets["decoys"])])
        network = FaceReader(1 + max(each.person for each in studio + others))
        self._train(network, face_loss, sampler, FACE, "face")
        export(network.cpu(), ["heat", "whole"], self.out / "face.onnx")

    def _train(self, network: nn.Module, loss: Callable, sampler: Sampler, course: Course, name: str) -> None:
        torch.backends.cudnn.benchmark = True
        with feeding(sampler, course.batch) as batches:
            steps = max(1, round(self.effort * course.steps))
            train(network.to(DEVICE), loss, batches, steps, course.rates, self.work / f"{name}.pt")

    def _reader_sampler(self, shares: dict[str, float]) -> Sampler:
        sets = self._sets()
        speakers = speakers_of(sets["photos"] + sets["smiles"] + sets["portraits"] + sets["clinic"])
        lips = [each for each in sets["photos"] + sets["smiles"] if each.opening is not None]
        return partial(reader_sample, _mix(sets, shares), lips, speakers, READER_SIZE)

    def _sets(self) -> dict[str, list[Example]]:
        """Return each set's examples, with the teacher's labels once there are any."""
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            sets = {"renders": list(threads.map(load_example, sorted(self.work.glob("renders/*.npz"))))}
            if (labels := self.work / "labels").exists():
                names = [name for name in self._loaders if (labels / name).with_suffix(".npz").exists()]
                loaded = threads.map(lambda name: load_example(labels / name, read_pixels(self.data / name)), names)
                real = dict(zip(names, loaded, strict=True))
            else:
                real = self._given
        for name, example in real.items():
            sets.setdefault(name.partition("/")[0], []).append(example)
        return sets | {"decoys": decoys(sets["portraits"], np.random.default_rng(0))}

    @cached_property
    def _loaders(self) -> dict[str, Callable[[], Example]]:
        return real_pictures(self.data, face_meshes(self.data, self.work))

    @cached_property
    def _given(self) -> dict[str, Example]:
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            return dict(zip(self._loaders, threads.map(lambda load: load(), self._loaders.values()), strict=True))


STAGES = "render", "face", "teach", "reader", "finder"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for renders, labels and checkpoints")
    parser.add_argument("--stages", nargs="+", choices=STAGES, default=STAGES)
    parser.add_argument("--out", type=Path, default=ASSETS, help="where to write the networks")
    parser.add_argument("--effort", type=float, default=1.0, help="scales the steps and the rendered people")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    workshop = Workshop(Path(os.environ["CUSPID_DATA"]), arguments.work, arguments.out, arguments.effort)
    for stage in arguments.stages:
        getattr(workshop, stage)()


def _mix(sets: dict[str, list[Example]], shares: dict[str, float]) -> Mix:
    return [(share, sets[name]) for name, share in shares.items()]


if __name__ == "__main__":
    main()
