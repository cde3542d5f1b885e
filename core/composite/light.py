"""The light on the teeth in one picture, learnt from all the enamel that it shows. Colours are logs.

It includes the enamel's usual colour. What it leaves unexplained is each tooth's own, and is carried with the tooth.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import cv2
import numpy as np

from ..geometry.arrays import Array, dot, smoothstep
from ..render.labels import label_edges
from ..solve.gauss_newton import SolverOptions, gauss_newton
from ..solve.least_squares import NormalEquations
from ..surface.pattern import LUMA
from .images import blurred, local_mean
from .surfaces import GBuffer
from .window import Window

OUTLIER = 0.15
"""A pixel whose log colour misses by more is a highlight, a stain or a filling, and no guide to the light."""
FALL_OFF = 0.3
"""Before the picture is seen, a surface is taken to be this much darker where it turns away altogether."""
RIDGE, HUE_RIDGE = 0.003, 0.02
SAMPLES = 1500
EDGE_MM = 0.25
"""Nearer to a tooth's edge than this, a pixel may hold some of what lies beyond it."""
HOLLOW_SIGMA_MM, HOLLOW_MM = 0.9, 1.6
HOLLOW = np.array([-0.36, -0.56, -0.74], np.float32)
"""In soft light, enamel HOLLOW_MM behind the mean of that within about HOLLOW_SIGMA_MM loses this log colour."""
SEAMS, FLATTEST = 0.45, 0.3
"""Seams are then this much darker in log brightness. Under a ring flash, shadows fall to this share of their depth."""
CAUSES, NORMAL = 20, slice(0, 5)
"""There are this many causes, of which the first are those of a surface's direction."""


@dataclass(frozen=True, eq=False)
class Light:
    """The normal equations of a regression of the log light on its causes: `moments` (causes, causes) and `pull`
    (causes, 3), as means over what was seen. The light stays within the `span` (2, 3) that was seen. Its shadows
    have a `contrast` of up to 1.
    """

    moments: Array
    pull: Array
    span: Array
    contrast: float

    @cached_property
    def weights(self) -> Array:
        """The regression's coefficients (causes, 3)."""
        equations = _equations(self.moments, self.pull, np.zeros((4, len(self.pull))))
        return _in_colour(equations.solve()).astype(np.float32)

    @property
    def level(self) -> Array:
        """The mean log colour of the enamel that was seen."""
        return self.pull[-1].astype(np.float32)

    def on(self, points: GBuffer, edge_mm: Array, lip_mm: Array) -> Array:
        """Return the log colour (n, 3) of points that are this far from their tooth's edge and from a lip."""
        light = _causes(points, edge_mm, lip_mm) @ self.weights + _fall_off(points.facing)
        return np.clip(light, *self.span.astype(np.float32))

    def by_direction(self, normal: Array, facing: Array) -> Array:
        """Return the part (n, 3) of the light that is due to the direction of a surface."""
        return _by_normal(normal).T @ self.weights[NORMAL] + _fall_off(facing)

    def hollows(self, gbuffer: GBuffer, px_per_mm: float) -> Array:
        """Return the log colour (h, w, 3) that teeth lose in their seams, and where other teeth overhang them."""
        teeth = gbuffer.is_tooth
        distance = np.where(teeth, gbuffer.distance - gbuffer.distance.min(), np.float32(0))
        sums, total = (blurred(each, HOLLOW_SIGMA_MM * px_per_mm) for each in (distance, teeth))
        share = np.clip((distance - sums / np.maximum(total, 1e-4)) / HOLLOW_MM, 0, 1)
        return cv2.transform(share, self.contrast * HOLLOW[:, None])

    def brighter(self, log: float) -> "Light":
        return replace(self, pull=self.pull + log * self.moments[:, -1:], span=self.span + log)


def even_light(level: float) -> Light:
    """Return the light to assume where a picture shows no enamel."""
    moments, pull = np.zeros((CAUSES, CAUSES)), np.zeros((CAUSES, 3))
    moments[-1, -1], pull[-1] = 1, level
    return Light(moments, pull, level + np.outer([-1.0, 0], np.ones(3)), 1.0)


def pooled(lights: Sequence[Light], weights: Sequence[float]) -> Light:
    """Return the light of several pictures together. Each counts most for the parts of the mouth that it shows."""
    return Light(*(np.average([getattr(light, part.name) for light in lights], 0, weights) for part in fields(Light)))


