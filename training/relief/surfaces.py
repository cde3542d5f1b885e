"""Deforming surfaces, as heights over a square lattice: sheets of no particular shape, and the lower half of a face.

Lengths are in mm, x runs right and y down, and height is towards the camera. Each lattice point says which point of
the skin is over it in each frame, so a texture can be looked up with no mesh.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from scipy import fft

from cuspid.geometry.arrays import Array, smoothstep

from .recipe import Recipe, between, noise


@dataclass(frozen=True, eq=False)
class Surface:
    """Each is (frames, cells, cells). `x` and `y` say where that skin lies at rest. `gap` is positive in an opening,
    and `beyond` outside the silhouette. `tint` is a log albedo, and `wet` runs from 0 to 1 on the lips.
    """

    height: Array
    x: Array
    y: Array
    gap: Array
    beyond: Array
    tint: Array
    wet: Array


@dataclass(frozen=True)
class Lattice:
    """The lattice, and the random fields and motions of one clip on it."""

    rng: Generator
    recipe: Recipe
    frames: int
    cells: int
    pitch_mm: float
    travel_mm: float

    def coordinates(self) -> Array:
        """The lattice's x and y, about its centre."""
        return (np.indices((self.cells,) * 2, np.float32)[::-1] - (self.cells - 1) / 2) * self.pitch_mm

    def field(self, sigma_mm: float, stretch: float = 1.0) -> Array:
        return noise(self.rng, self.cells, sigma_mm / self.pitch_mm, stretch)

    def course(self) -> Array:
        return self.recipe.course(self.rng, self.frames).astype(np.float32)[:, None, None]

    def swell(self) -> Array:
        """Return a smooth field that changes in time, with a spread of about `travel_mm`."""
        reach = between(self.rng, *self.recipe.reach_mm)
        modes = sum(self.course() * self.field(reach, between(self.rng, 1, 4)) for _ in range(3))
        return modes * (self.travel_mm * min(1, reach / 12) / 3**0.5)

    def at(self, plane: Array, x: Array, y: Array) -> Array:
        """Return a field's values at these places in each frame."""
        columns, rows = (v.reshape(-1, self.cells) / self.pitch_mm + (self.cells - 1) / 2 for v in (x, y))
        return cv2.remap(plane, columns, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP).reshape(x.shape)

    def gradients(self, values: Array) -> list[Array]:
        """Return the derivatives along x and y. They wrap round the lattice's edges, as its fields tile."""
        return [(np.roll(values, -1, axis) - np.roll(values, 1, axis)) / (2 * self.pitch_mm) for axis in (-1, -2)]


def sheet(lattice: Lattice) -> Surface:
    """Return hills and folds, as often hollow as not, which bend with little stretch and bulge where squeezed."""
    rng = lattice.rng
    broad, fine = between(rng, 9, 22), between(rng, 3.5, 7)
    rest = lattice.field(broad, between(rng, 1, 4)) * broad * rng.uniform(0.3, 0.7)
    rest += lattice.field(fine, between(rng, 1, 6)) * fine * rng.uniform(0, 0.2)
    rest += np.hypot(lattice.field(14, 3), np.float32(0.2)) * rng.choice([0, 1]) * rng.uniform(0, 4)
    bent = rest + lattice.swell()
    x, y, bulge = _pulled(lattice, rng.uniform(0, 0.6))
    slide_x, slide_y = _inextensible(lattice, rest, bent)
    x, y = x - slide_x, y - slide_y
    height = lattice.at(rest, x, y) + (bent - rest) + bulge
    gap = 8 * (lattice.at(lattice.field(10, 3), x, y) - rng.choice([1.5, 9]))
    zero = np.zeros_like(height)
    return Surface(height, x, y, gap, zero - 1, zero, zero)


