"""The composite of one plate: what stays is recoloured in place, and what moves is painted out and carried."""

from dataclasses import replace

import cv2
import numpy as np

from ..detect.matte import COVER, GUM, UNKNOWN
from ..geometry.arrays import Array, smoothstep
from ..model.numbers import ROWS, partner, row_of
from ..render.labels import label_edges
from .carry import Enamel, Teeth, carried, creases, lit
from .change import Change
from .finish import finished
from .images import Box, blurred, box_of, from_log, mixed, spread, weighted
from .layers import Layers, pasted, unchanged
from .optics import grain_of, noise_like, smeared
from .overhang import out_of_the_shade, passable
from .paint import painted_out
from .plate import MARGIN_MM, Plate, within_reach
from .surfaces import GBuffer, crown_of
from .window import among, layer_of, over

AROUND_MM = 5.0
"""This much of the plate around a tooth that changes is worked on."""
STAYED_MM = (0.03, 0.12)
"""Where a tooth has moved less than this, the plate's own pixels stay."""
DARKENED = (0.85, 0.45)
"""A tooth counts as darkened as this share of its light is left."""
CONTACT = np.array([-1.1, -1.5, -1.55], np.float32)
"""What lies right behind a tooth that has passed in front of it loses this log colour."""


def composite(plate: Plate, change: Change) -> Layers:
    """Return the layers that show the change in the plate."""
    if not (change and (box := _reach(plate, change))):
        return unchanged(plate)
    part, fine, coarse = plate.part(box)
    enamel = Enamel(part, change)
    layers = _with_moved(enamel) if change.moved or change.gone or change.shifted_gums else unchanged(part)
    return pasted(_with_recoloured(enamel, layers) if change.recoloured else layers, plate, fine, coarse)


def _reach(plate: Plate, change: Change) -> Box | None:
    """Return the box of the window that holds all that changes and all that it draws on, or None if none of that shows."""
    mm, is_asked = plate.window.px_per_mm, any(change.look.in_front.values())
    opening = plate.parting if is_asked else plate.showing > 0
    wanted = np.zeros(opening.shape, bool)
    wanted[box_of(opening, int((MARGIN_MM if change.in_front else 2) * mm))] = opening.any()
    if change.teeth and GUM not in change.recoloured and {*change.shifted_gums} <= {*map(row_of, change.moved | change.gone)}:
        teeth = {*change.teeth, *map(partner, change.fresh)}
        meshes = [(fdi, each.mouth.teeth[fdi]) for each in (change.before, change.after) for fdi in teeth & each.mouth.teeth.keys()]
        points = np.vstack([plate.to_window(row_of(fdi), crown_of(tooth)[::7]) for fdi, tooth in meshes])
        (left, top), (right, bottom) = np.clip([points.min(axis=0) - AROUND_MM * mm, points.max(axis=0) + AROUND_MM * mm], 0, 1e6).astype(int)
        wanted[:top] = wanted[bottom:] = wanted[:, :left] = wanted[:, right:] = False
    box = box_of(wanted)
    return box if min(wanted[box].shape) >= 2 * mm else None


def _with_moved(enamel: Enamel) -> Layers:
    plate, change = enamel.plate, enamel.change
    window, mm = plate.window, plate.window.px_per_mm
    behind, gbuffer, beyond = _rendered(plate, change)
    teeth = carried(enamel, gbuffer, change.moved)
    disturbed = _disturbed(plate, change, teeth)
    paint = painted_out(enamel, behind, disturbed, teeth.inside_mm > 0)

    passing = among(teeth.labels, change.in_front) * beyond
    showing = np.maximum(plate.showing, passing)
    alpha = _coverage(plate, change, teeth)
    diffuse = teeth.detail + lit(plate, gbuffer)
    if passing.any():
        diffuse = out_of_the_shade(plate, diffuse, (passing > 0.5) & (teeth.inside_mm > 0), among(teeth.labels, change.in_front))
    around = mixed(window.linear, mixed(paint.lips, paint.inside, plate.showing), paint.alpha)
    labels = teeth.labels * (teeth.inside_mm > -1)
    colour = finished(plate, change, gbuffer, labels, diffuse, teeth.gloss, teeth.known, around)
    shown = np.where(teeth.inside_mm > 0, teeth.labels, paint.labels)
    colour *= np.exp(weighted(creases(plate, shown), among(teeth.labels, change.redrawn)))
    colour = mixed(
        colour, blurred(colour, plate.blur_px), blurred(label_edges(teeth.labels), plate.blur_px).clip(0, 0.5) * 2
    )
    if change.look.softness > 1:
        colour = blurred(colour, plate.blur_px * np.sqrt(change.look.softness**2 - 1))

    # At a lip's edge, the share of a pixel that a tooth covers is taken from the inside, and none from the lip.
    bare = plate.showing * (1 - alpha)
    under = mixed(
        paint.lips,
        paint.inside,
        bare / np.maximum(bare + 1 - plate.showing, 1e-4) + (plate.showing >= 1) * (alpha >= 1),
    )
    alpha = alpha * showing
    # Likewise where the drawing fades into the plate, it is the plate that shows through a tooth.
    painted = plate.to_picture(layer_of(under, paint.alpha * (1.0001 - alpha) / (1.0001 - alpha * disturbed)))
    alpha = alpha * disturbed
    shadow = _shadow(plate, change, gbuffer, behind, paint.hole, paint.labels, alpha)
    drawn = plate.to_picture(layer_of(colour, alpha))
    clean = over(painted, plate.linear)
    shown = np.where(alpha > 0.5, teeth.labels, paint.labels)
    layers = Layers(plate, clean, painted[..., 3], drawn, np.exp(plate.to_picture(shadow)), 0 * clean, shown, gbuffer)
    return replace(layers, grain=_grain(layers, change))


