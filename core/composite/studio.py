"""A mouth by itself under a soft studio light, for when there is no photo to draw it into."""

from collections.abc import Collection
from dataclasses import replace

import cv2
import numpy as np

from ..detect.matte import GUM, OPEN
from ..geometry.arrays import Array, dot, smoothstep, unit
from ..geometry.cameras import Camera, intrinsics, look_at, towards_eye
from ..media.colour import to_srgb
from ..model.numbers import ROWS, Row
from .images import from_log
from .materials import Dentition
from .shade import gain_of, shaded
from .surfaces import GBuffer, Surfaces
from .window import Window

EYE_MM = 300.0
LAMPS = unit(np.array([[-0.45, -0.5, -1], [0.65, -0.1, -1]], np.float32))
"""Two soft boxes lie in these directions in the camera's frame."""
LAMP_LIGHT, ROOM_LIGHT, LAMP_RADIANS = np.array([0.48, 0.28], np.float32), 0.42, 0.2
GLOSS = 0.9
"""A mirrored lamp adds this share of its light to wet enamel or gum."""
CREVICE_MM = (0.35, 1.0, 3.0)
"""A point is darker where the surface within each of these distances stands in front of it."""
CREVICE_TINT = np.array([0.7, 1.0, 1.15], np.float32)
"""Light that reaches a crevice has passed through tooth or gum, and so has lost more blue than red."""
PLAIN_GUM, BACKDROP = (0.62, 0.22, 0.22), 0.012


def studio_camera(target: Array, yaw: float, pitch: float, px_per_mm: float, size: tuple[int, int]) -> Camera:
    pose = look_at(target + EYE_MM * towards_eye(yaw, pitch), target)
    return Camera(intrinsics(px_per_mm * EYE_MM, size), camera_from_row=dict.fromkeys(ROWS, pose))


def studio_picture(dentition: Dentition, camera: Camera, rows: Collection[Row]) -> Array:
    """Return these rows through a `studio_camera`, as 8-bit sRGB."""
    size, px_per_mm = camera.centred_size, camera.focal_px / EYE_MM
    blank = np.zeros(size[::-1], np.uint8)
    window = Window(np.zeros(2, int), np.array(size), px_per_mm, blank, blank)
    seen = Surfaces(dentition.mouth).render(camera, window, blank == 0, rows)
    mask = seen.labels != OPEN
    points, views = seen[mask], camera.rays(window.picture_pixels[mask]).astype(np.float32)
    colour, metallic, roughness = _materials(dentition, points, px_per_mm)
    mirrored = views - 2 * dot(views, points.normal)[:, None] * points.normal
    width = LAMP_RADIANS**2 + roughness**4
    lamps = np.exp((mirrored @ LAMPS.T - 1) * 2 / width) * (LAMP_RADIANS**2 / width) @ LAMP_LIGHT[:, None]
    matt = ROOM_LIGHT + smoothstep(points.normal @ LAMPS.T, -0.35, 1.15) @ LAMP_LIGHT[:, None]
    room = 0.12 + 0.7 * smoothstep(-mirrored[:, 1:2] - 0.6 * mirrored[:, 2:], -0.2, 0.9)
    light = (1 - metallic) * (colour * matt + GLOSS * lamps) + metallic * colour * (room + 6 * lamps)
    picture = np.full((*mask.shape, 3), BACKDROP, np.float32)
    picture[mask] = light * _openness(seen.distance, mask, px_per_mm)[mask][:, None] ** CREVICE_TINT
    return to_srgb(picture)


def _materials(dentition: Dentition, points: GBuffer, px_per_mm: float) -> tuple[Array, Array, Array]:
    """Return the linear colour (n, 3), and how metallic and how rough (n, 1) each point is."""
    values = np.zeros((len(points.labels), 5), np.float32)
    for part in map(int, np.unique(points.labels)):
        own = points.labels == part
        made = dentition.material(part, points.uv[own], px_per_mm)
        if not dentition.maps_of(part):
            plain = np.log(np.tile(PLAIN_GUM, (own.sum(), 1))) if part == GUM else made.colour
            made = replace(made, colour=shaded(plain, gain_of(dentition.shades.get(part, 0))))
        values[own] = np.c_[from_log(made.colour), made.metallic, made.roughness]
    return values[:, :3], values[:, 3:4], values[:, 4:]


def _openness(distance: Array, mask: Array, px_per_mm: float) -> Array:
    """Return the share of the light that reaches each pixel, from how far it lies behind those round it."""
    behind_mm = np.where(mask, distance, distance[mask].max(initial=0)).astype(np.float32)
    shade = np.zeros_like(behind_mm)
    for mm in CREVICE_MM:
        around = cv2.stackBlur(behind_mm, (2 * round(2 * mm * px_per_mm) + 1,) * 2)
        shade += np.tanh(np.maximum(behind_mm - around, 0) / mm)
    return np.exp(-0.6 * shade)
