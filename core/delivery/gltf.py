"""Binary glTF of any of a mouth's meshes."""

from collections.abc import Callable, Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from PIL import Image
from trimesh.visual.material import PBRMaterial

from ..geometry.arrays import Array
from ..geometry.surface import Surface
from ..surface.metal import BRACES, BRACES_ROUGHNESS
from ..surface.textures import JPEG_QUALITY
from . import MOST_TRANSMISSION

Y_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
"""From the mouth's frame to one that has +Y up and faces +Z."""
METRES_PER_MM = 0.001

PLAIN = {
    "teeth": (0.73, 0.63, 0.47, 1.0),
    "gums": (0.58, 0.21, 0.19, 1.0),
    "tongue": (0.54, 0.16, 0.16, 1.0),
    "lining": (0.48, 0.11, 0.11, 1.0),
}
"""Linear colours for an atlas without maps."""
PLAIN_ROUGHNESS = 0.25
SALIVA = {
    "baseColorFactor": (1.0, 1.0, 1.0, 0.04),
    "metallicFactor": 1.0,
    "roughnessFactor": 0.08,
    "alphaMode": "BLEND",
}
"""A film of water is a faint mirror. Drawn as one, it needs no extension."""
STEEL = {"baseColorFactor": (*BRACES, 1.0), "metallicFactor": 1.0, "roughnessFactor": BRACES_ROUGHNESS}
COAT, TRANSMISSION = "KHR_materials_clearcoat", "KHR_materials_transmission"
WET = {"clearcoatFactor": 0.4, "clearcoatRoughnessFactor": 0.06}

Tree = dict[str, Any]
Pictures = Mapping[str, bytes]
"""JPEG or PNG files by the kind of map."""
AddTexture = Callable[[str, bytes], dict[str, int]]
"""It takes a picture's name and file, and returns a reference to its texture."""


def write_glb(path: Path, meshes: Mapping[str, tuple[str, Surface]], pictures: Mapping[str, Pictures]) -> None:
    """Write a node of each name, from its atlas and its surface. `pictures` has the maps of any of the atlases."""
    materials = {
        atlas: PBRMaterial(atlas, baseColorFactor=colour, metallicFactor=0.0, roughnessFactor=PLAIN_ROUGHNESS)
        for atlas, colour in PLAIN.items()
    }
    materials["saliva"] = PBRMaterial("saliva", **SALIVA)
    materials["steel"] = PBRMaterial("steel", **STEEL)

    def finish(buffers: dict[Any, bytes], tree: Tree) -> None:
        def add(name: str, data: bytes) -> dict[str, int]:
            buffers[name] = data + bytes(-len(data) % 4)
            images, kind = tree.setdefault("images", []), "png" if data.startswith(b"\x89PNG") else "jpeg"
            tree.setdefault("textures", []).append({"source": len(images)})
            images.append({"name": name, "mimeType": f"image/{kind}", "bufferView": len(buffers) - 1})
            return {"index": len(images) - 1}

        for mesh in tree["meshes"]:
            attributes = mesh["primitives"][0]["attributes"]
            attributes["TANGENT"] = attributes.pop("_TANGENT")
        for material in tree["materials"]:
            _extend(tree, material, COAT, dict(WET))
            if material["name"] in pictures:
                _add_maps(tree, material, pictures[material["name"]], add)

    nodes: dict[str, trimesh.Geometry]
    nodes = {name: _node(surface, materials[atlas]) for name, (atlas, surface) in meshes.items()}
    scene = trimesh.Scene(nodes)
    path.write_bytes(trimesh.exchange.gltf.export_glb(scene, include_normals=True, buffer_postprocessor=finish))


def encoded(picture: Array | Image.Image, file_format: str = "JPEG") -> bytes:
    """Return an 8-bit picture as a file."""
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    image.save(file := BytesIO(), file_format, quality=JPEG_QUALITY, subsampling=0, compress_level=3)
    return file.getvalue()


def _add_maps(tree: Tree, material: Tree, pictures: Pictures, add: AddTexture) -> None:
    """Embed the files as they are where glTF allows it, as trimesh would decode them and encode them again."""
    atlas, finish = material["name"], pictures["roughness"]
    metal = Image.open(BytesIO(pictures["metallic"])).convert("L") if "metallic" in pictures else None
    if metal and not metal.getbbox():
        metal = None
    if metal:  # Roughness is read from green, and metalness from blue.
        rough = Image.open(BytesIO(finish)).convert("L")
        finish = encoded(Image.merge("RGB", (rough, rough, metal.resize(rough.size))))
    material["pbrMetallicRoughness"] = {
        "baseColorTexture": add(f"{atlas}_colour", pictures["colour"]),
        "metallicRoughnessTexture": add(f"{atlas}_roughness", finish),
        "metallicFactor": 1.0 if metal else 0.0,
    }
    material["normalTexture"] = add(f"{atlas}_normal", pictures["normal"])
    material["extensions"][COAT]["clearcoatNormalTexture"] = material["normalTexture"]
    if "occlusion" in pictures:
        material["occlusionTexture"] = add(f"{atlas}_occlusion", pictures["occlusion"])
    if "translucency" in pictures:
        texture = add(f"{atlas}_translucency", pictures["translucency"])
        _extend(tree, material, TRANSMISSION, {"transmissionFactor": MOST_TRANSMISSION, "transmissionTexture": texture})


def _extend(tree: Tree, material: Tree, extension: str, settings: Tree) -> None:
    material.setdefault("extensions", {})[extension] = settings
    tree["extensionsUsed"] = sorted({*tree.get("extensionsUsed", ()), extension})


def _node(surface: Surface, material: PBRMaterial) -> trimesh.Trimesh:
    """glTF has one UV per vertex, so vertices on a seam are doubled. They keep one normal, so it stays smooth."""
    corners = np.unique(surface.wedges, return_index=True)[1]
    vertices, tangents = surface.triangles.ravel()[corners], surface.tangents.reshape(-1, 4)[corners]
    return trimesh.Trimesh(
        METRES_PER_MM * surface.vertices[vertices] @ Y_UP.T,
        surface.wedges,
        vertex_normals=surface.normals[vertices] @ Y_UP.T,
        vertex_attributes={"TANGENT": np.c_[tangents[:, :3] @ Y_UP.T, tangents[:, 3]].astype(np.float32)},
        visual=trimesh.visual.TextureVisuals(surface.uv.reshape(-1, 2)[corners], material),
        process=False,
    )
