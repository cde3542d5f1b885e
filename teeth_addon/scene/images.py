"""Images packed into the .blend, so that it can be moved and outlives the result folder."""

import hashlib
import itertools
import re
from io import BytesIO
from pathlib import Path
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Image
from PIL import Image as Pillow

from ...core.bridge.scene import Array, to_linear, to_srgb
from ...core.errors import InputError
from ..blender.colour_spaces import set_space, srgb_name
from ..state import parts
from ..state.mouth import Collection
from ..state.paths import on_disk

DIGEST = "cuspid_sha256"
"""A property of each image that is a part of a mouth, which tells whether the artist has changed it."""
JPEG_QUALITY = 90


def as_jpeg(picture: Pillow.Image) -> bytes:
    picture.save(file := BytesIO(), "JPEG", quality=JPEG_QUALITY)
    return file.getvalue()


def pack_jpeg(name: str, data: bytes, path: str = "") -> Image:
    """Return a new sRGB image that holds this file. Unpacking it would write it to `path`."""
    image = bpy.data.images.new(name, 1, 1)
    image.filepath_raw = path
    image.pack(data=data, data_len=len(data))
    image.source = "FILE"
    set_space(image, srgb_name())
    return image


def pack_part(mouth: Collection, kind: parts.Kind[Image], key: str, data: bytes) -> Image:
    """Pack a JPEG file as the mouth's image of this kind and key, and put it wherever the one before was used."""
    name = f"{key}.jpg"
    image = pack_jpeg(name, data, f"//textures/{bpy.path.clean_name(mouth.name)}_{kind}_{name}")
    if old := parts.find(mouth, kind, key):
        old.user_remap(image)
        discard(old)
        image.name = name
    image[DIGEST] = hashlib.sha256(data).hexdigest()
    parts.remember(mouth, kind, key, image)
    return image


def is_untouched(image: Image) -> bool:
    """Return whether an image of ours is still packed as it was baked."""
    return not image.is_dirty and image.packed_file is not None and is_stored_as_baked(image)


def is_stored_as_baked(image: Image) -> bool:
    """Return whether its file is the one that was baked, whatever has been painted since and not saved."""
    is_there = image.packed_file or on_disk(image.filepath_from_user()).is_file()
    return bool(is_there) and hashlib.sha256(file_bytes(image)).hexdigest() == image.get(DIGEST)


def discard(image: Image) -> None:
    """Remove an image of ours, unless the artist has painted on it or unpacked it."""
    if image.is_dirty:
        image.pack()
    if is_untouched(image):
        bpy.data.images.remove(image)
    else:
        image.name += " (old)"
        image.use_fake_user = True


def file_bytes(image: Image) -> bytes:
    return image.packed_file.data if image.packed_file else on_disk(image.filepath_from_user()).read_bytes()


def decode(image: Image) -> Pillow.Image:
    return Pillow.open(BytesIO(file_bytes(image)))


def copy_to_file(image: Image, folder: Path, gain: Array | None = None) -> Image:
    """Write the image as `write_as_shown` does, and load that file."""
    loaded = bpy.data.images.load(str(write_as_shown(image, folder, gain)))
    keeps_space = (_is_stored(image) and gain is None) or image.colorspace_settings.is_data
    set_space(loaded, image.colorspace_settings.name if keeps_space else srgb_name())
    return loaded


def write_as_shown(image: Image, folder: Path, gain: Array | None = None) -> Path:
    """Write the image as it is now to a new file in `folder`, with its linear colour multiplied by `gain`."""
    is_stored = _is_stored(image)
    if is_stored and not (image.packed_file or on_disk(image.filepath_from_user()).is_file()):
        raise InputError("this texture is missing", "find it with File > External Data", image.filepath)
    folder.mkdir(exist_ok=True)
    suffix = on_disk(image.filepath_raw).suffix if is_stored else ".png"
    stem = bpy.path.clean_name(re.sub(r"(\.\w{3,4})*$", "", image.name))
    names = (f"{stem}{f'_{number}' if number else ''}{suffix}" for number in itertools.count())
    path = next(folder / name for name in names if not (folder / name).exists())
    if is_stored and gain is None:
        path.write_bytes(file_bytes(image))
    else:
        pixels = np.empty((image.size[1], image.size[0], image.channels), np.float32)
        cast(Any, image.pixels).foreach_get(pixels.ravel())
        colour = pixels[::-1, :, :3]
        codes = np.rint(255 * colour.clip(0, 1)).astype(np.uint8)
        if not image.colorspace_settings.is_data:
            codes = to_srgb((colour if image.is_float else to_linear(codes)) * (1 if gain is None else gain))
        Pillow.fromarray(codes).save(path, quality=95, subsampling=0)
    return path


def _is_stored(image: Image) -> bool:
    return not image.is_dirty and image.source == "FILE"
