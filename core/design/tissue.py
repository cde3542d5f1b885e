"""The gum around new teeth, and their colour."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial import cKDTree

from ..composite.images import from_log, to_log
from ..composite.shade import gain_of, shaded
from ..geometry.arrays import Array, smoothstep
from ..geometry.mesh import Mesh
from ..media.colour import to_linear, to_srgb
from ..model import template
from ..model.mouth import Mouth, tooth_mesh
from ..model.numbers import Row, in_order, row_of
from ..model.shades import Shift
from ..surface.finishing import multiplied
from ..surface.gums import gum_vertices
from ..surface.texels import GRID, enlarged, texels_of
from ..surface.textures import Maps, Textures

GUM_REACH_MM = (3.0, 6.0)
"""The gum is laid anew this near to a new tooth's neck and root, and stays as it was this far from them."""


def with_teeth(mouth: Mouth, new: Mapping[int, Array]) -> Mouth:
    """Return the mouth with these teeth in it, and a gum line round each."""
    teeth = mouth.teeth | {fdi: tooth_mesh(fdi, vertices) for fdi, vertices in new.items()}
    return Mouth(in_order(teeth), relaid(Mouth(teeth, mouth.gums), new))


def relaid(mouth: Mouth, near: Mapping[int, Array]) -> dict[Row, Mesh]:
    """Return the gums, laid anew round the mouth's teeth where they are `near` to these, which it may lack."""
    gums = dict(mouth.gums)
    for row in gums.keys() & set(map(row_of, near)):
        laid = gum_vertices(row, mouth.tooth_vertices)
        roots = np.vstack([v[template.RINGS[template.GUM_RING :].ravel()] for f, v in near.items() if row_of(f) == row])
        share = smoothstep(cKDTree(roots).query(laid)[0], *GUM_REACH_MM[::-1])[:, None]
        gums[row] = replace(gums[row], vertices=gums[row].vertices + share * (laid - gums[row].vertices))
    return gums


def in_the_old_colours(baked: Textures, old: Textures, mouth: Mouth, new: Collection[int]) -> Textures:
    """Keep the old maps on the gums and the other teeth. Tint the `new` ones to match, as a bake shifts the shade."""
    kept = ~np.isin(list(mouth.teeth), list(new))[texels_of(list(mouth.teeth.values())).mesh]

    def level(textures: Textures) -> Array:
        return to_linear(cv2.resize(textures.teeth.colour, (GRID, GRID), interpolation=cv2.INTER_AREA))[kept].mean(0)

    fresh = baked.teeth.pictures | {"colour": to_srgb(to_linear(baked.teeth.colour) * (level(old) / level(baked)))}
    for kind, before in old.teeth.pictures.items():
        if kind in fresh:
            size = len(fresh[kind])
            stays = enlarged(kept.view(np.uint8), size, cv2.INTER_NEAREST_EXACT)
            fresh[kind] = cv2.copyTo(enlarged(before, size, cv2.INTER_AREA), stays, fresh[kind].copy())
    gums = {kind: enlarged(each, len(baked.gums.colour), cv2.INTER_AREA) for kind, each in old.gums.pictures.items()}
    return Textures(Maps(**fresh), Maps(**gums))


def with_shades(
    textures: Textures, mouth: Mouth, shades: Mapping[int, Shift], tints: Mapping[int, Shift] | None = None
) -> Textures:
    """Change these teeth's shades, after adding any log colours that are their `tints`. Metal stays as it is."""
    gains, firsts = (np.array([gain_of(each.get(fdi, 0)) for fdi in mouth.teeth]) for each in (shades, tints or {}))
    if not (gains.any() or firsts.any()):
        return textures
    colour, tooth = textures.teeth.colour, texels_of(list(mouth.teeth.values())).mesh
    log = to_log(to_linear(cv2.resize(colour, (GRID, GRID), interpolation=cv2.INTER_AREA)))
    gain = from_log(shaded(log + firsts[tooth], gains[tooth])) + 1e-6
    gain /= from_log(log) + 1e-6
    if (metallic := textures.teeth.metallic) is not None:
        gain **= 1 - enlarged(metallic, GRID, cv2.INTER_AREA)[..., None] / np.iinfo(metallic.dtype).max
    return replace(textures, teeth=replace(textures.teeth, colour=multiplied(colour, gain)))
