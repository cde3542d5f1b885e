"""Stand-ins are shown in place of a mouth's own meshes, which stay unchanged: a design, a restoration or a heat map."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Material

from ...core.bridge import ROWS, Row, name_of, row_of
from ...core.bridge.scene import Array, Mesh, Mouth
from ..blender.arrays import attribute, write_array
from ..blender.borrowed import assign
from ..blender.types import MeshObject
from ..state import parts
from ..state.mouth import Collection
from . import images, rows
from .materials import ENAMEL, GUM, OPAQUE, channels_in, pack_map, retextured
from .meshes import follow_row, neck_opacity, quad_mesh
from .rig import add_subdivision, meshes_of, row_of_soft
from .soft import meshes as soft


@dataclass(frozen=True, eq=False)
class Key:
    """A shape key's `offsets` in mm, by tooth or gum, of which the meshes already hold the share that is `built_in`."""

    offsets: Mapping[int | str, Array]
    built_in: float = 0.0
    value: float = 0.0

    def of(self, part: int | str, mesh: Mesh) -> Array:
        """Return a mesh's offsets. It has none if they were made for one that the artist has cut."""
        own = self.offsets.get(part, ())
        return np.asarray(own) if len(own) == len(mesh.vertices) else np.zeros_like(mesh.vertices)


def show(mouth: Collection, kind: parts.MeshKind) -> None:
    hide(mouth)
    bpy.context.view_layer.update()
    for own in rows.shown_meshes(mouth):
        if own.name in bpy.context.view_layer.objects and not own.hide_get():
            assign(mouth.cuspid_restore.hidden.add(), mesh=own, rendered=not own.hide_render)
            parts.set_shown(own, False)
    for stand_in in parts.find_all(mouth, kind).values():
        parts.set_shown(stand_in, True)
    mouth.cuspid_restore.shown = kind
    soft.show(mouth)


def hide(mouth: Collection) -> None:
    """Show the mouth's own meshes again. A heat map is soon out of date, so it is not kept."""
    state = mouth.cuspid_restore
    if state.shown == parts.HEAT:
        discard(mouth, parts.HEAT)
    for stand_in in parts.find_all(mouth, parts.MeshKind(state.shown)).values():
        parts.set_shown(stand_in, False)
    for hidden in state.hidden:
        if hidden.mesh:
            parts.set_shown(hidden.mesh, True)
            hidden.mesh.hide_render = not hidden.rendered
    state.hidden.clear()
    if state.shown:
        state.shown = ""
        soft.show(mouth)


def discard(mouth: Collection, kind: parts.MeshKind) -> None:
    for row, stand_in in parts.find_all(mouth, kind).items():
        parts.forget(mouth, kind, row)
        bpy.data.batch_remove([stand_in, stand_in.data] if stand_in.data.users == 1 else [stand_in])


def shown_meshes(mouth: Collection) -> dict[MeshObject, Row]:
    """Return the teeth and gums that are in use, with their rows: the restored or designed ones, or else its own."""
    if (kind := mouth.cuspid_restore.shown) in (parts.RESTORED, parts.DESIGNED):
        return {each: _row_named(key) for key, each in parts.find_all(mouth, parts.MeshKind(kind)).items()}
    own = rows.shown_meshes(mouth)
    return {each: row for row in ROWS for each in meshes_of(mouth, row) if each in own}


def build(
    mouth: Collection,
    kind: parts.MeshKind,
    shown: Mouth,
    materials: Sequence[Material],
    keys: Mapping[str, Key] | None = None,
    is_joined: bool = True,
) -> dict[str, MeshObject]:
    """Make a stand-in for each row, from its teeth and then its gum, or else one for each of those."""
    discard(mouth, kind)
    groups: dict[str, dict[int | str, Mesh]] = defaultdict(dict)
    for part, mesh in (*shown.teeth.items(), *shown.gums.items()):
        name = str(part) if isinstance(part, int) else f"gum {part}"
        groups[_row_named(name) if is_joined else name][part] = mesh
    for name, meshes in groups.items():
        title = f"{name} {name_of(int(name))}" if name.isdecimal() else name
        stand_in = _add(mouth, kind, name, f"{kind.title()} {title}", meshes, keys or {})
        for each in materials:
            stand_in.data.materials.append(each)
        add_subdivision(stand_in)
        follow_row(mouth, stand_in, _row_named(name))
    return parts.find_all(mouth, kind)


