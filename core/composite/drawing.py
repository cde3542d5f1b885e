"""The layer that puts new teeth into a window."""

import cv2
import numpy as np

from ..detect.matte import COVER, GUM
from ..geometry.arrays import Array, smoothstep
from ..model.numbers import partner
from ..surface.pattern import LUMA
from .donors import Stock, body_of, borrowed, matching_pixels, warp_of
from .finish import finish
from .images import blurred, box_of, filled, from_log, rounded, sampled, to_log, weighted
from .light import EDGE_MM
from .look import Look, stock_in
from .optics import softness_px
from .paint import SEAM, gum_colour, gum_finish, painted_out, sound_gum, teeth_level
from .shade import shaded
from .surfaces import edges_of
from .take import Take
from .window import layer_of, over

COLLAR_MM = (1.5, 4.0)
"""Around a new tooth, the gum that it needs is drawn fully, and then less and less, over this range."""
SULCUS = np.array([-0.12, -0.36, -0.42], np.float32)
UNDER_LIP = np.array([-0.25, -0.6, -0.9], np.float32)
"""The most log colour that enamel loses where it goes under the gum, and behind a lip."""
FAINTEST = 0.2
"""Of those and of a seam, a picture's own teeth say how much there is, down to this share."""
SHADOW = np.array([0.24, 0.1, 0.05], np.float32)
"""The light that is left right behind a tooth, which has come through it."""


def drawn(take: Take, look: Look) -> Array:
    """From the back: the old teeth painted out, the new ones' shadow, the gum that they need, and the teeth."""
    window, new, mm = take.window, take.replacement.new, take.window.px_per_mm
    blur_px, old = softness_px(window), window.shows(new)
    stock, sound = stock_in(take, look.light, blur_px), sound_gum(window, window.mm_from(old) < 0.6)
    nearest = np.array(sorted(new), np.uint8)[
        np.argmin([window.mm_from(take.coming.labels == f) for f in sorted(new)], 0)
    ]
    gum_log = gum_colour(window, sound, teeth_level(window))
    on_teeth, on_gum = _borrowings(take, look, stock, nearest, weighted(window.log - gum_log, sound))
    creases, depth = _creases(take, stock, nearest, blur_px)
    enamel = _matched(take, look, _lit(take, look, blur_px) + on_teeth + creases, nearest)

    tooth_mm, outline = window.mm_from(take.bare), blurred(rounded(take.bare, 0.13 * mm), blur_px)
    lips = blurred(rounded(window.soft(window.labels == COVER), 0.45 * mm), 0.04 * mm + blur_px)
    showing, others = (1 - window.soft(take.nearer_teeth)) * (1 - lips), window.is_tooth & ~old
    gum_log = gum_log + on_gum + gum_finish(window, sound, take.staying)
    gum_log += 0.4 * depth * np.exp(-tooth_mm / 0.15)[..., None] * SULCUS
    needed = np.maximum(1 - blurred(sound, 0.15 * mm), smoothstep(tooth_mm, 1.2, 0.3))
    collar = blurred(rounded(take.gum | (take.bare & (window.mm_from(take.gum) < 0.3)), 0.2 * mm), 0.1 * mm)
    collar *= needed * smoothstep(tooth_mm, *COLLAR_MM[::-1]) * (1 - window.soft(others))

    layer = painted_out(window, new, take.staying, take.gum, gum_log, blur_px)
    emptied = over(layer, window.linear)
    layer = over(layer_of(SHADOW * emptied, _shadow(take, outline, others, emptied, depth) * showing), layer)
    layer = over(layer_of(from_log(gum_log), collar * showing), layer)
    return over(layer_of(from_log(enamel), outline * showing), layer)


def _lit(take: Take, look: Look, blur_px: float) -> Array:
    """(h, w, 3): the log colour that the light gives the new teeth, spread beyond their edges."""
    window, labels = take.window, take.coming.labels * take.bare
    colour = look.light.on(window, take.coming, take.replacement.albedo, take.visible.edge_mm(window))
    for fdi in (fdi for fdi, donor in look.donors.items() if donor != partner(fdi)):
        tint, shine = finish(fdi, take.replacement.mouth.teeth[fdi].vertices, take.coming, labels == fdi, look.gloss)
        colour[labels == fdi] = to_log(from_log(colour[labels == fdi] + tint) + shine[:, None])
    return blurred(filled(colour, take.bare), blur_px)