def _rendered(plate: Plate, change: Change) -> tuple[GBuffer, GBuffer, Array]:
    """Return the new mouth without the teeth that move and with them, and where a tooth may pass in front of a lip."""
    window, where = plate.window, within_reach(plate.window)
    beyond = np.zeros(where.shape, np.float32)
    for row, is_asked in {(row_of(fdi), fdi in change.look.in_front) for fdi in change.in_front}:
        beyond = np.maximum(beyond, passable(plate, row, is_asked))
    where |= window.mm_from(beyond > 0) < 0.5
    rows = [*plate.rows, *map(row_of, change.in_front)]
    behind, front = (each.render(plate.camera, window, where, rows) for each in (change.behind, change.front))
    if not change.in_front:
        return behind, behind.with_nearer(front), beyond
    passes = among(front.labels, change.in_front) & (front.lower != behind.lower) & (behind.labels > 0)
    pushed = replace(
        behind, distance=np.where(passes, np.maximum(behind.distance, front.distance + 1), behind.distance)
    )
    return behind, pushed.with_nearer(front), beyond


def _disturbed(plate: Plate, change: Change, teeth: Teeth) -> Array:
    """Return from 0 to 1 how far each pixel is to be drawn again. A fang's neck, say, stays as the plate has it."""
    window, was = plate.window, plate.gbuffer
    shift_mm = np.where(teeth.inside_mm > -0.3, teeth.shift_mm, 0)
    shift_mm[window.shows(change.redrawn | change.gone) | among(teeth.labels, change.redrawn)] = 1
    for fdi in change.shifted:
        if (own := was.labels == fdi).any():
            moves = np.linalg.norm(
                change.after.mouth.teeth[fdi].vertices - change.before.mouth.teeth[fdi].vertices, axis=1
            )
            real = window.labels == fdi
            shift_mm[real] = np.maximum(shift_mm[real], spread(was[own].between(moves[:, None])[:, 0], own)[real])
    reach = 2 * int(0.7 * window.px_per_mm + 2 * plate.blur_px) + 1
    grown = cv2.dilate(smoothstep(shift_mm, *STAYED_MM), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (reach, reach)))
    return smoothstep(blurred(grown, 0.2 * window.px_per_mm), 0.02, 0.98)


def _coverage(plate: Plate, change: Change, teeth: Teeth) -> Array:
    """Return the share of each pixel that these teeth cover, as blurred as the plate's own."""
    mm = plate.window.px_per_mm
    sharp = (0.5 + blurred(teeth.inside_mm.clip(-1, 1), 0.08 * mm + 0.4) * mm).clip(0, 1) * teeth.opacity
    lower = teeth.labels > 30
    rows = (
        smeared(sharp * own, plate.motion[row] * plate.shutter * plate.scale)
        for row, own in zip(ROWS, (~lower, lower), strict=True)
    )
    sigma = np.sqrt(max((plate.blur_px * change.look.softness) ** 2 - plate.scale**2 / 12, 0))
    return np.clip(1.004 * blurred(np.minimum(np.add(*rows), 1), sigma) - 0.002, 0, 1)


