"""ARKit's four jaw shapes, as shape keys on the lower teeth and gum and on whatever follows them."""

from collections.abc import Mapping
from math import radians

import numpy as np
from bpy.types import ShapeKey
from mathutils import Matrix

from ...core.bridge.scene import Array, apply, moved_jaw
from ..blender.arrays import read_array, shape_keys, write_array
from ..blender.types import MeshObject
from ..state import parts
from ..state.mouth import Collection
from .anchors import KEY_ROTATIONS, moved_with_jaw
from .rig import in_units, meshes_of, rig_from

MOVEMENTS = {
    "jawOpen": (radians(24), 0, 0),
    "jawLeft": (0, 0, 10),
    "jawRight": (0, 0, -10),
    "jawForward": (0, 8, 0),
}
"""Each shape's movement at full strength: radians open, mm forward and mm to the person's left."""
MOTIONS = "cuspid_shape_motions"
"""A property of a mouth that has the keys: each key's 4x4 motion, in the rig's frame."""


def typical_motions(mouth: Collection) -> dict[str, Matrix]:
    return {name: in_units(mouth, moved_jaw(np.array(movements))) for name, movements in MOVEMENTS.items()}


def motions_of(mouth: Collection) -> dict[str, Matrix]:
    return {name: Matrix(np.reshape(flat, (4, 4)).tolist()) for name, flat in mouth.get(MOTIONS, {}).items()}


def add_shape_keys(mouth: Collection, motions: Mapping[str, Matrix]) -> None:
    """Make the keys, or give them new motions. Their values and animation stay, as do keys that the artist made."""
    before = motions_of(mouth)
    for part in meshes_of(mouth, "lower"):
        _shape(mouth, part, motions, before)
    mouth[MOTIONS] = {name: np.array(motion).ravel().tolist() for name, motion in {**before, **motions}.items()}


def copy_jaw_keys(mouth: Collection, part: MeshObject) -> None:
    """Give a new lower mesh the jaw keys that the gum has, with their animation."""
    if motions := motions_of(mouth):
        _shape(mouth, part, motions, motions)
    if (gum := parts.find(mouth, parts.GUM, "lower")) and gum != part:
        share_animation(gum, part)


def jaw_keys(part: MeshObject) -> list[ShapeKey]:
    """Return our shape keys on this mesh, which pose the jaw and so are not edits to its shape."""
    return [key for key in shape_keys(part.data) if key.name in part.data.get(KEY_ROTATIONS, {})]


def share_animation(source: MeshObject, target: MeshObject) -> None:
    """Give the target's shape keys the values of the source's, and its action and drivers where they have none."""
    theirs, ours = source.data.shape_keys, target.data.shape_keys
    if not (theirs and ours):
        return
    for key in theirs.key_blocks:
        if key.name in ours.key_blocks:
            ours.key_blocks[key.name].value = key.value
    if given := theirs.animation_data:
        animation = ours.animation_data or ours.animation_data_create()
        if given.action and not animation.action:
            animation.action, animation.action_slot = given.action, given.action_slot
        paths = {key.path_from_id("value") for key in ours.key_blocks}
        for curve in given.drivers:
            if curve.data_path in paths and not animation.drivers.find(curve.data_path):
                animation.drivers.from_existing(src_driver=curve)


def _shape(mouth: Collection, part: MeshObject, motions: Mapping[str, Matrix], before: Mapping[str, Matrix]) -> None:
    data = part.data
    if not data.shape_keys:
        part.shape_key_add(name="Basis")
    basis = read_array(data.shape_keys.reference_key.data, "co")
    rotations = dict(data.get(KEY_ROTATIONS, {}))
    rig_from_part = rig_from(mouth, part)

    def local(motion: Matrix) -> Array:
        return np.array(rig_from_part.inverted_safe() @ motion @ rig_from_part)

    def posed(motion: Matrix) -> Array:
        return moved_with_jaw(data, basis, apply(local(motion), basis))

    for name, motion in motions.items():
        key: ShapeKey | None = data.shape_keys.key_blocks.get(name)
        sculpt = np.zeros(3)
        if key is None:
            key = part.shape_key_add(name=name, from_mix=False)
            key.value = 0
        elif name in rotations:
            sculpt = read_array(key.data, "co") - posed(before.get(name, motion))
        else:
            continue
        write_array(key.data, "co", posed(motion) + sculpt)
        rotations[name] = local(motion)[:3, :3].ravel().tolist()
    data[KEY_ROTATIONS] = {name: list(rotation) for name, rotation in rotations.items()}
    data.update()
