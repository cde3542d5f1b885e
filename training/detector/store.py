"""Keeping examples in the work folder, so that each stage can start where the last one ended."""

from pathlib import Path

import cv2
import numpy as np

from cuspid.detect.box import Box
from cuspid.geometry.arrays import Array

from .examples import Example

JPEG_QUALITY = 90


def save_example(path: Path, example: Example, with_pixels: bool) -> None:
    box, path = example.box, path.with_suffix(".npz")
    arrays = {
        "maps": np.moveaxis(example.maps, 2, 0).copy(),
        "maps_from_picture": example.maps_from_picture,
        "box": np.r_[box.centre, box.size, box.roll, box.tooth_px],
        "occlusal": bool(example.occlusal),
    }
    if example.opening is not None:
        arrays["opening"] = example.opening
    if with_pixels:
        arrays["jpeg"] = cv2.imencode(".jpg", example.pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(path, **arrays)


def load_example(path: Path, pixels: Array | None = None) -> Example:
    """Give the `pixels` of an example that was saved without them."""
    with np.load(path.with_suffix(".npz")) as stored:
        box = stored["box"]
        return Example(
            cv2.imdecode(stored["jpeg"], cv2.IMREAD_COLOR_RGB) if pixels is None else pixels,
            cv2.merge(list(stored["maps"])),
            stored["maps_from_picture"],
            Box(box[:2], box[2:4], *box[4:].tolist()),
            bool(stored["occlusal"]),
            stored.get("opening"),
        )
