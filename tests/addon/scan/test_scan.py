"""Import Scan in the sidebar, in real Blender."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from scipy.spatial import cKDTree

from cuspid import api
from cuspid.jobs import SAMPLE
from cuspid.model import template
from cuspid.render.caster import join_surfaces
from tests.support import casts


def world_mm(name):
    part = bpy.data.objects[name]
    return 1000 * np.array([part.matrix_world @ vertex.co for vertex in part.data.vertices])


def tooth(scene, fdi):
    return world_mm(next(each.name for each in scene.objects if each.get("fdi") == fdi))


def test_a_scan_shows_its_cusps_and_keeps_its_teeth_when_photos_texture_it(scene, sample_result, tmp_path):
    mouth, prior = api.read_result(sample_result).mouth, api.load_prior()
    surfaces = [mouth.gums["upper"], *(mesh for fdi, mesh in mouth.teeth.items() if fdi < 30)]
    path = casts.write(
        tmp_path / "模型.stl", join_surfaces([(s.vertices, s.triangles) for s in surfaces]), casts.pose(3)
    )
    api.write_prior(replace(prior, covariance=1.1 * prior.covariance), tmp_path / "studio.npz")
    scene.cuspid.prior, scene.cuspid.output = str(tmp_path / "studio.npz"), str(tmp_path / "out")

    assert bpy.ops.cuspid.import_scan(filepath=str(path)) == {"FINISHED"}
    bpy.context.view_layer.update()
    assert api.read_result(tmp_path / "out").prior.covariance[0, 0] == pytest.approx(1.1 * prior.covariance[0, 0])
    markers, scanned, inferred = (
        world_mm("Cusps upper").reshape(-1, 6, 3).mean(axis=1),
        tooth(scene, 26),
        tooth(scene, 31),
    )
    assert np.sum(cKDTree(scanned[template.IS_CROWN]).query(markers)[0] < 0.6) in (3, 4)
    assert bpy.data.objects["Scan upper"].hide_render and "Teeth" in bpy.data.meshes["Scan upper"].color_attributes

    bpy.ops.cuspid.add_photos(directory=str(SAMPLE), files=[{"name": "front.jpg"}])
    assert bpy.ops.cuspid.reconstruct() == {"FINISHED"}
    bpy.context.view_layer.update()
    assert scene.cuspid.photos[0].status == "FITTED" and np.allclose(tooth(scene, 26), scanned, atol=1e-3)
    assert not np.allclose(tooth(scene, 31), inferred, atol=0.05)
    assert sum(each.name.startswith("Cusps") for each in scene.objects) == 1


def test_a_refused_scan_leaves_the_scene_as_it_was(scene, tmp_path):
    (tmp_path / "empty.ply").touch()
    with pytest.raises(RuntimeError, match=r"empty\.ply"):
        bpy.ops.cuspid.import_scan(filepath=str(tmp_path / "empty.ply"))
    assert not scene.objects and "damaged" in scene.cuspid.error
