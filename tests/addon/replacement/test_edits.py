"""What a render shows of each kind of edit and of each control, after one Set Up Replacement."""

import shutil

import bpy
import cv2
import numpy as np
import OpenImageIO as oiio
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cuspid import api
from cuspid.composite.plate import px_per_mm_of
from cuspid.media.colour import to_linear, to_srgb
from cuspid.media.photo import read_srgb
from tests.support import filmed, replaced
from tests.support.rendered import is_alarm, rendered, tooth

FRAME = 1003


@pytest.fixture(scope="module")
def saved(addon, sample_result, tmp_path_factory):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.cuspid.open_result(directory=str(replaced.shot(sample_result)))
    bpy.context.scene.cuspid.texture_size = "512"
    footage = bpy.context.scene.cuspid.footage
    footage.use_range, footage.start, footage.end = True, FRAME - 1, FRAME
    bpy.ops.wm.save_as_mainfile(filepath=str((home := tmp_path_factory.mktemp("edits")) / "shot.blend"))
    bpy.ops.cuspid.set_up_replacement()
    footage.start = FRAME
    bpy.ops.wm.save_mainfile()
    return home


@pytest.fixture
def scene(saved, tmp_path):
    """A copy of the project, which is set up."""
    bpy.ops.wm.open_mainfile(filepath=str(shutil.copytree(saved, tmp_path, dirs_exist_ok=True) / "shot.blend"))
    return bpy.context.scene


@pytest.fixture
def plate(result):
    return replaced.plate(result, FRAME).astype(int)


@pytest.fixture
def render(scene, tmp_path):
    return lambda: rendered(tmp_path / "frame.png", FRAME).astype(int)


@pytest.fixture
def command(result, tmp_path):
    def composite(mouth=None, **options):
        api.replace_teeth(result, mouth, tmp_path / "command", frames=range(FRAME, FRAME + 1), **options)
        return read_srgb(tmp_path / "command" / "composites" / f"{FRAME:06d}.png").astype(int)

    return composite


def on(result, *teeth):
    return replaced.shown(result, FRAME, teeth, inset_px=2)


def assert_only_near(result, picture, plate, fdi):
    """The tooth has changed, and nothing has that is over 2 mm from it, or from where it was fitted 1 mm wrong."""
    away_px = cv2.distanceTransform((~replaced.shown(result, FRAME, [fdi], 0)).view(np.uint8), cv2.DIST_L2, 5)
    assert (picture == plate)[away_px > 3 * px_per_mm_of(result.track.view(FRAME).camera)].all()
    assert (picture != plate).any(axis=2)[on(result, fdi)].mean() > 0.3


def assert_alike(picture, expected, plate):
    changed = (expected != plate).any(axis=2)
    assert np.abs(picture - expected)[changed].mean() < np.abs(plate - expected)[changed].mean() / 20
    assert np.abs(picture - plate)[~changed].max() <= 1


def own_shader(fdi, **values):
    """Give a tooth a material of its own, with these inputs."""
    material = tooth(fdi).data.materials[0] = tooth(fdi).data.materials[0].copy()
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    for name, value in values.items():
        socket = shader.inputs[name.replace("_", " ")]
        for link in socket.links:
            material.node_tree.links.remove(link)
        socket.default_value = value
    return shader


def test_with_nothing_changed_the_render_is_the_plate_wherever_the_rig_stands(scene, result, plate, render, tmp_path):
    scene.frame_start, scene.frame_end, scene.render.filepath = FRAME - 1, FRAME + 1, str(tmp_path / "####")
    bpy.ops.render.render(animation=True)
    for frame in range(FRAME - 1, FRAME + 2):
        assert (read_srgb(tmp_path / f"{frame}.png") == replaced.plate(result, frame)).all()
    rig = bpy.data.objects["Cuspid Rig"]
    rig.location, rig.rotation_euler, rig.scale = (20, 30, 2), (0.3, 0.2, 1), (3, 3, 3)
    bpy.ops.cuspid.join_rows()
    assert (render() == plate).all()


