"""Occlusion and thickness at each vertex, from rays cast out of a surface and into it."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..geometry.arrays import Array, dot, unit
from ..geometry.laplacian import averaging
from ..geometry.surface import Surface, area_vectors, joined
from ..render.caster import Caster

OCCLUSION_RAYS, THICKNESS_RAYS = 64, 24
REACH_MM = 12.0
"""An occluder counts less with distance, and not at all from here: about a tooth's length."""
THICKEST_MM = 20.0
THICKNESS_CONE = 0.9
"""The sine of the widest angle between an inward ray and the normal. So wide a cone finds an incisal edge thin."""
OFFSET_MM = 0.02
"""A ray starts this far off the surface, so as not to meet its own triangles."""
BURIED_SHARE = 0.4
"""A vertex lies inside another mesh if more of its rays than this meet a surface from behind."""
SPREADING_ROUNDS = 4


def occlusion(surfaces: Sequence[Surface], occluders: Sequence[Surface]) -> list[Array]:
    """Return for each surface the share of an even sky that lights each vertex, from 0 to 1.

    A buried vertex takes its exposed neighbours' value, so that no darkness creeps out from under a gum.
    """
    surface, whole = joined(list(surfaces)), joined(list(occluders))
    caster, facing = Caster(whole.vertices, whole.triangles), area_vectors(whole.corners)
    light, behind = np.zeros((2, len(surface.vertices)))
    for rays in _rays(surface.normals, OCCLUSION_RAYS, 1):
        hits = caster.cast(surface.vertices + OFFSET_MM * surface.normals, rays)
        is_behind = hits.found & (dot(facing[hits.triangle], rays) > 0)
        light += np.where(is_behind, 0, np.minimum(hits.distance / REACH_MM, 1) ** 2)
        behind += is_behind
    weight = np.where(behind < BURIED_SHARE * OCCLUSION_RAYS, 1, 1e-3)
    sums, mean = np.c_[light / OCCLUSION_RAYS * weight, weight], averaging(surface.triangles, len(weight))
    sums += mean @ sums
    for _ in range(SPREADING_ROUNDS):
        sums += (weight < 1)[:, None] * (mean @ sums)
    return np.split(sums[:, 0] / sums[:, 1], np.cumsum([len(each.vertices) for each in surfaces[:-1]], dtype=int))


def thickness_mm(surface: Surface) -> Array:
    """Return the depth of the mesh under each vertex, which for a slab is its thickness. A sheet has THICKEST_MM."""
    caster, origins = Caster(surface.vertices, surface.triangles), surface.vertices - OFFSET_MM * surface.normals
    cone = _rays(-surface.normals, THICKNESS_RAYS, THICKNESS_CONE)
    depths = np.array([caster.cast(origins, rays).distance * (1e-9 - dot(rays, surface.normals)) for rays in cone])
    # The harmonic mean, as light takes the shortest ways: at an incisal edge most rays run on down the whole tooth.
    thickness = 1 / np.mean(1 / np.minimum(depths + OFFSET_MM, THICKEST_MM), axis=0)
    return (thickness + averaging(surface.triangles, len(thickness)) @ thickness) / 2


def _rays(axes: Array, count: int, widest_sine: float) -> Iterator[Array]:
    """Yield directions (n, 3) about each axis, on a sunflower spiral, as densely as the cosine to it."""
    first = unit(np.cross(axes, [0.31, 0.53, 0.79]))
    second = np.cross(axes, first)
    for index in range(count):
        sine, angle = widest_sine * np.sqrt((index + 0.5) / count), index * np.pi * (3 - np.sqrt(5))
        yield sine * (np.cos(angle) * first + np.sin(angle) * second) + np.sqrt(1 - sine**2) * axes
