"""Random people: teeth and gums from the prior, and their colours."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy.spatial import cKDTree

from cuspid.detect.matte import GUM
from cuspid.geometry.arrays import Array, dot, smoothstep
from cuspid.geometry.laplacian import averaging
from cuspid.geometry.mesh import Mesh, vertex_normals
from cuspid.model import template
from cuspid.model.mouth import Mouth
from cuspid.model.numbers import ROWS, Row, place_of, row_of
from cuspid.model.prior import SIZE, Prior
from cuspid.surface.gums import with_gums

from .flesh import Complexion
from .shading import Part


@dataclass(frozen=True, eq=False)
class Person:
    """Each row's coloured teeth and gum, with the bite closed."""

    rows: dict[Row, list[Part]]
    colours: Complexion


def random_mouth(prior: Prior, rng: Generator) -> Mouth:
    """Return a mouth, from tidy to crowded. Some have gaps, first premolars taken out, or wisdom teeth."""
    coefficients = prior.sample(rng) * rng.uniform(0.3, 1.1)
    # Teeth a little too large press into each other, as worn ones do, and leave only a faint seam.
    coefficients[:, SIZE] += rng.uniform(-0.02, 0.08)
    teeth = prior.instance(coefficients)
    number_of = {fdi: fdi for fdi in teeth}
    if rng.random() < 0.12:
        for first in (14, 24, 34, 44)[: rng.choice([2, 4, 4])]:
            step = _centre(teeth[first]) - _centre(teeth[first + 1])
            for socket in range(first, first + 3):
                teeth[socket], number_of[socket] = teeth[socket + 1] + step, socket + 1
            del teeth[first + 3]
    elif rng.random() < 0.35:
        lost = rng.uniform(0.03, 0.2)
        teeth = {fdi: tooth for fdi, tooth in teeth.items() if rng.random() > lost}
    mouth = with_gums(teeth)
    meshes, wise, sunk_mm = {}, rng.random() < 0.3, rng.uniform(0, 1.2)
    for socket, mesh in mouth.teeth.items():
        rootward = np.array([0, 0, 1 if row_of(socket) == "upper" else -1])
        sunk = rootward * sunk_mm * max(0, place_of(socket) - 5) / 2
        meshes[number_of[socket]] = replace(mesh, vertices=mesh.vertices + sunk)
        if wise and place_of(socket) == 7 and socket - 1 in teeth and rng.random() < 0.8:
            step = (_centre(teeth[socket]) - _centre(teeth[socket - 1])) * [0.5, 0.9, 1]
            meshes[socket + 1] = replace(mesh, vertices=mesh.vertices + step + sunk + rootward * rng.uniform(0, 1.5))
    return Mouth(meshes, mouth.gums)


def _centre(tooth: Array) -> Array:
    return tooth[template.IS_CROWN].mean(axis=0)


def painted(mouth: Mouth, rng: Generator) -> Person:
    """Return the mouth in random colours."""
    skin = np.array([0.93, 0.74, 0.66]) * rng.uniform(0.62, 1) ** np.array([2.2, 2.7, 3]) + rng.normal(0, 0.012, 3)
    gum = np.array([0.86, 0.5, 0.5]) + rng.normal(0, 0.075) * np.array([0.4, 1, 1]) + rng.normal(0, 0.025, 3)
    lip = skin + rng.uniform(0.3, 1) * (np.array([0.76, 0.36, 0.4]) * rng.uniform(0.7, 1.1) - skin)
    colours = Complexion(skin, lip, gum, gum * rng.uniform(0.7, 1) ** np.array([0.7, 1.4, 1.2]))
    enamel = 0.92 - rng.uniform(0, 1) * np.array([0.02, 0.11, 0.32]) + rng.normal(0, 0.01, 3)
    neck, fissure, fillings = rng.uniform(0.1, 1.2), rng.uniform(0, 1.3) ** 2, rng.random() < 0.25
    rows: dict[Row, list[Part]] = {row: [] for row in ROWS}
    for fdi, tooth in mouth.teeth.items():
        filled = fillings and place_of(fdi) > 3 and rng.random() < 0.5
        colour = _tooth_colour(tooth, enamel, neck, fissure, filled, rng)
        rows[row_of(fdi)].append(Part(tooth.vertices, tooth.quads, fdi, colour, mottle=0.3))
    for row, mesh in mouth.gums.items():
        margins = np.vstack([part.vertices[template.GUM_LINE] for part in rows[row]])
        away = cKDTree(margins).query(mesh.vertices)[0][:, None]
        colour = gum + smoothstep(away, 3, rng.uniform(6, 14)) * (colours.mucosa - gum)
        colour *= 1 - rng.uniform(-0.1, 0.25) * smoothstep(away, 1.5, 0) * np.array([0.2, 1, 1])
        if row == "upper":
            colour *= _palate(mesh.vertices, away, rng)
        rows[row].append(Part(mesh.vertices, mesh.quads, GUM, colour))
    return Person(rows, colours)


def _palate(vertices: Array, from_teeth_mm: Array, rng: Generator) -> Array:
    """Return a factor on the gum's colour: paler over the vault, with a midline and ridges behind the incisors."""
    x, y = np.abs(vertices[:, :1]), vertices[:, 1:2]
    vault = smoothstep(from_teeth_mm, 2, 5) * smoothstep(np.hypot(x, 0.6 * np.minimum(y - 8, 0)), 21, 16)
    ridges = np.sin(rng.uniform(1.3, 2) * (y + 0.3 * x) + np.sin(x * rng.uniform(0.4, 0.9))) * smoothstep(y, 4, -2)
    pale = rng.uniform(0, 0.25) * smoothstep(y, -8, 8) + rng.uniform(0, 0.15) * np.exp(-(x**2))
    return 1 + vault * (rng.uniform(0.03, 0.12) * ridges + pale * np.array([0.2, 1, 0.8]))


def _tooth_colour(tooth: Mesh, enamel: Array, neck: float, fissure: float, filled: bool, rng: Generator) -> Array:
    """Return colours that are yellower at the neck, greyer at the edge, and stained in the hollows."""
    vertices = tooth.vertices
    tip, gum_line = vertices[template.TOP].mean(axis=(0, 1)), vertices[template.GUM_LINE].mean(axis=0)
    along = ((vertices - tip) @ (gum_line - tip) / np.sum((gum_line - tip) ** 2))[:, None]
    colour = enamel * (1 - (neck * smoothstep(along, 0.1, 1.3) + rng.normal(0, 0.12)) * np.array([0.03, 0.11, 0.26]))
    colour *= 1 - rng.uniform(0, 0.08) * smoothstep(along, 0.2, 0) * np.array([1, 0.8, 0.3])
    hollow = dot(averaging(tooth.quads, len(vertices)) @ vertices - vertices, vertex_normals(vertices, tooth.quads))
    colour *= 1 - fissure * smoothstep(hollow, 0, 0.08)[:, None] * np.array([0.2, 0.3, 0.42])
    if filled:
        off_centre = np.linalg.norm((vertices - tip) * rng.uniform(0.7, 1.5, 3), axis=1) - 15 * hollow
        colour[off_centre < rng.uniform(1.5, 3)] = rng.uniform(0.15, 0.55)
    return colour
