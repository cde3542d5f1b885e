"""The meshes that a render shows of a mouth, each in its row's tracked frame and under the number that core knows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from bpy.types import Depsgraph, LayerCollection, Material, Object
from scipy.spatial import KDTree

from ....core.bridge import ROWS, WHOLE_ARCH, Row, row_of
from ....core.bridge.rendering import GUM, subdivided
from ....core.bridge.scene import GUM_RING, RINGS, VERTEX_COUNT, Array, Mesh, Mouth, apply, tooth_uv
from ....core.errors import InputError
from ...blender.arrays import attribute, read_array
from ...scene.cameras import OPENCV_FROM_BLENDER, unscaled
from ...scene.rows import PART
from ...state import parts
from ...state.settings import Scene
from .choices import ADDED

MOST_LEVELS = 2
"""An added mesh is subdivided at most this often, after which its smooth normals hide its facets."""


@dataclass(frozen=True, eq=False)
class Piece:
    """A tooth, a row's GUM, or an added mesh. A quad has the material in its slot of the evaluated `owner`."""

    number: int
    row: Row
    mesh: Mesh
    slots: Array
    owner: Object

    @property
    def is_added(self) -> bool:
        return self.number in ADDED[self.row]

    @property
    def materials(self) -> dict[int, Material | None]:
        slots = self.owner.material_slots
        return {i: slots[min(i, len(slots) - 1)].material if slots else None for i in np.unique(self.slots).tolist()}


def read_pieces(graph: Depsgraph, scene: Scene, camera_from_row: Mapping[Row, Array], original: Mouth) -> list[Piece]:
    """Return what the graph shows of the scene's mouth, of all else in its collection, and of all under its rig."""
    mouth = scene.cuspid.mouth
    if not (mouth and (rig := parts.find(mouth, parts.RIG))):
        raise InputError("the scene has no mouth with a rig", "track the clip and set the replacement up again")
    rig_from_world = rig.evaluated_get(graph).matrix_world.inverted_safe()
    rig_from_camera = unscaled(rig_from_world @ graph.scene_eval.camera.matrix_world)
    camera_from_world = OPENCV_FROM_BLENDER @ np.linalg.inv(np.array(rig_from_camera)) @ np.array(rig_from_world)
    camera_from_world[:3] /= mouth.cuspid.units_per_mm
    from_world = {row: np.linalg.inv(camera_from_row[row]) @ camera_from_world for row in ROWS}
    names = {part.block: part.name.partition(":")[::2] for part in mouth.cuspid.parts}
    excluded = {each.collection for each in _layers(scene.view_layers[0].layer_collection) if each.exclude}
    if mouth in excluded:
        excluded -= {mouth, *mouth.children_recursive}
    members = {*mouth.all_objects, *rig.children_recursive}
    members = {each for each in members if not excluded.issuperset(each.users_collection)}
    pieces = []
    for instance in graph.object_instances:
        owner = (instance.parent if instance.is_instance else instance.object).original
        thing: Any = instance.object
        if owner not in members or thing.type != "MESH" or not thing.data.polygons:
            continue
        kind, key = names.get(owner, ("", ""))
        if thing.is_holdout or not owner.visible_camera or kind in (parts.LIPS, parts.SOFT, parts.SCAN, parts.CUSPS):
            continue
        mesh, faces = _read_mesh(thing.data, 0 if kind else _levels(owner))
        slots = _per_face(thing.data, "material_index")[faces]
        world = apply(np.array(instance.matrix_world), mesh.vertices)
        if np.linalg.det(np.array(instance.matrix_world)) < 0:
            mesh = Mesh(world, mesh.quads[:, ::-1], mesh.uv[:, ::-1])
        placed = {row: replace(mesh, vertices=apply(from_world[row], world)) for row in ROWS}
        row = _row(owner, names) or min(ROWS, key=lambda row: _mm_from_gum_line(placed[row], original, row))
        numbers = _numbers(thing.data, kind, key, row, placed[row], slots)
        evaluated = thing.original.evaluated_get(graph)
        for number in np.unique(numbers).tolist():
            chosen = numbers == number
            pieces.append(Piece(number, row, part_of(placed[row], chosen), slots[chosen], evaluated))
    return pieces


def _layers(layer: LayerCollection) -> Iterator[LayerCollection]:
    for child in layer.children:
        yield child
        yield from _layers(child)


