"""`cuspid scan`, on synthetic scans."""

import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import cKDTree

from benchmarks.cusps import map_and_mar
from cuspid import api, cli
from cuspid.geometry.transforms import apply, rigid
from cuspid.jobs import SAMPLE
from cuspid.model import template
from cuspid.model.contact import contacts, opposites
from cuspid.model.numbers import ARCH, ROWS, TEETH
from cuspid.render.caster import joined
from cuspid.scans import SUFFIXES
from cuspid.scans.files import labels_beside, open_scan, read_mesh
from cuspid.scans.limits import MAX_FACES
from cuspid.scans.locating import locate
from cuspid.scans.method import registered
from cuspid.scans.surface import Surface, weld
from cuspid.surface.gums import with_gums
from tests.support import casts
from training.scans.rows import scanned

POSE = casts.pose(1)


@pytest.fixture(scope="module")
def in_bite(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scans")
    paths = [
        str(casts.write(folder / f"{name}.ply", casts.scan_of(row), POSE))
        for name, row in zip("ab", ROWS[::-1], strict=True)
    ]
    assert cli.main(["scan", *paths, "-o", str(folder / "out"), "--texture-size", "512"]) == 0
    return folder / "out"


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
    vertices, triangles, _ = joined([(vertices, holed), (base.vertices, base.faces)])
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


@settings(max_examples=6)
@given(st.integers(0, 10_000), st.sampled_from(ROWS))
def test_a_row_is_found_however_it_lies(seed, row):
    vertices, triangles, _ = casts.scan_of(row)
    location = locate(Surface(apply(casts.pose(seed), vertices), triangles), api.load_prior())
    assert location.row == row and location.tops.keys() == set(ARCH[row])
    assert np.trace((np.linalg.inv(casts.pose(seed)) @ location.surface_from_mouth)[:3, :3]) > 2.97


def test_a_fine_scan_is_thinned_without_moving():
    ball = trimesh.creation.icosphere(6, radius=5)
    surface, index = weld(ball.vertices, ball.faces)
    assert len(surface.vertices) < len(ball.vertices) / 10
    assert np.abs(np.linalg.norm(surface.vertices, axis=1) - 5).max() < 0.02
    assert np.linalg.norm(surface.vertices[index] - ball.vertices, axis=1).max() < 0.5


@pytest.mark.parametrize("start", ["", "\ufeff", "# 歯\r\n"])
def test_an_objs_own_vertices_keep_their_order(tmp_path, start):
    points = [(0, 0, 0), (9, 9, 9), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1)]
    lines = [*(f"v {x} {y} {z} 0.5 0.5 0.5" for x, y, z in points), "vt 0 0", "vt 1 1", "vn 0 0 1", "mtllib gone.mtl"]
    lines += ["o one", "usemtl a", "f 5/1/1 4/2/1 3/1/1 1/2/1", "g two", "usemtl b", "f 1/1/1 3/2/1 6/1/1"]
    (path := tmp_path / "scan.obj").write_bytes((start + "\r\n".join(lines)).encode())
    vertices, triangles = read_mesh(path)
    assert np.array_equal(vertices, points) and len(triangles) == 3


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_an_objs_relative_indices_and_continued_lines_are_followed(tmp_path, newline):
    lines = [
        "# C:\\scans\\",
        "v 0 0 0",
        "v 1 0 0",
        "v 0 1 0",
        "f -3 -2 -1",
        "v 5 0 0",
        "v 6 0 0",
        "f -2/1 \\",
        " -1/1 1/1",
    ]
    (path := tmp_path / "scan.obj").write_bytes(newline.join(lines).encode())
    assert read_mesh(path)[1].tolist() == [[0, 1, 2], [3, 4, 0]]


@pytest.mark.parametrize("vertex", ["v 1 0", "v 1,5 0,5 0,5"])
def test_an_obj_with_a_broken_vertex_is_refused(tmp_path, vertex):
    (path := tmp_path / "scan.obj").write_text(f"v 0 0 0\n{vertex}\nv 0 1 0\nf 1 2 3\n")
    with pytest.raises(api.InputError, match="damaged"):
        read_mesh(path)


def test_a_plys_comments_may_be_in_any_encoding(tmp_path):
    content = trimesh.creation.box().export(file_type="ply").replace(b"comment ", b"comment M\xfcller ")
    (path := tmp_path / "scan.ply").write_bytes(content)
    assert b"\xfc" in content[:100] and len(read_mesh(path)[1]) == 12


def _ball(path):
    ball = trimesh.creation.icosphere(4, radius=25)
    ball.vertices += np.sin(ball.vertices[:, ::-1] / 2)
    ball.export(path)


