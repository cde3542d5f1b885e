"""New teeth in one picture."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.ndimage import find_objects

from ..detect.matte import COVER, GUM, OPEN, UNKNOWN, Matte
from ..geometry.arrays import Array, smoothstep
from ..geometry.cameras import project
from ..geometry.transforms import apply
from ..model import template
from ..model.mouth import Camera, Mouth
from ..model.numbers import partner, row_of
from ..render.visibility import rows_shown
from .donors import Stock, body_of, borrowed, donor_for, matched_level, matching_pixels, sampled, stock_of, warp_of
from .finish import Gloss, finish, gloss_of
from .images import blurred, filled, from_log, rounded, to_linear, to_log, to_srgb
from .light import Albedo, Light, agreed, light_of
from .optics import grain_of, grained, softness_px
from .paint import gum_colour, gum_finish, painted_out, sound_gum
from .shade import shaded
from .surfaces import Sight, Surfaces, edges_of
from .window import Window, layer_of, over, window_on

SURVEY_PX_PER_MM = 7.0
"""The light is learnt, and donors are chosen, at this scale."""
FINE_PX_PER_MM = (14.0, 30.0)
"""The teeth are drawn at the picture's own scale, or the nearest in this range."""
MARGIN_MM = 5.0
COLLAR_MM = (1.5, 4.0)
"""Around a new tooth, the gum that it needs is drawn fully, and then less and less, over this range."""
BEHIND_MM = 4.5
"""Gum this far behind the teeth lies in the dark of the mouth."""
LEVEL_MM = 0.4
"""A neighbour that the picture shows keeps its pixels unless the new tooth is this far in front of it."""
RIM_MM = 0.25
"""A tooth's shade is judged inside this rim."""
SULCUS = np.array([-0.12, -0.36, -0.42], np.float32)
"""The log colour that enamel loses where it goes under the gum."""
SHADOW = np.array([0.24, 0.1, 0.05], np.float32)
"""The light that is left right behind a tooth, which has come through it."""
UNDER_LIP = np.array([-0.25, -0.6, -0.9], np.float32)
"""Where it goes behind a lip."""
SEAM = np.array([-0.55, -0.7, -0.9], np.float32)
"""And where it meets another tooth."""


@dataclass(frozen=True, eq=False)
class Replacement:
    """The `new` teeth of a mouth, to be shown in place of whatever pictures have under their numbers.

    `shades` are the steps by which teeth are made lighter than their neighbours suggest.
    """

    mouth: Mouth
    new: frozenset[int]
    albedo: Albedo
    shades: Mapping[int, float]

    @cached_property
    def staying(self) -> Surfaces:
        return Surfaces(Mouth({f: t for f, t in self.mouth.teeth.items() if f not in self.new}, self.mouth.gums))

    @cached_property
    def coming(self) -> Surfaces:
        return Surfaces(Mouth({fdi: self.mouth.teeth[fdi] for fdi in sorted(self.new)}, {}))

    def crowns(self, teeth: Collection[int], camera: Camera) -> Array:
        """Points (n, 3) on these crowns, in the camera's frame."""
        vertices = {fdi: self.mouth.teeth[fdi].vertices[template.IS_CROWN][::5] for fdi in teeth}
        return np.vstack([apply(camera.camera_from_row[row_of(fdi)], own) for fdi, own in vertices.items()])


@dataclass(frozen=True, eq=False)
class _Take:
    """One window, and what the camera sees in it of the teeth that are `staying` and those `coming`."""

    window: Window
    staying: Sight
    coming: Sight

    def mm_behind(self, distance: Array) -> Array:
        """How far something is behind the nearest new tooth."""
        found = self.coming.hits.found
        return distance - filled(np.where(found, self.coming.hits.distance, 0)[..., None], found)[..., 0]


@dataclass(frozen=True, eq=False)
class _Look:
    """What a survey of the whole mouth settles. Each new tooth has a donor or None, and its body's log colour."""

    light: Light
    gloss: Gloss
    donors: dict[int, int | None]
    levels: dict[int, Array]


def replaced(replacement: Replacement, pixels: Array, matte: Matte, camera: Camera, under: Array) -> Array:
    """The new teeth, matched to an 8-bit sRGB picture and laid over `under`, whose other pixels stay as they are."""
    picture = under.copy()
    if found := replacement_layer(replacement, pixels, matte, camera):
        box, layer = found
        picture[box] = to_srgb(over(layer, to_linear(under[box])))
    return picture


