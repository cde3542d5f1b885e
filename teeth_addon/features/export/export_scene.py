"""A plain copy of a mouth for the exporters: in metres, in a scene of its own, with every motion baked to keys.

Blender's exporters differ in what they make of scene units, constraints, drivers, parents and shader nodes. Given none
of those, they agree.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar, cast

import bpy
import numpy as np
from bpy.types import ID, Material, Object
from mathutils import Matrix

from ....core.bridge.scene import Array
from ....core.errors import InputError
from ...blender.arrays import read_array, shape_keys, write_array
from ...blender.borrowed import assign, borrowed
from ...blender.curves import curves_of, key_curve, key_poses, keyed_frames
from ...blender.types import MeshObject, RigObject
from ...scene import materials
from ...scene.cameras import unscaled
from ...scene.rig import rig_from, units_per_mm
from ...scene.soft import meshes as soft
from ...scene.stand_ins import shown_meshes
from ...state import parts
from ...state.mouth import Collection
from ...state.settings import Scene

Block = TypeVar("Block", bound="ID")
Copied = TypeVar("Copied", bound="Object")
METRES_PER_MM = 0.001
STILL = 1e-6
"""A smaller change, in metres, in a shape key's value or in a rotation matrix, is not motion."""


class ExportScene:
    """A temporary scene of copies, which bear the names of their originals until `undo` closes.

    `meshes` and `materials` give the copy of each original. Their maps are files in the folder `textures`.
    """

    def __init__(self, source: Scene, rig: RigObject, textures: Path, undo: ExitStack) -> None:
        self.undo, self.textures = undo, textures
        self.meshes: dict[MeshObject, MeshObject] = {}
        self.materials: dict[Material, Material] = {}
        self.metres = METRES_PER_MM / units_per_mm(source)
        place, rotation, _ = rig.matrix_world.decompose()
        self.size = rig.matrix_world.median_scale * self.metres
        # The rig's place goes into the data, since programs disagree on a skinned mesh under a transform.
        self.export_from_rig = Matrix.LocRotScale(place * self.metres, rotation, (self.size,) * 3)
        self.scene = self.adopt(bpy.data.scenes.new("Cuspid"))
        self.scene.render.fps, self.scene.render.fps_base = source.render.fps, source.render.fps_base
        self.moves = False
        self.has_deep_maps = False

    def adopt(self, block: Block, like: ID | None = None) -> Block:
        if like:
            name = like.name
            self.undo.enter_context(borrowed([(like, "name", f"~{name}")] if like.is_editable else []))
            block.name = name
        self.undo.callback(bpy.data.batch_remove, [block])
        return block

    def add(self, like: Copied, data: ID) -> Copied:
        added = self.adopt(bpy.data.objects.new("", self.adopt(data, like.data)), like)
        self.scene.collection.objects.link(added)
        return cast(Copied, added)

    def in_metres(self, matrix: Matrix) -> Matrix:
        """Convert a transform within the rig to metres."""
        scaled = matrix.copy()
        scaled.translation *= self.size
        return scaled

    def key(self, owner: Object | bpy.types.PoseBone, frames: range, bases: list[Matrix]) -> None:
        assign(owner, rotation_mode="QUATERNION", matrix_basis=bases[0])
        if np.ptp(np.array(bases), axis=0).max() > STILL:
            key_poses(owner, frames, bases)
            self.moves = True


@contextmanager
def export_scene(scene: Scene, mouth: Collection, frames: range, textures: Path) -> Iterator[ExportScene]:
    """Give a plain copy of the mouth over these frames. Its maps are written into the folder `textures`."""
    rig = parts.root(mouth)
    meshes = [mesh for mesh in shown_meshes(mouth) if not mesh.hide_render]
    if not meshes:
        raise InputError("has no teeth or gums that render", "show them, or fit it again", mouth.name)
    meshes += soft.rendered(mouth)
    camera = parts.find(mouth, parts.PLATE_CAMERA)
    with ExitStack() as undo:
        undo.enter_context(borrowed((each, "hide_viewport", False) for each in (rig, *meshes)))
        undo.callback(scene.frame_set, scene.frame_current)
        scene.frame_set(frames[0])
        target = ExportScene(scene, rig, textures, undo)
        assign(target.scene, frame_start=frames[0], frame_end=frames[-1], frame_current=frames[0])
        skeleton = target.add(rig, rig.data.copy())
        skeleton.data.transform(target.export_from_rig)
        target.meshes = {mesh: _copy_mesh(target, mouth, mesh, skeleton) for mesh in meshes}
        _copy_materials(target)
        if camera:
            lens = target.add(camera, camera.data.copy())
            lens.data.clip_start *= target.metres
            lens.data.clip_end *= target.metres
            lens.parent = skeleton
            lens.matrix_basis = unscaled(target.export_from_rig @ camera.matrix_local)
        before = set(bpy.data.actions)
        _bake_motion(target, scene, frames, rig, skeleton)
        for action in set(bpy.data.actions) - before:
            target.adopt(action)
        yield target


