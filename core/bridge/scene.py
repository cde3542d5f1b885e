"""What the add-on needs to build a scene from a result, and to read one back."""

from ..geometry.arrays import Array, smoothstep, unit
from ..geometry.cameras import Camera, intrinsics, look_at, pixel_grid
from ..geometry.mesh import Mesh
from ..geometry.transforms import apply, rigid, rotation
from ..jobs.gums import deform_gums
from ..jobs.hints import gather_hints, read_hints, with_colour_settled
from ..lips.surface import QUADS as LIP_QUADS
from ..lips.surface import surfaces as lip_surfaces
from ..media.colour import to_linear, to_srgb
from ..media.footage import Footage, open_footage
from ..media.photo import open_photo
from ..model.corrections import KnownCamera, ViewHints, is_frame
from ..model.footage import FootageHints, Track, frame_name
from ..model.gum_template import GUMS
from ..model.hints import Hints
from ..model.jaw import FROM_MOVEMENTS, HINGE_MM, MAX_OPENING, MOVEMENT_LIMITS, REACH_MM, moved_jaw, upper_from_lower
from ..model.lining_template import IS_CHEEK
from ..model.mouth import Mouth, View, gum_mesh, tooth_mesh
from ..model.prior import load_prior
from ..model.scan import SURE, Scan
from ..model.template import APEX, GUM_RING, IS_CROWN, QUADS, RINGS, VERTEX_COUNT
from ..model.uv import gum_uv, tooth_uv
from ..render.caster import Caster
from ..result.reading import TEXTURES, UNDESIGNED, read_result, write_state
from ..result.reconstruction import Reconstruction
from ..result.record import background_path
from ..storage.staging import check_room, remove
from ..storage.writer import check_savable, drafting, saving
from ..surface.soft.meshes import soft_meshes
from ..surface.soft.motion import jaw_shares, tongue_joints, tongue_shapes, tongue_weights
from ..surface.textures import optional_texture_paths, texture_path, texture_paths
from ..track.bite import separate_rows
