"""What the add-on needs to apply a design, to preview it, and to edit it on a photo."""

from ..api import design, preview, read_design, write_handout
from ..design.handles import Handle, Sketch, dragged
from ..jobs.design import sketch
from ..result.previews import dentitions_of
from ..surface.metal import BRACES, BRACES_ROUGHNESS
from ..surface.textures import save_textures
