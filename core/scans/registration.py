"""From a located scan to templates that lie on its teeth. Fitting and segmenting take turns."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ..fit.shape import Shape
from ..fit.solver import normal_equations
from ..fit.terms import TEETH_SIZE, Rows, contact_rows, tooth_columns
from ..geometry.arrays import Array
from ..geometry.linear import inverse, solved
from ..model.numbers import TEETH, Row
from ..model.prior import GUM, INDEX, PER_TOOTH, SHIFT, SIZE, TURN, Prior
from ..model.scan import SURE
from .crown import Crown, Patch
from .cusps import find_cusps
from .guides import Guide, cusp_guide, landmark_guide
from .locating import Location, mouth_from_chart, usual_centre
from .segmentation import around, bareness, border_costs, margin_of, patch_of, segmented
from .surface import Surface

GUIDES = ("cusps", "landmarks")
IRREGULARITY = np.zeros(PER_TOOTH)
"""Each tooth's own spread, on top of the prior's: people are scanned because their teeth are out of line."""
IRREGULARITY[SHIFT], IRREGULARITY[TURN], IRREGULARITY[SIZE], IRREGULARITY[GUM] = 1.5, 0.1, 0.03, 0.5
FROM_ABOVE = ((30, 1.5), (15, 1.0), (8, 0.7), (4, 0.5))
GROWING = ((4, 0.6), (2, 0.45), (2, 0.35))
LABELLED = ((2, 0.5), (1, 0.35), (1, 0.25))
"""Per step: how many times as firm the prior is, and the tolerance in mm."""
MOST_POINTS = 600
LEAST_AREA_MM2 = 8.0


@dataclass(frozen=True, eq=False)
class Registration:
    """One row in the mouth's frame. `labels` are per vertex of `surface`.

    `errors_mm` are from the surface to each crown, and `misfits_mm` the same before the crowns left the prior's modes.
    """

    row: Row
    surface_from_mouth: Array
    surface: Surface
    labels: Array
    crowns: dict[int, Crown]
    misfits_mm: dict[int, float]
    errors_mm: dict[int, float]
    cusps: Array
    cusp_scores: Array

    @property
    def error_mm(self) -> float:
        return float(np.mean(list(self.errors_mm.values())))

    def hidden_mm(self, fdi: int) -> Array:
        """How far each of a template's vertices is from the part of the scan that shows its tooth."""
        return cKDTree(self.surface.vertices[self.labels == fdi]).query(self.crowns[fdi].vertices)[0]


def register(
    surface: Surface, location: Location, prior: Prior, given: Array | None = None, guides: Collection[str] = GUIDES
) -> Registration:
    """`given` labels are taken as they are. `guides` says what else starts and steers the fit."""
    surface = _right_side_out(surface.moved(np.linalg.inv(location.surface_from_mouth)), location)
    cusps, scores = find_cusps(surface.caster, mouth_from_chart(location.row))
    owners = _owners(location, cusps)
    crowns, steering = [], {}
    for fdi in location.tops:
        own_cusps = cusps[(owners == fdi) & (scores > SURE)]
        crown, steering[fdi] = _started(surface, location, prior, fdi, own_cusps, guides)
        crowns.append(crown)

    borders, bare = border_costs(surface), bareness(surface, location)
    labels = segmented(surface, borders, bare, crowns) if given is None else given
    crowns = [_on_labels(crown, surface, labels, steering[crown.fdi]) for crown in _labelled(crowns, surface, labels)]
    if given is None:
        labels = segmented(surface, borders, bare, crowns)
    crowns = _together(_labelled(crowns, surface, labels), surface, labels)
    patches = [_dense(surface, labels, crown.fdi) for crown in crowns]
    misfits_mm = {crown.fdi: crown.error_mm(patch) for crown, patch in zip(crowns, patches, strict=True)}
    crowns = [crown.wrapped(patch) for crown, patch in zip(crowns, patches, strict=True)]
    errors_mm = {crown.fdi: crown.error_mm(patch) for crown, patch in zip(crowns, patches, strict=True)}
    labels = labels * np.isin(labels, list(errors_mm))
    by_number = {crown.fdi: crown for crown in crowns}
    return Registration(
        location.row, location.surface_from_mouth, surface, labels, by_number, misfits_mm, errors_mm, cusps, scores
    )


def _right_side_out(surface: Surface, location: Location) -> Surface:
    centres, biting = np.array(list(location.centres.values())), location.biting
    hits = surface.caster.cast(centres + 20 * biting, -biting)
    return (
        surface.inside_out() if np.sign(surface.face_vectors[hits.triangle[hits.found]] @ biting).sum() < 0 else surface
    )


def _owners(location: Location, points: Array) -> Array:
    numbers = np.concatenate([np.full(len(tops), fdi) for fdi, tops in location.tops.items()])
    return numbers[cKDTree(np.vstack(list(location.tops.values()))).query(points)[1]]


