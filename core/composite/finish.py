"""Giving teeth their new material: colour, shade, relief, gloss and metal."""

from functools import reduce

import cv2
import numpy as np

from ..geometry.arrays import Array, smoothstep, unit
from ..surface.pattern import LUMA
from .change import Change
from .differences import differences
from .environment import diffused, mirrored
from .gloss import ripples
from .images import blurred, from_log, mixed, spread, weighted
from .materials import PLAIN_ENAMEL
from .metal import metal_light
from .plate import Plate
from .shade import enamel_share, shaded
from .surfaces import GBuffer

BUMP = 1.2
"""A bump that tilts a surface towards the lamp by a radian adds this much log brightness."""
MIRRORED = 0.05
"""Wet enamel mirrors this share of the light."""
ON_METAL = 4.0
"""Metal makes the plate's own highlights this many times as bright."""
HEADROOM = 0.5
"""In a plate that does not clip, white is taken to be this much log light above the teeth."""
SURE_GLOSS = (0.15, 0.7)
"""Until it adds this share to a tooth's blue, gloss may be the tooth's own form, and darkens with it."""
GLOSSIEST = 1.5
"""The plate's own highlights get at most this many times as bright. Beyond that, new ones are added."""


def finished(
    plate: Plate,
    change: Change,
    gbuffer: GBuffer,
    labels: Array,
    diffuse: Array,
    gloss: Array,
    known: Array | float,
    around: Array,
) -> Array:
    """Return the linear colour (h, w, 3) of the teeth with these `labels`, from their `diffuse` log colour and gloss.

    Highlights are made up as far as the gloss is not `known`. `around` is what metal mirrors.
    """
    look, teeth = change.look, gbuffer.is_tooth & (gbuffer.labels == labels)
    made = differences(plate, change, gbuffer, labels)
    white = 0.0 if plate.clips else max(float(plate.light.level @ LUMA) + HEADROOM, 0)
    log = diffuse - white
    if made.shade.any():
        log = shaded(log, weighted(made.shade, enamel_share(blurred(diffuse, plate.blur_px), plate.light.level)))
    log = _lifted(log, made.gain) + white
    is_white = smoothstep(gloss[..., 2] / np.exp(diffuse[..., 2]), *SURE_GLOSS)
    gloss = weighted(gloss, np.minimum(made.glossier, GLOSSIEST))
    if made.gain.any():
        gloss *= np.exp(weighted(np.minimum(made.gain, 0), 1 - is_white))
    unknown = 1 - known + np.maximum(made.glossier - GLOSSIEST, 0)
    is_plain = not (made.tilt.any() or made.metallic.any() or unknown[teeth].any())
    if not teeth.any() or (is_plain and look.environment is None):
        return _graded(from_log(log) + gloss, change)

    def picture(values: Array) -> Array:
        return blurred(spread(values.astype(np.float32), teeth), plate.blur_px * look.softness)

    points, own = gbuffer[teeth], made[teeth]
    normals = unit(points.normal + np.pad(own.tilt + ripples(points.position), ((0, 0), (0, 1))))
    if own.tilt.any():
        bumps = own.tilt @ unit(plate.lamp.normal[:2] - [0, 0.1])
        log = log + BUMP * picture(bumps)[..., None]
        gloss = weighted(gloss, picture(np.exp(np.clip(8 * bumps, -2, 0.7))))
    if look.environment is None:
        gloss = gloss + (picture(plate.lamp.shine(normals)) * unknown * np.minimum(made.glossier, 1))[..., None]
    else:
        before = plate.light.level + plate.light.by_direction(points.normal, points.facing)
        log = log + picture(np.log(diffused(look.environment, normals) * PLAIN_ENAMEL + 1e-5) - before)
        rays = np.array([0, 0, 1], np.float32) - 2 * normals[:, 2:] * normals
        gloss = picture(MIRRORED * mirrored(look.environment, rays, own.roughness) * own.glossier[:, None].clip(0, 2))
    colour = from_log(log) + gloss
    if (metal := teeth & (made.metallic > 0)).any():
        light = metal_light(plate, change, around, metal, gbuffer[metal], normals[metal[teeth]], made[metal])
        # Whatever shaded the enamel here, such as a lip, shades the metal.
        shade = blurred(np.minimum((diffuse - plate.light.level) @ LUMA, 0.1), 0.4 * plate.window.px_per_mm)
        sparkle = weighted(gloss, ON_METAL * is_white) * np.exp(made.colour)
        colour = mixed(colour, weighted(light, np.exp(shade)) + sparkle, made.metallic)
    return _graded(colour, change)


def _lifted(log: Array, gain: Array) -> Array:
    """Add a gain to log colours, easing off before white so that their form is kept."""
    if gain.max() <= 0:
        return log + gain
    rise, room = (
        np.maximum(reduce(np.maximum, cv2.split(gain)), 0),
        np.maximum(-reduce(np.maximum, cv2.split(log)), 0.02),
    )
    return log + gain - (rise + room * np.expm1(-rise / room))[..., None] * (gain > 0)


def _graded(colour: Array, change: Change) -> Array:
    return colour * np.array(change.look.tint, np.float32) * np.float32(2**change.look.exposure)