def face(lattice: Lattice) -> Surface:
    """Return lips that part, spread and pout between a nose, cheeks and a chin."""
    rng, u = lattice.rng, lattice.rng.uniform
    pulled_x, pulled_y, bulge = _pulled(lattice, u(0.1, 0.45))
    centre_x, centre_y, roll = u(-14, 14), u(-18, 14), rng.normal(0, 0.06)
    x, y = pulled_x - centre_x, pulled_y - centre_y
    x, y = x + roll * y, y - roll * x
    half = u(21, 28)
    smile = np.clip(u(-0.3, 0.9) + 0.18 * lattice.travel_mm * lattice.course(), -0.7, 1.2)
    opening = np.clip(u(-3, 12) + 2.2 * lattice.travel_mm * lattice.course(), 0, 24)
    rest_x, rest_y, gap = _unparted(rng, x, y, half, smile, opening)
    side = np.abs(rest_x)

    # Skin slides over the skull, whose shape therefore goes by x and y, and carries its own features along.
    height = -u(35, 75) * (np.sqrt(1 + (x / u(38, 55)) ** 2) - 1) - y**2 / (2 * between(rng, 90, 600))
    height += u(0, 6) * _bell(x, u(22, 34)) * _bell(rest_y, u(16, 26))
    lips, wet = _lips(rng, rest_x, rest_y, half, smile)
    height += lips + bulge + 0.4 * lattice.swell() + u(0.2, 1) * lattice.at(lattice.field(u(6, 12)), pulled_x, pulled_y)
    height -= u(0.5, 4) * _bell(rest_x, u(14, 24)) * _bell(rest_y - u(15, 21) - rest_x**2 / u(60, 200), u(4, 7))
    height += u(1, 8) * _bell(rest_x, u(14, 24)) * _bell(rest_y - u(29, 37), u(9, 14))
    height -= (u(0.5, 3) + 2 * np.maximum(smile, 0)) * _bell(side - half - 1, u(4, 8)) * _bell(rest_y, u(4, 8))

    nose_y, nose_half = -u(14, 26), u(14, 20)
    outside_fold = side - nose_half - (half + u(4, 10) - nose_half) * np.tanh(np.maximum(rest_y - nose_y + 8, 0) / 22)
    cheek = smoothstep(outside_fold, -1, u(6, 14)) * _bell(rest_y + u(8, 22), u(20, 32))
    height += (u(0.5, 3.5) + u(2, 5) * np.maximum(smile, 0)) * cheek
    nose = smoothstep(-y, -nose_y - 2, -nose_y + u(8, 13)) * _bell(np.minimum(y - nose_y + 10, 0), 30)
    height += nose * (u(5, 11) * _bell(x, u(8, 12)) + u(3, 7) * smoothstep(np.abs(x), nose_half + 3, nose_half - 6))
    nostrils = _bell(np.abs(x) - nose_half / 2, u(3, 5)) * _bell(y - nose_y + 4, u(1.5, 3.5))

    beard = smoothstep(rest_y, nose_y, nose_y + 5) * smoothstep(outside_fold - np.maximum(rest_y, 0), 5, -5) * (1 - wet)
    tint = u(-0.7, 0.1) * wet - u(0.3, 2.5) * nostrils - (rng.random() < 0.25) * u(0, 1.3) * beard
    tint -= u(0, 0.5) * _bell(outside_fold, u(1.2, 3)) * _bell(rest_y + 8, 18) * np.maximum(smile, 0)
    tint -= max(u(-0.6, 0.6), 0) * _bell(rest_x, half) * _bell(rest_y + u(10, 14) - rest_x**2 / 90, 4) * (1 - wet)
    tint -= u(0, 1) * _bell(rest_y, 1.5) * _bell(rest_x, half)
    beyond = 50 * (np.hypot(x / u(58, 78), np.maximum(rest_y + 20, 0) / u(62, 78)) - 1)
    return Surface(height, rest_x, rest_y, gap, beyond, tint, wet)


