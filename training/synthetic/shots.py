"""The kinds of photo that people take of a mouth, each with a random camera."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.random import Generator

from cuspid.detect.matte import COVER
from cuspid.geometry.arrays import Array, unit
from cuspid.geometry.cameras import Camera, intrinsics, look_at, towards_eye
from cuspid.geometry.transforms import apply, rotation
from cuspid.model.jaw import upper_from_lower
from cuspid.model.numbers import Row, place_of
from cuspid.model.template import IS_CROWN

from .flesh import Complexion, Opening, lips, surroundings, throat, tongue
from .people import Person
from .shading import Part, render_regions

Kind = Literal["smile", "retracted", "upper", "lower"]
"""A kind of photo. The last two look at one row's biting surfaces."""


@dataclass(frozen=True, eq=False)
class RenderedPhoto:
    """8-bit RGB `pixels`, their matte `labels` and `regions`, and the true camera, which is not mirrored."""

    pixels: Array
    labels: Array
    regions: Array
    camera: Camera


def shoot(
    person: Person, kind: Kind, size: tuple[int, int], rng: Generator, yaw: float | None = None, mirror: bool = False
) -> RenderedPhoto:
    """Return a photo of this kind. `yaw` is in radians towards the person's left, and random unless given.

    A view of the biting surfaces in a `mirror` has the real front teeth at its edge, labelled as cover.
    """
    opened = rng.uniform(0, 0.13) * (rng.random() < 0.5) + rng.uniform(0, 0.25) * (rng.random() < 0.12)
    jaw = upper_from_lower(opened, rng.normal(0, [0.7, 0.7, 0.6]) + np.array([0, 0.5, 0]))
    if kind == "upper" or kind == "lower":
        jaw = np.eye(4)
        parts, target, heading, width_mm = _occlusal(person, kind, rng)
        if mirror:
            parts += _beside_mirror(person, kind, heading, rng)
    else:
        if yaw is None:
            aside = rng.uniform(0.2, 1.5) if kind == "smile" else rng.uniform(0.45, 1.25)
            yaw = rng.normal(0, 0.15) if rng.random() < 0.25 else aside * rng.choice([-1, 1])
        parts, target, heading, width_mm = _facial(person, jaw, kind == "retracted", yaw, rng)
    return photograph(parts, target, heading, width_mm, 900 if kind == "smile" else 400, jaw, size, rng)


def photograph(
    parts: list[Part],
    target: Array,
    heading: Array,
    width_mm: float,
    farthest_mm: float,
    jaw: Array,
    size: tuple[int, int],
    rng: Generator,
) -> RenderedPhoto:
    """Render a scene from a random distance along `heading`, framed `width_mm` wide."""
    distance_mm = np.exp(rng.uniform(np.log(110), np.log(farthest_mm)))
    pose = look_at(target + distance_mm * heading, target)
    K = intrinsics(size[0] * distance_mm / width_mm, size)
    return RenderedPhoto(
        *render_regions(parts, pose, K, size, rng), Camera(K, np.zeros(5), {"upper": pose, "lower": pose @ jaw})
    )


def _crowns(parts: list[Part]) -> Array:
    return np.vstack([part.vertices[IS_CROWN][::5] for part in parts if part.label > 10])


def _facial(
    person: Person, jaw: Array, retracted: bool, yaw: float, rng: Generator
) -> tuple[list[Part], Array, Array, float]:
    """Return the scene, the point looked at, the direction to the camera, and the width to frame."""
    lower = [replace(part, vertices=apply(jaw, part.vertices)) for part in person.rows["lower"]]
    parts, colours = person.rows["upper"] + lower, person.colours
    drop = float(apply(jaw, np.array([0, -20.0, 0]))[2])
    if retracted:
        opening = Opening(
            half_width=rng.uniform(38, 52),
            top=rng.uniform(10, 22),
            bottom=drop - rng.uniform(8, 20),
            corners=drop / 2 + rng.normal(0, 2),
            squareness=rng.uniform(0.6, 1),
            shift=yaw * rng.uniform(8, 20),
            thickness=rng.uniform(5, 9),
            clearance=rng.uniform(2.5, 6),
        )
        colours = _with_retractor(colours, rng)
    else:
        top = rng.uniform(2.5, 12)
        opening = Opening(
            half_width=rng.uniform(25, 42),
            top=top,
            bottom=min(top - 4, drop * rng.uniform(0.6, 1) - rng.uniform(-0.5, 9)),
            corners=drop / 3 + rng.uniform(0, 8),
            squareness=rng.uniform(0.8, 1.5),
            shift=rng.normal(0, 1.5),
            thickness=rng.uniform(6, 11),
            clearance=rng.uniform(0, 1.2),
        )
    tongue_at = apply(jaw, np.array([0, rng.uniform(14, 24), -rng.uniform(4, 11)]))
    parts += [
        lips(opening, _crowns(parts), colours),
        throat(yaw, colours),
        tongue(tongue_at, np.array([19, 30, 9]), colours),
    ]
    target = np.array([10 * np.sin(yaw), -5 if retracted else -10, (opening.top + opening.bottom) / 2])
    return parts, target, towards_eye(yaw, rng.normal(0, 0.17)), 80 - 6 * abs(np.sin(yaw))


def _occlusal(person: Person, row: Row, rng: Generator) -> tuple[list[Part], Array, Array, float]:
    parts = person.rows[row]
    crowns = _crowns([part for part in parts if place_of(part.label) < 8])
    parts = parts + surroundings(row, crowns, _with_retractor(person.colours, rng), rng)
    if row == "lower":
        centre = np.array([rng.normal(0, 1), rng.uniform(18, 50), -rng.uniform(7, 13)])
        parts.append(tongue(centre, np.array([rng.uniform(16, 21), 28, 9]), person.colours))
    pitch = (np.pi / 2 - rng.uniform(0.02, 0.75)) * (1 if row == "lower" else -1)
    heading = towards_eye(0, pitch) + np.array([rng.normal(0, 0.07) * np.cos(pitch), 0, 0])
    return parts, (crowns.min(axis=0) + crowns.max(axis=0)) / 2, heading, 88


def _beside_mirror(person: Person, row: Row, heading: Array, rng: Generator) -> list[Part]:
    """Return a row that faces the camera and points its edges at the arch, from just beyond its back or its front."""
    at_back, other = rng.random() < 0.6, "lower" if row == "upper" else "upper"
    shown = row if rng.random() < 0.5 else other
    towards_back = unit(np.array([0, 1.0, 0]) - heading[1] * heading)
    outward = towards_back if at_back else -towards_back
    tilt = rotation(np.array([rng.normal(0, 0.3), 0, 0]))
    axes = np.stack([np.array([1.0, 0, 0]), -heading, outward if shown == "upper" else -outward], axis=1) @ tilt
    edge = np.array([rng.normal(0, 3), 5, 0]) + outward * rng.uniform(22, 34) + heading * rng.uniform(20, 35)
    return [
        replace(part, vertices=(part.vertices - [0, -15, 0]) @ axes.T + edge, label=COVER)
        for part in person.rows[shown]
    ]


def _with_retractor(colours: Complexion, rng: Generator) -> Complexion:
    """Often put plastic or a glove in place of the lips. A pale one is most easily taken for a tooth."""
    if rng.random() < 0.45:
        return colours
    plastic = rng.uniform(0.6, 0.97) * rng.uniform([0.97, 0.88, 0.78], 1) if rng.random() < 0.8 else rng.random(3)
    return replace(colours, lip=plastic, skin=plastic if rng.random() < 0.5 else colours.skin)
