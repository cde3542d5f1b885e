"""The artist's own matte of the lips, or of anything else that hides the teeth."""

from collections.abc import Sequence
from pathlib import Path

import bpy

from ....core.errors import InputError
from ...blender.borrowed import assign, set_first_known
from ...blender.nodes import IS_BLENDER_4, Builder, set_inputs, use_compositor
from ...scene.plates import footage_of, scene_offset
from ...state.paths import on_disk
from ...state.settings import Scene


def matte_options(scene: Scene, frames: Sequence[int], scratch: Path) -> list[str]:
    """Return the command's options for these frames of the scene. A mask becomes a sequence in the scratch folder."""
    settings = scene.cuspid_replacement
    if settings.matte and settings.mask:
        raise InputError("both a matte and a mask are given", "clear one of them")
    option = "--lip-matte" if settings.matte_use == "REPLACE" else "--add-matte"
    if settings.mask and frames:
        _rasterise(scene, frames, scratch / "mask")
        return [f"{option}={scratch / 'mask'}"]
    return [f"{option}={on_disk(settings.matte)}"] if settings.matte else []


def _rasterise(scene: Scene, frames: Sequence[int], folder: Path) -> None:
    """Write the mask under the plate's numbers, by way of a scene that only composites."""
    clip = scene.cuspid.footage.clip
    footage, offset = footage_of(scene, clip), scene_offset(clip)
    own = assign(bpy.data.scenes.new("Cuspid Mask"), frame_start=min(frames), frame_end=max(frames))
    tree = use_compositor(own)
    try:
        render = assign(own.render, resolution_x=footage.size[0], resolution_y=footage.size[1], dither_intensity=0)
        assign(render, resolution_percentage=100, compositor_device="CPU", filepath=str(folder / "scene#"))
        assign(render.image_settings, file_format="PNG", color_mode="BW", compression=0)
        set_first_known(own.view_settings, "view_transform", ["Raw", "Un-tone-mapped", "Standard"])
        output = next(node for node in tree.nodes if node.type in ("COMPOSITE", "GROUP_OUTPUT"))
        for node in [node for node in tree.nodes if node != output]:
            tree.nodes.remove(node)
        b = Builder(tree)
        mask = b.node("CompositorNodeMask", mask=scene.cuspid_replacement.mask)
        # A mask lies on the clip's pixels as if they were square.
        if IS_BLENDER_4:
            mask.size_source = "FIXED"
        else:
            set_inputs(mask, {"Size Source": "Fixed"})
        set_inputs(mask, {"Size X": footage.size[0], "Size Y": footage.size[1]})
        tree.links.new(b.flipped(mask.outputs[0], *footage.blender_flips), output.inputs[0])
        bpy.ops.render.render(animation=True, scene=own.name)
    finally:
        bpy.data.batch_remove([own] if IS_BLENDER_4 else [own, tree])
    for frame in range(min(frames), max(frames) + 1):
        (folder / f"scene{frame}.png").rename(folder / f"mask.{frame - offset:06d}.png")
