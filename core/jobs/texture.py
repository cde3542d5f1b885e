"""Texture a known mouth, such as a scan's, from photos. Its teeth are held while cameras are fitted."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..design.tissue import with_teeth
from ..detect.observation import Observation
from ..errors import InputError
from ..fit.outcome import resized_view
from ..fit.resume import posed_view_of
from ..fit.shape import Shape
from ..geometry.arrays import Array
from ..geometry.mesh import Mesh
from ..geometry.transforms import apply, rotation, with_scaled_shift
from ..media.files import find_photos
from ..model.edits import Edits
from ..model.hints import Hints
from ..model.lock import pack_tooth
from ..model.mouth import Mouth, check_topology
from ..model.numbers import ALL_TEETH, TEETH, WISDOM_TEETH, Row, in_order, row_of, without_wisdom
from ..model.prior import INDEX, PER_TOOTH, ROTATION, SIZE
from ..model.uncertainty import Uncertainty
from ..result.reconstruction import Reconstruction
from ..runtime.progress import Progress, part, silent
from ..scans.bite import move_row, photographed_bite
from ..scans.strangers import Likeness
from ..surface.gums import with_gums
from . import TEXTURE_SIZE
from .bake import bake_textures
from .correct import with_tooth
from .hints import for_photos
from .known_mouth import as_hinted
from .reconstruct import fit_observed, observe_all

GIVE = 0.03
"""The share of the prior's variance that held teeth keep while photos are being numbered and placed."""


def texture(
    paths: Iterable[Path | str],
    mouth: Reconstruction,
    *,
    labels: Path | str | None = None,
    cameras: Path | str | None = None,
    hints: Hints | None = None,
    texture_size: int | None = TEXTURE_SIZE,
    progress: Progress = silent,
) -> Reconstruction:
    """Return `mouth` with cameras for these photos and textures baked from them. See `reconstruct`.

    Its teeth stay as they are. Only those that a scan's result had to infer are fitted to the photos. A scan
    refuses photos of someone else, and if its bite was inferred, takes it from those that show it.
    """
    hints = hints or Hints()
    check_topology(Mouth(mouth.mouth.teeth, {}))
    mouth = as_hinted(mouth, replace(hints, present=frozenset()))
    if asked := (hints.present & WISDOM_TEETH) - mouth.mouth.teeth.keys():
        for fdi in sorted(asked):
            mouth = with_tooth(mouth, fdi, present=True)
        mouth = replace(mouth, mouth=with_teeth(mouth.mouth, {fdi: mouth.mouth.teeth[fdi].vertices for fdi in asked}))
    held = [fdi for fdi in without_wisdom(mouth.mouth.teeth) if not mouth.scans or fdi in hints.locked]
    if not (held := sorted({*held, *_scanned(mouth)}, key=INDEX.__getitem__)):
        raise InputError("every tooth of the mouth is given as missing", "leave some to hold")
    files = find_photos(map(Path, paths))
    hints = for_photos(replace(hints, measurement=None, edits=mouth.hints.edits), files)
    observations = observe_all(files, labels, _holding(hints, mouth, held), part(progress, 0, 0.15))
    # The person's teeth are no longer known where the artist has changed them.
    is_as_scanned = not (mouth.photographed or mouth.hints.edits)
    if mouth.scans and is_as_scanned:
        progress(0.15, "Comparing the photos with the scan")
        likeness = Likeness(as_mean(mouth, held), _scanned(mouth), hints)
        observations = list(map(likeness.screened, observations))
    result = _with_photos(mouth, held, observations, cameras, hints, part(progress, 0.2, 0.5))
    if len(mouth.scans) == 2 and mouth.bite_inferred and is_as_scanned:
        progress(0.5, "Taking the bite from the photos")
        if (motion := _into_bite(as_mean(mouth, held), result)) is not None:
            bitten = replace(with_lower_row_moved(mouth, motion), bite_inferred=False)
            result = _with_photos(bitten, held, observations, cameras, hints, part(progress, 0.5, 0.7))
    return bake_textures(result, size=texture_size, progress=part(progress, 0.7, 1)) if texture_size else result


def _scanned(mouth: Reconstruction) -> list[int]:
    return [fdi for fdi in without_wisdom(mouth.mouth.teeth) if any(fdi in scan.vertex_labels for scan in mouth.scans)]


def _holding(hints: Hints, mouth: Reconstruction, held: list[int]) -> Hints:
    """Return the hints under which a fit has just this mouth's teeth, and keeps those that are `held`."""
    teeth = mouth.mouth.tooth_vertices
    locked = {fdi: pack_tooth(np.zeros(PER_TOOTH), teeth[fdi]) for fdi in held}
    unwanted = frozenset(ALL_TEETH) - teeth.keys()
    return replace(hints, missing=unwanted, present=hints.present - unwanted, locked=locked, edits=Edits())


