"""Writing the files that a replacement has for each frame."""

from collections.abc import Collection, Iterable
from pathlib import Path

import cv2
import numpy as np

from ...detect.box import size_of
from ...geometry.arrays import Array
from ...media.encoding import SUFFIXES, encoding_of
from ...media.exr import write_rgb, write_rgba
from ...media.footage import Frame
from ...model.footage import frame_name
from ..images import box_of
from ..layers import Layers
from ..shot.method import TrackedClip
from .nuke import nuke_script
from .passes import write_passes

LAYERS, COMPOSITES, PASSES, PLATE_SPACE = "layers", "composites", "passes", "plate-space"
KINDS = {LAYERS: [".exr"], COMPOSITES: [".png", ".exr"], PASSES: [".exr"], PLATE_SPACE: SUFFIXES}
"""The folders of frames, and the suffixes that their files may have."""
SCRIPT = "passes.nk"


def kinds_of(passes: bool, plate_space: bool) -> list[str]:
    return [LAYERS, COMPOSITES, *([PASSES] if passes else []), *([PLATE_SPACE] if plate_space else [])]


def frame_files(names: Iterable[str], kinds: Collection[str] = KINDS) -> list[str]:
    """Return every path in these folders that the frames of these names may have."""
    return [f"{kind}/{name}{suffix}" for name in names for kind in kinds for suffix in KINDS[kind]]


def write_script(folder: Path, shot: TrackedClip) -> None:
    (folder / SCRIPT).write_bytes(nuke_script(shot.track, shot.footage.pixel_aspect, PASSES).encode())


def write_frame_passes(
    folder: Path, shot: TrackedClip, frame: Frame, layers: Layers | None, teeth: Collection[int]
) -> None:
    number, pixels = frame
    cameras = [shot.camera(n if n in shot.track.moments else number) for n in (number + 1, number - 1)]
    path = folder / PASSES / f"{frame_name(number)}.exr"
    write_passes(path, pixels, layers, cameras, teeth, shot.footage.pixel_aspect)


class FrameWriter:
    """Writes a shot's frames into an empty folder. `teeth` are all that any frame may show."""

    def __init__(
        self, folder: Path, shot: TrackedClip, teeth: Collection[int], passes: bool, plate_space: bool
    ) -> None:
        self.folder, self.shot, self.teeth, self.passes = folder, shot, teeth, passes
        self.encoding = encoding_of(shot.footage) if plate_space else None
        for kind in kinds_of(passes, plate_space):
            (folder / kind).mkdir()
        if passes:
            write_script(folder, shot)

    def write(self, number: int, pixels: Array, layers: Layers | None, stored: Array | None) -> Array:
        """Return the composite. `stored` is the frame's values as the plate has them, if its space is wanted."""
        name = frame_name(number)
        layer, (x, y), picture = np.zeros((0, 0, 4)), (0, 0), pixels
        if layers and (changed := layers.layer[..., 3] > 0).any():
            rows, columns = box_of(changed)
            layer, (x, y) = layers.layer[rows, columns], layers.plate.window.corner + [columns.start, rows.start]
            picture = layers.laid_over(pixels)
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
            write_frame_passes(self.folder, self.shot, (number, pixels), layers, self.teeth)
        return picture
