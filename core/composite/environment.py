"""The light that reaches the teeth from each direction, as a latitude-longitude map in the camera's frame."""

from functools import cache

import cv2
import numpy as np

from ..geometry.arrays import Array, smoothstep, unit
from ..geometry.cameras import pixel_grid
from ..surface.pattern import LUMA, solid_noise
from .images import blurred, sampled_at
from .materials import PLAIN_ENAMEL
from .plate import Plate

SIZE, COARSE = (128, 64), (32, 16)
LAMP_SHARE, LAMP_RADIANS = 0.5, 0.13
"""This share of the light is taken to come from a lamp of about this radius, and the rest from the room."""
ROOM_CONTRAST = 0.95
"""A plate tells nothing of the windows and furniture that metal would mirror. They vary the log light this much."""
WARMER = np.array([1.12, 0.97, 0.92])
"""The room's light is tinted by the lips and skin that it passes."""
OWN_HUE = 0.65
"""This share of the difference between the enamel's hue and the usual one is put down to the light."""


@cache
def directions(size: tuple[int, int]) -> tuple[Array, Array]:
    """Return the direction (h, w, 3) of each pixel of a map, and its solid angle (h, w)."""
    longitude, latitude = np.moveaxis(((pixel_grid(*size) + 0.5) / size - 0.5) * [2 * np.pi, np.pi], 2, 0)
    ring = np.cos(latitude)
    towards = np.dstack([ring * np.sin(longitude), np.sin(latitude), ring * np.cos(longitude)])
    return towards.astype(np.float32), (ring * 4 * np.pi / ring.sum()).astype(np.float32)


def environment_of(plate: Plate) -> Array:
    """Return a map that lights enamel as brightly as the plate's, with a lamp where its highlights put one."""
    towards, angles = directions(SIZE)
    colour = plate.light.level - np.log(PLAIN_ENAMEL, dtype=np.float32)
    colour = np.exp(colour @ LUMA + OWN_HUE * (colour - colour @ LUMA))
    normal = plate.lamp.normal
    lamp = np.exp((towards @ unit([0, 0, 1] - 2 * normal[2] * normal) - 1) / LAMP_RADIANS**2 * 2)
    room = np.exp(ROOM_CONTRAST * np.tanh(1.5 * solid_noise(towards, 0.9, 3)) - 0.9 * towards[..., 1])
    ahead = np.maximum(-towards[..., 2], 0) * angles / np.pi
    light = LAMP_SHARE * lamp / max((lamp * ahead).sum(), 0.3 * (lamp * angles).sum() / np.pi)
    room *= (1 - LAMP_SHARE) / (room * ahead).sum()
    return ((light[..., None] + room[..., None] * WARMER) * colour).astype(np.float32)


def mirrored(environment: Array, rays: Array, roughness: Array) -> Array:
    """Return the light (n, 3) that surfaces of this roughness (n,) mirror from these directions (n, 3)."""
    sharp = cv2.resize(environment, SIZE, interpolation=cv2.INTER_AREA)
    wrapped = np.hstack([sharp] * 3)
    light = looked_up(sharp, rays)
    for rough, rougher in ((0.1, 0.3), (0.3, 0.6)):
        soft = blurred(wrapped, 2 * rougher**2 * SIZE[1] / np.pi)[:, SIZE[0] : -SIZE[0]]
        light += smoothstep(roughness, rough, rougher)[:, None] * (looked_up(soft, rays) - light)
    return light


def diffused(environment: Array, normals: Array) -> Array:
    """Return the light (n, 3) that a white matt surface with these normals (n, 3) gives back."""
    (towards, angles), small = directions(COARSE), cv2.resize(environment, COARSE, interpolation=cv2.INTER_AREA)
    cosines = np.maximum(towards @ towards.reshape(-1, 3).T, 0)
    return looked_up(cosines @ (small * angles[..., None]).reshape(-1, 3) / np.pi, normals)


def looked_up(picture: Array, rays: Array) -> Array:
    x, y, z = rays.T
    turns = np.c_[np.arctan2(x, z) / (2 * np.pi), np.arcsin(y.clip(-1, 1)) / np.pi]
    return sampled_at(picture, (turns + 0.5) * picture.shape[1::-1] - 0.5)
