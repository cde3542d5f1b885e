"""An export's deep maps, which `cuspid export` bakes, and the normal maps of its levels of detail."""

import json
import shutil
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import bpy
import numpy as np
from bpy.types import Image, Material
from PIL import Image as Pillow

from ....core.bridge import LEVELS, MAPS, RECORD, TILES, Delivery
from ....core.bridge.levels import as_8_bits, joined, level_normals, rasterise, read_map, tile_corner, write_map
from ....core.bridge.scene import TEXTURES, write_state
from ...blender.arrays import attribute, read_array, write_array
from ...blender.borrowed import borrowed
from ...blender.colour_spaces import linear_name, set_space, srgb_name
from ...blender.nodes import Node, nodes_of, source_of
from ...scene import images, materials, results
from ...state import parts
from ...state.mouth import Collection
from ...state.paths import on_disk
from ...state.stored import active_mouth
from ...ui.jobs import Job
from ..photos.actions import ticked_views
from .export_scene import ExportScene
from .levels import Patch

PLAIN_PX = 1024
"""The size of a level's normal map for a material that has none to go by."""


@dataclass(frozen=True)
class DeepMaps:
    """The maps that were `wanted`, in a `folder`. They are the mouth's `stored` ones if none could be baked."""

    wanted: Delivery
    folder: Path
    stored: bool

    @property
    def remarks(self) -> list[str]:
        why = "as the photos are gone or the maps have been painted on"
        return [f"The maps are the mouth's own, with the detail of 8 bits, {why}"] if self.stored else []


def bake_maps(job: Job, wanted: Delivery) -> Generator[list[str], None, DeepMaps]:
    """Bake the mouth as it is now, from the ticked photos and in its shades. An artist's painting is kept instead."""
    mouth, given, baked = active_mouth(job.scene), job.folder / "given", job.folder / "baked"
    own = _shown_maps(mouth)
    painted = not all(map(images.is_untouched, own.values()))
    if mouth.cuspid_restore.shown == parts.DESIGNED:
        from ...scene.design.designing import designed  # It loads the solver.

        given.mkdir()
        write_state(replace(designed(mouth), without=mouth.cuspid_soft.without), given)
        results.write_backgrounds(mouth, given)
    else:
        results.write_folder(mouth, given)
    for key, image in own.items():
        images.write_as_shown(image, given / TEXTURES).replace(given / TEXTURES / f"{key}.jpg")
    options = [f"--output={baked}", f"--maps={wanted.maps}", f"--map-size={wanted.size}", *["--udim"] * wanted.udim]
    options += ["--stored"] if painted else [f"--view={name}" for name in ticked_views(job.scene)]
    for atlas, material in parts.find_all(mouth, parts.MATERIAL).items():
        is_exported = atlas in TILES and atlas not in mouth.cuspid_soft.without
        if is_exported and (shade := material.node_tree and material.node_tree.nodes.get(materials.SHADE)):
            gain = cast(Node, shade).inputs[materials.MIX_B].default_value[:3]
            options.append(f"--tint={atlas}={','.join(map(str, gain))}")
    yield ["export", str(given), *options]
    return DeepMaps(wanted, baked, json.loads((baked / RECORD).read_bytes())["source"] == "stored")


def copy_maps(maps: DeepMaps, folder: Path) -> None:
    """Copy the files, with a record of how to read them."""
    shutil.copytree(maps.folder / MAPS, folder)
    record = json.loads((maps.folder / RECORD).read_text().replace(f'"{MAPS}/', '"'))
    del record["mesh"], record["levels"]
    (folder / RECORD).write_text(json.dumps(record, indent=1))


def move_to_tiles(copy: ExportScene, mouth: Collection) -> None:
    """Move the UVs of each face that has one of the mouth's own materials into the UDIM tile of that atlas."""
    atlases = _atlases(copy, mouth)
    for data in (mesh.data for mesh in copy.meshes.values() if mesh.data.uv_layers and mesh.data.materials):
        corners = np.array([tile_corner(atlases.get(material, "")) for material in data.materials])
        slots, sides = (
            read_array(data.polygons, name, 1, np.int32).ravel() for name in ("material_index", "loop_total")
        )
        uv = attribute(data, data.uv_layers[0].name)  # The layer's own `uv` may be memory that the original shares.
        write_array(uv, "vector", read_array(uv, "vector", 2) + corners.take(slots.repeat(sides), 0, mode="clip"))


