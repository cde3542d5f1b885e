"""mouth.glb reads back in glTF's units and axes, with its textures the right way up."""

import json
import struct

import numpy as np
import pytest
import trimesh

from cuspid.model.prior import load_prior
from cuspid.result.gltf import write_glb
from cuspid.surface.gums import with_gums
from cuspid.surface.textures import Maps, Textures, save_textures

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

    data = (tmp_path / "mouth.glb").read_bytes()
    materials = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])["materials"]
    assert [material["name"] for material in materials] == ["teeth", "gums"]
    for material in materials:
        assert "normalTexture" in material
        assert material["pbrMetallicRoughness"]["metallicFactor"] == 0
        assert "metallicRoughnessTexture" in material["pbrMetallicRoughness"]
