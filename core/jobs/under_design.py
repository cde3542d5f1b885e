"""Jobs that work on the person's own mouth. Any design is taken off first, and applied again afterwards."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec

from ..result.reconstruction import Reconstruction
from ..runtime.progress import Progress, silent
from . import TEXTURE_SIZE, bake, correct
from . import restore as restoring
from . import texture as texturing
from .design import design

P = ParamSpec("P")


def redesigned(result: Reconstruction, like: Reconstruction) -> Reconstruction:
    """Return the result with the design of another, if that has one."""
    return replace(design(result, like.designed.design), track=result.track) if like.designed else result


def _under_design(
    job: Callable[Concatenate[Reconstruction, P], Reconstruction],
) -> Callable[Concatenate[Reconstruction, P], Reconstruction]:
    @wraps(job)
    def run(result: Reconstruction, *arguments: P.args, **options: P.kwargs) -> Reconstruction:
        return redesigned(job(result.undesigned, *arguments, **options), result)

    return run


edit = _under_design(correct.edit)
restore = _under_design(restoring.restore)


def bake_textures(
    reconstruction: Reconstruction,
    *,
    views: Collection[str] | None = None,
    size: int = TEXTURE_SIZE,
    deep: bool = False,
    progress: Progress = silent,
) -> Reconstruction:
    """Return the result with new maps. Those of a designed one have 8 bits, as treatments paint on them."""
    deep = deep and not reconstruction.designed
    baked = bake.bake_textures(reconstruction.undesigned, views=views, size=size, deep=deep, progress=progress)
    # The designed meshes stay, as they may have been sculpted since.
    return replace(redesigned(baked, reconstruction), mouth=reconstruction.mouth) if reconstruction.designed else baked


def texture(paths: Iterable[Path | str], mouth: Reconstruction, **options: Any) -> Reconstruction:
    """Return `mouth` with cameras for these photos, and maps from them. The options are those of `texture.texture`."""
    return redesigned(texturing.texture(paths, mouth.undesigned, **options), mouth)
