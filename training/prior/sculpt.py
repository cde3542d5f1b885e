"""Finish a wrapped crown: crisp edges, fissures and a root.

All of it works in the tooth's own frame: outward, across (towards column GRID), and towards the biting surface.
"""

import numpy as np
import trimesh
from scipy.ndimage import gaussian_filter1d

from cuspid.geometry.arrays import Array, dot, smoothstep, unit
from cuspid.geometry.laplacian import averaging, harmonic
from cuspid.geometry.mesh import triangulate, vertex_normals
from cuspid.model import template
from cuspid.model.template import CROWN_QUADS, GUM_RING, RINGS

from .anatomy import ROOT_TAPER, Kind

FISSURE_DEPTH_MM = 0.32
FISSURE_WIDTH_MM = 0.42
NECK_RING = GUM_RING + 3
NECK_DEPTH_MM = 2.2
"""The first level ring lies this far from the deepest point of the gum line."""


def relaxed(vertices: Array) -> Array:
    """Even out the crown's quads without leaving its surface."""
    surface = trimesh.Trimesh(vertices, triangulate(CROWN_QUADS), process=False)
    mean = averaging(CROWN_QUADS, len(vertices))
    inner = np.setdiff1d(CROWN_QUADS, template.GUM_LINE)
    vertices = vertices.copy()
    for _ in range(3):
        vertices[inner] = (0.5 * vertices + 0.5 * (mean @ vertices))[inner]
    vertices[inner] = trimesh.proximity.closest_point(surface, vertices[inner])[0]
    return vertices


def crisped(vertices: Array) -> Array:
    """Sharpen the crown near its biting surface, where averaging over people blurred edges and cusps the most."""
    mean = averaging(CROWN_QUADS, len(vertices))
    normals = vertex_normals(vertices, CROWN_QUADS)
    bulge = mean @ dot(vertices - mean @ vertices, normals)
    wide = bulge
    for _ in range(10):
        wide = mean @ wide
    reach = template.IS_CROWN.astype(float)
    reach[RINGS] = smoothstep(np.arange(template.RING_COUNT), GUM_RING - 3, 6)[:, None]
    return vertices + (2.0 * reach * (bulge - wide))[:, None] * normals


def fissure_segments(vertices: Array, kind: Kind, mesial: float) -> Array:
    """Return the fissures, dropped onto the crown, as segments (s, 2, 3). `mesial` is the sign of that side."""
    crown = trimesh.Trimesh(vertices, triangulate(CROWN_QUADS), process=False)
    low, high = vertices[template.IS_CROWN].min(axis=0), vertices[template.IS_CROWN].max(axis=0)
    segments = [np.empty((0, 2, 3))]
    for path in kind.fissures:
        steps = np.linspace(0, len(path) - 1, 4 * len(path) - 3)
        across, out = (np.interp(steps, np.arange(len(path)), axis) for axis in np.transpose(path))
        above = (low + high) / 2 + np.c_[out, mesial * across, np.full(len(steps), 2)] * (high - low) / 2
        hits, ray, _ = crown.ray.intersects_location(above, np.tile([0, 0, -1.0], (len(above), 1)), multiple_hits=False)
        line = hits[np.argsort(ray)]
        segments.append(np.stack([line[:-1], line[1:]], axis=1))
    return np.concatenate(segments)


def carved(vertices: Array, segments: Array) -> Array:
    if not len(segments):
        return vertices
    offset, span = vertices[:, None] - segments[:, 0], segments[:, 1] - segments[:, 0]
    gap = offset - np.clip(dot(offset, span) / dot(span, span), 0, 1)[..., None] * span
    depth = FISSURE_DEPTH_MM * np.exp(-((np.linalg.norm(gap, axis=2).min(axis=1) / FISSURE_WIDTH_MM) ** 1.3))
    return vertices - depth[:, None] * vertex_normals(vertices, CROWN_QUADS)


def rooted(vertices: Array, kind: Kind, mesial: float) -> Array:
    """Extend the crown's wall below the gum line into a neck, and then into one root or several."""
    vertices = vertices.copy()
    rim = vertices[template.GUM_LINE]
    centre = (rim.min(axis=0) + rim.max(axis=0))[:2] / 2
    half = np.array(kind.neck_mm[::-1]) / 2
    round_ = unit(gaussian_filter1d((rim[:, :2] - centre) / np.ptp(rim[:, :2], axis=0), 1, axis=0, mode="wrap"))
    section = round_ / (np.abs(round_) ** 2.4).sum(axis=1, keepdims=True) ** (1 / 2.4)
    level = rim[:, 2].min() - NECK_DEPTH_MM
    neck = np.c_[centre + section * half, np.full(len(rim), level)]

    reach = np.linalg.norm(neck - rim, axis=1, keepdims=True)
    heading = unit(gaussian_filter1d(unit(rim - vertices[RINGS[GUM_RING - 2]]), 1, axis=0, mode="wrap") + [0, 0, -0.6])
    handle = rim + heading * np.minimum(reach / 3, 1.0), neck + reach / 3 * [0, 0, 1]
    for ring, t in ((GUM_RING + 1, 0.22), (GUM_RING + 2, 0.55), (NECK_RING, 1.0)):
        s = 1 - t
        vertices[RINGS[ring]] = s**3 * rim + 3 * s * s * t * handle[0] + 3 * s * t * t * handle[1] + t**3 * neck

    # Each column runs to the tip of its own root, or stops at the fork if it lies between two.
    tips = np.array(kind.root_tips or [(-0.25, 0.0)])[:, ::-1] * [1, mesial]
    distance = np.linalg.norm(section[:, None] - unit(tips), axis=2)
    own = tips[distance.argmin(axis=1)]
    owned = smoothstep(np.diff(np.sort(distance)[:, :2])[:, 0], 0, 0.7) if len(tips) > 1 else np.ones(len(rim))
    length = kind.root_mm - 1.0
    for ring, t in zip(range(NECK_RING + 1, template.RING_COUNT), (0.2, 0.42, 0.63, 0.82, 0.96), strict=True):
        down = t * (0.35 + 0.65 * np.sqrt(owned))
        width = np.interp(down * (0.9 if len(tips) > 1 else 1), *np.transpose(ROOT_TAPER))[:, None]
        spot = section * width + own * (1 - width) * owned[:, None]
        vertices[RINGS[ring]] = np.c_[centre + spot * half, level - down * length]
    inner = template.APEX[1:-1, 1:-1].ravel()
    vertices = harmonic(template.grid_quads(template.APEX), vertices, inner)
    dome = np.outer(*[np.sin(np.linspace(0, np.pi, template.GRID + 1))] * 2).round(9) ** 0.9
    fork = level - 0.35 * length - vertices[template.APEX, 2]
    vertices[template.APEX, 2] += dome * (fork if len(tips) > 1 else -0.45)
    return vertices
