"""The textured mouth as binary glTF."""

from pathlib import Path

import numpy as np
import trimesh
from PIL import Image
from trimesh.visual.material import PBRMaterial

from .geometry.mesh import Mesh, triangulate, vertex_normals
from .model.mouth import Mouth
from .model.numbers import name_of
from .surface.textures import texture_path

GLTF_FROM_MOUTH = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
"""glTF has +Y up and faces +Z."""
METRES_PER_MM = 0.001

PLAIN = {"teeth": (0.73, 0.63, 0.47, 1.0), "gums": (0.58, 0.21, 0.19, 1.0)}
"""Linear colours for a mouth without textures."""
PLAIN_ROUGHNESS = 0.25


def write_glb(path: Path, mouth: Mouth, texture_folder: Path | None = None) -> None:
    """One named node per tooth and gum, with the maps that `save_textures` wrote into `texture_folder`."""
    enamel, gingiva = _material("teeth", texture_folder), _material("gums", texture_folder)
    parts: dict[str, trimesh.Geometry]
    parts = {f"Tooth {fdi} {name_of(fdi)}": _surface(mesh, enamel) for fdi, mesh in mouth.teeth.items()}
    parts |= {f"Gum {row}": _surface(mesh, gingiva) for row, mesh in mouth.gums.items()}
    path.write_bytes(trimesh.exchange.gltf.export_glb(trimesh.Scene(parts), include_normals=True))


def _material(atlas: str, folder: Path | None) -> PBRMaterial:
    if folder is None:
        return PBRMaterial(atlas, baseColorFactor=PLAIN[atlas], metallicFactor=0.0, roughnessFactor=PLAIN_ROUGHNESS)
    colour, normal, roughness = (_image(texture_path(folder, atlas, k)) for k in ("colour", "normal", "roughness"))
    return PBRMaterial(
        atlas, baseColorTexture=colour, normalTexture=normal, metallicRoughnessTexture=roughness, metallicFactor=0.0
    )


def _image(path: Path) -> Image.Image:
    with Image.open(path) as image:
        image.load()
    # trimesh saves the picture again, and Pillow's default quality would blur it.
    image.encoderinfo = {"quality": "keep"}
    return image


def _surface(mesh: Mesh, material: PBRMaterial) -> trimesh.Trimesh:
    """glTF has one UV per vertex, so vertices on a seam are doubled. They keep one normal, so it stays smooth."""
    uv = mesh.uv.reshape(-1, 2)
    cell = np.rint(uv * 0xFFFF).astype(np.int64)
    keys = mesh.quads.ravel().astype(np.int64) << 40 ^ cell[:, 0] << 20 ^ cell[:, 1]
    _, corners, quads = np.unique(keys, return_index=True, return_inverse=True)
    vertices = mesh.quads.ravel()[corners]
    return trimesh.Trimesh(
        METRES_PER_MM * mesh.vertices[vertices] @ GLTF_FROM_MOUTH.T,
        triangulate(quads.reshape(-1, 4)),
        vertex_normals=vertex_normals(mesh.vertices, mesh.quads)[vertices] @ GLTF_FROM_MOUTH.T,
        visual=trimesh.visual.TextureVisuals(uv[corners], material),
        process=False,
    )
