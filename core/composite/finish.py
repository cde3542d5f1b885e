"""Giving teeth their new material: colour, shade, relief, gloss and metal."""

from functools import reduce

import cv2
import numpy as np

from ..geometry.arrays import Array, dot, smoothstep, unit
from ..surface.pattern import LUMA
from .change import Change
from .environment import diffused, mirrored
from .gloss import ripples
from .images import blurred, box_of, from_log, mixed, spread, weighted
from .materials import PLAIN_ENAMEL
from .metal import reflections
from .plate import Plate
from .shade import shaded
from .surfaces import GBuffer

BUMP = 1.2
"""A bump that tilts a surface towards the lamp by a radian adds this much log brightness."""
MIRRORED = 0.05
"""Wet enamel mirrors this share of the light."""
DEEPER = 1.45
"""A metal's dimmer reflections have met metal or flesh before, and have its colour to this power."""
BRIGHTEST = 5.0
"""Its brightest are eased to this many times the enamel's light, or a soft lens would spread them into a blob."""
ON_METAL = 2.5
"""Metal makes the plate's own highlights this many times as bright."""
HEADROOM = 0.5
"""In a plate that does not clip, white is taken to be this much log light above the teeth."""
GAIN, TILT, METAL, METALLIC, ROUGHNESS, GLOSSIER, STEPS, WAS_METAL = (
    slice(3),
    slice(3, 5),
    slice(5, 8),
    8,
    9,
    10,
    11,
    12,
)
"""The channels of what the change does to each pixel."""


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
    look, window, teeth = change.look, plate.window, gbuffer.is_tooth & (gbuffer.labels == labels)
    made = _differences(plate, change, gbuffer, labels)
    white = 0.0 if plate.clips else max(float(plate.light.level @ LUMA) + HEADROOM, 0)
    log = _lifted(shaded(diffuse - white, made[..., STEPS]) if made[..., STEPS].any() else diffuse - white, made[..., GAIN]) + white
    gloss = weighted(gloss, np.minimum(made[..., GLOSSIER], 1.5))
    unknown = 1 - known + np.maximum(made[..., GLOSSIER] - 1.5, 0)
    is_plain = not (made[..., TILT].any() or made[..., METALLIC].any() or unknown[teeth].any())
    if not teeth.any() or (is_plain and look.environment is None):
        return _graded(from_log(log) + gloss, change)

    def picture(values: Array) -> Array:
        return blurred(spread(values.astype(np.float32), teeth), plate.blur_px * look.softness)

    points, own = gbuffer[teeth], made[teeth]
    normals = unit(points.normal + np.pad(own[:, TILT] + ripples(points.position), ((0, 0), (0, 1))))
    if own[:, TILT].any():
        bumps = own[:, TILT] @ unit(plate.lamp.normal[:2] - [0, 0.1])
        log = log + BUMP * picture(bumps)[..., None]
        gloss = weighted(gloss, picture(np.exp(np.clip(8 * bumps, -2, 0.7))))
    if look.environment is None:
        gloss = gloss + (picture(plate.lamp.shine(normals)) * unknown * np.minimum(made[..., GLOSSIER], 1))[..., None]
    else:
        before = plate.light.level + plate.light.by_direction(points.normal, points.facing)
        log = log + picture(np.log(diffused(look.environment, normals) * PLAIN_ENAMEL + 1e-5) - before)
        rays = np.array([0, 0, 1], np.float32) - 2 * normals[:, 2:] * normals
        gloss = picture(MIRRORED * mirrored(look.environment, rays, own[:, ROUGHNESS]) * own[:, [GLOSSIER]].clip(0, 2))
    colour = from_log(log) + gloss
    if (metal := teeth & (made[..., METALLIC] > 0)).any():
        its = metal[teeth]
        light = reflections(plate, change, around, metal, points.distance[its], normals[its], own[its, ROUGHNESS])
        bright = smoothstep(np.log(light @ LUMA + 1e-6) - plate.light.level @ LUMA, -1.5, 1)[:, None]
        tint = np.exp(own[its, METAL] * (DEEPER + bright * (1 - DEEPER)))
        grazing = (1 - points.facing[its, None].clip(0, 1)) ** 5
        light /= 1 + (light @ LUMA)[:, None] / (BRIGHTEST * np.exp(plate.light.level @ LUMA))
        light = spread((light * (tint + (1 - tint) * grazing)).astype(np.float32), metal)
        light = blurred(light, max(plate.blur_px * look.softness, 0.05 * window.px_per_mm))
        # Whatever shaded the enamel here, such as a lip, shades the metal.
        shade = blurred(np.minimum((diffuse - plate.light.level) @ LUMA, 0.1), 0.4 * window.px_per_mm)
        colour = mixed(colour, weighted(light, np.exp(shade)) + ON_METAL * gloss * np.exp(made[..., METAL]), made[..., METALLIC])
    return _graded(colour, change)


def _differences(plate: Plate, change: Change, gbuffer: GBuffer, labels: Array) -> Array:
    """Return the change of each pixel's material, in the channels from GAIN on."""
    made, after = np.zeros((*labels.shape, WAS_METAL + 1), np.float32), change.after
    made[..., GLOSSIER], made[..., ROUGHNESS] = 1, 0.25
    for fdi in np.flatnonzero(np.bincount(labels.ravel())[1:]) + 1:
        box = box_of(labels == fdi)
        pixels, own = labels[box] == fdi, gbuffer.labels[box] == fdi
        if own.any() and fdi in after.mouth.teeth:
            uv = gbuffer.uv[box]
            old, new = change.materials(int(fdi), uv[own], plate.window.px_per_mm / max(plate.blur_px, 1))
            tilt = new.tilt - old.tilt
            if tilt.any():
                along = unit(np.stack([cv2.Sobel(uv, -1, x, 1 - x)[own] for x in (1, 0)], axis=2))
                tilt = dot(tilt[:, None], along.swapaxes(1, 2))
            is_new = new.metallic * (fdi in change.redrawn or new.metallic > old.metallic)
            glossier = ((old.roughness + 0.1) / (new.roughness + 0.1)) ** 2
            values = (
                new.colour - old.colour,
                tilt,
                new.colour,
                is_new,
                new.roughness,
                glossier,
                0 * is_new,
                old.metallic,
            )
            near = spread(np.column_stack(values), own)
            near[..., GAIN] = blurred(near[..., GAIN], plate.blur_px * change.look.softness)
            made[box][pixels] = near[pixels]
        made[box][pixels, GLOSSIER] *= after.wetness.get(fdi, 1)
        made[box][pixels, STEPS] = change.steps(int(fdi)) * (1 - made[box][pixels, WAS_METAL])
    return made


def _lifted(log: Array, gain: Array) -> Array:
    """Add a gain to log colours, easing off before white so that their form is kept."""
    if gain.max() <= 0:
        return log + gain
    rise, room = np.maximum(reduce(np.maximum, cv2.split(gain)), 0), np.maximum(-reduce(np.maximum, cv2.split(log)), 0.02)
    return log + gain - (rise + room * np.expm1(-rise / room))[..., None] * (gain > 0)


def _graded(colour: Array, change: Change) -> Array:
    return colour * np.array(change.look.tint, np.float32) * np.float32(2**change.look.exposure)
