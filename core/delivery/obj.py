"""The full mouth as a Wavefront OBJ, which keeps its quads and which every texturing program opens."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from .gltf import Y_UP
from .parts import Part, tile_corner


def write_obj(path: Path, parts: Sequence[Part], colour_maps: Mapping[str, str], udim: bool) -> None:
    """Write an object for each part, in mm with +Y up, and beside it a material for each atlas with its colour map."""
    library = path.with_suffix(".mtl")
    with path.open("w", newline="\n") as file:
        file.write(f"# This file uses millimeters as units\nmtllib {library.name}\n")
        first_vertex = first_uv = 1
        for part in parts:
            mesh = part.mesh
            uv, corners = np.unique(mesh.uv.reshape(-1, 2) @ [1, 1j], return_inverse=True)
            file.write(f"o {part.name.replace(' ', '_')}\nusemtl {part.atlas}\ns 1\n")
            np.savetxt(file, mesh.vertices @ Y_UP.T, "v %.4f %.4f %.4f")
            np.savetxt(file, np.c_[uv.real, uv.imag] + (tile_corner(part.atlas) if udim else 0), "vt %.6f %.6f")
            faces = np.dstack([mesh.quads.astype(int) + first_vertex, corners.reshape(-1, 4) + first_uv])
            np.savetxt(file, faces.reshape(-1, 8), "f" + " %d/%d" * 4)
            first_vertex += len(mesh.vertices)
            first_uv += len(uv)
    maps = {atlas: f"Kd 1 1 1\nmap_Kd {name}\n" for atlas, name in colour_maps.items()}
    atlases = dict.fromkeys(part.atlas for part in parts)
    library.write_text("".join(f"newmtl {atlas}\n{maps.get(atlas, '')}" for atlas in atlases), newline="\n")
