"""Blender's own compositor reads the passes that `cuspid replace` writes."""

import bpy
import numpy as np
import pytest

from cuspid.media.photo import read_linear
from tests.support import filmed, replaced
from tests.support.passes import REMOVED, Passes, delivered

FRAME = 1003


@pytest.fixture
def picked(addon, scene, sample_result, tmp_path):
    """Gives the sum of the mattes that Blender's Cryptomatte nodes pick by name, each times its weight."""
    image = bpy.data.images.load(str(Passes(delivered(sample_result)[2], FRAME).path))
    tree = addon.blender.nodes.use_compositor(scene)
    output = next(node for node in tree.nodes if node.type in ("COMPOSITE", "GROUP_OUTPUT"))
    for other in [node for node in tree.nodes if node != output]:
        tree.nodes.remove(other)
    render = scene.render
    (render.resolution_x, render.resolution_y), render.resolution_percentage = filmed.SIZE, 100
    render.image_settings.file_format, render.filepath = "OPEN_EXR", str(tmp_path / "matte.exr")
    render.image_settings.color_depth = "32"
    scene.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
    scene.collection.objects.link(scene.camera)

    def pick(weights):
        total = None
        for name, weight in weights.items():
            node, adder = tree.nodes.new("CompositorNodeCryptomatteV2"), tree.nodes.new("ShaderNodeMath")
            node.source, node.image, node.matte_id = "IMAGE", image, name
            adder.operation, adder.inputs[1].default_value, adder.inputs[2].default_value = "MULTIPLY_ADD", weight, 0
            tree.links.new(node.outputs["Matte"], adder.inputs[0])
            if total:
                tree.links.new(total, adder.inputs[2])
            total = adder.outputs[0]
        tree.links.new(total, output.inputs[0])
        bpy.ops.render.render(write_still=True)
        return read_linear(tmp_path / "matte.exr")[..., 0]

    return pick


def test_the_cryptomatte_node_picks_each_tooth_and_gum(picked, sample_result):
    result, new, folder = delivered(sample_result)
    passes, seen = Passes(folder, FRAME), 0
    weights = {name: i for i, name in enumerate(passes.manifest, 1)}
    assert np.abs(picked(weights) - sum(i * passes.matte(name) for name, i in weights.items())).max() < 1e-3
    for fdi in new.mouth.teeth.keys() - {REMOVED}:
        if (own := replaced.shown(new, FRAME, [fdi])).sum() > 40 and not (
            own & replaced.shown(result, FRAME, [REMOVED])
        ).any():
            matte, seen = passes.matte(f"tooth_{fdi}"), seen + 1
            assert matte[own].mean() > 0.7 and matte[replaced.shown(new, FRAME, [fdi], 0)].sum() > 0.7 * matte.sum(), (
                fdi
            )
    assert seen >= 8 and not passes.matte(f"tooth_{REMOVED}").any() and passes.matte("gum_upper").sum() > 50
