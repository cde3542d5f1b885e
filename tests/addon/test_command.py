"""`blender --command cuspid`."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
from PIL import Image

from tests.support.batches import quick, summary, write_shots


def test_a_checkout_saves_a_lit_blend_and_renders_teeth_where_the_photo_has_them(addon, sample_result, tmp_path):
    outputs = ["--blend", tmp_path / "a.blend", "--render", tmp_path / "a.png", "--render-width", "96"]
    command = [sys.executable, Path(addon.__file__).parent, "open", sample_result, *outputs]
    # Blender has set OCIO in this process, and would announce it in that one.
    variables = {name: value for name, value in os.environ.items() if name != "OCIO"}
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "env": variables}
    printed = subprocess.run(command, check=True, timeout=600, **options).stdout
    assert not printed.strip(), printed
    photo, through, side = np.hsplit(np.asarray(Image.open(tmp_path / "a.png")).astype(int), 3)
    enamel = [(panel[..., 1] > 120) & (panel[..., 1] > 0.85 * panel[..., 0]) for panel in (photo, through, side)]
    assert all(0.02 < mask.mean() < 0.6 for mask in enamel)
    assert enamel[1][enamel[0]].mean() > 0.7
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert {each.type for each in bpy.context.scene.objects} == {"ARMATURE", "CAMERA", "LIGHT", "MESH"}
    assert bpy.context.scene.camera.data.background_images[0].image.packed_file


def test_the_mouth_joins_the_file_that_blender_was_given(addon, scene, result_copy, tmp_path):
    scene.collection.objects.link(bpy.data.objects.new("Head", None))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "head.blend"))
    arguments = ["bake", result_copy, "-o", tmp_path / "out", "--texture-size=512", "--blend", tmp_path / "both.blend"]
    assert addon.command.main(list(map(str, arguments))) == 0
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "both.blend"))
    assert {"Head", "Cuspid Rig"} <= set(bpy.context.scene.objects.keys())
    assert not bpy.data.lights and bpy.context.scene.camera is None


def test_a_mouth_without_views_is_shown_from_the_front_and_the_side(addon, scene, sample_result):
    result = replace(addon.scene.opening.open_result(scene, sample_result), views=[])
    assert addon.scene.cameras.frontal_view(result) is None
    panels = np.asarray(addon.features.export.preview.render_preview(scene.cuspid.mouth, result, None, 32)).astype(int)
    assert panels.shape == (24, 64, 3) and all((panel[..., 1] > 140).mean() > 0.05 for panel in np.hsplit(panels, 2))


def test_refused_input_exits_2_and_saves_nothing(addon, scene, tmp_path, capsys):
    for arguments in (["fit", "typo.jpg", "-o", str(tmp_path)], ["open", str(tmp_path)]):
        assert addon.command.main([*arguments, "--blend", str(tmp_path / "a.blend")]) == 2
        assert len(capsys.readouterr().err.splitlines()) == 1
    assert not list(tmp_path.iterdir())


def test_a_batch_runs_under_the_add_ons_own_package_name(addon, tmp_path):
    assert addon.command.main(["batch", str(write_shots(tmp_path, quick(tmp_path, "a")))]) == 0
    assert summary(tmp_path)["a"]["status"] == "done" and (tmp_path / "shots-results/a/discovered.json").exists()
