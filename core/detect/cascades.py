"""Telling which way up the face round a mouth is, with the Haar cascades that come with OpenCV."""

from functools import cache
from pathlib import Path
from threading import Lock

import cv2
import numpy as np

from ..geometry.arrays import Array
from .box import Box, crop

SIZE_PX = 144, 144
MOUTH_PX = 72, 104
SPAN_PX = 20
"""The face is searched for in a crop of SIZE_PX, with the teeth centred on MOUTH_PX and this wide."""
FACE_PX = 36, 110
MOUTH_IN_FACE = (0.05, 0.62), (0.95, 1.0)
"""The corners of the region that holds the mouth, as shares of the face's width and height."""
CASCADES = (("frontalface_alt2", False), ("profileface", False), ("profileface", True))
"""Each cascade's name, and whether it is shown the mirror image."""
CHANCE_VOTES = 2
"""A face gets about 80 votes from the front and 10 in profile. Upside down, it seldom gets more than this."""
VOTE_WEIGHT = 2.5

_SEARCHING = Lock()
"""A cascade holds the picture that it searches, and photos are read on several threads."""


def upright_face_odds(pixels: Array, box: Box) -> float:
    """Return the log odds that the box is the right way up and not upside down. They are 0 in a close-up."""
    if box.span_px * FACE_PX[0] / SPAN_PX > min(pixels.shape[:2]):
        return 0.0
    upright, turned = (CHANCE_VOTES + _votes(pixels, way) for way in (box, box.turned_over()))
    return VOTE_WEIGHT * float(np.log(upright / turned))


def _votes(pixels: Array, box: Box) -> int:
    """Count the search windows that find a face whose mouth is in the box."""
    matrix = box.picture_from_crop(SPAN_PX, (2 * MOUTH_PX[0] + 1, 2 * MOUTH_PX[1] + 1))
    grey = cv2.cvtColor(crop(pixels, matrix, SIZE_PX), cv2.COLOR_RGB2GRAY)
    votes = 0
    for name, mirrored in CASCADES:
        least, most = ((side, side) for side in FACE_PX)
        with _SEARCHING:
            found = _cascade(name).detectMultiScale(cv2.flip(grey, 1) if mirrored else grey, 1.1, 0, 0, least, most)
        faces = np.reshape(found, (-1, 4))
        place = (MOUTH_PX - faces[:, :2]) / faces[:, 2:]
        votes += int(((place > MOUTH_IN_FACE[0]) & (place < MOUTH_IN_FACE[1])).all(axis=1).sum())
    return votes


@cache
def _cascade(name: str) -> cv2.CascadeClassifier:
    """Load a cascade from memory, as on Windows OpenCV opens no path with accents."""
    text = Path(cv2.data.haarcascades, f"haarcascade_{name}.xml").read_text("utf-8")
    storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    (cascade := cv2.CascadeClassifier()).read(storage.getFirstTopLevelNode())
    return cascade
