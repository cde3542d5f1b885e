"""Keeping a jaw within its limits, and the rows from passing through each other."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Array
from ..geometry.mesh import triangulate
from ..geometry.transforms import apply
from ..model import template
from ..model.footage import Track
from ..model.jaw import FROM_MOVEMENTS, HINGE_MM, MAX_OPENING, MOVEMENT_LIMITS, moved_jaw
from ..model.mouth import Mouth
from ..model.numbers import row_of
from ..render.caster import Caster, join_surfaces

BITING = np.r_[template.TOP[1:-1, 1:-1].ravel(), template.RINGS[:4].ravel()][::2]
BELOW_MM = 20.0
"""Rays are cast upwards from this far below the lower teeth."""
TOUCH_MM = 0.02


def check_trackable(teeth: Mapping[int, Array]) -> None:
    for fdi, vertices in teeth.items():
        if len(vertices) != template.VERTEX_COUNT:
            raise InputError(f"tooth {fdi}: vertices were added or removed, so it cannot be tracked", "only move them")


def retarget(track: Track, mouth: Mouth) -> Track:
    """Return the same motion for other teeth, with the jaw opened wherever these would pass through each other."""
    jaws = separate_rows(np.array([moment.jaw for moment in track.moments.values()]), mouth.tooth_vertices)
    moments = {
        frame: replace(moment, jaw=jaw) for (frame, moment), jaw in zip(track.moments.items(), jaws, strict=True)
    }
    return replace(track, moments=moments)


def separate_rows(movements: Array, teeth: Mapping[int, Array]) -> Array:
    """Return the jaw's movements (n, 3) within its limits, and opened as far as these teeth need to stay apart."""
    check_trackable(teeth)
    movements = np.clip(movements, *MOVEMENT_LIMITS)
    upper = [(vertices, triangulate(template.CROWN_QUADS)) for fdi, vertices in teeth.items() if row_of(fdi) == "upper"]
    lower = [vertices[BITING] for fdi, vertices in teeth.items() if row_of(fdi) == "lower"]
    if not (upper and lower):
        return movements
    roof, points = Caster(*join_surfaces(upper)[:2]), np.vstack(lower)
    drop_per_radian = HINGE_MM[1] - points[:, 1] - FROM_MOVEMENTS[5, 0]

    def depths_mm(jaw: Array) -> Array:
        return BELOW_MM - roof.cast(apply(moved_jaw(jaw), points) - [0, 0, BELOW_MM], np.array([0, 0, 1.0])).distance

    for jaw in movements:
        while jaw[0] < MAX_OPENING and (needed := ((depths_mm(jaw) - TOUCH_MM) / drop_per_radian).max()) > 0:
            jaw[0] = min(jaw[0] + min(needed, 0.004) + 2e-4, MAX_OPENING)
    return movements
