"""Wrap the template's crown onto a source crown, leaving out the cap that closes the source at the gum line."""

from dataclasses import dataclass

import numpy as np
import trimesh
from scipy import sparse
from scipy.ndimage import gaussian_filter1d, grey_closing, map_coordinates

from cuspid.geometry.arrays import Array, smoothstep
from cuspid.model import template
from cuspid.scans.surface import star_triangles

AZIMUTHS = 192
LEVELS = 96
RIM_MARGIN_MM = 0.4
"""Averaging has rounded the crease between wall and cap, so the wall is trusted only down to this far above it."""


@dataclass(frozen=True)
class Wrap:
    """`weights` (template vertices, source points) takes any displacement of the source to the template's crown."""

    weights: sparse.csr_array
    vertices: Array


def arc_lengths(curve: Array) -> Array:
    return np.r_[0, np.cumsum(np.linalg.norm(np.diff(curve, axis=0), axis=1))]


def along(curve: Array, lengths: Array) -> Array:
    """Return the points of a polyline at these arc lengths."""
    return np.stack([np.interp(lengths, arc_lengths(curve), axis) for axis in curve.T], axis=-1)


def meridians(crown: trimesh.Trimesh, axes: Array) -> Array:
    """Return sections (AZIMUTHS, n, 3) from the middle of the biting surface round to the middle of the cap."""
    azimuth, polar = np.meshgrid(
        np.arange(AZIMUTHS) * 2 * np.pi / AZIMUTHS, np.linspace(1e-3, np.pi - 1e-3, 240), indexing="ij"
    )
    local = np.stack([np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)], axis=-1)
    rays = local.reshape(-1, 3) @ axes
    centre = crown.vertices.mean(axis=0)
    face = crown.ray.intersects_first(np.tile(centre, (len(rays), 1)), rays)
    normal = crown.face_normals[face]
    reach = ((crown.triangles[face, 0] - centre) * normal).sum(axis=1) / (rays * normal).sum(axis=1)
    return (centre + rays * reach[:, None]).reshape(AZIMUTHS, -1, 3)


def rim_lengths(sections: Array, axes: Array, papilla_mm: tuple[float, float]) -> Array:
    """Return how far along each meridian the wall is trusted.

    The crease between wall and cap is sharp only at the front and the back. Seen from the side it runs nearly straight
    from each of those to the papilla, `papilla_mm` below the tooth's top at columns GRID and 3 GRID.
    """
    out, across, height = np.moveaxis((sections - sections[0, 0]) @ axes.T, -1, 0)
    front, back = np.argmax(out[0] - height[0]), np.argmax(-out[AZIMUTHS // 2] - height[AZIMUTHS // 2])
    ends = np.array([[out[0, front], height[0, front]], [out[AZIMUTHS // 2, back], height[AZIMUTHS // 2, back]]])
    peak = ends[:, 0].mean() * 0.3
    end_out, end_height = np.moveaxis(ends[(out < peak).astype(int)], -1, 0)
    rounding = 0.25
    fall = (np.hypot((out - peak) / (end_out - peak), rounding) - rounding) / (np.hypot(1, rounding) - rounding)
    top = height.max() - np.interp(across, [across.min(), across.max()], papilla_mm[::-1])
    below = height < top * (1 - fall) + end_height * fall + RIM_MARGIN_MM
    lengths = np.array([arc_lengths(section) for section in sections])
    column = np.arange(AZIMUTHS)
    crease = lengths[column, np.argmax(np.hypot(out, across) - 0.7 * height, axis=1)] - RIM_MARGIN_MM
    sharp = smoothstep(np.abs(np.cos(column * 2 * np.pi / AZIMUTHS)), 0.65, 0.95)
    rim = np.minimum(lengths[column, below.argmax(axis=1)], crease + 3 * (1 - sharp) ** 4)
    rim = grey_closing(sharp * crease + (1 - sharp) * rim, AZIMUTHS // 9, mode="wrap")
    return gaussian_filter1d(rim, 4, mode="wrap")


def polar_chart(crown: trimesh.Trimesh, axes: Array, papilla_mm: tuple[float, float]) -> Array:
    """Return the exposed crown (LEVELS, AZIMUTHS, 3), in even steps down each meridian and round each level."""
    sections = meridians(crown, axes)
    rim = rim_lengths(sections, axes, papilla_mm)
    chart = np.stack([along(s, np.linspace(0, end, LEVELS)) for s, end in zip(sections, rim, strict=True)], axis=1)
    half = AZIMUTHS // 2
    for level in chart[1:]:
        for side, curve in enumerate((level[: half + 1].copy(), np.vstack([level[half:], level[:1]]))):
            level[side * half : (side + 1) * half] = along(curve, np.arange(half) / half * arc_lengths(curve)[-1])
    return chart


def polar_layout(top_fraction: float) -> tuple[Array, Array]:
    """Return each crown vertex's fraction of the way to the rim, and round it. The top is a rounded square."""
    level, turn = np.zeros((2, template.VERTEX_COUNT))
    a, b = np.meshgrid(*[np.linspace(-1, 1, template.GRID + 1)] * 2, indexing="ij")
    a, b = a * np.sqrt(1 - 0.4 * b**2), b * np.sqrt(1 - 0.4 * a**2)
    level[template.TOP], turn[template.TOP] = np.hypot(a, b) * top_fraction, np.arctan2(b, a) / (2 * np.pi) % 1
    down = np.linspace(0, 1, template.GUM_RING + 1)[:, None]
    first, even = template.RINGS[0], np.arange(template.COLUMNS) / template.COLUMNS
    rings = template.RINGS[: template.GUM_RING + 1]
    level[rings] = level[first] * (1 - down) + down
    turn[rings] = even + ((turn[first] - even + 0.5) % 1 - 0.5) * (1 - down) ** 2
    return level, turn


def wrap(points: Array, axes: Array, top_fraction: float, papilla_mm: tuple[float, float]) -> Wrap:
    """`axes` holds, as rows, the directions of column 0, of column GRID and of the biting surface's middle."""
    crown = trimesh.Trimesh(points, star_triangles(points), process=False)
    chart = polar_chart(crown, axes, papilla_mm)
    level, turn = polar_layout(top_fraction)
    closed = np.concatenate([chart, chart[:, :1]], axis=1)
    at = [level * (LEVELS - 1), turn % 1 * AZIMUTHS]
    placed = np.stack([map_coordinates(closed[..., axis], at, order=1, mode="nearest") for axis in range(3)], axis=1)
    nearest, _, face = trimesh.proximity.closest_point(crown, placed)
    share = trimesh.triangles.points_to_barycentric(crown.triangles[face], nearest)
    rows = np.arange(template.VERTEX_COUNT).repeat(3)
    weights = sparse.csr_array((share.ravel(), (rows, crown.faces[face].ravel())), shape=(len(placed), len(points)))
    return Wrap(weights, nearest)
