"""`cuspid scan`, on synthetic scans."""

import json
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from scipy.spatial import cKDTree

from benchmarks.cusps import map_and_mar
from benchmarks.solids import outside_mm
from cuspid import api, cli
from cuspid.geometry.transforms import apply, rigid
from cuspid.jobs import SAMPLE
from cuspid.model import template
from cuspid.model.contact import contacts, opposites
from cuspid.model.numbers import ARCH, ROWS, TEETH
from cuspid.render.caster import join_surfaces
from cuspid.result.scan_previews import write_mock_ups
from cuspid.scans.files import labels_beside, open_scan
from cuspid.scans.pipeline import register_scan
from cuspid.scans.surface import Surface
from cuspid.surface.gums import with_gums
from tests.support import casts
from training.scans.rows import scanned

POSE = casts.pose(1)


def read(path):
    return json.loads(path.read_text())


def test_each_vertex_gets_its_number(in_bite):
    assert read(in_bite / "labels.json") == read(in_bite / "labels-lower.json")
    for row in ROWS:
        labels = read(in_bite / f"labels-{row}.json")
        assert labels["jaw"] == row and len(set(labels["instances"])) == 15
        assert casts.mean_iou(labels["labels"], casts.scan_of(row)[2]) > 0.88


def test_teeth_lie_on_the_scan_and_keep_its_bite(in_bite):
    result, scan_from_mouth = api.read_result(in_bite), np.array(read(in_bite / "result.json")["scan_from_mouth"])
    assert result.seen == set(TEETH) and not result.bite_inferred and result.textures
    for row in ROWS:
        vertices, _, labels = casts.scan_of(row)
        for fdi in ARCH[row]:
            tooth = result.mouth.teeth[fdi]
            fitted = Surface(apply(np.linalg.inv(POSE) @ scan_from_mouth, tooth.vertices), tooth.triangles)
            points = vertices[labels == fdi]
            nearest = fitted.tree.query(points)[1]
            assert np.median(np.abs(np.sum((points - fitted.vertices[nearest]) * fitted.normals[nearest], 1))) < 0.06
    assert result.mouth.teeth[23].vertices[:, 0].mean() > 10 and result.mouth.teeth[11].vertices[:, 2].mean() > 0


def test_cusps_are_in_the_files_own_frame(in_bite):
    found = read(in_bite / "landmarks-upper.json")["objects"]
    true = apply(POSE, np.vstack([tooth.cusps for tooth in casts.jaws()["upper"].teeth.values()]))
    assert {point["class"] for point in found} == {"Cusp"}
    case = np.array([point["coord"] for point in found]), np.array([point["score"] for point in found]), true
    assert map_and_mar([case])[0] > 0.7


def test_a_perfect_detector_gets_the_published_scores():
    points = np.random.default_rng(0).normal(0, 30, (20, 3))
    assert map_and_mar([(points, np.ones(20), points)]) == pytest.approx((0.967, 0.9), abs=0.006)


def test_a_cast_in_metres_inside_out_with_holes_and_a_gap(tmp_path):
    jaw = casts.jaws()["lower"]
    teeth = {fdi: tooth for fdi, tooth in jaw.teeth.items() if fdi != 35}
    gum = with_gums({fdi: tooth.vertices for fdi, tooth in teeth.items()}).gums["lower"]
    vertices, triangles, labels = scanned(
        replace(jaw, teeth=teeth, gum=(gum.vertices, gum.triangles)), np.random.default_rng(0)
    )
    holed = triangles[cKDTree(vertices[::900]).query(vertices[triangles[:, 0]])[0] > 0.8]
    base = trimesh.creation.box([84, 70, 20], rigid(np.zeros(3), np.array([0, 8, -25])))
    vertices, triangles, _ = join_surfaces([(vertices, holed), (base.vertices, base.faces)])
    path = casts.write(
        tmp_path / "cast.STL", (vertices, triangles[:, ::-1], None), np.diag([1e-3] * 3 + [1]) @ casts.pose(2)
    )

    result = api.scan(path, texture_size=None)
    assert result.seen == set(ARCH["lower"]) - {35} and result.mouth.teeth.keys() == set(TEETH) - {35}
    assert casts.mean_iou(result.scans[0].labels, np.r_[labels, [0] * 8][triangles[:, ::-1].ravel()]) > 0.85
    assert np.linalg.det(result.scans[0].scan_from_mouth) == pytest.approx(1e-9)
    assert result.bite_inferred and result.uncertainty_mm[21] > 2 * result.uncertainty_mm[31]
    fitted = {fdi: tooth.vertices for fdi, tooth in result.mouth.teeth.items()}
    assert -0.1 < min(contact.gap_mm for contact in contacts(fitted, opposites(fitted))) < 0.5

    write_mock_ups(api.design(result, api.Design([api.Treatment("restore", 35)]), texture_size=None), tmp_path)
    solid, filled = trimesh.load_mesh(tmp_path / "mock-up-lower.stl"), jaw.teeth[35].vertices[template.IS_CROWN]
    assert solid.is_volume and solid.body_count == 1
    assert outside_mm(solid, apply(casts.pose(2), vertices[np.unique(holed)[::20]])).max() < 0.1
    assert outside_mm(solid, apply(casts.pose(2), filled.mean(axis=0, keepdims=True))) < -1


