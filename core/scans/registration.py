"""Fitting the templates to the teeth of a located scan, in turn with segmenting it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ..fit.shape import Shape
from ..fit.terms import TEETH_SIZE, contact_residuals, tooth_columns
from ..geometry.arrays import Array
from ..model.numbers import TEETH, Row
from ..model.prior import GUM, INDEX, PER_TOOTH, ROTATION, SHIFT, SIZE, Prior
from ..model.scan import SURE
from ..solve.gauss_newton import SolverOptions, gauss_newton
from ..solve.gaussian import Gaussian
from ..solve.least_squares import NormalEquations, Residuals
from ..solve.linear import invert_spd
from .crown import Crown
from .cusps import find_cusps
from .guides import Guide, cusp_guide, landmark_guide
from .locating import Location, mouth_from_chart, usual_centre
from .segmentation import around, bareness, border_costs, margin_of, segment
from .surface import Patch, Surface, patch_of

GUIDES = ("cusps", "landmarks")
IRREGULARITY = np.zeros(PER_TOOTH)
"""Each tooth's own spread, on top of the prior's, as people are scanned because their teeth are out of line."""
IRREGULARITY[SHIFT], IRREGULARITY[ROTATION], IRREGULARITY[SIZE], IRREGULARITY[GUM] = 1.5, 0.1, 0.03, 0.5
FROM_ABOVE = ((30, 1.5), (15, 1.0), (8, 0.7), (4, 0.5))
GROWING = ((4, 0.6), (2, 0.45), (2, 0.35))
LABELLED = ((2, 0.5), (1, 0.35), (1, 0.25))
"""Each step of these schedules has a factor on the prior's precision, and the robust loss's scale in mm."""
MAX_POINTS = 600
MIN_AREA_MM2 = 8.0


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
        """The mean distance from the scan's teeth to the crowns."""
        return float(np.mean(list(self.errors_mm.values())))

    @property
    def worst_mm(self) -> float:
        """The largest distance from a vertex of the scan's teeth to its crown."""
        patches = [(crown, patch_of(self.surface, self.labels == fdi)) for fdi, crown in self.crowns.items()]
        return max(float(np.abs(crown.nearest(patch).outside_mm).max()) for crown, patch in patches)

    def hidden_mm(self, fdi: int) -> Array:
        """Return how far each of a template's vertices is from the part of the scan that shows its tooth."""
        return cKDTree(self.surface.vertices[self.labels == fdi]).query(self.crowns[fdi].vertices)[0]


def register(
    surface: Surface, location: Location, prior: Prior, given: Array | None = None, guides: Collection[str] = GUIDES
) -> Registration:
    """Fit and segment a row. `given` labels are taken as they are. `guides` names the points that steer the fit."""
    surface = _right_side_out(surface.moved(np.linalg.inv(location.surface_from_mouth)), location)
    cusps, scores = find_cusps(surface.caster, mouth_from_chart(location.row))
    owners = _owners(location, cusps)
    crowns, guide_points = [], {}
    for fdi in location.tops:
        own_cusps = cusps[(owners == fdi) & (scores > SURE)]
        crown, guide_points[fdi] = _initial_crown(surface, location, prior, fdi, own_cusps, guides)
        crowns.append(crown)

    borders = border_costs(surface)
    bare = bareness(surface, location)
    labels = segment(surface, borders, bare, crowns) if given is None else given
    crowns = [
        _fit_to_labels(crown, surface, labels, guide_points[crown.fdi])
        for crown in _with_enough_labels(crowns, surface, labels)
    ]
    if given is None:
        labels = segment(surface, borders, bare, crowns)
    crowns = _fit_row(_with_enough_labels(crowns, surface, labels), surface, labels)
    patches = [_dense_patch(surface, labels, crown.fdi) for crown in crowns]
    misfits_mm = {crown.fdi: crown.error_mm(patch) for crown, patch in zip(crowns, patches, strict=True)}
    crowns = [crown.warp_onto(patch) for crown, patch in zip(crowns, patches, strict=True)]
    errors_mm = {crown.fdi: crown.error_mm(patch) for crown, patch in zip(crowns, patches, strict=True)}
    labels = np.where(np.isin(labels, list(errors_mm)), labels, 0)
    by_number = {crown.fdi: crown for crown in crowns}
    return Registration(
        location.row, location.surface_from_mouth, surface, labels, by_number, misfits_mm, errors_mm, cusps, scores
    )


