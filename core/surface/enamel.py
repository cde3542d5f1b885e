"""Our own enamel: a warm neck, a translucent edge, stained fissures, and the ripples that break up a highlight."""

from dataclasses import dataclass
from functools import cache, cached_property, partial

import cv2
import numpy as np
from scipy import sparse

from ..geometry.arrays import Array, dot, smoothstep, unit
from ..geometry.laplacian import averaging
from ..geometry.mesh import Mesh, triangulate, vertex_normals
from ..model import template
from ..model.numbers import place_of, row_of, template_of
from ..model.prior import INDEX, load_prior
from ..render.caster import Caster
from .pattern import (
    TILE,
    ColourLimits,
    Pattern,
    log_colour,
    mixed,
    noise_tile,
    solid_noise,
    tiled,
)
from .texels import GRID, Texels, enlarged, to_pixels

BODY = log_colour(226, 213, 190)
NECK = log_colour(218, 196, 160)
"""Enamel thins towards the gum, and the dentine's yellow shows."""
SEEN_THROUGH = log_colour(188, 183, 172) - BODY
"""An incisor's edge has no dentine behind it, so the dark of the mouth shows through and changes it by this much."""
HALO = log_colour(230, 217, 193)
"""The very edge reflects its light inwards and back, as an opaque amber line."""
CUSP = log_colour(229, 220, 202)
FOSSA = log_colour(192, 166, 124)
FLUSH = log_colour(232, 186, 164)
"""Light that has come through the gum leaves by the enamel next to it."""
ROOT = log_colour(204, 176, 130)
FISSURE_STAIN = log_colour(182, 159, 138)

WARMTH = (0.0, 0.06, 0.3, 0.16, 0.16, 0.22, 0.25)
TRANSLUCENCY = (0.7, 0.7, 0.3, 0.12, 0.08, 0.0, 0.0)
"""These go by a tooth's place from the midline. Canines have the most dentine, and are a shade darker."""
LOWER_TRANSLUCENCY = 0.5
"""Lower incisors wear down to their dentine early, and keep this share."""

GROOVE_MM = 0.06
"""Two grooves of this depth part a front tooth's three lobes."""
RIPPLE_MM = 0.006
PERIKYMATA_SLOPE = 0.032
"""Perikymata are the fine growth lines that run round a crown."""
FISSURE_SLOPE = 0.8
FURROW_MM = 0.9
"""A line in a photo of a biting surface is this deep for each unit of its log darkness."""
VALLEY_MM = (0.42, 0.5)
"""A cusp's lobes fall this far towards a fissure, over this distance. The mean tooth has lost that relief."""
CRISPNESS = 1.0
"""The mean tooth's ridges and hollows are exaggerated this much, because averaging has rounded them."""
BRANCH_MM = (0.9, 2.0)
"""Lesser grooves of these lengths leave a fissure, and fade out on the cusps' slopes."""
MENISCUS_MM = (0.16, 0.22)
"""Saliva of this height and reach fills the angle between tooth and gum, and catches a line of light."""

LIMITS = ColourLimits(
    glare=(0.09, 0.2),
    lighter=(0.55, 0.9),
    darker=(0.6, 1.1),
    darkest=3.0,
    pinker=(0.22, 0.5),
    slip=2,
    has_white_spots=True,
    overhung=False,
)


@dataclass(frozen=True, eq=False)
class Enamel:
    """The `pattern` is as a photo shows it, with grey edges. On the grid: their `translucency`, and where enamel is
    `thin` enough to have any."""

    pattern: Pattern
    translucency: Array
    thin: Array


@dataclass(frozen=True, eq=False)
class ToothCoordinates:
    """Where each texel lies on its mean tooth, and the constants of that kind of tooth.

    `across` and `outward` run from -1 to 1. The next four are in mm: `above_gum` from the gum line's lowest point,
    `from_gum` along the surface, and `proud` above the smoothed surface.
    """

    across: Array
    outward: Array
    below_tip: Array
    above_gum: Array
    from_gum: Array
    proud: Array
    warmth: Array
    translucency: Array
    chewing: Array

    @cached_property
    def table(self) -> Array:
        """The occlusal table: 1 in the hollow between a back tooth's cusps, and 0 elsewhere."""
        return self.chewing * smoothstep(np.hypot(self.across, self.outward), 0.62, 0.15) * (self.above_gum > 0)

    @cached_property
    def biting(self) -> Array:
        """As `table`, but reaching up the cusps."""
        return self.chewing * smoothstep(np.hypot(self.across, self.outward), 0.9, 0.35) * (self.from_gum > 2)


