"""Images packed into the .blend, so that it can be moved and outlives the result folder."""

import hashlib
from pathlib import Path

import bpy
from bpy.types import Collection, Image

from . import parts

DIGEST = "cuspid_sha256"


def replace(mouth: Collection, kind: str, key: str, data: bytes) -> Image:
    """Pack a JPEG file as the mouth's image of this kind and key, and put it wherever the one before was used."""
    name = f"{key}.jpg"
    image = bpy.data.images.new(name, 1, 1)
    if old := parts.find(mouth, kind, key):
        old.user_remap(image)
        discard(old)
        image.name = name
    image.filepath_raw = f"//textures/{bpy.path.clean_name(mouth.name)}_{kind}_{name}"
    image.pack(data=data, data_len=len(data))
    image.source = "FILE"
    image[DIGEST] = hashlib.sha256(data).hexdigest()
    parts.remember(mouth, kind, key, image)
    return image


def discard(image: Image) -> None:
    """Remove an image of ours, unless the artist has painted on it or taken it out of the .blend."""
    if image.is_dirty:
        image.pack()
    if image.packed_file and hashlib.sha256(image.packed_file.data).hexdigest() == image.get(DIGEST):
        bpy.data.images.remove(image)
    else:
        image.name += " (old)"
        image.use_fake_user = True


def file_bytes(image: Image) -> bytes:
    return image.packed_file.data if image.packed_file else Path(image.filepath_from_user()).read_bytes()
