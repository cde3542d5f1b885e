"""Our own enamel: a warm neck, a translucent edge, stained fissures, and the ripples that break up a highlight."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from ..geometry.arrays import Array, smoothstep, unit
from ..geometry.mesh import Mesh, triangulate
from ..model import template
from ..model.numbers import place_of, row_of
from ..model.prior import INDEX, load_prior
from ..render.caster import Caster
from .pattern import TILE, Latitude, Pattern, log_colour, marks_of, mixed, noise_tile, normal_map, solid_noise
from .texels import Texels, enlarged, to_pixels

BODY = log_colour(226, 213, 190)
NECK = log_colour(218, 196, 160)
"""Enamel thins towards the gum, and the dentine's yellow shows."""
EDGE = log_colour(196, 189, 175)
"""An incisor's edge has no dentine behind it, so the dark of the mouth shows through."""
HALO = log_colour(226, 214, 192)
CUSP = log_colour(229, 220, 202)
FOSSA = log_colour(208, 184, 140)
ROOT = log_colour(204, 176, 130)
FISSURE_STAIN = (168, 136, 98)

WARMTH = (0.0, 0.06, 0.3, 0.16, 0.16, 0.22, 0.25)
TRANSLUCENCY = (0.7, 0.7, 0.3, 0.12, 0.08, 0.0, 0.0)
"""By place. Canines have the most dentine and are a shade darker."""

GROOVE_MM = 0.045
"""The depth of the two grooves that part a front tooth's three lobes."""
RIPPLE_MM = 0.004
PERIKYMATA_SLOPE = 0.022
"""The fine growth lines that run round a crown."""
FISSURE_SLOPE = 0.8

LATITUDE = Latitude(lighter=(0.14, 0.34), darker=(0.45, 0.9), redder=(0.12, 0.26))
FILLING = 2.5
"""Enamel is even, but for amalgam in a biting surface, which is this much darker in log colour."""


@dataclass(frozen=True, eq=False)
class Places:
    """Where each texel is on its mean tooth: `across` and `outward` from -1 to 1, mm `below_tip` and `above_gum`
    (its lowest point), and the constants of that kind of tooth."""

    across: Array
    outward: Array
    below_tip: Array
    above_gum: Array
    warmth: Array
    translucency: Array
    chewing: Array

    @cached_property
    def table(self) -> Array:
        """1 in the hollow between a back tooth's cusps."""
        return self.chewing * smoothstep(np.hypot(self.across, self.outward), 0.62, 0.15) * (self.above_gum > 0)


def enamel(teeth: dict[int, Mesh], texels: Texels, size: int) -> Pattern:
    """The pattern is drawn on the mean teeth, so it follows any tooth of the template however that was reshaped."""
    at = Places(*cv2.split(texels.map(np.vstack([_places(fdi) for fdi in teeth]))))
    space = np.dstack([4 * at.across + 9 * texels.mesh.astype(np.float32), 4 * at.outward, at.below_tip])
    streaks = solid_noise(space * np.array([1, 1, 0.14], np.float32), 1.1, seed=1)
    clouds = solid_noise(space, 2.6, seed=2)
    root = smoothstep(at.above_gum, -0.7, -1.8)
    colour = mixed(_crown_colour(at, streaks, clouds), ROOT, root) + (0.012 * clouds + 0.008 * streaks)[..., None]
    roughness = 0.17 + 0.015 * clouds + 0.07 * smoothstep(at.above_gum, 1.5, 0) + 0.08 * at.table + 0.25 * root
    fissures = _fissures(teeth, size)
    normal = _relief(at, texels, 1.6 * clouds + (0.5 + 2 * at.table) * streaks, fissures)
    fillable = at.chewing * smoothstep(np.hypot(at.across, at.outward), 0.8, 0.6)
    latitude = replace(LATITUDE, fillings=FILLING * fillable)
    return Pattern(colour, roughness, 1 - root, marks_of(fissures, FISSURE_STAIN), normal, latitude)


