"""What a change does to the material at each pixel of the teeth."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.arrays import Array, dot, smoothstep, unit
from .change import Change
from .images import blurred, box_of, mixed, spread, weighted
from .materials import PLAIN_ROUGHNESS
from .plate import Plate
from .surfaces import GBuffer

NECK = 0.06
"""Below this height a map holds the root's colour, so a tooth's material is taken from above it."""
ASTRAY_MM = (0.6, 2.0)
"""Over this range beyond its mesh, a tooth's pattern gives way to its mean, as it would be drawn out into streaks."""


@dataclass(frozen=True, eq=False)
class Differences:
    """The log colour that each pixel is to `gain`, the `tilt` (x, y) of its normal, and what its `shade` adds.

    Its highlights get so many times `glossier`. The share `metallic` of it is to be drawn as metal, which takes the new
    material's own log `colour` and `roughness`.
    """

    gain: Array
    tilt: Array
    shade: Array
    glossier: Array
    metallic: Array
    colour: Array
    roughness: Array

    def __getitem__(self, mask: Array) -> "Differences":
        at = np.nonzero(mask)
        return Differences(*(each[at] for each in vars(self).values()))


def differences(plate: Plate, change: Change, gbuffer: GBuffer, labels: Array) -> Differences:
    """Return them for the teeth with these `labels`. Beyond its mesh, a tooth has the values of the nearest point."""
    none = np.zeros(labels.shape, np.float32)
    gain, tilt, shade, colour = (np.zeros((*labels.shape, depth), np.float32) for depth in (3, 2, 3, 3))
    made = Differences(gain, tilt, shade, none + 1, none.copy(), colour, none + PLAIN_ROUGHNESS)
    for fdi in (np.flatnonzero(np.bincount(labels.ravel())[1:]) + 1).tolist():
        box = box_of(labels == fdi)
        pixels, own = labels[box] == fdi, (gbuffer.labels[box] == fdi) & (gbuffer.height[box] > NECK)
        if not (own.any() and fdi in change.after.mouth.teeth):
            made.shade[box][pixels] = change.shade(fdi)
            continue
        nearest = spread(np.arange(own.sum()), own)
        astray = smoothstep(plate.window.mm_from(own), *ASTRAY_MM)
        for name, values in vars(_on_tooth(plate, change, fdi, gbuffer.uv[box], own)).items():
            picture = values.take(nearest, axis=0)
            if name == "gain":
                picture = blurred(picture, plate.blur_px * change.look.softness)
                picture = mixed(picture, values.mean(axis=0), astray)
            elif name == "tilt":
                picture = weighted(picture, 1 - astray)
            getattr(made, name)[box][pixels] = picture[pixels]
    return made


def _on_tooth(plate: Plate, change: Change, fdi: int, uv: Array, own: Array) -> Differences:
    """Return them as a list, for a tooth's `own` pixels in a picture of texture coordinates."""
    old, new = change.materials(fdi, uv[own], plate.window.px_per_mm / max(plate.blur_px, 1))
    tilt = new.tilt - old.tilt
    if tilt.any():
        along = unit(np.stack([cv2.Sobel(uv, -1, x, 1 - x)[own] for x in (1, 0)], axis=2))
        tilt = dot(tilt[:, None], along.swapaxes(1, 2))
    return Differences(
        gain=new.colour - old.colour,
        tilt=tilt,
        shade=np.outer(1 - old.metallic, change.shade(fdi)),
        glossier=((old.roughness + 0.1) / (new.roughness + 0.1)) ** 2 * change.after.wetness.get(fdi, 1),
        metallic=new.metallic if fdi in change.redrawn else np.where(new.metallic > old.metallic, new.metallic, 0),
        colour=new.colour,
        roughness=new.roughness,
    )
