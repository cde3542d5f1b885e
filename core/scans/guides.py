"""Guides match points of a scan to vertices of a template. They come from cusps and discovered landmarks."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from ..geometry.arrays import Array
from ..model.numbers import template_of
from .crown import Crown
from .cusps import cusp_vertices
from .landmarks import describe, shipped_landmarks
from .surface import Patch

Guide = tuple[Array, Array]
"""Vertices (n,) and their points (n, 3)."""

MAX_DISTANCE_MM = 3.0
SEARCH_MM = 1.6
"""How far a landmark usually is from where the mean tooth would have it."""
MIN_RESPONSE = 0.5
MAX_POINTS = 900


def cusp_guide(crown: Crown, cusps: Array) -> Guide:
    """Match the template's cusps to the cusps (n, 3) that were found on this tooth."""
    vertices = cusp_vertices(crown.prior, template_of(crown.fdi))
    apart = np.minimum(cdist(crown.vertices[vertices], cusps), MAX_DISTANCE_MM)
    ours, theirs = linear_sum_assignment(apart**2)
    near = apart[ours, theirs] < MAX_DISTANCE_MM
    return vertices[ours[near]], cusps[theirs[near]]


def landmark_guide(crown: Crown, patch: Patch) -> Guide:
    """Find the template's landmarks in the part of the scan that is round this tooth."""
    landmarks = shipped_landmarks(template_of(crown.fdi))
    patch = patch.thinned(MAX_POINTS)
    responses = landmarks.responses(describe(patch, landmarks.radius))
    apart = cdist(patch.points, crown.vertices[landmarks.vertices])
    alike = np.maximum(patch.normals @ crown.normals[landmarks.vertices].T, 0)
    best = np.argmax(responses**2 * alike * np.exp(-0.5 * (apart / SEARCH_MM) ** 2), axis=0)
    at = best, np.arange(len(best))
    found = (responses[at] > MIN_RESPONSE) & (apart[at] < MAX_DISTANCE_MM)
    return landmarks.vertices[found], patch.points[best[found]]