def test_rows_that_were_scanned_apart_are_closed(tmp_path):
    paths = [casts.write(tmp_path / f"{i}.ply", casts.scan_of(row), casts.pose(i)) for i, row in enumerate(ROWS)]
    result = api.scan(paths, texture_size=None)
    upper, lower = (np.linalg.inv(casts.pose(i)) @ scan.scan_from_mouth for i, scan in enumerate(result.scans))
    crowns = result.mouth.teeth[36].vertices[template.IS_CROWN]
    assert result.bite_inferred and np.linalg.norm(apply(upper, crowns) - apply(lower, crowns), axis=1).mean() < 2


def test_teeth_beyond_the_edge_of_a_scan_are_inferred_and_not_missing(tmp_path):
    vertices, triangles, labels = casts.scan_of("upper")
    half = triangles[(vertices[triangles, 0] > -1).all(axis=1)]
    result = api.scan(casts.write(tmp_path / "half.ply", (vertices, half, labels), POSE), texture_size=None)
    assert result.seen - {11} == set(range(21, 28)) and result.mouth.teeth.keys() == set(TEETH)


def test_a_spike_on_one_tooth_shows_in_the_worst_error_and_hardly_in_the_mean(tmp_path):
    vertices, triangles, labels = casts.scan_of("lower")
    vertices = vertices.copy()
    vertices[np.where(labels == 36, vertices[:, 2], -np.inf).argmax(), 2] += 1.5
    scan = open_scan(casts.write(tmp_path / "scan.ply", (vertices, triangles, labels), labelled=True))
    found = register_scan(scan, api.load_prior(), labels=labels_beside(scan))
    assert found.error_mm < 0.05 and 1 < found.worst_mm < 2


def test_a_scanned_wisdom_tooth_is_built_on_the_scan(tmp_path):
    jaw = casts.jaws()["lower"]
    wisdom = jaw.teeth[37].moved(np.array([1.5, 10.3, 1.0]))
    gum = with_gums({fdi: tooth.vertices for fdi, tooth in (jaw.teeth | {38: wisdom}).items()}).gums["lower"]
    jaw = replace(jaw, teeth=jaw.teeth | {38: wisdom}, gum=(gum.vertices, gum.triangles))
    result = api.scan(casts.write(tmp_path / "a.ply", scanned(jaw, np.random.default_rng(0))), texture_size=None)
    assert result.mouth.teeth.keys() - set(TEETH) == {38} <= result.seen
    (scan,), tooth = result.scans, result.mouth.teeth[38]
    assert (
        np.median(Surface(tooth.vertices, tooth.triangles).tree.query(scan.vertices[scan.vertex_labels == 38])[0]) < 0.3
    )


def test_the_same_row_twice_the_wrong_row_and_both_in_one_file_are_refused(tmp_path):
    path = casts.write(tmp_path / "scan.ply", casts.scan_of("upper"))
    with pytest.raises(api.InputError, match="shows the upper row"):
        api.scan([path, path])
    with pytest.raises(api.InputError, match="not the lower row"):
        api.scan(path, row="lower")
    with pytest.raises(api.InputError, match="one row to a file"):
        api.scan(casts.write(path, join_surfaces([casts.scan_of(row)[:2] for row in ROWS])))


def test_photos_texture_a_mouth_and_leave_its_teeth(sample_result, tmp_path):
    out = tmp_path / "out"
    arguments = [
        "fit",
        str(SAMPLE / "front.jpg"),
        "--mouth",
        str(sample_result),
        "-o",
        str(out),
        "--texture-size",
        "512",
    ]
    assert cli.main(arguments) == 0
    given, result = api.read_result(sample_result), api.read_result(out)
    assert all(np.array_equal(result.mouth.teeth[fdi].vertices, t.vertices) for fdi, t in given.mouth.teeth.items())
    poses = [next(v for v in r.views if v.name == "front").camera.camera_from_row["upper"] for r in (given, result)]
    assert result.textures and np.allclose(poses[0][:3, :3], poses[1][:3, :3], atol=0.05)