def _shadow(
    plate: Plate, change: Change, gbuffer: GBuffer, behind: GBuffer, hole: Array, labels: Array, alpha: Array
) -> Array:
    """Return the log colour that the clean plate loses under the new teeth, or gains where old ones shaded it."""
    window, mm = plate.window, plate.window.px_per_mm
    hollows = plate.light.hollows
    before = mixed(hollows(plate.gbuffer, mm), hollows(behind, mm), hole)
    stays = (labels >= UNKNOWN) & ~among(gbuffer.labels, change.moved) & gbuffer.is_tooth
    shadow = blurred(weighted(hollows(gbuffer, mm) - before, stays), 0.15 * mm + plate.blur_px)
    shadow = weighted(np.minimum(shadow, shadow / 2), blurred(labels >= UNKNOWN, plate.blur_px))
    if change.in_front:
        passing = (
            alpha
            * (window.mm_from(among(gbuffer.labels, change.in_front)) < 0.5)
            * (window.mm_from(window.shows(change.in_front)) > 0.3)
        )
        away = -plate.lamp.normal[:2] * 2.5 * mm
        cast = cv2.warpAffine(passing.astype(np.float32), np.c_[np.eye(2), away], alpha.shape[::-1])
        cast = 0.6 * blurred(cast, 0.6 * mm + plate.blur_px) + 0.4 * blurred(passing, 0.2 * mm + plate.blur_px)
        shadow = shadow + CONTACT * (cast * blurred((labels >= COVER), 0.3 * mm))[..., None]
    return shadow * (np.abs(shadow).max(axis=2, keepdims=True) > 0.004)


def _grain(layers: Layers, change: Change) -> Array:
    """Return as much noise as what was drawn lacks of the plate's grain."""
    plate, made, drawn = layers.plate, layers.composite, layers.teeth[..., 3]
    noise = np.zeros_like(made)
    for seed, share in enumerate((drawn, layers.painted * (1 - drawn))):
        if share.any():
            lacking = plate.grain * change.look.grain**2 - grain_of(made, cv2.erode(share, None) > 0.99)
            noise += weighted(noise_like(lacking, share.shape, 2 * plate.number + seed), share)
    return np.maximum(2 * np.sqrt(np.maximum(made, 0)) * noise, -np.maximum(made, 0))


def _with_recoloured(enamel: Enamel, layers: Layers) -> Layers:
    """Return the layers with the teeth and the gum that stay in their place recoloured, at the plate's own pixels."""
    plate, change = enamel.plate, enamel.change
    window, labels = plate.window, layers.labels
    teeth = labels >= UNKNOWN
    if GUM in change.recoloured and (gum := layers.gbuffer.labels == GUM).any():
        old, new = change.materials(GUM, layers.gbuffer.uv[gum], window.px_per_mm / max(plate.blur_px, 1))
        share = window.soft(labels == GUM) * plate.showing
        gain = plate.to_picture(weighted(blurred(spread(new.colour - old.colour, gum), plate.blur_px), share))
        layers = replace(layers, clean=layers.clean * np.exp(gain))
    if not teeth.any():
        return layers
    nearest = spread(labels[teeth], teeth)
    chosen = among(nearest, change.recoloured - {GUM}) | ((nearest == UNKNOWN) & bool(change.steps(UNKNOWN)))
    # What is drawn again has its new colour already, but a part of the same tooth that stayed does not.
    own = np.where(layers.labels != window.labels, teeth, plate.enamel) * np.minimum(2 * plate.showing, 1)
    own *= blurred(chosen, 0.6 * plate.blur_px)
    if not own.any():
        return layers
    nearest = spread(nearest[chosen], chosen) * (window.mm_from(chosen & teeth) < 1)
    colour = finished(plate, change, layers.gbuffer, nearest, enamel.diffuse, enamel.gloss, 1.0, window.linear)
    gain = (colour + 1e-4) / (from_log(enamel.diffuse) + enamel.gloss + 1e-4)
    # A tooth that darkens must take its glow with it, or it would keep a pale rim.
    glow = np.minimum(2.5 * blurred(own, plate.blur_px), 1) * smoothstep(gain[..., 1], *DARKENED)
    alpha = plate.to_picture(np.maximum(own, glow * np.minimum(3 * plate.showing, 1)))
    in_place = layer_of(layers.clean * layers.shadow * plate.to_picture(gain), alpha * (alpha > 0.01))
    return replace(layers, teeth=over(layers.teeth, in_place))
