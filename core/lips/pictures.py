"""Each frame's depth map and holdout matte, at the plate's size."""

from pathlib import Path

import cv2
import numpy as np

from ..detect.box import zoom
from ..geometry.arrays import Array
from ..geometry.cameras import pixel_grid
from ..geometry.transforms import apply
from ..media.exr import write_depth
from ..model.footage import Track, frame_name
from ..model.lips import Lips
from ..model.mouth import Mouth
from ..render.caster import Caster
from ..runtime.progress import Progress
from ..runtime.threads import in_pairs
from .surface import FRONT_TRIANGLES, INDEX, surfaces

DEPTH, MATTES = "depth", "mattes"
RAYS_ACROSS = 140
"""The depth is smooth, so it is cast this coarsely and enlarged."""


def write_lips(track: Track, mouth: Mouth, folder: Path, progress: Progress) -> None:
    def write(built: tuple[int, Array]) -> None:
        name, (depth, matte) = frame_name(built[0]), pictures(track, lips[built[0]], built[1])
        write_depth(folder / DEPTH / f"{name}.exr", depth)
        (folder / MATTES / f"{name}.png").write_bytes(cv2.imencode(".png", matte)[1].tobytes())

    lips = track.lips
    for name in (DEPTH, MATTES):
        (folder / name).mkdir()
    for done, _ in enumerate(in_pairs(write, surfaces(track, mouth)), 1):
        progress(done / len(lips), f"Writing the lips of frame {done} of {len(lips)}")


def pictures(track: Track, lips: Lips, vertices: Array) -> tuple[Array, Array]:
    """Return the camera's z in mm, and the 8-bit matte. Both are 0 in the opening and beyond the surface's rim.

    Whatever hides the teeth inside the lip line, such as a finger, gets the depth of a skin stretched from lip to lip.
    """
    depth, matte = np.zeros(track.size[::-1], np.float32), np.zeros(track.size[::-1], np.uint8)
    rim = track.camera.project(vertices[INDEX[-2]])
    low, high = (np.clip(end, 0, track.size).astype(int) for end in (rim.min(axis=0), rim.max(axis=0) + 2))
    if (high <= low).any():
        return depth, matte
    cv2.fillPoly(matte, [np.rint(rim).astype(np.int32)], (255,))
    (x, y), opening = lips.window(track.size)
    hole = matte[y : y + opening.shape[0], x : x + opening.shape[1]]
    np.minimum(hole, 255 - opening, out=hole)

    step, (width, height) = int(np.ceil(np.ptp(rim, axis=0).max() / RAYS_ACROSS)), high - low
    rays = track.camera.rays(low + apply(zoom(step), pixel_grid(*(high - low) // step + 1)))
    hits = Caster(vertices, FRONT_TRIANGLES).cast(np.zeros(3), rays / rays[..., 2:])
    coarse = np.where(hits.found, hits.distance, 0).astype(np.float32)
    coarse = np.where(hits.found, coarse, cv2.dilate(coarse, np.ones((7, 7))))
    part = np.s_[low[1] : high[1], low[0] : high[0]]
    depth[part] = cv2.resize(coarse, None, fx=step, fy=step)[:height, :width] * (matte[part] > 127)
    return depth, matte
