"""What an artist marks on one photo or frame. Positions are in upright pixels, with the first pixel's centre at 0."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

import numpy as np
from pydantic import PlainValidator, StrictBool
from pydantic.dataclasses import dataclass

from ..errors import InputError
from ..geometry.arrays import Array
from . import template
from .notation import tooth_number
from .schema import STRICT, Hint, Number, Pixel, Tooth

POINTS = {
    "edge": int(template.TOP[template.GRID // 2, template.GRID // 2]),
    "face": int(template.RINGS[3, 0]),
    "gum": int(template.GUM_LINE[0]),
}
"""The vertex in the middle of a tooth's biting edge, of its outer face, and of the gum line on that face."""

FEWEST_PINS = 4
"""This many pins, on two teeth or more, can place a camera by themselves."""
FRAME_MM = 36.0
"""A focal length is for a sensor whose longer side is this long, as in Blender's default camera."""
FOCAL_RANGE_MM = (8.0, 1200.0)

Row3 = tuple[Number, Number, Number]
Row4 = tuple[Number, Number, Number, Number]


@dataclass(frozen=True, config=STRICT)
class Pin(Hint):
    """A `point` of a tooth belongs at `pixel`. The point is one of POINTS, or the index of a vertex."""

    tooth: Tooth
    point: int | str
    pixel: Pixel
    EXAMPLE: ClassVar = 'a pin as {"tooth": 11, "point": "edge", "pixel": [X, Y]}'

    def __post_init__(self) -> None:
        if self.point not in POINTS and self.point not in range(template.VERTEX_COUNT):
            raise InputError(f"{self.point!r} is no point of a tooth", f"use {', '.join(POINTS)} or a vertex's index")

    @property
    def vertex(self) -> int:
        return POINTS[self.point] if isinstance(self.point, str) else self.point


@dataclass(frozen=True, config=STRICT)
class Numbering(Hint):
    """The thing at `pixel` is this `tooth`. A tooth of 0 means that it should not be fitted."""

    tooth: Annotated[int, PlainValidator(lambda tooth: 0 if tooth in (0, "0") else tooth_number(tooth))]
    pixel: Pixel
    EXAMPLE: ClassVar = 'a number as {"tooth": 12, "pixel": [X, Y]}'


@dataclass(frozen=True, config=STRICT)
class KnownCamera(Hint):
    """A camera in OpenCV's conventions. All known cameras share one world, in mm, and fired together."""

    K: tuple[Row3, Row3, Row3]
    camera_from_world: tuple[Row4, Row4, Row4, Row4]
    distortion: tuple[Number, Number, Number, Number, Number] = (0.0, 0.0, 0.0, 0.0, 0.0)
    EXAMPLE: ClassVar = 'a camera as {"K": 3x3, "distortion": [K1, K2, P1, P2, K3], "camera_from_world": 4x4}'

    def __post_init__(self) -> None:
        check_intrinsics(self.K)
        if not (is_rigid(self.camera_from_world) and np.linalg.det(self.camera_from_world) > 0):
            raise InputError("a camera may only be turned and shifted", "remove its scale")


@dataclass(frozen=True, config=STRICT)
class ViewHints(Hint):
    """`box` is two opposite corners round the mouth, and `masks` are polygons over whatever hides it.

    With `pins_only`, nothing that the detector finds is used. `focal_mm` is for a sensor FRAME_MM long.
    """

    pins: tuple[Pin, ...] = ()
    pins_only: StrictBool = False
    box: tuple[Pixel, Pixel] | None = None
    numbers: tuple[Numbering, ...] = ()
    masks: tuple[tuple[Pixel, ...], ...] = ()
    focal_mm: Number | None = None
    camera: KnownCamera | None = None
    EXAMPLE: ClassVar = (
        'any of {"pins": [...], "pins_only": false, "box": [[X, Y], [X, Y]], "numbers": [...],'
        ' "masks": [[[X, Y], ...]], "focal_mm": 85, "camera": {...}}'
    )

    def __post_init__(self) -> None:
        if self.box and not np.ptp(self.box, axis=0).all():
            raise InputError("a box has no area", "give two opposite corners")
        if any(len(mask) < 3 for mask in self.masks):
            raise InputError("a mask has no area", "give three corners or more")
        if self.focal_mm is not None and not FOCAL_RANGE_MM[0] <= self.focal_mm <= FOCAL_RANGE_MM[1]:
            raise InputError(f"focal_mm is {self.focal_mm:g}", "keep it from {:g} to {:g}".format(*FOCAL_RANGE_MM))

    def __bool__(self) -> bool:
        return any(vars(self).values())

    @property
    def can_place(self) -> bool:
        """Whether the pins are enough to place a camera."""
        return len(self.pins) >= FEWEST_PINS and len({pin.tooth for pin in self.pins}) > 1


def is_frame(name: str) -> bool:
    """Return whether a view of this name could be a frame of footage."""
    return len(name) >= 6 and name.isdecimal()


def check_intrinsics(K: Sequence[Sequence[float]] | Array) -> None:
    if not 0.2 * K[0][0] < K[1][1] < 5 * K[0][0]:
        raise InputError("no lens has this K", "give two focal lengths that are positive and within a factor of 5")


def is_rigid(pose: Sequence[Sequence[float]] | Array) -> bool:
    """Return whether a 4x4 matrix keeps lengths."""
    rotation = np.array(pose)[:3, :3]
    return bool(np.allclose(rotation @ rotation.T, np.eye(3), atol=0.01) and pose[3][3])