def _levels(thing: Object) -> int:
    """Return the subdivision of an added mesh. The helper scene does none, so that teeth keep their topology."""
    modifiers: Any = thing.modifiers
    smoothing = [each for each in modifiers if getattr(each, "subdivision_type", "") == "CATMULL_CLARK"]
    return min(sum(each.render_levels for each in smoothing if each.show_render), MOST_LEVELS)


def _read_mesh(data: Any, levels: int) -> tuple[Mesh, Array]:
    """Return a mesh as quads, and the face that each is from. A triangle repeats its last corner."""
    vertices = read_array(attribute(data, "position"), "vector").astype(float)
    corners = read_array(attribute(data, ".corner_vert"), "value", 1, np.int32).ravel()
    starts = read_array(data.polygons, "loop_start", 1, np.int32).ravel()
    sizes, faces = np.diff(starts, append=len(corners)), np.arange(len(starts))
    layer = next((each for each in data.uv_layers if each.active_render), None)
    uv = read_array(layer.uv, "vector", 2) if layer else np.zeros((len(corners), 2))
    for _ in range(levels):
        mesh, faces = subdivided(vertices, corners, uv, sizes), faces.repeat(sizes)
        vertices, corners, uv, sizes = mesh.vertices, mesh.quads.ravel(), mesh.uv.reshape(-1, 2), np.full(len(faces), 4)
    loops = np.arange(len(corners))
    if (sizes != 4).any():
        faces = read_array(data.loop_triangle_polygons, "value", 1, np.int32).ravel()
        loops = read_array(data.loop_triangles, "loops", 3, np.int32)[:, [0, 1, 2, 2]]
    return Mesh(vertices, corners[loops].reshape(-1, 4), uv[loops].reshape(-1, 4, 2)), faces


def _per_face(data: Any, name: str) -> Array:
    if name not in data.attributes:
        return np.zeros(len(data.polygons), np.int32)
    return read_array(attribute(data, name), "value", 1, np.int32).ravel()


def _row(thing: Object | None, names: Mapping[Any, tuple[str, str]]) -> Row | None:
    """Return the row that an object is of or moves with, if it tells."""
    if thing is None:
        return None
    kind, key = names.get(thing, ("", ""))
    if kind == parts.TOOTH:
        return row_of(int(key))
    bones = {thing.parent_bone, *thing.vertex_groups.keys()}
    for row, bone in zip(ROWS, (parts.HEAD_BONE, parts.JAW_BONE), strict=True):
        if key == row or bone in bones:
            return row
    return _row(thing.parent, names)


def _mm_from_gum_line(mesh: Mesh, mouth: Mouth, row: Row) -> float:
    teeth = (each for fdi, each in mouth.teeth.items() if row_of(fdi) == row and len(each.vertices) == VERTEX_COUNT)
    lines = [tooth.vertices[RINGS[GUM_RING]] for tooth in teeth]
    return float(KDTree(np.vstack(lines)).query(mesh.vertices)[0].min()) if lines else np.inf


def _numbers(data: Any, kind: str, key: str, row: Row, mesh: Mesh, slots: Array) -> Array:
    """Return the number of the piece that each quad belongs to."""
    if kind == parts.ROW and PART in data.attributes:
        numbers = read_array(attribute(data, PART), "value", 1, np.int32).ravel()[mesh.quads[:, 0]]
        return np.where(numbers > 0, numbers, GUM)
    if key.startswith(parts.BRACES):
        return np.full(len(slots), ADDED[row][0])
    if kind in (parts.ROW, parts.RESTORED, parts.DESIGNED, parts.HEAT):
        teeth, atlas = _atlas(row)
        return np.where(slots == 1, GUM, teeth[atlas.query(mesh.uv.mean(axis=1))[1]])
    number = int(key) if kind == parts.TOOTH else GUM if kind else ADDED[row][int(mesh.vertices[:, 0].mean() > 0)]
    return np.full(len(slots), number)


@cache
def _atlas(row: Row) -> tuple[Array, KDTree]:
    """Return the tooth of each quad of a row's templates, and a tree of those quads' places in the atlas."""
    teeth = WHOLE_ARCH[row]
    places = np.array([tooth_uv(fdi).mean(axis=1) for fdi in teeth])
    return np.repeat(teeth, places.shape[1]), KDTree(places.reshape(-1, 2))


def part_of(mesh: Mesh, chosen: Array) -> Mesh:
    used, quads = np.unique(mesh.quads[chosen], return_inverse=True)
    return Mesh(mesh.vertices[used], quads.reshape(-1, 4), mesh.uv[chosen])
