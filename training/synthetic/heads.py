"""Mouths inside ICT-FaceKit's heads, which talk, grin, laugh and yawn as our own lips cannot."""

import json
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from cuspid.detect.matte import COVER, OPEN
from cuspid.geometry.arrays import Array, smoothstep
from cuspid.geometry.cameras import towards_eye
from cuspid.geometry.transforms import apply

from .flesh import tongue
from .people import Person
from .shading import Part
from .shots import RenderedPhoto, photograph

MOUTH_FROM_HEAD = np.array([[10.0, 0, 0], [0, 0, -10], [0, 10, 0]])
INCISORS_MM = np.array([0, -16.3, 11.0])
"""The middle of the head's own upper central incisors, roots and all, goes here."""

EXPRESSIONS = {
    "grin": {"jawOpen": 0.2, "mouthSmile": 1.0, "mouthUpperUp": 0.8, "mouthLowerDown": 0.8, "mouthStretch": 0.4},
    "laugh": {"jawOpen": 1.0, "mouthSmile": 1.0, "mouthUpperUp": 0.9, "mouthLowerDown": 0.6, "mouthRollLower": 0.3},
    "yawn": {"jawOpen": 1.1, "mouthUpperUp": 0.7, "mouthLowerDown": 0.7, "mouthStretch": 0.5, "mouthFunnel": 0.3},
    "talk": {"jawOpen": 0.3, "mouthUpperUp": 0.3, "mouthLowerDown": 1.0, "mouthFunnel": 0.5, "mouthStretch": 0.4},
    "pout": {"jawOpen": 0.4, "mouthFunnel": 1.0, "mouthPucker": 0.7, "mouthLowerDown": 0.5},
}
"""The greatest weight of each shape in each kind of expression."""


@dataclass(frozen=True, eq=False)
class Head:
    """The neutral `vertices` and the `shapes` in the mouth's axes, the quads of the `skin` and of the mouth's `lining`,
    how much of each vertex is `lip`, and the vertices of the upper central `incisors` and of the `lower` teeth."""

    vertices: Array
    shapes: dict[str, Array]
    skin: Array
    lining: Array
    lip: Array
    incisors: Array
    lower: Array


@cache
def load_head(folder: Path) -> Head:
    lines = [line.split() for line in (folder / "generic_neutral_mesh.obj").read_text().splitlines() if line]
    points = np.array([line[1:4] for line in lines if line[0] == "v"], float)
    faces = [[int(corner.partition("/")[0]) - 1 for corner in line[1:]] for line in lines if line[0] == "f"]
    quads = np.array([(face + face[-1:])[:4] for face in faces])
    ranges = json.loads((folder / "parts.json").read_text())
    lining_start, lining_end = ranges["parts"]["Mouth socket"]

    def teeth(words: str) -> Array:
        return np.concatenate([np.arange(a, b + 1) for name, (a, b) in ranges["teeth"].items() if words in name])

    with np.load(folder / "shapes.npz") as stored:
        shapes = {name: stored[name].astype(float) @ MOUTH_FROM_HEAD.T for name in stored}
    x, y, z = points.T
    from_lips = np.hypot(x / 2.65, (y + 3.4) / np.where(y > -3.4, 0.82, 1.0))
    last = quads.max(axis=1)
    return Head(
        points @ MOUTH_FROM_HEAD.T,
        shapes,
        quads[last < lining_start],
        quads[(last >= lining_start) & (last <= lining_end)],
        smoothstep(from_lips, 1.1, 0.85) * (z > 9),
        teeth("Central incisor upper"),
        teeth("lower"),
    )


def shoot_in_head(person: Person, head: Head, size: tuple[int, int], rng: Generator) -> RenderedPhoto:
    """Return a photo of this person's mouth in a random face, with a random expression."""
    rest = head.vertices + sum(rng.normal(0, 0.8) * offsets for name, offsets in head.shapes.items() if "ident" in name)
    rest += INCISORS_MM + rng.normal(0, [0.7, 0.3, 1.5]) - rest[head.incisors].mean(axis=0)
    face = rest.copy()
    for stem, most in list(EXPRESSIONS.values())[rng.integers(len(EXPRESSIONS))].items():
        weight = most * rng.random() ** 0.6
        for name in (name for name in head.shapes if name.partition("_")[0] == stem):
            face += weight * rng.uniform(0.85, 1.15) * head.shapes[name]
    jaw = _rigid_motion(rest[head.lower], face[head.lower])
    drop_mm = -apply(jaw, np.array([0, -15.0, 0]))[2]

    colours = person.colours
    lower = [*person.rows["lower"], _tongue(person, drop_mm, rng)]
    parts = [
        *person.rows["upper"],
        *(replace(part, vertices=apply(jaw, part.vertices)) for part in lower),
        Part(
            face,
            head.skin,
            COVER,
            colours.skin + head.lip[:, None] * (colours.lip - colours.skin),
            0.4,
            rng.uniform(0.2, 1.2),
        ),
        Part(face, head.lining, OPEN, colours.mucosa * rng.uniform(0.35, 0.9)),
    ]
    yaw = rng.normal(0, 0.25) if rng.random() < 0.6 else rng.uniform(-1.3, 1.3)
    target = np.array([8 * np.sin(yaw), -14, -drop_mm / 2])
    return photograph(parts, target, towards_eye(yaw, rng.normal(0, 0.22)), 76 + 0.8 * drop_mm, 900, jaw, size, rng)


def _tongue(person: Person, drop_mm: float, rng: Generator) -> Part:
    """Return a tongue that lies low, is humped, or in an open mouth rests on the lower teeth and hides them."""
    radii = np.array([rng.uniform(17, 22), 30, rng.uniform(7, 12)])
    centre = np.array([rng.normal(0, 1), rng.uniform(19, 28), -rng.uniform(2, 10)])
    if drop_mm > 14 and rng.random() < 0.45:
        centre[1:] = rng.uniform(5, 13), rng.uniform(-1, 2.5)
        radii[[0, 2]] = rng.uniform(21, 28), rng.uniform(6, 9)
    coating = 1 + rng.uniform(-0.1, 0.25) * np.array([0.3, 1, 0.9])
    part = tongue(centre, radii, person.colours)
    return replace(part, colour=part.colour * coating * rng.uniform(0.85, 1.1))


def _rigid_motion(before: Array, after: Array) -> Array:
    motion = np.eye(4)
    motion[:3, :3] = Rotation.align_vectors(after - after.mean(axis=0), before - before.mean(axis=0))[0].as_matrix()
    motion[:3, 3] = after.mean(axis=0) - motion[:3, :3] @ before.mean(axis=0)
    return motion
