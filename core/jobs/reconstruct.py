"""The main job: reconstruct a person's teeth, gums and textures from photos."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..detect.corrections import observe_with_hints
from ..detect.observation import Observation
from ..errors import InputError
from ..fit import Fit, fit_mouth
from ..geometry.cameras import Camera
from ..media.colmap import Mount, read_calibration
from ..media.files import find_labels, find_photos
from ..media.photo import Photo, open_photo
from ..model.hints import Hints
from ..model.mouth import Mouth
from ..model.prior import Prior, load_prior
from ..result.reconstruction import Reconstruction
from ..runtime.progress import Progress, part, silent
from ..runtime.threads import in_pairs
from ..surface.gums import with_gums
from . import TEXTURE_SIZE
from .bake import bake_textures
from .hints import for_photos


def reconstruct(
    paths: Iterable[Path | str],
    *,
    labels: Path | str | None = None,
    cameras: Path | str | None = None,
    hints: Hints | None = None,
    prior: Prior | None = None,
    texture_size: int | None = TEXTURE_SIZE,
    progress: Progress = silent,
) -> Reconstruction:
    """Fit one mouth to photos of it, given as files or folders. A `texture_size` of None bakes no textures.

    `labels` is a folder of the artist's mattes, `<name>.png`; a photo that has none there goes to the detector.
    `cameras` is a COLMAP calibration of the photos, which the fit then holds fixed.
    A photo that cannot be used becomes a rejected view. If none can, this raises InputError.
    """
    files = find_photos(map(Path, paths))
    hints = for_photos(hints or Hints(), files)
    observations = observe_all(files, labels, hints, part(progress, 0, 0.2))
    untextured = fit_observed(observations, cameras, hints, prior, part(progress, 0.2, 0.7))
    if texture_size is None:
        return untextured
    return bake_textures(untextured, size=texture_size, progress=part(progress, 0.7, 1))


def fit_observed(
    observations: list[Observation], cameras: Path | str | None, hints: Hints, prior: Prior | None, progress: Progress
) -> Reconstruction:
    """Return teeth and gums without textures. A `prior` of None is Cuspid's own."""
    usable = [seen.photo for seen in observations if seen.matte or hints.view(seen.photo.name).pins]
    mounts = _mounts(usable, cameras, hints)
    fit = fit_mouth(observations, prior or load_prior(), hints, part(progress, 0, 0.9), mounts)
    progress(0.9, "Deforming gums")
    return replace(reconstruction_from_fit(with_gums(fit.teeth), fit, observations, hints), prior=prior)


def reconstruction_from_fit(mouth: Mouth, fit: Fit, observations: list[Observation], hints: Hints) -> Reconstruction:
    return Reconstruction(
        mouth=mouth,
        views=fit.views,
        photos={view.name: seen.photo for view, seen in zip(fit.views, observations, strict=True) if view.camera},
        mattes={view.name: matte for view, matte in zip(fit.views, fit.mattes, strict=True) if view.camera and matte},
        seen=fit.seen,
        uncertainty_mm=fit.uncertainty_mm,
        confidence=fit.confidence,
        bite_inferred=fit.bite_inferred,
        size_from=fit.size_from,
        rig_from_mouth=fit.rig_from_mouth,
        coefficients=fit.coefficients,
        hints=hints,
        uncertainty=fit.uncertainty,
    )


def _mounts(photos: list[Photo], calibration: Path | str | None, hints: Hints) -> dict[str, Mount]:
    known = {photo.name: camera for photo in photos if (camera := hints.view(photo.name).camera)}
    if calibration and known:
        raise InputError(f"{min(known)} also has a camera of its own, in another space", "use one kind", calibration)
    if calibration and photos:
        return read_calibration(calibration, photos)
    return {
        name: Mount(
            Camera(np.array(camera.K), np.array(camera.distortion)), np.array(camera.camera_from_world), (Path(), 0)
        )
        for name, camera in known.items()
    }


def observe_all(
    files: dict[str, Path], labels: Path | str | None, hints: Hints, progress: Progress
) -> list[Observation]:
    mattes = {} if labels is None else find_labels(Path(labels), files)
    found, observations = in_pairs(lambda name: _observe_file(name, files[name], mattes.get(name), hints), files), []
    for i, path in enumerate(files.values()):
        progress(i / len(files), f"Finding teeth in {path.name}")
        observations.append(next(found))
    return observations


def _observe_file(name: str, path: Path, matte: Path | None, hints: Hints) -> Observation:
    photo = Photo(name, path, (0, 0))
    try:
        photo = open_photo(path, name, hints.space_of(name))
        return observe_with_hints(photo, matte, hints)
    except InputError as error:
        return Observation(photo, None, error.reason if error.path == path else str(error))