def _cut_short(path):
    whole = casts.write(path, casts.scan_of("lower")).read_bytes()
    path.write_bytes(whole[: len(whole) // 2])


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("gone.stl", lambda path: None, "no such file"),
        ("scan.fbx", lambda path: path.touch(), "not an STL"),
        ("empty.stl", lambda path: path.touch(), "damaged"),
        ("cut.ply", _cut_short, "damaged"),
        ("cloud.ply", lambda path: trimesh.PointCloud(casts.scan_of("lower")[0]).export(path), "point cloud"),
        ("box.obj", lambda path: trimesh.creation.box().export(path), "too few"),
        ("huge.ply", lambda path: casts.write(path, casts.scan_of("lower"), np.diag([1e3] * 3 + [1])), "mm, cm or m"),
        ("ball.stl", _ball, "no row of teeth"),
    ],
)
def test_what_is_no_scan_is_refused_in_one_line(tmp_path, capsys, name, make, cause):
    make(tmp_path / name)
    assert cli.main(["scan", str(tmp_path / name), "-o", str(tmp_path / "out")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert name in line and cause in line and not (tmp_path / "out").exists()


def _claiming(faces):
    """The starts of files whose headers claim this many faces."""
    ply = f"ply\nformat binary_little_endian 1.0\nelement vertex 9\nelement face {faces}\nend_header\n"
    return {"big.stl": bytes(80) + faces.to_bytes(4, "little"), "big.ply": ply.encode()}


@pytest.mark.parametrize("name", ["big.stl", "big.ply", "big.obj", "text.stl"])
def test_too_many_faces_are_refused_before_any_mesh_is_loaded(tmp_path, name):
    faces = MAX_FACES + 100
    with (tmp_path / name).open("wb") as file:
        if name in _claiming(faces):
            file.write(_claiming(faces)[name])
            file.truncate(84 + 50 * faces)
        else:
            file.write(b"f 1 2 3\n" * faces if name == "big.obj" else b"solid\n" + b"endfacet\n" * faces)
    trimesh.creation.box().export(tmp_path / "unusable.ply")
    tracemalloc.start()
    with pytest.raises(api.InputError, match=rf"{name}: has over 4,000,000 faces; decimate"):
        api.scan([tmp_path / "unusable.ply", tmp_path / name])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    (tmp_path / name).unlink()
    assert peak < 20_000_000


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("suffix", SUFFIXES)
@given(content=st.binary(max_size=300), start=st.sampled_from([b"", b"solid ", b"ply\nelement vertex 3\n", b"v 1\nf "]))
def test_any_bytes_are_refused_by_name(tmp_path_factory, suffix, content, start):
    (path := tmp_path_factory.getbasetemp() / f"junk{suffix}").write_bytes(start + content)
    with pytest.raises(api.InputError, match=rf"junk\{suffix}: .+; "):
        api.scan(path)


@pytest.mark.parametrize("name", ["scan.json", "scan.JSON", "Scan.Json"])
@pytest.mark.parametrize("spelled", [int, str, float])
def test_labels_are_found_in_any_capitals_and_may_be_quoted(tmp_path, name, spelled):
    scan = open_scan(casts.write(tmp_path / "scan.PLY", casts.scan_of("upper")))
    assert labels_beside(scan) is None
    true = casts.scan_of("upper")[2]
    (tmp_path / name).write_text(json.dumps({"labels": [spelled(label) for label in true]}), "utf-8-sig")
    assert np.mean(labels_beside(scan)[scan.index] == true) > 0.999


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({11: 8}, "label 8 is not an adult tooth's FDI number"),
        ({11: 31}, "one row's FDI"),
        (dict.fromkeys(ARCH["upper"][2:], 0), r"correct its \.json"),
    ],
)
def test_wrong_labels_are_blamed_and_not_the_scan(tmp_path, changes, cause):
    vertices, triangles, labels = casts.scan_of("upper")
    labels = np.array([changes.get(label, label) for label in labels])
    scan = open_scan(casts.write(tmp_path / "scan.ply", (vertices, triangles, labels), labelled=True))
    with pytest.raises(api.InputError, match=cause):
        registered(scan, api.load_prior(), labels=labels_beside(scan))


def test_a_spike_on_one_tooth_shows_in_the_worst_error_and_hardly_in_the_mean(tmp_path):
    vertices, triangles, labels = casts.scan_of("lower")
    vertices = vertices.copy()
    vertices[np.where(labels == 36, vertices[:, 2], -np.inf).argmax(), 2] += 1.5
    scan = open_scan(casts.write(tmp_path / "scan.ply", (vertices, triangles, labels), labelled=True))
    found = registered(scan, api.load_prior(), labels=labels_beside(scan))
    assert found.error_mm < 0.05 and 1 < found.worst_mm < 2


def test_units_are_told_from_size(tmp_path):
    for unit_mm in (1, 10, 1000):
        path = casts.write(tmp_path / "scan.ply", casts.scan_of("upper"), np.diag([1 / unit_mm] * 3 + [1]))
        assert open_scan(path).file_from_surface[0, 0] == pytest.approx(1 / unit_mm)


def test_the_same_row_twice_the_wrong_row_and_both_in_one_file_are_refused(tmp_path):
    path = casts.write(tmp_path / "scan.ply", casts.scan_of("upper"))
    with pytest.raises(api.InputError, match="shows the upper row"):
        api.scan([path, path])
    with pytest.raises(api.InputError, match="not the lower row"):
        api.scan(path, row="lower")
    with pytest.raises(api.InputError, match="one row to a file"):
        api.scan(casts.write(path, joined([casts.scan_of(row)[:2] for row in ROWS])))


def test_teeth_that_are_said_to_be_missing_settle_the_numbering():
    vertices, triangles, labels = casts.scan_of("lower")
    surface = Surface(vertices, triangles[(labels[triangles] != 35).all(axis=1)])
    for gone in (34, 35):
        assert locate(surface, api.load_prior(), missing=[gone]).tops.keys() == set(ARCH["lower"]) - {gone}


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
