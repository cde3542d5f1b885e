"""Broad contacts. The prior's crowns are averages, which touch at a point; real neighbours wear flat on each other."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.spatial import cKDTree

from ...detect.matte import OPEN
from ...geometry.arrays import Array, dot, smoothstep
from ...geometry.mesh import vertex_normals
from ...model import template
from ...model.contact import CROWN, Pair, neighbours
from ..contours import labels_at
from ..view import PosedView
from .collisions import CLEARANCE_MM

CLOSED_MM = 0.45
"""A narrower gap is the fit's error, unless a photo shows it."""
EMBRASURE_MM = 0.75
"""Surfaces are drawn together until they are this much farther apart than at the contact. It gives contacts as tall
as those of real scans."""
DEEPEST_MM = 0.5
"""A deeper overlap is left to `resolve_collisions`."""
SLIT_MM = (0.1, 1.0)
"""Darkness of this width and length in a seam is a gap, and no mere embrasure."""


def seen_apart(views: Sequence[PosedView]) -> set[Pair]:
    """Return the neighbours that some photo shows with no seam between them, or with a dark slit along it."""
    apart = set()
    for view in views:
        found, numbers = view.evidence.found, view.evidence.numbers
        tooth, across = numbers[found.tooth], numbers[found.across]
        beside = found.points + SLIT_MM[0] * view.pose.px_per_mm * found.normals
        dark = labels_at(view.evidence.matte, beside) == OPEN
        for a, b in neighbours(view.contours.teeth):
            seam = ((tooth == a) & (across == b)) | ((tooth == b) & (across == a))
            if not seam.any() or dark[seam].sum() * found.spacing_px / 2 > SLIT_MM[1] * view.pose.px_per_mm:
                apart.add((a, b))
    return apart


def with_broad_contacts(teeth: dict[int, Array], apart: Collection[Pair] = ()) -> dict[int, Array]:
    """Return the teeth with a facet wherever neighbours touch or nearly do, which rounds off into the embrasures."""
    normals = {fdi: vertex_normals(tooth, template.QUADS) for fdi, tooth in teeth.items()}
    trees = {fdi: cKDTree(tooth, balanced_tree=False) for fdi, tooth in teeth.items()}
    met = {fdi: tooth.copy() for fdi, tooth in teeth.items()}

    def facing(a: int, b: int) -> tuple[Array, Array, Array]:
        """Return the vertices of one crown that are near another, their gaps, and the directions in which they lie."""
        distance, nearest = trees[b].query(teeth[a][CROWN], distance_upper_bound=CLOSED_MM + EMBRASURE_MM)
        near, nearest = CROWN[np.isfinite(distance)], nearest[np.isfinite(distance)]
        return near, dot(teeth[a][near] - teeth[b][nearest], normals[b][nearest]), normals[b][nearest]

    for a, b in (pair for pair in neighbours(teeth) if pair not in apart):
        sides = {a: facing(a, b), b: facing(b, a)}
        least = min(gap.min(initial=np.inf) for _, gap, _ in sides.values())
        if -DEEPEST_MM < least < CLOSED_MM:
            for fdi, (near, gap, normal) in sides.items():
                closing = (gap - 1.5 * CLEARANCE_MM) * smoothstep(gap - max(least, 0), EMBRASURE_MM, 0)
                met[fdi][near] -= closing[:, None] / 2 * normal
    return met
