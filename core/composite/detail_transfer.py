"""Copying what no model of light has from a sound tooth in the same picture: highlights, streaks, the gum's margin."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.arrays import Array, dot, smoothstep
from ..geometry.cameras import Camera, pixel_grid
from ..geometry.transforms import apply
from ..model import template
from ..model.mouth import Mouth
from ..model.numbers import is_left, partner, place_of, row_of
from ..surface.pattern import LUMA
from .images import blurred, filled, local_mean, sampled, weighted
from .surfaces import GBuffer
from .window import Window

STAIN = (0.22, 0.42)
"""A pixel counts as decay, which is not copied, as it gets this much darker or browner than its tooth."""
BROAD_MM = 1.2
"""Variations broader than this are a tooth's own shade, which only its mirror tooth shares."""
MOTTLING, SHADING = (0.11, 0.06), (0.3, 0.1)
"""At most this much log brightness and hue is copied in fine variations, and in broad ones."""
CUSPS = (0.4, 0.2)
"""A back tooth gives more fine variation, because that is mostly its relief."""
HIGHLIGHT_MM, HIGHLIGHT = 1.8, (0.12, 0.3)
"""A highlight is at most this wide, and a pixel becomes one over this rise in log blue."""
BLOTCHY = 0.13
"""A tooth whose log colour strays this far from the light's is worth half as much."""
NEAR_MM = 5.0
"""Another tooth's weight in a new tooth's shade falls off over this distance."""
LIGHT_PER_MM = 0.025
"""The log light on two teeth differs by at most this much for each mm between them."""
LIGHT_ALONE = 0.8
"""The model of the light weighs as much as this many mm² of sound tooth right beside the new one."""
FRESHER = 0.02
"""This log brightness is added, because a tooth that is too light looks new, but one too dark looks dead."""
LEAST_WORTH = 0.04


@dataclass(frozen=True, eq=False)
class ToothDetail:
    """The detail of a window's teeth: the `residue` of their log colour after the light's, and how `sound` it is.

    A tooth's `evenness` falls from 1 as it is more blotched.
    """

    window: Window
    agreed: Array
    residue: Array
    sound: Array
    evenness: dict[int, float]


def tooth_detail(window: Window, agreed: Array, lit: Array, blur_px: float) -> ToothDetail:
    """Return the teeth's detail. `lit` is the light's log colour, where the picture and meshes have `agreed`."""
    residue, sound = weighted(window.log - lit, agreed), np.zeros(agreed.shape, np.float32)
    # A back tooth's fissures are dark too, but thin.
    front, back = (blurred(residue, mm * window.px_per_mm) for mm in (0.1, 0.5))
    margin_mm = 0.08 + 1.5 * blur_px / window.px_per_mm
    evenness = {}
    for fdi in np.unique(window.labels[agreed]).tolist():
        own = agreed & (window.labels == fdi)
        odd = (back if place_of(fdi) > 3 else front)[own]
        odd -= np.median(odd, axis=0)
        sound[own] = smoothstep(np.maximum(-0.6 * odd @ LUMA, 0.9 * (odd[:, 1] - odd[:, 2])), *STAIN[::-1])
        strays = np.quantile(np.hypot(0.35 * odd @ LUMA, odd[:, 1] - odd[:, 2]), 0.7)
        evenness[fdi] = float(1 / (1 + (strays / BLOTCHY) ** 2))
    sound = np.minimum(sound, smoothstep(window.mm_from(sound < 0.3), margin_mm / 2, 2 * margin_mm))
    return ToothDetail(window, agreed, residue, sound, evenness)


def source_for(fdi: int, shown: GBuffer, details: ToothDetail, mouth: Mouth, camera: Camera) -> int | None:
    """Return the tooth to copy detail from: the most similar one that is sound wherever this one shows."""
    own = shown.labels == fdi

    def worth(source: int) -> float:
        at = matching_pixels(fdi, source, shown, own, details.window, mouth, camera)
        usable = sampled(details.sound * (details.window.labels == source), at[None])
        spread = np.sqrt(np.linalg.det(np.cov(at.T)) / max(np.linalg.det(np.cov(np.nonzero(own))), 1e-9))
        likeness = 0.75 ** abs(place_of(fdi) - place_of(source)) * (1 if row_of(fdi) == row_of(source) else 0.6)
        likeness *= 2.3 if source == partner(fdi) else 1.05 if is_left(source) == is_left(fdi) else 1
        return float(likeness * usable.mean() ** 2 * min(spread, 1) ** 0.5 * details.evenness.get(source, 0))

    worths = {
        source: worth(source)
        for source in details.evenness
        if own.sum() > 10 and (place_of(source) > 3) == (place_of(fdi) > 3)
    }
    return max((source for source in worths if worths[source] > LEAST_WORTH), key=worths.__getitem__, default=None)


