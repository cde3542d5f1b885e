"""Add wisdom teeth to a finished fit, where a photo of the biting surfaces shows them or the artist asks for them.

They take no part in the fit, to which they are teeth without a number, so the other teeth are the same without them.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..detect.matte import COVER, UNKNOWN, Matte
from ..geometry.arrays import Array, dot
from ..geometry.transforms import apply
from ..model import template, wisdom
from ..model.hints import Hints
from ..model.mouth import View
from ..model.numbers import WISDOM_TEETH, in_order, row_of, template_of
from ..model.prior import Coefficients, Prior
from ..solve.gauss_newton import SolverOptions, gauss_newton
from ..solve.least_squares import NormalEquations
from ..solve.robust import cauchy_weight
from .constraints.collisions import resolve_collisions
from .contours import contours_of
from .outcome import Fit


@dataclass(frozen=True)
class WisdomSettings:
    steepest_cosine: float = 0.6  # A flatter view shows only a sliver behind the second molar, which may be anything.
    least_share: float = 0.3  # A patch must cover this much of where the tooth is expected,
    explained_share: float = 0.85  # and this much of it lie in the placed tooth. The other row's teeth spill over.
    place_sd_mm: float = 2.0  # How far real ones are from their usual place.
    log_size_sd: float = 0.08
    outline_sd_mm: float = 1.0  # This is wide for one point, as the errors of an outline's points go together.
    steps: int = 6
    touching_mm: float = 0.8  # A seen tooth that is this near to its second molar touches it.


SETTINGS = WisdomSettings()


@dataclass(frozen=True, eq=False)
class Sighting:
    """The pixels `patch` of the matte of the view at `index` show a wisdom tooth, which has the vertices `tooth`."""

    index: int
    patch: Array
    tooth: Array


def with_wisdom_teeth(fit: Fit, hints: Hints, prior: Prior) -> Fit:
    """Return the fit with its wisdom teeth, whose numbers its mattes then bear."""
    new, seen, mattes = {}, set(), list(fit.mattes)
    for fdi in sorted(WISDOM_TEETH - hints.missing):
        showing = [i for i, view in enumerate(fit.views) if _may_show(fdi, view, mattes[i])]
        if not (showing or fdi in hints.present):
            continue
        usual = wisdom.seated(fdi, wisdom.usual_wisdom_tooth(fdi, prior, fit.coefficients), fit.teeth)
        sightings = [each for i in showing if (each := _sighting(fit, i, fdi, usual))]
        for each in sightings:
            matte = mattes[each.index]
            mattes[each.index] = matte and replace(matte, labels=np.where(each.patch, np.uint8(fdi), matte.labels))
        if sightings:
            clearest = max(sightings, key=lambda each: each.patch.sum())
            new[fdi] = wisdom.seated(fdi, clearest.tooth, fit.teeth, SETTINGS.touching_mm)
            seen.add(fdi)
        elif fdi in hints.present:
            new[fdi] = usual
    if not new:
        return fit
    errors_mm = {fdi: wisdom.SEEN_MM if fdi in seen else wisdom.GUESSED_MM for fdi in new}
    teeth = in_order(resolve_collisions(fit.teeth | new, held=fit.teeth))
    return replace(fit, teeth=teeth, mattes=mattes, seen=fit.seen | seen, uncertainty_mm=fit.uncertainty_mm | errors_mm)


def unseen_wisdom_tooth(fdi: int, teeth: Mapping[int, Array], prior: Prior, coefficients: Coefficients) -> Array:
    """Return a wisdom tooth in its usual place, clear of these teeth."""
    tooth = wisdom.seated(fdi, wisdom.usual_wisdom_tooth(fdi, prior, coefficients), teeth)
    return resolve_collisions({**teeth, fdi: tooth}, held=teeth)[fdi]


def _may_show(fdi: int, view: View, matte: Matte | None) -> bool:
    """Return whether a view looks onto the biting surface of the second molar before this tooth."""
    if not (view.camera and matte):
        return False
    towards_bite = view.camera.camera_from_row[row_of(fdi)][2, 2] * (1 if row_of(fdi) == "upper" else -1)
    return bool(towards_bite > SETTINGS.steepest_cosine and (matte.labels == template_of(fdi)).any())


def _sighting(fit: Fit, index: int, fdi: int, usual: Array) -> Sighting | None:
    """Return the unnumbered tooth that a view shows where this one is expected, if a molar explains its outline."""
    view, matte = fit.views[index], fit.mattes[index]
    assert view.camera and matte
    camera, matte_from_photo = view.camera, np.linalg.inv(matte.photo_from_matte)

    def in_matte(tooth: Array) -> Array:
        in_camera = apply(camera.camera_from_row[row_of(fdi)], tooth[template.IS_CROWN])
        return apply(matte_from_photo, camera.project(in_camera))

    def within(points: Array) -> Array:
        hull = cv2.convexHull(np.rint(points).astype(np.int32))
        return cv2.fillConvexPoly(np.zeros_like(matte.labels), hull, 1) > 0

    in_photo = within(apply(matte_from_photo, np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * view.size))
    # The opening takes off the rims that lie along the photo's edge and between numbered teeth.
    unnumbered = cv2.morphologyEx(
        (in_photo & (matte.labels == UNKNOWN)).view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5))
    )
    patches, expected = cv2.connectedComponents(unnumbered)[1], within(in_matte(usual))
    overlaps = np.bincount(patches[expected & (patches > 0)], minlength=1)
    if overlaps.max() <= SETTINGS.least_share * expected.sum():
        return None
    patch = patches == overlaps.argmax()
    hiding = ~in_photo | (matte.labels == COVER)
    outline = contours_of(Matte(np.select([patch, hiding], [template_of(fdi), COVER]).astype(np.uint8), np.eye(3)))
    if outline is None:
        return None
    tooth = _placed(usual, in_matte, outline.points[~outline.hidden], outline.normals[~outline.hidden])
    return Sighting(index, patch, tooth) if within(in_matte(tooth))[patch].mean() > SETTINGS.explained_share else None


def _placed(tooth: Array, in_matte: Callable[[Array], Array], points: Array, normals: Array) -> Array:
    """Shift a tooth in the biting plane, and scale it, until it touches the tangents at these points of an outline."""
    centre = tooth[template.IS_CROWN].mean(axis=0)
    deviations = np.array([SETTINGS.place_sd_mm, SETTINGS.place_sd_mm, SETTINGS.log_size_sd])
    sd_px = np.linalg.norm(in_matte(tooth + np.array([SETTINGS.outline_sd_mm, 0, 0]))[0] - in_matte(tooth)[0])

    def moved(change: Array) -> Array:
        x, y, log_size = change * deviations
        return centre + np.array([x, y, 0]) + np.exp(log_size) * (tooth - centre)

    def excess(change: Array) -> Array:
        return ((normals @ in_matte(moved(change)).T).max(axis=1) - dot(normals, points)) / sd_px

    def linearise(change: Array, _: int) -> NormalEquations:
        residuals = excess(change)
        jacobian = np.transpose([(excess(change + 0.01 * axis) - residuals) / 0.01 for axis in np.eye(3)])
        weighted = jacobian.T * cauchy_weight(residuals, 1.0) ** 2
        return NormalEquations(weighted @ jacobian + np.eye(3), weighted @ residuals + change)

    return moved(gauss_newton(np.zeros(3), linearise, SolverOptions(SETTINGS.steps))[0])
