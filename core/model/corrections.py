"""What an artist marks on one photo or frame, in the upright picture's pixels. The first one's centre is at 0."""

from dataclasses import asdict, dataclass
from math import isfinite
from typing import Any

import numpy as np

from ..errors import InputError
from . import template
from .edits import tooth_number

Pixel = tuple[float, float]
Numbers = tuple[Any, ...]

POINTS = {
    "edge": int(template.TOP[template.GRID // 2, template.GRID // 2]),
    "face": int(template.RINGS[3, 0]),
    "gum": int(template.GUM_LINE[0]),
}
"""The middle of a tooth's biting edge or surface, of its outer face, and of the gum line on that face."""

FEWEST_PINS = 4
"""On two teeth or more, to place a camera by pins alone."""
FRAME_MM = 36.0
"""A focal length is for a sensor whose longer side is this long, as Blender's are by default."""
FOCAL_RANGE_MM = (8.0, 1200.0)

EXAMPLE = (
    '{"pins": [{"tooth": 11, "point": "edge", "pixel": [X, Y]}], "pins_only": false, "box": [[X, Y], [X, Y]],'
    ' "numbers": [{"tooth": 12, "pixel": [X, Y]}], "masks": [[[X, Y], ...]], "focal_mm": 85,'
    ' "camera": {"K": 3x3, "distortion": [K1, K2, P1, P2, K3], "camera_from_world": 4x4}}'
)


@dataclass(frozen=True)
class Pin:
    """A `point` of a tooth belongs at `pixel`. The point is one of POINTS, or the index of a vertex."""

    tooth: int
    point: int | str
    pixel: Pixel

    def __post_init__(self) -> None:
        if self.point not in POINTS and self.point not in range(template.VERTEX_COUNT):
            raise InputError(f"{self.point!r} is no point of a tooth", f"use {', '.join(POINTS)} or a vertex's index")
        _settle(self, tooth=tooth_number(self.tooth), pixel=_numbers(self.pixel, 2))

    @property
    def vertex(self) -> int:
        return POINTS[self.point] if isinstance(self.point, str) else int(self.point)


@dataclass(frozen=True)
class Numbering:
    """What shows at `pixel` is this `tooth`, or with 0 is none that should be fitted."""

    tooth: int
    pixel: Pixel

    def __post_init__(self) -> None:
        _settle(self, tooth=0 if self.tooth == 0 else tooth_number(self.tooth), pixel=_numbers(self.pixel, 2))


@dataclass(frozen=True)
class KnownCamera:
    """OpenCV's `K`, `distortion` and frame. All known cameras share one world, in mm, and show one moment."""

    K: Numbers
    camera_from_world: Numbers
    distortion: Numbers = (0, 0, 0, 0, 0)

    def __post_init__(self) -> None:
        K, pose = _numbers(self.K, 3, 3), _numbers(self.camera_from_world, 4, 4)
        turn = np.array(pose)[:3, :3]
        if not (0.2 * K[0][0] < K[1][1] < 5 * K[0][0]):
            raise InputError("a camera needs a K whose two focal lengths are positive and within a factor of 5")
        if not (np.allclose(turn @ turn.T, np.eye(3), atol=0.01) and np.linalg.det(turn) > 0 and pose[3][3]):
            raise InputError("a camera may only be turned and shifted", "remove its scale")
        _settle(self, K=K, camera_from_world=pose, distortion=_numbers(self.distortion, 5))


@dataclass(frozen=True)
class ViewHints:
    """`box` is two opposite corners round the mouth, and `masks` are polygons over what hides it.

    With `pins_only`, nothing that the detector finds is used. `focal_mm` is for a sensor FRAME_MM long.
    """

    pins: tuple[Pin, ...] = ()
    pins_only: bool = False
    box: tuple[Pixel, Pixel] | None = None
    numbers: tuple[Numbering, ...] = ()
    masks: tuple[tuple[Pixel, ...], ...] = ()
    focal_mm: float | None = None
    camera: KnownCamera | None = None

    def __post_init__(self) -> None:
        box = None if self.box is None else _numbers(self.box, 2, 2)
        if box and (box[0][0] == box[1][0] or box[0][1] == box[1][1]):
            raise InputError("a box has no area", "give two opposite corners")
        if any(len(mask) < 3 for mask in self.masks):
            raise InputError("a mask needs three corners or more")
        if self.focal_mm is not None and not FOCAL_RANGE_MM[0] <= self.focal_mm <= FOCAL_RANGE_MM[1]:
            raise InputError("a focal length must be from {:g} to {:g} mm".format(*FOCAL_RANGE_MM))
        if not isinstance(self.pins_only, bool):
            raise InputError("pins_only must be true or false")
        masks = tuple(_numbers(mask, len(mask), 2) for mask in self.masks)
        _settle(self, pins=tuple(self.pins), numbers=tuple(self.numbers), box=box, masks=masks)
        _settle(self, focal_mm=self.focal_mm and float(self.focal_mm))

    def __bool__(self) -> bool:
        return any(vars(self).values())

    @property
    def can_place(self) -> bool:
        """The pins are enough to place a camera."""
        return len(self.pins) >= FEWEST_PINS and len({pin.tooth for pin in self.pins}) > 1

    def to_json(self) -> dict[str, Any]:
        return {name: _listed(value) for name, value in asdict(self).items() if value}

    @classmethod
    def from_json(cls, data: Any) -> "ViewHints":
        try:
            given = {**data}
            for name, kind in (("pins", Pin), ("numbers", Numbering)):
                given[name] = tuple(kind(**entry) for entry in given.get(name, ()))
            if given.get("camera") is not None:
                given["camera"] = KnownCamera(**given["camera"])
            return cls(**given)
        except (TypeError, ValueError):
            raise InputError(f"a view's hints must look like {EXAMPLE}, where any part may be left out") from None


def is_frame(name: str) -> bool:
    """A view of this name may be a frame of footage."""
    return len(name) >= 6 and name.isdecimal()


def _settle(frozen: object, **fields: Any) -> None:
    """Scripts give lists and arrays, which would neither compare nor stay as they are."""
    for name, value in fields.items():
        object.__setattr__(frozen, name, value)


def _numbers(values: Any, *shape: int) -> Any:
    if not shape:
        if not isfinite(values):
            raise InputError(f"{values} is no position", "give a number")
        return float(values)
    if len(values) != shape[0]:
        raise InputError(f"{values} has {len(values)} entries", f"give {shape[0]}")
    return tuple(_numbers(value, *shape[1:]) for value in values)


def _listed(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _listed(each) for name, each in value.items()}
    return list(map(_listed, value)) if isinstance(value, tuple) else value
