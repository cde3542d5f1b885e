"""What a pipeline asks for: deep maps, UDIMs and levels of detail. It stays light, as the command's help reads it."""

from typing import NamedTuple

from ..model.soft import SOFT_ATLASES

MAP_FORMATS = ("png", "exr")
MAP_SIZES = (512, 1024, 2048, 4096, 8192)
MAP_SIZE = 4096
"""Pixels along a side of each map or tile, unless the user chooses another of MAP_SIZES."""


class Level(NamedTuple):
    """The most `triangles` of a whole mouth at a level of detail, and the most pixels along a side of its maps."""

    triangles: int
    map_size: int


LEVELS = {1: Level(30_000, 4096), 2: Level(8_000, 2048), 3: Level(2_000, 1024)}
"""Level 0 is the mouth itself."""

TILES = {"teeth": 1001, "gums": 1002, "tongue": 1003, "lining": 1004}
"""Each atlas is one UDIM tile, so no island crosses a tile's edge."""
FIRST_TILE = 1001
EMBEDDED_SIZE = 2048
"""A level's .glb holds maps of up to this size, in 8 bits."""

MOST_TRANSMISSION = 0.45
"""The clearest enamel lets this share of the light straight through, and scatters the rest."""

RECORD, MESH, MAPS, BRACES = "delivery.json", "mouth.obj", "maps", "braces.glb"


class Delivery(NamedTuple):
    """What is asked for. `maps` is one of MAP_FORMATS."""

    maps: str
    size: int
    udim: bool
    levels: bool = False

    def size_of(self, atlas: str) -> int:
        """The tongue and the lining are seen in shade and out of focus, so their maps are half as wide."""
        return self.size // 2 if atlas in SOFT_ATLASES else self.size

    def file_name(self, atlas: str, kind: str, level: int = 0) -> str:
        kind = f"{kind}_lod{level}" if level else kind
        return f"mouth_{kind}.{TILES[atlas]}.{self.maps}" if self.udim else f"{atlas}_{kind}.{self.maps}"
