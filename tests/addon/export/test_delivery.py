"""Deep maps, levels of detail, translucency and metal in Blender's exports. Each is read back by its importer."""

import json
import shutil
from contextlib import closing
from functools import partial

import bpy
import numpy as np
import pytest
from PIL import Image
from scipy.spatial import KDTree

from cuspid import api
from cuspid.delivery import LEVELS, MOST_TRANSMISSION, Delivery
from cuspid.geometry.mesh import triangulate
from cuspid.geometry.surface import Surface
from tests.support.characters import key_a_track, tooth, world
from tests.support.exported import read_back
from tests.support.gltf import complaints, materials_of


def files_of(material):
    """The name of the file that feeds each socket of a material's shader, through whatever nodes."""

    def upstream(socket):
        node = socket.links[0].from_node
        found = (upstream(each) for each in node.inputs if each.is_linked)
        return node.image if node.type == "TEX_IMAGE" else next(filter(None, found), None)

    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    images = {socket.name: upstream(socket) for socket in shader.inputs if socket.is_linked}
    return {name: image.filepath.replace("\\", "/").rpartition("/")[2] for name, image in images.items() if image}


def keep_only(*teeth):
    bpy.data.batch_remove([each for each in bpy.data.objects if each.get("fdi") not in (None, *teeth)])


def enamel():
    return next(each for each in bpy.data.materials if "Enamel" in each.name)


def usd_enamel(path):
    """The stage, and the enamel's material in it."""
    bpy.utils.expose_bundled_modules()
    from pxr import Usd, UsdShade

    stage = Usd.Stage.Open(str(path))
    return stage, UsdShade.Material.Get(stage, "/root/_materials/Cuspid_Enamel")


def test_metal_and_translucency_reach_gltf_and_usd(scene, result_copy, tmp_path):
    Image.new("L", (512, 512), 255).save(result_copy / "textures/teeth_metallic.jpg")
    bpy.ops.cuspid.open_result(directory=str(result_copy))
    for suffix in (".glb", ".usdz"):
        bpy.ops.cuspid.export(filepath=str(tmp_path / f"mouth{suffix}"), frames=(1, 1))
    material = materials_of(tmp_path / "mouth.glb")["Cuspid Enamel"]
    transmission = material["extensions"]["KHR_materials_transmission"]
    assert (
        transmission["transmissionFactor"] == pytest.approx(MOST_TRANSMISSION) and transmission["transmissionTexture"]
    )
    assert material["pbrMetallicRoughness"].get("metallicFactor", 1) == 1 and "alphaMode" not in material

    _stage, material = usd_enamel(tmp_path / "mouth.usdz")
    surface = material.ComputeSurfaceSource()[0]
    metal, clear = (surface.GetInput(name).GetConnectedSource()[0] for name in ("metallic", "opacity"))
    for texture, name in ((metal, "teeth_metallic"), (clear, "teeth_translucency")):
        assert f"{name}.jpg]" in texture.GetInput("file").Get().resolvedPath
    assert (clear.GetInput("bias").Get()[0], clear.GetInput("scale").Get()[0]) == pytest.approx((1, -MOST_TRANSMISSION))
    assert clear.GetInput("st").HasConnectedSource()


def test_levels_move_as_the_mouth_does_and_leave_the_scene_as_it_was(addon, scene, mouth, tmp_path):
    keep_only(11, 21, 31, 41)
    frames = key_a_track(addon, mouth)
    bpy.ops.cuspid.add_shape_keys()
    slide = tooth(41).data.shape_keys.key_blocks["jawLeft"]
    for frame, slide.value in ((frames[0], 0), (frames[-1], 1)):
        slide.keyframe_insert("value", frame=frame)
    expected = {}
    for frame in frames[::4]:
        scene.frame_set(frame)
        expected[frame] = {fdi: world(tooth(fdi)) for fdi in (11, 41)}
    kinds = ("objects", "meshes", "materials", "images", "actions", "shape_keys")
    before = [sorted(getattr(bpy.data, kind).keys()) for kind in kinds]
    bpy.ops.cuspid.export(filepath=str(tmp_path / "mouth.glb"), levels=True)
    assert before == [sorted(getattr(bpy.data, kind).keys()) for kind in kinds]
    assert {path.name for path in tmp_path.glob("[!.]*")} == {"mouth.glb", *(f"mouth_lod{n}.glb" for n in LEVELS)}
    assert complaints(tmp_path / "mouth_lod3.glb") <= {"NODE_SKINNED_MESH_NON_ROOT"}
    for number, level in LEVELS.items():
        meshes = read_back(tmp_path / f"mouth_lod{number}.glb")
        assert 0.98 * level.triangles < sum(len(each.data.polygons) for each in meshes) <= level.triangles
        assert f"teeth_normal_lod{number}" in bpy.data.images and "teeth_normal" not in bpy.data.images
        tongue = bpy.data.objects["Tongue"]
        assert "tongueOut" in tongue.data.shape_keys.key_blocks and "tongue_4" in tongue.vertex_groups
        assert "Lining" in bpy.data.objects and "Saliva upper" not in bpy.data.objects
        for frame, teeth in expected.items():
            bpy.context.scene.frame_set(frame)
            for fdi, full in teeth.items():
                light = next(each for each in meshes if each.name.startswith(f"Tooth {fdi}"))
                assert KDTree(full).query(world(light))[0].max() < 1e-3