def matched_level(fdi: int, lit: Array, middle: Array, details: ToothDetail, gbuffer: GBuffer) -> Array:
    """Return the log colour of the tooth's body: that of the sound teeth around its `middle`, in its own light.

    `lit` (n, 3) is the colour that the light alone gives its pixels.
    """
    levels, weights = [body_of(lit)], [LIGHT_ALONE]
    for other, evenness in details.evenness.items():
        if (own := (details.window.labels == other) & (details.sound > 0.5)).sum() > 10:
            seen, apart_mm = details.window.log[own], np.linalg.norm(gbuffer.position[own].mean(axis=0) - middle)
            change, most = levels[0] - body_of(seen - details.residue[own]), LIGHT_PER_MM * apart_mm + 1e-6
            # Of two teeth, the one nearer to the front is seldom the darker.
            change -= min(change @ LUMA, 0) * (place_of(fdi) <= place_of(other))
            levels.append(body_of(seen) + change / np.sqrt(1 + (change**2).mean() / most**2))
            kinship = 2.0 if other == partner(fdi) else 1.0 if row_of(other) == row_of(fdi) else 0.15
            weights.append(
                kinship * evenness**2 * own.sum() / details.window.px_per_mm**2 * np.exp(-apart_mm / NEAR_MM)
            )
    return np.average(levels, axis=0, weights=weights * np.exp(2 * np.array(levels) @ LUMA)) + FRESHER


def body_of(log: Array) -> Array:
    """Return the mean of log colours (n, 3) that are neither in shadow nor highlights."""
    return log[np.argsort(log @ LUMA)[int(0.4 * len(log)) : int(0.85 * len(log)) + 1]].mean(axis=0)


def matching_pixels(
    fdi: int, source: int, shown: GBuffer, mask: Array, on: Window, mouth: Mouth, camera: Camera
) -> Array:
    """Return the pixels (n, 2) in the window `on` where the source has the points that this tooth has in `mask`."""
    flipped = (is_left(fdi) != is_left(source)) != (row_of(fdi) != row_of(source))
    vertices = mouth.teeth[source].vertices[template.MIRRORED if flipped else slice(None)]
    in_camera = apply(camera.camera_from_row[row_of(source)], shown.on(mask, vertices))
    return apply(on.from_picture, camera.project(in_camera)).astype(np.float32)


def warp_of(mask: Array, pixels: Array) -> Array:
    """Extend matching pixels that are known inside a mask smoothly over the whole picture (h, w, 2)."""
    grid = np.dstack([pixel_grid(*mask.shape[::-1]), np.ones(mask.shape)])
    plain, rest = grid @ np.linalg.lstsq(grid[mask], pixels, rcond=None)[0], np.zeros((*mask.shape, 2), np.float32)
    rest[mask] = pixels - plain[mask]
    return (plain + filled(rest, mask)).astype(np.float32)


def transferred_detail(fdi: int, source: int, warp: Array, details: ToothDetail) -> Array:
    """Return the log colour (h, w, 3) to add to the tooth. Highlights are copied whole, and blemishes faintly."""
    sound, mm = sampled(details.sound * (details.window.labels == source), warp), details.window.px_per_mm
    residue = filled(sampled(details.residue, warp, cv2.INTER_CUBIC), sound)
    gloss = blurred(smoothstep(highlights(residue, mm), *HIGHLIGHT), 0.04 * mm) * sound
    matt = filled(residue, sound * (1 - gloss))
    broad = local_mean(matt, sound, BROAD_MM * mm)
    detail = faint(matt - broad, *(CUSPS if place_of(fdi) > 3 else MOTTLING)) + gloss[..., None] * (residue - matt)
    if source != partner(fdi):
        return 0.7 * detail
    level = np.tensordot(sound, matt) / (sound.sum() + 1e-9)
    return detail + faint(broad - level, *SHADING)


def highlights(residue: Array, px_per_mm: float) -> Array:
    """Return how far each pixel's log blue stands above its surroundings. Teeth reflect least blue of their own."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, [int(HIGHLIGHT_MM * px_per_mm) | 1] * 2)
    return cv2.morphologyEx(blurred(residue[..., 2], 0.04 * px_per_mm), cv2.MORPH_TOPHAT, disc)


def faint(log: Array, most_brightness: float, most_hue: float) -> Array:
    """Return log colours (..., 3), held softly within these limits."""
    brightness = (log @ LUMA)[..., None]
    hue = log - brightness
    size = dot(hue, hue)[..., None] / most_hue**2
    return most_brightness * np.tanh(brightness / most_brightness) + hue / np.sqrt(1 + size)
