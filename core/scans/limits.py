"""Refusing a mesh file that is too large, or no mesh, before it is loaded."""

import re
from codecs import BOM_UTF8
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError
from . import SUFFIXES

MAX_FACES = 4_000_000
MAX_BYTES = 2**30
HEADER_BYTES = 2**16
CHUNK_BYTES = 2**22
STL_HEADER_BYTES, STL_FACE_BYTES = 84, 50

NO_FACES = "has no faces, so it is damaged or a point cloud", "export it as a mesh"


def check_mesh_file(path: Path, max_faces: int = MAX_FACES) -> None:
    """Raise InputError from the header. A text STL or an OBJ has none, so its faces are counted up to the limit."""
    try:
        if not path.is_file():
            raise InputError("no such file", "choose an STL, PLY or OBJ", path)
        if path.suffix.lower() not in SUFFIXES:
            raise InputError("not an STL, PLY or OBJ", "export the scan as one of those", path)
        if not (size := path.stat().st_size):
            raise InputError("empty, so damaged or cut short", "export it again", path)
        if size > MAX_BYTES:
            raise InputError("over 1 GB", f"decimate it to {max_faces:,} faces or fewer, and save it as binary", path)
        with path.open("rb") as file:
            faces = _faces(path, file, size, max_faces)
    except OSError as error:
        raise InputError(f"{error.strerror}", "check the file", path) from None
    if not faces:
        raise InputError(*NO_FACES, path)
    if faces > max_faces:
        raise InputError(f"has over {max_faces:,} faces", "decimate it to that many or fewer", path)


def _faces(path: Path, file: BinaryIO, size: int, most: int) -> int:
    header = file.read(HEADER_BYTES)
    kind = path.suffix.lower()
    if kind == ".obj":
        return _count(file, most, b"f ", b"f\t")
    if kind == ".ply":
        counts = dict(re.findall(rb"(?m)^\s*element\s+(\w+)\s+(\d{1,20})", header.partition(b"end_header")[0]))
        if b"vertex" not in counts:
            raise InputError("not a PLY, or damaged or cut short", "export it again", path)
        faces = int(counts.get(b"face", 0))
        return faces and max(faces, int(counts[b"vertex"]) // 3)
    faces = int.from_bytes(header[STL_HEADER_BYTES - 4 : STL_HEADER_BYTES], "little")
    if size == STL_HEADER_BYTES + faces * STL_FACE_BYTES:
        return faces
    if b"\0" in header or not header.removeprefix(BOM_UTF8).lstrip().lower().startswith(b"solid"):
        raise InputError("not an STL, or damaged or cut short", "export it again", path)
    return _count(file, most, b"ENDFACET" if b"ENDFACET" in header else b"endfacet")


def _count(file: BinaryIO, most: int, *words: bytes) -> int:
    """Count words roughly. One that two chunks share is missed and one in a comment counts, which suits a limit."""
    file.seek(0)
    count = 0
    while count <= most and (chunk := file.read(CHUNK_BYTES)):
        count += sum(chunk.count(word) for word in words if word[-1:] in chunk)
    return count
