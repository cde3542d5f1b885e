"""A locked tooth, as text that a hints file can hold."""

from base64 import b64decode, b64encode

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Array
from .prior import PER_TOOTH
from .template import VERTEX_COUNT

STEPS_PER_MM = 400
"""With this step, 16 bits span any mouth."""
LAYOUT = np.dtype([("coefficients", "<f4", PER_TOOTH), ("vertices", "<i2", (VERTEX_COUNT, 3))])


def pack_tooth(coefficients: Array, vertices: Array) -> str:
    return b64encode(np.array((coefficients, np.rint(STEPS_PER_MM * vertices)), LAYOUT).tobytes()).decode()


def unpack_tooth(text: str) -> tuple[Array, Array]:
    """Return a locked tooth's coefficients and its vertices."""
    try:
        (stored,) = np.frombuffer(b64decode(text), LAYOUT)
        return np.asarray_chkfinite(stored["coefficients"], float), stored["vertices"] / STEPS_PER_MM
    except (TypeError, ValueError):
        raise InputError("a locked tooth is damaged", "copy it whole from a result's hints, or lock it again") from None
