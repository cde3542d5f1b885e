"""Apply the user's hints and texture size to a mouth that is given rather than fitted."""

from dataclasses import replace

import cv2

from ..errors import InputError
from ..model.hints import Hints
from ..model.mouth import check_topology
from ..result.reconstruction import Reconstruction
from ..surface.gums import with_gums
from ..surface.textures import Maps, Textures
from . import AUTO, TextureSize
from .bake import bake_textures
from .correct import edit


def as_hinted(mouth: Reconstruction, hints: Hints) -> Reconstruction:
    """Return the mouth without its `missing` teeth and with the hints' sliders. Hints that need a fit are refused."""
    if hints.measurement and hints.measurement != mouth.hints.measurement:
        raise InputError("a measurement would resize teeth that are to be held", "leave it out, or fit them with it")
    if absent := hints.present - mouth.mouth.teeth.keys():
        raise InputError(f"FDI tooth {min(absent)} is given as present, but the mouth lacks it", "fit it again first")
    if hints.edits and hints.edits != mouth.hints.edits:
        mouth = edit(mouth, hints.edits)
    if not hints.missing & mouth.mouth.teeth.keys():
        return mouth
    check_topology(mouth.mouth)
    if not (teeth := {fdi: each for fdi, each in mouth.mouth.tooth_vertices.items() if fdi not in hints.missing}):
        raise InputError("every tooth of the mouth is given as missing", "leave some to hold")
    own = replace(mouth.hints, missing=mouth.hints.missing | hints.missing, present=mouth.hints.present - hints.missing)
    return replace(mouth, mouth=with_gums(teeth), seen=mouth.seen - hints.missing, hints=own)


def with_texture_size(result: Reconstruction, size: TextureSize) -> Reconstruction:
    """Return the result with maps of this size. Its own are resized, not baked again, as they may have been painted."""
    if size == AUTO:
        return result
    if size is None:
        return replace(result, textures=None)
    if not result.textures:
        return bake_textures(result, size=size)

    def resized(maps: Maps) -> Maps:
        method = cv2.INTER_AREA if size < len(maps.colour) else cv2.INTER_CUBIC
        return Maps(
            **{kind: cv2.resize(each, (size, size), interpolation=method) for kind, each in maps.pictures.items()}
        )

    return replace(result, textures=Textures(resized(result.textures.teeth), resized(result.textures.gums)))