def test_a_tooth_that_is_removed_hidden_or_deleted_goes_as_by_the_command(scene, result, plate, render, command):
    look = scene.cuspid_replacement
    look.remove = "11"
    gap = render()
    assert_only_near(result, gap, plate, 11)
    assert_alike(gap, command(look=api.Look(actions={11: "remove"})), plate)
    look.remove, tooth(11).hide_render = "", True
    assert (render() == gap).all()
    tooth(11).users_collection[0].objects.unlink(tooth(11))
    bpy.ops.cuspid.set_up_replacement()
    assert (render() == gap).all()
    look.healed = True
    assert (render() != gap).any()
    look.keep = "upper"
    assert (render() == plate).all()


def test_restored_teeth_are_lighter_as_by_the_command(scene, result, plate, render, command, tmp_path):
    restore = scene.cuspid.mouth.cuspid_restore
    restore.teeth, restore.shade, restore.output = "11,21", 4, str(tmp_path / "restored")
    bpy.ops.cuspid.restore()
    picture, expected = render(), command(api.read_result(tmp_path / "restored"))
    assert (picture - plate)[on(result, 11, 21)].mean() > 2
    assert np.abs(picture - expected)[on(result, 11, 21)].mean() < 0.5
    bpy.ops.cuspid.toggle_restoration()
    assert (render() == plate).all()


def test_a_slider_shows_whether_it_was_moved_before_the_set_up_or_after(scene, result, plate, render):
    scene.cuspid.sliders.overbite = 3
    picture = render()
    assert np.abs(picture - plate)[on(result, 11, 21, 31, 41)].mean() > 2
    bpy.ops.cuspid.set_up_replacement()
    assert np.abs(render() - picture).max() <= 1
    scene.cuspid.sliders.overbite = 0
    assert (render() == plate).all()


def test_a_sculpted_fang_passes_the_lip_unless_it_is_kept_behind(scene, result, plate, render):
    vertices = tooth(11).data.vertices
    tip = min(vertex.co.z for vertex in vertices)
    for vertex in vertices:
        vertex.co.z -= 4 * max(tip + 0.004 - vertex.co.z, 0)
    lips = cv2.dilate(result.track.lips[FRAME].opening(filmed.SIZE), None, iterations=4) == 0
    assert np.abs(render() - plate)[lips].max() > 30
    scene.cuspid_replacement.behind = "upper"
    picture = render()
    assert (picture == plate)[lips].all() and np.abs(picture - plate).max() > 30


def test_metal_and_roughness_show_on_their_tooth_alone(result, plate, render):
    shader = own_shader(21, Base_Color=(1, 0.7, 0.25, 1), Metallic=1, Roughness=0.15)
    polished = render()
    assert_only_near(result, polished, plate, 21)
    red, _, blue = (to_linear(polished.astype(np.uint8)) / to_linear(plate.astype(np.uint8)).clip(0.01))[
        on(result, 21)
    ].T
    assert np.median(red / blue) > 2
    shader.inputs["Roughness"].default_value = 0.7
    assert render()[on(result, 21)][:, 0].std() < 0.9 * polished[on(result, 21)][:, 0].std()


def test_the_sliders_of_the_look_and_paint_show(scene, result, plate, render):
    look, teeth = scene.cuspid.mouth.cuspid_delivery, on(result, 11, 21)
    look.shade = 1
    red, _, blue = (render() - plate)[teeth].mean(axis=0)
    assert blue < red - 10 < -10
    look.shade, look.gum_shade = 0, 1
    picture = render()
    assert (picture == plate)[teeth].mean() > 0.9 and (picture - plate).min() < -30
    look.gum_shade, look.wetness = 0, 0
    darker = (plate - render())[teeth]
    assert darker.max() > 3 and darker.min() >= -1
    look.wetness, image = 0.6, bpy.data.images["teeth_colour.jpg"]
    image.pixels.foreach_set((np.reshape(image.pixels[:], (-1, 4)) * [1, 0.5, 1, 1]).astype(np.float32).ravel())
    red, green, _ = (render() - plate)[teeth].mean(axis=0)
    assert abs(red) < 2 and green < -50


