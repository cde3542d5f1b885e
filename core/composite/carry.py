"""Carrying a tooth's own pixels and outline from where it was in the plate to where it now is."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..detect.matte import COVER, GUM, OPEN, UNKNOWN
from ..geometry.arrays import Array, smoothstep
from ..geometry.cameras import pixel_grid
from ..model import template
from ..model.numbers import WHOLE_ARCH, partner, place_of, row_of
from ..render.labels import label_edges
from ..surface.pattern import LUMA
from .change import Change
from .gloss import highlights
from .images import (
    Box,
    blurred,
    box_of,
    distance_px,
    filled,
    local_mean,
    mixed,
    sampled,
    signed_px,
    spread,
    to_log,
    weighted,
)
from .plate import MISFIT_MM, Plate
from .stains import discolouring, without_stains
from .surfaces import GBuffer, is_template, template_vertices
from .window import among

SHOWN_MM2 = (0.3, 2.0)
"""A tooth counts as shown as the plate has this much of it."""
MISSED_MM2 = (1.0, 4.0)
"""It counts as hidden by something unknown as this much of it should show, and none does."""
NECK = (0.45, 0.15)
"""Over these heights a fresh tooth takes on the outline of the old one, so that the gum's margin is the real one."""
NECK_MISFIT_MM = 0.5
SCALLOP, SCALLOP_MM = (0.55, 0.3), 0.9
"""Over these heights, its outline is rounded over this distance."""
BROUGHT_MM, TOUCH_MM = (0.1, 0.3), (1.0, 2.0)
"""As a tooth moves this far, it fills out to its mesh where that is this near to a neighbour."""
SEAM = np.array([-0.2, -0.3, -0.4], np.float32)
SULCUS = np.array([-0.08, -0.22, -0.28], np.float32)
"""Enamel loses this log colour where it meets another, and where it goes under the gum."""
BURNT, BURNT_GAIN = (0.85, 1.0), 1.5
"""As its blue light comes to the top of an 8-bit picture's range, a highlight is taken to be this share brighter."""
DRAWN_OUT_MM = (0.5, 4.0)
"""As a fang's points move this far, they lose the old edge's colour and gloss, which would become streaks."""


@dataclass(frozen=True, eq=False)
class Sprite:
    """One tooth in a `box` of the window. It covers the pixels that are `inside_mm` its outline, with an `opacity`.

    `detail` is the log colour that the light does not explain, and `gloss` its highlights' linear light. From 0 to 1,
    `known` is how far those are from the plate. Each pixel has come `shift_mm`.
    """

    box: Box
    inside_mm: Array
    opacity: float
    detail: Array
    gloss: Array
    known: Array
    shift_mm: Array


def lit(plate: Plate, gbuffer: GBuffer) -> Array:
    """Return the log colour (h, w, 3) that the plate's light gives these teeth, spread beyond their edges."""
    window, teeth = plate.window, gbuffer.is_tooth
    if not teeth.any():
        return np.zeros_like(window.linear) + plate.light.level
    light = plate.light.on(gbuffer[teeth], window.mm_from(label_edges(gbuffer.labels))[teeth], window.lip_mm[teeth])
    light += plate.light.hollows(gbuffer, window.px_per_mm)[teeth]
    return blurred(spread(light, teeth), max(plate.blur_px, 0.12 * window.px_per_mm))


def creases(plate: Plate, labels: Array) -> Array:
    """Return the log colour (h, w, 3) that teeth which are made up lose beside their neighbours and the gum."""
    window = plate.window
    others = (labels < UNKNOWN) | label_edges((labels > 30).view(np.uint8))
    seams = label_edges(labels) & (window.mm_from(others) > 0.15)
    near = [
        blurred(np.exp(-window.mm_from(mask) / mm), plate.blur_px) for mask, mm in ((seams, 0.12), (labels == GUM, 0.3))
    ]
    return cv2.transform(cv2.merge(near), np.c_[SEAM, SULCUS] * plate.light.contrast**2)


