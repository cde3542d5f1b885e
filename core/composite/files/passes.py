"""One frame's layers, mattes and geometry, as the channels of a multi-layer EXR."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from ...detect.matte import COVER, GUM, UNKNOWN
from ...geometry.arrays import Array
from ...geometry.cameras import Camera
from ...geometry.transforms import apply
from ...media.colour import to_linear
from ...media.exr import Channels, fits_half, write_channels
from ...model.numbers import ROWS
from ..images import blurred, box_of, spread
from ..layers import Layers
from . import cryptomatte

LOWER_GUM = 255
"""This label tells the lower gum from the upper."""
NAMES = {GUM: "gum_upper", LOWER_GUM: "gum_lower", UNKNOWN: "tooth_unknown"}
LEAST_BLUR_PX = 0.4
"""An edge is spread over this much of the plate's pixel at the least, so that no matte has steps."""
LEAST_SHARE = 0.004
"""Less of a pixel than this is not listed."""
UNDER_LIP_MM = 0.6
"""A tooth's matte runs this far into the soft edge of a lip."""
GEOMETRY = {"normal": "XYZ", "position": "XYZ", "uv": "UV", "forward": "uv", "backward": "uv"}
PRECISE = ("uv",)
"""Half floats would put a texture of 4096 pixels out by two."""


def write_passes(
    path: Path,
    pixels: Array,
    layers: Layers | None,
    neighbours: Sequence[Camera],
    teeth: Collection[int],
    pixel_aspect: float,
) -> None:
    """Write the passes of a frame of 8-bit sRGB or linear `pixels`. It has no `layers` if the mouth is out of it.

    `neighbours` are the cameras of the next frame and of the last. `teeth` are all that any frame may show.
    """
    light = to_linear(pixels) if pixels.dtype == np.uint8 else pixels
    is_precise = pixels.dtype != np.uint8 and not fits_half(light)
    patches = _patches(layers, neighbours) if layers else {}
    channels = [
        Channels(list("RGB"), light, patches.get("composite"), is_precise),
        Channels(_named("clean", "RGB"), light, patches.get("clean"), is_precise),
        Channels(_named("teeth", "RGBA"), 0, patches.get("teeth")),
        Channels(_named("shadow", "RGB"), 1, patches.get("shadow")),
        Channels(_named("grain", "RGB"), 0, patches.get("grain")),
        Channels(_named("lips", "A"), 1, patches.get("lips")),
        Channels(cryptomatte.CHANNELS, 0, patches.get("cryptomatte"), is_precise=True),
        *(Channels(_named(name, axes), 0, patches.get(name), name in PRECISE) for name, axes in GEOMETRY.items()),
    ]
    header = cryptomatte.header(map(name_of, {*NAMES, *teeth})) | {"PixelAspectRatio": pixel_aspect}
    write_channels(path, pixels.shape[1::-1], channels, layers.plate.window.corner if layers else (0, 0), header)


def name_of(label: int) -> str:
    return NAMES.get(label, f"tooth_{label}")


def _named(layer: str, channels: str) -> list[str]:
    return [f"{layer}.{channel}" for channel in channels]


def _patches(layers: Layers, neighbours: Sequence[Camera]) -> dict[str, Array]:
    """Return each pass in the plate's window, at the plate's own pixels."""
    plate, parts = layers.plate, _parts(layers)
    showing = plate.to_picture(plate.showing)
    visible = np.maximum(showing, layers.teeth[..., 3])
    shares = {name_of(label): visible * share for label, share in _shares(layers, parts)}
    crypto = cryptomatte.ranked({name: own * (own > LEAST_SHARE) for name, own in shares.items()}, showing.shape)
    geometry = _geometry(layers, parts, crypto[..., 1] > 0, neighbours)
    ends = np.cumsum(list(map(len, GEOMETRY.values())))
    return {
        **{name: getattr(layers, name) for name in ("composite", "clean", "teeth", "shadow", "grain")},
        **dict(zip(GEOMETRY, np.split(geometry, ends[:-1], axis=2), strict=True)),
        "lips": 1 - showing[..., None],
        "cryptomatte": crypto,
    }


def _parts(layers: Layers) -> Array:
    """Return in the window the label of each tooth and gum, which runs on a little under the lips, and else 0."""
    labels, gbuffer, bare = layers.labels, layers.gbuffer, layers.labels != COVER
    if not bare.any():
        return np.zeros_like(labels)
    labels = spread(labels[bare], bare) * (layers.plate.window.mm_from(bare) < UNDER_LIP_MM)
    if (meshes := gbuffer.is_tooth | (gbuffer.labels == GUM)).any():
        labels[(labels == GUM) & spread(gbuffer.lower[meshes], meshes)] = LOWER_GUM
    return labels * ((labels == GUM) | (labels >= UNKNOWN))


def _each(parts: Array) -> list[int]:
    return (np.flatnonzero(np.bincount(parts.ravel())[1:]) + 1).tolist()


def _shares(layers: Layers, parts: Array) -> Iterator[tuple[int, Array]]:
    """Yield each part's label, and the share of each of the plate's pixels that it would cover with no lips."""
    plate = layers.plate
    sigma_px = max(plate.focus_px, LEAST_BLUR_PX) * plate.scale
    for label in _each(parts):
        own = parts == label
        box, share = box_of(own, int(3 * sigma_px) + 2), np.zeros(parts.shape, np.float32)
        share[box] = blurred(own[box], sigma_px)
        yield label, plate.to_picture(share)


def _geometry(layers: Layers, parts: Array, shown: Array, neighbours: Sequence[Camera]) -> Array:
    """Return the channels of GEOMETRY at the plate's pixels that are `shown`. They are never mixed across an edge."""
    plate, gbuffer, size = layers.plate, layers.gbuffer, layers.plate.linear.shape[1::-1]
    meshes = np.where((gbuffer.labels == GUM) & gbuffer.lower, LOWER_GUM, gbuffer.labels)
    made = np.zeros((*size[::-1], sum(map(len, GEOMETRY.values()))), np.float32)
    if not ((is_mesh := gbuffer.is_tooth | (gbuffer.labels == GUM)).any() and parts.any()):
        return made
    # The picture's outline of a tooth is not quite its mesh's, so a pixel takes the nearest point that is its own.
    places = np.arange(parts.size).reshape(parts.shape)
    nearest = spread(places[is_mesh], is_mesh)
    for label in _each(parts):
        box = box_of((parts == label) | (meshes == label))
        if (own := meshes[box] == label).any():
            np.copyto(nearest[box], spread(places[box][own], own), where=parts[box] == label)
    nearest = spread(nearest[parts > 0], parts > 0)
    at = cv2.resize(nearest.astype(np.int32), size, interpolation=cv2.INTER_NEAREST_EXACT)[shown]
    normal, position, uv = (
        each.reshape(parts.size, -1).take(at, axis=0) for each in (gbuffer.normal, gbuffer.position, gbuffer.uv)
    )

    def projected(camera: Camera) -> Array:
        upper, lower = (apply(camera.camera_from_row[row], position) for row in ROWS)
        return camera.project(np.where(gbuffer.lower.take(at)[:, None], lower, upper))

    here = projected(plate.camera)
    motion = [(projected(camera) - here) * [1, -1] for camera in neighbours]
    made[shown] = np.hstack([normal * [1, -1, -1], position, uv, *motion])
    return made