def use_deep_maps(copy: ExportScene, mouth: Collection, wanted: Delivery, folder: Path) -> None:
    """Put the files of `folder` in place of the mouth's own maps."""
    own = _shown_maps(mouth)
    keys = {image: key for key, image in own.items()}
    for original, material in copy.materials.items():
        for node in nodes_of(material, "TEX_IMAGE"):
            atlas, _, kind = keys.get(cast(Node, original.node_tree.nodes[node.name]).image, "").partition("_")
            if atlas in TILES and (path := folder / wanted.file_name(atlas, kind)).exists():
                on_disk(node.image.filepath).unlink(missing_ok=True)
                node.image = copy.adopt(_load(path, kind))
    for material, atlas in _atlases(copy, mouth).items():
        for shader in nodes_of(material, "BSDF_PRINCIPLED")[:1] if f"{atlas}_colour" not in own else ():
            for row, (kind, name) in enumerate(materials.SOCKETS.items()):
                if atlas in json.loads((folder / RECORD).read_bytes())["maps"].get(kind, {}).get("files", ()):
                    image = copy.adopt(_load(folder / wanted.file_name(atlas, kind), kind))
                    materials.connect_map(shader, shader.inputs[name], kind, image, row)
            shader.inputs["Base Color"].default_value = 1, 1, 1, 1
    copy.has_deep_maps = True


@contextmanager
def use_level_normals(
    copy: ExportScene, mouth: Collection, patches: Sequence[Patch], level: int, wanted: Delivery | None, folder: Path
) -> Iterator[None]:
    """Bake a level's normal map for each material into `folder`, and use it for a while."""
    atlases = _atlases(copy, mouth)
    with ExitStack() as undo:
        for material in dict.fromkeys(patch.material for patch in patches):
            if not (texture := _normal_texture(material)):
                continue
            atlas, own = atlases.get(material), [patch for patch in patches if patch.material == material]
            relief = read_map(on_disk(texture.image.filepath), LEVELS[level].map_size) if texture.image else None
            size = PLAIN_PX if relief is None else len(relief)
            full = rasterise(joined([patch.full for patch in own]), size)
            normals = level_normals(full, [patch.reduced for patch in own], relief, size)
            folder.mkdir(exist_ok=True)
            if wanted and atlas:
                write_map(path := folder / wanted.file_name(atlas, "normal", level), "normal", normals)
            else:
                path = folder / f"{atlas or bpy.path.clean_name(material.name)}_normal_lod{level}.png"
                Pillow.fromarray(as_8_bits(normals)).save(path, compress_level=3)
            undo.enter_context(borrowed([(texture, "image", copy.adopt(_load(path, "normal")))]))
        yield


def _shown_maps(mouth: Collection) -> dict[str, Image]:
    """Return the maps of the meshes that are shown, by atlas and channel."""
    maps, prefix = parts.find_all(mouth, parts.TEXTURE), f"{parts.DESIGNED}_"
    if mouth.cuspid_restore.shown == parts.DESIGNED:
        maps |= {key.removeprefix(prefix): each for key, each in maps.items() if key.startswith(prefix)}
    return {key: each for key, each in maps.items() if key.partition("_")[0] in TILES}


def _atlases(copy: ExportScene, mouth: Collection) -> dict[Material, str]:
    """Return the atlas of each copy of the mouth's own materials."""
    own = [
        (key.removeprefix(f"{parts.DESIGNED} "), each) for key, each in parts.find_all(mouth, parts.MATERIAL).items()
    ]
    return {copy.materials[each]: atlas for atlas, each in own if each in copy.materials and atlas in TILES}


def _normal_texture(material: Material) -> Node:
    """Return the node of a material's normal map, adding one if need be, or None for relief of another kind."""
    for shader in nodes_of(material, "BSDF_PRINCIPLED")[:1]:
        if not (socket := shader.inputs["Normal"]).is_linked:
            materials.connect_map(shader, socket, "normal", None, len(materials.SOCKETS))
        normal = source_of(socket)
        texture = source_of(normal.inputs["Color"]) if normal.type == "NORMAL_MAP" else None
        if texture and texture.type == "TEX_IMAGE" and (not texture.image or texture.image.source == "FILE"):
            return texture
    return None


def _load(path: Path, kind: str) -> Image:
    image = bpy.data.images.load(str(path))
    if kind == "colour":
        set_space(image, linear_name() if path.suffix == ".exr" else srgb_name())
    else:
        image.colorspace_settings.is_data = True
    return image
