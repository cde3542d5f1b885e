"""The jaw's controls, shape keys, rows and exports, in real Blender. Each export is read back by its importer."""

import json
import math
import shutil
from dataclasses import replace

import bpy
import bmesh
import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy.spatial import KDTree

from cuspid.geometry.transforms import apply
from cuspid.model.jaw import MAX_OPENING, moved_jaw
from cuspid.result.reading import write_meshes
from cuspid.storage.manifest import OF_SAVED
from cuspid.storage.writer import LOCK
from tests.support.characters import character_creator, key_a_track, keyed_head, tooth, world
from tests.support.exported import assert_same, read_back, shown, snapshot
from tests.support.gltf import complaints

SOFT = "Tongue", "Lining", "Saliva upper", "Saliva lower"


def refit(folder, result, teeth):
    write_meshes(replace(result.mouth, teeth=teeth), folder)
    whole = (folder / "result.json").read_text()
    record = json.loads(whole)
    record["teeth"] = {fdi: entry for fdi, entry in record["teeth"].items() if int(fdi) in teeth}
    (folder / "result.json").write_text(json.dumps(record))
    bpy.ops.cuspid.open_result(directory=str(folder))
    (folder / "result.json").write_text(whole)


def test_the_sliders_move_the_jaw_as_a_jaw_moves_within_limits(scene, mouth, result):
    sliders = mouth.cuspid_delivery
    sliders.jaw_slide, sliders.jaw_protrude, sliders.jaw_open = 4, 3, 0.2
    assert (sliders.jaw_open, sliders.jaw_protrude, sliders.jaw_slide) == pytest.approx((0.2, 3, 4), abs=1e-4)
    expected = apply(moved_jaw(np.array([0.2, 3, 4])), result.mouth.teeth[41].vertices)
    np.testing.assert_allclose(world(tooth(41)) * 1000, expected, atol=0.6)
    bpy.ops.cuspid.key_jaw()
    sliders.jaw_open, sliders.jaw_slide = 2, -50
    assert (sliders.jaw_open, sliders.jaw_slide) == pytest.approx((MAX_OPENING, -10))
    scene.frame_set(2)
    assert sliders.jaw_open == pytest.approx(0.2)


def test_arkit_keys_stay_exact_through_a_new_fit_and_are_no_edit(addon, mouth, result, result_copy):
    refit(result_copy, result, {fdi: mesh for fdi, mesh in result.mouth.teeth.items() if fdi != 42})
    bpy.ops.cuspid.add_shape_keys()
    assert tooth(11).data.shape_keys is None
    keys = tooth(41).data.shape_keys.key_blocks
    assert keys.keys() == ["Basis", "jawOpen", "jawLeft", "jawRight", "jawForward"]
    shut = world(tooth(41))
    for name, axis, sign in (("jawLeft", 0, 1), ("jawRight", 0, -1), ("jawForward", 1, -1)):
        keys[name].value = 1
        assert sign * (world(tooth(41)) - shut)[:, axis].mean() > 0.007
        keys[name].value = 0
    for each in (tooth(41), bpy.data.objects["Gum lower"]):
        each.data.shape_keys.key_blocks["jawOpen"].value = 1
    moved = {fdi: replace(mesh, vertices=mesh.vertices + [0, -3, 1]) for fdi, mesh in result.mouth.teeth.items()}
    refit(result_copy, result, moved)
    for fdi in (41, 42):
        opened = apply(moved_jaw(np.array([math.radians(24), 0, 0])), moved[fdi].vertices)
        np.testing.assert_allclose(world(tooth(fdi)) * 1000, opened, atol=0.01)
    assert not addon.scene.meshes.is_edited(mouth, replace(result.mouth, teeth=moved))