def _started(
    surface: Surface, location: Location, prior: Prior, fdi: int, cusps: Array, guides: Collection[str]
) -> tuple[Crown, list[Guide]]:
    """Placed by its guides, fitted to what shows from the biting side, and then grown down its walls."""
    own = np.zeros(PER_TOOTH)
    own[SHIFT] = location.centres[fdi] - usual_centre(prior, fdi)
    crown = Crown(prior, fdi, own)
    nearby = patch_of(surface, around(surface, crown))
    owners, close = _owners(location, nearby.points), np.abs(crown.nearest(nearby).outside_mm) < 2.5
    nearby = nearby[close & (owners == fdi)]
    steering = [cusp_guide(crown, cusps)] * ("cusps" in guides)
    if "landmarks" in guides and len(nearby.points):
        steering.append(landmark_guide(crown, nearby))
    tops = location.tops[fdi]
    top = Patch(tops, surface.normals[surface.tree.query(tops)[1]], np.full(len(tops), min(1, 80 / len(tops))))
    top, nearby = top.thinned(MOST_POINTS), nearby.thinned(MOST_POINTS)
    crown = _fitted(crown, ((4, 1.0),), steering, lambda crown, mm: [])
    crown = _fitted(crown, FROM_ABOVE, steering, lambda crown, mm: [crown.surface_rows(top, mm, True)])
    crown = _fitted(
        crown, GROWING, steering, lambda c, mm: [c.surface_rows(top, mm, True), c.surface_rows(nearby, mm, False)]
    )
    return crown, steering


def _fitted(
    crown: Crown,
    steps: Iterable[tuple[float, float]],
    steering: Sequence[Guide],
    terms: Callable[[Crown, float], list[Rows]],
) -> Crown:
    """Gauss-Newton on one tooth, under its marginal of the prior. Its place is free, save for damping."""
    columns = tooth_columns(crown.slot)
    covariance = crown.prior.covariance[np.ix_(columns, columns)] + np.diag(IRREGULARITY**2)
    precision = np.linalg.inv(covariance)
    for stiffness, tolerance_mm in steps:
        rows = [*terms(crown, tolerance_mm), *(rows for guide in steering for rows in crown.point_rows(*guide))]
        hessian, gradient = normal_equations(rows, PER_TOOTH, first=columns[0])
        departure = crown.own.copy()
        departure[SHIFT] = 0
        crown = crown.stepped(-solved(hessian + stiffness * precision, gradient + stiffness * precision @ departure))
    return crown


def _labelled(crowns: Iterable[Crown], surface: Surface, labels: Array) -> list[Crown]:
    return [crown for crown in crowns if surface.areas[labels == crown.fdi].sum() > LEAST_AREA_MM2]


def _label_terms(surface: Surface, labels: Array, fdi: int) -> Callable[[Crown, float], list[Rows]]:
    patch, margin = patch_of(surface, labels == fdi).thinned(MOST_POINTS), margin_of(surface, labels, fdi)
    return lambda crown, tolerance_mm: [crown.surface_rows(patch, tolerance_mm, True), crown.gum_line_rows(margin)]


def _on_labels(crown: Crown, surface: Surface, labels: Array, steering: Sequence[Guide]) -> Crown:
    return _fitted(crown, LABELLED, steering, _label_terms(surface, labels, crown.fdi))


def _together(crowns: Sequence[Crown], surface: Surface, labels: Array) -> list[Crown]:
    """The whole row at once, so that contacts and partners settle the sides of teeth that no scanner sees."""
    wise = [_on_labels(crown, surface, labels, []) for crown in crowns if crown.fdi not in INDEX]
    if not (crowns := [crown for crown in crowns if crown.fdi in INDEX]):
        return wise
    prior, terms = crowns[0].prior, [_label_terms(surface, labels, crown.fdi) for crown in crowns]
    own = np.concatenate([tooth_columns(crown.slot) for crown in crowns])
    covariance = prior.covariance[np.ix_(own, own)] + np.diag(np.tile(IRREGULARITY**2, len(crowns)))
    precision = inverse(covariance)
    for stiffness, tolerance_mm in LABELLED:
        shape = shape_of(crowns, prior)
        rows = [rows for crown, term in zip(crowns, terms, strict=True) for rows in term(crown, tolerance_mm)]
        hessian, gradient = normal_equations([*rows, *contact_rows(shape)], TEETH_SIZE)
        pull = stiffness * precision @ shape.coefficients.ravel()[own]
        steps = -solved(hessian[np.ix_(own, own)] + stiffness * precision, gradient[own] + pull)
        crowns = [crown.stepped(step) for crown, step in zip(crowns, steps.reshape(-1, PER_TOOTH), strict=True)]
    return crowns + wise


def shape_of(crowns: Iterable[Crown], prior: Prior) -> Shape:
    """Wisdom teeth are left out."""
    coefficients, detail, present = prior.mean(), np.zeros_like(prior.means), []
    for crown in crowns:
        if crown.fdi in INDEX:
            coefficients[crown.slot], detail[crown.slot] = crown.own, crown.detail
            present.append(crown.fdi)
    return Shape(prior, coefficients, tuple(sorted(present, key=TEETH.index)), detail)


def _dense(surface: Surface, labels: Array, fdi: int) -> Patch:
    """A tooth's vertices and the middles of its triangles, which on a coarse scan outnumber the template's vertices."""
    corners, faces = patch_of(surface, labels == fdi), (labels[surface.triangles] == fdi).all(axis=1)
    triangles = surface.triangles[faces]
    areas = surface.face_areas[faces]
    normals = surface.face_vectors[faces] / np.maximum(areas, 1e-12)[:, None]
    return Patch(
        np.vstack([corners.points, surface.vertices[triangles].mean(axis=1)]),
        np.vstack([corners.normals, normals]),
        np.r_[corners.areas / 3, 2 * areas / 3],
    )