def _right_side_out(surface: Surface, location: Location) -> Surface:
    biting = location.biting
    hits = surface.caster.cast(np.array(list(location.centres.values())) + 20 * biting, -biting)
    facing = np.sign(surface.face_vectors[hits.triangle[hits.found]] @ biting)
    return surface.inside_out() if facing.sum() < 0 else surface


def _owners(location: Location, points: Array) -> Array:
    numbers = np.concatenate([np.full(len(tops), fdi) for fdi, tops in location.tops.items()])
    return numbers[cKDTree(np.vstack(list(location.tops.values()))).query(points)[1]]


def _initial_crown(
    surface: Surface, location: Location, prior: Prior, fdi: int, cusps: Array, guides: Collection[str]
) -> tuple[Crown, list[Guide]]:
    """Place a tooth by its guides, fit it to what shows from the biting side, and then to its walls."""
    own = np.zeros(PER_TOOTH)
    own[SHIFT] = location.centres[fdi] - usual_centre(prior, fdi)
    crown = Crown(prior, fdi, own)
    nearby = patch_of(surface, around(surface, crown))
    nearby = nearby[(np.abs(crown.nearest(nearby).outside_mm) < 2.5) & (_owners(location, nearby.points) == fdi)]
    guide_points = [cusp_guide(crown, cusps)] if "cusps" in guides else []
    if "landmarks" in guides and len(nearby.points):
        guide_points.append(landmark_guide(crown, nearby))
    tops = location.tops[fdi]
    top = Patch(tops, surface.normals[surface.tree.query(tops)[1]], np.full(len(tops), min(1, 80 / len(tops))))
    top, nearby = top.thinned(MAX_POINTS), nearby.thinned(MAX_POINTS)
    crown = _fit_crown(crown, ((4, 1.0),), guide_points, lambda crown, mm: [])
    crown = _fit_crown(crown, FROM_ABOVE, guide_points, lambda crown, mm: [crown.surface_residuals(top, mm, True)])
    crown = _fit_crown(
        crown,
        GROWING,
        guide_points,
        lambda c, mm: [c.surface_residuals(top, mm, True), c.surface_residuals(nearby, mm, False)],
    )
    return crown, guide_points


def _fit_crown(
    crown: Crown,
    steps: Sequence[tuple[float, float]],
    guide_points: Sequence[Guide],
    terms: Callable[[Crown, float], list[Residuals]],
) -> Crown:
    """Fit one tooth under its marginal of the prior. The prior only damps its position, which is otherwise free."""
    columns = tooth_columns(crown.slot)
    precision = _precision(crown.prior, columns)

    def linearise(crown: Crown, iteration: int) -> NormalEquations:
        stiffness, tolerance_mm = steps[iteration]
        blocks = [
            *terms(crown, tolerance_mm),
            *(block for guide in guide_points for block in crown.point_residuals(*guide)),
        ]
        usual = np.zeros(PER_TOOTH)
        usual[SHIFT] = crown.own[SHIFT]
        pull = Gaussian(usual, stiffness * precision).linearised(crown.own)
        return NormalEquations.of(blocks, PER_TOOTH, first=columns[0]) + pull

    return gauss_newton(crown, linearise, SolverOptions(len(steps)), Crown.stepped)[0]


def _precision(prior: Prior, columns: Array) -> Array:
    """Return the precision of some whole teeth's coefficients, under the prior widened by IRREGULARITY."""
    return invert_spd(prior.covariance[np.ix_(columns, columns)] + np.diag(IRREGULARITY[columns % PER_TOOTH] ** 2))