def test_an_artists_node_tree_is_baked_with_its_colour_and_its_bump(result, plate, render):
    shader = own_shader(21)
    tree, own = shader.id_data, on(result, 21)
    checker, noise, bump = (tree.nodes.new(f"ShaderNode{kind}") for kind in ("TexChecker", "TexNoise", "Bump"))
    bump.inputs["Distance"].default_value = 0.002
    tree.links.new(noise.outputs[0], bump.inputs["Height"])
    tree.links.new(bump.outputs[0], shader.inputs["Normal"])
    picture = render()
    assert_only_near(result, picture, plate, 21)
    assert (picture - plate)[own].std() > 4
    checker.inputs["Color1"].default_value, checker.inputs["Color2"].default_value = (0.8, 0, 0, 1), (0, 0, 0.8, 1)
    tree.links.new(checker.outputs[0], shader.inputs["Base Color"])
    red, _, blue = render()[own].T
    assert (red > blue + 30).mean() > 0.2 and (blue > red + 30).mean() > 0.2


def test_the_grade_acts_as_the_commands_and_may_be_keyed(scene, result, plate, render, command):
    look, grade = scene.cuspid_replacement, {"exposure": -1, "tint": (1, 0.5, 1), "softness": 2, "grain": 3}
    look.replace = "21"
    for name, value in grade.items():
        before = render()
        setattr(look, name, value)
        assert (render() != before).any(), name
    look.keyframe_insert("exposure", frame=FRAME)
    look.exposure = 2
    look.keyframe_insert("exposure", frame=FRAME + 1)
    assert_alike(render(), command(look=api.Look(actions={21: "replace"}, **grade)), plate)


