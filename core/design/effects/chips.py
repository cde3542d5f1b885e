"""Chips and breaks. The part that breaks off is laid flat on the fracture, so the tooth keeps its topology."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ...geometry.arrays import Array, smoothstep, unit
from ...geometry.laplacian import harmonic
from ...geometry.mesh import edges_of
from ...model import template
from ...model.design import Treatment
from ...surface.pattern import mixed
from ..draft import Draft
from ..measures import CROWN, Tooth, tooth_of
from .chance import blotches, dice_of
from .painting import teeth_brush, unpainted, with_maps

STUMP_RING = 13
"""No break reaches this ring, so the gum keeps its line."""
STUMP = 0.3
"""At an amount of 1, this share of the crown's length is left."""
SLANT, BEVEL = (1.0, 0.25), 0.55
"""A nick crosses a corner at the first slope and a stump the tooth at the second. Both face the lip by the third."""
JAGGED_MM = 0.3
ENAMEL, DENTINE, PULP = np.array([[0.03, 0.02, -0.04], [-0.08, -0.28, -0.72], [-0.75, -2.6, -2.4]], np.float32)
"""These are a fracture's log colours against the tooth's face."""
DENTINE_MM, PULP_MM = (0.7, 1.1), (2.15, 2.5)
"""Each begins over this range under the old surface."""
ROUGHNESS = 0.6
EDGES = edges_of(template.QUADS)
BREAKABLE = template.IS_CROWN & ~np.isin(np.arange(template.VERTEX_COUNT), template.RINGS[STUMP_RING:])


class Fracture(NamedTuple):
    """A tooth's new `vertices`, and which of them are `broken`."""

    vertices: Array
    broken: Array


def chipped(draft: Draft, treatment: Treatment) -> Draft:
    """Return the draft with a corner broken off each of these teeth, or most of its crown."""
    if not treatment["amount"]:
        return draft
    old = {fdi: draft.mouth.teeth[fdi].vertices for fdi in draft.teeth_of(treatment)}
    fractures = {fdi: _fracture(tooth_of(fdi, each), treatment, dice_of(treatment, fdi)) for fdi, each in old.items()}
    draft = draft.with_teeth({fdi: each.vertices for fdi, each in fractures.items()})
    if not draft.textures:
        return unpainted(draft, treatment)

    brush = teeth_brush(draft, old)
    broken = brush.at({fdi: each.broken for fdi, each in fractures.items()})
    crown = brush.at(dict.fromkeys(old, BREAKABLE)) > 0.5
    grain = blotches(treatment, brush.position, 1.2)
    depth_mm = brush.at({fdi: cKDTree(old[fdi]).query(each.vertices)[0] for fdi, each in fractures.items()})
    inside = mixed(ENAMEL, DENTINE, smoothstep(depth_mm + 0.08 * grain, *DENTINE_MM))
    inside = mixed(inside, PULP, smoothstep(depth_mm + 0.08 * grain, *PULP_MM)) + 0.04 * grain[:, None]
    share = smoothstep(broken + 0.05 * grain, 0.6, 0.95)
    brush = brush.covered(share, brush.usual(crown) + inside, roughness=ROUGHNESS, translucency=0, metallic=0)
    return with_maps(draft, teeth=brush.embossed(0.012 * grain * share, share))


def _fracture(tooth: Tooth, treatment: Treatment, dice: np.random.Generator) -> Fracture:
    amount, vertices = treatment["amount"], tooth.vertices
    slant = dice.choice([-1, 1]) * dice.uniform(0.7, 1.2) * np.interp(amount, [0, 1], SLANT)
    normal = unit(np.array([BEVEL, slant, 1]) @ tooth.axes)
    top = (vertices[CROWN] @ normal).max()
    stump = (tooth.zenith + STUMP * (tooth.edge - tooth.zenith)) @ normal
    level = top + amount * (stump - top)

    def beyond_mm(points: Array) -> Array:
        heights = points @ normal
        rough = blotches(treatment, points - np.outer(heights, normal), 6)
        return heights - level + JAGGED_MM * min(0.2 + 2 * amount, 1) * (np.abs(rough) - 0.3)

    beyond = beyond_mm(vertices)
    broken = (beyond > 0) & BREAKABLE
    # A vertex at the rim slides along its edges to where they cross the fracture, and the rest are stretched between.
    lost, kept = np.vstack([ends[broken[ends[:, 0]] & ~broken[ends[:, 1]]] for ends in (EDGES, EDGES[:, ::-1])]).T
    way = np.clip(beyond[lost] / np.maximum(beyond[lost] - beyond[kept], 1e-9), 0, 0.9)
    counts, sums = np.bincount(lost, minlength=len(vertices)), np.zeros_like(vertices)
    np.add.at(sums, lost, way[:, None] * (vertices[kept] - vertices[lost]))
    new = vertices + sums / np.maximum(counts, 1)[:, None]
    if len(inner := np.flatnonzero(broken & (counts == 0))):
        new = harmonic(template.QUADS, new, inner)
        new[inner] -= np.outer(beyond_mm(new[inner]).clip(-JAGGED_MM, JAGGED_MM), normal)
    return Fracture(new, broken)
