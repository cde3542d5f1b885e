"""Making Blender's render put the scene's teeth into a plate.

Set Up stores the plate's stages. A render engine of our own then hands the scene's teeth to core's compositor, and a
group of nodes lays its layer over the clip.
"""

import zlib

from ...state.settings import Scene

NAME, ENGINE = "Cuspid Replacement", "CUSPID_REPLACEMENT"


def track_digest(scene: Scene) -> str:
    """Return text that changes whenever a replacement that was set up may no longer fit the track."""
    mouth, clip = scene.cuspid.mouth, scene.cuspid.footage.clip
    if not (mouth and clip):
        return ""
    return str((zlib.crc32(mouth.cuspid.record.encode()), clip.frame_start - clip.frame_offset))
