"""Handles on a photo that edit a design, and a sketch of it that is quick enough to follow a drag."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.interpolate import make_interp_spline

from ..geometry.arrays import Array
from ..geometry.cameras import Camera, eye_of
from ..geometry.transforms import apply
from ..model.design import Design, Treatment
from ..model.numbers import ARCH, ROWS, row_of
from ..model.treatments import KINDS
from .draft import Draft
from .measures import BITING, CROWN, MESIAL, OUTWARD, Tooth
from .treating import SHAPING, applied

OF_THE_SMILE = ("midline", "curve")
"""These handles are settings of the upper veneers. The others are those of reshaping one tooth."""
FACING = 0.25
"""A tooth has handles if the cosine between its face and the way to the camera is above this."""
FACE_MM = 0.5
"""An outline goes round what lies less than this far behind a crown's centre, as its neighbour hides the rest."""
ABOVE_MM = 4.0
"""The midline runs this far beyond the centrals."""


class Handle(NamedTuple):
    """A setting with its `value` in mm, at a `pixel` of the photo. It moves by `per_mm` (2,) as the value grows."""

    name: str
    fdi: int | None
    pixel: Array
    per_mm: Array
    value: float


class Sketch:
    """The teeth that a design shapes, before they are seated, as one camera sees them."""

    def __init__(self, draft: Draft, design: Design, camera: Camera) -> None:
        self._aligned, self._camera = applied(draft, design, ["straighten"]), camera
        self._last: tuple[Design, dict[int, Tooth]] | None = None

    def outlines(self, design: Design) -> dict[int | str, Array]:
        """Return lines (n, 2) in the photo: closed ones round the teeth, and the `midline` and the smile's `curve`."""
        teeth = self._teeth(design)
        lines: dict[int | str, Array] = {}
        for fdi in self._with_handles(design, teeth):
            face = CROWN[teeth[fdi].local[CROWN, OUTWARD] > -FACE_MM]
            hull = cv2.convexHull(self._pixels(fdi, teeth[fdi].vertices[face]).astype(np.float32))[:, 0]
            lines[fdi] = np.vstack([hull, hull[:1]])
        if _smile_veneers(design) and {11, 21} <= teeth.keys():
            lines["midline"] = self._pixels(11, _midline(teeth))
            edges = [teeth[fdi].edge for fdi in (14, 13, 11, 21, 23, 24) if fdi in teeth]
            curve = make_interp_spline(np.linspace(0, 1, len(edges)), edges, min(2, len(edges) - 1))
            lines["curve"] = self._pixels(11, curve(np.linspace(0, 1, 33)))
        return lines

    def handles(self, design: Design) -> list[Handle]:
        teeth, handles = self._teeth(design), []

        def add(name: str, fdi: int | None, point: Array, way: Array, value: float) -> None:
            pixel, moved = self._pixels(fdi or 11, np.array([point, point + way]))
            handles.append(Handle(name, fdi, pixel, moved - pixel, value))

        for fdi in self._with_handles(design, teeth):
            tooth, own = teeth[fdi], _reshaping(design, fdi)
            side = tooth.centre + [1.5, 0.8 - tooth.size.width_mm / 2, 0] @ tooth.axes
            add("width", fdi, side, -tooth.axes[MESIAL] / 2, own["width"])
            add("length", fdi, tooth.edge, tooth.axes[BITING], own["length"])
            add("gum", fdi, tooth.zenith, -tooth.axes[BITING], own["gum"])
        if (veneers := _smile_veneers(design)) and {11, 21} <= teeth.keys():
            add("midline", None, _midline(teeth)[0], np.array([1.0, 0, 0]), veneers["midline"])
            for fdi in sorted(teeth.keys() & {13, 23}):
                add("curve", None, teeth[fdi].edge - [0, 0, ABOVE_MM / 2], np.array([0, 0, 1.0]), veneers["curve"])
        return handles

    def _teeth(self, design: Design) -> dict[int, Tooth]:
        if not self._last or self._last[0] != design:
            draft = applied(self._aligned, design, SHAPING)
            self._last = design, {fdi: tooth for row in ROWS for fdi, tooth in draft.row(row).items()}
        return self._last[1]

    def _with_handles(self, design: Design, teeth: dict[int, Tooth]) -> list[int]:
        """Return the upper front teeth and any others that are shaped, as far as they face the camera."""
        shaped = {
            *ARCH["upper"][4:10],
            *(fdi for each in design.treatments if each.kind in SHAPING for fdi in each.teeth),
        }
        eyes = {row: eye_of(pose) for row, pose in self._camera.camera_from_row.items()}
        return [fdi for fdi, tooth in teeth.items() if fdi in shaped and tooth.facing(eyes[row_of(fdi)]) > FACING]

    def _pixels(self, fdi: int, points: Array) -> Array:
        return self._camera.project(apply(self._camera.camera_from_row[row_of(fdi)], points))


def dragged(design: Design, handle: Handle, value: float) -> Design:
    """Return the design with a handle's setting as near to this value as its limits allow."""
    kind = "veneers" if handle.name in OF_THE_SMILE else "reshape"
    setting = {handle.name: round(float(np.clip(value, *KINDS[kind].settings[handle.name].limits)), 2)}
    if handle.fdi:
        return design.with_treatments([_reshaping(design, handle.fdi).changed(**setting)])
    veneers = _smile_veneers(design)
    return Design(each.changed(**setting) if each is veneers else each for each in design.treatments)


def _reshaping(design: Design, fdi: int) -> Treatment:
    """Return all the reshaping of one tooth, as one treatment."""
    own = [each for each in design.treatments if each.kind == "reshape" and fdi in each.teeth]
    settings = KINDS["reshape"].settings
    sums = {name: float(np.clip(sum(each[name] for each in own), *settings[name].limits)) for name in settings}
    return Treatment("reshape", fdi, **sums)


def _smile_veneers(design: Design) -> Treatment | None:
    return next((each for each in design.treatments if each.kind == "veneers" and {11, 21} <= {*each.teeth}), None)


def _midline(teeth: dict[int, Tooth]) -> Array:
    edge, zenith = (np.mean([getattr(teeth[fdi], end) for fdi in (11, 21)], axis=0) for end in ("edge", "zenith"))
    return edge + np.outer([zenith[2] - edge[2] + ABOVE_MM, -ABOVE_MM], [0, 0, 1])
