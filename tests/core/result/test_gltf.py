"""mouth.glb reads back in glTF's units and axes, with its textures the right way up."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh

from cuspid.model.prior import load_prior
from cuspid.result.gltf import write_glb
from cuspid.surface.gums import with_gums
from cuspid.surface.textures import Maps, Textures, save_textures
from tests.support.gltf import complaints, materials_of

PRIOR = load_prior()
MOUTH = with_gums(PRIOR.instance(PRIOR.mean(), (11, 21, 36)))


def test_meshes_are_named_and_in_metres_with_y_up(tmp_path):
    write_glb(tmp_path / "mouth.glb", MOUTH)
    scene = trimesh.load_scene(tmp_path / "mouth.glb")
    assert len(scene.graph.nodes_geometry) == 5
    tooth = scene.geometry["Tooth 21 upper left central incisor"]
    x, y, z = MOUTH.teeth[21].vertices.T / 1000
    assert tooth.bounds == pytest.approx(
        np.array([[x.min(), z.min(), -y.max()], [x.max(), z.max(), -y.min()]]), abs=1e-6
    )
    tooth.merge_vertices(merge_tex=True, merge_norm=True)
    assert tooth.is_volume


def test_textures_are_shared_and_the_right_way_up(tmp_path):
    right, down = np.meshgrid(*[np.arange(256, dtype=np.uint8)] * 2)
    maps = Maps(np.dstack([right, down, 0 * right]), np.full((256, 256, 3), (128, 128, 255), np.uint8), down)
    save_textures(Textures(maps, maps), tmp_path)
    write_glb(tmp_path / "mouth.glb", MOUTH, tmp_path)

    tooth = trimesh.load_scene(tmp_path / "mouth.glb").geometry["Tooth 11 upper right central incisor"]
    shown = trimesh.visual.color.uv_to_color(tooth.visual.uv, tooth.visual.material.baseColorTexture)[
        tooth.faces[::2, 0]
    ]
    u, v = MOUTH.teeth[11].uv[:, 0].T
    assert np.abs(shown[:, :2] - 255 * np.c_[u, 1 - v]).max() < 5

    materials = materials_of(tmp_path / "mouth.glb")
    assert list(materials) == ["teeth", "gums"]
    for material in materials.values():
        assert "normalTexture" in material
        assert material["pbrMetallicRoughness"]["metallicFactor"] == 0
        assert "metallicRoughnessTexture" in material["pbrMetallicRoughness"]


def test_metal_is_in_blue_beside_roughness_and_translucency_is_transmission(tmp_path):
    grey, flat = np.full((16, 16), 60, np.uint8), np.full((16, 16, 3), (128, 128, 255), np.uint8)
    plain = Maps(flat, flat, grey)
    save_textures(Textures(replace(plain, metallic=4 * grey, translucency=grey), plain), tmp_path)
    write_glb(path := tmp_path / "mouth.glb", MOUTH, tmp_path)
    enamel = trimesh.load_scene(path).geometry["Tooth 11 upper right central incisor"].visual.material
    assert enamel.metallicFactor == 1
    assert enamel.metallicRoughnessTexture.getpixel((8, 8))[1:] == pytest.approx((60, 240), abs=2)
    clear = [name for name, each in materials_of(path).items() if "KHR_materials_transmission" in each["extensions"]]
    assert clear == ["teeth"] and complaints(path) == set()


def test_each_tooth_and_gum_of_a_result_is_where_its_ply_is(sample_result):
    meshes = trimesh.load_scene(sample_result / "mouth.glb").geometry
    for path in (*sample_result.glob("teeth/*.ply"), *sample_result.glob("gums/*.ply")):
        (mesh,) = (
            each for name, each in meshes.items() if name.split()[:2] in (["Tooth", path.stem], ["Gum", path.stem])
        )
        x, up, forward = 1000 * mesh.triangles.T
        assert np.allclose(np.transpose([x, -forward, up]), trimesh.load_mesh(path, process=False).triangles, atol=1e-3)