def replacement_layer(
    replacement: Replacement, pixels: Array, matte: Matte, camera: Camera, seed: int = 0
) -> tuple[tuple[slice, slice], Array] | None:
    """The part of a picture that changes, and the layer to lay over it; None if it shows nothing of these teeth."""
    rows = rows_shown(matte)
    new = [fdi for fdi in sorted(replacement.new) if row_of(fdi) in rows]
    shown = replacement.staying.mouth.teeth.keys() & set(np.flatnonzero(np.bincount(matte.labels.ravel())).tolist())
    if not new or (crowns := replacement.crowns(new, camera))[:, 2].min() < 1:
        return None
    px_per_mm = float(camera.K[0, 0] / np.median(crowns[:, 2]))

    def take(teeth: Collection[int], wanted_px_per_mm: float) -> _Take | None:
        points = project(camera.K, camera.distortion, replacement.crowns(teeth, camera))
        reach = points.min(axis=0) - MARGIN_MM * px_per_mm, points.max(axis=0) + MARGIN_MM * px_per_mm
        corner, end = np.clip(reach, 0, pixels.shape[1::-1]).astype(int)
        if (end - corner).min() < 4:
            return None
        window = window_on(pixels, matte, corner, end, px_per_mm, wanted_px_per_mm / px_per_mm)
        inside = window.mm_from(window.labels != COVER) < 0.8
        return _Take(
            window, *(s.sight(camera, window, rows, inside) for s in (replacement.staying, replacement.coming))
        )

    if not (survey := take({*new, *shown}, SURVEY_PX_PER_MM)):
        return None
    middles = np.array([replacement.mouth.teeth[fdi].vertices[template.IS_CROWN].mean(axis=0) for fdi in new])
    # Where every tooth that shows is replaced, the old ones give the light.
    light = light_of(survey.window, survey.staying, replacement.albedo, shown, middles) or light_of(
        survey.window, survey.coming, replacement.albedo, new, middles
    )
    if not light:
        return None
    look = _look(replacement, survey, light, dict(zip(new, middles, strict=True)), sorted(shown), camera)
    if not (fine := take({*new, *filter(None, look.donors.values())}, float(np.clip(px_per_mm, *FINE_PX_PER_MM)))):
        return None
    layer, window = _drawn(replacement, fine, look, camera), fine.window
    size, under = (window.end - window.corner).tolist(), to_linear(pixels[window.box])
    layer = cv2.resize(layer, size, interpolation=cv2.INTER_AREA if window.px_per_mm > px_per_mm else cv2.INTER_LINEAR)
    enamel = cv2.resize(window.mm_from(~window.is_tooth | edges_of(window.labels)), size) > 0.6
    return window.box, grained(layer, under, grain_of(under, enamel), seed)


def _look(
    replacement: Replacement, take: _Take, light: Light, middles: Mapping[int, Array], shown: list[int], camera: Camera
) -> _Look:
    stock, visible = _stock(take, light, replacement.albedo, shown, 0.5), _visible(take, middles)[0]
    edge_mm = visible.edge_mm(take.window)
    lit = light.on(take.window, visible, replacement.albedo, edge_mm)
    donors = {fdi: donor_for(fdi, visible, stock, replacement.mouth, camera, shown) for fdi in middles}
    levels = {
        fdi: matched_level(fdi, lit[own], middle, stock, take.staying)
        for fdi, middle in middles.items()
        if (own := (visible.labels == fdi) & (edge_mm > RIM_MM)).any()
    }
    return _Look(light, gloss_of(stock, take.staying), donors, levels)


def _stock(take: _Take, light: Light, albedo: Albedo, teeth: Collection[int], blur_px: float) -> Stock:
    window = take.window
    lit = light.on(window, take.staying, albedo, window.mm_from(edges_of(window.labels)))
    return stock_of(window, agreed(window, take.staying, teeth), lit, blur_px)


def _visible(take: _Take, new: Collection[int]) -> tuple[Sight, Array, Array]:
    """The new teeth that show; where they would, were nothing of the picture's in front; and where something is.

    The picture says where lips and other teeth are. The meshes only say which of two teeth is the nearer.
    """
    window, staying, coming = take.window, take.staying, take.coming
    bare = coming.hits.found & ~((staying.labels == GUM) & (staying.hits.distance < coming.hits.distance))
    bare[bare] = coming.on(bare, template.IS_CROWN[:, None] * 1.0)[:, 0] > 0.5
    front = window.labels == COVER
    for fdi in set(np.unique(window.labels[window.mm_from(bare) < 1]).tolist()) - {*new, OPEN, GUM, COVER, UNKNOWN}:
        own = staying.labels == fdi
        behind_mm = take.mm_behind(filled(np.where(own, staying.hits.distance, 0)[..., None], own)[..., 0])
        front |= (window.labels == fdi) & (behind_mm < LEVEL_MM) & own.any()
    labels = coming.labels * (bare & ~front)
    return Sight(labels, coming.hits, coming.position, coming.normal, coming.facing), bare, front


