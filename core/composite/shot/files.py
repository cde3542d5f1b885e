"""Stages as image sequences, for Blender's compositor and shaders."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...geometry.arrays import Array
from ...media.exr import write_rgba

if TYPE_CHECKING:  # Blender reads these files without loading the ray caster.
    from .stage import Stage

RECORD = "stages.json"
ON_PLATE, ON_TEETH = ("behind", "gum", "lips", "plain", "noise"), ("spots", "sphere")
"""The sequences. The alpha of `gum` is its farthest distance, less the placing's, and that of `lips` is `showing`."""


@dataclass(frozen=True)
class Placing:
    """Where one frame's pictures go: the top left pixel and the size. The rest is as in `Stage`."""

    x: int
    y: int
    width: int
    height: int
    px_per_mm: float
    distance_mm: float
    focus_px: float
    shutter: float


def sequence_path(folder: Path, name: str, index: int) -> Path:
    """Index 0 is the first frame's. Before it and after the last is an empty one, which Blender holds."""
    return folder / name / f"{name}_{index + 2:06d}.exr"


def write_stage(folder: Path, index: int, stage: "Stage", size: tuple[int, int]) -> Placing:
    """The compositor centres a picture, so each side gets the parity of the plate's to keep pixels on pixels."""
    distance_mm, extra = float(np.median(stage.gum_mm)), (np.array(size) - stage.showing.shape[::-1]) % 2
    on_plate = (
        stage.behind,
        np.dstack([stage.gum, stage.gum_mm - distance_mm]),
        np.dstack([stage.under_lips, stage.showing]),
        _opaque(stage.plain),
        _opaque(stage.noise),
    )
    padded = [np.pad(each, ((0, extra[1]), (0, extra[0]), (0, 0))) for each in on_plate]
    _write(folder, index, [*padded, _opaque(stage.spots), _opaque(stage.sphere)])
    (x, y), (height, width, _) = stage.corner.tolist(), padded[0].shape
    return Placing(x, y, width, height, stage.px_per_mm, distance_mm, stage.focus_px, stage.shutter)


def write_placings(folder: Path, frames: range, placings: Mapping[int, Placing]) -> None:
    """Also empty pictures for the frames that have no placing."""
    for number in {frames.start - 1, *frames, frames.stop} - placings.keys():
        _write(folder, number - frames.start, [np.zeros((2, 2, 4), np.float32)] * len(ON_PLATE + ON_TEETH))
    record = {"frames": [frames[0], frames[-1]], "placings": {n: asdict(p) for n, p in placings.items()}}
    (folder / RECORD).write_text(json.dumps(record))


def read_placings(folder: Path) -> tuple[range, dict[int, Placing]]:
    record = json.loads((folder / RECORD).read_bytes())
    first, last = record["frames"]
    return range(first, last + 1), {int(number): Placing(**each) for number, each in record["placings"].items()}


def _write(folder: Path, index: int, pictures: list[Array]) -> None:
    for name, picture in zip(ON_PLATE + ON_TEETH, pictures, strict=True):
        (folder / name).mkdir(exist_ok=True)
        write_rgba(sequence_path(folder, name, index), picture)


def _opaque(picture: Array) -> Array:
    return np.dstack([picture, np.ones_like(picture[..., 0])])
