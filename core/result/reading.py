"""Read a result folder, and write its state: the files that `read_result` needs. The folder may be moved."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ..detect.matte import Matte
from ..errors import InputError
from ..geometry.arrays import Array
from ..geometry.mesh import Mesh
from ..media.photo import open_photo
from ..model import lips
from ..model.footage import Track
from ..model.mouth import Mouth, View, check_topology
from ..model.numbers import ALL_TEETH, ROWS, Row
from ..model.prior import read_prior, save_prior
from ..model.template import VERTEX_COUNT
from ..storage.archives import MAKE_AGAIN, finite, read_arrays, require, undamaged, write_arrays
from ..storage.folder import read_whole
from ..storage.manifest import OF_RESULT, read_manifest
from ..surface.textures import load_textures, optional_texture_paths, save_textures, texture_paths
from .reconstruction import Designed, Reconstruction
from .record import FORMAT, reconstruction_of, record_of
from .scan_records import read_scans, write_scans
from .schema import DesignEntry, Record

RECORD = "result.json"
MESHES = "state/meshes.npz"
MATTES = "state/mattes.npz"
HEAT = "state/uncertainty.npz"
CANDIDATES = "state/alternatives.npz"
PRIOR = "state/prior.npz"
SCANS = "state/scans.npz"
WHOLE_SCANS = "state/whole-scans.npz"
PHOTOGRAPHED = "state/photographed.npz"
BRACES = "state/braces.npz"
UNDESIGNED = "state/undesigned"
"""This is the state of a result as it was before its design, without the pictures, track and scans."""
STATE_FILES = (MESHES, BRACES, PHOTOGRAPHED, MATTES, HEAT, CANDIDATES, PRIOR, SCANS, WHOLE_SCANS, lips.STATE)
UNSTORED = ("kinds", "colours")
"""Only the search for a fit uses these parts of a matte, and a new fit detects them again."""
TEXTURES = "textures"

HEAT_TYPE = np.float16
JPEG_END = b"\xff\xd9"


def write_state(result: Reconstruction, folder: Path) -> None:
    """Write the record, quad meshes and mattes, which with the backgrounds are what `read_result` needs."""
    write_without_meshes(result, folder)
    write_meshes(result.mouth, folder)
    if result.braces:
        write_arrays(folder / BRACES, _fields(result.braces))
    if result.designed:
        before = replace(result.designed.before, views=[], photos={}, mattes={}, track=None, scans=())
        (folder / UNDESIGNED).mkdir()
        write_state(before, folder / UNDESIGNED)
        if before.textures:
            save_textures(before.textures, folder / UNDESIGNED / TEXTURES)


def write_without_meshes(result: Reconstruction, folder: Path) -> None:
    """Write the state without the meshes, which in a .blend are the scene's own."""
    (folder / RECORD).write_text(json.dumps(record_of(result), indent=1, allow_nan=False))
    mattes = {i: result.mattes[view.name] for i, view in enumerate(result.views) if view.name in result.mattes}
    write_arrays(folder / MATTES, _fields(mattes))
    heat = {str(fdi): errors.astype(HEAT_TYPE) for fdi, errors in result.uncertainty.vertex_mm.items()}
    write_arrays(folder / HEAT, heat, compressed=False)
    if result.restoration and (sets := result.restoration.alternatives):
        stacks = {str(fdi): np.array([teeth[fdi] for teeth in sets]) for fdi in sets[0]}
        write_arrays(folder / CANDIDATES, stacks, compressed=False)
    if mouth := result.photographed:
        write_arrays(folder / PHOTOGRAPHED, _fields(mouth.teeth) | _fields(mouth.gums))
    if result.prior:
        save_prior(result.prior, folder / PRIOR)
    if result.scans:
        write_scans(result.scans, folder / SCANS, folder / WHOLE_SCANS)
    if result.track and result.track.lips:
        write_arrays(folder / lips.STATE, lips.pack_lips(result.track.lips), compressed=False)


def write_meshes(mouth: Mouth, folder: Path) -> None:
    write_arrays(folder / MESHES, _fields(mouth.teeth) | _fields(mouth.gums), compressed=False)


def read_result(folder: Path | str, *, textures: bool = True) -> Reconstruction:
    """Open a result folder, or raise InputError. `textures=False` saves decoding them."""
    return read_whole(Path(folder), lambda: _read(Path(folder), textures))


def read_source(folder: Path | str, *, textures: bool = True) -> Reconstruction:
    """As `read_result`, but also check the photos and the topology, which a job needs to make another result."""
    result = read_result(folder, textures=textures)
    for photo in result.photos.values():
        if not photo.path.exists():
            raise InputError("is missing", MAKE_AGAIN, photo.path)
        if open_photo(photo.path).size != photo.size:
            raise InputError("is not the size of the photo that was fitted", MAKE_AGAIN, photo.path)
    try:
        check_topology(result.mouth)
    except InputError as error:
        raise error.in_file(Path(folder, MESHES)) from None
    return result


def read_without_meshes(folder: Path, mouth: Mouth) -> Reconstruction:
    """Read what `write_without_meshes` wrote, and give it these meshes."""
    with undamaged(folder / RECORD):
        record = json.loads((folder / RECORD).read_bytes(), parse_constant=int)  # Refuses NaN and Infinity.
        is_newer = record["format"] > FORMAT
    if is_newer:
        raise InputError(f"made by a newer Cuspid (format {record['format']})", "update Cuspid to open it", folder)
    with undamaged(folder / RECORD):
        result = reconstruction_of(checked := Record.model_validate(record), mouth, folder)
    restoration = result.restoration
    return replace(
        result,
        track=result.track and _with_lips(result.track, folder / lips.STATE),
        mattes=_read_mattes(folder / MATTES, result.views),
        uncertainty=replace(result.uncertainty, vertex_mm=_read_by_tooth(folder / HEAT, -1)),
        photographed=_read_mouth(folder / PHOTOGRAPHED) if (folder / PHOTOGRAPHED).exists() else None,
        prior=read_prior(folder / PRIOR, MAKE_AGAIN) if (folder / PRIOR).exists() else None,
        restoration=restoration and replace(restoration, alternatives=_read_alternatives(folder / CANDIDATES)),
        scans=read_scans(checked.scans, folder / SCANS, folder / WHOLE_SCANS) if checked.scans else (),
    )


