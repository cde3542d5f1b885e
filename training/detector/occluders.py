"""Things that stand before a mouth or beside it: a tongue, fingers, props, whiskers and hair."""

import cv2
import numpy as np
from numpy.random import Generator

from cuspid.geometry.arrays import Array, smoothstep

from .examples import MAY_COVER, MAY_OUTSIDE, REGIONS
from .scene import FLESH, Scene, noise, over, soft

GLOVES = (60, 140, 230), (130, 130, 225), (235, 228, 205), (30, 30, 34), (110, 200, 190), (235, 235, 240)


def skin_of(scene: Scene) -> Array:
    return scene.colour_of(MAY_OUTSIDE, (205, 150, 130))


def add_whiskers(scene: Scene, rng: Generator) -> None:
    """Add a moustache of any colour, whose ragged edge may hang over the upper teeth."""
    inside = scene.maps[..., REGIONS] & MAY_OUTSIDE == 0
    if not (middle := inside & (abs(scene.x) < 8)).any():
        return
    fan = scene.x * (1 - 0.02 * scene.y)
    edge = (
        scene.y[middle].min()
        + rng.uniform(-5, 2.5)
        + (scene.x / rng.uniform(9, 25)) ** 2
        + 0.7 * noise(fan * 3, 0 * fan, rng)
    )
    alpha = (
        smoothstep(scene.y - edge, 0.3, -0.5) * smoothstep(scene.y - edge, -20, -12) * smoothstep(abs(scene.x), 40, 30)
    )
    level = rng.uniform(4, 14) ** 2
    colour = level * np.float32([1, 0.85, 0.62]) ** rng.uniform(0, 1.3)
    strands = np.exp(0.35 * noise(fan * 5, scene.y * 0.6, rng))
    scene.pixels *= (1 - 0.5 * soft(np.roll(alpha, 4, axis=0), 3))[..., None]
    scene.cover(colour * strands[..., None], alpha, MAY_COVER)


def add_tongue(scene: Scene, above: Array, half_mm: float, gap_mm: float, rng: Generator) -> None:
    """Add a tongue that is put out over the lower lip."""
    root, tip = gap_mm * rng.uniform(-0.5, 0.1), gap_mm / 2 + rng.uniform(4, 22)
    y = (scene.y - root) / (tip - root)
    x = (scene.x - rng.normal(0, 8) * y) / (half_mm * rng.uniform(0.5, 0.85))
    out = np.hypot(x, (y - 0.3) / np.where(y < 0.3, 0.3, 0.7))
    alpha = smoothstep(out, 1.02, 0.98) * smoothstep(above, 0.2, -0.2)
    light = (1 - rng.uniform(0.15, 0.45) * np.minimum(out, 1) ** 5) * (
        1 - rng.uniform(0, 0.2) * np.exp(-((x / 0.1) ** 2))
    )
    light *= np.exp(0.06 * noise(scene.x * 3, scene.y * 3, rng)) * (1 - rng.uniform(0, 0.5) * smoothstep(y, 0.4, 0))
    colour = FLESH ** rng.uniform(0.6, 1.2) * (0.5 * skin_of(scene)[0] + 90) * rng.uniform(0.85, 1.15)
    _cast_shadow(scene, alpha, 0.6, rng)
    scene.cover(colour * light[..., None], alpha)


