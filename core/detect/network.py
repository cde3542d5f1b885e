"""The shipped networks, run by OpenCV."""

from functools import cache
from importlib.resources import files

import cv2
import numpy as np

from ..geometry.arrays import Array

STRIDE_PX = 32
"""A network's input is a multiple of this on each side."""


@cache
def network(name: str) -> cv2.dnn.Net:
    asset = files(__package__.rpartition(".")[0]) / "assets" / f"{name}.onnx"
    return cv2.dnn.readNetFromONNX(np.frombuffer(asset.read_bytes(), np.uint8))


def run(name: str, pixels: Array, *outputs: str) -> list[Array]:
    """These outputs, each (height, width, channels), for 8-bit RGB pixels."""
    net = network(name)
    net.setInput(cv2.dnn.blobFromImage(pixels, 1 / 255))
    return [output[0].transpose(1, 2, 0).copy() for output in net.forward(outputs)]


def padded(length_px: float) -> int:
    return STRIDE_PX * max(1, int(np.ceil(length_px / STRIDE_PX)))