def test_rows_keep_the_track_and_an_artists_work_through_a_new_fit(
    addon, scene, mouth, result, result_copy, sample_result
):
    frames = key_a_track(addon, mouth)
    bpy.ops.cuspid.add_shape_keys()
    separate = snapshot(shown(), frames[::4])
    bpy.ops.cuspid.join_rows()
    assert sorted(each.name for each in shown()) == sorted(["Row lower", "Row upper", *SOFT])
    assert_same(separate, snapshot(shown(), frames[::4]))

    row = bpy.data.objects["Row upper"]
    cut = bmesh.new()
    cut.from_mesh(row.data)
    weights, group = cut.verts.layers.deform.active, row.vertex_groups["Tooth 21"].index
    chosen = {vertex for vertex in cut.verts if group in vertex[weights]}
    bmesh.ops.translate(cut, verts=list(chosen), vec=(0, -0.001, 0))
    bmesh.ops.subdivide_edges(cut, edges=[edge for edge in cut.edges if edge.verts[0] in chosen][:50], cuts=1)
    cut.to_mesh(row.data)
    row.data.materials[0] = bpy.data.materials.new("Gold")
    row.modifiers.new("Theirs", "WEIGHTED_NORMAL")
    teeth = {fdi: replace(m, vertices=m.vertices + [2, 0, 0]) for fdi, m in result.mouth.teeth.items() if fdi != 17}
    refit(result_copy, result, teeth)
    scene.frame_set(frames[0])
    sculpted, tree = teeth[21].vertices + [0, -1, 0], KDTree(world(row) * 1000)
    assert tree.query(sculpted)[0].max() < 0.01 and tree.query(result.mouth.teeth[17].vertices[:48])[0].min() > 0.5
    np.testing.assert_allclose(addon.scene.meshes.read_mouth(mouth).teeth[21].vertices, sculpted, atol=0.01)

    bpy.ops.cuspid.open_result(directory=str(sample_result))
    assert (
        len(shown()) == 2 + len(SOFT)
        and KDTree(world(row) * 1000).query(result.mouth.teeth[17].vertices)[0].max() < 0.01
    )
    assert row.data.materials[0].name == "Gold" and "Theirs" in row.modifiers
    bpy.ops.cuspid.separate_teeth()
    assert len(shown()) == 30 + len(SOFT)
    np.testing.assert_allclose(world(tooth(21)) * 1000, sculpted - [2, 0, 0], atol=0.01)


@pytest.mark.parametrize("suffix", [".glb", ".fbx", ".usdc", ".abc"])
def test_a_track_reads_back_in_metres_with_its_uvs_and_maps(addon, scene, sample_result, tmp_path, suffix):
    scene.unit_settings.scale_length, scene.cursor.location = 0.01, (10, 20, 160)
    bpy.ops.cuspid.open_result(directory=str(sample_result))
    frames, path = key_a_track(addon, scene.cuspid.mouth), tmp_path / "é 歯" / f"mouth{suffix}"
    expected = snapshot(shown(), frames[::2], metres=0.01)
    before = {
        kind: sorted(getattr(bpy.data, kind).keys())
        for kind in ("objects", "meshes", "materials", "images", "actions", "scenes")
    }
    bpy.ops.cuspid.export(filepath=str(path))
    assert before == {kind: sorted(getattr(bpy.data, kind).keys()) for kind in before}
    assert {file.name for file in path.parent.glob(".*")} == {OF_SAVED, LOCK}
    moved = shutil.move(path.parent, tmp_path / "moved") / path.name
    meshes = read_back(moved)
    assert len(meshes) == 30 + len(SOFT) and any("central" in each.name for each in meshes)
    assert_same(expected, snapshot(meshes, frames[::2]))
    if suffix == ".abc":
        assert len(list((moved.parent / "mouth_textures").iterdir())) == 7 + 6
    else:
        assert sum(tuple(image.size) == (512, 512) for image in bpy.data.images) >= 6


@pytest.mark.parametrize(
    ("suffix", "make"),
    [(".gltf", character_creator), *((s, lambda: keyed_head(True)) for s in (".glb", ".fbx", ".usdz"))],
)
def test_an_attached_mouth_reads_back_moving_as_its_character_moves_it(addon, mouth, tmp_path, suffix, make):
    frames, root = key_a_track(addon, mouth, first=3), make()
    root.scale *= 2
    bpy.ops.cuspid.attach(character=root.name)
    bpy.ops.cuspid.join_rows()
    for frame in frames[::4]:
        root.location.x += 0.5
        root.keyframe_insert("location", frame=frame)
    own = [each for each in shown() if each.name in mouth.all_objects]
    expected = snapshot(own, frames[::2])
    bpy.ops.cuspid.export(filepath=str(path := tmp_path / f"mouth{suffix}"))
    meshes = read_back(path)
    assert len(meshes) == len(own) > 2
    assert_same(expected, snapshot(meshes, frames[::2]))


def test_gltf_files_pass_khronoss_validator(addon, mouth, sample_result, tmp_path):
    key_a_track(addon, mouth)
    bpy.ops.cuspid.add_shape_keys()
    bpy.ops.cuspid.export(filepath=str(tmp_path / "mouth.glb"))
    # Blender's exporter keeps a skinned mesh under its armature, which the validator allows with this warning.
    assert complaints(tmp_path / "mouth.glb") <= {"NODE_SKINNED_MESH_NON_ROOT"}
    assert complaints(sample_result / "mouth.glb") == set()
    (tmp_path / "cut.glb").write_bytes((tmp_path / "mouth.glb").read_bytes()[:-1000])
    assert complaints(tmp_path / "cut.glb") - {"NODE_SKINNED_MESH_NON_ROOT"}


