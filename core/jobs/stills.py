"""Fit a mouth to a clip's best frames."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PIL import Image

from ..fit import fit_mouth
from ..model.hints import Hints
from ..model.prior import Prior, load_prior
from ..result.reconstruction import Reconstruction
from ..result.writing import FASTEST_PNG
from ..runtime.progress import Progress, part
from ..surface.gums import with_gums
from ..track.plate import Plate
from ..track.search import Detection
from .bake import bake_textures
from .reconstruct import reconstruction_from_fit


def mouth_from_stills(
    stills: Sequence[Detection],
    plate: Plate,
    hints: Hints,
    prior: Prior | None,
    texture_size: int | None,
    work: Path,
    progress: Progress,
) -> Reconstruction:
    """Return the mouth that these frames show. Each is saved in `work` as an sRGB photo."""
    observations = []
    for still, (_, pixels) in zip(stills, plate.frames([still.frame for still in stills]), strict=True):
        seen = still.view.evidence.observation
        photo = replace(seen.photo, path=work / f"{seen.photo.name}.png", focal_px=stills[0].view.pose.focal_px)
        Image.fromarray(pixels).save(photo.path, compress_level=FASTEST_PNG)
        observations.append(replace(seen, photo=photo))
    hints, names = replace(hints, views={}, colour_space=""), frozenset(seen.photo.name for seen in observations)
    fit = fit_mouth(
        observations,
        prior or load_prior(),
        replace(hints, mirrored=frozenset(), unmirrored=names),
        part(progress, 0, 0.6),
    )
    sources = (str(plate.footage.file(still.frame)) for still in stills)
    fit = replace(fit, views=[replace(view, source=source) for view, source in zip(fit.views, sources, strict=True)])
    mouth = replace(reconstruction_from_fit(with_gums(fit.teeth), fit, observations, hints), prior=prior)
    return bake_textures(mouth, size=texture_size, progress=part(progress, 0.6, 1)) if texture_size else mouth
