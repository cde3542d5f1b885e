"""What a polished tooth mirrors: its neighbours and the lips as the plate shows them, and the room between the lips."""

import numpy as np

from ..geometry.arrays import Array, dot, smoothstep, unit
from ..geometry.transforms import apply
from ..surface.pattern import LUMA
from .change import Change
from .differences import Differences
from .environment import environment_of, mirrored
from .images import blurred, sampled_at, spread
from .plate import Plate
from .surfaces import GBuffer

LIPS_AHEAD_MM = 3.0
"""The lips' opening is taken to lie this far in front of a tooth."""
LIPS_INSIDE = 0.45
"""The side of a lip that faces the teeth has this share of the light of the side that faces the camera."""
NEIGHBOURS = 0.75
"""And the side of a neighbour has this share."""
FARTHEST_MM, CLEAR_MM = 14.0, 0.15
DEEPER = 1.3
"""A metal's dimmer reflections have met metal or flesh before, and have its colour to this power."""
DIMMEST = 0.045
"""Light that has bounced round the mouth adds this share of the enamel's, so that no side of it is black."""
SATIN, SCATTERED, SHEEN, SHEEN_RADIANS = (0.25, 0.35), 0.1, 2.6, 0.33
"""Over this range of roughness, metal comes to scatter a share of that light, and to spread the lamp into a sheen."""
BRIGHTEST = 5.0
"""Its brightest are eased to this many times the enamel's light, or a soft lens would spread them into a blob."""


def metal_light(
    plate: Plate, change: Change, around: Array, mask: Array, points: GBuffer, normals: Array, made: Differences
) -> Array:
    """Return a picture of the linear light from the metal at the mask's `points`, spread beyond them."""
    level = plate.light.level @ LUMA
    light = _reflections(plate, change, around, mask, points.distance, normals, made.roughness)
    sheen = SHEEN * np.exp((normals @ plate.lamp.normal - 1) / SHEEN_RADIANS**2 * 2) + SCATTERED
    light += np.exp(plate.light.level) * (DIMMEST + smoothstep(made.roughness, *SATIN) * sheen)[:, None]
    bright = smoothstep(np.log(light @ LUMA + 1e-6) - level, -1.5, 1)[:, None]
    tint = np.exp(made.colour * (DEEPER + bright * (1 - DEEPER)))
    grazing = (1 - points.facing[:, None].clip(0, 1)) ** 5
    light /= 1 + (light @ LUMA)[:, None] / (BRIGHTEST * np.exp(level))
    light = spread((light * (tint + (1 - tint) * grazing)).astype(np.float32), mask)
    return blurred(light, max(plate.blur_px * change.look.softness, 0.05 * plate.window.px_per_mm))


def _reflections(
    plate: Plate, change: Change, around: Array, mask: Array, distance: Array, normals: Array, roughness: Array
) -> Array:
    """Return the light (n, 3) that the mask's pixels mirror. `around` is the window without the drawn teeth."""
    window, camera = plate.window, plate.camera
    views = camera.rays(window.picture_pixels[mask]).astype(np.float32)
    points, rays = views * distance[:, None], unit(views - 2 * dot(views, normals)[:, None] * normals)
    environment = change.look.environment
    light = mirrored(environment_of(plate) if environment is None else environment, rays, roughness)

    def seen(picture: Array, reach_mm: Array) -> Array:
        return sampled_at(picture, apply(window.from_picture, camera.project(points + rays * reach_mm[:, None])))

    soft = blurred(around, 0.4 * window.px_per_mm)
    outward = -dot(rays, views)
    to_lips = np.minimum(LIPS_AHEAD_MM / np.maximum(outward, 0.05), FARTHEST_MM)
    escapes = seen(blurred(plate.showing, 0.5 * window.px_per_mm), to_lips) * smoothstep(outward, -0.1, 0.25)
    beyond_lips = 1 - plate.showing[mask]
    escapes = np.maximum(escapes, beyond_lips * smoothstep(outward, -0.3, 0.1))
    light = light * escapes[:, None] + LIPS_INSIDE * seen(soft, to_lips) * (1 - escapes[:, None])
    reach_mm = change.behind.reach(camera, points + CLEAR_MM * normals, rays)
    hits = smoothstep(reach_mm, FARTHEST_MM, FARTHEST_MM / 2)[:, None]
    return light + hits * (NEIGHBOURS * seen(soft, np.minimum(reach_mm + 0.5, FARTHEST_MM)) - light)
