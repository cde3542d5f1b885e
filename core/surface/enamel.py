"""Our own enamel: a warm neck, a translucent edge, stained fissures, and the ripples that break up a highlight."""

import cv2
import numpy as np

from ..geometry.arrays import Array, smoothstep, unit
from ..geometry.mesh import Mesh, triangulate
from ..model import template
from ..model.numbers import place_of, row_of
from ..model.prior import INDEX, load_prior
from ..render.caster import Caster
from .pattern import Pattern, log_colour, marks_of, mixed, noise_tile, solid_noise
from .texels import Texels, enlarged, to_pixels

BODY = log_colour(222, 208, 182)
NECK = log_colour(214, 190, 150)
"""Enamel thins towards the gum, and the dentine's yellow shows."""
EDGE = log_colour(186, 184, 178)
"""An incisor's edge has no dentine behind it, so the dark of the mouth shows through."""
HALO = log_colour(224, 212, 188)
CUSP = log_colour(226, 217, 198)
FOSSA = log_colour(208, 184, 140)
ROOT = log_colour(204, 176, 130)
FISSURE_STAIN = (168, 136, 98)

WARMTH = (0.0, 0.06, 0.3, 0.16, 0.16, 0.22, 0.25)
TRANSLUCENCY = (0.8, 0.8, 0.35, 0.12, 0.08, 0.0, 0.0)
"""By place. Canines have the most dentine and are a shade darker."""

GROOVE_MM = 0.045
"""The depth of the two grooves that part a front tooth's three lobes."""
RIPPLE_MM = 0.004
PERIKYMATA_SLOPE = 0.022
"""The fine growth lines that run round a crown."""
FISSURE_MM = 0.09


def enamel(teeth: dict[int, Mesh], texels: Texels, size: int) -> Pattern:
    """The pattern is drawn on the mean teeth, so it follows any tooth of the template however that was reshaped."""
    traits = texels.map(np.vstack([_traits(fdi) for fdi in teeth]))
    across, outward, below_tip, above_gum, warmth, translucency, chewing = cv2.split(traits)
    place = np.dstack([4 * across + 9 * texels.mesh, 4 * outward, below_tip]).astype(np.float32)
    streaks = solid_noise(place * np.float32([1, 1, 0.14]), 1.1, seed=1)
    clouds = solid_noise(place, 2.6, seed=2)

    colour = mixed(BODY, NECK, warmth + (1 - warmth) * smoothstep(above_gum + 0.15 * clouds, 4.6, -0.4))
    colour = mixed(colour, CUSP, chewing * smoothstep(below_tip, 2.2, 0.2) * 0.7)
    table = chewing * smoothstep(np.hypot(across, outward), 0.62, 0.15) * (above_gum > 0)
    colour = mixed(colour, FOSSA, 0.7 * table)
    lobes = np.cos(across * 2 * np.pi / 0.62)
    reach = 2.1 - 0.28 * lobes + 0.16 * streaks + 1.6 * smoothstep(np.abs(across), 0.65, 1)
    colour = mixed(colour, EDGE, translucency * smoothstep(below_tip / reach, 1.35, 0.3))
    colour = mixed(colour, HALO, translucency * smoothstep(below_tip, 0.5, 0.1))
    colour = mixed(colour, NECK, 0.4 * smoothstep(np.abs(across), 0.7, 1) * smoothstep(below_tip, 1.5, 4))
    root = smoothstep(above_gum, -0.7, -1.8)
    colour = mixed(colour, ROOT, root) + (0.012 * clouds + 0.008 * streaks)[..., None]

    face = (1 - chewing) * smoothstep(above_gum, 0.5, 4) * smoothstep(below_tip, 0, 1.2)
    grooves = np.exp(-(((np.abs(across) - 0.33) / 0.17) ** 2))
    relief = -GROOVE_MM * face * grooves + RIPPLE_MM * (1.6 * clouds + 0.5 * streaks + 2 * table * streaks)
    slope = enlarged(texels.slope(relief), size)
    climb = 0.5 * (above_gum - below_tip)
    lines = unit(texels.slope(climb)) * (PERIKYMATA_SLOPE * smoothstep(below_tip, 1, 5) * (1 - table))[..., None]
    at = enlarged(np.dstack([4 * across + 23 * texels.mesh % 400 + 9, 16 * climb + 256]).astype(np.float32), size)
    slope += enlarged(lines, size) * cv2.remap(noise_tile(1.0, seed=3), at, None, cv2.INTER_LINEAR)[..., None]

    fissures = _fissures(teeth, size)
    per_level = (
        -FISSURE_MM / 255 * size / len(table) / np.median(texels.pitch_mm[table > 0.5]) if table.max() > 0.5 else 0
    )
    slope += cv2.merge(
        [cv2.Sobel(fissures, cv2.CV_32F, x, 1 - x, ksize=1, scale=(x - 0.5) * per_level) for x in (1, 0)]
    )
    roughness = 0.17 + 0.015 * clouds + 0.07 * smoothstep(above_gum, 1.5, 0) + 0.08 * table + 0.25 * root
    return Pattern(colour, roughness, marks_of(fissures, FISSURE_STAIN), slope)


def _traits(fdi: int) -> Array:
    """Per vertex: across and outward (-1 to 1), mm below the tip, mm above the lowest gum, then the kind's own constants."""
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
