"""Seven edits of a result, as an effects artist would script them."""

from collections.abc import Callable, Collection
from dataclasses import replace

import cv2
import numpy as np

from cuspid import api
from cuspid.design.tissue import with_teeth
from cuspid.geometry.arrays import Array, smoothstep, unit
from cuspid.media.colour import to_linear, to_srgb
from cuspid.model import template
from cuspid.model.mouth import Mouth
from cuspid.model.numbers import ARCH
from cuspid.surface.metal import GOLD, POLISH
from cuspid.surface.pattern import solid_noise
from cuspid.surface.texels import enlarged, texels_of

FANG_MM = 5.0
FRONT = (13, 12, 11, 21, 22, 23)


def fangs(result: api.Reconstruction) -> api.Reconstruction:
    """Draw the upper canines out to points."""
    teeth = dict(result.mouth.teeth)
    for fdi in teeth.keys() & {13, 23}:
        vertices = teeth[fdi].vertices
        neck, tip = vertices[template.GUM_LINE].mean(axis=0), vertices[vertices[:, 2].argmin()]
        axis = unit(unit(tip - neck) + [0, -0.1, -1])
        along = (vertices - tip) @ axis
        share = smoothstep(along, -6.5, 1.5)[:, None]
        across = vertices - tip - np.outer(along, axis)
        teeth[fdi] = replace(teeth[fdi], vertices=vertices + share * (FANG_MM / 0.91 * axis - 0.75 * across))
    return replace(result, mouth=Mouth(teeth, result.mouth.gums))


def gold(result: api.Reconstruction) -> api.Reconstruction:
    """Crown 21 in gold."""
    assert result.textures
    maps, own = result.textures.teeth, _texels(result, [21])[0]
    metallic = np.zeros_like(maps.roughness) if maps.metallic is None else maps.metallic

    def painted(picture: Array, value: Array | float) -> Array:
        mask = enlarged(own.view(np.uint8), len(picture), cv2.INTER_NEAREST_EXACT) > 0
        return np.where(mask if picture.ndim == 2 else mask[..., None], value, picture).astype(np.uint8)

    maps = replace(maps, colour=painted(maps.colour, to_srgb(np.exp(GOLD))), metallic=painted(metallic, 255))
    maps = replace(maps, roughness=painted(maps.roughness, 255 * POLISH))
    if maps.translucency is not None:
        maps = replace(maps, translucency=painted(maps.translucency, 0))
    return replace(result, textures=replace(result.textures, teeth=maps))


def knocked_out(result: api.Reconstruction) -> api.Reconstruction:
    """Take 11 out of its socket."""
    teeth = {fdi: tooth for fdi, tooth in result.mouth.teeth.items() if fdi != 11}
    return replace(result, mouth=Mouth(teeth, result.mouth.gums))


def rot(result: api.Reconstruction) -> api.Reconstruction:
    """Stain the front teeth of both rows, with decay at their necks and sides."""
    own, position, rim = _texels(result, [*FRONT, 43, 42, 41, 31, 32, 33])
    noise = sum(
        share * solid_noise(position, mm, seed) for seed, (mm, share) in enumerate([(6, 1), (2, 0.5), (0.7, 0.3)])
    )
    decay = smoothstep(0.22 * noise + rim, 0.45, 1.3)[..., None]
    return _tinted(result, own[..., None] * (np.array([-0.2, -0.33, -0.7]) + decay * [-1.6, -2.1, -2.3]))


def yellowing(result: api.Reconstruction) -> api.Reconstruction:
    return _tinted(result, _texels(result, result.mouth.teeth)[0][..., None] * np.array([-0.06, -0.16, -0.6]))


def whitening(result: api.Reconstruction) -> api.Reconstruction:
    return api.restore(result, shade=6)


def straightening(result: api.Reconstruction) -> api.Reconstruction:
    """Move each upper front tooth, unchanged in shape, to its place in the mean arch of this one's size."""
    prior, teeth = result.statistics, result.mouth.tooth_vertices
    own = [fdi for fdi in ARCH["upper"][2:-2] if fdi in teeth]
    mean, crown = prior.instance(prior.mean(), own), template.IS_CROWN
    source, target = (np.vstack([each[fdi][crown] for fdi in own]) for each in (mean, teeth))
    to_own = cv2.estimateAffine3D(source, target, force_rotation=True)
    moved = {}
    for fdi in set(own) & set(FRONT):
        wanted = to_own[1] * mean[fdi][crown] @ to_own[0][:, :3].T + to_own[0][:, 3]
        turn = cv2.estimateAffine3D(teeth[fdi][crown], wanted, force_rotation=True)[0][:, :3]
        moved[fdi] = (teeth[fdi] - teeth[fdi][crown].mean(axis=0)) @ turn.T + wanted.mean(axis=0)
    return replace(result, mouth=with_teeth(result.mouth, moved))


def _texels(result: api.Reconstruction, teeth: Collection[int]) -> tuple[Array, Array, Array]:
    """Return the grid of texels: which are on these teeth, their places, and their nearness to the neck or a side."""
    texels = texels_of(list(result.mouth.teeth.values()))
    rim = np.zeros(template.VERTEX_COUNT)
    sides = np.sin(np.arange(template.COLUMNS) * 2 * np.pi / template.COLUMNS) ** 2
    rim[template.RINGS] = np.maximum(
        smoothstep(np.arange(template.RING_COUNT), 9, template.GUM_RING)[:, None], 0.9 * sides
    )
    own = np.isin(list(result.mouth.teeth), list(teeth))[texels.mesh]
    return own, texels.position, texels.map(np.tile(rim, len(result.mouth.teeth))[:, None])[..., 0]


def _tinted(result: api.Reconstruction, log: Array) -> api.Reconstruction:
    assert result.textures
    maps = result.textures.teeth
    colour = to_srgb(to_linear(maps.colour) * np.exp(enlarged(log.astype(np.float32), len(maps.colour))))
    return replace(result, textures=replace(result.textures, teeth=replace(maps, colour=colour)))


EDITS: dict[str, Callable[[api.Reconstruction], api.Reconstruction]] = {
    edit.__name__: edit for edit in (fangs, gold, knocked_out, rot, yellowing, whitening, straightening)
}
