"""The layer that puts new teeth into a window."""

import cv2
import numpy as np

from ..detect.matte import COVER, GUM
from ..geometry.arrays import Array, smoothstep
from ..model.numbers import partner
from ..render.labels import label_edges
from ..surface.pattern import LUMA
from .detail_transfer import ToothDetail, body_of, matching_pixels, transferred_detail, warp_of
from .finish import finish
from .images import blurred, box_of, filled, from_log, rounded, sampled, to_log, weighted
from .light import EDGE_MM
from .optics import softness_px
from .paint import SEAM, gum_colour, gum_finish, painted_out, sound_gum, teeth_level
from .shade import shaded
from .shading import Shading, detail_in
from .view import ToothView
from .window import layer_of, over

COLLAR_MM = (1.5, 4.0)
"""Around a new tooth, the gum that it needs is drawn fully, and then less and less, over this range."""
SULCUS = np.array([-0.12, -0.36, -0.42], np.float32)
UNDER_LIP = np.array([-0.25, -0.6, -0.9], np.float32)
"""Enamel loses at most this log colour where it goes under the gum, and behind a lip."""
FAINTEST = 0.2
"""The picture's own teeth tell how strong those creases and the seams are, down to this share."""
SHADOW = np.array([0.24, 0.1, 0.05], np.float32)
"""This share of the light is left right behind a tooth, having come through it."""


def drawn(view: ToothView, shading: Shading) -> Array:
    """Return the layer, built from the back: old teeth painted out, the new ones' shadow, their gum, and the teeth."""
    window, new, mm = view.window, view.replacement.new, view.window.px_per_mm
    blur_px, old = softness_px(window), window.shows(new)
    details, sound = detail_in(view, shading.light, blur_px), sound_gum(window, window.mm_from(old) < 0.6)
    nearest = np.array(sorted(new), np.uint8)[
        np.argmin([window.mm_from(view.coming.labels == f) for f in sorted(new)], 0)
    ]
    gum_log = gum_colour(window, sound, teeth_level(window))
    on_teeth, on_gum = _transferred(view, shading, details, nearest, weighted(window.log - gum_log, sound))
    creases, depth = _creases(view, details, nearest, blur_px)
    enamel = _matched(view, shading, _lit(view, shading, blur_px) + on_teeth + creases, nearest)

    tooth_mm, outline = window.mm_from(view.bare), blurred(rounded(view.bare, 0.13 * mm), blur_px)
    lips = blurred(rounded(window.soft(window.labels == COVER), 0.45 * mm), 0.04 * mm + blur_px)
    showing, others = (1 - window.soft(view.nearer_teeth)) * (1 - lips), window.is_tooth & ~old
    gum_log = gum_log + on_gum + gum_finish(window, sound, view.staying)
    gum_log += 0.4 * depth * np.exp(-tooth_mm / 0.15)[..., None] * SULCUS
    needed = np.maximum(1 - blurred(sound, 0.15 * mm), smoothstep(tooth_mm, 1.2, 0.3))
    collar = blurred(rounded(view.gum | (view.bare & (window.mm_from(view.gum) < 0.3)), 0.2 * mm), 0.1 * mm)
    collar *= needed * smoothstep(tooth_mm, *COLLAR_MM[::-1]) * (1 - window.soft(others))

    layer = painted_out(window, new, view.staying, view.gum, gum_log, blur_px)
    emptied = over(layer, window.linear)
    layer = over(layer_of(SHADOW * emptied, _shadow(view, outline, others, emptied, depth) * showing), layer)
    layer = over(layer_of(from_log(gum_log), collar * showing), layer)
    return over(layer_of(from_log(enamel), outline * showing), layer)


def _lit(view: ToothView, shading: Shading, blur_px: float) -> Array:
    """Return the log colour (h, w, 3) that the light gives the new teeth, spread beyond their edges."""
    window, labels = view.window, view.coming.labels * view.bare
    colour = shading.light.on(window, view.coming, view.replacement.albedo, view.visible.edge_mm(window))
    for fdi in (fdi for fdi, source in shading.sources.items() if source != partner(fdi)):
        tint, shine = finish(fdi, view.replacement.mouth.teeth[fdi].vertices, view.coming, labels == fdi, shading.gloss)
        colour[labels == fdi] = to_log(from_log(colour[labels == fdi] + tint) + shine[:, None])
    return blurred(filled(colour, view.bare), blur_px)


