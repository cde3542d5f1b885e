"""The composite of one plate: what stays is recoloured in place, and what moves is painted out and carried."""

import numpy as np

from ..detect.matte import GUM
from ..geometry.arrays import Array
from ..model.numbers import partner, row_of
from .carry import Enamel
from .change import Change
from .images import Box, box_of
from .layers import Layers, pasted, unchanged
from .plate import MARGIN_MM, Plate
from .recolour import with_recoloured
from .redraw import with_moved
from .surfaces import crown_of

AROUND_MM = 5.0
"""This much of the plate around a tooth that changes is worked on."""


def composite(plate: Plate, change: Change) -> Layers:
    """Return the layers that show the change in the plate."""
    if not (change and (box := _reach(plate, change))):
        return unchanged(plate)
    part, fine, coarse = plate.part(box)
    enamel = Enamel(part, change)
    layers = with_moved(enamel) if change.moved or change.gone or change.shifted_gums else unchanged(part)
    return pasted(with_recoloured(enamel, layers) if change.recoloured else layers, plate, fine, coarse)


def _reach(plate: Plate, change: Change) -> Box | None:
    """Return the box of the window that holds all that changes and all that it draws on, or None if that is hidden."""
    mm = plate.window.px_per_mm
    opening = plate.parting if any(change.look.in_front.values()) else plate.showing > 0
    wanted = np.zeros(opening.shape, bool)
    wanted[box_of(opening, int((MARGIN_MM if change.in_front else 2) * mm))] = opening.any()
    if change.teeth and GUM not in change.recoloured and change.gum_follows_teeth:
        points = _crown_pixels(plate, change)
        ends = np.clip([points.min(axis=0) - AROUND_MM * mm, points.max(axis=0) + AROUND_MM * mm], 0, 1e6)
        (left, top), (right, bottom) = ends.astype(int)
        wanted[:top] = wanted[bottom:] = wanted[:, :left] = wanted[:, right:] = False
    box = box_of(wanted)
    return box if min(wanted[box].shape) >= 2 * mm else None


def _crown_pixels(plate: Plate, change: Change) -> Array:
    """Return points (n, 2) in the window of the teeth that change, before and after, and of those that lend to them."""
    teeth, points = {*change.teeth, *map(partner, change.fresh)}, []
    for mouth in (change.before.mouth, change.after.mouth):
        points += [plate.to_window(row_of(fdi), crown_of(mouth.teeth[fdi])[::7]) for fdi in teeth & mouth.teeth.keys()]
    return np.vstack(points)