def animated_frames(scene: Scene, mouth: Collection) -> range:
    """Return the frames that the keys of the mouth and of its parents span, or the scene's if there are no keys."""
    blocks: list[ID] = [mesh.data.shape_keys for mesh in (*shown_meshes(mouth), *soft.rendered(mouth))]
    carrier: Object = parts.root(mouth)
    if head := mouth.cuspid_delivery.attached.keyed:
        blocks.append(head.data.shape_keys)
    while carrier:
        blocks.append(carrier)
        carrier = carrier.parent
    keyed = keyed_frames(curve for block in blocks for curve in curves_of(block))
    return keyed if len(keyed) > 1 else range(scene.frame_start, scene.frame_end + 1)


def _copy_mesh(target: ExportScene, mouth: Collection, mesh: MeshObject, skeleton: Object) -> MeshObject:
    """Copy a mesh, with the modifiers that the viewport shows applied to it and to each of its shape keys."""
    keys = shape_keys(mesh.data)
    unposed = [(modifier, "show_viewport", False) for modifier in mesh.modifiers if modifier.type == "ARMATURE"]
    with borrowed([*unposed, (mesh, "show_only_shape_key", True), (mesh, "active_shape_key_index", 0)]):
        graph = bpy.context.evaluated_depsgraph_get()
        evaluated = mesh.evaluated_get(graph)
        data = bpy.data.meshes.new_from_object(evaluated, preserve_all_data_layers=True, depsgraph=graph)
        copy = target.add(mesh, data)
        copy.shape_key_clear()
        for index, key in enumerate(keys):
            mesh.active_shape_key_index = index
            points = read_array(mesh.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices, "co")
            if len(points) != len(data.vertices):
                raise InputError(f"a modifier changes its vertex count with {key.name}", "apply or hide it", mesh.name)
            shape = copy.shape_key_add(name=key.name, from_mix=False)
            shape.slider_min, shape.slider_max = key.slider_min, key.slider_max
            write_array(shape.data, "co", points)
    for name in [each.name for each in data.attributes if each.name.startswith((".cuspid_", "cuspid_"))]:
        data.attributes.remove(data.attributes[name])
    data.id_properties_clear()
    for i, slot in enumerate(mesh.material_slots):
        data.materials[i] = slot.material
    origin = rig_from(mouth, mesh)
    data.transform(target.export_from_rig @ origin, shape_keys=True)
    if origin.is_negative:
        data.flip_normals()
    copy.parent = skeleton
    if unposed:
        assign(copy.modifiers.new("Armature", "ARMATURE"), object=skeleton)
    return copy


def _copy_materials(target: ExportScene) -> None:
    plain = target.materials
    for slot in (slot for mesh in target.meshes.values() for slot in mesh.material_slots if slot.material):
        if (original := slot.material) not in plain:
            plain[original] = target.adopt(original.copy(), original)
            for image in materials.flatten(plain[original], target.textures, target.metres):
                target.adopt(image)
        slot.material = plain[original]


def _bake_motion(target: ExportScene, scene: Scene, frames: range, rig: RigObject, skeleton: Object) -> None:
    copies, places = target.meshes, []
    poses: dict[str, list[Matrix]] = {bone.name: [] for bone in rig.data.bones}
    values: dict[MeshObject, list[Array]] = {mesh: [] for mesh in copies if mesh.data.shape_keys}
    # Only bones and values are read, so the meshes need not be deformed on every frame.
    idle = [(modifier, "show_viewport", False) for mesh in copies for modifier in mesh.modifiers]
    with borrowed(idle):
        for frame in frames:
            scene.frame_set(frame)
            places.append(Matrix.Scale(target.metres, 4) @ rig.matrix_world @ target.export_from_rig.inverted())
            for name, bases in poses.items():
                bone = rig.pose.bones[name]
                local = rig.convert_space(pose_bone=bone, matrix=bone.matrix, from_space="POSE", to_space="LOCAL")
                bases.append(target.in_metres(local))
            for mesh, rows in values.items():
                rows.append(np.array([0 if key.mute else key.value for key in shape_keys(mesh.data)]))
    target.scene.view_layers[0].update()
    target.key(skeleton, frames, places)
    for name, bases in poses.items():
        target.key(skeleton.pose.bones[name], frames, bases)
    for mesh, rows in values.items():
        for key, curve in list(zip(shape_keys(copies[mesh].data), np.transpose(rows), strict=True))[1:]:
            key.value = curve[0]
            if np.ptp(curve) > STILL:
                key_curve(key.id_data, key.path_from_id("value"), 0, frames, curve)
                target.moves = True
