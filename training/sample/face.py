"""The lower face of a wide smile, as one sheet of rings: from the back of the mouth, over the lips, to the ears."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter, gaussian_filter1d

from cuspid.geometry.arrays import Array, smoothstep, unit
from cuspid.model.template import grid_quads
from cuspid.surface.pattern import log_colour, mixed, solid_noise

AROUND = 900
LIP_EDGE_RING = 7
"""The rings before this one are the mouth's lining."""
HALF_WIDTH_MM = 30.5
TOP_MM, CORNER_MM, BOTTOM_MM = 9.5, 5.2, -8.6
"""Heights of the lips' inner edge."""

SKIN, FLUSH, FRECKLE = log_colour(205, 158, 132), log_colour(202, 138, 120), log_colour(160, 112, 86)
LIP, WET_LIP, MUCOSA = log_colour(180, 110, 102), log_colour(186, 96, 100), log_colour(170, 84, 86)
TONGUE = log_colour(176, 96, 100)

ACROSS_FACE = PchipInterpolator(
    [-8, 0, 8, 16, 24, 31, 40, 50, 58, 63, 66], [-24.8, -25.7, -24.8, -21.6, -15.2, -7.8, -2, 7, 22, 42, 80]
)
"""The skin's y against the distance from the midline, level with the mouth."""


@dataclass(frozen=True, eq=False)
class Flesh:
    """A mesh with a linear `colour` and a `roughness` per vertex."""

    vertices: Array
    quads: Array
    colour: Array
    roughness: Array


def face() -> Flesh:
    turn = (np.arange(AROUND) + 0.5) * 2 * np.pi / AROUND
    edge, border = _lip_lines(turn)
    far = np.c_[66 * np.cos(turn), 75 * np.sin(turn)]
    over_lip = (1 - np.cos(np.linspace(0, np.pi / 2, 36)))[:, None]
    beyond = (np.linspace(0, 1, 131)[1:] ** 2 * 0.88 + np.linspace(0, 0.12, 131)[1:])[:, None, None]
    flat = np.concatenate([edge + (border - edge) * over_lip[..., None], border + (far - border) * beyond])
    x, z = np.moveaxis(flat, -1, 0)
    from_border = np.linalg.norm(flat - border, axis=2)
    lip = np.r_[over_lip, np.ones((len(beyond), 1))] * np.ones(AROUND)
    from_border = np.where(lip < 1, -from_border, from_border)
    middle, lower = np.abs(np.sin(turn)), smoothstep(np.sin(turn), 0.2, -0.2)

    rng = np.random.default_rng(3)
    creases = gaussian_filter(rng.standard_normal(x.shape), (7, 1.3), mode=("nearest", "wrap"))
    creases = np.exp(-((creases / creases.std() / 0.45) ** 2)) * smoothstep(from_border, 0.3, -1.5) * middle
    roll = 1 - np.sqrt(1 - (1 - np.minimum(lip / 0.85, 1)) ** 2)
    pout = (1.0 + 1.7 * lower) * middle**2 * np.exp(-(((from_border + 0.4 + 2 * lower) / 4.5) ** 2))
    rim = 0.22 * middle * np.exp(-(((from_border - 0.3) / 0.7) ** 2))
    y = _skin(x, z) + (3.0 + (1.6 + 1.6 * lower) * middle) * roll - pout - rim + 0.06 * creases
    outside = np.stack([x, y, z], axis=-1)

    points = outside.astype(np.float32)
    blotches, grain = solid_noise(points, 11, seed=1), gaussian_filter(rng.standard_normal(x.shape), 1.2) * 4
    colour = mixed(SKIN, FLUSH, np.clip(0.25 + 0.13 * blotches + 0.4 * smoothstep(np.abs(x) + z, 40, 65), 0, 1))
    spots = solid_noise(points, 2.4, seed=2) + solid_noise(points, 3.7, seed=3)
    colour = mixed(colour, FRECKLE, 0.3 * smoothstep(spots, 2.4, 4.2))
    fold, past_fold = _fold(x, z)
    shaded = 0.16 * fold * np.exp(-(((past_fold - 0.6) / 2.4) ** 2))
    shaded += 0.3 * np.exp(-((np.hypot(np.abs(x) - HALF_WIDTH_MM - 1, z - CORNER_MM) / 3.5) ** 2))
    colour -= shaded[..., None] * [0.85, 1.1, 1.15]
    red = smoothstep(from_border + 0.08 * grain, 0.5 + 0.5 * lower, -0.7 - 0.6 * lower) * (0.55 + 0.45 * middle**0.5)
    colour = mixed(colour, mixed(LIP, WET_LIP, smoothstep(lip, 0.3, 0.05)), np.maximum(red, smoothstep(lip, 0.4, 0.1)))
    colour += (0.03 * grain - 0.1 * creases)[..., None] * [0.8, 1.1, 1.1]
    roughness = 0.5 - 0.14 * red - 0.18 * smoothstep(lip, 0.3, 0.1)

    inside = _lining(outside[0], unit(border - edge), turn)
    return _sheet(
        np.concatenate([inside, outside]),
        np.concatenate([np.broadcast_to(MUCOSA, inside.shape), colour]),
        np.concatenate([np.full(inside.shape[:2], 0.3), roughness]),
    )


