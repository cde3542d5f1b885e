"""A scan in the scene: its surface, coloured by tooth, and a marker on each cusp. Neither is rendered."""

from collections.abc import Sequence

import bpy
import numpy as np

from ...core.bridge.scene import SURE, Array, Scan
from ..blender.arrays import attribute, write_array
from ..blender.borrowed import assign
from ..blender.types import MeshObject
from ..state import parts
from ..state.mouth import Collection
from .rig import bind

COLOURS = np.array(
    [
        (0.75, 0.45, 0.45),
        (0.95, 0.55, 0.25),
        (0.45, 0.75, 0.95),
        (0.95, 0.85, 0.3),
        (0.45, 0.8, 0.5),
        (0.75, 0.55, 0.9),
        (0.35, 0.8, 0.8),
        (0.95, 0.6, 0.75),
        (0.7, 0.7, 0.7),
    ]
)
"""The gum's colour comes first, and then each tooth's from the midline back."""
MARKER = 0.45 * np.vstack([np.eye(3), -np.eye(3)])
MARKER_FACES = np.array([(0, 1, 2), (1, 3, 2), (3, 4, 2), (4, 0, 2), (1, 0, 5), (3, 1, 5), (4, 3, 5), (0, 4, 5)])
MARKER_COLOUR = (0.9, 0.05, 0.05, 1.0)


def show_scans(mouth: Collection, scans: Sequence[Scan]) -> None:
    """Add each scan and its cusps. The surface starts hidden, because it coincides with the fitted teeth."""
    for kind in (parts.SCAN, parts.CUSPS):
        for row, old in parts.find_all(mouth, kind).items():
            if not any(scan.row == row and old.get("cuspid_source") == _source(scan) for scan in scans):
                parts.retire(mouth, kind, [row])
    for scan in scans:
        if not parts.find(mouth, parts.SCAN, scan.row):
            surface = _add_mesh(mouth, parts.SCAN, scan, scan.vertices, scan.triangles)
            surface.hide_viewport = True
            surface.data.shade_smooth()
            write_array(attribute(surface.data, "fdi", "INT"), "value", scan.vertex_labels, np.int32)
            colours = np.insert(COLOURS, 3, 1, axis=1)[scan.vertex_labels % 10]
            write_array(attribute(surface.data, "Teeth", "FLOAT_COLOR"), "color", colours)
            surface.data.color_attributes.active_color = surface.data.color_attributes["Teeth"]
        if not parts.find(mouth, parts.CUSPS, scan.row):
            cusps = scan.cusps[scan.cusp_scores > SURE]
            faces = MARKER_FACES + len(MARKER) * np.arange(len(cusps))[:, None, None]
            vertices = (cusps[:, None] + MARKER).reshape(-1, 3)
            markers = _add_mesh(mouth, parts.CUSPS, scan, vertices, faces.reshape(-1, 3))
            markers.color = MARKER_COLOUR
            material = bpy.data.materials.get("Cuspid Cusp") or bpy.data.materials.new("Cuspid Cusp")
            markers.data.materials.append(assign(material, diffuse_color=MARKER_COLOUR))


def _source(scan: Scan) -> str:
    return f"{scan.name} {scan.scan_from_mouth.round(4).tolist()}"


def _add_mesh(mouth: Collection, kind: parts.MeshKind, scan: Scan, vertices: Array, faces: Array) -> MeshObject:
    data = bpy.data.meshes.new(f"{kind.title()} {scan.row}")
    data.from_pydata((vertices * mouth.cuspid.units_per_mm).tolist(), [], faces.tolist())
    added = parts.add_object(mouth, kind, scan.row, data)
    added.hide_render = True
    added["cuspid_source"] = _source(scan)
    bind(mouth, added, scan.row)
    return added