def test_the_shade_is_painted_into_exports_and_leaves_no_node_at_zero(mouth, sample_result, tmp_path):
    shader = bpy.data.materials["Cuspid Enamel"].node_tree.nodes["Principled BSDF"]
    plain = np.asarray(Image.open(sample_result / "textures/teeth_colour.jpg")).mean(axis=(0, 1))
    for shade in (-1, 1):
        mouth.cuspid_delivery.shade = shade
        bpy.ops.cuspid.export(filepath=str(tmp_path / "mouth.usda"), frames=(1, 1))
        change = np.asarray(Image.open(tmp_path / "mouth_textures/teeth_colour.jpg")).mean(axis=(0, 1)) - plain
        assert (change * shade < 0).all() and abs(change[2]) > 2 * abs(change[0]) > 6
    mouth.cuspid_delivery.shade, mouth.cuspid_delivery.wetness = 0, 0
    assert shader.inputs["Base Color"].links[0].from_node.type == "TEX_IMAGE"
    assert shader.inputs["Coat Weight"].default_value == 0


def test_an_stl_is_in_mm_with_the_artists_edits_whatever_the_scene_does(mouth, result, tmp_path):
    bpy.data.objects["Cuspid Rig"].scale = 3, 3, 3
    mouth.cuspid_delivery.jaw_open, tooth(41).location.z = 0.3, tooth(41).location.z + 0.003
    bpy.ops.cuspid.export(filepath=str(tmp_path / "lower.stl"), rows="LOWER")
    solid = trimesh.load_mesh(tmp_path / "lower.stl")
    assert solid.is_volume and solid.body_count == 1
    assert solid.bounds[1, 2] == pytest.approx(result.mouth.teeth[41].vertices[:, 2].max() + 3, abs=0.01)


def test_a_bad_request_is_refused_and_writes_nothing(mouth, tmp_path):
    for options, message in (
        ({"filepath": "mouth.obj"}, "cannot write"),
        ({"filepath": "a.glb", "frames": (5, 1)}, "swap"),
    ):
        with pytest.raises(RuntimeError, match=message):
            bpy.ops.cuspid.export(**options | {"filepath": str(tmp_path / options["filepath"])})
    assert not list(tmp_path.iterdir())


def test_a_released_blend_attaches_and_exports_from_the_command(addon, scene, released, tmp_path):
    bpy.ops.wm.open_mainfile(filepath=str(released / "mouth.blend"))
    name = character_creator().name
    bpy.context.scene.cuspid.mouth.cuspid_delivery.shade = 0.5
    files = ["--export", tmp_path / "a.glb", "--export", tmp_path / "a.stl", "--blend", tmp_path / "a.blend"]
    arguments = ["deliver", "--attach", name, "--shape-keys", "--join-rows", "--export-frames", 1, 1, *files]
    assert addon.command.main(list(map(str, arguments))) == 0
    assert trimesh.load_mesh(tmp_path / "a.stl").is_volume
    assert trimesh.load_scene(tmp_path / "a.glb").bounds[:, 1].mean() == pytest.approx(1.6, abs=0.02)
    assert addon.command.main(["deliver", "--attach", "Typo"]) == 2
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert bpy.data.objects["Cuspid Rig"].parent_bone == "CC_Base_Teeth01"


def test_no_export_and_no_saved_hints_hold_an_absolute_path(scene, mouth, tmp_path):
    (home := tmp_path / "Jane Doe").mkdir()
    bpy.ops.wm.save_as_mainfile(filepath=str(home / "janedoe.blend"))
    bpy.ops.cuspid.join_rows()
    for suffix in (".glb", ".gltf", ".fbx", ".usda", ".usdz", ".abc", ".stl"):
        bpy.ops.cuspid.export(filepath=f"//sent/mouth{suffix}")
    scene.cuspid.colour_space = "ACEScg"
    bpy.ops.cuspid.save_hints(filepath="//sent/hints.json")
    assert "ocio" not in json.loads((home / "sent" / "hints.json").read_text())
    files = [path for path in (home / "sent").rglob("*") if path.is_file()]
    private = [b"Jane Doe", b"janedoe", tmp_path.name.encode(), b".cuspid-unsaved"]
    assert len(files) > 10 and not [(path, each) for path in files for each in private if each in path.read_bytes()]


def test_rows_and_frames_are_refused_for_a_format_that_has_none(mouth, tmp_path):
    for name, options in (("a.glb", {"rows": "UPPER"}), ("a.stl", {"frames": (1, 2)})):
        with pytest.raises(RuntimeError, match="leave out"):
            bpy.ops.cuspid.export(filepath=str(tmp_path / name), **options)
