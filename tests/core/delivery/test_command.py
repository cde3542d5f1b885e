"""`cuspid export` writes a folder that its record describes, and refuses what would lose work."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from PIL import Image

from cuspid import api, cli
from cuspid.delivery import LEVELS, TILES
from cuspid.jobs import export as job
from tests.support.gltf import complaints, materials_of
from tests.support.replaced import read_layer


def export(*arguments):
    try:
        return cli.main(["export", "--map-size=512", *map(str, arguments)])
    except SystemExit as stop:
        return stop.code


@pytest.fixture(scope="module")
def delivery(sample_result, tmp_path_factory):
    folder = tmp_path_factory.mktemp("delivery")
    assert export(sample_result, "-o", folder, "--udim", "--levels") == 0
    return folder


@pytest.fixture
def asked(monkeypatch):
    """What each export would write: its atlases, what is wanted, and the maps' source."""
    calls = []
    monkeypatch.setattr(job, "write_delivery", lambda folder, parts, *given: calls.append(given[:3]))
    return calls


def test_every_tile_of_every_map_is_there_and_colour_has_more_than_8_bits(delivery, sample_result):
    record = json.loads((delivery / "delivery.json").read_text())
    assert {"colour", "normal", "roughness", "translucency", "displacement", "thickness", "occlusion", "id"} <= set(
        record["maps"]
    )
    for kind in record["maps"]:
        assert all((delivery / f"maps/mouth_{kind}.{tile}.png").exists() for tile in record["tiles"].values())
    colour = read_layer(delivery / record["maps"]["colour"]["files"]["teeth"])
    assert len(np.unique(colour)) > 5000
    assert np.abs(255 * colour - Image.open(sample_result / "textures/teeth_colour.jpg")).mean() < 2


def test_each_mesh_lies_in_its_tile_and_each_tooth_on_its_own_number(delivery):
    numbers = np.rint(255 * read_layer(delivery / "maps/mouth_id.1001.png")[..., 0])
    meshes = trimesh.load_scene(delivery / "mouth.obj", split_objects=True, group_material=False).geometry
    assert sum(name.startswith("Tooth") for name in meshes) == 28
    for name, mesh in meshes.items():
        u, v = mesh.visual.uv[mesh.faces].mean(axis=1).T
        assert (np.floor(u) + 1001 == TILES.get(mesh.visual.material.name, 1001)).all()
        if name.startswith("Tooth"):
            assert (numbers[np.int32(512 * (1 - v)), np.int32(512 * u)] == int(name[6:8])).mean() > 0.9


def test_levels_are_valid_gltf_with_their_own_normals_and_translucent_teeth(delivery):
    for number, level in LEVELS.items():
        path = delivery / f"mouth_lod{number}.glb"
        assert 0.99 * level.triangles < len(trimesh.load_scene(path).triangles) <= level.triangles
        assert (delivery / f"maps/mouth_normal_lod{number}.1001.png").exists()
    teeth = materials_of(path)["teeth"]
    assert {"normalTexture", "occlusionTexture"} <= teeth.keys() and "KHR_materials_transmission" in teeth["extensions"]
    assert complaints(path) == set()


def test_each_option_changes_what_is_written(sample_result, tmp_path, asked):
    for options in (
        ["--stored"],
        ["--stored", "--tint=teeth=1,1,0.5", "--maps=EXR"],
        ["--view=front", "--without=lining"],
        ["--view=left"],
    ):
        assert export(sample_result, "-o", tmp_path, *options) == 0
    stored, tinted, front, left = (atlases["teeth"]["colour"] for atlases, _, _ in asked)
    assert (tinted[..., :2] == stored[..., :2]).all() and tinted[..., 2].mean() < 0.8 * stored[..., 2].mean()
    assert not np.array_equal(front, left)
    assert [list(atlases) for atlases, _, _ in asked[2:]] == [["teeth", "gums", "tongue"], list(TILES)]
    assert [(wanted.maps, source) for _, wanted, source in asked[1:3]] == [("exr", "stored"), ("png", "photos")]


def test_painted_maps_are_kept_and_a_result_without_photos_uses_what_it_has(result_copy, tmp_path, asked):
    Image.new("RGB", (512, 512), "white").save(result_copy / "textures/tongue_colour.jpg")
    assert export(result_copy, "-o", tmp_path / "out") == 0
    assert (asked[0][0]["tongue"]["colour"] == 255).all()
    shutil.rmtree(result_copy / "backgrounds")
    result = api.read_result(result_copy)
    assert "no photos" in api.export(result, tmp_path / "out", size=512)[0]
    assert "Cuspid's own" in api.export(replace(result, textures=None), tmp_path / "out", size=512)[0]
    assert [source for _, _, source in asked] == ["stored", "stored", "stock"]


def test_a_bad_request_is_refused_and_harms_nothing(result_copy, tmp_path, asked):
    (mine := tmp_path / "mine").mkdir()
    (mine / "mouth.obj").write_text("mine")
    for output, *options in (
        (result_copy,),
        (mine,),
        (tmp_path / "out", "--tint=lips=1,1,1"),
        (tmp_path / "out", "--tint=tongue=1,1,0.5", "--without=tongue"),
        (tmp_path / "out", "--tint=teeth=1,nan,1"),
        (tmp_path / "out", "--view=typo"),
        (tmp_path / "out", "--view=front", "--stored"),
    ):
        assert export(result_copy, "-o", output, *options) == 2, options
    assert not asked and (mine / "mouth.obj").read_text() == "mine" and api.read_result(result_copy).textures
