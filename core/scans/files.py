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
from .limits import DAMAGED, MOST_FACES, NO_FACES, check_mesh_file
from .surface import Surface, welded

FEWEST_FACES = 1000
UNITS_MM = np.array([1.0, 10.0, 1000.0])
RADIUS_MM = 22.0
"""Half of a usual row lies this near to its middle. No row is off by a factor of three, so that tells the unit."""
NUMBERS = (0, *(10 * quadrant + place for quadrant in range(1, 5) for place in range(1, 9)))


@dataclass(frozen=True, eq=False)
class ScanFile:
    """`index` is the surface's vertex for each of the file's own."""

    path: Path
    surface: Surface
    index: Array
    file_from_surface: Array


def read_mesh(path: Path, most_faces: int = MOST_FACES) -> tuple[Array, Array]:
    """The file's own vertices in their own order, which for an STL is three to a facet, and its triangles."""
    check_mesh_file(path, most_faces)
    kind, content = path.suffix.lower(), path.read_bytes().removeprefix(BOM_UTF8)
    if kind == ".obj":
        # trimesh would repeat vertices for each material and UV.
        lines = re.findall(rb"(?m)^[ \t]*([vf][ \t][^#\r\n]*)", content)
        content = re.sub(rb"/\S*", b"", b"\n".join(lines)).replace(b"\t", b" ")
    elif kind == ".ply":
        # A comment may hold a patient's name, in any encoding.
        header, end, body = content.partition(b"end_header")
        content = header.decode("ascii", "ignore").encode() + end + body
    as_stored = {"process": False, "maintain_order": True, "skip_materials": True, "fix_texture": False}
    try:
        mesh = trimesh.load_mesh(BytesIO(content), kind[1:], **as_stored)
        vertices, triangles = np.asarray(mesh.vertices, float), np.asarray(mesh.faces).reshape(-1, 3)
        if len(triangles) and not 0 <= triangles.min() <= triangles.max() < len(vertices):
            raise ValueError("a face lacks a vertex")
    except Exception as error:  # trimesh's parsers raise errors of every kind.
        raise InputError(DAMAGED, path=path) from error
    if not len(triangles):
        raise InputError(NO_FACES, path=path)
    return vertices, triangles


def open_scan(path: Path) -> ScanFile:
    vertices, triangles = read_mesh(path)
    sound = np.isfinite(vertices).all(axis=1)
    triangles = triangles[sound[triangles].all(axis=1)]
    if len(triangles) < FEWEST_FACES:
        raise InputError(f"has only {len(triangles)} faces, too few to show teeth", "use the full scan", path)
    points = vertices[triangles[:: len(triangles) // FEWEST_FACES, 0]]
    middle = np.median(points, axis=0)
    radius = np.median(np.linalg.norm(points - middle, axis=1))
    factors = UNITS_MM * radius / RADIUS_MM
    if not (fitting := UNITS_MM[(factors > 1 / 3) & (factors < 3)]).size:
        raise InputError(f"about {3 * radius:.3g} units across, as no row of teeth is", "save it in mm, cm or m", path)
    surface, index = welded(np.where(sound[:, None], vertices - middle, 0) * fitting[0], triangles)
    if surface.face_areas.sum() < RADIUS_MM:
        raise InputError("its faces have no area", "export it again", path)
    return ScanFile(path, surface, index, rigid(np.zeros(3), middle) @ np.diag([*[1 / fitting[0]] * 3, 1]))


def labels_beside(scan: ScanFile) -> Array | None:
    """From a Teeth3DS file of the same stem: an FDI number for each of the surface's vertices."""
    if not (path := scan.path.with_suffix(".json")).is_file():
        return None
    try:
        given = np.array(json.loads(path.read_bytes())["labels"], float)
    except (ValueError, LookupError, TypeError) as error:
        raise InputError('holds no list of "labels"', "save it as Teeth3DS does, or remove it", path) from error
    if given.shape != scan.index.shape:
        raise InputError(f"has {given.size} labels for {len(scan.index)} vertices", "label this very mesh", path)
    if not np.isin(given, NUMBERS).all() or len(np.unique(given[given > 0] < 30)) != 1:
        raise InputError("its labels are not one row's FDI numbers, with 0 for gum", "correct or remove it", path)
    labels = np.zeros(len(scan.surface.vertices), np.uint8)
    labels[scan.index] = given
    return labels
