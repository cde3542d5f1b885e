"""Images packed into the .blend, so that it can be moved and outlives the result folder."""

import hashlib
import itertools
import re
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Collection, Image
from PIL import Image as Picture

from ..core.errors import InputError
from ..core.geometry.arrays import Array
from ..core.media.colour import to_linear, to_srgb
from . import parts
from .colour import srgb_name
from .paths import on_disk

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
    image.source, image.colorspace_settings.name = "FILE", srgb_name()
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
    return image.packed_file.data if image.packed_file else on_disk(image.filepath_from_user()).read_bytes()


def as_file(image: Image, folder: Path, gain: Array | None = None) -> Image:
    """A new image of a new file in `folder`: this one as it is now, with its linear colour multiplied by `gain`."""
    stored = not image.is_dirty and image.source == "FILE"
    if stored and not (image.packed_file or on_disk(image.filepath_from_user()).is_file()):
        raise InputError("this texture is missing", "find it with File > External Data", image.filepath)
    folder.mkdir(exist_ok=True)
    suffix = on_disk(image.filepath_raw).suffix if stored else ".png"
    stem = bpy.path.clean_name(re.sub(r"(\.\w{3,4})*$", "", image.name))
    names = (f"{stem}{f'_{number}' if number else ''}{suffix}" for number in itertools.count())
    path = next(folder / name for name in names if not (folder / name).exists())
    if stored and gain is None:
        path.write_bytes(file_bytes(image))
    else:
        pixels = np.empty((image.size[1], image.size[0], image.channels), np.float32)
        image.pixels.foreach_get(pixels.ravel())
        colour = pixels[::-1, :, :3]
        codes = np.rint(255 * colour.clip(0, 1)).astype(np.uint8)
        if not image.colorspace_settings.is_data:
            codes = to_srgb((colour if image.is_float else to_linear(codes)) * (1 if gain is None else gain))
        Picture.fromarray(codes).save(path, quality=95, subsampling=0)
    loaded = bpy.data.images.load(str(path))
    is_as_it_was = (stored and gain is None) or image.colorspace_settings.is_data
    loaded.colorspace_settings.name = image.colorspace_settings.name if is_as_it_was else srgb_name()
    return loaded