def _unparted(
    rng: Generator, x: Array, y: Array, half_mm: float, smile: Array, opening_mm: Array
) -> tuple[Array, Array, Array]:
    """Return where each point is with the mouth shut and at rest, and how far inside the opening it lies."""
    u = rng.uniform
    out, near = x / (half_mm * (1 + 0.2 * smile)), _bell(y, 30)
    x = x - 0.3 * half_mm * smile * near * out / (1 + 0.5 * out**4)
    y = y + (u(-2, 2) + u(2, 9) * smile) * near * out**2 / (1 + 0.3 * out**4)
    across = np.maximum(1 - (x / half_mm) ** 2, 0) ** u(0.55, 1)
    raised = u(0.1, 0.45)
    top, bottom = -raised * opening_mm * across, (1 - raised) * opening_mm * across
    above, below = np.maximum(top - y, 0), np.maximum(y - bottom, 0)
    jaw = u(0.3, 0.8) * opening_mm * _bell(x, 60)
    rest_y = below + (bottom - jaw) * (1 - np.exp(-below / 22)) - above + top * (1 - np.exp(-above / 16))
    return x, rest_y, np.minimum(y - top, bottom - y) + 0.5 - np.maximum(np.abs(x) - half_mm + 1, 0)


def _lips(rng: Generator, x: Array, y: Array, half_mm: float, smile: Array) -> tuple[Array, Array]:
    """Return the height of two rolls that curl in where they meet, and where their red is."""
    u = rng.uniform
    taper = np.sqrt(np.maximum(1 - (x / (half_mm + 1)) ** 2, 0))
    bow = 1 - u(0, 0.3) * _bell(x, 3.5)
    full = u(0.7, 1.35) * (1 - 0.25 * smile)
    thick = full * np.where(y < 0, u(5.5, 9) * bow, np.float32(u(8, 12))) * (0.1 + 0.9 * taper ** u(1, 2))
    past_crest = np.abs(y) - thick * np.where(y < 0, np.float32(u(0.6, 1)), np.float32(u(0.4, 0.7)))
    fall = np.where(past_crest < 0, thick + 2, np.where(y < 0, np.float32(u(7, 15)), np.float32(u(4.5, 8))))
    pout = full * np.where(y < 0, np.float32(u(2, 6)), np.float32(u(2, 7))) * (1 - 0.5 * smile)
    height = pout * _bell(x, half_mm * u(0.65, 0.95)) * _bell(past_crest, fall)
    height -= u(2, 5.5) * np.exp(-np.abs(y) / u(1.5, 3.5)) * smoothstep(np.abs(x), half_mm + 4, half_mm - 8)
    height -= u(0, 1.2) * _bell(x, 3.5) * _bell(y + 13, 6)
    return height, smoothstep(np.abs(y) - thick, 1, -1) * smoothstep(taper, 0, 0.3)


def _pulled(lattice: Lattice, share: float) -> tuple[Array, Array, Array]:
    """Return where each point was before muscles pulled it, and how much the flesh swells to keep its volume."""
    x, y = lattice.coordinates()
    right, down = share * lattice.swell(), share * lattice.swell()
    return x - right, y - down, -lattice.rng.uniform(2, 9) * (lattice.gradients(right)[0] + lattice.gradients(down)[1])


def _inextensible(lattice: Lattice, rest: Array, bent: Array) -> tuple[Array, Array]:
    """Return the slide in x and y that lets a sheet bend with least strain (Föppl and von Kármán)."""
    (rest_x, rest_y), (bent_x, bent_y) = lattice.gradients(rest), lattice.gradients(bent)
    strains = rest_x**2 - bent_x**2, rest_x * rest_y - bent_x * bent_y, rest_y**2 - bent_y**2
    xx, xy, yy = fft.rfft2(np.stack(strains) / 2)
    kx, ky = (2 * np.pi * of(lattice.cells, lattice.pitch_mm).astype(np.float32) for of in (fft.rfftfreq, fft.fftfreq))
    ky = ky[:, None]
    square = kx**2 + ky**2 + np.float32(1e-9)
    force_x, force_y = kx * xx + ky * xy, kx * xy + ky * yy
    along = (kx * force_x + ky * force_y) / (2 * square)
    return fft.irfft2(-2j * (force_x - kx * along) / square), fft.irfft2(-2j * (force_y - ky * along) / square)


def _bell(values: Array, width: float | Array) -> Array:
    # Far tails would be denormal numbers, which are slow.
    return np.exp(-np.minimum((values / width) ** 2, 20))
