"""Textures from photos: our own enamel and gum, tinted by every view and given the detail that the views resolve."""

from collections.abc import Sequence

import numpy as np

from ..detect.matte import GUM, Matte
from ..errors import InputError
from ..geometry.arrays import Array
from ..geometry.cameras import Camera
from ..media.colour import is_grey
from ..media.photo import Photo
from ..model import gum_template as gum
from ..model import template
from ..model.mouth import Mouth, View, check_topology
from ..model.numbers import partner, row_of
from ..render.visibility import MouthCaster
from ..runtime.progress import Progress, silent
from ..runtime.threads import ahead, in_pairs
from .canvas import Canvas
from .enamel import enamel
from .gingiva import gingiva
from .lighting import natural_gum, natural_shade
from .pattern import finished
from .sampling import sample_photo, visibility_of
from .texels import texels_of
from .textures import Textures

INDIRECT_SHARE = 0.02
"""In the teeth's shade, a view inside the mouth has this share of a frontal one's weight. Its light is reddened."""
GREY_SHARE = 1e-4
"""A black-and-white photo has this weight, so it matters only if there is no other."""
CLEAR_GUM_MM2 = 12.0
"""Less gum than this is only papillae in the shadow of a lip, whose darkness is not their own."""


def bake(
    mouth: Mouth,
    views: Sequence[View],
    photos: Sequence[Photo],
    mattes: Sequence[Matte | None],
    size: int = 2048,
    progress: Progress = silent,
) -> Textures:
    """Return maps of `size` texels a side, for the meshes' own positions and UVs.

    Views without a camera or a matte are passed over. With none left, the maps are our own enamel and gum.
    """
    if not (mouth.teeth and mouth.gums):
        raise InputError("there is nothing to bake onto", "keep at least one tooth and one gum")
    check_topology(mouth)
    progress(0, "Laying out textures")
    teeth, gums = in_pairs(lambda lay_out: lay_out(mouth, size), (_teeth_canvas, _gum_canvas))
    caster, levels = MouthCaster(mouth), np.zeros(4)
    given = zip(views, photos, mattes, strict=True)
    decoded = ((view, view.camera, photo.pixels(), matte) for view, photo, matte in given if view.camera and matte)
    for done, (view, camera, pixels, matte) in enumerate(ahead(decoded)):
        progress(0.2 + 0.6 * done / len(views), f"Painting from {view.name}")
        levels += _paint(teeth, gums, mouth, caster, camera, pixels, matte)
    progress(0.8, "Filling in what no photo shows")
    shade = natural_shade(levels[:3] / max(levels[3], 1e-9)).astype(np.float32)
    return Textures(
        finished(teeth.pattern, teeth.tint(*_tooth_partners(mouth)) + shade),
        finished(gums.pattern, gums.tint(*_gum_partners(mouth))),
    )


def _teeth_canvas(mouth: Mouth, size: int) -> Canvas:
    texels = texels_of(list(mouth.teeth.values()))
    return Canvas(texels, enamel(mouth.teeth, texels, size), list(mouth.teeth), list(map(row_of, mouth.teeth)))


def _gum_canvas(mouth: Mouth, size: int) -> Canvas:
    texels = texels_of(list(mouth.gums.values()))
    return Canvas(texels, gingiva(mouth, texels, size), [GUM] * len(mouth.gums), list(mouth.gums))


def _paint(
    teeth: Canvas, gums: Canvas, mouth: Mouth, caster: MouthCaster, camera: Camera, pixels: Array, matte: Matte
) -> Array:
    """Paint one photo onto both atlases. Return its teeth's weighted log colour, followed by the weight.

    The teeth are each photo's grey card: measuring everything against them cancels its exposure and white balance.
    """
    seen = visibility_of(mouth, caster, camera, pixels, matte)
    if seen is None:
        return np.zeros(4)
    of_teeth = sample_photo(teeth.target, camera, pixels, seen)
    if of_teeth is None:
        return np.zeros(4)
    if grey := is_grey(pixels):
        of_teeth = teeth.coloured(of_teeth)
    on_teeth = teeth.light(of_teeth)
    teeth.paint(of_teeth, on_teeth, np.zeros(3), seen.px_per_mm)

    of_gums = None if grey else sample_photo(gums.target, camera, pixels, seen)
    if of_gums is not None:
        on_gums = gums.light(of_gums)
        area_mm2 = on_gums.trust @ gums.texels.pitch_mm.reshape(-1, 2)[of_gums.seen].prod(axis=1)
        tint = natural_gum(on_gums.level, on_teeth.level)
        if tint is not None:
            gums.paint(of_gums, on_gums, tint * area_mm2 / (area_mm2 + CLEAR_GUM_MM2), seen.px_per_mm)
    frontal = max(camera.camera_from_row["upper"][2, 1], 0) ** 4
    return np.r_[on_teeth.level, 1] * on_teeth.trust.sum() * (frontal + INDIRECT_SHARE) * (GREY_SHARE if grey else 1)


def _tooth_partners(mouth: Mouth) -> tuple[Array, Array]:
    """Return each vertex's mirror image on the partner tooth, and a number that the two teeth share."""
    order = {fdi: i for i, fdi in enumerate(mouth.teeth)}
    others = np.array([order.get(partner(fdi), i) for fdi, i in order.items()])
    pairs = np.minimum(others, np.arange(len(others)))
    return (others[:, None] * template.VERTEX_COUNT + template.MIRRORED).ravel(), pairs.repeat(template.VERTEX_COUNT)


def _gum_partners(mouth: Mouth) -> tuple[Array, Array]:
    """Return each vertex's mirror image across the midline, and a number for its band of the gum's wall."""
    partners, bands, start = [], [], 0
    for mesh in mouth.gums.values():
        count = len(mesh.vertices)
        partners.append(start + np.r_[gum.MIRRORED, len(gum.MIRRORED) : count])
        across = np.pad(gum.LAYOUT[:, 1], (0, count - len(gum.LAYOUT)), constant_values=gum.LAYOUT[:, 1].max())
        bands.append(np.digitize(across, [-8, -4, gum.ACROSS + 4]))
        start += count
    return np.concatenate(partners), np.concatenate(bands)
