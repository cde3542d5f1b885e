"""A result's mouth.glb."""

from collections.abc import Mapping
from pathlib import Path

from ..delivery import gltf
from ..delivery.parts import parts_of, parts_of_braces, parts_of_soft
from ..geometry.mesh import Mesh
from ..model.mouth import Mouth
from ..model.numbers import Row


def write_glb(
    path: Path,
    mouth: Mouth,
    texture_folder: Path | None = None,
    soft: Mapping[str, Mesh] | None = None,
    braces: Mapping[Row, Mesh] | None = None,
) -> None:
    """Write a named node for each tooth, gum, `soft` part and row of `braces`, with the maps in `texture_folder`."""
    pictures: dict[str, dict[str, bytes]] = {}
    for file in texture_folder.glob("*_*.jpg") if texture_folder else ():
        atlas, _, kind = file.stem.partition("_")
        pictures.setdefault(atlas, {})[kind] = file.read_bytes()
    parts = parts_of(mouth) + parts_of_soft(soft or {}) + parts_of_braces(braces or {})
    gltf.write_glb(path, {part.name: (part.atlas, part.surface) for part in parts}, pictures)
