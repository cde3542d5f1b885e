"""Textures from photos: the person's own colouring where a photo shows it, and our enamel and gum elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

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
from ..runtime.threads import in_pairs
from .alignment import aligned
from .balance import complexion_of, own_shade, pigment_of
from .canvas import Kin, agreeing, paint
from .choosing import best_views
from .enamel import Enamel, enamel
from .finishing import finished
from .gingiva import gingiva
from .lighting import Layer, lighter_half, lit
from .marks import read_marks
from .metal import metal_crowns, plated, without_metal
from .pattern import LUMA, quantised
from .sampling import Atlas, sample_photo
from .sight import sight_of
from .texels import GRID, enlarged, texels_of
from .textures import Maps, Textures
from .translucency import without_grey_edges

INDIRECT_SHARE = 0.02
"""In the teeth's shade, a view inside the mouth has this share of a frontal one's weight. Its light is reddened."""
CLEAR_GUM_MM2 = 40.0
"""Less gum than this is mostly papillae in the shadow of a lip, whose darkness is not their own."""
GREYEST_GUM = -0.62
"""With less red over green than this, a supposed gum is a glove, or in light too poor to show colour."""


@dataclass(frozen=True, eq=False)
class Exposure:
    """What one photo gives: layers for the two atlases, the teeth's own `shade`, and the `weight` of that.

    `gum_weight` runs from 0 to 1 as the gums are better seen. `pigment` is what its face suggests, if it has one.
    """

    teeth: Layer
    gums: Layer | None
    is_grey: bool
    shade: Array
    weight: float
    gum_weight: float
    pigment: float | None


def bake(
    mouth: Mouth,
    views: Sequence[View],
    photos: Sequence[Photo],
    mattes: Sequence[Matte | None],
    size: int = 2048,
    progress: Progress = silent,
    deep: bool = False,
) -> Textures:
    """Return maps of `size` texels a side, for the meshes' own positions and UVs. `deep` ones have 16 bits.

    Views without a camera or a matte are passed over. With none left, the maps are our own enamel and gum.
    """
    if not (mouth.teeth and mouth.gums):
        raise InputError("there is nothing to bake onto", "keep at least one tooth and one gum")
    check_topology(mouth)
    progress(0, "Laying out textures")
    on_teeth, on_gums = in_pairs(texels_of, (list(mouth.teeth.values()), list(mouth.gums.values())))
    own_enamel, (own_gum, melanin) = enamel(mouth.teeth, on_teeth, size), gingiva(mouth, on_gums, size)
    teeth = Atlas(on_teeth, own_enamel.pattern, list(mouth.teeth), list(map(row_of, mouth.teeth)), size)
    gums = Atlas(on_gums, own_gum, [GUM] * len(mouth.gums), list(mouth.gums), size)

    given = zip(views, photos, mattes, strict=True)
    usable = [(view.camera, photo, matte) for view, photo, matte in given if view.camera and matte]
    chosen = [usable[i] for i in best_views(mouth, [(camera, matte) for camera, _, matte in usable])]
    caster, exposures = MouthCaster(mouth), []
    for done, exposure in enumerate(in_pairs(lambda each: _exposure(teeth, gums, mouth, caster, *each), chosen)):
        progress(0.2 + 0.5 * done / len(chosen), f"Painting from {chosen[done][1].name}")
        exposures += [exposure] if exposure else []
    exposures = [each for each in exposures if not each.is_grey] or exposures

    progress(0.7, "Filling in what no photo shows")
    weights = np.array([each.weight for each in exposures])
    shades = np.reshape([each.shade for each in exposures], (-1, 3))
    shade = (weights @ shades / (weights.sum() + 1e-9)).astype(np.float32)
    jobs = (
        lambda: _teeth_maps(mouth, teeth, own_enamel, exposures, shade, deep),
        lambda: _gum_maps(mouth, gums, melanin, exposures, shade, deep),
    )
    return Textures(*in_pairs(lambda job: job(), jobs))


def _exposure(
    teeth: Atlas, gums: Atlas, mouth: Mouth, caster: MouthCaster, camera: Camera, photo: Photo, matte: Matte
) -> Exposure | None:
    pixels = photo.pixels()
    sight = sight_of(mouth, caster, camera, pixels, matte)
    of_teeth = sight and sample_photo(teeth, camera, pixels, sight)
    if not (sight and of_teeth):
        return None
    grey = is_grey(pixels)
    of_gums = None if grey else sample_photo(gums, camera, pixels, sight)
    (on_teeth, *others), level = lit([of_teeth, of_gums] if of_gums else [of_teeth])
    on_gums = next((each for each in others if each.level[0] - each.level[1] > GREYEST_GUM), None)
    gum_level, gum_weight = np.zeros(3), 0.0
    if on_gums:
        clear = on_gums.trust * (1 - np.exp(-on_gums.samples.lip_mm / 2))
        area_mm2 = float(clear @ on_gums.samples.of(gums.texels.pitch_mm).prod(axis=1))
        gum_level, gum_weight = on_gums.level, area_mm2 / (area_mm2 + CLEAR_GUM_MM2)
    face = complexion_of(camera, pixels, sight, level)
    shade = np.zeros(3) if grey else own_shade(level, gum_level, gum_weight, face)
    frontal = max(sight.heading[1], 0) ** 4
    weight = float(on_teeth.trust.sum() * (frontal + INDIRECT_SHARE))
    return Exposure(on_teeth, on_gums, grey, shade, weight, gum_weight, pigment_of(face, level) if face else None)


def _teeth_maps(mouth: Mouth, atlas: Atlas, own: Enamel, exposures: list[Exposure], shade: Array, deep: bool) -> Maps:
    crowns = metal_crowns([each.teeth for each in exposures], shade)
    layers = aligned([without_metal(each.teeth, crowns) for each in exposures])
    readings = read_marks(agreeing(layers), atlas.pattern.limits)
    painting = paint(atlas, readings, _tooth_kin(mouth), np.zeros((GRID, GRID, 3), np.float32))
    if any(each.is_grey for each in exposures):  # Then all are, and they tell only light from dark.
        to_grey = np.outer(LUMA, np.ones(3, np.float32))
        painting = replace(painting, broad=painting.broad @ to_grey, detail=painting.detail @ to_grey)
    painting, translucency = without_grey_edges(own, atlas.texels, painting)
    atlas, painting, metal = plated(atlas, replace(painting, broad=painting.broad + shade), crowns)
    metallic, clear = (quantised(enlarged(each, atlas.size), deep) for each in (metal, translucency * (1 - metal)))
    return replace(finished(atlas, painting, deep), metallic=metallic, translucency=clear)


def _gum_maps(mouth: Mouth, atlas: Atlas, melanin: Array, exposures: list[Exposure], shade: Array, deep: bool) -> Maps:
    """Gums are measured against the teeth. Unless a photo shows them well, the face suggests their level."""
    expected = melanin * np.float32(_pigment(melanin, exposures, shade))
    layers = []
    for each in exposures:
        if layer := each.gums:
            level = layer.level - np.average(layer.samples.of(expected), axis=0, weights=layer.trust + 1e-6)
            layers.append(replace(layer, light=layer.light + level - each.gum_weight * (level + shade)))
    readings = read_marks(agreeing(aligned(layers)), atlas.pattern.limits)
    return finished(atlas, paint(atlas, readings, _gum_kin(mouth), expected), deep)


def _pigment(melanin: Array, exposures: list[Exposure], shade: Array) -> float:
    """Return the pigment that the faces suggest. Shadows only darken, so gum that shows lighter than that has less."""
    by_face = [each.pigment for each in exposures if each.pigment is not None]
    at_most = [
        (lighter_half(gums.colour, gums.trust) + shade) @ LUMA / np.median(gums.samples.of(melanin) @ LUMA)
        for each in exposures
        if (gums := each.gums)
    ]
    return float(max(min(np.median(by_face or [0]), np.median(at_most or [1])), 0))


def _tooth_kin(mouth: Mouth) -> Kin:
    """Each tooth is a region, and a vertex's partner is on the tooth across the midline."""
    order = {fdi: i for i, fdi in enumerate(mouth.teeth)}
    others = np.array([order.get(partner(fdi), i) for fdi, i in order.items()])
    mirrored = others[:, None] * template.VERTEX_COUNT + template.MIRRORED
    return Kin(mirrored.ravel(), np.arange(len(others)).repeat(template.VERTEX_COUNT))


def _gum_kin(mouth: Mouth) -> Kin:
    """Each band of the wall is a region, in both rows together."""
    partners, bands, start = [], [], 0
    for mesh in mouth.gums.values():
        count = len(mesh.vertices)
        partners.append(start + np.r_[gum.MIRRORED, len(gum.MIRRORED) : count])
        across = np.pad(gum.LAYOUT[:, 1], (0, count - len(gum.LAYOUT)), constant_values=gum.LAYOUT[:, 1].max())
        bands.append(np.digitize(across, [-7, -5, -3, -1, gum.ACROSS + 4]))
        start += count
    return Kin(np.concatenate(partners), np.concatenate(bands))
