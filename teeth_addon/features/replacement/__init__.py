"""Making Blender's render put the scene's teeth into a plate."""

import zlib

from ...state.settings import Scene


def track_digest(scene: Scene) -> str:
    """Return text that changes whenever a replacement that was set up may no longer fit the track."""
    mouth, clip = scene.cuspid.mouth, scene.cuspid.footage.clip
    if not (mouth and clip):
        return ""
    return str((zlib.crc32(mouth.cuspid.record.encode()), clip.frame_start - clip.frame_offset))