class Enamel:
    """The teeth that a plate shows, split into their light, their gloss, and the detail that is their own."""

    def __init__(self, plate: Plate, change: Change) -> None:
        self.plate, self.change, window = plate, change, plate.window
        self.areas_mm2 = np.bincount(window.labels.ravel(), minlength=256) / window.px_per_mm**2
        # Nearer to an edge than this, a pixel holds some of what lies beyond it.
        rim_mm = (0.8 * plate.blur_px + 0.5) / window.px_per_mm
        self.inner = smoothstep(window.mm_from(~window.is_tooth), rim_mm, 2 * rim_mm) * window.is_tooth
        self.gloss = highlights(window, self.inner)
        self.diffuse = to_log(window.linear - self.gloss)
        if plate.clips:
            self.gloss += BURNT_GAIN * self.gloss[..., 2:] * smoothstep(window.linear[..., 2:], *BURNT)

    @cached_property
    def detail(self) -> Array:
        return self.diffuse - lit(self.plate, self.plate.gbuffer)

    @cached_property
    def usual(self) -> Array:
        """The detail that the teeth around each pixel share, such as a flash or a shadow."""
        window = self.plate.window
        sound = self.inner * smoothstep(self.detail @ LUMA, -1.0, -0.4)
        return local_mean(self.detail + self._lacks[window.labels], sound, 3 * window.px_per_mm)

    def sprite(self, fdi: int, gbuffer: GBuffer, spoilt: Array | None = None) -> Sprite:
        """Return a tooth as this G-buffer has it. The plate's pixels of it that are `spoilt` are passed over."""
        window, change = self.plate.window, self.change
        box = box_of(gbuffer.labels == fdi, int((MISFIT_MM + 1) * window.px_per_mm))
        own = gbuffer.labels[box] == fdi
        points, is_fresh = gbuffer[box][own], fdi in change.fresh
        inside_mm = signed_px(own) / np.float32(window.px_per_mm)
        detail, gloss = self.usual[box], np.zeros_like(self.gloss[box])
        known, shift_mm = np.zeros(own.shape, np.float32), np.full(own.shape, float(is_fresh), np.float32)
        misfit_mm = np.zeros_like(inside_mm)
        pixels = (pixel_grid(*own.shape[::-1]) + [box[1].start, box[0].start]).astype(np.float32)

        for source in self._sources(fdi):
            places = points.between(self._source_vertices(fdi, source))
            flow = spread(self.plate.to_window(row_of(fdi), places) - pixels[own], own)
            at = pixels + blurred(flow, 0.15 * window.px_per_mm)
            if self.areas_mm2[source] > SHOWN_MM2[0]:
                its_detail, its_gloss, seen, worth = self._fetched(source, at, is_fresh, spoilt)
                detail, gloss = detail + worth * (its_detail - detail), mixed(gloss, its_gloss, worth * seen)
                known = np.maximum(known, worth * seen)
            if source == fdi:
                misfit_mm = self._misfit_mm(fdi, at)
                if is_fresh:
                    neck = spread(smoothstep(points.height, *NECK), own)
                    misfit_mm = blurred(neck * misfit_mm.clip(0, NECK_MISFIT_MM), 0.4 * window.px_per_mm)
                shift_mm += np.linalg.norm(flow, axis=2) / window.px_per_mm
        if is_fresh:
            rounder_mm = blurred(inside_mm + misfit_mm, SCALLOP_MM * window.px_per_mm) + 0.15 - inside_mm - misfit_mm
            misfit_mm += np.minimum(rounder_mm, 0.15) * spread(smoothstep(points.height, *SCALLOP), own)
        elif (beside := among(gbuffer.labels[box], _neighbours_of(fdi))).any():
            # A tooth that has been brought up to its neighbour touches it, though its mesh was too wide.
            touches = smoothstep(distance_px(beside) / window.px_per_mm, *TOUCH_MM[::-1])
            misfit_mm -= np.minimum(misfit_mm, 0) * touches * smoothstep(shift_mm, *BROUGHT_MM)
        if fdi in change.in_front:
            grown = smoothstep(shift_mm, *DRAWN_OUT_MM)
            detail = mixed(detail, np.quantile(detail[own], 0.6, axis=0).astype(np.float32), 0.7 * grown)
            gloss, known = weighted(gloss, 1 - 0.7 * grown), known * (1 - 0.7 * grown)
            misfit_mm = misfit_mm.clip(-NECK_MISFIT_MM) * (1 - grown)
        return Sprite(box, inside_mm + misfit_mm, self._presence(fdi), detail, gloss, known, shift_mm)

    def _sources(self, fdi: int) -> list[int]:
        """Return the old teeth that lend to a new one, with the best last."""
        old = self.change.before.mouth.teeth
        if not is_template(self.change.after.mouth.teeth[fdi]):
            return [fdi] if fdi in old else []
        wanted = [partner(fdi), fdi] if fdi in self.change.fresh else [fdi]
        return [source for source in wanted if source in old and is_template(old[source])]

    def _source_vertices(self, fdi: int, source: int) -> Array:
        """Return where each vertex of a new tooth is on an old one."""
        new, old = self.change.after.mouth.teeth[fdi], self.change.before.mouth.teeth[source]
        return old.vertices[template_vertices(new, old) if source == fdi else template.MIRRORED]

    def _fetched(self, fdi: int, at: Array, is_fresh: bool, spoilt: Array | None) -> tuple[Array, Array, Array, float]:
        """Return a tooth's detail and gloss at these pixels, where it shows there, and how good a source it is."""
        window = self.plate.window
        box = box_of(window.labels == fdi, int(window.px_per_mm))
        own = window.labels[box] == fdi
        usable = own * (1 if spoilt is None else np.maximum(1 - spoilt[box], 1e-3))
        weights = usable * np.maximum(self.inner[box], 1e-3)
        worth = float(smoothstep(weights.sum() / window.px_per_mm**2, 0, SHOWN_MM2[1]))
        if is_fresh:
            detail, soundness = without_stains(self.detail[box] - self.usual[box], weights, window.px_per_mm)
            detail, worth = detail + self.usual[box] + self._lacks[fdi], worth * soundness
        else:
            detail = filled(self.detail[box], weights)
        at = at - np.array([box[1].start, box[0].start], np.float32)
        gloss = sampled(weighted(self.gloss[box], usable), at, cv2.INTER_CUBIC).clip(0)
        return sampled(detail, at, cv2.INTER_CUBIC), gloss, sampled(blurred(own, 0.2 * window.px_per_mm), at), worth

    def _misfit_mm(self, fdi: int, at: Array) -> Array:
        """Return how far the plate's outline of a tooth lies outside its mesh's, near these pixels."""
        window, mesh = self.plate.window, self.plate.gbuffer.labels == fdi
        if not mesh.any():
            return np.zeros(at.shape[:2], np.float32)
        box = box_of(mesh, int(2 * MISFIT_MM * window.px_per_mm))
        real = ((window.labels[box] == fdi) & ~self._halo[box]) | (mesh[box] & (window.labels[box] == COVER))
        misfit = (signed_px(real) - signed_px(mesh[box])) / np.float32(window.px_per_mm)
        misfit = blurred(misfit.clip(-2 * MISFIT_MM, MISFIT_MM), 0.12 * window.px_per_mm)
        return sampled(misfit, at - np.array([box[1].start, box[0].start], np.float32))

    def _presence(self, fdi: int) -> float:
        """Return how surely a tooth is in view. One that should show and does not is hidden, or wrongly placed."""
        if fdi in self.change.in_front:
            return float(self.change.look.in_front.get(fdi) or self.plate.shown[row_of(fdi)] > 0)
        near = [fdi]
        if fdi in self.change.fresh:
            near = [f for f in self.change.before.mouth.teeth if row_of(f) == row_of(fdi) and _apart(f, fdi) <= 1]
        shown = smoothstep(self.areas_mm2[near].sum(), *SHOWN_MM2)
        unmissed = smoothstep(self._expected_mm2[near].sum(), *MISSED_MM2[::-1])
        return float(max(shown, unmissed * self.plate.shown[row_of(fdi)]))

    @cached_property
    def _halo(self) -> Array:
        """The pixels that pass for enamel beside the dark, but hold less than half of its light."""
        window = self.plate.window
        light = window.linear[..., 1:2]
        is_near = window.mm_from(window.labels == OPEN) * window.px_per_mm < 2 * self.plate.blur_px + 1.5
        return is_near & (light < filled(light, self.inner) / 2)[..., 0]

    @cached_property
    def _lacks(self) -> Array:
        window = self.plate.window
        return discolouring(self.detail, window.labels * (self.inner > 0.5), window.px_per_mm)

    @cached_property
    def _expected_mm2(self) -> Array:
        window = self.plate.window
        return np.bincount(self.plate.gbuffer.labels[window.labels != COVER], minlength=256) / window.px_per_mm**2


