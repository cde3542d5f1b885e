"""The main job: photos in, that person's teeth, gums and textures out."""

from collections.abc import Iterable
from pathlib import Path

from ..detect import observe
from ..detect.observation import Observation
from ..errors import InputError
from ..fit import fit_mouth
from ..media.files import find_photos
from ..media.photo import Photo, open_photo
from ..model.hints import Hints
from ..model.prior import Prior, load_prior
from ..progress import Progress, part, silent
from ..result import Reconstruction
from ..surface.gums import with_gums
from . import TEXTURE_SIZE
from .bake import bake_textures

GOOD_PHOTO = "Cuspid needs a sharp photo of a wide smile, or of the lips held back, with the front teeth in plain view"
REASONS_SHOWN = 3


def reconstruct(
    paths: Iterable[Path | str],
    *,
    labels: Path | str | None = None,
    hints: Hints | None = None,
    prior: Prior | None = None,
    texture_size: int | None = TEXTURE_SIZE,
    progress: Progress = silent,
) -> Reconstruction:
    """Fit one mouth to photos of it, given as files or folders. A `texture_size` of None bakes no textures.

    `labels` is a folder of the artist's mattes, `<name>.png`; a photo that has none there goes to the detector.
    A photo that cannot be used becomes a rejected view. If none can, this raises InputError.
    """
    hints, prior = hints or Hints(), prior or load_prior()
    observations = _observe_all(find_photos(map(Path, paths)), labels, part(progress, 0, 0.2))
    fit = fit_mouth(observations, prior, hints, part(progress, 0.2, 0.7))
    progress(0.7, "Deforming gums")
    untextured = Reconstruction(
        mouth=with_gums(fit.teeth),
        views=fit.views,
        photos={view.name: seen.photo for view, seen in zip(fit.views, observations, strict=True) if view.camera},
        mattes={view.name: matte for view, matte in zip(fit.views, fit.mattes, strict=True) if view.camera and matte},
        seen=fit.seen,
        bite_inferred=fit.bite_inferred,
        coefficients=fit.coefficients,
        hints=hints,
    )
    if texture_size is None:
        return untextured
    return bake_textures(untextured, size=texture_size, progress=part(progress, 0.75, 1))


def _observe_all(files: dict[str, Path], labels: Path | str | None, progress: Progress) -> list[Observation]:
    mattes = {} if labels is None else _find_mattes(Path(labels), files)
    observations = []
    for i, (name, path) in enumerate(files.items()):
        progress(i / len(files), f"Finding teeth in {path.name}")
        observations.append(_observe_file(name, path, mattes.get(name)))
    if not any(observation.matte for observation in observations):
        raise InputError(_nothing_to_fit(observations))
    return observations


def _observe_file(name: str, path: Path, matte: Path | None) -> Observation:
    photo = Photo(name, path, (0, 0))
    try:
        photo = open_photo(path, name)
        observation = observe(photo, matte)
        if observation.matte:
            photo.pixels()  # A matte is read without its photo, whose damage would otherwise stop the bake.
        return observation
    except InputError as error:
        return Observation(photo, None, str(error).removeprefix(f"{path}: "))


def _find_mattes(folder: Path, names: Iterable[str]) -> dict[str, Path]:
    mattes = {name: path for name in names if (path := folder / f"{name}.png").is_file()}
    if not mattes:
        raise InputError(f"{folder}: no labels here for these photos; name each as its photo, ending in .png")
    return mattes


def _nothing_to_fit(observations: list[Observation]) -> str:
    reasons = [f"{seen.photo.path.name}: {str(seen.reason).rstrip('.')}" for seen in observations[:REASONS_SHOWN]]
    if others := len(observations[REASONS_SHOWN:]):
        reasons.append(f"{others} more cannot be used either")
    return ". ".join([*reasons, GOOD_PHOTO])
