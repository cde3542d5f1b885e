"""Pass a mouth on to a pipeline: deep maps, a mesh that matches them, and levels of detail."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from ..delivery import BRACES, LEVELS, MAP_FORMATS, MAP_SIZE, MAP_SIZES, MESH, RECORD, TILES, Delivery
from ..delivery.folder import write_delivery
from ..delivery.gltf import write_glb
from ..delivery.map_files import tinted
from ..delivery.parts import parts_of, parts_of_braces, parts_of_soft
from ..errors import InputError
from ..result import reading
from ..result.reconstruction import Reconstruction
from ..result.soft import soft_parts, soft_textures
from ..runtime.progress import Progress, part, silent
from ..storage.writer import check_replaceable, replacing
from ..surface.textures import Maps, Textures
from .under_design import bake_textures

Gain = tuple[float, float, float]


def export(
    result: Reconstruction,
    folder: Path | str,
    *,
    maps: str = MAP_FORMATS[0],
    size: int = MAP_SIZE,
    udim: bool = False,
    levels: bool = False,
    stored: bool = False,
    views: Collection[str] | None = None,
    tints: Mapping[str, Gain] | None = None,
    soft_maps: Mapping[str, Maps] | None = None,
    progress: Progress = silent,
) -> list[str]:
    """Write a delivery into `folder`, in place of any earlier one, and return what to tell the user.

    `maps` is "png" or "exr". They are baked again from the `views` named, or else from all. If the photos are gone, or
    with `stored`, they come from the result's own maps. `tints` multiply the linear colour of an atlas.
    The tongue's and the lining's maps are made afresh, but for those in `soft_maps`.
    """
    folder, tints, wanted = Path(folder), tints or {}, Delivery(maps, size, udim, levels)
    choices: list[tuple[object, Collection[object]]] = [(maps, MAP_FORMATS), (size, MAP_SIZES)]
    for given, known in [*choices, *((atlas, TILES) for atlas in tints)]:
        if given not in known:
            raise InputError(f"cannot export with {given!r}", f"choose among {', '.join(map(str, known))}")
    if absent := tints.keys() & result.without:
        raise InputError(f"the {min(absent)} is left out, so it cannot be tinted", "give no tint for it")
    if (folder / reading.RECORD).exists():
        raise InputError("holds a result, which a delivery would replace", "choose another output folder", folder)
    check_replaceable(folder, (RECORD, MESH))
    textures, source, notes = _textures(result, size, stored, views, part(progress, 0, 0.4))
    soft = {name: mesh for name, mesh in soft_parts(result).items() if name in TILES}
    parts, own = parts_of(result.mouth) + parts_of_soft(soft), vars(textures) | dict(soft_maps or {})
    if lacking := {name: mesh for name, mesh in soft.items() if name not in own}:
        own |= soft_textures(replace(result, textures=textures), lacking, wanted.size_of(next(iter(lacking))))
    atlases = {atlas: own[atlas].pictures for atlas in dict.fromkeys(each.atlas for each in parts)}
    for atlas in tints.keys() & atlases.keys():
        atlases[atlas]["colour"] = tinted(atlases[atlas]["colour"], tints[atlas])
    with replacing(folder) as staging:
        write_delivery(staging, parts, atlases, wanted, source, part(progress, 0.4, 1))
        if braces := parts_of_braces(result.braces):
            write_glb(staging / BRACES, {each.name: (each.atlas, each.surface) for each in braces}, {})
    extras = (" as UDIMs" if udim else "") + (f", and {len(LEVELS)} levels of detail" if levels else "")
    return [*notes, f"{folder}: {maps.upper()} maps of {size} px{extras}"]


def has_photos(result: Reconstruction) -> bool:
    return bool(result.photos) and all(photo.path.is_file() for photo in result.photos.values())


def _textures(
    result: Reconstruction, size: int, stored: bool, views: Collection[str] | None, progress: Progress
) -> tuple[Textures, str, list[str]]:
    """Return the best maps that can be had, a word for where they are from, and what to tell the user of that."""
    if stored and not result.textures:
        raise InputError("the result has no stored maps", "let them be baked")
    if has_photos(result) and not stored:
        baked, source, notes = result, "photos", ["A design's maps have the detail of 8 bits"] * bool(result.designed)
    elif views is not None:
        raise InputError("views were named, but no map is baked from photos", "leave them out")
    elif result.textures:
        cause = "The maps are" if stored else "The result has no photos to bake from, so the maps are"
        detail = f"the stored ones, with the detail of 8 bits at {len(result.textures.teeth.colour)} px"
        return result.textures, "stored", [f"{cause} {detail}"]
    else:
        baked, source = replace(result, views=[], photos={}, mattes={}), "stock"
        notes = ["The result has neither photos nor maps, so the colours are Cuspid's own"]
    textures = bake_textures(baked, views=views, size=size, deep=True, progress=progress).textures
    assert textures
    return textures, source, notes
