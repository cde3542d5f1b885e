"""Choosing the photos to bake from, so that many of them cost no more than a dozen."""

from collections.abc import Sequence

import numpy as np

from ..detect.matte import Matte
from ..geometry.arrays import Array, dot, unit
from ..geometry.cameras import Camera, eye_of
from ..geometry.mesh import vertex_normals
from ..model.mouth import Mouth
from ..model.numbers import row_of
from ..model.template import IS_CROWN

MOST_VIEWS = 12
WITNESS_WEIGHTS = np.array([0.15, 0.3, 1.0])
"""The third best, second best and best views of a point count this much. The lesser ones tell marks from highlights."""


def best_views(mouth: Mouth, views: Sequence[tuple[Camera, Matte]]) -> list[int]:
    """Return the indices of the views that together show the crowns largest and most squarely, in order."""
    if len(views) <= MOST_VIEWS:
        return list(range(len(views)))
    points = {fdi: tooth.vertices[IS_CROWN][::20] for fdi, tooth in mouth.teeth.items()}
    normals = {fdi: vertex_normals(tooth.vertices, tooth.quads)[IS_CROWN][::20] for fdi, tooth in mouth.teeth.items()}

    def sharpness(camera: Camera, matte: Matte) -> Array:
        width_px = np.sqrt(
            np.bincount(matte.labels.ravel(), minlength=256) * abs(np.linalg.det(matte.photo_from_matte))
        )
        towards = {fdi: unit(eye_of(camera.camera_from_row[row_of(fdi)]) - own) for fdi, own in points.items()}
        return np.concatenate([width_px[fdi] * np.maximum(dot(normals[fdi], towards[fdi]), 0) for fdi in points])

    left = {i: sharpness(*view) for i, view in enumerate(views)}
    chosen, best = [], np.zeros((len(WITNESS_WEIGHTS), len(left[0])))
    for _ in range(MOST_VIEWS):
        with_each = {i: np.sort(np.vstack([best, own]), axis=0)[1:] for i, own in left.items()}
        chosen.append(max(left, key=lambda i: (WITNESS_WEIGHTS @ with_each[i]).sum()))
        best = with_each[chosen[-1]]
        del left[chosen[-1]]
    return sorted(chosen)
