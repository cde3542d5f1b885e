"""A ray-cast picture of coloured meshes: two lamps with shadows, ambient occlusion, a wet gloss and mottling."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from cuspid.detect.matte import OPEN
from cuspid.detect.reader import BACKDROP, TONGUE, TOOTH
from cuspid.geometry.arrays import Array, dot, unit
from cuspid.geometry.cameras import Camera, eye_of, pixel_grid
from cuspid.geometry.mesh import triangulate, vertex_normals
from cuspid.render.caster import Caster, join_surfaces

GAMMA = 2.2
SKIN_DEPTH_MM = 0.08
"""Secondary rays start this far off the surface."""
AMBIENT_RAYS = 4


@dataclass(frozen=True, eq=False)
class Part:
    """A mesh in mm with its matte label and its sRGB `colour` from 0 to 1, whole (3,) or per vertex (n, 3)."""

    vertices: Array
    quads: Array
    label: int
    colour: Array
    gloss: float = 1.0
    mottle: float = 1.0
    is_tongue: bool = False


def render(
    parts: Sequence[Part], camera_from_scene: Array, K: Array, size: tuple[int, int], rng: Generator
) -> tuple[Array, Array]:
    """Return 8-bit RGB pixels under random light, and each pixel's label."""
    return render_regions(parts, camera_from_scene, K, size, rng)[:2]


def render_regions(
    parts: Sequence[Part], camera_from_scene: Array, K: Array, size: tuple[int, int], rng: Generator
) -> tuple[Array, Array, Array]:
    """Return what `render` does, and each pixel's region as the reader tells them apart."""
    vertices, quads, owner = join_surfaces([(part.vertices, part.quads) for part in parts])
    triangles = triangulate(quads)
    caster, eye = Caster(vertices, triangles), eye_of(camera_from_scene).astype(np.float32)
    rays = (Camera(K).rays(pixel_grid(*size)) @ camera_from_scene[:3, :3]).astype(np.float32)
    hits = caster.cast(eye, rays)
    part_of = owner[hits.triangle // 2]
    labels = np.where(hits.found, np.array([part.label for part in parts])[part_of], OPEN).astype(np.uint8)
    gloss, mottle = (np.float32([getattr(part, name) for part in parts])[part_of] for name in ("gloss", "mottle"))

    colours = np.vstack([np.broadcast_to(part.colour, part.vertices.shape) for part in parts])
    at_vertices = np.c_[vertex_normals(vertices, quads), np.clip(colours, 0, 1) ** GAMMA].astype(np.float32)
    blended = hits.blend(at_vertices[triangles])
    normals = blended[..., :3] * -np.sign(dot(blended[..., :3], rays))[..., None]
    points = eye + rays * np.where(hits.found, hits.distance, 0)[..., None]
    starts = points + SKIN_DEPTH_MM * normals
    coarse, fine = _noise(points, rng.uniform(1, 2.5), rng), _noise(points, rng.uniform(4, 9), rng)
    stain = rng.uniform(0.03, 0.16) * coarse[..., :1] + rng.uniform(0.01, 0.07) * fine[..., :1]
    albedo = blended[..., 3:] * np.exp(mottle[..., None] * stain * np.float32([0.5, 1.1, 1.1]))
    normals = unit(normals + (0.03 + rng.uniform(0.02, 0.08) * mottle[..., None]) * (coarse + 0.7 * fine))

    light, shine = rng.uniform(0.3, 1.3) * _openness(caster, starts, normals, rng), np.zeros(labels.shape, np.float32)
    for spread in (rng.uniform(0.03, 0.3), rng.uniform(0.1, 0.7)):
        lamp = unit(-camera_from_scene[2, :3] + spread * rng.normal([0, 0, 0.5])).astype(np.float32)
        reached = _widened(~caster.cast(starts[::2, ::2], lamp).found, size, rng.uniform(0.6, 4)) * rng.uniform(0.2, 1)
        light += reached * np.maximum(0.75 * (normals @ lamp) + 0.25, 0)
        shine += reached * np.maximum(dot(normals, unit(lamp - rays)), 0.7) ** rng.uniform(60, 400)
    # Light spreads under enamel and flesh, and red spreads farthest.
    spread_light = cv2.GaussianBlur(light, (0, 0), rng.uniform(2, 6))
    glow = light[..., None] + (spread_light - light)[..., None] * np.float32([0.6, 0.42, 0.3]) * rng.uniform(0.4, 1.3)
    radiance = albedo * glow + (rng.uniform(0, 1.6) ** 2 * gloss * shine)[..., None]

    is_tooth = labels > 10
    subject = is_tooth if is_tooth.any() else hits.found
    depth_mm = np.maximum(hits.distance - np.percentile(hits.distance[subject], 20), 0)
    radiance *= np.exp(-np.minimum(depth_mm, 80) * np.float32(rng.uniform(0, 0.25) ** 2))[..., None]
    radiance *= rng.uniform(0.5, 1.15) / np.percentile(radiance[subject][:, 0], 90)
    radiance[~hits.found] = rng.uniform(0, 0.9) * rng.uniform(0.85, 1, 3)
    pixels = cv2.GaussianBlur(np.clip(radiance, 0, 1), (0, 0), 0.6) ** (1 / GAMMA)
    is_tongue = np.array([part.is_tongue for part in parts])[part_of]
    regions = np.select([~hits.found, is_tooth, is_tongue], [BACKDROP, TOOTH, TONGUE], labels).astype(np.uint8)
    return (255 * pixels).astype(np.uint8), labels, regions


@cache
def _noise_tile() -> Array:
    white = np.random.default_rng(0).standard_normal((256, 256, 3), np.float32)
    smooth = cv2.GaussianBlur(white, (0, 0), 1.2) + 2 * cv2.GaussianBlur(white, (0, 0), 4)
    return smooth / smooth.std()


def _noise(points: Array, cells_per_mm: float, rng: Generator) -> Array:
    """Return three channels of unit variance, from a tile laid over each of two planes."""
    x, y, z = np.moveaxis(points * cells_per_mm + rng.uniform(0, 256, 3).astype(np.float32), -1, 0)
    planes = ((x + 0.5 * y, z + 0.3 * y), (y - 0.4 * x, z + 0.6 * x))
    return 0.7 * sum(cv2.remap(_noise_tile(), u, v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP) for u, v in planes)


def _widened(sparse: Array, size: tuple[int, int], blur_px: float) -> Array:
    return cv2.resize(cv2.GaussianBlur(sparse.astype(np.float32), (0, 0), blur_px), size)


def _openness(caster: Caster, starts: Array, normals: Array, rng: Generator) -> Array:
    """Return how far a point sees, from 0 in a crevice to 1 in the open. Rays are cast for every other pixel."""
    sparse = normals[::2, ::2]
    directions = unit(sparse + unit(rng.standard_normal((AMBIENT_RAYS, *sparse.shape), np.float32)))
    reach = np.minimum(caster.cast(starts[::2, ::2], directions).distance / rng.uniform(2, 12), 1)
    return _widened(reach.mean(axis=0), normals.shape[1::-1], 0.9)
