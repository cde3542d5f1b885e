"""A plain copy of a mouth for the exporters: in metres, in a scene of its own, with every motion baked to keys.

Blender's exporters differ in what they make of scene units, constraints, drivers, parents and shader nodes. Given none
of those, they agree.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import bpy
import numpy as np
from bpy.types import ID, Collection, Material, Object, Scene
from mathutils import Matrix

from ..core.errors import InputError
from ..core.result.gltf import METRES_PER_MM
from . import materials, parts
from .anchors import get, put, shape_keys
from .borrowed import borrowed
from .curves import curves_of, key_curve, key_poses, keyed_frames
from .rig import rig_from, units_per_mm
from .rows import shown_meshes

STILL = 1e-6
"""Metres, or a share of a shape key or a turn: below this, nothing has moved."""


class Stage:
    """The copies, which bear the names of their originals until `undo` closes."""

    def __init__(self, source: Scene, rig: Object, undo: ExitStack) -> None:
        self.undo, self.metres = undo, METRES_PER_MM / units_per_mm(source)
        place, turn, _ = rig.matrix_world.decompose()
        self.size = rig.matrix_world.median_scale * self.metres
        # The rig's place goes into the data, since programs disagree on a skinned mesh under a transform.
        self.stage_from_rig = Matrix.LocRotScale(place * self.metres, turn, (self.size,) * 3)
        self.scene = self.own(bpy.data.scenes.new("Cuspid"))
        self.scene.render.fps, self.scene.render.fps_base = source.render.fps, source.render.fps_base
        self.moves = False

    def own(self, block: ID, like: ID | None = None) -> ID:
        if like:
            name = like.name
            self.undo.enter_context(borrowed([(like, "name", f"~{name}")] if like.is_editable else []))
            block.name = name
        self.undo.callback(bpy.data.batch_remove, [block])
        return block

    def add(self, like: Object, data: ID) -> Object:
        added = self.own(bpy.data.objects.new("", self.own(data, like.data)), like)
        self.scene.collection.objects.link(added)
        return added

    def resized(self, matrix: Matrix) -> Matrix:
        """A transform within the rig, in metres."""
        scaled = matrix.copy()
        scaled.translation *= self.size
        return scaled

    def key(self, owner: Object | bpy.types.PoseBone, frames: range, bases: list[Matrix]) -> None:
        owner.rotation_mode, owner.matrix_basis = "QUATERNION", bases[0]
        if np.ptp(bases, axis=0).max() > STILL:
            key_poses(owner, frames, bases)
            self.moves = True


@contextmanager
def staged(scene: Scene, mouth: Collection, frames: range, textures: Path) -> Iterator[Stage]:
    """The maps are written into the folder `textures`."""
    rig, meshes = parts.root(mouth), [mesh for mesh in shown_meshes(mouth) if not mesh.hide_render]
    if not meshes:
        raise InputError(f"{mouth.name}: has no teeth or gums that render", "show them, or fit it again")
    camera = parts.find(mouth, parts.PLATE_CAMERA)
    with ExitStack() as undo:
        undo.enter_context(borrowed((each, "hide_viewport", False) for each in (rig, *meshes)))
        undo.callback(scene.frame_set, scene.frame_current)
        scene.frame_set(frames[0])
        stage = Stage(scene, rig, undo)
        stage.scene.frame_start, stage.scene.frame_end, stage.scene.frame_current = frames[0], frames[-1], frames[0]
        skeleton = stage.add(rig, rig.data.copy())
        skeleton.data.transform(stage.stage_from_rig)
        copies = {mesh: _mesh(stage, mouth, mesh, skeleton) for mesh in meshes}
        _dress(stage, list(copies.values()), textures)
        if camera:
            lens = stage.add(camera, camera.data.copy())
            lens.data.clip_start, lens.data.clip_end = (
                stage.metres * d for d in (camera.data.clip_start, camera.data.clip_end)
            )
            lens.parent, lens.matrix_basis = (
                skeleton,
                Matrix.LocRotScale(*(stage.stage_from_rig @ camera.matrix_local).decompose()[:2], None),
            )
        before = set(bpy.data.actions)
        _bake(stage, scene, frames, rig, skeleton, copies)
        for action in set(bpy.data.actions) - before:
            stage.own(action)
        yield stage


def animated_frames(scene: Scene, mouth: Collection) -> range:
    """The frames that the keys on the mouth and on what carries it span. Without any, the scene's."""
    blocks, carrier = [mesh.data.shape_keys for mesh in shown_meshes(mouth)], parts.root(mouth)
    if head := mouth.cuspid_delivery.attached.keyed:
        blocks.append(head.data.shape_keys)
    while carrier:
        blocks.append(carrier)
        carrier = carrier.parent
    keyed = keyed_frames(curve for block in blocks for curve in curves_of(block))
    return keyed if len(keyed) > 1 else range(scene.frame_start, scene.frame_end + 1)


