"""Random rows of teeth, as a clinic sees them: crowded, spaced, worn, half erupted, and with teeth missing."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from cuspid.geometry.arrays import Array, smoothstep, unit
from cuspid.geometry.mesh import triangulate, vertex_normals
from cuspid.geometry.transforms import apply, rotation
from cuspid.model import template
from cuspid.model.numbers import ARCH, Row, place_of
from cuspid.model.prior import GUM, INDEX, ROTATION, SHAPE, SHIFT, SIZE, Coefficients, Prior
from cuspid.render.caster import Caster, join_surfaces
from cuspid.scans.cusps import cusp_vertices
from cuspid.surface.gums import with_gums

TRIANGLES = triangulate(template.QUADS)


@dataclass(frozen=True, eq=False)
class Tooth:
    """The template's vertices, and the tips (n, 3) of the cusps."""

    vertices: Array
    cusps: Array

    def moved(self, step: Array) -> "Tooth":
        return Tooth(self.vertices + step, self.cusps + step)

    @property
    def centre(self) -> Array:
        return self.vertices[template.IS_CROWN].mean(axis=0)


@dataclass(frozen=True, eq=False)
class Jaw:
    """One row in the mouth's frame: teeth by FDI number, wisdom teeth too, and the gum's vertices and triangles."""

    row: Row
    teeth: dict[int, Tooth]
    gum: tuple[Array, Array]


def random_jaws(prior: Prior, rng: Generator, disorder: float = 1.0) -> list[Jaw]:
    """Draw an upper and a lower row. With no `disorder`, they have all 28 teeth, in line and in bite."""
    coefficients = prior.sample(rng)
    coefficients[:, SHAPE] *= rng.uniform(0.9, 1.4)
    coefficients[:, SIZE] += rng.uniform(-0.03, 0.05) - 0.1 * (rng.random() < 0.12 * disorder)
    coefficients[:, GUM] += rng.normal(0, 0.4)
    rows = {row: _row(prior, coefficients, row, rng, disorder) for row in ARCH}
    gums = with_gums({socket: tooth for _, sockets in rows.values() for socket, tooth in sockets.items()}).gums
    return [Jaw(row, teeth, (gums[row].vertices, gums[row].triangles)) for row, (teeth, _) in rows.items()]


def _row(
    prior: Prior, coefficients: Coefficients, row: Row, rng: Generator, disorder: float
) -> tuple[dict[int, Tooth], dict[int, Array]]:
    """Return the teeth by number, and the vertices of those that have a socket in the gum, by socket."""

    def chance(share: float) -> bool:
        return rng.random() < share * disorder

    wear, relief, crowded, braces = rng.uniform(0, 1.1) ** 3, rng.uniform(0, 1), chance(0.4), chance(0.06)
    teeth, room_mm, flare = {}, {}, rng.normal(0.05, 0.15) * disorder
    for fdi in ARCH[row]:
        own, (outward, _, biting) = coefficients[INDEX[fdi]].copy(), prior.axes[INDEX[fdi]]
        if chance(0.3 if crowded and place_of(fdi) < 6 else 0.02):
            out_mm = rng.normal({2: -1.5, 3: 2.2, 5: -1}.get(place_of(fdi), 0), 1.5)
            own[SHIFT] += out_mm * outward - rng.uniform(0, 1.2 if place_of(fdi) == 3 else 0.4) * abs(out_mm) * biting
            own[ROTATION] += rng.normal(0, 0.4) * biting + rng.normal(0, 0.1, 3)
            room_mm[fdi] = rng.uniform(0.2, 0.9) * abs(out_mm)
        own[ROTATION] += flare * (place_of(fdi) < 3) * np.cross(biting, outward)
        own[SIZE] -= 0.25 * (fdi in (12, 22) and chance(0.05))
        teeth[fdi] = _sculpted(prior, fdi, own, rng, wear, relief, braces)

    child, extracted, wise, young = chance(0.18), chance(0.12), chance(0.3), chance(0.1)
    sockets = {}
    for first in (11, 21) if row == "upper" else (31, 41):
        biting = prior.axes[INDEX[first], 2]

        def copy(fdi: int, size: float, at: Array, width_mm: float | None = None) -> Tooth:
            own = coefficients[INDEX[fdi]].copy()
            own[SIZE] += size
            if width_mm:
                own[SIZE] = np.log(
                    width_mm / np.ptp(prior.means[INDEX[fdi], template.IS_CROWN] @ prior.axes[INDEX[fdi], 1])
                )
            own[SHAPE] = rng.normal(0, 1.4, own[SHAPE].shape)
            own[ROTATION] += rng.normal(0, 0.13, 3)
            tooth = _sculpted(prior, fdi, own, rng, wear, relief, False)
            return tooth.moved(at - tooth.centre)

        # The neighbours of a tooth that is out of line have taken some of its room.
        for crowder in room_mm.keys() & range(first, first + 5):
            onward = room_mm[crowder] * prior.axes[INDEX[crowder], 1]
            teeth |= {fdi: teeth[fdi].moved(onward / (1 + (fdi == crowder))) for fdi in range(crowder, first + 7)}
        last = teeth[first + 6].centre
        step = (last - teeth[first + 5].centre) * [rng.uniform(0, 1), 0.97, 1]
        if chance(0.85 if wise else 0.03) and not child:
            teeth[first + 7] = copy(first + 6, rng.uniform(-0.15, 0), last + step - rng.uniform(-0.5, 2.5) * biting)
        if child:
            # Milk molars are small molars, which take more room than the premolars whose numbers they are given.
            room = rng.uniform(0.18, 0.3) * step
            teeth[first + 4] = copy(first + 5, rng.uniform(-0.17, -0.06), teeth[first + 4].centre + room / 2)
            teeth |= {fdi: teeth[fdi].moved(room) for fdi in (first + 5, first + 6)}
            if chance(0.6):
                teeth[first + 3] = copy(first + rng.choice([4, 6, 6]), 0, teeth[first + 3].centre, width_mm=7.6)
            if chance(0.6):
                teeth[first + 2] = copy(first + 2, -0.15, teeth[first + 2].centre)
        if chance(0.95 if child else 0.85 if young else 0.04):
            for fdi in (first + 6, first + 7):
                teeth.pop(fdi, None)
        elif chance(0.2):
            teeth[first + 6] = teeth[first + 6].moved(-rng.uniform(0, 2.5) * biting)
        side = [fdi for fdi in range(first, first + 8) if fdi in teeth]
        if chance(0.03 if child else 0.9 if extracted else 0.08):
            gone = first + rng.choice([3, 3, 3, 4] if extracted else [1, 2, 3, 4, 4] if first < 30 else [0, 1, 3, 4, 4])
            closing = rng.choice([1, 1, rng.uniform(0.5, 1)])
            centres = {fdi: teeth[fdi].centre for fdi in side}
            width = np.ptp(teeth[gone].vertices[template.IS_CROWN] @ prior.axes[INDEX[gone], 1])
            for fdi in side[side.index(gone) + 1 :]:
                teeth[fdi] = teeth[fdi].moved(closing * width * unit((centres[fdi - 1] - centres[fdi]) * [1, 1, 0]))
            side.remove(gone)
            del teeth[gone]
        sockets |= {first + i: fdi for i, fdi in enumerate(side[:7])}
    if chance(0.25):
        for fdi in rng.choice(list(teeth), rng.choice([1, 1, 1, 1, 1, 2, 2, 3, 5]), replace=False):
            del teeth[fdi]
    return teeth, {socket: teeth[fdi].vertices for socket, fdi in sockets.items() if fdi in teeth}


