"""How the tongue and the lining move: their weights, and ARKit's tongueOut."""

import numpy as np
from bpy.types import ShapeKey

from ....core.bridge.scene import Array, Mesh, Mouth, jaw_shares, tongue_joints, tongue_shapes, tongue_weights
from ...blender.arrays import attribute, read_array, write_array
from ...blender.borrowed import assign
from ...blender.curves import add_driver
from ...blender.types import MeshObject
from ...state.mouth import Collection
from ...state.parts import HEAD_BONE, JAW_BONE, TONGUE_BONES, TONGUE_OUT
from ..anchors import JAW_SHARE
from ..meshes import per_vertex
from ..rig import JOINTS

WEIGHT_STEPS = 500
"""Weights are rounded to this many steps, because Blender takes each value in a call of its own."""
MOVES = ".cuspid_moves_{}"
"""A hidden attribute of the tongue: how far Cuspid last had each vertex move in one of its shape keys."""
LIFT = "tongueLift"
LIFTED_BY = 0.12
"""The tongue has risen over the lower teeth by this much of tongueOut, which is before its tip would reach them."""


def weigh(part: MeshObject, name: str, mesh: Mesh, shape: Mouth) -> None:
    """Give a new tongue or lining its weights. After that they are the artist's."""
    share = jaw_shares(name, mesh.vertices, shape)
    write_array(attribute(part.data, JAW_SHARE, "FLOAT"), "value", share)
    weights = {HEAD_BONE: 1 - share, JAW_BONE: share}
    if name == "tongue":
        # The jaw keeps a step of every vertex, so that it carries the tongue in a rig that lacks the chain.
        own = tongue_weights() * (share[:, None] - 1 / WEIGHT_STEPS)
        weights |= {JAW_BONE: share - own.sum(axis=1), **dict(zip(TONGUE_BONES, own.T, strict=True))}
    for bone, weight in weights.items():
        group, steps = part.vertex_groups.new(name=bone), np.rint(weight * WEIGHT_STEPS).astype(int)
        for step in np.unique(steps[steps > 0]):
            group.add(np.flatnonzero(steps == step).tolist(), step / WEIGHT_STEPS, "REPLACE")


def shape_tongue(mouth: Collection, tongue: MeshObject, mesh: Mesh, shape: Mouth) -> None:
    """Give the tongue its shape keys, or bring them up to date. What is sculpted in them stays, as does animation."""
    data, units = tongue.data, mouth.cuspid.units_per_mm
    data[JOINTS] = (tongue_joints(shape) * units).ravel().tolist()
    for name, moves in tongue_shapes(mesh.vertices, shape).items():
        is_new = MOVES.format(name) not in data.attributes
        if key := _add_key(tongue, name) if is_new else data.shape_keys and data.shape_keys.key_blocks.get(name):
            _set_moves(tongue, key, per_vertex(data, moves) * units)


def _set_moves(tongue: MeshObject, key: ShapeKey, moves: Array) -> None:
    is_new = MOVES.format(key.name) not in tongue.data.attributes
    kept = attribute(tongue.data, MOVES.format(key.name), "FLOAT_VECTOR")
    before = 0 if is_new else read_array(kept, "vector")
    write_array(kept, "vector", moves)
    write_array(key.data, "co", read_array(key.data, "co") + moves - before)
    tongue.data.update()


def _add_key(tongue: MeshObject, name: str) -> ShapeKey:
    if not tongue.data.shape_keys:
        tongue.shape_key_add(name="Basis")
    key = assign(tongue.shape_key_add(name=name, from_mix=False), value=0)
    if name == LIFT:
        driver, keys = add_driver(key, "value"), tongue.data.shape_keys
        path = keys.key_blocks[TONGUE_OUT].path_from_id("value")
        assign(assign(driver.variables.new(), name="out").targets[0], id_type="KEY", id=keys, data_path=path)
        # Blender works out so simple an expression itself, even where scripts are not trusted.
        driver.expression = f"min(out / {LIFTED_BY}, 1) - out"
    return key