def add_fingers(scene: Scene, rng: Generator) -> None:
    """Add bare or gloved fingers."""
    turn, (at_x, at_y) = rng.uniform(0, 2 * np.pi), rng.normal(0, [15, 8]).tolist()
    skin = skin_of(scene)
    colour = (skin + rng.uniform(0, 0.5) * (np.float32([225, 180, 160]) - skin)) * rng.uniform(0.8, 1.2)
    if gloved := rng.random() < 0.35:
        colour = np.float32(GLOVES[rng.integers(len(GLOVES))]) * rng.uniform(0.85, 1.1, 3).astype(np.float32)
    radius, lamp, past = rng.uniform(6, 9.5), rng.normal(0, 0.25), rng.uniform(-5, 35)
    spacing, gloom = rng.uniform(1.85, 2.2 if rng.random() < 0.5 else 3.2), 1.0 if rng.random() < 0.5 else 0.6
    for i in range(rng.choice([1, 1, 2, 3, 4])):
        c, s = float(np.cos(own := turn + rng.normal(0, 0.06))), float(np.sin(own))
        along = (scene.x - at_x) * c + (scene.y - at_y) * s - past - rng.normal(0, 6)
        across = ((scene.y - at_y) * c - (scene.x - at_x) * s) / radius - i * spacing
        out = np.minimum(np.hypot(np.maximum(along, 0) / radius, across), 2)
        alpha = smoothstep(out, 1.03, 0.97)
        light = 1 - rng.uniform(0.1, 0.55) * (1 - np.sqrt(np.maximum(1 - out**2, 0))) + lamp * across.clip(-1, 1)
        creases = np.exp(-((((along + 10) % 26 - 13) / 4) ** 2))
        light *= 1 + (0.025 + 0.07 * creases) * noise(along * 3, across * 5, rng)
        pixels = colour * light[..., None]
        if not gloved and rng.random() < 0.6:
            nail = smoothstep(((along + 0.5) / 7) ** 4 + (across / 0.62) ** 4, 1.2, 0.8)
            paint = (
                rng.uniform(20, 240, 3) if rng.random() < 0.25 else colour * rng.uniform([1, 0.95, 1], [1.15, 1.2, 1.3])
            )
            pixels = over(pixels, paint.astype(np.float32) * light[..., None], nail)
        _cast_shadow(scene, alpha, gloom, rng)
        scene.cover(pixels, alpha)


def add_prop(scene: Scene, rng: Generator) -> None:
    """Add an object, of any size from a dentist's probe to a microphone."""
    turn = rng.uniform(0, 2 * np.pi)
    c, s, x = float(np.cos(turn)), float(np.sin(turn)), scene.x - rng.normal(0, 12)
    out = np.hypot(np.maximum(x * c + scene.y * s - rng.uniform(0, 50), 0), scene.y * c - x * s)
    radius = 0.7 * 30 ** rng.random()
    light = (
        1
        - rng.uniform(0, 0.5) * np.minimum(out / radius, 1) ** 2
        + rng.uniform(0, 0.15) * noise(x * 2, scene.y * 2, rng)
    )
    colour = (
        rng.uniform(40, 250, rng.choice([1, 3])) * np.ones(3)
        if rng.random() < 0.7
        else skin_of(scene) * FLESH ** rng.uniform(0, 0.5)
    )
    scene.cover(colour.astype(np.float32) * light[..., None], smoothstep(out - radius, 0.25, -0.25))


def add_hair(scene: Scene, rng: Generator) -> None:
    """Add hair, a collar or the dark beside the face, which are as black as a mouth but have no lips."""
    turn = rng.uniform(-0.3, np.pi + 0.3)
    c, s = float(np.cos(turn)), float(np.sin(turn))
    along = scene.y * c - scene.x * s
    beyond = scene.x * c + scene.y * s - rng.uniform(20, 38) - 8 * abs(c) + along**2 / rng.uniform(60, 400)
    strands = np.exp(rng.uniform(0, 0.9) * noise(beyond * rng.uniform(0.5, 3), along / 5, rng))
    colour = np.float32([1, 0.8, 0.7]) * rng.uniform(1, 7) ** 2
    scene.cover(colour * np.minimum(strands, 4)[..., None], smoothstep(beyond, 0, rng.uniform(0.5, 8)), MAY_OUTSIDE)


def _cast_shadow(scene: Scene, alpha: Array, gloom: float, rng: Generator) -> None:
    """Add a shadow. With a `gloom` of 1 it can be wide and black, like the inside of a mouth."""
    width = int(rng.integers(4, 45 * gloom**2))
    shadow = cv2.blur(np.roll(alpha, rng.integers(-width // 2, width // 2 + 1, 2), axis=(0, 1)), (width, width))
    scene.pixels *= (1 - gloom * rng.uniform(0.2, 1) ** 0.3 * np.minimum(shadow * rng.uniform(1, 2), 1))[..., None]
