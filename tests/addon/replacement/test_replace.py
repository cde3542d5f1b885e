"""Set Up Replacement, and what a render then gives, in real Blender."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from cuspid import api
from cuspid.composite.window import over
from cuspid.media.colour import to_linear, to_srgb
from cuspid.media.footage import open_footage
from cuspid.media.photo import read_linear, read_srgb
from cuspid.model.numbers import ARCH
from cuspid.result.reading import write_state
from cuspid.surface.textures import save_textures
from tests.support import filmed, replaced
from tests.support.rendered import rendered
from tests.support.replaced import FRAMES, SHUT


def opened(scene, result, folder, **changes):
    """The scene with this result in it, after these changes to its track."""
    (folder / "result").mkdir()
    write_state(replace(result, track=replace(result.track, **changes)), folder / "result")
    save_textures(result.textures, folder / "result" / "textures")
    bpy.ops.cuspid.open_result(directory=str(folder / "result"))
    scene.cuspid_replacement.output = str(folder / "out")


def lift(scene, teeth):
    for tooth in (each for each in scene.objects if each.get("fdi") in teeth):
        tooth.location.z += replaced.LIFT_MM * scene.cuspid.mouth.cuspid.units_per_mm


def test_a_render_puts_in_teeth_changed_since_the_set_up_as_the_command_does(scene, result, tmp_path):
    """And all of that survives a second run, saving, and moving the project."""
    opened(scene, result, tmp_path)
    scene.cuspid_replacement.output, footage = "", scene.cuspid.footage
    footage.use_range, footage.start, footage.end = True, SHUT, SHUT
    (home := tmp_path / "shot é").mkdir()
    bpy.ops.wm.save_as_mainfile(filepath=str(home / "shot.blend"))
    bpy.ops.cuspid.set_up_replacement()
    counts = [len(blocks) for blocks in (bpy.data.images, bpy.data.scenes, bpy.data.node_groups, bpy.data.actions)]
    footage.start = 1003
    bpy.ops.cuspid.set_up_replacement()
    assert counts == [len(each) for each in (bpy.data.images, bpy.data.scenes, bpy.data.node_groups, bpy.data.actions)]
    lift(scene, ARCH["upper"])
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.open_mainfile(filepath=str((home := home.rename(tmp_path / "moved")) / "shot.blend"))
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end, scene.frame_step = 1003, SHUT, 2
    scene.render.filepath = str(tmp_path / "######")
    bpy.ops.render.render(animation=True)

    assert (read_srgb(tmp_path / f"{SHUT:06d}.png") == replaced.plate(result, SHUT)).all()
    after, plate = read_srgb(tmp_path / "001003.png"), replaced.plate(result, 1003)
    layer = replaced.read_layer(next(home.rglob("layer_001003.exr")))
    clear = layer[..., 3] == 0
    assert clear[replaced.far_from_mouth(result, 1003)].all() and (after == plate)[clear].all()
    assert np.abs(to_srgb(over(layer, to_linear(plate))).astype(int) - after).max() <= 1
    new = replaced.lifted(result, ARCH["upper"])
    api.replace_teeth(result, new, tmp_path / "cast", frames=range(1003, 1004))
    cast, inside = read_srgb(tmp_path / "cast" / "composites" / "001003.png").astype(int), layer[..., 3] > 0.9
    assert np.abs(cast - after)[inside].mean() < min(1, np.abs(cast - plate)[inside].mean() / 20)


def test_a_late_movie_keeps_its_pixels_and_the_artists_work_is_kept_and_given_back(addon, scene, result, tmp_path):
    movie = filmed.write_movie(tmp_path / "plate.mp4", [replaced.plate(result, frame) for frame in FRAMES])
    bpy.ops.cuspid.add_footage(filepath=str(movie))
    scene.cuspid.footage.clip.frame_start = 21
    moments = {n - 1000: replace(result.track.moments[n], source=str(movie)) for n in (1002, 1003)}
    opened(scene, result, tmp_path, clip=str(movie), moments=moments)
    scene.collection.objects.link(lamp := bpy.data.objects.new("Lamp", bpy.data.lights.new("Lamp", "SUN")))
    tree = addon.blender.nodes.use_compositor(scene)
    render, output = (next(n for n in tree.nodes if n.type in k) for k in (["R_LAYERS"], ["COMPOSITE", "GROUP_OUTPUT"]))
    grade = tree.nodes.new("CompositorNodeExposure")
    tree.links.new(render.outputs["Image"], grade.inputs["Image"])
    tree.links.new(grade.outputs[0], output.inputs[0])
    grade.inputs["Exposure"].default_value, scene.view_settings.look = -1, "AgX - Punchy"
    scene.view_settings.exposure, scene.render.resolution_percentage = 1.5, 50

    def state():
        owners = scene.render, scene.view_settings, scene.cycles, render
        values = {(o, p.identifier): getattr(o, p.identifier) for o in owners for p in o.bl_rna.properties}
        blocks = scene.objects, bpy.data.scenes, bpy.data.images, bpy.data.materials["Cuspid Enamel"].node_tree.nodes
        links = {(link.from_node.name, link.to_node.name) for link in tree.links}
        values = {key: value for key, value in values.items() if isinstance(value, str | int | float)}
        return values | {"blocks": [{*each.keys()} - {"Render Result"} for each in blocks], "links": links}

    scene.render.filepath, scene.frame_current = str(tmp_path / "graded.png"), 23
    before, engine = state(), scene.render.engine
    bpy.ops.cuspid.set_up_replacement()
    assert scene.render.engine == engine and lamp.name not in scene.cuspid_replacement.studio.objects
    (_, plate), (_, untracked) = open_footage(movie).frames([3, 4])
    assert np.abs(rendered(tmp_path / "graded.png", 24) - to_srgb(to_linear(untracked) / 2).astype(int)).max() <= 1
    grade.mute = True
    after = rendered(tmp_path / "graded.png", 23)
    assert (after == plate).all()
    bpy.ops.cuspid.remove_replacement()
    assert state() == before and not lamp.hide_render


def test_a_linear_sequence_takes_a_fang_with_its_own_material(scene, result, tmp_path):
    first = replaced.as_exr(result, tmp_path / "exr", 2.0)
    opened(
        scene,
        result,
        tmp_path,
        clip=str(first),
        space=open_footage(first).space,
        moments={1001: result.track.moments[1001]},
    )
    rig = bpy.data.objects["Cuspid Rig"]
    scene.frame_set(1001)
    tooth = next(each for each in scene.objects if each.get("fdi") == 11)
    tooth = tooth.evaluated_get(bpy.context.evaluated_depsgraph_get())
    middle = np.mean([tooth.matrix_world @ v.co for v in tooth.data.vertices[:400]], axis=0)
    bpy.ops.mesh.primitive_ico_sphere_add(radius=0.005, location=middle)
    fang, paint = bpy.context.object, bpy.data.materials["Cuspid Gum"].copy()
    shader = next(node for node in paint.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    paint.node_tree.links.remove(shader.inputs["Base Color"].links[0])
    shader.inputs["Base Color"].default_value = (0.05, 0.1, 0.8, 1)
    fang.data.materials.append(paint)
    fang.parent, fang.matrix_parent_inverse = rig, rig.matrix_world.inverted()
    view = scene.view_settings.view_transform
    bpy.ops.cuspid.set_up_replacement()
    scene.render.image_settings.file_format, scene.render.image_settings.color_depth = "OPEN_EXR", "32"
    after, plate = rendered(tmp_path / "frame.exr", 1001), read_linear(first)
    assert scene.view_settings.view_transform == view and (after == plate)[replaced.far_from_mouth(result, 1001)].all()
    blue = after[..., 2] > 3 * after[..., 0]
    assert blue[replaced.shown(result, 1001, [11])].mean() > 0.3
    assert np.median(after[blue][:, 2]) == pytest.approx(np.median(plate[blue][:, 2]) * 0.8 / 0.55, rel=0.35)


def test_other_teeth_are_shown_against_the_original_that_is_given(scene, result, sample_result, tmp_path):
    other = replaced.lifted(result, ARCH["upper"])
    opened(scene, other, tmp_path, moments={1003: result.track.moments[1003]})
    scene.cuspid_replacement.original = str(replaced.shot(sample_result))
    bpy.ops.cuspid.set_up_replacement()
    moved = np.abs(rendered(tmp_path / "frame.png", 1003).astype(int) - replaced.plate(result, 1003))
    assert moved[replaced.shown(result, 1003, [11, 21])].mean() > 10
    assert not moved[replaced.far_from_mouth(result, 1003)].any()


def test_a_mouth_that_is_not_tracked_is_refused(scene, sample_result):
    bpy.ops.cuspid.open_result(directory=str(sample_result))
    with pytest.raises(RuntimeError, match="press Track first"):
        bpy.ops.cuspid.set_up_replacement()
    assert len(bpy.data.scenes) == 1
