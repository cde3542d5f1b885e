"""What a render keeps of a shot from one frame to the next."""

from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np

from ....core.bridge.rendering import (
    Change,
    Dentition,
    Look,
    Surfaces,
    Textures,
    TrackedClip,
    open_shot,
    read_index,
    silent,
)
from ....core.bridge.scene import Mesh
from ....core.errors import InputError
from ...scene import results
from ...scene.materials import ENAMEL, GUM
from ...scene.plates import as_played
from ...state.paths import on_disk
from ...state.settings import Scene
from .materials import constant_maps

ROUNDING_MM = 0.01
"""Single precision moves a vertex by less than this from one frame to the next."""


class StagedShot:
    """The `folder` of a shot's stages, the `numbers` of its plates, and the `original` teeth that they show."""

    def __init__(self, folder: Path) -> None:
        original, self.numbers = read_index(folder)
        plain = Textures(*(constant_maps(each.colour, each.roughness) for each in (ENAMEL, GUM)))
        self.folder = folder
        self.original = replace(original, textures=original.textures or plain)
        self.surfaces = Surfaces(original.mouth)
        self._last: tuple[Dentition, Change] | None = None
        self._clips: dict[Path, TrackedClip] = {}

    def change_to(self, after: Dentition, look: Look) -> Change:
        """Return the change, with all that was prepared for the last one if only its grade or light differs."""
        if self._last and _is_same(self._last[0], after) and _choices(self._last[1].look) == _choices(look):
            after, change = self._last[0], copy(self._last[1])
            change.look = look
        else:
            change = Change(self.original, after, look)
        self._last = after, change
        return change

    def clip(self, scene: Scene) -> TrackedClip:
        """Return the whole clip, of which the stages hold only the mouth."""
        clip, result = scene.cuspid.footage.clip, results.read(scene.cuspid.mouth)
        if not (clip and result.track):
            raise InputError("passes need the tracked clip", "open it under Footage, or turn Passes off")
        if (path := on_disk(clip.filepath)) not in self._clips:
            played = replace(result, track=as_played(result.track, clip))
            self._clips[path] = open_shot(played, None, path, silent, lips=False)[0]
        return self._clips[path]


def _choices(look: Look) -> object:
    return look.actions, look.in_front, look.healed


def _is_same(old: Dentition, new: Dentition) -> bool:
    before, after = (dict([*each.mouth.teeth.items(), *each.mouth.gums.items()]) for each in (old, new))
    return (
        all(getattr(old, name) == getattr(new, name) for name in ("shades", "restored", "maps", "wetness"))
        and before.keys() == after.keys()
        and all(_is_alike(before[key], mesh) for key, mesh in after.items())
    )


def _is_alike(a: Mesh, b: Mesh) -> bool:
    if not (a.vertices.shape == b.vertices.shape and np.array_equal(a.quads, b.quads) and np.array_equal(a.uv, b.uv)):
        return False
    return bool(np.abs(a.vertices - b.vertices).max() < ROUNDING_MM)