def _with_photos(
    mouth: Reconstruction,
    held: list[int],
    observations: list[Observation],
    cameras: Path | str | None,
    hints: Hints,
    progress: Progress,
) -> Reconstruction:
    """Return the mouth with a camera for each photo, and with the teeth that are not `held` fitted to them."""
    teeth = mouth.mouth.tooth_vertices
    missing, wisdom_teeth = frozenset(TEETH) - teeth.keys(), WISDOM_TEETH & teeth.keys()
    fitted = fit_observed(observations, cameras, _holding(hints, mouth, held), as_mean(mouth, held).prior, progress)

    # A calibration in real units resizes a fit, but these teeth keep their own size.
    shrink = float(np.exp(-fitted.coefficients[INDEX[held[0]], SIZE]))
    free = {
        fdi: shrink * tooth.vertices for fdi, tooth in without_wisdom(fitted.mouth.teeth).items() if fdi not in held
    }
    coefficients = mouth.coefficients.copy()
    coefficients[[INDEX[fdi] for fdi in free]] += fitted.coefficients[[INDEX[fdi] for fdi in free]]
    source = in_order(dict.fromkeys([*held, *wisdom_teeth], mouth) | dict.fromkeys(free, fitted))
    unchanged = not free and len(source) == len(teeth)
    return replace(
        fitted,
        mouth=mouth.mouth if unchanged else with_gums({fdi: free.get(fdi, teeth[fdi]) for fdi in source}),
        views=[resized_view(view, shrink) for view in fitted.views],
        rig_from_mouth=None if fitted.rig_from_mouth is None else with_scaled_shift(fitted.rig_from_mouth, shrink),
        seen=frozenset(fdi for fdi in source if fdi in mouth.seen | fitted.seen),
        uncertainty_mm={fdi: result.uncertainty_mm[fdi] for fdi, result in source.items()},
        confidence={fdi: result.confidence[fdi] for fdi, result in source.items()},
        uncertainty=Uncertainty({fdi: result.heat_mm(fdi) for fdi, result in source.items()}),
        bite_inferred=mouth.bite_inferred and (not free or len(mouth.scans) == 2 or fitted.bite_inferred),
        size_from=mouth.size_from,
        coefficients=coefficients,
        hints=replace(hints, missing=missing, present=hints.present - missing),
        prior=mouth.prior,
        restoration=mouth.restoration,
        scans=mouth.scans,
    )


def _into_bite(mean: Shape, fitted: Reconstruction) -> Array | None:
    """Return the lower row's motion to where the fitted views show it in bite, if any does."""
    views = (view for view in fitted.views if view.name in fitted.mattes)
    posed = (posed_view_of(view, fitted.photos[view.name], fitted.mattes[view.name], mean) for view in views)
    return photographed_bite(list(filter(None, posed)), mean)


def with_lower_row_moved(mouth: Reconstruction, motion: Array) -> Reconstruction:
    """Return the mouth after a rigid motion of its lower teeth, gum and scan."""

    def moved(mesh: Mesh, row: Row) -> Mesh:
        return replace(mesh, vertices=apply(motion, mesh.vertices)) if row == "lower" else mesh

    teeth = {fdi: moved(tooth, row_of(fdi)) for fdi, tooth in mouth.mouth.teeth.items()}
    return replace(
        mouth,
        mouth=Mouth(teeth, {row: moved(gum, row) for row, gum in mouth.mouth.gums.items()}),
        coefficients=move_row(Shape(mouth.statistics, mouth.coefficients, TEETH), "lower", motion).coefficients,
        scans=tuple(scan.moved(motion) if scan.row == "lower" else scan for scan in mouth.scans),
    )


def as_mean(mouth: Reconstruction, held: list[int]) -> Shape:
    """Return the mouth's teeth as the mean of a prior, in which those that are `held` hardly vary."""
    prior, teeth, coefficients = mouth.statistics, mouth.mouth.tooth_vertices, mouth.coefficients
    means = np.array([teeth.get(fdi, prior.tooth(fdi, own)) for fdi, own in zip(TEETH, coefficients, strict=True)])
    turns = np.array([rotation(own[ROTATION]) for own in coefficients])
    known = np.isin(TEETH, held).repeat(PER_TOOTH)
    explained = prior.covariance[:, known] @ np.linalg.solve(
        prior.covariance[np.ix_(known, known)], prior.covariance[known]
    )
    covariance = prior.covariance - (1 - GIVE) * explained
    prior = replace(prior, means=means, modes=turns[:, None] @ prior.modes, covariance=(covariance + covariance.T) / 2)
    return Shape(prior, prior.mean(), tuple(fdi for fdi in TEETH if fdi in teeth))