def _mesh(stage: Stage, mouth: Collection, mesh: Object, skeleton: Object) -> Object:
    """With the modifiers that the viewport shows applied to it, and to each of its shape keys."""
    keys = shape_keys(mesh.data)
    unposed = [(modifier, "show_viewport", False) for modifier in mesh.modifiers if modifier.type == "ARMATURE"]
    with borrowed([*unposed, (mesh, "show_only_shape_key", True), (mesh, "active_shape_key_index", 0)]):
        graph = bpy.context.evaluated_depsgraph_get()
        data = bpy.data.meshes.new_from_object(
            mesh.evaluated_get(graph), preserve_all_data_layers=True, depsgraph=graph
        )
        copy = stage.add(mesh, data)
        copy.shape_key_clear()
        for index, key in enumerate(keys):
            mesh.active_shape_key_index = index
            points = get(mesh.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices, "co")
            if len(points) != len(data.vertices):
                raise InputError(
                    f"{mesh.name}: a modifier changes its vertex count with {key.name}", "apply or hide it"
                )
            shape = copy.shape_key_add(name=key.name, from_mix=False)
            shape.slider_min, shape.slider_max = key.slider_min, key.slider_max
            put(shape.data, "co", points)
    for name in [each.name for each in data.attributes if each.name.startswith((".cuspid_", "cuspid_"))]:
        data.attributes.remove(data.attributes[name])
    data.id_properties_clear()
    for i, slot in enumerate(mesh.material_slots):
        data.materials[i] = slot.material
    origin = rig_from(mouth, mesh)
    data.transform(stage.stage_from_rig @ origin, shape_keys=True)
    if origin.is_negative:
        data.flip_normals()
    copy.parent = skeleton
    if unposed:
        copy.modifiers.new("Armature", "ARMATURE").object = skeleton
    return copy


def _dress(stage: Stage, meshes: list[Object], folder: Path) -> None:
    plain: dict[Material, Material] = {}
    for slot in (slot for mesh in meshes for slot in mesh.material_slots if slot.material):
        if (original := slot.material) not in plain:
            plain[original] = stage.own(original.copy(), original)
            for image in materials.flatten(plain[original], folder, stage.metres):
                stage.own(image)
        slot.material = plain[original]


def _bake(
    stage: Stage, scene: Scene, frames: range, rig: Object, skeleton: Object, copies: dict[Object, Object]
) -> None:
    places = []
    poses: dict[str, list[Matrix]] = {bone.name: [] for bone in rig.data.bones}
    values: dict[Object, list[np.ndarray]] = {mesh: [] for mesh in copies if mesh.data.shape_keys}
    # Only bones and values are read, so the meshes need not be deformed on every frame.
    idle = [(modifier, "show_viewport", False) for mesh in copies for modifier in mesh.modifiers]
    with borrowed(idle):
        for frame in frames:
            scene.frame_set(frame)
            places.append(Matrix.Scale(stage.metres, 4) @ rig.matrix_world @ stage.stage_from_rig.inverted())
            for name, bases in poses.items():
                bone = rig.pose.bones[name]
                local = rig.convert_space(pose_bone=bone, matrix=bone.matrix, from_space="POSE", to_space="LOCAL")
                bases.append(stage.resized(local))
            for mesh, rows in values.items():
                rows.append(np.array([0 if key.mute else key.value for key in shape_keys(mesh.data)]))
    stage.scene.view_layers[0].update()
    stage.key(skeleton, frames, places)
    for name, bases in poses.items():
        stage.key(skeleton.pose.bones[name], frames, bases)
    for mesh, rows in values.items():
        for key, curve in list(zip(shape_keys(copies[mesh].data), np.transpose(rows), strict=True))[1:]:
            key.value = curve[0]
            if np.ptp(curve) > STILL:
                key_curve(key.id_data, key.path_from_id("value"), 0, frames, curve)
                stage.moves = True