def _crown_colour(at: Places, streaks: Array, clouds: Array) -> Array:
    side = np.abs(at.across)
    colour = mixed(BODY, NECK, at.warmth + (1 - at.warmth) * smoothstep(at.above_gum + 0.15 * clouds, 4.6, -0.4))
    colour = mixed(colour, CUSP, 0.7 * at.chewing * smoothstep(at.below_tip, 2.2, 0.2))
    colour = mixed(colour, FOSSA, 0.7 * at.table)
    # The dentine ends in three lobes, and falls short of the corners.
    clear_mm = 1.8 - 0.16 * np.cos(10 * side) + 0.1 * streaks + 1.2 * smoothstep(side, 0.65, 1)
    colour = mixed(colour, EDGE, at.translucency * smoothstep(at.below_tip / clear_mm, 1.6, 0.3))
    colour = mixed(colour, HALO, at.translucency * smoothstep(at.below_tip, 0.5, 0.1))
    return mixed(colour, NECK, 0.4 * smoothstep(side, 0.7, 1) * smoothstep(at.below_tip, 1.5, 4))


def _relief(at: Places, texels: Texels, ripples: Array, fissures: Array) -> Array:
    size = len(fissures)
    face = (1 - at.chewing) * smoothstep(at.above_gum, 0.5, 4) * smoothstep(at.below_tip, 0, 1.2)
    grooves = np.exp(-(((np.abs(at.across) - 0.33) / 0.17) ** 2))
    broad = texels.slope(RIPPLE_MM * ripples - GROOVE_MM * face * grooves)
    climb = (at.above_gum - at.below_tip) / 2
    uphill = unit(texels.slope(climb)) * (PERIKYMATA_SLOPE * smoothstep(at.below_tip, 1, 5) * (1 - at.table))[..., None]
    in_tile = np.dstack([4 * at.across + 16 * texels.mesh.astype(np.float32) + 9, 16 * climb + TILE / 2])
    lines = cv2.remap(noise_tile(1.0, seed=3), enlarged(in_tile, size), None, cv2.INTER_LINEAR)
    slopes = []
    for axis, sign in enumerate((-1, 1)):
        slope = cv2.Sobel(fissures, cv2.CV_32F, 1 - axis, axis, ksize=1, scale=sign * FISSURE_SLOPE * size / 2048 / 255)
        slope += enlarged(broad[..., axis], size)
        slopes.append(cv2.accumulateProduct(enlarged(uphill[..., axis], size), lines, slope))
    return normal_map(*slopes)


def _places(fdi: int) -> Array:
    """The fields of `Places`, per vertex."""
    prior = load_prior()
    local = prior.means[INDEX[fdi]] @ prior.axes[INDEX[fdi]].T
    low, high = local[template.IS_CROWN].min(axis=0), local[template.IS_CROWN].max(axis=0)
    outward, across, _ = (2 * (local - low) / (high - low) - 1).T
    place = place_of(fdi)
    warmth = WARMTH[place - 1] + (0.08 if row_of(fdi) == "lower" else 0)
    constants = np.tile([warmth, TRANSLUCENCY[place - 1], place > 3], (len(local), 1))
    return np.c_[across, outward, high[2] - local[:, 2], local[:, 2] - low[2], constants]


def _fissures(teeth: dict[int, Mesh], size: int) -> Array:
    """(size, size) uint8: the prior's fissures, wandering a little and unevenly stained."""
    prior, rng = load_prior(), np.random.default_rng(4)
    picture = np.zeros((size, size), np.uint8)
    top = np.flatnonzero(np.isin(template.QUADS, np.r_[template.TOP.ravel(), template.RINGS[:8].ravel()]).all(axis=1))
    for fdi, mesh in teeth.items():
        ends, biting = prior.fissures[fdi], prior.axes[INDEX[fdi], 2]
        if not len(ends):
            continue
        ends = ends + 0.06 * np.stack([solid_noise(ends, 1.3, seed) for seed in range(3)], axis=-1)
        hits = Caster(prior.means[INDEX[fdi]], triangulate(template.QUADS[top])).cast(ends + 5 * biting, -biting)
        pixels = to_pixels(hits.blend(triangulate(mesh.uv[top])), size)[hits.found.all(axis=1)]
        lengths = np.linalg.norm(pixels[:, 1] - pixels[:, 0], axis=1)
        for start, end in np.rint(16 * pixels[lengths < 3 * np.median(lengths)]).astype(int).tolist():
            cv2.line(picture, start, end, int(rng.integers(130, 255)), max(size // 1400, 1), cv2.LINE_AA, 4)
    return cv2.GaussianBlur(picture, (0, 0), size / 2048)
