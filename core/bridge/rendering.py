"""What the add-on needs to put a scene's teeth into the stored plates of a shot."""

from ..composite.change import Change
from ..composite.compositor import composite
from ..composite.environment import directions, looked_up
from ..composite.files.frames import LAYERS
from ..composite.layers import Layers
from ..composite.look import Action, Look
from ..composite.materials import Dentition
from ..composite.shot.method import TrackedClip
from ..composite.shot.stages import INDEX, SET_UP_AGAIN, read_index, read_plate
from ..composite.surfaces import Surfaces
from ..detect.matte import GUM
from ..geometry.subdivision import subdivided
from ..jobs.shot import open_shot
from ..jobs.stages import add_passes
from ..runtime.progress import silent
from ..storage.versions import version_folder
from ..surface.textures import Maps, Textures