def enamel(teeth: dict[int, Mesh], texels: Texels, size: int) -> Enamel:
    """The pattern is drawn on the mean teeth, so it follows any tooth of the template however that was reshaped."""
    at = ToothCoordinates(*cv2.split(texels.map(np.vstack([_coordinates(template_of(fdi)) for fdi in teeth]))))
    space = np.dstack([4 * at.across + 9 * texels.mesh.astype(np.float32), 4 * at.outward, at.below_tip])
    streaks = solid_noise(space * np.array([1, 1, 0.14], np.float32), 1.1, seed=1)
    clouds = solid_noise(space, 2.6, seed=2)
    root, fissures = smoothstep(at.above_gum, -0.7, -1.8), _fissures(teeth, size)
    valleys = _valleys(at, texels, fissures, streaks)
    hollows = 0.25 * at.chewing * smoothstep(at.proud, 0, -0.15)
    colour = mixed(mixed(_crown_colour(at, clouds), FOSSA, np.tanh(1.5 * valleys + hollows)), ROOT, root)
    translucency = _translucency(at, streaks)
    colour += translucency[..., None] * SEEN_THROUGH
    colour += (0.012 * clouds + 0.008 * streaks)[..., None]
    meniscus = np.exp(-np.maximum(at.from_gum, -0.1) / MENISCUS_MM[1]) * (1 + 0.22 * streaks + 0.15 * clouds)
    roughness = 0.17 + 0.015 * clouds + 0.07 * smoothstep(at.above_gum, 1.5, 0) + 0.08 * at.table + 0.25 * root
    roughness *= 1 - 0.7 * smoothstep(np.abs(at.from_gum), 0.7, 0.3)
    face = (1 - at.chewing) * smoothstep(at.above_gum, 0.5, 4) * smoothstep(at.below_tip, 0, 1.2)
    heights = (
        RIPPLE_MM * (1.6 * clouds + 0.6 * streaks + tiled(noise_tile(1.2, seed=11), GRID))
        + CRISPNESS * at.proud
        + MENISCUS_MM[0] * meniscus
        - GROOVE_MM * face * np.exp(-(((np.abs(at.across) - 0.33) / 0.17) ** 2))
    )
    pattern = Pattern(
        colour=colour,
        roughness=roughness,
        paintable=1 - root,
        heights=heights,
        guessed_heights=-valleys,
        furrow_mm=FURROW_MM * at.biting,
        lines=fissures,
        line_colour=FISSURE_STAIN.tolist(),
        line_slope=FISSURE_SLOPE,
        grain=partial(_perikymata, at, texels, size),
        limits=LIMITS,
    )
    return Enamel(pattern, translucency, smoothstep(at.translucency, 0, 0.3) * smoothstep(at.below_tip, 4.2, 2.2))


def _translucency(at: ToothCoordinates, streaks: Array) -> Array:
    """The dentine ends in three mamelons and falls short of the corners, and the halo is opaque."""
    side = np.abs(at.across)
    clear_mm = 1.7 - 0.4 * np.cos(11 * side) + 0.12 * streaks + 1.2 * smoothstep(side, 0.65, 1)
    return at.translucency * smoothstep(at.below_tip / clear_mm, 1.45, 0.5) * smoothstep(at.below_tip, 0.1, 0.55)


def _crown_colour(at: ToothCoordinates, clouds: Array) -> Array:
    side = np.abs(at.across)
    colour = mixed(BODY, NECK, at.warmth + (1 - at.warmth) * smoothstep(at.above_gum + 0.15 * clouds, 4.6, -0.4))
    colour = mixed(colour, CUSP, 0.7 * at.chewing * smoothstep(at.below_tip, 2.2, 0.2))
    colour = mixed(colour, FOSSA, 0.3 * at.table)
    colour = mixed(colour, HALO, at.translucency * smoothstep(at.below_tip, 0.5, 0.1))
    colour = mixed(colour, FLUSH, 0.5 * smoothstep(at.from_gum, 1.1, -0.1))
    return mixed(colour, NECK, 0.4 * smoothstep(side, 0.7, 1) * smoothstep(at.below_tip, 1.5, 4))


def _valleys(at: ToothCoordinates, texels: Texels, fissures: Array, streaks: Array) -> Array:
    """Return how many mm a biting surface sinks towards its fissures."""
    clear = cv2.resize(fissures, (GRID, GRID), interpolation=cv2.INTER_AREA) < 10
    away_px = np.minimum(cv2.distanceTransform(clear.view(np.uint8), cv2.DIST_L2, 3), GRID)
    away_mm = away_px * texels.pitch_mm.mean(axis=2)
    depth = VALLEY_MM[0] * np.exp(-away_mm / VALLEY_MM[1]) * (1 + 0.15 * streaks)
    return cv2.GaussianBlur((depth * at.biting).astype(np.float32), (0, 0), 0.7)


