"""The light on the teeth in one picture, learnt from those that it shows and laid on any others. Colours are logs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..geometry.arrays import Array, smoothstep
from ..model import template
from ..surface.pattern import LUMA
from .surfaces import TRIANGLES, Sight, edges_of, picked
from .window import Window, among

Albedo = Mapping[int, Array]
"""Each tooth's own log colour, per vertex."""

ALONG_MM = np.arange(-28, 29, 8, dtype=np.float32)
"""Across the mouth: the middles of the stretches that may each be lighter or darker."""
OUTLIER = 0.15
"""Log colour beyond which a pixel is a highlight, a stain or a filling, and no guide to the light."""
FALL_OFF = 0.3
"""Before the picture is seen: how much darker a surface is where it turns away altogether."""
RIDGE, HUE_RIDGE = 0.003, 0.02
SAMPLES = 3000
REACH_MM = 16.0
"""Teeth this far from those to be lit count half."""

REDDENING = np.array([-0.25, 0.06, 0.14], np.float32)
"""Until the picture says otherwise: what light is left in a lip's shadow has come off flesh."""
GREEN = np.array([-0.6, 1, -0.4], np.float32)
EDGE_MM = 0.25
"""Nearer to a tooth's edge than this, a pixel may hold some of what lies beyond it."""

HEIGHT = np.full((template.VERTEX_COUNT, 1), -0.1)
"""Per vertex: 0 at the gum line, and 1 on the biting surface."""
HEIGHT[template.RINGS[: template.GUM_RING + 1], 0] = np.linspace(1, 0, template.GUM_RING + 1)[:, None]
HEIGHT[template.TOP] = 1


NORMAL, EDGE, LIP, SPOT = slice(0, 5), 5, slice(6, 10), slice(10, None)
"""The causes: which way a surface faces, how near it is to its tooth's edge and to a lip, and where in the mouth."""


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
        """(causes, 3)."""
        return _solved(self.moments, self.pull).astype(np.float32)

    def on(self, window: Window, sight: Sight, albedo: Albedo, edge_mm: Array) -> Array:
        """(h, w, 3): the log colour of the teeth in sight."""
        teeth = among(sight.labels, albedo)
        light = _causes(window, sight, teeth, edge_mm) @ self.weights + _fall_off(sight.facing[teeth])
        colour = np.zeros_like(window.linear)
        colour[teeth] = np.clip(light, *self.span.astype(np.float32)) + _albedo(sight, teeth, albedo)
        return colour

    def on_normals(self, normal: Array, facing: Array) -> Array:
        """This and the next two (n, 3) add up to about the log light in the middle of a tooth."""
        return _by_normal(normal).T @ self.weights[NORMAL] + _fall_off(facing)

    def under_lips(self, lip_mm: Array, lower: Array) -> Array:
        log = _by_lip(lip_mm, lower).T @ self.weights[LIP]
        return log + np.outer(np.minimum(log @ LUMA, 0), REDDENING)

    def at_spots(self, causes: Array) -> Array:
        """From what `by_spot` returns."""
        return np.clip(causes.T @ self.weights[SPOT], *(self.span + [[0], [FALL_OFF]]).astype(np.float32))

    def natural(self, log: Array) -> Array:
        log = np.minimum(log, 0)
        return log - np.maximum(log @ GREEN - self.greenest, 0)[..., None] * np.array([0, 1, 0], np.float32)

    def brighter(self, log: float) -> "Light":
        return replace(self, pull=self.pull + log * self.moments[:, -1:], span=self.span + log)


def pooled(lights: Sequence[Light], weights: Sequence[float]) -> Light:
    """What several pictures say together. Each counts most for the parts of the mouth that it shows."""
    return Light(*(np.average(each, 0, weights) for each in zip(*map(_values, lights), strict=True)))


def _values(light: Light) -> list[Any]:
    return [getattr(light, field.name) for field in fields(light)]


def agreed(window: Window, sight: Sight, teeth: Collection[int]) -> Array:
    """Where the picture shows the same one of these teeth as the meshes do."""
    return (window.labels == sight.labels) & window.shows(teeth)


