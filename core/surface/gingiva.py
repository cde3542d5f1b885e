"""Our own gum: a smooth margin, stippled attached gum, redder mucosa with vessels, and a palate with rugae."""

from functools import partial

import cv2
import numpy as np
from scipy.spatial import cKDTree

from ..geometry.arrays import Array, smoothstep
from ..geometry.laplacian import harmonic
from ..model import gum_template as gum
from ..model.mouth import Mouth
from ..model.numbers import Row, row_of
from ..model.template import GUM_LINE
from .pattern import ColourLimits, Pattern, log_colour, mixed, noise_tile, solid_noise, tiled
from .ridge import along_arch
from .texels import Texels, enlarged

ATTACHED = log_colour(198, 122, 118)
BLANCHED = log_colour(210, 148, 138)
"""Gum is paler where it is stretched thin: round the margin, over roots, and along the palate's ridges."""
FREE_GUM = log_colour(186, 100, 98)
THIN = log_colour(222, 160, 140)
"""The margin ends in a knife edge, through which the tooth shows."""
MUCOSA = log_colour(180, 84, 90)
FOLD = log_colour(134, 54, 62)
"""Mucosa is thinnest over its veins where it turns onto the lip."""
PALATE = log_colour(198, 130, 122)
VESSEL = log_colour(236, 198, 210)
MELANIN = log_colour(106, 60, 58) - ATTACHED
"""Pigment darkens the attached gum by up to this much, the margin less, and the mucosa hardly."""

ATTACHED_MM = {"upper": 5.8, "lower": 4.6}
"""Loose mucosa starts this far from the middle of the scalloped gum line."""
LOOSE_MM = (5.0, 9.0)
"""Over this range beyond that, a photo shows less of the gum's wall, and more of a lip's lining or a fold."""
LIMITS = ColourLimits(
    glare=(0.25, 0.55),
    lighter=(0.9, 1.4),
    darker=(0.7, 1.2),
    darkest=1.2,
    pinker=(1.0, 1.6),
    slip=3,
    has_white_spots=False,
    overhung=True,
)
RUGAE_MM = 0.5
RUGA_PITCH_MM = 3.3
FURROW_MM = (0.15, 1.6)
"""A line in a photo of the gum, and of the palate, is this deep for each unit of its log darkness."""
BEAD_MM = 0.02
"""Saliva lies unevenly along the margin, so that its line of light breaks into glints."""
STIPPLE_SLOPE = 0.11
"""Attached gum is pitted like orange peel."""


def gingiva(mouth: Mouth, texels: Texels, size: int) -> tuple[Pattern, Array]:
    """Return the pink pattern, and the log colour on the grid that full pigmentation adds to it."""
    traits = texels.map(np.vstack([_traits(mouth, row) for row in mouth.gums]))
    from_tooth, past_junction, palate, over_root, sideways, behind = cv2.split(traits)
    clouds, specks = solid_noise(texels.position, 6.0, seed=5), solid_noise(texels.position, 1.7, seed=6)
    streaks = solid_noise(texels.position * np.array([1, 1, 0.6], np.float32), 2.8, seed=10)
    wander_mm = 0.45 * (clouds + streaks) + 0.2 * specks - 1.2 * over_root
    mucosa = smoothstep(past_junction + wander_mm, -2.6, 4) * (1 - palate)
    frenum_mm = 0.8 + 0.05 * np.maximum(past_junction + 2, 0) ** 2
    frenum = np.exp(-(((sideways + 0.3 * streaks) / frenum_mm) ** 2)) * (behind < 4) * (1 - palate)
    frenum *= smoothstep(past_junction, -2.5, 2) * smoothstep(past_junction, 9, 3)
    folds = palate * _palate_folds(sideways, behind, from_tooth, clouds, specks)

    colour = mixed(ATTACHED, PALATE, palate)
    margin = smoothstep(from_tooth, 2.2, 0.7)
    colour = mixed(colour, BLANCHED, np.clip(0.45 * over_root + 0.35 * margin + 0.5 * folds + 0.12 * clouds, -0.3, 1))
    colour = mixed(colour, MUCOSA, mucosa * (1 - 0.3 * over_root - 0.2 * frenum))
    colour = mixed(colour, FOLD, mucosa * smoothstep(past_junction + 0.7 * wander_mm, 0, 12) * (1 - 0.3 * frenum))
    colour = mixed(colour, FREE_GUM, 0.35 * smoothstep(from_tooth, 1.1, 0.3) * smoothstep(from_tooth, 0, 0.4))
    colour = mixed(colour, THIN, 0.4 * smoothstep(from_tooth, 0.45, 0.05))
    colour += (0.022 * specks + 0.03 * streaks * mucosa)[..., None] * np.array([0.5, 1.2, 1.1], np.float32)
    colour += (0.035 * clouds * mucosa)[..., None] * np.array([1.3, 0.6, -0.4], np.float32)

    relief = 0.045 * clouds + 0.012 * specks + 0.035 * streaks * mucosa
    relief += BEAD_MM * specks * smoothstep(from_tooth, 1.2, 0.3)
    stippled = smoothstep(from_tooth, 0.6, 1.6) * (1 - 0.8 * mucosa) * (1 - 0.4 * palate)
    thin = enlarged(cv2.convertScaleAbs(0.15 + 0.85 * mucosa, alpha=255), size)
    pattern = Pattern(
        colour=colour,
        roughness=0.08 + 0.12 * smoothstep(from_tooth, 0.4, 1) + 0.1 * stippled + 0.015 * specks,
        paintable=np.maximum(smoothstep(past_junction, *LOOSE_MM[::-1]), palate),
        heights=relief,
        guessed_heights=RUGAE_MM * folds + 0.7 * frenum,
        furrow_mm=FURROW_MM[0] + FURROW_MM[1] * np.maximum(palate, frenum),
        lines=cv2.multiply(_vessels(size), thin, scale=1 / 255),
        line_colour=VESSEL.tolist(),
        line_slope=0,
        grain=partial(_stipple, stippled, size),
        limits=LIMITS,
    )
    band = smoothstep(from_tooth + 0.15 * specks, -1.1, 1.1) * (1 - 0.85 * mucosa) * (1 - 0.7 * palate)
    patches = np.clip(0.85 + 0.12 * clouds + 0.05 * streaks + 0.04 * specks - 0.012 * behind, 0, 1.1)
    return pattern, (0.12 + 0.88 * band * patches)[..., None] * MELANIN


