"""Points of a scan that are known to be certain vertices of a template: cusps, and discovered landmarks."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from ..geometry.arrays import Array
from .crown import Crown, Patch
from .cusps import cusp_vertices
from .landmarks import describe, shipped_landmarks
from .locating import template_of

Guide = tuple[Array, Array]
"""Vertices (n,) and their points (n, 3)."""

FARTHEST_MM = 3.0
SEARCH_MM = 1.6
"""How far a landmark usually is from where the mean tooth would have it."""
LEAST_RESPONSE = 0.5
MOST_POINTS = 900


def cusp_guide(crown: Crown, cusps: Array) -> Guide:
    """From the cusps (n, 3) that were found on this tooth."""
    vertices = cusp_vertices(crown.prior, template_of(crown.fdi))
    apart = np.minimum(cdist(crown.vertices[vertices], cusps), FARTHEST_MM)
    ours, theirs = linear_sum_assignment(apart**2)
    near = apart[ours, theirs] < FARTHEST_MM
    return vertices[ours[near]], cusps[theirs[near]]


def landmark_guide(crown: Crown, patch: Patch) -> Guide:
    """From the part of the scan that is round this tooth."""
    landmarks, patch = shipped_landmarks(template_of(crown.fdi)), patch.thinned(MOST_POINTS)
    responses = landmarks.responses(describe(patch, landmarks.radius))
    apart = cdist(patch.points, crown.vertices[landmarks.vertices])
    alike = np.maximum(patch.normals @ crown.normals[landmarks.vertices].T, 0)
    best = np.argmax(responses**2 * alike * np.exp(-0.5 * (apart / SEARCH_MM) ** 2), axis=0)
    at = best, np.arange(len(best))
    found = (responses[at] > LEAST_RESPONSE) & (apart[at] < FARTHEST_MM)
    return landmarks.vertices[found], patch.points[best[found]]
