"""Running the shipped networks with OpenCV."""

import threading
from importlib.resources import files

import cv2
import numpy as np

from ..geometry.arrays import Array
from ..media.colour import is_grey

STRIDE_PX = 32
"""A network's input is a multiple of this on each side."""
WARMTH = np.array([[0, 0], [8, -4], [16, -7], [20, -10], [22, -11], [21, -11], [17, -9], [13, -7], [5, -4], [0, 0]])
WARMTH_AT = 0, 16, 49, 81, 112, 144, 175, 206, 234, 255
"""The networks know only colour photos, so a grey one is tinted. At each of these levels, WARMTH gives the change in
red and that in green and blue: half of what the training photos have there.
"""

_LEVELS = np.arange(256)
_TINT = np.dstack([_LEVELS + np.interp(_LEVELS, WARMTH_AT, WARMTH[:, i]).round() for i in (0, 1, 1)]).astype(np.uint8)
_LOADED = threading.local()


def network(name: str) -> cv2.dnn.Net:
    """Return this thread's own copy of a network, as a network holds its input."""
    if not hasattr(_LOADED, name):
        asset = files(__package__.rpartition(".")[0]) / "assets" / f"{name}.onnx"
        setattr(_LOADED, name, cv2.dnn.readNetFromONNX(np.frombuffer(asset.read_bytes(), np.uint8)))
    return getattr(_LOADED, name)


def run(name: str, pixels: Array, *outputs: str) -> list[Array]:
    """Run a network on 8-bit RGB pixels, and return the named outputs, each (height, width, channels)."""
    net = network(name)
    net.setInput(cv2.dnn.blobFromImage(cv2.LUT(pixels, _TINT) if is_grey(pixels) else pixels, 1 / 255))
    return [output[0].transpose(1, 2, 0).copy() for output in net.forward(outputs)]


def padded_length(length_px: float) -> int:
    return STRIDE_PX * max(1, int(np.ceil(length_px / STRIDE_PX)))
