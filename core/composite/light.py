"""The light on the teeth in one picture, learnt from those that it shows and laid on any others. Colours are logs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from ..geometry.arrays import Array, dot, smoothstep
from ..model import template
from ..render.labels import label_edges
from ..solve.gauss_newton import SolverOptions, gauss_newton
from ..solve.least_squares import NormalEquations
from ..surface.pattern import LUMA
from .surfaces import TRIANGLES, GBuffer, picked
from .window import Window, among

Albedo = Mapping[int, Array]
"""An albedo is each tooth's own log colour, per vertex."""

ALONG_MM = np.arange(-28, 29, 8, dtype=np.float32)
"""Stretches of the mouth, centred this far from its midline, may each be lighter or darker."""
OUTLIER = 0.15
"""A pixel whose log colour misses by more is a highlight, a stain or a filling, and no guide to the light."""
FALL_OFF = 0.3
"""Before the picture is seen, a surface is taken to be this much darker where it turns away altogether."""
RIDGE, HUE_RIDGE = 0.003, 0.02
SAMPLES = 3000
REACH_MM = 16.0
"""Teeth this far from those to be lit count half."""

REDDENING = np.array([-0.25, 0.06, 0.14], np.float32)
"""The light in a lip's shadow has bounced off flesh, and is taken to be reddened this much."""
GREEN = np.array([-0.6, 1, -0.4], np.float32)
EDGE_MM = 0.25
"""Nearer to a tooth's edge than this, a pixel may hold some of what lies beyond it."""

HEIGHT = np.full((template.VERTEX_COUNT, 1), -0.1)
"""Each vertex's height is 0 at the gum line, and 1 on the biting surface."""
HEIGHT[template.RINGS[: template.GUM_RING + 1], 0] = np.linspace(1, 0, template.GUM_RING + 1)[:, None]
HEIGHT[template.TOP] = 1


NORMAL, EDGE, LIP, SPOT = slice(0, 5), 5, slice(6, 10), slice(10, None)
"""The causes are a surface's direction, its nearness to its tooth's edge and to a lip, and its place in the mouth."""


@dataclass(frozen=True, eq=False)
class Light:
    """The normal equations of a regression of the log light on its causes: `moments` (causes, causes) and `pull`
    (causes, 3), as means over what was seen. The light stays within the `span` (2, 3) that was seen.

    No new tooth is greener than `greenest`: a channel that has burnt out would otherwise bend its hue.
    """

    moments: Array
    pull: Array
    span: Array
    greenest: float

    @cached_property
    def weights(self) -> Array:
        """The regression's coefficients (causes, 3)."""
        equations = _equations(self.moments, self.pull, np.zeros((4, len(self.pull))))
        return _in_colour(equations.solve()).astype(np.float32)

    def on(self, window: Window, gbuffer: GBuffer, albedo: Albedo, edge_mm: Array) -> Array:
        """Return the log colour (h, w, 3) of the teeth that show."""
        teeth = among(gbuffer.labels, albedo)
        light = _causes(window, gbuffer, teeth, edge_mm) @ self.weights + _fall_off(gbuffer.facing[teeth])
        colour = np.zeros_like(window.linear)
        colour[teeth] = np.clip(light, *self.span.astype(np.float32)) + _albedo(gbuffer, teeth, albedo)
        return colour

    def on_normals(self, normal: Array, facing: Array) -> Array:
        """Return the log light (n, 3) by direction. `under_lips` and `at_spots` give the rest, away from edges."""
        return _by_normal(normal).T @ self.weights[NORMAL] + _fall_off(facing)

    def under_lips(self, lip_mm: Array, lower: Array) -> Array:
        log = _by_lip(lip_mm, lower).T @ self.weights[LIP]
        return log + np.outer(np.minimum(log @ LUMA, 0), REDDENING)

    def at_spots(self, causes: Array) -> Array:
        """Return the log light (n, 3) by place in the mouth, from the causes that `by_spot` returns."""
        return np.clip(causes.T @ self.weights[SPOT], *(self.span + [[0], [FALL_OFF]]).astype(np.float32))

    def natural(self, log: Array) -> Array:
        log = np.minimum(log, 0)
        return log - np.maximum(log @ GREEN - self.greenest, 0)[..., None] * np.array([0, 1, 0], np.float32)

    def brighter(self, log: float) -> "Light":
        return replace(self, pull=self.pull + log * self.moments[:, -1:], span=self.span + log)


def pooled(lights: Sequence[Light], weights: Sequence[float]) -> Light:
    """Return the light of several pictures together. Each counts most for the parts of the mouth that it shows."""
    return Light(*(np.average([getattr(light, part.name) for light in lights], 0, weights) for part in fields(Light)))


def agreed(window: Window, gbuffer: GBuffer, teeth: Collection[int]) -> Array:
    """Return where the picture shows the same one of these teeth as the meshes do."""
    return (window.labels == gbuffer.labels) & window.shows(teeth)