def _drawn(replacement: Replacement, take: _Take, look: _Look, camera: Camera) -> Array:
    """From the back: the old teeth painted out, the gum that the new ones need, their shadow, and the teeth."""
    light, gloss, donors = look.light, look.gloss, look.donors
    window, new, mm = take.window, list(donors), take.window.px_per_mm
    blur_px = softness_px(window)
    visible, bare, front = _visible(take, new)
    old, teeth = window.shows(new), window.is_tooth & ~window.shows(new)
    gum = (take.staying.labels == GUM) & (take.mm_behind(take.staying.hits.distance) < BEHIND_MM) & ~bare
    sound = sound_gum(window, window.mm_from(old) < 0.6)
    gum_log = gum_colour(window, sound)
    stock = _stock(take, light, replacement.albedo, set(filter(None, donors.values())), blur_px)

    labels = take.coming.labels * bare
    edge_mm = window.mm_from(edges_of(np.where(front, COVER, labels)))
    colour = light.on(window, take.coming, replacement.albedo, edge_mm)
    for fdi in (fdi for fdi in new if donors[fdi] != partner(fdi)):
        tint, shine = finish(fdi, replacement.mouth.teeth[fdi].vertices, take.coming, labels == fdi, gloss)
        colour[labels == fdi] = to_log(from_log(colour[labels == fdi] + tint) + shine[:, None])
    colour = blurred(filled(colour, bare), blur_px)
    nearest = np.array(new)[np.argmin([window.mm_from(labels == fdi) for fdi in new], axis=0)]
    gum_detail = np.zeros_like(colour)
    for fdi, donor in donors.items():
        own = labels == fdi
        if donor and own.sum() > 10:
            box = find_objects(1 * (window.mm_from(own) < COLLAR_MM[1]))[0]
            warp = warp_of(own[box], matching_pixels(fdi, donor, visible, own, window, replacement.mouth, camera))
            around = (nearest[box] == fdi)[..., None]
            colour[box] += around * borrowed(fdi, donor, warp, stock)
            gum_detail[box] += around * sampled((window.log - gum_log) * sound[..., None], warp)
    seams = edges_of(nearest.astype(np.uint8)) | (teeth & front)
    for mask, tint, width_mm in ((gum, SULCUS, 0.35), (seams, SEAM, 0.12), (window.labels == COVER, UNDER_LIP, 0.6)):
        colour += blurred(np.exp(-window.mm_from(mask) / width_mm), blur_px)[..., None] * tint
    for fdi, level in look.levels.items():
        if (own := (visible.labels == fdi) & (edge_mm > RIM_MM)).any():
            matched = light.natural(colour[nearest == fdi] + level - body_of(colour[own]))
            colour[nearest == fdi] = shaded(matched, replacement.shades.get(fdi, 0))

    tooth_mm = window.mm_from(bare)
    outline = blurred(rounded(bare, 0.13 * mm), blur_px)
    lips = window.labels == COVER
    showing = (1 - window.soft(front & ~lips)) * (
        1 - blurred(rounded(window.soft(lips), 0.45 * mm), 0.04 * mm + blur_px)
    )
    margin = np.exp(-tooth_mm / 0.15)[..., None] * SULCUS * 0.4
    gum_log = gum_log + gum_detail + gum_finish(window, sound, take.staying) + margin
    needed = np.maximum(1 - blurred(sound, 0.15 * mm), smoothstep(tooth_mm, 1.2, 0.3)) * smoothstep(
        tooth_mm, *COLLAR_MM[::-1]
    )
    collar = needed * blurred(rounded(gum | (bare & (window.mm_from(gum) < 0.3)), 0.2 * mm), 0.1 * mm)
    collar *= showing * (1 - window.soft(teeth))
    deep = blurred(~teeth & ~gum & (window.labels != COVER) & (window.labels != GUM), 0.15 * mm)
    shadow = np.maximum(
        deep * smoothstep(blurred(outline, 0.9 * mm), 0.25, 0.7), blurred(outline, 0.3 * mm) * blurred(~gum, 0.2 * mm)
    )
    layer = painted_out(window, new, take.staying, gum, gum_log)
    for colours, alpha in (
        (SHADOW * over(layer, window.linear), shadow * showing),
        (from_log(gum_log), collar),
        (from_log(colour), outline * showing),
    ):
        layer = over(layer_of(colours, alpha), layer)
    return layer
