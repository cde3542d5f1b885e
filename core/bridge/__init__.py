"""All that the Blender add-on may use of core, besides `cli`, `errors` and `stl`.

Each module costs more to load than the one before. This one needs only the standard library, so that enabling the
add-on is instant. `scene` and `packing` are for building a scene, and `correction` loads the solver.
"""

from ..delivery import LEVELS, MAP_FORMATS, MAP_SIZE, MAP_SIZES, MAPS, MOST_TRANSMISSION, RECORD, TILES, Delivery
from ..design import ALTERNATIVES, ALTERNATIVES_PICTURE, COMPARISONS, LIMITS
from ..jobs import SAMPLE, TEXTURE_SIZE, TEXTURE_SIZES
from ..media import spaces
from ..media.files import NUMBERED, PHOTO_SUFFIXES, PLATE_SUFFIXES, RAW_SUFFIXES, find_photos, find_sequence
from ..model.design import Design, Treatment
from ..model.edits import MOUTH_SLIDERS, SHAPES, TOOTH_SLIDERS, Edits, Slider
from ..model.naming import NOTATIONS, described, listed, numbered
from ..model.notation import parse_teeth, tooth_number
from ..model.numbers import ALL_TEETH, ARCH, ROWS, TEETH, WHOLE_ARCH, WISDOM_TEETH, Row, name_of, partner, row_of
from ..model.shades import ESTIMATE, GREY_CARD, NO_REFERENCE, OF_PRESENT
from ..model.soft import SOFT_PARTS, SoftPart, part_of, title_of
from ..model.treatments import KEYABLE, KINDS, Setting
from ..runtime import child
from ..scans import SUFFIXES as SCAN_SUFFIXES