def light_of(window: Window, gbuffer: GBuffer) -> Light | None:
    """Return None if too little enamel shows."""
    edge_mm = window.mm_from(label_edges(window.labels))
    used = (window.labels == gbuffer.labels) & gbuffer.is_tooth & (edge_mm >= EDGE_MM)
    if used.sum() < 50:
        return None
    used.flat[np.flatnonzero(used)] = np.arange(used.sum()) % -(-used.sum() // SAMPLES) == 0
    points, light = gbuffer[used], window.log[used]
    causes, clarity = _causes(points, edge_mm[used], window.lip_mm[used]), 0.3 + points.facing.clip(0)
    wanted, tooth, lower = light - _fall_off(points.facing), points.labels, points.lower.astype(int)
    # Decay and shadow only darken, so the search starts from the lighter half.
    first_trust = clarity * smoothstep(wanted @ LUMA - np.quantile(wanted @ LUMA, 0.7), -1.2, -0.2)
    moments = pull = np.zeros(0)

    def trust_at(coefficients: Array) -> Array:
        short = causes @ _in_colour(coefficients) - wanted
        misses = (short**2).mean(axis=1) / OUTLIER**2
        # A tooth that is blotched all over is decayed or crowned, and no guide even where it happens to agree.
        blotched = np.bincount(tooth, np.minimum(misses, 9)) / np.maximum(np.bincount(tooth), 1)
        trust = clarity / (1 + misses * np.where(short[:, 2] > 0, 3, 0.5)) / (1 + blotched[tooth])
        # Each row is lit in its own way, and neither may pass for the other's outlier.
        return trust * np.sqrt(np.bincount(lower, clarity) / (np.bincount(lower, trust) + 1e-9))[lower]

    def linearise(coefficients: Array, iteration: int) -> NormalEquations:
        nonlocal moments, pull
        trust = trust_at(coefficients) if iteration else first_trust
        weighted = causes.T * (trust / trust.sum())
        moments, pull = weighted @ causes, weighted @ wanted
        return _equations(moments, pull, coefficients)

    gauss_newton(np.zeros((4, causes.shape[1])), linearise, SolverOptions(steps=6))
    return Light(moments, pull, np.quantile(light, [0.002, 0.995], axis=0) + [[-0.5], [0]], _contrast(window))


def _contrast(window: Window) -> float:
    """Return how dark the picture is where teeth meet, against soft light."""
    meeting = window.mm_from(label_edges(window.labels) & (window.mm_from(~window.is_tooth) > 0.2)) < 0.3
    green = window.log[..., 1:2]
    dips = (local_mean(green, window.is_tooth, window.px_per_mm) - green)[meeting]
    return float(np.clip(np.quantile(dips, 0.8) / SEAMS, FLATTEST, 1)) if len(dips) else 1.0


def _by_normal(normal: Array) -> Array:
    x, y, _ = normal.T
    return np.array([x, y, x * x, y * y, x * y])


def _causes(points: GBuffer, edge_mm: Array, lip_mm: Array) -> Array:
    """Return everything (n, causes) that the light depends on. The last is the constant 1."""
    (across, back, _), lower, height = points.position.T, points.lower, points.height
    rows = lower, ~lower
    near_edge = np.exp(-np.maximum(edge_mm, EDGE_MM) / 0.5)
    near_lip = [near * row for near in (np.exp(-lip_mm), np.exp(-lip_mm / 3)) for row in rows]
    on_crown = [0.5 * row * each for each in (height, height**2) for row in rows]
    by_place = [lower, across / 30, back / 20, (back / 20) ** 2, lower * back / 30]
    causes = [_by_normal(points.normal), near_edge, *near_lip, *on_crown, *by_place, np.ones_like(back)]
    return np.vstack(causes, dtype=np.float32).T


def _equations(moments: Array, pull: Array, coefficients: Array) -> NormalEquations:
    """Return four ridge regressions at `coefficients` (4, causes): of brightness, and of each channel's hue."""
    hessians = moments + np.multiply.outer([RIDGE, *[HUE_RIDGE] * 3], np.diag(np.r_[np.ones(len(moments) - 1), 0]))
    grey = pull @ LUMA
    return NormalEquations(hessians, dot(hessians, coefficients[:, None]) - np.vstack([grey, pull.T - grey]))


def _in_colour(coefficients: Array) -> Array:
    return (coefficients[0] + coefficients[1:]).T


def _fall_off(facing: Array) -> Array:
    return np.outer(FALL_OFF * (facing.clip(0) - 1), np.array([0.85, 1, 1.15], np.float32))
