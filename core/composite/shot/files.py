"""Plate layers as image sequences, for Blender's compositor and shaders."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...geometry.arrays import Array
from ...media.exr import write_rgba

if TYPE_CHECKING:  # Blender reads these files without loading the ray caster.
    from .layers import PlateLayers

RECORD = "stages.json"
ON_PLATE, ON_TEETH = ("behind", "gum", "lips", "plain", "noise"), ("spots", "sphere")
"""These name the sequences. The alpha of `gum` is `gum_mm` less the placing's distance; that of `lips`, `showing`."""


@dataclass(frozen=True)
class Placement:
    """The top left pixel and the size of one frame's pictures. The other fields are those of its plate layers."""

    x: int
    y: int
    width: int
    height: int
    px_per_mm: float
    distance_mm: float
    focus_px: float
    shutter: float


def sequence_path(folder: Path, name: str, index: int) -> Path:
    """Return a picture's path, where the first frame has index 0. Blender holds an empty one beyond each end."""
    return folder / name / f"{name}_{index + 2:06d}.exr"


def write_plate_layers(folder: Path, index: int, layers: "PlateLayers", size: tuple[int, int]) -> Placement:
    """Write one frame. The compositor centres a picture, so each side gets the plate's parity to stay aligned."""
    distance_mm, extra = float(np.median(layers.gum_mm)), (np.array(size) - layers.showing.shape[::-1]) % 2
    on_plate = (
        layers.behind,
        np.dstack([layers.gum, layers.gum_mm - distance_mm]),
        np.dstack([layers.under_lips, layers.showing]),
        _opaque(layers.plain),
        _opaque(layers.noise),
    )
    padded = [np.pad(each, ((0, extra[1]), (0, extra[0]), (0, 0))) for each in on_plate]
    _write(folder, index, [*padded, _opaque(layers.spots), _opaque(layers.sphere)])
    (x, y), (height, width, _) = layers.corner.tolist(), padded[0].shape
    return Placement(x, y, width, height, layers.px_per_mm, distance_mm, layers.focus_px, layers.shutter)


def write_placements(folder: Path, frames: range, placings: Mapping[int, Placement]) -> None:
    """Write the record, and empty pictures for the frames that have no placing."""
    for number in {frames.start - 1, *frames, frames.stop} - placings.keys():
        _write(folder, number - frames.start, [np.zeros((2, 2, 4), np.float32)] * len(ON_PLATE + ON_TEETH))
    record = {"frames": [frames[0], frames[-1]], "placings": {n: asdict(p) for n, p in placings.items()}}
    (folder / RECORD).write_text(json.dumps(record))


def read_placements(folder: Path) -> tuple[range, dict[int, Placement]]:
    record = json.loads((folder / RECORD).read_bytes())
    first, last = record["frames"]
    return range(first, last + 1), {int(number): Placement(**each) for number, each in record["placings"].items()}


def _write(folder: Path, index: int, pictures: list[Array]) -> None:
    for name, picture in zip(ON_PLATE + ON_TEETH, pictures, strict=True):
        (folder / name).mkdir(exist_ok=True)
        write_rgba(sequence_path(folder, name, index), picture)


def _opaque(picture: Array) -> Array:
    return np.dstack([picture, np.ones_like(picture[..., 0])])