def _perikymata(at: ToothCoordinates, texels: Texels, size: int) -> list[Array]:
    climb = (at.above_gum - at.below_tip) / 2
    uphill = unit(texels.slope(climb)) * (PERIKYMATA_SLOPE * smoothstep(at.below_tip, 1, 5) * (1 - at.table))[..., None]
    in_tile = np.dstack([24 * at.across + 16 * texels.mesh.astype(np.float32) + 30, 20 * climb + TILE / 2])
    lines = cv2.remap(noise_tile(1.0, seed=3), enlarged(in_tile, size), None, cv2.INTER_LINEAR)
    return [enlarged(uphill[..., axis], size) * lines for axis in range(2)]


def _coordinates(fdi: int) -> Array:
    """Return the fields of `ToothCoordinates`, per vertex."""
    prior = load_prior()
    local = prior.means[INDEX[fdi]] @ prior.axes[INDEX[fdi]].T
    low, high = local[template.IS_CROWN].min(axis=0), local[template.IS_CROWN].max(axis=0)
    outward, across, _ = (2 * (local - low) / (high - low) - 1).T
    place = place_of(fdi)
    warmth = WARMTH[place - 1] + (0.08 if row_of(fdi) == "lower" else 0)
    translucency = TRANSLUCENCY[place - 1] * (LOWER_TRANSLUCENCY if row_of(fdi) == "lower" else 1)
    constants = np.tile([warmth, translucency, place > 3], (len(local), 1))
    climbed = np.cumsum(
        np.linalg.norm(np.diff(local[template.RINGS], axis=0, prepend=local[template.RINGS[:1]]), axis=2), axis=0
    )
    from_gum = np.where(template.IS_CROWN, climbed[template.GUM_RING].mean(), -10)
    from_gum[template.RINGS] = climbed[template.GUM_RING] - climbed
    mean = prior.means[INDEX[fdi]]
    proud = dot(mean - _smoothing() @ mean, vertex_normals(mean, template.QUADS)) * smoothstep(from_gum, 0.5, 3)
    return np.c_[across, outward, high[2] - local[:, 2], local[:, 2] - low[2], from_gum, proud, constants]


@cache
def _smoothing() -> sparse.csr_array:
    mean = averaging(template.QUADS, template.VERTEX_COUNT)
    return mean @ mean @ (mean @ mean + mean) / 2


def _fissures(teeth: dict[int, Mesh], size: int) -> Array:
    """Return a uint8 picture of the prior's fissures, wandering a little and unevenly stained."""
    prior, rng = load_prior(), np.random.default_rng(4)
    picture = np.zeros((size, size), np.uint8)
    top = np.flatnonzero(np.isin(template.QUADS, np.r_[template.TOP.ravel(), template.RINGS[:8].ravel()]).all(axis=1))
    for fdi, mesh in teeth.items():
        slot = INDEX[template_of(fdi)]
        ends, biting = prior.fissures[template_of(fdi)], prior.axes[slot, 2]
        if not len(ends):
            continue
        ends, stains = _branched(ends, biting, rng)
        ends = ends + 0.08 * np.stack([solid_noise(ends, 1.3, seed) for seed in range(3)], axis=-1)
        hits = Caster(prior.means[slot], triangulate(template.QUADS[top])).cast(ends + 5 * biting, -biting)
        pixels = to_pixels(hits.blend(triangulate(mesh.uv[top])), size)
        lengths = np.linalg.norm(pixels[:, 1] - pixels[:, 0], axis=1)
        drawn = hits.found.all(axis=1) & (lengths < 3 * np.median(lengths))
        for (start, end), stain in zip(np.rint(16 * pixels[drawn]).astype(int).tolist(), stains[drawn], strict=True):
            cv2.line(picture, start, end, stain, max(size // 1400, 1), cv2.LINE_AA, 4)
    return cv2.GaussianBlur(picture, (0, 0), size / 2048)


def _branched(ends: Array, biting: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return a tooth's fissure segments (n, 2, 3) with lesser grooves added, and how stained each one is."""
    middles, steps = ends.mean(axis=1), ends[:, 1] - ends[:, 0]
    step_mm = np.linalg.norm(steps, axis=1).mean()
    outlying = np.linalg.norm(middles - middles.mean(axis=0), axis=1)
    segments, stains = [ends], [rng.uniform(150, 255, len(ends)) * (1 - 0.75 * smoothstep(outlying, 1.5, 5))]
    for number, i in enumerate(range(0, len(ends), max(round(1.3 / step_mm), 1))):
        along, reach = unit(steps[i]), np.arange(0, rng.uniform(*BRANCH_MM), step_mm)[:, None]
        heading = unit((-1) ** number * np.cross(along, biting) + rng.normal(0, 0.45) * along)
        path = middles[i] + reach * heading + rng.normal(0, 0.15) * reach**2 * along
        segments.append(np.stack([path[:-1], path[1:]], axis=1))
        stains.append(np.linspace(0.6 * stains[0][i], 20, len(path) - 1))
    return np.vstack(segments[::-1]), np.concatenate(stains[::-1])