def _read(folder: Path, textures: bool) -> Reconstruction:
    if not os.path.isfile(folder / RECORD):
        no_folder = "not a folder" if os.path.exists(folder) else "no such folder"
        cause = f"holds no {RECORD}" if os.path.isdir(folder) else no_folder
        raise InputError(cause, "choose a result folder that Cuspid wrote", folder)
    result = read_without_meshes(folder, Mouth({}, {}))
    for name in read_manifest(folder / OF_RESULT):
        if name.startswith("state/") and name != HEAT and not (folder / name).exists():
            raise InputError("is missing", MAKE_AGAIN, folder / name)
    mouth = _read_mouth(folder / MESHES)
    if mouth.teeth.keys() != result.uncertainty_mm.keys():
        raise InputError(f"has other teeth than {RECORD}", "restore both from one copy of the result", folder / MESHES)
    maps = texture_paths(folder / TEXTURES) if (folder / TEXTURES).is_dir() else []
    optional = [*optional_texture_paths(folder / TEXTURES), *(photo.path for photo in result.photos.values())]
    for path in [*maps, *filter(Path.exists, optional)]:
        _check_jpeg(path)
    result = replace(result, mouth=mouth, textures=load_textures(folder / TEXTURES) if maps and textures else None)
    return replace(result, designed=_read_designed(folder, textures))


def _read_designed(folder: Path, textures: bool) -> Designed | None:
    with undamaged(folder / RECORD):
        if not (stored := json.loads((folder / RECORD).read_bytes()).get("design")):
            return None
        entry = DesignEntry.model_validate(stored)
    before, braces = _read(folder / UNDESIGNED, textures), _read_braces(folder / BRACES)
    return Designed(entry.treatments, before, entry.fresh, entry.shades, entry.remarks, braces)


def _read_braces(path: Path) -> dict[Row, Mesh]:
    if not path.exists():
        return {}
    with read_arrays(path) as stored:
        return {row: _mesh(stored, row) for row in ROWS if f"{row}.vertices" in stored}


def _fields(parts: Mapping[Any, Mesh | Matte]) -> dict[str, Array]:
    return {
        f"{key}.{name}": array
        for key, part in parts.items()
        for name, array in vars(part).items()
        if name not in UNSTORED
    }


def _read_mouth(path: Path) -> Mouth:
    with read_arrays(path) as stored:
        teeth = {fdi: _mesh(stored, fdi) for fdi in ALL_TEETH if f"{fdi}.vertices" in stored}
        gums = {row: _mesh(stored, row) for row in ROWS if f"{row}.vertices" in stored}
        require(len(stored) == 3 * (len(teeth) + len(gums)), "every array is of a tooth or a gum")
        return Mouth(teeth, gums)


def _mesh(stored: Mapping[str, Array], key: int | str) -> Mesh:
    vertices, quads = finite(stored[f"{key}.vertices"], -1, 3), stored[f"{key}.quads"].reshape(-1, 4)
    require(quads.dtype.kind in "iu" and 0 <= quads.min() < quads.max() < len(vertices), "quads name vertices")
    return Mesh(vertices, quads, finite(stored[f"{key}.uv"], len(quads), 4, 2))


def _read_mattes(path: Path, views: list[View]) -> dict[str, Matte]:
    with read_arrays(path) as stored:
        mattes = {
            view.name: Matte(stored[f"{i}.labels"], finite(stored[f"{i}.photo_from_matte"], 3, 3))
            for i, view in enumerate(views)
            if f"{i}.labels" in stored
        }
        require(len(stored) == 2 * len(mattes), "every array is of a view")
        for matte in mattes.values():
            require(matte.labels.dtype == np.uint8 and matte.labels.ndim == 2, "labels are an 8-bit picture")
            require(matte.labels.size and np.linalg.det(matte.photo_from_matte), "a matte covers some of its photo")
        return mattes


def _with_lips(track: Track, path: Path) -> Track:
    if not path.exists():
        return track
    with read_arrays(path) as stored:
        return track.under(lips.unpack_lips(stored, track.size))


def _read_by_tooth(path: Path, *shape: int) -> dict[int, Array]:
    """Return arrays by FDI number, or none if the result has no such file."""
    if not path.exists():
        return {}
    with read_arrays(path) as stored:
        require(set(map(int, stored)) <= set(ALL_TEETH), "teeth have FDI numbers")
        return {int(fdi): finite(values, *shape) for fdi, values in stored.items()}


def _read_alternatives(path: Path) -> list[dict[int, Array]]:
    stacks = _read_by_tooth(path, -1, VERTEX_COUNT, 3)
    return [dict(zip(stacks, teeth, strict=True)) for teeth in zip(*stacks.values(), strict=False)]


def _check_jpeg(path: Path) -> None:
    """Refuse a JPEG that is cut short, which Blender would load in silence. A whole one is not decoded."""
    with undamaged(path), Image.open(path) as image, path.open("rb") as file:
        if file.seek(-len(JPEG_END), os.SEEK_END) and file.read() != JPEG_END:
            image.load()