def _sculpted(prior: Prior, fdi: int, own: Array, rng: Generator, wear: float, relief: float, braces: bool) -> Tooth:
    """Add ridges, pits, pointed cusps and then wear, as the prior's teeth are smoother than real ones."""
    vertices = prior.tooth(fdi, own)
    normals, up = vertex_normals(vertices, template.QUADS), rotation(own[ROTATION]) @ prior.axes[INDEX[fdi], 2]
    top = smoothstep(vertices @ up - np.max(vertices @ up), -4.5, -2) * smoothstep(normals @ up, 0, 0.5)
    waves = np.sin(vertices @ rng.normal(0, 1.3, (3, 8)) + rng.uniform(0, 7, 8)).sum(axis=1) / 2
    vertices = vertices + (relief * (0.03 + 0.13 * top * (place_of(fdi) > 3)) * waves)[:, None] * normals
    if braces:
        bracket = np.abs(vertices - vertices[template.RINGS[9, 0]]).max(axis=1) < 1.6
        vertices[bracket] += rng.uniform(0.8, 1.8) * prior.axes[INDEX[fdi], 0]
    tips = vertices[cusp_vertices(prior, fdi)]
    if fdi in (36, 46) and rng.random() < 0.15:
        tips = np.delete(tips, 2, axis=0)
    tips = tips + rng.normal(0, 0.25, tips.shape)
    for tip in tips:
        away = np.linalg.norm(vertices - tip, axis=1)
        vertices += np.outer(rng.uniform(0.1, 0.75) * (np.exp(-away / 1.3) - 0.25 * np.exp(-away / 4)), up)
    cusps = np.zeros_like(tips)
    for i, tip in enumerate(tips):
        away, height = np.linalg.norm(vertices - tip, axis=1), vertices @ up
        facet = height[away < 1.5].max(initial=tip @ up) - wear * rng.uniform(0.2, 0.9)
        vertices -= np.outer(0.85 * np.maximum(height - facet, 0) * smoothstep(away, 3, 1.8), up)
        # The tip is the top of the cusp; on a facet or a slope, the part of it that is nearest to where it grew.
        merit = vertices @ up - 0.12 * away**2 - 1.5 * np.maximum(away - 0.9, 0) ** 2
        weights = np.exp((merit - merit.max()) / 0.05)
        cusps[i] = weights @ vertices / weights.sum()
    return Tooth(vertices, cusps)


def scanned(jaw: Jaw, rng: Generator, noise_mm: float = 0.02) -> tuple[Array, Array, Array]:
    """Return what a scanner sees of a row: vertices, triangles, and an FDI number per vertex, which is 0 on gum."""
    vertices, triangles, part = join_surfaces([jaw.gum, *((tooth.vertices, TRIANGLES) for tooth in jaw.teeth.values())])
    labels = np.zeros(len(vertices), int)
    labels[triangles] = np.r_[0, list(jaw.teeth)][part, None]
    up = -1 if jaw.row == "upper" else 1
    caster, middles = Caster(vertices, triangles), vertices[triangles].mean(axis=1)
    seen = np.zeros(len(triangles), bool)
    for turn in np.arange(7) * 2 * np.pi / 7:
        towards = apply(np.diag([1, 1, up, 1]), np.array([np.cos(turn), np.sin(turn), 0.7]))
        seen |= ~caster.cast(middles + 0.01 * towards, towards).found
    kept, triangles = np.unique(triangles[seen & (up * middles[:, 2] > -17)], return_inverse=True)
    return vertices[kept] + rng.normal(0, noise_mm, (len(kept), 3)), triangles.reshape(-1, 3), labels[kept]
