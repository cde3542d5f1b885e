"""Writing the files that a replacement has for each frame."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ...detect.box import size_of
from ...geometry.arrays import Array
from ...media.encoding import SUFFIXES, Encoding
from ...media.exr import write_rgb, write_rgba
from ...model.footage import frame_name
from ..images import box_of
from ..layers import Layers
from ..shot.method import TrackedClip
from .passes import write_passes

LAYERS, COMPOSITES, PASSES, PLATE_SPACE = "layers", "composites", "passes", "plate-space"
KINDS = {LAYERS: [".exr"], COMPOSITES: [".png", ".exr"], PASSES: [".exr"], PLATE_SPACE: SUFFIXES}
"""The folders of frames, and the suffixes that their files may have."""


def frame_files(names: Iterable[str], kinds: Collection[str] = KINDS) -> list[str]:
    """Return every path in these folders that the frames of these names may have."""
    return [f"{kind}/{name}{suffix}" for name in names for kind in kinds for suffix in KINDS[kind]]


@dataclass(frozen=True, eq=False)
class FrameWriter:
    """Writes a shot's frames into a `folder`: with `passes` of these `teeth`, and in the plate's `encoding`, if any."""

    folder: Path
    shot: TrackedClip
    teeth: Collection[int]
    passes: bool
    encoding: Encoding | None

    def write(self, number: int, pixels: Array, layers: Layers | None, stored: Array | None) -> Array:
        """Return the composite. `stored` is the frame's values as the plate has them, if there is an encoding."""
        name, layer, (x, y), picture = frame_name(number), np.zeros((0, 0, 4)), (0, 0), pixels
        if layers and (changed := layers.layer[..., 3] > 0).any():
            box, picture = box_of(changed), layers.laid_over(pixels)
            layer, (x, y) = layers.layer[box], layers.plate.window.corner + [box[1].start, box[0].start]
        write_rgba(self.folder / LAYERS / f"{name}.exr", layer, size_of(pixels), (x, y))
        if picture.dtype == np.uint8:
            png = cv2.imencode(".png", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))[1]
            (self.folder / COMPOSITES / f"{name}.png").write_bytes(png.data)
        else:
            write_rgb(self.folder / COMPOSITES / f"{name}.exr", picture)
        if self.encoding and stored is not None:
            box, values = np.s_[y : y + layer.shape[0], x : x + layer.shape[1]], stored.copy()
            if (changed := (picture[box] != pixels[box]).any(axis=2)).any():
                values[box][changed] = self.encoding.encoded(picture[box][changed], stored.dtype)
            self.encoding.write(self.folder / PLATE_SPACE / name, values)
        if self.passes:
            shot, path = self.shot, self.folder / PASSES / f"{name}.exr"
            cameras = [shot.camera(n if n in shot.track.moments else number) for n in (number + 1, number - 1)]
            write_passes(path, pixels, layers, cameras, self.teeth, shot.footage.pixel_aspect)
        return picture