def _transferred(
    view: ToothView, shading: Shading, details: ToothDetail, nearest: Array, gum_detail: Array
) -> tuple[Array, Array]:
    """Return the log colour that the source teeth add to the new teeth, and that their gum adds to the new gum."""
    window, (on_teeth, on_gum) = view.window, np.zeros((2, *gum_detail.shape), np.float32)
    for fdi, source in shading.sources.items():
        if source and (own := view.bare & (view.coming.labels == fdi)).sum() > 10:
            box = box_of(own, int(COLLAR_MM[1] * window.px_per_mm))
            pixels = matching_pixels(fdi, source, view.coming, own, window, view.replacement.mouth, view.camera)
            warp, around = warp_of(own[box], pixels), (nearest[box] == fdi)[..., None]
            on_teeth[box] += around * transferred_detail(fdi, source, warp, details)
            on_gum[box] += around * sampled(gum_detail, warp)
    return on_teeth, on_gum


def _creases(view: ToothView, details: ToothDetail, nearest: Array, blur_px: float) -> tuple[Array, float]:
    """Return the log colour that new teeth lose beside gum, lips and teeth, and the depth of this picture's seams."""
    window, lips = view.window, view.window.labels == COVER
    kept = window.shows(view.kept)
    kept_seams = label_edges(window.labels) & (
        window.mm_from(~kept | label_edges(window.is_lower.view(np.uint8))) > 0.3
    )
    kinds = (
        (view.gum, window.labels == GUM, SULCUS, 0.35),
        (lips, lips, UNDER_LIP, 0.6),
        (label_edges(nearest) | view.nearer_teeth, kept_seams, SEAM, 0.12),
    )
    profiles, tints, depth = [], [], 1.0
    for here, there, tint, width_mm in kinds:
        profile, seen = (blurred(np.exp(-window.mm_from(mask) / width_mm), blur_px) for mask in (here, there))
        seen = seen[details.agreed] - seen[details.agreed].mean() if details.agreed.any() else np.zeros(0)
        found = 2 * (seen @ details.residue[details.agreed] + 0.5 * tint) / (seen @ seen + 1)
        depth = float(np.clip(found @ tint / (tint @ tint), FAINTEST, 1))
        hue = np.clip(found - found @ LUMA, -np.abs(tint - tint @ LUMA), np.abs(tint - tint @ LUMA))
        profiles.append(profile)
        tints.append(depth * tint @ LUMA + (hue + depth * (tint - tint @ LUMA)) / 2)
    return cv2.transform(cv2.merge(profiles), np.transpose(tints)), depth


def _matched(view: ToothView, shading: Shading, colour: Array, nearest: Array) -> Array:
    """Bring each tooth to its level, and then to its shade."""
    inner, near = view.visible.edge_mm(view.window) > EDGE_MM, view.window.mm_from(view.bare) < COLLAR_MM[0]
    for fdi, level in shading.levels.items():
        if (own := (view.visible.labels == fdi) & inner).any():
            around = (nearest == fdi) & near
            matched = shading.light.natural(colour[around] + (level - body_of(colour[own])).astype(np.float32))
            colour[around] = shaded(matched, view.replacement.shades.get(fdi, 0))
    return colour


def _shadow(view: ToothView, outline: Array, others: Array, emptied: Array, depth: float) -> Array:
    """Return the new teeth's shadow: narrow on teeth behind them, wide in gaps, and absent on a bright backdrop."""
    window, mm = view.window, view.window.px_per_mm
    dim = smoothstep(to_log(emptied) @ LUMA - teeth_level(window), -0.1, -0.6)
    inside = ~others & ~view.gum & ~window.shows((COVER, GUM)) & ~np.isin(view.staying.labels, view.kept)
    wide = blurred(inside, 0.15 * mm) * smoothstep(blurred(outline, 0.9 * mm), 0.25, 0.7) * dim
    behind = blurred(others | np.isin(view.staying.labels, view.kept), 0.2 * mm)
    return np.maximum(wide, (0.4 + 0.6 * depth) * blurred(outline, 0.3 * mm) * behind)
