"""What the add-on needs to make a level of detail of its own meshes, with its normal maps."""

from ..delivery.binding import bind
from ..delivery.levels import Reduced, levels_of
from ..delivery.map_files import read_map, write_map
from ..delivery.normals import level_normals
from ..delivery.parts import tile_corner
from ..delivery.raster import as_8_bits, rasterise
from ..geometry.surface import Surface, joined