def test_the_command_links_usd_and_fbx_to_deep_udims_in_the_artists_shade(addon, mouth, sample_result, tmp_path):
    keep_only(11, 21, 31, 41)
    mouth.cuspid_delivery.shade = 1
    bpy.ops.cuspid.join_rows()
    files = [f"--export={tmp_path / 'sent' / name}" for name in ("a.usda", "a.fbx")]
    options = ["--export-maps=png", "--export-map-size=512", "--export-udim", "--export-frames", "1", "1"]
    assert addon.command.main(["deliver", *files, *options]) == 0
    assert max(each.vector.x for each in bpy.data.objects["Row upper"].data.uv_layers[0].uv) <= 1
    sent = shutil.move(tmp_path / "sent", tmp_path / "moved")
    record = json.loads((sent / "a_maps/delivery.json").read_text())
    assert record["source"] == "photos" and {"displacement", "thickness", "occlusion", "id"} < record["maps"].keys()
    assert all((sent / "a_maps" / name).exists() for kind in record["maps"].values() for name in kind["files"].values())
    assert {path.name for path in sent.glob("[!.]*")} == {"a.usda", "a.fbx", "a_maps"}
    assert not [name for name in ("a.usda", "a.fbx") if tmp_path.name.encode() in (sent / name).read_bytes()]
    plain, shaded = (
        np.asarray(Image.open(path)).mean(axis=(0, 1))
        for path in (sample_result / "textures/teeth_colour.jpg", sent / "a_maps/mouth_colour.1001.png")
    )
    assert plain[2] - shaded[2] > 2 * (plain[0] - shaded[0]) > 6

    _stage, material = usd_enamel(sent / "a.usda")
    film = material.GetSurfaceOutput("mtlx").GetConnectedSource()[0]
    assert film.GetInput("transmission_weight").HasConnectedSource()
    for name, tile in (("a.usda", "<UDIM>"), ("a.fbx", "1001")):
        row = next(each for each in read_back(sent / name) if each.name.replace("_", " ").startswith("Row upper"))
        assert files_of(enamel())["Base Color"] == f"mouth_colour.{tile}.png"
        assert all(image.size[0] for image in bpy.data.images)
        tiles = {
            (
                row.data.materials[face.material_index] == enamel(),
                int(row.data.uv_layers[0].uv[face.loop_start].vector.x),
            )
            for face in row.data.polygons
        }
        assert tiles == {(True, 0), (False, 1)}


def test_deep_maps_keep_what_the_artist_has_painted_and_not_yet_saved(addon, scene, mouth):
    image = bpy.data.images["teeth_colour.jpg"]
    image.pixels.foreach_set(np.tile(np.float32([0, 1, 0, 1]), 512 * 512))
    wanted = Delivery("exr", 512, udim=False)
    with closing(addon.ui.jobs.Job(scene, partial(addon.features.export.maps.bake_maps, wanted=wanted))) as job:
        _, given, *options = next(job._steps)
        assert "--stored" in options and (api.read_result(given).textures.teeth.colour == (0, 255, 0)).all()
    assert image.is_dirty


def test_a_part_that_is_switched_off_is_not_tinted(addon, scene, mouth):
    mouth.cuspid_delivery.gum_shade = 1
    mouth.cuspid_soft.tongue = False
    bake = partial(addon.features.export.maps.bake_maps, wanted=Delivery("exr", 512, udim=False))
    with closing(addon.ui.jobs.Job(scene, bake)) as job:
        assert {word.split("=")[1] for word in next(job._steps) if word.startswith("--tint")} == {"gums", "lining"}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.stl", {"maps": "PNG"}),
        ("a.stl", {"levels": True}),
        ("a.glb", {"udim": True}),
        ("a.glb", {"map_size": "512"}),
    ],
)
def test_a_setting_that_could_do_nothing_is_refused(mouth, tmp_path, name, options):
    with pytest.raises(RuntimeError, match=r"leave out|give maps"):
        bpy.ops.cuspid.export(filepath=str(tmp_path / name), **options)
    assert not list(tmp_path.iterdir())


def test_our_tangents_are_those_that_blender_shades_with(mouth, result):
    full = result.mouth.teeth[16]
    data = bpy.data.meshes.new("Triangles")
    data.from_pydata(full.vertices.tolist(), [], full.triangles.tolist(), shade_flat=False)
    data.uv_layers.new().uv.foreach_set("vector", triangulate(full.uv).astype(np.float32).ravel())
    data.calc_tangents()
    theirs = np.array([(*loop.tangent, loop.bitangent_sign) for loop in data.loops])
    assert np.quantile(np.abs(theirs - Surface.of(full).tangents.reshape(-1, 4)).max(axis=1), 0.99) < 0.01
