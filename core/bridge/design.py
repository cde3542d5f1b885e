"""What the add-on needs to apply a design and to preview it."""

from ..jobs import design as _job
from ..result.previews import dentitions_of
from ..result.previews import preview as _preview
from ..runtime.limits import limited
from ..surface.textures import save_textures

design, preview, read_design = limited(_job.design), limited(_preview), _job.read_design
