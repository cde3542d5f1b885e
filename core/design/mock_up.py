"""A mock-up: a scan's own surface, on a base, with the designed crowns added to it."""

from collections.abc import Mapping

import numpy as np
from manifold3d import Manifold
from scipy.spatial import cKDTree

from ..geometry.arrays import Array, dot, unit
from ..geometry.laplacian import harmonic
from ..geometry.mesh import triangulate, vertex_normals
from ..geometry.subdivision import subdivided
from ..model import template
from ..model.design import Design
from ..model.mouth import Mouth
from ..model.numbers import row_of
from ..model.scan import Scan
from ..scans.closing import closed
from ..scans.surface import Surface
from ..stl import solid_of, united
from .measures import CROWN

SAME_MM = 0.02
"""A crown that has moved less than this is untreated."""
HELD_MM = 0.1
"""A crown is only added to if no more than this is taken from it, and its gum line has moved no more."""
MOVING = ("restore", "straighten", "gum", "gap", "chip")
"""These treatments move or cut the tooth that is under an additive veneer."""
STUMP_SHARE = 0.3
"""A scanned tooth that the design cuts or moves shrinks to this share of its height, within the designed crown."""
GUM_REACH_MM = 5.0
"""The scanned gum follows a tooth's neck up to this far from it."""
PEG_MM = 6.0
"""A tooth that fills a gap stands on a peg of this length, which reaches into the ridge."""
SPARED_MM = 0.03
"""What is added stays this far from an untreated tooth."""


def mock_up(scan: Scan, scanned: Mouth, designed: Mouth, design: Design) -> Manifold:
    """Return the solid, in the scan's own frame and in mm. `scanned` is the mouth that was fitted to the scan.

    A tooth that the design only adds to keeps all of its scanned surface. Any other is replaced by its design.
    """
    assert scan.as_scanned
    surface = Surface(scan.as_scanned[0].astype(float), scan.as_scanned[1])
    labels = scan.vertex_labels[cKDTree(scan.vertices).query(surface.vertices)[1]]
    old = {fdi: each for fdi, each in scanned.tooth_vertices.items() if fdi in scan.vertex_labels}
    new = {fdi: each for fdi, each in designed.tooth_vertices.items() if row_of(fdi) == scan.row}
    changed = [fdi for fdi in old if fdi in new and np.abs(new[fdi] - old[fdi])[CROWN].max() > SAME_MM]
    cut = [fdi for fdi in changed if not (_is_additive(design, fdi) or _holds(new[fdi], old[fdi]))]
    targets = {fdi: _stump(new[fdi], STUMP_SHARE) for fdi in cut}
    targets |= {fdi: _stump(old[fdi], 0) for fdi in old.keys() - new.keys()}
    model = closed(_following(surface, labels, old, targets), -1 if scan.row == "upper" else 1)

    crowns = [_crown(new[fdi]) for fdi in changed]
    crowns += [_crown(new[fdi], PEG_MM) for fdi in new.keys() - scanned.teeth.keys()]
    spared = [_spared(old[fdi]) for fdi in old if fdi in new and fdi not in changed]
    added = united(crowns) - united(spared)
    whole = united([*solid_of(model.vertices, model.triangles).decompose(), added])
    return whole.transform(scan.scan_mm_from_mouth[:3])


def _stump(vertices: Array, share: float) -> Array:
    """Return a tooth that is drawn in towards the sheet across its gum line, until this share of its height is left."""
    sheet = harmonic(template.QUADS, vertices, np.setdiff1d(np.arange(len(vertices)), template.GUM_LINE))
    return sheet + share * (vertices - sheet)


def _is_additive(design: Design, fdi: int) -> bool:
    own = [each for each in design.treatments if fdi in each.teeth]
    is_moved = any(each.kind in MOVING for each in own)
    return not is_moved and any(each.kind == "veneers" and each["additive"] for each in own)


def _holds(new: Array, old: Array) -> bool:
    """Return whether a crown rises from the old one's neck, and has all of the old one inside it."""
    nearest = cKDTree(new).query(old[CROWN])[1]
    outside_mm = dot(old[CROWN] - new[nearest], vertex_normals(new, template.QUADS)[nearest]).max()
    return max(outside_mm, np.median(np.linalg.norm(new - old, axis=1)[template.GUM_LINE])) < HELD_MM


def _following(surface: Surface, labels: Array, old: Mapping[int, Array], new: Mapping[int, Array]) -> Surface:
    """Return the scan with these teeth moved from their `old` shape to their `new` one. The gum follows."""
    if not (moved := np.isin(labels, list(new))).any():
        return surface
    shifts = np.zeros_like(surface.vertices)
    for fdi, vertices in new.items():
        distances, nearest = cKDTree(old[fdi]).query(surface.vertices[labels == fdi], 4)
        weights = 1 / (distances + 0.01) ** 2
        field = vertices - old[fdi]
        shifts[labels == fdi] = np.einsum("nk,nkx->nx", weights / weights.sum(axis=1, keepdims=True), field[nearest])
    distances = cKDTree(surface.vertices[moved]).query(surface.vertices, distance_upper_bound=GUM_REACH_MM)[0]
    shifts = harmonic(surface.triangles, shifts, np.flatnonzero((labels == 0) & (distances < GUM_REACH_MM)))
    return Surface(surface.vertices + shifts, surface.triangles)


def _crown(vertices: Array, peg_mm: float = 0.0) -> Manifold:
    """Return a smooth crown without its root, which would break through a thin gum or the base."""
    roots = np.flatnonzero(~template.IS_CROWN)
    crown = vertices.copy()
    if peg_mm:
        neck = vertices[template.GUM_LINE].mean(axis=0)
        tip = vertices[template.APEX.ravel()] - vertices[template.APEX.ravel()].mean(axis=0)
        crown[template.APEX.ravel()] = neck + 0.3 * tip + peg_mm * unit(vertices[roots].mean(axis=0) - neck)
        roots = np.setdiff1d(roots, template.APEX)
    crown = harmonic(template.QUADS, crown, roots)
    corners = template.QUADS.ravel()
    smooth = subdivided(crown, corners, np.zeros((len(corners), 2)), np.full(len(template.QUADS), 4))
    return solid_of(smooth.vertices, smooth.triangles)


def _spared(vertices: Array) -> Manifold:
    return solid_of(vertices + SPARED_MM * vertex_normals(vertices, template.QUADS), triangulate(template.QUADS))
