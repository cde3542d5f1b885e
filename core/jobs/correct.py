"""Corrections to a finished result that need no new fit: sliders, locks, and the start and end of a pin's drag."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..fit.belief import resized
from ..fit.constraints import live
from ..fit.constraints.hints import hold_teeth
from ..fit.constraints.pins import pins_of
from ..fit.constraints.placement import is_from_pins, matte_from_pins
from ..fit.resume import posed_view_of, resume_draft, shape_of
from ..fit.terms import usual_distance_mm
from ..fit.view import PosedView
from ..fit.wisdom import unseen_wisdom_tooth
from ..geometry.arrays import Array
from ..geometry.cameras import Camera, intrinsics, look_at, towards_eye
from ..geometry.transforms import apply
from ..media.photo import Photo
from ..model.corrections import FRAME_MM, ViewHints
from ..model.editing import slide
from ..model.edits import Edits
from ..model.hints import Hints
from ..model.jaw import FROM_MOVEMENTS, upper_from_lower
from ..model.lock import pack_tooth
from ..model.mouth import Mouth, View, tooth_mesh
from ..model.notation import tooth_number
from ..model.numbers import TEETH, WISDOM_TEETH
from ..model.prior import INDEX, SIZE, load_prior
from ..model.wisdom import GUESSED_MM
from ..result.reconstruction import Reconstruction
from ..surface.gums import with_gums

MOST_OTHER_VIEWS = 6
"""A drag heeds this many other views. More would delay its start, and the fit that follows uses them all."""

SMILE_MM, SMILE_SHARE = 50.0, 0.4
"""A smile shows teeth this wide. In a photo with no box, they start at this share of its shorter side."""
FRONT_MM = np.array([0.0, -15.0, 0.0])
PARTED = np.radians(3)
UNFITTED_MM = 0.56
"""How far the mean teeth are from a person's."""


def edit(result: Reconstruction, edits: Edits) -> Reconstruction:
    """Return the result with its sliders set to `edits`. The gums follow, and the textures stay."""
    moved = apply_sliders(result, edits)
    return replace(moved, mouth=replace(moved.mouth, gums=with_gums(moved.mouth.tooth_vertices).gums))


def apply_sliders(result: Reconstruction, edits: Edits) -> Reconstruction:
    """As `edit`, but quick, as the gums stay where they are."""
    teeth, old = result.mouth.tooth_vertices, result.hints.edits
    moved = _with_teeth(result, *slide(teeth, result.coefficients, old, edits, result.statistics))
    return replace(moved, hints=replace(result.hints, edits=edits))


def locks(result: Reconstruction, teeth: Iterable[int]) -> dict[int, str]:
    """Return these teeth as they are, for `Hints.locked`. A known size and the sliders still apply on top."""
    plain = apply_sliders(result, Edits())
    if gone := set(teeth := list(map(tooth_number, teeth))) - result.mouth.teeth.keys():
        raise InputError(f"this mouth has no tooth {min(gone)} to lock", "choose another")
    factor = 1 if result.size_from == "prior" else np.exp(-plain.coefficients[:, SIZE].mean())
    coefficients = resized(plain.coefficients, factor, result.statistics)
    return {fdi: pack_tooth(coefficients[INDEX[fdi]], factor * plain.mouth.teeth[fdi].vertices) for fdi in teeth}


def with_tooth(result: Reconstruction, fdi: int, present: bool) -> Reconstruction:
    """Return the result without a tooth, or with it as the prior places it. The gums stay as they are."""
    teeth = {number: tooth for number, tooth in result.mouth.teeth.items() if present or number != fdi}
    if present and fdi not in teeth:
        prior, coefficients = result.statistics, result.coefficients
        if fdi in WISDOM_TEETH:
            vertices, error_mm = unseen_wisdom_tooth(fdi, result.mouth.tooth_vertices, prior, coefficients), GUESSED_MM
        else:
            vertices, error_mm = prior.tooth(fdi, coefficients[INDEX[fdi]]), UNFITTED_MM
        teeth[fdi] = tooth_mesh(fdi, vertices)
        errors_mm, confidence = result.uncertainty_mm | {fdi: error_mm}, result.confidence | {fdi: 0.0}
        result = replace(result, seen=result.seen - {fdi}, uncertainty_mm=errors_mm, confidence=confidence)
    return replace(result, mouth=Mouth(teeth, result.mouth.gums))


