"""Reading the face round a mouth: which way is up, the head's turn, its landmarks, and whose face it is."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ..geometry.arrays import Array, smoothstep, unit
from ..geometry.cameras import pixel_grid
from ..geometry.transforms import apply
from ..media.colour import is_grey
from .box import Box, crop, size_of, zoom
from .network import run

SIZE, MOUTH_PX, SPAN_PX = (128, 160), (64, 104), 38
"""The network sees a crop of SIZE, with the teeth centred on MOUTH_PX and SPAN_PX wide."""
HEAT_PX = 4

EYES, NASION, SUBNASALE, CHIN, LIP_LINE = slice(0, 2), 2, 3, 4, slice(5, 13)
LANDMARKS = LIP_LINE.stop
"""The eyes and the lips' inner edge start on the picture's left, and the lips run clockwise from that corner."""
MIRRORED = [1, 0, 2, 3, 4, 9, 8, 7, 6, 5, 12, 11, 10]

WAY, TURN, LOOK = slice(0, 3), 3, slice(4, 132)
"""The network's vector: the logits of these three ways, the turn, and an embedding of the face."""
UPRIGHT, UPSIDE_DOWN, NO_FACE = range(3)

SURE_FACE = 0.9
MOST_UPRIGHT_ODDS, NO_FACE_WEIGHT = 8.0, 0.02
"""The odds of the way up are at most the first. The chance that there is no face draws them to 0, by the second."""
EYES_SHOWN = 0.45
"""A face is whole if the picture holds its eyes, and this share of their distance above them."""
SAME_PERSON = (-0.1, 0.05, 0.38, 0.6), (-6.0, -5.0, 0.0, 2.0)
"""The cosine between two looks, and the log odds that they are one person's. `benchmarks.company` measures them."""
PROFILE_RAD = 0.8, 1.1
"""Between these turns a face becomes a profile."""
PROFILE_WEIGHT, PROFILES_ALIKE = 0.25, 0.2
"""The odds count this much between a profile and another view. Any two profiles' cosine is higher by the second."""


@dataclass(frozen=True, eq=False)
class Face:
    """The head's `yaw` is in radians from facing the camera, as a `Pose`'s is. `landmarks` are in the photo's pixels.

    `look` is a unit vector that changes little with the light or the view. It is never stored, and is None in a picture
    that is too poor to compare. `others` counts the picture's other faces that show teeth.
    """

    yaw: float
    look: Array | None = None
    landmarks: Array | None = None
    others: int = 0

    @property
    def turn(self) -> float:
        """The yaw to either side, which is the same in a mirror."""
        return abs(self.yaw)


def upright_odds(pixels: Array, box: Box) -> float:
    """Return the log odds that a box is the right way up and not upside down. They are 0 if there is no face."""
    own, turned = (softmax(_read(pixels, way)[1][WAY]) for way in (box, box.turned_over()))
    unsure = NO_FACE_WEIGHT * (own[NO_FACE] + turned[NO_FACE]) + np.exp(-MOST_UPRIGHT_ODDS)
    return float(np.log((own[UPRIGHT] + turned[UPSIDE_DOWN] + unsure) / (own[UPSIDE_DOWN] + turned[UPRIGHT] + unsure)))


def has_face(pixels: Array, box: Box) -> bool:
    """Return whether a face surrounds this box, either way up."""
    return any(softmax(_read(pixels, way)[1][WAY])[UPRIGHT] > SURE_FACE for way in (box, box.turned_over()))


def face_of(pixels: Array, box: Box) -> Face | None:
    """Return the face round the teeth in an upright box, or None if the picture does not hold its nose and chin.

    One whose eyes are cut off gives only its yaw.
    """

    def shows(points: Array) -> bool:
        return bool(((points > 0) & (points < size_of(pixels))).all())

    (points, whole), (flipped, mirror) = (_read(pixels, box, mirrored) for mirrored in (False, True))
    if softmax(whole[WAY] + mirror[WAY])[UPRIGHT] < SURE_FACE:
        return None
    points = (points + flipped[MIRRORED]) / 2
    yaw = float(np.clip((whole[TURN] - mirror[TURN]) / 2, -np.pi / 2, np.pi / 2))
    if not shows(points[EYES] + EYES_SHOWN * (points[NASION] - points[SUBNASALE])):
        return Face(yaw) if shows(points[[SUBNASALE, CHIN]]) else None
    return Face(yaw, None if is_grey(pixels) else unit(unit(whole[LOOK]) + unit(mirror[LOOK])), points)


def same_person_odds(a: Face | None, b: Face | None) -> float:
    """Return the log odds that two faces are one person's. They are 0 if either cannot be compared."""
    if not (a and b) or a.look is None or b.look is None:
        return 0.0
    one, other = smoothstep(np.array([a.turn, b.turn]), *PROFILE_RAD)
    odds = np.interp(a.look @ b.look - PROFILES_ALIKE * one * other, *SAME_PERSON)
    return float(odds * (1 - (1 - PROFILE_WEIGHT) * abs(one - other)))


def _read(pixels: Array, box: Box, mirrored: bool = False) -> tuple[Array, Array]:
    """Return the landmarks in the picture's pixels, and the network's vector."""
    picture_from_crop = box.picture_from_crop(SPAN_PX, (2 * MOUTH_PX[0], 2 * MOUTH_PX[1]))
    if mirrored:
        picture_from_crop = picture_from_crop @ [[-1, 0, SIZE[0] - 1], [0, 1, 0], [0, 0, 1]]
    heat, whole = run("face", crop(pixels, picture_from_crop, SIZE), "heat", "whole")
    cells = softmax(heat.reshape(-1, LANDMARKS), axis=0).T @ pixel_grid(*size_of(heat)).reshape(-1, 2)
    return apply(picture_from_crop @ zoom(HEAT_PX), cells), whole.ravel()
