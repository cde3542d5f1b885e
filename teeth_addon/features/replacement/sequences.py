"""The layers that core has split a plate into, as Blender's image sequences."""

from dataclasses import dataclass
from pathlib import Path

import bpy
from bpy.types import ImageUser

from ....core.bridge import spaces
from ....core.bridge.scene import Placement, sequence_path
from ...blender.borrowed import assign
from ...blender.colour_spaces import scene_name, set_space
from ...blender.nodes import Node

NOWHERE = Placement(0, 0, 2, 2, 1, 0, 0, 0)


@dataclass(frozen=True)
class PlateSequences:
    """`folder` is as Blender holds it, and `size` is the plate's. All frame numbers are the scene's."""

    folder: str
    size: tuple[int, int]
    frames: range
    placings: dict[int, Placement]

    def each(self, name: str) -> list[float]:
        """Return one field of every frame's placing."""
        return [getattr(self.placings.get(frame, NOWHERE), name) for frame in self.frames]

    def show(self, node: Node, user: Node | ImageUser, name: str) -> None:
        """Have an image node play one of the sequences."""
        image = bpy.data.images.new(f"Cuspid {name.title()}", 1, 1)
        assign(image, source="SEQUENCE", alpha_mode="CHANNEL_PACKED")
        image.filepath = f"{self.folder}/{sequence_path(Path(), name, -1).as_posix()}"
        # Factors too, or a wider working space would exaggerate their hue.
        if linear := scene_name(spaces.built_in(spaces.LINEAR)):
            set_space(image, linear)
        else:
            image.colorspace_settings.is_data = True
        node.image = image
        assign(user, frame_start=self.frames[0] - 1, frame_duration=len(self.frames) + 2, frame_offset=0)
        user.use_auto_refresh = True
