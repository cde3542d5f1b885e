"""A result's mouth.glb."""

from pathlib import Path

from ..delivery import gltf
from ..delivery.parts import parts_of
from ..model.mouth import Mouth


def write_glb(path: Path, mouth: Mouth, texture_folder: Path | None = None) -> None:
    """Write a named node for each tooth and gum, with the maps that `save_textures` put in `texture_folder`."""
    pictures: dict[str, dict[str, bytes]] = {}
    for file in texture_folder.glob("*_*.jpg") if texture_folder else ():
        atlas, _, kind = file.stem.partition("_")
        pictures.setdefault(atlas, {})[kind] = file.read_bytes()
    gltf.write_glb(path, {part.name: (part.atlas, part.surface) for part in parts_of(mouth)}, pictures)