def ready_to_pin(result: Reconstruction | None, photo: Photo, hints: Hints) -> Reconstruction:
    """Return the result, or else the mean teeth, with a first camera for this photo that looks at its box."""
    result, marked = result or _unfitted(hints), hints.view(photo.name)
    size = np.array(photo.size)
    middle = np.mean(marked.box, axis=0) if marked.box else size / 2
    px_per_mm = (np.ptp(marked.box, axis=0)[0] if marked.box else SMILE_SHARE * size.min()) / SMILE_MM
    set_px = marked.focal_mm and marked.focal_mm / FRAME_MM * size.max()
    K = intrinsics(set_px or photo.focal_px or px_per_mm * usual_distance_mm(photo.size, px_per_mm), photo.size)
    pose = look_at(towards_eye(0, 0), np.zeros(3))
    pose[0] *= -1 if photo.name in hints.mirrored else 1
    pose[:3, 3] += np.r_[middle - K[:2, 2], K[0, 0]] / px_per_mm - apply(pose, FRONT_MM)
    camera = Camera(K, np.zeros(5), {"upper": pose, "lower": pose @ upper_from_lower(PARTED)})
    views = {view.name: view for view in result.views}
    views[photo.name] = View(photo.name, str(photo.path), photo.size, camera)
    mattes = {name: matte for name, matte in result.mattes.items() if name != photo.name}
    return replace(result, views=list(views.values()), photos=result.photos | {photo.name: photo}, mattes=mattes)


def start_drag(result: Reconstruction, view: View, hints: Hints) -> live.Drag:
    """Begin dragging a pin on a photo or a tracked frame. `hints` have the pins where they are before it."""
    assert view.camera
    prior, teeth = result.statistics, result.mouth.tooth_vertices
    hints = Hints(missing=frozenset(TEETH) - teeth.keys(), views=hints.views, locked=hints.locked)
    marked = hints.view(view.name)
    if is_tracked(result, view) or view.name not in result.mattes:
        shape = shape_of(teeth, result.coefficients, prior)
        posed = posed_view_of(
            view, Photo(view.name, Path(view.source), view.size), matte_from_pins(marked, view.camera, shape), shape
        )
        assert posed
        return (live.start_tracking if is_tracked(result, view) else live.start_placing)(_marked(posed, marked), shape)
    others = [other for other in result.fitted_views if other.name != view.name]
    others = others[:: -(-len(others) // MOST_OTHER_VIEWS) or 1]
    draft = resume_draft(teeth, result.coefficients, [view, *others], result.photos, result.mattes, prior)
    posed_views = [_marked(posed, hints.view(posed.evidence.photo.name)) for posed in draft.views]
    return live.start_fitting(posed_views, draft.shape, hold_teeth(draft.belief, draft.shape, list(hints.locked)))


def apply_drag(result: Reconstruction, view: View, drag: live.Drag) -> Reconstruction:
    """Return the result with the teeth and this view's camera where the drag has them. The gums stay."""
    camera = drag.view.camera
    if result.track and is_tracked(result, view):
        jaw = np.linalg.lstsq(FROM_MOVEMENTS, drag.view.pose.jaw, rcond=None)[0]
        moment = replace(result.track.moments[int(view.name)], upper=camera.camera_from_row["upper"], jaw=jaw)
        return replace(result, track=replace(result.track, moments=result.track.moments | {int(view.name): moment}))
    views = [replace(each, camera=camera) if each.name == view.name else each for each in result.views]
    return _with_teeth(replace(result, views=views), drag.shape.by_tooth(drag.shape.vertices), drag.shape.coefficients)


def is_tracked(result: Reconstruction, view: View) -> bool:
    return bool(result.track and view.name.isdecimal() and int(view.name) in result.track.moments)


def _with_teeth(result: Reconstruction, teeth: Mapping[int, Array], coefficients: Array) -> Reconstruction:
    meshes = {fdi: replace(tooth, vertices=teeth.get(fdi, tooth.vertices)) for fdi, tooth in result.mouth.teeth.items()}
    return replace(result, mouth=Mouth(meshes, result.mouth.gums), coefficients=coefficients)


def _marked(posed: PosedView, marked: ViewHints) -> PosedView:
    evidence = posed.evidence
    pins = pins_of(marked.pins, evidence.ideal, is_from_pins(evidence.matte))
    return replace(posed, evidence=replace(evidence, pins=pins, focal_is_set=marked.focal_mm is not None))


def _unfitted(hints: Hints) -> Reconstruction:
    prior, teeth = load_prior(), [fdi for fdi in TEETH if fdi not in hints.missing]
    return Reconstruction(
        mouth=with_gums(prior.instance(prior.mean(), teeth)),
        views=[],
        photos={},
        mattes={},
        seen=frozenset(),
        uncertainty_mm=dict.fromkeys(teeth, UNFITTED_MM),
        confidence=dict.fromkeys(teeth, 0.0),
        bite_inferred=True,
        size_from="prior",
        rig_from_mouth=None,
        coefficients=prior.mean(),
        hints=Hints(missing=hints.missing),
    )
