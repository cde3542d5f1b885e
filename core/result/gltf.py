"""The textured mouth as binary glTF."""

from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from trimesh.visual.material import PBRMaterial

from ..geometry.arrays import Array, dot, unit
from ..geometry.mesh import Mesh, triangulate, vertex_normals
from ..model.mouth import Mouth
from ..model.numbers import name_of
from ..surface.textures import texture_path

GLTF_FROM_MOUTH = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
"""glTF has +Y up and faces +Z."""
METRES_PER_MM = 0.001

PLAIN = {"teeth": (0.73, 0.63, 0.47, 1.0), "gums": (0.58, 0.21, 0.19, 1.0)}
"""Linear colours for a mouth without textures."""
PLAIN_ROUGHNESS = 0.25
WET = {"KHR_materials_clearcoat": {"clearcoatFactor": 0.4, "clearcoatRoughnessFactor": 0.06}}


def write_glb(path: Path, mouth: Mouth, texture_folder: Path | None = None) -> None:
    """Write a named node for each tooth and gum, with the maps that `save_textures` put in `texture_folder`."""
    enamel, gingiva = (
        PBRMaterial(atlas, baseColorFactor=colour, metallicFactor=0.0, roughnessFactor=PLAIN_ROUGHNESS)
        for atlas, colour in PLAIN.items()
    )
    parts: dict[str, trimesh.Geometry]
    parts = {f"Tooth {fdi} {name_of(fdi)}": _surface(mesh, enamel) for fdi, mesh in mouth.teeth.items()}
    parts |= {f"Gum {row}": _surface(mesh, gingiva) for row, mesh in mouth.gums.items()}

    def finish(buffers: dict[Any, bytes], tree: dict[str, Any]) -> None:
        tree["extensionsUsed"] = list(WET)
        for mesh in tree["meshes"]:
            attributes = mesh["primitives"][0]["attributes"]
            attributes["TANGENT"] = attributes.pop("_TANGENT")
        for material in tree["materials"]:
            material["extensions"] = deepcopy(WET)
            if texture_folder:
                _add_maps(material, texture_folder, buffers, tree)

    scene = trimesh.Scene(parts)
    path.write_bytes(trimesh.exchange.gltf.export_glb(scene, include_normals=True, buffer_postprocessor=finish))


def _add_maps(material: dict[str, Any], folder: Path, buffers: dict[Any, bytes], tree: dict[str, Any]) -> None:
    """Embed the JPEG files as they are, as trimesh would decode them and encode them again."""

    def texture(kind: str) -> dict[str, int]:
        file, images = texture_path(folder, material["name"], kind), tree.setdefault("images", [])
        tree.setdefault("textures", []).append({"source": len(images)})
        images.append({"name": file.stem, "bufferView": len(buffers), "mimeType": "image/jpeg"})
        data = file.read_bytes()
        buffers[file.stem] = data + bytes(-len(data) % 4)
        return {"index": len(images) - 1}

    maps = {"baseColorTexture": texture("colour"), "metallicRoughnessTexture": texture("roughness")}
    material["pbrMetallicRoughness"] = {**maps, "metallicFactor": 0.0}
    material["normalTexture"] = texture("normal")
    material["extensions"]["KHR_materials_clearcoat"]["clearcoatNormalTexture"] = material["normalTexture"]


def _surface(mesh: Mesh, material: PBRMaterial) -> trimesh.Trimesh:
    """glTF has one UV per vertex, so vertices on a seam are doubled. They keep one normal, so it stays smooth."""
    uv = mesh.uv.reshape(-1, 2)
    cell = np.rint(uv * 0xFFFF).astype(np.int64)
    keys = mesh.quads.ravel().astype(np.int64) << 40 ^ cell[:, 0] << 20 ^ cell[:, 1]
    _, corners, quads = np.unique(keys, return_index=True, return_inverse=True)
    vertices = mesh.quads.ravel()[corners]
    points, triangles = mesh.vertices[vertices] @ GLTF_FROM_MOUTH.T, triangulate(quads.reshape(-1, 4))
    normals = vertex_normals(mesh.vertices, mesh.quads)[vertices] @ GLTF_FROM_MOUTH.T
    return trimesh.Trimesh(
        METRES_PER_MM * points,
        triangles,
        vertex_normals=normals,
        vertex_attributes={"TANGENT": _tangents(points, uv[corners], triangles, normals)},
        visual=trimesh.visual.TextureVisuals(uv[corners], material),
        process=False,
    )


def _tangents(points: Array, uv: Array, triangles: Array, normals: Array) -> Array:
    """Return (n, 4): the way that u grows at each vertex, and whether v grows to its left (1) or right (-1)."""
    edges, steps = (values[triangles[:, 1:]] - values[triangles[:, :1]] for values in (points, uv))
    hand = np.sign(steps[:, 0, 0] * steps[:, 1, 1] - steps[:, 0, 1] * steps[:, 1, 0])
    along_u = hand[:, None] * unit(edges[:, 0] * steps[:, 1, 1:] - edges[:, 1] * steps[:, 0, 1:])
    *sums, hands = (np.bincount(triangles.ravel(), each.repeat(3), len(points)) for each in (*along_u.T, hand))
    tangents = np.transpose(sums) + 1e-6  # So that a face without area in the atlas has a direction too.
    return np.c_[unit(tangents - normals * dot(tangents, normals)[:, None]), np.where(hands < 0, -1, 1)].astype(
        np.float32
    )
