"""Texture a known mouth, such as a scan's, from photos. Its teeth are held while cameras are fitted."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..design.tissue import with_teeth
from ..errors import InputError
from ..fit.outcome import resized_view
from ..geometry.arrays import Array
from ..geometry.transforms import rotation, with_scaled_shift
from ..model.edits import Edits
from ..model.hints import Hints
from ..model.lock import pack_tooth
from ..model.mouth import Mouth, check_topology
from ..model.numbers import TEETH, WISDOM_TEETH, in_order, without_wisdom
from ..model.prior import INDEX, PER_TOOTH, ROTATION, SIZE, Prior
from ..model.uncertainty import Uncertainty
from ..result.reconstruction import Reconstruction
from ..runtime.progress import Progress, part, silent
from ..surface.gums import with_gums
from . import TEXTURE_SIZE
from .bake import bake_textures
from .correct import with_tooth
from .known_mouth import as_hinted
from .reconstruct import reconstruct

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

    Its teeth stay as they are. Only those that a scan's result had to infer are fitted to the photos.
    """
    hints = hints or Hints()
    check_topology(Mouth(mouth.mouth.teeth, {}))
    mouth = as_hinted(mouth, replace(hints, present=frozenset()))
    if asked := (hints.present & WISDOM_TEETH) - mouth.mouth.teeth.keys():
        for fdi in sorted(asked):
            mouth = with_tooth(mouth, fdi, present=True)
        mouth = replace(mouth, mouth=with_teeth(mouth.mouth, {fdi: mouth.mouth.teeth[fdi].vertices for fdi in asked}))
    hints = replace(hints, measurement=None, edits=mouth.hints.edits)
    teeth = mouth.mouth.tooth_vertices
    held = [
        fdi
        for fdi in without_wisdom(teeth)
        if not mouth.scans or fdi in hints.locked or any(fdi in scan.vertex_labels for scan in mouth.scans)
    ]
    if not held:
        raise InputError("every tooth of the mouth is given as missing", "leave some to hold")
    locked = {fdi: pack_tooth(np.zeros(PER_TOOTH), teeth[fdi]) for fdi in held}
    missing = frozenset(TEETH) - teeth.keys()
    wisdom_teeth = WISDOM_TEETH & teeth.keys()
    unwanted = missing | WISDOM_TEETH - wisdom_teeth
    fitted = reconstruct(
        paths,
        labels=labels,
        cameras=cameras,
        hints=replace(hints, missing=unwanted, present=hints.present - unwanted, locked=locked, edits=Edits()),
        prior=_centred(mouth.statistics, teeth, mouth.coefficients, held),
        texture_size=None,
        progress=part(progress, 0, 0.7),
    )

    # A calibration in real units resizes a fit, but these teeth keep their own size.
    shrink = float(np.exp(-fitted.coefficients[INDEX[held[0]], SIZE]))
    free = {
        fdi: shrink * tooth.vertices for fdi, tooth in without_wisdom(fitted.mouth.teeth).items() if fdi not in held
    }
    coefficients = mouth.coefficients.copy()
    coefficients[[INDEX[fdi] for fdi in free]] += fitted.coefficients[[INDEX[fdi] for fdi in free]]
    source = in_order(dict.fromkeys([*held, *wisdom_teeth], mouth) | dict.fromkeys(free, fitted))
    unchanged = not free and len(source) == len(teeth)
    result = replace(
        fitted,
        mouth=mouth.mouth if unchanged else with_gums({fdi: free.get(fdi, teeth[fdi]) for fdi in source}),
        views=[resized_view(view, shrink) for view in fitted.views],
        rig_from_mouth=None if fitted.rig_from_mouth is None else with_scaled_shift(fitted.rig_from_mouth, shrink),
        seen=frozenset(fdi for fdi in source if fdi in mouth.seen | fitted.seen),
        uncertainty_mm={fdi: result.uncertainty_mm[fdi] for fdi, result in source.items()},
        confidence={fdi: result.confidence[fdi] for fdi, result in source.items()},
        uncertainty=Uncertainty({fdi: result.heat_mm(fdi) for fdi, result in source.items()}),
        bite_inferred=mouth.bite_inferred and (not free or fitted.bite_inferred),
        size_from=mouth.size_from,
        coefficients=coefficients,
        hints=replace(hints, missing=missing, present=hints.present - missing),
        prior=mouth.prior,
        restoration=mouth.restoration,
        scans=mouth.scans,
    )
    return bake_textures(result, size=texture_size, progress=part(progress, 0.7, 1)) if texture_size else result


def _centred(prior: Prior, teeth: dict[int, Array], coefficients: Array, held: list[int]) -> Prior:
    """Return a prior whose mean is these teeth, in which those that are `held` hardly vary."""
    means = np.array([teeth.get(fdi, prior.tooth(fdi, own)) for fdi, own in zip(TEETH, coefficients, strict=True)])
    turns = np.array([rotation(own[ROTATION]) for own in coefficients])
    known = np.isin(TEETH, held).repeat(PER_TOOTH)
    explained = prior.covariance[:, known] @ np.linalg.solve(
        prior.covariance[np.ix_(known, known)], prior.covariance[known]
    )
    covariance = prior.covariance - (1 - GIVE) * explained
    return replace(prior, means=means, modes=turns[:, None] @ prior.modes, covariance=(covariance + covariance.T) / 2)