def _stipple(depth: Array, size: int) -> list[Array]:
    """Return the two slopes of pits that are as strong as `depth` on the grid."""
    stipple = enlarged(depth, size)
    pits = noise_tile(max(1.1 * size / 2048, 0.6), seed=7)
    slopes = []
    for axis in range(2):
        step = np.roll(pits, 1, 1 - axis) - np.roll(pits, -1, 1 - axis)
        fine = tiled(step * ((1 - 2 * axis) * STIPPLE_SLOPE / step.std()), size)
        slopes.append(fine * stipple)
    return slopes


def _traits(mouth: Mouth, row: Row) -> Array:
    """Return six values per vertex.

    They are its mm from a gum line and past the attached gum, whether it is on the palate and over a root, and its mm
    from the midline and behind the incisors.
    """
    vertices = mouth.gums[row].vertices
    lines = [tooth.vertices[GUM_LINE] for fdi, tooth in mouth.teeth.items() if row_of(fdi) == row]
    lines = [line + (np.roll(line, 1, axis=0) - line) * share for line in lines for share in (0, 0.5)]
    from_tooth = np.minimum(
        cKDTree(np.vstack([np.empty((0, 3)), *lines])).query(vertices, distance_upper_bound=6)[0], 6
    )

    wall = vertices[gum.WALL]
    level = wall[0].copy()
    for side in (gum.OUTER, gum.INNER):
        level[side] = along_arch(level[side])
    depth = np.zeros(len(gum.LAYOUT))
    depth[gum.WALL] = np.maximum((wall - level)[..., 2] * (1 if row == "upper" else -1), 0)
    along, across = gum.LAYOUT.T
    palate = smoothstep(across, 2, gum.ACROSS) * (row == "upper")
    over_root = np.sin(np.pi * (along + 1) / gum.PITCH) ** 2 * smoothstep(across, 2, 0) * smoothstep(depth, 13, 7)
    laid_out = np.zeros((len(vertices), 3))
    laid_out[: len(depth)] = np.c_[depth - ATTACHED_MM[row], palate, over_root]
    laid_out = harmonic(mouth.gums[row].quads, laid_out, np.arange(len(depth), len(vertices)))
    front = vertices[gum.CREST[gum.LENGTH // 2, -1]]
    return np.c_[from_tooth, laid_out, (vertices - front)[:, :2]]


def _palate_folds(sideways: Array, behind: Array, from_tooth: Array, clouds: Array, specks: Array) -> Array:
    """Return heights from 0 to 1 for the incisive papilla, the raphe, and the rugae that wander out from it."""
    side = np.abs(sideways)
    wandering = behind + 0.3 * side - 0.028 * side**2 + 0.42 * clouds + 0.07 * specks
    phase = wandering / RUGA_PITCH_MM + 0.15 * np.sign(sideways)
    region = smoothstep(behind, 4, 7) * smoothstep(behind, 22, 16) * smoothstep(side, 0.4, 1.8)
    rugae = np.sin(np.pi * phase) ** 4 * region * smoothstep(from_tooth, 2.5, 5.5) * (0.85 + 0.2 * clouds)
    papilla = np.exp(-((side / 1.4) ** 2) - ((behind - 3.2) / 2.8) ** 2)
    return rugae + 1.3 * papilla + 0.4 * np.exp(-((side / 0.8) ** 2)) * smoothstep(behind, 5, 9)


def _vessels(size: int) -> Array:
    """Return a uint8 picture of vessels: the zero lines of noise, stretched up the wall and fading in and out."""
    lines = np.exp(-((noise_tile(4, seed=8) / 0.2) ** 2)) * smoothstep(noise_tile(6, seed=9), -0.9, 1.6)
    return enlarged(np.tile(cv2.convertScaleAbs(lines, alpha=255), (2, 4)), size)
