"""Having Cycles turn a node tree into pictures. It runs in a second Blender, as this one is busy rendering."""

import json
import os
import subprocess
import sys
import zlib
from collections.abc import Collection, Hashable, Iterator, Mapping
from pathlib import Path
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import ID, Image, NodeTree

from ....core.bridge.scene import Array
from ....core.errors import InputError
from ...state.paths import on_disk, scratch_folder

SCRIPT = Path(__file__).with_name("cycles_process.py")
LAYOUT = {each.identifier for each in bpy.types.Node.bl_rna.properties} - {"mute", "name", "bl_idname"}
"""These properties of a node do not change what it computes."""


def run_cycles(
    owner: ID, others: Collection[ID], task: Mapping[str, object], pictures: Collection[str]
) -> dict[str, Array]:
    """Return the RGBA pictures, top row first, of a task on a material or a world."""
    painted = [image for image in set(_images(cast(Any, owner).node_tree)) if image.is_dirty]
    with scratch_folder() as folder:
        for i, image in enumerate(painted):
            np.save(folder / f"painted{i}.npy", pixels_of(image))
        listed = {"painted": [image.name for image in painted], "pictures": list(pictures)}
        (folder / "task.json").write_text(json.dumps({**task, **listed}))
        blocks = {each.original for each in (owner, *others)}
        bpy.data.libraries.write(str(folder / "blocks.blend"), blocks, path_remap="ABSOLUTE", fake_user=True)
        # With the artist's own profile, a factory start could remove the wheels of their extensions.
        environment = os.environ | {"BLENDER_USER_RESOURCES": str(folder)}
        if bpy.app.binary_path:
            command = [bpy.app.binary_path, "--background", "--factory-startup", "--python", str(SCRIPT), "--"]
        else:
            command = [sys.executable, "-P", str(SCRIPT)]
            environment["PYTHONPATH"] = str(Path(bpy.utils.resource_path("LOCAL")).parents[1])
        done = subprocess.run([*command, folder], env=environment, stdin=subprocess.DEVNULL, capture_output=True)
        if not all((folder / f"{name}.npy").exists() for name in pictures):
            print(done.stderr.decode(errors="replace"), file=sys.stderr)
            raise InputError("Cycles could not bake it; see the console", "feed it with plain images", owner.name)
        return {name: np.load(folder / f"{name}.npy") for name in pictures}


def tree_key(tree: NodeTree, frame: int) -> Hashable:
    """Return a value that changes whenever what an evaluated tree computes may have."""
    links = ((link.from_socket.path_from_id(), link.to_socket.path_from_id(), link.is_muted) for link in tree.links)
    nodes: Any = tree.nodes
    inputs = (_value(getattr(each, "default_value", 0), frame) for n in nodes for each in (*n.inputs, *n.outputs))
    return *links, *inputs, *(_settings(node, frame, LAYOUT) for node in nodes)


def image_key(image: Image) -> Hashable:
    """Return a value that changes whenever an image's pixels may have."""
    image = image.original
    held: Hashable = image.filepath
    if image.is_dirty or image.source == "GENERATED":
        held = zlib.crc32(pixels_of(image).data)
    elif image.packed_file:
        held = zlib.crc32(image.packed_file.data)
    elif (path := on_disk(image.filepath_from_user())).is_file():
        held = str(path), path.stat().st_mtime_ns
    elif image.source == "FILE":
        raise InputError("this texture is missing", "find it with File > External Data", image.filepath)
    return image.session_uid, image.colorspace_settings.name, held


def pixels_of(image: Image) -> Array:
    """Return an image's values (h, w, channels), bottom row first."""
    pixels = np.empty((image.size[1], image.size[0], image.channels), np.float32)
    if not pixels.size:
        raise InputError("this texture cannot be read", "load it again", image.name)
    cast(Any, image.pixels).foreach_get(pixels.ravel())
    return pixels


def _images(tree: NodeTree) -> Iterator[Image]:
    for node in tree.nodes:
        if image := getattr(node, "image", None):
            yield image.original
        if group := getattr(node, "node_tree", None):
            yield from _images(group)


def _settings(owner: Any, frame: int, skipped: Collection[str] = ("rna_type",)) -> Hashable:
    names = (each.identifier for each in owner.bl_rna.properties if each.identifier not in skipped)
    return tuple(_value(getattr(owner, name), frame) for name in names)


def _value(value: Any, frame: int) -> Hashable:
    if isinstance(value, NodeTree):
        return tree_key(value, frame)
    if isinstance(value, Image):
        return image_key(value), frame if value.source in ("SEQUENCE", "MOVIE") else 0
    if isinstance(value, ID):
        return value.name, _value(getattr(value.original, "matrix_basis", None), frame)
    if isinstance(value, bpy.types.ImageUser):
        return value.frame_start, value.frame_offset, value.frame_duration
    if isinstance(value, bpy.types.bpy_struct):
        return _settings(value, frame)
    if value is None or isinstance(value, str | int | float):
        return value
    return tuple(_value(each, frame) for each in value)
