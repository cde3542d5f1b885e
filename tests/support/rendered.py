"""Renders of the current scene, as they are written to a file."""

import bpy

from cuspid.media.photo import read_linear, read_srgb


def rendered(path, frame):
    scene = bpy.context.scene
    scene.frame_set(frame)
    scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)
    return read_linear(path) if path.suffix == ".exr" else read_srgb(path)


def tooth(fdi):
    return next(each for each in bpy.context.scene.objects if each.get("fdi") == fdi)


def is_alarm(picture):
    """Whether it is the magenta frame that says what went wrong."""
    return (picture == (255, 0, 255)).all(axis=2).mean() > 0.8
