"""Bake textures onto meshes that may have been edited since the fit."""

from collections.abc import Collection
from dataclasses import replace

from ..design.tissue import with_shades
from ..errors import InputError
from ..result.reconstruction import Reconstruction
from ..runtime.progress import Progress, silent
from ..surface.bake import bake
from . import TEXTURE_SIZE


def bake_textures(
    reconstruction: Reconstruction,
    *,
    views: Collection[str] | None = None,
    size: int = TEXTURE_SIZE,
    deep: bool = False,
    progress: Progress = silent,
) -> Reconstruction:
    """Return the result with textures baked again, from the views named or else from all fitted ones.

    `deep` maps have 16 bits.
    """
    fitted = [view.name for view in reconstruction.fitted_views]
    if views is not None and not (views and set(views) <= set(fitted)):
        wrong = ", ".join(sorted(set(views) - set(fitted))) or "no view"
        raise InputError(f"cannot bake from {wrong}", f"choose among the fitted views: {', '.join(fitted)}")
    chosen = [view for view in reconstruction.fitted_views if views is None or view.name in views]
    photos = [reconstruction.photos[view.name] for view in chosen]
    mattes = list(map(reconstruction.evidence.get, (view.name for view in chosen)))
    textures = bake(reconstruction.mouth, chosen, photos, mattes, size, progress, deep)
    if reconstruction.restoration:
        textures = with_shades(textures, reconstruction.mouth, reconstruction.restoration.shades)
    return replace(reconstruction, textures=textures)