@dataclass(frozen=True, eq=False)
class Teeth:
    """Sprites together in the whole window. Each pixel near any has the values of the one that it is most inside."""

    labels: Array
    inside_mm: Array
    opacity: Array
    detail: Array
    gloss: Array
    known: Array
    shift_mm: Array


def carried(enamel: Enamel, gbuffer: GBuffer, teeth: Collection[int], spoilt: Array | None = None) -> Teeth:
    """Return those of these teeth that the G-buffer shows."""
    shape = gbuffer.labels.shape
    opacity, known, shift_mm = np.zeros((3, *shape), np.float32)
    detail, gloss = np.zeros((2, *shape, 3), np.float32)
    all_of = Teeth(np.zeros(shape, np.uint8), np.full(shape, -99, np.float32), opacity, detail, gloss, known, shift_mm)
    for fdi in sorted(set(np.flatnonzero(np.bincount(gbuffer.labels.ravel())).tolist()) & set(teeth)):
        sprite = enamel.sprite(fdi, gbuffer, spoilt)
        wins = (sprite.inside_mm > all_of.inside_mm[sprite.box]) & (sprite.opacity > 0)
        for name, picture in vars(all_of).items():
            values = np.uint8(fdi) if name == "labels" else getattr(sprite, name)
            np.copyto(picture[sprite.box], values, where=wins if picture.ndim == 2 else wins[..., None])
    return all_of


def _neighbours_of(fdi: int) -> list[int]:
    return [other for other in WHOLE_ARCH[row_of(fdi)] if _apart(fdi, other) == 1]


def _apart(one: int, other: int) -> int:
    """Return how many places lie between two teeth of a row. A further mesh is beside them all."""
    if 9 in (place_of(one), place_of(other)):
        return 0
    return abs(place_of(one) - place_of(other)) if one // 10 == other // 10 else place_of(one) + place_of(other) - 1