def tongue() -> Flesh:
    turn, lift = np.meshgrid(np.arange(96) * 2 * np.pi / 96, np.linspace(-1.5, 1.57, 40))
    x, y, z = np.cos(lift) * np.sin(turn), np.cos(lift) * np.cos(turn), np.sin(lift)
    points = np.stack([19 * x, 22 + 29 * y, 9 * z * (1 - 0.12 * np.exp(-((x / 0.15) ** 2))) - 9], axis=-1)
    return _sheet(points, TONGUE + 0.08 * solid_noise(points, 2, seed=4)[..., None], np.full(x.shape, 0.4))


def _lip_lines(turn: Array) -> tuple[Array, Array]:
    """Return the (x, z) of the lips' inner edge and of the border of their red."""
    across, upper = np.cos(turn), np.sin(turn) > 0
    x, side = HALF_WIDTH_MM * across, np.abs(across)
    top = (TOP_MM - CORNER_MM) * (1 - side**3.2) ** 0.75 - 0.7 * np.exp(-((x / 4.5) ** 2))
    bottom = (BOTTOM_MM - CORNER_MM) * (1 - side**2.3) ** 0.8
    edge = np.c_[x, CORNER_MM + np.where(upper, top, bottom) + 0.6 * across]
    bow = 0.9 * np.exp(-(((np.abs(x) - 6) / 4.5) ** 2)) - 0.25 * np.exp(-((x / 2.2) ** 2))
    height = np.where(upper, 5.6 * (1 - side**2) ** 0.9 + bow, -8.4 * (1 - side**2) ** 0.8)
    border = edge + np.c_[1.6 * across**3, height + 0.8 * np.sin(turn)]
    return gaussian_filter1d(edge, 4, axis=0, mode="wrap"), gaussian_filter1d(border, 4, axis=0, mode="wrap")


def _fold(x: Array, z: Array) -> tuple[Array, Array]:
    """Return how deep the fold from nose to chin is at this height, from 0 to 1, and the mm beyond it."""
    line = 38.5 - np.where(z > 5, 0.022, 0.011) * (z - 5) ** 2
    return smoothstep(z, -26, 4) * smoothstep(z, 44, 30), np.abs(x) - line


def _skin(x: Array, z: Array) -> Array:
    """Return the face's y: a philtrum, the folds and cheeks that a smile raises, the nose's base and a chin."""
    side = np.abs(x)

    def bump(at_side: float, at_z: float, width: float, height: float) -> Array:
        return np.exp(-(((side - at_side) / width) ** 2) - ((z - at_z) / height) ** 2)

    fold, past_fold = _fold(x, z)
    cheek = fold * (5.5 * (1 - np.exp(-np.logaddexp(0, 1.4 * past_fold) / 7)) - 1.1 * np.exp(-((past_fold / 3.2) ** 2)))
    philtrum = 0.55 * bump(5.2, 21, 2.2, 7) - 0.45 * bump(0, 20, 3, 5)
    nose = 15 * smoothstep(z, 29, 38) * np.exp(-((side / 13) ** 2))
    chin = 3.5 * bump(0, -40, 20, 11) - 3.4 * bump(0, -25, 22, 6) - 0.02 * np.minimum(z + 38, 0) ** 2
    hollow = 2.2 * bump(32.5, CORNER_MM, 4, 5)
    return ACROSS_FACE(side) - cheek - philtrum - nose - chin + hollow + 0.004 * np.minimum(z, 0) ** 2


def _lining(edge: Array, outward: Array, turn: Array) -> Array:
    """Return rings from the throat forward to the lips' edge."""
    out = np.insert(outward, 1, 0, axis=1)
    x, z = 39 * np.cos(turn), 27 * np.sin(turn)
    rings = [np.c_[x * scale, np.full(len(x), y), z * scale] for scale, y in ((0.01, 62), (0.8, 55), (1, 25))]
    rings.append(np.c_[x, ACROSS_FACE(np.abs(x)) + 9, z])
    return np.array([*rings, *(edge + out * away + [0, back, 0] for away, back in ((2, 1.6), (0.5, 1), (0.1, 0.45)))])


def _sheet(rings: Array, log_colours: Array, roughness: Array) -> Flesh:
    index = np.arange(roughness.size).reshape(roughness.shape)
    quads = grid_quads(np.c_[index, index[:, 0]])
    return Flesh(rings.reshape(-1, 3), quads, np.exp(log_colours).reshape(-1, 3), roughness.ravel())