def light_of(
    window: Window, gbuffer: GBuffer, albedo: Albedo, teeth: Collection[int], near: Array, samples: int = SAMPLES
) -> Light | None:
    """Estimate the light on these `teeth`, above all `near` some points (n, 3). Return None if too little shows."""
    edge_mm = window.mm_from(label_edges(window.labels))
    used = agreed(window, gbuffer, teeth) & (edge_mm >= EDGE_MM)
    if used.sum() < 50:
        return None
    used.flat[np.flatnonzero(used)] = np.arange(used.sum()) % -(-used.sum() // samples) == 0
    causes, light = _causes(window, gbuffer, used, edge_mm), window.log[used] - _albedo(gbuffer, used, albedo)
    apart = np.linalg.norm((gbuffer.position[used][:, None] - near) * [1, 1, 1.6], axis=2).min(axis=1)
    nearness = (0.3 + gbuffer.facing[used].clip(0)) / (1 + (apart / REACH_MM) ** 4)
    wanted, tooth = light - _fall_off(gbuffer.facing[used]), gbuffer.labels[used]
    lower = (tooth > 30).astype(int)
    # Decay and shadow only darken, so the search starts from the lighter half.
    first_trust = nearness * smoothstep(wanted @ LUMA - np.quantile(wanted @ LUMA, 0.7), -1.2, -0.2)
    moments = pull = np.zeros(0)

    def trust_at(coefficients: Array) -> Array:
        short = causes @ _in_colour(coefficients) - wanted
        misses = (short**2).mean(axis=1) / OUTLIER**2
        # A tooth that is blotched all over is decayed or crowned, and no guide even where it happens to agree.
        blotched = np.bincount(tooth, np.minimum(misses, 9)) / np.maximum(np.bincount(tooth), 1)
        trust = nearness / (1 + misses * np.where(short[:, 2] > 0, 3, 0.5)) / (1 + blotched[tooth])
        # Each row is lit in its own way, and neither may pass for the other's outlier.
        return trust * np.sqrt(np.bincount(lower, nearness) / (np.bincount(lower, trust) + 1e-9))[lower]

    def linearise(coefficients: Array, iteration: int) -> NormalEquations:
        nonlocal moments, pull
        trust = trust_at(coefficients) if iteration else first_trust
        weighted = causes.T * (trust / trust.sum())
        moments, pull = weighted @ causes, weighted @ wanted
        return _equations(moments, pull, coefficients)

    trust = trust_at(gauss_newton(np.zeros((4, causes.shape[1])), linearise, SolverOptions(steps=6))[0])
    greenest = float(np.quantile(window.log[used][trust >= np.median(trust)] @ GREEN, 0.98))
    return Light(moments, pull, np.quantile(light, [0.002, 0.995], axis=0) + [[-0.5], [0]], greenest)


def by_spot(position: Array, lower: Array, height: Array) -> Array:
    """Return the causes (causes, n) that depend on the place in the mouth. The last is the constant 1."""
    across, back, _ = position.T
    on_crown = [0.5 * own * each for each in (height, height**2) for own in (lower, ~lower)]
    by_place = [lower, across / 30, back / 20, (back / 20) ** 2, lower * back / 30]
    stretches = 0.3 * np.exp(-(((across - ALONG_MM[:, None]) / 8) ** 2))
    return np.vstack([*on_crown, *by_place, stretches, np.ones_like(back)], dtype=np.float32)


def _by_normal(normal: Array) -> Array:
    x, y, _ = normal.T
    return np.array([x, y, x * x, y * y, x * y])


def _by_lip(lip_mm: Array, lower: Array) -> Array:
    return np.array([near * own for near in (np.exp(-lip_mm), np.exp(-lip_mm / 3)) for own in (lower, ~lower)])


def _causes(window: Window, gbuffer: GBuffer, mask: Array, edge_mm: Array) -> Array:
    """Return everything (n, causes) that the light depends on, at the mask's pixels."""
    at = np.flatnonzero(mask)
    lower, near_edge = gbuffer.labels.take(at) > 30, np.exp(-np.maximum(edge_mm.take(at), EDGE_MM) / 0.5)
    spot = by_spot(picked(gbuffer.position, at), lower, gbuffer.on(mask, HEIGHT)[:, 0])
    return np.vstack(
        [_by_normal(picked(gbuffer.normal, at)), near_edge, _by_lip(window.lip_mm.take(at), lower), spot]
    ).T


def _equations(moments: Array, pull: Array, coefficients: Array) -> NormalEquations:
    """Return four ridge regressions at `coefficients` (4, causes): of brightness, and of each channel's hue."""
    hessians = moments + np.multiply.outer([RIDGE, *[HUE_RIDGE] * 3], np.diag(np.r_[np.ones(len(moments) - 1), 0]))
    grey = pull @ LUMA
    return NormalEquations(hessians, dot(hessians, coefficients[:, None]) - np.vstack([grey, pull.T - grey]))


def _in_colour(coefficients: Array) -> Array:
    return (coefficients[0] + coefficients[1:]).T


def _fall_off(facing: Array) -> Array:
    return np.outer(FALL_OFF * (facing.clip(0) - 1), np.array([0.85, 1, 1.15], np.float32))


def _albedo(gbuffer: GBuffer, mask: Array, albedo: Albedo) -> Array:
    at, first = np.flatnonzero(mask), np.zeros(256, int)
    first[list(albedo)] = template.VERTEX_COUNT * np.arange(len(albedo))
    corners = TRIANGLES.take(gbuffer.hits.triangle.take(at), axis=0) + first[gbuffer.labels.take(at), None]
    colours = np.vstack(list(albedo.values()), dtype=np.float32)
    return np.einsum("nk,nkd->nd", picked(gbuffer.hits.weights, at), colours.take(corners, axis=0))
