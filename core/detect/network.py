"""Running the shipped networks with OpenCV."""

import threading
from importlib.resources import files

import cv2
import numpy as np

from ..geometry.arrays import Array

STRIDE_PX = 32
"""A network's input is a multiple of this on each side."""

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
    net.setInput(cv2.dnn.blobFromImage(pixels, 1 / 255))
    return [output[0].transpose(1, 2, 0).copy() for output in net.forward(outputs)]


def padded_length(length_px: float) -> int:
    return STRIDE_PX * max(1, int(np.ceil(length_px / STRIDE_PX)))