def _borrowings(take: Take, look: Look, stock: Stock, nearest: Array, gum_detail: Array) -> tuple[Array, Array]:
    """The log colour that the donors add to the new teeth, and that the donors' gum adds to theirs."""
    window, (on_teeth, on_gum) = take.window, np.zeros((2, *gum_detail.shape), np.float32)
    for fdi, donor in look.donors.items():
        if donor and (own := take.bare & (take.coming.labels == fdi)).sum() > 10:
            box = box_of(own, int(COLLAR_MM[1] * window.px_per_mm))
            pixels = matching_pixels(fdi, donor, take.coming, own, window, take.replacement.mouth, take.camera)
            warp, around = warp_of(own[box], pixels), (nearest[box] == fdi)[..., None]
            on_teeth[box] += around * borrowed(fdi, donor, warp, stock)
            on_gum[box] += around * sampled(gum_detail, warp)
    return on_teeth, on_gum


def _creases(take: Take, stock: Stock, nearest: Array, blur_px: float) -> tuple[Array, float]:
    """The log colour that new teeth lose next to gum, lips and other teeth; and how deep this picture's seams are."""
    window, lips = take.window, take.window.labels == COVER
    kept = window.shows(take.kept)
    kept_seams = edges_of(window.labels) & (window.mm_from(~kept | edges_of(window.is_lower.view(np.uint8))) > 0.3)
    kinds = (
        (take.gum, window.labels == GUM, SULCUS, 0.35),
        (lips, lips, UNDER_LIP, 0.6),
        (edges_of(nearest) | take.nearer_teeth, kept_seams, SEAM, 0.12),
    )
    profiles, tints, depth = [], [], 1.0
    for here, there, tint, width_mm in kinds:
        profile, seen = (blurred(np.exp(-window.mm_from(mask) / width_mm), blur_px) for mask in (here, there))
        seen = seen[stock.agreed] - seen[stock.agreed].mean() if stock.agreed.any() else np.zeros(0)
        found = 2 * (seen @ stock.residue[stock.agreed] + 0.5 * tint) / (seen @ seen + 1)
        depth = float(np.clip(found @ tint / (tint @ tint), FAINTEST, 1))
        hue = np.clip(found - found @ LUMA, -np.abs(tint - tint @ LUMA), np.abs(tint - tint @ LUMA))
        profiles.append(profile)
        tints.append(depth * tint @ LUMA + (hue + depth * (tint - tint @ LUMA)) / 2)
    return cv2.transform(cv2.merge(profiles), np.transpose(tints)), depth


def _matched(take: Take, look: Look, colour: Array, nearest: Array) -> Array:
    """Each tooth brought to its level, and then to its shade."""
    inner, near = take.visible.edge_mm(take.window) > EDGE_MM, take.window.mm_from(take.bare) < COLLAR_MM[0]
    for fdi, level in look.levels.items():
        if (own := (take.visible.labels == fdi) & inner).any():
            around = (nearest == fdi) & near
            matched = look.light.natural(colour[around] + (level - body_of(colour[own])).astype(np.float32))
            colour[around] = shaded(matched, take.replacement.shades.get(fdi, 0))
    return colour


def _shadow(take: Take, outline: Array, others: Array, emptied: Array, depth: float) -> Array:
    """Narrow on teeth behind the new ones, and wide in the gaps between. None falls on a bright backdrop."""
    window, mm = take.window, take.window.px_per_mm
    dim = smoothstep(to_log(emptied) @ LUMA - teeth_level(window), -0.1, -0.6)
    inside = ~others & ~take.gum & ~window.shows((COVER, GUM)) & ~np.isin(take.staying.labels, take.kept)
    wide = blurred(inside, 0.15 * mm) * smoothstep(blurred(outline, 0.9 * mm), 0.25, 0.7) * dim
    behind = blurred(others | np.isin(take.staying.labels, take.kept), 0.2 * mm)
    return np.maximum(wide, (0.4 + 0.6 * depth) * blurred(outline, 0.3 * mm) * behind)
