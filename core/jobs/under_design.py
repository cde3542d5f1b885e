"""Jobs that work on the person's own mouth. Any design is taken off first, and applied again afterwards."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec

from ..result.reconstruction import Reconstruction
from . import bake, correct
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


@wraps(bake.bake_textures)
def bake_textures(reconstruction: Reconstruction, **options: Any) -> Reconstruction:
    if not reconstruction.designed:
        return bake.bake_textures(reconstruction, **options)
    # Treatments paint maps of 8 bits. The meshes stay, as they may have been sculpted since.
    baked = redesigned(bake.bake_textures(reconstruction.undesigned, **options | {"deep": False}), reconstruction)
    return replace(baked, mouth=reconstruction.mouth)


@wraps(texturing.texture)
def texture(paths: Iterable[Path | str], mouth: Reconstruction, **options: Any) -> Reconstruction:
    return redesigned(texturing.texture(paths, mouth.undesigned, **options), mouth)