def test_the_light_is_the_plates_until_the_scenes_is_chosen(addon, scene, result, render):
    look, own = scene.cuspid_replacement, on(result, 21)
    look.replace = "21"
    by_plate = render()
    scene.collection.objects.link(sun := bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN")))
    sun.data.color, sun.data.energy = (1, 0.1, 0.1), 2
    assert (render() == by_plate).all()
    look.light, across, sides = "SCENE", np.nonzero(own)[1], []
    for turn in (-1, 1):
        sun.rotation_euler = np.pi / 2, 0, turn
        red, green, _ = render()[own].T
        assert red.mean() > 2 * green.mean()
        sides.append(np.average(across, weights=red))
    assert sides[1] > sides[0] + 1

    sun.hide_render = True
    assert is_alarm(render())
    scene.world = bpy.data.worlds.new("Room")
    shader = addon.blender.nodes.main_shader(scene.world)
    room = shader.id_data.nodes.new("ShaderNodeTexEnvironment")
    room.image = bpy.data.images.new("Room", 4, 2, float_buffer=True)
    room.image.pixels = [0, 0, 1, 1] * 4 + [0, 1, 0, 1] * 4
    shader.id_data.links.new(room.outputs[0], shader.inputs["Color"])
    own_shader(21, Base_Color=(1, 1, 1, 1), Metallic=1, Roughness=0.1)
    (red, green, blue), down = render()[own].T, np.nonzero(own)[0]
    assert red.mean() < green.mean() / 2 and np.average(down, weights=green) < np.average(down, weights=blue) - 1


def test_a_mask_and_a_sequence_hide_the_teeth_or_take_the_place_of_the_lips(scene, result, plate, render, tmp_path):
    look, own = scene.cuspid_replacement, on(result, 11, 21)
    look.remove = "11,21"
    left, (width, height) = int(np.nonzero(on(result, 21))[1].mean()), filmed.SIZE
    gap, x = render(), np.arange(width)
    look.mask = bpy.data.masks.new("Finger")
    spline = look.mask.layers.new().splines.new()
    spline.points.add(3)
    spline.use_cyclic = True
    for point, (across, up) in zip(spline.points, [(left, 0), (width, 0), (width, 0.5), (left, 0.5)], strict=True):
        point.co, point.handle_type = ((across - width / 2) / height + 0.5, up), "VECTOR"
    bpy.ops.cuspid.set_up_replacement()
    picture = render()
    assert (picture == plate)[:, left + 3 :].all() and np.abs(gap - plate)[own & (x > left + 3)].mean() > 30
    assert np.abs(picture - plate)[own & (x < left - 3)].mean() > 30

    # These lips open only over 21.
    opening = cv2.dilate(replaced.shown(result, FRAME, [21], 0).view(np.uint8), None)
    cv2.imwrite(str(matte := tmp_path / f"lips.{FRAME}.png"), 255 - 255 * opening)
    look.matte, look.matte_use = str(matte), "REPLACE"
    with pytest.raises(RuntimeError, match="both a matte and a mask"):
        bpy.ops.cuspid.set_up_replacement()
    look.mask = None
    bpy.ops.cuspid.set_up_replacement()
    moved = np.abs(render() - plate)
    assert moved[on(result, 21)].mean() > 30 and np.median(moved[on(result, 11)]) == 0


def test_each_version_has_its_own_layers_and_passes_like_the_commands(scene, render, command, tmp_path):
    look, folder = scene.cuspid_replacement, next(tmp_path.rglob("stages")).parent / "versions"
    look.remove, look.passes, look.version = "11", True, "gap {é} #1"
    picture = render()
    files = {path: path.read_bytes() for path in folder.rglob("*.*") if path.suffix in (".exr", ".nk")}
    names = {"layers/layer_001003.exr", "passes/001003.exr", "passes.nk"}
    assert {path.relative_to(folder / look.version).as_posix() for path in files} == names
    command(look=api.Look(actions={11: "remove"}), passes=True)
    ours, theirs = (
        oiio.ImageBuf(str(each / "passes/001003.exr")) for each in (folder / look.version, tmp_path / "command")
    )
    assert ours.spec().channelnames == theirs.spec().channelnames
    assert np.isclose(ours.get_pixels(), theirs.get_pixels(), atol=0.01).mean() > 0.9999
    assert np.abs(to_srgb(np.ascontiguousarray(ours.get_pixels()[..., :3])) - picture).max() <= 1

    look.remove, look.version = "21", "../gap"
    render()
    assert {path.name for path in folder.iterdir()} == {"gap {é} #1", look.version} and "/" not in look.version
    assert all(path.read_bytes() == content for path, content in files.items())


def test_a_frame_that_cannot_be_made_is_not_taken_for_the_plate(addon, scene, render, tmp_path):
    look, engine = scene.cuspid_replacement, addon.features.replacement.engine.CUSPID_RENDER_replacement
    look.keep = look.remove = "11"
    assert is_alarm(render()) and "tooth 11 is under both keep and remove" in engine.fault
    look.keep = "eleven"
    assert is_alarm(render()) and "eleven" in engine.fault
    look.keep = ""
    assert not is_alarm(render()) and not engine.fault
    next(tmp_path.rglob(f"plates/*{FRAME}.npz")).write_bytes(b"cut short")
    assert is_alarm(render()) and "set the replacement up again" in engine.fault
    shutil.rmtree(next(tmp_path.rglob("stages")))
    assert is_alarm(render()) and "is missing" in engine.fault
    scene.cuspid.footage.clip.filepath = "//gone.1001.jpg"
    assert is_alarm(render()) and "gone.1001.jpg" in engine.fault


CLICKS = st.tuples(
    st.sampled_from(["keep", "replace", "remove"]), st.sampled_from(["11", "21,19", "41", "upper", "lower"])
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(CLICKS, max_size=6))
def test_a_click_on_the_chart_sets_or_clears_its_teeth_and_no_others(addon, scene, clicks):
    look, choices, expected = scene.cuspid_replacement, addon.features.replacement.choices, {11: "remove"}
    look.keep, look.replace, look.remove = "upper", "", "UR1"
    expected = dict.fromkeys(choices.listed_teeth("upper"), "keep") | expected
    for look.choice, named in clicks:
        bpy.ops.cuspid.choose_for_replacement(teeth=named)
        teeth = choices.listed_teeth(named)
        is_cleared = {expected.pop(fdi, None) for fdi in teeth} == {look.choice}
        expected |= {} if is_cleared else dict.fromkeys(teeth, look.choice)
    assert choices.choices_of(look, "keep") == expected