def _with_enough_labels(crowns: Iterable[Crown], surface: Surface, labels: Array) -> list[Crown]:
    return [crown for crown in crowns if surface.areas[labels == crown.fdi].sum() > MIN_AREA_MM2]


def _label_terms(surface: Surface, labels: Array, fdi: int) -> Callable[[Crown, float], list[Residuals]]:
    patch = patch_of(surface, labels == fdi).thinned(MAX_POINTS)
    margin = margin_of(surface, labels, fdi)
    return lambda crown, tolerance_mm: [
        crown.surface_residuals(patch, tolerance_mm, True),
        crown.gum_line_residuals(margin),
    ]


def _fit_to_labels(crown: Crown, surface: Surface, labels: Array, guide_points: Sequence[Guide]) -> Crown:
    return _fit_crown(crown, LABELLED, guide_points, _label_terms(surface, labels, crown.fdi))


def _fit_row(crowns: list[Crown], surface: Surface, labels: Array) -> list[Crown]:
    """Fit the whole row at once, so that contacts and partners settle the sides of teeth that no scanner sees."""
    wisdom_teeth = [_fit_to_labels(crown, surface, labels, []) for crown in crowns if crown.fdi not in INDEX]
    if not (crowns := [crown for crown in crowns if crown.fdi in INDEX]):
        return wisdom_teeth
    prior = crowns[0].prior
    terms = [_label_terms(surface, labels, crown.fdi) for crown in crowns]
    columns = np.concatenate([tooth_columns(crown.slot) for crown in crowns])
    precision = _precision(prior, columns)

    def linearise(crowns: list[Crown], iteration: int) -> NormalEquations:
        stiffness, tolerance_mm = LABELLED[iteration]
        shape = shape_of(crowns, prior)
        blocks = [block for crown, term in zip(crowns, terms, strict=True) for block in term(crown, tolerance_mm)]
        data = NormalEquations.of([*blocks, *contact_residuals(shape)], TEETH_SIZE)
        pull = Gaussian(np.zeros(len(columns)), stiffness * precision).linearised(shape.coefficients.ravel()[columns])
        return NormalEquations(data.hessian[np.ix_(columns, columns)], data.gradient[columns]) + pull

    def step_each(crowns: list[Crown], step: Array) -> list[Crown]:
        return [crown.stepped(own) for crown, own in zip(crowns, step.reshape(-1, PER_TOOTH), strict=True)]

    return gauss_newton(crowns, linearise, SolverOptions(len(LABELLED)), step_each)[0] + wisdom_teeth


def shape_of(crowns: Iterable[Crown], prior: Prior) -> Shape:
    """Return the crowns as one Shape, leaving out wisdom teeth."""
    built = {crown.fdi: crown for crown in crowns if crown.fdi in INDEX}
    coefficients = prior.mean()
    detail = np.zeros_like(prior.means)
    for crown in built.values():
        coefficients[crown.slot] = crown.own
        detail[crown.slot] = crown.detail
    return Shape(prior, coefficients, tuple(fdi for fdi in TEETH if fdi in built), detail)


def _dense_patch(surface: Surface, labels: Array, fdi: int) -> Patch:
    """Return a tooth's vertices and triangle centres. A coarse scan's vertices alone are too few for the template."""
    corners = patch_of(surface, labels == fdi)
    faces = (labels[surface.triangles] == fdi).all(axis=1)
    triangles = surface.triangles[faces]
    areas = surface.face_areas[faces]
    normals = surface.face_vectors[faces] / np.maximum(areas, 1e-12)[:, None]
    return Patch(
        np.vstack([corners.points, surface.vertices[triangles].mean(axis=1)]),
        np.vstack([corners.normals, normals]),
        np.r_[corners.areas / 3, 2 * areas / 3],
    )
