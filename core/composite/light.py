"""The light on the teeth in one picture, learnt from those that it shows and laid on any others. Colours are logs."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, smoothstep
from ..model import template
from ..surface.pattern import LUMA
from .surfaces import Sight, edges_of
from .window import Window

Albedo = Mapping[int, Array]
"""Each tooth's own log colour, per vertex."""

ALONG_MM = np.arange(-28, 29, 8)
"""Across the mouth: the middles of the stretches that may each be lighter or darker."""
OUTLIER = 0.15
"""Log colour beyond which a pixel is a highlight, a stain or a filling, and no guide to the light."""
FALL_OFF = 0.3
"""Before the picture is seen: how much darker a surface is where it turns away altogether."""
RIDGE, HUE_RIDGE = 0.003, 0.02
SAMPLES = 6000
REACH_MM = 16.0
"""Teeth this far from those to be lit count half."""

GREEN = np.array([-0.6, 1, -0.4], np.float32)
EDGE_MM = 0.25
"""Nearer to a tooth's edge than this, a pixel may hold some of what lies beyond it."""

HEIGHT = np.full((template.VERTEX_COUNT, 1), -0.1)
"""Per vertex: 0 at the gum line, and 1 on the biting surface."""
HEIGHT[template.RINGS[: template.GUM_RING + 1], 0] = np.linspace(1, 0, template.GUM_RING + 1)[:, None]
HEIGHT[template.TOP] = 1


@dataclass(frozen=True, eq=False)
class Light:
    """`weights` (causes, 3) give the log light at a pixel, which stays within the `span` (2, 3) that was seen.

    No new tooth is greener than `greenest`: a channel that has burnt out would otherwise bend its hue.
    """

    weights: Array
    span: Array
    greenest: float

    def on(self, window: Window, sight: Sight, albedo: Albedo, edge_mm: Array) -> Array:
        """(h, w, 3): the log colour of the teeth in sight."""
        teeth = np.isin(sight.labels, list(albedo))
        light = _causes(window, sight, teeth, edge_mm) @ self.weights + _fall_off(sight, teeth)
        colour = np.zeros_like(window.linear)
        colour[teeth] = np.clip(light, *self.span) + _albedo(sight, teeth, albedo)
        return colour

    def natural(self, log: Array) -> Array:
        log = np.minimum(log, 0)
        return log - np.maximum(log @ GREEN - self.greenest, 0)[..., None] * np.array([0, 1, 0], np.float32)


def agreed(window: Window, sight: Sight, teeth: Collection[int]) -> Array:
    """Where the picture shows the same one of these teeth as the meshes do."""
    return (window.labels == sight.labels) & window.shows(teeth)


def light_of(window: Window, sight: Sight, albedo: Albedo, teeth: Collection[int], near: Array) -> Light | None:
    """From these `teeth`, above all where they are `near` to some points (n, 3). None if too little of them shows."""
    edge_mm = window.mm_from(edges_of(window.labels))
    used = agreed(window, sight, teeth) & (edge_mm >= EDGE_MM)
    if used.sum() < 50:
        return None
    used.flat[np.flatnonzero(used)] = np.arange(used.sum()) % -(-used.sum() // SAMPLES) == 0
    causes, light = _causes(window, sight, used, edge_mm), window.log[used] - _albedo(sight, used, albedo)
    apart = np.linalg.norm((sight.position[used][:, None] - near) * [1, 1, 1.6], axis=2).min(axis=1)
    nearness = (0.3 + sight.facing[used].clip(0)) / (1 + (apart / REACH_MM) ** 4)
    wanted, tooth = light - _fall_off(sight, used), sight.labels[used]
    lower = 1 * (tooth > 30)
    # Decay and shadow only darken, so the search starts from the lighter half.
    trust = nearness * smoothstep(wanted @ LUMA - np.quantile(wanted @ LUMA, 0.7), -1.2, -0.2)
    for _ in range(6):
        weighted = causes.T * trust / trust.sum()
        ridge = np.diag(np.r_[0, np.ones(causes.shape[1] - 1)])
        grey = wanted @ LUMA
        weights = np.linalg.solve(weighted @ causes + RIDGE * ridge, weighted @ grey)[:, None]
        weights = weights + np.linalg.solve(weighted @ causes + HUE_RIDGE * ridge, weighted @ (wanted - grey[:, None]))
        short = causes @ weights - wanted
        misses = (short**2).mean(axis=1) / OUTLIER**2
        # A tooth that is blotched all over is decayed or crowned, and no guide even where it happens to agree.
        blotched = np.bincount(tooth, np.minimum(misses, 9)) / np.maximum(np.bincount(tooth), 1)
        trust = nearness / (1 + misses * np.where(short[:, 2] > 0, 3, 0.5)) / (1 + blotched[tooth])
        # Each row is lit in its own way, and neither may pass for the other's outlier.
        trust *= np.sqrt(np.bincount(lower, nearness) / (np.bincount(lower, trust) + 1e-9))[lower]
    greenest = float(np.quantile(window.log[used][trust >= np.median(trust)] @ GREEN, 0.98))
    return Light(weights, np.quantile(light, [0.002, 0.995], axis=0) + [[-0.5], [0]], greenest)


def _causes(window: Window, sight: Sight, mask: Array, edge_mm: Array) -> Array:
    """(n, causes): all that light and shade depend on."""
    (x, y, _), (across, back, _) = sight.normal[mask].T, sight.position[mask].T
    lower, height = sight.labels[mask] > 30, sight.on(mask, HEIGHT)[:, 0]
    lip, near_edge = window.lip_mm[mask], np.exp(-np.maximum(edge_mm[mask], EDGE_MM) / 0.5)
    by_normal = [x, y, x * x, y * y, x * y, near_edge]
    under_lip = [np.exp(-lip / mm) * own for mm in (1.0, 3.0) for own in (lower, ~lower)]
    on_crown = [0.5 * own * each for each in (height, height**2) for own in (lower, ~lower)]
    by_place = [lower, across / 30, back / 20, (back / 20) ** 2, lower * back / 30]
    stretches = 0.3 * np.exp(-(((across[:, None] - ALONG_MM) / 8) ** 2))
    return np.column_stack([np.ones_like(x), *by_normal, *under_lip, *on_crown, *by_place, stretches])


def _fall_off(sight: Sight, mask: Array) -> Array:
    return FALL_OFF * (sight.facing[mask].clip(0)[:, None] - 1) * np.array([0.85, 1, 1.15])


def _albedo(sight: Sight, mask: Array, albedo: Albedo) -> Array:
    colour = np.zeros((*mask.shape, 3), np.float32)
    for fdi in np.unique(sight.labels[mask]):
        own = mask & (sight.labels == fdi)
        colour[own] = sight.on(own, albedo[fdi])
    return colour[mask]