def light_of(
    window: Window, sight: Sight, albedo: Albedo, teeth: Collection[int], near: Array, samples: int = SAMPLES
) -> Light | None:
    """From these `teeth`, above all where they are `near` to some points (n, 3). None if too little of them shows."""
    edge_mm = window.mm_from(edges_of(window.labels))
    used = agreed(window, sight, teeth) & (edge_mm >= EDGE_MM)
    if used.sum() < 50:
        return None
    used.flat[np.flatnonzero(used)] = np.arange(used.sum()) % -(-used.sum() // samples) == 0
    causes, light = _causes(window, sight, used, edge_mm), window.log[used] - _albedo(sight, used, albedo)
    apart = np.linalg.norm((sight.position[used][:, None] - near) * [1, 1, 1.6], axis=2).min(axis=1)
    nearness = (0.3 + sight.facing[used].clip(0)) / (1 + (apart / REACH_MM) ** 4)
    wanted, tooth = light - _fall_off(sight.facing[used]), sight.labels[used]
    lower = 1 * (tooth > 30)
    # Decay and shadow only darken, so the search starts from the lighter half.
    trust = nearness * smoothstep(wanted @ LUMA - np.quantile(wanted @ LUMA, 0.7), -1.2, -0.2)
    for _ in range(6):
        weighted = causes.T * (trust / trust.sum())
        moments, pull = weighted @ causes, weighted @ wanted
        short = causes @ _solved(moments, pull) - wanted
        misses = (short**2).mean(axis=1) / OUTLIER**2
        # A tooth that is blotched all over is decayed or crowned, and no guide even where it happens to agree.
        blotched = np.bincount(tooth, np.minimum(misses, 9)) / np.maximum(np.bincount(tooth), 1)
        trust = nearness / (1 + misses * np.where(short[:, 2] > 0, 3, 0.5)) / (1 + blotched[tooth])
        # Each row is lit in its own way, and neither may pass for the other's outlier.
        trust *= np.sqrt(np.bincount(lower, nearness) / (np.bincount(lower, trust) + 1e-9))[lower]
    greenest = float(np.quantile(window.log[used][trust >= np.median(trust)] @ GREEN, 0.98))
    return Light(moments, pull, np.quantile(light, [0.002, 0.995], axis=0) + [[-0.5], [0]], greenest)


def by_spot(position: Array, lower: Array, height: Array) -> Array:
    """(causes, n), of which the last is 1."""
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


def _causes(window: Window, sight: Sight, mask: Array, edge_mm: Array) -> Array:
    """(n, causes): all that light and shade depend on."""
    at = np.flatnonzero(mask)
    lower, near_edge = sight.labels.take(at) > 30, np.exp(-np.maximum(edge_mm.take(at), EDGE_MM) / 0.5)
    spot = by_spot(picked(sight.position, at), lower, sight.on(mask, HEIGHT)[:, 0])
    return np.vstack([_by_normal(picked(sight.normal, at)), near_edge, _by_lip(window.lip_mm.take(at), lower), spot]).T


def _solved(moments: Array, pull: Array) -> Array:
    ridge, grey = np.diag(np.r_[np.ones(len(moments) - 1), 0]), (pull @ LUMA)[:, None]
    return np.linalg.solve(moments + RIDGE * ridge, grey) + np.linalg.solve(moments + HUE_RIDGE * ridge, pull - grey)


def _fall_off(facing: Array) -> Array:
    return np.outer(FALL_OFF * (facing.clip(0) - 1), np.array([0.85, 1, 1.15], np.float32))


def _albedo(sight: Sight, mask: Array, albedo: Albedo) -> Array:
    at, first = np.flatnonzero(mask), np.zeros(256, int)
    first[list(albedo)] = template.VERTEX_COUNT * np.arange(len(albedo))
    corners = TRIANGLES.take(sight.hits.triangle.take(at), axis=0) + first[sight.labels.take(at), None]
    colours = np.vstack(list(albedo.values()), dtype=np.float32)
    return np.einsum("nk,nkd->nd", picked(sight.hits.weights, at), colours.take(corners, axis=0))
