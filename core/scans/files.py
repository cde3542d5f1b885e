"""Reading a scan's file, and the labels that may lie beside it."""

import json
import re
from codecs import BOM_UTF8
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
import trimesh

from ..errors import InputError
from ..geometry.arrays import Array
from ..geometry.transforms import rigid
from ..media.files import files_by_folded_name, fold_name
from ..solve.arch import FDI_AT
from .limits import MAX_FACES, NO_FACES, check_mesh_file
from .surface import Surface, weld

MIN_FACES = 1000
UNITS_MM = np.array([1.0, 10.0, 1000.0])
RADIUS_MM = 22.0
"""Half of a usual row lies this near to its middle. No row is off by a factor of three, so this gives the unit."""


@dataclass(frozen=True, eq=False)
class ScanFile:
    """An opened scan. `index` gives the vertex of `surface` for each vertex of the file.

    `unwelded` is the file's own mesh, in the surface's frame.
    """

    path: Path
    surface: Surface
    index: Array
    file_from_surface: Array
    unwelded: Surface


def read_mesh(path: Path, max_faces: int = MAX_FACES) -> tuple[Array, Array]:
    """Return the file's vertices in their own order, which for an STL is three to a facet, and its triangles."""
    check_mesh_file(path, max_faces)
    kind = path.suffix.lower()
    content = path.read_bytes().removeprefix(BOM_UTF8)
    if kind == ".ply":
        # A comment may hold a patient's name, in any encoding.
        header, end, body = content.partition(b"end_header")
        content = header.decode("ascii", "ignore").encode() + end + body
    as_stored = {"process": False, "maintain_order": True, "skip_materials": True, "fix_texture": False}
    try:
        if kind == ".obj":
            content = _plain_obj(content)
        mesh = trimesh.load_mesh(BytesIO(content), kind[1:], **as_stored)
        vertices, triangles = np.asarray(mesh.vertices, float), np.asarray(mesh.faces).reshape(-1, 3)
        if len(triangles) and not 0 <= triangles.min() <= triangles.max() < len(vertices):
            raise ValueError("a face lacks a vertex")
        if vertices.shape[1:] != (3,) and len(triangles):
            raise ValueError("a vertex lacks a coordinate")
    except Exception as error:  # trimesh's parsers raise errors of every kind.
        raise InputError("damaged or cut short", "export it again", path) from error
    if not len(triangles):
        raise InputError(*NO_FACES, path)
    return vertices, triangles


def _plain_obj(content: bytes) -> bytes:
    """Return only an OBJ's vertices and faces, as trimesh would repeat vertices for each material and UV."""
    content = re.sub(rb"#[^\r\n]*", b"", content).replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b"\\\n", b" ")
    lines = re.findall(rb"(?m)^ *([vf] .*)", re.sub(rb"/\S*", b"", content).replace(b"\t", b" "))
    vertex_count = 0
    for i, line in enumerate(lines):
        if line.startswith(b"v"):
            vertex_count += 1
        elif b"-" in line:
            # A negative index counts back from the vertices so far, and trimesh would count from the last of all.
            indices = map(int, line.split()[1:])
            lines[i] = b"f " + b" ".join(b"%d" % (at if at > 0 else vertex_count + 1 + at) for at in indices)
    return b"\n".join(lines)


def open_scan(path: Path) -> ScanFile:
    vertices, triangles = read_mesh(path)
    sound = np.isfinite(vertices).all(axis=1)
    triangles = triangles[sound[triangles].all(axis=1)]
    if len(triangles) < MIN_FACES:
        raise InputError(f"has only {len(triangles)} faces, too few to show teeth", "use the full scan", path)
    points = vertices[triangles[:: len(triangles) // MIN_FACES, 0]]
    middle = np.median(points, axis=0)
    radius = np.median(np.linalg.norm(points - middle, axis=1))
    factors = UNITS_MM * radius / RADIUS_MM
    if not (fitting := UNITS_MM[(factors > 1 / 3) & (factors < 3)]).size:
        raise InputError(f"about {3 * radius:.3g} units across, as no row of teeth is", "save it in mm, cm or m", path)
    unwelded = Surface(np.where(sound[:, None], vertices - middle, 0) * fitting[0], triangles)
    surface, index = weld(unwelded.vertices, triangles)
    if surface.face_areas.sum() < RADIUS_MM:
        raise InputError("its faces have no area", "export it again", path)
    return ScanFile(path, surface, index, rigid(np.zeros(3), middle) @ np.diag([*[1 / fitting[0]] * 3, 1]), unwelded)


def labels_beside(scan: ScanFile) -> Array | None:
    """Return an FDI number for each of the surface's vertices, from a Teeth3DS file of the same stem, if any."""
    usual = scan.path.with_suffix(".json")
    if not (path := usual if usual.is_file() else files_by_folded_name(usual.parent).get(fold_name(usual.name))):
        return None
    try:
        given = np.array(json.loads(path.read_bytes())["labels"], float)
    except json.JSONDecodeError as error:
        raise InputError(
            f"is not JSON at line {error.lineno}, column {error.colno}", "correct or remove it", path
        ) from error
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(
            'has no "labels" list of FDI numbers', "save it as Teeth3DS does, or remove it", path
        ) from error
    if given.shape != scan.index.shape:
        raise InputError(f"has {given.size} labels for {len(scan.index)} vertices", "label this very mesh", path)
    teeth = np.unique(given[given != 0])
    if len(strange := np.setdiff1d(teeth, FDI_AT)):
        cause = f"its label {strange[0]:g} is not an adult tooth's FDI number, or 0 for gum"
        raise InputError(cause, "correct or remove it", path)
    if len(np.unique(teeth < 30)) != 1:
        raise InputError("its labels are not one row's FDI numbers, with 0 for gum", "correct or remove it", path)
    labels = np.zeros(len(scan.surface.vertices), np.uint8)
    labels[scan.index] = given
    return labels
