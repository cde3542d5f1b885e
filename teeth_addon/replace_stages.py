"""A shot's stages as Blender's image sequences."""

from dataclasses import dataclass
from pathlib import Path

import bpy
from bpy.types import ImageUser, Node

from ..core.composite.shot.files import Placing, sequence_path
from ..core.media.spaces import LINEAR, built_in
from .colour import scene_name

NOWHERE = Placing(0, 0, 2, 2, 1, 0, 0, 0)


@dataclass(frozen=True)
class Stages:
    """The `folder` as Blender holds it, and the plate's `size`. `frames` and the keys of `placings` are the scene's."""

    folder: str
    size: tuple[int, int]
    frames: range
    placings: dict[int, Placing]

    def each(self, name: str) -> list[float]:
        """One field of every frame's placing."""
        return [getattr(self.placings.get(frame, NOWHERE), name) for frame in self.frames]

    def show(self, node: Node, user: Node | ImageUser, name: str) -> None:
        """Have an image node play one of the sequences."""
        image = bpy.data.images.new(f"Cuspid {name.title()}", 1, 1)
        image.source, image.alpha_mode = "SEQUENCE", "CHANNEL_PACKED"
        image.filepath = f"{self.folder}/{sequence_path(Path(), name, -1).as_posix()}"
        # Factors too, or a wider working space would exaggerate their hue.
        if linear := scene_name(built_in(LINEAR)):
            image.colorspace_settings.name = linear
        else:
            image.colorspace_settings.is_data = True
        node.image = image
        user.frame_start, user.frame_duration, user.frame_offset = self.frames[0] - 1, len(self.frames) + 2, 0
        user.use_auto_refresh = True
