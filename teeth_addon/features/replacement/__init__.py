"""Making Blender's render put the scene's teeth into a plate.

Set Up stores the plate's stages. A render engine of our own then hands the scene's teeth to core's compositor, and a
group of nodes lays its layer over the clip.
"""

import zlib

from ...state.settings import Scene

NAME, ENGINE = "Cuspid Replacement", "CUSPID_REPLACEMENT"


def sources_digest(scene: Scene) -> str:
    """Return text that changes with the track, the matte and the original, from which the stages are made."""
    mouth, clip = scene.cuspid.mouth, scene.cuspid.footage.clip
    if not (mouth and clip):
        return ""
    own = scene.cuspid_replacement
    sources = mouth.cuspid.record, own.original, own.matte, own.matte_use, bool(own.mask)
    return str((zlib.crc32(repr(sources).encode()), clip.frame_start - clip.frame_offset))