def add_rigid(mouth: Collection, kind: parts.MeshKind, name: str, mesh: Mesh, material: Material) -> None:
    """Add a further mesh to those of this kind. Its name ends with the row that it moves with."""
    data = quad_mesh(f"{kind.title()} {name}", replace(mesh, vertices=mesh.vertices * mouth.cuspid.units_per_mm))
    data.materials.append(material)
    follow_row(mouth, parts.add_object(mouth, kind, name, data), _row_named(name))


def dress(mouth: Collection, kind: parts.MeshKind, folder: Path | None = None) -> list[Material]:
    """Return new copies of the enamel and the gum, with the maps in this folder, or else with the kind's last ones."""
    copies = []
    for tissue in (ENAMEL, GUM):
        if folder:
            _discard_maps(mouth, f"{kind}_{tissue.atlas}")
            for channel in channels_in(folder, tissue):
                pack_map(mouth, folder, tissue, channel, prefix=f"{kind}_")
        copies.append(copy := retextured(mouth, tissue, f"{kind}_"))
        if old := parts.find(mouth, parts.MATERIAL, key := f"{kind} {tissue.atlas}"):
            old.user_remap(copy)
            bpy.data.materials.remove(old)
        copy.name = f"Cuspid {kind.title()} {tissue.name}"
        parts.remember(mouth, parts.MATERIAL, key, copy)
    return copies


def undress(mouth: Collection, kind: parts.MeshKind) -> None:
    """Remove the kind's materials and maps."""
    _discard_maps(mouth, f"{kind}_")
    for key, each in parts.find_all(mouth, parts.MATERIAL).items():
        if key.startswith(f"{kind} "):
            parts.forget(mouth, parts.MATERIAL, key)
            bpy.data.materials.remove(each)


def _discard_maps(mouth: Collection, prefix: str) -> None:
    for key, image in parts.find_all(mouth, parts.TEXTURE).items():
        if key.startswith(prefix):
            parts.forget(mouth, parts.TEXTURE, key)
            images.discard(image)


def _row_named(name: str) -> Row:
    return row_of(int(name)) if name.isdecimal() else row_of_soft(name)


def _add(
    mouth: Collection,
    kind: parts.MeshKind,
    key: str,
    name: str,
    meshes: Mapping[int | str, Mesh],
    keys: Mapping[str, Key],
) -> MeshObject:
    """Add one object of these teeth and gums. Its second material is the gum's."""
    units, pieces = mouth.cuspid.units_per_mm, list(meshes.values())
    moves = {
        title: np.vstack([each.of(part, mesh) for part, mesh in meshes.items()]) * units
        for title, each in keys.items()
        if each.offsets.keys() & meshes.keys()
    }
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in pieces)])
    quads = np.vstack([mesh.quads + start for mesh, start in zip(pieces, starts, strict=False)])
    vertices = np.vstack([mesh.vertices for mesh in pieces]) * units
    vertices -= sum(keys[title].built_in * move for title, move in moves.items())
    data = quad_mesh(name, Mesh(vertices, quads, np.vstack([mesh.uv for mesh in pieces])))
    is_gum = np.repeat([isinstance(part, str) for part in meshes], [len(mesh.quads) for mesh in pieces])
    write_array(data.polygons, "material_index", is_gum, np.int32)
    write_array(attribute(data, OPAQUE, "FLOAT"), "value", np.concatenate([neck_opacity(mesh) for mesh in pieces]))
    added = parts.add_object(mouth, kind, key, data)
    if moves:
        added.shape_key_add(name="Basis")
    for title, move in moves.items():
        shape = assign(added.shape_key_add(name=title, from_mix=False), value=keys[title].value)
        write_array(shape.data, "co", vertices + move)
    return added
