"""The layers of teeth that move, go or are new: the old ones painted out, and the new ones drawn."""

from dataclasses import replace

import cv2
import numpy as np

from ..geometry.arrays import Array, smoothstep
from ..model.numbers import ROWS, Row, row_of
from ..render.labels import label_edges
from .carry import DRAWN_OUT_MM, Enamel, Teeth, carried, creases, lit
from .change import Change
from .finish import finished
from .images import blurred, mixed, spread, weighted
from .layers import Layers
from .optics import grain_of, noise_like, smeared
from .overhang import out_of_the_shade, passable
from .paint import painted_out
from .plate import Plate, within_reach
from .shadow import shadow_of
from .stains import evened, lacking
from .surfaces import GBuffer
from .window import among, layer_of, over

STAYED_MM = (0.03, 0.12)
"""Where a tooth has moved less than this, the plate's own pixels stay."""


def with_moved(enamel: Enamel) -> Layers:
    """Return the layers with every change of shape in them."""
    plate, change = enamel.plate, enamel.change
    behind, gbuffer, beyond = _rendered(plate, change)
    teeth = carried(enamel, gbuffer, change.moved)
    disturbed = _disturbed(plate, change, teeth)
    paint = painted_out(enamel, behind, disturbed, teeth.inside_mm > 0)

    passing = among(teeth.labels, change.in_front) * np.where(teeth.labels > 30, beyond["lower"], beyond["upper"])
    showing = np.maximum(plate.showing, passing)
    alpha = _coverage(plate, change, teeth)
    diffuse = teeth.detail + lit(plate, gbuffer)
    if change.after.restored:
        diffuse = _as_ceramic(enamel, diffuse, teeth.labels, (teeth.inside_mm > 0) & (showing > 0.5))
    if passing.any():
        grown = among(teeth.labels, change.in_front) * smoothstep(teeth.shift_mm, *DRAWN_OUT_MM)
        diffuse = out_of_the_shade(plate, diffuse, (passing > 0.5) & (teeth.inside_mm > 0), grown)
    around = mixed(plate.window.linear, mixed(paint.lips, paint.inside, plate.showing), paint.alpha)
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
    shadow = shadow_of(plate, change, gbuffer, behind, paint, alpha)
    drawn = plate.to_picture(layer_of(colour, alpha))
    clean = over(painted, plate.linear)
    shown = np.where(alpha > 0.5, teeth.labels, paint.labels)
    layers = Layers(plate, clean, painted[..., 3], drawn, np.exp(plate.to_picture(shadow)), 0 * clean, shown, gbuffer)
    return replace(layers, grain=_grain(layers, change))


def _as_ceramic(enamel: Enamel, log: Array, labels: Array, shows: Array) -> Array:
    """Return the log colour of the teeth, with the restored ones alike, and no duller than the old ones were."""
    window, restored = enamel.plate.window, enamel.change.after.restored
    log = evened(log, labels, shows, restored, window.px_per_mm)
    for row in ROWS:
        own = [fdi for fdi in restored if row_of(fdi) == row]
        showed = window.shows(own) & (enamel.inner > 0.5)
        short = lacking(log, shows & showed & among(labels, own), enamel.diffuse, showed, window.px_per_mm)
        log = log + among(labels, own)[..., None] * short
    return log


def _rendered(plate: Plate, change: Change) -> tuple[GBuffer, GBuffer, dict[Row, Array]]:
    """Return the new mouth without the teeth that move and with them, and where each row may pass over a lip."""
    window, where = plate.window, within_reach(plate.window)
    beyond = dict.fromkeys(ROWS, np.zeros(where.shape, np.float32))
    for row, is_asked in {(row_of(fdi), change.look.in_front.get(fdi, False)) for fdi in change.in_front}:
        beyond[row] = np.maximum(beyond[row], passable(plate, row, is_asked))
    where |= window.mm_from(beyond["upper"] + beyond["lower"] > 0) < 0.5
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


def _grain(layers: Layers, change: Change) -> Array:
    """Return as much noise as what was drawn lacks of the plate's grain."""
    plate, made, drawn = layers.plate, layers.composite, layers.teeth[..., 3]
    noise = np.zeros_like(made)
    for seed, share in enumerate((drawn, layers.painted * (1 - drawn))):
        if share.any():
            lacking = plate.grain * change.look.grain**2 - grain_of(made, cv2.erode(share, None) > 0.99)
            noise += weighted(noise_like(lacking, share.shape, 2 * plate.number + seed), share)
    return np.maximum(2 * np.sqrt(np.maximum(made, 0)) * noise, -np.maximum(made, 0))
