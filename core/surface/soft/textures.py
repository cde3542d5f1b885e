"""The maps of the tongue and the lining."""

from collections.abc import Iterable, Mapping

import numpy as np

from ...detect.matte import Matte
from ...geometry.mesh import Mesh
from ...media.photo import Photo
from ...model.mouth import Mouth
from ...model.soft import SOFT_ATLASES
from ..textures import Maps, Textures
from .colours import soft_colours
from .lining_maps import lining_maps
from .tongue_maps import tongue_maps


def soft_maps(
    mouth: Mouth, soft: Mapping[str, Mesh], textures: Textures, photos: Iterable[tuple[Photo, Matte]], size: int
) -> dict[str, Maps]:
    """Return the maps of those of the tongue and the lining that are among the `soft` meshes, by name.

    They have as many bits as the gums' do.
    """
    maps: dict[str, Maps] = {}
    deep = textures.gums.colour.dtype == np.uint16
    if soft.keys() & SOFT_ATLASES:
        colours = soft_colours(mouth, textures, photos)
        if "tongue" in soft:
            maps["tongue"] = tongue_maps(colours, size, deep)
        if "lining" in soft:
            maps["lining"] = lining_maps(soft["lining"], colours, size, deep)
    return maps
